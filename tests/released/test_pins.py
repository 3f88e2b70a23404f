import json
from pathlib import Path

import numpy as np
import pytest

import keygait
from tests.released.pins import measure

HERE = Path(__file__).parent


@pytest.mark.parametrize(
    "bundle",
    [None, HERE / "bundle-1", HERE / "bundle-2", "transformer"],
    ids=["bundled", "bundle-1", "bundle-2", "transformer"],
)
def test_a_bundle_gives_the_scores_and_thresholds_stored_for_it(bundle):
    model = keygait.load_model(bundle)
    expected = json.loads((HERE / f"{model.id}.json").read_text())
    for name, values in measure(model).items():
        np.testing.assert_allclose(values, expected[name], atol=1e-3, err_msg=name)
