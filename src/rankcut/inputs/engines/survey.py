"""One pass over an engine's table that makes the checks which rows in memory get."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np

from rankcut.inputs import refusals
from rankcut.inputs.columns import Categories
from rankcut.inputs.engines.source import LABEL, POSITIVE, SEGMENT, Frame, Source
from rankcut.inputs.labels import outcomes
from rankcut.inputs.named import score_roles
from rankcut.inputs.request import MAX_SEGMENTS, Labels

_FIRST_ROWS = 2 * MAX_SEGMENTS
_MOST_GROUPS = 3 * (MAX_SEGMENTS + 1)
_KEY = "segment_key"


class Survey(NamedTuple):
    """The rows to evaluate, and what is known about them.

    In ``frame`` a segment is text, which ``segments`` maps to its value. ``sizes`` holds the
    rows of each class in each segment, and ``ranges`` each score's lowest and highest value.
    ``with_probabilities`` names the scores that may lie between 0 and 1 in some segment.
    """

    frame: Frame
    labels: Labels
    segments: dict[str, Any]
    sizes: list[int]
    ranges: dict[str, tuple[Any, Any]]
    with_probabilities: set[str]
    n_omitted: int


def survey(source: Source) -> Survey:
    keys = [role for role in (LABEL, SEGMENT) if role in source.columns]
    # An identifier shows in the first rows, which saves grouping a whole table by it.
    first = source.rows(source.frame.select(keys).head(_FIRST_ROWS))
    _check_keys(source, dict(zip(keys, zip(*first, strict=True), strict=False)), is_all=False)
    found = _totals(source, keys)
    labels = _check_keys(source, found, is_all=True)
    _check_values(source, found)
    sizes = Counter[Any]()
    for *key, size in zip(*(found[name] for name in (*keys, "kept")), strict=True):
        sizes[tuple(key)] += int(size)
    if not sizes.total():
        raise refusals.no_rows()
    ranges, with_probabilities = {}, set()
    for role in score_roles(source.request).values():
        lows, highs = found[f"low_{role}"], found[f"high_{role}"]
        ranges[role] = _extreme(min, lows), _extreme(max, highs)
        if any(a is not None and 0 <= a <= b <= 1 for a, b in zip(lows, highs, strict=True)):
            with_probabilities.add(role)
    segments = dict(zip(found.get(_KEY, ()), found.get(SEGMENT, ()), strict=True))
    frame = source.frame
    if sizes.total() < sum(found["n_rows"]):
        frame = frame.filter(source.counted(~source.incomplete))
    frame = _with_keys(frame, labels, labels.positive in found[LABEL])
    n_omitted = int(sum(found["omitted"]))
    return Survey(frame, labels, segments, [*sizes.values()], ranges, with_probabilities, n_omitted)


def _extreme(pick: Callable[..., Any], values: Iterable[Any]) -> Any:
    return pick((value for value in values if value is not None), default=None)


def _segment_key() -> nw.Expr:
    """Text, which every engine returns alike. The prefix keeps null apart from any value."""
    return nw.concat_str(nw.lit("="), nw.col(SEGMENT).cast(nw.String)).fill_null("")


def _breaks(role: str, rule: str) -> nw.Expr:
    values = nw.col(role)
    wrong = values.abs() == math.inf
    if rule != refusals.PAYOFF_RULE:
        wrong |= values < 0
    if rule == refusals.COUNT_RULE:
        bounded = values.clip(0.0, 2.0**53)  # Spark's floor is a 64-bit integer
        wrong |= bounded.floor() < bounded
    return wrong


def _totals(source: Source, keys: list[str]) -> dict[str, Sequence[Any]]:
    """Columns with an item for each label and segment."""
    kept, omitted = source.counted(~source.incomplete), source.counted(source.incomplete)
    repeats = nw.col("counts").fill_null(1.0) if "counts" in source.columns else nw.lit(1.0)
    added = {"kept": kept.cast(nw.Int64), "omitted": nw.when(omitted).then(repeats)}
    highest, lowest = {}, {}
    for role, column in source.columns.items():
        if role != SEGMENT:
            added[f"missing_{role}"] = source.counted(nw.col(role).is_null()).cast(nw.Int64)
        if column.rule:
            highest[f"wrong_{role}"] = nw.when(_breaks(role, column.rule)).then(role)
        elif column.is_number:
            lowest[f"low_{role}"] = highest[f"high_{role}"] = nw.when(kept).then(role)
    totals = source.frame.select(*keys, **added, **highest, **lowest).group_by(keys)
    frame = totals.agg(
        nw.len().alias("n_rows"),
        nw.col(*added).sum(),
        nw.col(*highest).max(),
        nw.col(*lowest).min(),
    )
    if SEGMENT in keys:
        frame = frame.with_columns(_segment_key().alias(_KEY))
    rows = source.rows(frame.head(_MOST_GROUPS + 1))
    if not rows:
        raise refusals.no_rows()
    return dict(zip(frame.collect_schema(), zip(*rows, strict=True), strict=True))


def _check_keys(source: Source, found: dict[str, Sequence[Any]], *, is_all: bool) -> Labels:
    if len(set(found.get(SEGMENT, ())) - {None}) > MAX_SEGMENTS:
        raise refusals.too_many_segments(source.columns[SEGMENT].title)
    seen = sorted(set(found.get(LABEL, ())) - {None})
    if not seen or (len(seen) <= 2 and not is_all):
        return Labels(None, None)
    numeric = isinstance(seen[0], int | float)
    column = np.array(seen) if numeric else Categories(np.arange(len(seen)), seen)
    return outcomes(column, source.request.pos_label).labels


def _check_values(source: Source, found: dict[str, Sequence[Any]]) -> None:
    for role, column in source.columns.items():
        if column.rule and (value := _extreme(max, found[f"wrong_{role}"])) is not None:
            where = source.where(nw.col(role) == value)
            raise refusals.bad_values(column.title, column.rule, value, where)
    for role, column in source.columns.items():
        n_missing = int(sum(found.get(f"missing_{role}", ())))
        if n_missing and source.request.nan_policy == "raise":
            where = source.where(source.counted(nw.col(role).is_null()))
            raise refusals.missing_values(column.title, n_missing, where)


def _with_keys(frame: Frame, labels: Labels, has_positives: bool) -> Frame:
    label, has_segments = nw.col(LABEL), SEGMENT in frame.collect_schema()
    is_positive = label == nw.lit(labels.positive) if has_positives else label.is_null()
    frame = frame.with_columns(is_positive.alias(POSITIVE))
    return frame.with_columns(_segment_key().alias(SEGMENT)) if has_segments else frame
