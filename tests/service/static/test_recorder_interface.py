"""Samples, pieces and options."""

import numpy as np
import pytest

from keygait.keystrokes.sample import Sample
from tests.service.static.form import A, H, T
from tests.typists import typing


def test_output_is_the_sample_that_was_typed(form):
    typed = typing(1, 0)
    form.keyboard.play(typed)
    recorded = Sample.from_dict(form.sample())
    assert (recorded.keys, recorded.device) == (typed.keys, "physical")
    np.testing.assert_allclose(recorded.press, typed.press, atol=0.3)
    np.testing.assert_allclose(recorded.release, typed.release, atol=0.3)


def test_the_device_can_be_stated(form):
    form.record("{device: 'touch'}")
    form.tap(0, A)
    expected = {"press_ms": [0], "release_ms": [None], "keys": [65], "device": "touch"}
    assert form.sample().items() >= expected.items()


def test_take_starts_a_new_sample_and_stop_ends_recording(form):
    form.tap(0, A)
    assert form.page.evaluate("recorder.take()")["keys"] == [65]
    form.tap(500, H)
    form.page.evaluate("recorder.stop()")
    form.tap(700, T)
    assert form.strokes() == [(72, 0, 80)]


def test_pieces_lose_no_keystroke_and_no_release(form):
    form.record("{pieceSize: 10, onPiece: (piece) => pieces.push(piece)}")
    typed = typing(2, 0, 35)
    form.keyboard.play(typed)
    pieces = [
        Sample.from_dict(piece) for piece in form.page.evaluate("[...pieces, recorder.take()]")
    ]
    assert [len(piece) for piece in pieces] == [10, 10, 10, 5]
    holds = np.concatenate([piece.holds for piece in pieces])
    np.testing.assert_allclose(holds, typed.holds, atol=0.3)


def test_a_key_that_stays_down_does_not_stop_the_pieces(form):
    form.record("{pieceSize: 10, onPiece: (piece) => pieces.push(piece)}")
    form.down(0, ("Shift", "ShiftLeft", 16))
    form.keyboard.play(typing(2, 0, 21))
    assert form.page.evaluate("pieces.length") == 2


def test_composition_alone_fills_a_piece(form):
    form.record("{pieceSize: 10, onPiece: (piece) => pieces.push(piece)}")
    for length in range(1, 12):
        form.compose("abcdefghijk"[:length])
    assert form.page.evaluate("pieces.map((piece) => piece.keys)") == [list(range(65, 75))]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("record(null)", "needs an element"),
        ("record(window)", "needs an element"),
        ("record(document, {pieceSize: 9})", "from 10"),
        ("record(document, {key: false})", "no option key"),
        ("record(document, {passwords: 'false'})", "true or false"),
        ("record(document, {fixedText: 'password'})", "true, false or a function"),
        ("record(document, {fixedText: true, onPiece() {}})", "rule out onPiece"),
        ("record(document, {saveAs: 'essay'})", "give keys: true"),
        ("record({})", "an editor that has started"),
        ("record(document, {resume: {}})", "how many edits"),
        ("record(document, {resume: {edits: 0}, finalText: true})", "resume rules out"),
        ("record(document, {resume: {edits: 0}}).take()", "call takeNew"),
        ("record(document).takeNew()", "needs the option resume"),
        ("record(document, {storage: {}})", "needs saveAs"),
        ("record(document, {device: 'mobile'})", '"touch"'),
    ],
)
def test_bad_arguments_are_named(form, call, message):
    assert message in form.page.evaluate(f"try {{ {call} }} catch (error) {{ error.message }}")
