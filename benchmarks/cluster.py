"""A depth-10 tree from Parquet on Dask: time, memory and accuracy, beside LightGBM's single tree.

    python -m benchmarks.cluster [--rows 2000000 8000000 20000000] [--folder DIR]

Two workers learn from each of the three sizes. One worker learns from the middle one, the exact
tree from the smallest, and LightGBM from both of those. Each time runs from the files to the
model, after a first fit has loaded the libraries and the kernels. A worker is one process with one
thread, capped at 1.5 GB. The largest table takes 3.4 GB of disk while this runs.
"""

import argparse
import logging
import os
import resource
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import dask.dataframe as dd
import lightgbm
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from distributed import Client, LocalCluster

from clearwood import TreeClassifier, distributed

COLUMNS = [f"x{number}" for number in range(20)]
DEPTH, FILE_ROWS, TEST_ROWS, WARMING_ROWS = 10, 250_000, 500_000, 5_000
MEMORY_CAP = 1_500_000_000


def table(rows, seed):
    """Eight overlapping clouds in ten columns, ten columns of noise, and 5% of labels at random."""
    centres = np.random.default_rng(0).choice([-1.0, 1.0], (10, 8))
    rng = np.random.default_rng([1, seed])
    clouds = rng.integers(8, size=rows)
    columns = {name: rng.standard_normal(rows) for name in COLUMNS}
    for name, centre in zip(COLUMNS, centres, strict=False):
        columns[name] += centre[clouds]
    labels = np.where(rng.random(rows) < 0.05, rng.integers(2, size=rows), clouds % 2)
    return pa.table({**columns, "label": labels})


def write_files(folder, count, rows):
    def write(seed):
        file = str(Path(folder, f"{rows}-{seed:05}.parquet"))
        plain = {"compression": None, "use_dictionary": False, "write_statistics": False}
        pq.write_table(table(rows, seed), file, **plain)
        return file

    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(write, range(1, count + 1)))


def peak_memory():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


@contextmanager
def cluster_of(workers, warming):
    with (
        LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            memory_limit=MEMORY_CAP,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.ERROR,
        ) as cluster,
        Client(cluster) as client,
    ):
        on_cluster(warming)
        first = set(client.nthreads())
        yield client
        assert set(client.nthreads()) == first, "a worker passed its memory cap and was restarted"


def read(file):
    """On one thread. ``dd.read_parquet`` would first copy each whole file into Python bytes."""
    return pq.read_table(file, use_threads=False).to_pandas(use_threads=False)


def on_cluster(files):
    frame = dd.from_map(read, files, meta=table(0, 0).to_pandas(), enforce_metadata=False)
    return distributed.fit(TreeClassifier(max_depth=DEPTH), frame, target="label").predict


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
    parser.add_argument("--rows", type=int, nargs=3, default=[2_000_000, 8_000_000, 20_000_000])
    parser.add_argument("--folder", help="where to put the table; a temporary folder by default")
    options = parser.parse_args()
    small, middle, large = sorted(-(-rows // FILE_ROWS) for rows in options.rows)  # in files
    test = table(TEST_ROWS, 0).to_pandas()

    def measure(name, fit, count, client=None):
        started = time.perf_counter()
        predict = fit(files[:count])
        seconds = time.perf_counter() - started
        accuracy = 100 * np.mean(predict(test[COLUMNS]) == test["label"])
        peak = f"{max(client.run(peak_memory).values()) / 1e9:.2f} GB" if client else "-"
        print(
            f"{name:22}{count * FILE_ROWS:>12,}{seconds:9.1f}{accuracy:9.2f}%{peak:>14}", flush=True
        )
        return seconds, accuracy

    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        files, warming = write_files(folder, large, FILE_ROWS), write_files(folder, 8, WARMING_ROWS)
        os.sync()  # or else writing them to disk would compete with the first fits
        print(f"{'':22}{'rows':>12}{'seconds':>9}{'accuracy':>10}{'worker peak':>14}")
        with cluster_of(2, warming) as client:
            two = {n: measure("two workers", on_cluster, n, client) for n in (small, middle, large)}
        with cluster_of(1, warming) as client:
            one, _ = measure("one worker", on_cluster, middle, client)
        for fit in in_memory, by_lightgbm:
            fit(warming)
        _, exact = measure("in memory, exact", in_memory, small)
        peer = {n: measure("LightGBM, two threads", by_lightgbm, n) for n in (small, middle)}

    print(f"\n{large / small:.0f}x the rows takes {two[large][0] / two[small][0]:.1f}x the time.")
    print(f"Two workers are {one / two[middle][0]:.2f}x as fast as one.")
    print(f"Two workers are {peer[middle][0] / two[middle][0]:.2f}x as fast as LightGBM.")
    print(f"Accuracy differs from the exact tree's by {two[small][1] - exact:+.2f} points.")


if __name__ == "__main__":
    main()
