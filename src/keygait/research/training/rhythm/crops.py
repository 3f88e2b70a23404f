"""Draw batches of typing on the training device, in shapes that never vary."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from keygait.errors import KeygaitError
from keygait.keystrokes.features import intervals
from keygait.keystrokes.sample import Sample
from keygait.research.protocols.trials import Population
from keygait.research.training.rhythm.rhythm_recipe import SHORTEST_CROP, Batch

_BETWEEN_CROPS_MS = 1000
_LONGEST_GAP_MS = 10_000


class Typing(NamedTuple):
    """Three arrays [..., keystroke], as `intervals` gives them."""

    holds: Tensor
    gaps: Tensor
    codes: Tensor


def join(samples: Sequence[Sample]) -> Typing:
    """Samples end to end."""
    columns = zip(*map(intervals, samples), strict=True)
    return Typing(*(torch.from_numpy(np.concatenate(column)) for column in columns))


def press_times(typing: Typing) -> Tensor:
    """The presses of typing [person, visit, keystroke] on one clock for each visit."""
    return typing.gaps.nan_to_num(_BETWEEN_CROPS_MS).clamp(max=_LONGEST_GAP_MS).cumsum(2)


def timed(typing: Typing, press: Tensor, release: Tensor) -> Typing:
    """The same crops with other times."""
    gaps = typing.gaps.where(typing.gaps.isnan(), press - press.roll(1, 2))
    return Typing(release - press, gaps, typing.codes)


class Crops(nn.Module):
    """Draws two visits for each of some people, from two halves of what each has typed."""

    holds: Tensor
    gaps: Tensor
    codes: Tensor
    starts: Tensor
    lengths: Tensor

    def __init__(self, people: Population[Sample], batch: Batch) -> None:
        super().__init__()
        self.batch = batch
        typed = [join(sessions) for sessions in people.values()]
        typed = [own for own in typed if len(own.codes) >= 2 * batch.keystrokes]
        if len(typed) < batch.people:
            raise KeygaitError(
                f"a batch needs {batch.people} people with {2 * batch.keystrokes} keystrokes "
                f"each; the table has {len(typed)}"
            )
        holds, gaps, codes = map(torch.cat, zip(*typed, strict=True))
        lengths = torch.tensor([len(own.codes) for own in typed])
        buffers = {
            "holds": holds,
            "gaps": gaps,
            "codes": codes.to(torch.uint8),
            "starts": lengths.cumsum(0) - lengths,
            "lengths": lengths,
        }
        for name, tensor in buffers.items():
            self.register_buffer(name, tensor, persistent=False)

    def forward(self) -> tuple[Typing, Tensor]:
        """Typing [person, visit, keystroke] and its members [person, visit, crop, keystroke]."""
        people = self._uniform(len(self.starts)).topk(self.batch.people).indices
        ends = self._ends()
        begins = nn.functional.pad(ends[..., :-1], (1, 0))
        places = torch.arange(self.batch.keystrokes, device=ends.device)
        members = (places >= begins[..., None]) & (places < ends[..., None])
        firsts = self._firsts(people, ends - begins)
        rows = places + ((firsts - begins)[..., None] * members).sum(2)
        opens = (places == begins[..., None]).any(2)
        gaps = self.gaps[rows].masked_fill(opens, torch.nan)
        return Typing(self.holds[rows], gaps, self.codes[rows].long()), members.float()

    def _ends(self) -> Tensor:
        batch, device = self.batch, self.gaps.device
        shares = (torch.randn(batch.people, 2, batch.crops, device=device) * batch.unevenness).exp()
        spare = batch.keystrokes - batch.crops * SHORTEST_CROP
        lengths = SHORTEST_CROP + spare * shares / shares.sum(2, keepdim=True)
        return lengths.cumsum(2).round().long()

    def _firsts(self, people: Tensor, lengths: Tensor) -> Tensor:
        """The row at which each crop [person, visit, crop] begins."""
        within = self._uniform(*lengths.shape)
        visit = torch.arange(2, device=people.device)[:, None]
        where = (self._uniform(len(people), 1, 1) + (visit + within) / 2) % 1
        room = self.lengths[people, None, None] - lengths
        return self.starts[people, None, None] + (where * room).long()

    def _uniform(self, *shape: int) -> Tensor:
        return torch.rand(shape, device=self.gaps.device)
