"""No name, watch id or label may turn one HTTP call into another."""

import pytest

from keygait import KeygaitError
from keygait.verifier.enrol import enrolment
from tests.logins import entry
from tests.stores import OWNER, contents, only_sqlite
from tests.toy_models import toy_login_model
from tests.typists import typing

pytestmark = only_sqlite


def test_dot_segments_are_refused_and_other_dots_are_not(open_verifier, url):
    verifier, sample = open_verifier(toy_login_model()), typing(OWNER, 0)
    verifier.enrol("ann", sample)
    before = contents(url)
    for text in (".", "..", "../..", "a/../b", "a\\..", "%2e%2E", " ..", "..?x", "x/.#"):
        for call in (
            lambda name: verifier.enrol(name, sample),
            lambda name: verifier.auto(name, sample),
            lambda label: verifier.enrol("bob", entry(OWNER, 0, label=label)),
            lambda label: verifier.auto("bob", entry(OWNER, 0, label=label)),
            lambda watch_id: verifier.watch("ann", watch_id, typing(OWNER, 1)),
        ):
            with pytest.raises(KeygaitError) as refusal:
                call(text)
            assert refusal.value.code == "invalid_name"
    assert contents(url) == before
    for text in ("...", ".a", "a..b", "a.b/c", "a./b", "100%"):
        assert verifier.enrol(text, entry(OWNER, 0, label=text)).added == 1


def test_such_names_that_are_stored_already_are_verified_and_erased(open_verifier, monkeypatch):
    verifier = open_verifier(toy_login_model())
    with monkeypatch.context() as patch:
        for module in (enrolment.__name__, "keygait.verifier.verifier"):
            patch.setattr(f"{module}.require_addressable", lambda *_: None)
        verifier.enrol("..", [entry(OWNER, number, label=".") for number in range(5)])
    assert verifier.auto("..", entry(OWNER, 10, label="."))
    assert verifier.forget("..", fixed_text=".").deleted == 5
    verifier.forget("..")
    assert verifier.people() == []
