import numpy as np
import pytest

from keygait import KeygaitError
from keygait.research.systems.svm.nap_svm import NapSvm, nuisance_directions, project
from tests.populations import speakers


def test_the_projection_removes_what_varies_within_people_and_keeps_the_rest():
    rng = np.random.default_rng(0)
    people = [
        [0, 9 * rng.normal(), 0] + rng.normal(size=(6, 3)) * [3, 0.01, 0.01] for _ in range(9)
    ]
    projected = project(np.eye(3), nuisance_directions(people, 1))
    np.testing.assert_allclose(projected, np.diag([0, 1, 1]), atol=0.01)


def test_cross_validation_finds_that_a_channel_must_go():
    rng = np.random.default_rng(0)
    channel = np.float32([1.5, 1.5, 0])
    people = {
        name: [access + channel * rng.normal() for access in own]
        for name, own in speakers(100, 24).items()
    }
    system = NapSvm(gaussians=4, floor=0.1, rounds=10)
    system.fit(people)
    assert len(system.nuisance) == min(system.rank_eers, key=system.rank_eers.get) > 0


@pytest.mark.parametrize(("rank", "message"), [(None, "set rank instead"), (12, "must be below")])
def test_an_impossible_rank_is_refused(rank, message):
    with pytest.raises(KeygaitError, match=message):
        NapSvm(gaussians=4, rank=rank).fit(speakers(100, 3))
