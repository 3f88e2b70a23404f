"""A released import path. The code is in `keygait.scoring.normalisation`."""

from keygait.scoring.normalisation import crowd_norm, fit_crowd, s_norm, t_norm, z_norm

__all__ = ["crowd_norm", "fit_crowd", "s_norm", "t_norm", "z_norm"]
