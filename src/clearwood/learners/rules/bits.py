"""Description lengths: the bits that a rule costs, and those that its mistakes cost."""

import math


def subset_bits(items: float, chosen: float, chance: float) -> float:
    """To say which items are chosen, when each is expected to be with this chance."""
    chance = min(max(chance, 1e-15), 1 - 1e-15)
    return -chosen * math.log2(chance) - (items - chosen) * math.log2(1 - chance)


def rule_bits(conditions: int, choices: int) -> float:
    """For its length and its conditions; halved, because many of the choices are redundant."""
    length = math.log2(conditions)
    length += 2 * math.log2(length) if conditions > 1 else 0.0
    choices = max(choices, conditions)
    return (length + subset_bits(choices, conditions, conditions / choices)) / 2


def exception_bits(positive: float, negative: float, right: float, wrong: float) -> float:
    """For the mistakes of rules that cover ``right`` of the positive and ``wrong`` of the rest."""
    total, covered, missed = positive + negative, right + wrong, positive - right
    uncovered, share = total - covered, positive / total
    if covered > uncovered:
        inside = share * (wrong + missed) / covered
        outside = missed / uncovered if uncovered > 0 else 0.0
    else:
        inside = wrong / covered if covered > 0 else 0.0
        outside = (1 - share) * (wrong + missed) / uncovered
    return (
        math.log2(total + 1)
        + subset_bits(covered, wrong, inside)
        + subset_bits(uncovered, missed, outside)
    )


def saved_bits(positive: float, negative: float, right: float, wrong: float) -> float:
    """What knowing which rows are covered saves in stating every row's class."""

    def stating(some: float, others: float) -> float:
        return subset_bits(some + others, some, some / (some + others)) if some + others > 0 else 0

    apart = stating(right, wrong) + stating(positive - right, negative - wrong)
    return stating(positive, negative) - apart
