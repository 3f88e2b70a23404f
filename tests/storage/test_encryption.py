import stat

import pytest

from keygait import Verifier
from keygait.storage.errors import DamagedStoreError, StoreKeyError
from keygait.storage.keys import KeyRing
from keygait.verifier.store import schema
from tests.stores import OWNER, STRANGER, contents, enrolment, execute, only_sqlite
from tests.toy_models import toy_model
from tests.typists import typing


def test_no_row_shows_a_name_an_id_or_an_embedding(open_verifier, url):
    verifier, sample = open_verifier(), typing(OWNER, 0)
    verifier.enrol("a-telling-name", sample, idempotency_key="a-telling-key")
    verifier.watch("a-telling-name", "a-telling-id", typing(OWNER, 1, 12))
    cells = [cell for rows in contents(url).values() for row in rows for cell in row.values()]
    stored = b"".join(cell if isinstance(cell, bytes) else str(cell).encode() for cell in cells)
    assert b"telling" not in stored
    assert toy_model().embed([sample])[0].vector.tobytes()[:16] not in stored
    assert sample.codes.tobytes()[:8] not in stored


@only_sqlite
def test_the_key_and_the_store_are_readable_only_by_their_owner(verifier, tmp_path):
    modes = {file.name: stat.S_IMODE(file.stat().st_mode) for file in tmp_path.iterdir()}
    assert modes.keys() >= {"people.db", "people.key"}
    assert set(modes.values()) == {0o600}


def test_a_lost_wrong_or_damaged_key_is_named_and_nothing_is_lost(open_verifier, tmp_path):
    right, other = tmp_path / "right.key", tmp_path / "other.key"
    open_verifier(key_file=right).enrol("ann", enrolment())
    with pytest.raises(StoreKeyError, match=r"cannot read the key file .*other\.key"):
        open_verifier(key_file=other)
    assert not other.exists()
    KeyRing(other).newest(create=True)
    with pytest.raises(StoreKeyError, match="wrong key"):
        open_verifier(key_file=other)
    for damage in (b"", b"\xff\xfe", right.read_bytes()[:-9]):
        other.write_bytes(damage)
        with pytest.raises(StoreKeyError, match="damaged"):
            open_verifier(key_file=other)
    other.write_bytes(b"\xef\xbb\xbf" + right.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert open_verifier(key_file=other).verify("ann", typing(OWNER, 10))


def test_a_profile_copied_to_another_person_does_not_open(verifier, url):
    (own,) = contents(url)["templates"]
    verifier.enrol("bob", enrolment(STRANGER))
    execute(url, schema.templates.update().values(sealed=own["sealed"]))
    with pytest.raises(DamagedStoreError):
        verifier.verify("bob", typing(OWNER, 10))
    with pytest.raises(DamagedStoreError, match="'bob'"):
        verifier.people()
    verifier.forget("bob")
    assert [person.name for person in verifier.people()] == ["ann"]


@only_sqlite
@pytest.mark.parametrize(
    "change", [{"model_id": toy_model(1).id}, {"device": "touch"}, {"sealed": b"\x01"}], ids=str
)
def test_a_relabelled_or_altered_profile_does_not_open(verifier, url, change):
    execute(url, schema.templates.update().values(**change))
    with pytest.raises(DamagedStoreError):
        verifier.person("ann")


def test_a_store_in_memory_writes_no_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    with Verifier("sqlite://", toy_model()) as verifier:
        verifier.enrol("ann", enrolment())
        assert verifier.verify("ann", typing(OWNER, 10))
    assert not list(tmp_path.iterdir())
