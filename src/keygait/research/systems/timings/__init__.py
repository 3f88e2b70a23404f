"""Classic keystroke systems that model the timings of each key or position."""
