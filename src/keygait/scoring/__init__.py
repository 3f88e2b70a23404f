"""The `Scorer` interface, and the scorers of free typing and fixed text behind it."""

import os

# ONNX Runtime otherwise writes a device id to the user's cache and reports its use to Microsoft.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
