"""The time of `identify` and of the console's pages in a large store.

Usage: python -m benchmarks.large_store [--people 50000] [--decisions 1000000]

The people are copies of one simulated typist, as in benchmarks.many_people. The decisions are
copies too, spread over the people and over 30 days. It takes about 1 GB in the temporary folder.
"""

import random
import time
from contextlib import closing
from functools import partial
from pathlib import Path

from fastapi.testclient import TestClient

from benchmarks import workload
from benchmarks.many_people import fill
from keygait import Verifier
from keygait.service.app import create_app
from keygait.verifier.store import schema
from keygait.verifier.store.sealed import Store

DAYS, AT_ONCE = 30, 10_000
API_KEY = "a-key-for-this-benchmark"


def fill_history(url: str, key_file: Path, people: int, decisions: int) -> None:
    with Verifier(url, key_file=key_file, history_days=DAYS) as verifier:
        verifier.verify("0", workload.probe(0, 0))
    with closing(Store(url, key_file)) as store:
        with store.transaction(write=False) as connection:
            original = connection.execute(schema.decisions.select()).mappings().one()
        content = store.open(schema.decisions, original)
        crowd = sorted(store.label("name", str(name)) for name in range(people))
        for start in range(0, decisions, AT_ONCE):
            with store.transaction(write=True, flush=False) as connection:
                key, rows = store.current_key(connection), []
                for number in range(start, min(start + AT_ONCE, decisions)):
                    age = random.uniform(1, DAYS * 86_400 - 3600)
                    row = {
                        "person": crowd[number * people // decisions],
                        "at_us": original["at_us"] - int(age * 1e6),
                        "expires_at": original["expires_at"] - age,
                    }
                    rows.append(store.seal(key, schema.decisions, row, content))
                connection.execute(schema.decisions.insert(), rows)


def open_page(client: TestClient, path: str) -> None:
    client.get(f"/console{path}", headers={"Authorization": f"Bearer {API_KEY}"}).raise_for_status()


if __name__ == "__main__":
    parser = workload.options(__doc__)
    parser.add_argument("--people", type=int, default=50_000)
    parser.add_argument("--decisions", type=int, default=1_000_000)
    asked = parser.parse_args()
    random.seed(0)
    with workload.new_store(asked.db) as (url, key_file):
        fill(url, key_file, asked.people)
        fill_history(url, key_file, asked.people, asked.decisions)
        with Verifier(url, key_file=key_file) as verifier:
            page = partial(partial, open_page, TestClient(create_app(verifier, API_KEY)))
            calls = {
                "identify": lambda: verifier.identify(workload.probe(0, 1)),
                "overview of 30 days": page(""),
                "the latest decisions": page("/decisions"),
                "the people seen last": page("/people"),
                "a search of all names": page("/people?find=nobody"),
                "a person's page": page("/person?name=7"),
                "audit": verifier.audit,
                "everyone": verifier.people,
            }
            print(f"{asked.people:,} people and {asked.decisions:,} decisions")
            for name, call in calls.items():
                started, used = time.perf_counter(), time.process_time()
                call()
                wall, cpu = time.perf_counter() - started, time.process_time() - used
                print(f"{name:24} {wall:.3f} s, {cpu:.3f} s of CPU", flush=True)
