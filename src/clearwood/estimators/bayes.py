"""Naive Bayes for scikit-learn."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from clearwood.data.batches import stand_in, widened, with_classes
from clearwood.data.encode import encode_for
from clearwood.data.sample import Sample
from clearwood.data.schema import Schema
from clearwood.data.target import case_counts, read_classes
from clearwood.errors import ClearwoodError, listing
from clearwood.estimators.base import Classifier
from clearwood.learners.bayes import NaiveBayes
from clearwood.models.bayes_counts import Counts


@dataclass(kw_only=True, repr=False, eq=False)
class NaiveBayesClassifier(Classifier):
    """Naive Bayes over mixed columns: counts for levels, and a Gaussian per class for numbers.

    A missing value or an unseen level drops out of the product.

    Parameters
    ----------
    alpha : added to the count of every level in every class; 1 is Laplace's correction.
    """

    _name = "bayes"

    alpha: float = 1.0

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from a pandas, Polars or Arrow frame, or an array. A weight counts cases."""
        sample = Sample.of(self._encode(X, y, sample_weight)).narrowed()
        return self._adopt_counts(sample.table.schema, _raw_counts(sample, sample_weight))

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Add a batch of rows, which gives the model of all the rows so far.

        A batch may bring new levels. The first call fixes the classes: list them all in
        ``classes``, unless that batch has them all.
        """
        earlier = None
        if hasattr(self, "model_"):
            known = self.model_.schema
            schema = widened(known, X, self._counts.empty)
            earlier = self._counts.widened(known, schema)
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
        table = encode_for(schema, X, user=type(self).__name__)
        try:
            labels = read_classes(schema, y, len(table))
        except ClearwoodError as error:
            message = str(error).replace("The test data", "This batch")
            raise ClearwoodError(f"{message} The first batch fixes the classes.") from None
        table = replace(table, labels=labels, weights=case_counts(sample_weight, len(table)))
        counts = _raw_counts(Sample.of(table), sample_weight)
        return self._adopt_counts(schema, counts if earlier is None else earlier + counts)

    def _adopt_counts(self, schema: Schema, counts: Counts) -> Self:
        """Weights are rescaled here, over all the rows, so that batches need not be alike."""
        learner = NaiveBayes(alpha=self.alpha)
        self._adopt(learner.from_counts(schema, counts, self.class_weight, self.costs))
        self._counts = counts
        return self


def _raw_counts(sample: Sample, given: Any) -> Counts:
    """In the user's own weights, which encoding may have scaled up."""
    counts, weights = Counts.of(sample), sample.table.weights
    if weights is None:
        return counts
    return counts.scaled(np.full(sample.n_classes, np.asarray(given, float).max() / weights.max()))
