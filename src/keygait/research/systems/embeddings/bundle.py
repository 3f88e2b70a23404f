"""Any bundle as a system."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from keygait.keystrokes.sample import Sample
from keygait.model.model import load_model
from keygait.research.systems.system import Matcher, TwoStageSystem
from keygait.scoring.stored import StoredScorer


class BundleSystem(TwoStageSystem[Sample, Any]):
    """A bundle's own scores or, with `raw`, those before its cohort and calibration.

    With `fixed_text`, every access is an entry of one text. `fit` changes nothing.
    """

    def __init__(
        self, bundle: Path | None = None, raw: bool = False, fixed_text: bool = False
    ) -> None:
        self.model = load_model(bundle)
        calibrated = self.model.scorer("text" if fixed_text else None)
        plain = calibrated.raw if fixed_text else self.model.raw
        self._scorer: StoredScorer[Any, Any] = plain if raw else calibrated
        self.revision = self.model.revision

    def enrol(self, accesses: Sequence[Sample]) -> Any:
        return self._scorer.enrol(accesses)

    def scorer(self, accesses: Sequence[Sample]) -> Matcher[Any]:
        kept = self._scorer.keep(accesses)
        return lambda templates: self._scorer.compare(templates, kept)


class ShippedTransformer(BundleSystem):
    def __init__(self, raw: bool = False) -> None:
        super().__init__(Path("transformer"), raw)
