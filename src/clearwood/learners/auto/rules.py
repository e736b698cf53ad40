"""RIPPER's rules, made to treat unknown values as the compact tree and the card do."""

from dataclasses import dataclass, replace

import numpy as np

from clearwood.data.sample import Sample
from clearwood.errors import gathering_warnings
from clearwood.learners.compact.rows import too_few_blanks
from clearwood.learners.rules.ordered import ordered_rules
from clearwood.learners.rules.ripper import Ripper
from clearwood.models.conditions import Condition, IsMissing, OneOf
from clearwood.models.rule import Premise
from clearwood.models.rules.model import RuleSet, first_holding
from clearwood.models.unknown import Unknown


@dataclass(frozen=True)
class GuardedRules:
    """An unknown value fails every condition, so it would fall to the default rule, which is often
    the safest. One more rule for each column, just before that, gives it the risk that is due."""

    unknown: Unknown
    positive: int

    def fit(self, sample: Sample, rng: np.random.Generator) -> RuleSet:
        with gathering_warnings():  # of finding no rule, in which case another learner is chosen
            learned = Ripper().fit(sample, rng).premises[:-1]
            premises = [replace(p, conditions=tuple(map(_named, p.conditions))) for p in learned]
            rules = ordered_rules(sample, premises)
        guards = [
            Premise((test,))
            for at in np.flatnonzero(rules.used_columns).tolist()
            if (test := _unknown(sample, at))
        ]
        *own, default = rules.premises
        premises = [*own, *guards, default]
        first = first_holding(premises, sample.table, sample.rows)
        counts = np.zeros((len(premises), sample.n_classes))
        np.add.at(counts, (first, sample.labels), sample.weights)
        due = sample.class_totals / sample.class_totals.sum()
        if self.unknown == "riskiest":
            due = rules.shares[rules.shares[:, self.positive].argmax()]
        risk = "highest" if self.unknown == "riskiest" else "average"
        note = f"The rules just before the last give rare or unknown values the {risk} risk."
        return replace(
            rules,
            premises=tuple(premises),
            shares=np.vstack([rules.shares[:-1], *[due] * len(guards), rules.shares[-1]]),
            counts=counts,
            rows=np.bincount(first, minlength=len(premises)).astype(np.float64),
            unknown=self.unknown,
            notes=(note,) if guards else (),
        )


def _named(condition: Condition) -> Condition:
    """Without the level that stands for rare and new ones."""
    if not isinstance(condition, OneOf):
        return condition
    named = condition.column.named_levels
    return replace(condition, levels=tuple(level for level in condition.levels if level in named))


def _unknown(sample: Sample, index: int) -> Condition | None:
    """What holds for a column's unknown values, if it can have any."""
    column = sample.schema.columns[index]
    if index >= sample.schema.given or column.name in sample.schema.text_columns:
        return None  # a blank message has no words
    blank = too_few_blanks(sample.cases, np.isnan(sample.column(index)))
    if column.has_other:
        return OneOf(column, column.levels[-1:], or_missing=blank)
    return IsMissing(column) if blank else None
