"""Stand-ins for other people, days, keyboards, clocks and browsers."""

import torch
from torch import Tensor

from keygait.keystrokes.features import SHIFT
from keygait.research.training.rhythm.crops import Typing, press_times, timed
from keygait.research.training.rhythm.rhythm_recipe import Augment, Habits, Sites
from keygait.research.training.rhythm.sites import at_sites

_CODES = 256
_TICKS_MS = (4.0, 1000 / 60)
# How often a person's two visits are recorded differently, as after a change of browser.
_MIXED = 0.15
# A digit, a bracket and a key of a national layout: one code for each kind that essays lack.
_RARE_CODES = (49, 219, 226)


def augment(typing: Typing, settings: Augment, sites: Sites) -> tuple[Typing, Tensor]:
    """Changed typing [person, visit, keystroke], and the caution that each site calls for."""
    typing = _slow_down(typing, settings.slow)
    typing = _change_habits(typing, settings.person, visits=1)
    typing = _change_habits(typing, settings.visit, visits=2)
    if settings.rare_keys:
        typing = _relabel(typing, settings.rare_keys)
    typing, cautions = at_sites(_hide(typing, settings), sites)
    return _record(typing, settings), cautions


def _slow_down(typing: Typing, share: float) -> Typing:
    """Essay writers are young and quick; the elderly and people on glass are not."""
    holds, gaps, codes = typing
    slow = _uniform(gaps, 1) < share
    tempo = 1 + 1.5 * _uniform(gaps, 1)
    search = 150 * _uniform(gaps, 1) * (0.3 * torch.randn_like(gaps)).exp()
    held = holds * (0.25 * _normal(gaps, 1)).exp()
    return Typing(held.where(slow, holds), (gaps * tempo + search).where(slow, gaps), codes)


def _change_habits(typing: Typing, habits: Habits, visits: int) -> Typing:
    holds, gaps, codes = typing

    def by_key() -> Tensor:
        return _normal(gaps, visits, _CODES).expand(-1, 2, -1).gather(2, codes)

    holds = holds * (habits.hold_scale * _normal(gaps, visits)).exp()
    holds = holds + habits.hold_ms * _normal(gaps, visits) + habits.key_hold_ms * by_key()
    gaps = gaps * (habits.tempo * _normal(gaps, visits) + habits.key_tempo * by_key()).exp()
    return Typing(holds, gaps, codes)


def _relabel(typing: Typing, share: float) -> Typing:
    """Pass off some or all of a person's keys as rare ones, which otherwise mislead the network."""
    holds, gaps, codes = typing
    extent = (1.3 * _uniform(gaps, 1)) * (_uniform(gaps, 1) < share)
    chosen = torch.rand(len(codes), 1, _CODES, device=codes.device) < extent
    kinds = torch.randint_like(chosen, len(_RARE_CODES), dtype=torch.long) * (extent < 1)
    rare = codes.new_tensor(_RARE_CODES)[kinds]
    labels = rare.where(chosen, torch.arange(_CODES, device=codes.device))
    relabelled = labels.expand(-1, 2, -1).gather(2, codes)
    return Typing(holds, gaps, codes.where(codes == SHIFT, relabelled))


def _hide(typing: Typing, settings: Augment) -> Typing:
    """Holds too short to use count as missing, so this covers phones' near-zero holds too."""
    holds, gaps, codes = typing

    def draw() -> Tensor:
        return _uniform(gaps, 2).where(_uniform(gaps, 1) < _MIXED, _uniform(gaps, 1))

    no_keys = draw() < settings.no_keys
    # Without its code, Shift's hold cannot be ignored. Where none was recorded, make one up.
    shift_holds = gaps.roll(-1, 2) + holds.roll(-1, 2) * (0.2 + _uniform(gaps, 1))
    unrecorded = no_keys & (codes == SHIFT) & holds.isnan() & (_uniform(gaps, 1) < 0.8)
    holds = shift_holds.where(unrecorded, holds)
    no_holds = draw() < settings.no_holds
    return Typing(holds.masked_fill(no_holds, torch.nan), gaps, codes.masked_fill(no_keys, 0))


def _record(typing: Typing, settings: Augment) -> Typing:
    gaps, press = typing.gaps, press_times(typing)
    tick = _TICKS_MS[0] + (_TICKS_MS[1] - _TICKS_MS[0]) * (1.3 * _uniform(gaps, 2)).clamp(max=1)
    coarse = _uniform(gaps, 2) < settings.coarse_clock

    def read(times: Tensor) -> Tensor:
        times = times + settings.noise_ms * torch.randn_like(times)
        return ((times / tick).floor() * tick).where(coarse, times)

    return timed(typing, read(press), read(press + typing.holds))


def _uniform(like: Tensor, visits: int) -> Tensor:
    return torch.rand(len(like), visits, 1, device=like.device)


def _normal(like: Tensor, visits: int, count: int = 1) -> Tensor:
    return torch.randn(len(like), visits, count, device=like.device)
