"""What a study's report says in sentences, the same on the page and in the terminal."""

from collections.abc import Mapping
from typing import Any

Summary = Mapping[str, Any]
_FAILURES_SHOWN = 5


def protocol(summary: Summary) -> str:
    facts = summary["protocol"]
    people = ", ".join(f"{count:,} {group}" for group, count in facts["people"].items())
    access = f"up to {facts['length']} keystrokes" if facts["length"] else "about 2 s of speech"
    others = "".join(f", {group} from {path}" for group, path in facts["other_sources"].items())
    text = (
        f"{facts['corpus']}{others}: {people} people. Each enrols with {facts['enrol']} accesses "
        f"of {access}. Figures are of the {summary['measured_on']} people's "
        f"{facts['genuine_trials']:,} genuine and {facts['impostor_trials']:,} impostor trials."
    )
    if facts["one_recording"]:
        text += (
            " Each speaker's enrolment and probes are halves of one recording, so they share a "
            "microphone and a room, which flatters every system."
        )
    if facts["seeds"] > 1:
        text += f" A system that takes a seed ran with {facts['seeds']}, and its figures are means."
    if summary["measured_on"] == "dev":
        text += " Thresholds and fusion were fitted on those same trials, which flatters them."
    return text


def conclusion(summary: Summary) -> str:
    """Which system is best, and whether its lead is significant."""
    if not summary["pairs"]:
        return ""
    if tied := summary["tied"]:
        hter = summary["systems"][tied[0]]["hter"]["value"]
        names = f"{', '.join(tied[:-1])} and {tied[-1]}"
        return f"No system is best here: {names} tie, with an HTER of {hter:.2%}."
    best, pairs = summary["best"], len(summary["pairs"])
    hter = summary["systems"][best["system"]]["hter"]["value"]
    if summary["verdicts_withheld"]:
        people = summary["protocol"]["people"][summary["measured_on"]]
        return (
            f"{best['system']} has the lowest HTER, {hter:.2%}, but {people} "
            f"{summary['measured_on']} people are too few to tell whether any difference is "
            f"significant. Comparing this many systems needs at least {summary['people_needed']}."
        )
    text = f"The best system here is {best['system']}, with an HTER of {hter:.2%}. "
    if best["significant"]:
        text += "Its lead over every other system is significant"
    else:
        text += f"Its lead over {', '.join(best['not_shown_to_beat'])} is not significant"
    return text + (f", allowing for the {pairs:,} pairs tested." if pairs > 1 else ".")


def finding(summary: Summary, pair: Summary) -> str:
    if pair["verdict"] == "not shown":
        return "Too few people to tell" if summary["verdicts_withheld"] else "No difference shown"
    return f"{pair['system' if pair['verdict'] == 'better' else 'baseline']} makes fewer errors"


def cautions(summary: Summary) -> list[str]:
    """Everything that went wrong, a sentence each."""
    notes = [f"{name} gave no scores: {cause}" for name, cause in summary["broken"].items()]
    if left_out := summary["protocol"]["left_out"]:
        notes.append(f"People left out for giving too little: {left_out:,}")
    for name, own in summary["systems"].items():
        if own["eer"]["low"] > 0.5:
            notes.append(
                f"{name} scores impostors higher: if its scores are distances, negate them"
            )
        if failures := list(own["failures"].items()):
            shown = "; ".join(f"{person} ({why})" for person, why in failures[:_FAILURES_SHOWN])
            more = len(failures) - _FAILURES_SHOWN
            rest = f"; {more:,} more in report.json" if more > 0 else ""
            notes.append(f"{name} failed on {shown}{rest}. Those trials count as rejections")
    return notes
