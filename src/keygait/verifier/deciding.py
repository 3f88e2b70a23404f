"""One verification, from the throttle to the history."""

from dataclasses import dataclass, replace

from keygait.keystrokes.quality import Fault
from keygait.model.decision import Decision
from keygait.verifier.decide import throttle
from keygait.verifier.decide.hints import hints
from keygait.verifier.decide.probe import REPLAY, Probe
from keygait.verifier.decide.trial import Enrolled, Trial
from keygait.verifier.enrol import enrolment
from keygait.verifier.history.decisions import History
from keygait.verifier.results import Result
from keygait.verifier.store.record import Record


@dataclass(frozen=True)
class Policy:
    """A verifier's settings, and what it does under them."""

    history: History
    throttle: bool
    adapt: bool
    shadow: bool

    def admit(self, record: Record) -> None:
        if self.throttle:
            throttle.admit(record)

    def suspects(self, record: Record) -> bool:
        return self.throttle and throttle.is_suspect(record)

    def decide(self, enrolled: Enrolled, probe: Probe, fmr: float, call: str) -> Result:
        record, model = enrolled.record, enrolled.current
        trial = probe.fault or probe.unfamiliar or enrolled.trial(probe)
        if isinstance(trial, Trial) and not probe.remember_unless_seen(record):
            trial = REPLAY
        if isinstance(trial, Fault):
            result = Result.inconclusive(trial)
        else:
            result, model = self._judge(enrolled, probe, trial, fmr), trial.model
        return self.conclude(record, probe, result, call, model.id_for(probe.device))

    def conclude(
        self, record: Record, probe: Probe, result: Result, call: str, model_id: str
    ) -> Result:
        """Add what stands beside every decision, and keep it."""
        if probe.scripted or self.shadow:
            result = replace(result, scripted=probe.scripted, shadow=self.shadow)
        kept = self.history.add(record, call, probe.sample, result, model_id)
        return replace(result, id=kept) if kept else result

    def _judge(self, enrolled: Enrolled, probe: Probe, trial: Trial, fmr: float) -> Result:
        record, judgement = enrolled.record, trial.judge(fmr)
        decision = Decision.at(judgement.score or 0.0, judgement.threshold)
        matched = decision is Decision.MATCH
        record.mark_seen()
        if matched or judgement.failed:
            if self.throttle:
                record.set_failures(0 if matched else record.failures + 1)
            enrolment.follow(enrolled, probe, trial, matched=matched, adapt=self.adapt)
        code, reason = judgement.fault or (None, None)
        if code == "unsupported_fmr" and trial.model is not enrolled.current:
            reason = f"this person enrolled under an earlier model, for which {reason}"
        return Result(
            decision,
            judgement.score,
            judgement.threshold,
            reason,
            code,
            judgement.fmr,
            hints(trial) if decision is Decision.NO_MATCH else (),
            {} if trial.whole else probe.skipped(trial.skipped.items()),
        )
