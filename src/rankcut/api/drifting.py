"""The drift of any columns, which needs no labels."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from rankcut.api.evaluating import named_scores
from rankcut.api.frames import drift_frame
from rankcut.errors import InputError
from rankcut.inference.options import IntervalOptions
from rankcut.inputs.chronology import DateOrder
from rankcut.inputs.load import load
from rankcut.inputs.meaning import for_each_model
from rankcut.inputs.periods import Every
from rankcut.inputs.request import NanPolicy, Request
from rankcut.inputs.segmentation import Segmentation
from rankcut.inputs.segments import segment_columns
from rankcut.support import text
from rankcut.support.progress import tracked
from rankcut.support.results import Estimate, announce
from rankcut.tables.drift import Drift, DriftOptions, adjusted, drift_of, drift_table
from rankcut.tables.stability import Shift
from rankcut.words.changes import drift_text
from rankcut.words.verdicts import joined

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class ColumnDrift:
    """Every column in every segment. ``reference`` is in words."""

    segmentation: Segmentation
    reference: str
    rows: list[Drift]

    @cached_property
    def by_column(self) -> dict[str, list[Drift]]:
        found: dict[str, list[Drift]] = {}
        for one in self.rows:
            found.setdefault(one.column, []).append(one)
        return found

    @property
    def description(self) -> str:
        rows = sum(one.rows for one in next(iter(self.by_column.values())))
        parts = text.plural(len(self.segmentation.parts), "segment")
        return f"{text.plural(rows, 'row')}; {parts} {self.segmentation.clause}"

    @property
    def alarms(self) -> list[str]:
        """The columns that have moved most come first."""
        worst = {
            column: max((one.estimate.value for one in own if one.is_clear), default=0.0)
            for column, own in self.by_column.items()
        }
        moved = sorted(filter(worst.get, worst), key=lambda column: -worst[column])
        return [drift_text(self.by_column[column], self.segmentation, column) for column in moved]

    @property
    def sentences(self) -> list[str]:
        still = [c for c, own in self.by_column.items() if not any(one.is_clear for one in own)]
        verb = "drift" if self.segmentation.timeline else "difference"
        if not any(one.p_adjusted >= 0 for one in self.rows):
            return ["No column can be tested, as there is nothing to set beside the reference."]
        return self.alarms + [
            f"Against {self.reference}, there is no {verb} that is both large and clear in "
            f"{joined(still)}."
            for _ in still[:1]
        ]


def column_drift(request: Request, options: DriftOptions, edges: Any) -> ColumnDrift:
    dataset, rows = load(request), []
    segmentation = Segmentation.of(request, dataset)
    segments = dict(dataset.segments)
    by_column = for_each_model(edges, list(request.scores), "edges", None)
    for column in tracked(request.scores, len(request.scores), "Drift"):
        rankings = {part: one.rankings[column] for part, one in segments.items()}
        has_categories = next(iter(rankings.values())).scale.grades
        if has_categories and by_column[column] is not None and isinstance(edges, Mapping):
            raise InputError(f"{column!r} holds categories, which take no edges.")
        own = None if has_categories else by_column[column]
        rows += drift_of(column, rankings, segmentation, options, own, has_gaps=True)
    return ColumnDrift(segmentation, segmentation.reference_name(options.reference), adjusted(rows))


def drift(
    columns: Any,
    *,
    by: Any,
    every: Every | None = None,
    data: Any = None,
    reference: Any = None,
    bins: int = 10,
    edges: Any = None,
    by_bin: bool = False,
    sample_weight: Any = None,
    counts: Any = None,
    cluster: Any = None,
    nan_policy: NanPolicy = "raise",
    date_order: DateOrder | None = None,
    confidence_level: float = 0.95,
) -> "pd.DataFrame":
    """How far each of some columns has moved from a reference, in each period or segment.

    It needs no labels. A column may hold scores, other numbers or text.

    Parameters
    ----------
    columns : str, list of str, mapping, data frame or array-like
        Names of columns of ``data``, or the columns themselves.
    by, every, data, date_order
        As for `segments`.
    reference, bins, edges, by_bin, confidence_level
        As for `Collection.drift`. A mapping of ``edges`` is by column.
    sample_weight, counts, cluster, nan_policy
        As for `evaluate`. Missing values in ``columns`` are never refused: they get a bin.

    Returns
    -------
    DataFrame
        Indexed by ``column`` and ``segment``, with the columns of `Collection.drift`. Holm's
        adjustment is over the whole table.

    Notes
    -----
    Text gets a bin for each of its 50 commonest values, and one for the rest. The index and its
    test are those of `Collection.drift`.

    References
    ----------
    - Yurdakul and Naranjo (2020). Statistical properties of the population stability index.
      *Journal of Risk Model Validation* 14(4), 89-100.

    Examples
    --------
    >>> import rankcut as rk
    >>> data = {"date": ["2026-01-15"] * 100 + ["2026-02-15"] * 100}
    >>> data["channel"] = ["web", "shop"] * 50 + ["web"] * 80 + ["shop"] * 20
    >>> table = rk.drift("channel", by="date", every="month", data=data)
    >>> table[["psi", "moved"]].round(2).loc["channel", "2026-02"].to_dict()
    {'psi': 0.42, 'moved': 'shop: from 50.0% to 20.0%'}
    """
    is_named = data is not None or not isinstance(columns, list | tuple)
    named = named_scores(columns) if is_named else None
    name = columns if isinstance(columns, str) else getattr(columns, "name", None)
    if named == {}:
        raise InputError("drift needs at least one column.")
    request = Request(
        scores=named or {name if isinstance(name, str) and name else "value": columns},
        data=data,
        sample_weight=sample_weight,
        counts=counts,
        cluster=cluster,
        nan_policy=nan_policy,
        by=segment_columns(by, data),
        every=every,
        date_order=date_order,
        is_drift=True,
    )
    options = DriftOptions(reference, bins, IntervalOptions(confidence_level).confidence_level)
    found = column_drift(request, options, edges)
    name_of = found.segmentation.name_of
    announce({f"psi of {o.column} in {name_of(o.part)}": o.estimate for o in found.rows})

    def levels(rows: list[Drift]) -> list[tuple[str, Any]]:
        parts = found.segmentation.levels([one.part for one in rows])
        return [("column", [one.column for one in rows]), *parts]

    table = drift_frame(found.rows, levels, by_bin=by_bin)
    if not by_bin:
        table.attrs.update(
            by=list(found.segmentation.by),
            every=every,
            date_order=date_order,
            reference=found.reference,
            in_reference=sorted({name_of(one.part) for one in found.rows if one.is_reference}),
            confidence_level=confidence_level,
        )
    return table


def drift_in(table: Any) -> ColumnDrift:
    """What is behind a table from `drift`, or behind those of its rows that were kept."""
    if isinstance(table, ColumnDrift):
        return table
    said = getattr(table, "attrs", {})
    is_whole = "in_reference" in said and {*drift_table([])} <= {*getattr(table, "columns", ())}
    if not is_whole or table.index.nlevels != len(said["by"]) + 1 or table.empty:
        raise InputError(
            "This takes the table from rk.drift, or some of its rows with their whole index, as "
            'from table.loc[["income"]].'
        )
    parts = [key[1:] if len(key) > 2 else key[1] for key in table.index]
    segmentation = Segmentation(
        tuple(said["by"]), [*dict.fromkeys(parts)], said["every"], said["date_order"]
    )
    rows, within = [], set(said["in_reference"])
    for part, row in zip(parts, table.itertuples(), strict=True):
        level = said["confidence_level"]
        estimate = Estimate(row.psi, row.low, row.high, confidence_level=level, p_value=row.p_value)
        is_reference = segmentation.name_of(part) in within
        rows.append(
            Drift(
                row.Index[0],
                part,
                Shift(estimate, row.moved),
                row.rows,
                is_reference,
                row.p_adjusted,
            )
        )
    return ColumnDrift(segmentation, said["reference"], rows)
