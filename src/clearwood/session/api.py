"""``Session``: each thing that a person can see or do while building a model by hand."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from clearwood.editing.splits import column_named
from clearwood.errors import ClearwoodError
from clearwood.io.options import several
from clearwood.models.model import Model
from clearwood.models.risk_text import class_texts
from clearwood.models.text import value_text
from clearwood.session import cards, columns, decisions, leaving, trees, views, words
from clearwood.session.jobs import cancellable
from clearwood.session.opening import Opened, last_upload, page_of
from clearwood.session.scores import held_sample, metric_of
from clearwood.session.splitting import split_rows
from clearwood.session.state import Moment
from clearwood.session.store import digest, kept_upload
from clearwood.session.study import checked_setup, kind_of
from clearwood.session.views import Change
from clearwood.session.work import Work
from clearwood.workflow.reading import read_model
from clearwood.writing import check_writable

_LEARNERS = {"compact": "tree", "scorecard": "card"}


class Session(Work):
    """Build a tree or a card by hand, with an honest score after each change.

    The rows are split in three: to learn from, to watch, and a test set that only :meth:`final`
    opens. Each change is saved at once in your data folder, or in ``CLEARWOOD_HOME``, so a new
    session on the same table goes on where the last one stopped. Threads may share a session.
    A refused change leaves everything as it was.

    Parameters
    ----------
    data : path or data frame
        The table, which is never written.
    sheet, delimiter, encoding, decimal, dates, skip, missing : default=None
        How a file is read; see :func:`read_table`. With none, it is read as it was last time.

    Examples
    --------
    >>> import clearwood as cw
    >>> session = cw.Session("examples/penguins.csv")
    >>> _ = session.start("species", empty=True)
    >>> session.node(0).tests[0].column
    'flipper_length_mm'
    >>> session.split_node(0, "flipper_length_mm", "206").sentences
    ('Split the root at flipper_length_mm <= 206.',)
    >>> session.scores().value > 0.7
    True
    >>> session.close()
    """

    keep_upload = staticmethod(kept_upload)
    last_upload = staticmethod(last_upload)
    split_rows = staticmethod(split_rows)

    def __init__(
        self,
        data: Any,
        *,
        sheet: str | int | None = None,
        delimiter: str | None = None,
        encoding: str | None = None,
        decimal: str | None = None,
        dates: str | None = None,
        skip: int | None = None,
        missing: Any = None,
    ) -> None:
        options = {"sheet": sheet, "delimiter": delimiter, "encoding": encoding, "skip": skip}
        options |= {"decimal": decimal, "dates": dates, "missing": missing}
        super().__init__(cancellable("Reading", lambda: Opened.read(data, options)))

    @property
    def path(self) -> Path | None:
        """The table's file."""
        return self._opened.path

    @property
    def table(self) -> views.TableView:
        """How the table was read, and its columns."""
        return self._opened.view

    def preview(self, count: int = 10) -> views.Rows:
        """The first rows; once they are split, the first of those to learn from."""
        frame = self._now().study.learn.frame if self.started else self._opened.frame
        return page_of(frame, np.arange(len(frame)), 0, count)

    def classes(self, target: str) -> tuple[views.ClassCount, ...]:
        """Those of a column. Of two, one is the default event."""
        return self._opened.classes(target)

    def start(
        self,
        target: str | None = None,
        *,
        event: Any = None,
        learner: str = "tree",
        empty: bool = False,
        model: Any = None,
        kinds: Mapping[str, Any] | None = None,
        ignore: str | Iterable[str] = (),
        weight: str | None = None,
        weight_kind: str = "auto",
        groups: str | None = None,
        time: str | None = None,
        seed: int = 0,
        holdout: bool | None = None,
        silence: str | Iterable[str] = (),
    ) -> Change:
        """Split the rows, and begin a model. Any edited one is kept as a version.

        ``learner`` is ``"tree"``, ``"card"``, ``"additive"`` or ``"auto"``. It is fitted unless it
        is to be ``empty``, or a saved ``model`` is given. ``kinds`` corrects columns to
        ``"nominal"``, ``"numeric"``, ``"text"`` or a list of levels in order. ``holdout=False``
        learns from every row, as is done unasked with fewer than 30. The rest are as in
        :func:`fit`.
        """
        options = {name: x for name, x in locals().items() if name != "self"}
        return self._begin(*self._checked(**options))

    def open(self, target: str | None = None, **options: Any) -> Change | None:
        """As :meth:`start`, unless there is work that was begun so. Then that goes on."""
        given = {name: x for name, x in {"target": target, **options}.items() if x is not None}
        given = {name: x for name, x in given.items() if x not in ((), [], {})}
        if not {"target", "model"} & set(given):
            return None
        setup, saved = self._checked(**given)
        content = saved and leaving.model_bytes(saved)
        launch = digest(asdict(setup), content)
        if self.started:
            now, names = self._now(), {"empty": "origin", "model": "origin"}
            fields = {names.get(name, name) for name in given}
            agrees = all(getattr(setup, x) == getattr(now.study.setup, x) for x in fields)
            agrees &= not content or content == now.begun.first_file.read_bytes()
            if agrees or now.state.get("launch") == launch:
                return None
        return self._begin(setup, saved, launch=launch)

    def _checked(
        self, target: Any = None, model: Any = None, empty: bool = False, **others: Any
    ) -> tuple[views.Setup, Model | None]:
        saved = None if model is None else read_model(model)
        origin = "saved" if saved else "empty" if empty else "fitted"
        others |= {name: several(others.get(name) or ()) for name in ("ignore", "silence")}
        others = (
            {"holdout": None, "learner": "tree"} | others | {"kinds": others.get("kinds") or {}}
        )
        others["learner"] = _LEARNERS.get(others["learner"], others["learner"])
        setup = views.Setup(target or "", origin=origin, **others)
        return checked_setup(self._opened, setup, saved), saved

    @property
    def setup(self) -> views.Setup:
        """What the model was started with."""
        return self._now().study.setup

    @property
    def split(self) -> views.Split:
        """How the rows are divided."""
        return self._now().study.split

    @property
    def findings(self) -> tuple[views.Note, ...]:
        """What could mislead in the learning rows."""
        return self._now().begun.findings

    @property
    def model(self) -> Model:
        """The model as it is now."""
        return self._now().model

    @property
    def kind(self) -> str:
        """``"tree"``, ``"card"``, ``"additive"`` or ``"other"``."""
        return kind_of(self.model)

    @property
    def labels(self) -> tuple[str, ...]:
        """The classes, in the order of all counts."""
        return tuple(map(str, self.model.schema.classes))

    @property
    def class_names(self) -> dict[str, str]:
        """By label: ``bad``; or ``default = 1``, where the label alone would say nothing."""
        return dict(zip(self.labels, class_texts(self.model.schema), strict=True))

    @property
    def inputs(self) -> tuple[views.Input, ...]:
        """The columns that the model may use."""
        now = self._now()
        return tuple(decisions.inputs(now.model, now.begun.sample))

    def edit(self, **arguments: Any) -> Change:
        """Make any of :func:`edit`'s changes, with the learning rows."""
        return self._edit(lambda _: arguments)

    def tree(self) -> views.TreeView:
        """Every node."""
        now = self._now()
        labels = tuple(map(str, now.model.schema.classes))
        return views.TreeView(labels, labels[now.model.positive_class], trees.nodes_of(now))

    def node(self, node: int, criterion: str = "gain", multiway: bool = False) -> views.NodeView:
        """A node, with each column's best test by ``"gain"``, ``"gain_ratio"`` or ``"gini"``."""
        now = self._now()
        tests = cancellable(
            "Ranking the tests", lambda: trees.best_tests(now, node, criterion, multiway)
        )
        return trees.node_view(trees.nodes_of(now), node, tests, criterion)

    def node_rows(self, node: int, start: int = 0, count: int = 20) -> views.Rows:
        """Some of the learning rows that reach a node. The class and the tested columns lead."""
        now = self._now()
        rows, frame = trees.routed(now).at(node).rows, now.study.learn.frame
        first = [now.study.setup.target, *trees.tested_above(trees.nodes_of(now), node)]
        return page_of(frame[list(dict.fromkeys([*first, *frame]))], rows, start, count)

    def try_split(
        self, node: int, column: str, text: str, criterion: str = "gain"
    ) -> views.NodeTest:
        """What :meth:`split_node` would give."""
        now = self._now()
        test = trees.typed_split(now, column, text)
        split = {} if column in now.model.schema.text_columns else {node: test}
        routed = trees.RoutedRows.of(trees.as_tree(now.model), now.begun.sample, split)
        return routed.tried(routed.at(node), *test, text, criterion)

    def split_node(self, node: int, column: str, text: str) -> Change:
        """At cuts, ``"20000, 50000"``; into groups, ``"car, tv | home"``; or at ``"missing"``."""
        return self._edit(lambda now: {"split": {node: trees.typed_split(now, column, text)}})

    def take(
        self, node: int, column: str, criterion: str = "gain", multiway: bool = False
    ) -> Change:
        """Split a node by a column's best test."""

        def arguments(now: Moment) -> dict[str, Any]:
            for test in trees.best_tests(now, node, criterion, multiway):
                if test.column == column:
                    return {"split": {node: trees.typed_split(now, column, test.typed)}}
            raise ClearwoodError(f"{column!r} has no useful test at node {node}. Choose another.")

        return self._edit(arguments)

    def prune(self, node: int) -> Change:
        """Make a node a leaf."""
        return self.edit(prune=[node])

    def grow(self, node: int, max_leaves: int | None = None) -> Change:
        """Learn what is below a node."""
        return self.edit(grow=[node], max_leaf_nodes=max_leaves)

    def decide(self, node: int, label: Any) -> Change:
        """Fix the class that a leaf predicts, or free it with None."""
        return self.edit(decide={node: label})

    def card(self) -> views.CardView:
        """The columns of a card or an additive model: those in it, then the others, best first."""
        return cards.card_view(self._now())

    def column(self, name: str) -> views.ColumnView:
        """A column's lines, and the learning rows by level or in narrow bins."""
        now = self._now()
        return columns.lines_of(now, name).view()

    def value_text(self, name: str, value: float) -> str:
        """A place on a column's axis, such as a date."""
        return value_text(words.column_or_word(self.model.schema, name), value)

    def set_cuts(self, name: str, cuts: Any) -> Change:
        """From typed text, or from places on the column's axis, which are rounded.

        With no cut, the column is dropped.
        """
        if isinstance(cuts, list | tuple) and not cuts:
            return self.drop(name)
        return self._edit(
            lambda now: {"bins": {name: columns.lines_of(now, name).given_cuts(cuts)}}
        )

    def set_groups(self, name: str, groups: Any) -> Change:
        """From typed text, or from lists of levels in which None is missing."""
        return self._edit(
            lambda now: {"bins": {name: columns.lines_of(now, name).given_groups(groups)}}
        )

    def set_missing(self, name: str, line: int | None) -> Change:
        """Put missing values on one of the column's lines, counted from 0, or on their own."""
        return self._edit(
            lambda now: {"bins": {name: columns.lines_of(now, name).with_missing(line)}}
        )

    def set_direction(self, name: str, way: str | None) -> Change:
        """Hold a column's risk to ``"rising"``, ``"falling"``, ``"peak"`` or ``"valley"``."""
        return self.edit(monotone={name: way or None})

    def pin(self, line: int, points: Any) -> Change:
        """Set a line's points by hand."""
        return self.edit(points={line: points})

    def unpin(self, line: int) -> Change:
        """Free a line's points, which the next fit may change."""
        return self.edit(points={line: None})

    def add(self, name: str) -> Change:
        """Put a column in the model."""
        return self.edit(add=[name])

    def add_word(self, column: str, word: str) -> Change:
        """Give a word of free text, or two that follow each other, a line of its own."""
        source = column_named(self.model.schema, column)
        return self.add(words.typed_word(source, word).name)

    def drop(self, name: str) -> Change:
        """Take a column out."""
        return self.edit(drop=[name])

    def decision(self) -> views.DecisionView:
        """What each cut-off and tier does on the watched rows."""
        now = self._now()
        view = decisions.decision_view(now.model, held_sample(now.study, now.model))
        if metric_of(now.study, now.model) == "auc":
            return view
        return replace(view, note=f"No event was chosen, so this is of {view.event}. {view.note}")

    def set_threshold(self, risk: float) -> Change:
        """Predict the event from this risk on."""
        return self.edit(threshold=risk)

    def set_costs(self, missed_event: float | None, false_alarm: float | None) -> Change:
        """Decide by these costs, in place of any threshold. None for both removes them."""
        costs = missed_event, false_alarm
        return self._edit(lambda now: {"costs": decisions.cost_table(now.model, *costs)})

    def set_tiers(self, tiers: Mapping[str, float] | int) -> Change:
        """Name ranges of risk by their upper ends, or propose so many from the learning rows."""
        return self.edit(tiers=tiers)

    def example(self, index: int = 0) -> dict[str, str]:
        """One of the learning rows, as :meth:`case` takes it."""
        return decisions.example(self._now().begun.sample, index)

    def case(self, values: Mapping[str, Any]) -> views.Case:
        """The score, tier and reasons of one row. A blank or absent value is missing."""
        return decisions.case(self.model, values)

    def script(self) -> str:
        """A Python program that reads the table, splits it and rebuilds the model."""
        return leaving.session_script(self._now())

    def formats(self) -> tuple[views.Format, ...]:
        """What :meth:`download` can give."""
        return leaving.formats(self.model)

    def download(self, key: str) -> views.Download:
        """The model's file, its report, its script or an export, with a name for it."""
        return leaving.download(self._now(), key, self.report)

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write the report, with the split, the edits and how often the test set was opened."""
        check_writable(path, self.path)
        self.wait()
        now = self._now()
        final, openings = self._last_final(now), self._openings(now.state)
        leaving.write_report(now, self._scores(now, "watch"), final, openings, path)
