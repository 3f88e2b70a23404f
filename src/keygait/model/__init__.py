"""Bundles, and `Model`, which joins their scorers and calibration."""
