"""An estimator's whole docstring, from what it says itself and what it shares with others."""

import inspect
import re

# Parameters that mean the same in several estimators. An estimator's own entry comes first.
_SHARED = """
Parameters
----------
categorical_features : list of str or int
    Names or positions of numeric columns whose values are only names, such as postal codes.
ordinal_features : dict
    The levels of columns that have an order: ``{"size": ["small", "medium", "large"]}``.
text_features : list of str or int
    Names or positions of the columns of free text, whose words become conditions such as
    ``message has "free"``. None finds them, and ``[]`` says that there are none.
weight_kind : {"auto", "counts", "sampling"}
    How ``sample_weight`` is read. With ``"counts"`` a row of weight 3 is three rows, and with
    ``"sampling"`` only the ratios matter. ``"auto"`` takes small whole numbers, and whole numbers
    in a table whose equal rows were merged, for counts.
unknown : {"average", "riskiest", "refuse"}
    What a new level gets, or a blank in a column that had none in training: the average risk, the
    column's highest risk, or an error. New levels are pooled with rare ones, and a pool of 20 rows
    or more that is clearly riskier than average keeps its own risk in place of the average.
class_weight : "balanced" or dict
    ``{class: weight}``, or equal weight for every class. The total weight stays the same.
costs : dict
    ``{"bad": 5}`` says that getting a ``bad`` row wrong costs 5 and any other mistake 1.
    ``{actual: {predicted: cost}}`` prices single outcomes. The model is fitted for the costs,
    and ``predict`` gives the class of least expected cost.
random_state : int, Generator, RandomState or None
    Seeds every random choice, so that the same seed gives the same model.
positive : label or None
    The class whose risk is meant. ``None`` is, of two classes, the costlier to miss or else the one
    that means yes, and otherwise the rarest.
monotone : dict, "auto" or None
    ``{"debt": "rising", "income": "falling"}``: how the risk of ``positive`` may move as a numeric,
    ordinal or date column grows, whatever the other columns hold. ``"auto"``, for one column or
    for all, takes the direction from the data.
special_values : dict, list or None
    ``{"months": [-7, -8]}``: codes among a column's numbers. Each gets a bin of its own, outside
    the column's order. A plain list is for every numeric column. ``None`` finds such codes.
criterion : {"gini", "entropy", "gain_ratio", "error"}
    The measure by which the best test is chosen.
missing : {"learn", "blend"}
    ``"learn"`` sends a missing value down the branch that was best in training, and can test
    whether a value is missing. ``"blend"`` sends it down every branch with a share of its weight.
max_depth : int or None
    The most tests on the way to a leaf.
max_leaf_nodes : int or None
    The most leaves in a tree. The best splits are made first.
min_samples_leaf : float
    The fewest rows in a leaf; below 1, a share of all the rows.
ccp_alpha : float or None
    What a leaf costs in cost-complexity pruning, as a misclassification rate. ``None`` chooses it
    by cross-validation.
confidence : float
    For pessimistic pruning, up to 0.5. A lower value prunes more.
voting : {"soft", "hard"}
    ``"soft"`` averages the members' probabilities, and ``"hard"`` counts their predictions.
balanced : bool
    Give each member as many cases of every class as the rarest class has.
oob_score : bool
    Score each training row by the members that did not learn from it (out of bag).
n_jobs : int or None
    The number of threads; ``None`` is one, and -1 every core. The model is the same for any.
executor : Executor, distributed.Client or None
    Where to fit the members, in place of threads.
"""
_HEADING = re.compile(r"^(\w+)\n-{3,}\n", re.MULTILINE)
_ENTRY = re.compile(r"^(\w+) : (.*)((?:\n    .*)*)", re.MULTILINE)


def completed_docstring(estimator: type) -> str:
    """With every parameter and its default, and the attributes that the base classes list."""
    summary, own = _sections(estimator.__doc__)
    described = _entries(_sections(_SHARED)[1], "Parameters") | _entries(own, "Parameters")
    parameters = [
        f"{name} : {described[name][0]}, default={parameter.default!r}{described[name][1]}"
        for name, parameter in inspect.signature(estimator).parameters.items()
        if name in described  # python -OO strips docstrings
    ]
    attributes = [
        f"{name} : {kind}{text}"
        for base in reversed(estimator.__mro__)
        for name, (kind, text) in _entries(_sections(base.__doc__)[1], "Attributes").items()
    ]
    whole = {"Parameters": "\n".join(parameters), "Attributes": "\n".join(attributes)}
    whole |= {title: text for title, text in own.items() if title not in whole}
    headed = (f"{title}\n{'-' * len(title)}\n{text}" for title, text in whole.items())
    return "\n\n".join([summary, *headed])


def _sections(docstring: str | None) -> tuple[str, dict[str, str]]:
    summary, *parts = map(str.strip, _HEADING.split(inspect.cleandoc(docstring or "") + "\n"))
    return summary, dict(zip(parts[::2], parts[1::2], strict=True))


def _entries(sections: dict[str, str], title: str) -> dict[str, tuple[str, str]]:
    return {name: (kind, text) for name, kind, text in _ENTRY.findall(sections.get(title, ""))}
