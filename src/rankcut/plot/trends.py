"""A metric, the drift or the volume over time."""

import math
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.path import Path

from rankcut.api.drifting import ColumnDrift, drift_in
from rankcut.errors import InputError
from rankcut.findings.trends import PSI, VOLUME, Track, Trend, trend_of, trend_of_columns
from rankcut.inference.options import IntervalOptions
from rankcut.inputs.columns import is_pandas
from rankcut.inputs.segmentation import Segmentation
from rankcut.metrics.measure import Measure, measure
from rankcut.plot import axis, layout, style
from rankcut.plot.background import suits_background
from rankcut.plot.heading import Entry, head
from rankcut.plot.series import MOST_SERIES, At, measured_of
from rankcut.support import text
from rankcut.support.results import Array, Seed

_MOST_BANDS = 4
_MOST_MARKED = 40  # in a line, and three times that in a chart
_SIZE = (560, 300)
_PSI_GUIDES = (0.1, 0.25)
# An arrow that stands on its point.
_UP = np.array([(0, 0), (0, 1), (-0.25, 0.7), (0, 1), (0.25, 0.7)])
_ARROW: style.Look = {
    "marker": Path(_UP),
    "markersize": 20,
    "fillstyle": "none",
    "linestyle": "none",
    "clip_on": False,
}
_ARROW_KEY = _ARROW | {"marker": Path(_UP - (0, 0.5)), "markersize": 10}
_SHADE: style.Look = {"color": style.GUIDE, "alpha": 0.17, "linewidth": 0}


class _Places(NamedTuple):
    """Where each period starts and ends along the axis, and what it is called."""

    segmentation: Segmentation
    ends: dict[Hashable, tuple[float, float]]

    @classmethod
    def of(cls, segmentation: Segmentation) -> "_Places":
        timeline = segmentation.timeline
        periods = timeline.periods if timeline else segmentation.parts
        days = [timeline.spans[p] for p in periods] if timeline and timeline.spans else []
        # A gap in the calendar stays a gap, unless one stray date would squeeze all the others.
        if len(set(days)) == len(periods):
            ends = [(one.first.toordinal(), one.last.toordinal() + 1) for one in days]
            if ends[-1][1] - ends[0][0] <= 4 * sum(end - start for start, end in ends):
                return cls(segmentation, dict(zip(periods, ends, strict=True)))
        return cls(segmentation, {period: (at, at + 1) for at, period in enumerate(periods)})

    def spans(self, parts: Any) -> Array:
        key = self.segmentation.period_of if self.segmentation.timeline else lambda part: part
        return np.array(
            [self.ends[own] for part in parts if (own := key(part)) in self.ends]
        ).reshape(-1, 2)


@suits_background
def trend(
    result: Any,
    metric: str | None = None,
    *,
    at: At = None,
    reference: Any = None,
    confidence_level: float = 0.95,
    n_resamples: int = 2000,
    rng: Seed = 0,
    ax: Axes | None = None,
    **options: Any,
) -> Axes:
    """A figure in each period, with its band, and the reference shaded.

    Each model, and each group that the periods are crossed with, gets a line. A hollow point has
    under 90% of its labels.

    Parameters
    ----------
    result : Collection or DataFrame
        Segments, which are drawn in their order. Or the table from `rankcut.drift`, for the PSI of
        the ten columns that have moved most.
    metric : str, optional
        By default ``"roc_auc"``. Any metric, such as ``"share"`` with a cut, or ``"psi"``, or
        ``"volume"`` for the rows that have a score.
    at, confidence_level, n_resamples, rng, **options
        As for `Collection.summary`.
    reference : hashable or list, optional
        As for `Collection.psi`. If it is given, a level line marks its own figure.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that hold the chart.

    Examples
    --------
    >>> import rankcut as rk
    >>> y, scores = [0, 0, 1, 1, 0, 1, 0, 1], [0.1, 0.3, 0.6, 0.9, 0.2, 0.4, 0.7, 0.8]
    >>> months = rk.segments(y, scores, by=["2026-01-05"] * 4 + ["2026-02-09"] * 4, every="month")
    >>> rk.plot.trend(months, "recall", at=0.5).get_title()
    'Recall by month'
    """
    asked: Measure | str = metric or PSI
    if is_pandas(result) or isinstance(result, ColumnDrift):
        if asked != PSI or reference is not None or at is not None:
            raise InputError("A table of drift has only its PSI to draw, from its own reference.")
        drift = drift_in(result)
        found = trend_of_columns(drift, MOST_SERIES)
        level = next((o.estimate.confidence_level for o in drift.rows if o.p_adjusted >= 0), 0.95)
    else:
        if metric not in (PSI, VOLUME):
            asked = measure(metric or "roc_auc", at, **options)
        measured = measured_of(result, IntervalOptions(confidence_level, None, n_resamples, rng))
        found, level = (
            trend_of(measured, asked, reference, MOST_SERIES),
            measured.options.confidence_level,
        )
    ax, places = layout.axes_or_new(ax, _SIZE), _Places.of(found.segmentation)
    label = (
        asked.metric.label if isinstance(asked, Measure) else {PSI: "PSI", VOLUME: "Rows"}[asked]
    )
    axis.frame(ax, "", label, grid="y")
    if asked == VOLUME and len(found.tracks) == 1:
        entries = _bars(ax, found.tracks[0], places)
    else:
        entries = _lines(ax, found, places, asked, level)
    if asked != VOLUME:
        entries.append(_shade_reference(ax, places.spans(found.reference)))
    whose = " of the columns" * (is_pandas(result) or isinstance(result, ColumnDrift))
    notes = [f"The first {len(found.tracks)} of {found.n_lines:,} lines."] * (
        found.n_lines > len(found.tracks)
    )
    _scale_up(ax, found.tracks, asked)
    middles = {name: (start + end) / 2 for name, (start, end) in places.ends.items()}
    limits = min(s for s, _ in places.ends.values()), max(e for _, e in places.ends.values())
    axis.names_across(ax, list(middles.values()), [*map(_called(found), middles)], limits)
    head(ax, text.printable(f"{label}{whose} {found.segmentation.clause}"), entries, notes)
    return ax


def _called(found: Trend) -> Any:
    name_of = found.segmentation.name_of
    return lambda period: name_of(period).removesuffix(" 00:00:00")


def _columns(track: Track) -> list[Array]:
    return [
        np.array([getattr(one, end) for one in track.points], float)
        for end in ("value", "low", "high")
    ]


def _lines(
    ax: Axes, found: Trend, places: _Places, asked: Measure | str, level: float
) -> list[Entry]:
    entries, keys = [], dict[str, Any]()
    has_bands = len(found.tracks) <= _MOST_BANDS and asked != VOLUME
    for index, track in enumerate(found.tracks):
        x, (y, low, high), colour = (
            places.spans(track.parts).mean(axis=1),
            _columns(track),
            style.COLOURS[index],
        )
        is_known = np.isfinite(y)
        is_alone = is_known & ~np.append(False, is_known[:-1]) & ~np.append(is_known[1:], False)
        is_early = is_known & np.array(
            track.are_early if asked != VOLUME and track.labelled else False
        )
        dot: style.Look = {
            "color": colour,
            "marker": style.MARKERS[index],
            "markersize": 4.5,
            "clip_on": False,
        }
        look: style.Look = {
            "color": colour,
            "linestyle": style.DASHES[index],
            "linewidth": 1.8 if len(x) <= 100 else 1.1,
        }
        ax.add_line(style.Line(x, y, zorder=3, **look))
        is_sparse = len(x) * max(len(found.tracks) / 3, 1) <= _MOST_MARKED
        is_marked = is_known & is_sparse | is_alone
        ax.add_line(
            style.Line(
                x[is_marked & ~is_early],
                y[is_marked & ~is_early],
                linestyle="none",
                zorder=4,
                **dot,
            )
        )
        hollow: style.Look = dot | {"linestyle": "none", "markerfacecolor": style.PAPER}
        ax.add_line(style.Line(x[is_early], y[is_early], zorder=4, **hollow))
        if is_early.any():
            keys["Labels not all in"] = style.Line(
                [], [], **hollow | {"color": style.MUTED, "marker": "o"}
            )
        if track.name:
            entries.append(Entry(style.Line([], [], **look | dot), track.name, " "))
        if has_bands and not np.isnan(high).all():
            is_open = np.isposinf(high)  # a band up to there would fill the chart
            _band(ax, x, low, np.where(is_open, y, high), colour)
            if is_open.any():
                ax.add_line(style.Line(x[is_open], y[is_open], color=colour, **_ARROW))
                keys["No upper end"] = style.Line([], [], color=style.MUTED, **_ARROW_KEY)
            swatch = colour if len(found.tracks) == 1 else style.GUIDE
            keys[f"{text.level(level)} band"] = Patch(color=swatch, alpha=0.22, linewidth=0)
        if has_bands and track.level is not None and math.isfinite(track.level):
            dashed: style.Look = style.LINE | {"linewidth": 0.8, "linestyle": (0, (3, 3))}
            ax.axhline(track.level, color=colour, **dashed)
    for guide in _PSI_GUIDES if asked == PSI else ():
        dotted: style.Look = style.LINE | {"linewidth": 1.0, "linestyle": style.DOTTED}
        keys["0.1 and 0.25"] = ax.axhline(guide, color=style.MUTED, **dotted)
    return entries + [Entry(handle, label) for label, handle in keys.items()]


def _band(ax: Axes, x: Array, low: Array, high: Array, colour: str) -> None:
    """A period between two that have no interval gets a bar."""
    ax.fill_between(x, low, high, color=colour, **style.BAND)
    known = np.isfinite(low) & np.isfinite(high)
    for at in np.flatnonzero(known & ~np.append(False, known[:-1]) & ~np.append(known[1:], False)):
        ax.add_line(
            style.Line([x[at]] * 2, [low[at], high[at]], color=colour, linewidth=5, alpha=0.22)
        )


def _bars(ax: Axes, track: Track, places: _Places) -> list[Entry]:
    spans, (rows, *_) = places.spans(track.parts), _columns(track)
    inset = np.diff(spans) * np.array([1, -1]) * (0.1 if len(rows) <= _MOST_MARKED else 0)
    x, labelled = (spans + inset).repeat(2, axis=1).ravel(), np.nan_to_num(track.labelled)
    entries: list[Entry] = []
    for label, heights, alpha in (("No label yet", rows, 0.3), ("Labelled", rows * labelled, 1.0)):
        look: style.Look = {"color": style.POSITIVE, "alpha": alpha, "linewidth": 0}
        ax.fill_between(x, np.outer(heights, [0, 1, 1, 0]).ravel(), zorder=2, **look)
        entries.insert(0, Entry(Patch(**look), label))
    return entries * bool((labelled < 1).any())


def _shade_reference(ax: Axes, spans: Array) -> Entry:
    starts, ends = ({*some} for some in spans.T.tolist())
    for start, end in zip(sorted(starts - ends), sorted(ends - starts), strict=True):
        ax.axvspan(start, end, zorder=0.5, **_SHADE)
    return Entry(Patch(**_SHADE), "Reference")


def _scale_up(ax: Axes, tracks: list[Track], asked: Measure | str) -> None:
    """The band of a tiny period may run off the chart, so that it does not flatten the rest."""
    values, lows, highs = (
        np.concatenate(some) for some in zip(*map(_columns, tracks), strict=True)
    )
    shown = [*values[np.isfinite(values)]]
    for ends in (lows, highs) if len(tracks) <= _MOST_BANDS else ():
        if (is_known := np.isfinite(ends) & np.isfinite(values)).any():
            gaps = (ends - values)[is_known]
            furthest = max(2.5 * np.median(np.abs(gaps)), 0.3 * np.ptp(values[is_known]))
            shown += [*values[is_known] + gaps.clip(-furthest, furthest)]
    if not isinstance(asked, Measure):
        axis.scale(ax.yaxis, 0, 1.04 * max([*shown, 0.11 if asked == PSI else 1]))
        return
    low, high = (min(shown), max(shown)) if shown else (0, 1)
    margin, (lowest, highest) = 0.06 * (high - low) or 0.05, asked.metric.bounds
    axis.scale(
        ax.yaxis,
        max(low - margin, lowest),
        min(high + margin, highest),
        percent=asked.metric.is_share,
    )
