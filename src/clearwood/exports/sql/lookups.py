"""Trees and rule sets: a row's outcome is that of the leaf or rule which it reaches."""

from collections.abc import Callable

from sqlglot import exp

from clearwood.arrays import Array, Floats
from clearwood.exports.ladder import Branch, Ladder
from clearwood.exports.sql.query import Query
from clearwood.exports.sql.syntax import Sql, case, double, grouped, number, operation, total
from clearwood.models.rule_set import RuleSet
from clearwood.models.tree import Tree

_Spell = Callable[[float], Sql]

_TALLEST_BLEND = 12  # levels of a tree in one formula: SQLite's parser has a short stack


def lookups(query: Query, model: Tree | RuleSet, outcomes: Array, spell: _Spell) -> list[Sql]:
    """One CASE for each column of ``outcomes``, which has a row for each node or rule."""
    if isinstance(model, RuleSet):
        return [_first_rule(query, model, column.tolist(), spell) for column in outcomes.T]
    ladder = Ladder(model)
    settled, outcomes = ladder.settled(outcomes)

    def below(node: int, part: int) -> Sql:
        cases = []
        while not settled[node, part]:
            *others, last = ladder.branches(node)
            cases += [(query.test(other.condition), below(other.node, part)) for other in others]
            node = last.node
        return case(cases, spell(outcomes[node, part]))

    return [below(0, part) for part in range(outcomes.shape[1])]


def _first_rule(query: Query, rules: RuleSet, outcomes: list[float], spell: _Spell) -> Sql:
    cases = []
    for at, premise in enumerate(rules.premises):
        if not premise.conditions or all(later == outcomes[at] for later in outcomes[at + 1 :]):
            break
        tests = [query.test(condition) for condition in premise.conditions]
        tests = [grouped(t) if isinstance(t, exp.Or) and len(tests) > 1 else t for t in tests]
        cases.append((operation(exp.And, *tests), spell(outcomes[at])))
    return case(cases, spell(outcomes[at]))


def blends(query: Query, tree: Tree, outcomes: Floats) -> list[Sql]:
    """For each column of ``outcomes``, its mean over the leaves that a row reaches.

    A node's value is the sum of its children's, each times the part of the row that goes there:
    all, none, or its training share if the value is missing. So each node is written only once.
    """
    ladder = Ladder(tree)
    settled, outcomes = ladder.settled(outcomes)

    def weighed(amounts: list[tuple[Branch, float]]) -> Sql:
        """The amount of the branch that the row takes, or 0 if it takes none of these."""
        cases = [(query.test(branch.condition), number(amount)) for branch, amount in amounts]
        if (first := amounts[0][0]).share is not None:
            mean = sum((branch.share or 0.0) * amount for branch, amount in amounts)
            cases.append((query.unknown(first.condition), number(mean)))
        return case(cases, double(number(0)))

    def blend(part: int) -> Sql:
        formulas: dict[int, tuple[Sql, int]] = {}  # with their heights
        for node in (~settled[:, part]).nonzero()[0][::-1].tolist():
            terms, height, ends = [], 1, []
            for branch in reversed(ladder.branches(node)):
                if branch.node in formulas:
                    formula, below = formulas.pop(branch.node)
                    if below == _TALLEST_BLEND:
                        formula, below = query.define("subtree", formula), 0
                    terms.append(operation(exp.Mul, grouped(formula), weighed([(branch, 1.0)])))
                    height = max(height, below + 1)
                elif outcomes[branch.node, part]:
                    ends.append((branch, outcomes[branch.node, part]))
            formulas[node] = total([*terms, weighed(ends[::-1])] if ends else terms), height
        # In SQLite the branch that is taken sets the type, and whole numbers divide as such.
        return double(formulas[0][0] if formulas else number(outcomes[0, part]))

    return [blend(part) for part in range(outcomes.shape[1])]
