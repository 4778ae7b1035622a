"""One shared pool for NumPy calls that release the interpreter lock."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from concurrent.futures import ThreadPoolExecutor


_MOST_WORKERS = 8
# Below this many elements, handing work to a thread costs more than it saves.
WORTH_A_THREAD = 100_000
_PREFIX = "rankcut"


def thread_limit() -> int:
    """How many threads may work at once: the cores, or fewer if ``OMP_NUM_THREADS`` says so."""
    cores = os.process_cpu_count() or 1
    asked = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return min(cores, int(asked)) if asked.isdecimal() and int(asked) else cores


def pool_size() -> int:
    return min(thread_limit(), _MOST_WORKERS)


@cache
def _pool(process_id: int, size: int) -> "ThreadPoolExecutor":
    """Keyed by process, because a forked child inherits the pool without its threads."""
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(size, thread_name_prefix=_PREFIX)


def each[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], size: int = WORTH_A_THREAD
) -> Iterator[Result]:
    """Map in order, on threads when ``size`` elements make that pay."""
    if size < WORTH_A_THREAD or threading.current_thread().name.startswith(_PREFIX):
        return map(work, items)
    count = pool_size()
    return map(work, items) if count == 1 else _pool(os.getpid(), count).map(work, items)


def spans(size: int, length: int) -> list[slice]:
    """Consecutive slices of at most ``length`` that cover ``range(size)``."""
    return [slice(start, min(start + length, size)) for start in range(0, size, length)]
