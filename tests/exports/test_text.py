"""Models of free text, run in every engine on text that is meant to trip them."""

import random
from functools import cache

import pandas as pd
import pytest

import clearwood as cw
from clearwood.data.free_text.counting import count_all
from clearwood.data.free_text.patterns import Message, Pattern
from clearwood.data.schema import Column, Kind, Schema
from clearwood.exports.sql.dialects import dialect_named
from clearwood.exports.sql.query import Query
from tests.exports.engines import (
    DATABASES,
    REASONS,
    assert_agrees,
    create,
    database,
    expected_reasons,
    module_of,
    scored_in,
)
from tests.messages import awkward_texts

ENGINES = (*DATABASES, "python")
LEARNERS = {
    "tree": cw.TreeClassifier,
    "rules": cw.RipperClassifier,
    "card": cw.ScorecardClassifier,
    "additive": cw.AdditiveClassifier,
    "bayes": cw.NaiveBayesClassifier,
}
_TELLING = ["free", "café", "免费", "ฟรี", "%", "'", "strasse", "istanbul", "\\", "무료", "👍"]


@cache
def fitted(learner, classes=2):
    rng, texts = random.Random(0), awkward_texts(900, most=25)
    amounts = [rng.random() for _ in texts]
    risks = [
        sum(word in Message(text).tokens for word in _TELLING) + (len(text) > 80) + 2 * amount
        for text, amount in zip(texts, amounts, strict=True)
    ]
    X = pd.DataFrame({"the message": texts, "amount": amounts})
    y = pd.qcut(risks, classes, ["low", "high", "top"][:classes]).astype(str)
    return LEARNERS[learner](text_features=["the message"]).fit(X, y).model_


def new_rows(engine, count=120):
    texts = [None, "", " \n", "NULL", "free " * 300, *awkward_texts(count, seed=1, most=25)]
    if engine == "postgres":  # which cannot store one
        texts = [text and text.replace("\0", "") for text in texts]
    amounts = [at / len(texts) for at in range(len(texts))]
    return pd.DataFrame({"the message": pd.Series(texts, dtype=object), "amount": amounts})


@pytest.mark.parametrize("dialect", DATABASES)
@pytest.mark.parametrize("step", [1, 37])  # few patterns need few characters folded
def test_sql_finds_every_pattern(dialect, step):
    frame = new_rows(dialect, 200)
    patterns = list(count_all(awkward_texts(500), 4)[0])[::step]
    patterns += [Pattern("prefix", each) for each in ("stras", "f", "i", "caf")][: 4 // step + 1]
    patterns = list(dict.fromkeys(patterns))
    derived = [Column.of_pattern("the message", pattern) for pattern in patterns]
    schema = Schema((Column("the message", Kind.TEXT), *derived), ("a", "b"), (0, 1))
    query = Query(schema, schema.inputs[:1], dialect_named(dialect), "data", ["amount"])
    sql = query.select([(f"p{at}", query.value(c)) for at, c in enumerate(derived)])
    with database(dialect) as connection:
        create(connection, dialect, frame)
        rows = sorted(connection.execute(sql).fetchall())
    for text, (_, *found) in zip(frame["the message"], rows, strict=True):
        message = Message(text or "")
        wrong = [p for p, f in zip(patterns, found, strict=True) if f != bool(message.count(p))]
        assert not wrong, text


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    ("learner", "classes"), [*((each, 2) for each in LEARNERS), ("additive", 3), ("bayes", 3)]
)
def test_the_export_equals_predict(engine, learner, classes):
    model = fitted(learner, classes)
    assert len(model.schema.columns) > 2
    labels, _ = assert_agrees(engine, model, new_rows(engine))
    assert len(set(labels)) == classes


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("learner", ["tree", "rules", "card", "additive"])
def test_reasons_name_the_words(engine, learner):
    model, frame = fitted(learner), new_rows(engine, 60)
    given = REASONS[engine](model, frame, 3)
    assert given == expected_reasons(model, frame, 3)
    assert any(str(reason).startswith("the message ") for row in given for reason in row)


@pytest.mark.parametrize("dialect", DATABASES)
def test_tiers_and_the_users_own_reasons(dialect):
    texts = {"the message": ("R1", "Wording"), "amount": ("R2", "Amount")}
    model = cw.edit(fitted("additive"), tiers={"pass": 0.4, "stop": 1}, reason_texts=texts)
    frame = new_rows(dialect, 40).iloc[3:]
    names, rows = scored_in(dialect, model, frame, reasons=3)
    scored = pd.DataFrame(rows, columns=names, dtype=object)
    wanted = cw.reasons(model, frame, 3)
    assert scored[wanted.columns].to_numpy().tolist() == wanted.to_numpy().tolist()
    assert set(wanted["reason_code_1"]) == {"R1", "R2", None}
    assert wanted["reason_3"].isna().all()
    assert scored["tier"].tolist() == list(model.tier(frame))
    codes = map(module_of(model, 3)["reason_codes"], frame.to_dict("records"))
    assert list(codes) == wanted.filter(like="code").to_numpy().tolist()


@pytest.mark.parametrize("engine", ENGINES)
def test_a_blank_is_refused_if_training_had_none(engine):
    X = pd.DataFrame({"m": [f"{word} {at}" for at in range(50) for word in ("free", "lunch")]})
    card = cw.ScorecardClassifier(text_features=["m"], unknown="refuse").fit(X, ["a", "b"] * 50)
    frame = pd.DataFrame({"m": ["free", "\u200d", None, "", " \n\u3000"]})
    assert_agrees(engine, card.model_, frame[:2])
    if engine == "python":
        for text in frame["m"][2:]:
            with pytest.raises(ValueError, match="refuses"):
                module_of(card)["predict"]({"m": text})
            with pytest.raises(cw.ClearwoodError):
                card.predict([{"m": text}])
    else:
        assert [row[0] for row in scored_in(engine, card, frame)[1][2:]] == [None] * 3


@pytest.mark.parametrize("engine", ENGINES)
def test_numbers_in_a_column_of_text(engine):
    assert_agrees(engine, fitted("bayes"), pd.DataFrame({"the message": [42, 7], "amount": 0.5}))


@pytest.mark.parametrize(
    ("to", "options"), [("pmml", {}), ("onnx", {}), ("sql", {"dialect": "oracle"})]
)
def test_what_cannot_cut_text_is_refused(to, options):
    with pytest.raises(cw.ClearwoodError, match="free text in 'the message'"):
        cw.export(fitted("card"), to, **options)


@pytest.mark.parametrize("engine", ["onnx", "sqlite", "python"])
def test_text_that_is_not_used_hinders_nothing(engine):
    frame = new_rows(engine)
    with cw.silence("leak"):
        tree = cw.TreeClassifier(text_features=["the message"]).fit(frame, frame["amount"] > 0.5)
    assert_agrees(engine, tree.model_, frame)


def test_the_workbook_says_why_it_has_no_calculator(tmp_path):
    with pytest.warns(cw.ClearwoodWarning, match="no calculator"):
        cw.report(fitted("card"), tmp_path / "card.xlsx")
