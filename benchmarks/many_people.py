"""The latency of enrolling and verifying among a million people, against a thousand.

Usage: python -m benchmarks.many_people [--people 1000000]

Everyone in the crowd has the same five samples of one simulated typist, in rows of their own that
are encrypted for them, so filling needs no network run. A million take about 15 GB in the
temporary folder. The two stores are timed in turns, on names drawn from the whole crowd. The
operating system's cache is as warm as filling left it.
"""

import random
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import median

import sqlalchemy as sa

from benchmarks import workload
from keygait import Sample, Verifier
from keygait.verifier.store import schema
from keygait.verifier.store.sealed import Store

FEW, AT_ONCE = 1000, 2000


def fill(url: str, key_file: Path, people: int) -> None:
    """Enrol the name "0", and copy its rows to the names from "1"."""
    with Verifier(url, key_file=key_file) as verifier:
        workload.enrol(verifier, "0", 0)
    with closing(Store(url, key_file)) as store:
        with store.transaction(write=False) as connection:
            rows = {
                table: connection.execute(table.select()).mappings().one()
                for table in (schema.templates, schema.samples, schema.notes)
            }
        # In the order of the indexes, which is many times as fast.
        crowd = sorted((store.label("name", str(name)), name) for name in range(1, people))
        for start in range(0, len(crowd), AT_ONCE):
            with store.transaction(write=True, flush=False) as connection:
                _copy(store, connection, rows, crowd[start : start + AT_ONCE])


def _copy(
    store: Store,
    connection: sa.Connection,
    originals: dict[sa.Table, sa.RowMapping],
    crowd: list[tuple[bytes, int]],
) -> None:
    key, people, marks = store.current_key(connection), schema.people, schema.fingerprints
    fresh = {"failures": 0, "seen_at": time.time(), "remembered": 0}
    rows = [
        store.seal(key, people, {"person": person, **fresh}, str(name).encode())
        for person, name in crowd
    ]
    connection.execute(people.insert(), rows)
    for table, original in originals.items():
        row, content = dict(original), store.open(table, original)
        rows = [store.seal(key, table, row | {"person": person}, content) for person, _ in crowd]
        connection.execute(table.insert(), rows)
    first = originals[schema.templates]["person"]
    pairs = sa.select(people.c.person, marks.c.fingerprint, marks.c.turn).join(
        marks, marks.c.person == first
    )
    theirs = pairs.where(
        people.c.person.between(crowd[0][0], crowd[-1][0]), people.c.person != first
    )
    connection.execute(marks.insert().from_select(marks.c.keys(), theirs))


def compare(label: str, calls: int, stores: dict[int, Verifier], call: Callable[..., None]) -> None:
    seconds: dict[int, list[float]] = {people: [] for people in stores}
    for number in range(calls):
        sample = workload.probe(0, number)
        for people, verifier in stores.items():
            started = time.perf_counter()
            call(verifier, people, number, sample)
            seconds[people].append(time.perf_counter() - started)
    for people, taken in seconds.items():
        print(f"{label} among {people:>9,}: {workload.latencies(taken)}")
    few, many = map(median, seconds.values())
    print(f"{label}: {many / few:.2f} times as long, by the medians")


def verify(verifier: Verifier, people: int, _: int, sample: Sample) -> None:
    if reason := verifier.verify(str(random.randrange(people)), sample).reason:
        sys.exit(f"no decision: {reason}")


def enrol(verifier: Verifier, people: int, number: int, sample: Sample) -> None:
    verifier.enrol(str(people + number), sample)


if __name__ == "__main__":
    parser = workload.options(__doc__)
    parser.add_argument("--few-db", help="with --db, another such database, for the thousand")
    parser.add_argument("--people", type=int, default=1_000_000)
    parser.add_argument("--calls", type=int, default=1000)
    asked = parser.parse_args()
    if bool(asked.db) != bool(asked.few_db) or asked.people <= FEW:
        parser.error(f"--db and --few-db go together, and --people must be over {FEW}")
    random.seed(0)
    with ExitStack() as stack:
        stores = {}
        for people, database in ((FEW, asked.few_db), (asked.people, asked.db)):
            url, key_file = stack.enter_context(workload.new_store(database))
            started, used = time.perf_counter(), time.process_time()
            fill(url, key_file, people)
            wall, cpu = time.perf_counter() - started, time.process_time() - used
            print(f"filled {people:,} people in {wall:.0f} s, {cpu:.0f} s of CPU", flush=True)
            stores[people] = stack.enter_context(Verifier(url, key_file=key_file))
        compare("verify", asked.calls, stores, verify)
        compare("enrol", asked.calls, stores, enrol)
