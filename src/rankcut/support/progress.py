"""Progress for long work: shown on a terminal or in a notebook, and nowhere else."""

import sys
import threading
import time
from collections.abc import Iterable, Iterator

_QUIET_SECONDS = 1.0
_bar_is_free = threading.Lock()


def tracked[Item](items: Iterable[Item], total: int, description: str) -> Iterator[Item]:
    """Yield ``items``, drawing a bar once they have taken a second. Inner loops draw none."""
    remaining = iter(items)
    watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    if not watched or total < 2 or not _bar_is_free.acquire(blocking=False):
        yield from remaining
        return
    try:
        start = time.monotonic()
        for done, item in enumerate(remaining, 1):
            yield item
            if time.monotonic() - start > _QUIET_SECONDS:
                from tqdm import tqdm

                yield from tqdm(remaining, description, total, initial=done, leave=False)
    finally:
        _bar_is_free.release()
