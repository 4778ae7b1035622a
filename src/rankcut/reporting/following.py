"""The page's tables that follow its cut."""

from rankcut.errors import NotApplicableError
from rankcut.findings.findings import Findings
from rankcut.metrics.registry import METRICS
from rankcut.reporting import segment_tables, tables
from rankcut.reporting.listing import ListedColumn, Listing, Live, weighted
from rankcut.reporting.stops import Stops, show_of
from rankcut.tables.stops import metrics_at
from rankcut.tables.swap_stops import swaps_at

_SWAPPED = ("rows", "positives", "rate")


def metrics(stops: list[Stops], caption: str) -> Listing:
    """The intervals are those of the report's own cut, so the page hides them as it moves."""
    names, is_weighted = stops[0].figures, stops[0].ranking.is_weighted
    labels = [weighted("Rows flagged", is_weighted)]
    labels += [tables.label(name, is_weighted) for name in names[1:]]
    columns = [ListedColumn("Metric", ["Threshold", *labels])]
    for one in stops:
        threshold, show = tables.threshold(one.member.point, one.member.threshold_text)
        values = [one.intervals.get(name, one.values[name][one.start]) for name in names]
        columns.append(
            ListedColumn(
                one.name if stops[1:] else "Value",
                [threshold, *values],
                [show, *map(show_of, names)],
                [Live(one.index, name) for name in ("threshold", *names)],
            )
        )
    return Listing(caption, "cut", columns)


def segment_rates(findings: Findings, stops: list[Stops], most: int) -> Listing | None:
    """None where the slider does not set the segments' cut, or past ``most`` figures in all."""
    found = segment_tables.in_order(findings)
    names, by_model = found[0].rate_names, {one.member.key.model: one for one in stops}
    size = len(names) * len(findings.members.parts) * sum(len(one.levels) for one in stops)
    if findings.shown.stand_in or len(stops) < len(findings.models) or size > most:
        return None
    own, cells = [by_model[member.key.model] for member in found], []
    for row, (member, one) in enumerate(zip(found, own, strict=True)):
        table = metrics_at(member.evaluation._ranking, one.levels, names)
        cells.append([one.follow(f"{n} {row}", table[n], METRICS[n].show) for n in names])
    thresholds, shows = zip(
        *(tables.threshold(one.member.point, one.member.threshold_text) for one in own), strict=True
    )
    columns = [
        *segment_tables.names(findings, found),
        ListedColumn("Threshold", thresholds, shows, [Live(one.index, "threshold") for one in own]),
    ]
    for name, column in zip(names, zip(*cells, strict=True), strict=True):
        values, follows = zip(*column, strict=True)
        columns.append(ListedColumn(METRICS[name].label, values, METRICS[name].show, follows))
    return Listing("Each segment at the cut", "segment-rates", columns)


def swaps(findings: Findings, stops: list[Stops]) -> list[Listing]:
    """For two models on the same rows: at the volume of each in turn."""
    if len(findings.models) != 2 or findings.shown.each or findings.members.are_repeats:
        return []
    try:
        return [_swaps(findings, *pair) for pair in (stops, stops[::-1])]
    except NotApplicableError:  # only counts per score were read
        return []


def _swaps(findings: Findings, old: Stops, new: Stops) -> Listing:
    table = swaps_at((new.name, old.name), new.ranking, old.ranking, old.levels)
    listing = tables.swaps(table, findings, old.name)
    columns = [listing.columns[0]]
    for name, column in zip(_SWAPPED, listing.columns[1:], strict=True):
        cells = (
            old.follow(f"swap {name} {row}", values, column.shows[row])
            for row, values in enumerate(table[name])
        )
        values, follows = zip(*cells, strict=True)
        columns.append(column._replace(values=values, follows=follows))
    return listing._replace(columns=columns, whose=f" of {old.name}")
