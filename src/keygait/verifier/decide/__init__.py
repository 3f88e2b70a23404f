"""Judge typing against a person: the probe, the checks on it, and the trial."""
