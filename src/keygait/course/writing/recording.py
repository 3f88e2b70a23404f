"""Join a text's saves into one recording, keeping only what the server can bear out."""

import re
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np

from keygait.course.records import Change, Piece, Point, Save
from keygait.course.store import Records
from keygait.course.writing import clock
from keygait.course.writing.versions import apply, as_text, history
from keygait.errors import KeygaitError
from keygait.keystrokes.edits import COPIES, ORIGINS, utf16_length
from keygait.keystrokes.sample import MAX_KEYSTROKES, Device, Sample

# No text holds this unit, so it can stand for one that an edit inserts.
_ANY_UNIT = b"\xff\xff"
_LATE_MS = 5 * 60_000
# A key that is still down goes into the next piece.
_NEAR_KEYS = 5
# A touch can write a whole word.
_MOST_A_KEYSTROKE = {"physical": 2, "touch": 20}


@dataclass
class Checks:
    """What the server could not bear out, in characters, keystrokes and milliseconds."""

    unrecorded: int = 0
    excused: int = 0
    ahead_ms: float = 0
    late_keystrokes: int = 0
    after_closing: int = 0
    keystrokes: int = 0
    typed: int = 0
    typeable: int = 0
    letter_pairs: int = 0
    unspelled_pairs: int = 0


@dataclass
class Written:
    """`sample` is None if nothing could be made of the recording."""

    text: str
    sample: Sample | None
    checks: Checks


def rebuild(db: Records, point: Point | None, *, supervised: bool = False) -> Written:
    """A `supervised` recording holds no edits, and no keys that came after the closing."""
    joined = _Joined()
    for run, saves in history(db, point):
        starts, ahead = clock.starts(run, saves)
        joined.checks.ahead_ms += ahead
        joined.begin_run()
        for save, start in zip(saves, starts, strict=True):
            joined.add(save, start)
        joined.add_unrecorded()
    return Written(as_text(joined.text), joined.sample(supervised), joined.checks)


@dataclass
class _Joined:
    text: bytearray = field(default_factory=bytearray)
    checks: Checks = field(default_factory=Checks)
    keystrokes: list[tuple[float, float | None, int | None, Device]] = field(default_factory=list)
    edits: list[dict[str, Any]] = field(default_factory=list)
    sittings: list[dict[str, Any]] = field(default_factory=list)
    # For each edit that the recorder counted, its index in `edits` if it was kept.
    _places: list[int | None] = field(default_factory=list)
    # The changes that no piece has accounted for yet, and the text before them.
    _pending: list[tuple[Change, float, bool]] = field(default_factory=list)
    _before: bytes = b""
    # For each piece of plain typing, the range of its keystrokes and the text that it added.
    _typed: list[tuple[int, int, str]] = field(default_factory=list)
    _last_ms: float = 0
    _push_ms: float = 0

    def begin_run(self) -> None:
        self._push_ms = 0

    def add(self, save: Save, start: float) -> None:
        for entry in save.entries:
            if isinstance(entry, Piece):
                self._add_piece(entry, save, start)
            elif entry:
                apply(self.text, entry)
                self._pending.append((entry, start + (save.sent_ms or 0), save.recorded))
                self.checks.after_closing += len(entry[2]) * save.after_closing

    def add_unrecorded(self) -> None:
        """Enter the pending changes as of unknown origin, or as given if recording was off."""
        last: dict[str, Any] = {}
        for (position, deleted, text), at_ms, recorded in self._pending:
            inserted = utf16_length(text)
            self.checks.unrecorded += inserted * recorded
            self.checks.excused += inserted * (not recorded)
            origin = "unknown" if recorded else "given"
            follows = last and position == last["position"] + last["inserted"]
            if follows and not deleted and origin == last["origin"]:
                last["inserted"] += inserted
                continue
            last = {"position": position, "deleted": deleted, "inserted": inserted}
            last |= {"at_ms": max(at_ms, self._last_ms), "origin": origin}
            self.edits.append(last)
        self._pending, self._before = [], bytes(self.text)

    def _add_piece(self, piece: Piece, save: Save, start: float) -> None:
        if piece.press_ms:
            # Runs follow one another, whatever their clocks say.
            self._push_ms = max(self._push_ms, self._last_ms - start - min(piece.press_ms))
        start += self._push_ms
        if piece.press_ms and not save.after_closing:
            self._add_keystrokes(piece, start, save.arrived_at * 1000)
        if not self._fits(piece):
            self._places += [None] * len(piece.edits)
            self.add_unrecorded()
            return
        for edit in piece.edits:
            kept = edit.model_dump(exclude={"source"}) | {"at_ms": edit.at_ms + start}
            self._places.append(len(self.edits))
            if edit.origin in COPIES and edit.source and edit.source[0] < len(self._places):
                if (place := self._places[-1 - edit.source[0]]) is not None:
                    kept["source"] = [len(self.edits) - place, edit.source[1]]
            elif edit.origin == "given" or edit.origin not in ORIGINS:
                # Given text counts against nobody, so only the server may call a text so.
                kept["origin"] = "unknown"
                self.checks.unrecorded += edit.inserted
            self.checks.typed += max(0, edit.inserted - edit.deleted) * (edit.origin == "typed")
            self.edits.append(kept)
        if piece.edits and all(edit.origin == "typed" for edit in piece.edits):
            letters = "".join(change[2] for change, _, _ in self._pending)
            last = len(self.keystrokes)
            self._typed.append((last - len(piece.press_ms), last, letters))
        self._pending, self._before = [], bytes(self.text)

    def _add_keystrokes(self, piece: Piece, start: float, arrived_ms: float) -> None:
        presses = [start + press for press in piece.press_ms]
        releases = [None if time is None else start + time for time in piece.release_ms]
        if not self.sittings or self.sittings[-1]["device"] != piece.device:
            self.sittings.append({"at_ms": min(presses), "device": piece.device})
        for stroke in zip(presses, releases, piece.keys, strict=True):
            self.keystrokes.append((*stroke, piece.device))
        self._last_ms = max(presses)
        self.checks.keystrokes += len(presses)
        self.checks.typeable += len(presses) * _MOST_A_KEYSTROKE[piece.device]
        self.checks.late_keystrokes += sum(press < arrived_ms - _LATE_MS for press in presses)

    def _fits(self, piece: Piece) -> bool:
        """Whether the piece's edits turn the earlier text into this one, and touch nothing else."""
        claimed = bytearray(self._before)
        for edit in piece.edits:
            end = 2 * (edit.position + edit.deleted)
            if end > len(claimed) or edit.inserted > len(self._before) + len(self.text) + 10_000:
                return False
            claimed[2 * edit.position : end] = _ANY_UNIT * edit.inserted
            if len(claimed) > len(self._before) + len(self.text) + 10**6:
                return False
        if len(claimed) != len(self.text):
            return False
        units, real = np.frombuffer(claimed, "<u2"), np.frombuffer(bytes(self.text), "<u2")
        return bool(((units == real) | (units == 0xFFFF)).all())

    def sample(self, supervised: bool) -> Sample | None:
        self._check_spelling()
        strokes = self.keystrokes[:MAX_KEYSTROKES]
        press, release, keys, devices = map(list, zip(*strokes)) if strokes else ([], [], [], [])  # noqa: B905
        device: Device = "touch" if 2 * devices.count("touch") > len(devices) else "physical"
        try:
            return Sample(
                press,
                release,
                keys,
                device,
                edits=None if supervised else self.edits,
                sittings=self.sittings if len(self.sittings) > 1 else None,
            )
        except KeygaitError:
            return None

    def _check_spelling(self) -> None:
        """Count the pairs of typed letters that the keys pressed around then do not spell."""
        codes = bytes(key or 0 for _, _, key, _ in self.keystrokes)
        for first, last, letters in self._typed:
            near = codes[max(0, first - _NEAR_KEYS) : last + _NEAR_KEYS]
            # Input methods and screen keyboards name no keys.
            if near and 0 not in near:
                spelled = set(pairwise(near))
                for word in re.findall(rb"[A-Z]{2,}", letters.encode().upper()):
                    self.checks.letter_pairs += len(word) - 1
                    self.checks.unspelled_pairs += sum(p not in spelled for p in pairwise(word))
