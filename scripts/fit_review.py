"""Refit the data files for reviews that the package keeps outside its bundles.

    python scripts/fit_review.py typists [--model BUNDLE]
    python scripts/fit_review.py scripted

Run the first for each network that has shipped, since people's stores keep their bundles. It uses
KLiCKe's dev people and neuroQWERTY's one-visit people. KEYGAIT_DATA names the folder of corpora.
"""

import argparse
import os
from pathlib import Path

from keygait import load_model
from keygait.research.corpora.table import read_sessions
from keygait.review.detect.yardsticks import NAME, ReviewCalibration
from keygait.review.fitting import calibrate_review

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("what", choices=["typists", "scripted"])
parser.add_argument("--model")
arguments = parser.parse_args()

package = Path(__file__).parent.parent / "src" / "keygait"
data = Path(os.environ["KEYGAIT_DATA"])
everyone = read_sessions(data / "neuroqwerty" / "all.parquet")
one_visit = {f"neuroqwerty {name}": own for name, own in everyone.items() if len(own) == 1}
if arguments.what == "scripted":
    from keygait.research.training.scripted import fit_script_detector

    essays = [own[0] for own in read_sessions(data / "klicke" / "train.parquet").values()][:2000]
    fitted = fit_script_detector([essays, essays, [own[0] for own in one_visit.values()]])
    out = package / "scoring" / "scripted.json"
else:
    dev = read_sessions(data / "klicke" / "dev.parquet")
    model = calibrate_review(load_model(arguments.model), {**one_visit, **dev})
    fitted = model.bundle.document(NAME, ReviewCalibration)
    out = package / "review" / "detect" / "shipped" / f"{model.id}.json"
out.write_text(fitted.model_dump_json() + "\n")
print(f"Wrote {out}")
