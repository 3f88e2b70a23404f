"""Files as real loggers write them: each is read rightly, or refused until options describe it."""

import json
import shlex
import sys
from contextlib import suppress
from datetime import datetime, timedelta
from decimal import Decimal

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from keygait import KeygaitError, Sample
from keygait.files.samples import read_samples

TEXT = "quiet rooms, tidy desks"
PRESSES = [170 * n + 13 * (n % 5) for n in range(len(TEXT))]
HOLDS = [70 + 17 * n % 41 for n in range(len(TEXT))]
CODES = [188 if c == "," else ord(c.upper()) for c in TEXT]
STROKES = list(zip(TEXT, CODES, PRESSES, HOLDS, strict=True))
TYPED = Sample(PRESSES, [p + h for _, _, p, h in STROKES], CODES)
NO_KEYS, NO_HOLDS = Sample(PRESSES, TYPED.release_ms), Sample(PRESSES, None, CODES)
UNIX = 1_750_000_000_000
EVDEV = dict(
    zip("quiet roms,dyk", [16, 22, 23, 18, 20, 57, 19, 24, 50, 31, 51, 32, 21, 37], strict=True)
)


def strokes(header, row):
    return "\n".join([header, *(row(*stroke) for stroke in STROKES)]).lstrip()


def events(header, row):
    return strokes(header, lambda c, _, p, h: f"{row(c, True, p)}\n{row(c, False, p + h)}")


def pynput(character):
    return "Key.space" if character == " " else repr(character)


def dotnet(character):
    return {" ": "Space", ",": "Oemcomma"}.get(character, character.upper())


def dated(ms):
    return datetime(2025, 3, 1) + timedelta(milliseconds=ms)


READ_AT_ONCE = {
    "events that carry their keystroke's times": strokes(
        "",
        lambda c, _, p, h: "\n".join(
            json.dumps({"key": c, "type": kind, "ts": time, "down_time": p})
            for kind, time in (("keydown", p), ("keyup", p + h))
        ),
    ),
    ".NET names": events(
        "key event time", lambda c, d, t: f"{dotnet(c)} Key{'Down' if d else 'Up'} {t}"
    ),
    "pynput's bare comma": events(
        "event,key,time_ms", lambda c, d, t: f"{'RP'[d]},{pynput(c)},{t}"
    ),
    "one column settles another's decimal comma": strokes(
        "press_s;hold_s;keycode", lambda _, k, p, h: f"{50 + p / 1e3:.3f};{h / 1e3};{k}"
    ).replace(".", ","),
    "times of day and hexadecimal codes": strokes(
        "press,hold,keycode", lambda _, k, p, h: f"{dated(p).time()},{h},{k:#x}"
    ),
    "pandas' JSON": json.dumps(
        {
            name: dict(enumerate(c))
            for name, c in {"press": PRESSES, "hold": HOLDS, "key": CODES}.items()
        }
    ),
    "a list for each column": json.dumps({"down": PRESSES, "dwell": HOLDS, "which": CODES}),
    "mouse rows": strokes("press,hold,key", lambda c, _, p, h: f'{p},{h},"{c}"')
    + "\n9,9,Button.left",
}
NEED_OPTIONS = {
    "unknown names": (
        strokes("timepress,timerelease,keyname", lambda c, _, p, h: f'{p},{p + h},"{c}"'),
        "--columns press=timepress,release=timerelease",
    ),
    "one unknown name": (
        strokes("press,ms held,keycode", lambda _, k, p, h: f"{p},{h},{k}"),
        "--columns 'hold=ms held'",
    ),
    "character codes": (
        strokes("press,hold,keycode", lambda c, _, p, h: f"{p},{h},{ord(c)}"),
        "--columns charcode=keycode",
    ),
    "holds in seconds": (
        strokes("press_ms,hold,keycode", lambda _, k, p, h: f"{p},{h / 1e3},{k}"),
        "--columns hold_s=hold",
    ),
    "holds called releases": (
        strokes("press,up,keycode", lambda _, k, p, h: f"{UNIX + p},{h},{k}"),
        "--columns hold_ms=up",
    ),
    "microseconds": (
        strokes("press,release,keycode", lambda _, k, p, h: f"{p * 1000},{(p + h) * 1000},{k}"),
        "--unit us",
    ),
    "the keyboard package": (
        events(
            "",
            lambda c, d, t: json.dumps(
                {
                    "event_type": "down" if d else "up",
                    "scan_code": EVDEV[c],
                    "name": c,
                    "time": (UNIX + t) / 1e3,
                }
            ),
        ),
        "--columns key=name --unit s",
    ),
    "0 goes down": (
        events("n,key,state,time", lambda c, d, t: f'0,"{c}",{1 - d},{t}'),
        "--columns type=state --down 0 --up 1",
    ),
    "true goes down": (
        events("", lambda c, d, t: json.dumps({"key": c, "pressed": d, "t": t})),
        "--columns type=pressed --down true --up false",
    ),
    "no header, nanoseconds": (
        events("", lambda c, d, t: f"{'RP'[d]},{pynput(c)},{(UNIX + t) * 10**6}"),
        "--columns type=1,key=2,time=3 --unit ns",
    ),
    "no header, the release first": (
        strokes("", lambda _, k, p, h: f"{k}\t{p + h}\t{p}"),
        "--columns key=1,press=3,release=2",
    ),
    "JSON rows without names": (
        json.dumps([[p, p + h, k] for _, k, p, h in STROKES]),
        "--columns key=3,press=1,release=2",
    ),
    "presses with dates": (
        strokes(",key,time", lambda c, _, p, h: f"{p},{pynput(c)},{dated(p)}"),
        "--columns press=time",
        NO_HOLDS,
    ),
    "releases in seconds": (
        strokes("press_ms,release,keycode", lambda _, k, p, h: f"{p},{(p + h) / 1e3},{k}"),
        "--columns release_s=release",
    ),
    ".NET ticks": (
        events("", lambda c, d, t: f"{t * 10**4}\t{1 - d}\t{dotnet(c)}"),
        "--columns type=2,key=3,time=1 --down 0 --up 1 --unit 100ns",
    ),
    "scan codes": (
        events("time,type,code", lambda c, d, t: f"{t},{'ud'[d]},{EVDEV[c]}"),
        "--columns scancode=code",
        NO_KEYS,
    ),
}


@pytest.fixture
def read(tmp_path):
    def run(content, saved_as="utf-8", **options):
        (tmp_path / "log").write_text(content, saved_as)
        return read_samples(tmp_path / "log", **options)

    return run


@pytest.mark.parametrize("form", READ_AT_ONCE)
def test_a_known_layout_needs_no_option(read, form):
    assert read(READ_AT_ONCE[form]) == [TYPED]


@pytest.mark.parametrize("form", NEED_OPTIONS)
def test_another_layout_is_refused_until_options_describe_it(read, form):
    content, options, expected = (*NEED_OPTIONS[form], TYPED)[:3]
    with pytest.raises(KeygaitError, match=r"columns are .* give: --"):
        read(content)
    words = shlex.split(options)
    shown = {flag[2:]: value for flag, value in zip(words[::2], words[1::2], strict=True)}
    assert read(content, **shown) == [expected]


@pytest.mark.filterwarnings("error")
@given(st.sampled_from([case[0] for case in NEED_OPTIONS.values()]), st.data())
def test_a_damaged_file_never_crashes(tmp_path_factory, content, data):
    at, lost = data.draw(st.integers(0, len(content))), data.draw(st.sampled_from([0, 3, 9999]))
    damage = data.draw(st.sampled_from(["", ",", "\n", "inf", "NaN", "-", '"', "1e999"]))
    path = tmp_path_factory.getbasetemp() / "damaged"
    path.write_text(content[:at] + damage + content[at + lost :])
    with suppress(KeygaitError):
        assert all(map(len, read_samples(path)))


def test_columns_by_name_or_position_with_or_without_a_header(read):
    body = strokes("", lambda _, k, p, h: f"{p};{h};{k};9")
    named = f"My log\nStart, ms;Length;Key;keycode\n{body}"
    for content in (body, named):
        assert read(content, columns={"press": 1, "dwell": 2, "key": 3}) == [TYPED]
    assert read(named, columns="press=start, ms,hold=2,key=KEY") == [TYPED]
    assert read(f"0;1;2;3\n{body}", columns="press=1,hold=2,key=3", header=True) == [TYPED]
    assert read(body, columns="press=1,key=3,release=none", header=False) == [NO_HOLDS]


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252", "utf-8"])
def test_an_encoding(read, encoding):
    content = strokes("Début,hold,key", lambda _, k, p, h: f"{p},{h},{k}")
    saved_as = encoding.replace("-8", "-8-sig")
    assert read(content, saved_as, encoding=encoding, columns="press=début") == [TYPED]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"columns": "press=start"}, "no column 'start'.* The columns are a, b"),
        ({"columns": "press=3"}, "no column '3'"),
        ({"columns": "press=0"}, "no column '0'"),
        ({"columns": "prss=a"}, "no meaning 'prss': it takes press, release"),
        ({"columns": "a,b"}, "MEANING=COLUMN"),
        ({"columns": "press=a,release=1"}, "second use"),
        ({"columns": "press=1", "header": False}, "line 1: column 1 is not a number"),
        ({"encoding": "klingon"}, "--encoding does not know"),
        ({"encoding": "utf-32"}, "not utf-32 text"),
        ({"down": "1", "up": "1"}, "cannot share"),
    ],
)
def test_a_wrong_option_is_explained(read, options, cause):
    with pytest.raises(KeygaitError, match=cause):
        read("a,b\n0,80\n150,230\n", **options)


def test_a_short_first_row_is_no_title(read):
    with pytest.raises(KeygaitError, match="line 1: the row does not have 3 cells"):
        read("0,72\n150,230,73\n300,380,74\n", columns="press=1,release=2,key=3")


def test_times_that_a_spreadsheet_rounded_are_refused(read):
    with pytest.raises(KeygaitError, match="rounded"):
        read(strokes("press_ms,key", lambda _, k, p, h: f"{UNIX + p:.5E},{k}"))


def test_a_decimal_mark_can_be_given(read):
    content = "press_s;key\n62,001;65\n62,194;66\n"
    with pytest.raises(KeygaitError, match="--decimal ,"):
        read(content)
    assert read(content, decimal=",")[0].press_ms == [0, 193]


def test_pynputs_codes_and_escapes(read):
    keys = ["<97>", r"'\\'", r"'\x03'", '"\'"', r"'\t'", "u'a'", "<65437>"]
    rows = "".join(f"{150 * n}\t{key}\n" for n, key in enumerate(keys))
    assert read(f"press\tkey\n{rows}")[0].keys == [97, 220, 67, 222, 9, 65, None]


def test_a_pin_on_the_number_pad_is_not_character_codes(read):
    codes = [*range(96, 106), 13]
    assert (
        read("press,keycode\n" + "".join(f"{150 * n},{c}\n" for n, c in enumerate(codes)))[0].keys
        == codes
    )


def test_fixed_text_and_pastes_are_kept(read):
    sample = Sample([0, 150], keys=[65, 66], fixed_text=["name", None], pastes=[(90, 12)])
    assert read(sample.to_json()) == [sample]
    assert read(json.dumps([sample.to_dict() | {"keys": ["a", "b"]}])) == [sample]
    assert read("press,fixed text\n0,name\n150,\n")[0].fixed_text == ("name", None)


@pytest.mark.parametrize(
    "typed",
    [
        lambda ms: Decimal(ms) / 1,
        lambda ms: timedelta(milliseconds=ms),
        dated,
        lambda ms: dated(ms).time(),
    ],
    ids=["decimal", "duration", "date and time", "time of day"],
)
def test_parquets_own_types_of_time(tmp_path, typed):
    times = {"press": PRESSES, "release": map(int, TYPED.release_ms)}
    table = pl.DataFrame({name: list(map(typed, each)) for name, each in times.items()})
    table.with_columns(key=pl.Series(CODES)).write_parquet(tmp_path / "t")
    unit = "ms" if table["press"].dtype.is_decimal() else "s"
    assert read_samples(tmp_path / "t", unit=unit) == [TYPED]


def test_parquet_without_its_extra_or_cut_short(tmp_path, monkeypatch):
    (tmp_path / "t").write_bytes(b"PAR1 and no more")
    with pytest.raises(KeygaitError, match="damaged"):
        read_samples(tmp_path / "t")
    monkeypatch.delitem(sys.modules, "keygait.files.parquet")
    monkeypatch.setitem(sys.modules, "polars", None)
    with pytest.raises(KeygaitError, match=r'pip install "\.\[research\]"'):
        read_samples(tmp_path / "t")


def test_the_commands_take_the_options(cli, tmp_path):
    content, options = NEED_OPTIONS["no header, nanoseconds"]
    (log := tmp_path / "log").write_text(content, "utf-16")
    flags = [*shlex.split(options), "--no-header", "--encoding", "utf-16", "--json"]
    assert json.loads(cli("enrol", "ann", log, *flags).stdout)["keystrokes"] == len(TEXT)
    assert json.loads(cli("verify", "ann", log, *flags).stdout)["decision"]
    assert cli("identify", log, *flags).returncode == 0


def test_androids_second_keydown_is_no_keystroke(read):
    rows = "press,release,keycode\n0,12,229\n300,308,229\n314,320,229\n600,611,229\n"
    assert read(rows)[0].press_ms == [0, 300, 600]


def test_releases_that_the_option_leaves_out_get_a_warning(cli, tmp_path):
    (log := tmp_path / "log").write_text(NEED_OPTIONS["unknown names"][0])
    warned = cli("enrol", "ann", log, "--columns", "press=timepress").stderr
    assert "give: --columns press=timepress,release=COLUMN" in warned
    assert not cli("enrol", "bo", log, "--columns", "press=timepress,release=none").stderr


def test_two_bare_apostrophes_are_not_a_quoted_comma(read):
    rows = ["0,80,a,a,a", "200,280,',',ok", "400,480,',',x,y"]
    (sample,) = read("\n".join(["press_ms,release_ms,key,before,after", *rows]))
    assert sample.codes.tolist() == [65, 222, 188]
