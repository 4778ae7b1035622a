"""Build the page, and hand it over as a file or to a notebook."""

import html
import os
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from rankcut import text
from rankcut.errors import quietly
from rankcut.inference.options import IntervalOptions, Seed
from rankcut.metrics.registry import METRICS
from rankcut.output import PAGE_SUFFIXES, suffix_among, write_whole
from rankcut.plot.captions import DEFAULT_TITLE
from rankcut.plot.series import At, Result
from rankcut.reporting.content import Content
from rankcut.results import Frozen


class Report(Frozen):
    """A self-contained HTML page. Get one from `report`; a notebook shows it inline.

    Attributes
    ----------
    html : str
        The whole page.

    Examples
    --------
    >>> rk.report(ev).html[:15]
    '<!doctype html>'
    """

    html: str

    def __init__(self, html: str) -> None:
        self._hold(html=html)

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the page to a file ending in ``.html``, whole or not at all, and return its path.

        Examples
        --------
        >>> rk.report(ev).save(getfixture("tmp_path") / "report.html").name
        'report.html'
        """
        suffix_among(path, PAGE_SUFFIXES)
        return write_whole(path, self.html.encode())

    def __repr__(self) -> str:
        return f"<Report of {len(self.html.encode()) / 1000:,.0f} kB: write it with .save(path)>"

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and script apart from the notebook and from other reports.
        return (
            f'<iframe title="rankcut report" srcdoc="{html.escape(self.html)}" '
            'style="width:100%;height:760px;border:1px solid #d5dadf"></iframe>'
        )


def _printable(value: Any) -> Any:
    """Our own markup is of a subclass of str, and passes as it is."""
    return text.printable(value) if type(value) is str and not value.isprintable() else value


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("rankcut.reporting", "assets"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_printable,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment.get_template("page.html")


def report(
    result: Result,
    *,
    at: At = None,
    importance: Any = None,
    title: str | None = None,
    confidence_level: float = 0.95,
    n_resamples: int = 2000,
    rng: Seed = 0,
) -> Report:
    """One offline page with the answer in words, the charts, and a cut that the reader can move.

    It holds aggregates only, and the same input gives the same bytes.

    Parameters
    ----------
    result : Evaluation or Collection
    at : Cut or float, optional
        Where the cut starts. By default, at the KS point.
    importance : DataFrame or pair of DataFrames, optional
        From `permutation_importance` or `builtin_importance`, or one from each.
    title : str, optional
    confidence_level, n_resamples, rng
        As for `Evaluation.interval`.

    Returns
    -------
    Report

    Examples
    --------
    >>> "new is clearly better than old" in rk.report(both, at=rk.Cut(top=0.1)).html
    True
    """
    options = IntervalOptions(confidence_level, None, n_resamples, rng)
    with quietly():
        page = Content(result, at, importance, options)
    data = {"models": [one.for_script() for one in page.stops], "marks": page.painter.marks}
    heading = DEFAULT_TITLE if title is None else str(title)
    return Report(_template().render(title=heading, page=page, data=data, metrics=METRICS))
