import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from keygait import KeygaitError
from keygait.files import text
from keygait.files.scores import read_scores

SAME = {
    "four columns": "a a x 2.5\na b x -1\nb b x nan\n",
    "five columns": "# made in 2024\na m a x 2.5\n\na m b x  -1\n# a b x 7\nb m b x NaN",
    "bob csv": "probe_subject_id,probe_key,bio_ref_subject_id,score\na,x,a,2.5\nb,x,a,-1\nb,x,b,\n",
    "labels": "1 2.5\n-1 -1\n+1 nan\n",
    "labels between commas": "1, 2.5\n0, -1\n1, nan\n",
    "labels between tabs": "1.0\t2.5\r\n0.0\t-1e0\r\n1.0\tNA\r\n",
    "labels last": "2.5 target\n-1 nontarget\nnan target\n",
    "decimal commas": "1 2,5\n0 -1\n1 nan\n",
    "spreadsheet": "\ufeffScores\n;\nScore;Label\n2,5;Genuine\n-1;Impostor\n;TRUE\n",
}


@pytest.fixture
def read(tmp_path):
    def run(text, **options):
        (tmp_path / "scores").write_text(text, "utf-8", newline="")
        return read_scores(tmp_path / "scores", **options)

    return run


@pytest.mark.parametrize("rows_each", [1, 1000])
@pytest.mark.parametrize("form", SAME)
def test_every_layout_gives_the_same_trials(read, form, rows_each, monkeypatch):
    monkeypatch.setattr(text, "ROWS_EACH", rows_each)
    found = read(SAME[form])
    np.testing.assert_array_equal(found.scores, [2.5, -1, np.nan])
    assert found.is_genuine.tolist() == [True, False, True]
    assert found.warnings == ()


@pytest.mark.parametrize("text", ["0.5\n-2\n", "score\n0.5\n\n-2", "Score\n0,5\n-2", "0,5\n-2\n"])
def test_a_plain_list(read, text):
    found = read(text, as_list=True)
    assert (found.scores.tolist(), found.is_genuine) == ([0.5, -2], None)


def test_a_first_trial_without_a_score_is_a_failure_and_no_title(read):
    np.testing.assert_array_equal(read("1,\n0,0.5\n").scores, [np.nan, 0.5])


def test_what_might_be_misread_is_warned_of(read):
    assert "line 1 holds no score" in read("My scores\n1 234\n0 1\n").warnings[0]
    assert "--genuine" in read("1,25\n0,5\n").warnings[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("words\n", "expected UTF-8 text"),
        ("1 oops\n1 0.5\n", "line 1: the score is not a number"),
        ("label,score\n", "no scores"),
        ("label\n1\n0\n", "no column score"),
        ("a a x 1\n\na b 2\n", "line 3: the row does not have 4 cells"),
        ("1 0.5\n1 high\n", "line 2: the score is not a number"),
        ("1 0.5\n2 0.5\n", "line 2: the label"),
        ("1 0.5\n0 0.5\n-1 0.5\n", "both 0 and -1"),
        ("label,score,llr\n1,2,3\n", "score and llr"),
    ],
)
def test_a_bad_file_names_its_cause(read, text, cause):
    with pytest.raises(KeygaitError, match=f"scores: .*{cause}"):
        read(text)


@given(st.lists(st.tuples(st.booleans(), st.floats()), min_size=1), st.sampled_from(" ,\t|"))
def test_scores_are_read_exactly(tmp_path_factory, trials, separator):
    path = tmp_path_factory.getbasetemp() / "exact.txt"
    path.write_text("".join(f"{label}{separator}{score!r}\n" for label, score in trials))
    found = read_scores(path)
    np.testing.assert_array_equal(found.scores, [score for _, score in trials])
    assert found.is_genuine.tolist() == [label for label, _ in trials]
