"""``distil``: a readable copy of any model, and how faithful it is."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import expit

from clearwood import checks
from clearwood.analysis.copies import Teaching
from clearwood.analysis.fidelity import fidelity, on_outcomes
from clearwood.arrays import Floats, Ints
from clearwood.data.frames import as_input
from clearwood.data.sample import Sample
from clearwood.data.schema import Kind, Schema
from clearwood.data.table import UNLABELLED, Table
from clearwood.documents import Document, Tile, plain
from clearwood.editing.rates import logistic_fit
from clearwood.errors import ClearwoodError, counted, warn
from clearwood.evaluation.candidates import Candidate
from clearwood.evaluation.datasets import Dataset
from clearwood.evaluation.plan import choose_plan
from clearwood.io import Reading
from clearwood.learners.learner import generator
from clearwood.learners.profiling import profiled
from clearwood.metrics import METRICS
from clearwood.models.file import save
from clearwood.models.history import FitRecord
from clearwood.models.model import Model
from clearwood.models.text import name_text
from clearwood.scorers import External, ScoreColumn, as_scorer, labels_for
from clearwood.scorers.classifier import Classifier, estimator_name
from clearwood.scorers.column import read_scores
from clearwood.workflow.fitting import Fit
from clearwood.workflow.learners import make_candidate
from clearwood.workflow.options import LearnOptions, TableOptions, flag, grouped, is_path
from clearwood.workflow.reading import (
    column_named,
    column_or_values,
    encode_rows,
    in_time_order,
    read_rows,
)
from clearwood.workflow.remarks import note, watching, write_report
from clearwood.workflow.training import with_declarations
from clearwood.workflow.validating import opened_scorer
from clearwood.writing import check_writable

_EVENT = Schema((), ("no", "yes"), (0, 1), "event")  # what a score with no outcomes is the risk of


def distil(
    teacher: Any,
    X: Any,
    y: Any = None,
    *,
    learner: Any = "auto",
    scale: str | None = None,
    direction: str | None = None,
    groups: Any = None,
    time: Any = None,
    output: Any = None,
    report: Any = None,
    **options: Any,
) -> "Distillation":
    """Make a readable copy of any model, and measure how closely it follows on other rows.

    The copy learns the teacher's probabilities, so it needs no outcomes. ``fit`` does the same when
    it is given a ``teacher``.

    Parameters
    ----------
    teacher : fitted classifier, Model, path or str
        Anything with ``predict_proba``, a saved Clearwood model, or the name of a column of scores.
    X : path or data frame
        Rows like those that the teacher scores. The copy uses only the columns that the teacher is
        given or, for a column of scores, all the others.
    y : str or array-like of shape (n_rows,), default=None
        The outcomes, where they are known. They show what the copy costs, and put points on the
        scale of risks. The copy does not learn from them otherwise.
    learner : str or estimator, default="auto"
        ``"auto"`` takes the card or the tree of one page that follows the teacher best. Those two
        and ``"additive"`` learn probabilities. Any other learner learns the teacher's decisions.
    scale, direction : str, default=None
        How a column of scores is read, as in :func:`validate`.
    groups, time : str or array-like of shape (n_rows,), default=None
        As in :func:`fit`: which rows stay together, or come last, when some are held out.
    output, report : path, default=None
        Where to save the copy, and where to write a report.
    **options : dict
        The other options of :func:`fit`.

    Returns
    -------
    Distillation
        The copy and its ``fidelity``. It serves wherever a model does.

    Raises
    ------
    ClearwoodError
        If the teacher fails on the rows, or gives points and there are no outcomes.

    References
    ----------
    Buciluă, C., Caruana, R. and Niculescu-Mizil, A. (2006). Model compression. KDD.

    Examples
    --------
    >>> import clearwood as cw
    >>> frame = cw.read_table("examples/penguins.csv")
    >>> X, y = frame.drop(columns="species"), frame["species"]
    >>> copy = cw.distil(cw.RandomForestClassifier().fit(X, y), X, learner="scorecard")
    >>> copy.model.size <= 40, copy.fidelity["agreement"] > 0.9
    (True, True)
    """
    reading, learning = grouped(options, TableOptions, LearnOptions)
    reading = with_declarations(reading, [learner])
    check_writable(output, X, teacher)
    check_writable(report, X, teacher, output)
    with watching(reading) as warned:
        teacher = opened_scorer(teacher, X)
        own = teacher.schema if isinstance(teacher, Model) else None
        rows = read_rows(X, reading, y, own)
        frame, target = (
            rows.frame,
            rows.target and column_named(rows.target, [*rows.frame], "target"),
        )
        outcomes = frame[target] if target else None
        roles = [name for name in (groups, time, reading.weight) if isinstance(name, str)]
        inputs = frame.drop(columns=target or []) if is_path(X) or isinstance(teacher, str) else X
        how = {"positive": learning.positive, "scale": scale, "direction": direction}
        like = _EVENT if outcomes is None and learning.positive is None else None
        scorer = as_scorer(teacher, inputs, outcomes, roles=roles, like=like, **how)
        for text in scorer.notes * isinstance(scorer, External):
            note(text)
        labels = None if outcomes is None else labels_for(scorer, outcomes, len(frame))
        table = _encoded(scorer, replace(rows, target=target), reading, roles)
        if not is_path(X) and as_input(X)[1] is None:
            table = replace(table, schema=replace(table.schema, named=False))
        teaching = _teaching(scorer, inputs, table, labels)

        if (
            learning.positive is None
            and len(scorer.classes) == 2
            and (target or not isinstance(scorer, Classifier))
        ):
            learning = replace(learning, positive=scorer.schema.classes[scorer.positive_class])
        candidate = make_candidate(learner, learning, teaching.table.schema)
        sample = Sample.of(teaching.table)
        model = profiled(_copied(teaching, scorer, candidate, sample), teaching.soft(sample))
        times = in_time_order(column_or_values(frame, time, "time"), reading)
        split = {"groups": column_or_values(frame, groups, "groups"), "random_state": learning.seed}
        plan = choose_plan(Dataset(teaching.table, None, time=times), sample, "holdout", split)
        [fold] = plan.folds
        training = Sample.of(teaching.table, fold.training_rows(len(table)))
        held = Sample.of(teaching.table, fold.test)
        with warnings.catch_warnings(action="ignore"):  # the whole copy has given them
            first = _copied(teaching, scorer, candidate, training)
        first = replace(first, named_positive=model.positive_class)

    result = Distillation(
        model=model,
        evaluation=None,
        findings=(),
        learner=candidate.name,
        fidelity=fidelity(first, teaching, held),
        outcomes=None if labels is None else on_outcomes(first, teaching, held, labels),
    )
    if output:
        save(model, output)
        note(f"\nSaved to {output}.")
    write_report(result, report, rows.notes, warned)
    return result


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Distillation(Fit):
    """What :func:`distil` gives. It serves wherever a model does.

    Its figures are of a third of the rows, for a copy that was made from the others alone.

    Attributes
    ----------
    model : Model
        The copy, made from all the rows. Its event rates are the teacher's mean risks.
    fidelity : dict
        ``agreement``, the share of rows on which the two decide alike; ``rank_correlation``,
        Spearman's between their risks (with several classes, the mean over those);
        ``mean_difference`` between their risks; ``constant_agreement``, which the teacher's
        commonest decision would reach; and the number of ``rows``.
    outcomes : dict or None
        Where outcomes were given. By metric: the ``copy``'s and the ``teacher``'s score, and the
        copy's ``advantage`` with its 95% ``interval``.

    Examples
    --------
    >>> import pandas as pd
    >>> import clearwood as cw
    >>> rows = pd.DataFrame({"debt": [10, 20, 50] * 50, "risk": [0.1, 0.1, 0.7] * 50})
    >>> cw.distil("risk", rows).fidelity["agreement"]
    1.0
    """

    fidelity: Mapping[str, float]
    outcomes: Mapping[str, Mapping[str, Any]] | None

    def document(self) -> Document:
        document, found = super().document(), self.fidelity
        tiles = [Tile("Agreement", f"{found['agreement']:.1%}", "with the teacher's decisions")]
        verdict = [
            f"On {counted(int(found['rows']), 'held-out row')}, the copy decided as the teacher "
            f"did for {found['agreement']:.1%}, against {found['constant_agreement']:.1%} for "
            "always giving the teacher's commonest decision.",
            f"Their risks were {100 * found['mean_difference']:.1f} points apart on average.",
        ]
        if not math.isnan(correlation := found["rank_correlation"]):
            tiles.append(Tile("Rank correlation", f"{correlation:.3f}", "with the teacher's risks"))
            verdict[-1] = f"{verdict[-1][:-1]}, with a rank correlation of {correlation:.3f}."
        verdict += [_outcome_text(name, own) for name, own in (self.outcomes or {}).items()]
        if self.outcomes:
            verdict.append("If the teacher learned from these rows, they flatter both.")
        else:
            verdict.append("No outcome was checked, so the copy is only as good as its teacher.")
        sections = [section for section in document.sections if section.name != "estimate"]
        return replace(document, sections=sections, verdict=verdict, tiles=tiles, caveat=())

    def to_dict(self) -> dict[str, Any]:
        own = {"fidelity": dict(self.fidelity), "outcomes": self.outcomes}
        return super().to_dict() | dict(plain(own))

    def __repr__(self) -> str:
        return f"<Distillation: {self.model.summary}>"


def _encoded(scorer: Model, rows: Reading, options: TableOptions, roles: list[str]) -> Table:
    """The columns that the copy may use. Its classes are yet to be set."""
    if isinstance(scorer, ScoreColumn):
        unseen = [scorer.name]
    else:
        given = scorer.inputs if isinstance(scorer, Classifier) else scorer.schema.input_names
        unseen = [name for name in rows.frame if name not in given]
        unseen = unseen if len(unseen) < rows.frame.shape[1] else []  # it goes by position
    if not isinstance(scorer, External):
        columns = [column for column in scorer.schema.columns if column.name in rows.frame]
        nominal = (column.name for column in columns if column.kind is Kind.NOMINAL)
        ordinal = {c.name: c.levels for c in columns if c.kind is Kind.ORDINAL}
        options = replace(
            options,
            categorical=(*options.categorical, *nominal),
            ordinal={**ordinal, **options.ordinal},
        )
    reserved = [*unseen, *roles, rows.target]
    if rows.target and rows.frame[rows.target].hasnans:  # rows with no outcome teach as well
        rows = replace(rows, target=None)
    table = encode_rows(rows, options, *reserved, check_text=False)
    table, findings = checks.checked(table, has_target=False)
    checks.announce(findings)
    return table


def _teaching(scorer: Model, X: Any, table: Table, outcomes: Ints | None) -> Teaching:
    probabilities = scorer.predict_proba(X)
    scored = ~np.isnan(probabilities[:, 0])
    if blanks := int((~scored).sum()):
        warn(f"Left out {counted(blanks, 'row')} with no score.")
    if isinstance(scorer, ScoreColumn) and scorer.scale == "points":
        risks = _calibrated(scorer, read_scores(X, scorer.name), table, outcomes)
        probabilities = np.where(np.arange(2) == scorer.positive_class, risks, 1 - risks)
    own = scorer.schema
    schema = replace(
        table.schema, classes=own.classes, precedence=own.precedence, target=own.target
    )
    labels = np.where(scored, scorer.decide(probabilities), UNLABELLED).astype(np.int32)
    return Teaching(replace(table, schema=schema, labels=labels), probabilities)


def _calibrated(scorer: ScoreColumn, points: Floats, table: Table, outcomes: Ints | None) -> Floats:
    """A column of risks whose log odds are a straight line in the points."""
    if outcomes is None:
        raise ClearwoodError(
            f"The column {scorer.name!r} holds points, which do not say how high a risk is. Name "
            f"the outcome with {flag('target')}, or give a column of risks. If it holds "
            f"percentages, say so with {flag('scale')} percent."
        )
    known = (outcomes != UNLABELLED) & ~np.isnan(points)
    weights = np.ones(len(points)) if table.weights is None else table.weights
    scores, events = (points - scorer.centre) / scorer.width, outcomes == scorer.positive_class
    shares = weights[known] / weights[known].sum()
    level, slope = logistic_fit(scores[known], events[known], shares, has_slope=True)
    return np.asarray(expit(level + slope * scores)[:, None])


def _copied(teaching: Teaching, scorer: Model, candidate: Candidate, sample: Sample) -> Model:
    """Unless the options say how it decides, it decides as the teacher does."""
    model = teaching.copy(candidate.learner, sample, generator(candidate.random_state))
    if candidate.costs is None and not candidate.has_threshold:
        model = replace(model, decision=scorer.decision)
    if candidate.positive is not None:
        code = model.schema.class_code(candidate.positive, flag("positive"))
        model = replace(model, named_positive=code)
    name = estimator_name(scorer.estimator) if isinstance(scorer, Classifier) else "another model"
    if isinstance(scorer, ScoreColumn):
        name = f"the column {name_text(scorer.name)}"
    origin = f"It is a copy of {name}: its counts of classes are those that the teacher expects."
    return replace(model, notes=(origin, *model.notes), fitted_by=FitRecord("distil", {}))


def _outcome_text(name: str, found: Mapping[str, Any]) -> str:
    metric, (low, high) = METRICS[name], found["interval"]
    way = "better" if low > 0 else "worse" if high < 0 else None
    verdict = f"{way} beyond chance" if way else "a difference that chance could explain"
    ours, theirs = (metric.text(found[whose]) for whose in ("copy", "teacher"))
    return (
        f"On their outcomes its {metric.title} was {ours}, and the teacher's {theirs}: {verdict}."
    )
