"""A video's scores as a curve, and the moment when its task is done."""

import numpy as np
from scipy.ndimage import median_filter, minimum_filter1d

from sightlore.common.arrays import Bools, Floats

WINDOW, HELD = 2.5, 1.0  # seconds
SHORTFALL = 0.05  # a new run seldom scores quite as high as those that were learned from


def smoothed(seconds: Floats, scores: Floats, trusted: Bools) -> Floats:
    """A median takes out a passing hand, and a local line the jitter. The untrusted are bridged."""
    from scipy.signal import savgol_filter  # slow to load

    if trusted.any():
        scores = np.interp(seconds, seconds[trusted], scores[trusted])
    # A short video has fewer frames to spare, or its curve would be one straight line.
    window = min(_frames(seconds, WINDOW), len(scores) // 4) | 1
    if window < 3:
        return scores
    steady = median_filter(scores, max(3, window // 2 | 1), mode="nearest")
    return np.asarray(savgol_filter(steady, window, 1).clip(0, 1))


def done_at(seconds: Floats, curve: Floats, trusted: Bools, finished: float) -> float | None:
    """When the curve first reaches the score of a finished demonstration, and stays there."""
    held = _frames(seconds, HELD)
    ahead = minimum_filter1d(curve, held, mode="nearest", origin=-(held // 2))
    done = np.flatnonzero((ahead >= finished - SHORTFALL) & trusted)
    return float(seconds[done[0]]) if len(done) else None


def _frames(seconds: Floats, span: float) -> int:
    return max(1, round(span * (len(seconds) - 1) / max(float(np.ptp(seconds)), span)))
