"""Where a cut goes between two neighbouring values. It is fixed in the form in which it prints."""

import math
import sys

import numpy as np

from clearwood.arrays import Bools, Floats
from clearwood.models.text import DAY

_POWERS = 10.0 ** np.arange(23)  # those that a float holds exactly
_LARGEST = int(sys.float_info.max)


def midpoints(low: Floats, high: Floats, is_date: Bools) -> Floats:
    """``low <= T < high``: 0.15 rather than 0.15000000000000002, and for dates a whole day."""
    middle = low / 2 + high / 2
    middle = np.where((low <= middle) & (middle < high), middle, low)
    with np.errstate(all="ignore"):
        places = 11 - np.floor(np.log10(np.maximum(np.abs(low), np.abs(high))))
        scale = _POWERS[places.clip(0, 22).astype(np.intp)]
        candidates = [np.rint(middle * scale) / scale]
    if is_date.any():
        candidates += [np.where(is_date, middle // unit * unit, np.nan) for unit in (1, 60, DAY)]
    chosen = middle
    for candidate in candidates:
        close = is_date | (np.abs(candidate - middle) <= (high / 8 - low / 8))
        chosen = np.where(close & (low <= candidate) & (candidate < high), candidate, chosen)
    return chosen + 0.0


def shortest_decimal(low: float, high: float) -> float:
    """Of the numbers with ``low <= T < high`` and fewest digits, the nearest to the middle."""
    middle, size = low / 2 + high / 2, max(abs(low), abs(high))
    if not low < high:
        return low
    above, below = (
        middle.as_integer_ratio()
    )  # whole numbers are exact, and divide with one rounding
    largest = int(f"{size:.30e}".partition("e")[2])
    # Units wider than the gap have one multiple in it at most, so the finest of them finds it.
    coarsest = min(largest + 1, math.floor(math.log10(min(high - low, size))) + 2)
    for place in range(max(coarsest, largest - 16), largest - 17, -1):
        unit, parts = 10 ** max(place, 0), 10 ** max(-place, 0)
        down, rest = divmod(above * parts, below * unit)
        multiples = down * unit, (down + (rest > 0)) * unit
        around = [float(each / parts) for each in multiples if parts > 1 or abs(each) <= _LARGEST]
        if inside := [number for number in around if low <= number < high]:
            return min(inside, key=lambda number: abs(number - middle)) + 0.0
    return low


def short_cut(values: Floats) -> float:
    """The shortest number that parts the first of some rising values from the last.

    It is one of the values only where single precision holds it exactly, as with ``age <= 25``:
    a cut of 0.3 would send 0.3 one way, and the same number from a float32 column the other.
    """
    low, high = float(values[0]), float(values[-1])
    if low.is_integer() and high - low == 1:
        return low + 0.0
    if 1e-30 < abs(high) < 1e30 and float(np.float32(high)) == high:
        # A float32 0.4 is 0.40000001. Stay below all that rounds to it, and so below 0.4.
        below = float(np.nextafter(np.float32(high), np.float32(-np.inf)))
        high = (max(low, below) + high) / 2
    while math.nextafter(low, high) < high:
        cut = shortest_decimal(math.nextafter(low, high), high)
        if values[values.searchsorted(cut)] != cut or (cut * 4).is_integer():
            return cut
        low = cut
    return low


def down_to_values(low: Floats, high: Floats, values: Floats) -> Floats:
    """C4.5's: the largest of ``values`` that does not exceed the midpoint."""
    values = np.sort(values)
    # Decimals that are exactly halfway may land a few bits above the midpoint as floats.
    middle = low / 2 + high / 2 + (high / 2 - low / 2) * 1e-9
    chosen = values[np.searchsorted(values, middle, side="right") - 1]
    return np.where(chosen < high, chosen, low)
