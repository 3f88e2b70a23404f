"""The paper's proposal: an MLP over GLDS vectors as each client's SVM kernel."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from keygait.research.networks.similarity import SimilarityMlp
from keygait.research.protocols.trials import Population
from keygait.research.systems.frames import Floats, Recording
from keygait.research.systems.svm.glds_svm import Degree, Expansion
from keygait.research.systems.svm.learned_kernel import LearnedKernel


@dataclass(kw_only=True)
class SimilaritySvm(LearnedKernel):
    """Reads the same vectors as `glds-svm`, so only the kernel differs."""

    degree: Degree = 3

    def learn_inputs(self, background: Population[Recording]) -> None:
        self.expansion = Expansion(background, self.degree)

    def inputs(self, accesses: Sequence[Recording]) -> list[Floats]:
        return list(self.expansion(accesses))

    def make_network(self, features: int) -> nn.Module:
        mlp = SimilarityMlp(features, self.hidden, self.outputs)
        return nn.Sequential(nn.BatchNorm1d(features, affine=False), mlp)

    def forward(self, inputs: Sequence[Floats]) -> Tensor:
        mapped: Tensor = self.network(torch.from_numpy(np.array(inputs, np.float32)))
        return mapped
