"""Stand-ins for whatever changes everyone's typing at a site: its layout, its logger, its link.

A change that one person has is a sign of who they are, and a network learns to read it so. Each
change here is shared by all the people of a site, whose impostors come from that site alone.
"""

import math
from collections.abc import Callable
from string import ascii_uppercase

import torch
from torch import Tensor

from keygait.research.training.rhythm.crops import Typing, press_times, timed
from keygait.research.training.rhythm.rhythm_recipe import ChangeName, Sites

_CODES = 256
_LETTERS = [ord(letter) for letter in ascii_uppercase]
# Other layouts also put letters on these keys.
_OTHER_LETTER_KEYS = [186, 188, 190, 219, 221, 222]
_OTHER_KEYS = [8, 16, 32, 49, 50, 51, 97, 113, 191, 226]


def site_numbers(people: int, sites: Sites, device: torch.device) -> Tensor:
    """Each person's site. The first people are at site 0, which changes nothing."""
    places = torch.arange(people, device=device) - (people - sites.count * sites.people)
    return (places // sites.people + 1).clamp(min=0)


def at_sites(typing: Typing, sites: Sites) -> tuple[Typing, Tensor]:
    """Typing [person, visit, keystroke] as the sites record it, and each site's caution."""
    sizes = [len(typing.codes) - sites.count * sites.people, *[sites.people] * sites.count]
    groups = list(map(Typing, *(torch.split(part, sizes) for part in typing)))
    cautions = [0.0]
    for site in range(1, len(groups)):
        drawn = _draw_changes(sites)
        for name, change in _CHANGES.items():
            groups[site] = change(groups[site]) if name in drawn else groups[site]
        cautions.append(max(sites.changes[name].caution for name in drawn))
    return Typing(*map(torch.cat, zip(*groups, strict=True))), typing.gaps.new_tensor(cautions)


def _draw_changes(sites: Sites) -> list[ChangeName]:
    names = list(sites.changes)
    weights = torch.tensor([change.weight for change in sites.changes.values()])
    count = min(1 + (_draw() < sites.combined), len(names))
    return [names[place] for place in torch.multinomial(weights, count).tolist()]


def _other_layout(typing: Typing) -> Typing:
    """Some or all of the letters change places."""
    others = _OTHER_LETTER_KEYS * (_draw() < 0.4) + _OTHER_KEYS * (_draw() < 0.2)
    keys = torch.tensor(_LETTERS + others)
    moved = keys[torch.rand(len(keys)) < _draw(0.25, 1.8)]
    return _relabelled(typing, moved, moved[torch.randperm(len(moved))])


def _merged_keys(typing: Typing) -> Typing:
    """Some of the keys are reported as a few others."""
    keys = torch.tensor(_LETTERS + _OTHER_KEYS * (_draw() < 0.5))
    merged = keys[torch.rand(len(keys)) < _draw(0.2, 1.0)]
    targets = keys[torch.randperm(len(keys))[: round(_draw_scale(1, 12))]]
    return _relabelled(typing, merged, targets[torch.randint(len(targets), merged.shape)])


def _relabelled(typing: Typing, old: Tensor, new: Tensor) -> Typing:
    labels = torch.arange(_CODES).index_put((old,), new).to(typing.codes.device)
    return typing._replace(codes=labels[typing.codes])


def _out_of_step(typing: Typing) -> Typing:
    """Each key stands beside the times of a neighbour."""
    rows = (-2, -1, -1, 1, 1, 2)[int(_draw(0, 6))]
    return typing._replace(codes=typing.codes.roll(rows, 2))


def _jitter(typing: Typing) -> Typing:
    """Every event is late by a time of its own, so presses may change places."""
    spread, long_tailed = _draw_scale(10, 70), _draw() < 0.6

    def late(times: Tensor) -> Tensor:
        even = torch.rand_like(times)
        return times + spread * (-(-even).log1p() if long_tailed else even * math.sqrt(12))

    press = press_times(typing)
    release = late(press + typing.holds)
    press, order = late(press).sort(2)
    typing = typing._replace(codes=typing.codes.gather(2, order))
    return timed(typing, press, release.gather(2, order))


def _made_up_times(typing: Typing) -> Typing:
    """The holds, or less often the gaps, are random numbers that owe nothing to the person."""
    holds, gaps, _ = typing
    noise = torch.rand_like(gaps) * 2 - 1 if _draw() < 0.6 else torch.randn_like(gaps) / 2
    noise = _draw_scale(0.08, 0.9) * noise
    factors = 1 + noise if _draw() < 0.6 else noise.exp()
    if _draw() < 0.85:
        return typing._replace(holds=_draw(30, 170) * factors + 0 * holds)
    return typing._replace(gaps=_draw_scale(80, 400) * factors.abs() + 0 * gaps)


def _derived_holds(typing: Typing) -> Typing:
    """Each release is put part of the way to the next press, up to a limit."""
    holds = typing.gaps.roll(-1, 2) * _draw(0.25, 0.9)
    return typing._replace(holds=holds.clamp(max=_draw_scale(100, 5000)) + 0 * typing.holds)


def _other_scale(typing: Typing) -> Typing:
    """A keyboard that lets go early or late, or a task that is quick or slow."""
    factor = _draw_scale(1.4, 2.4) if _draw() < 0.7 else _draw_scale(0.5, 0.7)
    which = _draw()
    holds = typing.holds * factor if which < 0.7 else typing.holds
    return typing._replace(holds=holds, gaps=typing.gaps * factor if which > 0.4 else typing.gaps)


def _lost(typing: Typing) -> Typing:
    """Some of the releases, or of the key codes, never arrive."""
    lost = torch.rand_like(typing.gaps) < _draw(0.1, 0.8)
    if _draw() < 0.7:
        return typing._replace(holds=typing.holds.masked_fill(lost, torch.nan))
    return typing._replace(codes=typing.codes.masked_fill(lost, 0))


# In the order in which they would happen.
_CHANGES: dict[ChangeName, Callable[[Typing], Typing]] = {
    "layout": _other_layout,
    "merged_keys": _merged_keys,
    "out_of_step": _out_of_step,
    "scale": _other_scale,
    "made_up": _made_up_times,
    "derived_holds": _derived_holds,
    "jitter": _jitter,
    "lost": _lost,
}


def _draw(low: float = 0.0, high: float = 1.0) -> float:
    return low + (high - low) * torch.rand(()).item()


def _draw_scale(low: float, high: float) -> float:
    return math.exp(_draw(math.log(low), math.log(high)))
