"""Fit a bundle to a site's own people."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from keygait.cli.audit import interval, print_thresholds
from keygait.cli.options import (
    AsJson,
    Bundle,
    Database,
    DeviceKind,
    KeyFile,
    Where,
    parse_where,
    to_read,
)
from keygait.cli.output import print_json, print_table, printable
from keygait.errors import KeygaitError
from keygait.keystrokes.sample import DEVICES, Device

if TYPE_CHECKING:
    from keygait.model.model import Model
    from keygait.site.fit import Summary
    from keygait.site.fitting import SiteFit
    from keygait.site.table import Site

commands = typer.Typer()

Out = Annotated[Path, typer.Argument(help="The new bundle's folder.")]
_NOTICEABLE_LOSS = 0.05
_MOST_PEOPLE = 1000
_TABLE_HELP = "Your people's typing, from `keygait prepare table`."


@commands.command()
def calibrate(
    out: Annotated[
        Path | None, typer.Argument(help="A new bundle's folder. Default: refit the store itself.")
    ] = None,
    table: Annotated[Path | None, typer.Option(metavar="FILE", help=_TABLE_HELP)] = None,
    db: Database = None,
    key_file: KeyFile = None,
    device: DeviceKind = None,
    where: Where = None,
    fixed_text: Annotated[
        str | None,
        typer.Option(metavar="LABEL", help="Take the table's sessions for entries of this text."),
    ] = None,
    adaptation: Annotated[
        bool, typer.Option(help="Also adapt the scores, if held-out people show a gain.")
    ] = True,
    review: Annotated[
        bool, typer.Option("--review", help="Also calibrate reviews, on a table of essays.")
    ] = False,
    model: Bundle = None,
    as_json: AsJson = False,
) -> None:
    """Fit thresholds to your own people: those in a table, or else those in the store.

    A store does this by itself from ten people on. A bundle takes its thresholds elsewhere.
    """
    from keygait.calibration.fitting import TooFewPeopleError
    from keygait.model.bundle import check_destination
    from keygait.model.model import load_model
    from keygait.site.fitting import FEWEST_PEOPLE
    from keygait.site.table import fit_table

    if out is None:
        if table or device or where or fixed_text or review or not adaptation:
            raise KeygaitError("these options are for a bundle: name a folder to write it to")
        _refit_store(db, model, key_file, as_json)
        return
    check_destination(out)
    if review and (table is None or fixed_text):
        raise KeygaitError("--review needs --table with whole documents, and no --fixed-text")
    base = load_model(model)
    if model is None and (device or table):
        # This run refits one kind of device, and must not discard what `out` has for the other.
        base = _earlier_work(out, base)
    if table is None:
        base, fit, notes = _fit_store(base, model is None, db, key_file, device, adaptation)
    else:
        site, notes = _read_site(table, device or "physical", where)
        fit = fit_table(base, site.people, device or "physical", fixed_text, adapt=adaptation)
    if not fit.fits:
        raise TooFewPeopleError(
            f"calibrating needs {FEWEST_PEOPLE} people with the same kind of device and text, "
            "who are not one person under several names"
        )
    fit.carry_over()
    fitted: Model = fit.model
    if review and table:
        from keygait.research.corpora.table import read_sessions
        from keygait.review.fitting import calibrate_review, sessions_left_out

        kind = device or "physical"
        fitted = calibrate_review(fitted, read_sessions(table, kind, parse_where(where)), kind)
        notes.append(
            f"Calibrated reviews of {kind} typing on these people's sessions, without "
            f"{sessions_left_out(fitted, kind):,} that seem to hold another person's typing."
        )
    _write(
        out,
        base,
        fitted,
        "Calibrated",
        notes,
        as_json,
        [each.summary for each in fit.fits.values()],
    )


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
    from keygait.research.corpora.table import read_sessions
    from keygait.site.table import Site

    site = Site.of(read_sessions(table, device, parse_where(where)))
    counts = {
        "samples that are too short or badly timed": site.unusable_samples,
        "people with fewer than two usable samples": site.people_left_out,
    }
    return site, [f"Left out {count:,} {what}." for what, count in counts.items() if count]


def _refit_store(db: str | None, model: Path | None, key_file: Path | None, as_json: bool) -> None:
    from keygait.verifier import Verifier

    with Verifier(db, model, key_file=key_file, create=False, calibrate=True) as verifier:
        kinds = verifier.calibrate()
    if as_json:
        print_json(list(map(asdict, kinds)))
    elif kinds:
        print_thresholds(kinds)
    else:
        print("Nobody is enrolled, so there is nothing to fit.")


def _fit_store(
    base: "Model",
    or_earlier: bool,
    db: str | None,
    key_file: Path | None,
    device: Device | None,
    adapt: bool,
) -> "tuple[Model, SiteFit, list[str]]":
    """With `or_earlier`, people who have not yet moved to `base` get their own model refitted."""
    from keygait.site.fitting import fit_site
    from keygait.verifier import Verifier

    devices = [device] if device else DEVICES
    with Verifier(to_read(db), base, key_file=key_file, create=False) as verifier:
        earlier = [each for kind in devices for each in verifier.enrolled_models(kind)]
        for model in dict.fromkeys([base, *earlier * or_earlier]):
            people = [
                own
                for kind in devices
                for own in verifier.population_by_text(kind, _MOST_PEOPLE, model)
            ]
            if (fit := fit_site(model, people, rivals=False, adapt=adapt)).fits:
                break
    note = (
        f"Most people are still under the earlier model {model.id}, so it was refitted. Serving "
        "this bundle puts new people under that model too."
    )
    return model, fit, [] if model is base else [note]


def _earlier_work(out: Path, default: "Model") -> "Model":
    """The bundle in `out` if it has the same network, or else `default`."""
    from keygait.model.bundle import BundleError
    from keygait.model.model import load_model

    with suppress(BundleError):
        if out.is_dir() and (found := load_model(out)).id == default.id:
            return found
    return default


def _write(
    out: Path,
    base: "Model",
    fitted: "Model",
    what: str,
    notes: list[str],
    as_json: bool,
    changes: "Sequence[Summary]" = (),
) -> None:
    free, fixed = (
        {
            device: {"people": calibration.people, "lowest_fmr": calibration.lowest_fmr}
            for device, calibration in fitted.scorer(label).calibrations.items()
            if calibration != base.scorer(label).calibrations.get(device)
        }
        for label in (None, "fixed text")
    )
    lines = [
        f"{what} for {device} {kind}. Its thresholds rest on {fit['people']:,} people, and go "
        f"down to an FMR of {100 * fit['lowest_fmr']:g}%."
        for kind, changed in (("typing", free), ("fixed text", fixed))
        for device, fit in changed.items()
    ]
    lines += [
        f"The scores of {each.device} typing are adapted to these people, which let more "
        "held-out owners pass."
        for each in changes
        if each.adapted
    ]
    heading = f"\n## Fitted to a site, as model {fitted.id}\n"
    card = "\n".join([fitted.bundle.card, heading, "This overrides what stands above.", *lines, ""])
    replace(fitted.bundle, card=card).write(out)
    if as_json:
        fields = {"bundle": str(out), "model_id": fitted.id, "devices": free, "fixed_text": fixed}
        print_json(fields | {"held_out": list(map(asdict, changes)), "notes": notes})
        return
    print(*notes, *lines, sep="\n")
    if measured := [each for each in changes if each.after.fmr]:
        _print_changes(measured)
    print(f"Wrote {printable(str(out))}: use it with --model or KEYGAIT_MODEL.")


def _print_changes(changes: "Sequence[Summary]") -> None:
    from keygait.site.audit import ONE_SITTING

    print("\nAmong these people, when an FMR of 1% is asked (95% intervals):")
    print_table(
        ["Typing", "Thresholds", "Impostors who pass", "Owners who pass"],
        [
            [str(each.kind), when, interval(rates.fmr), interval(rates.owners)]
            for each in changes
            for when, rates in (("before", each.before), ("after", each.after))
        ],
    )
    for each in changes:
        before, after = each.before.owners, each.after.owners
        if before and after and after.value < before.value - _NOTICEABLE_LOSS:
            print(
                f"Warning: for {each.kind}, owners who pass fall from {before.value:.0%} to "
                f"{after.value:.0%}. `keygait audit --model` shows the trade-off at other rates."
            )
    print(ONE_SITTING, end="\n\n")
