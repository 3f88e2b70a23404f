"""What may come before and after any network that reads rows of features."""

from collections.abc import Sequence
from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional

Output = Literal["softmax", "sigmoid", "unit", "linear"]

_CODES = 256
# Times well below this stay linear, and times well above it become logarithmic.
_KNEE_SECONDS = 0.05
# A key typed less often than this in training has no vector of its own.
_FEWEST_PRESSES = 50


class Scaling(nn.Module):
    """Passes times through asinh, and standardises every column. Zeros, the unknown, stay zero."""

    is_key: Tensor
    means: Tensor
    spreads: Tensor

    def __init__(self, examples: Tensor, key_columns: Sequence[int]) -> None:
        super().__init__()
        self.register_buffer(
            "is_key", torch.tensor([n in key_columns for n in range(examples.shape[2])])
        )
        known = self._compress(examples).masked_fill(examples == 0, torch.nan).flatten(0, 1)
        means = known.nanmean(0).nan_to_num(0)
        spreads = (known - means).square().nanmean(0).sqrt()
        self.register_buffer("means", means)
        self.register_buffer("spreads", spreads.where(spreads > 1e-3, 1))

    def forward(self, features: Tensor) -> Tensor:
        return (self._compress(features) - self.means) / self.spreads * (features != 0)

    def _compress(self, features: Tensor) -> Tensor:
        # This is asinh, which the ONNX exporter lacks.
        size = features.abs() / _KNEE_SECONDS
        times = features.sign() * (size + (size * size + 1).sqrt()).log()
        return features.where(self.is_key, times)


class LearnedKeys(nn.Module):
    """Reads a key as a learned vector, since keys with neighbouring codes are not typed alike.

    A vector's first value takes the place of the code, and the others become further columns.
    """

    slots: Tensor

    def __init__(self, examples: Tensor, key_columns: Sequence[int], width: int) -> None:
        super().__init__()
        self.columns = slice(min(key_columns), max(key_columns) + 1)
        common = self._codes(examples).flatten().bincount(minlength=_CODES) >= _FEWEST_PRESSES
        self.register_buffer("slots", torch.arange(_CODES) * common)
        self.vectors = nn.Embedding(_CODES, width, padding_idx=0)
        with torch.no_grad():
            self.vectors.weight /= width**0.5

    def forward(self, features: Tensor, scaled: Tensor) -> Tensor:
        first, end = self.columns.start, self.columns.stop
        vectors = self.vectors(self.slots[self._codes(features)])
        parts = scaled[..., :first], vectors[..., 0], scaled[..., end:], vectors[..., 1:].flatten(2)
        return torch.cat(parts, 2)

    def _codes(self, features: Tensor) -> Tensor:
        return (features[..., self.columns] * (_CODES - 1)).round().long()


class Pipeline(nn.Module):
    """A network between its input's preparation and its output's last function."""

    def __init__(
        self,
        body: nn.Module,
        output: Output,
        scaling: Scaling | None = None,
        keys: LearnedKeys | None = None,
    ) -> None:
        super().__init__()
        self.scaling, self.keys, self.body, self.output = scaling, keys, body, output

    def forward(self, features: Tensor) -> Tensor:
        rows = self.scaling(features) if self.scaling else features
        vectors: Tensor = self.body(self.keys(features, rows) if self.keys else rows).float()
        if self.output == "softmax":
            return vectors.softmax(1)
        if self.output == "unit":
            return functional.normalize(vectors, dim=1)
        return vectors.sigmoid() if self.output == "sigmoid" else vectors


def mean_over_rows(states: Tensor, features: Tensor) -> Tensor:
    """The mean of states [batch, row, width] over the rows of `features` that are not padding."""
    real = (features.abs().sum(2) > 0)[:, None].to(states.dtype)
    return (real @ states)[:, 0] / real.sum(2).clamp(min=1)
