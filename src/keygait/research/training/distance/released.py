"""Make a bundle of the weights that the Transformer paper's authors released."""

from pathlib import Path

from keygait.model.bundle import check_destination
from keygait.research.networks.released_weights import LENGTH, read_checkpoint
from keygait.research.training.distance.architectures import to_bundle
from keygait.research.training.distance.distance_recipe import Network

_CARD = """\
# transformer-released, imported

Imported by `keygait import-checkpoint` from a checkpoint of the network in "Mobile Keystroke \
Biometrics Using Transformers" (Stragapede and others). It reads a sample's first 50 keystrokes. \
A score is the negated mean distance to the enrolment embeddings. It has no thresholds until \
`keygait calibrate` gives it some.

## Training
The authors' own checkpoint is under the MIT licence (© 2024 giuseppe-stragapede). It learned from \
the Aalto mobile keystroke database (Palin and others, MobileHCI 2019): treat it as non-commercial.

## Limits
It learned from phones, and does far worse on physical keyboards. Measure it on your own people \
with `keygait paper table1`.
"""


def import_checkpoint(checkpoint: Path, out: Path) -> None:
    check_destination(out)
    network = Network(name="transformer-released", length=LENGTH)
    to_bundle(network, read_checkpoint(checkpoint), _CARD).write(out)
