"""The bundle format: a folder of an ONNX network, JSON documents, cohorts and a card."""

import hashlib
import io
import tempfile
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import BaseModel, TypeAdapter, ValidationError

from keygait.errors import KeygaitError, describe_problems
from keygait.keystrokes.sample import DEVICES, Device
from keygait.model.manifest import FORMAT, Calibration, Manifest
from keygait.scoring.comparison import ComparisonName, Points

MANIFEST, NETWORK, CALIBRATION, CARD = (
    "manifest.json",
    "network.onnx",
    "calibration.json",
    "card.md",
)
COHORTS: dict[Device, str] = {device: f"cohort-{device}.npy" for device in DEVICES}
TOUCH_NETWORK = "network-touch.onnx"
_FILES = (MANIFEST, NETWORK, TOUCH_NETWORK, CALIBRATION, CARD, *COHORTS.values())
_CALIBRATIONS = TypeAdapter(dict[Device, Calibration])


class BundleError(KeygaitError):
    """A bundle is missing, damaged or of a later format."""

    code = "invalid_bundle"


class _Version(BaseModel):
    format: int


@dataclass(frozen=True, eq=False)
class Bundle:
    """A bundle's contents. Calibration and cohort are kept for each kind of device apart.

    One network serves both kinds, unless fine-tuning has given touch typing its own.
    """

    manifest: Manifest
    network: bytes
    card: str
    calibrations: Mapping[Device, Calibration] = field(default_factory=dict)
    cohorts: Mapping[Device, Points] = field(default_factory=dict)
    touch_network: bytes | None = None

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
            format=1,
            model_id=_model_id(network),
            features=features,
            length=length,
            comparison=comparison,
        )
        return cls(manifest, network, card)

    def network_for(self, device: Device) -> bytes:
        return self.touch_network if device == "touch" and self.touch_network else self.network

    def with_network(self, device: Device, network: bytes) -> Self:
        """Another model, with no calibration for `device`. The other kind scores as before."""
        if device == "touch":
            physical, touch = self.network, network
        else:
            physical = network
            touch = self.network_for("touch") if "touch" in self.calibrations else b""
        return replace(
            self,
            manifest=self.manifest.model_copy(update={"model_id": _model_id(physical + touch)}),
            network=physical,
            touch_network=touch or None,
            calibrations={kind: kept for kind, kept in self.calibrations.items() if kind != device},
            cohorts={kind: kept for kind, kept in self.cohorts.items() if kind != device},
        )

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
        files = {
            MANIFEST: self.manifest.model_dump_json(indent=2).encode() + b"\n",
            NETWORK: self.network,
            CALIBRATION: _CALIBRATIONS.dump_json(dict(self.calibrations)) + b"\n",
            CARD: self.card.encode(),
        }
        if self.touch_network:
            files[TOUCH_NETWORK] = self.touch_network
        for device, cohort in self.cohorts.items():
            stored = io.BytesIO()
            np.save(stored, cohort.astype(np.float16))
            files[COHORTS[device]] = stored.getvalue()
        return files

    @classmethod
    def _parse(cls, files: Mapping[str, bytes]) -> Self:
        name = MANIFEST
        try:
            if (found := _Version.model_validate_json(files[name]).format) > FORMAT:
                raise BundleError(f"its format {found} is from a later keygait: upgrade keygait")
            manifest = Manifest.model_validate_json(files[name])
            name = CALIBRATION
            calibrations = _CALIBRATIONS.validate_json(files[name])
            cohorts = {}
            for device, calibration in calibrations.items():
                if calibration.crowd:
                    name = COHORTS[device]
                    cohorts[device] = _read_cohort(files[name])
            network, card = files[NETWORK], files[CARD].decode(errors="replace")
        except KeyError as error:
            raise BundleError(f"{error.args[0]} is missing") from None
        except ValidationError as error:
            raise BundleError(f"{name}: {describe_problems(error)}") from None
        except (EOFError, ValueError):
            raise BundleError(f"{name} is damaged") from None
        touch_network = files.get(TOUCH_NETWORK)
        if _model_id(network + (touch_network or b"")) != manifest.model_id:
            raise BundleError(f"a network is damaged, missing or not the one that {MANIFEST} names")
        return cls(manifest, network, card, calibrations, cohorts, touch_network)


def check_destination(folder: Path) -> None:
    """Refuse a place where writing a bundle would destroy anything but an earlier bundle."""
    if folder.exists() and (
        not folder.is_dir() or any(path.name not in _FILES for path in folder.iterdir())
    ):
        raise BundleError(f"{folder} exists and is not a bundle: choose a new folder")


def _read_cohort(stored: bytes) -> Points:
    cohort = np.lib.format.read_array(io.BytesIO(stored), allow_pickle=False)
    if cohort.dtype != np.float16 or cohort.ndim != 2 or not cohort.size:
        raise ValueError("a cohort is a matrix of half-precision floats")
    return cohort.astype(np.float32)


def _model_id(network: bytes) -> str:
    return hashlib.sha256(network).hexdigest()[:16]
