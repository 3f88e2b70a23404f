"""One verification, from the throttle to the history."""

from dataclasses import dataclass, replace

from keygait.keystrokes.quality import Fault
from keygait.model.decision import Decision
from keygait.verifier import growth, throttle
from keygait.verifier.attempt import REPLAY, Attempt
from keygait.verifier.enrolled import Enrolled, Trial
from keygait.verifier.hints import hints
from keygait.verifier.history import History
from keygait.verifier.outcomes import Result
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

    def decide(self, enrolled: Enrolled, attempt: Attempt, fmr: float, call: str) -> Result:
        record, model = enrolled.record, enrolled.current
        trial = attempt.fault or attempt.unfamiliar or enrolled.trial(attempt)
        if isinstance(trial, Trial) and not attempt.remember_unless_seen(record):
            trial = REPLAY
        if isinstance(trial, Fault):
            result = Result.inconclusive(trial)
        else:
            result, model = self._judge(enrolled, attempt, trial, fmr), trial.model
        return self.conclude(record, attempt, result, call, model.id_for(attempt.device))

    def conclude(
        self, record: Record, attempt: Attempt, result: Result, call: str, model_id: str
    ) -> Result:
        """Add what stands beside every decision, and keep it."""
        if attempt.scripted or self.shadow:
            result = replace(result, scripted=attempt.scripted, shadow=self.shadow)
        kept = self.history.add(record, call, attempt.sample, result, model_id)
        return replace(result, id=kept) if kept else result

    def _judge(self, enrolled: Enrolled, attempt: Attempt, trial: Trial, fmr: float) -> Result:
        record, judgement = enrolled.record, trial.judge(fmr)
        decision = Decision.at(judgement.score or 0.0, judgement.threshold)
        matched = decision is Decision.MATCH
        record.mark_seen()
        if matched or judgement.failed:
            if self.throttle:
                record.set_failures(0 if matched else record.failures + 1)
            growth.follow(enrolled, attempt, trial, matched=matched, adapt=self.adapt)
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
            {} if trial.whole else attempt.skipped(trial.skipped.items()),
        )
