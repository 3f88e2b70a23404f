import pytest

from keygait import KeygaitError
from keygait.files.classes import read_class
from keygait.files.layout import Layout
from keygait.files.samples import Reading
from tests.typists import typing

RECORDING = typing(1, 0, 20).to_json()


@pytest.fixture
def read(tmp_path):
    def run(*paths, contents=None, source="", **options):
        for path, content in (dict.fromkeys(paths, RECORDING) | (contents or {})).items():
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / path).write_text(content, "utf-8")
        return read_class(tmp_path / source, Reading(Layout(), many_people=True), **options)

    return run


def titles(work):
    return {name: [each.title for each in own] for name, own in work.documents.items()}


def test_a_file_or_a_folder_is_named_after_each_student(read):
    work = read("s1.json", "s2/essay-10.json", "s2/essay-2.json", ".DS_Store", "__MACOSX/s1.json")
    assert titles(work) == {"s1": ["s1.json"], "s2": ["s2/essay-2.json", "s2/essay-10.json"]}
    assert (work.skipped, work.damaged) == ([], [])


def test_downloads_and_other_spellings_meet_the_known_names(read):
    work = read(
        "Student One_4711_assignsubmission_file_/log.json",
        "studenttwo_LATE_12_3456_log.json",
        "S3-essay.json",
        "s30.json",
        roster=["student_one", "s3"],
    )
    assert sorted(work.documents) == ["s3", "s30", "student_one", "studenttwo"]


def test_two_students_of_one_name_are_not_merged(read):
    with pytest.raises(KeygaitError, match="two students called 'Student'"):
        read("Student_1_assignsubmission_file_/a.json", "Student_2_assignsubmission_file_/a.json")


def test_folders_that_may_be_assignments_are_not_taken_for_students(read):
    paths = [f"essay-{essay}/s{student}.json" for essay in (1, 2) for student in range(9)]
    with pytest.raises(KeygaitError, match="--names files"):
        read(*paths)
    assert titles(read(names="files"))["s4"] == ["essay-1/s4.json", "essay-2/s4.json"]


def test_a_text_goes_with_its_recording_and_nothing_is_left_out_unsaid(read):
    work = read("a.json", contents={"a.txt": "\ufeffwords", "b.json": "{", "marks.xlsx": ""})
    assert [each.text for each in work.documents["a"]] == ["words"]
    assert work.skipped == ["marks.xlsx"]
    assert [problem.split(":")[0] for problem in work.damaged] == ["b.json"]


def test_a_table_names_its_writers(read):
    rows = [f"{who};{essay};{150 * n}" for who, essay in ("a1", "b1", "A2") for n in range(3)]
    work = read(contents={"t.csv": "\n".join(["Student;Session;Press", *rows])}, source="t.csv")
    assert titles(work) == {"a": ["t.csv: 1", "t.csv: 2"], "b": ["t.csv: 1"]}


def test_an_empty_folder_is_refused(read):
    with pytest.raises(KeygaitError, match="holds no recording"):
        read()
