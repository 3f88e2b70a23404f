"""The card of a bundle that a distance recipe made."""

from collections.abc import Mapping

from keygait.model.model import Model
from keygait.research.training.checkpoint import History
from keygait.research.training.distance.distance_recipe import DistanceRecipe
from keygait.research.training.loop import best_round
from keygait.research.training.processes import process_count

_SCORES = {
    "mean-distance": "the negated mean distance to the enrolment embeddings",
    "cosine": "the cosine to the mean of the enrolment embeddings",
}


def write_card(
    recipe: DistanceRecipe,
    model: Model,
    teacher: Model | None,
    people: Mapping[str, int],
    history: History,
) -> str:
    """`people` counts those who `train`, those of the `validation`, and those who `shared`."""
    network, loss, schedule, data = recipe.network, recipe.loss, recipe.schedule, recipe.data
    kept = best_round(history) if schedule.keep == "best" else history[-1]
    if loss.name == "in-batch":
        batch = f"{min(loss.people, people['train']) * process_count():,} people"
        batch += f" with {loss.samples} samples each"
        objective = "in-batch"
    else:
        batch = f"{loss.triplets * process_count():,} triplets"
        objective = f"{loss.name}, with {loss.mining} negatives"
    if teacher:
        objective += f". It also learned to give the embeddings of keygait model {teacher.id}"
    return f"""\
# {network.title}

It reads a sample in parts of {network.length} keystrokes. Its raw score is \
{_SCORES[network.comparison]}. A score is a risk signal, never a sole authentication factor.

## Training
- Data: {people["train"]:,} people of `{data.train.name}`, {data.windows or 15} samples each.
- Source and licence: {data.credit.strip()}
- Loss: {objective}.
- Budget: {schedule.steps:,} steps of {batch}, at a {schedule.shape} learning rate of \
{schedule.learning_rate:g}, with seed {schedule.seed}.

## Validation
The weights are those of step {kept["step"]:,}. With five enrolment samples, their global EER is \
{kept["validation_eer"]:.2%} on {people["validation"]:,} people of `{data.validation.name}`. \
Those people watched over the training, so measure the bundle on others: `keygait paper table1`.

## Thresholds
{_thresholds(recipe, people)}
"""


def _thresholds(recipe: DistanceRecipe, people: Mapping[str, int]) -> str:
    if recipe.calibrate is None:
        return "It has none until `keygait calibrate` gives it some."
    shared = people["shared"] and recipe.calibrate.shared_keyboard
    others = f", and on {people['shared']} more who all used one keyboard" if shared else ""
    return (
        f"They are for physical keyboards, and are set on the validation people{others}. An "
        "impostor at the victim's own keyboard passes more often than the FMR says. Touch screens "
        "need `keygait calibrate`."
    )
