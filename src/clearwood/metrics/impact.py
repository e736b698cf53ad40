"""Impact ratios: a group's share of favourable decisions over that of the most favoured group.

References
----------
Donner and Zou (2012). Closed-form confidence intervals for functions of the normal mean and
standard deviation. Statistical Methods in Medical Research 21. For the interval of a ratio.

Berger (1982). Multiparameter hypothesis testing and acceptance sampling. Technometrics 24.
"""

import numpy as np

from clearwood.arrays import Bools, Floats
from clearwood.metrics.bands import jeffreys_interval

FEWEST_ROWS = 30  # in a group, to judge it by


def comparable(cases: Floats) -> Bools:
    """The groups that may be the most favoured. A handful of rows often has the best share by
    luck, so small groups count only where there are not two large ones."""
    large = cases >= FEWEST_ROWS
    return large if large.sum() > 1 else cases > 0


def impact_ratios(shares: Floats, sizes: Floats, standards: Bools, searched: int = 1) -> Floats:
    """Group x 3: the ratio and its 95% interval. The most favoured is one of the ``standards``.

    The true ratio is the least of a group's ratios to all of those, whichever leads on these rows.
    So each end is the least of its ends against them. The upper ends share their error by
    Bonferroni's rule, also among so many groups as are ``searched`` for the lowest.
    """
    if not (best := shares[standards].max()):
        return np.full((len(shares), 3), np.nan)
    tail = 0.025 / max(standards.sum() - 1, 1) / searched
    lows = _lower_ends(shares, sizes, 0.025)[:, standards]
    with np.errstate(divide="ignore"):
        highs = 1 / _lower_ends(shares, sizes, tail).T[:, standards]
    ratios = shares / best
    low, high = np.minimum(lows.min(axis=1), ratios), np.maximum(highs.min(axis=1), ratios)
    return np.column_stack([ratios, low, high])


def _lower_ends(shares: Floats, sizes: Floats, tail: float) -> Floats:
    """Of each share over each other, from their own intervals (MOVER); 1 against itself."""
    low, high = jeffreys_interval(shares, sizes, tail)
    above, product = (low * (2 * shares - low))[:, None], np.outer(shares, shares)
    root = np.sqrt((product**2 - above * high * (2 * shares - high)).clip(0))
    ends = np.divide(above, product + root, out=np.zeros_like(root), where=product + root > 0)
    np.fill_diagonal(ends, 1)
    return np.asarray(ends)
