"""Rewrite the example files, whose typists are simulated: `python examples/make_typists.py`."""

from pathlib import Path

from keygait.keystrokes.simulated import SENTENCES, key_code, type_text, typing

__all__ = ["GUEST", "OWNER", "SENTENCES", "example_files", "key_code", "type_text", "typing"]

EXAMPLES = Path(__file__).resolve().parent.parent / "src" / "keygait" / "examples"
# One is quick and light and the other slow and heavy, so that any sound model tells them apart.
OWNER, GUEST = 44, 56
EXAMPLE_TYPISTS = {"typist-1": OWNER, "typist-2": GUEST}


def example_files() -> dict[str, str]:
    """The text of each example file, by name."""
    files = {}
    for name, person in EXAMPLE_TYPISTS.items():
        enrolment = (typing(person, number, 120).to_json() for number in range(5))
        files[f"{name}-enrol.json"] = "[\n" + ",\n".join(enrolment) + "\n]\n"
        files[f"{name}-probe.json"] = typing(person, 5, 140).to_json() + "\n"
    files["too-short.json"] = type_text(OWNER, 6, "hello").to_json() + "\n"
    return {name: text.replace(".0", "").replace(", ", ",") for name, text in files.items()}


if __name__ == "__main__":
    for file_name, content in example_files().items():
        (EXAMPLES / file_name).write_text(content)
