"""Running an export for real. Each engine gives the predictions and probabilities of a frame."""

import datetime
import os
import sqlite3
from contextlib import closing, contextmanager
from functools import cache, partial

import duckdb
import numpy as np
import onnx
import onnxruntime
import pandas as pd
import psycopg
import pytest

from clearwood import export
from clearwood.data.schema import Kind
from tests.zoo import expected

DATABASES = ("duckdb", "sqlite", "postgres")


@contextmanager
def database(dialect):
    """A connection whose temporary tables are gone afterwards."""
    if dialect == "sqlite":
        with closing(sqlite3.connect(":memory:")) as connection:
            yield connection
    elif dialect == "duckdb":
        with _duckdb().cursor() as connection:
            yield connection
    else:
        if not os.environ.get("CLEARWOOD_POSTGRES"):
            pytest.skip("no PostgreSQL server: run under .ci/with-postgres")
        with _postgres().transaction(force_rollback=True):
            yield _postgres()


@cache
def _duckdb():
    return duckdb.connect(config={"threads": 1})


@cache
def _postgres():
    # A time zone other than UTC shows up any reading of dates that depends on the session.
    options = "-c timezone=Asia/Tokyo -c jit=off"
    return psycopg.connect(
        os.environ["CLEARWOOD_POSTGRES"], options=options, cursor_factory=psycopg.RawCursor
    )


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def records(frame):
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


def _type_of(values):
    kinds = {type(value) for value in values if value is not None}
    for name, allowed in {
        "DOUBLE PRECISION": {float},
        "BOOLEAN": {bool},
        "BIGINT": {int},
        "TIMESTAMP": {pd.Timestamp},
        "DATE": {datetime.date},
    }.items():
        if kinds <= allowed:
            return name
    return "DOUBLE PRECISION" if kinds == {int, float} else "TEXT"


def create(connection, dialect, frame, table='"data"', types=None):
    rows = [list(row.values()) for row in records(frame)]
    types = {
        name: (types or {}).get(name) or _type_of(values)
        for name, values in zip(frame.columns, zip(*rows, strict=True), strict=True)
    }
    columns = ", ".join(f"{quoted(name)} {kind}" for name, kind in types.items())
    connection.execute(f"CREATE TEMPORARY TABLE {table} ({columns})")
    if dialect == "duckdb":  # its executemany is slow
        lists = ", ".join(f"UNNEST(?::{kind}[])" for kind in types.values())
        as_text = [[v if v is None else str(v) for v in part] for part in zip(*rows, strict=True)]
        connection.execute(f"INSERT INTO {table} SELECT {lists}", as_text)
        return
    if dialect == "sqlite":
        rows = [[str(v) if isinstance(v, datetime.date) else v for v in row] for row in rows]
    marks = ", ".join(f"{'?' if dialect == 'sqlite' else '$'}{at + 1}" for at in range(len(types)))
    connection.cursor().executemany(f"INSERT INTO {table} VALUES ({marks})", rows)


def run_sql(dialect, model, frame, types=None):
    with database(dialect) as connection:
        create(connection, dialect, frame.assign(key=range(len(frame))), types=types)
        cursor = connection.execute(export(model, "sql", dialect=dialect, keep="key"))
        names, rows = [column[0] for column in cursor.description], cursor.fetchall()
    assert names == ["key", "prediction", *model.schema.probability_names]
    rows = [row[1:] for row in sorted(rows)]  # a table keeps its rows in no particular order
    assert {type(share) for row in rows for share in row[1:]} == {float}
    return [row[0] for row in rows], [row[1:] for row in rows]


def module_of(model):
    module = {}
    exec(export(model, "python"), module)
    return module


def run_python(model, frame):
    module, rows = module_of(model), records(frame)
    return list(map(module["predict"], rows)), list(map(module["predict_proba"], rows))


def session_of(model):
    content = export(model, "onnx")
    onnx.checker.check_model(content, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])


def run_onnx(model, frame):
    session, rows, feed = session_of(model), records(frame), {}
    for column, given in zip(model.schema.columns, session.get_inputs(), strict=True):
        values = [row[column.name] for row in rows]
        if given.type == "tensor(string)":
            values = np.array(["" if value is None else str(value) for value in values], object)
        elif column.kind is Kind.DATE:
            values = (np.array(values, "M8[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "s")
        else:
            values = np.array(values, np.float64)
        feed[given.name] = values[:, None]
    return session.run(["prediction", "probabilities"], feed)


ENGINES = {name: partial(run_sql, name) for name in DATABASES}
ENGINES |= {"python": run_python, "onnx": run_onnx}


def assert_agrees(engine, model, frame, wanted=None, **options):
    """Also gives what the engine said."""
    labels, probabilities = ENGINES[engine](model, frame, **options)
    wanted_labels, wanted_probabilities = wanted or expected(model, frame)
    np.testing.assert_allclose(probabilities, wanted_probabilities, rtol=0, atol=1e-12)
    assert list(labels) == wanted_labels
    return list(labels), np.array(probabilities)
