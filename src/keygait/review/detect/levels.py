"""A bundle's `review` document. Its shape is a released format."""

import base64
from functools import cached_property
from typing import Annotated, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from keygait.keystrokes.sample import Device
from keygait.review.detect.writing import Recording
from keygait.scoring.scorer import Floats
from keygait.scoring.stored import Document

NAME = "review"
EVIDENCE_TERMS = 8
Count = Annotated[int, Field(ge=1)]


class Settings(Document):
    """How a document is cut up, and how far the measured levels are trusted."""

    fewest_keystrokes: Count = 200
    fewest_known: Count = 50
    piece_keystrokes: Annotated[int, Field(ge=10)] = 25
    shortest_pieces: Annotated[int, Field(ge=2)] = 5
    # Longer stretches are joined from several, which keeps the search linear in time.
    longest_pieces: Annotated[int, Field(ge=20)] = 80
    cut_penalty: float = 1.5
    # With known typing, parts are compared with it apart if they differ this rarely.
    suspect_rate: Annotated[float, Field(gt=0)] = 0.05
    # A change that known typing cannot confirm counts at this share of `false_flags`.
    sure_share: Annotated[float, Field(gt=0)] = 0.25
    # Past the longest measured documents, levels rise by this for each factor of e in length.
    growth: float = 1.0


class Tail(Document):
    """`levels[length][rate]` is what that share of honest documents of that length exceed."""

    lengths: Annotated[list[Count], Field(min_length=1)]
    rates: Annotated[list[Annotated[float, Field(gt=0)]], Field(min_length=1)]
    levels: list[list[float]]

    @model_validator(mode="after")
    def _is_a_table(self) -> Self:
        if [len(row) for row in self.levels] != [len(self.rates)] * len(self.lengths):
            raise ValueError("levels needs a row for each length and a column for each rate")
        return self

    def at(self, keystrokes: int, rate: float, growth: float) -> float:
        levels = [np.interp(-np.log(rate), -np.log(self.rates), row) for row in self.levels]
        beyond = max(0.0, np.log(keystrokes / self.lengths[-1]))
        return float(np.interp(np.log(keystrokes), np.log(self.lengths), levels) + growth * beyond)


class Contrast(Document):
    """Weighs whether two runs of typing are by different typists.

    `nuisances` holds, as base64 of half-precision floats, the directions in which one person's
    embeddings drift most. They are shrunk before any comparison.
    """

    dimensions: Count
    nuisances: str
    weights: Annotated[list[float], Field(min_length=EVIDENCE_TERMS, max_length=EVIDENCE_TERMS)]

    @model_validator(mode="after")
    def _can_be_read(self) -> Self:
        if not np.isfinite(self._directions).all():
            raise ValueError("nuisances must be finite")
        return self

    @classmethod
    def of(cls, directions: Floats, weights: Floats) -> Self:
        packed = base64.b64encode(directions.astype("<f2").tobytes()).decode()
        return cls(dimensions=directions.shape[1], nuisances=packed, weights=weights.tolist())

    @cached_property
    def _directions(self) -> Floats:
        stored = np.frombuffer(base64.b64decode(self.nuisances), "<f2")
        return stored.reshape(-1, self.dimensions).astype(np.float64)

    def steady(self, points: NDArray[np.floating]) -> Floats:
        steadied: Floats = points - (points @ self._directions.T) @ self._directions
        return steadied

    def evidence(self, cosines: Floats, first: Floats, second: Floats) -> Floats:
        """The log-likelihood ratio for two typists, from a cosine and each side's pieces."""
        ratios: Floats = evidence_terms(cosines, first, second) @ self.weights
        return ratios


def evidence_terms(cosines: Floats, first: Floats, second: Floats) -> Floats:
    u, v, cosines = np.broadcast_arrays(first**-0.5, second**-0.5, cosines)
    terms = np.stack([np.ones_like(u), u + v, u * v, u * u + v * v], -1)
    return np.concatenate([terms, terms * cosines[..., None]], -1)


class Tails(Document):
    """A tail for each amount of `known` typing."""

    known: Annotated[list[Count], Field(min_length=1)]
    tails: list[Tail]

    @model_validator(mode="after")
    def _each_amount_has_a_tail(self) -> Self:
        if len(self.known) != len(self.tails):
            raise ValueError("tails needs an entry for each amount of known typing")
        return self

    def at(self, known: int, keystrokes: int, rate: float, growth: float) -> float:
        levels = [tail.at(keystrokes, rate, growth) for tail in self.tails]
        return float(np.interp(np.log(known), np.log(self.known), levels))


class Honest(Document):
    """What honest documents look like, in one kind of recording.

    `within` compares a document's parts, and `changes` holds the strongest evidence between them.
    `between` compares with known typing, and `wholes` holds that evidence for whole documents.
    `parts` holds the sum of both kinds of evidence for the part that stands out most. The last two
    split each rate between them.
    """

    within: Contrast
    changes: Tail
    between: Contrast
    wholes: Tails
    parts: Tails


class DeviceCalibration(Document):
    """It holds only for the network that `model_id` names."""

    model_id: str
    people: int
    settings: Settings
    recordings: Annotated[dict[Recording, Honest], Field(min_length=1)]


class ReviewCalibration(Document):
    devices: dict[Device, DeviceCalibration]
