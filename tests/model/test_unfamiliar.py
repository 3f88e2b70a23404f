"""Whatever everyone's typing shares must not make them look alike."""

from itertools import islice

import pytest

import keygait
from benchmarks.unfamiliar import TRAINED, UNTRAINED, measure
from keygait.research.corpora.table import read_sessions
from keygait.research.protocols.samples import protocol_samples
from tests.conftest import ROOT

CHANGES = TRAINED | UNTRAINED
KEYS = ["Letters masked as q", "Character codes", "Only digits", "Letters permuted"]
TIMES = [
    "Jitter, exponential, mean 40 ms",
    "Jitter, uniform to 100 ms",
    "Random holds of 20 to 60 ms",
    "Neither keys nor holds",
]


@pytest.fixture(scope="module")
def people(data):
    sessions = read_sessions(data / "aalto_desktop/dev.parquet")
    return protocol_samples(dict(islice(sessions.items(), 100)), 50, 5)


@pytest.mark.parametrize("change", [*KEYS, *TIMES, "Hashed codes", "Jitter, Gaussian, 25 ms"])
def test_at_most_twice_the_asked_impostors_pass(people, change):
    assert measure(keygait.load_model(), people, CHANGES[change]).fmr_of_scores <= 0.02


@pytest.mark.parametrize(
    "change", ["Dvorak", "Letters permuted", "Jitter, exponential, mean 15 ms"]
)
def test_owners_on_other_layouts_and_links_pass(people, change):
    figures = measure(keygait.load_model(), people, CHANGES[change])
    assert figures.fmr <= 0.02
    assert figures.owners >= 0.75


@pytest.mark.parametrize("change", KEYS)
def test_people_under_the_earlier_model_are_safe_from_unfamiliar_keys(people, change):
    model = keygait.load_model(ROOT / "tests/released/bundle-2")
    assert measure(model, people, CHANGES[change]).fmr_of_scores <= 0.02


def test_a_verifier_refuses_impostors_whose_letters_are_masked_like_the_owner_s(people):
    masked = [list(map(CHANGES[KEYS[0]], own)) for own in islice(people.values(), 60)]
    with keygait.Verifier("sqlite://", throttle=False, calibrate=False) as verifier:
        verifier.enrol("owner", masked[0][:5])
        decisions = [verifier.verify("owner", own[-1]).decision for own in masked[1:]]
    assert decisions.count("no_match") >= 56
