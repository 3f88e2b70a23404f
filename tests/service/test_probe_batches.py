import pytest

from keygait import KeygaitError, Verifier
from keygait.service.probe_batches import ProbeBatches
from keygait.verifier import Probe
from tests.logins import login
from tests.stores import OWNER, STRANGER, enrolment
from tests.toy_models import toy_login_model
from tests.typists import typing

SAMPLES = [typing(OWNER, 10), typing(STRANGER, 0), login(OWNER, 10), typing(OWNER, 11, 5)]


def site():
    verifier = Verifier("sqlite://", toy_login_model())
    verifier.enrol("ann", enrolment())
    verifier.enrol("ann", [login(OWNER, number) for number in range(5)])
    return verifier


def test_waiting_samples_are_prepared_together_and_decided_as_they_would_be_alone():
    with site() as together, site() as alone:
        batches = ProbeBatches(together)
        claims = [batches.add("ann", sample) for sample in SAMPLES]
        gone, long = batches.add("ann", SAMPLES[0]), batches.add("ann", typing(OWNER, 12, 300))
        batches.discard(gone)
        batches.prepared(claims[0])
        assert all(isinstance(claim.probe, Probe) for claim in claims)
        assert gone.probe is long.probe is None
        for claim in [*claims, long]:
            result = together.verify("ann", batches.prepared(claim))
            expected = alone.verify("ann", claim.sample)
            assert (result.decision, result.code) == (expected.decision, expected.code)
            assert result.score == pytest.approx(expected.score, abs=1e-4)
        with pytest.raises(KeygaitError, match="another name"):
            together.verify("bob", claims[0].probe)


def test_a_bad_name_fails_only_its_own_request():
    with site() as verifier:
        batches = ProbeBatches(verifier)
        good, bad = (batches.add(name, SAMPLES[0]) for name in ("ann", "x" * 2000))
        assert verifier.verify(good.name, batches.prepared(good))
        with pytest.raises(KeygaitError, match="1,024"):
            verifier.verify(bad.name, batches.prepared(bad))
