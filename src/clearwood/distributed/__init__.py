"""Learning from, scoring and evaluating on Dask frames. It needs the ``dask`` extra."""

from importlib.util import find_spec

if not (find_spec("dask") and find_spec("distributed") and find_spec("pyarrow")):
    raise ImportError(
        "clearwood.distributed needs Dask. Install it with: pip install 'clearwood[dask]'"
    )

from clearwood.distributed.fitting import fit
from clearwood.distributed.holdout import evaluate
from clearwood.distributed.scoring import predict

__all__ = ["evaluate", "fit", "predict"]
