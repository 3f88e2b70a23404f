"""Train as the product is used: enrol on one visit, and probe with crops of another."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from keygait import metrics
from keygait.keystrokes.features import keystroke_features, usable_holds
from keygait.keystrokes.sample import Sample
from keygait.research.networks.rhythm import RhythmNetwork, points
from keygait.research.protocols.runner import ScorerFrom, score_trials
from keygait.research.protocols.trials import Population, Trials
from keygait.research.training.loop import Task
from keygait.research.training.rhythm.augment import augment
from keygait.research.training.rhythm.crops import Crops, Typing, join
from keygait.research.training.rhythm.rhythm_recipe import Learning
from keygait.research.training.rhythm.sites import site_numbers

_TEMPLATE_CROPS_KEPT = 0.85


class RhythmTask(Task):
    """`teacher` is a trained network whose scores the network also learns to match."""

    network: RhythmNetwork

    def __init__(
        self,
        network: RhythmNetwork,
        learning: Learning,
        people: Population[Sample],
        validation: Trials[Sample] | None,
        teacher: RhythmNetwork | None = None,
    ) -> None:
        super().__init__()
        self.network, self.learning, self.validation = network, learning, validation
        self.crops = Crops(people, learning.batch)
        # In a tuple, a teacher stays out of checkpoints, optimisers and training mode.
        self._teachers = () if teacher is None else (teacher.eval().requires_grad_(False),)
        self._start = [weight.clone() for weight in network.state_dict().values()]
        self.scale_and_offset = nn.Linear(3, 2, bias=False)
        nn.init.zeros_(self.scale_and_offset.weight)

    def forward(self) -> Tensor:
        typing, members = self.crops()
        typing, cautions = augment(typing, self.learning.augment, self.learning.sites)
        # A template has its first crop and most of the others, so enrolments vary in size.
        enrols = torch.rand_like(members[..., :1]) < _TEMPLATE_CROPS_KEPT
        enrols = enrols | (members[..., :1] > 0)
        scores = _score(self.network, typing, members, enrols)
        with torch.autocast(scores.device.type, enabled=False):
            loss = self._verification_loss(self._logits(scores, typing, members), cautions)
        sites, crops = self.learning.sites, self.learning.batch.crops
        plain = len(members) - sites.count * sites.people
        for teacher in self._teachers:
            unchanged = Typing(*(part[:plain] for part in typing))
            taught = _score(teacher, unchanged, members[:plain], enrols[:plain])
            error = _disagreement(scores[:, : plain * crops, :plain], taught)
            loss = loss + self.learning.loss.distil * error
        return loss

    def orthogonal(self) -> list[Tensor]:
        network = self.network
        layers = [*network.blocks.modules(), network.values, network.weights]
        return [layer.weight for layer in layers if isinstance(layer, nn.Linear)]

    def data(self) -> list[Tensor]:
        validation = join(self.validation.probes) if self.validation else ()
        return [*super().data(), *validation, *self._start]

    def validate(self) -> dict[str, float]:
        if self.validation is None:
            return {}
        device = self.crops.gaps.device
        trials = self.validation.embedded(lambda samples: _embed(self.network, samples, device))
        genuine, impostor = score_trials(ScorerFrom(_pooled, _cosines), trials)
        return {"validation_eer": metrics.eer(genuine.ravel(), impostor.ravel())}

    def _logits(self, scores: Tensor, typing: Typing, members: Tensor) -> Tensor:
        """Calibration will allow for a probe's length and gaps, so the network need not."""
        lengths = members.sum(3)
        missing = torch.stack([typing.codes == 0, ~usable_holds(typing.holds, typing.codes)], 3)
        shares = members @ missing.float() / lengths[..., None]
        extents = torch.cat([(lengths[..., None] / 50).log(), shares], 3).transpose(0, 1)
        scale, offset = self.scale_and_offset(extents).flatten(1, 2)[..., None].unbind(2)
        # Left free, the scale grows until all cosines lie too near 1 for bfloat16 to part them.
        scale = self.learning.loss.scale * (scale - scale.mean()).exp()
        logits: Tensor = scale * scores + 16 * offset
        return logits

    def _verification_loss(self, logits: Tensor, cautions: Tensor) -> Tensor:
        people, settings = logits.shape[2], self.learning.loss
        owners = torch.arange(logits.shape[1], device=logits.device) // self.learning.batch.crops
        is_genuine = owners[:, None] == torch.arange(people, device=logits.device)
        genuine = (logits * is_genuine).sum(2)
        sites = site_numbers(people, self.learning.sites, logits.device)
        meet = (sites[owners, None] == sites) & ~is_genuine
        # A threshold is set on unchanged typing, and must hold at the other sites too.
        cautious = logits + cautions[sites]
        impostors = cautious.masked_fill(~meet, -1e4).logsumexp(2)
        # Setting every genuine score against all the batch's impostors teaches one threshold.
        typical = (impostors - meet.sum(1).log()).logsumexp((0, 1)) - math.log(impostors.numel())
        common = nn.functional.softplus(typical + math.log(settings.rivals) - genuine)
        losses = common + settings.softmax * nn.functional.softplus(impostors - genuine)
        # Some essays change typist midway, and no network should learn from those.
        return (losses / settings.tolerance).log1p().mean() * settings.tolerance


def _disagreement(scores: Tensor, taught: Tensor) -> Tensor:
    """One less the squared correlation, since calibration will undo any scale and offset."""
    # High scores are where decisions are made.
    weights = (3 * taught).exp()
    weights = weights / weights.sum()
    own, other = (each - (weights * each).sum() for each in (scores, taught))
    spreads = (weights * own * own).sum() * (weights * other * other).sum()
    return 1 - (weights * own * other).sum() ** 2 / spreads


def _score(network: RhythmNetwork, typing: Typing, members: Tensor, enrols: Tensor) -> Tensor:
    """Cosines [visit, probe, person] between a visit's crops and the other visit's templates."""
    holds, gaps, codes = (part.flatten(0, 1) for part in typing)
    pooled = network(*keystroke_features(holds, gaps, codes, torch), members.flatten(0, 1))
    vectors, totals = (part.unflatten(0, members.shape[:3]) for part in pooled)
    sums = vectors * totals
    probes = points(sums, totals).transpose(0, 1).flatten(1, 2)
    templates = points((sums * enrols).sum(2), (totals * enrols).sum(2))
    with torch.autocast(sums.device.type, enabled=False):
        return probes @ templates.flip(1).permute(1, 2, 0)


def _embed(network: RhythmNetwork, samples: list[Sample], device: torch.device) -> list[Tensor]:
    """For each sample, its weighted sums and their totals of weight: [2, dimension]."""
    lengths = torch.tensor([len(sample) for sample in samples])
    members = torch.arange(int(lengths.max())) < lengths[:, None]
    holds, gaps, codes = (
        torch.full(members.shape, padding, dtype=part.dtype)
        .masked_scatter(members, part)
        .to(device)
        for part, padding in zip(join(samples), (torch.nan, torch.nan, 0), strict=True)
    )
    features = keystroke_features(holds, gaps, codes, torch)
    vectors, totals = network(*features, members[:, None].float().to(device))
    return list(torch.stack([vectors * totals, totals], 1).cpu())


def _pooled(embedded: Sequence[Tensor]) -> Tensor:
    return torch.stack([*embedded]).sum(0)


def _cosines(templates: Sequence[Tensor], probes: Sequence[Tensor]) -> NDArray[np.float32]:
    enrolled, probed = (points(*torch.stack([*side], 1)) for side in (templates, probes))
    return (enrolled @ probed.T).numpy()
