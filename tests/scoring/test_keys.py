from pathlib import Path

import numpy as np
import pytest

from keygait import Sample, load_model
from keygait.keystrokes.keycodes import key_code
from keygait.scoring.keys import is_text, without_keys
from tests.typists import typing

RELEASED = Path(__file__).parents[1] / "released"
ENGLISH = "We walked to the station, and waited there for the last train home"
LANGUAGES = [
    "Kävelimme asemalle ja odotimme siellä viimeistä junaa kotiin asti",
    "Wir gingen zum Bahnhof und warteten dort auf den letzten Zug",
    # Russian, by the keys that it is typed on.
    "Vs gjikb yf cnfywb. b ljkuj ;lfkb nfv gjcktlybq gjtpl ljvjq",
]
NOT_TEXT = {
    "one key": lambda letters: 88,
    "character codes": lambda letters: letters + 32,
    "digits": lambda letters: 48 + letters % 10,
    "unknown": lambda letters: 0,
    "three keys": lambda letters: 65 + letters % 3,
}


def codes_of(text):
    return np.array([key_code(character) for character in text], np.uint8)


def with_letters(codes, change):
    return np.where((codes >= 65) & (codes <= 90), change(codes), codes).astype(np.uint8)


@pytest.mark.parametrize(
    "text", [ENGLISH, *LANGUAGES, ENGLISH[:15], ENGLISH * 40, "so" + "\b" * 40]
)
def test_prose_in_any_language_is_text(text):
    assert is_text(codes_of(text), "any")


def test_only_english_is_english():
    assert is_text(codes_of(ENGLISH), "english")
    assert not is_text(codes_of(LANGUAGES[-1]), "english")


@pytest.mark.parametrize("kind", NOT_TEXT)
@pytest.mark.parametrize("text", [ENGLISH[:25], ENGLISH, ENGLISH * 40])
def test_other_codes_are_not_text(kind, text):
    assert not is_text(with_letters(codes_of(text), NOT_TEXT[kind]), "any")


@pytest.mark.parametrize(
    "bundle", [None, "transformer", RELEASED / "bundle-1", RELEASED / "bundle-2"]
)
@pytest.mark.parametrize("length", [50, 1500])
def test_every_shipped_model_reads_masked_keys_as_no_keys(bundle, length):
    sample = typing(3, 0, length)
    masked = Sample(sample.press, sample.release, with_letters(sample.codes, NOT_TEXT["one key"]))
    typed, hidden, keyless = load_model(bundle).embed([sample, masked, without_keys(sample)])
    assert (typed.extent.missing_keys, hidden.extent.missing_keys) == (0, 1)
    np.testing.assert_allclose(hidden.vector, keyless.vector, atol=1e-5)
