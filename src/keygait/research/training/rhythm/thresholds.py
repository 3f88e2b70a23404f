"""Calibrate a new network under every length and kind of recording that users will bring."""

from collections.abc import Iterator
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np

from keygait.calibration.conditions import CONDITIONS
from keygait.calibration.documents import Levels, people_needed
from keygait.calibration.fitting import ALARM_RATES, USUAL_RATE, fit_calibration, fit_levels
from keygait.calibration.trials import Group
from keygait.errors import KeygaitError
from keygait.keystrokes.keycodes import BACKSPACE
from keygait.keystrokes.sample import Sample
from keygait.model.model import Model
from keygait.research.corpora.table import read_sessions
from keygait.research.protocols.recording import (
    Recording,
    as_recorded,
    presses_only,
    record,
    without_keys,
    without_releases,
)
from keygait.research.protocols.samples import ENROLMENTS, protocol_samples
from keygait.research.protocols.splicing import Splices
from keygait.research.protocols.trials import Population
from keygait.research.training.rhythm.rhythm_recipe import Calibrate
from keygait.scoring.embedding import Embedding
from keygait.scoring.rhythm import Cohort
from keygait.site.bundles import make_cohort, rhythm_scorer, with_calibration

# How many samples enrol, of what length.
_ENROLMENTS = ((1, 15), (5, 15), (10, 15), (3, 25), (1, 50), (5, 50), (10, 50), (1, 200), (5, 200))
_PROBE_LENGTHS = (10, 15, 25, 50, 100, 200)
_RECORDINGS = (as_recorded, without_keys, without_releases, presses_only)
# A gap is a pause if it is this many times the median.
_PAUSE_GAPS = 4
_WATCH_ENROLMENTS = (100, 250, 500, 1000)

Side = tuple[int, Recording]


def read_dev(table: Path) -> Population[Sample]:
    sessions = read_sessions(table)
    able = [own for own in protocol_samples(sessions, 50).values() if sum(map(len, own)) >= 450]
    if len(able) < people_needed(USUAL_RATE):
        raise KeygaitError(
            f"{table} needs {people_needed(USUAL_RATE)} people with 450 keystrokes each, to "
            f"calibrate on; it has {len(able)}"
        )
    return sessions


def read_one_visit(table: Path | None) -> Population[Sample]:
    """People who came twice are kept for measuring."""
    sessions = read_sessions(table) if table else {}
    return {name: visits for name, visits in sessions.items() if len(visits) == 1}


def calibrate(
    model: Model,
    settings: Calibrate,
    train: Population[Sample],
    own_keyboards: Population[Sample],
    shared_keyboard: Population[Sample],
) -> Model:
    """The model with thresholds for physical keyboards. `train` gives the cohort and no more."""
    populations = [_Population(model, own_keyboards, 1 - settings.shared_keyboard)]
    if shared_keyboard and settings.shared_keyboard:
        populations.append(_Population(model, shared_keyboard, settings.shared_keyboard))
    groups = [[each.group(*trial) for each in populations] for trial in _trials()]
    people = [len(group.templates) for group in groups[0]]
    cohort = _cohort(model, train, own_keyboards, settings.cohort) if settings.cohort else None
    calibration = fit_calibration(rhythm_scorer(model, "physical", cohort), groups, people)
    model = with_calibration(model, "physical", calibration, cohort)
    calibration = calibration.model_copy(update={"alarms": _alarms(model, own_keyboards)})
    return with_calibration(model, "physical", calibration, cohort)


class _Population:
    def __init__(self, model: Model, sessions: Population[Sample], share: float) -> None:
        self._model, self._share = model, share
        self._people = protocol_samples(sessions, max(_PROBE_LENGTHS))
        self._embedded = cache(self._embed)

    def group(self, count: int, enrolled: Side, probed: Side) -> Group:
        enrolments = [own[:count] for own in self._embedded(*enrolled)]
        probes = [own[ENROLMENTS:] for own in self._embedded(*probed)]
        return Group.of(self._model.raw, enrolments, probes, self._share)

    def _embed(self, length: int, recording: Recording) -> list[list[Embedding]]:
        # In a poorer recording, pauses are much of what is left, and copied text has few.
        task = as_recorded if recording is as_recorded else _fluent
        return [
            self._model.embed([recording(task(sample)[:length]) for sample in own])
            for own in self._people.values()
        ]


def _fluent(sample: Sample) -> Sample:
    """The typing without its pauses and corrections, unless they are most of it."""
    gaps = np.diff(sample.press, prepend=0)
    kept = (gaps < _PAUSE_GAPS * np.median(gaps)) & (sample.codes != BACKSPACE)
    if kept.mean() < 0.5:
        return sample
    press = gaps[kept].cumsum()
    return Sample.from_arrays(press, press + sample.holds[kept], sample.codes[kept])


def _trials() -> Iterator[tuple[int, Side, Side]]:
    """Both sides recorded alike at all lengths; then one side poorer than the other."""
    for count, length in _ENROLMENTS:
        for recording in _RECORDINGS:
            lengths = _PROBE_LENGTHS if recording is as_recorded else (15, 50, 100)
            yield from ((count, (length, recording), (probe, recording)) for probe in lengths)
    for count in (1, 5):
        for poorer in _RECORDINGS[1:]:
            yield count, (50, as_recorded), (50, poorer)
            yield count, (50, poorer), (50, as_recorded)


def _cohort(model: Model, train: Population[Sample], dev: Population[Sample], size: int) -> Cohort:
    """Every fourth member is slowed down, since the training people have few slow typists."""
    random = np.random.default_rng(0)
    members = []
    for place, own in enumerate(
        protocol_samples(dict(islice(train.items(), size)), 50, 0).values()
    ):
        tempo, search_ms = (1, 0) if place % 4 else random.uniform((1, 0), (2.5, 150))
        members.append(model.embed([_slowed(sample, tempo, search_ms) for sample in own]))
    others = [model.embed(own) for own in protocol_samples(dev, 50, 0).values()]
    return make_cohort(model, members, others)


def _slowed(sample: Sample, tempo: float, search_ms: float) -> Sample:
    press = sample.press * tempo + search_ms * np.arange(len(sample))
    return Sample.from_arrays(press, press + sample.holds, sample.codes)


def _alarms(model: Model, sessions: Population[Sample]) -> Levels:
    """Measured, since one person's steps are far from independent."""
    longest = max(len(sample) for own in sessions.values() for sample in own)
    watches = [(size, as_recorded) for size in _WATCH_ENROLMENTS if 2 * size <= longest]
    watches += [(250, recording) for recording in _RECORDINGS]
    terms, limits = [], []
    for enrolled, recording in dict.fromkeys(watches):
        splices = Splices.of(model, record(sessions, recording), enrolled)
        terms.append(model.scorer().usual_terms(splices.templates).mean(0))
        limits.append([splices.limit_for(rate) for rate in ALARM_RATES])
    coefficients = fit_levels(np.array(terms), np.array(limits), np.zeros(CONDITIONS))
    return Levels(rates=list(ALARM_RATES), coefficients=coefficients)
