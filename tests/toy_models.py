"""Tiny bundles that tell simulated typists apart, so that no test rests on the bundled weights."""

from functools import cache

import numpy as np
from onnx import numpy_helper, parser

from examples.make_typists import type_text
from keygait.calibration.fitting import fit_to_people
from keygait.model.bundle import Bundle
from keygait.model.model import Model
from keygait.scoring.embedder import RHYTHM_FEATURES
from keygait.site.bundles import with_calibration, with_fixed_text_calibration
from tests.typists import typing

# The mean hold and the mean gap of each group of keys. The seed deals keys into groups.
_NETWORK = """
<ir_version: 9, opset_import: ["": 18]>
toy (float[batch, keystroke, feature] timings, int64[batch, keystroke, 3] keys)
    => (float[batch, dimension] vectors, float[batch, dimension] weights)
<int64 own = {1}, int64[1] along = {1}, float little = {0.01}> {
    key = Gather <axis = 2> (keys, own)
    member = Gather (groups, key)
    values = Gather <axis = 2> (timings, columns)
    weighted = Mul (member, values)
    sums = ReduceSum <keepdims = 0> (weighted, along)
    counts = ReduceSum <keepdims = 0> (member, along)
    weights = Add (counts, little)
    vectors = Div (sums, weights)
}
"""
_GROUPS = 16
PASSWORD = "blue lantern"


def uncalibrated_model(seed=0):
    network = parser.parse_model(_NETWORK)
    dealt = np.random.default_rng(seed).permutation(_GROUPS)[np.arange(257) % (_GROUPS - seed)]
    groups = np.tile(np.eye(_GROUPS, dtype=np.float32)[dealt], 2)
    for name, array in {"groups": groups, "columns": np.repeat([0, 3], _GROUPS)}.items():
        network.graph.initializer.append(numpy_helper.from_array(array, name))
    content = network.SerializeToString()
    return Model(Bundle.of_network(content, RHYTHM_FEATURES, None, "cosine", "A toy, for tests."))


@cache
def toy_model(seed=0):
    """Another seed is another network. It has thresholds down to 0.1%, for physical keyboards."""
    model = uncalibrated_model(seed)
    people = [model.embed([typing(100 + p, n) for n in range(6)]) for p in range(80)]
    return with_calibration(model, "physical", fit_to_people(model.raw, [people], None), None)


@cache
def toy_login_model(seed=0):
    """The toy model with thresholds for fixed text too, which it scores by rhythm alone."""
    model = toy_model(seed)
    people = [model.embed([type_text(100 + p, n, PASSWORD) for n in range(6)]) for p in range(80)]
    calibration = fit_to_people(model.scorer("password").raw, [people], None)
    return with_fixed_text_calibration(model, "physical", calibration)
