"""What a person leaves with: the model, its report, its script and its exports."""

from htmltools import Tag, TagChild, tags

from clearwood.session import Download, Session
from clearwood.webapp.view import Place, View, act, button, options

_WORK = {
    "model": ("Model", "For the other commands, and for clearwood.load."),
    "report": ("Report", "The model, its edits, its scores, the test set's openings."),
    "workbook": ("Workbook", "The report's tables, for a spreadsheet."),
    "script": ("Script", "Repeats every step, and saves the same model."),
}
_EXPORTS = {
    "python": ("Python", "A module that needs only the standard library."),
    "pmml": ("PMML", "For scoring engines such as JPMML."),
    "onnx": ("ONNX", "For ONNX Runtime."),
    "dot": ("DOT", "A drawing of the tree, for Graphviz."),
}


def middle(session: Session, place: Place) -> TagChild:
    titles = {each.key: each.title for each in session.formats()}
    dialects = {key: title for key, title in titles.items() if key.startswith("sql:")}

    def offer(key: str, title: str, about: str) -> Tag:
        label = f"Download {title}"
        action = button("Download", act("download", key=key), id=f"get-{key}", aria_label=label)
        return _offer(title, about, action)

    names = {key: title.removeprefix("SQL for ") for key, title in dialects.items()}
    sql = tags.form(
        tags.select(options(names, None), name="key", id="dialect", aria_label="SQL dialect"),
        button("Download", id="get-sql", aria_label="Download SQL"),
        act("download"),
        class_="row",
    )
    exports = [key for key in titles if key not in _WORK and key not in dialects]
    return tags.div(
        tags.h2("Your work"),
        tags.ul([offer(key, *_WORK[key]) for key in _WORK if key in titles], class_="offers"),
        tags.h2("To run it without Clearwood"),
        tags.ul(
            _offer("SQL", "A query that scores a table.", sql) if dialects else None,
            [offer(key, *_EXPORTS.get(key, (titles[key], ""))) for key in exports],
            class_="offers",
        ),
        class_="stack",
    )


def _offer(title: str, about: str, action: Tag) -> Tag:
    return tags.li(tags.b(title), tags.span(about, class_="muted"), action)


def side(session: Session, place: Place) -> TagChild:
    return tags.div(
        tags.h2("The script that rebuilds it"),
        tags.pre(session.script(), id="script", tabindex="0", role="group", aria_label="Script"),
        class_="stack tall",
    )


def download(session: Session, place: Place, *, key: str) -> Download:
    return session.download(key)


VIEW = View(middle, side, {"download": download})
