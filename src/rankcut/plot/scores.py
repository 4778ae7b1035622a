"""Charts along the scale of the scores: their distributions, and the metrics at each."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.patches import Patch, Polygon

from rankcut.core.ranking import Ranking
from rankcut.core.scale import ScoreScale
from rankcut.inputs.meaning import class_names
from rankcut.metrics.registry import METRICS
from rankcut.plot import axis, layout, style
from rankcut.plot.background import suits_background
from rankcut.plot.chart import Chart
from rankcut.plot.heading import name_panel
from rankcut.plot.series import At, Result, Series, value_at
from rankcut.support.results import Seed
from rankcut.tables.curves import thinned_thresholds
from rankcut.tables.distributions import HistogramBins, bins_for, distribution_table
from rankcut.tables.stops import metrics_at
from rankcut.words.sentences import titled

MOST_PANELS = 6
_RATES = {
    "precision": (style.COLOURS[2], style.DASHES[1]),
    "recall": (style.POSITIVE, style.DASHES[0]),
    "f1": (style.COLOURS[3], style.DASHES[3]),
    "share": (style.MUTED, style.DASHES[2]),
}


def names_in(chart: Chart, labels: Sequence[str] | None) -> tuple[str, str]:
    """What a chart calls the classes: ``labels``, or else the result's own names."""
    return class_names([*map(titled, chart.names)] if labels is None else labels, "labels")


def _scale_of(one: Series) -> ScoreScale:
    return one.members[0]._ranking.scale


def _panels(
    chart: Chart, title: str, bins: Any, ylabel: str
) -> Iterator[tuple[Axes, Series, HistogramBins]]:
    """Finish the heading, then give each series a panel. A model's panels share their bins."""
    rankings: dict[str, list[Ranking]] = {}
    for one, member in chart.members():
        rankings.setdefault(one.key.model, []).append(member._ranking)
    shared = {model: bins_for(some, bins) for model, some in rankings.items()}
    if ylabel and any(found.is_clipped for found in shared.values()):
        chart.notes.append("The end bins also hold the scores beyond them.")
    chart.key_boundary()
    ax, count = chart.finish(title), len(chart.series)
    columns = 1 if count < 3 else 2
    panels = (
        [ax] if count == 1 else layout.split(ax, count, columns=columns, gap=(44, 20), least=90)
    )
    for index, (panel, one) in enumerate(zip(panels, chart.series, strict=True)):
        found = shared[one.key.model]
        xlabel = titled(_scale_of(one).noun) + " (log scale)" * found.is_log
        axis.frame(panel, xlabel * (index >= count - columns), ylabel * (count == 1), "y")
        points = filter(None, map(chart.point, one.members))
        axis.scores(panel, found, [value_at(point, "threshold") for point in points])
        if count > 1:
            name_panel(panel, one.name)
        for member in one.members:
            chart.boundary(panel, one, member)
        yield panel, one, found


@suits_background
def distributions(
    result: Result,
    *,
    at: At = None,
    bins: Any = None,
    labels: Sequence[str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Both classes' scores, each adding up to 100%, with the boundary of the cut.

    Parameters
    ----------
    result : Evaluation or Collection
        Each model or segment gets a panel, up to six.
    bins : int or array-like, optional
        As for `Evaluation.distributions`.
    labels : pair of str, optional
        What to call the classes, the positive one first.
    at, ax
        As for `roc`.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that hold the chart, and any panels.

    Examples
    --------
    >>> import rankcut as rk
    >>> ev = rk.from_counts([0.1, 0.3, 0.6, 0.9], [12, 27, 33, 44], [88, 73, 17, 6])
    >>> ax = rk.plot.distributions(ev, at=0.5, labels=("Fraud", "Honest"))
    """
    chart = Chart(result, ax, at, most=MOST_PANELS)
    names = names_in(chart, labels)
    alpha = 0.32 / len(chart.series[0].members)
    looks = {
        column: {"edgecolor": colour, "facecolor": to_rgba(colour, alpha), "linestyle": dashes}
        for column, colour, dashes in (
            ("positive_share", style.POSITIVE, style.DASHES[0]),
            ("negative_share", style.NEGATIVE, style.DASHES[5]),
        )
    }
    for name, look in zip(names, looks.values(), strict=True):
        chart.key(Patch(linewidth=1, **look), name)
    for panel, one, found in _panels(chart, "Scores in each class", bins, "Share of the class"):
        tables = [distribution_table(member._ranking, found.edges) for member in one.members]
        drawn = [(t[c], look) for t in tables for c, look in looks.items() if t[c].sum() > 0]
        for shares, look in drawn:
            corners = np.column_stack([found.edges.repeat(2), np.pad(shares.repeat(2), 1)])
            width = 0.8 if one.is_folds else 1.4
            panel.add_artist(Polygon(corners, closed=False, linewidth=width, **look))
        if found.are_ratings:
            axis.ratings(panel, found, 0.5, _scale_of(one))
        axis.scale(panel.yaxis, 0, 1.04 * max(s.max() for s, _ in drawn), percent=True)
    return chart.ax


@suits_background
def thresholds(
    result: Result,
    *,
    at: At = None,
    band: bool | None = None,
    confidence_level: float = 0.95,
    rng: Seed = 0,
    ax: Axes | None = None,
) -> Axes:
    """Precision, recall, F1 and the share flagged, at each threshold.

    Parameters
    ----------
    result, at, ax
        As for `distributions`.
    band, confidence_level, rng
        As for `roc`; precision and recall are shaded.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that hold the chart, and any panels.

    Examples
    --------
    >>> import rankcut as rk
    >>> ev = rk.evaluate([0, 0, 1, 0, 1, 1], [0.1, 0.3, 0.4, 0.6, 0.7, 0.9])
    >>> ax = rk.plot.thresholds(ev, at=rk.Cut(maximize="f1"))
    """
    chart = Chart(
        result, ax, at, band=band, confidence_level=confidence_level, rng=rng, most=MOST_PANELS
    )
    width = 1 if chart.series[0].is_folds else 1.8
    looks = {n: {"color": c, "linestyle": d, "linewidth": width} for n, (c, d) in _RATES.items()}
    for name, look in looks.items():
        chart.key(style.Line([], [], **look), METRICS[name].label)
    shaded = [member for _, member in chart.members() if chart.wants_band(member)]
    if shaded:
        chart.key_band()
    for panel, one, found in _panels(chart, "Metrics at each threshold", None, ""):
        low, high = panel.get_xlim()
        even = (np.geomspace if found.is_log else np.linspace)(low, high, 200)
        for ranking in (member._ranking for member in one.members):
            mirrored, levels = ranking.scale.mirrored, thinned_thresholds(ranking, 300)
            shown = (mirrored(levels) > low) & (mirrored(levels) < high)
            levels = np.union1d(levels[shown], ranking.as_scores(mirrored(even)))
            table = metrics_at(ranking, levels, _RATES)
            for name, look in looks.items():
                panel.add_line(
                    style.Line(mirrored(levels), table[name][1:], drawstyle="steps-pre", **look)
                )
        for member in (member for member in one.members if member in shaded):
            colours = {name: _RATES[name][0] for name in ("precision", "recall")}
            chart.shade_thresholds(panel, member, "threshold", **colours)
        if found.are_ratings:
            axis.ratings(panel, found, 0, _scale_of(one))
        axis.shares(panel.yaxis)
        panel.xaxis.label.set_text(
            panel.get_xlabel().replace("Score", "Threshold").replace("Grade", "Threshold")
        )
    return chart.ax
