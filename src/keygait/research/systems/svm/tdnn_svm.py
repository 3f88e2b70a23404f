"""The paper's proposed extension: a TDNN over frames as each client's SVM kernel."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from keygait.research.networks.similarity import SimilarityTdnn
from keygait.research.protocols.trials import Population
from keygait.research.systems.frames import Floats, FrontEnd, Recording
from keygait.research.systems.svm.learned_kernel import LearnedKernel


@dataclass(kw_only=True)
class TdnnSvm(LearnedKernel):
    """The network learns for itself how frames become a vector."""

    channels: PositiveInt = 48

    def learn_inputs(self, background: Population[Recording]) -> None:
        self.front_end = FrontEnd(background)

    def inputs(self, accesses: Sequence[Recording]) -> list[Floats]:
        return [self.front_end(access).values for access in accesses]

    def make_network(self, features: int) -> nn.Module:
        return SimilarityTdnn(features, self.channels, self.hidden, self.outputs)

    def forward(self, inputs: Sequence[Floats]) -> Tensor:
        lengths = np.array([len(frames) for frames in inputs])
        padded = np.zeros((len(inputs), lengths.max(), inputs[0].shape[1]), np.float32)
        padded[np.arange(lengths.max()) < lengths[:, None]] = np.concatenate(inputs)
        mapped: Tensor = self.network(torch.from_numpy(padded), torch.from_numpy(lengths))
        return mapped
