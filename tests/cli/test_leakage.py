import json

import numpy as np
import pytest

from keygait import load_model
from tests.populations import typists, write_table

PEOPLE = typists(0, 24, 15)
HOLDS = {name: np.median([sample.holds for sample in own]) for name, own in PEOPLE.items()}


@pytest.fixture
def leakage(cli, tmp_path):
    table, csv = write_table(tmp_path / "t.parquet", PEOPLE), tmp_path / "people.csv"

    def run(text, *options):
        csv.write_text(text)
        return cli("paper", "leakage", "--table", table, "--attributes", csv, *options)

    return run


def test_it_predicts_what_typing_shows_and_counts_each_groups_errors(leakage):
    rows = "".join(f"{name},{hold},{name}\n" for name, hold in HOLDS.items())
    done = leakage(f"subject,hold,name\n{rows}stranger,1,x\n", "--json", "--fmr", 0.05)
    hold, name = json.loads(done.stdout)["attributes"].values()
    assert 0.5 < hold["auc_low"] < hold["auc"] <= hold["auc_high"]
    assert (name["auc"], name["in_small_groups"]) == (None, 24)
    assert "1 subjects in the CSV are not in the table" in done.stderr

    model = load_model()
    long = [name for name in PEOPLE if HOLDS[name] > np.median(list(HOLDS.values()))]
    passed = []
    for owner in long:
        template = model.enrol(PEOPLE[owner][:5])
        probes = [probe for other in long if other != owner for probe in PEOPLE[other][-5:]]
        passed.append(model.score_matrix([template], probes) >= model.threshold(template, 0.05))
    group = next(own for label, own in hold["groups"].items() if label.startswith("over"))
    assert group["people"] == len(long)
    assert group["fmr_within_group"]["value"] == pytest.approx(np.mean(passed))
    assert group["fnmr"]["high"] > 0


def test_a_device_without_thresholds_uses_the_tables_own(leakage):
    rows = "".join(f"{name},all\n" for name in PEOPLE)
    done = leakage(f"subject,one\n{rows}", "--device", "touch")
    assert "at the table's threshold" in done.stdout
    assert "predicting it needs two groups" in done.stderr


def test_subjects_that_match_nobody_are_refused(leakage):
    done = leakage("subject,age\nP0,30\n")
    assert (done.returncode, "such as 'p0'" in done.stderr) == (2, True)
