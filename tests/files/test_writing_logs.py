"""Writing logs read with no options, and bring their edits."""

import json
from contextlib import suppress

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from keygait import KeygaitError, Sample
from keygait.files.samples import read_samples
from keygait.keystrokes.edits import trace


@pytest.fixture
def read(tmp_path):
    def run(content, **options):
        (tmp_path / "log").write_text(content, "utf-8")
        (sample,) = read_samples(tmp_path / "log", **options)
        return sample

    return run


def origins(sample):
    """The first letter of each standing character's origin."""
    return "".join(sample.edits[number].origin[0] for number in trace(sample.edits))


KLICKE = r"""id,down_time,up_time,activity,down_event,text_change,cursor_position
w1,5,60,Nonproduction,Leftclick,NoChange,0
w1,100,100,Nonproduction,Shift,NoChange,0
w1,600,600,Nonproduction,Shift,NoChange,0
w1,700,790,Input,I,I,1
w2,50,140,Input,a,a,1
w1,2000,2080,Paste,v,"one, \""two\""\n",12
w1,2300,2800,Remove/Cut,Backspace,\n,11
w1,2800,2830,Remove/Cut,Backspace,"\""",10
w1,3000,3090,Paste,Rightclick,three,15
w1,4000,4070,Replace,b,one => b,2
w1,5000,5060,Replace,v,two => too,8
w1,6000,6060,"Move From [0, 2] To [11, 13]",Leftclick,Ib,13
"""
KEYS = (
    [100, 700, 2000, 2300, 4000, 5000],
    [None, 790, 2080, 2830, 4070, 5060],
    [16, 73, 86, 8, 66, 86],
)
WRITER = Sample(*KEYS, pastes=[(2000, 11), (3000, 5)])


def test_a_klicke_writer_is_picked_with_their_edits(read, monkeypatch):
    monkeypatch.setattr("keygait.files.text.ROWS_EACH", 3)
    writer = read(KLICKE, subject="w1")
    assert (writer[:], origins(writer)) == (WRITER, "pppcccppppptt")
    with pytest.raises(KeygaitError, match=r"id names 2 people.*--subject 'w1'"):
        read(KLICKE)
    with pytest.raises(KeygaitError, match="id has no 'w3'"):
        read(KLICKE, subject="w3")


@pytest.mark.parametrize("kind", ["klicke", "table"])
def test_a_prepared_table_gives_the_same_keystrokes_and_pastes(cli, tmp_path, kind):
    (tmp_path / "logs.csv").write_text(KLICKE)
    done = cli("prepare", kind, tmp_path / "logs.csv", tmp_path / "t.parquet", "--json")
    assert [json.loads(done.stdout)[name] for name in ("subjects", "keystrokes")] == [2, 7]
    assert read_samples(tmp_path / "t.parquet", subject="w1", session="0") == [WRITER]


def test_a_raw_klicke_log_is_the_published_essay(data):
    path = data / "klicke/raw/10059208.csv"
    [raw] = read_samples(path)
    assert [raw[:]] == read_samples(data / "klicke/train.parquet", subject=path.stem)
    assert [origins(raw).count(letter) for letter in "tcu"] == [2655, 22, 0]


FLEX = """EventID,EventTime,Output,CursorPosition,TextChange,Activity
1,900,Leftclick,0,NoChange,Nonproduction
2,1000,h,1,h,Input
3,1150,Space,2," ",Input
4,1900,Rightclick,7,🙂 hi,Paste
5,2400,Backspace,6,i,Remove/Cut
"""


def test_flex_key_logger(read):
    sample = read(FLEX)
    assert (sample.keys, sample.device, origins(sample)) == ([72, 32, 8], "physical", "ttpppp")
    phone = FLEX.replace("Leftclick", "TextareaTouch")
    for key in (",h,1", ",Space,2", ",Backspace,6"):
        phone = phone.replace(key, f",VirtualKeyboardTouch,{key[-1]}")
    assert (len(read(phone)), read(phone).device) == (3, "touch")
    with pytest.raises(KeygaitError, match="line 5: the activity"):
        read(FLEX.replace("Paste", "Dictate"))


def test_a_space_after_each_comma_does_not_turn_typing_into_pastes(read):
    assert read(FLEX.replace(",", ", ")) == read(FLEX)


def test_pasted_paragraphs_may_hold_many_commas(read):
    pasted = "\nRed, green, blue, black, white, grey,\n"
    log = FLEX.replace("7,🙂 hi", f'{2 + len(pasted)},"{pasted}"')
    assert [edit.inserted for edit in read(log).edits] == [1, 1, len(pasted), 0]


def test_a_total_under_the_numbered_rows_is_no_keystroke(read):
    with pytest.raises(KeygaitError, match="line 7: the row is a total"):
        read(FLEX + "Total,7350,,16,,\n")


def cursive(*steps):
    rows = []
    for number, (key, caret, more) in enumerate(steps):
        row = {"key": key, "personId": 7, "rePosition": caret, "unixTimestamp": 1e12 + 200 * number}
        up = row | {"event": "keyUp", "unixTimestamp": row["unixTimestamp"] + 80}
        rows += [row | more] if more else [row | {"event": "keyDown"}, up]
    return json.dumps(rows)


CURSIVE = cursive(
    ("a", 0, {}),
    ("Enter", 1, {}),
    ("b", 1, {}),
    ("Control", 2, {"event": "keyDown"}),
    ("v", 2, {}),
    ("v", 7, {"event": "Paste", "pastedContent": ["quote"]}),
    ("left", 0, {"event": "mouseUp"}),
    ("ai", 0, {"event": "aiInsert", "aiContent": "Well"}),
    ("Backspace", 4, {}),
)


def test_cursive(read):
    assert origins(read(CURSIVE)) == "ssstttppppp"
    assert [paste.characters for paste in read(CURSIVE).pastes] == [5, 4]
    assert read(CURSIVE.replace('"keyDown"', '" key down "')) == read(CURSIVE)
    assert read(CURSIVE, columns="time=unixTimestamp") == read(CURSIVE)
    with pytest.raises(KeygaitError, match="does not say how much"):
        read(cursive(("a", 0, {}), ("v", 1, {"event": "Paste"})))
    assert origins(read(cursive(("v", 0, {"event": "Paste", "pastedContent": "all"})))) == "ppp"


def coauthor(*deltas):
    start = {"eventName": "system-initialize", "eventSource": "api", "currentDoc": "Why?"}
    rows = [start | {"textDelta": ""}]
    rows += [{"eventSource": source, "textDelta": {"ops": ops}} for source, *ops in deltas]
    return "\n".join(json.dumps(r | {"eventTimestamp": 150 * n}) for n, r in enumerate(rows))


COAUTHOR = coauthor(
    ("user", {"retain": 4}, {"insert": "a"}),
    ("api", {"retain": 5}, {"insert": " model's"}),
    ("user", {"retain": 12}, {"delete": 1}),
    ("user", {"retain": 4}, {"delete": 8}),
    ("user", {"insert": "a model'"}),
    ("user", {"retain": 12}, {"insert": "new"}),
)


def test_coauthor_keeps_the_origin_of_a_suggestion_that_is_cut_and_pasted(read):
    sample = read(COAUTHOR)
    assert (sample.keys, sample.release_ms) == ([65, 8], [None, None])
    assert origins(sample) == "tsssssssggggppp"


def test_a_table_of_real_edits_gives_the_published_presses_and_suggestions(data):
    edits = pl.read_parquet(data / "coauthor/edits.parquet")
    chosen = {"subject": edits["subject"][0], "session": "0"}
    (sample,) = read_samples(data / "coauthor/edits.parquet", **chosen)
    (published,) = read_samples(data / "coauthor/all.parquet", **chosen)
    assert sample.press_ms == published.press_ms
    assert "u" not in origins(sample)
    assert "s" in origins(sample)


def event(kind, **fields):
    cells = "".join(f"<{name}>{value}</{name}>" for name, value in fields.items())
    return f'<event type="{kind}"><part>{cells}</part></event>'


def key(time, name, value, position, length, replay=True):
    times = {"startTime": time, "endTime": time + 70, "replay": replay}
    return event(
        "keyboard", key=name, value=value, position=position, documentLength=length + 1, **times
    )


IDFX = "\n".join(
    [
        '<?xml version="1.0" encoding="utf-8"?><log>',
        key(100, "VK_A", "a", 0, 0),
        key(300, "VK_B", "b", 1, 1),
        event("mouse", startTime=400),
        key(500, "VK_BACK", "&#x8;", 2, 2),
        event("insert", position=6, before="quote", after=""),
        event("replacement", start=1, end=6, newtext="quote"),
        key(900, "VK_X", "x", 1, 6, replay=False),
        event("replacement", start=1, end=3, newtext="x"),
        key(1200, "VK_OEM_PERIOD", ".", 35, 35),
        "</log>",
    ]
)


def test_idfx_loses_no_insertion_even_where_the_log_skips_one(read):
    sample = read(IDFX)
    assert (sample.keys, set(sample.holds)) == ([65, 66, 8, 88, 190], {70})
    assert origins(sample) == "ttppp" + "u" * 30 + "t"


@pytest.mark.parametrize(
    ("xml", "cause"),
    [(IDFX[:-20], "damaged at line"), ("<log/>", "no keyboard"), ("<log><!DOCTYPE a>", "DOCTYPE")],
)
def test_other_xml_is_refused(read, xml, cause):
    with pytest.raises(KeygaitError, match=cause):
        read(xml)


def test_a_browser_s_event_log_keeps_its_pastes_or_says_that_it_cannot(read):
    log = "time,type,key,inputType,data\n0,keydown,a,,\n80,keyup,a,,\n500,paste,,,\n"
    with pytest.warns(UserWarning, match="line 4: text was pasted"):
        read(log)
    log += "501,beforeinput,,insertFromPaste,hello\n502,input,,insertFromPaste,hello\n"
    assert read(log).pastes == ((501, 5),)


@given(st.sampled_from([KLICKE.replace("w2", "w1"), FLEX, CURSIVE, COAUTHOR, IDFX]), st.data())
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_damaged_log_is_refused_or_gives_edits_that_fit(tmp_path_factory, content, data):
    at, lost = data.draw(st.integers(0, len(content))), data.draw(st.sampled_from([0, 1, 9]))
    damage = data.draw(st.sampled_from(["", ",", "\n", "-", "9", "1e999", "9" * 12, "null", "x"]))
    path = tmp_path_factory.getbasetemp() / "damaged-log"
    path.write_text(content[:at] + damage + content[at + lost :], "utf-8")
    with suppress(KeygaitError):
        assert all(trace(sample.edits) is not None for sample in read_samples(path))
