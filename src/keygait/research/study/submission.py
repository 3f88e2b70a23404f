"""Score the KVC benchmark's comparisons with any system, and write the zip that it takes."""

import tempfile
import zipfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from keygait.errors import KeygaitError
from keygait.keystrokes.sample import Device, Sample
from keygait.research.corpora.kvc import read_comparisons, read_test_sessions
from keygait.research.corpora.writing import writing
from keygait.research.protocols.runner import run_trials
from keygait.research.protocols.trials import Trials
from keygait.research.study.entrants import Entrants
from keygait.research.study.people import read_cast
from keygait.research.study.recipe import read_study
from keygait.research.systems.registry import build_system, is_bundle_path, is_own_file
from keygait.research.systems.system import System
from keygait.scoring.scorer import Floats, Scorer

Sessions = Mapping[str, Sample | None]
Pairs = Sequence[tuple[str, str]]

DEVICES: dict[str, Device] = {"desktop": "physical", "mobile": "touch"}
_COMPARISONS = ("comparisons", "comparison_list")


def read_scenario(folder: Path, scenario: str) -> tuple[Sessions, Pairs]:
    """A scenario's test sessions, and the pairs of them to compare."""
    lists = [path for name in _COMPARISONS for path in folder.rglob(f"{scenario}_{name}.txt")]
    stores = list(folder.rglob(f"{scenario}_test_sessions.npy"))
    if not lists or len(stores) != 1:
        raise KeygaitError(
            f"{folder} must hold {scenario}_comparisons.txt and one {scenario}_test_sessions.npy"
        )
    pairs, sessions = read_comparisons(lists[0]), read_test_sessions(stores[0], DEVICES[scenario])
    if unknown := {name for pair in pairs for name in pair} - sessions.keys():
        raise KeygaitError(
            f"{stores[0]} lacks the session {min(unknown)[:40]!r} of {lists[0].name}"
        )
    return sessions, pairs


def fitted_system(
    name: str, scenario: str, recipe: Path | None, data: Path | None, overrides: Sequence[str]
) -> System[Any, Any]:
    """A system as `compare` would fit it. One that is trained already needs no data."""
    if recipe or data:
        study = read_study(recipe, [name], data, [f'data.device="{DEVICES[scenario]}"', *overrides])
        entrants, cast = Entrants(study), read_cast(study.data)
        entrant = entrants.entrant(name, cast)
        entrant.fit(cast.groups.background)
        return entrant.system
    is_plain = is_bundle_path(name) or is_own_file(name) or not set(name) & set("@+")
    system = build_system(name) if is_plain and not overrides else None
    if system is None or type(system).fit is not System.fit:
        raise KeygaitError(
            f"{name} needs people to be fitted on: give --data, with a table such as "
            "`keygait prepare kvc` makes"
        )
    return system


def score_pairs(
    system: Scorer[Sample, Any],
    sessions: Sessions,
    pairs: Pairs,
    advance: Callable[[float], object] = lambda share: None,
) -> Floats:
    """Each pair's score, or NaN where it failed. Its first session enrols and its second probes."""
    probes: dict[str, dict[str, list[int]]] = {}
    for at, (first, second) in enumerate(pairs):
        if sessions[first] and sessions[second]:
            probes.setdefault(first, {}).setdefault(second, []).append(at)
    # A person's enrolment sessions meet the same probes, so they are scored as one block.
    blocks: dict[tuple[str, ...], list[str]] = {}
    for first, own in probes.items():
        blocks.setdefault(tuple(sorted(own)), []).append(first)
    scores, cause = np.full(len(pairs), np.nan), "no session holds a keystroke"
    for seconds, firsts in blocks.items():
        every = np.ones((len(firsts), len(seconds)), bool)
        trials: Trials[Any] = Trials(
            people=firsts,
            enrolments=[[sessions[name]] for name in firsts],
            probes=[sessions[name] for name in seconds],
            owners=np.full(len(seconds), -1),
            genuine=~every,
            impostor=every,
        )
        try:
            for (row, column), score in np.ndenumerate(run_trials(system, trials).scores):
                scores[probes[firsts[row]][seconds[column]]] = score
        except KeygaitError as error:
            cause = str(error)
        advance(1 / len(blocks))
    if np.isnan(scores).all():
        raise KeygaitError(f"no comparison has a score: {cause}")
    return scores


def write_submission(scores: Floats, scenario: str, out: Path) -> None:
    """Store scores from 0 to 1 in the zip, beside the other scenario's if it has them.

    The benchmark averages five scores before it ranks them, so only a linear map keeps its result.
    A failed comparison gets 0.
    """
    low, span = np.nanmin(scores), np.nanmax(scores) - np.nanmin(scores)
    scaled = np.nan_to_num((scores - low) / (span or 1))
    members = {f"{scenario}_predictions.txt": str(scaled.tolist()).encode()}
    if zipfile.is_zipfile(out):
        with zipfile.ZipFile(out) as earlier:
            others = {f"{each}_predictions.txt" for each in DEVICES} - members.keys()
            members |= {name: earlier.read(name) for name in others & set(earlier.namelist())}
    out.parent.mkdir(parents=True, exist_ok=True)
    with writing(out), tempfile.TemporaryDirectory(dir=out.parent, prefix=".keygait-") as folder:
        with zipfile.ZipFile(whole := Path(folder, "zip"), "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in members.items():
                archive.writestr(name, content)
        whole.replace(out)
