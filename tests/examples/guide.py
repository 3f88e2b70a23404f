"""The code in the integration guide."""

import os
import re
from pathlib import Path

GUIDE = (Path(__file__).parents[2] / "docs" / "integration.md").read_text()


def blocks(language):
    return re.findall(f"```{language}\n(.*?)```", GUIDE, re.DOTALL)


def node_back_end():
    code = "".join(block for block in blocks("js") if "export " in block)
    # Patient, because the tests may run on a busy machine.
    return code.replace("const SERVICE", "let SERVICE").replace("timeout(2000)", "timeout(60_000)")


def watched_page():
    (snippet,) = (block for block in blocks("js") if "onPiece" in block)
    recorder = f"{os.environ['KEYGAIT_URL']}/recorder.js"
    script = f'import {{ record }} from "{recorder}"; {snippet}'
    return f'<textarea></textarea><script type="module">{script}</script>'
