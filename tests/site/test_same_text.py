import numpy as np

from keygait import Sample, load_model
from keygait.research.corpora.table import read_sessions
from keygait.site.fit import Kind
from keygait.site.fitting import fit_site
from keygait.site.same_text import comparable


def as_text(own, seed=None):
    """With a seed, the keys come in another order, as those of another password would."""
    order = np.arange(14) if seed is None else np.random.default_rng(seed).permutation(14)
    return [
        Sample.from_arrays(press, press + each.holds[[*order, 14]], 0 * press, "touch", "pin")
        for each in own
        for press in [np.cumsum([0, *np.diff(each.press)[order]])]
    ]


def test_where_passwords_differ_the_rate_holds_against_a_thief_who_types_the_right_one(data):
    model, scorer = load_model(), load_model().scorer("pin")
    sessions = read_sessions(data / "mobikey/all.parquet", "touch", {"text": 0}).values()
    people = [[each for each in own if len(each) == 15][:5] for own in sessions]
    members, thieves = people[:24], [own[-1] for own in people[24:]]
    assert comparable([scorer.enrol(as_text(own)) for own in members]).sum() == 24 * 23
    kept = [scorer.keep(as_text(own, seed)) for seed, own in enumerate(members)]
    assert not comparable(list(map(scorer.pool, kept))).any()

    site = fit_site(model, [{"pin": own} for own in kept])
    assert site.fits[Kind("touch", True)].summary.basis == "simulated"
    scorer = site.model.scorer("pin")
    passed = [
        scorer.score_matrix([template], as_text(thieves, seed)) >= scorer.threshold(template, 0.05)
        for seed, template in enumerate(map(scorer.pool, kept))
    ]
    assert 0.005 < np.mean(passed) < 0.075
