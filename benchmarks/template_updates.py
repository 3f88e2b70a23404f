"""What template updates gain for the genuine person, and what they give an impostor who persists.

Usage: python -m benchmarks.template_updates TABLE.parquet...

Each person enrols their first five runs of 50 keystrokes. Their later runs are the tries: up to
50, from their last visit. Where some people came twice, only those are measured. The asked FMR is
1%, and nothing is throttled. For comparison, "every match" joins the template with no guard.

- FNMR: of the person's own tries, in order.
- FMR after: of everyone else's last five tries, against the template that those left.
- Persistent impostor: all the tries of one other person against a fresh template. "Next" is the
  next person in the table, and "closest" the one whose enrolment scores highest against it.
"""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from keygait import Model, Sample, load_model
from keygait.cli.output import percent, print_table
from keygait.model.model import Template
from keygait.research.corpora.table import read_sessions
from keygait.scoring.embedding import Embedding, pool
from keygait.verifier.decide.trial import Trial
from keygait.verifier.enrol import learning
from keygait.verifier.profiles.profiles import Entry, Profile

LENGTH, ENROLLED, MOST_TRIES, FEWEST_TRIES, LAST = 50, 5, 50, 10, 5


@dataclass
class Person:
    """A profile in memory. `learn` decides which entries stay, and `kept` holds them all."""

    model: Model
    kept: list[Embedding]
    entries: list[Entry]
    anchor: bytes
    streak: int = 0

    def entry(self, probe: Embedding) -> Entry:
        self.kept.append(probe)
        number = len(self.kept) - 1
        return Entry(b"", number, number, number, probe.keystrokes)

    def template(self) -> Template:
        return self.model.template([self.kept[each.identity] for each in self.entries])


Policy = Callable[[Person, Embedding, bool], None]


def no_updates(person: Person, probe: Embedding, matched: bool) -> None:
    pass


def guarded(person: Person, probe: Embedding, matched: bool) -> None:
    profiles = {None: Profile("physical", None, person.model.id, anchor=person.anchor)}
    part = SimpleNamespace(kept=lambda _: probe, typists=lambda _: [])
    trial = Trial(person.model, profiles, {None: part}, {})
    person.streak, trusted = learning.weigh(trial, person.streak) if matched else (0, False)
    if trusted:
        person.entries = learning.learn(person.entries, person.entry(probe))


def every_match(person: Person, probe: Embedding, matched: bool) -> None:
    if matched:
        person.entries = [*person.entries, person.entry(probe)]


POLICIES = {"off": no_updates, "adapt=True": guarded, "every match": every_match}


def cut(visit: Sample) -> list[Sample]:
    return [visit[start : start + LENGTH] for start in range(0, len(visit) - LENGTH + 1, LENGTH)]


def embed_people(model: Model, table: Path, most: int) -> list[list[Embedding]]:
    """Each person's enrolment, then their tries."""
    everyone = list(read_sessions(table).values())
    people = []
    for visits in [each for each in everyone if len(each) > 1] or everyone:
        first = cut(visits[0])
        tries = (cut(visits[-1]) if visits[1:] else first[ENROLLED:])[:MOST_TRIES]
        if len(first) >= ENROLLED and len(tries) >= FEWEST_TRIES:
            people.append(model.embed(first[:ENROLLED] + tries))
        if len(people) == most:
            break
    return people


def play(
    model: Model, policy: Policy, owner: Sequence[Embedding], typist: Sequence[Embedding]
) -> tuple[list[bool], Template]:
    """Which of the typist's tries match under the owner's name, and the template they leave."""
    person = Person(model, [], [], model.template(owner[:ENROLLED]).to_bytes())
    person.entries = [person.entry(each) for each in owner[:ENROLLED]]
    tries, matches, pooled = typist[ENROLLED:], [], None
    for number, probe in enumerate(tries):
        if pooled is not person.entries:
            pooled, template = person.entries, person.template()
            passes = model.score_embeddings([template], tries)[0] >= model.threshold(template)
        matches.append(bool(passes[number]))
        policy(person, probe, matches[-1])
    return matches, person.template()


def measure(model: Model, people: list[list[Embedding]], policy: Policy) -> list[str]:
    count = len(people)
    own, templates = zip(*(play(model, policy, each, each) for each in people), strict=True)
    scores = model.score_embeddings(templates, [probe for each in people for probe in each[-LAST:]])
    passed = scores >= np.array([model.threshold(each) for each in templates])[:, None]
    others = ~np.eye(count, dtype=bool)
    cells = [1 - np.concatenate(own).mean(), passed.reshape(count, count, LAST)[others].mean()]

    fresh = [model.template(each[:ENROLLED]) for each in people]
    likeness = model.score_embeddings(fresh, [pool(each[:ENROLLED]) for each in people])
    closest = np.where(others, likeness, -np.inf).argmax(1)
    for impostors in (np.roll(np.arange(count), -1), closest):
        runs = [
            play(model, policy, owner, people[other])
            for owner, other in zip(people, impostors, strict=True)
        ]
        cells.append(np.mean([matches[-FEWEST_TRIES:] for matches, _ in runs]))
    changed = sum(template.count > ENROLLED for _, template in runs)
    return [*map(percent, cells), f"{changed} of {count}"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("tables", type=Path, nargs="+", help="of long sessions, such as essays")
    parser.add_argument("--people", type=int, default=400, help="at most, from each table")
    parser.add_argument("--model", help="a bundle (default: the bundled model)")
    asked = parser.parse_args()
    model = load_model(asked.model)
    headers = ["updates", "FNMR", "FMR after", "next, last 10 tries", "closest, last 10 tries"]
    for table in asked.tables:
        people = embed_people(model, table, asked.people)
        if len(people) < 2:
            parser.error(f"{table} has too few people with long sessions")
        print_table(
            [*headers, "templates that the closest changed"],
            ([name, *measure(model, people, policy)] for name, policy in POLICIES.items()),
            f"{table}: {len(people)} people",
        )
