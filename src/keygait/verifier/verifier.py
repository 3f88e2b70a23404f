"""Enrol people, and decide whether a sample is theirs."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING, cast

from keygait.errors import KeygaitError
from keygait.keystrokes.familiarity import as_typed
from keygait.keystrokes.quality import Fault
from keygait.keystrokes.sample import DEVICES, Device, Sample
from keygait.model.judgement import Label
from keygait.model.model import Model, UnsupportedRateError, load_model
from keygait.model.recalibration import MOST_PEOPLE
from keygait.scoring.stored import Kept
from keygait.settings import StoreSettings
from keygait.verifier import idempotency, population
from keygait.verifier.arguments import is_positive, require_count
from keygait.verifier.audit import Audit, audit
from keygait.verifier.decide import watches
from keygait.verifier.decide.identification import identify
from keygait.verifier.decide.probe import Probe, fingerprint_key, on_one_device, require_sample
from keygait.verifier.decide.trial import Enrolled
from keygait.verifier.deciding import Policy
from keygait.verifier.enrol import enrolment
from keygait.verifier.errors import ThrottledError, UnknownPersonError
from keygait.verifier.people.people import People
from keygait.verifier.results import Candidate, Enrolment, Result, WatchResult
from keygait.verifier.store.location import Location
from keygait.verifier.store.record import Record, open_record

if TYPE_CHECKING:
    from keygait.review import Report

_SHADOW_HISTORY_DAYS = 30


class Verifier(People):
    """Decisions about the people in one store. Threads and processes may share the store.

    `url` is a SQLite or PostgreSQL URL, or a file's path; "sqlite://" is a store in memory. It,
    `model`, `key_file` and `key` default to KEYGAIT_DB, KEYGAIT_MODEL, KEYGAIT_KEY_FILE and
    KEYGAIT_ENCRYPTION_KEY. `throttle` slows down repeated failures, and `adapt` lets confident
    matches update templates. With `create=False` the store must exist already.

    Decisions are kept for `history_days`. In `shadow` mode nobody is throttled, and decisions are
    kept for 30 days unless that says otherwise. `clock` replaces `time.time`, for simulations.

    The store notes `model` as the latest bundle of its network, to decide for the people under that
    network after an upgrade. With `adopt_model=False` it does not, so a bundle can be tried out.

    A call that repeats an `idempotency_key` within an hour gets the first call's answer.
    """

    def __init__(
        self,
        url: Location = None,
        model: Model | Location = None,
        *,
        key_file: Location = None,
        key: str | None = None,
        throttle: bool = False,
        adapt: bool = False,
        watch_idle_seconds: float = watches.IDLE_SECONDS,
        create: bool = True,
        history_days: float | None = None,
        shadow: bool = False,
        clock: Callable[[], float] | None = None,
        adopt_model: bool = True,
    ) -> None:
        if not is_positive(watch_idle_seconds):
            raise KeygaitError("watch_idle_seconds must be a number above 0")
        self.model = self._current_model = _calibrated(model)
        self.shadow, self._idle = bool(shadow), watch_idle_seconds
        days = history_days or (_SHADOW_HISTORY_DAYS if shadow else history_days)
        super().__init__(
            url, key_file=key_file, key=key, create=create, history_days=days, clock=clock
        )
        self._policy = Policy(self._history, throttle and not shadow, adapt, self.shadow)
        if adopt_model:
            try:
                self._models.adopt(self.model)
            except BaseException:
                self.close()
                raise

    def enrol(
        self, name: str, sample: Sample | Iterable[Sample], *, idempotency_key: str | None = None
    ) -> Enrolment:
        """Add a sample, or several of one kind of device: all of them or, on an error, none."""
        several = isinstance(sample, Iterable) and not isinstance(sample, Mapping | str | bytes)
        given = cast(Iterable[Sample], sample if several else [sample])
        samples = list(islice(given, enrolment.MAX_SAMPLES + 1))
        enrolment.limit_samples(len(samples))
        key = fingerprint_key(self._store, name)
        probes = [Probe(self.model, each, key) for each in on_one_device(samples)]
        enrolment.refuse_faults(probes)
        try:
            with open_record(self._store, name, create=True) as record:

                def add() -> Enrolment:
                    return enrolment.enrol(self._enrolled(record, probes[0].device), probes)

                return idempotency.once(record, idempotency_key, ["enrol"], samples, add)
        except idempotency.ErasedSinceError as retry:
            return cast(Enrolment, retry.answer)

    def verify(
        self, name: str, sample: Sample, fmr: float = 0.01, *, idempotency_key: str | None = None
    ) -> Result:
        """Decide at the threshold that a share `fmr` of impostors reach."""
        probe = self._probe(sample, fmr, fingerprint_key(self._store, name))

        def decide(enrolled: Enrolled) -> Result:
            return self._policy.decide(enrolled, probe, fmr, "verify")

        try:
            return self._try(name, probe, ["verify", float(fmr)], idempotency_key, decide)
        except UnknownPersonError:
            return replace(idempotency.UNKNOWN, scripted=probe.scripted, shadow=self.shadow)

    def auto(
        self,
        name: str,
        sample: Sample,
        fmr: float = 0.01,
        *,
        new_device: bool = False,
        new_text: bool = False,
        idempotency_key: str | None = None,
    ) -> Enrolment | Result:
        """Enrol until the person has five samples, and from then on verify.

        Claiming another kind of device or another label must not be a way around the check. So
        once a person has five samples, the other kind is enrolled only with `new_device=True`, and
        another text only with `new_text=True`. Nothing is enrolled while they are throttled.
        """
        probe = self._probe(sample, fmr, fingerprint_key(self._store, name))

        def enrol_or_verify(enrolled: Enrolled) -> Enrolment | Result:
            labels = enrolment.open_to_auto(
                enrolled, probe, new_device=new_device, new_text=new_text
            )
            if not labels or self._policy.suspects(enrolled.record):
                return self._policy.decide(enrolled, probe, fmr, "auto")
            enrolment.refuse_faults([probe])
            return enrolment.enrol(enrolled, [probe], labels)

        call = ["auto", float(fmr), bool(new_device), *["new_text"] * bool(new_text)]
        try:
            return self._try(name, probe, call, idempotency_key, enrol_or_verify)
        except idempotency.ErasedSinceError as retry:
            return cast(Enrolment | Result, retry.answer)

    def identify(self, sample: Sample, fmr: float = 0.01, top: int = 5) -> list[Candidate]:
        """The `top` people that a sample is most like, best first. Nothing is stored.

        `fmr` holds for each person apart, so among n people expect n * fmr false matches.
        """
        require_count("top", top)
        probe = self._probe(sample, fmr, b"")
        enrolment.refuse_faults([probe])
        return identify(self._store, self._models, self.model, probe, fmr, top)

    def review(
        self, name: str, document: Sample, fmr: float = 0.01, false_flags: float = 0.01
    ) -> "Report":
        """Who typed a document, stretch by stretch. Nothing is stored, and nobody is throttled.

        A share `false_flags` of honest documents may be flagged. Typing that is already enrolled
        is named as a copy.
        """
        # Imported here, so that `keygait verify` does not wait for it.
        from keygait.verifier.decide.document_review import review

        return review(self._store, self._models, self.model, name, document, fmr, false_flags)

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
        piece = watches.Piece(sample, fingerprint_key(self._store, name))
        with open_record(self._store, name, write=False) as record:
            piece.look_up(self._enrolled(record, piece.sample.device))
        piece.weigh(false_alarms)

        def advance() -> WatchResult:
            watch = watches.Watch.load(record, slot)
            was_quiet, result = not watch.alarm, watch.add(piece)
            watch.save(record, slot, self._idle)
            if result.code is None:
                record.mark_seen()
            if was_quiet and result.alarm:
                alarm = replace(watches.ALARM, shadow=self.shadow)
                self._history.add(record, "watch", piece.sample, alarm, watch.source.split()[0])
            return result

        with open_record(self._store, name, flush=False) as record:
            call = ["watch", watch_id, float(false_alarms)]
            return idempotency.once(record, idempotency_key, call, [sample], advance)

    def end_watch(self, name: str, watch_id: str) -> bool:
        """Drop a continuous check. False if there was none, or it had expired."""
        with open_record(self._store, name) as record:
            return watches.end(record, self._store.label("watch id", watch_id))

    def population(self, device: Device, limit: int | None = None) -> list[list[Kept]]:
        """Each person's enrolled free typing under this model, in time order, for calibration.

        Those with one sample are left out, since they give no genuine trial. People come in an
        order unrelated to their names or ages, so `limit` takes a fair draw.
        """
        people = population.draw(self._store, self.model, device, limit, free_typing_only=True)
        return [texts[None] for texts in people]

    def population_by_text(
        self, device: Device, limit: int | None = None, model: Model | None = None
    ) -> list[dict[Label, list[Kept]]]:
        """As `population`, with each person's samples by label, and under `model` if it is given.

        A person is listed if any of their texts has two samples.
        """
        return population.draw(self._store, model or self.model, device, limit)

    def enrolled_models(self, device: Device) -> list[Model]:
        """The models that people's typing on `device` is enrolled under, the commonest first."""
        return population.models_in_use(self._store, self._models, device)

    def audit(self, fmr: float = 0.01) -> Audit:
        """The real error rates among a fair draw of the people, scored against each other."""
        self.model.check_fmr(fmr)
        populations = (
            (model, device, self.population_by_text(device, MOST_PEOPLE, model))
            for device in DEVICES
            for model in self.enrolled_models(device)
        )
        return audit(populations, self.histories(MOST_PEOPLE), fmr)

    def _probe(self, sample: Sample, fmr: float, key: bytes) -> Probe:
        probe = Probe(self.model, as_typed(require_sample(sample)), key)
        self.model.check_fmr(fmr, probe.device, fixed_text=bool(probe.labels))
        return probe

    def _enrolled(self, record: Record, device: Device) -> Enrolled:
        return Enrolled(record, self._models, self.model, device)

    def _try(
        self,
        name: str,
        probe: Probe,
        call: list[object],
        idempotency_key: str | None,
        act: Callable[[Enrolled], idempotency.Answer],
    ) -> idempotency.Answer:
        """Act unless the person is throttled. A refusal is kept in their history, and raised."""

        def admitted() -> idempotency.Answer:
            self._policy.admit(record)
            return act(self._enrolled(record, probe.device))

        may_enrol = call[0] == "auto"
        with open_record(self._store, name, create=may_enrol, flush=may_enrol) as record:
            try:
                return idempotency.once(record, idempotency_key, call, [probe.sample], admitted)
            except ThrottledError as error:
                refusal, result = error, Result.inconclusive(Fault(error.code, str(error)))
                model_id = self.model.id_for(probe.device)
                self._policy.conclude(record, probe, result, str(call[0]), model_id)
        raise refusal


def _calibrated(model: Model | Location) -> Model:
    if not isinstance(model, Model):
        model = load_model(model or StoreSettings.read().model)
    if not model.devices and not model.bundle.fixed_text_calibrations:
        raise KeygaitError(
            "this bundle has no calibration, so it cannot decide: fit one with `keygait calibrate`"
        )
    return model
