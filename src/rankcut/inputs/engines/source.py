"""A request's columns inside an engine, as narwhals expressions."""

from collections.abc import Sequence
from typing import Any

import narwhals.stable.v2 as nw

from rankcut.core.scores import COUNT, IF_FLAGGED, IF_PASSED, SQUARED, WEIGHT
from rankcut.inputs.engines.backends import Backend
from rankcut.inputs.named import named_columns, wrong_type
from rankcut.inputs.request import Request
from rankcut.results import Array

Frame = nw.LazyFrame[Any]

LABEL = "label"
SEGMENT = "segment"
POSITIVE = "positive"


class Source:
    """The columns of ``table``, which are named by role, with null for whatever is missing."""

    def __init__(self, request: Request, backend: Backend, table: Any) -> None:
        self.request = request
        self.backend = backend
        self.columns = named_columns(request)
        frame: Frame = nw.from_native(table)
        self.frame = frame.select(
            self._typed(role, dtype).alias(role) for role, dtype in frame.collect_schema().items()
        )

    def _typed(self, role: str, dtype: Any) -> nw.Expr:
        column, values = self.columns[role], nw.col(role)
        if dtype.is_decimal():  # a direct cast may miss the nearest double
            return values.cast(nw.String).cast(nw.Float64)
        if dtype.is_float():
            values = values.fill_nan(None)
            if role == SEGMENT:  # as text, -0.0 would differ from 0.0
                values = nw.when(values == 0).then(values.abs()).otherwise(values)
        if not column.is_number:
            if dtype.is_nested():
                raise wrong_type(column, dtype)
            return values.cast(nw.String) if dtype in (nw.Categorical, nw.Enum) else values
        if not (dtype.is_numeric() or dtype == nw.Boolean):
            raise wrong_type(column, dtype)
        keeps_type = column.rule is None and dtype in (nw.Float32, nw.Int64, nw.UInt64)
        return values if keeps_type else values.cast(nw.Float64)

    def rows(self, frame: Frame) -> Sequence[Sequence[Any]]:
        return self.backend.rows(frame.to_native())

    def arrays(self, frame: Frame) -> dict[str, Array]:
        return self.backend.arrays(frame.to_native())

    def thin(self, frame: Frame, one_in: int) -> Frame:
        return nw.from_native(self.backend.thin(frame.to_native(), one_in))  # type: ignore[no-any-return]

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

    @property
    def incomplete(self) -> nw.Expr:
        needed = (nw.col(role).is_null() for role in self.columns if role != SEGMENT)
        return nw.any_horizontal(needed, ignore_nulls=True)

    def sums(self) -> dict[str, nw.Expr]:
        """What to add up over each group, named as in `rankcut.core.scores`."""
        sums = {WEIGHT: self.weighted(nw.lit(1.0))} if "sample_weight" in self.columns else {}
        if self.request.payoff is not None:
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
