"""Give a newly trained model what it needs to review documents and to recognise scripts."""

from keygait.keystrokes.sample import Sample
from keygait.model.model import Model
from keygait.research.protocols.trials import Population
from keygait.review.fitting import calibrate_review


def with_review(
    model: Model, train: Population[Sample], dev: Population[Sample], shared: Population[Sample]
) -> Model:
    """A rate of 1% needs more essays than `dev` has, so training people make up the number.

    They are taken from the end of the table, since the cohort comes from its start.
    """
    people = [*dev.values(), *shared.values(), *reversed(list(train.values()))]
    reviewing = calibrate_review(model, {str(place): own for place, own in enumerate(people)})
    return Model(reviewing.bundle.with_document("scripted", model.script_detector))
