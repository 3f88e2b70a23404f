import subprocess
import sys
import threading
import time

import numpy as np
import pytest
import sqlalchemy as sa

from keygait import Verifier
from keygait.site.fitting import SiteFit
from keygait.verifier.site import refitting, stored_fits
from keygait.verifier.store import schema
from tests.stores import only_sqlite
from tests.toy_models import toy_model
from tests.typists import typing


def fill(verifier, people, device="physical"):
    for person in people:
        samples = [typing(person, n, device=device) for n in range(3)]
        verifier.enrol(f"p{person}", samples, vouched=True)


def rivals(verifier):
    with verifier._store.transaction(write=False) as connection:
        return connection.scalar(sa.select(sa.func.count()).select_from(schema.cohort))


def test_phones_get_decisions_and_watches_from_ten_people_on(open_verifier):
    verifier = open_verifier(history_days=1)
    fill(verifier, range(7), "touch")
    early = verifier.verify("p0", typing(0, 8, device="touch"))
    assert (early.code, early.fit) == ("uncalibrated", None)
    assert "3 more people" in early.reason
    assert "3 more people" in verifier.watch("p0", "w", typing(0, 7, device="touch")).reason
    assert verifier.thresholds()[0].needed == 3
    fill(verifier, range(7, 10), "touch")
    verifier.close()

    verifier = open_verifier(history_days=1)
    own, other = (verifier.verify("p0", typing(p, 9, device="touch")) for p in (0, 1))
    assert (own.decision, other.decision) == ("match", "no_match")
    (in_force,) = verifier.thresholds()
    assert (in_force.summary.people, in_force.needed) == (10, 0)
    assert [past.fit for past in verifier.history("p0")] == [in_force.fit, in_force.fit, None]
    assert not verifier.watch("p0", "w", typing(0, 10, 400, "touch")).alarm
    assert verifier.watch("p0", "w", typing(1, 10, 400, "touch")).alarm
    plain = open_verifier(calibrate=False).verify("p0", typing(0, 11, device="touch"))
    assert (plain.code, plain.fit) == ("uncalibrated", None)


def test_replicas_share_the_fit_and_an_erased_person_leaves_it(open_verifier, monkeypatch):
    monkeypatch.setattr(stored_fits, "_FRESH_SECONDS", 0)
    one, two = (open_verifier(adopt_model=False) for _ in range(2))
    fill(one, range(18))

    def thresholds(number):
        return [
            each.verify("p0", typing(0, number + n)).threshold for n, each in enumerate([one, two])
        ]

    bundled = thresholds(10)
    assert one.calibrate()[0].summary.own_thresholds
    fitted, members = thresholds(20), rivals(one)
    assert fitted[0] == fitted[1] != bundled[1]
    one.forget("p1")
    one.forget("p2", sample=typing(2, 0))
    assert rivals(one) == members - 2
    after = thresholds(30)
    assert after[0] == after[1] != fitted[1]


def test_someone_erased_during_a_fit_does_not_come_back_as_a_rival(open_verifier, monkeypatch):
    verifier, erased = open_verifier(adopt_model=False), []
    fill(verifier, range(18))
    (before,) = verifier.calibrate()

    def erase_once(*_):
        if not erased:
            erased.append(verifier.forget("p1", device="physical"))

    monkeypatch.setattr(SiteFit, "carry_over", erase_once)
    (after,) = verifier.calibrate()
    assert rivals(verifier) == after.summary.people == before.summary.people - 1


def test_the_fit_is_redone_in_the_background_and_only_when_due(tmp_path, monkeypatch):
    fitted, threads, write = threading.Event(), [], stored_fits.write

    def noted(*arguments):
        write(*arguments)
        threads.append(threading.current_thread())
        fitted.set()

    monkeypatch.setattr(stored_fits, "write", noted)
    with Verifier(tmp_path / "people.db", toy_model()) as verifier:
        fill(verifier, range(10))
        assert fitted.wait(60)
    with Verifier(tmp_path / "people.db", toy_model()) as verifier:
        verifier.verify("p0", typing(0, 9))
    assert len(threads) == 1
    assert threads[0] is not threading.current_thread()
    with Verifier(tmp_path / "people.db", toy_model()) as verifier:
        fill(verifier, [10])
    assert len(threads) == 2


def test_a_killed_fit_loses_nothing_and_its_lease_runs_out(tmp_path):
    url, bundle = tmp_path / "people.db", tmp_path / "toy"
    toy_model().save(bundle)
    with Verifier(url, bundle, adopt_model=False) as verifier:
        fill(verifier, range(16))
        (before,) = verifier.calibrate()
        fill(verifier, range(16, 20))
    killed = f"""
import os, keygait
from keygait.verifier.site import refitting, stored_fits
write, refitting.LEASE_SECONDS = stored_fits.write, 2.0
stored_fits.write = lambda *arguments: (write(*arguments), os._exit(9))
keygait.Verifier({str(url)!r}, {str(bundle)!r}).calibrate()
"""
    assert subprocess.run([sys.executable, "-c", killed], check=False).returncode == 9
    with Verifier(url, bundle, adopt_model=False) as verifier:
        assert verifier.thresholds()[0].fit == before.fit
        assert rivals(verifier) == before.summary.people
        Verifier(url, bundle).close()
        assert verifier.thresholds()[0].summary.people > before.summary.people


def test_one_process_at_a_time_holds_the_lease(open_verifier):
    one, two = (open_verifier(calibrate=False)._store for _ in range(2))
    held = stored_fits.lease(one, toy_model(), refitting.LEASE_SECONDS)
    assert held > time.time()
    assert stored_fits.lease(two, toy_model(), refitting.LEASE_SECONDS) is None
    stored_fits.release(one, toy_model(), held)
    assert stored_fits.lease(two, toy_model(), refitting.LEASE_SECONDS)


def test_a_script_that_never_closes_its_verifier_leaves_a_fitted_store(tmp_path):
    script = f"""
import keygait
from keygait.keystrokes.simulated import typing
verifier = keygait.Verifier({str(tmp_path / "people.db")!r})
for person in range(12):
    verifier.enrol(str(person), typing(person, 0))
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    with Verifier(tmp_path / "people.db", adopt_model=False) as verifier:
        assert verifier.thresholds()[0].summary.people == 12


@only_sqlite
def test_a_damaged_fit_is_replaced(open_verifier):
    verifier = open_verifier(adopt_model=False)
    fill(verifier, range(10))
    verifier.calibrate()
    with verifier._store.transaction(write=True) as connection:
        sealed = connection.scalar(sa.select(schema.fits.c.sealed))
        connection.execute(schema.fits.update().values(sealed=sealed[:-1]))
    open_verifier().close()
    assert open_verifier().verify("p0", typing(0, 9)).fit


@only_sqlite
def test_phones_keep_their_decisions_through_a_change_of_model(open_verifier):
    with open_verifier() as verifier:
        fill(verifier, range(12), "touch")
        fill(verifier, range(12))
    verifier = open_verifier(toy_model(1), adopt_model=False)
    assert [each.summary.people for each in verifier.calibrate()] == [12, 12]
    earlier = verifier.verify("p0", typing(0, 9, device="touch"))
    assert (earlier.decision, bool(earlier.fit)) == ("match", True)
    for person in range(12):
        for number in range(10, 17):
            verifier.verify(f"p{person}", typing(person, number, device="touch"))
    verifier.calibrate()
    later = []
    for number in range(20, 26):
        later.append(verifier.verify("p0", typing(0, number, device="touch")))
    assert verifier.person("p0").models["touch"] == toy_model(1).id
    assert sum(map(bool, later)) >= 4
    assert later[-1].fit not in (None, earlier.fit)


def test_identify_keeps_the_rate_for_the_whole_search():
    with Verifier("sqlite://", toy_model(), calibrate=False) as verifier:
        fill(verifier, range(30))
        best = [verifier.identify(typing(p, 9), 0.1, top=1)[0] for p in range(200, 260)]
        alone = verifier.verify(best[0].name, typing(200, 9), 1 - 0.9 ** (1 / 30))
        assert best[0].threshold == pytest.approx(alone.threshold)
        assert np.mean([each.decision == "match" for each in best]) < 0.25
        strict = [verifier.identify(typing(0, 9), fmr)[0] for fmr in (0.01, 0.001)]
    assert strict[0].name == "p0"
    assert strict[0].threshold < strict[1].threshold


def test_commands_that_only_read_fit_nothing(cli, tmp_path):
    url, probe = tmp_path / "people.db", tmp_path / "probe.json"
    probe.write_text(typing(0, 9).to_json())
    with Verifier(url, calibrate=False) as verifier:
        fill(verifier, range(12))
    before = url.read_bytes()
    for command in (["audit"], ["identify", probe], ["calibrate", tmp_path / "bundle"]):
        assert cli(*command, "--db", url).returncode == 0
    assert url.read_bytes() == before
    assert "It rests on 12 people" in cli("calibrate", "--db", url).stdout
    assert "It rests on 12 people" in cli("audit", "--db", url).stdout
    assert "bundle's thresholds are in force" in cli("audit", "--db", url, "--no-calibrate").stdout
