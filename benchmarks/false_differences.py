"""How often `keygait compare` calls two simulated scorers different, by the number of people.

Equally good scorers should be called different in 5 studies of 100. The dev group, which sets the
thresholds, is as large as the test group unless a row says otherwise.
A table of 12, 20 or 30 people has 2, 4 or 6 in each.
"""

import argparse
import warnings

import numpy as np

from keygait.metrics import PolarityWarning
from keygait.research.protocols.trials import Trials, make_trials
from keygait.research.reports.summary import Row, compare_all
from keygait.research.study.outcome import Outcome

# How far each system's genuine scores lie above its impostors', and how much people differ.
SCENARIOS = {
    "Two random scorers": ([0, 0], 0.0),
    "Two equally good, people differ": ([2.5, 2.5], 0.6),
    "The same, with a third as many dev people": ([2.5, 2.5], 0.6, 1 / 3),
    "Five equally good, any pair": ([2.5] * 5, 0.6),
    "One really better": ([2.5, 3.5], 0.6),
}
PEOPLE = (2, 4, 6, 12, 20, 30, 100)


def simulated(rng: np.random.Generator, trials: Trials, gap: float, spread: float) -> Outcome:
    """People differ in how well they match themselves, attract impostors and imitate others."""
    own, attracts, imitates = spread * rng.normal(size=(3, len(trials.people)))
    genuine, impostor = trials.split(rng.normal(size=trials.genuine.shape))
    impostor += (attracts[:, None] + imitates[trials.impostors]) / np.sqrt(2)
    return Outcome(genuine + gap + own[:, None], impostor, facts=None)


def share_called_different(
    people: int, studies: int, gaps: list[float], spread: float, dev_share: float = 1.0
) -> float:
    rng = np.random.default_rng(people)
    sizes = {"dev": max(2, round(people * dev_share)), "test": people}
    trials = {
        group: make_trials({str(person): range(10) for person in range(size)}, enrol=5)
        for group, size in sizes.items()
    }

    def row(gap: float) -> Row:
        run = {group: simulated(rng, own, gap, spread) for group, own in trials.items()}
        return Row([run], "test", trials["test"])

    found = 0
    with warnings.catch_warnings(action="ignore", category=PolarityWarning):
        for _ in range(studies):
            pairs = compare_all({str(n): row(gap) for n, gap in enumerate(gaps)})
            found += any(pair["verdict"] != "not shown" for pair in pairs)
    return found / studies


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=1000)
    studies = parser.parse_args().studies
    print("| Test people |", " | ".join(map(str, PEOPLE)), "|\n" + "|---" * (len(PEOPLE) + 1) + "|")
    for name, scenario in SCENARIOS.items():
        shares = [share_called_different(people, studies, *scenario) for people in PEOPLE]
        print(f"| {name} |", " | ".join(f"{100 * share:.1f}" for share in shares), "|", flush=True)
