"""From log scores to probabilities."""

import numpy as np

from clearwood.arrays import Floats

LOG_ZERO = -700.0  # stands for the log of 0, so that every score is finite, here and in an export


def safe_log(shares: Floats) -> Floats:
    return np.log(shares, out=np.full(shares.shape, LOG_ZERO), where=shares > 0)


def softmax(scores: Floats) -> Floats:
    """Row x class. The highest score is taken off first, so -2000 and -2001 do not underflow."""
    by_class = np.array(scores.T, order="C")  # NumPy is slow along a short axis
    by_class -= by_class.max(axis=0)
    np.exp(by_class, out=by_class)
    by_class /= by_class.sum(axis=0)
    return np.ascontiguousarray(by_class.T)
