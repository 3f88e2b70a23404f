import pytest

import keygait
from keygait import KeygaitError, Model
from keygait.review.detect.yardsticks import NAME, ReviewCalibration, yardstick_of
from keygait.review.fitting import calibrate_review
from tests.typists import document, typing


def touch(*parts):
    typed = document(*parts)
    return keygait.Sample(typed.press, None, typed.codes, "touch")


def test_a_sites_calibration_sets_dishonest_sessions_aside():
    honest = {str(person): [touch((person, 1000))] for person in range(34)}
    mixed = {str(person): [touch((person, 500), (person + 30, 500))] for person in range(34, 40)}
    clean, dirty = (
        Model.from_bytes(calibrate_review(keygait.load_model(), people, "touch").to_bytes())
        for people in (honest, honest | mixed)
    )
    fitted = dirty.bundle.document(NAME, ReviewCalibration).devices["touch"]
    assert (fitted.people, list(fitted.recordings)) == (40, ["no_holds", "presses_only"])
    assert fitted.sessions_left_out >= 3
    shared = [touch((person, 500), (person + 10, 500)) for person in range(70, 80)]
    found = [sum(keygait.review(each, model=m).flagged for each in shared) for m in (clean, dirty)]
    assert found[1] >= found[0] - 1 >= 4
    assert keygait.review(shared[0], model=dirty).compared_with.levels == "bundle"


def test_too_few_people_are_refused():
    people = {str(person): [typing(person, 0, 400)] for person in range(5)}
    with pytest.raises(KeygaitError, match="needs 25 people"):
        calibrate_review(keygait.load_model(), people)


def test_a_calibration_does_not_outlive_its_network():
    model = keygait.load_model()
    assert yardstick_of(model, "physical", "full")
    other = Model(model.bundle.with_manifest(model_id="other"))
    assert yardstick_of(other, "physical", "full") is None
