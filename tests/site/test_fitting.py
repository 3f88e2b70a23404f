from functools import cache

import numpy as np
import pytest

from keygait import Sample, load_model
from keygait.research.corpora.table import read_sessions
from keygait.site.fit import Kind
from keygait.site.fitting import fit_site
from tests.toy_models import toy_login_model, toy_model
from tests.typists import typing

FREE = Kind("physical", False)
bundled = cache(load_model)


@cache
def aalto(data):
    """Real people at simulated hardware: one keyboard that evens out everyone's holds."""
    people = read_sessions(data / "aalto_desktop/dev.parquet").values()
    return [
        bundled().embed(
            Sample.from_arrays(each.press, each.press + 50 + each.holds / 4, each.codes)
            for each in own[:10]
        )
        for own in people
    ]


def rates(model, members, outsiders):
    """The shares of outsiders and of owners who pass, for each member."""
    scorer = model.scorer()
    templates = [scorer.pool(own[:5]) for own in members]
    thresholds = np.array([scorer.threshold(template) for template in templates])[:, None]
    impostors = scorer.compare(templates, [each for own in outsiders for each in own[5:]])
    owners = [scorer.compare([t], own[5:])[0] for t, own in zip(templates, members, strict=True)]
    return (impostors >= thresholds).mean(1), (np.array(owners) >= thresholds).mean(1)


def fitted(model, people, **options):
    return fit_site(model, [{None: own[:5]} for own in people], **options)


def simulated(count, device="physical", keystrokes=60):
    embed = toy_model().embed
    return [embed([typing(p, n, keystrokes, device) for n in range(5)]) for p in range(count)]


@pytest.mark.parametrize(("size", "highest"), [(10, 0.02), (20, 0.015)])
def test_people_at_one_keyboard_get_the_rate_that_they_ask(data, size, highest):
    people = aalto(data)
    sites = [(people[at : at + size], people[100:]) for at in range(0, 100, size)]
    real = [rates(fitted(bundled(), site).model, site, others)[0] for site, others in sites]
    assert 0.004 < np.mean(real) < highest


def test_own_thresholds_spare_owners_and_protect_those_who_are_easy_to_pass_for(data):
    members, outsiders = aalto(data)[:50], aalto(data)[50:]
    (fmr, owners), (common_fmr, common_owners) = (
        rates(fitted(bundled(), members, rivals=rivals, adapt=False).model, members, outsiders)
        for rivals in (True, False)
    )
    assert owners.mean() > common_owners.mean()
    assert np.sort(fmr)[-5:].sum() / fmr.sum() < np.sort(common_fmr)[-5:].sum() / common_fmr.sum()


def test_someone_who_enrols_after_the_fit_gets_the_same_rate(data):
    people = aalto(data)
    sites = [fitted(bundled(), people[at : at + 20]).model for at in (0, 20, 40)]
    assert 0.004 < np.mean([rates(site, people[60:100], people[100:])[0] for site in sites]) < 0.02


@pytest.mark.parametrize("trick", ["one person", "copies", "junk", "scripts", "mixtures"])
def test_a_fifth_of_the_accounts_cannot_drag_the_thresholds(data, trick):
    random, people = np.random.default_rng(0), aalto(data)
    members, outsiders = people[:32], people[50:]

    def made_up(gaps, holds):
        press = np.cumsum(random.uniform(*gaps, (5, 50)), 1)
        keys = typing(0, 0, 50).codes
        return bundled().embed(Sample(p, p + random.uniform(*holds, 50), keys) for p in press)

    fakes = {
        "one person": lambda _: [people[40][n] for n in random.permutation(10)],
        "copies": lambda n: members[n][5:],
        "junk": lambda _: made_up((40, 400), (20, 150)),
        "scripts": lambda n: made_up((60 + 60 * n, 70 + 60 * n), (20 + 5 * n, 24 + 5 * n)),
        "mixtures": lambda n: [own[n] for own in people[40:45]],
    }
    _, honest = rates(fitted(bundled(), members).model, members, outsiders)
    site = fitted(bundled(), [*map(fakes[trick], range(8)), *members])
    fmr, owners = rates(site.model, members, outsiders)
    assert 0.005 < fmr.mean() < 0.02
    assert owners.mean() > honest.mean() - 0.05


def test_nine_people_change_nothing_and_ten_only_ever_make_thresholds_stricter():
    model, people = toy_model(), simulated(10)
    assert not fitted(model, people[:9]).fits
    site = fitted(model, people).model
    for rate in (0.2, 0.01, 0.001):
        for template in map(model.template, people):
            assert site.threshold(template, rate) >= model.threshold(template, rate)


@pytest.mark.parametrize(("others", "uncounted"), [(5, 3), (0, 8)])
def test_one_person_under_many_names_is_not_a_site(others, uncounted):
    typists = [0] * (12 - others) + list(range(1, others + 1))
    names = [
        bundled().embed([typing(typist, 5 * name + n) for n in range(5)])
        for name, typist in enumerate(typists)
    ]
    site = fitted(bundled(), names)
    assert (site.fits, site.uncounted) == ({}, {FREE: uncounted})


def test_a_threshold_does_not_depend_on_the_probe_and_every_path_agrees():
    site = fitted(toy_model(), people := simulated(16)).model
    template, probes = site.template(people[0]), [typing(0, 9), typing(1, 9, 200)]
    for probe, kept in zip(probes, site.keep(probes), strict=True):
        judged = site.judge({None: template}, kept)
        assert judged.threshold == site.threshold(template)
        assert judged.score == pytest.approx(site.score(template, probe), abs=1e-3)
    assert len({site.threshold(site.template(own)) for own in people}) == len(people)


def test_touch_gets_thresholds_and_physical_typing_keeps_the_bundles():
    model = toy_model()
    site = fitted(model, simulated(12, "touch")).model
    assert (site.id, site.devices) == (model.id, ("physical", "touch"))
    assert site.bundle.calibrations["physical"] == model.bundle.calibrations["physical"]
    assert site.bundle.calibrations["touch"].lowest_fmr == 0.01


def test_passwords_become_as_much_stricter_as_free_typing_had_to():
    def sticky(sample):
        return Sample.from_arrays(sample.press, sample.press + 300, sample.codes)

    model = toy_login_model()
    site = fitted(model, [model.embed(sticky(typing(p, n)) for n in range(5)) for p in range(12)])
    assert site.fits[Kind("physical", True)].summary.basis == "carried"
    entry = typing(0, 0, 12)
    template = model.enrol([Sample(entry.press, entry.release, fixed_text="password")])
    assert site.model.threshold(template) > model.threshold(template)
