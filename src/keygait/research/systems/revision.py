"""A digest of the code behind a class, so that saved scores never outlive an edit."""

import ast
import hashlib
import sys
import sysconfig
from contextlib import suppress
from functools import cache
from importlib import metadata
from importlib.util import find_spec, resolve_name
from pathlib import Path

_INSTALLED = tuple(sysconfig.get_path(part) for part in ("stdlib", "purelib", "platlib"))
_DISTRIBUTIONS = {"sklearn": "scikit-learn"}


def code_digest(kind: type) -> str:
    """Covers the class's module and all that it imports, directly or not.

    keygait, the class's own package and loose files count by their source. Other installed
    libraries count by their version.
    """
    followed = {"keygait", kind.__module__.partition(".")[0]}
    skipped = set(sys.stdlib_module_names) - followed
    found: dict[str, str] = {}
    waiting, seen = [kind.__module__], set()
    while waiting:
        name = waiting.pop()
        package = name.partition(".")[0]
        if name in seen or package in skipped:
            continue
        seen.add(name)
        if (path := _file_of(name)) is None:
            continue
        if package not in followed and str(path).startswith(_INSTALLED):
            found[package] = _version(package)
            skipped.add(package)
        else:
            source = path.read_bytes()
            found[name] = hashlib.sha256(source).hexdigest()
            if path.suffix == ".py":
                parent = name if path.stem == "__init__" else name.rpartition(".")[0]
                waiting += _imports(source, parent)
    return hashlib.sha256(repr(sorted(found.items())).encode()).hexdigest()[:16]


def _file_of(module: str) -> Path | None:
    """Found without importing anything. `None` for what is no module, such as a class."""
    package, *inner = module.split(".")
    places = []
    with suppress(ImportError, ValueError):
        if (spec := find_spec(package)) and inner:
            for folder in spec.submodule_search_locations or ():
                stem = Path(folder, *inner)
                places += [stem / "__init__.py", stem.with_suffix(".py")]
        elif spec and spec.origin:
            places = [Path(spec.origin)]
    return next(filter(Path.is_file, places), None)


@cache
def _imports(source: bytes, parent: str) -> list[str]:
    """Every name that may be an imported module."""
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and (parent or not node.level):
            module = resolve_name("." * node.level + (node.module or ""), parent)
            names += [module, *(f"{module}.{alias.name}" for alias in node.names)]
    return names


@cache
def _version(package: str) -> str:
    try:
        return metadata.version(_DISTRIBUTIONS.get(package, package))
    except metadata.PackageNotFoundError:
        return ""
