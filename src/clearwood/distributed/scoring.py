"""Scoring a Dask frame, a partition at a time."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from clearwood.distributed.tasks import check_frame
from clearwood.models.model import Model, as_model


def predict(model: Any, frame: Any) -> Any:
    """A lazy Dask frame with the index of ``frame``: ``prediction``, then the probabilities.

    ``model`` may be a fitted estimator. To keep columns beside the scores, use
    ``frame.assign(prediction=scored["prediction"])``.
    """
    check_frame(frame)
    score = partial(_scores, as_model(model))
    # Scoring no rows finds an absent column now, rather than on a worker.
    meta = score(pd.DataFrame(columns=frame.columns))
    return frame.map_partitions(
        score, meta=meta.set_axis(frame._meta.index), enforce_metadata=False
    )


def _scores(model: Model, frame: Any) -> Any:
    probabilities = model.predict_proba(frame)
    scored = pd.DataFrame(probabilities, frame.index, model.schema.probability_names)
    # Typed by all the classes, so that an empty partition has the same type as the others.
    labels = pd.Series(model.classes.tolist()).array
    scored.insert(0, "prediction", labels.take(np.asarray(model.decide(probabilities))))
    return scored
