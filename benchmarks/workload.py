"""Simulated typing and throwaway stores, for the benchmarks of the verifier and the service."""

import argparse
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from examples.make_typists import typing
from keygait import Sample, Verifier
from keygait.storage.database import Database
from keygait.storage.schema import revision_of

ENROLLED, KEYSTROKES = 5, 50


def options(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--db", help="a database with no store yet (default: a SQLite file)")
    return parser


@contextmanager
def new_store(url: str | None) -> Iterator[tuple[str, Path]]:
    """The URL of a store to be made, and a key file for it that goes when the block ends."""
    with tempfile.TemporaryDirectory(prefix="keygait-benchmark-") as folder:
        url, key_file = url or f"sqlite:///{folder}/people.db", Path(folder, "people.key")
        with closing(Database(url)) as database, database.transaction(write=False) as connection:
            if revision_of(connection):
                raise SystemExit(f"{database} holds a store already")
        yield url, key_file


def enrol(verifier: Verifier, name: str, person: int) -> None:
    verifier.enrol(name, [typing(person, number, KEYSTROKES) for number in range(ENROLLED)])


def probe(person: int, number: int) -> Sample:
    """A sample that is not enrolled. Each number gives another."""
    return typing(person, ENROLLED + number, KEYSTROKES)


def latencies(seconds: Sequence[float]) -> str:
    median, p99 = np.percentile(seconds, [50, 99]) * 1000
    return f"median {median:.2f} ms, p99 {p99:.2f} ms"
