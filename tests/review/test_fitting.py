import pytest

import keygait
from keygait import KeygaitError, Model
from keygait.research.protocols.recording import without_keys
from keygait.review.calibrate.fitting import calibrate_review
from keygait.review.detect.verdicts import calibration_of
from tests.typists import document, typing


def test_a_site_calibrates_reviews_on_its_own_documents():
    people = {str(person): [without_keys(typing(person, 0, 1300))] for person in range(34)}
    fitted = Model.from_bytes(calibrate_review(keygait.load_model(), people).to_bytes())
    assert calibration_of(fitted, "physical").people == 34
    known = without_keys(typing(56, 0, 500))
    assert (
        keygait.review(without_keys(document((56, 600))), known, model=fitted).decision == "match"
    )
    report = keygait.review(without_keys(document((56, 400), (44, 400))), known, model=fitted)
    assert report.changes == pytest.approx([400], abs=25)
    assert keygait.review(document((56, 600)), model=fitted).code == "uncalibrated"
    with pytest.raises(KeygaitError, match="34 calibration people"):
        keygait.review(known, model=fitted, false_flags=0.002)


def test_too_few_people_are_refused():
    people = {str(person): [typing(person, 0, 400)] for person in range(5)}
    with pytest.raises(KeygaitError, match="needs 25 people"):
        calibrate_review(keygait.load_model(), people)


def test_a_calibration_does_not_outlive_its_network():
    model = keygait.load_model()
    assert calibration_of(model, "physical")
    assert calibration_of(Model(model.bundle.with_manifest(model_id="other")), "physical") is None
