"""Time the bundled model on one thread, beside `transformer-released` in eager torch.

    python benchmarks/model_speed.py

Both start from `Sample`s of 50 simulated keystrokes, so features count. The rivals are the authors'
network in float32 with random weights: in torch's usual layers, and in keygait's tuned layout. Each
runs at whichever of two batch sizes suits it better. The rounds alternate, and each figure is their
median. `--model transformer` times the shipped Transformer instead, and `--int8` uses int8 weights.
"""

import argparse
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from plain_transformer import PlainTransformer

from keygait import Model, Sample, load_model
from keygait.cli.output import print_table
from keygait.keystrokes.paper_features import released_features
from keygait.research.networks.released import ReleasedTransformer

LENGTH, BATCH, ROUNDS = 50, 512, 15


def simulated(count):
    random = np.random.default_rng(0)
    press = random.lognormal(5.1, 0.5, (count, LENGTH)).cumsum(1)
    release = press + random.lognormal(4.6, 0.2, press.shape)
    keys = random.integers(65, 91, press.shape)
    return [Sample(*columns) for columns in zip(press, release, keys, strict=True)]


def with_int8_weights(model):
    from onnxruntime.quantization import quantize_dynamic

    with tempfile.TemporaryDirectory() as folder:
        folded, quantised = Path(folder, "folded.onnx"), Path(folder, "int8.onnx")
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = str(folded)
        onnxruntime.InferenceSession(model.bundle.network, options)
        quantize_dynamic(folded, quantised, op_types_to_quantize=["MatMul"])
        return Model(replace(model.bundle, network=quantised.read_bytes()))


def microseconds(jobs):
    """Each job is a function, how often a round calls it, and the samples in a call."""
    rounds = {name: [] for name in jobs}
    for _ in range(ROUNDS):
        for name, (job, calls, samples) in jobs.items():
            job()
            began = time.perf_counter()
            for _ in range(calls):
                job()
            rounds[name].append(1e6 * (time.perf_counter() - began) / calls / samples)
    return {name: float(np.median(times)) for name, times in rounds.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--model", type=Path)
    parser.add_argument("--int8", action="store_true")
    options = parser.parse_args()

    torch.set_num_threads(1)
    model = load_model(options.model)
    if options.int8:
        model = with_int8_weights(model)
    rivals = {"plain": PlainTransformer().eval(), "tuned": ReleasedTransformer(LENGTH).eval()}
    samples = simulated(BATCH)
    template = model.enrol(samples[1:6])

    @torch.inference_mode()
    def released(rival, size):
        features = np.array([released_features(each, LENGTH) for each in samples[:size]])
        return rival(torch.from_numpy(features))

    jobs = {
        "score": (lambda: model.score(template, samples[0]), 200, 1),
        "one": (lambda: model.embed(samples[:1]), 200, 1),
        "batch": (lambda: model.embed(samples), 2, BATCH),
    }
    for name, rival in rivals.items():
        for size, calls in ((1, 10), (128, 2), (BATCH, 1)):
            jobs[name, size] = (partial(released, rival, size), calls, size)
    took = microseconds(jobs)

    def row(job, own, sizes):
        others = [min(took[name, size] for size in sizes) for name in rivals]
        return [job, f"{own:.0f}", *(f"{other:.0f} ({other / own:.1f} times)" for other in others)]

    rows = [
        row("embed one sample", took["one"], [1]),
        row("embed a batch", took["batch"], [128, BATCH]),
        ["model.score", f"{took['score']:.0f}", "", ""],
    ]
    print_table(
        ["µs a sample", str(options.model or "bundled"), *(f"released, {name}" for name in rivals)],
        rows,
    )


if __name__ == "__main__":
    main()
