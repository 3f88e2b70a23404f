"""Make a bundle of weights that were trained elsewhere: the paper's authors', or a user's own."""

from pathlib import Path

from keygait.errors import KeygaitError
from keygait.keystrokes.sample import Sample
from keygait.model.bundle import check_destination
from keygait.research.networks.ends import Pipeline
from keygait.research.networks.released_weights import LENGTH, read_checkpoint, read_tensors
from keygait.research.training.distance.architectures import network_inputs, to_bundle
from keygait.research.training.distance.distance_recipe import Network
from keygait.research.training.distance.own_network import build_own

_CARD = """\
# transformer-released, imported

Imported by `keygait import-checkpoint` from a checkpoint of the network in "Mobile Keystroke \
Biometrics Using Transformers" (Stragapede and others). It reads a sample in parts of 50 \
keystrokes. A score is the negated mean distance to the enrolment embeddings. It has no \
thresholds until `keygait calibrate` gives it some.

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
    to_bundle(network, Pipeline(read_checkpoint(checkpoint), "sigmoid"), _CARD).write(out)


def import_own_checkpoint(checkpoint: Path, out: Path, network: Network) -> None:
    """`checkpoint` holds the state dict of the user's class, which reads unscaled features."""
    check_destination(out)
    if not network.is_own or network.inputs != "raw" or network.key_width:
        raise KeygaitError(
            "--network takes your own file.py:Class, which reads the features as they are: "
            "`inputs` and `key_width` need `keygait train`"
        )
    module = build_own(network, network_inputs(network, [Sample(press_ms=[0])]).shape[2])
    try:
        module.load_state_dict(read_tensors(checkpoint))
    except (RuntimeError, TypeError) as error:
        causes = " ".join(str(error).split())
        raise KeygaitError(f"{checkpoint} is no state dict of {network.name}: {causes}") from None
    card = (
        f"# {network.title}, imported\n\nImported by `keygait import-checkpoint` from "
        f"`{checkpoint.name}`. Its training data and licence are not stated. It reads a sample in "
        f"parts of {network.length} keystrokes, and has no thresholds until `keygait calibrate` "
        "gives it some.\n"
    )
    to_bundle(network, Pipeline(module, network.output or "linear"), card).write(out)
