"""Tokens and patterns of free text, and the quick count against the plain one."""

# ruff: noqa: RUF001

import unicodedata
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer

from clearwood.data.free_text import counting
from clearwood.data.free_text.counting import as_texts, count_all, count_given, count_words
from clearwood.data.free_text.patterns import Message, Pattern
from clearwood.data.free_text.tokens import (
    Role,
    folded,
    length_of,
    role_of,
    token_spans,
    tokens_of,
    variants,
)
from tests.messages import PIECES, awkward_texts

texts = st.lists(st.sampled_from([*PIECES, " ", " "]) | st.characters(codec="utf-8")).map("".join)


@pytest.mark.parametrize(
    ("condition", "having", "lacking"),
    [
        ('has "free"', ["FREE!", "(free)", "free😀", "送free的"], ["freed", "free2"]),
        ('has "free"', ["ＦＲＥＥ", "fr\u00adee", "_free_"], ["carefree"]),
        ('has "café"', ["CAFÉ", "cafe\u0301"], ["cafe", "cafés"]),
        ('has "istanbul"', ["İSTANBUL", "İstanbul".lower()], ["stanbul"]),
        ('has "strasse"', ["Straße", "STRAẞE"], ["strase"]),
        ('has "οδος"', ["ΟΔΟΣ", "οδοσ"], ["οδο"]),
        ('has "call now"', ["Call\r\n  NOW."], ["call, now", "recall now", "callnow"]),
        ('has "\'t"', ["don't", "don\u2019t"], ["'tis"]),
        ("has '\"'", ['a"b', "\u201cq"], ["'"]),
        ('has "免费"', ["今天免费送"], ["免税费"]),
        ('has "か"', ["かき"], ["が", "か\u3099"]),
        ('has "ฟรี"', ["รับฟรีวันนี้"], ["ฟรุ", "ฟร"]),
        ('has "무료"', ["무료로", unicodedata.normalize("NFD", "무료")], ["물료"]),
        ('has "👍"', ["ok👍🏽"], ["👎"]),
        ('has a word starting "cafe"', ["cafe", "Cafeteria"], ["café", "cafe\u0301", "decafe"]),
        ("has 3 digits in a row", ["a123b", "12345", "١٢٣"], ["12 3", "1.23"]),
        ("has a digit", ["b4"], ["four"]),
        ("is over 4 characters", ["a b c", "😀" * 5], ["cafe\u0301", "😀" * 4]),
    ],
)  # fmt: skip
def test_a_condition_means_what_it_says(condition, having, lacking):
    pattern = Pattern.parse("m", f"m {condition}")
    assert pattern.text("m") == f"m {condition}"
    expected = [True] * len(having) + [False] * (len(lacking) + 2)
    for copies in (1, 200):  # the plain count, and the quick one
        counts = count_given([*having, *lacking, "", None] * copies, [pattern])
        assert (counts.toarray()[:, 0] > 0).tolist() == expected * copies


@given(st.lists(texts, max_size=8))
def test_the_kernel_cuts_as_the_definition_does(cells):
    column = counting._Tokens.of(as_texts(["sliced off", *cells])[1:])
    words = np.array(column.vocabulary.to_pylist(), object)[column.tokens]
    found = [words[start:end].tolist() for start, end in pairwise(column.row_starts)]
    assert found == list(map(tokens_of, cells))
    assert column.lengths.tolist() == list(map(length_of, cells))


@given(texts)
def test_spans_hold_their_tokens(text):
    assert [tokens_of(text[a:b]) for a, b in token_spans(text)] == [[t] for t in tokens_of(text)]


def test_folding_is_final_and_roles_do_not_overlap():
    for _, plain in variants():
        assert "".join(map(folded, plain)) == plain
    ranges = sorted(each for role in Role for each in role.value)
    assert all(before[1] < after[0] for before, after in pairwise(ranges))
    assert all(role_of(chr(c)) is Role.SPACE for c in range(0x3100) if chr(c).isspace())


def test_case_and_composition_change_no_token():
    for text in awkward_texts(300):
        text = text.replace("𐐀", "").replace("\u0301", "").replace("\u0307", "")
        forms = [unicodedata.normalize(form, text) for form in ("NFC", "NFD")]
        for other in (text.upper(), text.lower(), *forms):
            assert tokens_of(other) == tokens_of(text)
        assert length_of(forms[0]) == length_of(forms[1])


def test_every_count_equals_the_plain_one():
    cells = awkward_texts(400)
    patterns, counts = count_all(cells, 2)
    messages = list(map(Message, cells))
    listed = list(patterns)
    expected = np.array([list(map(message.count, listed)) for message in messages])
    assert set(patterns.kinds) == {"length", "digits", "word", "prefix", "pair"}
    assert np.array_equal(counts.toarray(), expected)
    assert (expected > 0).sum(axis=0).min() == 2
    assert np.array_equal(count_given(cells, list(patterns)[::-3]).toarray(), expected[:, ::-3])
    assert list(count_all(cells[::-1], 2)[0]) == list(patterns)
    assert [Pattern.parse("m", each.text("m")) for each in patterns] == list(patterns)


def test_words_and_pairs_are_scikit_learns():
    rng = np.random.default_rng(0)
    words = ["".join(rng.choice(list("abcD"), 3)) for _ in range(40)]
    cells = [" ".join(rng.choice(words, rng.integers(12))) for _ in range(300)]
    theirs = CountVectorizer(ngram_range=(1, 2), min_df=3).fit(cells)
    patterns, counts = count_all(cells)
    ours = {p.value: at for at, p in enumerate(patterns) if p.kind in ("word", "pair")}
    assert ours.keys() == theirs.vocabulary_.keys()
    order = [ours[name] for name in theirs.get_feature_names_out()]
    assert np.array_equal(counts.toarray()[:, order], theirs.transform(cells).toarray())


def test_words_alone():
    cells = awkward_texts(50)
    (patterns, counts), (words, own) = count_all(cells, 1), count_words(cells)
    assert list(words) == [each for each in patterns if each.kind == "word"]
    assert np.array_equal(own.toarray(), counts.toarray()[:, patterns.kinds == "word"])


def test_no_long_number_is_a_candidate():
    cells = [f"ring 0800123456{n % 2} or ab12cd345 before 2024" for n in range(20)]
    values = " ".join(pattern.value for pattern in count_all(cells)[0])
    assert "2024" in values
    assert "0800" not in values
    assert "ab12" not in values


@pytest.mark.parametrize("cells", [[], [None], ["", " "], ["one"], ["\ud800"]])
def test_a_column_with_next_to_nothing(cells):
    patterns, counts = count_all(cells)
    assert (len(patterns), counts.shape) == (0, (len(cells), 0))
    assert count_given(cells * 500, [Pattern("pair", "a b"), Pattern("prefix", "abcd")]).nnz == 0
    assert count_given(cells * 500, []).shape == (len(cells) * 500, 0)


def test_any_cell_is_text():
    mixed = pd.Series(["a", 12.0, 1.5, None, np.nan, pd.NA, b"b", "c\ud800d"], dtype=object)
    assert as_texts(mixed).to_pylist() == ["a", "12", "1.5", "", "", "", "b", "c d"]
    for dtype in (object, "string", "category", pd.ArrowDtype(pa.string())):
        assert as_texts(pd.Series(["a", None], dtype=dtype)).to_pylist() == ["a", ""]
    assert as_texts(pd.Series([7, np.nan])).to_pylist() == ["7", ""]


def test_a_cell_of_a_megabyte():
    cells = ["free " * 200_000, " " * 1_000_000, "a" * 1_000_000, "free"]
    patterns, counts = count_all(cells, 2)
    found = dict(zip(patterns, counts.toarray()[0], strict=True))
    assert found[Pattern("word", "free")] == 200_000
