"""Freeze a store of simulated typists under a toy model, with the answers that it must give.

Usage: python -m tests.verifier.frozen.make FOLDER

A frozen store stands for those that users have, so it is never remade once its format is released.
A new format gets a new folder beside it.
"""

import json
import shutil
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

from keygait import Verifier
from keygait.storage import backups
from keygait.verifier.store.sealed import Store
from tests.logins import entries, entry
from tests.stores import OWNER, STRANGER, enrolment
from tests.toy_models import toy_login_model
from tests.typists import typing

NAME = "Zoë"


def freeze(folder):
    folder.mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "people.db")
        options = {"throttle": True, "adapt": True, "history_days": 30}
        with Verifier(file, toy_login_model(), **options) as verifier:
            for number in range(12):
                verifier.enrol(f"person-{number}", enrolment(100 + number))
            verifier.forget("person-0", by="operator")
            verifier.enrol(NAME, enrolment())
            verifier.calibrate()
            verifier.enrol(NAME, typing(OWNER, 5, device="touch"))
            verifier.enrol(NAME, entries())
            verifier.report(NAME, verifier.verify(NAME, entry(OWNER, 5)).id, "passed")
            for number in range(10, 13):
                verifier.verify(NAME, typing(OWNER, number))
            verifier.verify(NAME, typing(STRANGER, 0), idempotency_key="key")
            verifier.watch(NAME, "session", typing(STRANGER, 1, 25))
            verifier.watch(NAME, "session", typing(STRANGER, 2, 12))
            _, keys = backups.back_up(Store.schema, folder / "store.sqlite", file)
            shutil.copyfile(keys.path, folder / "key.txt")
            export, old = verifier.export(NAME), typing(OWNER, 0)
            calls = [
                ("verify", [NAME], typing(STRANGER, 0), {"idempotency_key": "key"}),
                ("watch", [NAME, "session"], typing(STRANGER, 3, 12), {}),
                ("verify", [NAME], old[15:45], {}),
                ("verify", [NAME], type(old)(old.press // 3 * 3), {}),
                ("verify", [NAME], typing(OWNER, 20), {}),
                ("verify", [NAME], entry(OWNER, 6), {}),
                ("verify", [NAME], entry(OWNER, 5), {}),
                ("enrol", [NAME], old, {}),
            ]
            answers = []
            for call, names, sample, options in calls:
                answer = getattr(verifier, call)(*names, sample, **options)
                answers.append([call, names, sample.to_dict(), options, asdict(answer)])
    expected = {"export": export, "calls": answers}
    (folder / "expected.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    freeze(Path(sys.argv[1]))
