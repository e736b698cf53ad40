"""The views' templates. A tree has thousands of tags, too many to build one by one in an edit."""

from typing import Any

from htmltools import HTML
from jinja2 import Environment, PackageLoader, StrictUndefined

from clearwood.session import amount_text, fine_risk_text, percent_text, risk_text, rows_text
from clearwood.webapp.view import act, select

_NONE = "\N{EN DASH}"


def render(template: str, **values: Any) -> HTML:
    """Every value is escaped."""
    return HTML(_TEMPLATES.get_template(f"{template}.html").render(values))


def typed_percent(risk: float) -> str:
    """Without its sign, and exact enough to be typed back."""
    return f"{100 * risk:.4g}"


def _rate_text(rate: float | None) -> str:
    """A share of rows, which unlike a risk can be exactly none or all."""
    if rate is None:
        return _NONE
    return f"{rate:.0%}" if rate in (0, 1) else fine_risk_text(rate)


def _points_text(points: float) -> str:
    """A card's are whole numbers. Log odds get two decimals."""
    text = f"{points:+.0f}" if points % 1 == 0 else f"{points:+.2f}"
    return text.replace("-", "\N{MINUS SIGN}") if round(points, 2) else "0"


_TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.globals |= {"act": act, "select": select, "zip": zip}
_TEMPLATES.filters |= {
    "amount": amount_text,
    "rows": lambda count: rows_text(count, count),
    "percent": percent_text,
    "risk": lambda risk: _NONE if risk is None else risk_text(risk),
    "rate": _rate_text,
    "points": _points_text,
    "typed_percent": typed_percent,
    "css": lambda share: f"{share:.2%}",
}
