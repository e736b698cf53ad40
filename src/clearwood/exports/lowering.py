"""A model as parts. This is the one place where an export asks what kind of model it has."""

from dataclasses import replace
from functools import partial
from itertools import product
from typing import assert_never, cast

import numpy as np

from clearwood.arrays import Floats
from clearwood.data.schema import Column, Schema
from clearwood.errors import ClearwoodError
from clearwood.exports import parts
from clearwood.models.additive.model import Additive
from clearwood.models.bayes.model import Bayes
from clearwood.models.bayes.terms import GaussianTerm, LevelTerm
from clearwood.models.binned.conditions import bin_tests
from clearwood.models.binned.model import BinnedModel
from clearwood.models.binned.reasoner import BinnedReasoner
from clearwood.models.binned.terms import Term
from clearwood.models.conditions import Interval
from clearwood.models.decision import OWN_VOTE
from clearwood.models.ensemble.model import Ensemble
from clearwood.models.kinds import is_own
from clearwood.models.model import Model
from clearwood.models.reason_codes import reasoner_of
from clearwood.models.reasons import reason_names
from clearwood.models.rule import Premise
from clearwood.models.rules.model import RuleSet
from clearwood.models.rules.reasoner import RuleReasoner
from clearwood.models.scorecard.model import Scorecard
from clearwood.models.tree.model import Tree
from clearwood.models.tree.reasoner import TreeReasoner

_MOST_TESTED_GROUPS = 32  # with more groups of levels than this, a level is looked up instead


def lower(model: Model) -> parts.Part:
    """The part that gives the model's probabilities."""
    if not is_own(model):
        raise ClearwoodError(
            f"This model holds a scikit-learn classifier ({model.summary}), whose workings "
            "Clearwood cannot write out. Use one of Clearwood's own learners."
        )
    match model:
        case Tree():
            if model.blends:
                return _corrected(model, parts.Blend(model, model.learned_shares))
            return parts.Leaves(model.plain, model.plain.shares, model.plain.node_classes)
        case RuleSet():
            return parts.FirstMatch(model.premises, model.shares, model.rule_classes)
        case Bayes():
            return _corrected(model, _bayes(model))
        case Additive() | Scorecard():
            return _binned(model)
        case Ensemble():
            return _corrected(model, _ensemble(model))
        case _:
            assert_never(model)


def _corrected(model: Model, part: parts.Part) -> parts.Part:
    return parts.Corrected(part, model.correction) if model.correction else part


def lower_votes(model: Model) -> parts.Part | None:
    """A part whose largest number marks the class, where an edit has overruled some leaves.

    For every other model the class follows from the probabilities, and this gives None.
    """
    if not isinstance(model, Tree | RuleSet) or model.overruled is None:
        return None
    if isinstance(model, Tree) and model.blends:
        voters = _hard_vote(model), parts.Blend(model, model.overruling_votes)
        return parts.Vote(voters, np.array([OWN_VOTE, 1.0]), parts.Divide(1.0))
    return _hard_vote(model)


def lower_reasons(model: Model, count: int) -> parts.Reasons:
    names = reason_names(count)
    reasoner = cast(TreeReasoner | RuleReasoner | BinnedReasoner, reasoner_of(model))
    reasons = partial(parts.Reasons, names, reasoner.wordings, has_codes=reasoner.has_codes)
    match reasoner:
        case TreeReasoner(tree=tree, by_node=by_node):
            if tree.blends:
                return reasons(parts.Blend(tree, by_node))
            return reasons(parts.Leaves(tree, by_node), parts.Leaves(tree, _numbered(by_node)))
        case RuleReasoner(premises=premises, by_rule=by_rule):
            rules = parts.FirstMatch(premises, _numbered(by_rule))
            return reasons(parts.FirstMatch(premises, by_rule), rules, reasoner.passed)
        case BinnedReasoner():
            terms = []
            for term in reasoner.terms:
                credited = np.isin(reasoner.columns, [axis.column for axis in term.axes])
                terms.append(_table(model.schema, term, term.scores * credited + 0.0))
            start = np.zeros(len(reasoner.wordings))
            return reasons(parts.Sum(start, tuple(terms), parts.Divide(1.0)), words=reasoner.words)
        case _:
            assert_never(reasoner)


def lower_card(model: Model) -> parts.Card | None:
    if not isinstance(model, Scorecard):
        return None
    if model.positive is None:
        totals = {f"points_{label}": code for code, label in enumerate(model.schema.classes)}
        return parts.Card(totals, model.intercept, model.terms, True, ())
    totals, riskier, reasoner = {"points": model.positive}, model.slope > 0, reasoner_of(model)
    return parts.Card(
        totals, model.intercept, model.terms, riskier, reasoner.wordings, reasoner.has_codes
    )


def lower_points(model: Model) -> dict[str, tuple[parts.Part, int]]:
    """By the name of its output: the part that gives one column's points, and their class."""
    if not isinstance(model, Scorecard) or (card := lower_card(model)) is None:
        raise ClearwoodError(
            f"Only a scorecard has points, and this is: {model.summary}. Leave the points out."
        )
    return {
        f"{total}_{model.schema.names[term.axes[0].column]}": (table, code)
        for term, table in zip(model.terms, _binned(model).terms, strict=True)
        for total, code in card.totals.items()
    }


def _numbered(lines: Floats) -> Floats:
    return np.arange(len(lines), dtype=np.float64)[:, None]


def _bayes(bayes: Bayes) -> parts.Sum:
    """The terms come in the order in which the model adds them, and so round alike."""
    columns, zeros = bayes.schema.columns, np.zeros(len(bayes.classes))
    numbers = [
        parts.Gaussian(columns[term.column], term.means, term.deviations, term.peaks)
        for term in bayes.terms
        if isinstance(term, GaussianTerm)
    ]
    levels = [
        _by_level(columns[term.column], np.vstack([term.logs, zeros]))
        for term in bayes.terms
        if isinstance(term, LevelTerm)
    ]
    words = _word_scores(bayes.schema, np.eye(len(zeros)))
    return parts.Sum(bayes.log_priors, (*numbers, *levels, *words), parts.Softmax(zeros))


def _word_scores(schema: Schema, factors: Floats) -> list[parts.Part]:
    """``factors`` is by the model's output and by class."""
    return [parts.Scaled(schema.columns[at], factors[out]) for at, out in schema.score_columns]


def _by_level(column: Column, values: Floats) -> parts.Part:
    """The levels of a numeric column are 0 and 1."""
    if column.has_levels:
        return parts.ByLevel(column, values)
    zero, one = Interval(column, high=0.5), Interval(column, low=0.5)
    return parts.FirstMatch((Premise((zero,)), Premise((one,)), Premise()), values)


def _binned(model: BinnedModel) -> parts.Sum:
    terms = tuple(_table(model.schema, t, model.by_class(t.scores) + 0.0) for t in model.terms)
    words = _word_scores(model.schema, model.by_class(np.eye(len(model.intercept))))
    link = parts.Softmax(model.offsets, model.slope)
    return parts.Sum(model.by_class(model.intercept), (*terms, *words), link)


def _table(schema: Schema, term: Term, scores: Floats) -> parts.Part:
    """The ``scores`` of the row's bin, or of its cell in a pair."""
    columns = [schema.columns[axis.column] for axis in term.axes]
    if len(columns) == 1 and columns[0].has_levels and len(scores) > _MOST_TESTED_GROUPS:
        codes = np.append(np.arange(len(columns[0].levels)), np.nan)
        return parts.ByLevel(columns[0], scores[term.axes[0].bins(codes)])
    tests = list(map(bin_tests, columns, term.axes))
    cells = list(product(*tests))
    premises = (
        Premise(tuple(test for axis, at in zip(tests, cell, strict=True) for test in axis[at]))
        for cell in cells
    )
    return parts.FirstMatch(tuple(premises), np.array([scores[cell] for cell in cells]))


def _ensemble(ensemble: Ensemble) -> parts.Vote:
    members = tuple(map(_hard_vote if ensemble.hard else lower, ensemble.members))
    if ensemble.sharpness is None or ensemble.offsets is None:
        return parts.Vote(members, ensemble.votes, parts.Divide(float(ensemble.votes.sum())))
    return parts.Vote(
        members, ensemble.votes, parts.Softmax(ensemble.offsets, float(ensemble.sharpness))
    )


def _hard_vote(member: Model) -> parts.Part:
    part = lower(member)
    if isinstance(part, parts.Lookup) and part.codes is not None:  # decided once for all rows
        return replace(part, values=np.eye(len(member.classes))[part.codes])
    return parts.OneHot(part, member.decision)


def check_size(model: Model, most: int, format_name: str, other_way: str) -> None:
    classes = len(model.classes)
    if model.size * classes > most:
        raise ClearwoodError(
            f"This model has {model.size:,} leaves or rules. With {classes:,} classes, "
            f"{format_name} takes at most {most // classes:,}. Fit fewer or smaller members "
            f"(n_estimators, max_depth), or {other_way}."
        )
