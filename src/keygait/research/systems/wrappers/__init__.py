"""Normalisation, calibration and fusion, which wrap any system."""
