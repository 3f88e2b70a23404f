import numpy as np
import pytest

from keygait import KeygaitError, load_model
from keygait.model.recalibration import recalibrate
from keygait.research.corpora.table import read_sessions
from keygait.research.evaluation.decisions import Scored, trials_of
from tests.toy_models import toy_model
from tests.typists import typing


def embedded(model, people, device="physical"):
    return [model.embed([typing(p, n, device=device) for n in range(3)]) for p in range(people)]


def test_the_lowest_rate_follows_the_number_of_people():
    model = toy_model()
    with pytest.raises(KeygaitError, match=r"needs 25 people.*found 24"):
        recalibrate(model, embedded(model, 24), "physical")
    for people, lowest in ((25, 0.01), (77, 0.002), (78, 0.001)):
        fitted = recalibrate(model, embedded(model, people), "physical").bundle.calibrations
        assert (fitted["physical"].people, fitted["physical"].thresholds.rates[-1]) == (
            people,
            lowest,
        )


def test_calibrating_touch_keeps_the_network_and_the_physical_thresholds():
    model = toy_model()
    fitted = recalibrate(model, embedded(model, 30, "touch"), "touch")
    assert (fitted.id, fitted.devices) == (model.id, ("physical", "touch"))
    assert fitted.bundle.calibrations["physical"] == model.bundle.calibrations["physical"]


@pytest.mark.parametrize(
    ("table", "device", "where"),
    [("mobikey/all.parquet", "touch", {"text": 1}), ("aalto_desktop/dev.parquet", "physical", {})],
)
def test_thresholds_from_enrolments_hold_on_people_who_come_later(data, table, device, where):
    model, people = load_model(), list(read_sessions(data / table, device, where).items())
    rates = []
    for early, later in ((people[::2], people[1::2]), (people[1::2], people[::2])):
        fitted = recalibrate(model, [model.embed(own[:10]) for _, own in early], device)
        rates.append(Scored.of(fitted, trials_of(dict(later), 5, 50)).error_rates(0.01)[0].mean())
    assert 0.0033 < np.mean(rates) < 0.02


@pytest.mark.parametrize(("samples", "keystrokes"), [(12, 25), (1, 15), (40, 15), (2, 400)])
def test_far_from_the_fitted_lengths_a_stricter_rate_still_has_a_higher_threshold(
    samples, keystrokes
):
    model = toy_model()
    template = model.enrol([typing(44, number, keystrokes) for number in range(samples)])
    assert model.threshold(template, 0.001) > model.threshold(template, 0.1)
    assert model.score(template, typing(44, 99)) > model.score(template, typing(56, 99))
