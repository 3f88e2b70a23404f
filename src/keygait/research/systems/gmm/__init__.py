"""Systems built on Gaussian mixtures and a world model."""
