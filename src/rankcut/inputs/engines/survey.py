"""One pass over an engine's table that makes the checks which rows in memory get."""

from collections.abc import Callable, Iterable, Sequence
from copy import copy
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np

from rankcut.inputs import refusals, rules
from rankcut.inputs.columns import Categories
from rankcut.inputs.engines.source import LABEL, POSITIVE, SEGMENT, Frame, Source
from rankcut.inputs.labels import outcomes
from rankcut.inputs.named import score_roles
from rankcut.inputs.request import MAX_LISTED, Labels, LeftOut
from rankcut.inputs.segments import Values, is_past_limit

_FIRST_ROWS = 2 * MAX_LISTED
_MOST_GROUPS = 3 * (MAX_LISTED + 1)
_DAYS_PER_PERIOD = 31
_NO_NUMBER = 2**31 - 1

Totals = dict[str, Sequence[Any]]


class Counted(NamedTuple):
    """Rows to count by score, and what is known about them.

    ``frame`` has the columns `POSITIVE` and, with segments, `SEGMENT`. ``sizes`` holds the rows
    of each class in each segment, and ``score_range`` the lowest and highest score.
    ``has_probabilities`` says that they may lie between 0 and 1 in some segment.
    """

    frame: Frame
    role: str
    sums: dict[str, nw.Expr]
    sizes: list[int]
    score_range: tuple[Any, Any]
    has_probabilities: bool = False
    is_logit: bool = False


class Survey(NamedTuple):
    """What one pass found. A segment is text or a number, which ``segments`` maps to its values.

    ``frame`` holds all ``n_rows`` rows. By model, ``used`` holds those to evaluate. If there are
    segments and omitted rows, ``scored`` holds every row that has a score, as one class.
    """

    frame: Frame
    n_rows: int
    labels: Labels
    segments: dict[Any, Values]
    left_out: dict[Any, LeftOut]
    used: dict[str, Counted]
    scored: dict[str, Counted]


def survey(source: Source) -> Survey:
    keys = [LABEL, *source.segment_roles]
    # An identifier shows in the first rows, which saves grouping a whole table by it.
    first = source.rows(source.frame.select(keys).head(_FIRST_ROWS))
    _check_keys(source, dict(zip(keys, zip(*first, strict=True), strict=False)), is_all=False)
    found = _totals(source, keys)
    labels = _check_keys(source, found, is_all=True)
    _check_values(source, found, labels.positive)
    if not sum(found["kept"]):
        raise refusals.no_rows()
    frame = source.frame
    if source.segment_roles:
        key, found[SEGMENT] = _number_key(source, found) or (_segment_key(source), found[SEGMENT])
        frame = frame.with_columns(key.alias(SEGMENT))
    left_out = _left_out(found)
    is_positive = nw.col(LABEL).is_null()
    if labels.positive in found[LABEL]:
        is_positive = nw.col(LABEL) == nw.lit(labels.positive)
    complete = frame = frame.with_columns(is_positive.alias(POSITIVE))
    if sum(found["kept"]) < (n_rows := sum(found["n_rows"])):
        complete = frame.filter(source.counted(~source.incomplete()))
    used, scored = {}, {}
    for model, role in score_roles(source.request).items():
        used[model] = _counted(found, complete, role, source.sums(), "kept")
        if source.scales[model].is_logit:
            used[model] = used[model]._replace(has_probabilities=True, is_logit=True)
        if source.request.is_drift:
            used[model] = used[model]._replace(has_probabilities=False)
        elif source.segment_roles and any(one.omitted for one in left_out.values()):
            rows = frame.filter(_is_scored(source, role))
            rows = rows.with_columns(nw.col(role).is_null().alias(POSITIVE))
            counted = _counted(found, rows, role, source.sums(money=False), f"scored_{role}")
            scored[model] = counted._replace(has_probabilities=False)
    return Survey(frame, n_rows, labels, _segments(source, found), left_out, used, scored)


def survey_for_loading(source: Source) -> Survey:
    """Where the segments are too many to count: it checks the rows as a whole, and names them."""
    whole = copy(source)
    whole.segment_roles, whole.segment_keys = [], {}
    found, names = survey(whole), [SEGMENT, *source.segment_roles]
    frame = found.frame.with_columns(_segment_key(source).alias(SEGMENT))
    distinct = zip(*source.rows(frame.select(names).unique()), strict=True)
    return found._replace(
        frame=frame, segments=_segments(source, dict(zip(names, distinct, strict=True)))
    )


def _too_many_segments(source: Source) -> Exception:
    titles = (source.columns[role].title for role in source.segment_roles)
    return refusals.too_many_segments(titles, MAX_LISTED)


def _counted(
    found: Totals, frame: Frame, role: str, sums: dict[str, nw.Expr], rows: str
) -> Counted:
    lows, highs = found[f"low_{rows}_{role}"], found[f"high_{rows}_{role}"]
    return Counted(
        frame,
        role,
        sums,
        [int(size) for size in found[rows]],
        (_extreme(min, lows), _extreme(max, highs)),
        any(a is not None and 0 <= a <= b <= 1 for a, b in zip(lows, highs, strict=True)),
    )


def _segments(source: Source, found: Totals) -> dict[str, Values]:
    return dict(zip(found.get(SEGMENT, ()), _decoded(source, found), strict=True))


def _decoded(source: Source, found: Totals) -> Iterable[Values]:
    by_column = (
        [None if value is None else keyed.key(value) for value in found.get(role, ())]
        for role, keyed in source.segment_keys.items()
    )
    return zip(*by_column, strict=True)


def _left_out(found: Totals) -> dict[str, LeftOut]:
    """By segment; under "" if there are none."""
    keys = found.get(SEGMENT, [""] * len(found[LABEL]))
    parts: dict[str, list[list[int]]] = {key: [] for key in keys}
    for key, *counts in zip(keys, *(found[reason] for reason in LeftOut._fields), strict=True):
        parts[key].append(counts)
    return {key: LeftOut.total(some) for key, some in parts.items()}


def _extreme(pick: Callable[..., Any], values: Iterable[Any]) -> Any:
    return pick((value for value in values if value is not None), default=None)


def _number_key(source: Source, found: Totals) -> tuple[nw.Expr, list[int]] | None:
    """One column of small whole numbers is its own key, and groups twice as fast as text."""
    role, *others = source.segment_roles
    given = [value for value in found[role] if value is not None]
    if (
        others
        or not source.frame.collect_schema()[role].is_integer()
        or max(map(abs, given), default=0) >= _NO_NUMBER
    ):
        return None
    key = nw.col(role).cast(nw.Int64).fill_null(_NO_NUMBER)
    return key, [_NO_NUMBER if value is None else value for value in found[role]]


def _segment_key(source: Source) -> nw.Expr:
    """Text, which every engine returns alike. Lengths keep the columns apart, and null too."""
    parts = [
        nw.concat_str(written.str.len_chars().cast(nw.String), nw.lit(":"), written).fill_null("-")
        for written in (nw.col(role).cast(nw.String) for role in source.segment_roles)
    ]
    return nw.concat_str(parts)


def _is_scored(source: Source, role: str) -> nw.Expr:
    has_score = ~nw.col(role).is_null()
    return has_score if source.weight is None else has_score & (source.weight.fill_null(0.0) > 0)


def _has_fraction(values: nw.Expr) -> nw.Expr:
    bounded = values.clip(0.0, 2.0**53)  # Spark's floor is a 64-bit integer
    return bounded.floor() < bounded


def _may_omit(source: Source) -> bool:
    return source.request.nan_policy == "omit" or source.request.awaits_labels


def _rows_by_reason(source: Source) -> tuple[dict[str, nw.Expr], nw.Expr | None]:
    """What to add up for the rows kept and left out, and which are kept if not all.

    Where a missing value will be refused anyway, the engine is spared looking for its row.
    """
    repeats = nw.col("counts").fill_null(1.0) if "counts" in source.columns else nw.lit(1.0)
    if not _may_omit(source) and source.weight is None:
        return {}, None
    kept, omitted = source.counted(~source.incomplete()), source.counted(source.incomplete())
    return {
        "kept": kept.cast(nw.Int64),
        "unlabelled": nw.when(omitted & ~source.incomplete(LABEL)).then(repeats),
        "incomplete": nw.when(omitted & source.incomplete(LABEL)).then(repeats),
        "weightless": nw.when(~(kept | omitted)).then(repeats),
    }, kept


def _totals(source: Source, keys: list[str]) -> Totals:
    """Columns with an item for each label and segment."""
    added, kept = _rows_by_reason(source)
    highest: dict[str, nw.Expr] = {}
    lowest: dict[str, nw.Expr] = {}
    for role, column in source.columns.items():
        if not column.is_segment:
            added[f"missing_{role}"] = source.counted(nw.col(role).is_null()).cast(nw.Int64)
        if column.rule:
            highest[f"wrong_{role}"] = nw.when(
                column.rule.broken_by(nw.col(role), _has_fraction)
            ).then(role)
        elif column.is_number or column.is_feature:
            subsets = {"kept": kept}
            if source.segment_roles and _may_omit(source):
                subsets[f"scored_{role}"] = _is_scored(source, role)
                added[f"scored_{role}"] = _is_scored(source, role).cast(nw.Int64)
            for name, is_in in subsets.items():
                scores = nw.col(role) if is_in is None else nw.when(is_in).then(role)
                lowest[f"low_{name}_{role}"] = highest[f"high_{name}_{role}"] = scores
    if "sample_weight" in source.columns:
        highest["heaviest"] = nw.col("sample_weight")
    totals = source.frame.select(*keys, **added, **highest, **lowest).group_by(keys)
    frame = totals.agg(
        nw.len().alias("n_rows"),
        nw.col(*added).sum(),
        nw.col(*highest).max(),
        nw.col(*lowest).min(),
    )
    if source.segment_roles:
        frame = frame.with_columns(_segment_key(source).alias(SEGMENT))
    # Dates as text are grouped by their days here, and into periods later.
    most = _MOST_GROUPS * (_DAYS_PER_PERIOD if source.request.every else 1)
    rows = source.rows(frame.head(most + 1))
    if source.request.every and len(rows) > most:
        raise _too_many_segments(source)
    if not rows:
        raise refusals.no_rows()
    found: Totals = dict(zip(frame.collect_schema(), zip(*rows, strict=True), strict=True))
    return {"kept": found["n_rows"], **dict.fromkeys(LeftOut._fields, [0] * len(rows))} | found


def _check_keys(source: Source, found: Totals, *, is_all: bool) -> Labels:
    keys = (found.get(role, ()) for role in source.segment_roles)
    if is_past_limit(_decoded(source, found) if source.request.every else zip(*keys, strict=True)):
        raise _too_many_segments(source)
    seen = sorted(set(found.get(LABEL, ())) - {None})
    if not seen or (len(seen) <= 2 and not is_all):
        return Labels(None, None)
    numeric = isinstance(seen[0], int | float)
    column = np.array(seen) if numeric else Categories(np.arange(len(seen)), seen)
    return outcomes(column, source.request.pos_label).labels


def _check_values(source: Source, found: Totals, positive: Any) -> None:
    for role, column in source.columns.items():
        if column.rule and (value := _extreme(max, found[f"wrong_{role}"])) is not None:
            where = source.where(nw.col(role) == value)
            raise refusals.bad_values(column.title, column.rule.words, value, where)
    by_group = list(zip(found[LABEL], found.get("heaviest", ()), strict=False))
    rules.check_heaviest(
        _extreme(max, (weight for label, weight in by_group if (label == positive) is wanted)) or 0
        for wanted in (True, False)
    )
    for role, column in source.columns.items():
        n_missing = int(sum(found.get(f"missing_{role}", ())))
        is_awaited = role == LABEL and source.request.awaits_labels
        if n_missing and source.request.nan_policy == "raise" and not is_awaited:
            where = source.where(source.counted(nw.col(role).is_null()))
            raise refusals.missing_values(column.title, n_missing, where)
