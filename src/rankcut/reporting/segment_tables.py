"""A report's tables by segment."""

import math
from collections.abc import Hashable, Iterable
from functools import partial

from rankcut.api.drifting import ColumnDrift
from rankcut.api.members import Key
from rankcut.findings.findings import Findings
from rankcut.findings.parts import MemberFindings
from rankcut.metrics.registry import HEADLINE_METRICS, METRICS
from rankcut.reporting.listing import ListedColumn, Listing, sampled
from rankcut.reporting.tables import p_value, threshold
from rankcut.support import text
from rankcut.support.results import Estimate
from rankcut.tables.drift import NOTABLE_PSI, Drift, bins_table
from rankcut.words.sentences import titled

_MOST_BINNED = 10

ratio = partial(text.number, decimals=2)
_percent = partial(text.percent, decimals=1)


def sizes(findings: Findings, found: list[MemberFindings]) -> list[ListedColumn]:
    """With weights the counts do not give the rate of positives, so that follows them."""
    own, left_out = [one.evaluation for one in found], findings.sample["left_out"]

    def count(name: str, values: list[int]) -> ListedColumn:
        return ListedColumn(sampled(name, findings.is_weighted), values, text.count)

    columns = [count("Rows", [one.n_rows for one in own])]
    if left_out["unlabelled"]:
        columns = [
            count("Volume", [findings.drift[one.key].rows for one in found]),
            ListedColumn("Labelled", [one.labelled for one in found], text.percent),
        ]
    if left_out["incomplete"]:
        columns.append(count("Omitted", [one.left_out.incomplete for one in own]))
    columns.append(count(titled(findings.names[0]), [one.n_positives for one in own]))
    if findings.is_weighted:
        columns.append(ListedColumn("Rate (weighted)", [o.prevalence for o in own], _percent))
    return columns


def own_cuts(findings: Findings, found: list[MemberFindings]) -> list[ListedColumn]:
    """Each segment's threshold if it has its own, and the approval ratios if there are any."""
    columns = []
    if findings.shown.each:
        cuts = [threshold(o.point, o.threshold_text) if o.has_point else ("", str) for o in found]
        values, shows = zip(*cuts, strict=True)
        columns.append(ListedColumn("Threshold", values, shows, is_score=True))
    ratios = [findings.by_segment[one.key.model].approvals.get(one.key.part) for one in found]
    if any(ratios):
        shown = [one.estimate if one else "reference" for one in ratios]
        columns.append(ListedColumn("Approval ratio", shown, ratio))
    return columns


def _auc(member: MemberFindings) -> Estimate:
    return member.estimates(["roc_auc"])["roc_auc"]


def in_order(findings: Findings) -> list[MemberFindings]:
    """Periods in their order, and groups by the first model's AUC, falling."""
    members = findings.members

    def rank(part: Hashable) -> float:
        value = _auc(findings.parts[Key(members.models[0], part)]).value
        return math.inf if math.isnan(value) else -value

    parts = members.parts if findings.is_over_time else sorted(members.parts, key=rank)
    return [findings.parts[Key(model, part)] for part in parts for model in members.models]


def names(findings: Findings, found: list[MemberFindings]) -> list[ListedColumn]:
    models = [ListedColumn("Model", [one.key.model for one in found])]
    segments = ListedColumn("Segment", [one.name for one in found])
    return [segments, *models * (len(findings.models) > 1)]


def figures(found: list[MemberFindings], metrics: Iterable[str]) -> list[ListedColumn]:
    return [
        ListedColumn(METRICS[name].label, [one.value(name) for one in found], METRICS[name].show)
        for name in metrics
    ]


def segments(findings: Findings, *, with_cut: bool = True) -> Listing:
    found = in_order(findings)
    aucs = [*map(_auc, found)]
    columns = [
        *names(findings, found),
        *sizes(findings, found),
        ListedColumn("ROC AUC", aucs),
        *figures(found, HEADLINE_METRICS[1:]),
        *(figures(found, found[0].rate_names) + own_cuts(findings, found) if with_cut else ()),
        *_indexes([findings.drift[one.key] for one in found]),
    ]
    if any(one.evaluation.error_bounds for one in found):
        bounds = [one.grid_error for one in found]
        columns.append(ListedColumn("Moved by grouping, at most", bounds, "{:.1e}".format))
    if any(one.reason for one in aucs):
        columns.append(ListedColumn("Why undefined", [one.reason or "" for one in aucs]))
    caption = "In time order. " if findings.is_over_time else "By AUC. "
    caption += f"Rates are at {findings.cut_name}. " * with_cut
    caption += f"PSI is from {findings.reference_name}, over {findings.drift_bins}, "
    return Listing(f"{caption}with p after Holm's adjustment", "segments", columns)


def at_the_cut(findings: Findings, *, with_rates: bool) -> Listing | None:
    """The columns that `segments` leaves out without the cut, if there are any."""
    found = in_order(findings)
    columns = [*figures(found, found[0].rate_names * with_rates), *own_cuts(findings, found)]
    caption, file = (
        ("Each segment", "segment-rates") if with_rates else ("Approval ratios", "ratios")
    )
    return Listing(caption, file, [*names(findings, found), *columns]) if columns else None


def _indexes(found: list[Drift]) -> list[ListedColumn]:
    return [
        ListedColumn("PSI", [one.estimate.value for one in found], text.index),
        ListedColumn("PSI p", [one.p_adjusted for one in found], p_value),
    ]


def _worst(own: list[Drift]) -> Drift:
    def claim(one: Drift) -> tuple[bool, bool, float]:
        value = one.estimate.value
        return one.is_clear, not (one.is_reference or math.isnan(value)), value

    return max(own, key=claim)


def _worst_by_column(drift: ColumnDrift) -> list[Drift]:
    found = [*map(_worst, drift.by_column.values())]
    return sorted(found, key=lambda one: (not one.is_clear, -one.estimate.value))


def drift_by_column(drift: ColumnDrift) -> Listing:
    """A row for each column, on the segment in which it is furthest from the reference."""
    worst, segmentation = _worst_by_column(drift), drift.segmentation
    own = [drift.by_column[one.column] for one in worst]
    columns = [
        ListedColumn("Column", [one.column for one in worst]),
        ListedColumn(
            "Raised in",
            [
                f"{sum(o.is_clear for o in some)} of {sum(not o.is_reference for o in some)}"
                for some in own
            ],
        ),
        ListedColumn("Most in", [segmentation.name_of(one.part) for one in worst]),
        *_indexes(worst),
        ListedColumn("What moved", [one.shift.moved for one in worst]),
    ]
    noun = "Drift" if segmentation.timeline else "Difference"
    return Listing(
        f"{noun} from {drift.reference}, by column: raised if clear, from a PSI of {NOTABLE_PSI}",
        "drift",
        columns,
    )


def drift_listings(drift: ColumnDrift, is_weighted: bool = False) -> list[Listing]:
    """By column, then by column and segment, and by bin where it is clear."""
    rows, name_of = drift.rows, drift.segmentation.name_of
    every = [
        ListedColumn("Column", [one.column for one in rows]),
        ListedColumn("Segment", [name_of(one.part) for one in rows]),
        ListedColumn(sampled("Rows", is_weighted), [one.rows for one in rows], text.count),
        *_indexes(rows),
        ListedColumn("What moved", [one.shift.moved for one in rows]),
    ]
    caption = "Every column in every segment, with p after Holm's adjustment"
    listings = [drift_by_column(drift), Listing(caption, "psi", every)]
    owners, bins = bins_table(
        [one for one in _worst_by_column(drift) if one.is_clear][:_MOST_BINNED]
    )
    if owners:
        columns = [
            ListedColumn("Column", [one.column for one in owners]),
            ListedColumn("Segment", [name_of(one.part) for one in owners]),
            ListedColumn("Bin", bins["bin"]),
            ListedColumn("In the reference", bins["reference"], _percent),
            ListedColumn("In the segment", bins["share"], _percent),
            ListedColumn("PSI", bins["psi"], text.index),
        ]
        listings.append(Listing("What moved, bin by bin", "bins", columns))
    return listings
