"""A program written against any release keeps working."""

import json
from pathlib import Path

import pytest

from tests.release.snapshot import PARTS, arguments, facts

pytestmark = pytest.mark.slow

RELEASES = {
    path.stem: json.loads(path.read_text()) for path in Path(__file__).parent.glob("*.json")
}

# Changed on purpose. The changelog gives the upgrade step for each.
CHANGED = {
    "validate requires only ['data', 'model']",  # with --score, it needs no model
    "compare has the flag --learners, by default 'compact,cart,c45,tree-rules,foil,ripper,bayes,forest'",  # noqa: E501
}


@pytest.mark.parametrize("part", PARTS)
def test_nothing_released_is_lost(part):
    promised = {fact for release in RELEASES.values() for fact in release[part]}
    assert promised
    assert sorted(promised - set(facts(part))) == sorted(promised & CHANGED)


@pytest.mark.parametrize(
    ("later", "kept"),
    [
        (lambda a, b=1, new=0, *, c=2: None, True),
        (lambda a, b=1, c=2: None, True),
        (lambda a, b=1: None, False),
        (lambda a, new=0, b=1, *, c=2: None, False),
        (lambda a, *, b=1, c=2: None, False),
        (lambda a, b=1, *, c=3: None, False),
        (lambda a, b=1, *, c=2, new: None, False),
    ],
)
def test_only_additions_keep_a_signature(later, kept):
    released = set(arguments("f", lambda a, b=1, *, c=2: None))
    assert (released <= set(arguments("f", later))) == kept
