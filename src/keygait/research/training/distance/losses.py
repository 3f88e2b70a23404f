"""Losses on embeddings."""

import math

import torch
from torch import Tensor
from torch.nn import functional


def triplet_loss(anchors: Tensor, positives: Tensor, negatives: Tensor, margin: float) -> Tensor:
    """The mean of max(0, |a - p|² - |a - n|² + margin)."""
    return (_squares(anchors, positives) - _squares(anchors, negatives) + margin).relu().mean()


def contrastive_loss(
    anchors: Tensor, positives: Tensor, negatives: Tensor, margin: float
) -> Tensor:
    """The mean over a triplet's two pairs: |a - p|² / 2 and max(0, margin - |a - n|)² / 2."""
    # The square root has no gradient at 0.
    apart = _squares(anchors, negatives).clamp(min=1e-12).sqrt()
    return (_squares(anchors, positives) + (margin - apart).relu().square()).mean() / 4


def _squares(first: Tensor, second: Tensor) -> Tensor:
    return (first - second).square().sum(1)


def in_batch_loss(vectors: Tensor, scale: float) -> Tensor:
    """Set each of vectors [person, sample, dimension] against every person's mean, by cosine.

    Every mean leaves one sample out. A sample must choose its owner among the batch's people,
    and must also beat the whole batch's impostor scores, which teaches one threshold for everyone.
    """
    people, samples, _ = vectors.shape
    probes = functional.normalize(vectors, dim=2)
    templates = functional.normalize(probes.sum(1, keepdim=True) - probes, dim=2)
    scores = scale * torch.einsum("psd,qsd->psq", probes, templates)
    genuine = scale * (probes * templates).sum(2)
    is_own = torch.eye(people, dtype=torch.bool, device=vectors.device)[:, None]
    rivals = scores.masked_fill(is_own, -torch.inf).logsumexp(2)
    typical = rivals.logsumexp((0, 1)) - math.log(people * samples)
    return (functional.softplus(rivals - genuine) + functional.softplus(typical - genuine)).mean()


def lesson_targets(taught: Tensor, counts: list[int], size: int) -> Tensor:
    """A teacher's embeddings as unit vectors of `size`, along the axes where people differ most."""
    means = torch.stack([own.mean(0) for own in taught.split(counts)])  # type: ignore[no-untyped-call]
    axes = torch.linalg.eigh(means.T @ means).eigenvectors[:, -size:]
    return functional.normalize(functional.pad(taught @ axes, (0, size - axes.shape[1])), dim=1)
