"""``alternatives``: from a table and a column of groups, to models with a smaller gap."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from clearwood.analysis.alternative_search import Recipe, Search, recipes
from clearwood.analysis.alternatives import Alternatives, measured, shortlisted
from clearwood.checks import announce
from clearwood.data.inner import inner_folds
from clearwood.data.sample import Sample
from clearwood.errors import ClearwoodError, listing
from clearwood.evaluation.candidates import Candidate
from clearwood.evaluation.wording import joined
from clearwood.io import Reading
from clearwood.learners.learner import generator, learn, unwrapped
from clearwood.learners.profiling import profiled
from clearwood.learners.settings import check_number
from clearwood.learners.sklearn_adapter import SklearnLearner, SklearnModel
from clearwood.metrics.impact import FEWEST_ROWS, comparable
from clearwood.models.file import save
from clearwood.models.model import Model
from clearwood.models.text import name_text, percent_text
from clearwood.validation.groups import as_groups
from clearwood.validation.proxies import find_proxies, with_use
from clearwood.validation.scoring import Coded
from clearwood.workflow.learners import make_candidate
from clearwood.workflow.options import EstimateOptions, LearnOptions, TableOptions, flag, grouped
from clearwood.workflow.reading import column_or_values, read_rows
from clearwood.workflow.remarks import note, watching, write_report
from clearwood.workflow.training import TrainingData, read_training, with_declarations
from clearwood.writing import check_writable

_PARTS = 3  # one of which is held out
_LEAST_SHARE = 0.05  # a model that flags or accepts fewer rows than this shows no gap


def alternatives(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    by: Any,
    tolerance: float = 0.02,
    accept: float | None = None,
    output: Any = None,
    report: Any = None,
    **options: Any,
) -> Alternatives:
    """Search for readable models that rank almost as well, with a smaller gap between groups.

    Two thirds of the rows fit and choose the models, and the rest measure them. All accept the
    same share of rows, so none can close the gap by accepting everyone. No alternative reads
    `by`, though the search looks at it. The result shows compliance with no law.

    Parameters
    ----------
    estimator : estimator or str
        The original: a Clearwood or scikit-learn classifier, a pipeline, or a learner's name. A
        copy is fitted without `by`, unless it cannot do without.
    X : path or data frame
        The table.
    y : str or array-like of shape (n_rows,)
        The column to predict, or each row's class.
    by : str or array-like of shape (n_rows,)
        The column of `X` that holds the groups, or its values.
    tolerance : float, default=0.02
        The AUC that an alternative may lose.
    accept : float, default=None
        The share of rows that get the favourable decision. None takes the original's or, if that
        is nearly all or none, flags as many rows as have the event.
    output : path, default=None
        Where to save the best alternative, if one is better beyond chance.
    report : path, default=None
        Where to write a report: HTML, or an ``.xlsx`` workbook.
    **options : dict
        The options of :func:`fit` for reading and learning. ``positive`` is the class that is
        unfavourable to be given, such as a default.

    Returns
    -------
    Alternatives
        Its ``table`` has the original first, and ``models`` is in that order.

    References
    ----------
    Kamiran and Calders (2012). Data preprocessing techniques for classification without
    discrimination. Knowledge and Information Systems 33.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> import clearwood as cw
    >>> rng = np.random.default_rng(0)
    >>> group, debt, noise = rng.integers(2, size=8000), *rng.normal(size=(2, 8000))
    >>> X = pd.DataFrame({"group": group, "debt": debt, "area": 2 * group + noise})
    >>> y = 1.5 * debt + 0.7 * group + rng.logistic(size=8000) > 1
    >>> found = cw.alternatives(cw.ScorecardClassifier(), X, y, by="group")
    >>> list(found.proxies.index), bool(found.table["better"].any())
    (['area'], True)
    """
    check_number(flag("tolerance"), tolerance, 0, 0.5)
    if accept is not None:
        check_number(flag("accept"), accept, 0.01, 0.99)
    reading, learning = grouped(options, TableOptions, LearnOptions)
    reading = with_declarations(reading, [estimator])
    check_writable(output, X)
    check_writable(report, X, output)
    with watching(reading) as warned:
        rows = read_rows(X, reading, y, own_target=True)
        if (column := column_or_values(rows.frame, by, "by")) is None:
            raise ClearwoodError(f"Name the column that holds the groups with {flag('by')}.")
        if (name := str(column.name or "group")) == rows.target and isinstance(by, str):
            raise ClearwoodError(
                f"{flag('by')} names the target, {name!r}. Give the groups' column."
            )

        def read(*ignored: str) -> TrainingData:
            own = replace(reading, ignore=(*reading.ignore, *ignored))
            return read_training(X, y, own, EstimateOptions(), rows=rows)

        hidden = _group_columns(rows, column)
        training = read(*hidden)
        announce(each for each in training.findings if each.severity == "serious")
        groups = as_groups(Coded(*pd.factorize(column)), name)
        own, held = _parts(training.sample, groups, name, learning.seed)
        candidate, seen = make_candidate(estimator, learning, training.schema), (own, held)
        try:
            original = _original(candidate, own)
        except ClearwoodError:
            if not hidden or not isinstance(unwrapped(candidate.learner), SklearnLearner):
                raise
            table = read().sample.table  # a step of a pipeline names the column
            seen = replace(own, table=table), replace(held, table=table)
            original = _original(candidate, seen[0])
        terms = name, hidden, tolerance, accept, learning
        result = _searched(candidate, original, seen, (own, held), groups, *terms)
    if output and result.best:
        save(result.best, output)
    if output:
        note(f"\nSaved to {output}." if result.best else "\nNone is better, so none was saved.")
    write_report(result, report, training.notes, warned)
    return result


def _group_columns(rows: Reading, groups: Any) -> list[str]:
    """The column of the groups, and any that has the same groups under another name or coding."""
    codes = pd.factorize(groups, use_na_sentinel=False)[0]
    return [
        name
        for name, cells in rows.frame.drop(columns=rows.target or [], errors="ignore").items()
        if name == str(groups.name)
        or np.array_equal(pd.factorize(cells, use_na_sentinel=False)[0], codes)
    ]


def _parts(sample: Sample, groups: Coded, name: str, seed: Any) -> tuple[Sample, Sample]:
    """The rows of the search, and those that are held out."""
    parts = next(inner_folds(sample, _PARTS, generator(seed)), None)
    if parts is None or any(np.count_nonzero(part.class_totals) < 2 for part in parts):
        raise ClearwoodError(
            f"There are too few rows of two classes of {sample.schema.target!r} to search on some "
            "and measure on others. Give more rows."
        )
    if len(found := np.unique(groups.codes[parts[1].rows])) < 2:
        raise ClearwoodError(
            f"The rows that are held out all have {groups.values[found[0]]!r} for {name!r}, so "
            "there is no gap to measure. Give more rows of another group."
        )
    return parts


def _original(candidate: Candidate, sample: Sample) -> Model:
    if candidate.prefitted:
        raise ClearwoodError(
            f"{candidate.name} is fitted for good, perhaps to the rows that would be held out. "
            "Give the estimator inside it, of which a copy is fitted."
        )
    return learn(candidate.learner, sample, generator(candidate.random_state))


def _searched(
    candidate: Candidate,
    original: Model,
    seen: tuple[Sample, Sample],
    parts: tuple[Sample, Sample],
    groups: Coded,
    name: str,
    hidden: list[str],
    tolerance: float,
    accept: float | None,
    learning: LearnOptions,
) -> Alternatives:
    """``seen`` are the same ``parts`` of the rows, in the columns that the original reads."""
    (own, held), schema, notes = parts, parts[0].schema, []
    positive = original.positive_class
    if candidate.positive is not None:
        positive = schema.class_code(candidate.positive, flag("positive"))
    original = replace(original, named_positive=positive)
    counted = held.weights if held.table.cases is not None else None
    cases = np.bincount(groups.codes[held.rows], counted, len(groups.values)).astype(np.float64)
    search = Search(groups.codes, comparable(cases), positive, learning.seed)
    present = np.bincount(groups.codes, minlength=len(cases)) > 0
    if small := [groups.values[at] for at in np.flatnonzero(present & ~search.standards)]:
        notes.append(
            f"The ratio leaves out {listing(small, 5)}, with under {FEWEST_ROWS} held-out rows."
        )
    if seen[0] is not own:
        notes.append(f"The original cannot be fitted without {name_text(name)}, so it reads that.")
    elif hidden:
        notes.append(f"The original is fitted without {joined([*map(name_text, hidden)])} too.")

    # All are measured at one share of favourable decisions.
    decided = original.decisions(seen[1].table, held.rows)
    share = float(np.average(decided != positive, weights=held.weights))
    if accept is None and not _LEAST_SHARE <= share <= 1 - _LEAST_SHARE:
        accept = 1 - float(own.class_totals[positive] / own.class_totals.sum())
        notes.append(
            f"As it is, the original accepts {percent_text(share)} of the rows. So each threshold "
            f"aims to flag as many as have the event; {flag('accept')} sets another share."
        )
    if accept is not None:
        original, _ = search.accepting(original, seen[1], accept, most_above=1)
        decided = original.decisions(seen[1].table, held.rows)
        share = float(np.average(decided != positive, weights=held.weights))

    read = {each.column.name for each in original.reader.inputs}
    proxies = with_use(find_proxies(own, groups.codes[own.rows], groups.values), read)
    is_ours = not isinstance(original, SklearnModel)
    suspects = list(proxies.sort_values("used", ascending=False, kind="stable").index)
    label, learner = schema.classes[positive], candidate.learner
    kind = "auto" if original.choice else original.kind  # which is too slow to fit so often
    ways = list(recipes(learner if is_ours else None, kind, label, suspects))
    first = Recipe("original", learner, table=seen[0].table)
    tried = search.trials([first, *ways], own, share, learning.n_jobs)
    found = shortlisted(search, ways, tried, parts, share, tolerance)
    outputs = [original.classify(seen[1].table, held.rows)]
    outputs += [model.classify(held.table, held.rows) for model in found.values()]
    models = {"original": profiled(original, seen[0]) if is_ours else original, **found}
    if any("reweighted" in each for each in found):
        notes.append(
            f"A reweighted model learned from rows that were weighted by {name_text(name)} and "
            "outcome: by 1, the groups' event rates are even. Ask whether you may use it so."
        )
    return Alternatives(
        table=measured(search, models, outputs, held, tolerance),
        models=list(models.values()),
        proxies=proxies,
        tried=tried,
        held_out=held.rows,
        by=name,
        positive=label,
        tolerance=tolerance,
        notes=tuple(notes),
    )
