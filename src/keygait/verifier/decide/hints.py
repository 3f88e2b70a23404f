"""What may explain a `no_match`, other than another typist."""

from keygait.verifier.decide.trial import Trial

HINTS = {
    "little_enrolled": "little typing is enrolled",
    "short_sample": "the sample is short",
    "faster_than_usual": "the typing is much faster than usual",
    "slower_than_usual": "the typing is much slower than usual",
}
# Free typing is counted in keystrokes, and a fixed text in entries.
_LITTLE_KEYSTROKES, _FEW_ENTRIES = 200, 5
_SHORT_TYPING, _SHORT_ENTRY = 30, 10
_MUCH_FASTER = 1.35


def hints(trial: Trial) -> tuple[str, ...]:
    """The codes, from `HINTS`, that apply to the longest part that was scored."""
    parts = list(trial.parts.values())
    part, keystrokes = parts[0], sum(len(each.sample) for each in parts)
    profile = trial.profiles[part.label]
    little = profile.count < _FEW_ENTRIES if part.label else profile.keystrokes < _LITTLE_KEYSTROKES
    applies = (
        little,
        keystrokes < (_SHORT_ENTRY if part.label else _SHORT_TYPING),
        part.pace * _MUCH_FASTER < profile.pace,
        part.pace > profile.pace * _MUCH_FASTER,
    )
    return tuple(code for code, found in zip(HINTS, applies, strict=True) if found)
