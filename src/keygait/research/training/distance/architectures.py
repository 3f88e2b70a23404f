"""Build a recipe's network, feed it, and turn it into a bundle."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from keygait.errors import KeygaitError
from keygait.keystrokes.paper_features import FEATURES
from keygait.keystrokes.sample import Sample
from keygait.model.bundle import Bundle
from keygait.model.model import Model
from keygait.research.networks.ends import LearnedKeys, Output, Pipeline, Scaling
from keygait.research.networks.recurrent import CnnRnn, TypeNet
from keygait.research.networks.released import ReleasedTransformer
from keygait.research.networks.transformer import Transformer
from keygait.research.training.distance.distance_recipe import Network
from keygait.research.training.distance.own_network import build_own
from keygait.research.training.export import export_onnx

_PUBLISHED_FEATURES = {"transformer-released": "released", "cnn-rnn": "pairs"}
_PUBLISHED_OUTPUTS: dict[str, Output] = {
    "transformer": "softmax",
    "transformer-released": "sigmoid",
}
# Enough to know each column's spread, and which keys are common.
_MOST_EXAMPLES = 20_000


def build_network(network: Network, examples: Tensor) -> Pipeline:
    """A module with fresh weights, from features [batch, length, feature] to embeddings.

    Its input scaling and its common keys are those of the `examples`.
    """
    examples = examples[:: -(-len(examples) // _MOST_EXAMPLES)]
    key_columns = (0, 1) if _features_of(network) == "pairs" else (4,)
    scaling = Scaling(examples, key_columns) if network.inputs == "scaled" else None
    keys = LearnedKeys(examples, key_columns, network.key_width) if network.key_width else None
    columns = examples.shape[2] + len(key_columns) * max(0, network.key_width - 1)
    output = network.output or _PUBLISHED_OUTPUTS.get(network.name, "linear")
    return Pipeline(_body(network, columns), output, scaling, keys)


def network_inputs(network: Network, samples: Sequence[Sample]) -> Tensor:
    """Features [sample, length, feature], as the network's bundle computes them."""
    features = FEATURES[_features_of(network)]
    return torch.from_numpy(np.stack([features(sample, network.length) for sample in samples]))


def to_bundle(network: Network, module: nn.Module, card: str) -> Bundle:
    """A bundle with no calibration. A user's own network is checked against its export."""
    example = network_inputs(network, [_typing(2)] * 2)
    axes = {"features": {0: "batch"}, "vectors": {0: "batch"}}
    try:
        onnx = export_onnx(module, {"features": example}, ["vectors"], axes)
    except RuntimeError as error:
        cause = str(error).splitlines()[0]
        raise KeygaitError(f"{network.name} cannot be exported to ONNX: {cause}") from error
    bundle = Bundle.of_network(
        onnx, _features_of(network), network.length, network.comparison, card
    )
    if network.is_own and not _computes_alike(bundle, module, network):
        raise KeygaitError(
            f"{network.name} gives other embeddings once exported. The export traces one batch, so "
            "`forward` must not branch on values or use `len(features)`: use `features.shape[0]`"
        )
    return bundle


def _computes_alike(bundle: Bundle, module: nn.Module, network: Network) -> bool:
    model = Model(bundle)
    samples = [_typing(network.length, seed) for seed in range(3)]
    with torch.no_grad():
        expected = module(network_inputs(network, samples)).numpy()
    try:
        exported = np.array([embedding.vector for embedding in model.embed(samples)])
    except Exception:  # ONNX Runtime's errors share no narrower base.
        return False
    return exported.shape == expected.shape and np.allclose(exported, expected, 1e-2, 1e-3)


def _typing(keystrokes: int, seed: int = 0) -> Sample:
    random = np.random.default_rng(seed)
    press = random.uniform(50, 400, keystrokes).cumsum()
    holds, keys = random.uniform(50, 150, keystrokes), random.integers(65, 91, keystrokes)
    return Sample(press, press + holds, keys)


def _features_of(network: Network) -> str:
    return network.features or _PUBLISHED_FEATURES.get(network.name, "paper")


def _body(network: Network, columns: int) -> nn.Module:
    dropout = None if network.dropout == "published" else network.dropout
    mean = network.pooling == "mean"
    if network.name == "transformer":
        transformer = Transformer(
            network.length,
            columns,
            layers=network.layers,
            dropout=dropout,
            closing=network.closing,
            mean=mean,
            range_encoding=network.range_encoding,
            channel_branch=network.channel_branch,
        )
        if network.start == "near-identity":
            transformer.start_near_identity()
        return transformer
    if network.name == "transformer-released":
        return ReleasedTransformer(network.length, network.layers, dropout)
    if network.name in ("typenet", "cnn-rnn"):
        return (TypeNet if network.name == "typenet" else CnnRnn)(columns, dropout, mean)
    return build_own(network, columns)
