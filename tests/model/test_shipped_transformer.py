import subprocess
import sys

import numpy as np

from keygait import Decision, Sample, Verifier, load_model, metrics
from keygait.model.model import BUNDLED
from keygait.research.protocols.population import read_people
from keygait.research.protocols.runner import run_trials
from keygait.research.protocols.trials import make_trials
from tests.typists import typing


def test_it_is_small_and_runs_without_torch():
    assert sum(path.stat().st_size for path in BUNDLED.with_name("transformer").iterdir()) < 4e6
    script = (
        "import sys, keygait; model = keygait.load_model('transformer');"
        "model.embed([keygait.Sample([0, 100])]); assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_verifier_tells_two_simulated_typists_apart(tmp_path):
    with Verifier(str(tmp_path / "people.db"), model=load_model("transformer")) as verifier:
        for number in range(5):
            verifier.enrol("owner", typing(44, number))
        assert verifier.verify("owner", typing(44, 5)).decision == Decision.MATCH
        assert verifier.verify("owner", typing(56, 5)).decision == Decision.NO_MATCH


def test_it_reads_the_whole_of_a_long_sample():
    model, own, other = load_model("transformer"), typing(44, 5, 175), typing(56, 5, 175)
    template = model.enrol([typing(44, number) for number in range(5)])
    taken_over = Sample(
        [*own.press[:50], *(other.press[50:] + own.press[50])],
        [*own.release[:50], *(other.release[50:] + own.release[50])],
        [*own.codes[:50], *other.codes[50:]],
    )
    assert [each.keystrokes for each in model.embed([own, own[:51]])] == [175, 51]
    assert (
        model.score(template, taken_over) < model.threshold(template) < model.score(template, own)
    )


def test_it_keeps_its_rates_on_a_corpus_that_it_never_saw(data):
    people = dict(list(read_people(data / "aalto_desktop/dev.parquet", 50).items())[:100])
    model, trials = load_model("transformer"), make_trials(people, 5)
    run = run_trials(model, trials, strict=True)
    genuine, impostor = run.split(trials)
    thresholds = np.array([[model.threshold(template, 0.01)] for template in run.templates])
    assert metrics.eer(genuine, impostor) < 0.05
    assert (impostor >= thresholds).mean() < 0.02
