import numpy as np
import pytest

from examples.make_typists import GUEST, OWNER, type_text
from keygait import Sample, load_model
from keygait.scoring.stored import LaterFormatError

TEXT = "correct horse"


@pytest.fixture(scope="module")
def scorer():
    return load_model().scorer("password").raw


def entries(person, count, text=TEXT, first=0):
    return [type_text(person, first + number, text) for number in range(count)]


def test_eight_keystrokes_and_one_entry_tell_people_apart(scorer):
    template = scorer.enrol(entries(OWNER, 1, TEXT[:8]))
    own, other = (entries(person, 5, TEXT[:8], 1) for person in (OWNER, GUEST))
    assert scorer.score_matrix([template], own).min() > scorer.score_matrix([template], other).max()


def test_the_order_of_the_timings_counts(scorer):
    template, (entry,) = scorer.enrol(entries(OWNER, 5)), entries(OWNER, 1, first=5)
    press = np.cumsum([0, *np.diff(entry.press)[::-1]])
    backwards = Sample(press, press + entry.holds[::-1])
    assert scorer.score(template, entry) > scorer.score(template, backwards) + 5


def test_nothing_that_is_kept_depends_on_the_keys(scorer):
    (entry,) = entries(OWNER, 1)
    others = [Sample(entry.press, entry.release, keys) for keys in (None, [16] * len(entry))]
    assert len({kept.to_bytes() for kept in scorer.keep([entry, *others])}) == 1
    assert entry.codes.all()


@pytest.mark.parametrize("text", [TEXT, TEXT * 12], ids=["short", "beyond the positions kept"])
def test_an_entry_of_another_length_gets_no_score(scorer, text):
    template = scorer.enrol(entries(OWNER, 2, text))
    probes = [type_text(OWNER, 9, each) for each in (text[:-1], text, text + "s")]
    assert np.isnan(scorer.score_matrix([template], probes)).tolist() == [[True, False, True]]


@pytest.mark.parametrize(("old", "new", "winner"), [(3, 1, 13), (2, 2, 9), (30, 11, 9)])
def test_a_template_has_the_commonest_length_of_the_latest_entries(scorer, old, new, winner):
    template = scorer.enrol([*entries(OWNER, old), *entries(OWNER, new, TEXT[:9])])
    assert (template.length, template.count) == (winner, old if winner == 13 else new)


def test_a_template_stops_growing(scorer):
    kept = scorer.keep(entries(OWNER, 45))
    assert scorer.pool(kept).to_bytes() == scorer.pool(kept[-20:]).to_bytes()


def test_stored_bytes_give_the_same_scores_and_a_later_format_is_refused(scorer):
    *enrolled, probe = scorer.keep(entries(OWNER, 4))
    template = scorer.pool(enrolled)
    loaded = [scorer.load_pooled(template.to_bytes())], [scorer.load_kept(probe.to_bytes())]
    assert scorer.compare(*loaded) == scorer.compare([template], [probe])
    with pytest.raises(LaterFormatError):
        scorer.load_kept(b"\x02" + probe.to_bytes()[1:])


def test_a_corrected_typo_costs_the_owner_little(scorer):
    template, (entry,) = scorer.enrol(entries(OWNER, 5)), entries(OWNER, 1, first=5)
    delay = 2500 * (np.arange(len(entry)) > 6)
    corrected = Sample(entry.press + delay, entry.release + delay)
    assert scorer.score(template, corrected) > 0.6 * scorer.score(template, entry) > 0


def test_any_timings_give_finite_scores(scorer):
    random = np.random.default_rng(0)
    odd = []
    for scale in (0, 1e-3, 1, 100, 1e5, 1e9, 1e15):
        press = np.cumsum(random.exponential(scale, 10))
        release = press + random.exponential(10 * scale, 10) * (random.random(10) < 0.7)
        odd += [Sample(press, release), Sample(press)]
    templates = [*(scorer.enrol([each]) for each in odd), scorer.enrol(odd)]
    assert np.isfinite(scorer.score_matrix(templates, odd)).all()
