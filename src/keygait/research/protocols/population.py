"""Read the 15 samples that each person gives to the paper's protocol."""

import sys
from pathlib import Path

from keygait.errors import KeygaitError
from keygait.keystrokes.sample import Device, Sample
from keygait.research.corpora.table import read_sessions
from keygait.research.protocols.samples import protocol_samples

People = dict[str, list[Sample]]


def read_people(table: Path, length: int, device: Device = "physical") -> People:
    """Samples of at most `length` keystrokes. Standard error counts those who typed too little."""
    sessions = read_sessions(table, device)
    people = protocol_samples(sessions, length)
    if len(people) < 2:
        raise KeygaitError(
            f"{table} needs at least 2 people with 15 sessions, or with enough typing for 15 "
            f"samples; it has {len(people)}, out of {len(sessions)} people"
        )
    if short := len(sessions) - len(people):
        print(f"{table}: left out {short} people with too little typing", file=sys.stderr)
    return people
