"""Let a signal unwind the command, so that its temporary files are removed."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_STOPS = [getattr(signal, n) for n in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, n)]


@contextmanager
def stopping_on_signals() -> Iterator[list[int]]:
    """Treat each as Ctrl-C, and yield those received. One that nohup ignores stays ignored."""
    received: list[int] = []

    def stop(number: int, _frame: object) -> None:
        received.append(number)
        raise KeyboardInterrupt

    is_main = threading.current_thread() is threading.main_thread()
    heeded = (n for n in _STOPS if is_main and signal.getsignal(n) not in (signal.SIG_IGN, None))
    earlier = {number: signal.signal(number, stop) for number in heeded}
    try:
        yield received
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
