"""One shared pool for NumPy calls that release the interpreter lock."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import ThreadPoolExecutor

Item = TypeVar("Item")
Result = TypeVar("Result")

_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
WORKERS = min(_CORES, 8)
# Below this many elements, handing work to a thread costs more than it saves.
WORTH_A_THREAD = 100_000
_PREFIX = "rankcut"


@cache
def _pool(process_id: int) -> "ThreadPoolExecutor":
    """Keyed by process, because a forked child inherits the pool without its threads."""
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(WORKERS, thread_name_prefix=_PREFIX)


def each(
    work: Callable[[Item], Result], items: Iterable[Item], size: int = WORTH_A_THREAD
) -> Iterator[Result]:
    """Map in order, on threads when ``size`` elements make that pay."""
    if size < WORTH_A_THREAD or WORKERS == 1 or threading.current_thread().name.startswith(_PREFIX):
        return map(work, items)
    return _pool(os.getpid()).map(work, items)


def spans(size: int, length: int) -> list[slice]:
    """Consecutive slices of at most ``length`` that cover ``range(size)``."""
    return [slice(start, min(start + length, size)) for start in range(0, size, length)]
