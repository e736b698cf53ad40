"""Free text in every learner: which words are chosen, what is kept, and how it reads."""

import pickle
import zipfile
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB

import clearwood as cw
from clearwood.data.encode import encode
from clearwood.data.inner import thinned
from clearwood.data.sample import Sample
from clearwood.learners.catalog import build
from clearwood.learners.learner import generator, learn
from clearwood.learners.words import step
from clearwood.learners.words.choice import chosen_columns
from clearwood.learners.words.regression import Outcomes, Regression
from clearwood.learners.words.vocabulary import Vocabulary

FILLERS = [first + second for first in "bcdfghjklm" for second in ("ab", "em", "it", "op", "us")]
ESTIMATORS = {
    "compact": cw.CompactTreeClassifier(),
    "c45": cw.C45Classifier(),
    "oblique": cw.ObliqueTreeClassifier(),
    "ripper": cw.RipperClassifier(),
    "tree-rules": cw.TreeRulesClassifier(),
    "card": cw.ScorecardClassifier(monotone="auto", costs={"spam": 2}),
    "additive": cw.AdditiveClassifier(class_weight="balanced"),
    "bayes": cw.NaiveBayesClassifier(),
    "forest": cw.RandomForestClassifier(n_estimators=10),
    "bagged-bayes": cw.BaggingClassifier(cw.NaiveBayesClassifier(), n_estimators=2),
    "smote": cw.ResampledClassifier(cw.ScorecardClassifier(), method="smote"),
    "threshold": cw.ThresholdClassifier(cw.C45Classifier(), threshold="f1"),
}


def messages(rows=400, seed=0, classes=2):
    """Spam mostly has "free" or "prize", and a third class "lunch". Its amounts are higher."""
    rng = np.random.default_rng(seed)
    y = np.array(["ham", "spam", "work"])[rng.choice([0, *range(classes)], rows)]
    telling = {"free": "spam", "prize": "spam", "lunch": "work"}
    texts = []
    for label in y:
        words = list(rng.choice(FILLERS, rng.integers(5, 10)))
        words += [w for w, own in telling.items() if rng.random() < (0.8 if label == own else 0.03)]
        texts.append(" ".join(rng.permutation(words)))
    amounts = (rng.normal(size=rows) + (y == "spam")).round(1)
    return pd.DataFrame({"amount": amounts, "message": texts}), y


@cache
def fitted(name):
    X, y = messages()
    X.loc[:3, "message"] += " zebedee"
    copies = pd.DataFrame({"amount": 1.0, "message": ["free prize for quentin"] * 12})
    X, y = pd.concat([X, copies], ignore_index=True), np.r_[y, ["spam"] * 12]
    return ESTIMATORS[name].fit(X, y)


@pytest.mark.parametrize("name", ESTIMATORS)
def test_every_learner_reads_the_raw_column(name, tmp_path):
    estimator, (X, y) = fitted(name), messages(seed=1)
    model = estimator.model_
    assert estimator.score(X, y) > 0.9
    assert list(estimator.feature_names_in_) == ["amount", "message"]
    assert "message" in model.unknown_values(X)
    assert 'message has "free"' in set(model.words["condition"])
    assert model.used_columns[model.schema.given :].all()
    cw.save(model, tmp_path / "m")
    expected = model.predict_proba(X)
    assert np.array_equal(cw.load(tmp_path / "m").predict_proba(X), expected)
    assert np.allclose(model.predict_proba(X.iloc[[7]]), expected[7], rtol=1e-12)
    with zipfile.ZipFile(tmp_path / "m") as file:
        kept = file.read("model.json") + pickle.dumps(estimator)
    assert b"zebe" not in kept  # four rows have it
    assert b"quen" not in kept  # twelve copies of one message have it


@pytest.mark.parametrize("name", ["compact", "ripper", "card", "additive", "bayes"])
def test_words_print_as_conditions_that_are_never_missing(name):
    text = str(fitted(name).model_)
    assert 'message has "free"' in text or 'message has "prize"' in text
    assert not [line for line in text.splitlines() if '"' in line and "missing" in line]


def test_a_heavy_row_does_not_make_its_word_common():
    X, y = messages()
    X.loc[0, "message"] += " zebedee"
    weights = np.r_[500, np.ones(len(y) - 1)]
    model = cw.NaiveBayesClassifier(weight_kind="counts").fit(X, y, weights).model_
    assert not model.words["condition"].str.contains("zebe").any()


@pytest.mark.parametrize("name", ["scorecard", "additive", "bayes", "c45"])
def test_a_fold_learns_as_if_its_rows_were_the_whole_table(name):
    X, y = messages(300)
    X.loc[200:, "message"] += np.where(y[200:] == "spam", " leak", "")
    fold = learn(build(name), Sample.of(encode(X, y), np.arange(200)), generator(0))
    alone = learn(build(name), Sample.of(encode(X[:200][::-1], y[:200][::-1])), generator(0))
    assert not fold.words["condition"].str.contains("leak").any()
    assert np.allclose(fold.predict_proba(X), alone.predict_proba(X), atol=1e-6)


def test_tuning_a_threshold_chooses_words_in_each_inner_fold(monkeypatch):
    sizes = []

    def watched(sample, *args, **settings):
        sizes.append(len(sample))
        return chosen_columns(sample, *args, **settings)

    monkeypatch.setattr(step, "chosen_columns", watched)
    cw.ThresholdClassifier(cw.C45Classifier(), threshold="f1").fit(*messages(200))
    assert sizes[0] == 200
    assert sizes[1:]
    assert max(sizes[1:]) < 200


def test_noise_gives_no_words():
    found = 0
    for seed in range(8):
        X, y = messages(300, seed)
        y = np.random.default_rng(seed).permutation(y)
        found += len(chosen_columns(Sample.of(encode(X, y)), 40))
        found += len(cw.AdditiveClassifier().fit(X, y).model_.words) if seed < 3 else 0
    assert found <= 3


def test_where_a_few_words_tell_all_noise_does_not_follow_them():
    for seed in range(4):
        X, y = messages(seed=seed, classes=3)
        found = {each.pattern.value for each in chosen_columns(Sample.of(encode(X, y)), 40)}
        assert found >= {"free", "prize", "lunch"}
        assert len(found) <= 5


@pytest.mark.slow
def test_a_tree_of_many_classes_gets_a_word_for_each():
    X, y = messages(600)[0][["message"]], np.resize(FILLERS, 600)
    X["message"] += [f" of{label}" for label in y]
    assert cw.TreeClassifier().fit(X, y).score(X, y) == 1


def test_a_word_that_repeats_a_column_is_not_chosen():
    X, y = messages()
    X["kind"] = np.where(y == "spam", "a", "b")
    X["message"] += np.where((y == "spam") & (np.arange(len(y)) % 5 > 0), " echo", "")
    with cw.silence("leak"):
        assert not chosen_columns(Sample.of(encode(X, y)), 40)


def test_a_long_table_is_thinned_by_content_and_keeps_a_rare_class():
    X, y = messages(1500, classes=3)
    kept = (y != "work") | (np.arange(len(y)) < 120)
    X, y = X[kept], y[kept]
    some, backwards = (thinned(Sample.of(encode(X[::s], y[::s])), 200) for s in (1, -1))
    assert len(some) < 260
    assert np.bincount(some.labels)[2] > 0.8 * (y == "work").sum()
    assert np.allclose(some.class_totals, backwards.class_totals)
    assert {c.pattern.value for c in chosen_columns(some, 3)} == {"free", "prize", "lunch"}


@pytest.mark.parametrize("classes", [2, 3])
def test_the_regression_is_scikit_learns(classes):
    X, y = messages(200, classes=classes)
    sample = Sample.of(encode(X, y, np.arange(200) % 3 + 1, weight_kind="counts"))
    present, outcomes = Vocabulary.of(sample, "message").present, Outcomes.of(sample)
    regression = Regression(present, outcomes, np.full(present.shape[1], 2.0))
    ours = outcomes.moved(regression.scores(regression.solve())).chances
    peer = LogisticRegression(C=0.5, tol=1e-8, max_iter=1000).fit(present, y, sample.weights)
    assert np.allclose(ours, peer.predict_proba(present)[:, -ours.shape[1] :], atol=1e-3)


@pytest.mark.parametrize("alpha", [1.0, 0.3])
def test_bayes_is_scikit_learns_multinomial_on_common_words(alpha):
    (X, y), (new, _) = messages(classes=3), messages(50, seed=1)
    X["message"] += [f" rare{chr(97 + at % 26)}{chr(97 + at // 26)}" for at in range(len(X))]
    weights, counter = np.arange(len(y)) % 3 + 1, CountVectorizer()
    peer = MultinomialNB(alpha=alpha).fit(counter.fit_transform(X["message"]), y, weights)
    ours = cw.NaiveBayesClassifier(alpha=alpha, weight_kind="counts")
    ours.fit(X[["message"]], y, weights)
    expected = peer.predict_proba(counter.transform(new["message"]))
    assert np.allclose(ours.predict_proba(new[["message"]]), expected)


def test_the_textbooks_four_documents():
    """Manning, Raghavan and Schütze, Introduction to Information Retrieval, example 13.1."""
    texts = ["Chinese Beijing Chinese", "Chinese Chinese Shanghai", "Chinese Macao"]
    X, y = pd.DataFrame({"text": [*texts, "Tokyo Japan Chinese"]}), ["c", "c", "c", "j"]
    row = {"text": "Chinese Chinese Chinese Tokyo Japan"}
    estimator = cw.NaiveBayesClassifier(text_features=["text"])
    china, other = 3 / 4 * (3 / 7) ** 3 * (1 / 14) ** 2, 1 / 4 * (2 / 9) ** 5
    assert estimator.fit(X, y).predict_proba([row])[0, 0] == pytest.approx(china / (china + other))
    assert "(5 + 1)/(8 + 6) = 6/14" in str(cw.steps(estimator, X, y, row=row))
    with pytest.raises(cw.ClearwoodError, match="partial_fit cannot learn the free text in 'text'"):
        estimator.partial_fit(X, y)


@pytest.mark.parametrize("settings", [{"max_lines": 2}, {"max_points": 3}, {}])
@pytest.mark.parametrize("classes", [2, 3])
def test_a_word_is_one_line_and_the_lines_add_up_by_hand(settings, classes):
    X, y = messages(classes=classes)
    positive = {"positive": "spam"} if settings.get("max_points") else {}
    card = cw.ScorecardClassifier(**settings, **positive).fit(X[["message"]], y).model_
    lines = card.card
    assert 2 <= card.size == len(lines) == len(card.words) <= settings.get("max_lines", 40)
    assert set(lines["column"]) == {"message"}
    points = lines.filter(like="points").to_numpy()
    assert np.abs(points).max() <= settings.get("max_points", np.inf)
    table = card.encode(X)
    has = np.array([table.column(f"message {text}") for text in lines["bin"]]).T
    assert np.array_equal((card.base + has @ points).squeeze(), card.points(X))


def test_a_blank_or_new_message_lacks_every_word():
    model = fitted("card").model_
    rows = pd.DataFrame({"amount": 0.0, "message": [None, " ", "wholly unheard"]})
    with pytest.warns(cw.ClearwoodWarning, match="'message' is missing in 2 rows"):
        assert np.ptp(model.predict_proba(rows), axis=0).max() == 0
    assert model.unknown_values(rows)["message"].tolist() == [True, True, False]
    with pytest.raises(cw.ClearwoodError, match="'message' is blank"):
        cw.edit(model, unknown="refuse").predict(rows)


def test_text_with_no_word_in_the_model_may_be_absent():
    X, _ = messages(100)
    with cw.silence("leak"):
        tree = cw.C45Classifier().fit(X, X["amount"] > 0).model_
    assert tree.schema.text_columns == ("message",)
    assert np.array_equal(tree.predict(X[["amount"]]), tree.predict(X))
    with pytest.raises(cw.ClearwoodError, match="lacks 1 column that the model needs: 'message'"):
        fitted("card").model_.predict(X[["amount"]])


def test_a_rare_words_points_are_shrunk_alike_by_a_fit_and_an_edit():
    X, y = messages()
    X.loc[np.flatnonzero(y == "spam")[:60], "message"] = [
        f"{w} win {v}" for w in FILLERS[:6] for v in FILLERS[:10]
    ]
    card = cw.ScorecardClassifier().fit(X[["message"]], y).model_
    edited = cw.edit(card, X, y, add='message has "bab"', measure=False)
    before, after = (m.card.set_index("bin")["points"]['has "win"'] for m in (card, edited))
    assert -200 < before < -80  # no ham has the word, so the likelihood alone has no maximum
    assert after == pytest.approx(before, rel=0.1)


@pytest.mark.parametrize("word", ["免费", "ฟรี", "무료"])
def test_a_word_of_an_unspaced_script_is_shown_whole(word):
    X, y = messages(150)
    X["message"] = X["message"].str.replace("free", word)
    assert f'message has "{word}"' in set(cw.C45Classifier().fit(X, y).model_.words["condition"])


@pytest.mark.parametrize("kind", ["counts", "sampling"])
def test_a_card_from_bits_is_the_card_from_columns(kind, monkeypatch):
    monkeypatch.setattr("clearwood.data.messages._BLOCK_ROWS", 64)
    X, y = messages(301)
    X.loc[::7, "amount"] = np.nan
    table = encode(X, y, np.arange(301) % 3 + 1, weight_kind=kind)
    sample, learner = Sample.of(table, np.arange(20, 290)), build("scorecard")
    from_bits = step.Worded(learner).fit(sample, generator(0))
    from_columns = learner.fit(step.with_chosen_words(learner, sample), generator(0))
    assert len(from_bits.words) >= 2
    assert np.array_equal(from_bits.points(X), from_columns.points(X))


def test_settings_say_what_is_text():
    X, y = messages(100)
    with pytest.warns(cw.ClearwoodWarning, match="Left out 'message'"):
        assert cw.C45Classifier(text_features=[]).fit(X, y).model_.words.empty
    assert len(cw.C45Classifier(text_features=[1]).fit(X.to_numpy(), y).model_.words)
    with pytest.raises(cw.ClearwoodError, match="free text and also categorical"):
        cw.C45Classifier(text_features=["message"], categorical_features=[1]).fit(X, y)
    for setting in {"monotone": {"message": "rising"}}, {"bins": {"message": [1]}}:
        with pytest.raises(cw.ClearwoodError, match="free text"):
            cw.ScorecardClassifier(**setting).fit(X, y)


def test_two_columns_of_text_keep_their_own_words():
    (X, y), (other, _) = messages(), messages(seed=5)
    X["title"] = other["message"] + np.where(y == "spam", np.resize([" urgent", ""], len(y)), "")
    for estimator in cw.ScorecardClassifier(), cw.AdditiveClassifier(), cw.NaiveBayesClassifier():
        found = set(estimator.fit(X, y).model_.words["condition"])
        assert {'title has "urgent"', 'message has "free"'} <= found
        assert 'message has "urgent"' not in found


@pytest.mark.parametrize("name", ["card", "additive"])
def test_importance_is_of_the_users_columns(name):
    estimator, (X, y) = fitted(name), messages(seed=1)
    assert estimator.feature_importances_.sum() == pytest.approx(1)
    assert estimator.feature_importances_[1] > 0.5
    shuffled = cw.permutation_importance(estimator, X, y, n_repeats=2)["importance"]
    assert list(shuffled.index) == ["message", "amount"]
    assert shuffled["message"] > 0.2


def test_scikit_learns_classifiers_get_the_words_in_compare():
    result = cw.compare({"lr": LogisticRegression(), "c45": cw.C45Classifier()}, *messages(), cv=2)
    assert (result.table.loc[["lr", "c45"], "accuracy"] > 0.88).all()


def test_bins_and_steps_show_words():
    X, y = messages(200)
    found = cw.bin_columns(X, y)
    assert list(found.summary.index) == ["message", "amount"]
    lines = found.table.query("column == 'message'")
    first = lines["bin"].iloc[0].split('"')[1]
    assert first in ("free", "prize")
    assert lines["rows"].iloc[0] == X["message"].str.contains(first).sum()
    assert lines["rows"].sum() == len(y)
    assert set(found.bins) <= {"amount"}
    for estimator in cw.C45Classifier(), cw.FoilClassifier():
        working = cw.steps(estimator, X, y, row=3)
        assert 'message has "free"' in str(working)
        assert str(working.model) == str(estimator.fit(X, y).model_)


def test_a_cell_of_a_megabyte():
    X, y = messages(100)
    X.loc[0, "message"] = " ".join(FILLERS) * 5000
    assert cw.ScorecardClassifier().fit(X, y).score(X, y) > 0.85


def edited_and_replayed(model, tmp_path, **edits):
    X, y = messages()
    edited, module = cw.edit(model, X, y, **edits), {}
    cw.save(edited, tmp_path / "m")
    exec(cw.load(tmp_path / "m").script(), module)
    assert np.allclose(module["build"](X, y).predict_proba(X), edited.predict_proba(X))
    assert edited.used_columns[edited.schema.given :].all()
    return edited, set(edited.words["condition"])


@pytest.mark.slow
@pytest.mark.parametrize("kind", [cw.ScorecardClassifier, cw.AdditiveClassifier])
def test_words_are_dropped_and_added(kind, tmp_path):
    model, free = kind().fit(*messages()).model_, 'message has "free"'
    without, words = edited_and_replayed(model, tmp_path, drop=[free])
    assert words == set(model.words["condition"]) - {free}
    assert without.history[-1].effect.after < without.history[-1].effect.before
    _, words = edited_and_replayed(without, tmp_path, add='message has "FREE"', measure=False)
    assert words == set(model.words["condition"])
    bare, words = edited_and_replayed(model, tmp_path, drop="message", measure=False)
    assert not words
    assert free in edited_and_replayed(bare, tmp_path, add="message", measure=False)[1]
    with pytest.raises(cw.ClearwoodError, match=r"[Nn]o row"):
        cw.edit(model, *messages(), add=['message has "absent"'])


def test_a_words_points_stay_pinned(tmp_path):
    card = cw.ScorecardClassifier().fit(*messages()).model_
    line = int(card.card.index[card.card["bin"] == 'has "prize"'][0])
    pinned, _ = edited_and_replayed(card, tmp_path, points={line: -30}, measure=False)
    refitted, _ = edited_and_replayed(pinned, tmp_path, drop='message has "free"', measure=False)
    rows = pd.DataFrame({"amount": 0.0, "message": ["bab", "bab prize"]})
    assert np.diff(refitted.points(rows)).item() == -30
    assert refitted.card.query("pinned")["bin"].tolist() == ['has "prize"']


def test_a_tree_is_split_on_a_word(tmp_path):
    tree = cw.C45Classifier().fit(*messages()).model_
    stump, words = edited_and_replayed(tree, tmp_path, split={0: ("message", "Lunch")})
    assert words == {'message has "lunch"'}
    assert stump.edits == ('Split the root at message lacks "lunch".',)
    assert 'message has "free"' in edited_and_replayed(stump, tmp_path, grow=1, measure=False)[1]


def test_a_damaged_lexicon_is_refused(tmp_path):
    model = fitted("bayes").model_
    [(name, lexicon)] = model.schema.lexicons.items()
    columns = type(model.schema.columns[0]).of_lexicon(
        name, replace(lexicon, scores=lexicon.scores[1:])
    )
    cw.save(model.with_schema(model.schema.with_derived(columns)), tmp_path / "m")
    with pytest.raises(cw.ClearwoodError, match="damaged"):
        cw.load(tmp_path / "m")
