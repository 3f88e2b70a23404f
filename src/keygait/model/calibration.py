"""A released import path. The code is in `keygait.calibration.logistic`."""

from keygait.calibration.logistic import fit_logistic

__all__ = ["fit_logistic"]
