"""Prepare the samples of waiting verifications together, which takes a third off their cost."""

from contextlib import suppress
from dataclasses import dataclass

from keygait.errors import KeygaitError
from keygait.keystrokes.sample import Sample
from keygait.verifier import Probe, Verifier

# These bound how long the first request of a batch waits for the others' sake.
_MOST_CLAIMS = 16
_LONGEST_KEYSTROKES = 200


@dataclass(eq=False)
class Claim:
    """A sample under a name. It has a `probe` once a batch has prepared it."""

    name: str
    sample: Sample
    probe: Probe | None = None


class ProbeBatches:
    """Nobody waits for a batch to fill: it holds whatever is queued when a thread is free."""

    def __init__(self, verifier: Verifier) -> None:
        self._verifier = verifier
        self._waiting: dict[Claim, None] = {}

    def add(self, name: str, sample: Sample) -> Claim:
        claim = Claim(name, sample)
        if len(sample) <= _LONGEST_KEYSTROKES:
            self._waiting[claim] = None
        return claim

    def prepared(self, claim: Claim) -> Probe | Sample:
        """What to verify. It is the plain sample if that is long, or in another thread's batch."""
        if claim.probe is None:
            batch = list(self._waiting)[:_MOST_CLAIMS]
            for each in batch:
                self.discard(each)
            # A bad name must fail only its own request, which it does when it is verified.
            with suppress(KeygaitError):
                probes = self._verifier.prepare([(each.name, each.sample) for each in batch])
                for each, probe in zip(batch, probes, strict=True):
                    each.probe = probe
        return claim.probe or claim.sample

    def discard(self, claim: Claim) -> None:
        """Call when a request ends, since it may have timed out in the queue."""
        self._waiting.pop(claim, None)
