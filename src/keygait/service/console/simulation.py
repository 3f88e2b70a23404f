"""A month of simulated logins, for a first look at the console. It says nothing of accuracy."""

import time
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from keygait.keystrokes.sample import Sample
from keygait.keystrokes.simulated import type_text, typing
from keygait.verifier import ThrottledError, UnusableSampleError, Verifier

DAYS = 30
_DAY = 86_400
_PASSWORD = "blue harbour 71"
ATTACKED, _ATTACK_DAY = 3, 9


class Clock:
    """Shows `time` while that is set, so that the traffic can lie in the past."""

    time: float | None = None

    def __call__(self) -> float:
        return self.time or time.time()


class _Login(NamedTuple):
    time: float
    owner: int
    typist: int


def name_of(person: int) -> str:
    return f"simulated-{person + 1:03}"


def simulate(verifier: Verifier, clock: Clock, people: int) -> None:
    """Enrol `people`, and play their logins and some impostors' on the verifier's `clock`."""
    rng, now = np.random.default_rng(0), time.time()
    # Two owners in three are checked on a password, if the model can, and the rest on a sentence.
    has_fixed = "physical" in verifier.model.scorer("password").devices
    labels = ["password" if has_fixed and person % 3 else None for person in range(people)]
    clock.time = now - DAYS * _DAY
    for person in range(people):
        for number in range(2 if person % 9 == 4 else 5):
            with suppress(UnusableSampleError):
                verifier.enrol(name_of(person), _typed(rng, labels[person], person, person, number))
    verifier.calibrate()
    for number, login in enumerate(sorted(_logins(rng, people, now)), start=5):
        clock.time, name = login.time, name_of(login.owner)
        with suppress(ThrottledError):
            sample = _typed(rng, labels[login.owner], login.owner, login.typist, number)
            result = verifier.verify(name, sample)
            genuine = login.owner == login.typist
            # The site asks for a second factor unless the typing matches, and now and then anyway.
            if result.id and (not result or rng.random() < 0.1):
                outcome = "passed" if genuine else "fraud" if result else "failed"
                verifier.report(name, result.id, "abandoned" if rng.random() < 0.08 else outcome)
    clock.time = None


def _logins(rng: np.random.Generator, people: int, now: float) -> list[_Login]:
    logins = []
    for day in range(DAYS):
        midnight = (now // _DAY - day) * _DAY
        weekend = time.gmtime(midnight).tm_wday >= 5
        for owner in rng.integers(people, size=rng.poisson(people * (0.25 if weekend else 0.7))):
            typist = people + rng.integers(1000) if rng.random() < 0.03 else owner
            hour = np.clip(rng.normal(13, 4), 0, 24)
            logins.append(_Login(midnight + 3600 * hour, int(owner), int(typist)))
    # One day someone tries stolen passwords on many accounts, and lately on one again and again.
    for owner in range(0, people, 2):
        logins.append(_Login(now - _ATTACK_DAY * _DAY + 20 * owner, owner, people + 7))
    logins = [each for each in logins if each.time < now - 3600]
    return logins + [_Login(now - 600 + 40 * n, ATTACKED % people, people + 12) for n in range(6)]


def _typed(
    rng: np.random.Generator, label: str | None, owner: int, typist: int, number: int
) -> Sample:
    attempt = 1000 * number + owner
    if label:
        sample = type_text(typist, attempt, _PASSWORD)
    else:
        sample = typing(typist, attempt, int(rng.integers(25, 80)))
    if rng.random() < 0.03:
        sample = sample[:5]
    # People have slow days and fast days, which the simulated typists lack.
    tempo, weight = rng.lognormal(0, [0.14, 0.08])
    press = (sample.press * tempo).round()
    return Sample(press, press + (sample.holds * weight).round(), sample.codes, fixed_text=label)
