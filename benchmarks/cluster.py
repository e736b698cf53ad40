"""A depth-10 tree from Parquet on Dask: time, memory and accuracy, beside LightGBM's single tree.

    python -m benchmarks.cluster [--small 2000000] [--large 20000000] [--folder DIR]

Each time runs from the files to the model, with the kernels already compiled and loaded. A worker
is one process with one thread. The large table takes 3.3 GB of disk while this runs.
"""

import argparse
import logging
import resource
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import dask.dataframe as dd
import lightgbm
import numpy as np
import pandas as pd
from distributed import Client, LocalCluster

from clearwood import TreeClassifier, distributed

COLUMNS = [f"x{number}" for number in range(20)]
DEPTH, FILE_ROWS, TEST_ROWS = 10, 250_000, 500_000
MEMORY_CAP = 1_500_000_000


def table(rows, seed):
    """Eight overlapping clouds in ten columns, ten columns of noise, and 5% of labels at random."""
    centres = np.random.default_rng(0).choice([-1.0, 1.0], (10, 8))
    rng = np.random.default_rng([1, seed])
    clouds, values = rng.integers(8, size=rows), rng.standard_normal((20, rows))
    values[:10] += centres[:, clouds]
    labels = np.where(rng.random(rows) < 0.05, rng.integers(2, size=rows), clouds % 2)
    return pd.DataFrame(values.T, columns=COLUMNS).assign(label=labels)


def write_files(folder, rows):
    files = [str(Path(folder, f"{start:012}.parquet")) for start in range(0, rows, FILE_ROWS)]
    for seed, file in enumerate(files, 1):
        table(FILE_ROWS, seed).to_parquet(file, compression=None, use_dictionary=False)
    return files


def peak_memory():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


@contextmanager
def cluster_of(workers):
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    settings |= {"scheduler_kwargs": {"dashboard": False}, "silence_logs": logging.ERROR}
    with (
        LocalCluster(
            n_workers=workers, threads_per_worker=1, memory_limit=MEMORY_CAP, **settings
        ) as c,
        Client(c) as client,
    ):
        frame = dd.from_pandas(table(20_000, 0), npartitions=8)
        distributed.fit(TreeClassifier(max_depth=DEPTH), frame, target="label")
        first = set(client.nthreads())
        yield client
        assert set(client.nthreads()) == first, "a worker passed its memory cap and was restarted"


def on_cluster(files):
    return distributed.fit(
        TreeClassifier(max_depth=DEPTH), dd.read_parquet(files), target="label"
    ).predict


def in_memory(files):
    frame = pd.read_parquet(files)
    return TreeClassifier(max_depth=DEPTH).fit(frame[COLUMNS], frame["label"]).predict


def by_lightgbm(files):
    frame = pd.read_parquet(files)
    settings = {"objective": "binary", "max_depth": DEPTH, "num_leaves": 2**DEPTH}
    settings |= {"learning_rate": 1.0, "min_data_in_leaf": 1, "num_threads": 2, "verbose": -1}
    booster = lightgbm.train(settings, lightgbm.Dataset(frame[COLUMNS], frame["label"]), 1)
    return lambda rows: booster.predict(rows) > 0.5


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", type=int, default=2_000_000)
    parser.add_argument("--large", type=int, default=20_000_000)
    parser.add_argument("--folder", help="where to put the table; a temporary folder by default")
    parser.add_argument("--cap-only", action="store_true", help="only the large fit on two workers")
    options = parser.parse_args()
    test, seconds, accuracy = table(TEST_ROWS, 0), {}, {}

    def measure(name, fit, files, client=None):
        started = time.perf_counter()
        predict = fit(files)
        key = name, len(files)
        seconds[key] = time.perf_counter() - started
        accuracy[key] = 100 * np.mean(predict(test[COLUMNS]) == test["label"])
        peak = f"{max(client.run(peak_memory).values()) / 1e9:.2f} GB" if client else "-"
        rows = len(files) * FILE_ROWS
        print(f"{name:22}{rows:>12,}{seconds[key]:9.1f}{accuracy[key]:9.2f}%{peak:>14}", flush=True)

    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        large = write_files(folder, options.large)
        small = large[: -(-options.small // FILE_ROWS)]
        print(f"{'':22}{'rows':>12}{'seconds':>9}{'accuracy':>10}{'worker peak':>14}")
        with cluster_of(2) as client:
            for files in [large] if options.cap_only else [small, large]:
                measure("two workers", on_cluster, files, client)
        if options.cap_only:
            return
        with cluster_of(1) as client:
            measure("one worker", on_cluster, large, client)
        TreeClassifier().fit(test[COLUMNS][:999], test["label"][:999])
        measure("in memory, exact", in_memory, small)
        for files in small, large:
            measure("LightGBM, two threads", by_lightgbm, files)

    few, many = len(small), len(large)
    ours = seconds["two workers", many]
    print(f"\n{many / few:.0f}x the rows takes {ours / seconds['two workers', few]:.1f}x the time.")
    print(f"Two workers are {seconds['one worker', many] / ours:.2f}x as fast as one.")
    print(
        f"Two workers are {seconds['LightGBM, two threads', many] / ours:.2f}x as fast as LightGBM."
    )
    gap = accuracy["two workers", few] - accuracy["in memory, exact", few]
    print(f"Accuracy differs from the exact tree's by {gap:+.2f} points.")


if __name__ == "__main__":
    main()
