"""The user's own codes and wording, put in place of those that a model gives its reasons."""

from dataclasses import replace

import numpy as np

from clearwood.arrays import Array
from clearwood.models.binned.reasoner import BinnedReasoner
from clearwood.models.binned.terms import MISSING
from clearwood.models.model import Model
from clearwood.models.reason_text import Wording
from clearwood.models.reasons import Reasoner, ReasonText
from clearwood.models.scorecard.model import Scorecard


def reasoner_of(model: Model) -> Reasoner:
    """What ranks and words a model's reasons, with its ``reason_texts``."""
    reasoner = model.reasoner()
    if not model.reason_texts:
        return reasoner
    given = {(each.column, each.line): each for each in model.reason_texts}
    wordings, hidden_bins = [], {}
    for wording in reasoner.wordings:
        name = wording.column.name
        whole = given.get((name, None)) or given.get((wording.column.source or name, None))
        by_text = [whole] * len(wording.texts)
        if isinstance(model, Scorecard):
            lines, bins = _lines_and_bins(model, wording)
            by_bin = [given.get((name, line), whole) for line in lines]
            hidden_bins[wording.axis.column] = np.array(list(map(_is_hidden, by_bin)))
            by_text = [by_bin[at] for at in bins]
        wordings.append(_reworded(wording, by_text))
    has_codes = any(each.code is not None for each in model.reason_texts)
    words = tuple(
        each.reworded(own.code, str(own.text)) if own else each
        for each in reasoner.words
        if not _is_hidden(own := given.get((each.source, None)))
    )
    reasoner = replace(reasoner, wordings=tuple(wordings), has_codes=has_codes, words=words)
    if hidden_bins and isinstance(reasoner, BinnedReasoner):
        terms = (
            replace(term, scores=term.scores * ~hidden_bins[term.axes[0].column][:, None])
            for term in reasoner.terms
        )
        return replace(reasoner, terms=tuple(terms))
    return reasoner


def _is_hidden(given: ReasonText | None) -> bool:
    return given is not None and given.text is None


def _reworded(wording: Wording, by_text: list[ReasonText | None]) -> Wording:
    pairs = zip(by_text, wording.texts, strict=True)
    return replace(
        wording,
        texts=tuple((given and given.text) or own for given, own in pairs),
        codes=tuple(given.code if given else None for given in by_text),
        hidden=tuple(map(_is_hidden, by_text)),
    )


def _lines_and_bins(card: Scorecard, wording: Wording) -> tuple[list[str], Array]:
    """The line of each bin of the column's term, and the bin of each of the wording's texts."""
    at = [term.axes[0].column for term in card.terms].index(wording.axis.column)
    [axis], shared = card.terms[at].axes, card.missing_lines[at]
    lines = dict(zip(card.columns[at].bins.tolist(), card.columns[at].texts, strict=True))
    if wording.column.pattern:  # its one line decides whether the word is had or lacked
        return [*lines.values()][-1:] * axis.size, np.arange(axis.size)
    lines[MISSING] = lines[shared]
    bins = np.arange(axis.size)
    if wording.column.has_levels:  # each level has a text of its own
        bins = axis.bins(np.append(np.nan, np.arange(len(wording.column.levels))))
    return [lines[place] for place in range(axis.size)], bins
