"""Read a study's sources and divide their people into the four groups."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from keygait.errors import KeygaitError
from keygait.keystrokes.sample import Sample
from keygait.research.corpora.speech import read_speakers
from keygait.research.corpora.table import read_sessions
from keygait.research.protocols.groups import Groups, check_apart, hold_out
from keygait.research.protocols.samples import ENROLMENTS, protocol_samples
from keygait.research.protocols.trials import Trials, make_trials
from keygait.research.study.recipe import Data

People = dict[str, list[Any]]
_TABLES = {"background": "train.parquet", "dev": "dev.parquet", "test": "test.parquet"}
_FOLDERS = {"background": "world", "test": "clients"}
# A group that is held out of the background takes at most one person in this many.
_SHARE = 5
# Trials grow with the square of a group.
_MOST_HELD_OUT = 1000
_FEWEST = 2


@dataclass(frozen=True)
class Cast:
    """A study's people, and how many in its sources gave too little to take part."""

    data: Data
    groups: Groups[Any]
    left_out: int

    @cached_property
    def trials(self) -> dict[str, Trials[Any]]:
        measured = {"dev": self.groups.dev, "test": self.groups.test}
        return {g: make_trials(p, self.data.enrol, self.data.probes) for g, p in measured.items()}

    @cached_property
    def digest(self) -> str:
        """Changes with any access, with anyone's group and with the trials."""
        digest = hashlib.sha256(
            repr((self.data.enrol, self.data.probes, self.data.device)).encode()
        )
        for group, people in self.groups.by_name().items():
            for name, accesses in people.items():
                digest.update(repr((group, name, [len(access) for access in accesses])).encode())
                for a in accesses:
                    for array in (a.press, a.release, a.codes) if isinstance(a, Sample) else (a,):
                        digest.update(array.tobytes())
        return digest.hexdigest()


def read_cast(data: Data) -> Cast:
    """Groups without a source are held out: dev from the test people if those have a source,
    and otherwise from the background, like the test people and the cohort.
    """
    sources = _sources(data)
    whole = {group: _read(path, data) for group, path in sources.items()}
    check_apart(whole)
    chosen = dict(whole)
    share = min(len(whole["background"]) // _SHARE, _MOST_HELD_OUT)
    counts = {"test": data.test_people, "dev": data.dev_people}
    source, usual = ("test", len(whole["test"]) // 2) if "test" in whole else ("background", share)
    for group, count in counts.items():
        if group not in chosen:
            chosen[source], chosen[group] = _set_aside(chosen[source], count or usual, group)
    for group, count in counts.items():
        if count:
            _, chosen[group] = _set_aside(chosen[group], count, group)

    groups = {group: _accesses(people, group, data) for group, people in chosen.items()}
    left_out = sum(map(len, chosen.values())) - sum(map(len, groups.values()))
    if "cohort" not in groups:
        able = {name: own for name, own in groups["background"].items() if len(own) > 1}
        _, cohort = hold_out(able, min(data.cohort_people, share, len(able) // 2))
        rest = {name: own for name, own in groups["background"].items() if name not in cohort}
        groups |= {"background": rest, "cohort": cohort}
    if data.background_people and data.background_people < len(groups["background"]):
        _, groups["background"] = hold_out(groups["background"], data.background_people)
    for group in ("test", "dev", "background"):
        if len(groups[group]) < _FEWEST:
            raise KeygaitError(
                f"too few people: the {group} group has {len(groups[group])} and needs {_FEWEST}. "
                f"The sources hold {sum(map(len, whole.values()))}, of whom {left_out} gave too "
                f"little to enrol with {data.enrol} accesses and probe with {data.probes}"
            )
    return Cast(data, Groups(**groups), left_out)


def _set_aside(people: People, count: int, group: str) -> tuple[People, People]:
    if count > len(people):
        raise KeygaitError(f"too few people: {len(people)} are left for a {group} group of {count}")
    return hold_out(people, count)


def _sources(data: Data) -> dict[str, Path]:
    parts = _FOLDERS if data.speech else _TABLES
    sources = {g: data.corpus / name for g, name in parts.items() if (data.corpus / name).exists()}
    if "background" not in sources:
        if data.corpus.is_dir() and not data.speech:
            raise KeygaitError(
                f"{data.corpus} has no train.parquet: give such a folder or one table, "
                "or for audio set data.speech=true"
            )
        sources = {"background": data.corpus}
    return sources | data.own_sources


def _read(path: Path, data: Data) -> People:
    return read_speakers(path) if data.speech else read_sessions(path, data.device, data.where)


def _accesses(people: People, group: str, data: Data) -> People:
    shared = group in ("background", "cohort")
    if not data.speech:
        cut = protocol_samples(people, data.length, max(data.enrol, ENROLMENTS), data.probes)
        # A lone keystroke has no rhythm. In a trial it fails that trial; here it would fail all.
        return {name: own for name, own in cut.items() if not shared or min(map(len, own)) > 1}
    if data.one_recording:
        people = {name: _halves(max(own, key=len)) for name, own in people.items()}
    if shared:
        return {name: _joined(recordings) for name, recordings in people.items()}
    # Enrolment and probes never share a recording, or a half of the one recording.
    cut = {
        name: _joined(own[: len(own) // 2])[: data.enrol]
        + _joined(own[len(own) // 2 :])[-data.probes :]
        for name, own in people.items()
    }
    return {name: own for name, own in cut.items() if len(own) == data.enrol + data.probes}


def _halves(recording: list[Any]) -> list[list[Any]]:
    """Each half is standardised afresh, so that nothing of the probes is in the enrolment."""
    middle, halves = len(recording) // 2, []
    for half in filter(None, (recording[:middle], recording[middle:])):
        frames = np.concatenate(half)
        mean, spread = frames.mean(axis=0), frames.std(axis=0).clip(1e-6)
        halves.append([(access - mean) / spread for access in half])
    return halves


def _joined(recordings: list[list[Any]]) -> list[Any]:
    return [access for recording in recordings for access in recording]
