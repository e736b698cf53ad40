"""Naive Bayes for scikit-learn."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from clearwood.arrays import Bools
from clearwood.checks import announce
from clearwood.checks.training import alignment_findings
from clearwood.data.batches import stand_in, widened, with_classes
from clearwood.data.columns import only_0_and_1
from clearwood.data.encode import encode_for
from clearwood.data.sample import Sample
from clearwood.data.schema import Kind, Schema, WeightKind
from clearwood.data.target import read_classes
from clearwood.data.weights import WeightSums, checked_weights, is_table_of_counts
from clearwood.errors import ClearwoodError, listing, warn
from clearwood.estimators.base import Classifier, adapts
from clearwood.learners.bayes import NaiveBayes
from clearwood.learners.learner import learn
from clearwood.learners.profiling import profiled
from clearwood.models.bayes.counts import Counts
from clearwood.models.model import Model


@adapts("bayes")
class NaiveBayesClassifier(Classifier):
    """Naive Bayes over mixed columns: counts for levels, and a Gaussian per class for numbers.

    A column of 0 and 1 counts as two levels. A missing value or an unseen level drops out of
    the product. Free text is multinomial: each word of a message counts, as often as it comes.

    Parameters
    ----------
    alpha : float
        Added to the count of every level and word in every class; 1 is Laplace's correction.

    Notes
    -----
    No class's standard deviation is taken to be under 0.001 of its column's.

    References
    ----------
    - John and Langley (1995). Estimating continuous distributions in Bayesian classifiers. UAI,
      338-345.
    - McCallum and Nigam (1998). A comparison of event models for naive Bayes text classification.

    Examples
    --------
    >>> import clearwood as cw
    >>> frame = cw.read_table("examples/buys_computer.csv")
    >>> X, y = frame.drop(columns="buys_computer"), frame["buys_computer"]
    >>> row = {"age": "youth", "income": "medium", "student": "yes", "credit_rating": "fair"}
    >>> cw.NaiveBayesClassifier(alpha=0).fit(X, y).predict_proba([row]).round(2)
    array([[0.2, 0.8]])
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        sample = Sample.of(self._checked(X, y, sample_weight)).narrowed()
        given = sample
        if sample_weight is not None:
            given = sample.reweighted(
                checked_weights(sample_weight, len(sample.table))[sample.rows]
            )
        binary = np.array([column.binary for column in sample.table.schema.columns])
        counts = Counts.of(given)
        moments = counts.moments.pooled(1)
        binary |= (moments.deviations == 0) & np.isin(moments.means, (0, 1))
        batches = _Batches(counts, WeightSums.of(given.weights), binary)
        model = self._keep_batches(sample.table.schema, batches)
        if sample.table.texts:
            model = learn(self._learner(), sample, self._generator())
        return self._adopt(profiled(model, sample))

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Add a batch of rows, which gives the model of all the rows so far.

        Parameters
        ----------
        X, y, sample_weight : array-like
            As for :meth:`fit`. A batch may be one row, and may bring new levels.
        classes : list, default=None
            All the classes. The first call fixes them, so give them unless it has them all.

        Returns
        -------
        self
        """
        earlier = None
        if hasattr(self, "model_"):
            known, counts = self._schema, self._batches.counts
            schema = widened(known, X, counts.empty)
            earlier = replace(self._batches, counts=counts.widened(known, schema))
            if classes is not None and set(classes) != set(known.classes):
                raise ClearwoodError(
                    f"classes cannot change from {listing(known.classes)} after the first batch."
                )
        elif classes is None:
            if y is not None and len(seen := set(np.ravel(y).tolist())) == 1:
                raise ClearwoodError(
                    f"The first batch has only one class, {seen.pop()!r}. "
                    "List all the classes in classes=."
                )
            schema = self._encode(X, y).schema
        else:
            schema = with_classes(self._encode(*stand_in(X)).schema, classes, y)
        self._check_no_words(schema)
        announce(alignment_findings(X, y=y, sample_weight=sample_weight))
        table = encode_for(schema, X, user=type(self).__name__)
        try:
            labels = read_classes(schema, y, len(table))
        except ClearwoodError as error:
            message = str(error).replace("The test data", "This batch")
            raise ClearwoodError(f"{message} The first batch fixes the classes.") from None
        table = replace(table, labels=labels, texts={})
        if sample_weight is not None:
            table = replace(table, weights=checked_weights(sample_weight, len(table)))
        sample = Sample.of(table)
        batch = _Batches(
            Counts.of(sample), WeightSums.of(sample.weights), only_0_and_1(table.values)
        )
        if earlier is not None:
            batch = earlier + batch
        kind = schema.weight_kind
        if sample_weight is not None or kind is not None:
            kind = batch.sums.kind(self.weight_kind, lambda: _is_counted(kind, sample))
        schema = replace(schema, weight_kind=kind, complete_columns=None)
        return self._adopt(self._keep_batches(schema, batch))

    def _check_no_words(self, schema: Schema) -> None:
        if not schema.text_columns:
            return
        cause = (
            f"partial_fit cannot learn the free text in {listing(schema.text_columns)}: it would "
            "have to keep rare words, which may be personal, until they became common. Use fit."
        )
        is_first = not hasattr(self, "model_")
        if self.text_features is not None or (not is_first and self.model_.schema.lexicons):
            raise ClearwoodError(cause)
        if is_first:
            warn(f"{cause} Here that text is left out.")

    def _keep_batches(self, schema: Schema, batches: "_Batches") -> Model:
        """Gives their model. Weights are rescaled over all rows, so batches need not be alike."""
        unit = batches.sums.unit(schema.weight_kind or "counts")
        counts = batches.counts.scaled(np.full(len(schema.classes), 1 / unit))
        varies = counts.moments.pooled(1).deviations > 0
        numbers = [each.kind is Kind.NUMERIC and not each.duration for each in schema.columns]
        binary = (batches.binary & varies & numbers).tolist()
        columns = tuple(
            column if column.binary == is_binary else replace(column, binary=is_binary)
            for column, is_binary in zip(schema.columns, binary, strict=True)
        )
        learner = NaiveBayes(alpha=self.alpha)
        schema = replace(schema, columns=columns)
        model = learner.from_counts(schema, counts, self.class_weight, self.costs)
        self._batches, self._schema = batches, schema
        return model


@dataclass(frozen=True)
class _Batches:
    """All the rows so far, in the user's own weights."""

    counts: Counts
    sums: WeightSums
    binary: Bools  # by column: whether it has held only 0 and 1

    def __add__(self, other: "_Batches") -> "_Batches":
        return _Batches(
            self.counts + other.counts, self.sums + other.sums, self.binary & other.binary
        )


def _is_counted(earlier: WeightKind | None, batch: Sample) -> bool:
    """Whether large whole weights are counts: as in earlier batches, or as this one suggests."""
    if earlier is not None:
        return earlier == "counts"
    weights = np.bincount(batch.rows, batch.weights, len(batch.table)).astype(np.float64)
    return is_table_of_counts(batch.table, weights)
