"""Logistic calibration and fusion: from scores to log-likelihood ratios."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def fit_logistic(
    genuine: ArrayLike, impostor: ArrayLike, ridge: float = 1e-4
) -> tuple[NDArray[np.float64], float]:
    """Weights and an offset such that `scores @ weights + offset` is a log-likelihood ratio.

    The inputs are [trial] to calibrate one system, or [trial, system] to fuse several. Both
    classes weigh the same, whatever their sizes. `ridge` keeps separable scores finite.
    """
    classes = [np.asarray(scores, np.float64) for scores in (genuine, impostor)]
    sizes = [len(scores) for scores in classes]
    columns = np.concatenate(classes).reshape(sum(sizes), -1)
    mean, spread = columns.mean(0), columns.std(0)
    spread[spread < 1e-12] = 1
    signs = np.repeat([1.0, -1.0], sizes)
    signed = np.column_stack([(columns - mean) / spread, np.ones(len(columns))]) * signs[:, None]
    shares = np.repeat([0.5 / size for size in sizes], sizes)

    def cost(weights: NDArray[np.float64]) -> float:
        return float(shares @ np.logaddexp(0, -signed @ weights) + ridge / 2 * weights @ weights)

    weights = np.zeros(signed.shape[1])
    for _ in range(100):
        wrong = (1 - np.tanh(signed @ weights / 2)) / 2
        curvature = (signed.T * (shares * wrong * (1 - wrong))) @ signed
        slope = ridge * weights - signed.T @ (shares * wrong)
        step = np.linalg.solve(curvature + ridge * np.eye(len(weights)), slope)
        current = cost(weights)
        # Newton's step overshoots on heavy tails.
        while cost(weights - step) > current and np.abs(step).max() > 1e-7:
            step /= 2
        weights -= step
        if np.abs(step).max() < 1e-6:
            break
    scaled = weights[:-1] / spread
    return scaled, float(weights[-1] - scaled @ mean)
