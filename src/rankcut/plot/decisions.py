"""Charts for acting on the scores: calibration, net benefit and profit."""

import math
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch, Polygon

from rankcut.api.evaluation import Evaluation
from rankcut.errors import quietly
from rankcut.metrics.cut import Cut
from rankcut.metrics.needs import require, require_probabilities
from rankcut.metrics.registry import METRICS
from rankcut.plot import axis, style
from rankcut.plot.background import suits_background
from rankcut.plot.chart import Chart
from rankcut.plot.curves import SHARE_LABEL, traced
from rankcut.plot.series import At, Result, Series, value_at
from rankcut.support import text
from rankcut.support.results import Seed, Table
from rankcut.tables.distributions import weights_between
from rankcut.tables.net_benefit import net_benefit_table
from rankcut.tables.reliability import reliability_table

# The share of the chart's height, under the curve, that shows where the scores lie.
_STRIP = 0.14
# The low risks are spread out if all but this share of the rows lie in so little of the axis.
_MOST, _CROWDED = np.array([0.3]), 0.12

_money = METRICS["profit"].show


@suits_background
def calibration(
    result: Result,
    *,
    at: At = None,
    bins: int | None = None,
    edges: Any = None,
    method: str = "quantile",
    band: bool | None = None,
    confidence_level: float = 0.95,
    rng: Seed = 0,
    ax: Axes | None = None,
) -> Axes:
    """The observed rate against the predicted one, over the distribution of the scores.

    Where most risks are low beside the highest, both axes spread them out by their square root.

    Parameters
    ----------
    bins, edges, method
        As for `Evaluation.calibration`. By default 10 bins, or fewer under 100 rows.
    result, at, band, confidence_level, rng, ax
        As for `roc`.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that hold the chart.

    References
    ----------
    - Wilson (1927). Probable inference, the law of succession, and statistical inference. *Journal
      of the American Statistical Association* 22, 209-212.
    - Dimitriadis, Gneiting and Jordan (2021). Stable reliability diagrams for probabilistic
      classifiers. *Proceedings of the National Academy of Sciences* 118(8).

    Examples
    --------
    >>> import rankcut as rk
    >>> ev = rk.from_counts([0.1, 0.3, 0.6, 0.9], [12, 27, 33, 44], [88, 73, 17, 6])
    >>> ax = rk.plot.calibration(ev)
    """
    refuse = partial(require_probabilities, what="Calibration")
    options: dict[str, Any] = {"band": band, "confidence_level": confidence_level, "rng": rng}
    chart = Chart(result, ax, at, refuse=refuse, **options)
    highest, typical = max(chart.ax.dataLim.y1, chart.ax.dataLim.x1, 0), 1.0
    for one, member in chart.members():
        ranking, point = member._ranking, chart.point(member)
        count = min(max(member.n_rows // 10, 3), 10) if bins is None else bins
        with quietly():
            table = reliability_table(ranking, count, method, chart.band_options, edges)
        is_met = ~np.isnan(table["predicted"])
        table = {name: table[name][is_met] for name in ("predicted", "observed", "low", "high")}
        (_binned if method == "quantile" else _fitted)(chart, one, table)
        drawn = [table["predicted"], table["observed"], table["high"] * chart.has_bands]
        cut = value_at(point, "risk") if point and value_at(point, "share") else 0
        highest = max(highest, np.nanmax(drawn), cut)
        typical = min(typical, ranking.scale.probabilities(ranking.thresholds_reaching(_MOST))[0])
    highest = 1 if highest > 0.7 or not highest else 1.08 * highest
    is_spread = bool(typical < _CROWDED * highest) or chart.ax.get_xscale() == "function"
    chart.guide([0, highest], [0, highest], "Perfect")
    for one, member in chart.members():
        _strip(chart, one, member, highest, is_spread=is_spread)
    chart.key_boundary("risk")
    ax = chart.finish("Calibration")
    axis.frame(
        ax,
        "Predicted probability" + axis.SPREAD * is_spread,
        f"Observed share of {chart.short_names[0]}",
    )
    for side in (ax.xaxis, ax.yaxis):
        axis.risks(side, highest, is_spread=is_spread)
    ax.set_yticks([tick for tick in ax.get_yticks() if 0 <= tick <= 1.01 * highest])
    ax.set_ylim(bottom=-(_STRIP ** (1 + is_spread)) * highest)
    for one, member in chart.members():
        chart.boundary(ax, one, member, "risk")
    return ax


def _binned(chart: Chart, one: Series, table: Table) -> None:
    look: style.Look = {"marker": chart.marker(one), "markersize": 3.5 if one.is_folds else 5.5}
    chart.curve(one, table["predicted"], table["observed"], linewidth=1.4, **look)
    if chart.has_bands and not np.isnan(table["low"]).all():
        colour = chart.look(one)["color"]
        chart.ax.vlines(table["predicted"], table["low"], table["high"], colour, linewidth=1.1)
        bar = style.Line([], [], color=style.MUTED, marker="|", markersize=11, linestyle="none")
        chart.key(bar, f"{text.level(chart.options.confidence_level)} pointwise interval")


def _fitted(chart: Chart, one: Series, table: Table) -> None:
    alone = {"marker": chart.marker(one)} if len(table["predicted"]) == 1 else {}
    chart.curve(one, table["predicted"], table["observed"], **alone)
    if chart.has_bands and not np.isnan(table["low"]).all():
        chart.shade(one, table["predicted"], table["low"], table["high"])


def _strip(
    chart: Chart, one: Series, member: Evaluation, highest: float, *, is_spread: bool
) -> None:
    power = 1 + is_spread  # so that the bars are even on the chart's own scale
    edges = np.linspace(0, 1, 51) ** power * highest
    shares = np.add(*weights_between(member._ranking, member._ranking.levels_of(edges[1:-1])))
    heights = np.pad(shares.repeat(2), 1) / shares.max() * 0.85
    colour = style.GUIDE if chart.is_single else chart.look(one)["color"]
    corners = np.column_stack([edges.repeat(2), -(((1 - heights) * _STRIP) ** power) * highest])
    alpha = 0.5 / math.sqrt(len(chart.series) * len(one.members))
    chart.ax.add_artist(Polygon(corners, color=colour, alpha=alpha, linewidth=0))
    chart.key(Patch(color=style.GUIDE, alpha=0.5, linewidth=0), "Where scores lie")


@suits_background
def net_benefit(
    result: Result,
    thresholds: Any = None,
    *,
    at: At = None,
    band: bool | None = None,
    confidence_level: float = 0.95,
    rng: Seed = 0,
    ax: Axes | None = None,
) -> Axes:
    """The decision curve, beside treating everybody and treating nobody.

    Parameters
    ----------
    thresholds : array-like, optional
        The risks to draw. By default 1% to 99%, or less if hardly any score is high.
    result, at, band, confidence_level, rng, ax
        As for `roc`.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that hold the chart.

    References
    ----------
    - Vickers and Elkin (2006). Decision curve analysis: a novel method for evaluating prediction
      models. *Medical Decision Making* 26, 565-574.

    Examples
    --------
    >>> import rankcut as rk
    >>> ev = rk.from_counts([0.1, 0.3, 0.6, 0.9], [12, 27, 33, 44], [88, 73, 17, 6])
    >>> ax = rk.plot.net_benefit(ev)
    """
    refuse = partial(require_probabilities, what="Net benefit")
    options: dict[str, Any] = {"band": band, "confidence_level": confidence_level, "rng": rng}
    chart = Chart(result, ax, at, refuse=refuse, **options)
    highest = max(member.prevalence for _, member in chart.members()) or 0.05
    if thresholds is None:
        thresholds = np.arange(1, 100) / 100 * max(_last_risk(m) for _, m in chart.members())
    for one, member in chart.members():
        with quietly():
            table = net_benefit_table(member._ranking, thresholds, chart.band_options)
        table = {name: values[table["threshold"].argsort()] for name, values in table.items()}
        risks = table["threshold"]
        chart.curve(one, risks, table["net_benefit"], marker="o" if len(risks) == 1 else "")
        chart.guide(risks, table["treat_all"], "Treat all", color=chart.guide_colour(one))
        chart.guide([0, 1], [0, 0], "Treat none", linestyle=style.DOTTED, linewidth=1.3)
        if chart.wants_band(member):
            chart.shade(one, risks, table["low"], table["high"])
        axis.scale(chart.ax.xaxis, 0, 1 if risks[-1] > 0.9 else risks[-1], percent=True)
        chart.boundary(chart.ax, one, member, "risk")
    chart.key_boundary("risk")
    ax = chart.finish("Decision curve")
    axis.frame(ax, "Risk at which to act", "Net benefit per row")
    axis.scale(ax.yaxis, -0.2 * highest, 1.12 * highest)
    return ax


def _last_risk(member: Evaluation) -> float:
    """A little past the risk above which the model flags next to nobody."""
    level = member._ranking.thresholds_reaching(np.array([member.prevalence / 5]))
    few = member._ranking.scale.probabilities(level)[0]
    return min(max(1.5 * float(few), 3 * member.prevalence), 1) or 1


@suits_background
def profit(
    result: Result,
    *,
    at: At = None,
    band: bool | None = None,
    confidence_level: float = 0.95,
    rng: Seed = 0,
    ax: Axes | None = None,
) -> Axes:
    """The profit from flagging each top share, beside flagging everybody and nobody.

    Parameters
    ----------
    result : Evaluation or Collection
        Made with ``payoff=``.
    at, band, confidence_level, rng, ax
        As for `roc`.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that hold the chart.

    Examples
    --------
    >>> import rankcut as rk
    >>> payoff = rk.Payoff(tp=50, fp=-20)
    >>> ev = rk.evaluate([0, 0, 1, 0, 1, 1], [0.1, 0.3, 0.4, 0.6, 0.7, 0.9], payoff=payoff)
    >>> ax = rk.plot.profit(ev)
    """
    chart = Chart(
        result,
        ax,
        at,
        band=band,
        confidence_level=confidence_level,
        rng=rng,
        refuse=partial(require, METRICS["profit"]),
    )
    tables, marked = [], []
    for one, member in chart.members():
        best, point = member.at(Cut(maximize="profit")), chart.point(member)
        tables.append(table := traced(member, ["share", "profit"], best, point))
        marked += [value_at(point, "profit")] if point else []
        chart.curve(one, table["share"], table["profit"])
        colour = chart.guide_colour(one)
        chart.guide([0, 1], table["profit"][[-1, -1]], "Flag all", color=colour)
        look = {"linestyle": style.DOTTED, "linewidth": 1.3, "color": colour}
        chart.guide([0, 1], table["profit"][[0, 0]], "Flag none", **look)
        if chart.wants_band(member):
            chart.shade_thresholds(chart.ax, member, "share", profit=chart.look(one)["color"])
            chart.key_band()
        _mark_best(chart, one, value_at(best, "share"), value_at(best, "profit"))
        chart.dot(one, member, "share", "profit")
    widest, low, high = _profit_window(tables, marked)
    high = max([high, *(band.get_datalim(chart.ax.transData).y1 for band in chart.ax.collections)])
    if low > (worst := min(table["profit"][-1] for table in tables)):
        chart.notes.append(f"Flagging all falls off the chart, to {_money(worst)}.")
    ax = chart.finish("Profit")
    axis.frame(ax, SHARE_LABEL, "Profit")
    axis.scale(ax.xaxis, 0, widest, percent=True)
    axis.scale(ax.yaxis, low - 0.03 * (high - low), high + 0.06 * (high - low))
    return ax


def _profit_window(tables: list[Table], marked: list[float]) -> tuple[float, float, float]:
    """The shares and profits to show: all, unless the loss from flagging all dwarfs the peak."""
    shares, profits = (np.concatenate([t[name] for t in tables]) for name in ("share", "profit"))
    low, high, nobody = profits.min(), profits.max(), min(t["profit"][0] for t in tables)
    if not 0 < high - nobody < 0.1 * (high - low):
        return 1, low, high
    low = min([nobody - 1.5 * (high - nobody), *marked])
    return min(1.25 * shares[profits >= low].max(), 1), low, high


def _mark_best(chart: Chart, one: Series, share: float, most: float) -> None:
    look: style.Look = {"marker": "o", "markersize": 13, "fillstyle": "none", "linestyle": ""}
    ring = style.Line([share], [most], color=chart.look(one)["color"], clip_on=False, **look)
    figures = f": {_money(most)} at the top {text.percent(share)}" * chart.is_single
    chart.ax.add_line(ring)
    chart.key(
        ring if chart.is_single else style.Line([], [], color=style.INK, **look), f"Best{figures}"
    )
