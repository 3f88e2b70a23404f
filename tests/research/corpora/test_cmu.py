import polars as pl


def test_the_published_file_becomes_keystrokes(prepare, data):
    table, report = prepare("cmu", data / "cmu")
    assert (report["subjects"], report["sessions"], report["skipped"]) == (51, 51 * 400, {})
    assert table["key"].head(11).to_list() == [190, 84, 73, 69, 53, 82, 79, 65, 78, 76, 13]
    assert (table["visit"] == table["session"] // 50).all()
    source = pl.read_csv(data / "cmu/DSL-StrongPasswordData.csv")
    press, release = (table[name].to_numpy().reshape(-1, 11) for name in ("press_ms", "release_ms"))
    flights = source.select(r"^UD\..*$").to_numpy() * 1000
    assert abs(press[:, 1:] - release[:, :-1] - flights).max() <= 1.2


def test_a_damaged_row_is_counted(prepare, data, tmp_path):
    header, first, second = (data / "cmu/DSL-StrongPasswordData.csv").read_text().split("\n")[:3]
    rows = [header, first.replace(",0.", ",x", 1), second, second.replace("s002", "Total")]
    (tmp_path / "cmu.csv").write_text("\n".join(rows))
    table, report = prepare("cmu", tmp_path / "cmu.csv")
    assert len(table) == 11
    assert report["first_skipped"] == {
        "a cell is empty or not a number": "cmu.csv line 2",
        "the row is a total, not typing": "cmu.csv line 4",
    }


def test_another_file_is_refused(refusal, tmp_path):
    (tmp_path / "other.csv").write_text("subject,press_ms\n")
    assert "lacks the columns sessionIndex, rep" in refusal("cmu", tmp_path / "other.csv")
