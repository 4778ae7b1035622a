"""The report that users hold."""

import html
import json
import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

from rankcut.api.class_members import ClassMembers
from rankcut.api.collection import Collection, members_of
from rankcut.api.evaluation import Evaluation
from rankcut.errors import InputError, quietly
from rankcut.findings.classes import ClassFindings
from rankcut.findings.findings import Findings, seeded
from rankcut.findings.gate import Outcome
from rankcut.metrics.cut import At, as_cut
from rankcut.reporting.as_markdown import as_markdown
from rankcut.reporting.subjects import OfClasses, OfModels, Subject
from rankcut.support.output import suffix_among, write_whole
from rankcut.support.results import Frozen, Seed

SUFFIXES = (".html", ".xlsx", ".md", ".json", ".png", ".svg", ".pdf", ".tiff", ".tif", ".htm")


class Report(Frozen):
    """One set of findings, in any format. Get one from `report`; a notebook shows its page.

    Attributes
    ----------
    html : str
        The whole page, which needs no network.

    Examples
    --------
    >>> import rankcut as rk
    >>> ev = rk.from_counts([0.1, 0.3, 0.6, 0.9], [12, 27, 33, 44], [88, 73, 17, 6])
    >>> report = rk.report(ev, at=0.5, title="Loan defaults")
    >>> "Loan defaults" in report.html
    True
    >>> report.to_dict()["rows"]
    300
    """

    _subject: Subject
    _outcomes: list[Outcome]

    def __init__(self, subject: Subject, requirements: Iterable[str]) -> None:
        self._hold(_subject=subject, _outcomes=[])
        self._hold(_outcomes=self.require(*requirements))

    @cached_property
    def html(self) -> str:
        """The whole page, which needs no network."""
        return self._subject.page()

    def require(self, *conditions: str) -> list[Outcome]:
        """Judge conditions on the findings, as a gate for a pipeline.

        A failure raises nothing: test the result with ``all``. An undefined value fails, and so
        does a model whose score is clearly reversed. The report itself does not change.

        Parameters
        ----------
        *conditions : str
            Each is ``[MODEL:]METRIC[.low|.high]``, one of ``>=``, ``<=``, ``>`` and ``<``, and a
            number or a percentage. Without a model it applies to each. ``NEW-OLD:`` names a
            difference and ``NEW/OLD:`` a ratio, which also have ``.p_value``, not adjusted. A
            metric of a cut is judged at the report's cut. Segments are pooled unless brackets name
            some, as in ``recall[last]``, ``recall.low[each]`` or ``approval_rate[b/a]``; but
            ``psi`` is judged where it is largest. With no conditions, the report's own
            ``requirements`` are given.

        Returns
        -------
        list of Outcome
            One for each condition and each model and segment that it applies to.

        Examples
        --------
        >>> import rankcut as rk
        >>> ev = rk.from_counts([0.1, 0.3, 0.6, 0.9], [12, 27, 33, 44], [88, 73, 17, 6])
        >>> outcomes = rk.report(ev, at=0.5).require("roc_auc.low>=0.75", "recall>=70%")
        >>> for outcome in outcomes:
        ...     print(outcome)
        Met: roc_auc.low>=0.75 is 0.763454 for score.
        Failed: recall>=70% is 0.663793 for score.
        >>> all(outcomes)
        False
        """
        return [one for written in conditions for one in self._subject.judge(written)] or [
            *self._outcomes
        ]

    def to_dict(self) -> dict[str, Any]:
        """The findings as plain data: what the command prints with ``--json``.

        Returns
        -------
        dict
            Fit for strict JSON, so NaN and infinity are None. ``"models"`` holds each model's
            ``"metrics"``, ``"point"``, ``"gains"``, ``"checks"`` and ``"segments"``. Beside it
            are the sample, the settings, ``"differences"``, ``"verdict"`` and ``"requirements"``.

        Examples
        --------
        >>> import rankcut as rk
        >>> ev = rk.from_counts([0.1, 0.3, 0.6, 0.9], [12, 27, 33, 44], [88, 73, 17, 6])
        >>> found = rk.report(ev, at=0.5).to_dict()["models"]["score"]
        >>> round(found["metrics"]["roc_auc"]["value"], 3), found["point"]["precision"]
        (0.817, 0.77)
        """
        return self._subject.data(self._outcomes)

    def to_text(self, *, bold: bool = False) -> str:
        """The findings as the command prints them.

        Parameters
        ----------
        bold : bool, default False
            Put the headings in bold, with a terminal's escape codes.

        Returns
        -------
        str
            Sentences and tables, on many lines.

        Examples
        --------
        >>> import rankcut as rk
        >>> ev = rk.from_counts([0.1, 0.3, 0.6, 0.9], [12, 27, 33, 44], [88, 73, 17, 6])
        >>> print(rk.report(ev).to_text().splitlines()[0])
        300 rows, 116 positive (1), 38.7% of the rows
        """
        return self._subject.text(self._outcomes, bold=bold)

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the report to a file, whole or not at all.

        Parameters
        ----------
        path : str or path-like
            Its suffix gives the format: the page (``.html``, ``.htm``), a workbook (``.xlsx``),
            Markdown (``.md``), `to_dict` (``.json``) or a sheet of charts (``.png``, ``.svg``,
            ``.pdf``, ``.tiff``). The folder must exist. A file of that name
            is replaced, unless it is read-only.

        Returns
        -------
        pathlib.Path
            The path that was written.

        Examples
        --------
        >>> import rankcut as rk
        >>> ev = rk.from_counts([0.1, 0.3, 0.6, 0.9], [12, 27, 33, 44], [88, 73, 17, 6])
        >>> rk.report(ev).save("report.html").name
        'report.html'
        """
        suffix = suffix_among(path, SUFFIXES)
        if suffix.startswith(".htm"):
            return write_whole(path, self.html.encode())
        if suffix == ".json":
            return write_whole(path, f"{json.dumps(self.to_dict(), indent=2)}\n".encode())
        if suffix in (".md", ".xlsx"):
            return write_whole(path, self._as_document(suffix))
        with quietly():
            return write_whole(path, self._subject.sheet(suffix))

    def _as_document(self, suffix: str) -> bytes:
        with quietly():
            document = self._subject.document(self._outcomes)
            if suffix == ".md":
                return as_markdown(document).encode()
            from rankcut.reporting.as_workbook import as_workbook

            return as_workbook(document, self._subject.charts())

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
    at: At | None = None,
    reference: Any = None,
    choose_on: Any = None,
    drift: Any = None,
    bins: int | None = None,
    edges: Any = None,
    backtest: Collection | None = None,
    requirements: Iterable[str] = (),
    importance: Any = None,
    slices: Any = None,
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
        What to report on. For classes the report leads with the weakest, its cut does not move,
        and it takes only ``at``, ``requirements``, ``title`` and the options of the intervals.
    at : Cut, float or Point, optional
        Where the cut starts, and where requirements are judged. By default, at the KS point.
    reference : hashable or list, optional
        For segments only: the one that drift is measured from, and that each other is compared
        with. By default drift is from the first, and the pairs are as in `Collection.differences`.
        Up to four segments then lead the report side by side, in place of the pooled rows.
    choose_on : hashable or list, optional
        The segments in which ``at`` chooses its threshold, which then holds for all the others.
    drift : DataFrame, optional
        From `drift`, to show how the features have moved in the same segments.
    bins : int, optional
        The bins of the gains table: by default ten, or each grade. Drift always uses ten.
    edges : list, or mapping of models to lists, optional
        Your own bands instead, for a strategy table and for drift, as in `Evaluation.gains`.
    backtest : Collection, optional
        Segments by grade, whose `Collection.backtest` to show. By default it is that of
        ``result``, if that has segments and probabilities.
    requirements : list of str, optional
        Conditions as for `Report.require`, judged at once. Their outcomes are in every format
        but the page and the sheet. A failure raises nothing.
    importance : DataFrame or pair of DataFrames, optional
        From `permutation_importance` or `builtin_importance`, or one from each.
    slices : DataFrame, optional
        From `find_slices`, to show where the model does worse.
    title : str, optional
        The heading of the page and the sheet.
    confidence_level, n_resamples, rng
        As for `Evaluation.interval`.

    Returns
    -------
    Report
        Save it, read it as text or data, or show it in a notebook.

    Examples
    --------
    >>> import rankcut as rk
    >>> y = [0, 0, 0, 0, 1, 1, 1, 1]
    >>> old = [0.1, 0.4, 0.6, 0.8, 0.2, 0.5, 0.7, 0.9]
    >>> new = [0.1, 0.2, 0.3, 0.6, 0.5, 0.7, 0.8, 0.9]
    >>> both = rk.compare(y, {"old": old, "new": new})
    >>> report = rk.report(both, at=rk.Cut(top=0.25), requirements=["new:roc_auc>=0.8"])
    >>> report.require()
    [Met: new:roc_auc>=0.8 is 0.9375 for new.]
    >>> report.save("report.html").name
    'report.html'
    """
    conditions = [requirements] if isinstance(requirements, str) else requirements
    if isinstance(members := members_of(result), ClassMembers):
        others = reference, choose_on, drift, bins, edges, backtest, importance, slices
        if any(one is not None for one in others):
            raise InputError(
                "A report on classes takes only at, requirements, title and the interval options."
            )
        options = seeded(confidence_level, n_resamples, rng)
        classes = ClassFindings(members.remembering(), None if at is None else as_cut(at), options)
        return Report(OfClasses(classes, title), conditions)
    findings = Findings(
        result,
        at=at,
        reference=reference,
        choose_on=choose_on,
        drift=drift,
        bins=bins,
        edges=edges,
        backtest=backtest,
        importance=importance,
        slices=slices,
        title=title,
        confidence_level=confidence_level,
        n_resamples=n_resamples,
        rng=rng,
    )
    return Report(OfModels(findings), conditions)
