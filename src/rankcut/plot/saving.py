"""Write a figure to a file."""

import io
import os
import re
import warnings
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from rankcut.errors import InputError, RankcutWarning, warn
from rankcut.output import write_whole

# By suffix, the metadata that leaves the date out.
FORMATS: dict[str, dict[str, Any]] = {
    ".png": {},
    ".svg": {"Date": None},
    ".pdf": {"CreationDate": None},
}
_DPI = 150
# matplotlib salts these ids at random, unless a global setting says otherwise.
_RANDOM_ID = re.compile(rb'(id="|href="#|url\(#)((?:C\w+_\w+_|image|[mph])[0-9a-f]{10})\b')
_MISSING_GLYPH = re.compile(r"Glyph \d+ .* missing|Matplotlib currently does not support")


def save_figure(figure: Figure, path: str | os.PathLike[str], *, dpi: float = _DPI) -> Path:
    """Write a figure whole or not at all, in the same bytes every time, and close it.

    Parameters
    ----------
    figure : matplotlib.figure.Figure
    path : str or path
        Its suffix gives the format: ``.png``, ``.svg`` or ``.pdf``.
    dpi : float, default 150

    Examples
    --------
    >>> folder = getfixture("tmp_path")
    >>> rk.plot.save_figure(rk.plot.roc(ev).figure, folder / "roc.svg").name
    'roc.svg'
    """
    import matplotlib.pyplot as plt

    suffix = Path(path).suffix.lower()
    if suffix not in FORMATS:
        raise InputError(f"Cannot tell the format of {path}: end it in {', '.join(FORMATS)}.")
    try:
        content = _rendered(figure, suffix, dpi)
    finally:
        plt.close(figure)
    return write_whole(path, _with_numbered_ids(content) if suffix == ".svg" else content)


def _rendered(figure: Figure, suffix: str, dpi: float) -> bytes:
    """The file's bytes, with one warning where matplotlib gives one for each missing character."""
    buffer = io.BytesIO()
    with warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("always", _MISSING_GLYPH.pattern)
        figure.savefig(buffer, format=suffix[1:], dpi=dpi, metadata=FORMATS[suffix])
    others = [one for one in caught if not _MISSING_GLYPH.match(str(one.message))]
    for one in others:
        warnings.warn(one.message, stacklevel=3)
    if len(others) < len(caught):
        warn(
            "No installed font has some characters of the names, so they show as boxes. "
            "Install one that does, such as Noto Sans, or write the HTML report.",
            RankcutWarning,
        )
    return buffer.getvalue()


def _with_numbered_ids(svg: bytes) -> bytes:
    numbers: dict[bytes, int] = {}
    return _RANDOM_ID.sub(lambda m: b"%bi%d" % (m[1], numbers.setdefault(m[2], len(numbers))), svg)
