"""The fixed-text network: it compares an entry with enrolled ones, position by position."""

import torch
from torch import Tensor, nn

from keygait.research.networks.rhythm import Block

# Hold, gap between presses, flight, and gap between releases.
_CHANNELS = 4
_FEATURES = 12 * _CHANNELS
_SIZES = 3
_LONGEST_MS = 5000
# Training sees no longer text, so a longer one counts as this long.
LONGEST_TEXT = 32
# Each enrolled entry weighs this much of the next, in the mean that follows a person's progress.
_FADING = 0.6


class FixedTextNetwork(nn.Module):
    """Gives the log odds that an entry is by the person who typed the enrolled ones.

    It sees no key, and works for any length of text and any number of enrolled entries.
    """

    def __init__(self, width: int, hidden: int, blocks: int) -> None:
        super().__init__()
        self.features = nn.Linear(_FEATURES, width)
        self.sizes = nn.Linear(_SIZES, width, bias=False)
        self.blocks = nn.ModuleList(Block(width, hidden) for _ in range(blocks))
        self.head = nn.Sequential(nn.Linear(width, hidden), nn.SiLU(), nn.Linear(hidden, 1))

    def forward(self, enrolled: Tensor, probes: Tensor) -> Tensor:
        """Scores [template, probe].

        `enrolled` is [template, entry, position, 2], oldest entry first, and `probes` is
        [template, probe, position, 2]. The last axis holds a key's hold and the gap to the next
        press, in milliseconds, with NaN for what is unknown.
        """
        with torch.autocast(probes.device.type, enabled=False):
            features = _compare(_channels(enrolled), _channels(probes))
            ones = torch.ones_like(enrolled[0, :, :, 0])
            entries, length = ones[:, 0].sum(), ones[0].sum().clamp(max=LONGEST_TEXT)
            sizes = torch.stack([entries.log() - 1.5, 1 / entries, 2 * (length / 14).log()])
        tokens = self.features(features.flatten(0, 1)) + self.sizes(sizes)
        for block in self.blocks:
            tokens = block(tokens, None)
        with torch.autocast(probes.device.type, enabled=False):
            scores: Tensor = 4 * self.head(tokens.float().mean(1))
        return scores.reshape(probes.shape[0], -1)


def _channels(entries: Tensor) -> Tensor:
    """Times on scales where a person's own variation is about alike for every key."""
    holds, gaps = entries.clamp(max=_LONGEST_MS).unbind(3)
    flights = gaps - holds
    release_gaps = flights + torch.cat([holds[..., 1:], holds[..., :1]], 2)
    channels = [
        ((holds + 20).log() - 4.8) * 4,
        ((gaps + 40).log() - 5.5) * 2.5,
        _asinh(flights / 80) * 1.3 - 1.3,
        _asinh(release_gaps / 80) * 1.8 - 2.8,
    ]
    return torch.stack(channels, 3)


def _compare(enrolled: Tensor, probes: Tensor) -> Tensor:
    """Features [template, probe, position, 48], zero where either side lacks the time."""
    known = ~enrolled.isnan()
    counts = known.sum(1, keepdim=True)
    # Unknown times sort last, and are never the nearest.
    distant = enrolled.masked_fill(~known, 1e3)
    ordered = distant.sort(1).values
    middles = (counts - 1).clamp(min=0) // 2, counts // 2
    median = (ordered.gather(1, middles[0]) + ordered.gather(1, middles[1])) / 2
    deviations = (distant - median) * known
    spread = _mean(deviations.abs().clamp(max=2), known, 1)
    recency = _FADING ** -torch.ones_like(enrolled[:1, :, :1, :1]).cumsum(1)
    progress = _mean(deviations.clamp(-2, 2), known * recency, 1)

    both = ~probes.isnan() & (counts > 0)
    probes = probes.masked_fill(~both, 0)
    change = (probes - median) * both
    own_change = change - _mean(change.clamp(-1.5, 1.5), both, 2)
    nearest = (probes[:, :, None] - distant[:, None]).abs().amin(2)
    usual_spread = (spread + _mean(spread, both, 2)) / 2 + 0.1 + 0.3 / counts.clamp(min=1)
    features = [
        median,
        median - _mean(median, both, 2),
        3 * spread,
        3 * progress,
        change,
        change.abs(),
        own_change,
        own_change.abs(),
        _asinh(change.abs() / usual_spread),
        (change - progress).abs(),
        (nearest + 0.05).log() + 1.5,
    ]
    return torch.cat([*(feature * both for feature in features), (~both).float()], 3)


def _mean(values: Tensor, weights: Tensor, axis: int) -> Tensor:
    weights = weights.float()
    return (values * weights).sum(axis, keepdim=True) / (weights.sum(axis, keepdim=True) + 1e-6)


def _asinh(values: Tensor) -> Tensor:
    # The exporter has no asinh. Without the sign, large negative values would cancel to log(0).
    return values.sign() * (values.abs() + (values * values + 1).sqrt()).log()
