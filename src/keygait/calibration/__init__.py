"""From raw scores to likelihood ratios and thresholds, for a bundle or for one site."""
