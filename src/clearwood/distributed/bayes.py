"""Naive Bayes from partitions: each is counted where it lies, and the counts are merged."""

from functools import partial

import numpy as np

from clearwood.arrays import Floats
from clearwood.data.encode import encode_for
from clearwood.data.sample import Sample
from clearwood.data.schema import Schema
from clearwood.distributed.roles import Roles
from clearwood.distributed.survey import Survey
from clearwood.learners.bayes import NaiveBayes
from clearwood.models.bayes import Bayes
from clearwood.models.bayes_counts import Counts


def fit_bayes(learner: NaiveBayes, survey: Survey, outline: Sample) -> Bayes:
    count = partial(_count, survey.roles, survey.schema, survey.scale(outline) / survey.unit)
    counts = survey.partitions.merged("Counting", count, _add)
    assert counts is not None
    return Bayes(schema=survey.schema, counts=counts, alpha=float(learner.alpha))


def _count(roles: Roles, schema: Schema, factors: Floats, frame: object) -> Counts | None:
    rows, weights = roles.usable(frame)
    if not len(rows):
        return None
    sample = Sample.of(encode_for(schema, rows.rename(columns=str), rows[roles.target]))
    weights = np.ones(len(rows)) if weights is None else weights
    sample = sample.reweighted(weights * factors[sample.labels])
    return Counts.of(sample) if len(sample) else None


def _add(one: Counts | None, other: Counts | None) -> Counts | None:
    return one + other if one and other else one or other
