"""Naive Bayes as fractions. The probabilities are the model's own terms."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from clearwood.arrays import Floats
from clearwood.data.schema import Column
from clearwood.data.table import Table
from clearwood.errors import option
from clearwood.models.bayes.model import Bayes
from clearwood.models.bayes.terms import GaussianTerm, LevelTerm, word_logs
from clearwood.models.bayes.text import normal_text
from clearwood.models.softmax import LOG_ZERO
from clearwood.models.text import name_text, value_text
from clearwood.models.words import strongest
from clearwood.textbook.results import (
    Figures,
    LearnerRun,
    Line,
    Part,
    Step,
    cell_text,
    count_text,
    row_text,
)

ENTRIES = ()
MAIN_TABLE = "factors"
_HEADINGS = {"fraction": "from"}


def method(fit: LearnerRun) -> tuple[str, list[str]]:
    sentences = [
        "Each class scores its prior, which is its share of the rows, times the probability within "
        "that class of each of the row's values. Laplace's correction adds alpha to the count of "
        "every level, so that no count of 0 rules a class out."
    ]
    if any(isinstance(term, GaussianTerm) for term in fit.model.terms):
        sentences.append(
            "A number gives the density of a normal distribution with the class's mean ± standard "
            "deviation. The variance divides by n, not n - 1."
        )
    if fit.model.schema.lexicons:
        sentences.append(
            "A word's probability is its count in the class over that of all the class's words, "
            "and is multiplied in each time that the word comes. New and rare words are left out."
        )
    if fit.row is None:
        sentences.append(f"To multiply the probabilities out for one row, give {option('row')}.")
    else:
        sentences.append(f"The row is {row_text(fit.row)}.")
    return "Naive Bayes", sentences


def steps(fit: LearnerRun) -> Iterator[Step]:
    own: Bayes = fit.model
    for alpha in 0.0, own.alpha or 1.0:
        model = _with_alpha(own, alpha)
        title = f"With Laplace's correction, alpha = {alpha:g}"
        title = title if alpha else "Without Laplace's correction"
        title += " (as the model does)" * (alpha == own.alpha)
        row = None if fit.row is None else fit.row.conform(model.schema)
        yield Step(title, list(_tables(model) if row is None else _products(model, row)))


def _with_alpha(model: Bayes, alpha: float) -> Bayes:
    columns: list[Column] = []
    for name, lexicon in model.schema.lexicons.items():
        scores = word_logs(lexicon, alpha, model.counts.totals)
        columns += Column.of_lexicon(name, replace(lexicon, scores=scores))
    return replace(model, alpha=alpha, schema=model.schema.with_derived(columns))


def _word_factors(model: Bayes, code: int, row: Table | None) -> Iterator[Line]:
    """One for each time that a word comes in the row; with no row, for the strongest words."""
    label, alpha = name_text(model.schema.classes[code]), model.alpha
    for name, lexicon in model.schema.lexicons.items():
        places = strongest(lexicon)
        if row is not None:
            times = row.texts[name].counts(lexicon.patterns).toarray()[0].astype(np.intp)
            places = np.arange(len(times)).repeat(times)
        for at in places.tolist():
            count, total = lexicon.weights[at, code], lexicon.totals[code]
            yield {
                "factor": f"P({lexicon.patterns[at].text(name_text(name))} | {label})",
                "fraction": _smoothed(count, total, alpha, lexicon.vocabulary),
                "probability": _exp(lexicon.scores[at, code]),
            }


def _classes(model: Bayes) -> list[int]:
    return list(map(int, np.flatnonzero(model.counts.totals)))


def _tables(model: Bayes) -> Iterator[Part]:
    for code in _classes(model):
        lines = [_prior(model, code)]
        for term in model.terms:
            if isinstance(term, GaussianTerm):
                lines.append(_factor(model, term, None, code))
            else:
                seen = np.flatnonzero(model.counts.levels[term.column].any(axis=1))
                lines += [_factor(model, term, level, code) for level in seen.tolist()]
        yield _figures(model, code, [*lines, *_word_factors(model, code, None)])


def _products(model: Bayes, row: Table) -> Iterator[Part]:
    values = row.values[0]
    terms = [term for term in model.terms if _is_known(model, term, values)]
    [probabilities], [answer] = (part.tolist() for part in model.classify(row))
    scores, answers = model.scores(row, row.all_rows)[0], []
    for code in _classes(model):
        factors = [_factor(model, term, values[term.column], code) for term in terms]
        lines = [_prior(model, code), *factors, *_word_factors(model, code, row)]
        yield _figures(model, code, lines)
        product = _exp(scores[code])
        working = " x ".join(cell_text(line["probability"]) for line in lines)
        yield f"Product: {working} = {cell_text(product)}"
        answers.append(
            {
                "class": name_text(model.schema.classes[code]),
                "product": product,
                "probability": probabilities[code] if probabilities[code] > 1e-250 else 0.0,
                "chosen": code == answer,
            }
        )
    schema = model.schema
    used = {schema.names[term.column] for term in terms} | set(schema.lexicons)
    if unused := [name_text(name) for name in schema.names[: schema.given] if name not in used]:
        yield f"Left out, being missing, unseen in training or constant: {', '.join(unused)}."
    label = name_text(model.schema.classes[answer])
    if total := sum(map(_exp, scores[_classes(model)])):
        # Three decimals of a small product would not give the quotient.
        yield (
            "Each product, divided by their sum, is the probability of its class. "
            f"For {label}: {_exp(scores[answer]):.5g} / {total:.5g} = "
            f"{cell_text(probabilities[answer])}."
        )
    else:
        yield "Every product is 0 or too small to write, so logarithms decide, with -700 for ln 0."
    yield Figures("answer", answers, {"alpha": model.alpha})
    why = "" if model.decision.costs is None else ", which has the least expected cost"
    yield f"The answer is {name_text(model.schema.target)} = {label}{why}."


def _is_known(model: Bayes, term: LevelTerm | GaussianTerm, values: Floats) -> bool:
    if np.isnan(value := values[term.column]):
        return False
    return isinstance(term, GaussianTerm) or model.counts.levels[term.column][int(value)].any()


def _figures(model: Bayes, code: int, lines: list[Line]) -> Figures:
    place = {"alpha": model.alpha, "class": name_text(model.schema.classes[code])}
    return Figures("factors", lines, place, _HEADINGS)


def _prior(model: Bayes, code: int) -> Line:
    totals = model.counts.totals
    return {
        "factor": f"P({name_text(model.schema.classes[code])})",
        "fraction": f"{count_text(totals[code])}/{count_text(totals.sum())}",
        "probability": float(model.priors[code]),
    }


def _factor(model: Bayes, term: LevelTerm | GaussianTerm, value: float | None, code: int) -> Line:
    """With no ``value``, a number gives only its distribution."""
    column = model.schema.columns[term.column]
    event, probability = name_text(column.name), None
    if value is not None:
        event += f" = {value_text(column, value)}"
        probability = _exp(term(np.array([value], np.float64))[0, code])
    if isinstance(term, GaussianTerm):
        source = f"normal, {normal_text(column, term.means[code], term.deviations[code])}"
    else:
        assert value is not None
        source = _fraction(model.counts.levels[term.column][:, code], int(value), model.alpha)
    label = name_text(model.schema.classes[code])
    return {"factor": f"P({event} | {label})", "fraction": source, "probability": probability}


def _fraction(counts: Floats, level: int, alpha: float) -> str:
    if not counts.any():
        return f"1/{len(counts)}, as the class has no value here"
    return _smoothed(counts[level], counts.sum(), alpha, len(counts))


def _smoothed(above: float, below: float, alpha: float, levels: int) -> str:
    added = alpha * levels
    result = f"{count_text(above + alpha)}/{count_text(below + added)}"
    if not alpha:
        return result
    return f"({count_text(above)} + {alpha:g})/({count_text(below)} + {added:g}) = {result}"


def _exp(logarithm: float) -> float:
    """A count of 0 gives ``LOG_ZERO``, to which densities above 1 can add a little."""
    return 0.0 if logarithm < 0.9 * LOG_ZERO else math.exp(min(logarithm, -LOG_ZERO))
