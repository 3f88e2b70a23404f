"""Fit a bundle to a site's own people."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from keygait.cli.options import AsJson, Bundle, Database, DeviceKind, KeyFile, Where, parse_where
from keygait.cli.output import print_json, printable
from keygait.errors import KeygaitError
from keygait.keystrokes.sample import DEVICES, Device

if TYPE_CHECKING:
    from keygait.model.model import Model
    from keygait.model.site import Site

commands = typer.Typer()

Out = Annotated[Path, typer.Argument(help="The new bundle's folder.")]
_TABLE_HELP = "Your people's typing, from `keygait prepare table`."


@commands.command()
def calibrate(
    out: Out,
    table: Annotated[Path | None, typer.Option(metavar="FILE", help=_TABLE_HELP)] = None,
    db: Database = None,
    key_file: KeyFile = None,
    device: DeviceKind = None,
    where: Where = None,
    model: Bundle = None,
    as_json: AsJson = False,
) -> None:
    """Refit thresholds to your own people: those in a table, or else those in the store.

    An FMR of 1% needs 25 people with two samples each, and 0.1% needs 78. Everyone enrolled is
    still verified under the new bundle.
    """
    from keygait.model.bundle import check_destination
    from keygait.model.model import load_model

    check_destination(out)
    base = load_model(model)
    if table is None:
        fitted, notes = _calibrate_on_store(base, db, key_file, device)
    else:
        from keygait.model.site import calibrate_on

        site, notes = _read_site(table, device or "physical", where)
        fitted = calibrate_on(base, site.people, device or "physical")
    _write(out, base, fitted, "Calibrated", notes, as_json)


@commands.command("fine-tune")
def fine_tune(
    out: Out,
    table: Annotated[Path, typer.Option(metavar="FILE", help=_TABLE_HELP)],
    device: DeviceKind = None,
    where: Where = None,
    steps: Annotated[int, typer.Option(min=1, help="Training steps.")] = 300,
    model: Bundle = None,
    as_json: AsJson = False,
) -> None:
    """Teach a bundle's network your people's kind of typing, and calibrate it. Needs 36 people."""
    from keygait.model.bundle import check_destination
    from keygait.model.model import load_model
    from keygait.research.training.rhythm import tuning

    check_destination(out)
    base = load_model(model)
    site, notes = _read_site(table, device or "physical", where)
    tuned = tuning.fine_tune(base, site.people, device or "physical", steps)
    _write(out, base, tuned, f"Fine-tuned on {len(site.people):,} people", notes, as_json)


def _read_site(table: Path, device: Device, where: list[str] | None) -> "tuple[Site, list[str]]":
    from keygait.model.site import Site
    from keygait.research.corpora.table import read_sessions

    site = Site.of(read_sessions(table, device, parse_where(where)))
    counts = {
        "samples that are too short or badly timed": site.unusable_samples,
        "people with fewer than two usable samples": site.people_left_out,
    }
    return site, [f"Left out {count:,} {what}." for what, count in counts.items() if count]


def _calibrate_on_store(
    base: "Model", db: str | None, key_file: Path | None, device: Device | None
) -> "tuple[Model, list[str]]":
    """Refit every kind of device that has people enough, unless one is named."""
    from keygait.calibration.fitting import TooFewPeopleError
    from keygait.model.recalibration import MOST_PEOPLE, recalibrate
    from keygait.verifier import Verifier

    fitted, refusals = base, []
    with Verifier(db, base, key_file=key_file, create=False) as verifier:
        for kind in [device] if device else DEVICES:
            try:
                fitted = recalibrate(fitted, verifier.population(kind, MOST_PEOPLE), kind)
            except TooFewPeopleError as error:
                refusals.append(str(error))
    if fitted is base:
        raise KeygaitError("\n".join(refusals))
    return fitted, [f"Unchanged: {refusal}." for refusal in refusals]


def _write(
    out: Path, base: "Model", fitted: "Model", what: str, notes: list[str], as_json: bool
) -> None:
    from keygait.calibration.documents import people_needed

    changed = {
        device: {"people": calibration.people, "lowest_fmr": calibration.thresholds.rates[-1]}
        for device, calibration in fitted.bundle.calibrations.items()
        if calibration != base.bundle.calibrations.get(device)
    }
    lines = [
        f"{what} for {device} typing. Its thresholds rest on {fit['people']:,} people and support "
        f"an FMR down to {100 * fit['lowest_fmr']:g}%."
        for device, fit in changed.items()
    ]
    heading = f"\n## Fitted to a site, as model {fitted.id}\n"
    card = "\n".join([fitted.bundle.card, heading, "This overrides what stands above.", *lines, ""])
    replace(fitted.bundle, card=card).write(out)
    if as_json:
        print_json({"bundle": str(out), "model_id": fitted.id, "devices": changed, "notes": notes})
        return
    needs = (f"{100 * rate:g}% needs {people_needed(rate)}" for rate in (0.01, 0.001, 0.0001))
    print(*notes, *lines, f"People for each FMR: {', '.join(needs)}.", sep="\n")
    print(f"Wrote {printable(str(out))}: use it with --model or KEYGAIT_MODEL.")
