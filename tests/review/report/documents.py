"""Simulated documents with edits, and the text that those leave."""

from examples.make_typists import OWNER
from keygait import Sample
from tests.typists import typing

KNOWN = typing(OWNER, 0, 1000)


def written(typed, pasted="", prompt=""):
    """`typed` as a document after `prompt`, with `pasted` at its end."""
    edits = [{"at_ms": -5000, "position": 0, "inserted": len(prompt), "origin": "given"}]
    edits += [
        {"at_ms": at, "position": len(prompt) + n, "inserted": 1, "origin": "typed"}
        for n, at in enumerate(typed.press_ms)
    ]
    size, end = len(pasted.encode("utf-16-le")) // 2, len(prompt) + len(typed)
    edits += [
        {"at_ms": typed.press[-1] + 900, "position": end, "inserted": size, "origin": "pasted"}
    ]
    text = prompt + "".join({188: ",", 190: "."}.get(k) or chr(k).lower() for k in typed.keys)
    return Sample(typed.press, typed.release, typed.codes, edits=edits), text + pasted
