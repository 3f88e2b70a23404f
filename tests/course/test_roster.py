import base64

import pytest
from hypothesis import given
from hypothesis import strategies as st

from keygait.course.records import Student
from keygait.course.roster import decode, read_roster
from keygait.errors import KeygaitError
from tests.course.school import only_sqlite

BOTH = [("Étudiant 01", "s1@example.edu"), ("Student 02", "s2@example.edu")]


@pytest.mark.parametrize(
    "text",
    [
        "Name,Email\nÉtudiant 01,s1@example.edu\nStudent 02,s2@example.edu",
        "\ufeffEMAIL;NAME;\r\ns1@example.edu;Étudiant 01;\r\n;;\r\ns2@example.edu;Student  02;\r\n",
        "Students\n\nSurname\tFirst name\tEmail address\n01\tÉtudiant\ts1@example.edu\n"
        "02\tStudent\ts2@example.edu\n",
        'Class list, spring,\r"Name","Surname","E-mail"\r"Étudiant","01","s1@example.edu"\r'
        '"Name","Surname","E-mail"\r"Student","02","s2@example.edu"\r',
    ],
)
def test_a_roster_reads_the_same_however_it_was_saved(text):
    assert read_roster(decode(text.encode())).entries == BOTH


def test_lines_above_a_header_are_not_dropped_in_silence():
    title = "Line 1 is above the header, and was taken as a title."
    assert read_roster("student-01\n\nName\nstudent-02") == ([("student-02", "")], [title])


def test_a_first_name_alone_is_a_name_and_no_student_s_row_is_a_header():
    entries = [("One", "s1@example.edu"), ("Student", "s2@example.edu")]
    assert read_roster("First name,Email\nOne,s1@example.edu\nStudent,s2@example.edu") == (
        entries,
        [],
    )


def test_pasted_names_are_taken_whole():
    names = ["Family, Given", "student-02", "学生"]
    assert read_roster('"Family, Given"\n\n student-02\t\n学生').entries == [(n, "") for n in names]


def test_rows_that_give_no_student_are_named():
    text = 'Student,ID,Section\n    Points Possible,,\n"Family, Given",17,A\n,18,A\n'
    skipped = ["Line 2 has no student's name.", "Line 4 has no student's name."]
    assert read_roster(text) == ([("Family, Given", "17")], skipped)


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        (b" \n", "no names"),
        (b"a\nb\na", "more than once"),
        (b"one\ts1@example.edu", "line 1 has several columns"),
        (b"Vorname;Nachname\na;b", "line 1 has several columns"),
        (b"one,s1@example.edu", "line 1 has several columns"),
        (b"Name,Email\nFamily, Given,s1@example.edu", "line 2 has more cells"),
        (b'Name,Email\n"a,b\nc,d', "quote is not closed"),
        ("Name\nÉtudiant".encode("cp1252"), "CSV UTF-8"),
        ("Name\nStudent".encode("utf-16"), "CSV UTF-8"),
        (b"PK\x03\x04\x14\x00", "CSV UTF-8"),
        (b"x" * 300, "too long"),
    ],
)
def test_a_roster_that_cannot_be_read_names_the_cause(file, cause):
    with pytest.raises(KeygaitError, match=cause):
        read_roster(decode(file))


@given(st.lists(st.sampled_from(["Name", "Surname", "Email", "a", "b", *',;\t"\n\r \0'])))
def test_any_text_gives_names_or_a_message(parts):
    try:
        entries = read_roster("".join(parts)).entries
    except KeygaitError:
        return
    assert all(name == name.strip() != "" for name, _ in entries)


@only_sqlite
def test_a_roster_sent_again_adds_only_who_is_new(school, lesson):
    file = b"Name,Email\nstudent-01,s1@example.edu\nnamesake,a@example.edu\nnamesake,b@example.edu"
    path, encoded = f"/courses/{lesson.course}/students", base64.b64encode(file).decode()
    first, again = (lesson.teacher.post(path, file=encoded) for _ in range(2))
    assert "2 personal links" in first
    assert "student-01 is in the course already" in first
    assert "0 personal links" in again
    assert len(school.rows(Student)) == 4
