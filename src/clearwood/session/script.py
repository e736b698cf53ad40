"""A session's model as a program, which reads the table, splits it, fits and edits."""

import base64
import textwrap
from collections.abc import Iterator
from pathlib import Path

from clearwood.models.model import Model
from clearwood.models.script import edit_lines, helpers
from clearwood.models.source import INDENT, Call, Code, Source, comment
from clearwood.session.study import Study

_X, _Y, _TARGET = map(Code, ("X", "y", "TARGET"))
_OF_FILE = '''"""Rebuilds a model that was made by hand in Clearwood.

Run ``python SCRIPT [DATA] [OUTPUT]``, or call ``model = build(*read(path))``.
"""'''
_OF_FRAME = '"""Rebuilds a model that was made by hand in Clearwood: ``model = build(X, y)``."""'
_SAVED = '''\
def saved_model():
    """The model that the work began with."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "saved.model")
        path.write_bytes(base64.b64decode(SAVED))
        return cw.load(path)'''
_MAIN = """\
if __name__ == "__main__":
    data = sys.argv[1] if sys.argv[1:] else DATA
    output = sys.argv[2] if sys.argv[2:] else OUTPUT
    if Path(output).resolve() == Path(data).resolve():
        sys.exit("The model would replace the table. Name another output.")
    model = build(*read(data))
    cw.save(model, output)
    print(f"{model.summary}. Saved to {output}.")"""


def script(study: Study, model: Model, first: Model, first_file: Path, name: str) -> str:
    """``first`` is the model that the study began with, and ``name`` the stem of the output."""
    source, opened = Source(), study.opened
    body = list(_start_lines(source, study))
    for record in model.history[len(first.history) :]:
        body += ["", *edit_lines(source, record, model.schema, None)]
    constants = [source.statement("TARGET = ", study.setup.target, 0)]
    functions = ["\n".join(["def build(X, y):", *body, "", f"{INDENT}return model"])]
    if opened.path is not None:
        source.imports |= {"import sys", "from pathlib import Path"}
        constants.insert(0, source.statement("DATA = ", str(opened.path), 0))
        constants.insert(1, source.statement("OUTPUT = ", f"{name}-rebuilt.model", 0))
        call = Call("cw.read_table", [Code("path")], opened.options)
        reading = ["def read(path=DATA):", source.statement("X = ", call)]
        functions.append("\n".join([*reading, f"{INDENT}return X, X[TARGET]"]))
    functions += helpers(source, body)
    if study.setup.origin == "saved":  # held here, since its file may be moved or replaced
        source.imports |= {"import base64", "import tempfile", "from pathlib import Path"}
        text = textwrap.wrap(base64.b64encode(first_file.read_bytes()).decode(), 100)
        functions += [_SAVED, "\n".join(['SAVED = """', *text, '"""'])]
    functions += [_MAIN] * (opened.path is not None)
    imports = "\n".join(sorted(source.imports, key=lambda line: (line.startswith("from"), line)))
    head = _OF_FILE if opened.path else _OF_FRAME, imports, "import clearwood as cw"
    opening = "\n\n".join(filter(None, [*head, "\n".join(constants)]))
    return "\n\n\n".join([opening, *functions]) + "\n"


def _start_lines(source: Source, study: Study) -> Iterator[str]:
    weight = study.setup.weight
    yield from comment(study.split.text)
    call = Call("cw.Session.split_rows", (_X, _Y), {"target": _TARGET, **study.splitting})
    yield source.statement("X, watch, test = ", call)
    yield f"{INDENT}y = X[TARGET]"
    yield source.statement("sample_weight = " + "X[" * bool(weight), weight) + "]" * bool(weight)
    yield ""
    if study.setup.origin == "saved":
        yield f"{INDENT}model = saved_model()"
    else:
        yield source.statement("model = ", Call("cw.fit", (_X, _TARGET), study.fitting)) + ".model"
