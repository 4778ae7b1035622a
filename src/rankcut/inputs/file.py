"""A file, and the options that say how to read it."""

import os
from dataclasses import KW_ONLY, dataclass


@dataclass(frozen=True)
class File:
    """A file to pass as ``data=``, for when its path alone is not enough.

    Parameters
    ----------
    path : str or path-like
        CSV or TSV (also compressed), JSON lines, Excel or Parquet (also a folder or a glob).
        ``"-"`` is standard input.
    sheet : str, optional
        The sheet of a workbook. Needed when several hold the named columns.
    encoding : str, optional
        A text file's encoding, if it is not UTF-8: ``"cp1252"``, ``"utf-16"``.
    memory_limit : int or str, optional
        Bytes, or text such as ``"2GB"``. By default 1 GB.

    Examples
    --------
    >>> path = getfixture("tmp_path") / "scores.csv"
    >>> frame.to_csv(path, encoding="utf-16")
    >>> rk.evaluate("y", "new", data=rk.File(path, encoding="utf-16")).n_rows
    2000
    """

    path: str | os.PathLike[str]
    _: KW_ONLY
    sheet: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    header: bool = True
    memory_limit: int | str | None = None
