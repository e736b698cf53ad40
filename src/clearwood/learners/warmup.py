"""Compiling every kernel ahead of time, by fitting each learner to a small synthetic table."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from clearwood.data.encode import encode
from clearwood.data.free_text.counting import count_all
from clearwood.data.sample import Sample
from clearwood.errors import ClearwoodError, listing
from clearwood.kernels.cache import folders, writable_folder
from clearwood.learners.catalog import build
from clearwood.learners.imbalance.resampling import Resampled
from clearwood.learners.learner import learn
from clearwood.parallel import progress

_ROWS = 400  # more distinct numbers than there are bins, so that sorted lists are needed too
_LEARNERS = (
    "compact",
    "cart",
    "c45",
    "oblique",
    "tree-rules",
    "ripper",
    "bayes",
    "forest",
    "additive",
    "scorecard",
)


def compile_kernels() -> Path:
    """Put the kernels that learning and predicting need into the cache, and give its folder."""
    folder = writable_folder()
    if folder is None:
        raise ClearwoodError(
            f"None of {listing(map(str, folders()))} can be written. "
            "Set NUMBA_CACHE_DIR to a folder that can, both now and when Clearwood is used."
        )
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(_ROWS, 2)), columns=["x", "y"])
    labels = frame["x"] + frame["y"] + rng.normal(size=_ROWS) / 2 > 0.5
    frame["level"] = rng.choice(list("abcd"), _ROWS)
    sample = Sample.of(encode(frame.mask(rng.random(frame.shape) < 0.05), labels))
    learners = [build(name) for name in _LEARNERS]
    learners += [build("tree", {"pruning": "reduced_error"}), Resampled(build("bayes"), "smote")]
    with warnings.catch_warnings(action="ignore"), progress("Compiling", len(learners)) as advance:
        for done, learner in enumerate(learners, 1):
            learn(learner, sample, rng).probabilities(sample.table)
            advance(done)
        count_all([f"note {at} of {at % 7}" for at in range(_ROWS)])
    return folder
