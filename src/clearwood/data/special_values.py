"""Codes among a column's numbers, such as 99999999 for "no income given" or -9 for "no record".

They are told from amounts by the numbers alone, never by the labels: by how they are written, how
often they repeat, and how far they lie from the other values.
"""

import re

import numpy as np

from clearwood.arrays import Bools, Floats
from clearwood.data.binning import distinct

_CODE = re.compile(r"9+[5-9]|99+[0-4]|8+|77+|666+|9")  # its digits, with no sign or decimal point
_NINES = re.compile(r"9{3,}")
_MOST_CODES = 9  # at one end of a column
_REPEATED = 5  # rows; fewer could share a value by chance
_NEIGHBOURS = 5  # the values that show how an end of the amounts is spaced


def find_special_values(values: Floats, cases: Floats | None = None) -> Floats:
    """The codes in one numeric column, rising. ``cases`` says how many rows each value is."""
    values = np.array(values, np.float64)
    counts = np.ones(len(values)) if cases is None else np.array(cases, np.float64)
    return codes_among(*distinct(values[counts > 0], counts[counts > 0]))


def codes_among(values: Floats, counts: Floats) -> Floats:
    """As :func:`find_special_values`, from the distinct values, rising, and the rows of each."""
    low, high = 0, len(values)
    while high - low > 2:  # a code at one end can hide the gap at the other
        rest, of_rest = values[low:high], counts[low:high]
        if found := _beyond(rest, of_rest):
            high -= found
        elif found := _beyond(-rest[::-1], of_rest[::-1]) or _below_zero(rest, of_rest):
            low += found
        else:
            break
    is_code = np.ones(len(values), bool)
    is_code[low:high] = _spikes(values[low:high], counts[low:high])
    return values[is_code]


def _digits(value: float) -> str:
    """Seven are kept of a fraction, which is all that float32 holds."""
    return (f"{abs(value):.7g}" if value % 1 else f"{abs(value):.0f}").replace(".", "")


def _beyond(values: Floats, counts: Floats) -> int:
    """How many of the highest values are codes that a gap parts from the amounts."""
    top = values[-_MOST_CODES - _NEIGHBOURS :].tolist()
    for found in range(1, min(_MOST_CODES, len(values) - 2) + 1):
        value, rest = top[-found], top[:-found][-_NEIGHBOURS:]
        gap, span = value - rest[-1], rest[-1] - float(values[0])
        if gap < span / 10:
            continue
        if value % 1 and round(value % 1, 6) == round(rest[-1] % 1, 6):
            continue  # 99.99 among prices such as 19.99
        # 8 is a code only beside 9.
        if abs(top[-1]) != 8 and all(_CODE.fullmatch(_digits(each)) for each in top[-found:]):
            apart = gap >= 3 * np.diff(rest).max() and counts[-found:].sum() >= _REPEATED
            if apart or (len(_digits(value)) > 2 and gap >= 5 * span):
                return found
        elif gap >= 10 * span and len(values) - found >= 10 and counts[-found:].min() >= _REPEATED:
            return found
    return 0


def _below_zero(values: Floats, counts: Floats) -> int:
    """How many of the lowest values are codes from -9 to -1, among amounts that are never less."""
    found = int(np.searchsorted(values, 0))
    if not found or values[0] < -9 or (values[:found] % 1).any() or len(values) - found < 2:
        return 0
    if counts[:found].max() < _REPEATED:
        return 0
    amounts = values[found:]
    spacing = np.diff(amounts[:_NEIGHBOURS])
    if amounts[0] - values[found - 1] >= 2 * np.median(spacing):
        return found
    # No gap, as with -1 among counts. A scale such as -3 to 3 has as many values on either side.
    if len(amounts) < 3 * found + 2:
        return 0
    return 0 if _is_tail(counts[:found], *counts[found : found + 2]) else found


def _is_tail(below: Floats, at_zero: float, next_up: float) -> bool:
    """Whether the rows ``below`` zero continue those of the two lowest values from zero up."""
    nearest = below[-1]
    if nearest > 2 * max(at_zero, next_up) + 2 * _REPEATED:
        return False
    if below.min() < 2 * _REPEATED or _alike(nearest, at_zero):
        return True
    if len(below) > 1:
        return _alike(nearest, at_zero**2 / next_up)
    # A tail that falls away at this rate would have had rows at the next value down, too.
    return bool(at_zero < next_up and nearest**2 / at_zero < 2 * _REPEATED)


def _alike(one: float, other: float) -> bool:
    """Within a tenth and three standard errors, as counts."""
    return bool(abs(one - other) <= max(one, other) / 10 + 3 * np.sqrt(one + other))


def _spikes(values: Floats, counts: Floats) -> Bools:
    """999 and its like within the range of the amounts, where no other amount is so common."""
    spikes = np.zeros(len(values), bool)
    if len(values) >= 20 and max(-values[0], values[-1]) > 100:
        usual = np.partition(counts, -4)[-4]  # zero and other codes may be commoner still
        for at in np.flatnonzero(counts >= max(5 * usual, 2 * _REPEATED)):
            spikes[at] = abs(values[at]) > 100 and bool(_NINES.fullmatch(_digits(values[at])))
    return spikes
