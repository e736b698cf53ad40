"""The model file: a zip of ``model.json`` and ``arrays.bin``. Nothing in it is ever executed."""

import io
import json
import os
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from clearwood.data.limits import MOST_MODEL_BYTES, check_limit
from clearwood.errors import ClearwoodError
from clearwood.models.codec import Reader, Writer, read_schema, write_schema
from clearwood.models.decision import default_positive
from clearwood.models.model import Model, as_model
from clearwood.models.state import require
from clearwood.writing import replacing

FORMAT = "clearwood-model"
VERSION = 3
_DOCUMENT, _ARRAYS = "model.json", "arrays.bin"
_MOST_DOCUMENT_BYTES = 2**28
_PICKLE = b"\x80"  # how one starts, unless joblib has compressed it
_BINNED = ("additive", "scorecard")
_DAMAGE = (
    *(ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RuntimeError),
    *(OSError, EOFError, zipfile.BadZipFile, zlib.error),
)


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a model to a file.

    Parameters
    ----------
    model : Model or fitted estimator
        What to save. A model around a scikit-learn classifier is refused.
    path : str or path-like
        The file. If it exists, it is replaced whole or not at all.

    Examples
    --------
    >>> import pandas as pd
    >>> import clearwood as cw
    >>> X, y = pd.DataFrame({"age": [20, 30, 50]}), ["no", "no", "yes"]
    >>> tree = cw.TreeClassifier().fit(X, y)
    >>> cw.save(tree, "age.model")
    """
    model = as_model(model)
    writer = Writer()
    document = {
        "format": FORMAT,
        "version": VERSION,
        "schema": write_schema(model.schema),
        "model": writer.write(model),
    }
    text = json.dumps(document, allow_nan=False, separators=(",", ":")).encode()
    remedy = "Use fewer or smaller members."
    check_limit(writer.size + len(text), MOST_MODEL_BYTES, "The model", "bytes", remedy)
    check_limit(len(text), _MOST_DOCUMENT_BYTES, "The model's description", "bytes", remedy)
    with (
        replacing(path) as draft,
        zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        # Opened by name, a member gets a fixed date: the same model gives the same bytes.
        for name, pieces in ((_DOCUMENT, [text]), (_ARRAYS, writer.pieces)):
            with archive.open(name, "w", force_zip64=writer.size >= 2**30) as member:
                for piece in pieces:
                    member.write(piece)


def load(path: str | os.PathLike[str]) -> Model:
    """Open a saved model, checking all of it first. Nothing in the file is executed.

    Parameters
    ----------
    path : str or path-like
        A file from :func:`save` or ``clearwood fit -o``, of this release or an earlier one.

    Returns
    -------
    Model
        It predicts exactly as the saved one did.

    Examples
    --------
    >>> import pandas as pd
    >>> import clearwood as cw
    >>> X, y = pd.DataFrame({"age": [20, 30, 50]}), ["no", "no", "yes"]
    >>> tree = cw.TreeClassifier().fit(X, y)
    >>> cw.save(tree, "age.model")
    >>> cw.load("age.model").predict([{"age": 60}]).tolist()
    ['yes']
    """
    name = repr(str(path))
    try:
        file = Path(path).expanduser().open("rb")
    except OSError as error:
        raise ClearwoodError(f"Cannot open the model {name}: {error.strerror}.") from error
    is_named = Path(path).suffix.lower() in (".pkl", ".pickle", ".joblib")
    if file.peek(1).startswith(_PICKLE) or (is_named and not file.peek(2).startswith(b"PK")):
        file.close()
        raise ClearwoodError(
            f"{name} is a pickle, which Clearwood never opens, since that would run its code. If "
            "you trust it, load it in Python and give the fitted object; or put its scores in a "
            "column, and name that."
        )
    try:
        with file, zipfile.ZipFile(file if file.seekable() else io.BytesIO(file.read())) as archive:
            document = json.loads(_read(archive, _DOCUMENT, _MOST_DOCUMENT_BYTES))
            require(document["format"] == FORMAT, "format")
            version = document["version"]
            require(type(version) is int and version > 0, "version")
            if version <= VERSION:
                if version < 3:
                    _migrate_to_3(document)
                arrays = _read(archive, _ARRAYS, MOST_MODEL_BYTES)
                model = Reader(read_schema(document["schema"]), arrays).read(document["model"])
                return _with_old_positive(as_model(model)) if version < 3 else as_model(model)
    except _DAMAGE as error:
        raise ClearwoodError(
            f"{name} is damaged, or is not a Clearwood model ({str(error)[:100]}). "
            "Restore it from a copy, or fit the model again."
        ) from error
    raise ClearwoodError(
        f"{name} was saved by a newer Clearwood, in format version {version}; this one reads up "
        f"to version {VERSION}. Upgrade Clearwood to open it."
    )


def _migrate_to_3(document: dict[str, Any]) -> None:
    """Version 1, with no profile, took float32 as it came. So did version 2's binned models.

    Both kept edits as sentences alone.
    """
    model = document["model"]
    kind = model.get("members", [model])[0]["$model"]
    moved = "profile" in model and kind not in _BINNED
    document["schema"]["float32_rule"] = "by_dtype" if moved else "none"
    model["history"] = [{"sentences": [sentence]} for sentence in model.pop("edits", ())]


def _with_old_positive(model: Model) -> Model:
    """Binned models, alone or as members, chose their positive class as if no class were rarer."""
    first = getattr(model, "members", [model])[0]
    is_named = model.decision.positive is not None or model.named_positive is not None
    if is_named or first.kind not in _BINNED:
        return model
    old = default_positive(model.schema, np.ones(len(model.classes)), model.decision.costs)
    return model if old == model.positive_class else replace(model, named_positive=old)


def _read(archive: zipfile.ZipFile, name: str, most: int) -> bytes:
    info = archive.getinfo(name)
    require(info.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED), "compression")
    require(info.file_size <= most, f"size of {name}")
    with archive.open(info) as member:
        return member.read(info.file_size + 1)
