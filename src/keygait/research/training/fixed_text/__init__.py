"""Train and calibrate the fixed-text scorer on what people type again and again in essays."""
