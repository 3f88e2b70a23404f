"""What a bundle gives on the example typists, for comparing with the values that were released.

`python -m tests.released.pins BUNDLE > FILE` stores a new bundle's values.
"""

import json
import sys
from importlib.resources import files

import keygait
from keygait.files.samples import read_samples

RATES = (0.1, 0.01, 0.001, 0.0002)


def measure(model):
    typists = [read_samples(files("keygait") / f"examples/typist-{n}-enrol.json") for n in (1, 2)]
    # A network of fixed length is pinned on what it reads at once.
    typists = [[sample[: model.bundle.manifest.length] for sample in own] for own in typists]
    first, second = typists
    enrolments = [first, first[:1], [sample[:15] for sample in second], list(map(no_keys, second))]
    probes = [first[-1], second[0], first[1][:20], no_keys(first[2]), no_holds(second[3])]
    templates = [model.enrol(samples) for samples in enrolments]
    pinned = {
        "scores": model.score_matrix(templates, probes).tolist(),
        "thresholds": [[model.threshold(each, fmr) for fmr in RATES] for each in templates],
        "alarm_limits": [model.alarm_limit(each) for each in templates],
    }
    return pinned | (measure_fixed_text(model, typists) if model.scorer("text").devices else {})


def measure_fixed_text(model, typists):
    first, second = ([as_entry(sample[:12]) for sample in own] for own in typists)
    templates = [model.enrol(entries) for entries in (first, first[:1], second[:2])]
    probes = [first[-1], second[0], as_entry(no_holds(second[3]))]
    return {
        "fixed_text_scores": model.score_matrix(templates, probes).tolist(),
        "fixed_text_thresholds": [[model.threshold(t, fmr) for fmr in RATES] for t in templates],
    }


def as_entry(sample):
    return keygait.Sample(sample.press_ms, sample.release_ms, fixed_text="text")


def no_keys(sample):
    return keygait.Sample(sample.press_ms, sample.release_ms)


def no_holds(sample):
    return keygait.Sample(sample.press_ms, keys=sample.keys)


if __name__ == "__main__":
    print(json.dumps(measure(keygait.load_model(sys.argv[1])), indent=1))
