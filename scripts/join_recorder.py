"""Join the recorder's modules into `recorder.js`, which pages copy or import as a single file."""

import re
from graphlib import TopologicalSorter
from pathlib import Path

STATIC = Path(__file__).parents[1] / "src" / "keygait" / "service" / "static"
_IMPORT = re.compile(r'^import \{[^}]*\} from "\./(\w+\.js)";\n+', re.MULTILINE)
_HEADER = (
    "// keygait's browser recorder. Made from source/ by scripts/join_recorder.py: do not edit.\n"
)


def joined() -> str:
    """The modules in one scope, each after those that it imports."""
    modules = {path.name: path.read_text("utf-8") for path in sorted(STATIC.glob("source/*.js"))}
    order = TopologicalSorter({name: _IMPORT.findall(text) for name, text in modules.items()})
    code = "\n".join(_IMPORT.sub("", modules[name]) for name in order.static_order())
    return _HEADER + "\n" + re.sub(r"(?m)^export (?!function record\()", "", code)


if __name__ == "__main__":
    (STATIC / "recorder.js").write_text(joined(), "utf-8", newline="\n")
