import json

import pytest


@pytest.fixture
def write(tmp_path):
    def run(name, *lines):
        (tmp_path / name).write_text("".join(f"{line}\n" for line in lines))
        return tmp_path / name

    return run


@pytest.fixture
def measure(cli):
    return lambda *arguments: json.loads(cli("metrics", *arguments, "--json").stdout)


@pytest.mark.parametrize("layout", ["4col", "5col"])
def test_gives_the_values_of_bob(cli, data, layout):
    files = [data / f"scores/{part}-{layout}.txt" for part in ("dev", "test")]
    rows = [line.split() for line in cli("metrics", *files).stdout.splitlines()]
    assert ["Threshold", "-0.0048305", "-0.0048305"] in rows
    assert ["FAR", "6.731%", "2.500%"] in rows
    assert ["FRR", "6.667%", "6.154%"] in rows


def test_real_failures_to_acquire_are_counted(measure, data):
    assert measure(data / "scores/dev-1.txt")["dev"]["failed"] == 54


def test_failures_are_measured_both_ways(measure, write):
    found = measure(write("s", "1 3", "1 nan", "0 1", "0 2"))["dev"]
    assert (found["failed_genuine"], found["failed_impostor"], found["genuine"]) == (1, 0, 1)
    assert (found["eer"], found["eer_with_failures"]) == (0, 0.5)


def test_two_lists_by_position_or_by_name(measure, write):
    genuine, impostor = write("g", 2, 3), write("i", 1, 2)
    found = measure(genuine, impostor)
    assert found["dev"]["eer"] == 0.25
    assert measure("--impostor", impostor, "--genuine", genuine) == found
    assert measure(genuine, impostor, genuine, impostor)["test"] == found["dev"]


def test_the_test_set_is_measured_at_the_development_threshold(measure, write):
    dev, test = write("d", "1 3", "0 1"), write("t", "1 9", "0 5")
    assert [measure(dev, test)["test"][name] for name in ("threshold", "hter", "eer")] == [
        2,
        0.5,
        0,
    ]
    assert measure(test, "--threshold", 10)["dev"]["frr"] == 1


def test_reversed_polarity_is_warned_of_and_never_flipped(cli, measure, write):
    lists = write("g", 1, 2), write("i", 3, 4)
    assert "--distances" in cli("metrics", *lists).stderr
    assert measure(*lists)["dev"]["eer"] == 1
    found = measure(*lists, "--distances")
    assert (found["dev"]["eer"], found["dev"]["threshold"], found["warnings"]) == (0, 2.5, [])


def test_infinite_scores_give_valid_json(measure, write):
    assert measure(write("s", "1 -inf", "1 2", "0 1"))["dev"]["cllr"] is None


def test_an_interval_resamples_people(measure, write):
    trials = write("s", "a a x 2", "a b x 1", "b b x 1", "b a x 2", "b c x nan")
    assert measure(trials, "--interval")["dev"]["eer_interval"] == [0, 1]


def test_refusals(cli, write, tmp_path):
    labelled, plain = write("s", "1 2", "0 1"), write("g", 1)
    refused = {
        "give a score file": [],
        "both --genuine and --impostor": ["--genuine", plain],
        "needs its partner": [labelled, plain],
        "at most two": [labelled] * 3,
        "no impostor trial": [write("one", "1 2", "0 nan")],
        "name none": [labelled, "--interval"],
        "threshold holds NaN": [labelled, "--threshold", "nan"],
        "No such file": [tmp_path / "absent"],
    }
    for cause, arguments in refused.items():
        done = cli("metrics", *arguments)
        assert (done.returncode, cause in done.stderr) == (2, True), cause


TRIALS = [(1, 0.9), (1, 0.8), (1, 0.7), (1, 0.3), (0, 0.1), (0, 0.2), (0, 0.25), (0, 0.5)]


def lines(row, kinds=(1, 0)):
    """The trials above, whose EER is 25%, with numbers for ids and `word` for a label."""
    word = ("nontarget", "target")
    return [
        row.format(
            enrol=n % 4, test=n, label=kind, word=word[kind], score=score, name="abcdefgh"[n]
        )
        for n, (kind, score) in enumerate(TRIALS)
        if kind in kinds
    ]


@pytest.mark.parametrize(
    ("header", "row", "columns"),
    [
        ("", "{enrol} {test} {label} {score}", "score=4,label=3"),
        ("", "{enrol} {test} {score} {word}", "score=3,label=4"),
        ("", "{label} {name}.wav x.wav {score}", "score=4,label=1"),
        ("pair,same,cosine", "{name},{label},{score}", "score=cosine,label=same"),
    ],
)
def test_other_tools_files_are_read_once_their_columns_are_named(
    cli, measure, write, header, row, columns
):
    path = write("s", header, *lines(row))
    assert "--columns score=COLUMN,label=COLUMN" in cli("metrics", path).stderr
    found = measure(path, "--columns", columns)
    assert (found["dev"]["eer"], found["dev"]["genuine"], found["warnings"]) == (0.25, 4, [])


@pytest.mark.parametrize(
    ("scores", "trials"),
    [
        (lines("spk {name} {score}"), lines("spk {name} {word}")[::-1]),
        (lines("{enrol} {test} {score}"), lines("{label} {enrol} {test}")),
        (
            ["model\tsegment\tLLR", *lines("{enrol}\t{name}\t{score}")],
            ["segment\tmodel\ttargettype\tlanguage", *lines("{name}\t{enrol}\t{word}\ten")],
        ),
    ],
)
def test_labels_in_a_trials_file(cli, measure, write, scores, trials):
    path = write("s", *scores)
    assert "--trials FILE" in cli("metrics", path).stderr
    found = measure(path, "--trials", write("t", *trials))
    assert (found["dev"]["eer"], found["warnings"]) == (0.25, [])
    assert (
        "has no score"
        in cli("metrics", write("s", *scores[:-1]), "--trials", path.with_name("t")).stderr
    )
    found = measure(write("s", *scores), "--trials", write("t", *trials[:-1]))
    assert "left out 1 scores" in found["warnings"][0]


def test_lists_with_the_score_in_the_last_column(cli, measure, write):
    genuine, impostor = (write(f"{k}", *lines("x {name} {score}", [k])) for k in (1, 0))
    lists = "--genuine", genuine, "--impostor", impostor
    assert cli("metrics", *lists).stderr.strip().endswith("--columns score=COLUMN")
    assert measure(*lists, "--columns", "score=3")["dev"]["eer"] == 0.25
    assert measure(genuine, impostor, "--columns", "score=3")["dev"]["eer"] == 0.25


def test_a_histogram_of_impostor_scores(cli, measure, write):
    lists = write("g", 3, 4), write("i", 7, 0, 2)
    assert "--histogram" in cli("metrics", *lists).stderr
    found = measure(*lists, "--histogram")["dev"]
    assert (found["impostor"], found["eer"], found["threshold"]) == (9, 0, 2.5)
    assert "whole number" in cli("metrics", lists[0], write("i", 0.5), "--histogram").stderr
    assert "more than" in cli("metrics", lists[0], write("i", 10**15), "--histogram").stderr


def test_ids_saved_as_floats_and_labels_of_ones_own(cli, measure, write):
    ids = write("s", "claimed,real,score", "7,7.0,2", "7.0,7,3", "7,70,1")
    assert measure(ids)["dev"]["genuine"] == 2
    own = write("s", "label,score", "Same,2", "diff,1")
    assert "--labels" in cli("metrics", own).stderr
    assert measure(own, "--labels", "same,diff")["dev"]["eer"] == 0


def test_a_name_is_the_same_with_any_kind_of_space_and_na_is_nobody(cli, measure, write):
    rows = "claimed,real,score", "a b,a\u00a0b,2", "a b\u200b,a  b,3", "a b,c,1"
    assert measure(write("s", *rows))["dev"]["genuine"] == 2
    assert "line 5: claimed is empty" in cli("metrics", write("s", *rows, "NA,NA,0")).stderr
