"""What a study's report says in sentences, the same on the page and in the terminal."""

from keygait.research.reports.tables import Summary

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
    if summary["measured_on"] == "dev":
        text += " Thresholds and fusion were fitted on those same trials, which flatters them."
    return text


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
