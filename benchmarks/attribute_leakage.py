"""Run `keygait paper leakage` on typing speed, on the corpus, and on a coin toss as a control.

The people are the test people of KLiCKe and of Aalto desktop, in the folder given.
"""

import argparse
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl


def typing(data: Path) -> pl.DataFrame:
    return pl.concat(
        [
            pl.read_parquet(data / corpus / "test.parquet").with_columns(
                subject=f"{corpus}-" + pl.col("subject"), corpus=pl.lit(corpus)
            )
            for corpus in ("klicke", "aalto_desktop")
        ],
        how="diagonal_relaxed",
    )


def attributes(table: pl.DataFrame) -> pl.DataFrame:
    gap = pl.col("press_ms").diff().over("subject", "session")
    people = (
        table.with_columns(gap=gap)
        .group_by("subject", maintain_order=True)
        .agg(pl.first("corpus"), keys_a_minute=(60_000 / pl.median("gap")).round())
    )
    tosses = np.random.default_rng(0).choice(["heads", "tails"], len(people))
    return people.with_columns(coin=pl.Series(tosses))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="bundled")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        table, csv = Path(folder, "typing.parquet"), Path(folder, "people.csv")
        everyone = typing(options.data)
        everyone.write_parquet(table)
        attributes(everyone).write_csv(csv)
        arguments = ["--table", table, "--attributes", csv, "--model", options.model]
        subprocess.run(
            [sys.executable, "-m", "keygait", "paper", "leakage", *arguments], check=True
        )
