import numpy as np
import pytest

from keygait import KeygaitError
from keygait.research.protocols.runner import ScorerFrom, run_trials, score_trials
from keygait.research.protocols.trials import make_trials
from keygait.research.systems import System


def numbered(people):
    """Person 3's accesses are 30, 31, 32 and 33."""
    return make_trials({f"p{p}": [10 * p + n for n in range(4)] for p in range(people)}, 2, 2)


class Nearest(System):
    def __init__(self, fails=lambda template, access: False):
        self.fails = fails

    def enrol(self, accesses):
        if self.fails(accesses[0], None):
            raise ValueError("key 65")
        return accesses[0]

    def score(self, template, access):
        if self.fails(template, access):
            np.linalg.inv(np.zeros((2, 2)))
        return -abs(template - access)


@pytest.mark.parametrize("people", [3, 260])
def test_every_trial_gets_its_own_score(people):
    trials, shares = numbered(people), []
    run = run_trials(Nearest(), trials, shares.append)
    expected = -np.abs(10 * np.arange(people)[:, None] - trials.probes)
    for found, wanted in zip(run.split(trials), trials.split(expected), strict=True):
        np.testing.assert_array_equal(found, wanted)
    assert not run.failures
    assert sum(shares) == pytest.approx(1)


def test_a_failed_enrolment_rejects_that_persons_trials_and_hides_the_errors_text():
    trials = numbered(4)
    run = run_trials(Nearest(lambda template, access: template == 10), trials)
    for scores in run.split(trials):
        assert np.isneginf(scores).all(axis=1).tolist() == [False, True, False, False]
    assert run.failed_trials(trials) == 8
    assert list(run.failures) == ["p1"]
    assert run.failures["p1"].startswith("enrol: ValueError at test_runner.py:")
    assert "key" not in run.failures["p1"]


def test_a_failed_score_loses_that_trial_alone_and_names_the_systems_own_line():
    trials = numbered(5)
    run = run_trials(Nearest(lambda *trial: trial == (20, 43)), trials)
    assert np.argwhere(np.isnan(run.scores)).tolist() == [[2, 9]]
    assert run.failures["p2"].startswith("score: LinAlgError at test_runner.py:")


@pytest.mark.parametrize("bad", [np.nan, np.inf, None])
def test_what_is_not_a_finite_number_is_a_rejection(bad):
    class Odd(Nearest):
        def score(self, template, access):
            return bad if access == 2 else 1.0

    trials = numbered(3)
    run = run_trials(Odd(), trials)
    assert run.split(trials)[0].tolist() == [[-np.inf, 1], [1, 1], [1, 1]]
    assert run.failed_trials(trials) == 3


def test_a_system_that_cannot_score_is_an_error():
    class Transposed(Nearest):
        def score_matrix(self, templates, accesses):
            return np.zeros(len(accesses))

    with pytest.raises(KeygaitError, match=r"every trial failed.*\[template, access\]"):
        run_trials(Transposed(), numbered(3))


def test_embedded_trials_score_as_a_plain_loop_does():
    people = {
        name: list(range(start, start + 7)) for name, start in [("a", 0), ("b", 10), ("c", 30)]
    }
    trials = make_trials(people, enrol=2, probes=3)
    scorer = ScorerFrom(np.mean, lambda means, probes: -abs(np.subtract.outer(means, probes)))
    genuine, impostor = score_trials(scorer, trials.embedded(np.square))
    plain = [
        [-abs(np.square(own).mean() - p**2) for p in trials.probes] for own in trials.enrolments
    ]
    np.testing.assert_array_equal(
        np.hstack([genuine, impostor]), np.hstack(trials.split(np.array(plain)))
    )


def test_scoring_strictly_raises_at_the_first_failure():
    trials = make_trials({"a": [1, 2], "b": [3, 4]}, enrol=1, probes=1)
    with pytest.raises(ZeroDivisionError):
        score_trials(ScorerFrom(lambda own: 1 / (own[0] - 3), np.add.outer), trials)
    with pytest.raises(KeygaitError, match="not a finite number"):
        score_trials(ScorerFrom(lambda own: np.inf, np.add.outer), trials)
