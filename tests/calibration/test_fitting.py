import pytest

from keygait.calibration.fitting import fit_to_people
from tests.toy_models import toy_model
from tests.typists import typing


@pytest.mark.parametrize(("people", "lowest"), [(25, 0.01), (77, 0.002), (78, 0.001)])
def test_the_lowest_rate_follows_the_number_of_people(people, lowest):
    model = toy_model()
    embedded = [model.embed([typing(p, n) for n in range(3)]) for p in range(people)]
    fitted = fit_to_people(model.raw, [embedded], None)
    assert (fitted.people, fitted.thresholds.rates[-1], fitted.lowest_fmr) == (
        people,
        lowest,
        lowest,
    )


@pytest.mark.parametrize(("samples", "keystrokes"), [(12, 25), (1, 15), (40, 15), (2, 400)])
def test_far_from_the_fitted_lengths_a_stricter_rate_still_has_a_higher_threshold(
    samples, keystrokes
):
    model = toy_model()
    template = model.enrol([typing(44, number, keystrokes) for number in range(samples)])
    assert model.threshold(template, 0.001) > model.threshold(template, 0.1)
    assert model.score(template, typing(44, 99)) > model.score(template, typing(56, 99))
