"""The real error rates among a site's people, for each kind of device and of text."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from keygait.calibration.documents import people_needed
from keygait.calibration.trials import People
from keygait.keystrokes.sample import Device
from keygait.model.judgement import Label
from keygait.model.model import Model
from keygait.site.fitting import Person
from keygait.site.measurement import Rate, Tally

ONE_SITTING = (
    "Owners are measured on their enrolled samples, which are often from one sitting. "
    "Fewer pass on other days."
)
_OTHER_RATES = (0.1, 0.05, 0.02, 0.01, 0.005, 0.001)
_FEWEST_PEOPLE = 5
_MOST_TEXTS = 8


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


def audit_rows(
    model: Model, device: Device, people: Sequence[Person], fmr: float
) -> Iterator[AuditRow]:
    """One row for each text, the commonest first."""
    texts = defaultdict(list)
    for person in people:
        for label, own in person.items():
            texts[label].append(own)
    for place, label in enumerate(sorted(texts, key=lambda label: -len(texts[label]))):
        row = AuditRow(device, label, model.id_for(device), len(texts[label]))
        if place < _MOST_TEXTS:
            yield _measure(row, model, texts[label], fmr)
        else:
            yield replace(row, note=f"Only the {_MOST_TEXTS} commonest texts are measured.")


def _measure(row: AuditRow, model: Model, people: People, fmr: float) -> AuditRow:
    scorer = model.scorer(row.fixed_text)
    if row.device not in scorer.devices:
        return replace(row, note="There are no thresholds to measure.")
    if len(people) < _FEWEST_PEOPLE:
        note = (
            f"There are too few people to measure an FMR of {100 * fmr:g}%, which needs "
            f"{people_needed(fmr):,}."
        )
        return replace(row, note=note)
    highest, *_, lowest = scorer.calibrations[row.device].thresholds.rates
    rates = [rate for rate in sorted({*_OTHER_RATES, fmr})[::-1] if lowest <= rate <= highest]
    tally = Tally.of(scorer, people, rates)
    found = zip(rates, map(tally.at, range(len(rates))), strict=True)
    trade_off = tuple(TradeOff(rate, each.fmr, each.owners) for rate, each in found)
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
    if asked.owners is None:
        note = f"{note} Measuring owners takes two samples from each.".strip()
    return replace(row, fmr=asked.fmr, owners=asked.owners, note=note or None)
