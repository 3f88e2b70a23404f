"""The decisions that were made, and counts of them."""
