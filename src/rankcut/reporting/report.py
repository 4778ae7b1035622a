"""The report that users hold."""

import html
import json
import os
from collections.abc import Hashable, Iterable
from pathlib import Path
from typing import Any

from rankcut.api.collection import Collection
from rankcut.api.evaluation import Evaluation
from rankcut.findings import gate
from rankcut.findings.findings import Findings
from rankcut.findings.gate import Outcome
from rankcut.metrics.cut import Cut
from rankcut.reporting.as_json import as_json
from rankcut.reporting.as_text import as_text
from rankcut.support.caching import cached
from rankcut.support.output import suffix_among, write_whole
from rankcut.support.results import Frozen, Seed

SUFFIXES = (".html", ".png", ".svg", ".pdf", ".json", ".htm")


class Report(Frozen):
    """One set of findings, in any format. Get one from `report`; a notebook shows its page."""

    _findings: Findings
    _outcomes: list[Outcome]

    def __init__(self, findings: Findings, requirements: Iterable[str]) -> None:
        self._hold(_findings=findings, _outcomes=[])
        self._hold(_outcomes=self.require(*requirements))

    @cached
    def html(self) -> str:
        """The whole page, which needs no network."""
        from rankcut.reporting.page import as_html  # only the page and the sheet need matplotlib

        return as_html(self._findings)

    def require(self, *conditions: str) -> list[Outcome]:
        """Judge conditions such as ``"roc_auc.low>=0.75"``; with none, the report's own."""
        findings = self._findings
        parsed = [
            gate.parse(one, list(findings.models), has_segments=findings.has_segments)
            for one in conditions
        ]
        return [outcome for one in parsed for outcome in gate.judge(one, findings)] or [
            *self._outcomes
        ]

    def to_dict(self) -> dict[str, Any]:
        """What the command prints with ``--json``."""
        return as_json(self._findings, self._outcomes)

    def to_text(self, *, bold: bool = False) -> str:
        """What the command prints; with ``bold``, under headings in a terminal's bold."""
        return as_text(self._findings, self._outcomes, bold=bold)

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the page (.html), the JSON (.json) or a sheet (.png, .svg, .pdf)."""
        suffix = suffix_among(path, SUFFIXES)
        if suffix.startswith(".htm"):
            return write_whole(path, self.html.encode())
        if suffix == ".json":
            return write_whole(path, f"{json.dumps(self.to_dict(), indent=2)}\n".encode())
        from rankcut.plot.pages import sheet_bytes

        return write_whole(path, sheet_bytes(self._findings, suffix))

    def __repr__(self) -> str:
        return "<Report: write it with .save(path), or print its .to_text()>"

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and script apart from the notebook and from other reports.
        return (
            f'<iframe title="rankcut report" srcdoc="{html.escape(self.html)}" '
            'style="width:100%;height:760px;border:1px solid #d5dadf"></iframe>'
        )


def report(
    result: Evaluation | Collection,
    *,
    at: Cut | float | None = None,
    reference: Hashable = None,
    bins: int = 10,
    requirements: Iterable[str] = (),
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
    findings = Findings(
        result,
        at=at,
        reference=reference,
        bins=bins,
        importance=importance,
        title=title,
        confidence_level=confidence_level,
        n_resamples=n_resamples,
        rng=rng,
    )
    return Report(findings, [requirements] if isinstance(requirements, str) else requirements)
