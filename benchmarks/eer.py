"""The CPU time of `keygait.metrics.eer`, beside scikit-learn's `roc_curve` on the same scores.

Nearly all of keygait's time is one `np.sort`, and NumPy picks that sort's code by the processor's
vector extensions. scikit-learn's stable sort uses none of them. So the ratio belongs to the
processor, and this measures it again each time that it switches one more extension off.
"""

import argparse
import os
import subprocess
import sys
import time
import timeit
from functools import partial

import numpy as np
from sklearn.metrics import roc_curve

from keygait import metrics

SWITCH = "NPY_DISABLE_CPU_FEATURES"


def roc_curve_eer(labels: np.ndarray, scores: np.ndarray) -> float:
    far, hits, _ = roc_curve(labels, scores)
    nearest = np.abs(far + hits - 1).argmin()
    return (far[nearest] + 1 - hits[nearest]) / 2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scores", type=int, default=5_000_000, help="a tenth are genuine")
    parser.add_argument("--repeats", type=int, default=3, help="the median run counts")
    options = parser.parse_args()
    labels = np.arange(options.scores) < options.scores // 10
    scores = np.random.default_rng(0).normal(3 * labels)
    features = np.show_config("dicts")["SIMD Extensions"].get("found", [])
    print(f"NumPy {np.__version__}, with {' '.join(features) or 'no'} vector extensions")
    measures = {
        "keygait": partial(metrics.eer, scores[labels], scores[~labels]),
        "scikit-learn": partial(roc_curve_eer, labels, scores),
        "np.sort alone": partial(np.sort, scores),
    }
    seconds = {}
    for name, measure in measures.items():
        result = measure()
        runs = timeit.repeat(measure, timer=time.process_time, number=1, repeat=options.repeats)
        seconds[name] = np.median(runs)
        found = f", EER {result:.4%}" if np.isscalar(result) else ""
        print(f"  {name:14} {seconds[name]:.3f} s of CPU time{found}")
    print(f"  {seconds['scikit-learn'] / seconds['keygait']:.0f} times as fast", flush=True)
    if features:
        fewer = os.environ | {SWITCH: f"{os.environ.get(SWITCH, '')} {features[-1]}"}
        subprocess.run([sys.executable, *sys.argv], env=fewer, check=True)


if __name__ == "__main__":
    main()
