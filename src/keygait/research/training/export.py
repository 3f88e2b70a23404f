"""Turn a torch module into the ONNX network of a bundle."""

import io
import warnings
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

_OPSET = 17


def export_onnx(
    network: nn.Module,
    inputs: Mapping[str, Tensor],
    outputs: Sequence[str],
    dynamic_axes: Mapping[str, Mapping[int, str]],
    fold: bool = True,
) -> bytes:
    """Trace `network(*inputs.values())` in eval mode.

    `dynamic_axes` names the axes that may vary, such as `{"features": {0: "batch"}}`. Without
    `fold`, the weights keep their names and shapes, so that they can be read back.
    """
    file = io.BytesIO()
    # With gradients off, torch's Transformer layers would run as one operator that ONNX lacks.
    with warnings.catch_warnings(action="ignore"), torch.enable_grad():
        # The tracing exporter takes a tenth of the time of the newer one, and unlike it writes
        # no stack traces, with the paths of the training machine, into the file.
        torch.onnx.export(
            network.eval(),
            tuple(inputs.values()),
            file,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=list(outputs),
            dynamic_axes={name: dict(axes) for name, axes in dynamic_axes.items()},
            opset_version=_OPSET,
            dynamo=False,
            do_constant_folding=fold,
        )
    return file.getvalue()
