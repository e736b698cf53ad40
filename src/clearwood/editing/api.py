"""The public function, which does the edits in their order and records the call.

A new kind of edit is an argument of ``edit`` and a line of ``_STEPS``. It is then recorded, saved
and replayed like the rest.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from clearwood.editing.cards import check_pins_kept, set_points, shape_card
from clearwood.editing.decisions import (
    set_base_rate,
    set_calibration,
    set_costs,
    set_reason_texts,
    set_threshold,
    set_tiers,
    tune_threshold,
)
from clearwood.editing.effects import measured
from clearwood.editing.profiles import reprofiled
from clearwood.editing.rows import GivenRows, rows_wanted
from clearwood.editing.trees import edit_tree, recount_tree
from clearwood.editing.unknown import set_unknown
from clearwood.editing.words import with_named_words, with_words_settled
from clearwood.errors import ClearwoodError, option
from clearwood.learners.settings import check_flag
from clearwood.models.binned.model import BinnedModel
from clearwood.models.edit_context import edit_context
from clearwood.models.history import EditRecord, recorded
from clearwood.models.model import Model, as_model

# A step runs if any of its arguments is given, and takes the model, the rows and those arguments.
# Those that name lines come first, while the numbers hold. The decision is next, since a subtree
# is grown to serve it. Tuning and tiers need the final risks.
_STEPS: dict[Callable[..., Model], tuple[str, ...]] = {
    set_reason_texts: ("reason_texts",),
    set_points: ("points",),
    set_costs: ("costs",),
    set_threshold: ("positive", "threshold"),
    set_unknown: ("unknown",),
    edit_tree: ("prune", "split", "grow", "decide", "max_leaf_nodes"),
    shape_card: ("bins", "add", "drop", "monotone"),
    set_calibration: ("calibrate",),
    set_base_rate: ("base_rate",),
    tune_threshold: ("threshold",),
    set_tiers: ("tiers",),
}
_ARGUMENTS = tuple(dict.fromkeys(name for names in _STEPS.values() for name in names))


def edit(
    model: Any,
    X: Any = None,
    y: Any = None,
    *,
    bins: Mapping[Any, Iterable[Any]] | None = None,
    add: Iterable[Any] | None = None,
    drop: Iterable[Any] | None = None,
    monotone: Mapping[Any, str | None] | None = None,
    points: Mapping[int, Any] | None = None,
    prune: int | Iterable[int] | None = None,
    split: Mapping[int, tuple[Any, ...]] | None = None,
    grow: int | Iterable[int] | None = None,
    decide: Mapping[int, Any] | None = None,
    threshold: float | str | None = None,
    costs: Mapping[Any, Any] | None = None,
    positive: Any = None,
    max_leaf_nodes: int | None = None,
    unknown: str | None = None,
    base_rate: float | None = None,
    calibrate: bool = False,
    tiers: Mapping[Any, float] | int | None = None,
    reason_texts: Mapping[Any, Any] | None = None,
    sample_weight: Any = None,
    weight_kind: str = "auto",
    measure: bool = True,
) -> Model:
    """Change a scorecard or a tree by hand, or the risks and decisions of any model.

    A line's number is its row in ``model.card``, and a node's is as ``model.describe(nodes=True)``
    prints it. All the numbers in one call are those of the model given. An edit that comes with
    rows records what it cost or gained, on rows that it did not learn from.

    Parameters
    ----------
    model : Model or fitted estimator
        What to start from. It stays as it was.
    X : data frame, list of rows or array, default=None
        Rows for the edits that learn, and to measure any edit on. Given with no edit, they are what
        a tree takes all its counts from, or what a scorecard's points are fitted to again.
    y : array-like of shape (n_rows,), default=None
        Each row's class.
    bins : dict, default=None
        By column of a scorecard or additive model, its new lines: the upper ends, ``[30, 50]``, or
        groups of levels, ``[["own"], ["rent", None]]``. None stands in the line that takes missing
        values. Other columns keep their lines, and all points that are not pinned are fitted again.
    add : list of str, default=None
        Columns to put in the card. Their lines are learned, unless ``bins`` gives them. A word
        of free text is named as it prints: ``'message has "free"'``.
    drop : list of str, default=None
        Columns or words to take out of the card.
    monotone : dict, default=None
        By column of a scorecard or additive model, the direction that its risk is to keep:
        ``"rising"``, ``"falling"``, ``"peak"`` or ``"valley"``. None frees the column again.
    points : dict, default=None
        By line, the points that it is to have, now and after later edits. None frees them again.
    prune : list of int, default=None
        Nodes to make leaves.
    split : dict, default=None
        By node, a test that replaces what was below it with leaves: ``("income", 30000)`` for
        ``income <= 30000``, on a number, date or ordinal level; ``("purpose", ["car", "tv"])``; or
        ``("income", None)`` to set missing values apart. For more than two branches, give cuts or
        groups as for ``bins``: ``("income", [20000, 50000])``. A third item, ``"left"`` or
        ``"right"``, sends missing values down the first branch or the last. Free text is split
        on a word: ``("message", "free")``.
    grow : list of int, default=None
        Nodes at which a compact tree is learned, in place of what was below, within the limits
        and directions of the fit. At a node that is also split, one is learned in each branch.
    decide : dict, default=None
        By leaf, the class that it is to predict whatever its probabilities, which stay as they are.
        None in place of a class frees the leaf again.
    threshold : float or str, default=None
        The probability from which the positive class is predicted; or a metric or target, as
        :class:`ThresholdClassifier` takes them, to tune it for on the rows given.
    costs : dict, default=None
        ``{class: cost}`` or ``{actual: {predicted: cost}}``, in place of the model's costs and
        threshold. With ``{}`` it predicts the likeliest class.
    positive : label, default=None
        The class whose risk is meant, and that the threshold is for. None keeps the model's own.
    max_leaf_nodes : int, default=None
        The most leaves in each subtree that ``grow`` learns. None lets it choose.
    unknown : {"average", "riskiest", "refuse"}, default=None
        What a tree, scorecard or additive model gives a value that training never saw.
    base_rate : float, default=None
        The population's share of the positive class, where the sample's was another. Every row's
        odds are multiplied alike, so the ranking stays.
    calibrate : bool, default=False
        Fits the level and the slope of the log odds to the rows given, which should be newer ones.
    tiers : dict or int, default=None
        Names for ranges of risk, each with its upper end: ``{"approve": 0.05, "decline": 1}``. A
        number proposes that many from the rows given, and ``{}`` removes them.
    reason_texts : dict, default=None
        By column, or by line, the code and wording of its reason: ``("R07", "Debt is high")``.
        None keeps it out of the reasons.
    sample_weight : array-like of shape (n_rows,), default=None
        The rows' weights. None takes the column of ``X`` that weighted the fit, if it was weighted.
    weight_kind : {"auto", "counts", "sampling"}, default="auto"
        How the weights are read. ``"auto"`` reads them as the fit read its own.
    measure : bool, default=True
        Whether to measure the edit on the rows given. Without that, it is quicker.

    Returns
    -------
    Model
        A new model, whose ``edits`` say what was done. ``history[-1].effect`` is what this call
        cost or gained; it is None without rows, or with too few of a class.

    Examples
    --------
    >>> import pandas as pd
    >>> import clearwood as cw
    >>> X, y = pd.DataFrame({"age": [20, 30, 50, 60]}), ["no", "no", "yes", "yes"]
    >>> tree = cw.edit(cw.TreeClassifier().fit(X, y), X, y, split={0: ("age", 55)})
    >>> tree.edits
    ('Split the root at age <= 55.',)
    >>> cw.edit(tree, threshold=0.3).predict([{"age": 25}]).tolist()
    ['yes']
    >>> penguins = cw.read_table("examples/penguins.csv").dropna()
    >>> X, y = penguins[["body_mass_g", "bill_depth_mm"]], penguins["sex"]
    >>> card = cw.edit(cw.ScorecardClassifier().fit(X, y), X, y, drop=["bill_depth_mm"])
    >>> effect = card.history[-1].effect
    >>> effect.metric, effect.after < effect.before, effect.beyond_chance
    ('auc', True, True)
    """
    given = dict(locals())
    check_flag("calibrate", calibrate)
    check_flag("measure", measure)
    given["calibrate"] = bool(calibrate) or None
    arguments = {name: _listed(given[name]) for name in _ARGUMENTS if given[name] is not None}
    model = as_model(model)
    rows = GivenRows(model, X, y, sample_weight, weight_kind)
    if not arguments and X is None:
        usual = ("bins", "add", "drop", "points", "prune", "split", "grow", "decide", "tiers")
        raise ClearwoodError(
            f"No edit was asked for. Give one, such as {', '.join(map(option, usual))}, "
            f"{option('threshold')} or {option('costs', flag='--cost')}, or rows to count again."
        )
    wide, named = with_named_words(model, rows, arguments)
    if rows.sample is not None or wide is not model:
        rows = GivenRows(wide, X, y, sample_weight, weight_kind)
    edited, learned_from = _applied(wide, rows, named), rows.sample
    if points:
        check_pins_kept(model, edited, points)
    sentences = edited.edits[len(model.edits) :]
    effect = measured(wide, edited, rows, named, _applied) if sentences and measure else None
    edited = with_words_settled(model, wide, edited, learned_from)
    edited = reprofiled(model, edited, rows, arguments) if sentences else edited
    context = edit_context(model, arguments, learned_from)
    if (learned_from is not None or effect) and weight_kind != "auto":
        arguments["weight_kind"] = weight_kind
    if rows.given and not measure:
        arguments["measure"] = False
    record = EditRecord(sentences, recorded(arguments), learned_from is not None, effect, context)
    return replace(edited, history=(*model.history, record))


def _listed(value: Any) -> Any:
    """An iterator can be read only once, and an argument is read again for each fold."""
    if isinstance(value, Mapping):
        return {key: _listed(item) for key, item in value.items()}
    return list(value) if isinstance(value, Iterator) else value


def _applied(model: Model, rows: GivenRows, arguments: Mapping[str, Any]) -> Model:
    if not arguments and isinstance(model, BinnedModel):
        return shape_card(model, rows, None, None, None, None)
    if not arguments:
        return recount_tree(model, rows)
    for step, names in _STEPS.items():
        if any(name in arguments for name in names):
            model = step(model, rows, *map(arguments.get, names))
    return model


def replay(
    history: Iterable[EditRecord],
    model: Any,
    X: Any = None,
    y: Any = None,
    sample_weight: Any = None,
) -> Model:
    """Make the edits in one model's history again, on another. All that used rows use these."""
    edited = as_model(model)
    for record in history:
        if record.arguments is None:
            raise ClearwoodError(
                f"The edit {' '.join(record.sentences)!r} was saved by an earlier Clearwood, as a "
                "sentence alone, and cannot be repeated. Make it again with edit."
            )
        if record.used_rows and X is None:
            raise rows_wanted(f"Repeating the edit {' '.join(record.sentences)!r}")
        rows = {"X": X, "y": y, "sample_weight": sample_weight} if record.had_rows else {}
        edited = edit(edited, **rows, **record.arguments)
    return edited
