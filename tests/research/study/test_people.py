import numpy as np
import pytest

from keygait import KeygaitError
from keygait.research.protocols.groups import Groups
from keygait.research.study.people import read_cast
from keygait.research.study.recipe import Data
from tests.populations import typists, write_table


def sizes(cast):
    return [len(people) for people in cast.groups.by_name().values()]


@pytest.fixture
def folder(tmp_path):
    for name, first, count in [("train", 100, 20), ("dev", 0, 4), ("test", 4, 6)]:
        write_table(tmp_path / f"{name}.parquet", typists(first, count, 15))
    return tmp_path


def test_a_folder_keeps_its_split_and_the_cohort_leaves_the_background(folder):
    cast = read_cast(Data(corpus=folder))
    assert sizes(cast) == [16, 4, 4, 6]
    assert set(cast.groups.test) == set(typists(4, 6, 15))
    assert sizes(read_cast(Data(corpus=folder, background_people=5))) == [5, 4, 4, 6]


def test_missing_groups_are_held_out(folder):
    train = folder / "train.parquet"
    assert sizes(read_cast(Data(corpus=train))) == [8, 4, 4, 4]
    assert sizes(read_cast(Data(corpus=train, test=folder / "test.parquet"))) == [16, 4, 3, 3]


def test_people_who_typed_too_little_are_counted(folder):
    samples = typists(0, 1, 15)["p0"]
    odd = {"brief": samples[:1], "lone": [samples[0][:1], *samples[1:]]}
    write_table(folder / "train.parquet", typists(100, 20, 15) | odd)
    cast = read_cast(Data(corpus=folder))
    assert (cast.left_out, sizes(cast)) == (2, [16, 4, 4, 6])


def test_the_digest_follows_the_data_and_the_trials(folder):
    first = read_cast(Data(corpus=folder)).digest
    assert read_cast(Data(corpus=folder)).digest == first
    assert read_cast(Data(corpus=folder, enrol=4)).digest != first
    write_table(folder / "dev.parquet", {n: own[::-1] for n, own in typists(0, 4, 15).items()})
    assert read_cast(Data(corpus=folder)).digest != first


@pytest.mark.parametrize("group", ["dev", "cohort"])
def test_overlapping_sources_are_refused(folder, group):
    with pytest.raises(KeygaitError, match="must not overlap, but they share 6"):
        read_cast(Data(corpus=folder, **{group: folder / "test.parquet"}))


def test_groups_cannot_be_built_with_a_shared_person():
    with pytest.raises(KeygaitError, match="cohort and test people must not overlap"):
        Groups({"a": []}, {"b": []}, {"c": []}, {"b": []})


def test_too_few_people_are_refused(folder):
    with pytest.raises(KeygaitError, match="too few people"):
        read_cast(Data(corpus=folder / "dev.parquet"))


def test_real_speakers_are_divided_too(data):
    clients = data / "librispeech/clients"
    cast = read_cast(Data(corpus=clients, speech=True))
    assert sizes(cast) == [4, 2, 2, 2]
    assert cast.trials["test"].genuine.sum() == 10


def test_the_sizes_of_dev_and_test_can_be_set(folder):
    train = folder / "train.parquet"
    assert sizes(read_cast(Data(corpus=train, test_people=7, dev_people=3))) == [6, 4, 3, 7]
    assert sizes(read_cast(Data(corpus=folder, test_people=3))) == [16, 4, 4, 3]
    with pytest.raises(KeygaitError, match="6 are left for a test group of 7"):
        read_cast(Data(corpus=folder, test_people=7))


def test_from_one_recording_the_enrolment_holds_nothing_of_the_probes(tmp_path, monkeypatch):
    def cast(shift):
        rng = np.random.default_rng(0)
        voices = {f"s{n}": rng.normal(size=(6, 20, 2)) for n in range(20)}
        for frames in voices.values():
            frames[-1] += shift
            frames[:] = (frames - frames.mean((0, 1))) / frames.std((0, 1))
        recordings = {name: [list(frames)] for name, frames in voices.items()}
        monkeypatch.setattr("keygait.research.study.people.read_speakers", lambda _: recordings)
        return read_cast(Data(corpus=tmp_path, speech=True, one_recording=True, enrol=3, probes=3))

    first, second = (cast(shift).trials["test"] for shift in (0, 5))
    np.testing.assert_allclose(first.enrolments, second.enrolments)
    assert not np.allclose(first.probes, second.probes)
