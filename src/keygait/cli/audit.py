"""Measure the real error rates among the people in a store."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING

import typer

from keygait.cli.options import AsJson, Bundle, Calibrate, Database, Fmr, KeyFile, to_read
from keygait.cli.output import percent, print_json, print_table, printable

if TYPE_CHECKING:
    from keygait.site.measurement import Rate
    from keygait.verifier import Thresholds

commands = typer.Typer()


@commands.command()
def audit(
    db: Database = None,
    fmr: Fmr = None,
    model: Bundle = None,
    calibrate: Calibrate = None,
    key_file: KeyFile = None,
    as_json: AsJson = False,
) -> None:
    """Measure how many impostors and owners pass, by scoring your people against each other."""
    from keygait.settings import DecisionSettings
    from keygait.site.audit import ONE_SITTING
    from keygait.verifier import Verifier

    with Verifier(
        to_read(db), model, key_file=key_file, create=False, calibrate=calibrate
    ) as verifier:
        found = verifier.audit(DecisionSettings.read(fmr=fmr).fmr)
    if as_json:
        print_json(asdict(found))
        return
    if not found.rows:
        print("There are too few people to measure: nobody is enrolled.")
    print_thresholds(found.thresholds)
    for row in found.rows:
        text = "free typing" if row.fixed_text is None else f"fixed text {row.fixed_text!r}"
        print(
            printable(f"{row.device.capitalize()} {text}: {row.people:,} people, model {row.model}")
        )
        if row.note:
            print(row.note)
        if row.trade_off:
            print_table(
                [
                    "FMR asked",
                    "Impostors who pass (95% interval)",
                    "Owners who pass, in one sitting",
                ],
                [
                    [
                        f"{100 * each.asked_fmr:g}%"
                        + " (yours)" * (each.asked_fmr == found.asked_fmr),
                        interval(each.fmr),
                        interval(each.owners),
                    ]
                    for each in row.trade_off
                ],
            )
        if row.reported:
            print(f"In {row.reported.trials:,} real tries, owners passed {interval(row.reported)}.")
        print()
    if any(row.owners for row in found.rows):
        print(ONE_SITTING)
    if found.fmr is not None and found.fmr > 1.5 * found.asked_fmr:
        print("More impostors pass than you ask, or some of these names are one person.")


def print_thresholds(kinds: "Sequence[Thresholds]") -> None:
    for each in kinds:
        text = "fixed text" if each.fixed_text else "free typing"
        print(f"Thresholds for {each.device} {text}, model {each.model}\n{each.text}\n")


def interval(rate: "Rate | None") -> str:
    if rate is None:
        return "not measured"
    return f"{percent(rate.value)} ({percent(rate.low)} to {percent(rate.high)})"
