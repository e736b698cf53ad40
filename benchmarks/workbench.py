"""How soon a session shows the effect of each kind of edit, on a table of 30 columns.

python -m benchmarks.workbench [ROWS] [tree] [large-tree] [card] [additive]

An edit's time includes saving it, and its scores with their tests against both rivals. Times are
of the processor, over all threads, so that other programs on the machine do not count.
"""

import os
import sys
import tempfile
import time

import numpy as np
import pandas as pd

import clearwood as cw
from benchmarks.validation import applicants

LIMITS = {100_000: 0.5, 1_000_000: 3.0}  # seconds, by rows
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


def decisions(session):
    yield "threshold", lambda: session.set_threshold(0.3)
    yield "costs", lambda: session.set_costs(5, 1)
    yield "named tiers", lambda: session.set_tiers({"approve": 0.1, "refer": 0.3, "decline": 1})
    yield "proposed tiers", lambda: session.set_tiers(5)
    yield "see the decision", session.decision
    yield "see a case", lambda: session.case(session.example())
    yield "undo", session.undo


def tree_actions(session):
    yield "see the tree", session.tree
    yield "click the root", lambda: (session.node(0), session.node_rows(0))
    yield "click a node", lambda: (session.node(1), session.node_rows(1))
    yield "prune", lambda: session.prune(1)
    yield "take a test at the root", lambda: session.take(0, "income")
    yield "type cuts", lambda: session.split_node(1, "debt", "-1, 0, 1")
    yield "type groups", lambda: session.split_node(2, "purpose", "a, b | c")
    yield "overrule a leaf", lambda: session.decide(3, session.labels[0])
    yield from decisions(session)
    yield "grow a node", lambda: session.grow(2)
    yield "grow the root", lambda: session.grow(0)


def large_tree_actions(session):
    yield "click a node", lambda: (session.node(30), session.node_rows(30))
    yield "take a test", lambda: (session.take(30, "income"), session.tree())
    yield "prune", lambda: (session.prune(20), session.tree())


def card_actions(session):
    yield "see the card", session.card
    yield "click a number", lambda: session.column("income")
    yield "click 300 levels", lambda: session.column("branch")
    yield "drag a cut", lambda: session.set_cuts("debt", [-1.0, 0.0, 0.5, 1.2])
    yield "regroup", lambda: session.set_groups("purpose", "a, b | c | d, e, f")
    yield "direction", lambda: session.set_direction("income", "falling")
    yield "drop", lambda: session.drop("arrears")
    yield "add", lambda: session.add("arrears")
    if session.kind == "card":
        yield "pin", lambda: session.pin(0, 10)
    yield from decisions(session)


def timed(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def measure(session, frame, learner):
    how, actions = {"learner": learner}, tree_actions if learner == "tree" else card_actions
    if learner == "large-tree":
        saved = cw.fit(frame[:20_000], "bad", learner="tree", max_leaves=100, estimate=False)
        how, actions = {"model": saved}, large_tree_actions
    start = timed(lambda: (session.start("bad", **how), session.wait()))
    print(f"{learner}: {start:.1f} s to start, with both rivals")
    session.scores()
    for name, action in actions(session):
        seconds = timed(lambda action=action: (action(), session.scores()))
        over = "  over the limit" * (seconds > LIMITS.get(session.table.rows, np.inf))
        print(f"  {name:<24} {seconds:6.2f} s{over}", flush=True)


def main(arguments):
    rows = next((int(each) for each in arguments if each.isdigit()), 100_000)
    learners = [each for each in arguments if not each.isdigit()] or LEARNERS
    with tempfile.TemporaryDirectory() as home:
        os.environ["CLEARWOOD_HOME"] = home
        session = cw.Session(frame := table(rows))
        print(f"{rows:,} rows")
        for learner in learners:
            measure(session, frame, learner)


if __name__ == "__main__":
    main(sys.argv[1:])
