import pytest
import torch
from torch import nn
from torch.nn import functional
from torch.testing import assert_close

from benchmarks.plain_transformer import PlainTransformer
from keygait.research.networks.ends import Pipeline
from keygait.research.networks.released import Dropout
from keygait.research.networks.released_weights import from_released
from keygait.research.networks.transformer import Layer, LongKernels, Transformer


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def without_dropout(network):
    for module in network.modules():
        if isinstance(module, nn.Dropout):
            module.p = 0.0
    return network


@pytest.mark.parametrize("training", [False, True])
def test_the_released_network_equals_its_plain_form(training):
    plain = PlainTransformer()
    with torch.no_grad():
        for weight in plain.parameters():
            weight += 0.05 * torch.randn_like(weight)
    tuned = Pipeline(from_released(plain.state_dict()), "sigmoid")
    # More samples than the CPU attends to in one piece.
    features, results = torch.rand(70, 50, 5, dtype=torch.float64), []
    for network in (plain, tuned):
        own = features.clone().requires_grad_()
        vectors = without_dropout(network).double().train(training)(own).float()
        vectors.square().sum().backward()
        with torch.no_grad():
            results.append((vectors, own.grad, network.eval()(features).float()))
    assert_close(*results, atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize(("tokens", "heads"), [(50, 10), (5, 5)])
def test_a_layer_of_the_paper_is_attention_add_norm_cnn_add_norm(tokens, heads):
    layer = without_dropout(Layer(50, heads, dropout=0.1))
    attention = nn.MultiheadAttention(50, heads, batch_first=True)
    attention.in_proj_weight, attention.in_proj_bias = layer.attention.inward.parameters()
    attention.out_proj.load_state_dict(layer.attention.outward.state_dict())
    x = torch.randn(3, tokens, 50)

    attended = functional.layer_norm(x + attention(x, x, x)[0], [50])
    scales = [
        functional.conv1d(attended.mT, scale.weight.view(50, -1, 50).mT, padding="same")
        for scale in layer.cnn.scales
    ]
    convolved = sum(nn.BatchNorm1d(50)(scale).relu() for scale in scales) / 3
    expected = functional.layer_norm(attended + convolved.mT, [50])
    assert_close(layer(x), expected, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("tokens", [5, 50])
@pytest.mark.filterwarnings("ignore:Using padding='same'")
def test_the_closing_convolutions_lose_only_taps_that_meet_padding(tokens):
    closing, x = LongKernels(7, tokens, 0.5).eval(), torch.randn(2, 7, tokens)
    expected = x
    for (padding, convolution), size in zip(
        (list(closing)[:2], list(closing)[4:6]), (128, 32), strict=True
    ):
        weight, first = torch.randn(*convolution.weight.shape[:2], size), (size - 1) // 2
        weight[..., first - padding.padding[0] : first + padding.padding[1] + 1] = (
            convolution.weight
        )
        expected = functional.conv1d(expected, weight, convolution.bias, padding="same").relu()
    assert_close(closing(x.mT).mT, expected)


@pytest.mark.parametrize(
    ("part", "name"), [("range_encoding", "encoding"), ("channel_branch", "channel")]
)
def test_a_part_can_be_left_out(part, name):
    for present in (True, False):
        network = Transformer(10, layers=1, **{part: present})
        assert any(name in key for key in network.state_dict()) == present
        assert network(torch.rand(2, 10, 5)).shape == (2, 64)


def test_dropout_drops_its_share_keeps_the_mean_and_follows_the_seed():
    dropout, ones = Dropout(0.1), torch.ones(100_001)
    first, second = dropout(ones), dropout(ones)
    assert (first == 0).float().mean() == pytest.approx(0.1, abs=0.005)
    assert first.mean() == pytest.approx(1, abs=0.005)
    assert not first.equal(second)
    torch.manual_seed(0)
    assert dropout(ones).equal(first)
    assert dropout.eval()(ones).equal(ones)
