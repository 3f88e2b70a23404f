"""The real error rates among the people in a store, for each kind of device and of text."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from keygait.calibration.documents import people_needed
from keygait.calibration.measurement import Rate, Tally, rates_at
from keygait.calibration.trials import People, by_label
from keygait.keystrokes.sample import Device
from keygait.model.judgement import Label
from keygait.model.model import Model
from keygait.model.recalibration import MOST_FIXED_TEXT_PEOPLE
from keygait.scoring.stored import Kept
from keygait.verifier.results import PastDecision

__all__ = ["Audit", "AuditRow", "Rate", "TradeOff", "audit"]

_OTHER_RATES = (0.1, 0.05, 0.02, 0.01, 0.005, 0.001)
_FEWEST_PEOPLE = 5
_MOST_TEXTS = 8

Population = tuple[Model, Device, Sequence[Mapping[Label, Sequence[Kept]]]]


@dataclass(frozen=True)
class TradeOff:
    """The shares of impostors and of owners who pass when `asked_fmr` is asked."""

    asked_fmr: float
    fmr: Rate | None
    owners: Rate | None


@dataclass(frozen=True)
class AuditRow:
    """`owners` comes from enrolled samples, and `reported` from the history and its outcomes."""

    device: Device
    fixed_text: Label
    model: str
    people: int
    note: str | None = None
    fmr: Rate | None = None
    owners: Rate | None = None
    reported: Rate | None = None
    trade_off: tuple[TradeOff, ...] = ()


@dataclass(frozen=True)
class Audit:
    """`fmr` is the mean over the people who could be measured, or `None` if they are too few."""

    asked_fmr: float
    fmr: float | None
    rows: tuple[AuditRow, ...]


def audit(
    populations: Iterable[Population], histories: Iterable[Sequence[PastDecision]], fmr: float
) -> Audit:
    reported, rows = _reported(histories), []
    for model, device, people in populations:
        texts = sorted(by_label(people).items(), key=lambda text: -len(text[1]))
        for place, (label, own) in enumerate(texts):
            row = AuditRow(device, label, model.id_for(device), len(own))
            if place < _MOST_TEXTS:
                row = _measure(row, model, own[: MOST_FIXED_TEXT_PEOPLE if label else None], fmr)
            else:
                row = replace(row, note=f"Only the {_MOST_TEXTS} commonest texts are measured.")
            rows.append(replace(row, reported=reported.pop((device, label), None)))
    measured = [(row.fmr.value, row.people) for row in rows if row.fmr]
    values, weights = zip(*measured, strict=True) if measured else ((), ())
    return Audit(
        float(fmr), float(np.average(values, weights=weights)) if values else None, tuple(rows)
    )


def _measure(row: AuditRow, model: Model, people: People, fmr: float) -> AuditRow:
    scorer = model.scorer(row.fixed_text)
    if row.device not in scorer.devices:
        return replace(row, note="The model has no thresholds here: `keygait calibrate` fits them.")
    if len(people) < _FEWEST_PEOPLE:
        note = (
            f"There are too few people to measure an FMR of {100 * fmr:g}%, which needs "
            f"{people_needed(fmr):,} with two or more samples each."
        )
        return replace(row, note=note)
    highest, *_, lowest = scorer.calibrations[row.device].thresholds.rates
    rates = [rate for rate in sorted({*_OTHER_RATES, fmr})[::-1] if lowest <= rate <= highest]
    tally = Tally.of(scorer, people, rates)
    trade_off = tuple(TradeOff(rate, *rates_at([tally], place)) for place, rate in enumerate(rates))
    row, note = replace(row, trade_off=trade_off), ""
    if fmr not in rates:
        return replace(row, note=f"These thresholds do not go down to an FMR of {100 * fmr:g}%.")
    if not tally.pairs:
        note = (
            "These people seem to type different texts, so they cannot stand in for a thief who "
            "types the right one. To measure the FMR, have them enrol one practice text."
        )
    elif tally.pairs * fmr < 3:
        note = (
            f"Only {tally.pairs:,} pairs of people could be compared, which is too few people to "
            f"measure an FMR of {100 * fmr:g}%: trust only the interval."
        )
    asked = trade_off[rates.index(fmr)]
    return replace(row, fmr=asked.fmr, owners=asked.owners, note=note or None)


def _reported(histories: Iterable[Sequence[PastDecision]]) -> dict[tuple[str, Label], Rate | None]:
    """A try is the owner's if another check passed, or if it matched and none failed."""
    counts: dict[tuple[str, Label], list[tuple[int, int]]] = defaultdict(list)
    vouched = set()
    for history in histories:
        passes: Counter[tuple[str, Label]] = Counter()
        tries: Counter[tuple[str, Label]] = Counter()
        for past in history:
            if past.call == "watch":
                continue
            matched = past.decision == "match" and past.outcome not in ("failed", "fraud")
            if matched or (past.decision == "no_match" and past.outcome == "passed"):
                kinds = [(past.device, label) for label in past.fixed_text or [None]]
                tries.update(kinds)
                passes.update(kinds * matched)
                vouched.update(kinds * (past.outcome is not None))
        for kind, count in tries.items():
            counts[kind].append((passes[kind], count))
    # Where no outcome is ever reported, rejected owners cannot be told from impostors.
    return {kind: Rate.of([tuple(np.array(counts[kind], float).T)]) for kind in vouched}
