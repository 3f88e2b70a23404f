from typing import get_args

import numpy as np
import pytest
import torch

from keygait import KeygaitError, Sample
from keygait.research.training.rhythm.augment import augment
from keygait.research.training.rhythm.crops import Crops
from keygait.research.training.rhythm.rhythm_recipe import (
    SHORTEST_CROP,
    Augment,
    Batch,
    Change,
    ChangeName,
    Habits,
    Sites,
)
from keygait.research.training.rhythm.sites import at_sites, site_numbers
from tests.typists import typing as simulated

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


def test_each_change_is_shared_by_one_site_and_spares_the_other_people():
    people = {str(person): [simulated(person, 0, 400)] for person in range(10)}
    torch.manual_seed(0)
    typing, _ = Crops(people, Batch(people=10, keystrokes=150))()
    sites = Sites(count=2, people=3, changes={"layout": Change(caution=2.0)})
    numbers = site_numbers(10, sites, torch.device("cpu"))
    assert numbers.tolist() == [0, 0, 0, 0, 1, 1, 1, 2, 2, 2]
    changed, cautions = at_sites(typing, sites)
    assert cautions.tolist() == [0, 2, 2]
    layouts = []
    for site in range(3):
        before, after = (
            each.codes[numbers == site].flatten().tolist() for each in (typing, changed)
        )
        layouts.append(set(zip(before, after, strict=True)))
        assert len(layouts[-1]) == len(set(before))
    assert all(old == new for old, new in layouts[0])
    assert layouts[1] - layouts[0]
    assert layouts[2] - layouts[1] - layouts[0]


def test_no_change_of_a_site_moves_the_start_of_a_crop_or_turns_time_back():
    typing = draw()[0]
    changes = dict.fromkeys(get_args(ChangeName), Change())
    for _ in range(100):
        changed, _ = at_sites(typing, Sites(count=1, people=4, combined=0.5, changes=changes))
        assert torch.equal(changed.gaps.isnan(), typing.gaps.isnan())
        assert changed.gaps.nan_to_num(0).min() >= 0


def test_too_few_people_are_refused():
    with pytest.raises(KeygaitError, match="needs 9 people"):
        Crops(PEOPLE, Batch(people=9))


@pytest.mark.parametrize(("level", "visits_alike"), [("person", True), ("visit", False)])
def test_a_change_of_person_moves_both_visits_alike(level, visits_alike):
    settings = Augment(no_keys=0.0, no_holds=0.0, **{level: Habits(hold_ms=10.0)})
    holds = augment(draw()[0], settings, Sites())[0].holds.mean(2)
    assert holds.std() > 3
    assert torch.allclose(holds[:, 0], holds[:, 1], atol=0.01) == visits_alike


def test_rare_keys_relabel_both_visits_alike_and_leave_the_times():
    typing = draw()[0]
    changed, _ = augment(typing, Augment(no_keys=0.0, no_holds=0.0, rare_keys=1.0), Sites())
    assert changed.codes.flatten(1).unique(dim=1).shape == (6, 1)
    assert {49, 219, 226} & set(changed.codes.unique().tolist())
    torch.testing.assert_close(changed.gaps, typing.gaps, equal_nan=True)
