from pathlib import Path

import numpy as np
import pytest

from keygait.research.paper.protocol import Embedded, short_names
from keygait.research.protocols import trials
from keygait.scoring.embedding import Embedding
from keygait.scoring.stored import Extent
from tests.toy_models import uncalibrated_model


@pytest.fixture
def embedded():
    rng = np.random.default_rng(0)
    vectors = (rng.normal(size=(7, 1, 4)) + rng.normal(size=(7, 15, 4))).astype(np.float32)
    people = {
        str(person): [Embedding(v, np.ones_like(v), Extent(50, 0, 0), "physical") for v in own]
        for person, own in enumerate(vectors)
    }
    return Embedded.under(uncalibrated_model(), people)


def plain_score(embedded, claimed, enrol, typist, sample):
    template = embedded.scorer.enrol(embedded.people[claimed][:enrol])
    return embedded.scorer.score(template, embedded.people[typist][sample])


@pytest.mark.parametrize(("many", "impostor_samples"), [(2, [14]), (200, range(10, 15))])
@pytest.mark.parametrize("enrol", [1, 10])
def test_scores_match_a_plain_loop(embedded, monkeypatch, many, impostor_samples, enrol):
    monkeypatch.setattr(trials, "MANY_PEOPLE", many)
    for name, genuine, impostor in zip(embedded.people, *embedded.scores(enrol), strict=True):
        own = [plain_score(embedded, name, enrol, name, sample) for sample in range(10, 15)]
        others = [
            plain_score(embedded, name, enrol, other, sample)
            for other in embedded.people
            for sample in impostor_samples
            if other != name
        ]
        np.testing.assert_allclose([*genuine, *impostor], own + others, atol=1e-6)


def test_ranks_match_a_plain_loop(embedded):
    places = [
        sorted(embedded.people, key=lambda n: -plain_score(embedded, n, 1, name, sample)).index(
            name
        )
        for name in embedded.people
        for sample in range(10, 15)
    ]
    expected = {f"rank_{n}": np.mean(np.array(places) < n) for n in (1, 5)}
    assert embedded.ranks(1) == expected


def test_bundles_in_folders_of_one_name_stay_apart():
    assert list(short_names([Path("a/x"), Path("a/y")])) == ["x", "y"]
    assert list(short_names([Path("a/x"), Path("b/x")])) == ["a/x", "b/x"]
