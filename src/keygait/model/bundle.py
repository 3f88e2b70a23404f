"""The bundle format: a folder of ONNX networks, JSON documents, cohorts and a card."""

import hashlib
import io
import tempfile
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np
from pydantic import BaseModel, TypeAdapter, ValidationError

from keygait.calibration.documents import Calibration
from keygait.errors import describe_problems
from keygait.keystrokes.sample import DEVICES, Device
from keygait.model.manifest import FORMAT, Manifest
from keygait.scoring.comparison import ComparisonName
from keygait.scoring.embedder import BundleError
from keygait.scoring.stored import Points

__all__ = ["Bundle", "BundleError", "check_destination"]

MANIFEST, NETWORK, CARD = "manifest.json", "network.onnx", "card.md"
CALIBRATION, FIXED_CALIBRATION = "calibration.json", "calibration-fixed-text.json"
TOUCH_NETWORK, FIXED_NETWORK = "network-touch.onnx", "network-fixed-text.onnx"
COHORTS: dict[Device, str] = {device: f"cohort-{device}.npy" for device in DEVICES}
ADAPTATIONS: dict[Device, str] = {device: f"adaptation-{device}.npy" for device in DEVICES}
_FILES = (
    *(MANIFEST, NETWORK, TOUCH_NETWORK, FIXED_NETWORK, CALIBRATION, FIXED_CALIBRATION, CARD),
    *COHORTS.values(),
    *ADAPTATIONS.values(),
)
_CALIBRATIONS = TypeAdapter(dict[Device, Calibration])
# This model's first bundle counted 254 people as one population. They were two that never met,
# whose pairs back no lower rate than this.
_OVERSTATED = {("ac6b7e2c473e9dd8", 254): 0.0002}

Value = TypeVar("Value")
Parsed = TypeVar("Parsed", bound=BaseModel)


class _Version(BaseModel):
    format: int


@dataclass(frozen=True, eq=False)
class Bundle:
    """A bundle's contents. Calibration, cohort and adaptation are kept for each kind of device.

    One network embeds both kinds, unless fine-tuning has given touch typing its own.
    """

    manifest: Manifest
    network: bytes
    card: str
    calibrations: Mapping[Device, Calibration] = field(default_factory=dict)
    cohorts: Mapping[Device, Points] = field(default_factory=dict)
    touch_network: bytes | None = None
    fixed_text_network: bytes | None = None
    fixed_text_calibrations: Mapping[Device, Calibration] = field(default_factory=dict)
    adaptations: Mapping[Device, Points] = field(default_factory=dict)

    @classmethod
    def of_network(
        cls,
        network: bytes,
        features: str,
        length: int | None,
        comparison: ComparisonName,
        card: str,
    ) -> Self:
        """A bundle that has no calibration yet."""
        manifest = Manifest(
            format=FORMAT,
            model_id=_digest(network),
            features=features,
            length=length,
            comparison=comparison,
        )
        return cls(manifest, network, card)

    @property
    def documents(self) -> Mapping[str, dict[str, Any]]:
        return self.manifest.documents

    def document(self, name: str, kind: type[Parsed]) -> Parsed | None:
        try:
            return kind.model_validate(self.documents[name]) if name in self.documents else None
        except ValidationError as error:
            raise BundleError(f"{MANIFEST}: {name}: {describe_problems(error)}") from None

    def with_manifest(self, **changes: object) -> Self:
        return replace(self, manifest=self.manifest.model_copy(update=changes))

    def with_document(self, name: str, document: BaseModel) -> Self:
        documents = {**self.documents, name: document.model_dump(mode="json")}
        return self.with_manifest(documents=documents)

    def network_for(self, device: Device) -> bytes:
        return self.touch_network if device == "touch" and self.touch_network else self.network

    def id_for(self, device: Device) -> str:
        return (device == "touch" and self.manifest.touch_model_id) or self.manifest.model_id

    def with_network(self, device: Device, network: bytes) -> Self:
        """Another network for `device`, with no calibration. The other kind keeps its id."""
        changed = replace(
            self,
            calibrations=without(self.calibrations, device),
            fixed_text_calibrations=without(self.fixed_text_calibrations, device),
            cohorts=without(self.cohorts, device),
            adaptations=without(self.adaptations, device),
        )
        if device == "touch":
            changed = changed.with_manifest(touch_model_id=_digest(network))
            return replace(changed, touch_network=network)
        keeps_touch = "touch" in {*self.calibrations, *self.fixed_text_calibrations}
        changed = changed.with_manifest(
            model_id=_digest(network), touch_model_id=self.id_for("touch") if keeps_touch else None
        )
        touch = self.network_for("touch") if keeps_touch else None
        return replace(changed, network=network, touch_network=touch)

    @classmethod
    def read(cls, folder: Path) -> Self:
        if not (folder / MANIFEST).is_file():
            raise BundleError(f"{folder} is not a bundle: expected a folder with {MANIFEST}")
        paths = (folder / name for name in _FILES)
        try:
            return cls._parse({path.name: path.read_bytes() for path in paths if path.is_file()})
        except (BundleError, OSError) as error:
            raise BundleError(f"cannot open the bundle {folder}: {error}") from None

    def write(self, folder: Path) -> None:
        """Write the whole bundle or nothing. An earlier bundle there is replaced."""
        check_destination(folder)
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".bundle-") as scratch:
            staged = Path(scratch, "new")
            staged.mkdir()
            for name, content in self._files().items():
                (staged / name).write_bytes(content)
            if folder.exists():
                folder.rename(Path(scratch, "old"))
            staged.rename(folder)

    @classmethod
    def from_bytes(cls, packed: bytes) -> Self:
        with zipfile.ZipFile(io.BytesIO(packed)) as archive:
            return cls._parse({name: archive.read(name) for name in archive.namelist()})

    def to_bytes(self) -> bytes:
        """The folder as a zip archive, the same bytes every time."""
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            for name, content in self._files().items():
                archive.writestr(zipfile.ZipInfo(name), content)
        return packed.getvalue()

    def _files(self) -> dict[str, bytes]:
        networks = {
            NETWORK: self.network,
            TOUCH_NETWORK: self.touch_network,
            FIXED_NETWORK: self.fixed_text_network,
        }
        files = {name: network for name, network in networks.items() if network}
        for names, matrices in ((COHORTS, self.cohorts), (ADAPTATIONS, self.adaptations)):
            files |= {names[device]: _write_matrix(each) for device, each in matrices.items()}
        checksums = {name: _digest(files[name]) for name in sorted(files)}
        manifest = self.with_manifest(format=FORMAT, checksums=checksums).manifest
        files |= {
            MANIFEST: manifest.model_dump_json(indent=2).encode() + b"\n",
            CALIBRATION: _CALIBRATIONS.dump_json(dict(self.calibrations)) + b"\n",
            FIXED_CALIBRATION: _CALIBRATIONS.dump_json(dict(self.fixed_text_calibrations)) + b"\n",
            CARD: self.card.encode(),
        }
        return dict(sorted(files.items()))

    @classmethod
    def _parse(cls, files: Mapping[str, bytes]) -> Self:
        name = MANIFEST
        try:
            if (found := _Version.model_validate_json(files[name]).format) > FORMAT:
                raise BundleError(f"its format {found} is from a later keygait: upgrade keygait")
            manifest = Manifest.model_validate_json(files[name])
            _check_sums(manifest, files)
            calibrations = _CALIBRATIONS.validate_json(files[name := CALIBRATION])
            name = FIXED_CALIBRATION
            fixed = _CALIBRATIONS.validate_json(files[name]) if found > 1 else {}
            cohorts, adaptations = {}, {}
            for device, calibration in calibrations.items():
                if calibration.crowd:
                    cohorts[device] = _read_matrix(files[name := COHORTS[device]])
                if (name := ADAPTATIONS[device]) in manifest.checksums:
                    adaptations[device] = _read_matrix(files[name])
                if found == 1 and (
                    backed := _OVERSTATED.get((manifest.model_id, calibration.people))
                ):
                    calibrations[device] = calibration.model_copy(update={"backed_fmr": backed})
            network, card = files[NETWORK], files[CARD].decode(errors="replace")
        except KeyError as error:
            raise BundleError(f"{error.args[0]} is missing") from None
        except ValidationError as error:
            raise BundleError(f"{name}: {describe_problems(error)}") from None
        except (EOFError, ValueError):
            raise BundleError(f"{name} is damaged") from None
        networks = files.get(TOUCH_NETWORK), files.get(FIXED_NETWORK)
        return cls(manifest, network, card, calibrations, cohorts, *networks, fixed, adaptations)


def check_destination(folder: Path) -> None:
    """Refuse a place where writing a bundle would destroy anything but an earlier bundle."""
    if folder.exists() and (
        not folder.is_dir() or any(path.name not in _FILES for path in folder.iterdir())
    ):
        raise BundleError(f"{folder} exists and is not a bundle: choose a new folder")


def without(mapping: Mapping[Device, Value], device: Device) -> dict[Device, Value]:
    return {kind: value for kind, value in mapping.items() if kind != device}


def _check_sums(manifest: Manifest, files: Mapping[str, bytes]) -> None:
    if manifest.format == 1:
        # There the id was the only checksum, over both networks.
        if _digest(files[NETWORK] + files.get(TOUCH_NETWORK, b"")) != manifest.model_id:
            raise BundleError(f"a network is damaged, missing or not the one that {MANIFEST} names")
        return
    for name in {*manifest.checksums, *(name for name in files if name.endswith(".onnx"))}:
        if _digest(files[name]) != manifest.checksums.get(name):
            raise BundleError(f"{name} is damaged, or not the one that {MANIFEST} names")


def _write_matrix(matrix: Points) -> bytes:
    stored = io.BytesIO()
    np.save(stored, matrix.astype(np.float16))
    return stored.getvalue()


def _read_matrix(stored: bytes) -> Points:
    matrix = np.lib.format.read_array(io.BytesIO(stored), allow_pickle=False)
    if matrix.dtype != np.float16 or matrix.ndim != 2 or not matrix.size:
        raise ValueError("expected a matrix of half-precision floats")
    return matrix.astype(np.float32)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
