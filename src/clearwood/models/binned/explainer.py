"""An additive model or a scorecard explains a row line by line, and by its smallest change."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from clearwood.arrays import Floats
from clearwood.documents import table_lines
from clearwood.errors import counted
from clearwood.models.binned.changes import BinnedChangeSearch, ScoredByBins
from clearwood.models.binned.conditions import bin_texts, term_name
from clearwood.models.explainer import Change, Explainer, shown_cell
from clearwood.models.moves import change_text
from clearwood.models.softmax import softmax
from clearwood.models.text import event_text, name_text, shortened

_MOST_TERMS, _LONGEST_BIN = 12, 48  # a scorecard shows every line, so that it can be added up


@dataclass(frozen=True, eq=False)
class BinnedExplainer(Explainer):
    model: ScoredByBins
    _changes: dict[int, Change | None] = field(default_factory=dict)  # by row, once found

    def change(self, row: int, predicted: int) -> Change | None:
        if row not in self._changes:
            self._changes[row] = self._search.smallest(self.table.values[row], predicted)
        return self._changes[row]

    def lines(self, row: int, predicted: int) -> list[str]:
        model, values = self.model, self.one_row(row).values
        columns = model.schema.columns
        words = [
            values[0, [at for at, _ in model.schema.score_columns if columns[at].source == name]]
            for name in model.schema.lexicons
        ]
        parts = np.vstack([model.intercept, *(term(values) for term in model.terms), *words])
        scores = model.class_scores(parts.sum(axis=0))
        names = [name_text(label) for label in model.schema.classes]
        if model.positive is None:
            rival = int(np.where(np.arange(len(names)) == predicted, -np.inf, scores).argmax())
            code, amounts = predicted, parts[:, predicted] - parts[:, rival]
            heading = f"{names[code]} against {names[rival]}"
        else:
            code, amounts = model.positive, parts[:, 0]
            heading = event_text(model.schema, code)
        share = softmax(scores[None])[0, code]
        more = "more" if model.slope > 0 else "less"
        change = self.change(row, predicted)
        found = (
            change_text(model.schema, change) if change else "No change was found that alters it."
        )
        return [
            f"Its {model.score_unit}, line by line. A higher total makes {heading} {more} likely:",
            "",
            *self._table(values[0], amounts),
            "",
            f"That puts the probability of {event_text(model.schema, code)} at {share:.1%}.",
            "",
            found + self.holding,
        ]

    def _table(self, values: Floats, amounts: Floats) -> list[str]:
        """``amounts`` are the intercept's, then each term's, and then each lexicon's."""
        schema, whole = self.model.schema, self.model.score_unit == "points"
        spec = "z.0f" if whole else "+z.2f"
        shown, rest = np.arange(len(amounts) - 1), np.arange(0)
        if not whole:
            order = np.argsort(-np.abs(amounts[1:]), kind="stable")
            shown, rest = np.split(order, [_MOST_TERMS + (len(order) == _MOST_TERMS + 1)])
        lines, lacked = [["(base)", "", "", format(amounts[0], spec)]], 0
        for at in shown:
            if at >= len(self.model.terms):
                source = list(schema.lexicons)[at - len(self.model.terms)]
                lines.append([name_text(source), "(below)", "", format(amounts[at + 1], spec)])
                continue
            term = self.model.terms[at]
            is_word = schema.columns[term.axes[0].column].pattern is not None
            if is_word and not (values[term.axes[0].column] or amounts[at + 1]):
                lacked += 1
                continue
            cells = [shown_cell(schema.columns[a.column], values[a.column]) for a in term.axes]
            axis, name = term.axes[0], ""
            if len(term.axes) == 1 and not is_word:
                [place] = axis.bins(values[[axis.column]])
                name = bin_texts(schema.columns[axis.column], axis)[place]
            name = "" if name == cells[0] else shortened(name, _LONGEST_BIN)
            if any(a.bins(values[[a.column]])[0] in a.unknown for a in term.axes):
                name = f"{name} ({self.model.unknown_words})".lstrip()
            lines.append(
                [term_name(schema, term), ", ".join(cells), name, format(amounts[at + 1], spec)]
            )
        if lacked:
            lines.append([f"({counted(lacked, 'word')} that it lacks)", "", "", format(0, spec)])
        if len(rest):
            lines.append(
                [f"({len(rest):,} other terms)", "", "", format(amounts[rest + 1].sum(), spec)]
            )
        lines.append(["(total)", "", "", format(amounts.sum(), spec)])
        header = ["Column", "This row", "Bin", self.model.score_unit.capitalize()]
        return table_lines(header, lines, "<<<>")

    @cached_property
    def _search(self) -> BinnedChangeSearch:
        return BinnedChangeSearch(self.model, self.fixed)
