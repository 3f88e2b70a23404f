"""Say what the server's own checks of a recording found, in a teacher's words."""

from keygait.course.writing.recording import Written
from keygait.keystrokes.sample import MAX_KEYSTROKES

# A page that crashes loses the last seconds of its recording, though not of its text.
_FEW_CHARACTERS = 200


def doubts(written: Written) -> list[str]:
    """What an ordinary browser does not produce, online or off. These deserve a look."""
    checks, found = written.checks, []
    if written.sample is None:
        found.append("The recording cannot be read, so the typing was not reviewed")
    if checks.unrecorded > _FEW_CHARACTERS:
        found.append(
            f"{checks.unrecorded:,} characters came with no recording that fits them, through a "
            "fault, a browser extension or an altered recording"
        )
    if checks.ahead_ms:
        found.append(
            f"The recording lasts {checks.ahead_ms / 60_000:,.0f} min longer than the editor was "
            "open, by the server's clock"
        )
    if checks.typed > checks.typeable + _FEW_CHARACTERS:
        found.append(
            f"{checks.typed:,} characters are recorded as typed, with only {checks.keystrokes:,} "
            "keystrokes, as with a text expander or an altered recording"
        )
    if checks.unspelled_pairs > max(_FEW_CHARACTERS, 0.5 * checks.letter_pairs):
        found.append("The keys in the recording do not spell the text that was saved with them")
    return found


def facts(written: Written) -> list[str]:
    """What a reader should know, and what counts against nobody."""
    checks, found = written.checks, []
    if checks.late_keystrokes > _FEW_CHARACTERS:
        found.append(
            f"{checks.late_keystrokes / checks.keystrokes:.0%} of the typing reached the server "
            "some time later, as it does after a spell offline."
        )
    if checks.excused:
        found.append(f"{checks.excused:,} characters were written while recording was off.")
    if checks.keystrokes > MAX_KEYSTROKES:
        found.append(f"Only the first {MAX_KEYSTROKES:,} keystrokes were compared.")
    return found
