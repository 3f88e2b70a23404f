"""What it costs each system to score one access as clients are added, and `gmm-map`'s full trials.

Needs a folder of train, dev and test.parquet with 400 test people, such as Aalto desktop's.
All times are CPU time. Training is cut short, which leaves the cost of scoring as it is.
"""

import argparse
import os
import time
import timeit
from pathlib import Path

from keygait.research.protocols.groups import hold_out
from keygait.research.protocols.runner import run_trials
from keygait.research.study.people import Cast, read_cast
from keygait.research.study.recipe import Data
from keygait.research.systems import System, build_system
from keygait.research.systems.registry import SYSTEMS
from keygait.research.systems.wrappers.normalised import Normalised

FEW = 10
T_NORM = "gmm-map@t-norm"
PROBES = 20


def all_trials(cast: Cast) -> None:
    system, trials = build_system("gmm-map"), cast.trials["test"]
    started = time.process_time()
    system.fit(cast.groups.background)
    fitted = time.process_time() - started
    run = run_trials(system, trials)
    print(
        f"gmm-map with the paper's settings, {len(trials.people)} people, "
        f"{(trials.genuine | trials.impostor).sum():,} trials: fit {fitted:.1f} s, "
        f"enrol {run.enrol_seconds:.1f} s, score {run.score_seconds:.1f} s\n"
    )


def quickly_fitted(name: str, cast: Cast) -> System:
    if name == T_NORM:
        system = Normalised(build_system("gmm-map"), cast.groups.cohort, "t")
    else:
        shortened = {"steps": 1} if SYSTEMS[name].extra == "train" else {}
        system = build_system(name, {"rank": 2} if name == "nap-svm" else shortened)
    system.fit(hold_out(cast.groups.background, 100)[1])
    return system


def one_access(name: str, cast: Cast) -> None:
    system, trials = quickly_fitted(name, cast), cast.trials["test"]
    templates, milliseconds = [], []

    def score_some() -> None:
        for probe in trials.probes[:PROBES]:
            system.score(templates[0], probe)

    for clients in (FEW, len(trials.people)):
        templates += map(system.enrol, trials.enrolments[len(templates) : clients])
        seconds = min(timeit.repeat(score_some, timer=time.process_time, number=1, repeat=5))
        milliseconds.append(1000 * seconds / PROBES)
    few, many = milliseconds
    print(f"{name:22}{few:14.3f}{many:14.3f}{many / few:8.2f}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    corpora = Path(os.environ.get("KEYGAIT_DATA", "."))
    parser.add_argument("--data", type=Path, default=corpora / "aalto_desktop")
    parser.add_argument("--systems", nargs="+", choices=[*SYSTEMS, T_NORM])
    options = parser.parse_args()
    people = read_cast(Data(corpus=options.data))
    all_trials(people)
    many_clients = f"{len(people.groups.test)} clients"
    print(f"{'ms for one access':22}{f'{FEW} clients':>14}{many_clients:>14}{'ratio':>8}")
    for chosen in options.systems or [*SYSTEMS, T_NORM]:
        one_access(chosen, people)
