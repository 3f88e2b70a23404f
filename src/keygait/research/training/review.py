"""Give a newly trained model what it needs to review documents and to recognise scripts."""

from keygait.keystrokes.sample import Sample
from keygait.model.model import Model
from keygait.research.protocols.trials import Population
from keygait.review.calibrate.fitting import calibrate_review

_LONG_ESSAY = 2400


def with_review(
    model: Model, train: Population[Sample], dev: Population[Sample], shared: Population[Sample]
) -> Model:
    """A rate of 1% needs more essays than `dev` has, so training people make up the number.

    Those with long essays come first, since a document needs known typing before it.
    """
    others = sorted(train.values(), key=lambda own: len(own[0]) < _LONG_ESSAY)
    people = [*dev.values(), *shared.values(), *others]
    reviewing = calibrate_review(model, {str(place): own for place, own in enumerate(people)})
    return Model(reviewing.bundle.with_document("scripted", model.script_detector))
