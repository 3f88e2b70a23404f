"""Networks must learn from timings on their real scale: seconds, with long pauses among them."""

import numpy as np
import pytest
import torch
from torch.nn import functional

from keygait import Sample, load_model
from keygait.research.networks.ends import LearnedKeys, Scaling
from keygait.research.paper.baseline import Medians
from keygait.research.paper.protocol import Embedded
from keygait.research.systems.registry import build_system
from keygait.research.training.distance.architectures import network_inputs
from keygait.research.training.distance.distance_recipe import Network
from keygait.research.training.distance.inputs import Inputs, random_windows
from keygait.research.training.distance.losses import in_batch_loss
from keygait.research.training.distance.task import DistanceTask
from keygait.research.training.distance.triplets import draw_groups
from keygait.research.training.loop import fit
from tests.populations import typists
from tests.research.training.distance.recipes import NETWORKS, committed

LENGTH = 20
SMALL = (f"network.length={LENGTH}", "network.layers=1", "schedule.cpu_bfloat16=false")


def hesitant(first, count):
    """Simulated people of one speed. They differ in which keys they hold longer, and all pause."""
    people = {}
    for person in range(first, first + count):
        random = np.random.default_rng(person)
        habits = random.normal(0, 0.3, 4)
        keys = random.integers(4, size=(10, LENGTH))
        holds = 90 * np.exp(habits[keys] + random.normal(0, 0.1, keys.shape))
        gaps = random.lognormal(5.2, 0.4, keys.shape) + 3000 * (random.random(keys.shape) < 0.03)
        press = gaps.cumsum(1)
        people[str(person)] = list(map(Sample, press, press + holds, 65 + keys))
    return people


def learned_eer(recipe, *overrides):
    steps = ("schedule.steps=60", "schedule.validate_every=60", "loss.triplets=11")
    recipe = committed(recipe, *SMALL, *steps, *overrides)
    groups = hesitant(100, 60), hesitant(0, 20)
    task = DistanceTask(recipe, *(Inputs.of(recipe.network, people) for people in groups))
    return fit(task, recipe.schedule)[-1]["validation_eer"]


def test_the_tuned_transformer_beats_the_medians_where_the_published_recipe_does_not():
    baseline = Embedded.of(Medians(), hesitant(0, 20)).error_rates(5)["global_eer"]
    assert learned_eer("tuned-transformer") < baseline / 2
    assert learned_eer("transformer", "network.closing=filters") > baseline


@pytest.mark.parametrize("name", NETWORKS)
def test_a_system_follows_its_recipe(name):
    for recipe, settings in ((f"tuned-{name}", {}), (name, {"tuned": False})):
        written, system = committed(recipe), build_system(name, settings).learning
        assert (system.network, system.loss.name) == (written.network, written.loss.name)
        for field in ("learning_rate", "muon", "weight_decay", "gradient_clip", "shape"):
            assert getattr(system.schedule, field) == getattr(written.schedule, field)
    assert build_system(name, {"mining": "hard"}).learning.loss.name == "triplet"


def test_a_teacher_draws_the_embeddings_to_its_own():
    recipe = committed("shipped-transformer", *SMALL, "schedule.steps=20")
    inputs = Inputs.of(recipe.network, typists(0, 8, 4), teacher=load_model())
    task = DistanceTask(recipe, inputs, inputs)
    fit(task, recipe.schedule)
    assert functional.cosine_similarity(task.network(inputs.features), task.targets).mean() > 0.6


def test_the_in_batch_loss_equals_a_plain_loop():
    torch.manual_seed(0)
    vectors = functional.normalize(torch.randn(4, 3, 5), dim=2)

    def odds(person, sample, claimed):
        template = vectors[claimed].sum(0) - vectors[claimed, sample]
        return (7 * functional.cosine_similarity(vectors[person, sample], template, 0)).exp()

    trials = [(person, sample) for person in range(4) for sample in range(3)]
    rivals = [sum(odds(p, s, other) for other in range(4) if other != p) for p, s in trials]
    losses = [
        (own / odds(p, s, p)).log1p() + (sum(rivals) / 12 / odds(p, s, p)).log1p()
        for (p, s), own in zip(trials, rivals, strict=True)
    ]
    torch.testing.assert_close(in_batch_loss(vectors, 7), sum(losses) / 12)


def test_groups_hold_different_samples_of_different_people():
    counts = torch.tensor([3, 15, 4, 7])
    owners = torch.arange(4).repeat_interleave(counts)
    torch.manual_seed(0)
    groups = [draw_groups(counts, 3, 3) for _ in range(200)]
    for group in groups:
        assert len(group.unique()) == 9
        assert (owners[group] == owners[group[:, :1]]).all()
        assert len(owners[group].unique()) == 3
    assert len(torch.cat(groups).unique()) == 29


def test_scaling_standardises_what_is_known_and_leaves_padding():
    features = network_inputs(Network(name="transformer"), hesitant(0, 1)["0"])
    scaled = Scaling(features, [4])(features)
    for column in range(5):
        known = scaled[..., column][features[..., column] != 0]
        assert (known.mean(), known.std()) == pytest.approx((0, 1), abs=0.01)
    assert not scaled[:, LENGTH:].any()
    assert not LearnedKeys(features, [4], 3)(features, scaled)[:, LENGTH:].any()


def test_portable_features_ignore_the_release_of_shift():
    network = Network(name="transformer", features="portable")
    held, unknown = (Sample([0, 100, 300], [up, 180, 390], [16, 65, 66]) for up in (220, None))
    assert torch.equal(*network_inputs(network, [held, unknown]))


def test_windows_repeat_and_vary_in_length_and_recording():
    first, second = (random_windows(typists(0, 2, 2), 200, 30)["p0"] for _ in range(2))
    assert [window.to_json() for window in first] == [window.to_json() for window in second]
    assert min(map(len, first)) < 20 < max(map(len, first)) == 30
    assert 10 < sum(not window.codes.any() for window in first) < 50
