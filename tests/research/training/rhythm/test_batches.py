import numpy as np
import pytest
import torch

from keygait import KeygaitError, Sample
from keygait.research.training.rhythm.augment import augment
from keygait.research.training.rhythm.crops import Crops
from keygait.research.training.rhythm.rhythm_recipe import SHORTEST_CROP, Augment, Batch, Habits

# A gap gives a keystroke's place, and its key the person.
PEOPLE = {
    str(code): [Sample(np.arange(900).cumsum(), np.arange(900).cumsum() + 90, [code] * 900)]
    for code in range(65, 73)
}


def draw(**settings):
    torch.manual_seed(0)
    return Crops(PEOPLE, Batch(people=6, keystrokes=60, **settings))()


def test_crops_are_runs_of_distinct_people_and_fill_each_visit():
    typing, members = draw()
    assert typing.codes.flatten(1).unique(dim=1).shape == (6, 1)
    assert len(typing.codes.unique()) == 6
    assert (members.sum(2) == 1).all()
    assert members.sum(3).min() >= SHORTEST_CROP
    assert (typing.gaps.isnan().sum(2) == 3).all()
    assert (typing.gaps.diff().nan_to_num(1) == 1).all()


def test_far_ends_come_from_the_first_and_last_thirds():
    early, late = draw(far_ends=1.0)[0].gaps.unbind(1)
    assert early.nan_to_num(0).max() < 350 < 550 < late.nan_to_num(900).min()


def test_closeness_draws_people_of_like_speed():
    gaps = {str(place): 100 * 1.1**place for place in range(40)}
    people = {name: [Sample(np.arange(200) * gap)] for name, gap in gaps.items()}

    def spread(closeness):
        torch.manual_seed(0)
        typing, _ = Crops(people, Batch(people=6, keystrokes=60, closeness=closeness))()
        return typing.gaps.nanmean((1, 2)).log().std()

    assert spread(50.0) < 0.25 < 0.5 < spread(0.0)


def test_fluent_crops_avoid_corrections():
    keys = [8 if place % 200 < 60 else 65 for place in range(2000)]
    people = {str(name): [Sample(np.arange(2000) * 150, keys=keys)] for name in range(30)}

    def corrections(fluent):
        torch.manual_seed(0)
        typing, _ = Crops(people, Batch(people=30, keystrokes=60, fluent=fluent))()
        return (typing.codes == 8).float().mean()

    assert corrections(1.0) < 0.1 < 0.2 < corrections(0.0)


def test_too_few_people_are_refused():
    with pytest.raises(KeygaitError, match="needs 9 people"):
        Crops(PEOPLE, Batch(people=9))


@pytest.mark.parametrize(("level", "visits_alike"), [("person", True), ("visit", False)])
def test_a_change_of_person_moves_both_visits_alike(level, visits_alike):
    settings = Augment(no_keys=0.0, no_holds=0.0, **{level: Habits(hold_ms=10.0)})
    holds = augment(draw()[0], settings).holds.mean(2)
    assert holds.std() > 3
    assert torch.allclose(holds[:, 0], holds[:, 1], atol=0.01) == visits_alike


def test_rare_keys_relabel_both_visits_alike_and_leave_the_times():
    typing = draw()[0]
    changed = augment(typing, Augment(no_keys=0.0, no_holds=0.0, rare_keys=1.0))
    assert changed.codes.flatten(1).unique(dim=1).shape == (6, 1)
    assert {49, 219, 226} & set(changed.codes.unique().tolist())
    torch.testing.assert_close(changed.gaps, typing.gaps, equal_nan=True)
