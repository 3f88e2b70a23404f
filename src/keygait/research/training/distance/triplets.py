"""Draw batches, and mine harder triplets among the samples that were drawn."""

import torch
from torch import Tensor

from keygait.research.training.distance.distance_recipe import Mining


def draw_triplets(counts: Tensor, size: int) -> tuple[Tensor, Tensor]:
    """Uniform triplets among people who have `counts` consecutive samples, at least two each.

    Returns the samples and their people, each [3 * size]: anchors, positives, then negatives.
    """
    draws = torch.randint(2**31 - 1, (5, size), device=counts.device)
    own = draws[0] % len(counts)
    other = _another(own, draws[1], len(counts))
    anchors = draws[2] % counts[own]
    places = anchors, _another(anchors, draws[3], counts[own]), draws[4] % counts[other]
    people = torch.cat([own, own, other])
    return (counts.cumsum(0) - counts)[people] + torch.cat(places), people


def draw_groups(counts: Tensor, people: int, samples: int) -> Tensor:
    """Samples [person, sample] of different people. A sample repeats only if a person has few."""
    chosen = torch.rand(len(counts), device=counts.device).topk(people).indices
    own = counts[chosen, None]
    start, stride = torch.randint(2**31 - 1, (2, people, 1), device=counts.device)
    # Even steps that together go round at most once never meet a sample twice.
    stride = 1 + stride % (own // samples).clamp(min=1)
    places = (start + stride * torch.arange(samples, device=counts.device)) % own
    groups: Tensor = (counts.cumsum(0) - counts)[chosen, None] + places
    return groups


def mine_negatives(vectors: Tensor, people: Tensor, mining: Mining) -> Tensor:
    """Each anchor's negative, chosen among all of a batch in the order of `draw_triplets`.

    - `random`: the one that was drawn.
    - `hard`: the nearest sample of another person.
    - `semi-hard`: the nearest that lies beyond the positive, or else the farthest.
    """
    if mining == "random":
        return vectors.chunk(3)[2]
    points = vectors.detach()
    anchors, positives, _ = points.chunk(3)
    squares = anchors.square().sum(1)[:, None] + points.square().sum(1) - 2 * anchors @ points.T
    own = people.chunk(3)[0][:, None] == people
    if mining == "hard":
        return vectors.index_select(0, squares.masked_fill(own, torch.inf).argmin(1))
    too_near = own | (squares <= (anchors - positives).square().sum(1, keepdim=True))
    nearest = squares.masked_fill(too_near, torch.inf).argmin(1)
    farthest = squares.masked_fill(own, -torch.inf).argmax(1)
    return vectors.index_select(0, torch.where(too_near.all(1), farthest, nearest))


def _another(choice: Tensor, draw: Tensor, count: Tensor | int) -> Tensor:
    return (choice + 1 + draw % (count - 1)) % count
