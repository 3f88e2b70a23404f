"""A scorer whose work can be stored as bytes, which is all that the verifier knows of one."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from keygait.errors import KeygaitError
from keygait.keystrokes.sample import Device, Sample
from keygait.scoring.scorer import Floats, Scorer

Points = NDArray[np.float32]


class Document(BaseModel):
    """A JSON document in a bundle. Its shape is a released format."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class LaterFormatError(KeygaitError):
    """Stored bytes begin with a format that this release does not know."""

    code = "store_unavailable"


def check_format(stored: bytes, known: int, what: str) -> None:
    if stored[:1] != bytes([known]):
        raise LaterFormatError(f"this {what} was written by a later release: upgrade keygait")


class Extent(NamedTuple):
    """How much typing there was, and the shares of it that had no key code and no hold."""

    keystrokes: int
    missing_keys: float
    missing_holds: float

    @classmethod
    def total(cls, extents: Sequence["Extent"]) -> "Extent":
        rows = np.array(extents)
        keystrokes = rows[:, 0].sum()
        return cls(int(keystrokes), *(rows[:, 0] @ rows[:, 1:] / keystrokes).tolist())


class Kept(Protocol):
    """What is kept of one sample. It never holds key codes."""

    @property
    def extent(self) -> Extent: ...
    @property
    def keystrokes(self) -> int: ...
    @property
    def device(self) -> Device: ...
    def to_bytes(self) -> bytes: ...


class Exportable(Protocol):
    def to_dict(self) -> dict[str, object]:
        """What is kept, as plain lists, for the person to take away."""


class Pooled(Kept, Protocol):
    """A template, made from `count` kept samples."""

    @property
    def count(self) -> int: ...


KeptT = TypeVar("KeptT", bound=Kept)
PooledT = TypeVar("PooledT", bound=Pooled)


class StoredScorer(Scorer[Sample, PooledT], Generic[KeptT, PooledT]):
    """Keeps a little of each sample, pools that into a template, and compares the two."""

    min_keystrokes: int
    """The shortest sample that can be enrolled and decided."""

    @abstractmethod
    def keep(self, samples: Sequence[Sample]) -> list[KeptT]: ...

    @abstractmethod
    def pool(self, kept: Sequence[KeptT]) -> PooledT:
        """One template from one person's samples, which come in time order."""

    @abstractmethod
    def compare(self, templates: Sequence[PooledT], probes: Sequence[KeptT]) -> Floats:
        """Scores [template, probe], with NaN where the two cannot be lined up."""

    @abstractmethod
    def load_kept(self, stored: bytes) -> KeptT: ...

    @abstractmethod
    def load_pooled(self, stored: bytes) -> PooledT: ...

    @abstractmethod
    def points(self, kept: Sequence[KeptT]) -> Points:
        """A vector for each sample, such that similar typing has a high cosine."""

    def usual_keystrokes(self, template: PooledT) -> int | None:
        """The length of every probe of this template, or `None` if it varies."""
        return None

    def enrol(self, accesses: Sequence[Sample], /) -> PooledT:
        return self.pool(self.keep(accesses))

    def score(self, template: PooledT, access: Sample, /) -> float:
        return float(self.score_matrix([template], [access])[0, 0])

    def score_matrix(self, templates: Sequence[PooledT], accesses: Sequence[Sample], /) -> Floats:
        return self.compare(templates, self.keep(accesses))


AnyScorer = StoredScorer[Any, Any]
