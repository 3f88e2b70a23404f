"""Pair key-down and key-up events into keystrokes.

The recorder's `pairing.js` does the same in a browser, and `tests/keystrokes/event_cases.json`
holds the two to the same results.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import compress, pairwise
from statistics import median_high
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from keygait.keystrokes import keycodes
from keygait.keystrokes.injected import injected
from keygait.keystrokes.keycodes import ALT_GRAPH, BACKSPACE, CAPS_LOCK, COMPOSING, META, UNKNOWN
from keygait.keystrokes.quality import TOUCH_HOLD_MS, has_touch_holds
from keygait.keystrokes.sample import Device, InvalidSampleError, Sample

Kind = Literal["down", "up", "input", "compose", "composition_start", "blur"]

# Events this close together come from one movement of a finger.
_INSTANT_MS = 10
_DOUBLED_MS = 20
_TEXT_DELAY_MS = 100
_LONGEST_HOLD_MS = 1100
# The places of presses that name no key: from an on-screen keyboard, and from an input method.
_ON_SCREEN = "unidentified"
_INPUT_METHOD = "process"
_SIGNS = {*range(48, 58), *range(186, 193), *range(219, 223)}
_LETTERS = range(65, 91)


@dataclass(frozen=True, slots=True, repr=False)
class Event:
    """What a browser or a key logger reports. The fields follow `KeyboardEvent` and `InputEvent`.

    `key` is a `keyCode`. `place` names the physical key, as `KeyboardEvent.code` does, and is the
    same going down and coming up. `repeat` is `None` where the recorder does not say. `text` is
    what an input event inserts, or the whole word being composed, and a backspace for a deletion.
    """

    kind: Kind
    time_ms: float
    key: int = UNKNOWN
    place: str = ""
    repeat: bool | None = None
    text: str = ""


@dataclass(slots=True, eq=False, repr=False)
class _Stroke:
    press: float
    key: int
    # `None` for a keystroke that is known only from a change to the text.
    place: str | None
    last_down: float
    tapped: bool
    release: float | None = None
    composed: bool = False
    wrote: bool = False
    dropped: bool = False

    @property
    def unnamed(self) -> bool:
        return self.place in (_ON_SCREEN, _INPUT_METHOD)


def place_of(name: str, code: str, keycode: str, scancode: str = "") -> str:
    """`Event.place` from a log's `key`, `code`, `keyCode` and scan code, each "" if absent.

    >>> place_of("a", "KeyA", "65"), place_of("Process", "", "229"), place_of("Ö", "", "0")
    ('KeyA', 'process', 'ö')
    """
    code, name = code.strip(), name.lower()
    if code != "Unidentified" and not re.fullmatch(r"[\d.]*", code):
        return code
    if scancode:
        return f"scan {scancode}"
    if re.fullmatch(rf"\s*{COMPOSING}(\.0*)?\s*", keycode):
        return _INPUT_METHOD if name == _INPUT_METHOD else _ON_SCREEN
    # A key that has a keyCode needs no other place. Any other is known by its name.
    is_number = len(name) > 1 and re.fullmatch(r"[\d.\s]+", name)
    has_code = re.search("[1-9]", keycode + code) or is_number or keycodes.key_code(name)
    return "" if has_code or name == "unknown" else name


def pair_events(events: Iterable[Event], device: Device | None = None) -> Sample:
    """The keystrokes behind events in any order. Without `device`, the events tell it.

    >>> pair_events([Event("down", 0, 84), Event("down", 60, 72), Event("up", 90, 84)]).release_ms
    [90.0, None]
    """
    ordered = list(events)
    # A change to the text can bear a later time than the next key, so a sound order is kept.
    times = [event.time_ms for event in ordered if event.kind in ("down", "up")]
    if not times or times != sorted(times):
        ordered.sort(key=lambda event: event.time_ms)
    pairing = _Pairing(has_releases=any(event.kind == "up" for event in ordered))
    for event in ordered:
        pairing.add(event)
    strokes = [stroke for stroke in pairing.strokes if not stroke.dropped]
    if not strokes:
        raise InvalidSampleError("not enough typing: the events hold no key press")
    press, release, codes = np.array([(s.press, s.release, s.key) for s in strokes], float).T
    strokes = list(compress(strokes, ~injected(press, release, codes)))
    touch = _is_touch(strokes)
    return Sample(
        [stroke.press for stroke in strokes],
        # The release of a key with no name cannot be told from its neighbour's.
        [None if touch or stroke.unnamed else stroke.release for stroke in strokes],
        [stroke.key for stroke in strokes],
        device or ("touch" if touch else "physical"),
    )


def second_keydowns(
    press: NDArray[np.float64], release: NDArray[np.float64], codes: NDArray[Any]
) -> NDArray[np.bool_]:
    """Which rows of a log, in press order, are an Android keyboard repeating the tap before."""
    doubled = np.zeros(len(press), np.bool_)
    unnamed = codes == COMPOSING
    doubled[1:] = unnamed[1:] & unnamed[:-1] & _is_doubled(press[:-1], release[:-1], press[1:])
    return doubled


def _is_doubled(last_down: Any, release: Any, press: Any) -> Any:
    """One tap on Android can send several keydowns: one ends the word, one adds the space."""
    gap = press - last_down
    return (gap < _DOUBLED_MS) | ((gap < TOUCH_HOLD_MS) & (press - release < _INSTANT_MS))


class _Pairing:
    def __init__(self, has_releases: bool) -> None:
        self.strokes: list[_Stroke] = []
        self._has_releases = has_releases
        self._down: dict[str, _Stroke] = {}
        self._last_down = ("", 0.0)
        self._shortcut: list[_Stroke] | None = None
        self._composed = ""

    def add(self, event: Event) -> None:
        key = int(keycodes.CANONICAL[event.key])
        place = event.place or (f"key {key}" if key else _ON_SCREEN)
        match event.kind:
            case "down":
                if not self._is_repeat(event, place):
                    self._press(event.time_ms, key, place)
                self._last_down = place, event.time_ms
            case "up":
                self._release(event.time_ms, key, place)
            case "input" | "compose":
                self._change_text(event)
            case "composition_start":
                self._composed = event.text
            case "blur":
                # The releases go to another window. An input method's may never have been coming.
                for stroke in self._down.values():
                    stroke.dropped |= not stroke.composed
                self._end_shortcut()

    def _is_repeat(self, event: Event, place: str) -> bool:
        if event.repeat is not None:
            return event.repeat
        # Only the key pressed last repeats; any other second press follows a lost release.
        last_place, last_time = self._last_down
        held = self._down.get(place) if self._has_releases and place == last_place else None
        recent = event.time_ms - last_time < _LONGEST_HOLD_MS
        return held is not None and recent and not (held.unnamed or held.composed)

    def _press(self, time: float, key: int, place: str) -> None:
        stroke = _Stroke(time, key, place, last_down=time, tapped=place == _ON_SCREEN)
        last = self.strokes[-1] if self.strokes else None
        if last and stroke.unnamed and last.place == place:
            release = np.nan if last.release is None else last.release
            if _is_doubled(last.last_down, release, time):
                last.last_down = time
                self._down[place] = last
                return
        # An on-screen keyboard releases each key before the next. An input method may release none.
        if stroke.unnamed and self._has_releases and place in self._down:
            self._down[place].tapped = False
        if last and time - last.press < _INSTANT_MS:
            # Windows sends a false Ctrl before AltGr, and Safari a composition before its press.
            if (place == "AltRight" or key == ALT_GRAPH) and last.key == keycodes.CONTROL:
                last.dropped = True
            elif last.place is None:
                last.dropped, stroke.composed, stroke.key = True, True, key or last.key
        self.strokes.append(stroke)
        if key == META:
            self._shortcut = []
        elif self._shortcut is not None:
            self._shortcut.append(stroke)
        # On macOS, Caps Lock is down for as long as its light is on.
        if key != CAPS_LOCK:
            self._down[place] = stroke

    def _release(self, time: float, key: int, place: str) -> None:
        if place not in self._down:
            place = self._renamed(time, key, place)
        if stroke := self._down.pop(place, None):
            stroke.release = time
            if stroke.key == META:
                self._end_shortcut()

    def _renamed(self, time: float, key: int, place: str) -> str:
        """Firefox, resisting fingerprinting, names a key by its character, which Shift changes."""
        if key in _LETTERS or _is_sign(key, place):
            for other, stroke in reversed(self._down.items()):
                recent = time - stroke.press < _LONGEST_HOLD_MS
                if recent and _is_sign(stroke.key, other) and not stroke.composed:
                    return other
        return place

    def _end_shortcut(self) -> None:
        # macOS sends no release while Meta is down.
        for stroke in self._shortcut or ():
            stroke.dropped = True
        self._shortcut = None
        self._down.clear()

    def _change_text(self, event: Event) -> None:
        """On-screen keyboards name no key, so it is read from a change of one letter."""
        composing = event.kind == "compose"
        before, after = self._composed if composing else "", event.text
        if composing:
            self._composed = after
        cause = self._cause(event.time_ms)
        if cause:
            cause.composed |= composing
            # Android sends a keydown for a swiped or suggested word too.
            cause.dropped |= cause.tapped and not before and len(after) > 1
        if before and after == before[:-1]:
            key = BACKSPACE
        elif after and after[:-1] == before:
            key = keycodes.key_code(after[-1]) or UNKNOWN
        else:
            return
        if cause and cause.unnamed:
            cause.key, cause.wrote = cause.key or key, True
        elif composing and not cause and not self._down:
            time = event.time_ms
            self.strokes.append(_Stroke(time, key, None, time, tapped=True, composed=True))

    def _cause(self, time: float) -> _Stroke | None:
        """The latest keystroke, if a change to the text at this time can be its doing."""
        if not self.strokes:
            return None
        last = self.strokes[-1]
        awaits_text = last.unnamed and not last.wrote and time - last.press < _TEXT_DELAY_MS
        return last if awaits_text or self._down.get(last.place or "") is last else None


def _is_sign(key: int, place: str) -> bool:
    """Whether the key writes a digit, a sign or a character that US keyboards lack."""
    return key in _SIGNS or len(place) == 1


def _is_touch(strokes: list[_Stroke]) -> bool:
    if 2 * sum(stroke.tapped for stroke in strokes) > len(strokes):
        return True
    # iOS names its on-screen keys, but releases them sooner than a finger can.
    holds = [stroke.release - stroke.press for stroke in strokes if stroke.release is not None]
    if not (has_touch_holds(holds) or max(holds, default=np.inf) < TOUCH_HOLD_MS):
        return False
    # A script shrinks the gaps too, and so do seconds given as milliseconds.
    gaps = [later.press - earlier.press for earlier, later in pairwise(strokes)]
    return not gaps or median_high(gaps) >= TOUCH_HOLD_MS
