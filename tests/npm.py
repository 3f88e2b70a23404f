"""The npm packages that `tests/package.json` lists."""

import os
import shutil
from pathlib import Path

import pytest


def node_modules():
    """Their folder, which KEYGAIT_NODE_MODULES may name. Skips the test if they are missing."""
    folder = Path(os.getenv("KEYGAIT_NODE_MODULES") or Path(__file__).with_name("node_modules"))
    if not (folder.is_dir() and shutil.which("node")):
        pytest.skip("needs Node, and `npm install --no-package-lock --prefix tests`")
    return folder
