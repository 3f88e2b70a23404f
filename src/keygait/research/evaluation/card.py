"""A bundle's whole card: every condition that users meet, on the public corpora's test people."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from keygait import metrics
from keygait.calibration.fitting import USUAL_RATE
from keygait.errors import KeygaitError
from keygait.keystrokes.sample import Sample
from keygait.model.model import Model
from keygait.progress import progress_bar
from keygait.research.corpora.table import read_sessions
from keygait.research.evaluation.decisions import Figures, Scored, trials_of
from keygait.research.evaluation.logins import entry_trials
from keygait.research.protocols.recording import (
    Recording,
    as_recorded,
    on_coarse_clock,
    presses_only,
    record,
    without_keys,
    without_releases,
)
from keygait.research.protocols.trials import Population
from keygait.site.bundles import with_calibration, with_fixed_text_calibration

AALTO, KLICKE, NEUROQWERTY, MOBIKEY = "Aalto", "KLiCKe", "neuroQWERTY", "MOBIKEY"
TABLES = {
    AALTO: "aalto_desktop/test.parquet",
    KLICKE: "klicke/test.parquet",
    NEUROQWERTY: "neuroqwerty/all.parquet",
    MOBIKEY: "mobikey/all.parquet",
}
_SITUATIONS = {
    AALTO: "One sitting",
    KLICKE: "One sitting",
    NEUROQWERTY: "Another visit, on a keyboard that everyone shares",
    MOBIKEY: "Touch, on another visit. A bundle with no touch thresholds borrows its physical ones",
}
_LENGTHS = {AALTO: (10, 15, 25), KLICKE: (10, 15, 25, 100, 200, 500), NEUROQWERTY: (25, 100)}

_RECORDINGS = {
    "no key codes": without_keys,
    "no releases": without_releases,
    "press times only": presses_only,
    "16.67 ms clock": on_coarse_clock,
}
_PERCENTILES = (10, 50, 90, 99)


@dataclass(frozen=True)
class _Case:
    section: str
    corpus: str
    condition: str = ""
    enrol: int = 5
    length: int = 50
    recording: Recording = as_recorded


@dataclass(frozen=True)
class Row:
    section: str
    corpus: str
    condition: str
    enrol: int
    figures: Figures


@dataclass(frozen=True)
class Spread:
    """Percentiles over people of each person's own rate, in the headline trials."""

    corpus: str
    measure: str
    percentiles: dict[int, float]


@dataclass(frozen=True)
class Card:
    model_id: str
    rows: list[Row]
    spreads: list[Spread]


def measure_card(model: Model, folder: Path) -> Card:
    """Measure on those of `TABLES` that lie in `folder`."""
    corpora = {
        name: _read(name, folder / table)
        for name, table in TABLES.items()
        if (folder / table).is_file()
    }
    if not corpora:
        raise KeygaitError(f"{folder} has none of {', '.join(TABLES.values())}")
    measured = lending(model)
    rows: list[Row] = []
    by_speed: list[Row] = []
    spreads: list[Spread] = []
    with progress_bar() as bar:
        cases = [case for case in _cases() if case.corpus in corpora]
        for case in bar.track(cases, description="Measuring"):
            sessions = record(corpora[case.corpus], case.recording)
            if case.corpus == MOBIKEY:
                scored = Scored.of(measured, entry_trials(sessions, case.enrol))
            else:
                scored = Scored.of(measured, trials_of(sessions, case.enrol, case.length))
            figures = scored.figures()
            rows.append(Row(case.section, case.corpus, case.condition, case.enrol, figures))
            if case == _Case(_SITUATIONS[AALTO], case.corpus):
                by_speed += _by_speed(case, scored, sessions)
                spreads += _spreads(case.corpus, scored)
    return Card(model.id, rows + by_speed, spreads)


def _read(corpus: str, table: Path) -> Population[Sample]:
    if corpus == MOBIKEY:
        return read_sessions(table, "touch", {"text": 0})
    # neuroQWERTY's one-visit people calibrate the bundled model.
    least = 2 if corpus == NEUROQWERTY else 1
    return {name: own for name, own in read_sessions(table).items() if len(own) >= least}


def lending(model: Model) -> Model:
    """The model with thresholds for touch, borrowed if need be, to show what borrowing costs."""
    if (fixed_text := model.bundle.fixed_text_calibrations).keys() == {"physical"}:
        model = with_fixed_text_calibration(model, "touch", fixed_text["physical"])
    if model.devices != ("physical",):
        return model
    calibration, cohort = model.bundle.calibrations["physical"], model.cohort("physical")
    return with_calibration(model, "touch", calibration, cohort)


def _cases() -> Iterator[_Case]:
    for corpus, situation in _SITUATIONS.items():
        condition = "fixed text" if corpus == MOBIKEY else ""
        yield from (_Case(situation, corpus, condition, enrol) for enrol in (1, 5, 10))
    for corpus in (AALTO, KLICKE, NEUROQWERTY):
        for condition, recording in _RECORDINGS.items():
            yield _Case("Poorer recordings", corpus, condition, recording=recording)
    for corpus, lengths in _LENGTHS.items():
        yield from (_Case("Length of every sample", corpus, length=length) for length in lengths)


def _by_speed(case: _Case, scored: Scored, sessions: Population[Sample]) -> Iterator[Row]:
    gaps = np.array(
        [
            np.median(np.concatenate([np.diff(sample.press) for sample in sessions[name]]))
            for name in scored.people
        ]
    )
    thirds = np.array_split(gaps.argsort(), 3)
    for name, rows in zip(("fastest", "middle", "slowest"), thirds, strict=True):
        if len(rows):
            condition = f"{name} third, {np.median(gaps[rows]):.0f} ms a key"
            figures = scored.only(rows).figures()
            yield Row("Fast and slow typists", case.corpus, condition, case.enrol, figures)


def _spreads(corpus: str, scored: Scored) -> Iterator[Spread]:
    rates = {"EER": metrics.person_eers(scored.genuine, scored.impostor)}
    if USUAL_RATE in scored.thresholds:
        rates["FMR at 1% asked"], rates["FNMR at 1% asked"] = scored.error_rates(USUAL_RATE)
    for measure, values in rates.items():
        percentiles = np.percentile(values, _PERCENTILES).tolist()
        yield Spread(corpus, measure, dict(zip(_PERCENTILES, percentiles, strict=True)))
