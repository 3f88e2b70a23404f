"""One person's profiles on one kind of device: which one decides, and how they grow.

There is more than one only after a change of network. Both then receive new samples, and the
earlier one decides until the current one has caught up.
"""

import time
from collections.abc import Sequence

import sqlalchemy as sa

from keygait.keystrokes.quality import Fault
from keygait.keystrokes.sample import Device
from keygait.model.model import Model, UnsupportedRateError
from keygait.verifier import updates
from keygait.verifier.attempt import Attempt
from keygait.verifier.errors import TooManySamplesError
from keygait.verifier.models import Models
from keygait.verifier.outcomes import Decision, Enrolment, Result
from keygait.verifier.store.profile import Entry, Profile
from keygait.verifier.store.record import Record

MAX_SAMPLES = 1000
# More enrolment than this adds little, so a larger earlier profile need not be matched in full.
_ENOUGH_TO_MOVE = 500


def limit_samples(count: int) -> None:
    if count > MAX_SAMPLES:
        raise TooManySamplesError(
            f"a person has at most {MAX_SAMPLES:,} samples for each kind of device: "
            "enrol fewer, or forget the person to start again"
        )


def deciding(connection: sa.Connection, models: Models, profiles: Sequence[Profile]) -> Profile:
    """Of one person's profiles on a device, the fullest that has thresholds."""

    def rank(profile: Profile) -> tuple[bool, int, bool]:
        model = models.of(connection, profile)
        return profile.device in model.devices, profile.keystrokes, model is models.current

    return profiles[0] if len(profiles) == 1 else max(profiles, key=rank)


class Enrolled:
    """`profile` decides, under `model`. It is empty if nothing is enrolled that can be used."""

    def __init__(self, record: Record, models: Models, device: Device) -> None:
        self._record, self._models = record, models
        stored = {profile.model_id: profile for profile in record.profiles(device)}
        self._current = stored.pop(models.current.id, Profile(models.current.id, device))
        self._earlier = list(stored.values())
        self.profile = deciding(record.connection, models, [self._current, *self._earlier])
        self.model = models.of(record.connection, self.profile)

    def missing(self) -> Fault | None:
        if self.profile.entries:
            return None
        earlier = " under a model that has thresholds for it" * bool(self._earlier)
        kind = self.profile.device
        return Fault("not_enrolled", f"this person has no {kind} typing enrolled{earlier}")

    def uncalibrated(self) -> Fault | None:
        if (kind := self.profile.device) in self.model.devices:
            return None
        message = f"the model has no thresholds for {kind} typing: `keygait calibrate` fits them"
        return Fault("uncalibrated", message)

    def judge(self, attempt: Attempt, fmr: float) -> Result:
        template = self.model.template(self.profile.embeddings)
        score = float(
            self.model.score_embeddings([template], [attempt.embedding(self.model)])[0, 0]
        )
        if fault := self.uncalibrated():
            return Result.inconclusive(fault, score)
        try:
            threshold = self.model.threshold(template, fmr)
        except UnsupportedRateError as error:
            # The current model supports the rate, so the request is not at fault.
            reason = f"this person enrolled under an earlier model, for which {error}"
            return Result.inconclusive(Fault(error.code, reason), score)
        return Result(Decision.at(score, threshold), score, threshold, fmr=float(fmr))

    def add(self, attempts: Sequence[Attempt]) -> Enrolment:
        """Enrol the samples that are not enrolled already."""
        profiles = [self.profile] + [self._current] * (self.profile is not self._current)
        known = {entry.identity for each in profiles for entry in each.entries if not entry.learned}
        added = 0
        for attempt in attempts:
            if known.isdisjoint(attempt.fingerprints.identities):
                added += 1
                known.add(attempt.fingerprints.identities[0])
                self._record.remember(attempt.fingerprints)
                for profile in profiles:
                    self._append(profile, attempt)
        limit_samples(len(self.profile.anchors))
        if added:
            self._save()
        return Enrolment(
            added, len(attempts) - added, len(self.profile.entries), self.profile.keystrokes
        )

    def follow(self, attempt: Attempt, result: Result, *, adapt: bool) -> None:
        """After a decision, let a trusted match move the person over, or update the template."""
        current, profile = self._current, self.profile
        moving = profile is not current and current.device in self._models.current.devices
        if not (moving or adapt):
            return
        streak = profile.streak
        probe = attempt.embedding(self.model)
        trusted = updates.is_trusted(self.model, profile, probe, matched=bool(result))
        if trusted and moving:
            self._append(current, attempt)
        elif trusted:
            updates.learn(profile, _entry(attempt, self.model))
        if trusted or streak != profile.streak:
            self._save()

    def _append(self, profile: Profile, attempt: Attempt) -> None:
        entry = _entry(attempt, self._models.of(self._record.connection, profile))
        # A sample that an update brought in may be enrolled later.
        others = [each for each in profile.entries if each.identity != entry.identity]
        profile.entries = [*others, entry]

    def _save(self) -> None:
        if self._earlier and self._has_caught_up():
            for profile in self._earlier:
                self._record.drop(profile)
            self.profile, self.model, self._earlier = self._current, self._models.current, []
        if self.profile is not self._current:
            self._record.save(self.profile)
        if self._current.entries:
            self._models.keep_current(self._record.connection)
            self._record.save(self._current)

    def _has_caught_up(self) -> bool:
        current = self._current
        if not self.uncalibrated() and current.device not in self._models.current.devices:
            return False
        shared = {entry.identity for entry in current.entries}
        left_behind = max(
            sum(
                entry.embedding.keystrokes for entry in each.entries if entry.identity not in shared
            )
            for each in self._earlier
        )
        return current.keystrokes >= min(left_behind, _ENOUGH_TO_MOVE)


def _entry(attempt: Attempt, model: Model) -> Entry:
    return Entry(attempt.embedding(model), time.time(), attempt.fingerprints.identities[0])
