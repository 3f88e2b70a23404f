"""Every import path and name that the docs of release e9931c9 give."""

from pkgutil import resolve_name

import pytest

NAMES = {
    "keygait": "Decision KeygaitError Model Result Sample Verifier load_model metrics review",
    "keygait.files.scores": "read_scores",
    "keygait.files.samples": "read_samples",
    "keygait.keystrokes.sample": "Device Sample Sample.from_json Sample.to_json",
    "keygait.calibration.logistic": "fit_logistic",
    "keygait.keystrokes.paper_features": "FEATURES",
    "keygait.keystrokes.simulated": "SENTENCES key_code type_text typing",
    "keygait.cli.demo": "EXAMPLES",
    "keygait.scoring.normalisation": "z_norm t_norm s_norm crowd_norm fit_crowd",
    "keygait.research.protocols.runner": "run_trials",
    "keygait.research.study.people": "read_cast",
    "keygait.research.study.recipe": "Data",
    "keygait.research.systems": "System build_system",
    "keygait.research.training.loop": "Task fit",
    "keygait.review.fitting": "calibrate_review",
    "keygait.service.app": "create_app",
    "keygait.service.try_it": "create_page",
    "keygait.verifier": "HINTS Deadline Candidate Decision Enrolment Erasure LockedError Person "
    "Result StoreError ThrottledError UnknownPersonError UnusableSampleError Verifier WatchResult",
    "keygait:Verifier": "auto check close end_watch enrol export forget identify people person "
    "population unlock verify watch",
    "keygait:Model": "alarm_limit check_fmr devices embed enrol evidence id revision save score "
    "score_embeddings score_matrix template threshold watch",
}


@pytest.mark.parametrize(
    ("home", "name"), [(home, name) for home, names in NAMES.items() for name in names.split()]
)
def test_a_released_name_still_resolves(home, name):
    assert resolve_name(f"{home}{'.' if ':' in home else ':'}{name}") is not None
