"""A private DuckDB connection and scratch folder, for reading one file."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import duckdb

from rankcut.inputs.engines.budget import Budget
from rankcut.inputs.files.scratch import Scratch
from rankcut.support.progress import tracked
from rankcut.support.threads import thread_limit

_BYTES_PER_THREAD = 48 * 10**6
_POLL_SECONDS = 0.05
_SPILL = "spill"
_REPORT_PROGRESS = "SET enable_progress_bar_print = false; SET enable_progress_bar = true"
# DuckDB 2 starts a second pool, for reading ahead, whatever its threads are set to.
_NO_SECOND_POOL = {"async_threads": 0} if int(duckdb.__version__.partition(".")[0]) >= 2 else {}


def literal(text: object) -> str:
    """Any text as a constant in SQL."""
    return "'" + str(text).replace("'", "''").replace("\0", "' || chr(0) || '") + "'"


class _Worker[Result]:
    """A query on a thread. It is never joined: an interrupted join can take it for ended."""

    def __init__(self, query: Callable[[], Result]) -> None:
        self._query = query
        self._has_begun = self._is_cancelled = self.is_done = False
        self._unfinished = threading.Lock()
        self._unfinished.acquire()
        self._error: BaseException | None = None

    def start(self) -> None:
        threading.Thread(target=self._work).start()

    def _work(self) -> None:
        self._has_begun = True
        try:
            if not self._is_cancelled:
                self._result = self._query()
        except BaseException as error:
            self._error = error
        finally:
            self.is_done = True
            self._unfinished.release()

    def wait_a_moment(self) -> None:
        self._unfinished.acquire(timeout=_POLL_SECONDS)

    def result(self) -> Result:
        while not self.is_done:
            self.wait_a_moment()
        if self._error is not None:
            raise self._error
        return self._result

    def stop(self, connection: duckdb.DuckDBPyConnection) -> None:
        self._is_cancelled = True
        while self._has_begun and not self.is_done:
            connection.interrupt()  # again and again, as DuckDB forgets it between queries
            self.wait_a_moment()


class Session:
    def __init__(self, connection: duckdb.DuckDBPyConnection, scratch: Scratch) -> None:
        self.connection = connection
        self.scratch = scratch

    def rows(self, query: str) -> list[tuple[Any, ...]]:
        return self.run(lambda: self.connection.sql(query).fetchall(), "Checking")

    def run[Result](self, query: Callable[[], Result], description: str) -> Result:
        """Run a query on a thread, so that this one can draw its progress and take signals.

        Every query must run this way: on the main thread DuckDB swallows what a signal raises.
        """
        worker = _Worker(query)
        try:
            worker.start()
            for _ in tracked(self._percents(worker), 100, description):
                pass
            return worker.result()
        except BaseException:
            _despite_interrupts(lambda: worker.stop(self.connection))
            raise

    def prepare_for_expressions(self) -> None:
        """DuckDB 1.4 imports pandas for its first constant, and drops a Ctrl-C meanwhile."""
        self.run(lambda: duckdb.ConstantExpression(0), "Checking")

    def _percents(self, worker: _Worker[Any]) -> Iterator[int]:
        for percent in range(100):
            while not worker.is_done and self.connection.query_progress() <= percent:
                worker.wait_a_moment()
            yield percent


def _despite_interrupts(tidy: Callable[[], None]) -> None:
    """Finish tidying up, even if Ctrl-C is pressed meanwhile."""
    try:
        tidy()
    except KeyboardInterrupt, SystemExit:
        _despite_interrupts(tidy)
        raise


@contextmanager
def open_session(budget: Budget) -> Iterator[Session]:
    scratch = Scratch()
    try:
        scratch.create()
        with _connect(budget, scratch) as connection:
            session = Session(connection, scratch)
            # In a notebook without ipywidgets DuckDB refuses this. Only the bar is lost.
            with suppress(duckdb.InvalidInputException):
                session.run(lambda: connection.sql(_REPORT_PROGRESS), "Checking")
            yield session
    except Exception as error:
        if cause := _real_cause(error, scratch):
            raise cause from None
        raise
    finally:
        _despite_interrupts(scratch.remove)


def _connect(budget: Budget, scratch: Scratch) -> duckdb.DuckDBPyConnection:
    """DuckDB gets half the budget, spills to the scratch folder, and loads no extension."""
    memory = max(budget.size // 2, _BYTES_PER_THREAD)
    settings: dict[str, Any] = {
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
        "enable_external_file_cache": False,
        "memory_limit": f"{memory}B",
        "temp_directory": str(scratch.folder / _SPILL) if scratch.folder else "",
        "threads": min(thread_limit(), memory // _BYTES_PER_THREAD),
        **_NO_SECOND_POOL,
    }
    return duckdb.connect(config=settings)


def _real_cause(error: Exception, scratch: Scratch) -> BaseException | None:
    """The interrupt, or the fault of the temporary folder, that lies behind an error."""
    # Compiled libraries may wrap what a signal handler raises in an error of their own.
    behind: BaseException | None = error
    while isinstance(behind, Exception):
        behind = behind.__cause__
    if behind is not None or not isinstance(error, duckdb.Error):
        return behind
    message = str(error).splitlines()[0]
    if scratch.folder is None:
        is_short = isinstance(error, duckdb.OutOfMemoryException)
        return scratch.unusable(scratch.failure) if is_short else None
    if str(scratch.folder / _SPILL) in message:
        return scratch.unusable(message.rpartition(": ")[2])
    return scratch.unusable("it is full") if "max_temp_directory_size" in str(error) else None
