"""Enrol people, and decide whether a sample is theirs."""

import heapq
import os
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from numbers import Real
from typing import cast

import sqlalchemy as sa

from keygait.errors import KeygaitError
from keygait.keystrokes.quality import Fault, fault
from keygait.keystrokes.sample import DEVICES, Device, Sample
from keygait.model.model import Model, Template, UnsupportedRateError, load_model
from keygait.scoring.embedding import Embedding
from keygait.verifier import throttle, watches
from keygait.verifier.answers import once
from keygait.verifier.attempt import REPLAY, Attempt, Piece, require_sample
from keygait.verifier.enrolled import MAX_SAMPLES, Enrolled, deciding, limit_samples
from keygait.verifier.errors import UnknownPersonError, UnusableSampleError
from keygait.verifier.models import Models
from keygait.verifier.outcomes import Candidate, Decision, Enrolment, Result, WatchResult
from keygait.verifier.roster import Roster
from keygait.verifier.store.location import Location
from keygait.verifier.store.record import Record, open_record

ENOUGH_SAMPLES = 5


class Verifier(Roster):
    """Decisions about the people in one store. Threads and processes may share the store.

    `url` is a SQLite or PostgreSQL URL, or a file's path; "sqlite://" is a store in memory. It,
    `model` and `key_file` default to KEYGAIT_DB, KEYGAIT_MODEL and KEYGAIT_KEY_FILE if those are
    set. `throttle` slows down repeated failures, and `adapt` lets confident matches update
    templates. With `create=False` the store must exist already.

    A call that repeats an `idempotency_key` within an hour gets the first call's answer.
    """

    def __init__(
        self,
        url: Location = None,
        model: Model | Location = None,
        *,
        key_file: Location = None,
        throttle: bool = False,
        adapt: bool = False,
        watch_idle_seconds: float = watches.IDLE_SECONDS,
        create: bool = True,
    ) -> None:
        if not _is_positive(watch_idle_seconds):
            raise KeygaitError("watch_idle_seconds must be a number above 0")
        self.model = _calibrated(model)
        self._throttle, self._adapt, self._idle = throttle, adapt, watch_idle_seconds
        super().__init__(url, key_file=key_file, create=create)
        try:
            self._models = Models(self._store, self.model)
        except BaseException:
            self.close()
            raise

    def enrol(
        self, name: str, sample: Sample | Iterable[Sample], *, idempotency_key: str | None = None
    ) -> Enrolment:
        """Add a sample, or several of one kind of device: all of them or, on an error, none."""
        several = isinstance(sample, Iterable) and not isinstance(sample, Mapping | str | bytes)
        given = cast(Iterable[Sample], sample if several else [sample])
        samples = list(islice(given, MAX_SAMPLES + 1))
        limit_samples(len(samples))
        attempts = [Attempt(self._store, self.model, name, each) for each in samples]
        if len({attempt.sample.device for attempt in attempts}) != 1:
            raise KeygaitError("enrol one or more samples, all of one kind of device, at a time")
        _refuse_faults(attempts)
        with open_record(self._store, name, create=True) as record:
            enrolled = Enrolled(record, self._models, attempts[0].sample.device)
            return once(
                record, idempotency_key, ["enrol"], attempts, lambda: enrolled.add(attempts)
            )

    def verify(
        self, name: str, sample: Sample, fmr: float = 0.01, *, idempotency_key: str | None = None
    ) -> Result:
        """Decide at the threshold that a share `fmr` of impostors reach."""
        attempt = self._attempt(name, sample, fmr)
        try:
            with open_record(self._store, name, flush=False) as record:
                return once(
                    record,
                    idempotency_key,
                    ["verify", float(fmr)],
                    [attempt],
                    lambda: self._decide(record, attempt, fmr),
                )
        except UnknownPersonError as error:
            return Result.inconclusive(Fault(error.code, str(error)))

    def auto(
        self,
        name: str,
        sample: Sample,
        fmr: float = 0.01,
        *,
        new_device: bool = False,
        idempotency_key: str | None = None,
    ) -> Enrolment | Result:
        """Enrol until the person has five samples, and from then on verify.

        Claiming another kind of device must not be a way around the check. So once one kind has
        five samples, the other is enrolled only with `new_device=True`.
        """
        attempt = self._attempt(name, sample, fmr)

        def enrol_or_verify() -> Enrolment | Result:
            devices = [sample.device] if new_device else DEVICES
            kinds = {kind: Enrolled(record, self._models, kind) for kind in devices}
            if any(len(each.profile.entries) >= ENOUGH_SAMPLES for each in kinds.values()):
                return self._decide(record, attempt, fmr)
            _refuse_faults([attempt])
            return kinds[sample.device].add([attempt])

        with open_record(self._store, name, create=True) as record:
            call = ["auto", float(fmr), bool(new_device)]
            return once(record, idempotency_key, call, [attempt], enrol_or_verify)

    def identify(self, sample: Sample, fmr: float = 0.01, top: int = 5) -> list[Candidate]:
        """The `top` people that a sample is most like, best first. Nothing is stored.

        `fmr` holds for each person apart, so among n people expect n * fmr false matches.
        """
        self.model.check_fmr(fmr, require_sample(sample).device)
        _require_count("top", top)
        if problem := fault(sample):
            raise UnusableSampleError(problem.message, problem.code)
        with self._store.transaction(write=False) as connection:
            best = heapq.nlargest(top, self._scores(connection, sample), key=lambda each: each[0])
        candidates = []
        for score, name, model, template in best:
            try:
                threshold = model.threshold(template, fmr)
            except UnsupportedRateError:
                threshold = None
            candidates.append(Candidate(name, Decision.at(score, threshold), score, threshold))
        return candidates

    def watch(
        self,
        name: str,
        watch_id: str,
        sample: Sample,
        false_alarms: float = 1.0,
        *,
        idempotency_key: str | None = None,
    ) -> WatchResult:
        """Add ten keystrokes or more to a continuous check, starting it if it is new or idle.

        The enrolled person raises about `false_alarms` alarms in 10,000 keystrokes.
        """
        if not _is_positive(false_alarms):
            raise UnsupportedRateError("false_alarms must be a number above 0, such as 1")
        slot = self._store.label("watch id", watch_id)
        piece = Piece(self._store, self.model, name, sample)

        def advance() -> WatchResult:
            watch = watches.Watch.load(record, slot)
            enrolled = Enrolled(record, self._models, sample.device)
            result = watch.add(record, enrolled, piece, false_alarms)
            watch.save(record, slot, self._idle)
            return result

        with open_record(self._store, name, flush=False) as record:
            call = ["watch", watch_id, float(false_alarms)]
            return once(record, idempotency_key, call, [piece], advance)

    def end_watch(self, name: str, watch_id: str) -> bool:
        """Drop a continuous check. False if there was none, or it had expired."""
        with open_record(self._store, name) as record:
            return watches.end(record, self._store.label("watch id", watch_id))

    def population(self, device: Device, limit: int | None = None) -> list[list[Embedding]]:
        """Each person's enrolled embeddings under this model, in time order, for calibration.

        Those with one sample are left out, since they give no genuine trial. People come in an
        order unrelated to their names or ages, so `limit` takes a fair draw.
        """
        if device not in DEVICES:
            raise KeygaitError(f"device must be one of {', '.join(DEVICES)}")
        if limit is not None:
            _require_count("limit", limit)
        with self._store.transaction(write=False) as connection:
            everyone = (
                profile.anchors
                for page in self._pages(connection, device)
                for _, profiles in page
                for profile in profiles
                if profile.model_id == self.model.id and len(profile.anchors) > 1
            )
            return list(islice(everyone, limit))

    def _attempt(self, name: str, sample: Sample, fmr: float) -> Attempt:
        self.model.check_fmr(fmr, require_sample(sample).device)
        return Attempt(self._store, self.model, name, sample)

    def _decide(self, record: Record, attempt: Attempt, fmr: float) -> Result:
        if self._throttle:
            throttle.admit(record)
        enrolled = Enrolled(record, self._models, attempt.sample.device)
        if problem := attempt.fault or enrolled.missing():
            return Result.inconclusive(problem)
        if record.has_seen(attempt.fingerprints):
            return Result.inconclusive(REPLAY)
        record.remember(attempt.fingerprints)
        result = enrolled.judge(attempt, fmr)
        if result.decision is not Decision.INCONCLUSIVE:
            if self._throttle:
                record.set_failures(0 if result else record.failures + 1)
            enrolled.follow(attempt, result, adapt=self._adapt)
        return result

    def _scores(
        self, connection: sa.Connection, sample: Sample
    ) -> Iterator[tuple[float, str, Model, Template]]:
        probes: dict[Model, list[Embedding]] = {}
        for page in self._pages(connection, sample.device):
            groups = defaultdict(list)
            for row, profiles in page:
                profile = deciding(connection, self._models, profiles)
                model = self._models.of(connection, profile)
                groups[model].append((self._name(row), model.template(profile.embeddings)))
            for model, group in groups.items():
                if model not in probes:
                    probes[model] = model.embed([sample])
                scores = model.score_embeddings([template for _, template in group], probes[model])
                for (name, template), (score,) in zip(group, scores.tolist(), strict=True):
                    yield score, name, model, template


def _calibrated(model: Model | Location) -> Model:
    if not isinstance(model, Model):
        model = load_model(model or os.environ.get("KEYGAIT_MODEL") or None)
    if not model.devices:
        raise KeygaitError(
            "this bundle has no calibration, so it cannot decide: fit one with `keygait calibrate`"
        )
    return model


def _require_count(name: str, count: int) -> None:
    if not isinstance(count, int) or count < 1:
        raise KeygaitError(f"{name} must be a whole number, 1 or more")


def _is_positive(number: float) -> bool:
    is_number = isinstance(number, Real) and not isinstance(number, bool)
    return is_number and 0 < number <= sys.float_info.max


def _refuse_faults(attempts: Sequence[Attempt]) -> None:
    for index, attempt in enumerate(attempts):
        if problem := attempt.fault:
            raise UnusableSampleError(problem.message, problem.code, index)
