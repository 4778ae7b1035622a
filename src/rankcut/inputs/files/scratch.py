"""The temporary folder, for copies of a file and for what DuckDB spills."""

import errno
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from rankcut.errors import RankcutError

_ONLY_WHEN_WRITING = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS}


class Scratch:
    """A private folder. That it cannot be made is an error only once something needs it."""

    def __init__(self) -> None:
        self.folder: Path | None = None
        self.failure: str | None = None
        self._numbers = count()

    def create(self) -> None:
        try:
            # Named before it exists, so that no interrupt falls between making and knowing it.
            self.folder = Path(tempfile.gettempdir(), f"rankcut-{os.urandom(8).hex()}")
            self.folder.mkdir(0o700)
        except OSError as error:
            self.folder, self.failure = None, error.strerror

    def remove(self) -> None:
        if self.folder is not None:
            shutil.rmtree(self.folder, ignore_errors=True)

    @contextmanager
    def new_file(self) -> Iterator[Path]:
        """A path to write to in the block. A failure to write is not blamed on the input."""
        if self.folder is None:
            raise self.unusable(self.failure)
        path = self.folder / f"copy{next(self._numbers)}"
        try:
            yield path
        except OSError as error:
            if error.errno in _ONLY_WHEN_WRITING or error.filename == str(path):
                raise self.unusable(os.strerror(error.errno or errno.EIO)) from error
            raise

    def unusable(self, cause: str | None) -> RankcutError:
        where = ""
        with suppress(OSError):
            where = f" {tempfile.gettempdir()!r}"
        return RankcutError(
            f"The temporary folder{where} cannot be written to ({cause}), and reading this file "
            "needs it. Free some space, or set TMPDIR to another folder."
        )
