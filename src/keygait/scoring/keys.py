"""Tell key codes that spell text from those that do not, which the scorer leaves out.

Masked letters, hashed codes and character codes are the same for everyone at a site, so they make
everyone look alike. Typing with no keys is a condition that the thresholds allow for.
"""

import copy
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from keygait.keystrokes.keycodes import BACKSPACE, CANONICAL, SHIFT
from keygait.keystrokes.sample import Sample
from keygait.scoring.stored import Document

Alphabet = Literal["english", "any"]
Codes = NDArray[np.uint8]

# How often English uses each of the letters from a to z, in thousandths.
_COUNTS = "80 15 30 40 120 20 20 50 70 2 8 40 25 70 80 20 1 60 65 90 30 10 20 2 20 1"
_ENGLISH = np.array(_COUNTS.split(), float) / sum(map(int, _COUNTS.split()))
# Enter, the modifiers, the arrows and the keys that delete come in runs when a writer edits.
_WRITES = ~np.isin(np.arange(256), [BACKSPACE, 13, SHIFT, 17, 18, 20, *range(37, 41), 46])
_LETTER_SHARE = 0.8
_PASSAGE = 50
# Real passages have about as many different letters as English of their length, give or take 15%.
_LEAST_VARIETY = 0.4
_FEWEST_TO_JUDGE = 6
# How much likelier the letters may be as random ones than as English, in nats.
_MOST_DOUBT = 2.0


class KeySettings(Document):
    """The text whose keys a network reads: English, or any language on any layout."""

    alphabet: Alphabet


def without_keys(sample: Sample) -> Sample:
    keyless = copy.copy(sample)
    keyless.codes = np.zeros_like(sample.codes)
    return keyless


def is_text(codes: Codes, alphabet: Alphabet) -> bool:
    """Whether these keys could be prose in that alphabet."""
    codes = CANONICAL[codes]
    written = codes[_WRITES[codes]]
    if len(written) < _FEWEST_TO_JUDGE:
        return True
    passages = np.array_split(written, max(1, len(written) // _PASSAGE))
    counts = np.array([np.bincount(each, minlength=256)[65:91] for each in passages])
    expected = (1 - (1 - _LETTER_SHARE * _ENGLISH) ** len(passages[0])).sum()
    if np.count_nonzero(counts) < _LEAST_VARIETY * expected * len(passages):
        return False
    return alphabet == "any" or bool(counts.sum(0) @ np.log(26 * _ENGLISH) > -_MOST_DOUBT)
