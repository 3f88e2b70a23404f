"""The recurrent networks that the Transformer paper compares with.

Both map features [batch, length, feature] to their state at the last row that is not padding, or
with `mean` to the mean of their states. `dropout` replaces the published rates. They compute in
float32 everywhere, since a state's rounding errors add up from step to step.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from keygait.research.networks.ends import mean_over_rows


class TypeNet(nn.Module):
    """Acien and others' two LSTM layers of 128 units."""

    def __init__(self, inputs: int = 5, dropout: float | None = None, mean: bool = False) -> None:
        super().__init__()
        recurrent = 0.2 if dropout is None else 0.0
        self.input_norm, self.first = nn.BatchNorm1d(inputs), _Lstm(inputs, 128, recurrent)
        self.hidden_norm, self.second = nn.BatchNorm1d(128), _Lstm(128, 128, recurrent)
        self.dropout = nn.Dropout(0.5 if dropout is None else dropout)
        self.pool = mean_over_rows if mean else _last_state

    def forward(self, features: Tensor) -> Tensor:
        with torch.autocast(features.device.type, enabled=False):
            states = self.first(_normalise(self.input_norm, features))
            states = self.second(self.dropout(_normalise(self.hidden_norm, states)))
            return self.pool(states, features)


class CnnRnn(nn.Module):
    """Lu and others' convolution and two GRU layers, read as an embedding."""

    def __init__(self, inputs: int = 6, dropout: float | None = None, mean: bool = False) -> None:
        super().__init__()
        self.input_norm = nn.BatchNorm1d(inputs)
        self.convolution = nn.Conv1d(inputs, 32, kernel_size=2)
        self.first = nn.GRU(32, 32, batch_first=True)
        self.second = nn.GRU(32, 32, batch_first=True)
        self.dropout = nn.Dropout(0.5 if dropout is None else dropout)
        self.pool = mean_over_rows if mean else _last_state

    def forward(self, features: Tensor) -> Tensor:
        with torch.autocast(features.device.type, enabled=False):
            rows = functional.pad(self.input_norm(features.transpose(1, 2)), (1, 0))
            states, _ = self.first(self.convolution(rows).relu().transpose(1, 2))
            states, _ = self.second(self.dropout(states))
            return self.pool(states, features)


class _Lstm(nn.Module):
    """An LSTM with Keras's initial weights and recurrent dropout: one mask for a whole sample."""

    def __init__(self, inputs: int, units: int, dropout: float) -> None:
        super().__init__()
        self.lstm = nn.LSTM(inputs, units, batch_first=True)
        self.dropout = nn.Dropout(dropout)
        inward, recurrent, bias, second_bias = self.lstm.parameters()
        nn.init.xavier_uniform_(inward)
        nn.init.orthogonal_(recurrent)
        nn.init.zeros_(bias)
        nn.init.zeros_(second_bias)
        nn.init.ones_(bias[units : 2 * units])  # The forget gate starts open.

    def forward(self, rows: Tensor) -> Tensor:
        if not (self.training and self.dropout.p):
            whole: Tensor = self.lstm(rows)[0]
            return whole
        state = cell = rows.new_zeros(len(rows), self.lstm.hidden_size)
        mask = self.dropout(torch.ones_like(state))
        states = []
        for row in rows.unbind(1):
            state, cell = torch.lstm_cell(row, (state * mask, cell), *self.lstm.parameters())
            states.append(state)
        return torch.stack(states, 1)


def _normalise(norm: nn.BatchNorm1d, rows: Tensor) -> Tensor:
    normalised: Tensor = norm(rows.flatten(0, 1))
    return normalised.view_as(rows)


def _last_state(states: Tensor, features: Tensor) -> Tensor:
    positions = torch.arange(features.shape[1], device=features.device)
    last = ((features.abs().sum(2) > 0) * positions).amax(1, keepdim=True)
    return (states * (positions == last)[:, :, None]).sum(1)
