"""Columns that give the answer away, as one does that was filled in after the outcome.

No table can prove that, since honest columns can be strong too. But an honest table with one very
strong column nearly always has others that say much the same, while a leak stands alone.

References
----------
Kaufman, S., Rosset, S., Perlich, C. and Stitelman, O. (2012). Leakage in data mining: formulation,
    detection, and avoidance. ACM TKDD 6(4).
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from clearwood.arrays import Array, Floats
from clearwood.checks.copies import KEY_NAME
from clearwood.checks.crosstab import Crosstab, by_value, quantiles
from clearwood.checks.findings import Finding, how_to_drop, how_to_silence
from clearwood.data.sample import Sample, spread

_FEWEST_ROWS, _FEWEST_OF_CLASS, _FEWEST_IN_BIN = 60, 15, 5
_FEWEST_MARKED = 20  # rows; fewer can all be of one class by luck
_FEWEST_PER_CODE = 2  # rows for each number, on average, in a column that may hold codes
_BESIDE = 0.03  # of the other classes' rows, on each side of a code that marks a class
_MOST_CLASSES, _MOST_BINS = 50, 2**22
_FEW_OF_CLASS, _FIRST_OF_CLASS, _SECOND_OF_CLASS = 20, 200, 500  # rows, in each look
_SECOND_LOOK, _SECOND_CELLS = 20_000, 2**20  # the most rows, and cells
_WIDE = 200  # columns
_MIXED = 0.8  # of the turns that chance gives; a column that is 90% right has under half
_EDGES = np.array([0, 0.02, 0.25, 0.75, 0.98, 1])
# Skill is the share of the best constant guess's mistakes that are avoided.
_STRONG, _NEAR_PERFECT, _PERFECT = 0.8, 0.97, 0.995
_LEAD = 0.35  # in skill, over the best of the other columns
_IMPURITY = 0.02  # rows of other classes, for each row of the class, in values that are its own
_CLEAR_MINORITY, _MINORITY = 0.35, 0.45  # of the rows
_PART, _LARGE_PART = 0.2, 0.4  # of a class's rows
_MAIN_CLASS = 0.1  # of the rows; a smaller one of several is often defined by one symptom
_MOST_ALONE = 3  # more columns than this that mark a class are the nature of the table


def leak_findings(sample: Sample) -> list[Finding]:
    width, classes = len(sample.table.schema.columns), sample.n_classes
    too_many_bins = sample.table.schema.level_counts.sum(dtype=np.int64) * classes > _MOST_BINS
    if width < 2 or len(sample) < _FEWEST_ROWS or classes > _MOST_CLASSES or too_many_bins:
        return []
    # Each look has more rows and fewer columns, so that a table with no leak costs little.
    by_class = np.split(
        np.argsort(sample.labels.astype(np.int8), kind="stable"),
        np.bincount(sample.labels).cumsum()[:-1],
    )
    by_class = [rows for rows in by_class if len(rows)]
    suspects = _first_suspects(sample, by_class)
    if not len(suspects):
        return []
    enough = _SECOND_OF_CLASS * len(sample) // min(map(len, by_class))
    most = max(min(enough, _SECOND_LOOK, _SECOND_CELLS // width), 2 * _SECOND_OF_CLASS)
    positions = spread(len(sample), most)
    if not _Columns.of(sample, positions, suspects).stand_out(_STRONG, _PART).any():
        return []
    columns = _Columns.of(sample, positions, np.arange(width))  # to set them beside the others
    schema, findings = sample.table.schema, []
    for index in np.flatnonzero(columns.stand_out(_STRONG, _PART)).tolist():
        name = schema.names[index]
        if schema.columns[index].source is not None:  # a word was chosen for telling the class
            continue
        if columns.tells_the_class(index):
            how = f"alone it gets {columns.right[index] / len(columns.labels):.1%} of rows right"
        elif (code := columns.marked_class(index)) is not None:
            how = (
                f"{columns.marked[index, code]:.0%} of the {schema.classes[code]!r} rows have "
                "values that hardly any other row has"
            )
        else:
            continue
        findings.append(
            Finding(
                check="leak",
                column=name,
                severity="serious",
                seen=f"Column {name!r} may give the answer away ({how}).",
                remedy=f"If it is filled in after the outcome, {how_to_drop(name)}; if it is known "
                f"beforehand, {how_to_silence('leak', name)}.",
            )
        )
    return findings


def _first_suspects(sample: Sample, by_class: list[Array]) -> Array:
    """The columns that come near to a leak on a few rows of each class."""
    values = sample.table.values
    columns = np.arange(values.shape[1])
    if len(columns) > _WIDE and len(by_class) <= 4:
        few = np.concatenate([_some(rows, _FEW_OF_CLASS) for rows in by_class])
        columns = np.flatnonzero(~_mixed(values[sample.rows[few]], sample.labels[few]))
    if not len(columns):
        return columns
    may_be_marked = [len(by_class) == 2 or len(r) >= _MAIN_CLASS * len(sample) for r in by_class]
    sizes = np.where(may_be_marked, _FIRST_OF_CLASS, _FEW_OF_CLASS).tolist()
    first = _Columns.of(sample, np.concatenate(list(map(_some, by_class, sizes))), columns)
    return np.asarray(columns[first.stand_out(_STRONG - 0.1, _PART - 0.07)])


def _some(rows: Array, most: int) -> Array:
    return rows if len(rows) <= most else rows[np.arange(most) * len(rows) // most]


def _mixed(values: Floats, labels: Array) -> Array:
    """By column: whether the classes take turns along its values about as often as by chance.

    A column with ties or missing values never counts, since few rows could mark a class by those.
    """
    # The class rides in the last bits of each value, as sorting is far quicker than ranking.
    with np.errstate(over="ignore"):
        packed = values.T.astype(np.float32, order="C")
    bits = packed.view(np.int32)
    bits &= ~3
    bits |= np.unique(labels, return_inverse=True)[1].astype(np.int32)
    plain = np.isfinite(packed).all(axis=1)
    packed.sort(axis=1)
    changed = bits[:, 1:] ^ bits[:, :-1]
    plain &= np.count_nonzero(changed >> 2, axis=1) >= 0.9 * len(labels)
    by_chance = len(labels) - (np.bincount(labels) ** 2).sum() / len(labels)
    return np.asarray(plain & (np.count_nonzero(changed & 3, axis=1) >= _MIXED * by_chance))


@dataclass(frozen=True, eq=False)
class _Columns:
    """What each column says of the class by itself, on some rows."""

    crosstab: Crosstab
    labels: Array
    totals: Array  # rows, by class
    counts: Array  # bin x class
    has_levels: Array
    # The columns of few numbers, which may be codes, and the same with a level for each number.
    codes: tuple[Array, "_Columns"] | None = None

    @classmethod
    def of(cls, sample: Sample, positions: Array, columns: Array) -> Self:
        positions = positions[np.argsort(sample.labels[positions].astype(np.int8), kind="stable")]
        cells, row_step, column_step = sample.table.cells
        rows = sample.rows[positions].astype(np.intp)
        values = cells.take(columns[:, None] * column_step + rows * row_step).T
        labels, levels = sample.labels[positions], sample.table.schema.level_counts[columns]
        totals = np.bincount(labels)
        starts = (totals.cumsum() - totals)[totals > 0]
        # Cut at each class's own ends, so that a boundary between classes is never inside a bin.
        if len(totals) <= 4:
            by_class = np.array([quantiles(own, _EDGES) for own in np.split(values, starts[1:])])
            lows, highs = (half.reshape(-1, len(columns)) for half in np.split(by_class, 2, axis=1))
        else:
            lows, highs = np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)
        crosstab = Crosstab.of(values, levels, np.concatenate([np.nextafter(lows, -np.inf), highs]))
        found = cls(crosstab, labels, totals, crosstab.counts(labels, len(totals)), levels > 0)
        # A key that decides the class is one person's rows, which has a check of its own.
        names = (sample.table.schema.names[at] for at in columns.tolist())
        numeric = np.flatnonzero((levels == 0) & [not KEY_NAME.search(name) for name in names])
        few, by_code, order = by_value(values.T[numeric].T, len(labels) // _FEWEST_PER_CODE)
        if not len(few):
            return found
        counts = by_code.counts(labels.take(order.T).T, len(totals))
        coded = cls(by_code, labels, totals, counts, np.ones(len(few), bool))
        # In copied rows, every column of many numbers tells the class. A leak stands alone.
        if np.count_nonzero((coded.skill >= _STRONG) & (found.skill[numeric[few]] < _LEAD)) > 1:
            return found
        return replace(found, codes=(numeric[few], coded))

    @cached_property
    def right(self) -> Array:
        """By column: the rows whose class is the commonest among the others in their bin."""
        by_class = self.counts.T.copy()
        most = by_class.max(axis=0)
        leads = (most > 1) & ((by_class >= most - 1).sum(axis=0) == 1)  # even with one row less
        right = self.crosstab.by_column(most * leads)
        if self.codes:
            columns, coded = self.codes
            right[columns] = np.maximum(right[columns], coded.right)
        return right

    @cached_property
    def skill(self) -> Floats:
        guessed = self.totals.max()
        return np.asarray((self.right - guessed) / max(len(self.labels) - guessed, 1))

    @cached_property
    def marked(self) -> Floats:
        """Column x class: the share of the class's rows whose value is the class's own.

        The far tail of a measurement does not count: a number marks a class only by being
        missing, by leaving the one value that all other rows have, or as a code does, from
        between the numbers of other rows.
        """
        crosstab = self.crosstab
        fullest = np.maximum.reduceat(self._others, crosstab.starts[:-1], axis=0)
        is_flag = self.has_levels[:, None] | (fullest >= 0.95 * (len(self.labels) - self.totals))
        may_mark = is_flag[crosstab.owners]
        may_mark[crosstab.starts[:-1]] = True
        rows = crosstab.by_column(self._own * may_mark)
        if self.codes:
            columns, coded = self.codes
            rows[columns] = np.maximum(rows[columns], coded.marked_by_codes())
        return np.asarray(rows * (rows >= _FEWEST_MARKED) / np.maximum(self.totals, 1))

    def marked_by_codes(self) -> Array:
        """Column x class: the rows in its own bins, if most of those stand out as codes do.

        A code has other classes' numbers below and above it, and next to it a number that is mostly
        theirs. A class that fills a band of a measurement fades out at its edges.
        """
        crosstab, rows = self.crosstab, self.crosstab.by_column(self._own)
        if rows.max() < _FEWEST_MARKED:
            return rows
        others = self._others.copy()
        others[crosstab.starts[:-1]] = 0  # missing values are in no order
        passed = others.cumsum(axis=0)
        below = passed - passed[crosstab.starts[:-1]][crosstab.owners]
        above = crosstab.by_column(others)[crosstab.owners] - below
        between = np.minimum(below, above) >= _BESIDE * (len(self.labels) - self.totals)
        theirs = others > self.counts
        abrupt = np.roll(theirs, 1, axis=0) | np.roll(theirs, -1, axis=0)
        return np.asarray(rows * (2 * crosstab.by_column(self._own * (between & abrupt)) > rows))

    @cached_property
    def _others(self) -> Array:
        """Bin x class: the rows of other classes."""
        return np.asarray(np.einsum("bk->b", self.counts)[:, None] - self.counts)

    @cached_property
    def _own(self) -> Array:
        """Bin x class: the rows of the class, where hardly any other class has some."""
        fewest = np.where(self.has_levels, _FEWEST_IN_BIN, 1)[self.crosstab.owners, None]
        is_own = (self.counts >= fewest) & (self._others <= _IMPURITY * self.counts)
        return np.asarray(self.counts * is_own)

    def stand_out(self, skill: float, part: float) -> Array:
        """By column: whether it has this skill, or marks this part of a class."""
        found = self.skill >= skill
        if len(self.totals) == 2 or self.totals.max() >= _MAIN_CLASS * len(self.labels):
            found |= self.marked.max(axis=1) >= part
        return found

    def tells_the_class(self, index: int) -> bool:
        skill = self.skill[index]
        if skill < _STRONG or len(self.labels) - self.totals.max() < _FEWEST_OF_CLASS:
            return False
        if skill >= _PERFECT and np.count_nonzero(self.skill >= _PERFECT) == 1:
            return True
        rest = self.skill < _NEAR_PERFECT  # two leaks must not vouch for each other
        rest[index] = False
        return bool(skill - self.skill[rest].max(initial=0) >= _LEAD)

    def marked_class(self, index: int) -> int | None:
        """The class, if any, that this column marks as honest ones seldom do."""
        for code in np.flatnonzero(self.marked[index] >= _PART).tolist():
            share, marks = self.totals[code] / len(self.labels), self.marked[:, code]
            columns = np.count_nonzero(marks >= max(_PART, marks[index] / 3))
            if len(self.totals) == 2 and share <= _MINORITY:
                error = np.sqrt(marks[index] * (1 - marks[index]) / self.totals[code])
                few = columns <= (_MOST_ALONE if share <= _CLEAR_MINORITY else 1)
                suspect = few and marks[index] - error >= _PART
            else:
                large = marks[index] >= _LARGE_PART
                suspect = columns == 1 and large and _MAIN_CLASS <= share <= 1 - _MINORITY
            if suspect:
                return int(code)
        return None
