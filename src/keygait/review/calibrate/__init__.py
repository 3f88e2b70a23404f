"""Measure what honest documents look like, for a bundle to carry."""
