"""From people's typing to a trained network."""

from pathlib import Path

import torch

from keygait.keystrokes.sample import Sample
from keygait.model.bundle import Bundle
from keygait.research.networks.rhythm import RhythmNetwork
from keygait.research.protocols.trials import Population, Trials
from keygait.research.training.loop import fit
from keygait.research.training.processes import training_device
from keygait.research.training.rhythm.rhythm_recipe import Learning
from keygait.research.training.rhythm.task import RhythmTask
from keygait.research.training.rhythm.weights import from_onnx, grown


def learn(
    learning: Learning,
    people: Population[Sample],
    validation: Trials[Sample] | None,
    folder: Path | None,
    network: RhythmNetwork | None = None,
) -> RhythmNetwork:
    """Train `network`, or a new one, after any teacher. Checkpoints go in `folder`."""
    teacher = None
    if isinstance(learning.teacher, Path):
        teacher = from_onnx(Bundle.read(learning.teacher).network)
    elif learning.teacher is not None:
        changes = {**dict(learning.teacher), "teacher": None, "start": None}
        lessons = learning.model_copy(update=changes)
        teacher = learn(lessons, people, validation, folder and folder / "teacher")
    torch.manual_seed(learning.schedule.seed)
    network = network or RhythmNetwork(**dict(learning.network))
    if learning.start is not None:
        network = grown(from_onnx(Bundle.read(learning.start).network), network)
    task = RhythmTask(
        network, learning, people, validation, teacher and teacher.to(training_device())
    )
    fit(task, learning.schedule, folder, learning)
    return network
