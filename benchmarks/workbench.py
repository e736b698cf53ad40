"""How soon a session shows the effect of each kind of edit, on a table of 30 columns.

python -m benchmarks.workbench [ROWS] [tree] [large-tree] [card] [additive]

An action's time includes saving it, and writing the whole page again: the model, the selected part,
and the scores with their tests against both rivals. Only the browser's drawing is left out. The
same actions are first made on a small table, so that no kernel is compiled or loaded on the clock.
"""

import os
import sys
import tempfile
import time
from contextlib import contextmanager
from functools import partial
from unittest.mock import patch

import numpy as np
import pandas as pd
from htmltools import TagList

import clearwood as cw
from benchmarks.timing import Race
from benchmarks.validation import applicants
from clearwood.webapp import frame as page
from clearwood.webapp.views import views_for
from clearwood.webapp.work import Work

LIMITS = {100_000: 0.5, 1_000_000: 3.0}  # seconds, by rows
WARM_UP_ROWS = 20_000
NO_EDITS = ("start", "rivals", "open", "click", "another")
LEARNERS = ["tree", "large-tree", "card", "additive"]  # a large tree has 100 leaves


def table(rows):
    """Numbers, blanks, a date and six columns of text, one of them with 300 levels."""
    rng = np.random.default_rng(0)
    X, y = applicants(rows, rng)
    X["opened"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(1500, size=rows), "D")
    for number in range(4):
        X[f"code{number}"] = rng.choice(list("uvwxyz"), rows)
    for number in range(30 - X.shape[1]):
        X[f"amount{number}"] = (X["debt"] * (number < 4) + 2 * rng.normal(size=rows)).round(2)
    return X.assign(bad=np.asarray(y))


def decisions(session, place):
    yield "open the decision", lambda: place.update(view="Decision")
    yield "cut-off", lambda: session.set_threshold(0.3)
    yield "costs", lambda: session.set_costs(5, 1)
    yield "named tiers", lambda: session.set_tiers({"approve": 0.1, "refer": 0.3, "decline": 1})
    yield "proposed tiers", lambda: session.set_tiers(5)
    yield "another case", lambda: place.update(row=1)
    yield "undo", session.undo


def tree_actions(session, place):
    yield "open the tree", place.clear
    yield "take a test at the root", lambda: session.take(0, "income")
    yield "click a node", lambda: place.update(node=1)
    yield "type cuts", lambda: session.split_node(1, "debt", "-1, 0, 1")
    yield "prune", lambda: session.prune(1)
    yield "overrule a leaf", lambda: session.decide(1, session.labels[0])
    yield "click another", lambda: place.update(node=2)
    yield "type groups", lambda: session.split_node(2, "purpose", "a, b | c")
    yield "grow a node", lambda: session.grow(2)
    yield "click the root", place.clear
    yield "grow the root", lambda: session.grow(0)
    yield from decisions(session, place)


def large_tree_actions(session, place):
    yield "open the tree", place.clear
    node = max((x for x in session.tree().nodes if x.depth == 4), key=lambda x: x.rows).node
    yield "click a node", lambda: place.update(node=node)
    yield "take a test", lambda: session.take(node, "income")
    yield "prune", lambda: session.prune(node)


def card_actions(session, place):
    yield "open the card", place.clear
    yield "click 300 levels", lambda: place.update(column="branch")
    yield "regroup", lambda: session.set_groups("purpose", "a, b | c | d, e, f")
    yield "click a number", lambda: place.update(column="debt")
    yield "drag a cut", lambda: session.set_cuts("debt", [-1.0, 0.0, 0.5, 1.2])
    yield "direction", lambda: session.set_direction("income", "falling")
    yield "drop", lambda: session.drop("arrears")
    yield "add", lambda: session.add("arrears")
    if session.kind == "card":
        yield "pin", lambda: session.pin(0, 10)
    yield from decisions(session, place)


def draw(work, place):
    views = views_for(work.session)
    view = views[place.get("view", next(iter(views)))]
    parts = view.middle(work.session, place), view.side(work.session, place), page.scores(work)
    return str(TagList(*parts, page.header(work, list(views), ""), page.confirmation(work)))


def timed(*steps):
    """Seconds by the clock, and of the processor over all threads."""
    start = np.array([time.perf_counter(), time.process_time()])
    for step in steps:
        step()
    return [time.perf_counter(), time.process_time()] - start


def measured(frame, learners):
    work = Work()
    work.use(session := cw.Session(frame))
    for learner in learners:
        how, actions = {"learner": learner}, tree_actions if learner == "tree" else card_actions
        if learner == "large-tree":
            saved = cw.fit(frame[:20_000], "bad", learner="tree", max_leaves=100, estimate=False)
            how, actions = {"model": saved}, large_tree_actions
        yield learner, "start", timed(partial(session.start, "bad", **how))
        yield learner, "rivals", timed(session.wait)
        for name, action in actions(session, place := {}):
            yield learner, name, timed(action, partial(draw, work, place))
    work.close()


@contextmanager
def own_home():
    with tempfile.TemporaryDirectory() as home, patch.dict(os.environ, CLEARWOOD_HOME=home):
        yield


def headlines(rows=100_000):
    """The slowest edit of each kind of model, and growing, which is a fit. By the processor."""
    learners, slowest = ["tree", "card", "additive"], {}
    with own_home():
        list(measured(table(WARM_UP_ROWS), learners))
        for learner, name, (_, seconds) in measured(table(rows), learners):
            if not name.startswith(NO_EDITS):
                kind = "growing a subtree" if name.startswith("grow") else f"{learner} edit"
                slowest[kind] = max(slowest.get(kind, 0), seconds)
    for kind, seconds in slowest.items():
        yield Race(f"Workbench, {rows:,} rows: slowest {kind}", seconds, "the limit", LIMITS[rows])


def main(arguments):
    rows = next((int(each) for each in arguments if each.isdigit()), 100_000)
    learners = [each for each in arguments if not each.isdigit()] or LEARNERS
    with own_home():
        list(measured(table(WARM_UP_ROWS), learners))
        print(f"{f'{rows:,} rows':<36}{'clock':>8}{'processor':>11}")
        for learner, name, (clock, processor) in measured(table(rows), learners):
            is_over = not name.startswith(NO_EDITS) and clock > LIMITS.get(rows, np.inf)
            figures = f"{clock:6.2f} s{processor:9.2f} s{'  over the limit' * int(is_over)}"
            print(f"{learner:<12}{name:<24}{figures}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
