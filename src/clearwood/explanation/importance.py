"""How much a model leans on each column, judged from the model alone."""

from collections.abc import Iterable

import numpy as np

from clearwood.arrays import Bools, Floats
from clearwood.data.schema import Schema
from clearwood.kernels.nodes import LINEAR
from clearwood.models.bayes import Bayes, LevelTerm
from clearwood.models.conditions import Condition, columns_of
from clearwood.models.ensemble import Ensemble
from clearwood.models.impurity import entropy, impurity_importance
from clearwood.models.model import Model
from clearwood.models.rule_set import RuleSet
from clearwood.models.softmax import softmax
from clearwood.models.tree import Tree

_POINTS = 24  # at which each class's bell curve is sampled


def column_importance(model: Model) -> Floats:
    """Each column's share of the fall in impurity, in the schema's order; all 0 if there is none.

    A tree's fall is that of its splits, and a rule's is shared equally by its columns. In Bayes it
    is the column's information about the class. An ensemble averages its members by their votes.
    """
    importance = np.zeros(len(model.schema.columns))
    match model:
        case Tree():
            importance = impurity_importance(model)
        case RuleSet():
            weights = model.counts.sum(axis=1, keepdims=True)
            shares = model.counts / np.where(weights > 0, weights, 1.0)
            falls = (weights * (shares - model.counts.sum(axis=0) / weights.sum()) ** 2).sum(axis=1)
            for premise, fall in zip(model.premises, falls, strict=True):
                if places := places_of(model.schema, premise.conditions):
                    importance[places] += fall / len(places)
        case Bayes():
            importance = _information(model)
        case Ensemble():
            importance = model.votes @ np.array([column_importance(m) for m in model.members])
    return np.asarray(importance / (importance.sum() or 1.0))


def used_columns(model: Model) -> Bools:
    """Which columns can bear on a prediction at all."""
    used = np.zeros(len(model.schema.columns), bool)
    match model:
        case Tree():
            used[model.nodes["column"][~model.is_leaf]] = True
            for node in np.flatnonzero(model.nodes["kind"] == LINEAR).tolist():
                used[places_of(model.schema, model.conditions(node))] = True
        case RuleSet():
            for premise in model.premises:
                used[places_of(model.schema, premise.conditions)] = True
        case Bayes():
            used[[term.column for term in model.terms]] = True
        case Ensemble():
            for member in model.members:
                used |= used_columns(member)
        case _:
            used[:] = True
    return used


def places_of(schema: Schema, conditions: Iterable[Condition]) -> list[int]:
    """The positions of the columns that these conditions test, each once."""
    return sorted({schema.positions[c.name] for test in conditions for c in columns_of(test)})


def _information(bayes: Bayes) -> Floats:
    """How far each column alone is expected to lower the class's entropy, where it is known."""
    counts, information = bayes.counts, np.zeros(len(bayes.schema.columns))
    points, masses = np.polynomial.hermite_e.hermegauss(_POINTS)
    for term in bayes.terms:
        if isinstance(term, LevelTerm):
            joint = counts.levels[term.column]
        else:
            values = (term.means[:, None] + term.deviations[:, None] * points).ravel()
            known = counts.moments.weights[term.column]
            chances = np.outer(known, masses / masses.sum()).reshape(-1, 1)
            joint = chances * softmax(term(values) + bayes.log_priors)
        left = joint.sum(axis=1) @ entropy(joint)
        information[term.column] = max(0.0, joint.sum() * entropy(joint.sum(axis=0)) - left)
    return information
