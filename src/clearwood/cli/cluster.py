"""The ``--cluster`` option: starting or joining a Dask cluster, and learning on it."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from clearwood.cli.estimating import EstimateOptions, Study
from clearwood.cli.options import LearnOptions, TableOptions
from clearwood.cli.terminal import tell
from clearwood.errors import ClearwoodError, counted
from clearwood.learners.names import DEFAULT

if TYPE_CHECKING:
    from clearwood.models.model import Model

_PATIENCE = 3  # seconds; Dask keeps knocking at a closed port until they are up
_LOOPBACK = "127.0.0.1"


@contextmanager
def connect(address: str | None, jobs: int = -1) -> Iterator[Any]:
    """A Dask client for ``--cluster``, or None without it. ``local`` has ``jobs`` threads."""
    if address is None:
        yield None
        return
    try:
        import dask
        from distributed import Client
    except ImportError:
        raise ClearwoodError(
            "--cluster needs Dask. Install it with: pip install 'clearwood[dask]'"
        ) from None
    if not address.strip():  # Dask would start a cluster of its own
        raise ClearwoodError("--cluster is empty. Give 'local' or a scheduler's address.")
    with ExitStack() as stack:
        if address.lower() == "local":
            # Dask would retire for good a worker that is slow to restart, and we would wait for it.
            stack.enter_context(dask.config.set({"distributed.deploy.lost-worker-timeout": "1h"}))
            client = stack.enter_context(Client(stack.enter_context(_local_cluster(jobs))))
        else:
            try:
                client = stack.enter_context(Client(address, timeout=_PATIENCE))
            except (OSError, ValueError) as error:
                reason = "" if isinstance(error, OSError) else f" ({error})"
                raise ClearwoodError(
                    f"No Dask scheduler answers at {address!r}{reason}. Check that it is running "
                    "and that the address looks like tcp://HOST:8786, or pass --cluster local."
                ) from None
        workers = len(client.nthreads())
        waiting = "" if workers else " Waiting for one to join."
        tell(f"Using {counted(workers, 'Dask worker')} at {client.scheduler.address}.{waiting}")
        yield client


def fitted(
    client: Any,
    data: Path,
    reading: TableOptions,
    learning: LearnOptions,
    name: str | None,
    groups: str | None,
) -> tuple[Study, str, "Model"]:
    """The table as it was read, the name of the learner, and its model."""
    from clearwood.data.sample import Sample
    from clearwood.learners.learner import generator, learn

    if client is None or name == "bagging":  # bagging shares out its members, not the rows
        study, name = (
            Study.read(data, reading, learning, EstimateOptions(groups=groups)),
            name or DEFAULT,
        )
        learner = study.learner(name) if client is None else _on(client, study.learner(name))
        return study, name, learn(learner, Sample.of(study.loaded.table), generator(learning.seed))
    from clearwood.cli.partitioned import PartitionedStudy, check_recipe, usual_learner

    if name is None:
        name, learning = usual_learner(learning)
    check_recipe(name, learning, groups)
    partitioned = PartitionedStudy.open(client, data, reading, learning)
    return partitioned, name, partitioned.model(name)


def study_to_evaluate(
    client: Any,
    data: Path,
    reading: TableOptions,
    learning: LearnOptions,
    how: EstimateOptions,
    name: str,
) -> Study:
    if client is not None:
        from clearwood.cli.partitioned import PartitionedStudy, suits_partitions

        if suits_partitions(name, learning, how):
            return PartitionedStudy.open(client, data, reading, learning)
    return Study.read(data, reading, learning, how)


def _on(client: Any, learner: Any) -> Any:
    """An ensemble, inside whatever weighs or resamples its rows, with the client as executor."""
    if hasattr(learner, "executor"):
        return replace(learner, executor=client)
    return replace(learner, learner=_on(client, learner.learner))


def _local_cluster(jobs: int) -> Any:
    from distributed import LocalCluster
    from distributed.deploy.utils import nprocesses_nthreads

    from clearwood.work import thread_count

    workers, threads = nprocesses_nthreads(thread_count(jobs))
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=threads,
        host=_LOOPBACK,
        dashboard_address=f"{_LOOPBACK}:0",  # Dask serves its health check even with no dashboard
        scheduler_kwargs={"dashboard": False},
        silence_logs=logging.ERROR,
    )
