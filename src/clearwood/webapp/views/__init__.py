"""The views of a model. They draw what the session returns, and call its methods."""

from htmltools import TagChild, tags

from clearwood.session import Session
from clearwood.webapp.view import Place, View
from clearwood.webapp.views import card, decision, tree


def views_for(session: Session) -> dict[str, View]:
    """By the labels of their tabs."""
    own = {
        "tree": {"Tree": tree.VIEW},
        "card": {"Card": card.VIEW},
        "additive": {"Terms": card.VIEW},
        "other": {"Model": View(_as_text, lambda *_: None, {})},
    }
    return own[session.kind] | {"Decision": decision.VIEW}


def _as_text(session: Session, place: Place) -> TagChild:
    note = (
        "Only a tree, a card or an additive model can be changed by hand. "
        "You can still set this model's decision, try cases and download it."
    )
    return tags.div(
        tags.p(note, class_="note"),
        tags.pre(session.model.describe(), tabindex="0"),
        class_="stack",
    )
