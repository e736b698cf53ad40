"""The one step between free text and any learner, which then sees only yes-or-no columns."""

from dataclasses import dataclass, replace

import numpy as np

from clearwood.data.sample import Sample
from clearwood.learners.additive.learner import AdditiveLearner
from clearwood.learners.bayes import NaiveBayes
from clearwood.learners.learner import Learner
from clearwood.learners.scorecard.learner import ScorecardLearner
from clearwood.learners.trace import record
from clearwood.learners.words.choice import chosen_columns
from clearwood.learners.words.lexicons import with_word_counts, with_word_scores
from clearwood.learners.words.source import WordSource
from clearwood.models.model import Model
from clearwood.models.words import without_unused_words

_USUAL_WORDS, _WORDS_BY_CLASS, _MANY_WORDS = 40, 2, 200
_MOST_CELLS = 2**23  # of the columns of a learner that takes many words


@dataclass(frozen=True)
class Worded:
    """Chooses words from the sample's rows, and keeps those that the learner has used."""

    learner: Learner

    def fit(self, sample: Sample, rng: np.random.Generator) -> Model:
        learner, sample = self.learner, _without_blanks(sample)
        if isinstance(learner, NaiveBayes):
            return with_word_counts(learner.fit(sample, rng), sample)
        if isinstance(learner, AdditiveLearner):
            return with_word_scores(learner.fit(sample, rng), sample, rng)
        if isinstance(learner, ScorecardLearner):
            schema = sample.schema.with_derived(chosen_columns(sample, learner.max_lines))
            source = WordSource(sample, learner.n_jobs, schema=schema)
            named = replace(sample, table=replace(sample.table, schema=schema))  # not its values
            return without_unused_words(learner.fit_source(source, named))
        sample = with_chosen_words(learner, sample)
        record(sample.schema)
        return without_unused_words(learner.fit(sample, rng))


def with_chosen_words(learner: object, sample: Sample) -> Sample:
    """With a column for each word that this learner should see.

    A black box ``takes_many_words``. Any other gets only those that beat chance, so that the rows
    which it holds out to prune do not vouch for words that were chosen on them by luck.
    """
    sample = _without_blanks(sample)
    usual = min(max(_USUAL_WORDS, _WORDS_BY_CLASS * sample.n_classes), _MANY_WORDS)
    most = getattr(learner, "max_lines", usual)
    takes_many = getattr(learner, "takes_many_words", False)
    room = min(_MANY_WORDS, _MOST_CELLS // len(sample.table))
    columns = chosen_columns(sample, most, filled_to=room * takes_many)
    table = sample.table.under(sample.schema.with_derived(columns))
    if not takes_many:  # rows that are equal in the words are equal to the learner
        table = replace(table, texts={})
    whole = sample.whole_schema and sample.whole_schema.with_derived(columns)
    return replace(sample, table=table, whole_schema=whole)


def _without_blanks(sample: Sample) -> Sample:
    """A blank is a message with no words, so no learner may test for one."""
    table = sample.table
    places = [table.schema.positions[name] for name in table.texts]
    if not np.isnan(table.values[:, places]).any():
        return sample
    values = table.values.copy(order="K")
    values[:, places] = 0
    return replace(sample, table=replace(table, values=values))
