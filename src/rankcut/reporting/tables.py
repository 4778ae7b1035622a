"""The page's tables."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import starmap
from typing import Any

from rankcut import text
from rankcut.analysis.gains import gains_table
from rankcut.analysis.swaps import swap_table
from rankcut.analysis.wording import threshold_text
from rankcut.collection.grid import Grid, Key
from rankcut.evaluation import Evaluation
from rankcut.inference.options import IntervalOptions
from rankcut.metrics.cut import Cut
from rankcut.metrics.measure import measure
from rankcut.metrics.registry import METRICS
from rankcut.plot.features import Importance, ends_of
from rankcut.plot.series import largest_parts, point_at
from rankcut.reporting.listing import Column, Listing
from rankcut.results import Estimate

_percent = partial(text.percent, decimals=1)
_times = partial(text.number, decimals=2)


def metrics(found: Mapping[str, Mapping[str, Estimate]], grid: Grid) -> Listing:
    """A row per metric and a column per model, and beside them any bound on the grid's error."""
    names = list(dict.fromkeys(name for some in found.values() for name in some))
    columns = [Column("Metric", [METRICS[name].label for name in names])]
    for model, some in found.items():
        values = [some.get(name, "does not apply") for name in names]
        shows = [METRICS[name].show for name in names]
        columns.append(Column(model if len(found) > 1 else "Value", values, shows))
    bounds = [one.error_bounds for one in grid.overall.values()]
    if any(bounds):
        worst = [max((b[n] for b in bounds if n in b), default="") for n in names]
        columns.append(Column("Moved by grouping, at most", worst, "{:.1e}".format))
    return Listing("Over all thresholds", "metrics", columns)


def _estimates(table: Mapping[str, Any], value: str, low: str, high: str) -> list[Estimate]:
    return list(map(Estimate, table[value], table[low], table[high]))


def gains(evaluation: Evaluation, options: IntervalOptions, caption: str) -> Listing:
    table = gains_table(evaluation.ranking, 10, options)
    columns = [
        Column("Top", table["share"], text.percent),
        Column("Rows in bin", table["rows"], text.count),
        Column("Positives in bin", table["positives"], text.count),
        Column(
            "Lowest score", table["min_score"].tolist(), partial(threshold_text, evaluation.ranking)
        ),
        Column("Rate in bin", table["rate"], _percent),
        Column("Lift in bin", table["bin_lift"], _times),
        Column("Positives found", _estimates(table, "gain", "gain_low", "gain_high"), _percent),
        Column("Cumulative lift", _estimates(table, "lift", "lift_low", "lift_high"), _times),
        Column("KS gap", table["ks"]),
    ]
    return Listing(caption, "gains", columns)


def differences(grid: Grid, options: IntervalOptions) -> Listing:
    found = [
        (METRICS[name].label, one)
        for name in ("roc_auc", "average_precision")
        for one in grid.contrasts(measure(name), options)
    ]
    columns = [
        Column("Models", [f"{one.first} minus {one.second}" for _, one in found]),
        Column("Metric", [label for label, _ in found]),
        Column("Difference", [one.estimate for _, one in found]),
        Column("p, Holm-adjusted", [one.p_adjusted for _, one in found], _p_value),
    ]
    return Listing("Paired differences", "differences", columns)


def _p_value(p: float) -> str:
    return text.p_value(p).removeprefix("p ").removeprefix("= ")


def swaps(grid: Grid, cut: Cut) -> Listing:
    """The second model against the first, at the first one's volume."""
    old, new = grid.models
    fixed = Cut(point_at(grid.overall[old], cut).threshold)
    rankings = grid.overall[new].ranking, grid.overall[old].ranking
    table = swap_table((new, old), *rankings, fixed, each_row=False)
    columns = [
        Column("Flagged by", table["group"]),
        Column("Rows", table["rows"], text.count),
        Column("Positives", table["positives"], text.count),
        Column("Rate", table["rate"], _percent),
    ]
    return Listing(f"When both flag as many as {old} does at the starting cut", "swaps", columns)


def segments(grid: Grid, cut: Cut, options: IntervalOptions) -> Listing:
    """Sorted by the first model's AUC, falling."""
    aucs = {k: e[""] for k, e in grid.estimates({"": measure("roc_auc")}, options).items()}

    def rank(part: Any) -> float:
        value = aucs[Key(grid.models[0], part)].value
        return math.inf if math.isnan(value) else -value

    keys = [Key(model, part) for part in sorted(grid.parts, key=rank) for model in grid.models]
    cells = [grid.cells[key] for key in keys]
    cuts = {model: point_at(one, cut).threshold for model, one in grid.overall.items()}

    def column(name: str, *, at_cut: bool) -> Column:
        asked = {model: measure(name, cuts[model] if at_cut else None) for model in cuts}
        values = [asked[key.model].value(grid.cells[key].ranking)[0] for key in keys]
        return Column(METRICS[name].label, values, METRICS[name].show)

    largest = largest_parts(grid, 1)[0]
    drift = grid.stability(largest, 10)
    columns = [
        Column("Segment", [grid.name_of(key.part) for key in keys]),
        *[Column("Model", [key.model for key in keys])] * (len(grid.models) > 1),
        Column("Rows", [one.n_rows for one in cells], text.count),
        *[Column("Omitted", [one.n_omitted for one in cells], text.count)]
        * any(one.n_omitted for one in cells),
        Column("Positives", [one.n_positives for one in cells], text.count),
        Column("ROC AUC", [aucs[key] for key in keys]),
        *(column(name, at_cut=False) for name in ("average_precision", "ks")),
        *(column(name, at_cut=True) for name in ("share", "precision", "recall")),
        Column("PSI", [drift[key].value for key in keys]),
    ]
    if any(one.error_bounds for one in cells):
        bounds = [max(one.error_bounds.values(), default=0.0) for one in cells]
        columns.append(Column("Moved by grouping, at most", bounds, "{:.1e}".format))
    if any(one.reason for one in aucs.values()):
        columns.append(Column("Why undefined", [aucs[key].reason or "" for key in keys]))
    caption = (
        f"By AUC. Rates are at the starting cut, and PSI is the drift from {grid.name_of(largest)}"
    )
    return Listing(caption, "segments", columns)


def importance(measures: Sequence[Importance]) -> Listing:
    features = list(dict.fromkeys(name for one in measures for name in one.table.index))
    columns = [Column("Feature", [str(name) for name in features])]
    for one in measures:
        found = dict(
            zip(one.table.index, starmap(Estimate, ends_of(one.table).tolist()), strict=True)
        )
        columns.append(Column(one.name, [found.get(name, "") for name in features]))
    return Listing("Every feature", "importance", columns)
