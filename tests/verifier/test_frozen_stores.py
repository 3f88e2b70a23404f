"""Stores that earlier releases wrote must keep giving the same answers."""

import json
import shutil
import time
from dataclasses import asdict
from datetime import datetime
from pathlib import Path

import pytest

from keygait import Sample, Verifier
from keygait.storage import backups
from keygait.verifier.store.sealed import Store
from tests.toy_models import toy_model

FOLDERS = [file.parent for file in Path(__file__).parent.glob("frozen/*/store.sqlite")]


def as_json(value):
    return json.loads(json.dumps(value))


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_a_frozen_store_gives_its_answers(folder, url, tmp_path, wait):
    expected = json.loads((folder / "expected.json").read_text())
    for decision in expected["export"].get("history", []):
        # Format 2 did not note which fit of the site made a decision.
        decision.setdefault("fit", None)
    # Back to when it was frozen, so that its watch and its kept answer are live.
    wait(datetime.fromisoformat(expected["export"]["failed_at"]).timestamp() - time.time())
    if url.startswith("sqlite"):
        shutil.copyfile(folder / "store.sqlite", tmp_path / "people.db")
    else:
        backups.restore(Store, folder / "store.sqlite", url, folder / "key.txt")
    # Under another network, the bundle inside the store has to work too.
    with Verifier(url, toy_model(1), key_file=folder / "key.txt") as verifier:
        exported = as_json(verifier.export(expected["export"]["name"]))
        assert {field: exported[field] for field in expected["export"]} == expected["export"]
        for call, names, sample, options, answer in expected["calls"]:
            result = getattr(verifier, call)(*names, Sample.from_dict(sample), **options)
            given = as_json(asdict(result))
            # Wording may change, and a new decision gets a new id.
            for field in answer.keys() - {"reason", "id"}:
                assert given[field] == pytest.approx(answer[field], abs=1e-3), field


def test_there_is_a_frozen_store():
    assert FOLDERS
