import numpy as np
import pytest
import torch

from keygait import KeygaitError, load_model
from keygait.keystrokes.features import keystroke_features
from keygait.research.networks.rhythm import RhythmNetwork, points
from keygait.research.training.rhythm.crops import join
from keygait.research.training.rhythm.weights import blend, from_onnx, grown, to_onnx
from keygait.scoring.embedder import open_network
from tests.typists import typing


@torch.no_grad()
def test_the_bundle_computes_what_training_computes():
    model, lengths = load_model(), [1, 15, 50, 300]
    samples = [typing(person, 0, length) for person, length in enumerate(lengths)]
    features = keystroke_features(*(column[None] for column in join(samples)), torch)
    members = torch.eye(len(lengths)).repeat_interleave(torch.tensor(lengths), 1)
    vectors, weights = from_onnx(model.bundle.network).train()(*features, members[None])
    embedded = model.embed(samples)
    np.testing.assert_allclose([each.weights for each in embedded], weights, rtol=1e-3)
    served = model.comparison.points(embedded)
    np.testing.assert_allclose(served, points(vectors * weights, weights), atol=1e-5)


def features_of(*samples):
    return keystroke_features(*(column[None] for column in join(samples)), torch)


@torch.no_grad()
def test_a_grown_network_begins_with_the_scores_of_its_start():
    start, features = RhythmNetwork(8, 8, 1, 4, 2), features_of(typing(1, 0))
    larger = grown(start, RhythmNetwork(8, 12, 2, 4, 2))
    torch.testing.assert_close(larger(*features), start(*features))


@torch.no_grad()
def test_a_blend_gives_the_start_its_share():
    start, network = RhythmNetwork(8, 8, 1, 4, 2), RhythmNetwork(8, 8, 1, 4, 2)
    expected = 0.25 * start.values.weight + 0.75 * network.values.weight
    blend(network, start, 0.25)
    torch.testing.assert_close(network.values.weight, expected)


@pytest.mark.parametrize(
    "shape", [(12, 8, 2, 4, 2), (8, 4, 2, 4, 2), (8, 8, 1, 4, 2), (8, 8, 2, 8, 2)]
)
def test_a_start_that_does_not_fit_is_refused(shape):
    with pytest.raises(KeygaitError, match="start bundle"):
        grown(RhythmNetwork(8, 8, 2, 4, 2), RhythmNetwork(*shape))


@torch.no_grad()
def test_a_network_keeps_samples_apart_and_survives_export():
    network = RhythmNetwork(8, 8, 2, 4, 2)
    for weight in network.parameters():
        weight.add_(0.1 * torch.randn_like(weight))
    samples = [typing(1, 0, 12), typing(2, 0, 30)]
    members = torch.eye(2).repeat_interleave(torch.tensor([12, 30]), 1)
    exported = to_onnx(network)
    together, _ = from_onnx(exported)(*features_of(*samples), members[None])
    for sample, vector in zip(samples, together, strict=True):
        timings, keys = (part.numpy() for part in features_of(sample))
        alone, _ = open_network(exported).run(None, {"timings": timings, "keys": keys})
        np.testing.assert_allclose(alone[0], vector, atol=1e-4)
