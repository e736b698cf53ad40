"""Timing on a noisy machine: the best of a few runs, on one thread."""

import time
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits


def best_time(work, repeats=3):
    """The least wall time of ``work()``, in seconds, and its last result."""
    times = []
    with threadpool_limits(1):
        for _ in range(repeats):
            started = time.perf_counter()
            result = work()
            times.append(time.perf_counter() - started)
    return min(times), result


def show_ratio(work, ours, peer, theirs):
    print(
        f"{work:<44} {ours:8.3g} s   {peer:<13} {theirs:8.3g} s   {theirs / ours:5.2f}x", flush=True
    )


class Race(NamedTuple):
    """The best seconds of Clearwood and of what it stands beside, on the same work."""

    work: str
    ours: float
    peer: str
    theirs: float


def best_of_turns(*works, turns=3, clock=time.process_time):
    """The least time of each. They take turns, so that all meet the same load on the machine."""
    times = np.empty((turns, len(works)))
    for turn, at in np.ndindex(times.shape):
        started = clock()
        works[at]()
        times[turn, at] = clock() - started
    return times.min(axis=0).tolist()
