"""From the text of edit's flags to its arguments. ``schema`` tells where a column's name ends."""

import ast
import re
from collections.abc import Callable, Iterable
from decimal import Decimal, InvalidOperation
from typing import Any

from clearwood.errors import ClearwoodError, suggestion

_SIGN = re.compile(r"<=|>(?!=)|(?<![<>!])=| is missing$")
_MISSING = "missing"  # among cuts, it stands in the line that takes missing values


def by_key(
    flag: str, texts: Iterable[str] | None, read: Callable[[str, Any], tuple[Any, Any]], schema: Any
) -> dict[Any, Any] | None:
    """The entries of a flag that may be given again for each node, line or column."""
    entries = {}
    for text in texts or ():
        key, entry = read(text, schema)
        if key in entries:
            noun = "node" if flag in ("--split", "--decide") else "line"
            named = f"{noun} {key}" if isinstance(key, int) else repr(key)
            raise ClearwoodError(f"{flag} names {named} twice. Give it once.")
        entries[key] = entry
    return entries or None


def read_decision(text: str, schema: Any) -> tuple[int, str | None]:
    if not (match := re.fullmatch(r"\s*(\d+)\s*=(.*)", text)):
        raise ClearwoodError(f"--decide {text!r} must look like 5={schema.classes[0]}.")
    return int(match[1]), match[2].strip() or None


def read_points(text: str, schema: Any) -> tuple[int, Any]:
    """Where each class has its own points, they come with commas between."""
    whole = r"\s*[-+]?\d+\s*"
    if not (match := re.fullmatch(rf"\s*(\d+)\s*=({whole}(?:,{whole})*|\s*)", text)):
        raise ClearwoodError(
            f"--points {text!r} must look like 7=25: a line's number, and whole points. "
            "clearwood show --lines gives the numbers."
        )
    points = [int(part) for part in match[2].split(",") if part.strip()]
    return int(match[1]), points if len(points) > 1 else next(iter(points), None)


def read_bins(text: str, schema: Any) -> tuple[str, Any]:
    name, given = _column_and_rest("--bins", text, schema, "age=30,50 or 'home=own|rent,missing'")
    if not given:
        raise ClearwoodError(f"--bins gives {name!r} no bins. List its cuts or groups of levels.")
    column = _column("--bins", name, schema)
    if given.startswith("[") and given not in column.levels:
        try:
            return name, ast.literal_eval(given)
        except (ValueError, SyntaxError):
            pass  # a level may start so
    return name, (given,) if column.has_levels else _cuts("--bins", text, given)


def read_direction(text: str, schema: Any) -> tuple[str, str | None]:
    name, given = _column_and_rest("--direction", text, schema, "income=falling")
    return name, given or None


def read_reason_text(text: str, schema: Any) -> tuple[str | int, Any]:
    """A code has no space in it, so a wording without one may hold a colon."""
    name, given = _column_and_rest("--reason-text", text, schema, "'debt=R07:Debt is high'")
    key = int(name) if name.isdecimal() and name not in schema.input_names else name
    if not (match := re.fullmatch(r"([^\s:]*):(.*)", given, re.DOTALL)):
        return key, given or None
    return key, (match[1], match[2].strip()) if match[1] else match[2].strip()


def read_share(flag: str, text: str) -> float:
    """``0.03`` or ``3%``."""
    number = text.strip().removesuffix("%")
    try:
        return float(Decimal(number) / (1 if number == text.strip() else 100))
    except InvalidOperation:
        raise ClearwoodError(f"{flag} has {text!r}. Give a share, such as 0.03 or 3%.") from None


def read_tiers(text: str) -> dict[str, float] | int:
    if text.strip().isdecimal():
        return int(text)
    if text.strip().lower() in ("", "none"):
        return {}
    if not re.fullmatch(r"(?:[^=]+=[^=,]+,)*[^=]+=[^=,]+", text):
        raise ClearwoodError(
            f"--tiers {text!r} must look like approve=0.05,refer=0.15,decline=1, "
            "or be how many to propose."
        )
    tiers = {}
    for given, end in re.findall(r"([^=]+)=([^,]+),?", text):
        if (name := given.strip()) in tiers:
            raise ClearwoodError(f"--tiers names {name!r} twice. Give each tier its own name.")
        tiers[name] = read_share("--tiers", end)
    return tiers


def read_split(text: str, schema: Any) -> tuple[int, tuple[Any, ...]]:
    """``N:TEST`` as a node and the tuple that the function takes."""
    match = re.fullmatch(r"\s*(\d+)\s*:(.+?)( or missing)?\s*", text)
    for name in schema.text_columns if match else ():
        if match and re.match(rf"{re.escape(name)} (has|is over) ", match[2]):
            return int(match[1]), (name, match[2])
    if not match or not (signs := list(_SIGN.finditer(test := match[2]))):
        raise ClearwoodError(
            f'--split {text!r} must look like "0:income<=30000" or "0:purpose=car,tv", in quotes.'
        )
    # A column may have a sign in its own name.
    sign = next((s for s in signs if test[: s.start()].strip() in schema.positions), signs[0])
    node, column = int(match[1]), _column("--split", test[: sign.start()].strip(), schema)
    value: Any = test[sign.end() :].strip()
    if column.name in schema.text_columns:
        if sign[0] != "=" or match[3]:
            raise ClearwoodError(
                f"{column.name!r} is free text, which is split by a word, as in "
                f'"{node}:{column.name}=free".'
            )
        return node, (column.name, value)
    if sign[0] == " is missing":
        return node, (column.name, None)
    if sign[0] == "=":
        if not column.has_levels:
            raise ClearwoodError(
                f"{column.name!r} has no levels. Split it with <=, as in "
                f'"{node}:{column.name}<={value}".'
            )
        value = (value,)  # a level may hold a comma, so edit divides this once it has the rows
    elif column.kind == "nominal":
        raise ClearwoodError(
            f"The levels of {column.name!r} have no order. List those of one side, as in "
            f'"{node}:{column.name}={value}".'
        )
    elif "," in value and value not in column.levels:
        value = _runs(column, value) if column.has_levels else _cuts("--split", text, value)
    side = ["right" if sign[0] == ">" else "left"] if match[3] else []
    return node, (column.name, value, *side)


def _column_and_rest(flag: str, text: str, schema: Any, example: str) -> tuple[str, str]:
    signs = [at for at, letter in enumerate(text) if letter == "="]
    if not signs:
        raise ClearwoodError(f"{flag} {text!r} must look like {example}.")
    at = next((at for at in signs if text[:at].strip() in schema.input_names), signs[0])
    return text[:at].strip(), text[at + 1 :].strip()


def _column(flag: str, name: str, schema: Any) -> Any:
    if name not in schema.positions:
        why = "was left out in fitting" if name in schema.input_names else "the model does not have"
        raise ClearwoodError(
            f"{flag} names the column {name!r}, which {why}. {suggestion(name, schema.names)}"
        )
    return schema.columns[schema.positions[name]]


def _cuts(flag: str, text: str, given: str) -> list[Any]:
    if re.search(r"\d,0\d", given):
        raise ClearwoodError(
            f"In {flag} {text!r}, each comma starts another cut. Write 30000, not 30,000."
        )
    return [_cut(part.strip()) for part in given.split(",")]


def _cut(text: str) -> Any:
    """A number as one, for the record's sake. The column reads any other text itself."""
    if re.fullmatch(r"[-+]?\d+", text):
        return int(text)
    if re.fullmatch(r"[-+]?\d*\.\d+", text):
        return float(text)
    return None if text == _MISSING else text


def _runs(column: Any, given: str) -> list[list[Any]]:
    """An ordinal column's levels in groups, each of which ends at a level that is listed."""
    names = [str(level) for level in column.levels]
    ends = {part.strip() for part in given.split(",")}
    for wrong in sorted(ends - set(names)):
        raise ClearwoodError(
            f"--split names the level {wrong!r}, which {column.name!r} does not have. "
            + suggestion(wrong, names)
        )
    groups: list[list[Any]] = [[]]
    for name, level in zip(names, column.levels, strict=True):
        groups[-1].append(level)
        groups += [[]] * (name in ends)
    return list(filter(None, groups))
