"""A request's columns inside an engine, as narwhals expressions."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import narwhals.stable.v2 as nw

from rankcut.core.scale import ScoreScale
from rankcut.core.scores import COUNT, IF_FLAGGED, IF_PASSED, SQUARED, WEIGHT
from rankcut.inputs.columns import not_single
from rankcut.inputs.engines import periods
from rankcut.inputs.engines.backends import Backend
from rankcut.inputs.features import (
    GAP,
    ISO_DATE,
    LOWEST,
    MOST_CATEGORIES,
    DateScale,
    categories_scale,
)
from rankcut.inputs.meaning import MAX_GRADES, grade_positions, too_large_to_negate, with_own_order
from rankcut.inputs.named import named_columns, score_roles, segment_roles, wrong_type
from rankcut.inputs.periods import first_dated
from rankcut.inputs.request import Request
from rankcut.inputs.segments import SegmentKeys
from rankcut.support.results import Array

Frame = nw.LazyFrame[Any]

LABEL = "label"
SEGMENT = "segment"
POSITIVE = "positive"


class Source:
    """The columns of ``table``, which are named by role, with null for whatever is missing.

    The scores are levels of ``scales``.
    """

    def __init__(self, request: Request, backend: Backend, table: Any) -> None:
        self.request = request
        self.backend = backend
        self.columns = named_columns(request)
        self.segment_roles = segment_roles(self.columns)
        frame: Frame = nw.from_native(table)
        self._given = frame
        schema = frame.collect_schema()
        self.scales, values = dict[str, ScoreScale](), dict[str, nw.Expr]()
        for model, role in score_roles(request).items():
            if request.is_drift:
                values[role], self.scales[model] = self._feature(role, schema[role])
            else:
                order = getattr(schema[role], "categories", None)
                self.scales[model] = with_own_order(request.scales[model], order)
                values[role] = self._levels(role, schema[role], self.scales[model])
        values |= {role: self._typed(role, t) for role, t in schema.items() if role not in values}
        self.segment_keys = {role: self._keys(schema[role]) for role in self.segment_roles}
        if request.every:
            dated, found = first_dated(
                self.segment_roles,
                lambda r: periods.reduced(
                    r, schema[r], self.columns[r].title, request, self._distinct
                ),
            )
            values[dated], self.segment_keys[dated] = found
        self.frame = frame.select(**values)
        if request.is_drift:
            self.frame = self.frame.with_columns(nw.lit(False).alias(LABEL))

    def _distinct(self, values: nw.Expr, most: int) -> list[Any]:
        found = self._given.select(value=values).drop_nulls().unique().head(most)
        return [value for (value,) in self.rows(found)]

    def _feature(self, role: str, dtype: Any) -> tuple[nw.Expr, ScoreScale]:
        """As `rankcut.inputs.features.as_scores`."""
        title = self.columns[role].title
        if dtype.is_nested():
            raise not_single(title, dtype)
        if dtype.is_numeric() or dtype == nw.Boolean:
            numbers = nw.col(role).cast(nw.Float64).fill_nan(None)
            kept = nw.when(numbers < LOWEST).then(LOWEST).otherwise(numbers)
            return kept.fill_null(GAP), ScoreScale()
        if dtype in (nw.Date, nw.Datetime):
            times = nw.col(role).dt
            return periods.days_of(times.year(), times.month(), times.day()).fill_null(
                GAP
            ), DateScale()
        words = nw.col(role).cast(nw.String).str.strip_chars().fill_null("")
        given = self._given.select(word=words).filter(nw.col("word") != "")
        if not self.rows(given.filter(~nw.col("word").str.contains(ISO_DATE)).head(1)):
            written = nw.when(words != "").then(words).str
            fields = (written.slice(*at) for at in ((0, 4), (5, 2), (8, 2)))
            return periods.days_of(*fields).fill_null(GAP), DateScale()
        counts = given.group_by("word").agg(n=nw.len()).sort("n", "word", descending=[True, False])
        found = [(word, n) for word, n in self.rows(counts.head(MOST_CATEGORIES))]
        scale = categories_scale(found, self.rows(given.select(nw.len()))[0][0], title)
        *names, _ = scale.grades or ()
        places = [GAP, *map(float, range(len(names)))]
        rest = nw.lit(float(len(names)))
        return words.replace_strict(
            ["", *names], places, default=rest, return_dtype=nw.Float64
        ), scale

    def _levels(self, role: str, dtype: Any, scale: ScoreScale) -> nw.Expr:
        values = (
            self._graded(role, dtype, scale.grades) if scale.grades else self._typed(role, dtype)
        )
        if not scale.is_lower:
            return values
        if not scale.grades and dtype in (nw.Int64, nw.UInt64, nw.Int128, nw.UInt128):
            [(low, high)] = self.rows(self._given.select(low=values.min(), high=values.max()))
            if low is not None and max(-low, high) >= 2**63:
                raise too_large_to_negate(self.columns[role].title)
            values = values.cast(nw.Int64)
        return values * -1

    def _graded(self, role: str, dtype: Any, grades: Sequence[str]) -> nw.Expr:
        values = nw.col(role).fill_nan(None) if dtype.is_float() else nw.col(role)
        distinct = self._given.select(grade=values).drop_nulls().unique().head(4 * MAX_GRADES)
        found = self.rows(distinct.with_columns(written=nw.col("grade").cast(nw.String)))
        places = grade_positions((grade for grade, _ in found), grades, self.columns[role].title)
        if not found:
            return nw.lit(None, nw.Float64)
        spellings = [written for _, written in found]
        return values.cast(nw.String).replace_strict(
            spellings, places, default=nw.lit(None, nw.Float64), return_dtype=nw.Float64
        )

    def _typed(self, role: str, dtype: Any) -> nw.Expr:
        column, values = self.columns[role], nw.col(role)
        if dtype.is_nested():
            raise not_single(column.title, dtype)
        if (
            dtype.is_decimal() and not column.is_segment
        ):  # a direct cast may miss the nearest double
            return values.cast(nw.String).cast(nw.Float64)
        if dtype.is_float():
            values = values.fill_nan(None)
            if column.is_segment:  # as text, -0.0 would differ from 0.0
                values = nw.when(values == 0).then(values.abs()).otherwise(values)
        if not column.is_number:
            if dtype == nw.Duration and not self.backend.writes_durations:
                return values.cast(nw.Int64)
            as_text = dtype in (nw.Categorical, nw.Enum, nw.Datetime)
            return values.cast(nw.String) if as_text else values
        if not (dtype.is_numeric() or dtype == nw.Boolean):
            raise wrong_type(column, dtype)
        if column.rule is None and dtype in (nw.Int128, nw.UInt128):
            return values.cast(self._narrowest(role))
        keeps_type = column.rule is None and dtype in (nw.Float32, nw.Int64, nw.UInt64)
        return values if keeps_type else values.cast(nw.Float64)

    def _narrowest(self, role: str) -> Any:
        """A type that NumPy has, for integers of 128 bits."""
        ends = self._given.select(low=nw.col(role).min(), high=nw.col(role).max())
        [(low, high)] = self.rows(ends)
        for dtype, least in ((nw.Int64, -(2**63)), (nw.UInt64, 0)):
            if low is None or least <= low <= high < least + 2**64:
                return dtype
        return nw.Float64

    def _keys(self, dtype: Any) -> SegmentKeys:
        if dtype == nw.Enum:
            return SegmentKeys(order=dtype.categories)
        if dtype == nw.Datetime:
            return SegmentKeys(partial(_timestamp, dtype.time_zone))
        if dtype == nw.Duration and not self.backend.writes_durations:
            import pandas as pd

            return SegmentKeys(partial(pd.Timedelta, unit=dtype.time_unit))
        return SegmentKeys()

    def rows(self, frame: Frame) -> Sequence[Sequence[Any]]:
        return self.backend.rows(frame.to_native())

    def arrays(self, frame: Frame) -> dict[str, Array]:
        return self.backend.arrays(frame.to_native())

    def natively(self, step: Callable[..., Any], frame: Frame, *arguments: Any) -> Frame:
        """Apply one of the backend's methods."""
        return nw.from_native(step(frame.to_native(), *arguments))  # type: ignore[no-any-return]

    def where(self, condition: nw.Expr) -> str:
        """The first row that meets a condition, in words. An engine's rows have no order."""
        return ""

    @property
    def weight(self) -> nw.Expr | None:
        """Each row's weight with its count; None where all are 1."""
        factors = [nw.col(role) for role in ("counts", "sample_weight") if role in self.columns]
        return factors[0] * factors[1] if len(factors) > 1 else next(iter(factors), None)

    def weighted(self, values: nw.Expr) -> nw.Expr:
        return values if self.weight is None else values * self.weight

    def counted(self, condition: nw.Expr) -> nw.Expr:
        """The condition, among the rows that a weight of zero has not dropped."""
        if self.weight is None:
            return condition
        return condition & (self.weight.is_null() | (self.weight != 0))

    def incomplete(self, *spared: str) -> nw.Expr:
        """Whether a row lacks a value, in any role but those ``spared``."""
        needed = (r for r, c in self.columns.items() if not c.is_segment and r not in spared)
        return nw.any_horizontal((nw.col(role).is_null() for role in needed), ignore_nulls=True)

    def sums(self, *, money: bool = True) -> dict[str, nw.Expr]:
        """What to add up over each group, named as in `rankcut.core.scores`."""
        sums = {WEIGHT: self.weighted(nw.lit(1.0))} if "sample_weight" in self.columns else {}
        if money and self.request.payoff is not None:
            earned = {
                outcome: nw.lit(factor) if name is None else nw.col(outcome) * factor
                for outcome, (factor, name) in self.request.payoff.terms().items()
            }
            for name, positive, negative in ((IF_FLAGGED, "tp", "fp"), (IF_PASSED, "fn", "tn")):
                either = nw.when(POSITIVE).then(earned[positive]).otherwise(earned[negative])
                sums[name] = self.weighted(either)
        squares = {name + SQUARED: values * values for name, values in sums.items()}
        if "counts" not in self.columns:
            return sums | squares
        counts = nw.col("counts")
        return sums | {name: values / counts for name, values in squares.items()} | {COUNT: counts}


def _timestamp(zone: str | None, written: str) -> Any:
    """Text keeps the nanoseconds, which Python's own times do not."""
    import pandas as pd

    found = pd.Timestamp(written)
    return found.tz_convert(zone) if zone and found.tz else found
