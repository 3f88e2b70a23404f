"""What the columns of a score file mean, and which options to show when that is not known."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from keygait.errors import KeygaitError
from keygait.files.cells import is_missing, label, number, plain_name
from keygait.files.layout import Layout, not_understood
from keygait.files.sheet import STRICT, Sheet

_ROLES = {
    name: role
    for role, names in {
        "score": "score scores similarity llr yscore",
        "label": "label labels class genuine isgenuine target istarget targettype ytrue",
        "claimed": "biorefsubjectid biorefsubject claimedid claimed",
        "real": "probesubjectid probesubject realid real",
    }.items()
    for name in names.split()
}
_LABELS = {
    **dict.fromkeys(("true", "yes", "genuine", "client", "target", "match", "positive"), 1),
    **dict.fromkeys(("false", "no", "impostor", "imposter", "nontarget", "nonmatch"), 0),
    "negative": 0,
}
# Without a header, the number of columns tells a list from bob's two layouts.
_BY_WIDTH = {
    1: {"score": 0},
    4: {"claimed": 0, "real": 1, "score": 3},
    5: {"claimed": 0, "real": 2, "score": 4},
}
NO_LABEL = 2


def role_of(name: str) -> str:
    return _ROLES.get(plain_name(name), "")


def is_header(names: Sequence[str], role: str = "") -> bool:
    """Whether these name a score file's columns or, given `role`, include that one."""
    if role:
        return any(role_of(name) == role and plain_name(name) not in _LABELS for name in names)
    roles = set(map(role_of, names))
    return "score" in roles and (
        len(names) == 1 or "label" in roles or {"claimed", "real"} <= roles
    )


class ScoreColumns:
    """Finds a score file's roles. `labels` names the genuine and the impostor label."""

    def __init__(self, layout: Layout, labels: str | Sequence[str] | None = None) -> None:
        self.layout = layout
        pair = labels.split(",") if isinstance(labels, str) else labels or ()
        self._own = dict(zip((label(word).lower() for word in pair), (1, 0), strict=False))
        if labels is not None and not len(pair) == len(self._own) == 2:
            raise KeygaitError("--labels takes the genuine and the impostor label, as in same,diff")

    def places(self, sheet: Sheet) -> dict[str, int]:
        """The columns chosen, and those with a common name."""
        chosen = self.layout.places(sheet, role_of, "score, label, claimed and real")
        places = {role: at for role, at in chosen.items() if at >= 0}
        for at, role in enumerate(map(role_of, sheet.names)):
            is_set_aside = role in chosen or (role == "label" and "real" in chosen)
            if not role or is_set_aside or at in chosen.values():
                continue
            if (first := places.setdefault(role, at)) != at:
                problem = f"{sheet.names[first]} and {sheet.names[at]} mean the same"
                raise not_understood(sheet, problem, self.layout.option(sheet, {role: first}))
        return places

    def usual_places(self, sheet: Sheet) -> dict[str, int]:
        """The roles in a file that names none: a list, a label and a score, or bob's columns."""
        if len(sheet.names) != 2 or not len(sheet):
            return _BY_WIDTH.get(len(sheet.names), {})
        shares = [np.mean(self.kinds(sheet, at) != NO_LABEL) for at in (0, 1)]
        at = int(shares[1] > shares[0])
        return {"label": at, "score": 1 - at} if shares[at] >= 0.5 else {}

    def kinds(self, sheet: Sheet, column: int) -> NDArray[np.int8]:
        """1 for genuine, 0 or -1 for impostor, and `NO_LABEL` for any other cell."""
        return sheet.mapped(column, self._kind, np.int8)

    def labels(self, sheet: Sheet, column: int) -> NDArray[np.int8]:
        if (bad := (kinds := self.kinds(sheet, column)) == NO_LABEL).any():
            STRICT.reject(
                sheet.place(bad.argmax()),
                "the label must be 1 or genuine, or else 0, -1 or impostor. For other labels, "
                "give --labels GENUINE,IMPOSTOR",
            )
        return kinds

    def label_columns(self, sheet: Sheet) -> list[int]:
        """The columns that hold nothing but labels."""
        return [
            at
            for at, cells in enumerate(sheet.columns)
            if len(cells) and self._kind(cells[0]) != NO_LABEL
            if (self.kinds(sheet, at) != NO_LABEL).all()
        ]

    def refuse(self, sheet: Sheet, problem: str, lists: bool = False) -> KeygaitError:
        """The error for a file whose roles are not known."""
        roles: dict[str, int | str] = {"score": self.places(sheet).get("score", "COLUMN")}
        score = self.layout.option(sheet, roles)
        if lists:
            return not_understood(sheet, problem, score)
        return KeygaitError(
            f"{problem}. {sheet.describe()}. If it says which trials are genuine, give "
            f"{self.layout.option(sheet, roles | {'label': 'COLUMN'})}, or claimed and real in "
            f"place of label. If another file has the labels, give --trials FILE {score}. If each "
            f"kind has its own file, give --genuine FILE --impostor FILE {score}"
        )

    def _kind(self, cell: str) -> int:
        if self._own:
            return self._own.get(label(cell).lower(), NO_LABEL)
        value = None if is_missing(cell) else number(cell)
        return int(value) if value in (1, 0, -1) else _LABELS.get(plain_name(cell), NO_LABEL)
