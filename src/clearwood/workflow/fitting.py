"""``fit``: from a table to a model, with an estimate of how good it is."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from clearwood.checks import Finding, announce
from clearwood.data.sample import Sample
from clearwood.documents import Document, Result, plain, wrapped
from clearwood.errors import ClearwoodError, in_spelling, warn
from clearwood.evaluation import Evaluation, evaluate
from clearwood.evaluation.candidates import Candidate
from clearwood.evaluation.document import findings_json, model_document
from clearwood.evaluation.verdicts import rare_class
from clearwood.io.reading import release_memory
from clearwood.learners.names import DEFAULT, MOST_ROWS_TO_FOLD
from clearwood.models.file import save
from clearwood.models.model import Model
from clearwood.models.text import name_text, percent_text
from clearwood.parallel import meanwhile, on_threads
from clearwood.validation.estimates import with_estimate
from clearwood.workflow.advising import card_advice
from clearwood.workflow.cluster import cluster_client
from clearwood.workflow.compiling import compile_default_tree
from clearwood.workflow.learners import fit_record, learner_name, make_candidate
from clearwood.workflow.options import EstimateOptions, LearnOptions, TableOptions, flag, grouped
from clearwood.workflow.recording import fit_context, with_findings
from clearwood.workflow.remarks import note, note_findings, watching, write_report
from clearwood.workflow.training import (
    TrainingData,
    evaluation_arguments,
    option_settings,
    read_training,
    with_declarations,
)
from clearwood.writing import check_writable


def fit(
    data: Any,
    target: Any,
    *,
    learner: Any = None,
    teacher: Any = None,
    estimate: bool = True,
    method: str | None = None,
    repeats: int | None = None,
    groups: Any = None,
    time: Any = None,
    output: Any = None,
    report: Any = None,
    cluster: Any = None,
    on_model: Callable[[Model], object] | None = None,
    **options: Any,
) -> "Fit":
    """Learn a model from a table, and estimate how good it is, as ``clearwood fit`` does.

    Notes on how the table was read go to the logger ``"clearwood"``, and into the report.

    Parameters
    ----------
    data : path or data frame
        A table in any format that :func:`read_table` reads, or one that is in memory.
    target : str or array-like of shape (n_rows,)
        The column to predict, or each row's class. None takes the class of an ARFF or C4.5 file.
    learner : str or estimator, default=None
        A name or an estimator, which is not changed. ``"auto"`` gives the best model that fits on a
        page. None is the tree ``"compact"``, or ``"cart"`` on a cluster.
    teacher : str or fitted classifier, default=None
        A column of scores, or a model, to make a readable copy of. The result is that of
        :func:`distil`, whose ``scale`` and ``direction`` it takes. ``target`` may then be None.
    estimate : bool, default=True
        Whether to cross-validate the learner. Above 10,000 rows, a holdout is used.
    method : str, default=None
        Another way to make that estimate, as in :func:`evaluate`, such as ``"optimism"``.
    repeats : int, default=None
        As in :func:`evaluate`.
    groups : str or array-like of shape (n_rows,), default=None
        Rows that share this value, such as a patient, stay together in the estimate.
    time : str or array-like of shape (n_rows,), default=None
        The estimate trains on rows that are earlier by this, and tests on later ones.
    output : path, default=None
        Where to save the model: once when it is fitted, and again with its estimate.
    report : path, default=None
        Where to write a report: HTML, or an ``.xlsx`` workbook.
    cluster : str or Dask client, default=None
        Works on a cluster: ``"local"``, or a scheduler's address.
    on_model : callable, default=None
        Is called with the model as soon as it is fitted, before the estimate is made.
    **options : dict
        Any of the other parameters, by keyword. Each is a flag of the command.

    Other Parameters
    ----------------
    ignore, categorical : str or list of str
        Columns to leave out, and columns whose values are only names.
    text : str or list of str
        The columns of free text. By default they are found.
    ordinal : dict
        The levels of columns, in order: ``{"size": ["small", "large"]}``.
    missing : str, list of str or dict
        More spellings of a missing value. A dict gives them by column: ``{"pulse": [0]}``.
    encoding, delimiter, decimal, dates, skip, sheet : str or int
        How a file is read; see :func:`read_table`.
    silence : str or list of str
        Findings that you have looked into, as ``"check"`` or ``"check:column"``.
    weight : str or array-like of shape (n_rows,)
        Each row's count or sampling weight.
    weight_kind : {"auto", "counts", "sampling"}, default="auto"
        Which of those they are.
    set : dict
        Settings of the learner: ``{"max_depth": 4}``.
    max_leaves : int
        The most leaves in a tree; for ``"auto"``, the most leaves, lines or rules.
    min_leaf : float
        The fewest rows in a leaf or, below 1, their share of all.
    rising, falling : str or list of str
        The positive class's risk may only rise, or only fall, as these columns grow.
    monotone : "auto" or dict
        Holds every other ordered column to its own direction, or gives directions by column.
    unknown : {"average", "riskiest", "refuse"}, default="average"
        What a new level gets, or a blank in a column that had none.
    costs : dict
        ``{class: cost}`` or ``{actual: {predicted: cost}}``. It may be spelled ``cost``.
    positive : label
        The class that you are looking for.
    balance : {"over", "under", "smote"}
        Resamples the training rows.
    threshold : float or str
        A probability, a metric or a target, as :class:`ThresholdClassifier` takes them.
    random_state : int, default=0
        Fixes every random choice, in place of an estimator's own. It may be spelled ``seed``.
    n_jobs : int, default=-1
        Threads; -1 uses every core. It may be spelled ``jobs``.

    Returns
    -------
    Fit
        The model, its estimate and the findings. It serves wherever a model does.

    Examples
    --------
    >>> import clearwood as cw
    >>> fitted = cw.fit("examples/penguins.csv", "species", max_leaves=3, ignore="year")
    >>> fitted.model.size, fitted.evaluation.metrics["accuracy"] > 0.9
    (3, True)
    """
    if teacher is not None:
        from clearwood.workflow.distilling import distil

        for name, value in {"method": method, "repeats": repeats, "cluster": cluster}.items():
            if value is not None:
                raise ClearwoodError(
                    f"A copy is made in memory, and is measured on a holdout. Leave {flag(name)} "
                    f"or {flag('teacher')} out."
                )
        options |= {"groups": groups, "time": time, "output": output, "report": report}
        return distil(
            teacher, data, target, learner="auto" if learner is None else learner, **options
        )
    reading, learning = grouped(options, TableOptions, LearnOptions)
    reading, how = with_declarations(reading, [learner]), EstimateOptions(groups=groups, time=time)
    if (asked := method is not None or repeats is not None) and not estimate:
        raise ClearwoodError(
            f"{flag('method')} and {flag('repeats')} are for the estimate, which is turned off. "
            "Leave them out, or let it be made."
        )
    if cluster is not None and method not in (None, "holdout"):
        raise ClearwoodError(
            f"On a cluster, fit estimates by a holdout. Leave out {flag('method')}, and give it to "
            "evaluate, which shares the fits out."
        )
    check_writable(output, data)
    check_writable(report, data, output)
    with (
        watching(reading) as warned,
        cluster_client(cluster, learning.n_jobs) as client,
        on_threads(learning.n_jobs),
    ):
        # Read and encode. On a cluster, bagging shares out its members, and the rest the rows.
        if client is None or learner_name(learner) in ("bagging", "BaggingClassifier"):
            training = read_training(data, target, reading, how, client)
            release_memory()  # of the frame
        else:
            from clearwood.workflow import partitioned

            learner, learning = partitioned.choose_learner(learner, learning, how)
            training = partitioned.read_partitions(client, data, target, reading)

        is_default, learner = learner is None, DEFAULT if learner is None else learner
        candidate = make_candidate(learner, learning, training.schema)
        if candidate.name in (DEFAULT, "auto"):
            compile_default_tree(learning.n_jobs)
        is_small = client is None and len(training.sample.table) <= MOST_ROWS_TO_FOLD
        how = replace(how, method=method or ("cv" if is_small else "holdout"), repeats=repeats)
        estimating = partial(_estimate, training, candidate, learning, how, asked)
        # Parts of the default tree's fit keep only one thread busy, so its holdout runs beside it.
        is_early = (candidate.name, how.method, learning.balance) == (DEFAULT, "holdout", None)
        # Both would draw from a generator, in an order that the threads' timing sets.
        is_early &= isinstance(learning.seed, int | np.integer)
        rows = len(training.sample) if estimate and is_early and client is None else 0
        with meanwhile(estimating, rows, f"Evaluating {candidate.name}") as estimated:
            # Fit. The model is saved and shown at once, so that no end of the estimate can lose it.
            model = training.fit(candidate)
            if record := fit_record(learner, learning, reading, training.schema):
                context = fit_context(data, learner, learning, reading, training)
                model = replace(model, fitted_by=replace(record, context=context))
            if learning.positive is not None:  # so that it prints the risk that is estimated
                positive = model.schema.class_code(learning.positive, flag("positive"))
                model = replace(model, named_positive=positive)
            if output:
                save(model, output)
            if on_model:
                on_model(model)
            evaluation = estimated() if estimate else None

        # The model keeps the estimate, for validate to hold it to.
        findings = evaluation.findings if evaluation else training.findings
        announce(findings)
        unmeasured = model
        model = with_findings(with_estimate(model, evaluation) if evaluation else model, findings)
        if output and model is not unmeasured:
            save(model, output)
        advises = is_default and not asked
        advice = card_advice(training, learning, evaluation) if evaluation and advises else None

    result = Fit(
        model=model, evaluation=evaluation, findings=findings, learner=candidate.name, advice=advice
    )
    note_findings(findings)
    note_rare_class(training.sample, learning)
    if output:
        note(f"\nSaved to {output}.")
    write_report(result, report, training.notes, warned)
    return result


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Fit(Result):
    """What :func:`fit` gives. It serves wherever a model does, and has all of the model's members.

    Attributes
    ----------
    model : Model
        Learned from all the rows. It keeps its estimate.
    evaluation : Evaluation or None
        How the learner does on rows that it has not seen.
    findings : tuple of Finding
        What could mislead in the table.
    learner : str
        The learner's name.
    advice : str or None
        Where no learner was named: that a card would be clearly better than the tree, if it would.

    Examples
    --------
    >>> import clearwood as cw
    >>> fitted = cw.fit("examples/buys_computer.csv", "buys_computer", learner="id3")
    >>> fitted.classes.tolist(), fitted.to_dict()["learner"]
    (['no', 'yes'], 'id3')
    """

    model: Model
    evaluation: Evaluation | None
    findings: tuple[Finding, ...]
    learner: str
    advice: str | None = None

    def document(self) -> Document:
        document = model_document(self.model, self.evaluation)
        return replace(document, verdict=[*document.verdict, *filter(None, [self.advice])])

    def to_dict(self) -> dict[str, Any]:
        return {
            "learner": self.learner,
            **self.model.to_dict(),
            "estimate": self.evaluation and self.evaluation.to_dict(),
            "findings": plain(findings_json(self.findings)),
            "advice": self.advice,
        }

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "model":  # as pickle asks, before there is a model
            raise AttributeError(name)
        return getattr(self.model, name)

    def __repr__(self) -> str:
        return f"<Fit: {self.model.summary}>"


def _estimate(
    training: TrainingData,
    candidate: Candidate,
    learning: LearnOptions,
    how: EstimateOptions,
    asked: bool,
) -> Evaluation | None:
    """An estimate that cannot be made is an error only if the user ``asked`` for its method."""
    try:
        evaluation = evaluate(candidate, **evaluation_arguments(training, learning, how))
    except ClearwoodError as error:
        if asked:
            raise
        warn(f"The model has no estimate. {error}")
        return None
    evaluation.settings.update(option_settings(learning, how, learner=candidate.name))
    return evaluation


def note_rare_class(sample: Sample, options: LearnOptions) -> None:
    """What to try, where a class is rare and the options do nothing about it."""
    schema, settings, totals = sample.table.schema, options.settings, sample.class_totals
    remedies = [options.balance, options.threshold is not None, options.costs]
    remedies += [settings.get("balanced"), settings.get("class_weight")]
    named = settings.get("positive") if options.positive is None else options.positive
    positive = None if named is None else schema.class_code(named, flag("positive"))
    cases = np.bincount(sample.labels, sample.cases, len(totals))
    rare = rare_class(totals, np.asarray(cases, np.float64), positive)
    if any(remedies) or rare is None:
        return
    label = name_text(schema.classes[rare])
    # With several classes, a threshold is for the rarest unless another is named.
    aimed = f"--positive {shlex.quote(label)} " * (len(totals) > 2 and positive is None)
    advice = in_spelling(
        f"(costs={{{schema.classes[rare]!r}: 5}}), or try threshold='f1' or balance='smote'",
        f"(--cost {shlex.quote(f'{label}=5')}), or try {aimed}--threshold f1 or --balance smote",
    )
    hint = (
        f"The class {label} is only {percent_text(totals[rare] / totals.sum())} of the rows, so "
        "a model can be accurate and still miss it. To find more of it, say what a miss costs "
        f"{advice}."
    )
    note(f"\n{wrapped(hint)}")
