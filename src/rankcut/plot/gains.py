"""What taking rows from the top wins over taking them at random: gain and lift."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from rankcut.api.evaluation import Evaluation
from rankcut.errors import InputError
from rankcut.plot import axis, style
from rankcut.plot.background import suits_background
from rankcut.plot.chart import BAND_GRID, Chart, lacking
from rankcut.plot.curves import SHARE_LABEL, finish_shares, traced
from rankcut.plot.series import At, Result, Series, value_at
from rankcut.support import text
from rankcut.support.results import Seed
from rankcut.tables.bands import band_table
from rankcut.tables.gains import gains_table
from rankcut.tables.squares import positives_in_top

# Nearer the top than this, lift rests on few rows and would set the scale for the whole curve.
_FIRST_SHARE = 0.01


@suits_background
def gain(
    result: Result,
    *,
    at: At = None,
    band: bool | None = None,
    confidence_level: float = 0.95,
    rng: Seed = 0,
    ax: Axes | None = None,
) -> Axes:
    """The share of positives found in each top share, beside random and perfect models.

    Parameters
    ----------
    result, at, band, confidence_level, rng, ax
        As for `roc`.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that hold the chart.

    Examples
    --------
    >>> import rankcut as rk
    >>> ev = rk.from_counts([0.1, 0.3, 0.6, 0.9], [12, 27, 33, 44], [88, 73, 17, 6])
    >>> ax = rk.plot.gain(ev, at=rk.Cut(top=0.2))
    """
    chart = Chart(result, ax, at, band=band, confidence_level=confidence_level, rng=rng)
    for one, member in chart.members(lacking("recall")):
        table = traced(member, ["share", "recall"], chart.point(member))
        chart.curve(one, table["share"], table["recall"])
        chart.guide([0, 1], [0, 1], "Random")
        look = {"linestyle": style.DOTTED, "linewidth": 1.3, "color": chart.guide_colour(one)}
        chart.guide([0, member.prevalence, 1], [0, 1, 1], "Perfect", **look)
        if chart.wants_band(member):
            ends = band_table(member._ranking, "gain", BAND_GRID, chart.band_options)
            chart.shade(one, ends["share"], ends["low"], ends["high"])
        chart.dot(one, member, "share", "recall")
    return finish_shares(
        chart, "Cumulative gain", SHARE_LABEL, f"Share of {chart.short_names[0]} found"
    )


@suits_background
def lift(
    result: Result,
    *,
    at: At = None,
    envelope: bool = False,
    bins: Any = None,
    band: bool | None = None,
    confidence_level: float = 0.95,
    rng: Seed = 0,
    ax: Axes | None = None,
) -> Axes:
    """How many times richer in positives each top share is than the whole.

    Parameters
    ----------
    envelope : bool, default False
        Add the lower convex envelope, `Evaluation.lift_envelope`.
    bins : int or array-like, optional
        Draw each bin's own lift instead, for the bins of `Evaluation.gains`.
    result, at, band, confidence_level, rng, ax
        As for `roc`.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that hold the chart.

    Examples
    --------
    >>> import rankcut as rk
    >>> ev = rk.from_counts([0.1, 0.3, 0.6, 0.9], [12, 27, 33, 44], [88, 73, 17, 6])
    >>> cumulative = rk.plot.lift(ev, envelope=True)
    >>> by_decile = rk.plot.lift(ev, bins=10)
    """
    if envelope and bins is not None:
        raise InputError(
            "The envelope belongs to cumulative lift: give envelope or bins, not both."
        )
    chart = Chart(result, ax, at, band=band, confidence_level=confidence_level, rng=rng)
    axis.shares(chart.ax.xaxis)
    highest = max(chart.ax.dataLim.y1, 1.2)
    for one, member in chart.members(lacking("lift")):
        chart.guide([0, 1], [1, 1], "Random")
        if bins is None:
            highest = max(highest, _cumulative(chart, one, member))
        else:
            highest = max(highest, _per_bin(chart, one, member, bins))
        if envelope:
            _envelope(chart, one, member)
    if bins is not None:
        chart.key_boundary("share")
    ax = chart.finish("Cumulative lift" if bins is None else "Lift in each bin")
    axis.frame(ax, SHARE_LABEL, "Lift (times the overall rate)")
    axis.scale(ax.yaxis, 0, 1.05 * highest)
    return ax


def _cumulative(chart: Chart, one: Series, member: Evaluation) -> float:
    """Draw the curve, and return the height that it needs."""
    point = chart.point(member)
    at_cut = (value_at(point, "share") if point else 0) or 1
    ranking = member._ranking.finest
    first = min(_FIRST_SHARE, at_cut)
    shares = np.union1d(np.geomspace(first, 0.1, 30), [at_cut, *np.arange(10, 101) / 100])
    found = positives_in_top(ranking, shares) / ranking.positive.total / shares
    chart.curve(one, shares, found)
    chart.dot(one, member, "share", "lift")
    if not chart.wants_band(member):
        return float(found.max())
    ends = band_table(member._ranking, "lift", shares, chart.band_options)
    chart.shade(one, shares, ends["low"], ends["high"])
    return float(min(ends["high"].max(), 1.2 * found.max()))


def _per_bin(chart: Chart, one: Series, member: Evaluation, bins: Any) -> float:
    table = gains_table(member._ranking, bins, None)
    edges, found = np.append(0, table["share"]), table["bin_lift"]
    if chart.is_single:
        look: style.Look = {"color": style.POSITIVE, "edgecolor": style.PAPER, "align": "edge"}
        chart.name(one, chart.ax.bar(edges[:-1], found, np.diff(edges), linewidth=1, **look)[0])
    else:
        chart.curve(one, edges.repeat(2)[1:-1], found.repeat(2))
    chart.boundary(chart.ax, one, member, "share")
    return float(found.max())


def _envelope(chart: Chart, one: Series, member: Evaluation) -> None:
    found = member.lift_envelope()
    look: style.Look = {"color": style.INK, "linewidth": 1, "marker": "o", "markersize": 3}
    chart.key(style.Line([], [], **look), f"Lower envelope from {text.percent(found.share[0])}")
    if not chart.is_single:
        look["color"] = chart.look(one)["color"]
    chart.ax.add_line(style.Line(found.share, found.lift, zorder=4, **look))
