"""A network of your own, for `keygait train`, `paper` and `import-checkpoint`.

keygait train recipes/own-network.toml
"""

from torch import Tensor, nn


class Convolutions(nn.Module):
    """Maps features [batch, length, inputs] to embeddings [batch, 64]."""

    def __init__(self, inputs: int, width: int = 64) -> None:
        super().__init__()
        self.keystrokes = nn.Sequential(
            nn.Conv1d(inputs, width, kernel_size=3, padding=1),
            nn.ReLU(),
            nn.Conv1d(width, 4 * width, kernel_size=1),
            nn.ReLU(),
        )
        self.dense = nn.Sequential(nn.BatchNorm1d(4 * width), nn.Linear(4 * width, 64))

    def forward(self, features: Tensor) -> Tensor:
        # Rows of zeros pad a sample that is shorter than the recipe's length.
        typed = (features.abs().sum(2) > 0)[:, None].float()
        states = self.keystrokes(features.transpose(1, 2))
        return self.dense((states * typed).sum(2) / typed.sum(2).clamp(min=1))
