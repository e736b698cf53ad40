"""The three ways in: one estimator, several, or one at several sizes.

The command line and Dask call these too, with a `Candidate` or a `Dataset` that is already made.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Unpack

from clearwood.checks import announce
from clearwood.errors import ClearwoodError
from clearwood.evaluation.candidates import as_candidate, usual_candidates
from clearwood.evaluation.comparison import Comparison, run_comparison
from clearwood.evaluation.experiment import ALPHA, Experiment, Options
from clearwood.evaluation.frames import as_dataset
from clearwood.evaluation.plan import comparison_defaults
from clearwood.evaluation.results import Evaluation
from clearwood.evaluation.sizes import Sizes, run_sizes


def evaluate(
    estimator: Any, X: Any, y: Any, method: str = "cv", **options: Unpack[Options]
) -> Evaluation:
    """Estimate how an estimator will do on rows that it has not seen.

    Parameters
    ----------
    estimator : estimator
        A Clearwood or scikit-learn classifier, or a pipeline. Each fold fits a copy; a
        ``FrozenEstimator`` is scored as it is, once, on all the rows.
    X : DataFrame or array-like of shape (n_rows, n_columns)
        The columns to learn from.
    y : array-like of shape (n_rows,)
        Each row's class.
    method : {"cv", "holdout", "subsampling", "loo", "bootstrap", "optimism"}, default="cv"
        Stratified cross-validation, one holdout, repeated holdouts, leave-one-out, the .632
        bootstrap, or the bootstrap's correction for optimism. The last repeats the whole fit on
        each resample, and also gives ``apparent``, ``selection`` and ``instability``.
    **options : dict
        Any of the other parameters, by keyword.

    Other Parameters
    ----------------
    folds : int, default=10
        For ``"cv"``.
    repeats : int, default=None
        For ``"cv"`` (1), ``"subsampling"`` (10), ``"bootstrap"`` (100) and ``"optimism"`` (200).
    test_size : float, default=1/3
        The share of rows that ``"holdout"`` and ``"subsampling"`` test on.
    groups : array-like of shape (n_rows,), default=None
        Each row's patient, customer or the like. A group never both trains and tests.
    time : str or array-like of shape (n_rows,), default=None
        A column of ``X``, which is then not learned from, or each row's time. Models train on
        earlier rows and are tested on later ones: with ``"cv"`` on the later half, in five folds
        by default, and with ``"holdout"`` on the last ``test_size``.
    cv : splitter or list of (train, test), default=None
        A scikit-learn splitter, or pairs of row positions, in place of a method.
    test : tuple, default=None
        ``(X_test, y_test)``, with weights third if it has any: a separate test set, in place of
        a method.
    sample_weight : array-like of shape (n_rows,), default=None
        Counts of cases or sampling weights, for training and for the metrics.
    weight_kind : {"auto", "counts", "sampling"}, default=None
        Which of those they are; by default what the estimator says, or else judged from the table.
    costs : dict, default=None
        What mistakes are judged by; by default the estimator's own costs. The estimator is
        evaluated as it is: to fit for costs, give them to it.
    positive : label, default=None
        The class that precision, recall, AUC and the curves are about.
    metric : str, default=None
        What verdicts and rankings go by: the metric that a threshold is tuned for; else cost,
        where there are costs; else balanced accuracy, with a threshold or resampling; else
        accuracy.
    beta : float, default=None
        Adds the metric ``f_beta``, in which recall counts ``beta`` times as much as precision.
    random_state : int, Generator or None, default=0
        Fixes the folds. The estimator's own fixes its fits.
    n_jobs : int, default=None
        Threads for the folds: one by default, and every core with -1.
    executor : Executor or Dask client, default=None
        Runs the folds, in place of threads.

    Returns
    -------
    Evaluation
        The metrics with their intervals, the predictions, the curves and a verdict.

    References
    ----------
    Kohavi (1995). A study of cross-validation and bootstrap for accuracy estimation and model
    selection. IJCAI.

    Efron and Tibshirani (1997). Improvements on cross-validation: the .632+ bootstrap method.
    Journal of the American Statistical Association 92.

    Harrell, Lee and Mark (1996). Multivariable prognostic models. Statistics in Medicine 15.

    Riley and Collins (2023). Stability of clinical prediction models developed using statistical
    or machine learning methods. Biometrical Journal 65.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from clearwood import C45Classifier, evaluate
    >>> X, y = load_iris(return_X_y=True)
    >>> result = evaluate(C45Classifier(), X, y, folds=5)
    >>> result.description
    'stratified 5-fold cross-validation of 150 rows'
    >>> result.metrics["accuracy"] > 0.9
    True
    """
    candidate = as_candidate(estimator, options.get("random_state", 0))
    dataset = as_dataset(X, y, [candidate], options)
    experiment = Experiment.set_up(dataset, [candidate], method, options)
    evaluation = experiment.evaluate(candidate, importance=True)
    announce(evaluation.findings)
    return evaluation


def compare(
    estimators: Mapping[str, Any] | None,
    X: Any,
    y: Any,
    method: str = "cv",
    *,
    significance: str | None = None,
    alpha: float = ALPHA,
    **options: Unpack[Options],
) -> Comparison:
    """Rank estimators and the best constant guess on the same folds, and test the differences.

    Parameters
    ----------
    estimators : dict of str to estimator, or None
        Clearwood or scikit-learn classifiers, by the names to show. None means the usual
        learners, as the command has them; they are fitted for any ``costs`` and ``positive``.
    X : DataFrame or array-like of shape (n_rows, n_columns)
        The columns to learn from.
    y : array-like of shape (n_rows,)
        Each row's class.
    method : {"cv", "holdout", "subsampling", "loo", "bootstrap", "optimism"}, default="cv"
        As for :func:`evaluate`. Up to 2,000 rows, ``"cv"`` makes three rounds of ten folds; give
        ``folds`` or ``repeats`` for another number.
    significance : str, default=None
        The test. On several folds: ``"corrected"`` (the default), ``"paired"`` or ``"5x2cv"``.
        On one test set: ``"mcnemar"``, ``"delong"`` or ``"rows"``, by default as suits the metric.
    alpha : float, default=0.05
        The level of the tests, which Holm's correction shares among them.
    **options : dict
        The other parameters of :func:`evaluate`.

    Returns
    -------
    Comparison
        The ranking, each estimator's evaluation, the tests and a verdict.

    References
    ----------
    Nadeau and Bengio (2003). Inference for the generalization error. Machine Learning 52.

    Dietterich (1998). Approximate statistical tests for comparing supervised classification
    learning algorithms. Neural Computation 10.

    Holm (1979). A simple sequentially rejective multiple test procedure. Scandinavian Journal of
    Statistics 6.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from clearwood import C45Classifier, compare
    >>> X, y = load_iris(return_X_y=True)
    >>> trees = {"full": C45Classifier(), "stump": C45Classifier(max_depth=1)}
    >>> list(compare(trees, X, y, folds=5))
    ['full', 'stump', 'constant']
    """
    if estimators is None:
        candidates = usual_candidates(options)
    elif isinstance(estimators, Mapping) and estimators:
        candidates = [
            replace(as_candidate(estimator, options.get("random_state", 0)), name=str(name))
            for name, estimator in estimators.items()
        ]
    else:
        raise ClearwoodError(
            "Give the estimators by name, as in {'cart': CARTClassifier()}, or None for the "
            "usual ones."
        )
    dataset = as_dataset(X, y, candidates, options)
    chosen = {**options, **comparison_defaults(dataset, method, significance, options)}
    experiment = Experiment.set_up(dataset, candidates, method, chosen)
    comparison = run_comparison(experiment, candidates, significance, alpha)
    announce(comparison.findings)
    return comparison


def evaluate_sizes(
    estimator: Any,
    X: Any,
    y: Any,
    method: str = "cv",
    *,
    sizes: Iterable[int] | None = None,
    **options: Unpack[Options],
) -> Sizes:
    """Evaluate an estimator at several sizes, beside a random forest, on the same folds.

    Parameters
    ----------
    estimator : estimator
        One of Clearwood's single trees, a scorecard or an additive model.
    X : DataFrame or array-like of shape (n_rows, n_columns)
        The columns to learn from.
    y : array-like of shape (n_rows,)
        Each row's class.
    method : {"cv", "holdout", "subsampling", "loo", "bootstrap", "optimism"}, default="cv"
        As for :func:`evaluate`.
    sizes : iterable of int, default=None
        The values of a tree's ``max_leaf_nodes`` (by default from 2 to 64), a card's ``max_lines``
        (2 to 60) or an additive model's ``max_pairs`` (0 to 20). The default sizes end early once
        the models stop growing.
    **options : dict
        The other parameters of :func:`evaluate`.

    Returns
    -------
    Sizes
        A comparison of the budgets, the forest and the best constant guess.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from clearwood import TreeClassifier, evaluate_sizes
    >>> X, y = load_iris(return_X_y=True)
    >>> result = evaluate_sizes(TreeClassifier(), X, y, sizes=[2, 3], folds=5)
    >>> list(result.table.index)
    ['constant', 'up to 2 leaves', 'up to 3 leaves', 'forest']
    """
    candidate = as_candidate(estimator)
    dataset = as_dataset(X, y, [candidate], options)
    result = run_sizes(Experiment.set_up(dataset, [candidate], method, options), candidate, sizes)
    announce(result.findings)
    return result
