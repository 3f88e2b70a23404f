"""Files that only their owner may read, and where they go by default."""

import os
import tempfile
from pathlib import Path

from platformdirs import user_config_path, user_data_path


def data_folder(*, create: bool = True) -> Path:
    folder = user_data_path("keygait", appauthor=False)
    if create:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def config_folder() -> Path:
    """It is not made here, since a service may have nowhere to make it and no need of it."""
    return user_config_path("keygait", appauthor=False, roaming=True)


def write_private(path: Path, text: str, *, replace: bool = False) -> None:
    """Write a file whole or not at all. Without `replace`, the first of two writers wins."""
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    draft = Path(name)
    try:
        with os.fdopen(descriptor, "w", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fsync(descriptor)
        if replace:
            _keep_owner(path, draft)
            draft.replace(path)
        else:
            _add(path, draft)
    except FileExistsError:
        pass
    finally:
        draft.unlink(missing_ok=True)
    _sync_folder(path.parent)


def _add(path: Path, draft: Path) -> None:
    try:
        path.hardlink_to(draft)
    except OSError:
        # FAT and many network shares have no hard links. An empty file claims the name instead.
        path.touch(0o600, exist_ok=False)
        draft.replace(path)


def _keep_owner(path: Path, draft: Path) -> None:
    # An operator who runs as root must not take the file away from the service's user.
    if os.name == "posix" and os.geteuid() == 0:
        status = path.stat()
        os.chown(draft, status.st_uid, status.st_gid)


def _sync_folder(folder: Path) -> None:
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
