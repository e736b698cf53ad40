"""The values that a dragged cut snaps to."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

import clearwood as cw
from clearwood.webapp.views.chart import chart_of

_SHARES = np.linspace(0, 1, 400)
_START = pd.Timestamp("2020-01-01")


@pytest.mark.parametrize(
    ("values", "pattern"),
    [
        (_SHARES * 98765.4, r"\d*000"),
        (_SHARES / 1000 + 0.001, r"0\.001\d{0,2}"),
        ((_SHARES * 7).round(), r"[0-6]"),
        (_START + pd.to_timedelta((_SHARES * 4000).round(), "D"), r"20\d\d-\d\d-(28|29|30|31)"),
        (_START + pd.to_timedelta((_SHARES * 1e6).round(), "s"), r"2020-01-\d\d( \d\d:00:00)?"),
    ],
)
def test_stops_are_round_and_in_order(values, pattern):
    session = cw.Session(pd.DataFrame({"x": values, "y": np.arange(400) % 3 == 0}))
    session.start("y", learner="card", empty=True)
    column = session.column("x")
    chart = chart_of(column, partial(session.value_text, "x"))
    session.close()
    texts = pd.Series([stop.text for stop in chart.stops if stop.value not in column.cuts])
    assert 5 <= len(texts) <= 150
    assert texts[~texts.str.fullmatch(pattern)].tolist() == []
    assert (np.diff([stop.at for stop in chart.stops]) > 0).all()
