"""The browser recorder as the single file that pages copy or import."""

import re
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

_STATIC = Path(__file__).parent / "static"
_IMPORT = re.compile(r'^import \{[^}]*\} from "[\w./]*/(\w+\.js)";\n+', re.MULTILINE)


@cache
def recorder_script() -> str:
    """One ES module that exports `record`. The modules share its scope, so their names differ."""
    modules = {path.name: path.read_text("utf-8") for path in sorted(_STATIC.rglob("*.js"))}
    order = TopologicalSorter({name: _IMPORT.findall(text) for name, text in modules.items()})
    code = "\n".join(_IMPORT.sub("", modules[name]) for name in order.static_order())
    return re.sub(r"(?m)^export (?!function record\()", "", code)
