import json

import pytest

from keygait import KeygaitError
from keygait.research.protocols.fixed_text import fixed_text_trials
from tests.populations import typists, write_table
from tests.typists import typing


def test_impostors_are_unpractised_and_genuine_probes_come_last():
    people = {name: [[name, n] for n in range(14)] for name in "ab"}
    trials = fixed_text_trials(people, enrol=6)

    def probes(mask):
        return [probe for probe, chosen in zip(trials.probes, mask[0], strict=True) if chosen]

    assert trials.enrolments[0] == people["a"][:6]
    assert probes(trials.genuine) == people["a"][8:]
    assert probes(trials.impostor) == people["b"][:5]


@pytest.mark.parametrize(("enrol", "message"), [(5, "not one fixed text"), (6, "needs 12")])
def test_other_tables_are_refused(enrol, message):
    people = {f"p{p}": [typing(p, n, 10 + n) for n in range(10)] for p in range(2)}
    with pytest.raises(KeygaitError, match=message):
        fixed_text_trials(people, enrol)


def test_the_published_figures_come_out(cli, data, tmp_path):
    assert cli("prepare", "cmu", data / "cmu", tmp_path / "cmu.parquet").returncode == 0
    figures = json.loads(cli("fixed-text", tmp_path / "cmu.parquet", "--json").stdout)
    assert round(figures["manhattan"]["average_eer"], 3) == 0.153
    assert round(figures["scaled-manhattan"]["average_eer"], 3) == 0.096
    for own in figures.values():
        assert own["average_eer"] == pytest.approx(own["published_on_cmu"], abs=0.003)
        assert own["failed_trials"] == 0


def test_a_models_scorer_runs_beside_the_detectors(cli, tmp_path):
    table = write_table(tmp_path / "text.parquet", typists(0, 6, 10))
    figures = json.loads(
        cli("fixed-text", table, "--enrol", 5, "--model", "bundled", "--json").stdout
    )
    ours = figures["keygait: bundled"]
    assert (ours["failed_trials"], ours["published_on_cmu"], len(figures)) == (0, None, 8)
    assert ours["average_eer"] < 0.3
