"""Make the reference from the docstrings and the Typer application.

As a script, it rewrites the generated part of ``reference.md``, which is kept in the repository for
those who read the manual there. As MkDocs' hooks, it adds a page with the docstrings in full.
"""

import inspect
import re
from importlib import import_module
from pathlib import Path

import typer

import clearwood
from clearwood.cli.app import app

ROOT = Path(__file__).parents[1]
REFERENCE = ROOT / "docs" / "reference.md"
MODULES = ("clearwood", "clearwood.evaluation", "clearwood.validation", "clearwood.distributed")
GROUPS = ("Functions", "Estimators", "Models, results and errors", "Pictures")
START = "<!-- docs/generate.py writes this part from the code. -->\n"
END = "<!-- End of the generated part. -->\n"
ROLE = r":(?:func|class|meth|attr|mod):"  # as in :func:`fit`, which Markdown does not know


def public_names():
    """Each group's objects, by their names below ``clearwood``."""
    groups = {title: {} for title in GROUPS}
    for module in map(import_module, MODULES):
        for name in sorted(module.__all__):
            public = getattr(module, name)
            if name in clearwood.__all__ and module.__name__ != "clearwood.distributed":
                public = getattr(clearwood, name)  # the same, or one that also takes files
            else:
                name = f"{module.__name__.removeprefix('clearwood.')}.{name}"
            groups[_group(name, public)][name] = public
    return groups


def _group(name, public):
    functions, estimators, others, pictures = GROUPS
    if isinstance(public, type):
        return estimators if name.endswith("Classifier") else others
    return pictures if name.startswith("plot_") else functions


def _parameters(public):
    parameters = inspect.signature(public).parameters.values()
    return [parameter.replace(annotation=parameter.empty) for parameter in parameters]


def _signature(parameters):
    return "`" + str(inspect.Signature(parameters)).replace("'", '"') + "`"


def _summary(text):
    return re.sub(ROLE, "", " ".join(text.split("\n\n")[0].split())).replace("``", "`")


def _python():
    yield "## Python\n"
    yield "Import a dotted name from its module: `from clearwood.evaluation import holm`.\n"
    for title, names in public_names().items():
        yield f"### {title}\n"
        shared = []
        if title == "Estimators":
            first, *others = map(_parameters, names.values())
            shared = [p for p in first if all(p in other for other in others)]
            yield f"Each also takes {_signature(shared)}.\n"
        for name, public in names.items():
            entry = f"- **`{name}`**"
            if shared or not isinstance(public, type):  # users make no other class themselves
                entry += " " + _signature([p for p in _parameters(public) if p not in shared])
            yield f"{entry}<br>{_summary(inspect.getdoc(public))}"
        yield ""


def _flag(parameter):
    """Its row in a table."""
    meaning, default = _summary(parameter.help or ""), parameter.default
    spelling = parameter.metavar or parameter.name.upper()
    if parameter.param_type_name == "option":
        name, *others = parameter.opts + parameter.secondary_opts
        spelling = "`, `".join([name if parameter.is_flag else f"{name} {spelling}", *others])
        if parameter.required:
            meaning += " Required."
        elif type(default) in (str, int, float) and "default" not in meaning:
            meaning += f" Default: `{default}`."
    # A bar would end the cell, and in a flag's meaning it is something to type.
    return f"| `{spelling.replace('|', '` or `')}` | {meaning.replace('|', '&#124;')} |"


def _table(rows):
    return "\n".join(["| Give | Meaning |", "| --- | --- |", *rows, ""])


def _commands():
    program = typer.main.get_command(app)
    takers = {}
    for name, command in program.commands.items():
        for parameter in command.params:
            if not getattr(parameter, "hidden", False):
                takers.setdefault(_flag(parameter), []).append(name)
    # A flag that three or more commands share is listed once.
    shared = {
        row: names for row, names in takers.items() if len(names) > 2 and row.startswith("| `-")
    }

    yield "## Commands\n"
    yield "Each also takes `--help`, and its [shared flags](#shared-flags). With no command:\n"
    yield _table(map(_flag, program.params))
    for name, command in program.commands.items():
        yield f"### clearwood {name}\n\n{_summary(command.help)}\n"
        if own := [row for row in map(_flag, command.params) if row in takers.keys() - shared]:
            yield _table(own)
    yield "### Shared flags\n"
    for names in dict.fromkeys(map(tuple, shared.values())):
        yield f"For {', '.join(f'`{name}`' for name in names)}:\n"
        yield _table(row for row in shared if tuple(shared[row]) == names)


def reference():
    """The page as it should be."""
    text = REFERENCE.read_text()
    generated = "\n".join(["", *_python(), *_commands(), ""])
    return text[: text.index(START)] + START + generated + text[text.index(END) :]


def _docstrings():
    yield "# Docstrings\n\nEach name in the [reference](reference.md), as `help` shows it.\n"
    for title, names in public_names().items():
        yield f"## {title}\n"
        for name, public in names.items():
            if inspect.isfunction(public):  # under that heading, mkdocstrings drops the defaults
                public.__doc__ = public.__doc__.replace("Other Parameters\n", "Parameters\n")
            yield f"::: {_path(public)}\n    options:"
            yield f"      heading: {name}\n      toc_label: {name}"
            if isinstance(public, type):
                methods = _methods(public) or "false"
                yield f"      members: {methods}\n      inherited_members: {methods}"
            yield ""


def _path(public):
    return f"{public.__module__}.{public.__qualname__}"


def _methods(cls):
    """The public methods: ``describe``, ``to_dict``, and those whose docstrings have sections."""
    return [
        name
        for name, method in inspect.getmembers(cls, inspect.isfunction)
        if not name.startswith("_") and method.__module__.startswith("clearwood")
        if name in ("describe", "to_dict") or "\n---" in (inspect.getdoc(method) or "")
    ]


def on_files(files, config):
    from mkdocs.structure.files import File

    pages = {"docstrings.md": "\n".join(_docstrings())}
    for page, source in ("index.md", "README.md"), ("CHANGELOG.md", "CHANGELOG.md"):
        pages[page] = (ROOT / source).read_text().replace("](docs/", "](")
    for page, content in pages.items():
        files.append(File.generated(config, page, content=content))
    for notebook in ROOT.glob("examples/*.ipynb"):
        files.append(
            File.generated(config, f"examples/{notebook.name}", abs_src_path=str(notebook))
        )
    return files


def on_page_markdown(markdown, page, **_):
    if page.file.src_uri == REFERENCE.name:
        for names in public_names().values():
            for name, public in names.items():
                markdown = markdown.replace(f"**`{name}`**", f"[**`{name}`**][{_path(public)}]")
    return markdown.replace("](../README.md", "](index.md").replace("](../", "](")


def on_page_content(html, **_):
    # In a table's code, GitHub needs a backslash before a bar, and MkDocs would show it.
    return re.sub(ROLE + "(?=<code>)", "", html).replace("\\|", "|")


if __name__ == "__main__":
    REFERENCE.write_text(reference())
