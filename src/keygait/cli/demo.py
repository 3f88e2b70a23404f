"""The main jobs on the example typists."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from keygait.cli.options import AsJson, Bundle
from keygait.cli.output import decimal, print_json, print_table, printable
from keygait.cli.review import print_report

commands = typer.Typer()

EXAMPLES = Path(__file__).parent.parent / "examples"
_TYPISTS = ("typist-1", "typist-2")
# The name that is claimed, and the file that is offered for it.
_CHECKS = (
    ("typist-1", "typist-1-probe.json"),
    ("typist-1", "typist-2-probe.json"),
    ("typist-1", "too-short.json"),
)
_ESSAY = "essay.json"


@commands.command()
def demo(
    html: Annotated[
        Path | None,
        typer.Option(metavar="OUT", help="Write the review as a page to read or print."),
    ] = None,
    model: Bundle = None,
    as_json: AsJson = False,
) -> None:
    """Enrol two simulated typists, verify three samples and review an essay. Nothing is kept."""
    from keygait.files.samples import read_samples
    from keygait.verifier import Verifier

    with Verifier("sqlite://", model=model) as verifier:
        enrolled = {
            name: verifier.enrol(name, read_samples(EXAMPLES / f"{name}-enrol.json"))
            for name in _TYPISTS
        }
        checks = [
            (name, file, verifier.verify(name, read_samples(EXAMPLES / file)[0]))
            for name, file in _CHECKS
        ]
        report = verifier.review(_TYPISTS[0], read_samples(EXAMPLES / _ESSAY)[0])

    if html:
        text = (EXAMPLES / _ESSAY).with_suffix(".txt").read_text("utf-8")
        html.write_text(report.to_html("a simulated essay", text), "utf-8")
    if as_json:
        print_json(
            {
                "simulated": True,
                "enrolled": {name: asdict(enrolment) for name, enrolment in enrolled.items()},
                "checks": [
                    {"name": name, "file": str(EXAMPLES / file), **asdict(result)}
                    for name, file, result in checks
                ],
                "review": report.to_dict(),
            }
        )
        return

    print("These typists are simulated, and easier to tell apart than real people.\n")
    for name, enrolment in enrolled.items():
        print(f"Enrolled {name}: {enrolment.samples} samples, {enrolment.keystrokes} keystrokes")
    print()
    print_table(
        ("claims to be", "sample", "decision", "score", "threshold"),
        (
            (name, file, result.decision, decimal(result.score), decimal(result.threshold))
            for name, file, result in checks
        ),
    )
    print("\nA match is a score that reaches the threshold, set to pass 1 stranger in 100.")
    for _, file, result in checks:
        if result.reason:
            print(f"{file} is {result.decision}: {result.reason}")
    print(f"\nNow a document. In {_ESSAY}, typist-2 typed keystrokes 700 to 1100 for typist-1.\n")
    print_report(report)
    print(
        f"\nWrote {printable(str(html))}"
        if html
        else "\nFor this as a page, add --html review.html"
    )
    print(f"Nothing was kept. The files are in {EXAMPLES}")
    print("To try your own typing, run: keygait try")
