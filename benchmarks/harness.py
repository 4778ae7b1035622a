"""Timing, and the table that every suite reports in."""

import subprocess
import sys
import time
import tracemalloc
from typing import NamedTuple

import numpy as np


class Result(NamedTuple):
    """One row of the report. ``met`` is None where there is no target."""

    work: str
    ours: str
    peer: str
    ratio: str
    target: str
    met: bool | None


def duration(seconds):
    if seconds >= 1:
        return f"{seconds:.2f} s"
    return f"{seconds * 1e3:.3g} ms" if seconds >= 1e-3 else f"{seconds * 1e6:.0f} µs"


def best_time(work, budget=1.0):
    """The fastest of as many runs as fit the budget: two at least, unless one takes 5 s."""
    times = []
    while sum(times) < budget or (len(times) < 2 and times[0] < 5):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def versus(work, ours, peers, target=None, tolerance=1e-9):
    """Time ``ours`` beside the fastest of ``peers``, once their answers agree.

    A tolerance of None is for work whose answers are not the same kind of thing.
    """
    answer = ours()
    if tolerance is not None:
        for name, peer in peers.items():
            np.testing.assert_allclose(peer(), answer, rtol=0, atol=tolerance, err_msg=name)
    theirs, name = min((best_time(peer), name) for name, peer in peers.items())
    mine = best_time(ours)
    ratio = theirs / mine
    goal, met = ("", None) if target is None else (f"{target}x", ratio >= target)
    return Result(work, duration(mine), f"{name} {duration(theirs)}", f"{ratio:.1f}x", goal, met)


def at_most(work, measured, limit, unit):
    return Result(
        work, f"{measured:,.3g}{unit}", "", "", f"at most {limit:,}{unit}", measured <= limit
    )


def peak_bytes(work):
    """The most that NumPy and Python allocate at once during ``work``."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def python(*arguments):
    """Run a fresh interpreter and return what it printed."""
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def scored(n, prevalence=0.5, separation=1.0, seed=0):
    """Labels and calibrated probabilities from two normal classes."""
    rng = np.random.default_rng(seed)
    y = rng.random(n) < prevalence
    signal = separation * (rng.normal(size=n) + separation * (y - 0.5))
    return y, 1 / (1 + np.exp(-signal - np.log(prevalence / (1 - prevalence))))
