"""The threads that ``n_jobs`` asks for."""

import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from numbers import Integral
from typing import Any

from rankcut.errors import InputError
from rankcut.support.threads import pool_size

type Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]


def worker_count(n_jobs: int | None, default: int) -> int:
    """As in scikit-learn, -1 is every core and -2 all but one."""
    if n_jobs is None:
        return default
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise InputError(f"n_jobs must be a number of threads, or -1 for all, not {n_jobs!r}.")
    return n_jobs if n_jobs > 0 else max(pool_size() + 1 + n_jobs, 1)


@contextmanager
def workers(count: int) -> Iterator[Map]:
    """A ``map`` that keeps its order, on ``count`` threads."""
    if count == 1:
        yield map
        return
    # scikit-learn's settings belong to a thread, and a pipeline can depend on them.
    sklearn = sys.modules.get("sklearn")
    settings = partial(sklearn.set_config, **sklearn.get_config()) if sklearn else None
    pool = ThreadPoolExecutor(count, "rankcut-job", settings)
    try:
        yield pool.map
    finally:
        pool.shutdown(cancel_futures=True)
