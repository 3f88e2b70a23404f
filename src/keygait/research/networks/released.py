"""The network that the Transformer paper's authors released, laid out for speed.

Tensors here are [width, token, batch]. With 5 tokens and heads 1 to 5 wide, the batch is the only
long axis; putting it last lets every operation run along it, and makes every linear map a
single matrix product. benchmarks/training_throughput.py measures what that gains over torch's
usual layers.
"""

import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from keygait.research.networks.transformer import FEATURES, KERNELS, SIZE, RangeEncoding

_MOMENTUM = 0.1
# A CPU attends to a batch in pieces of this many products, which stay in its cache.
_CACHED_PRODUCTS = 800_000


class Dropout(nn.Dropout):
    """Dropout that on a CPU draws 16 bits a value in bulk. torch draws 64, one at a time."""

    def forward(self, input: Tensor) -> Tensor:
        if not (self.training and self.p and input.is_cpu) or torch.compiler.is_compiling():
            return super().forward(input)
        source = np.random.SFC64(int(torch.randint(2**62, ())))
        draws = source.random_raw(input.numel() // 4 + 1).view(np.uint16)[: input.numel()]
        mask = (draws >= round(self.p * 2**16)) * np.float32(1 / (1 - self.p))
        return input * torch.from_numpy(mask).view(input.shape).to(input.dtype)


class Linear(nn.Linear):
    """A linear map of the width."""

    def forward(self, input: Tensor) -> Tensor:
        mapped = torch.addmm(self.bias[:, None], self.weight, input.flatten(1))
        return mapped.view(self.out_features, input.shape[1], -1)


class Norm(nn.Module):
    """Layer norm over the width. Unlike torch's, it divides by the sample standard deviation."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.ones(width))
        self.bias = nn.Parameter(torch.zeros(width))

    def forward(self, x: Tensor) -> Tensor:
        centred = x - x.mean(0)
        deviation = ((centred * centred).sum(0) / (len(self.weight) - 1)).sqrt()
        scaled = centred * (deviation + 1e-6).reciprocal()
        return scaled * self.weight[:, None, None] + self.bias[:, None, None]


class Attention(nn.Module):
    """Multi-head self-attention, with dropout on its weights."""

    def __init__(self, width: int, tokens: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.shape = (heads, width // heads, tokens)
        self.inward = Linear(width, 3 * width)
        self.outward = Linear(width, width)
        self.dropout = Dropout(dropout)

    def forward(self, x: Tensor) -> Tensor:
        heads, depth, tokens = self.shape
        parts = self.inward(x).view(3, *self.shape, -1)
        if self.training and x.is_cpu and not torch.compiler.is_compiling():
            samples = max(1, _CACHED_PRODUCTS // (heads * depth * tokens**2))
            mixed = torch.cat([self._attend(piece) for piece in parts.split(samples, 4)], 3)
        else:
            mixed = self._attend(parts)
        result: Tensor = self.outward(mixed.reshape(heads * depth, tokens, -1))
        return result

    def _attend(self, parts: Tensor) -> Tensor:
        depth = self.shape[1]
        queries, keys, values = parts.unbind()
        # [head, depth, key, query, batch]
        products = (queries / math.sqrt(depth))[:, :, None] * keys[:, :, :, None]
        scores = products if depth == 1 else products.sum(1, keepdim=True)
        weights: Tensor = self.dropout(scores.softmax(2))
        return (weights * values[:, :, :, None]).sum(2)


class MultiScaleCnn(nn.Module):
    """The mean of three convolutions along the tokens, which share one batch norm."""

    def __init__(self, width: int, tokens: int, dropout: float) -> None:
        super().__init__()
        self.width, self.tokens = width, tokens
        self.convolutions = nn.ModuleList(
            nn.Conv2d(width, width, (size, 1), padding=(size // 2, 0)) for size in KERNELS
        )
        self.norm = nn.BatchNorm1d(width)
        self.dropout = Dropout(dropout)

    def forward(self, x: Tensor) -> Tensor:
        active: Tensor = self.dropout(self._share_norm(self._convolve(x))).relu()
        return active.view(len(KERNELS), self.width, self.tokens, -1).sum(0) / len(KERNELS)

    def _convolve(self, x: Tensor) -> Tensor:
        """[1, scale * width, token * batch]"""
        # The whole batch is one image, of tokens by samples.
        return torch.cat([scale(x[None]) for scale in self.convolutions], 1).flatten(2)

    def _share_norm(self, scales: Tensor) -> Tensor:
        """In training each scale has its own statistics, and all feed one running average."""
        norm = self.norm
        assert norm.running_mean is not None
        assert norm.running_var is not None
        parts = (norm.running_mean, norm.running_var, norm.weight, norm.bias)
        means, variances, weight, bias = (part.repeat(len(KERNELS)) for part in parts)
        result = functional.batch_norm(scales, means, variances, weight, bias, self.training, 1.0)
        if self.training:
            for scale in range(len(KERNELS)):
                norm.running_mean.lerp_(means.view(-1, self.width)[scale], _MOMENTUM)
                norm.running_var.lerp_(variances.view(-1, self.width)[scale], _MOMENTUM)
        return result


class Layer(nn.Module):
    """Attention, then the CNN, with a norm before each."""

    # Asks training to compile this class once, instead of the whole network.
    repeated = True

    def __init__(self, width: int, tokens: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.attention = Attention(width, tokens, heads, dropout)
        self.cnn = MultiScaleCnn(width, tokens, dropout)
        self.attention_norm, self.cnn_norm = Norm(width), Norm(width)
        self.dropout = Dropout(dropout)

    def forward(self, x: Tensor) -> Tensor:
        for part, norm in ((self.attention, self.attention_norm), (self.cnn, self.cnn_norm)):
            x = x + self.dropout(part(norm(x)))
        return x


class Branch(nn.Module):
    """A range encoding and a stack of layers, from and to [batch, width, token]."""

    def __init__(self, width: int, tokens: int, layers: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.encoding = RangeEncoding(width, tokens)
        self.layers = nn.Sequential(*(Layer(width, tokens, heads, dropout) for _ in range(layers)))
        self.norm = Norm(width)

    def forward(self, x: Tensor) -> Tensor:
        encoded = x.permute(1, 2, 0).contiguous() + self.encoding().T[:, :, None]
        result: Tensor = self.norm(self.layers(encoded))
        return result.permute(2, 0, 1)


class ReleasedTransformer(nn.Module):
    """Features [batch, length, 5] to the 64 values that the authors pass through a sigmoid.

    `dropout` replaces the authors' rates.
    """

    def __init__(self, length: int, layers: int = 10, dropout: float | None = None) -> None:
        super().__init__()
        self.length = length
        inner, last = (0.1, 0.5) if dropout is None else (dropout, dropout)
        self.horizontal = Branch(length, FEATURES, layers, heads=10, dropout=inner)
        self.vertical = Branch(FEATURES, length, layers=1, heads=5, dropout=inner)
        # Each branch's two convolutions span all of its tokens, so they are one linear map.
        self.horizontal_filters = nn.Linear(length * FEATURES, 2 * 128)
        self.vertical_filters = nn.Linear(length * FEATURES, 2 * 32)
        self.dropout = Dropout(last)
        self.dense = nn.Linear(2 * (128 + 32), SIZE)

    def forward(self, features: Tensor) -> Tensor:
        # The release refills the matrix where the paper transposes it.
        refilled = features.reshape(-1, FEATURES, self.length)
        filtered = [
            self.horizontal_filters(self.horizontal(refilled.transpose(1, 2)).flatten(1)),
            self.vertical_filters(self.vertical(refilled).flatten(1)),
        ]
        logits: Tensor = self.dense(self.dropout(torch.cat(filtered, 1).relu()))
        return logits
