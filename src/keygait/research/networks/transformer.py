"""The keystroke Transformer of Stragapede and others, as their paper describes it.

docs/results.md lists what the text leaves open. Tensors are [batch, token, width].
"""

import math
from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional

from keygait.research.networks.ends import mean_over_rows

Closing = Literal["kernels", "filters"]

FEATURES = 5
SIZE = 64
KERNELS = (1, 3, 5)
_GAUSSIANS = 20
# The paper's L: the width of the temporal branch, and the filters of each closing convolution.
_UNITS = 50


class RangeEncoding(nn.Module):
    """For each token, a mix of learned vectors, weighted by Gaussians over its position."""

    def __init__(self, width: int, tokens: int) -> None:
        super().__init__()
        self.tokens = tokens
        self.vectors = nn.Parameter(nn.init.xavier_uniform_(torch.empty(_GAUSSIANS, width)))
        self.means = nn.Parameter(torch.arange(_GAUSSIANS) * tokens / _GAUSSIANS)
        self.variances = nn.Parameter(torch.full((_GAUSSIANS,), 50.0))

    def forward(self) -> Tensor:
        offsets = torch.arange(self.tokens, device=self.means.device)[:, None] - self.means
        log_densities = -(offsets.square() / self.variances + self.variances.log()) / 2
        return log_densities.softmax(1) @ self.vectors


class Attention(nn.Module):
    """Multi-head self-attention. On a CPU, torch's fused kernel is slow with heads this narrow."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.shape = (3, heads, width // heads)
        self.inward, self.outward = nn.Linear(width, 3 * width), nn.Linear(width, width)

    def forward(self, x: Tensor) -> Tensor:
        parts = self.inward(x).view(-1, x.shape[1], *self.shape).permute(2, 0, 3, 1, 4)
        queries, keys, values = parts.unbind()
        weights = (queries / math.sqrt(self.shape[2]) @ keys.transpose(2, 3)).softmax(3)
        mixed: Tensor = self.outward((weights @ values).transpose(1, 2).flatten(2))
        return mixed


class MultiScaleCnn(nn.Module):
    """The mean of three convolutions along the tokens, each with batch norm, ReLU and dropout.

    A convolution is a linear map of a window of tokens: its weights are a matrix, as Muon needs.
    """

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.width = width
        self.scales = nn.ModuleList(nn.Linear(size * width, width, bias=False) for size in KERNELS)
        self.norm = nn.BatchNorm1d(len(KERNELS) * width)
        self.dropout = nn.Dropout(dropout)

    def forward(self, x: Tensor) -> Tensor:
        tokens, widest = x.shape[1], max(KERNELS)
        padded = functional.pad(x, (0, 0, widest // 2, widest // 2))
        windows = torch.cat([padded[:, tap : tap + tokens] for tap in range(widest)], 2)
        # Zeros widen the narrow kernels, so that one product makes all three scales.
        taps = [
            functional.pad(weight, [(widest - size) // 2 * self.width] * 2)
            for size, weight in zip(KERNELS, self.scales.parameters(), strict=True)
        ]
        scales = self.norm(functional.linear(windows.flatten(0, 1), torch.cat(taps)))
        active: Tensor = self.dropout(scales.relu())
        return active.view(-1, tokens, len(KERNELS), self.width).sum(2) / len(KERNELS)


class Layer(nn.Module):
    """Attention, add and norm, the CNN, add and norm."""

    # Asks training to compile this class once, instead of the whole network.
    repeated = True

    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.attention, self.cnn = Attention(width, heads), MultiScaleCnn(width, dropout)
        self.attention_norm, self.cnn_norm = nn.LayerNorm(width), nn.LayerNorm(width)

    def forward(self, x: Tensor) -> Tensor:
        x = self.attention_norm(x + self.attention(x))
        result: Tensor = self.cnn_norm(x + self.cnn(x))
        return result


class Branch(nn.Module):
    """A range encoding, a stack of layers and the closing convolutions."""

    def __init__(
        self, encoding: RangeEncoding | None, layers: list[Layer], closing: nn.Module
    ) -> None:
        super().__init__()
        self.encoding, self.layers, self.closing = encoding, nn.Sequential(*layers), closing

    def forward(self, x: Tensor) -> Tensor:
        if self.encoding:
            x = x + self.encoding().to(x.dtype)
        result: Tensor = self.closing(self.layers(x))
        return result


class Transformer(nn.Module):
    """Features [batch, length, `inputs`] to the 64 values that the paper passes to a softmax.

    Ten heads cannot split five features, so the temporal branch projects them first. The channel
    branch reads the first five columns. The defaults are the paper's; `dropout` replaces its rates.
    """

    def __init__(
        self,
        length: int,
        inputs: int = FEATURES,
        *,
        layers: int = 10,
        dropout: float | None = None,
        closing: Closing = "kernels",
        mean: bool = False,
        range_encoding: bool = True,
        channel_branch: bool = True,
    ) -> None:
        super().__init__()
        inner, last = (0.1, 0.5) if dropout is None else (dropout, dropout)

        def branch(width: int, tokens: int, depth: int, heads: int, filters: int) -> Branch:
            return Branch(
                RangeEncoding(width, tokens) if range_encoding else None,
                [Layer(width, heads, inner) for _ in range(depth)],
                LongKernels(width, tokens, last)
                if closing == "kernels"
                else nn.Sequential(nn.Linear(width, filters), nn.ReLU(), nn.Dropout(last)),
            )

        temporal, channel = (_UNITS, _UNITS) if closing == "kernels" else (2 * 128, 2 * 32)
        self.mean = mean
        self.project = nn.Linear(inputs, _UNITS)
        self.temporal = branch(_UNITS, length, layers, 10, temporal)
        self.channel = branch(length, FEATURES, 1, 5, channel) if channel_branch else None
        self.dense = nn.Linear(temporal + channel * channel_branch, SIZE)

    def start_near_identity(self) -> None:
        """Make every layer pass its input on almost unchanged, so that depth costs no steps."""
        for layer in self.modules():
            if isinstance(layer, Layer):
                nn.init.zeros_(layer.attention.outward.weight)
                nn.init.constant_(layer.cnn.norm.weight, 0.3)

    def forward(self, features: Tensor) -> Tensor:
        tokens = self.temporal(self.project(features))
        pooled = [mean_over_rows(tokens, features) if self.mean else tokens.amax(1)]
        if self.channel:
            tokens = self.channel(features[..., :FEATURES].transpose(1, 2))
            pooled.append(tokens.mean(1) if self.mean else tokens.amax(1))
        logits: Tensor = self.dense(torch.cat(pooled, 1))
        return logits


class LongKernels(nn.Sequential):
    """Convolutions of 128 and 32 taps that keep the length, less taps that only meet padding."""

    def __init__(self, width: int, tokens: int, dropout: float) -> None:
        super().__init__()
        for inputs, size in ((width, 128), (_UNITS, 32)):
            before, after = min((size - 1) // 2, tokens - 1), min(size // 2, tokens - 1)
            convolution = nn.Conv1d(inputs, _UNITS, before + 1 + after)
            parts = nn.ZeroPad1d((before, after)), convolution, nn.ReLU(), nn.Dropout(dropout)
            self.extend(parts)

    def forward(self, input: Tensor) -> Tensor:
        convolved: Tensor = super().forward(input.transpose(1, 2))  # type: ignore[no-untyped-call]
        return convolved.transpose(1, 2)
