"""From the names in a study to systems, each fitted at most once.

`A@t-norm` wraps A, and `A+B` fuses; `@` binds more tightly.
"""

import difflib
import hashlib
import inspect
import json
import time
from dataclasses import dataclass, field
from typing import Any

from keygait.errors import KeygaitError
from keygait.research.protocols.trials import Population
from keygait.research.study.people import Cast
from keygait.research.study.recipe import Study
from keygait.research.systems.registry import (
    SYSTEMS,
    WRAPPERS,
    build_system,
    is_bundle_path,
    is_own_file,
    system_class,
)
from keygait.research.systems.revision import code_digest
from keygait.research.systems.system import System
from keygait.research.systems.wrappers.fused import Fused
from keygait.research.systems.wrappers.normalised import Method, Normalised

_METHODS: dict[str, Method] = {
    "z-norm": "z",
    "t-norm": "t",
    "zt-norm": "zt",
    "s-norm": "s",
    "as-norm": "s",
    "crowd-norm": "crowd",
}


@dataclass(eq=False)
class Entrant:
    """A system, a `definition` that decides its scores, and the entrants that it wraps."""

    system: System[Any, Any]
    definition: dict[str, Any]
    parts: list["Entrant"] = field(default_factory=list)
    fit_seconds: float | None = None

    def fingerprint(self, setting: str) -> str:
        """Names the scores. `setting` names whatever else decides them, such as the data."""
        deciding = [setting, self.definition, [part.fingerprint(setting) for part in self.parts]]
        text = json.dumps(deciding, sort_keys=True, default=str)
        return hashlib.sha256(text.encode()).hexdigest()[:20]

    def fit(self, background: Population[Any]) -> float:
        """Fit unless that is done, and give the CPU seconds that it took, parts included."""
        if self.fit_seconds is None:
            inner = sum(part.fit(background) for part in self.parts)
            started = time.process_time()
            if self.parts and isinstance(self.system, Normalised | Fused):
                self.system.fit_wrapper()
            else:
                self.system.fit(background)
            self.fit_seconds = inner + time.process_time() - started
        return self.fit_seconds


class Entrants:
    """Builds every plain system at once, so that a wrong name or setting stops no long work.

    `later_seed` is added to the seed of every system that has one.
    """

    def __init__(self, study: Study, later_seed: int = 0) -> None:
        self._study, self._later_seed = study, later_seed
        self._built: dict[str, Entrant] = {}
        for name in study.names:
            self._check(name)
        for name, settings in study.systems.items():
            if name not in self._built:
                self._check_unused(name, settings)

    def entrant(self, name: str, cast: Cast) -> Entrant:
        if name not in self._built:
            wrapper, names = self._split(name)
            self._built[name] = _wrapped(wrapper, [self.entrant(n, cast) for n in names], cast)
        return self._built[name]

    def _split(self, name: str) -> tuple[str, list[str]]:
        """A name's outermost wrapper and what that wraps, which is nothing for a plain system."""
        if name in self._study.systems or is_bundle_path(name) or is_own_file(name):
            return "", []
        if "+" in name:
            return "fusion", [part.strip() for part in name.split("+")]
        inner, at, wrapper = name.rpartition("@")
        if at and wrapper not in WRAPPERS:
            raise KeygaitError(f"unknown wrapper {wrapper!r}: choose from {', '.join(WRAPPERS)}")
        return (wrapper, [inner]) if at else ("", [])

    def _check(self, name: str) -> None:
        _, parts = self._split(name)
        for part in parts:
            self._check(part)
        if not parts and name not in self._built:
            self._built[name] = self._plain(name)

    def _check_unused(self, name: str, settings: dict[str, Any]) -> None:
        """A recipe may define more systems than are run, but an override must have an effect."""
        if name in self._study.overridden:
            hints = difflib.get_close_matches(name, self._built, 1)
            raise KeygaitError(
                f"--set names the system {name!r}, which is not compared."
                + "".join(f" Did you mean {hint}?" for hint in hints)
            )
        if "system" not in settings and name not in SYSTEMS and not set(name) & set("/\\:"):
            system_class(name)

    def _plain(self, name: str) -> Entrant:
        settings = dict(self._study.systems.get(name, {}))
        kind = str(settings.pop("system", name))
        typing_only = is_bundle_path(kind) or (kind in SYSTEMS and not SYSTEMS[kind].speech)
        if self._study.data.speech and typing_only:
            raise KeygaitError(f"{kind} reads keystrokes only, and this study is of speech")
        system = build_system(kind, settings)
        if self._later_seed and (seed := inspect.signature(type(system)).parameters.get("seed")):
            first = settings.get("seed", seed.default)
            settings["seed"] = (first if isinstance(first, int) else 0) + self._later_seed
            system = build_system(kind, settings)
        return Entrant(system, {"system": kind, "settings": settings, "revision": system.revision})


def _wrapped(wrapper: str, parts: list[Entrant], cast: Cast) -> Entrant:
    systems = [part.system for part in parts]
    if wrapper not in _METHODS:
        fused = Fused(systems, cast.trials["dev"])
        return Entrant(fused, {"system": wrapper, "revision": code_digest(Fused)}, parts)
    top = {"as-norm": cast.data.cohort_top, "crowd-norm": cast.data.crowd_top}.get(wrapper)
    system = Normalised(systems[0], cast.groups.cohort, _METHODS[wrapper], top, cast.data.enrol)
    definition = {"system": wrapper, "top": top, "revision": code_digest(Normalised)}
    return Entrant(system, definition, parts)
