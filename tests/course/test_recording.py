"""The server checks a recording against its text and its arrival, and blames nobody offline."""

import numpy as np
import pytest

from keygait.course import demo
from keygait.course.records import Work
from keygait.course.writing import checks, versions
from keygait.course.writing.recording import rebuild
from keygait.keystrokes.edits import trace
from tests.course.school import only_sqlite

pytestmark = only_sqlite
TEXT = demo.prose(1, 1400)


@pytest.fixture
def tab(lesson):
    return lesson.one.open(lesson.essay)


def written(school, **options):
    with school.store.records(write=False) as db:
        return rebuild(db, versions.current(db, *db.all(Work)), **options)


def origins(found):
    return [found.sample.edits[index].origin for index in trace(found.sample.edits)]


def test_sittings_join_into_one_recording_on_the_server_s_clock(school, lesson, tab):
    tab.type("first ").save()
    school.wait(7200)
    lesson.one.open(lesson.essay).type("next ").paste("quote").save()
    found = written(school)
    assert found.text == "first next quote"
    assert origins(found) == ["typed"] * 11 + ["pasted"] * 5
    assert np.diff(found.sample.press).max() == pytest.approx(7_200_000, abs=50_000)
    assert checks.doubts(found) == checks.facts(found) == []


@pytest.mark.parametrize("was_closed", [False, True])
def test_a_spell_offline_is_a_fact_and_no_doubt(school, tab, was_closed):
    tab.type("online ").save()
    tab.type(TEXT).wait(3600).save(**{"sent_ms": None} if was_closed else {})
    found = written(school)
    assert checks.doubts(found) == []
    assert "offline" in checks.facts(found)[0]
    assert np.diff(found.sample.press).max() < 5000


def test_a_clock_that_stops_in_sleep_is_no_doubt(school, tab):
    tab.write(1, 600)
    school.wait(8 * 3600)
    tab.write(1, 600)
    found = written(school)
    assert checks.doubts(found) == checks.facts(found) == []
    assert len(found.sample.by_sitting()) == 2


def test_a_request_that_hung_for_an_hour_is_no_doubt(school, tab):
    stale = tab.type("before ").page.now_ms
    tab.wait(3600).save(sent_ms=stale)
    tab.write(1, 600)
    assert checks.doubts(written(school)) == []


@pytest.mark.parametrize("sent_ms", [0, None, 1e9])
def test_typing_that_outlasts_the_open_editor_is_doubted(school, tab, sent_ms):
    tab.type(TEXT, takes_time=False).save(sent_ms=sent_ms)
    assert "longer than the editor was open" in checks.doubts(written(school))[0]


def test_the_last_words_before_a_crash_are_of_unknown_origin_and_no_doubt(school, lesson, tab):
    tab.type("typed ").type("tail").unsent.pop()
    tab.save(sent_ms=None)
    lesson.one.open(lesson.essay).type(" more").save()
    found = written(school)
    assert origins(found) == ["typed"] * 6 + ["unknown"] * 4 + ["typed"] * 5
    assert checks.doubts(found) == []


@pytest.mark.parametrize("trick", ["none", "malformed", "given", "swapped"])
def test_text_with_no_recording_that_fits_is_doubted(school, tab, trick):
    if trick == "swapped":
        tab.type(TEXT).save()
        tab.type("a").unsent.insert(0, [0, len(TEXT), TEXT.swapcase()])
    else:
        piece = tab.paste(TEXT).unsent.pop()
        piece["edits"][0]["origin"] = "given"
        tab.unsent += {"none": [], "malformed": [{"press_ms": "x"}], "given": [piece]}[trick]
    tab.save()
    found = written(school)
    assert set(origins(found)) == {"unknown"}
    assert len(origins(found)) == len(found.text) >= len(TEXT)
    assert "no recording that fits" in checks.doubts(found)[0]


def test_a_paste_that_calls_itself_typed_is_doubted(school, tab):
    tab.paste(TEXT).unsent[-1]["edits"][0]["origin"] = "typed"
    tab.save()
    assert "with only 0 keystrokes" in checks.doubts(written(school))[0]


def test_a_real_recording_of_another_text_is_doubted(school, tab):
    for start in range(0, 600, 20):
        tab.type(TEXT[start : start + 20])
        tab.unsent[-21:-1] = [(tab.page.length - 20, 0, TEXT[start + 700 : start + 720])]
    tab.save()
    assert "do not spell" in checks.doubts(written(school))[0]


def test_a_move_keeps_its_origin_across_a_crash_and_a_sitting(school, lesson, tab):
    tab.paste("quote").type("lost").unsent.pop()
    tab.save()
    later = lesson.one.open(lesson.essay)
    assert later.opened["edits"] == 1
    empty = {"press_ms": [], "release_ms": [], "keys": [], "device": "physical"}
    cut = {"at_ms": 1, "position": 0, "deleted": 5, "inserted": 0, "origin": "typed"}
    back = cut | {"position": 4, "deleted": 0, "inserted": 5, "origin": "moved", "source": [1, 0]}
    later.unsent = [[0, 5, ""], [4, 0, "quote"], empty | {"edits": [cut, back]}]
    later.save()
    assert origins(written(school)) == ["unknown"] * 4 + ["pasted"] * 5


def test_only_typing_that_arrived_while_it_was_open_is_supervised(school, lesson):
    switch = f"/assignments/{lesson.exam}/open"
    lesson.teacher.post(switch, open=True)
    tab = lesson.one.open(lesson.exam).type("in the room")
    lesson.teacher.post(switch, open=False)
    tab.save()
    tab.wait(60).type(" and at home").save()
    assert len(written(school, supervised=True).sample) == len("in the room")
