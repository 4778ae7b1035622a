"""Where the page's cut can stop for each model, with everything that is shown there."""

import math
from collections.abc import Hashable
from contextlib import suppress
from typing import Any

import numpy as np

from rankcut import text
from rankcut.analysis.stops import metrics_at, stop_thresholds
from rankcut.analysis.wording import money_clause, point_sentence, threshold_text
from rankcut.collection.grid import Grid, Key
from rankcut.errors import NotApplicableError, UnreachableError
from rankcut.evaluation import Evaluation
from rankcut.inference.options import IntervalOptions
from rankcut.metrics.cut import KS_POINT, Cut
from rankcut.metrics.registry import CELLS, METRICS
from rankcut.plot.series import MOST_SERIES, point_at
from rankcut.reporting.listing import Column, Listing

RATES = (
    "share", "precision", "recall", "specificity", "npv", "accuracy", "f1", "mcc", "lift",
    "profit", "money_caught",
)  # fmt: skip
_TYPED = ("share", "precision", "recall")
_OPTIMA = {
    "KS point": KS_POINT,
    "Best F1": Cut(maximize="f1"),
    "Best MCC": Cut(maximize="mcc"),
    "Best profit": Cut(maximize="profit"),
}


class Stops:
    """One evaluation's stops, from flagging nobody to flagging everybody.

    ``code`` is how Python reaches the evaluation, and ``start`` the stop of the report's own cut.
    """

    def __init__(
        self, name: str, code: str, evaluation: Evaluation, cut: Cut, options: IntervalOptions
    ) -> None:
        self.name, self.code, self.evaluation = text.printable(name), code, evaluation
        ranking, point = evaluation.ranking, point_at(evaluation, cut)
        optima = {}
        for label, aim in _OPTIMA.items():
            with suppress(NotApplicableError, UnreachableError):
                optima[label] = point_at(evaluation, aim).threshold
        scores = stop_thresholds(ranking, [point.threshold, *optima.values()])
        # An infinite score is flagged at any threshold, so flagging nobody is out of reach.
        skipped = int(ranking.score_range[1] == math.inf)
        table = metrics_at(ranking, scores, [*CELLS, *RATES, "fpr"])
        self.values = {name: column[skipped:] for name, column in table.items()}
        self.thresholds = ["inf", *(threshold_text(ranking, s) for s in scores.tolist())][skipped:]

        def stop_of(threshold: float) -> int:
            return int(np.count_nonzero(scores >= threshold)) - skipped

        self.start = stop_of(point.threshold)
        self.optima = {label: stop_of(threshold) for label, threshold in optima.items()}
        self.thresholds[self.start] = point.threshold_text
        self._scores = np.fmax(self.values["threshold"], np.array(self.thresholds, float))
        self.values["threshold"][self.start] = point.threshold
        self.rates = [name for name in RATES if name in table]
        self.intervals = point.estimates(self.rates, options)
        self.shown = {
            **{
                n: list(map(METRICS[n].show, self.values[n].tolist()))
                for n in (*CELLS, *self.rates)
            },
            "threshold": self.thresholds,
            "sentence": self._sentences(),
        }

    def _sentences(self) -> list[str]:
        rates = (self.values[name].tolist() for name in ("share", "recall", "precision"))
        found = list(map(point_sentence, self.thresholds, *rates))
        if "profit" in self.values:
            money = (self.values[name].tolist() for name in ("share", "profit", "money_caught"))
            found = list(map(str.__add__, found, map(money_clause, *money)))
        return [f"{sentence}." for sentence in found]

    def at_start(self, name: str) -> str:
        return self.shown[name][self.start]

    def interval(self, name: str) -> str:
        found, show = self.intervals[name], METRICS[name].show
        return "" if math.isnan(found.low) else f"({show(found.low)} to {show(found.high)})"

    @property
    def line(self) -> str:
        """The Python that gives the report's own cut."""
        threshold = self.at_start("threshold")
        return f"{self.code}.at({f'float({threshold!r})' if 'inf' in threshold else threshold})"

    @property
    def listing(self) -> Listing:
        """Every stop, for download."""
        rounded = {
            name: _rounded(self.values[name], 12)
            for name in (*CELLS, "profit")
            if name in self.values
        }
        rounded |= {
            name: _rounded(self.values[name], 6) for name in self.rates if name not in rounded
        }
        thresholds = [int(t) if t.lstrip("-").isdigit() else float(t) for t in self.thresholds]
        columns = [Column("threshold", thresholds), *map(Column, rounded, rounded.values())]
        return Listing("Every cut", "cuts", columns)

    def for_script(self) -> dict[str, Any]:
        """What the page's script looks up. Strict JSON has no NaN and no infinity."""
        typed = {name: _rounded(np.nan_to_num(self.values[name], nan=-1), 11) for name in _TYPED}
        return {
            "name": self.name,
            "code": self.code,
            "start": self.start,
            "optima": self.optima,
            "shown": self.shown,
            "values": {"threshold": np.nan_to_num(self._scores).tolist(), **typed},
        }


def _rounded(values: Any, digits: int) -> list[float]:
    return [float(f"{value:.{digits}g}") for value in values.tolist()]


def _code(grid: Grid, key: Key, is_collection: bool) -> str:
    if not is_collection:
        return "ev"
    names: list[Hashable] = [key.model] * (len(grid.models) > 1)
    if grid.relation == "folds":
        names.append(key.part)
    lead = "result.overall" if grid.relation == "disjoint" else "result"
    return f"{lead}[{', '.join(map(repr, names))}]" if names else lead


def stops_of(grid: Grid, cut: Cut, options: IntervalOptions, *, is_collection: bool) -> list[Stops]:
    """For each model over all its rows, or for each of the first folds."""
    models = grid.models[:MOST_SERIES]
    if grid.relation == "folds":
        keys = [Key(model, fold) for fold in grid.parts for model in models][:MOST_SERIES]
        found = {key: grid.cells[key] for key in keys}
    else:
        found = {Key(model, None): grid.overall[model] for model in models}
    return [
        Stops(
            grid.label(key),
            _code(grid, key, is_collection),
            one,
            cut if key.part is None else grid.cut_for(key, cut),
            options,
        )
        for key, one in found.items()
    ]
