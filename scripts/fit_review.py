"""Refit the two data files that the package keeps outside its bundles.

    python scripts/fit_review.py scripted > src/keygait/scoring/scripted.json
    python scripts/fit_review.py released --model BUNDLE > src/keygait/review/detect/released.json

BUNDLE is the first release's bundled model. KEYGAIT_DATA names the folder of corpora.
"""

import argparse
import os
from pathlib import Path

from keygait import load_model
from keygait.research.corpora.table import read_sessions
from keygait.research.training.review import with_review
from keygait.research.training.scripted import fit_script_detector
from keygait.review.detect.levels import NAME, ReviewCalibration

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("what", choices=["scripted", "released"])
parser.add_argument("--model")
arguments = parser.parse_args()

data = Path(os.environ["KEYGAIT_DATA"])
train = read_sessions(data / "klicke" / "train.parquet")
everyone = read_sessions(data / "neuroqwerty" / "all.parquet")
one_visit = {name: own for name, own in everyone.items() if len(own) == 1}
if arguments.what == "scripted":
    essays = [own[0] for own in train.values()][:2000]
    fitted = fit_script_detector([essays, essays, [own[0] for own in one_visit.values()]])
else:
    dev = read_sessions(data / "klicke" / "dev.parquet")
    model = with_review(load_model(arguments.model), train, dev, one_visit)
    fitted = model.bundle.document(NAME, ReviewCalibration)
print(fitted.model_dump_json())
