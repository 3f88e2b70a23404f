import numpy as np
import pytest

from examples.make_typists import type_text
from keygait import Sample
from keygait.verifier.decide.probe import Part
from keygait.verifier.decide.trial import Trial
from keygait.verifier.enrol import learning
from keygait.verifier.profiles.profiles import Profile
from tests.stores import OWNER, STRANGER, enrolment, only_sqlite
from tests.toy_models import toy_model
from tests.typists import typing


@pytest.fixture
def adaptive(verifier, open_verifier):
    return open_verifier(adapt=True, throttle=False)


def learned(verifier):
    return sum(each["learned"] for each in verifier.export("ann")["profiles"][0]["samples"])


def test_updates_of_free_typing_are_opt_in_need_a_streak_and_never_outweigh_the_enrolment(
    verifier, adaptive
):
    assert all(verifier.verify("ann", typing(OWNER, number)) for number in range(10, 15))
    counts = []
    for number in range(20, 30):
        assert adaptive.verify("ann", typing(OWNER, number))
        counts.append(learned(adaptive))
    assert counts == [0, 0, 1, 2, 3, 4, 5, 5, 5, 5]
    assert [len(own) for own in adaptive.population("physical")] == [5]


@only_sqlite
def test_matches_among_failures_teach_nothing(adaptive):
    for number in range(10, 22):
        adaptive.verify("ann", typing(OWNER if number % 3 else STRANGER, number))
    assert learned(adaptive) == 0


@only_sqlite
def test_a_learned_sample_can_be_enrolled_for_good(adaptive):
    for number in range(10, 13):
        adaptive.verify("ann", typing(OWNER, number))
    enrolled = adaptive.enrol("ann", typing(OWNER, 12))
    assert (enrolled.added, enrolled.samples, learned(adaptive)) == (1, 6, 0)


def walk(matches):
    """Edge from the owner's rhythm to a stranger's while it matches. Return the share reached."""
    text, share = "please send me the notes from this morning when you have time", 0.0
    for number in range(10, 190):
        own, other = (type_text(person, number, text) for person in (OWNER, STRANGER))
        press = (1 - share) * own.press + share * other.press
        holds = (1 - share) * own.holds + share * other.holds
        matched = matches(Sample(press, press + holds, own.codes))
        share = float(np.clip(share + (0.01 if matched else -0.02), 0, 1))
    return share


@only_sqlite
def test_small_steps_cannot_walk_a_template_to_a_stranger(adaptive):
    model, latest = toy_model(), enrolment()

    def learns_every_match(sample):
        template = model.enrol(latest[-5:])
        if matched := model.score(template, sample) >= model.threshold(template):
            latest.append(sample)
        return matched

    assert walk(learns_every_match) > 0.9
    assert walk(lambda sample: adaptive.verify("ann", sample)) < 0.6
    assert learned(adaptive) > 0


def test_what_was_learned_does_not_vouch_for_the_next_sample():
    model, probe = toy_model(), Part(None, typing(STRANGER, 10), b"key")
    own, planted = (model.enrol(enrolment(each)).to_bytes() for each in (OWNER, STRANGER))

    def trusts(anchor):
        profile = Profile("physical", None, model.id, planted, anchor)
        return learning.weigh(Trial(model, {None: profile}, {None: probe}, {}), learning.STREAK)[1]

    assert trusts(planted)
    assert not trusts(own)
