"""From people's typing to a trained network."""

from pathlib import Path

import torch

from keygait.keystrokes.sample import Sample
from keygait.research.networks.rhythm import RhythmNetwork
from keygait.research.protocols.trials import Population, Trials
from keygait.research.training.loop import fit
from keygait.research.training.processes import training_device
from keygait.research.training.rhythm.rhythm_recipe import Learning
from keygait.research.training.rhythm.task import RhythmTask


def learn(
    learning: Learning,
    people: Population[Sample],
    validation: Trials[Sample] | None,
    folder: Path | None,
    network: RhythmNetwork | None = None,
) -> RhythmNetwork:
    """Train `network`, or a new one, after any teacher. Checkpoints go in `folder`."""
    teacher = None
    if learning.teacher is not None:
        lessons = learning.model_copy(update={**dict(learning.teacher), "teacher": None})
        teacher = learn(lessons, people, validation, folder and folder / "teacher")
        teacher.to(training_device())
    torch.manual_seed(learning.schedule.seed)
    network = network or RhythmNetwork(**dict(learning.network))
    task = RhythmTask(network, learning, people, validation, teacher)
    fit(task, learning.schedule, folder, learning)
    return network
