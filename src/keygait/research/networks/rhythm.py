"""The bundled network: a token for each keystroke, feed-forward blocks, and weighted pooling."""

from string import ascii_uppercase

import torch
from torch import Tensor, nn

from keygait.keystrokes.features import NO_NEIGHBOUR, TIMING_FEATURES
from keygait.scoring.comparison import PRIOR_WEIGHT

# Keys too rare to learn apart share a slot. Slot 0 takes every key that is not listed.
_SLOTS = [
    *([ord(letter)] for letter in ascii_uppercase),
    *([code] for code in (0, NO_NEIGHBOUR, 8, 13, 16, 20, 32, 46, 188, 190, 222)),
    [37, 38, 39, 40],
    [*range(48, 58), *range(96, 106)],
    [186, 187, 189, 191, 192, 219, 220, 221],
]
_SLOT_COUNT = len(_SLOTS) + 1


class Keys(nn.Module):
    """The sum of three embeddings: of the key before, this key and the key after."""

    slots: Tensor
    firsts: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        slots = torch.zeros(NO_NEIGHBOUR + 1, dtype=torch.long)
        for slot, codes in enumerate(_SLOTS, 1):
            slots[codes] = slot
        self.register_buffer("slots", slots, persistent=False)
        self.register_buffer("firsts", torch.arange(3) * _SLOT_COUNT, persistent=False)
        self.table = nn.Parameter(torch.randn(3 * _SLOT_COUNT, width) * 0.3)

    def forward(self, keys: Tensor, dtype: torch.dtype) -> Tensor:
        rows = self.slots[keys] + self.firsts
        if not self.training:
            before, own, after = (self.table[column] for column in rows.unbind(2))
            return before + own + after
        # A product's gradient is far quicker than a look-up's.
        chosen = rows.new_zeros(*rows.shape[:2], len(self.table), dtype=dtype)
        return chosen.scatter_(2, rows, 1) @ self.table


class Block(nn.Module):
    """A feed-forward layer that also sees the sample's mean token."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.context = nn.Linear(width, hidden)
        self.expand = nn.Linear(width, hidden, bias=False)
        self.contract = nn.Linear(hidden, width, bias=False)

    def forward(self, tokens: Tensor, members: Tensor | None) -> Tensor:
        if members is None:
            context = self.context(tokens.mean(1, keepdim=True))
        else:
            context = members.mT @ self.context(members @ tokens / members.sum(2, keepdim=True))
        change: Tensor = self.contract(self.expand(tokens).add_(context).relu_())
        return tokens + change


class RhythmNetwork(nn.Module):
    """Maps `keystroke_features` to each sample's vector and the weights of evidence behind it.

    Each of the `heads` weighs every keystroke, and turns the weighted mean into `head_size` of the
    vector's values. So a keystroke speaks only to the values that it knows about.
    """

    # Training compiles this alone, and not the drawing of batches around it.
    repeated = True

    def __init__(self, width: int, hidden: int, blocks: int, heads: int, head_size: int) -> None:
        super().__init__()
        self.keys = Keys(width)
        self.timings = nn.Linear(TIMING_FEATURES, width, bias=False)
        self.blocks = nn.ModuleList(Block(width, hidden) for _ in range(blocks))
        # A bias here grows in long runs, until many heads weigh nothing.
        self.norm = nn.LayerNorm(width, bias=False)
        self.weights = nn.Linear(width, heads)
        self.values = nn.Linear(width, heads * head_size)

    def forward(
        self, timings: Tensor, keys: Tensor, members: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """Two arrays [batch, heads * head_size].

        `members` [batch, sample, keystroke] marks samples that lie end to end in each row. The
        arrays then have a row for each of them.
        """
        tokens = self.timings(timings)
        tokens = tokens + self.keys(keys, tokens.dtype)
        for block in self.blocks:
            tokens = block(tokens, members)
        tokens = self.norm(tokens)
        weights = self.weights(tokens).sigmoid()
        if members is None:
            return self._project(weights.transpose(1, 2) @ tokens, weights.sum(1))
        masks = members[..., None].to(weights.dtype).unbind(1)
        sums = torch.stack([(weights * mask).mT @ tokens for mask in masks], 1)
        return self._project(sums.flatten(0, 1), (members @ weights).flatten(0, 1).float())

    def _project(self, sums: Tensor, totals: Tensor) -> tuple[Tensor, Tensor]:
        """From weighted sums [sample, head, width] and their totals of weight [sample, head]."""
        heads, width = self.weights.out_features, self.weights.in_features
        matrices = self.values.weight.reshape(heads, -1, width).transpose(1, 2)
        values = (sums.transpose(0, 1).contiguous() @ matrices).transpose(0, 1)
        each = self.values.out_features // heads
        totals = torch.stack([totals + 1e-3] * each, 2).flatten(1)
        return values.flatten(1) / totals + self.values.bias, totals


def points(sums: Tensor, totals: Tensor) -> Tensor:
    """What the cosine compares, as `Cosine.points` computes it."""
    return nn.functional.normalize(sums / (totals + PRIOR_WEIGHT), dim=-1)
