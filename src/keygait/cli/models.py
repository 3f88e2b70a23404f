"""Fit a bundle to a site's own people."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from keygait.cli.audit import interval
from keygait.cli.options import AsJson, Bundle, Database, DeviceKind, KeyFile, Where, parse_where
from keygait.cli.output import print_json, print_table, printable
from keygait.errors import KeygaitError
from keygait.keystrokes.sample import DEVICES, Device

if TYPE_CHECKING:
    from keygait.model.model import Model
    from keygait.model.site import Change, SiteFit
    from keygait.model.site_table import Site

commands = typer.Typer()

Out = Annotated[Path, typer.Argument(help="The new bundle's folder.")]
_NOTICEABLE_LOSS = 0.05
_TABLE_HELP = "Your people's typing, from `keygait prepare table`."


@commands.command()
def calibrate(
    out: Out,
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
        bool, typer.Option("--review", help="Also calibrate reviews, on a table of honest essays.")
    ] = False,
    model: Bundle = None,
    as_json: AsJson = False,
) -> None:
    """Refit thresholds to your own people: those in a table, or else those in the store.

    An FMR of 1% needs 25 people with two samples each, and 0.1% needs 78. Everyone enrolled is
    still verified under the new bundle.
    """
    from keygait.model.bundle import check_destination
    from keygait.model.model import load_model
    from keygait.model.site import SiteFit
    from keygait.model.site_table import kept_people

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
        fit = SiteFit(base, adaptation)
        site, notes = _read_site(table, device or "physical", where)
        people, cohort = kept_people(base, site.people, fixed_text)
        fit.add(people, device or "physical", cohort)
    notes += [f"Unchanged: {refusal}." for refusal in fit.refusals]
    fitted = fit.finished()
    if review and table:
        from keygait.research.corpora.table import read_sessions
        from keygait.review.calibrate.fitting import calibrate_review

        kind = device or "physical"
        fitted = calibrate_review(fitted, read_sessions(table, kind, parse_where(where)), kind)
        notes.append(f"Calibrated reviews of {kind} typing on these people's sessions.")
    _write(out, base, fitted, "Calibrated", notes, as_json, fit.changes)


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
    from keygait.model.site_table import Site
    from keygait.research.corpora.table import read_sessions

    site = Site.of(read_sessions(table, device, parse_where(where)))
    counts = {
        "samples that are too short or badly timed": site.unusable_samples,
        "people with fewer than two usable samples": site.people_left_out,
    }
    return site, [f"Left out {count:,} {what}." for what, count in counts.items() if count]


def _fit_store(
    base: "Model",
    or_earlier: bool,
    db: str | None,
    key_file: Path | None,
    device: Device | None,
    adapt: bool,
) -> "tuple[Model, SiteFit, list[str]]":
    """With `or_earlier`, people who have not yet moved to `base` get their own model refitted."""
    from keygait.model.recalibration import MOST_PEOPLE
    from keygait.model.site import SiteFit
    from keygait.verifier import Verifier

    devices, fits = [device] if device else DEVICES, []
    with Verifier(db, base, key_file=key_file, create=False, adopt_model=False) as verifier:
        earlier = [each for kind in devices for each in verifier.enrolled_models(kind)]
        for model in dict.fromkeys([base, *earlier * or_earlier]):
            fits.append(fit := SiteFit(model, adapt))
            for kind in devices:
                fit.add(verifier.population_by_text(kind, MOST_PEOPLE, model), kind)
            if fit.changes:
                return model, fit, [] if model is base else [_earlier_model_note(fit.model)]
    return base, fits[0], []


def _earlier_model_note(fitted: "Model") -> str:
    lacks = "" if fitted.bundle.fixed_text_calibrations else ", and gives no decision on fixed text"
    return (
        f"Most people are still under the earlier model {fitted.id}, so it was refitted. Serving "
        f"this bundle puts new people under that model too{lacks}. To apply it only to those who "
        "have not moved yet, start the service with it once, and then return to your own model."
    )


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
    changes: "Sequence[Change]" = (),
) -> None:
    from keygait.calibration.documents import people_needed

    free, fixed = (
        {
            device: {"people": calibration.people, "lowest_fmr": calibration.lowest_fmr}
            for device, calibration in fitted.scorer(label).calibrations.items()
            if calibration != base.scorer(label).calibrations.get(device)
        }
        for label in (None, "fixed text")
    )
    lines = [
        f"{what} for {device} {kind}. Its thresholds rest on {fit['people']:,} people and support "
        f"an FMR down to {100 * fit['lowest_fmr']:g}%."
        for kind, changed in (("typing", free), ("fixed text", fixed))
        for device, fit in changed.items()
    ]
    lines += [
        f"The scores of {each.device} typing are adapted to these people, which lowered the EER "
        "of those held out."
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
    needs = (f"{100 * rate:g}% needs {people_needed(rate)}" for rate in (0.01, 0.001, 0.0001))
    print(*notes, *lines, f"People for each FMR: {', '.join(needs)}.", sep="\n")
    if changes:
        _print_changes(changes)
    print(f"Wrote {printable(str(out))}: use it with --model or KEYGAIT_MODEL.")


def _print_changes(changes: "Sequence[Change]") -> None:
    print("\nOn people held out from the fit, when an FMR of 1% is asked (95% intervals):")
    print_table(
        ["Typing", "Thresholds", "Impostors who pass", "Owners who pass"],
        [
            [_kind(each), when, interval(rates.fmr), interval(rates.owners)]
            for each in changes
            for when, rates in (("before", each.before), ("after", each.after))
        ],
    )
    for each in changes:
        before, after = each.before.owners, each.after.owners
        if before and after and after.value < before.value - _NOTICEABLE_LOSS:
            print(
                f"Warning: for {_kind(each)}, owners who pass fall from {before.value:.0%} to "
                f"{after.value:.0%}. `keygait audit --model` shows the trade-off at other rates."
            )
    print("Enrolled samples are often from one sitting, so fewer owners may pass on later days.\n")


def _kind(change: "Change") -> str:
    return f"{change.device} {'fixed text' if change.fixed_text else 'free typing'}"
