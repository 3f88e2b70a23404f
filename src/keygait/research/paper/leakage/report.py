"""For each attribute: how well embeddings predict it, and each group's error rates."""

import warnings
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from keygait import metrics
from keygait.errors import KeygaitError
from keygait.keystrokes.sample import Sample
from keygait.model.model import Model
from keygait.research.paper.leakage.attributes import Values, groups_of
from keygait.research.paper.leakage.prediction import FOLDS, held_out_auc
from keygait.research.paper.protocol import Embedded
from keygait.research.protocols.groups import hold_out
from keygait.research.protocols.runner import run_trials
from keygait.research.protocols.trials import Population, make_trials
from keygait.research.study.significance import Estimate, never_certain
from keygait.scoring.embedding import pool

ENROLMENTS = 5
# Trials grow with the square of the people.
MOST_IN_TRIALS = 2000


def measure_leakage(
    model: Model, people: Population[Sample], attributes: Mapping[str, Values], fmr: float = 0.01
) -> dict[str, Any]:
    """Rates are fractions, and intervals are 95%. Each person's samples are pooled to predict."""
    listed = {name for values in attributes.values() for name in values}
    if not listed & people.keys():
        raise KeygaitError(
            "no subject has both an attribute and enough typing. Subjects must be written as in "
            f"the table, such as {next(iter(people))!r}"
        )
    model.check_fmr(fmr, next(iter(people.values()))[0].device)
    embedded = Embedded.of(model, people)
    pooled = embedded.points([pool(own) for own in embedded.people.values()])
    points = dict(zip(people, pooled, strict=True))
    decisions = _Decisions(model, embedded, fmr)

    def measure(values: Values) -> dict[str, Any]:
        groups = groups_of({name: values[name] for name in people if name in values})
        sizes = Counter(groups.values())
        kept = {name: group for name, group in groups.items() if sizes[group] >= FOLDS}
        names = sorted(set(kept.values()))
        auc: tuple[float | None, ...] = (None, None, None)
        if len(names) > 1:
            auc = held_out_auc(np.array([points[n] for n in kept]), np.array([*kept.values()]))
        return {
            **dict(zip(("auc", "auc_low", "auc_high"), auc, strict=True)),
            "people": len(kept),
            "without_value": len(people) - len(groups),
            "in_small_groups": len(groups) - len(kept),
            "groups": {
                group: {"people": sizes[group]} | decisions.of(kept, group) for group in names
            },
        }

    return {
        "people": len(people),
        "people_in_trials": len(decisions.trials.people),
        "subjects_without_typing": len(listed - people.keys()),
        "fmr_asked": fmr,
        "thresholds_from": "model" if decisions.calibrated else "table",
        "attributes": {name: measure(values) for name, values in attributes.items()},
    }


class _Decisions:
    """The protocol's trials at the model's thresholds or, if it has none, at the table's own."""

    def __init__(self, model: Model, embedded: Embedded, fmr: float) -> None:
        _, chosen = hold_out(embedded.people, min(len(embedded.people), MOST_IN_TRIALS))
        self.trials = make_trials(chosen, ENROLMENTS)
        run = run_trials(embedded.scorer, self.trials, strict=True)
        self.genuine, self.impostor = run.split(self.trials)
        self.calibrated = run.templates[0].device in model.devices
        if self.calibrated:
            levels = np.array([[model.threshold(template, fmr)] for template in run.templates])
        else:
            levels = np.array(metrics.fmr_threshold(self.impostor, fmr))
        self.rejected, self.accepted = self.genuine < levels, self.impostor >= levels

    def of(self, groups: Mapping[str, str], group: str) -> dict[str, Any]:
        """Error rates on the templates of one group's members."""
        inside = np.array([groups.get(name) == group for name in self.trials.people])
        if inside.sum() < 2:
            return dict.fromkeys(("eer", "fnmr", "fmr", "fmr_within_group"))
        peers = inside[self.trials.impostors[inside]]
        with warnings.catch_warnings(action="ignore", category=metrics.PolarityWarning):
            eer = metrics.eer(self.genuine[inside], self.impostor[inside])
        return {
            "eer": eer,
            "fnmr": _rate(self.rejected[inside]),
            "fmr": _rate(self.accepted[inside]),
            "fmr_within_group": _rate(self.accepted[inside][peers].reshape(len(peers), -1)),
        }


def _rate(mistakes: NDArray[np.bool_]) -> dict[str, float]:
    return never_certain(Estimate.of(mistakes.mean(axis=1)).interval(), mistakes.size)._asdict()
