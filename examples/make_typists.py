"""Rewrite the example files, whose typists are simulated: `python examples/make_typists.py`."""

from pathlib import Path

import numpy as np

from keygait.keystrokes.edits import Edit
from keygait.keystrokes.sample import Sample
from keygait.keystrokes.simulated import SENTENCES, key_code, type_text, typing

__all__ = ["GUEST", "OWNER", "SENTENCES", "example_files", "key_code", "type_text", "typing"]

EXAMPLES = Path(__file__).resolve().parent.parent / "src" / "keygait" / "examples"
# One is quick and light and the other slow and heavy, so that any sound model tells them apart.
OWNER, GUEST = 44, 56
EXAMPLE_TYPISTS = {"typist-1": OWNER, "typist-2": GUEST}
QUOTATION = (
    ' "This passage was pasted from somewhere else, as a quotation might be. The review sees that '
    "it arrived all at once and how long it is, and marks it on the page. It cannot see where the "
    'words were copied from, nor who wrote them at first." '
)


def document(*parts: tuple[int, int], first_sample: int = 100) -> Sample:
    """One long sample, typed in turns. Each part is a person and their number of keystrokes."""
    turns = [typing(person, first_sample + n, size) for n, (person, size) in enumerate(parts)]
    starts = np.cumsum([0, *(turn.press[-1] + 400 for turn in turns[:-1])])
    origins = np.repeat(starts, [len(turn) for turn in turns])
    press, release, keys = (
        np.concatenate([getattr(turn, column) for turn in turns])
        for column in ("press", "release", "codes")
    )
    return Sample(press + origins, release + origins, keys)


def essay() -> Sample:
    """The owner's essay, with a passage by the guest, three pauses and a paste."""
    typed = document((OWNER, 700), (GUEST, 400), (OWNER, 500))
    waits = np.zeros(len(typed))
    waits[[310, 700, 1340]] = 40_000, 65_000, 35_000
    press = typed.press + waits.cumsum()
    edits = [
        Edit(at, n + len(QUOTATION) * (n >= 1340), 0, 1) for n, at in enumerate(press.tolist())
    ]
    edits.insert(1340, Edit(press[1340] - 9000, 1340, 0, len(QUOTATION), "pasted"))
    return Sample(press, press + typed.holds, typed.codes, edits=edits)


def essay_text() -> str:
    letters = {key_code(letter): letter for letter in "".join(SENTENCES)}
    typed = "".join(letters[key] for key in essay().keys)
    return typed[:1340] + QUOTATION + typed[1340:]


def example_files() -> dict[str, str]:
    """The text of each example file, by name."""
    files = {}
    for name, person in EXAMPLE_TYPISTS.items():
        enrolment = (typing(person, number, 120).to_json() for number in range(5))
        files[f"{name}-enrol.json"] = "[\n" + ",\n".join(enrolment) + "\n]\n"
        files[f"{name}-probe.json"] = typing(person, 5, 140).to_json() + "\n"
    files["too-short.json"] = type_text(OWNER, 6, "hello").to_json() + "\n"
    files["essay.json"] = essay().to_json() + "\n"
    files = {name: text.replace(".0", "").replace(", ", ",") for name, text in files.items()}
    return files | {"essay.txt": essay_text() + "\n"}


if __name__ == "__main__":
    for file_name, content in example_files().items():
        (EXAMPLES / file_name).write_text(content)
