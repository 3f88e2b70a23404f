"""Build a recipe's network, feed it, and turn it into a bundle."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from keygait.keystrokes.paper_features import FEATURES
from keygait.keystrokes.sample import Sample
from keygait.model.bundle import Bundle
from keygait.research.networks.recurrent import CnnRnn, TypeNet
from keygait.research.networks.transformer import ReleasedTransformer, Transformer
from keygait.research.training.distance.distance_recipe import Network, NetworkName
from keygait.research.training.export import export_onnx

_FEATURES_OF: dict[NetworkName, str] = {
    "transformer": "paper",
    "transformer-released": "released",
    "typenet": "paper",
    "cnn-rnn": "pairs",
}


def build_network(network: Network) -> nn.Module:
    """A module with fresh weights, from features [batch, length, feature] to embeddings."""
    if network.name == "transformer":
        return Transformer(network.length, network.output or "softmax")
    if network.name == "transformer-released":
        return ReleasedTransformer(network.length)
    return TypeNet() if network.name == "typenet" else CnnRnn()


def network_inputs(network: Network, samples: Sequence[Sample]) -> Tensor:
    """Features [sample, length, feature], as the network's bundle computes them."""
    features = FEATURES[_FEATURES_OF[network.name]]
    return torch.from_numpy(np.stack([features(sample, network.length) for sample in samples]))


def to_bundle(network: Network, module: nn.Module, card: str) -> Bundle:
    """A bundle that scores by the negated mean distance, with no calibration."""
    example = network_inputs(network, [Sample(press_ms=[0, 100])] * 2)
    batch = {0: "batch"}
    onnx = export_onnx(
        module, {"features": example}, ["vectors"], {"features": batch, "vectors": batch}
    )
    return Bundle.of_network(
        onnx, _FEATURES_OF[network.name], network.length, "mean-distance", card
    )
