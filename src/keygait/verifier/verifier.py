"""Enrol people, and decide whether a sample is theirs. `_verify` tells the whole story."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING, cast

from keygait.errors import KeygaitError
from keygait.keystrokes.familiarity import with_detected_device
from keygait.keystrokes.quality import Fault
from keygait.keystrokes.sample import Device, Sample
from keygait.model.model import Model, ModelSource, UnsupportedRateError
from keygait.storage.keys import KeyFile
from keygait.storage.location import Location
from keygait.verifier.arguments import is_positive, require_addressable, require_count
from keygait.verifier.decide import throttle, watches
from keygait.verifier.decide.identification import identify
from keygait.verifier.decide.probe import (
    Probe,
    fingerprint_key,
    make_probes,
    on_one_device,
    require_sample,
)
from keygait.verifier.decide.replay import REPLAY, ReplayCheck
from keygait.verifier.decide.trial import Trial
from keygait.verifier.enrol import enrolment, learning, strangers
from keygait.verifier.enrol.profile_growth import MAX_SAMPLES, limit_samples
from keygait.verifier.errors import CommittedError, UnknownPersonError
from keygait.verifier.idempotency import UNKNOWN, ErasedSinceError, Request
from keygait.verifier.profiles.enrolled import Enrolled
from keygait.verifier.results import Candidate, Enrolment, Result, WatchResult
from keygait.verifier.site.site import Site
from keygait.verifier.store.record import Record, open_record

if TYPE_CHECKING:
    from keygait.review import Report

_SHADOW_HISTORY_DAYS = 30


class Verifier(Site):
    """Decisions about the people in one store. Threads and processes may share the store.

    `url` is a SQLite or PostgreSQL URL, or a file's path; "sqlite://" is a store in memory. It,
    `model`, `key_file` and `key` default to KEYGAIT_DB, KEYGAIT_MODEL, KEYGAIT_KEY_FILE and
    KEYGAIT_ENCRYPTION_KEY. With `create=False` the store must exist already.

    `throttle` slows down repeated failures. Runs of matches update the templates of fixed texts;
    `adapt=True` lets them update free typing too, and `adapt=False` nothing.

    Decisions are kept for `history_days`. In `shadow` mode nobody is throttled, and decisions are
    kept for 30 days unless that says otherwise. `clock` replaces `time.time`, for simulations.

    From ten people on, the store's own people set the thresholds, unless `calibrate` or else
    KEYGAIT_CALIBRATE is false. The fit is redone in the background, and by `close` if it is due.

    The store notes `model` as the latest bundle of its network, to decide for the people under that
    network after an upgrade. With `adopt_model=False` it does not, and fits nothing by itself.

    A call that repeats an `idempotency_key` within an hour gets the first call's answer.
    """

    def __init__(
        self,
        url: Location = None,
        model: ModelSource = None,
        *,
        key_file: KeyFile = None,
        key: str | None = None,
        throttle: bool = True,
        adapt: bool | None = None,
        watch_idle_seconds: float = watches.IDLE_SECONDS,
        create: bool = True,
        history_days: float | None = None,
        shadow: bool = False,
        clock: Callable[[], float] | None = None,
        adopt_model: bool = True,
        calibrate: bool | None = None,
    ) -> None:
        if not is_positive(watch_idle_seconds):
            raise KeygaitError("watch_idle_seconds must be a number above 0")
        self.shadow, self._idle = bool(shadow), watch_idle_seconds
        self._default_history_days = _SHADOW_HISTORY_DAYS if shadow else None
        super().__init__(
            url,
            model,
            calibrate=calibrate,
            adopt_model=adopt_model,
            key_file=key_file,
            key=key,
            create=create,
            history_days=history_days,
            clock=clock,
        )
        self._throttles, self._adapt = throttle and not shadow, adapt

    def verify(
        self,
        name: str,
        sample: Sample | Probe,
        fmr: float = 0.01,
        *,
        idempotency_key: str | None = None,
    ) -> Result:
        """Decide at the threshold that a share `fmr` of impostors reach."""
        probe = self._probe(sample, fmr, fingerprint_key(self._store, name))
        request = Request(idempotency_key, "verify", [float(fmr)], [probe.sample])
        try:
            return self._verify(name, probe, fmr, request)
        except UnknownPersonError:
            return self._unknown(probe)

    def _verify(self, name: str, probe: Probe, fmr: float, request: Request) -> Result:
        """Every step of a verification, in one transaction with the person's record locked."""
        for part in probe.parts.values():
            part.typists(self.model)  # This is slow on an essay, so it comes before the lock.
        with self._locked(name, flush=False) as record:
            # A retry gets the first answer, and changes nothing.
            if (earlier := request.earlier_answer(record)) is not None:
                return cast(Result, earlier)

            # Someone who keeps failing has to wait.
            if self._throttles and (refusal := throttle.refusal(record)):
                result = Result.inconclusive(Fault(refusal.code, str(refusal)))
                # It joins the history, but a retry must not get it.
                self._conclude(record, replace(request, key=None), probe, result)
                raise CommittedError(refusal)

            # The typing must be usable, and the person must have a profile for it.
            enrolled = self._enrolled(record, probe.device)
            trial = probe.fault or probe.unfamiliar or Trial.of(enrolled, probe)
            if isinstance(trial, Fault):
                return self._conclude(record, request, probe, Result.inconclusive(trial))

            # It must also be new.
            replay = ReplayCheck(record, probe.fingerprints)
            if replay.found:
                return self._conclude(record, request, probe, Result.inconclusive(REPLAY))
            replay.remember()

            # Its score against the profiles' templates meets the threshold, or does not.
            result = trial.decide(enrolled, fmr)

            record.mark_seen()
            if self._throttles:
                throttle.count(record, result)
            learning.follow(enrolled, probe, trial, result, self._adapt)
            return self._conclude(record, request, probe, result, trial.model)

    def enrol(
        self,
        name: str,
        sample: Sample | Iterable[Sample],
        *,
        vouched: bool = False,
        idempotency_key: str | None = None,
    ) -> Enrolment:
        """Add a sample, or several of one kind of device. On an error, none is added.

        Typing that is clearly another person's is withheld, unless it is `vouched` for. To enrol
        a sample that has been verified under this name, as after a second factor, vouches for it.
        """
        several = isinstance(sample, Iterable) and not isinstance(sample, Mapping | str | bytes)
        given = cast(Iterable[Sample], sample if several else [sample])
        samples = list(islice(given, MAX_SAMPLES + 1))
        limit_samples(len(samples))
        key = fingerprint_key(self._store, name)
        require_addressable("name", name)
        probes = make_probes(self.model, on_one_device(samples), [key] * len(samples))
        enrolment.refuse_faults(probes)
        request = Request(idempotency_key, "enrol", ["vouched"] if vouched else [], samples)
        try:
            with self._locked(name, create=True) as record:
                if (earlier := request.earlier_answer(record)) is not None:
                    return cast(Enrolment, earlier)
                enrolled = self._enrolled(record, probes[0].device)
                texts, skipped = enrolment.sort_by_text(enrolled, probes)
                unlike = () if vouched else strangers.find(enrolled, texts)
                withheld = {p for p in unlike if not ReplayCheck(record, p.fingerprints).found}
                answer = enrolment.enrol(enrolled, probes, texts, skipped, withheld)
                return request.keep(record, answer)
        except ErasedSinceError as retry:
            return cast(Enrolment, retry.answer)

    def auto(
        self,
        name: str,
        sample: Sample | Probe,
        fmr: float = 0.01,
        *,
        new_device: bool = False,
        new_text: bool = False,
        idempotency_key: str | None = None,
    ) -> Enrolment | Result:
        """Enrol until the person has five samples, and from then on verify.

        Claiming another kind of device or another label must not be a way around the check. So
        once a person has five samples, the other kind is enrolled only with `new_device=True`, and
        another text only with `new_text=True`. Typing that is unlike the samples so far is
        verified instead, and so is all typing while the person is throttled.
        """
        probe = self._probe(sample, fmr, fingerprint_key(self._store, name))
        arguments = [float(fmr), bool(new_device), *(["new_text"] if new_text else [])]
        request = Request(idempotency_key, "auto", arguments, [probe.sample])
        try:
            with self._locked(name, create=True) as record:
                if (earlier := request.earlier_answer(record)) is not None:
                    return cast(Enrolment | Result, earlier)
                enrolled = self._enrolled(record, probe.device)
                labels = enrolment.open_to_auto(
                    enrolled, probe, new_device=new_device, new_text=new_text
                )
                if labels and not (self._throttles and throttle.is_suspect(record)):
                    require_addressable("name", name)
                    enrolment.refuse_faults([probe])
                    texts, skipped = enrolment.sort_by_text(enrolled, [probe], labels)
                    if not strangers.find(enrolled, texts, strict=True):
                        answer = enrolment.enrol(enrolled, [probe], texts, skipped)
                        return request.keep(record, answer)
            return self._verify(name, probe, fmr, request)
        except ErasedSinceError as retry:
            return cast(Enrolment | Result, retry.answer)
        except UnknownPersonError:
            return self._unknown(probe)  # They were erased between the two transactions.

    def prepare(self, claims: Sequence[tuple[str, Sample]]) -> list[Probe]:
        """Check and embed several names' samples, which is faster together than one by one.

        `verify` and `auto` take each probe in place of its sample. Nothing is stored.
        """
        samples = [with_detected_device(require_sample(sample)) for _, sample in claims]
        keys = [fingerprint_key(self._store, name) for name, _ in claims]
        return make_probes(self.model, samples, keys)

    def identify(self, sample: Sample, fmr: float = 0.01, top: int = 5) -> list[Candidate]:
        """The `top` people that a sample is most like, best first. Nothing is stored.

        `fmr` holds for the whole search: it is the share of outsiders who match anyone.
        """
        require_count("top", top)
        probe = self._probe(sample, fmr, b"")
        enrolment.refuse_faults([probe])
        return identify(self._store, self._models, self.model, probe, fmr, top)

    def review(
        self,
        name: str,
        document: Sample,
        fmr: float = 0.01,
        false_flags: float = 0.01,
        *,
        paste_limit: float | None = None,
    ) -> "Report":
        """Who typed a document, stretch by stretch. Only the visit is noted; nobody is throttled.

        A share `false_flags` of honest documents may be flagged. Typing that is already enrolled
        is named as a copy. `paste_limit` is as in `keygait.review`, with the same default.
        """
        # Imported here, so that `keygait verify` does not wait for it.
        from keygait.verifier.decide.document_review import review

        return review(
            self._store, self._models, self.model, name, document, fmr, false_flags, paste_limit
        )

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
        if not is_positive(false_alarms):
            raise UnsupportedRateError("false_alarms must be a number above 0, such as 1")
        slot = self._store.label("watch id", watch_id)
        require_addressable("watch id", watch_id)
        piece = watches.Piece(sample, fingerprint_key(self._store, name))
        with open_record(self._store, name, write=False) as record:
            piece.look_up(self._enrolled(record, piece.sample.device))
        piece.weigh(false_alarms)
        request = Request(idempotency_key, "watch", [watch_id, float(false_alarms)], [sample])
        with self._locked(name, flush=False) as record:
            if (earlier := request.earlier_answer(record)) is not None:
                return cast(WatchResult, earlier)
            watch = watches.Watch.load(record, slot)
            was_quiet, result = not watch.alarm, watch.add(piece)
            watch.save(record, slot, self._idle)
            if result.code is None:
                record.mark_seen()
            if was_quiet and result.alarm:
                alarm = replace(watches.ALARM, shadow=self.shadow, fit=piece.fit)
                self._history.add(record, "watch", piece.sample, alarm, watch.source.split()[0])
            return request.keep(record, result)

    def end_watch(self, name: str, watch_id: str) -> bool:
        """Drop a continuous check. False if there was none, or it had expired."""
        with open_record(self._store, name) as record:
            return watches.end(record, self._store.label("watch id", watch_id))

    def _probe(self, sample: Sample | Probe, fmr: float, key: bytes) -> Probe:
        if not isinstance(sample, Probe):
            (probe,) = make_probes(
                self.model, [with_detected_device(require_sample(sample))], [key]
            )
        elif (probe := sample).key != key:
            raise KeygaitError("this probe was prepared for another name or store")
        self.model.check_fmr(fmr, probe.device, fixed_text=bool(probe.sample.fixed_text))
        return probe

    def _unknown(self, probe: Probe) -> Result:
        self._history.count_unknown()
        return replace(UNKNOWN, scripted=probe.scripted, shadow=self.shadow)

    def _enrolled(self, record: Record, device: Device) -> Enrolled:
        return Enrolled(record, self._models, self.model, device)

    @contextmanager
    def _locked(self, name: str, *, create: bool = False, flush: bool = True) -> Iterator[Record]:
        """A transaction on one person. Any error undoes it, except a `CommittedError`."""
        self._site.note_use(enrolling=create)
        with open_record(self._store, name, create=create, flush=flush) as record:
            try:
                yield record
                return
            except CommittedError as committed:
                error = committed.error
        raise error

    def _conclude(
        self,
        record: Record,
        request: Request,
        probe: Probe,
        result: Result,
        model: Model | None = None,
    ) -> Result:
        """Add what stands beside every decision, and keep it in the history and for a retry."""
        if probe.scripted or self.shadow:
            result = replace(result, scripted=probe.scripted, shadow=self.shadow)
        model_id = (model or self.model).id_for(probe.device)
        if kept := self._history.add(record, request.call, probe.sample, result, model_id):
            result = replace(result, id=kept)
        return request.keep(record, result)
