"""One chart in the making: its series, their styles, the cut and the legend."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from rankcut.api.evaluation import Evaluation
from rankcut.api.point import Point
from rankcut.core.ranking import Ranking
from rankcut.errors import NotApplicableError
from rankcut.inference import information
from rankcut.inference.options import IntervalOptions
from rankcut.metrics.measure import measure, measures
from rankcut.metrics.needs import absent_class
from rankcut.metrics.registry import BOTH, METRICS, lookup
from rankcut.plot import layout, lettering, style
from rankcut.plot.heading import Entry, head
from rankcut.plot.series import (
    MOST_SERIES,
    UNNAMED,
    At,
    MovingCut,
    Result,
    Series,
    bound_notes,
    measured_of,
    points_of,
    series_of,
    value_at,
)
from rankcut.support import text
from rankcut.support.results import Array, Estimate, Seed
from rankcut.tables.bands import BAND_RESAMPLES, band_table

BAND_GRID = 100
_MOST_BANDS = 4
_MOST_EXPLAINED = 2


class Curve(style.Line):
    """A series' line. Counting these lets a second call on the same axes take the next style."""

    style_index = 0


class CutMark(style.Line):
    """A dot, or with no ``y`` an upright line, at the metrics of a member's cut."""

    member: Evaluation
    x: str
    y: str | None


def lacking(metric: str) -> Callable[[Ranking], str | None]:
    """Why a ranking has no such metric, if a class that it needs is absent."""
    return lambda ranking: absent_class(METRICS[metric], ranking)


class Chart:
    """Gathers what is drawn, then writes the heading."""

    def __init__(
        self,
        result: Result,
        ax: Axes | None,
        at: At = None,
        *,
        band: bool | None = False,
        confidence_level: float = 0.95,
        rng: Seed = 0,
        most: int = MOST_SERIES,
        size: tuple[float, float] = layout.CHART_SIZE,
        refuse: Callable[[Ranking], None] | None = None,
    ) -> None:
        self.measured, self.at = measured_of(result, IntervalOptions(confidence_level, rng=rng)), at
        self.options = self.measured.options
        self.band_options = replace(self.options, n_resamples=BAND_RESAMPLES)
        self.series, self.notes = series_of(self.measured.members, most)
        self.names = next(iter(self.measured.members.evaluations.values()))._ranking.scale.names
        self.short_names = [lettering.shortened(name, 120, style.LABEL_SIZE) for name in self.names]
        self._styled = self.series  # a model keeps its style where another is left out
        if refuse:
            self._leave_out_refused(refuse)
        self._points = {} if at is None else points_of(self.measured.members, self.series, at)
        self.ax = layout.axes_or_new(ax, size)
        drawn = [line.style_index for line in self.ax.lines if isinstance(line, Curve)]
        self._first_style = max(drawn, default=-1) + 1
        self.is_single = len(self.series) == 1 and not self.series[0].is_folds and not drawn
        few = len(self.series) <= _MOST_BANDS and not self.series[0].is_folds
        self.has_bands = few if band is None else band
        self._named: dict[int, Entry] = {}
        self._others: dict[str, Entry] = {}

    def _leave_out_refused(self, refuse: Callable[[Ranking], None]) -> None:
        """Drop each model that the chart does not apply to; raise if that is all of them."""
        errors: dict[str, NotApplicableError] = {}
        for one in self.series:
            try:
                for member in one.members:
                    refuse(member._ranking)
            except NotApplicableError as error:
                errors[one.key.model] = error
        self.series = [one for one in self.series if one.key.model not in errors]
        if not self.series:
            raise next(iter(errors.values()))
        self._explain(dict.fromkeys(errors, "the scores are not probabilities"))

    def _explain(self, reasons: dict[str, str]) -> None:
        for reason in dict.fromkeys(reasons.values()):
            names = [name for name in reasons if reasons[name] == reason]
            shown = lettering.all_shortened(names[:_MOST_EXPLAINED], 120, style.NOTE_SIZE)
            more = f" and {len(names) - len(shown)} more" * (len(names) > len(shown))
            self.notes.append(f"Not drawn for {', '.join(shown)}{more}: {reason}.")

    def members(
        self, undefined: Callable[[Ranking], str | None] = lambda _: None
    ) -> Iterator[tuple[Series, Evaluation]]:
        """Everything that can be drawn. The chart says why the rest cannot."""
        reasons = {}
        for one in self.series:
            for member in one.members:
                if reason := undefined(member._ranking):
                    reasons[f"a fold of {one.name}" if one.is_folds else one.name] = reason
                else:
                    yield one, member
        if self.is_single and reasons:
            self.notes.append(f"Nothing to draw: {reasons[self.series[0].name]}.")
        else:
            self._explain(reasons)

    def index(self, one: Series) -> int:
        return self._first_style + self._styled.index(one)

    def look(self, one: Series) -> style.Look:
        """The colour, dashes and width of a series' line."""
        index = self.index(one) % MOST_SERIES
        return {
            "color": style.COLOURS[index],
            "linestyle": style.DASHES[index],
            "linewidth": 1.2 if one.is_folds else style.LINE_WIDTH,
            "alpha": 0.75 if one.is_folds else None,
        }

    def marker(self, one: Series) -> str:
        return style.MARKERS[self.index(one) % MOST_SERIES]

    def curve(self, one: Series, x: Any, y: Any, detail: str | None = "", **look: Any) -> None:
        """A series' line. Unless ``detail`` is None, the legend has its name followed by that."""
        line = Curve(x, y, **(self.look(one) | look), zorder=3)
        line.style_index = self.index(one)
        self.ax.add_line(line)
        if detail is not None:
            self.name(one, line, detail)

    def name(self, one: Series, handle: Any, detail: str = "") -> None:
        index = self.index(one)
        name = f"{UNNAMED} {index + 1}" if index and one.name == UNNAMED else one.name
        self._named.setdefault(index, Entry(handle, name, detail or " "))

    def key(self, handle: Any, label: str) -> None:
        """Explain something other than a series in the legend, once."""
        self._others.setdefault(label, Entry(handle, label))

    def guide(self, x: Any, y: Any, label: str, **look: Any) -> None:
        """A reference line, such as chance."""
        usual: style.Look = {"color": style.GUIDE, "linewidth": 1.0, "linestyle": (0, (5, 4))}
        line = style.Line(x, y, label=label, **(usual | look))
        self.key(line, label)
        alike = (other for other in self.ax.lines if other.get_label() == label)
        if not any(np.array_equal(other.get_xydata(), line.get_xydata()) for other in alike):
            self.ax.add_line(line)

    def guide_colour(self, one: Series) -> str:
        """Grey, unless each segment has a reference line of its own."""
        return style.GUIDE if one.key.part is None else str(self.look(one)["color"])

    def wants_band(self, member: Evaluation) -> bool:
        reason = self.has_bands and information.too_little(member._ranking, BOTH)
        if reason and self.is_single:
            self.notes.append(f"No band: {reason}.")
        return self.has_bands and not reason

    def shade(self, one: Series, x: Array, low: Array, high: Array, *, swap: bool = False) -> None:
        colour = self.look(one)["color"]
        fill = self.ax.fill_betweenx if swap else self.ax.fill_between
        fill(x, low, high, color=colour, **style.BAND)
        self.key_band(colour if self.is_single else style.GUIDE)

    def shade_thresholds(self, ax: Axes, member: Evaluation, x: str, **colours: str) -> None:
        """Shade the band of each named metric, taken at fixed thresholds."""
        step: Any = "post" if x == "threshold" else None
        points = 3 * BAND_GRID if step else BAND_GRID
        ranking = member._ranking if step else member._ranking.finest
        ends = band_table(ranking, "thresholds", points, self.band_options)
        across = [*map(ranking.scale.position, ends[x])] if step else ends[x]
        for name, colour in colours.items():
            low, high = ends[f"{name}_low"], ends[f"{name}_high"]
            ax.fill_between(across, low, high, color=colour, step=step, **style.BAND)

    def key_band(self, colour: str = style.GUIDE) -> None:
        swatch = Patch(color=colour, alpha=0.22, linewidth=0)
        self.key(swatch, f"{text.level(self.options.confidence_level)} pointwise band")

    def figures(self, one: Series, metric: str) -> str:
        """A metric for the legend: with its interval, or over the folds."""
        if one.is_folds:
            how = "pooled" if lookup(metric).is_biased_by_folds else "mean"
            return f": {how} {self._estimate(one, metric, with_interval=False)}"
        return (
            f": {self._estimate(one, metric, with_interval=self.has_bands and not self.is_single)}"
        )

    def _estimate(self, one: Series, metric: str, *, with_interval: bool) -> Estimate:
        if with_interval:
            return self.measured.estimates(one.key, measures(metric, None))[metric]
        return self.measured.members.value(one.key, measure(metric))

    def title(self, chart: str, metric: str, called: str) -> str:
        """The chart's name, with the metric's value if there is just one."""
        self.notes += bound_notes(self.measured.members, metric)
        if not self.is_single:
            return f"{chart}, with {called}"
        found = self._estimate(self.series[0], metric, with_interval=self.has_bands)
        return chart if math.isnan(found.value) else f"{chart}: {called} {found}"

    def point(self, member: Evaluation) -> Point | None:
        return self._points.get(member)

    def dot(self, one: Series, member: Evaluation, x: str, y: str, *told: str) -> None:
        """Mark the cut. A lone one is labelled with the metrics in ``told``, or with x and y."""
        if (point := self.point(member)) is None:
            return
        look: style.Look = {
            "marker": self.marker(one),
            "markersize": 6 if one.is_folds else 9,
            "markerfacecolor": style.INK if self.is_single else self.look(one)["color"],
            "markeredgecolor": style.PAPER,
            "markeredgewidth": 1.2,
            "linestyle": "none",
        }
        mark = CutMark([value_at(point, x)], [value_at(point, y)], **look)
        self._add_mark(self.ax, mark, member, x, y)
        look.update(markerfacecolor=style.INK, marker="o")
        self.key(style.Line([], [], **look), self._cut_label(point, told or (x, y)))

    def boundary(self, ax: Axes, one: Series, member: Evaluation, x: str = "threshold") -> None:
        """Draw the cut as an upright line. One beyond the axis has no place, and is hidden."""
        if (point := self.point(member)) is None:
            return
        across, (low, high) = float(value_at(point, x)), ax.get_xlim()
        look = self._boundary_look(one, x)
        mark = CutMark([np.clip(across, low, high)] * 2, [0, 1], **look)
        mark.set(transform=ax.get_xaxis_transform(), visible=low <= across <= high)
        self._add_mark(ax, mark, member, x, None)
        if not mark.get_visible() and not isinstance(self.at, MovingCut):
            self.notes.append(f"{'The' if self.is_single else 'A'} cut lies beyond the axis.")

    def _boundary_look(self, one: Series, x: str) -> style.Look:
        """Along the risk the series share one chart, so each line takes its series' style."""
        is_shared = x == "risk" and not self.is_single
        return (self.look(one) if is_shared else {"color": style.INK}) | {"linewidth": 1.3}

    def key_boundary(self, x: str = "threshold") -> None:
        if not self._points:
            return
        labels = {self._cut_label(next(iter(self._points.values())), (x,)): style.INK}
        if x == "risk" and len(self.series) > _MOST_BANDS:
            labels = {"Each one's cut, in its colour": style.INK}
        elif x == "risk" and not self.is_single:
            names = lettering.all_shortened([one.name for one in self.series], 200, style.NOTE_SIZE)
            colours = (self.look(one)["color"] for one in self.series)
            labels = {f"Cut of {n}": colour for n, colour in zip(names, colours, strict=True)}
        upright: style.Look = {"marker": "|", "markersize": 11, "markeredgewidth": 1.3}
        for label, colour in labels.items():
            self.key(style.Line([], [], color=colour, linestyle="none", **upright), label)

    @staticmethod
    def _add_mark(ax: Axes, mark: CutMark, member: Evaluation, x: str, y: str | None) -> None:
        mark.member, mark.x, mark.y = member, x, y
        mark.set(zorder=5, clip_on=False, in_layout=False)
        ax.add_line(mark)

    def _cut_label(self, point: Point, told: tuple[str, ...]) -> str:
        if isinstance(self.at, MovingCut) or not self.is_single:
            return "Cut"
        if not value_at(point, "share"):
            return "Cut: nobody is flagged"
        return f"Cut: {', '.join(_figure(point, name) for name in told)}"

    def finish(self, title: str) -> Axes:
        entries = [*self._named.values(), *self._others.values()]
        head(self.ax, title, entries, self.notes)
        return self.ax


def _figure(point: Point, name: str) -> str:
    if name == "risk" and point._ranking.scale.is_logit:
        return f"{_figure(point, 'threshold')}, a risk of {text.percent(value_at(point, name))}"
    if name in ("threshold", "risk"):
        return point._ranking.scale.rule(point.threshold_text, typeset=True)
    value, metric = value_at(point, name), METRICS[name]
    shown = metric.show(value) if metric.is_total else text.number(value, 2)
    shown = text.percent(value) if metric.is_share else shown
    return f"{ {'share': 'top', 'fpr': 'FPR'}.get(name, name) } {shown}"
