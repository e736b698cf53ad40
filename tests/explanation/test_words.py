"""The words that counted in a message."""

import json
import random
import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

import clearwood as cw
from clearwood.checks.copies import comparable, copy_groups
from clearwood.data.encode import encode
from clearwood.explanation.words import Word, marked_message

FILLER = ["we", "meet", "at", "home", "the", "bus", "is", "late", "see", "you", "soon", "today"]
LEARNERS = [
    cw.TreeClassifier,
    cw.ScorecardClassifier,
    cw.AdditiveClassifier,
    cw.NaiveBayesClassifier,
]


@pytest.fixture(scope="module")
def rows():
    rng = random.Random(0)
    y = [rng.choice(["ham", "ham", "spam"]) for _ in range(400)]
    chances = {"ham": {"prize": 0.03, "lunch": 0.5}, "spam": {"prize": 0.8, "lunch": 0.03}}
    texts = []
    for label in y:
        words = rng.choices(FILLER, k=8) + [
            w for w, p in chances[label].items() if rng.random() < p
        ]
        texts.append(" ".join(rng.sample(words, len(words))))
    return pd.DataFrame({"message": texts, "hour": [rng.randrange(24) for _ in y]}), pd.Series(y)


@pytest.fixture(scope="module", params=LEARNERS)
def model(request, rows):
    return request.param().fit(*rows).model_


def test_the_words_are_shown_in_the_message(model):
    text = "see <b>you</b>\x1b[2J\n😀 PRIZE today"
    [found] = cw.explain(model, {"message": text, "hour": 9})
    word = found.words[0]
    assert (word.condition, word.column) == ('message has "prize"', "message")
    assert [text[start:end] for start, end in word.spans] == ["PRIZE"]
    assert "[+PRIZE]" in found.describe()
    assert "\x1b" not in str(found)
    assert found.values == {"message": text, "hour": 9}
    assert json.loads(json.dumps(found.to_dict()))["words"][0]["spans"] == [[21, 26]]
    assert list(found.contributions) == ["message", "hour"]
    total = found.baseline + sum(found.contributions.values())
    assert np.allclose(softmax(total) if found.scale == "log" else total, found.probabilities)
    assert found.change is None or list(found.change.values) == ["hour"]


def test_a_page_keeps_the_message_as_text(model, tmp_path):
    [found] = cw.explain(model, {"message": "<script>x</script> prize", "hour": 9})
    cw.report(found, tmp_path / "why.html")
    page = (tmp_path / "why.html").read_text(encoding="utf-8")
    assert '<mark class="for">[+prize]</mark>' in page
    assert "&lt;script&gt;x" in page


def test_a_words_contribution_is_what_the_message_loses_without_it(rows):
    bayes = cw.NaiveBayesClassifier().fit(*rows)
    both = pd.DataFrame({"message": ["prize, prize at home", "at home"], "hour": 9})
    odds = np.log(bayes.predict_proba(both)) @ [-1, 1]
    assert cw.explain(bayes, both)[0].words[0].contributions @ [-1, 1] == pytest.approx(
        odds[0] - odds[1]
    )


def test_a_long_message_is_shown_in_part(model):
    [found] = cw.explain(model, {"message": f"{'zebra ' * 9000}prize{' zebra' * 9000}", "hour": 9})
    assert "[+prize]" in found.describe()
    assert len(found.describe()) < 3000


@pytest.mark.filterwarnings("ignore::clearwood.ClearwoodWarning")  # training had no blank
def test_a_blank_message_has_no_words(model):
    [found] = cw.explain(model, {"message": None, "hour": 9})
    assert (found.words, found.values["message"]) == ([], None)
    assert "Prediction" in found.describe()


def test_the_riskiest_word_is_the_first_reason(rows):
    additive = cw.AdditiveClassifier().fit(*rows)
    given = cw.reasons(additive, [{"message": "lunch or a PRIZE", "hour": 9}], 4).iloc[0].tolist()
    assert given[0] == 'message has "prize"'
    assert 'message has "lunch"' not in given


def test_copies_of_messages_are_told_from_equal_other_columns(rows):
    X, y = rows
    assert copy_groups(comparable(encode(X.assign(hour=X.index % 100), y))) is None
    twice = encode(pd.concat([X, X])[["message"]], pd.concat([y, y]))
    assert copy_groups(comparable(twice)).tolist() == [*range(400)] * 2


@pytest.mark.parametrize(
    "learner", [cw.ScorecardClassifier, cw.AdditiveClassifier, cw.NaiveBayesClassifier]
)
def test_validation_names_a_word_that_vanishes(learner, rows):
    X, y = rows
    model = learner().fit(X, y)
    assert not cw.validate(model, X, y).stability["shifted"].any()
    new = X.assign(message=X["message"].str.replace("prize", "pr1ze"))
    table = cw.validate(model, new, y).stability
    moves = " ".join(f"{name} {move}" for name, move in table["move"][table["shifted"]].items())
    share = round(100 * X["message"].str.contains("prize").mean())
    assert re.search(f'"priz[a-z]*"[a-z :]*{share}%? to 0', moves), moves


def test_no_space_is_marked_where_a_phrase_and_its_words_disagree():
    spans = {"thanks": (0, 6), "thanks have": (0, 11), "have": (7, 11), "have it": (7, 14)}
    words = [Word("note", name, np.zeros(2), [span]) for name, span in spans.items()]
    marked = marked_message("thanks have it", words, [-3, 1, -3, 1], "", "Log odds")
    assert "  [-thanks] [-have] [+it]\n" in marked.text
