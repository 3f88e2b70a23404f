import numpy as np
import pytest

from benchmarks.same_text import cmu_trials, same_openings
from keygait import KeygaitError, Sample, load_model
from keygait.research.corpora.table import read_sessions
from keygait.research.evaluation.decisions import Scored


def test_the_cmu_protocol_takes_the_days_and_entries_that_it_names():
    people = {name: [Sample([0, 1 + entry]) for entry in range(400)] for name in "ab"}
    trials = cmu_trials(people, 5, (10, 15), 1)
    numbers = np.array([probe.press[1] - 1 for probe in trials.probes])
    assert [entry.press[1] - 1 for entry in trials.enrolments[0]] == [210, 215]
    genuine = [first + entry for first in (250, 300, 350) for entry in range(5)]
    assert numbers[trials.genuine[0]].tolist() == genuine
    assert numbers[trials.impostor[0]].tolist() == list(range(5))
    assert set(trials.owners[trials.impostor[0]]) == {1}
    with pytest.raises(KeygaitError, match="400 entries"):
        cmu_trials({"a": people["a"][:399]}, 5, [0], 1)


def test_openings_are_grouped_by_their_text_without_shift_or_slips():
    keys = {
        "a": [16, 65, 66, 67],
        "b": [65, 66, 67, 68],
        "c": [65, 66, 68, 67],
        "d": [65, 8, 65, 66],
    }
    people = {name: [Sample([0, 100, 200, 300], keys=own)] for name, own in keys.items()}
    ((first, second),) = same_openings(people, 3)
    assert first.keys == second.keys == [65, 66, 67]


def test_the_bundled_model_decides_real_passwords(cli, data, tmp_path):
    assert cli("prepare", "cmu", data / "cmu", tmp_path / "cmu.parquet").returncode == 0
    trials = cmu_trials(read_sessions(tmp_path / "cmu.parquet"), 5, range(10, 31, 5), 1)
    figures = Scored.of(load_model(), trials).figures()
    assert figures.global_eer.value < 0.065
    assert figures.rates[0].fmr.value < 0.015
    assert figures.rates[0].fnmr < 0.25
