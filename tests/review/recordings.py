"""Put simulated typing together, and record it in other ways."""

import numpy as np

from keygait import Sample


def retimed(sample, gaps, holds=None, codes=None):
    press = np.cumsum(gaps)
    holds = sample.holds if holds is None else holds
    return Sample.from_arrays(press, press + holds, sample.codes if codes is None else codes)


def joined(*samples, pause_ms=200):
    gaps = np.concatenate([np.diff(each.press, prepend=-pause_ms) for each in samples])
    holds, codes = (
        np.concatenate([getattr(s, name) for s in samples]) for name in ("holds", "codes")
    )
    return retimed(None, gaps, holds, codes)


def on_touch(sample):
    return Sample(sample.press, None, sample.codes, "touch")
