"""The tables of a report."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import starmap
from typing import Any

from rankcut.api.point import Point
from rankcut.findings.classes import ClassFindings
from rankcut.findings.findings import Findings
from rankcut.findings.importance import NamedImportance, ends_of
from rankcut.findings.parts import Comparison, MemberFindings
from rankcut.metrics.registry import CELLS, METRICS
from rankcut.reporting.listing import ListedColumn, Listing, sampled, weighted
from rankcut.support import text
from rankcut.support.results import Estimate, Table
from rankcut.words.sentences import titled

_percent = partial(text.percent, decimals=1)
_times = partial(text.number, decimals=2)


def top_share(share: float) -> str:
    return f"{100 * share:.4g}%"


def label(name: str, is_weighted: bool) -> str:
    return weighted(METRICS[name].label, is_weighted and name in CELLS)


def _by_model(
    found: Mapping[str, Mapping[str, Estimate]], *, is_weighted: bool = False
) -> tuple[list[str], list[ListedColumn]]:
    """The metrics' names, and a row for each with a column per model."""
    names = list(dict.fromkeys(name for some in found.values() for name in some))
    columns = [ListedColumn("Metric", [label(name, is_weighted) for name in names])]
    for model, some in found.items():
        values = [some.get(name, "does not apply") for name in names]
        shows = [METRICS[name].show for name in names]
        columns.append(ListedColumn(model if len(found) > 1 else "Value", values, shows))
    return names, columns


def mean_rates(findings: Findings) -> Listing:
    columns = _by_model({name: model.rates for name, model in findings.models.items()})[1]
    return Listing("Means over the folds", "rates", columns)


def threshold(point: Point, written: str) -> tuple[Any, Callable[[float], str]]:
    """As printed, which selects the same rows. A number, unless it is a grade or too long."""
    is_number = isinstance(point.threshold, float) or (
        isinstance(point.threshold, int) and abs(point.threshold) < 2**53
    )
    return float(written) if is_number else written, lambda _: written


def at_the_cut(findings: Findings) -> Listing:
    models = findings.models.values()
    found = {one.name: one.counts | one.rates for one in models}
    columns = _by_model(found, is_weighted=findings.is_weighted)[1]
    if all(one.has_point for one in models):
        tops = [("Threshold", str), *(threshold(one.point, one.threshold_text) for one in models)]
        columns = [
            ListedColumn(one.name, [top, *one.values], [show, *one.shows])
            for one, (top, show) in zip(columns, tops, strict=True)
        ]
    caption = f"At the cut{findings.pooled_clause}: {findings.shown.describe()}"
    return Listing(caption, "cut", columns)


def metrics(findings: Findings) -> Listing:
    """With any bound on the grid's error beside them."""
    names, columns = _by_model({name: one.metrics for name, one in findings.headline.items()})
    bounds = [one.evaluation.error_bounds for one in findings.samples]
    if any(bounds):
        worst = [max((b[n] for b in bounds if n in b), default="") for n in names]
        columns.append(ListedColumn("Moved by grouping, at most", worst, "{:.1e}".format))
    return Listing("Over all thresholds", "metrics", columns)


def _estimates(table: Mapping[str, Any], value: str, low: str, high: str) -> list[Estimate]:
    return list(map(Estimate, table[value], table[low], table[high], strict=True))


def _counts(names: Iterable[str], table: Table, is_weighted: bool) -> list[ListedColumn]:
    """A table's rows and positives, which add up any weights."""
    return [
        ListedColumn(weighted(name, is_weighted), table[column], text.count)
        for name, column in zip(names, ("rows", "positives"), strict=True)
    ]


def strategy(member: MemberFindings, whose: str) -> Listing:
    table, ranking = member.gains, member.evaluation._ranking
    positives = titled(ranking.scale.names[0])
    columns = [
        ListedColumn("Band", table["band"]),
        *_counts(["Rows", positives], table, ranking.is_weighted),
        ListedColumn("Rate", _estimates(table, "rate", "rate_low", "rate_high"), _percent),
        ListedColumn("Odds against", table["odds"], partial(text.number, decimals=1)),
        ListedColumn(f"{positives} declined", table["gain"], _percent),
        ListedColumn("Approved", table["approval_rate"], _percent),
        ListedColumn("Rate among approved", table["false_omission_rate"], _percent),
        *(ListedColumn("Profit", table[name], text.count) for name in table.keys() & {"profit"}),
    ]
    caption = f"Strategy{whose}: each band, and declining it with the bands before it"
    return Listing(caption, "strategy", columns, whose)


def gains(member: MemberFindings, whose: str) -> Listing:
    """``whose`` follows the table's name in its caption."""
    table, ranking = member.gains, member.evaluation._ranking
    if "band" in table:
        return strategy(member, whose)
    positives, end = titled(ranking.scale.names[0]), "max" if ranking.scale.is_lower else "min"
    ends = table[f"{end}_score"].tolist()
    columns = [
        ListedColumn("Top", table["share"], top_share),
        *_counts(["Rows in bin", f"{positives} in bin"], table, ranking.is_weighted),
        ListedColumn(
            f"{'Highest' if end == 'max' else 'Lowest'} {ranking.scale.noun}",
            ends,
            ranking.threshold_text,
            is_score=True,
        ),
        ListedColumn("Rate in bin", table["rate"], _percent),
        ListedColumn("Lift in bin", table["bin_lift"], _times),
        ListedColumn(
            f"{positives} found", _estimates(table, "gain", "gain_low", "gain_high"), _percent
        ),
        ListedColumn("Cumulative lift", _estimates(table, "lift", "lift_low", "lift_high"), _times),
        ListedColumn("KS gap", table["ks"]),
    ]
    return Listing(f"Gains{whose}", "gains", columns, whose)


def differences(between: Comparison, names: Sequence[str], where: str) -> Listing:
    by_metric = between.differences(names)
    found = [(METRICS[name].label, one) for name, some in by_metric.items() for one in some]
    shows = [METRICS[name].show for name, some in by_metric.items() for _ in some]
    columns = [
        ListedColumn("Models", [f"{one.first} minus {one.second}" for _, one in found]),
        ListedColumn("Metric", [label for label, _ in found]),
        ListedColumn("Difference", [one.estimate for _, one in found], shows),
        ListedColumn("p, Holm-adjusted", [one.p_adjusted for _, one in found], p_value),
    ]
    return Listing(f"Paired differences{where}", "differences", columns)


def p_value(p: float) -> str:
    return "" if math.isnan(p) else text.p_value(p).removeprefix("p ").removeprefix("= ")


def agreement(table: Table, findings: Findings) -> Listing:
    classes, *groups = table
    columns = [
        ListedColumn(weighted(titled(name), findings.is_weighted), table[name].tolist(), text.count)
        for name in groups
    ]
    return Listing(
        "Who is flagged, in each class",
        "agreement",
        [ListedColumn("Class", [*map(titled, table[classes])]), *columns],
    )


def backtests(findings: Findings) -> list[Listing]:
    found = []
    for model, own in findings.backtests.items():
        rows = own.by_name.values()
        sizes = [sampled(name, own.is_weighted) for name in ("Rows", titled(findings.names[0]))]
        columns = [
            ListedColumn("Segment", list(own.by_name)),
            ListedColumn(sizes[0], [one.rows for one in rows], text.count),
            ListedColumn(sizes[1], [one.positives for one in rows], text.count),
            ListedColumn("Predicted", [one.predicted for one in rows], _percent),
            ListedColumn("Observed", [one.observed for one in rows], _percent),
            ListedColumn("p, binomial", [one.p_binomial for one in rows], p_value),
            ListedColumn("p, Jeffreys", [one.p_jeffreys for one in rows], p_value),
        ]
        whose = f" of {model}" * (len(findings.backtests) > 1)
        caption = f"Backtest{whose}: a small p says that the prediction is too low"
        caption += ". Rates are weighted" * own.is_weighted
        found.append(Listing(caption, "backtest", columns, whose))
    return found


def swaps(table: Table, findings: Findings, old: str) -> Listing:
    columns = [
        ListedColumn("Flagged by", table["group"]),
        *_counts(["Rows", titled(findings.names[0])], table, findings.is_weighted),
        ListedColumn("Rate", table["rate"], _percent),
    ]
    caption = f"When both flag as many as {old} does at the cut{findings.pooled_clause}"
    return Listing(caption, "swaps", columns)


def importance(measures: Sequence[NamedImportance]) -> Listing:
    features = list(dict.fromkeys(name for one in measures for name in one.table.index))
    columns = [ListedColumn("Feature", [str(name) for name in features])]
    for one in measures:
        found = dict(
            zip(one.table.index, starmap(Estimate, ends_of(one.table).tolist()), strict=True)
        )
        columns.append(ListedColumn(one.name, [found.get(name, "") for name in features]))
    return Listing("Every feature", "importance", columns)


def slices(findings: Findings) -> list[Listing]:
    """For each search that found some."""
    listings = []
    for found in (one for one in findings.slices if one.slices):
        rows, show = found.slices, found.metric.show
        columns = [
            ListedColumn("Rule", [one.rule for one in rows]),
            ListedColumn(sampled("Rows", findings.is_weighted), [o.rows for o in rows], text.count),
            ListedColumn(found.metric.label, [one.estimate for one in rows], show),
            ListedColumn("The rest", [one.rest for one in rows], show),
            ListedColumn("p, Holm-adjusted", [one.p_adjusted for one in rows], p_value),
        ]
        whose = f" of {found.model}" * (len(findings.slices) > 1)
        caption = f"Slices{whose}: found in half of the rows, and measured in the rest"
        listings.append(Listing(caption, "slices", columns, whose))
    return listings


def class_averages(findings: ClassFindings) -> Listing:
    found = {titled(kind): some for kind, some in findings.averages.items()}
    return Listing("Averages over the classes", "averages", _by_model(found)[1])


def classes(findings: ClassFindings) -> Listing:
    found = findings.by_class
    columns = [
        ListedColumn("Class", [*map(str, found)]),
        ListedColumn(
            sampled("Rows", findings.is_weighted), [*map(findings.positives, found)], text.count
        ),
        *(
            ListedColumn(
                asked.metric.label, [some[name] for some in found.values()], asked.metric.show
            )
            for name, asked in findings.asked.items()
        ),
    ]
    if findings.cut is not None and not isinstance(findings.cut.threshold, float):
        points = map(findings.point, found)
        cuts = [threshold(one, one.threshold_text) if one else ("", str) for one in points]
        columns.append(ListedColumn("Threshold", [v for v, _ in cuts], [show for _, show in cuts]))
    return Listing("Each class against the rest, the weakest first", "classes", columns)
