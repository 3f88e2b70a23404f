"""Find a system by name. A system's module is imported only when that system is asked for."""

import difflib
import importlib
import inspect
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ConfigDict, ValidationError, create_model

from keygait.errors import KeygaitError, describe_problems
from keygait.research.own_code import OWN_CLASS, import_own
from keygait.research.systems.revision import code_digest
from keygait.research.systems.system import System


class Listing(NamedTuple):
    """A built-in system: `module:Class` within this package, and what it takes to run it."""

    target: str
    summary: str
    extra: str = "research"
    speech: bool = False


SYSTEMS = {
    "bundled": Listing("embeddings.bundle:BundleSystem", "The model that ships with keygait"),
    "shipped-transformer": Listing(
        "embeddings.bundle:ShippedTransformer", "The trained Transformer that ships with keygait"
    ),
    "transformer": Listing("embeddings.networks:Transformer", "The paper's Transformer", "train"),
    "transformer-released": Listing(
        "embeddings.networks:ReleasedTransformer",
        "The Transformer as its released weights compute it",
        "train",
    ),
    "typenet": Listing("embeddings.networks:TypeNet", "A two-layer LSTM", "train"),
    "cnn-rnn": Listing("embeddings.networks:CnnRnn", "A convolution and a GRU", "train"),
    "pohmm": Listing("timings.pohmm:Pohmm", "A partially observable HMM for each client"),
    "digraph-svm": Listing(
        "timings.digraph_svm:DigraphSvm", "Digraph latencies and a one-class SVM"
    ),
    "gmm-ml": Listing(
        "gmm.gmm_ml:GmmMl", "A GMM for each client, against the world model", speech=True
    ),
    "gmm-map": Listing("gmm.gmm_map:GmmMap", "The world model with MAP-adapted means", speech=True),
    "nap-svm": Listing(
        "svm.nap_svm:NapSvm", "Supervectors, nuisance attribute projection, an SVM", speech=True
    ),
    "glds-svm": Listing(
        "svm.glds_svm:GldsSvm", "An SVM with the polynomial sequence kernel", speech=True
    ),
    "factor-analysis": Listing(
        "gmm.factor_analysis:FactorAnalysis",
        "i-vectors with PLDA, or subject and session factors",
        speech=True,
    ),
    "similarity-svm": Listing(
        "svm.similarity_svm:SimilaritySvm",
        "An SVM whose kernel is a learned MLP",
        "train",
        speech=True,
    ),
    "tdnn-svm": Listing(
        "svm.tdnn_svm:TdnnSvm", "An SVM whose kernel is a learned TDNN", "train", speech=True
    ),
    "embedding-svm": Listing(
        "embeddings.embedding_svm:EmbeddingSvm", "An SVM on a bundle's embeddings"
    ),
    "embedding-plda": Listing(
        "embeddings.embedding_plda:EmbeddingPlda", "PLDA on a bundle's embeddings"
    ),
}
WRAPPERS = {
    "z-norm": "Standardise by the template's scores on the cohort",
    "t-norm": "Standardise by the cohort's scores on the probe",
    "zt-norm": "Z-norm, then T-norm",
    "s-norm": "The mean of Z-norm and T-norm",
    "as-norm": "S-norm on only the highest cohort scores",
    "crowd-norm": "The product's: penalises a common probe, and a template unlike the cohort",
    "calibrated": "Log-likelihood ratios, fitted on the dev people",
}


def build_system(name: str, settings: Mapping[str, Any] | None = None) -> System[Any, Any]:
    """An unfitted system, with its settings checked against its constructor.

    `name` is a built-in name, a bundle's folder, `file.py:Class` or `module:Class`.
    """
    settings = dict(settings or {})
    if is_bundle_path(name):
        name, settings = "bundled", settings | {"bundle": name}
    kind = system_class(name)
    try:
        system = kind(**_checked(name, kind, settings))
    except KeygaitError:
        raise
    except Exception as error:
        raise KeygaitError(f"cannot build {name}: {type(error).__name__}: {error}") from error
    system.revision += code_digest(kind)
    return system


def is_bundle_path(name: str) -> bool:
    return name not in SYSTEMS and bool(name) and Path(name).is_dir()


def is_own_file(name: str) -> bool:
    own = OWN_CLASS.fullmatch(name)
    return own is not None and Path(own[1]).is_file()


def system_class(name: str) -> type[System[Any, Any]]:
    """The class behind a built-in name, `file.py:Class` or `module:Class`."""
    if name in SYSTEMS:
        place, _, class_name = SYSTEMS[name].target.partition(":")
        module = importlib.import_module(f"{__package__}.{place}")
    elif own := OWN_CLASS.fullmatch(name):
        place, class_name = own.groups()
        module = import_own(place)
    elif name.endswith(".py"):
        raise KeygaitError(f"name the system's class too, as {name}:Class")
    elif Path(name).parent != Path():
        raise KeygaitError(f"there is no bundle at {name}: `keygait train` makes one")
    else:
        hint = "".join(f" Did you mean {n}?" for n in difflib.get_close_matches(name, SYSTEMS, 1))
        raise KeygaitError(
            f"unknown system {name!r}.{hint} Give a name from `keygait systems`, "
            "a bundle's folder, file.py:Class or module:Class"
        )
    kind = getattr(module, class_name, None)
    if not (isinstance(kind, type) and issubclass(kind, System)):
        raise KeygaitError(
            f"{place} has no class {class_name} that extends keygait.research.systems.System"
        )
    if inspect.isabstract(kind):
        raise KeygaitError(f"{name} must define {' and '.join(sorted(kind.__abstractmethods__))}")
    return kind


def _checked(name: str, kind: type, settings: Mapping[str, Any]) -> dict[str, Any]:
    parameters = inspect.signature(kind, eval_str=True).parameters.values()
    fields: dict[str, Any] = {
        p.name: (
            Any if p.annotation is p.empty else p.annotation,
            ... if p.default is p.empty else p.default,
        )
        for p in parameters
        if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)
    }
    takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters)
    if not takes_any and (unknown := [key for key in settings if key not in fields]):
        raise KeygaitError(
            f"{name} has no setting {unknown[0]!r}; it takes {', '.join(fields) or 'none'}"
        )
    config = ConfigDict(
        extra="allow", arbitrary_types_allowed=True, allow_inf_nan=False, protected_namespaces=()
    )
    try:
        checked = create_model("Settings", __config__=config, **fields)(**settings)
    except ValidationError as error:
        raise KeygaitError(f"{name}: {describe_problems(error)}") from None
    return {key: value for key, value in checked if key in settings}
