import polars as pl

from keygait.research.reports.table_files import write_csv, write_latex

TABLE = pl.DataFrame(
    {
        "system": ["=1+1", "[a_b] & \\input{x}\n--"],
        "change": [{"value": -0.01, "low": -0.02, "high": 0.005}] * 2,
    }
)


def test_a_spreadsheet_gets_numbers_as_numbers_and_names_as_text(tmp_path):
    write_csv(TABLE, tmp_path / "t.csv")
    header, first, *_ = (tmp_path / "t.csv").read_text().splitlines()
    assert (header, first) == ("system,change,change_low,change_high", "'=1+1,-0.01,-0.02,0.005")


def test_latex_reads_no_name_as_a_command(tmp_path):
    write_latex(TABLE, tmp_path / "t.tex")
    lines = (tmp_path / "t.tex").read_text().splitlines()
    assert lines[0] == r"\begin{tabular}{lr}"
    assert lines[5] == r"{[}a\_b] \& \textbackslash{}input\{x\} -{}- & -1.00 {[}-2.00, +0.50] \\"
