"""Functions that are copied, as source, into the exported modules that need them.

They may use only each other, ``math``, ``datetime``, ``re``, ``MISSING`` and ``CHARACTERS``.
"""

import datetime
import math
import re
from typing import Any

MISSING = math.nan
CHARACTERS: dict[str, str] = {}


def missing(value: Any) -> bool:
    return bool(value != value)


def reads_as_missing(value: Any, missing_values: Any = ()) -> bool:
    if isinstance(value, str):
        return value.strip() in ("", *missing_values)
    return str(value) in ("None", "nan", "NaN", "NaT", "<NA>")


def by_position(row: Any, width: int) -> Any:
    """The model's columns had no names, so a row gives them in order, or as x0, x1, ..."""
    names = [f"x{at}" for at in range(width)]
    if hasattr(row, "keys"):
        if not set(names).isdisjoint(row.keys()):
            return row
        row = dict(row).values()
    if len(row) != width:
        raise ValueError(f"The row has {len(row)} values. Give the model's {width}, in order.")
    return {names[at]: value for at, value in enumerate(row)}


def cell(row: Any, name: str) -> Any:
    if name not in row:
        raise ValueError(f"The row lacks the column {name!r}. Give None where it is missing.")
    return row[name]


def number(
    row: Any, name: str, missing_values: Any = (), aliases: Any = (), percent: bool = False
) -> float:
    if reads_as_missing(value := cell(row, name), missing_values):
        return MISSING
    if percent and isinstance(value, str) and "%" in value:
        value = value.replace(" ", "").replace("%", "e-2")
    try:
        read = float(value.total_seconds() if isinstance(value, datetime.timedelta) else value)
    except (TypeError, ValueError):
        read = math.inf
    if not math.isfinite(read):
        raise ValueError(f"Column {name!r} holds {row[name]!r}. Give a finite number, or None.")
    if read in aliases:  # a float32 stands for the decimal that is nearest to it
        read = aliases[read]
    return MISSING if read in missing_values else read


def seconds(row: Any, name: str, missing_values: Any = ()) -> float:
    """A date, as seconds since 1970. One with no time zone is taken to be in UTC."""
    if reads_as_missing(value := cell(row, name), missing_values):
        return MISSING
    try:
        moment = datetime.datetime.fromisoformat(str(value).strip().replace("Z", "+00:00"))
    except ValueError:
        wanted = "Give a date such as 2024-12-31, or None."
        raise ValueError(f"Column {name!r} holds {value!r}. {wanted}") from None
    offset = moment.utcoffset() or datetime.timedelta()
    read = (moment.replace(tzinfo=None) - datetime.datetime(1970, 1, 1) - offset).total_seconds()
    return MISSING if read in missing_values else read


def time_of_day(row: Any, name: str, missing_values: Any = ()) -> float:
    """A time such as 9:05 or 2:30 PM, as seconds since midnight."""
    if reads_as_missing(value := cell(row, name), missing_values):
        return MISSING
    spelled = str(value).upper().replace(" ", "")
    shape = "%H:%M" + ":%S" * (spelled.count(":") > 1) + ".%f" * ("." in spelled)
    try:
        moment = datetime.datetime.strptime(
            spelled, shape.replace("H", "I") + "%p" if spelled.endswith("M") else shape
        )
    except ValueError:
        wanted = "Give a time of day such as 14:30, or None."
        raise ValueError(f"Column {name!r} holds {value!r}. {wanted}") from None
    read = (moment - datetime.datetime(1900, 1, 1)).total_seconds()
    return MISSING if read in missing_values else read


def level(
    row: Any,
    name: str,
    levels: Any,
    missing_values: Any = (),
    aliases: Any = (),
    other: Any = MISSING,
) -> Any:
    """An unlisted value is ``other``, or is refused if that is None. The number 1 finds "1"."""
    if reads_as_missing(value := cell(row, name), missing_values):
        return MISSING
    if value in levels:
        return value
    spelling = str(value)
    if not isinstance(value, (str, int)):
        spelling = spelling.removesuffix(".0")
    if spelling in missing_values:
        return MISSING
    if spelling in aliases:
        return aliases[spelling]
    found = next((known for known in levels if str(known) == spelling), other)
    if found is None:
        raise ValueError(
            f"Column {name!r} holds {value!r}, which training never saw, and this model refuses "
            "such rows. Give one of its LEVELS."
        )
    return found


def free_text(row: Any, name: str) -> str:
    value = cell(row, name)
    if isinstance(value, (str, bytes)):
        return value if isinstance(value, str) else value.decode(errors="replace")
    if reads_as_missing(value):
        return ""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def unless_blank(row: Any, name: str) -> float:
    return 0.0 if re.sub(CHARACTERS["space"], "", free_text(row, name)) else MISSING


def tokens_of(text: str, folds: Any) -> list[str]:
    """Words in lower case, marks, and the characters of scripts that have no spaces."""
    text = re.sub(CHARACTERS["ignored"], "", text.translate(folds)).replace("i\u0307", "i")
    text = re.sub(CHARACTERS["alone"], r" \g<0> ", text)
    text = re.sub(CHARACTERS["sign"], r"\g<0> ", text)
    text = re.sub(CHARACTERS["space"] + "+", " ", text)
    return re.sub(f" (?={CHARACTERS['sign']})", "", text).split()


def patterns_in(text: str, folds: Any, sizes: Any) -> Any:
    """Each as its kind and value, with how often it counts."""
    tokens = tokens_of(text, folds)
    found: Any = {}
    for at, token in enumerate(tokens):
        found["word", token] = found.get(("word", token), 0) + 1
        if at:
            pair = "pair", f"{tokens[at - 1]} {token}"
            found[pair] = found.get(pair, 0) + 1
    accent, words = CHARACTERS["accent"], " " + " ".join(set(tokens))
    for size in sizes["prefix"]:
        for prefix in re.findall(f" ((?:(?!{accent})[^ ]{accent}*){{{size}}})", words):
            found["prefix", prefix] = 1
    for size in sizes["digits"]:
        if re.search("[0-9]" * size, words):
            found["digits", str(size)] = 1
    length = len(re.sub(CHARACTERS["uncounted"], "", text))
    return {**found, **{("length", str(size)): 1 for size in sizes["length"] if length > size}}


def derived(
    row: Any,
    name: str,
    folds: Any,
    sizes: Any,
    tests: Any,
    totals: Any = (),
    counted: bool = False,
    scores: Any = (),
) -> Any:
    """From free text: 1 or 0 for each test, the totals of its words' scores, and those words."""
    found = patterns_in(free_text(row, name), folds, sizes)
    values: Any = {test: float(pattern in found) for test, pattern in tests.items()}
    scored = {
        pattern: count if counted else 1 for pattern, count in found.items() if pattern in scores
    }
    for at, total in enumerate(totals):
        values[total] = math.fsum(count * scores[pattern][at] for pattern, count in scored.items())
    return {**values, (name, "words"): scored}


def required(row: Any, name: str, value: Any) -> Any:
    if missing(value):
        raise ValueError(
            f"Column {name!r} holds {row[name]!r}, a missing value. Training saw none there, and "
            "this model refuses such rows. Give the value."
        )
    return value


def add(totals: Any, weight: float, amounts: Any) -> None:
    for code, amount in enumerate(amounts):
        totals[code] += weight * amount


def share_among_failed(amounts: Any, move: float, conditions: Any) -> None:
    """Each condition is whether it holds, and the positions of its columns' amounts."""
    failed = [at for holds, places in conditions if not holds for at in places]
    for at in failed:
        amounts[at] += move / len(failed)


def log_density(value: float, mean: float, deviation: float, peak: float) -> float:
    """The log density of a normal distribution."""
    z = min(abs(value - mean) * (1 / deviation), 1e100)
    return peak - 0.5 * z * z


def softmax(scores: Any) -> Any:
    best = max(scores)
    odds = [math.exp(score - best) for score in scores]
    total = sum(odds)
    return [part / total for part in odds]


def corrected(shares: Any, positive: int, factor: float, slope: float, floor: float) -> Any:
    """One class's odds become factor * odds ** slope. The others share the rest as they did."""
    others = [share for at, share in enumerate(shares) if at != positive]
    event, rest = factor * max(shares[positive], floor) ** slope, max(sum(others), floor) ** slope
    others = [share + 1e-30 for share in others]
    others = [rest / (event + rest) * share / sum(others) for share in others]
    return [*others[:positive], event / (event + rest), *others[positive:]]


def decide(shares: Any, order: Any, utilities: Any = None, threshold: Any = None) -> int:
    """The position of the class with the best score. Of those that tie, the first in order."""
    tie, scores = 1e-9, list(shares)
    if utilities is not None:
        scores = [sum(share * row[at] for at, share in enumerate(shares)) for row in utilities]
    if threshold is not None:
        positive, least = threshold
        scores[positive] = 2 if shares[positive] >= least - tie else -2
    best = max(scores)
    return int(next(code for code in order if scores[code] >= best - tie))
