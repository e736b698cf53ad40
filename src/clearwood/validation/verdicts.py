"""What a validation means, in plain words."""

import math
from collections.abc import Iterator
from typing import Any

from clearwood.errors import counted
from clearwood.evaluation.verdicts import after_cautions
from clearwood.evaluation.wording import joined
from clearwood.metrics import METRICS
from clearwood.models.text import name_text, percent_text
from clearwood.scorers import ScoreColumn
from clearwood.validation.checks import GINI_FALL, rate_text
from clearwood.validation.groups import FEWEST_ROWS, NO_VALUE
from clearwood.validation.impact import impact_sentences
from clearwood.validation.results import Validation
from clearwood.validation.segment_text import segment_sentence


def verdict(validation: Validation) -> str:
    """The outcome, then the failed checks, then the rest."""
    checks = sorted(validation.checks, key=lambda check: check.passed is not False)
    reading = validation.model.notes if isinstance(validation.model, ScoreColumn) else ()
    sentences = [_outcome(validation), *reading, *(check.finding for check in checks)]
    sentences += [
        _bands(validation),
        segment_sentence(validation),
        _groups(validation),
        *impact_sentences(validation),
        *_weak_groups(validation),
        *_periods(validation),
        *_against(validation),
    ]
    return after_cautions(validation.findings, list(filter(None, sentences)))


def _outcome(validation: Validation) -> str:
    failed, passed, unjudged = (
        [check.name for check in validation.checks if check.passed is outcome]
        for outcome in (False, True, None)
    )
    rows = f"On {counted(validation.rows, 'new row')}"
    if failed:
        return f"{rows}, the model fails on {joined(failed)}."
    if not passed:
        return f"{rows}, none of the checks could be made, so the model does not pass."
    if validation.lacks_outcomes:
        outcomes = "too few outcomes" if validation.labelled else "no outcomes"
        return f"{rows} with {outcomes}, only stability was checked, so the model does not pass."
    if unjudged:
        return f"{rows}, the model passes on {joined(passed)}; {joined(unjudged)} went unchecked."
    return f"{rows}, the model passes every check."


def _bands(validation: Validation) -> str:
    if validation.bands is None or not validation.has_rates or not validation.bands["off"].any():
        return ""
    off = validation.bands[validation.bands["off"]]
    # By the rows that it gets wrong, or a band of one row would often be the worst.
    worst = off.iloc[((off["observed"] - off["predicted"]).abs() * off["share"]).argmax()]
    return (
        f"Its probabilities are off in {len(off)} of {counted(len(validation.bands), 'band')}: "
        f"where it says {rate_text(worst['predicted'])}, the rate is "
        f"{rate_text(worst['observed'])} ({counted(int(worst['rows']), 'row')})."
    )


def _groups(validation: Validation) -> str:
    if validation.groups is None or validation.positive is None:
        return ""
    shares = validation.groups["flagged"][validation.groups["cases"] >= FEWEST_ROWS]
    if len(shares) < 2:
        return ""
    ends = shares.idxmin(), shares.idxmax()
    least, most = (f"{rate_text(shares[label])} for {name_text(label)}" for label in ends)
    by, label = name_text(validation.groups.index.name), validation.event_text
    if ends[0] == ends[1]:
        return f"By {by}, it predicts {label} for {rate_text(shares.max())} of every group."
    overlap = (
        validation.groups["flagged_high"][ends[0]] >= validation.groups["flagged_low"][ends[1]]
    )
    ending = ", whose intervals overlap" * bool(overlap)
    return f"By {by}, the share predicted {label} runs from {least} to {most}{ending}."


def _weak_groups(validation: Validation) -> Iterator[str]:
    """Pooled rows can hide a group for which the model does not work."""
    if validation.groups is None or validation.evaluation is None:
        return
    groups, by = validation.groups, name_text(validation.groups.index.name)
    judged = groups[~groups["small"]]
    weak = judged[judged["auc_high"] < validation.metrics["auc"] - GINI_FALL / 2]
    if len(weak):
        at = weak["auc"].argmin()
        yield (
            f"It ranks measurably worse where {by} is {name_text(weak.index[at])}, with a Gini of "
            f"{2 * weak['auc'].iloc[at] - 1:.2f}{_others(weak)}."
        )
    if "off" in groups and validation.has_rates and len(off := groups[groups["off"]]):
        at = (off["observed"] - off["predicted"]).abs().argmax()
        yield (
            f"Where {by} is {name_text(off.index[at])}, it expected a rate of "
            f"{rate_text(off['predicted'].iloc[at])}, and the rate is "
            f"{rate_text(off['observed'].iloc[at])}{_others(off)}."
        )


def _others(groups: Any) -> str:
    return f" (the worst of {len(groups)} such groups)" * (len(groups) > 1)


def _periods(validation: Validation) -> list[str]:
    """Pooled rows can hide a change that has only just begun."""
    if validation.periods is None:
        return []
    periods, sentences = validation.periods.drop(NO_VALUE, errors="ignore"), []
    judged = periods[~periods["small"]]
    if validation.evaluation is not None and len(judged) > 1:
        first, last = (
            f"{2 * judged['auc'].iloc[at] - 1:.2f} in {name_text(judged.index[at])}"
            for at in (0, -1)
        )
        fell = judged["auc_high"].iloc[-1] < judged["auc_low"].iloc[0]
        sentences.append(f"Gini was {first} and {last}{', a measurable fall' if fell else ''}.")
    is_said = validation.stability is None  # the check of the score's stability is then this one
    if "shifted" in periods and len(periods) > 1 and periods["shifted"].iloc[-1] and not is_said:
        latest = name_text(periods.index[-1])
        sentences.append(f"In the latest period, {latest}, the score has shifted.")
    return sentences


def _against(validation: Validation) -> list[str]:
    if (challenge := validation.against) is None:
        return []
    names = validation.model.summary, challenge.model.summary
    sentences = ["This model ({}) is compared with another ({}).".format(*names)]
    for word, sign in ("better", 1), ("worse", -1):
        metrics = [
            METRICS[metric].title
            for metric, test in challenge.tests.items()
            if test.significant and sign * test.advantage > 0
        ]
        if metrics:
            sentences.append(f"It is measurably {word} than the other model by {joined(metrics)}.")
    if challenge.tests and len(sentences) == 1:
        sentences.append("It is neither measurably better nor worse than the other model.")
    swaps = challenge.swaps
    ours, theirs = (swaps.index.get_level_values(level) for level in (0, 1))
    if not len(challenge.changed):
        return [*sentences, "The two decide every row alike."]
    if validation.positive is None:
        share = percent_text(swaps["share"][ours != theirs].sum())
        return [*sentences, f"They decide {share} of the rows differently."]
    label, flagged = validation.event_text, ours == validation.positive
    added, dropped = (
        _swapped(swaps[(flagged == side) & ((theirs == validation.positive) != side)], label)
        for side in (True, False)
    )
    return [
        *sentences,
        f"It alone predicts {label} for {added}, and the other alone for {dropped}.",
    ]


def _swapped(swaps: Any, label: str) -> str:
    rows = counted(int(swaps["rows"].sum()), "row")
    if len(swaps) != 1 or math.isnan(rate := swaps["observed"].iloc[0]):
        return rows
    return f"{rows} ({percent_text(rate)} were {label})"
