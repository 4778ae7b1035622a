"""What the page says, section by section."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from rankcut import plot, text
from rankcut.analysis.wording import why_undefined
from rankcut.collection import Collection
from rankcut.collection.grid import Grid
from rankcut.collection.tables import default_metrics
from rankcut.errors import NotApplicableError
from rankcut.inference.options import IntervalOptions
from rankcut.metrics.measure import summary_names
from rankcut.plot import captions
from rankcut.plot.features import importance_measures
from rankcut.plot.series import At, MovingCut, Result, as_grid, cut_or_default
from rankcut.reporting import tables
from rankcut.reporting.charts import Painter, Picture
from rankcut.reporting.listing import Listing
from rankcut.reporting.method import method_of
from rankcut.reporting.stops import stops_of
from rankcut.results import Estimate


class Section(NamedTuple):
    """A table is keyed by the model whose turn shows it, or by None if it is always shown."""

    title: str
    sentences: list[str]
    pictures: list[Picture]
    tables: list[tuple[int | None, Listing]]


class Content:
    """Everything that the template writes."""

    def __init__(self, result: Result, at: At, importance: Any, options: IntervalOptions) -> None:
        self._result, self._options, self._grid = result, options, as_grid(result)
        grid = self._grid
        importances = list(importance) if isinstance(importance, tuple | list) else [importance]
        self._importances = [] if importance is None else importances
        self._measures = importance_measures(*self._importances)
        self._whole = Grid.paired(grid.overall) if grid.relation == "disjoint" else grid
        self._shown = Collection(self._whole)
        self._cut, self.origin = cut_or_default(grid, at)
        self._moving = MovingCut(**self._cut.arguments)
        self._sure = {"confidence_level": options.confidence_level, "rng": options.rng}
        self.stops = stops_of(
            grid, self._cut, options, is_collection=isinstance(result, Collection)
        )
        self.painter = Painter(self.stops)
        self.level = text.level(options.confidence_level)
        self.sample = captions.sample_text(grid)
        found = {model: self._estimates(model) for model in grid.models}
        self.rankings = {model: captions.ranking_text(some) for model, some in found.items()}
        self.verdict = captions.verdict_text(grid, options) if len(grid.models) > 1 else ""
        self.checks = Collection(grid).checks(at=self._cut)
        undefined = why_undefined(one for some in found.values() for one in some.values())
        self.notes = [*captions.notes_of(grid), *undefined]
        if len(self.stops) < len(self._whole.cells):
            self.notes.append(
                f"The cut can be moved for the first {len(self.stops)} of "
                f"{len(self._whole.cells)} {'folds' if grid.relation == 'folds' else 'models'}."
            )
        self.metrics = tables.metrics(found, grid)
        self.distributions = [
            self._at_cut(plot.distributions, one.evaluation) for one in self.stops
        ]
        self.roc = self._at_cut(plot.roc, self._shown, **self._sure)
        self.sections = [section for section in self._sections() if section.pictures]
        self.method = method_of(grid, [*found.values(), self.stops[0].intervals], options)

    def _estimates(self, model: str) -> dict[str, Estimate]:
        if self._grid.relation != "folds":
            names = summary_names(self._grid.overall[model].ranking, at_cut=False)
        else:
            folds = self._grid.of_model(model)
            lists = [summary_names(one.ranking, at_cut=False) for one in folds.cells.values()]
            names = [n for n in default_metrics(folds, at_cut=False) if all(n in s for s in lists)]
        return captions.model_estimates(self._grid, model, names, self._options)

    def _at_cut(self, chart: Callable[..., Any], result: Result, **options: Any) -> Picture:
        return self.painter.draw(chart, result, at=self._moving, **options)

    def _sections(self) -> Iterator[Section]:
        yield self._ranking()
        yield self._gains()
        yield self._decisions()
        if len(self._whole.cells) > 1:
            yield self._comparison()
        if self._grid.relation == "disjoint":
            yield self._segments()
        if self._measures:
            picture = self.painter.draw(plot.importance, *self._importances[:2])
            yield Section("Features", [], [picture], [(None, tables.importance(self._measures))])

    def _ranking(self) -> Section:
        pictures = [
            self._at_cut(plot.precision_recall, self._shown, **self._sure),
            self._at_cut(plot.ks, self._shown, **self._sure),
            self.painter.draw(
                plot.ranked, self._shown, max_squares=1300 // min(len(self.stops), 4)
            ),
        ]
        return Section("How well it ranks", [], pictures, [(None, self.metrics)])

    def _gains(self) -> Section:
        pictures = [
            self._at_cut(chart, self._shown, **self._sure) for chart in (plot.gain, plot.lift)
        ]
        whose = len(self.stops) > 1
        listings: list[tuple[int | None, Listing]] = [
            (
                index,
                tables.gains(one.evaluation, self._options, "Gains" + f" of {one.name}" * whose),
            )
            for index, one in enumerate(self.stops)
        ]
        return Section("Taking rows from the top", [], pictures, listings)

    def _decisions(self) -> Section:
        """The notes at the top of the page say why any of these does not apply."""
        pictures = (
            [self._at_cut(plot.thresholds, self._shown, **self._sure)]
            if len(self.stops) == 1
            else []
        )
        with suppress(NotApplicableError):
            pictures.append(self.painter.draw(plot.calibration, self._shown, **self._sure))
            pictures.append(self._at_cut(plot.net_benefit, self._shown, **self._sure))
        with suppress(NotApplicableError):
            pictures.append(self._at_cut(plot.profit, self._shown, **self._sure))
        return Section("Acting on the scores", [], pictures, [])

    def _forest(self, result: Result) -> Picture:
        resamples = self._options.n_resamples
        return self.painter.draw(plot.segments, result, n_resamples=resamples, **self._sure)

    def _comparison(self) -> Section:
        grid = self._whole
        listings: list[tuple[int | None, Listing]] = []
        with suppress(NotApplicableError):  # the verdict gives the reason
            if len(grid.models) > 1:
                listings.append((None, tables.differences(grid, self._options)))
            if len(grid.models) == 2 and grid.overall:
                listings.append((None, tables.swaps(grid, self._cut)))
        title = "The models compared" if len(grid.models) > 1 else "Fold by fold"
        return Section(
            title, [self.verdict] * bool(self.verdict), [self._forest(self._shown)], listings
        )

    def _segments(self) -> Section:
        grid, lead = self._grid, len(self._grid.models) > 1
        verdicts = [
            f"{model}: " * lead + captions.verdict_text(grid.of_model(model), self._options)
            for model in grid.models
        ]
        pictures = [
            self._forest(self._result),
            self.painter.draw(plot.roc, self._result, **self._sure),
        ]
        listing = tables.segments(grid, self._cut, self._options)
        return Section(f"Segments{grid.by_clause}", verdicts, pictures, [(None, listing)])
