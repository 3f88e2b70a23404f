import ast
import os
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from keygait import KeygaitError, load_model
from keygait.research.corpora.kvc import read_comparisons, read_test_sessions
from tests.typists import typing

ROWS = np.array([[1.7e12, 1.7e12 + 80, 72], [1.7e12 + 140, 1.7e12 + 230, 73]])


def rows(sample):
    return np.column_stack([sample.press, sample.release, sample.codes])


@pytest.fixture
def benchmark(tmp_path):
    """Two sessions each of two simulated typists, and an empty one, in both scenarios."""
    samples = {f"{name}{n}": typing(at, n) for at, name in enumerate("ab") for n in (0, 1)}
    sessions = {name: rows(sample) for name, sample in samples.items()} | {"none": np.zeros((0, 3))}
    pairs = [("a0", "a1"), ("b0", "a1"), ("a0", "b1"), ("b0", "b1"), ("a0", "none"), ("a0", "a1")]
    for scenario in ("desktop", "mobile"):
        np.save(tmp_path / f"{scenario}_test_sessions.npy", sessions)
        (tmp_path / f"{scenario}_comparisons.txt").write_text(str(pairs))
    return samples, pairs


def predictions(path, scenario="desktop"):
    with zipfile.ZipFile(path) as archive:
        return ast.literal_eval(archive.read(f"{scenario}_predictions.txt").decode())


@pytest.mark.parametrize(
    "stored",
    [ROWS, ROWS.astype(">i8"), np.asfortranarray(ROWS), ROWS.astype(object), ROWS.tolist()],
    ids=["floats", "big-endian", "by columns", "objects", "lists"],
)
def test_a_development_set_becomes_a_table(prepare, tmp_path, stored):
    people = {
        np.str_("u2"): {"late": ROWS + np.array([9, 9, 0]), "early": stored},
        np.int64(10): {7: ROWS},
    }
    np.save(tmp_path / "dev.npy", people)
    table, report = prepare("kvc", tmp_path / "dev.npy")
    assert table.select("subject", "session", table["press_ms"] % 1000, "key").rows() == [
        *(("10", 0, 0, 72), ("10", 0, 140, 73)),
        *(("u2", 0, 0, 72), ("u2", 0, 140, 73), ("u2", 1, 9, 72), ("u2", 1, 149, 73)),
    ]
    assert report["repaired"] == {}


def test_a_pickle_runs_nothing(refusal, tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    np.save(tmp_path / "dev.npy", {"u": {"s": MakesAFolder()}})
    assert "only arrays and plain containers" in refusal("kvc", tmp_path / "dev.npy")
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize(
    ("stored", "cause"),
    [
        (ROWS, "expected a dict"),
        ({"s": ROWS}, "names no users"),
        ({"u": {"s": ROWS[:, :2]}}, "a press, a release and a key code"),
        ({"u": {"s": "typing"}}, "session 's': expected a table of numbers"),
        ({("u", 1): {"s": ROWS}}, "ids must be"),
    ],
)
def test_another_file_is_refused(refusal, tmp_path, stored, cause):
    np.save(tmp_path / "dev.npy", stored)
    assert cause in refusal("kvc", tmp_path / "dev.npy")


@given(st.data())
def test_a_damaged_file_never_crashes(tmp_path_factory, data):
    path = tmp_path_factory.getbasetemp() / "damaged.npy"
    np.save(path, {"s": ROWS})
    content = bytearray(path.read_bytes())
    content[data.draw(st.integers(0, len(content) - 1))] = data.draw(st.integers(0, 255))
    path.write_bytes(content)
    try:
        sessions = read_test_sessions(path, "physical")
    except KeygaitError:
        return
    assert len(sessions) <= 1


def test_comparisons_are_parsed_and_never_run(tmp_path):
    path = tmp_path / "pairs.txt"
    path.write_text("""[['a', "b"], (1, 2),\n (np.str_('c'), np.int64(3))]\n""")
    assert read_comparisons(path) == [("a", "b"), ("1", "2"), ("c", "3")]
    for text in (
        "[('a', 'b'), ('a', print(1))]",
        "[('a', 'b'), ('a', 'c')",
        "[('a', 'b'), (1, 2, 3)]",
    ):
        path.write_text(text)
        with pytest.raises(KeygaitError, match="expected a list of pairs"):
            read_comparisons(path)


def test_a_submission_is_the_bundles_scores_from_0_to_1(cli, benchmark, tmp_path):
    (samples, pairs), out, model = benchmark, tmp_path / "out.zip", load_model()
    done = cli("submit", "desktop", tmp_path, "--out", out)
    assert "1 comparisons have no score" in done.stderr
    scores = np.array([model.score(model.enrol([samples[a]]), samples[b]) for a, b in pairs[:4]])
    expected = (scores - scores.min()) / np.ptp(scores)
    assert predictions(out) == pytest.approx([*expected, 0, expected[0]], abs=1e-4)
    assert cli("submit", "mobile", tmp_path, "--out", out).returncode == 0
    assert len(predictions(out)) == len(predictions(out, "mobile")) == len(pairs)


def test_a_system_is_fitted_on_the_development_set(cli, benchmark, tmp_path):
    submit = ("submit", "desktop", tmp_path, "gmm-map@z-norm", "--out", tmp_path / "out.zip")
    assert "give --data" in cli(*submit).stderr
    people = {p: {n: rows(typing(p, n)) for n in range(15)} for p in range(10, 30)}
    np.save(tmp_path / "dev.npy", people)
    cli("prepare", "kvc", tmp_path / "dev.npy", tmp_path / "dev.parquet")
    done = cli(*submit, "--data", tmp_path / "dev.parquet")
    assert done.returncode == 0, done.stderr
    own_a, other_a, other_b, own_b = predictions(tmp_path / "out.zip")[:4]
    assert min(own_a, own_b) > max(other_a, other_b)


def test_a_comparison_of_an_absent_session_is_refused(cli, benchmark, tmp_path):
    (tmp_path / "desktop_comparisons.txt").write_text("[('a0', 'c9')]")
    done = cli("submit", "desktop", tmp_path, "--out", tmp_path / "out.zip")
    assert "lacks the session 'c9'" in done.stderr
