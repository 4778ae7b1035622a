"""A private DuckDB connection and scratch folder, for reading one file."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import duckdb

from rankcut.inputs.engines.budget import Budget
from rankcut.progress import tracked

Result = TypeVar("Result")

_BYTES_PER_THREAD = 48 * 10**6
_POLL_SECONDS = 0.1


def literal(text: object) -> str:
    """Any text as a constant in SQL."""
    return "'" + str(text).replace("'", "''").replace("\0", "' || chr(0) || '") + "'"


class Session:
    def __init__(self, connection: duckdb.DuckDBPyConnection, folder: Path) -> None:
        self.connection = connection
        self._folder = folder
        self._numbers = count()

    def scratch_file(self) -> Path:
        return self._folder / f"copy{next(self._numbers)}"

    def rows(self, query: str) -> list[tuple[Any, ...]]:
        return self.run(self.connection.sql(query).fetchall, "Checking")

    def run(self, query: Callable[[], Result], description: str) -> Result:
        """Run a query on a thread, so that this one can draw its progress."""
        results: list[Result] = []
        errors: list[Exception] = []

        def work() -> None:
            try:
                results.append(query())
            except Exception as error:
                errors.append(error)

        worker = threading.Thread(target=work)
        worker.start()
        try:
            for _ in tracked(self._percents(worker), 100, description):
                pass
        except BaseException:
            self.connection.interrupt()
            raise
        finally:
            worker.join()
        if errors:
            raise errors[0]
        return results[0]

    def _percents(self, worker: threading.Thread) -> Iterator[int]:
        for percent in range(100):
            while worker.is_alive() and self.connection.query_progress() <= percent:
                worker.join(_POLL_SECONDS)
            yield percent


@contextmanager
def open_session(budget: Budget) -> Iterator[Session]:
    """DuckDB gets half the budget, spills to the scratch folder, and loads no extension."""
    memory = max(budget.size // 2, _BYTES_PER_THREAD)
    with TemporaryDirectory(prefix="rankcut-") as folder:
        settings: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "enable_external_file_cache": False,
            "memory_limit": f"{memory}B",
            "temp_directory": os.path.join(folder, "spill"),
        }
        with duckdb.connect(config=settings) as connection:
            connection.sql(
                f"SET threads = least(current_setting('threads'), {memory // _BYTES_PER_THREAD});"
                "SET enable_progress_bar = true; SET enable_progress_bar_print = false"
            )
            yield Session(connection, Path(folder))
