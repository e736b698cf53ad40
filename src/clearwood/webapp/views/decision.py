"""The cut-off, costs and tiers over the trade-off curve, and beside them one typed case."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate, count

from htmltools import TagChild

from clearwood.errors import ClearwoodError
from clearwood.session import Change, Cutoff, DecisionView, Session
from clearwood.webapp.view import Place, View, number
from clearwood.webapp.views.chart import Stop, round_top
from clearwood.webapp.views.markup import render, typed_percent

_TYPED = "typed "  # in the place, what was typed for a column is kept under this and its name


def middle(session: Session, place: Place) -> TagChild:
    view = session.decision()
    now = replace(view.now, threshold=view.threshold)
    shares = accumulate(tier.share for tier in view.tiers)
    ends = [_end(tier.up_to, at) for tier, at in zip(view.tiers[:-1], shares, strict=False)]
    inner = [_end(x.threshold, x.accepted) for x in view.curve if 0 < x.threshold < 1]
    return render(
        "decision",
        view=view,
        event=session.class_names[view.event],
        cutoff=_cutoff(now),
        cutoffs=_with([_cutoff(each) for each in view.curve], [_cutoff(now)]),
        ends=ends,
        end_stops=_with(inner, ends),
        top_rate=min(round_top(max(each.event_rate or 0 for each in view.curve)), 1),
        top_cost=round_top(max(each.cost for each in view.curve)),
    )


def _cutoff(cutoff: Cutoff) -> Stop:
    text = f"risk under {typed_percent(cutoff.threshold)}%: {cutoff.accepted:.0%} accepted"
    if cutoff.event_rate is not None:
        text += f", event rate {cutoff.event_rate:.1%}"
    return Stop(cutoff.threshold, round(cutoff.accepted, 4), text)


def _end(risk: float, share: float) -> Stop:
    return Stop(risk, round(share, 4), f"risk {typed_percent(risk)}%")


def _with(stops: list[Stop], own: list[Stop]) -> list[Stop]:
    """A slider's own value stands in for the stop that takes the same rows."""
    taken = {stop.at for stop in own}
    return sorted([*own, *(stop for stop in stops if stop.at not in taken)])


def side(session: Session, place: Place) -> TagChild:
    row, inputs = place.get("row", 0), [each for each in session.inputs if each.used]
    example = session.example(row)
    values = {x.name: place.get(_TYPED + x.name, example.get(x.name, "")) for x in inputs}
    try:
        case, fault = session.case(values), ""
    except ClearwoodError as error:  # the form must stay, to be corrected
        case, fault = None, str(error)
    shown = {"inputs": inputs, "values": values, "prefix": _TYPED, "names": session.class_names}
    return render("case", case=case, fault=fault, **shown)


def _another(session: Session, place: Place) -> None:
    row = place.get("row", 0) + 1
    place.clear()
    place["row"] = row


def _risk(text: str, what: str) -> float:
    percent = number(text.strip().removesuffix("%"), what)
    if not 0 <= percent <= 100:
        raise ClearwoodError(f"{what} is a risk from 0% to 100%, and {text.strip()} is not.")
    return round(percent / 100, 12)


def _costs(session: Session, place: Place, *, missed: str, alarm: str) -> Change:
    missed_cost, alarm_cost = (number(x, "A cost") if x.strip() else None for x in (missed, alarm))
    return session.set_costs(missed_cost, alarm_cost)


def _tiers(view: DecisionView) -> list[tuple[str, float]]:
    return [(tier.name, tier.up_to) for tier in view.tiers]


def _set_tiers(session: Session, tiers: list[tuple[str, float]]) -> Change:
    if len(dict(tiers)) < len(tiers) or not all(name for name, _ in tiers):
        raise ClearwoodError("Give each tier a name of its own.")
    return session.set_tiers(dict(tiers))


def _move_ends(session: Session, place: Place, *, values: list[float]) -> Change:
    names = [tier.name for tier in session.decision().tiers]
    return _set_tiers(session, list(zip(names, [*values, 1.0], strict=True)))


def _name_tier(session: Session, place: Place, *, tier: int, value: str) -> Change:
    tiers = _tiers(session.decision())
    tiers[tier] = (value.strip(), tiers[tier][1])
    return _set_tiers(session, tiers)


def _end_tier(session: Session, place: Place, *, tier: int, value: str) -> Change:
    tiers = _tiers(session.decision())
    tiers[tier] = (tiers[tier][0], _risk(value, "A tier's end"))
    return _set_tiers(session, tiers)


def _remove_tier(session: Session, place: Place, *, tier: int) -> Change:
    """Its rows go to the next tier, or the last's to the one before. One tier alone is none."""
    tiers = _tiers(session.decision())
    del tiers[tier]
    return _set_tiers(session, [*tiers[:-1], (tiers[-1][0], 1.0)] if len(tiers) > 1 else [])


def _add_tier(session: Session, place: Place) -> Change:
    """Halve the largest tier that can be halved."""
    view = session.decision()
    tiers, names = _tiers(view), _new_names(view)
    tiers = tiers or [(next(names), 1.0)]
    shares = [0.0, *accumulate(tier.share for tier in view.tiers[:-1]), 1.0]
    for at in sorted(range(len(tiers)), key=lambda at: shares[at] - shares[at + 1]):
        low, high = shares[at : at + 2]
        if inside := [x for x in view.curve if low + 1e-9 < x.accepted < high - 1e-9]:
            half = min(inside, key=lambda x: abs(2 * x.accepted - low - high))
            name, end = tiers[at]
            tiers[at : at + 1] = [(name, half.threshold), (next(names), end)]
            return _set_tiers(session, tiers)
    raise ClearwoodError("The model gives too few different risks for another tier.")


def _new_names(view: DecisionView) -> Iterator[str]:
    taken = {tier.name for tier in view.tiers}
    return (name for n in count(len(taken) + 1) if (name := f"tier {n}") not in taken)


VIEW = View(
    middle,
    side,
    {
        "cut": lambda session, _, values: session.set_threshold(*values),
        "type_cut": lambda session, _, value: session.set_threshold(_risk(value, "The cut-off")),
        "costs": _costs,
        "propose": lambda session, _: session.set_tiers(3),
        "add_tier": _add_tier,
        "remove_tier": _remove_tier,
        "name_tier": _name_tier,
        "end_tier": _end_tier,
        "move_ends": _move_ends,
        "another": _another,
    },
)
