"""Check per-row arguments that sit in memory, and line them up."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from rankcut.core.scale import ScoreScale
from rankcut.core.scores import COUNT, IF_FLAGGED, IF_PASSED, WEIGHT
from rankcut.core.sorting import gather
from rankcut.errors import InputError
from rankcut.inputs import columns, features, periods, refusals, rules
from rankcut.inputs.labels import outcomes
from rankcut.inputs.meaning import grade_positions, negated, refuse_probabilities, with_own_order
from rankcut.inputs.request import Labels, LeftOut, Payoff, Request
from rankcut.inputs.segments import SegmentCodes, crossed
from rankcut.inputs.tensors import on_host
from rankcut.support.results import Array
from rankcut.support.threads import each


class Rows(NamedTuple):
    """Clean columns of equal length, which may still be views of the user's own.

    ``kept`` holds their positions in the input, or None when no row was dropped. ``dropped`` is
    for segments, each of which accounts for its own rows. ``scores`` are levels of ``scales``.
    """

    is_positive: Array
    scores: dict[str, Array]
    sums: dict[str, Array]
    clusters: Array | None
    by: SegmentCodes | None
    labels: Labels
    kept: Array | None = None
    left_out: LeftOut = LeftOut()
    dropped: "Dropped | None" = None
    scales: Mapping[str, ScoreScale] = {}
    is_drift: bool = False
    features: Mapping[str, tuple[Array, ScoreScale]] = {}  # of every row given, dropped or not

    def take(self, positions: Array) -> "Rows":
        return self._replace(
            is_positive=gather(self.is_positive, positions),
            scores={name: gather(values, positions) for name, values in self.scores.items()},
            sums={name: gather(values, positions) for name, values in self.sums.items()},
            clusters=None if self.clusters is None else gather(self.clusters, positions),
            by=self.by and self.by._replace(codes=self.by.codes.take(positions)),
            kept=positions if self.kept is None else self.kept.take(positions),
        )


class Dropped(NamedTuple):
    """The rows that are left out, as they came.

    ``reasons`` holds each one's field of `LeftOut`. ``is_scored`` marks, by model, those that
    have a score and a weight all the same.
    """

    rows: Rows
    reasons: Array
    is_scored: dict[str, Array]

    @property
    def is_omitted(self) -> Array:
        return self.reasons != LeftOut._fields.index("weightless")  # type: ignore[no-any-return]

    def counted(self, positions: Array | slice = slice(None)) -> LeftOut:
        counts = self.rows.sums.get(COUNT)
        repeats = None if counts is None else np.nan_to_num(counts[positions], nan=1)
        return LeftOut.total(
            [np.bincount(self.reasons[positions], repeats, len(LeftOut._fields)).tolist()]
        )


def position(index: int) -> str:
    return f"position {index:,}"


class ColumnReader:
    """Fetches columns one by one, holding each to the length and index of those before."""

    def __init__(self, data: Any, locate: Callable[[int], str] = position) -> None:
        self._data = data
        self._locate = locate
        self._first: tuple[str, int] | None = None
        self._indexed: tuple[str, Any] | None = None
        self.missing: dict[str, Array] = {}

    def column(self, argument: Any, name: str) -> tuple[Any, str]:
        """The column and what to call it in a message."""
        if isinstance(argument, str):
            if self._data is None:
                raise InputError(f"{name} is the text {argument!r}. To name a column, pass data=.")
            argument, name = columns.column_of(self._data, argument), f"Column {argument!r}"
        if type(argument) is not np.ndarray and columns.is_pandas(argument):
            self._check_index(argument.index, name)
        column = columns.one_dimensional(argument, name)
        size = columns.length(column)
        first, expected = self._first = self._first or (name, size)
        if size != expected:
            raise InputError(f"{name} has {size:,} rows, but {first} has {expected:,}.")
        if not size:
            raise refusals.no_rows()
        return column, name

    def _check_index(self, index: Any, name: str) -> None:
        first, expected = self._indexed = self._indexed or (name, index)
        if len(index) == len(expected) and not index.equals(expected):
            raise InputError(
                f"{name} and {first} have different pandas indexes, so their rows may not match. "
                "Align them with .reindex(), or pass .to_numpy() to match by position."
            )

    def numbers(self, argument: Any, role: str) -> tuple[Array, str]:
        column, name = self.column(argument, role)
        values, missing = columns.numbers(column, name)
        if missing is not None:
            self.missing[name] = missing
        return values, name

    def scores(self, argument: Any, role: str, scale: ScoreScale) -> tuple[Array, str, ScoreScale]:
        """Numbers in the user's direction, and the scale with any grades that the column has."""
        if scale.is_logit and (pair := _two_columns(argument)):
            first, second = (self.numbers(one, role)[0] for one in pair)
            refuse_probabilities([first, second])
            with np.errstate(invalid="ignore"):
                return *self.numbers(second - first, role), scale
        column, name = self.column(argument, role)
        scale = with_own_order(scale, (given := columns.ordered(column)) and given.values)
        if scale.grades is None:
            values, missing = columns.numbers(column, name)
        else:
            codes, found = columns.categories(column)
            values = np.array([*grade_positions(found, scale.grades, name), np.nan]).take(codes)
            missing = codes < 0 if codes.min() < 0 else None
        if missing is not None:
            self.missing[name] = missing
        return values, name, scale

    def amounts(self, argument: Any, role: str, rule: rules.Rule) -> Array:
        """Float64 numbers that obey a rule."""
        values, name = self.numbers(argument, role)
        if values.dtype.kind != "f" and name in self.missing:
            values = np.where(self.missing[name], np.nan, values)
        values = values.astype(np.float64, copy=False)
        if not rule.is_whole and values.min() > rule.lowest and values.max() < np.inf:
            return values
        wrong = rule.broken_by(values, lambda some: np.floor(some) < some)
        if wrong.any():
            first = int(wrong.argmax())
            raise refusals.bad_values(name, rule.words, values[first], self._locate(first))
        return values

    def incomplete(self, counted: Array | None, nan_policy: str, *spared: str) -> Array:
        """Which rows lack a value, among the ``counted`` (None for all); refused by default."""
        masks = {n: m if counted is None else m & counted for n, m in self.missing.items()}
        for name, mask in masks.items():
            if nan_policy == "raise" and name not in spared and mask.any():
                where = self._locate(int(mask.argmax()))
                raise refusals.missing_values(name, int(mask.sum()), where)
        return np.logical_or.reduce(list(masks.values()))  # type: ignore[no-any-return]


def _two_columns(argument: Any) -> tuple[Any, Any] | None:
    """The two classes' logits, if that is what this holds."""
    if columns.is_table(argument):
        names = columns.names_of(argument)
        return (argument[names[0]], argument[names[1]]) if len(names) == 2 else None
    argument = on_host(argument)
    if isinstance(argument, list | tuple) and argument and np.ndim(argument[0]) == 1:
        argument = np.array(argument, float)
    is_pair = tuple(getattr(argument, "shape", ()))[1:] == (2,)
    return (np.asarray(argument)[:, 0], np.asarray(argument)[:, 1]) if is_pair else None


def read_rows(request: Request, locate: Callable[[int], str] = position) -> Rows:
    """Check every column of an in-memory request. ``locate`` words a row's position."""
    reader = ColumnReader(request.data, locate)
    label, unlabelled, labels = "", None, Labels(None, None)
    if not request.is_drift:
        column, label = reader.column(request.label, "y_true")
        is_positive, unlabelled, labels = outcomes(column, request.pos_label)
    if unlabelled is not None:
        reader.missing[label] = unlabelled
    scores, unscored, scales = _scores(reader, request)
    if request.is_drift:
        is_positive = np.zeros(len(next(iter(scores.values()))), bool)
    sums = _weights(reader, request, is_positive)
    weight = sums.get(WEIGHT, sums.get(COUNT))
    if request.payoff is not None:
        sums |= _money(reader, request.payoff, is_positive, weight)
    clusters = None if request.cluster is None else _clusters(reader, request.cluster)
    by = None if request.by is None else _segments(reader, request, request.by)
    rows = Rows(
        is_positive, scores, sums, clusters, by, labels, scales=scales, is_drift=request.is_drift
    )
    if request.features:
        read = (reader.column(one, f"The feature {n!r}") for n, one in request.features.items())
        found = each(lambda pair: features.as_scores(*pair), list(read), len(is_positive))
        rows = rows._replace(features=dict(zip(request.features, found, strict=True)))

    keep = None if weight is None or weight.min() > 0 else weight != 0
    if reader.missing:
        complete = ~reader.incomplete(keep, request.nan_policy, *[label] * request.awaits_labels)
        keep = complete if keep is None else keep & complete
    if keep is None:
        return rows
    if not keep.any():
        raise refusals.no_rows()
    if unlabelled is not None:
        others = (mask for name, mask in reader.missing.items() if name != label)
        unlabelled = unlabelled & ~np.logical_or.reduce([*others, np.zeros_like(unlabelled)])
    dropped = _dropped(rows.take(np.flatnonzero(~keep)), unlabelled, unscored)
    return rows.take(np.flatnonzero(keep))._replace(
        left_out=dropped.counted(), dropped=None if by is None else dropped
    )


def _scores(
    reader: ColumnReader, request: Request
) -> tuple[dict[str, Array], dict[str, Array | None], dict[str, ScoreScale]]:
    """By model: its levels, which rows have none, and its scale."""
    scores, unscored, scales = {}, dict[str, Array | None].fromkeys(request.scores), {}
    for model, values in request.scores.items():
        if request.is_drift:
            scores[model], scales[model] = features.as_scores(*reader.column(values, repr(model)))
            continue
        role = f"The score {model!r}" if len(request.scores) > 1 else "y_score"
        found, name, scales[model] = reader.scores(values, role, request.scales[model])
        scores[model] = negated(found, name) if scales[model].is_lower else found
        unscored[model] = reader.missing.get(name)
    return scores, unscored, scales


def _dropped(rows: Rows, unlabelled: Array | None, unscored: Mapping[str, Array | None]) -> Dropped:
    def among_these(mask: Array | None) -> Array:
        return np.zeros(len(rows.is_positive), bool) if mask is None else mask[rows.kept]

    weight = rows.sums.get(WEIGHT, rows.sums.get(COUNT, np.ones(len(rows.is_positive))))
    reasons = np.select([weight == 0, among_these(unlabelled)], [2, 0], 1)
    return Dropped(
        rows, reasons, {m: (weight > 0) & ~among_these(mask) for m, mask in unscored.items()}
    )


def _weights(reader: ColumnReader, request: Request, is_positive: Array) -> dict[str, Array]:
    sums = {}
    if request.counts is not None:
        sums[COUNT] = reader.amounts(request.counts, "counts", rules.COUNTS)
    if request.sample_weight is not None:
        weight = reader.amounts(request.sample_weight, "sample_weight", rules.WEIGHTS)
        if not (weight.min() >= rules.LIGHTEST and weight.max() <= 1 / rules.LIGHTEST):
            classes = is_positive, ~is_positive
            rules.check_heaviest(np.fmax.reduce(weight, where=own, initial=0) for own in classes)
        sums[WEIGHT] = weight * sums[COUNT] if sums else weight
    return sums


def _money(
    reader: ColumnReader, payoff: Payoff, is_positive: Array, weight: Array | None
) -> dict[str, Array]:
    earned = {
        outcome: factor
        if values is None
        else factor * reader.amounts(values, f"The payoff {outcome}", rules.PAYOFFS)
        for outcome, (factor, values) in payoff.terms().items()
    }
    money = {
        IF_FLAGGED: np.where(is_positive, earned["tp"], earned["fp"]),
        IF_PASSED: np.where(is_positive, earned["fn"], earned["tn"]),
    }
    return money if weight is None else {name: values * weight for name, values in money.items()}


def _clusters(reader: ColumnReader, argument: Any) -> Array:
    column, name = reader.column(argument, "cluster")
    codes = columns.categories(column).codes
    if codes.min() < 0:
        reader.missing[name] = codes < 0
    return codes


def _segments(reader: ColumnReader, request: Request, by: Mapping[str, Any]) -> SegmentCodes:
    read = (reader.column(one, f"by ({name})" if len(by) > 1 else "by") for name, one in by.items())
    by_title = {title: column for column, title in read}
    if every := request.every:
        dated, found = periods.first_dated(
            by_title, lambda one: periods.in_periods(by_title[one], every, request.date_order, one)
        )
        by_title[dated] = found
    coded = {title: columns.categories(column) for title, column in by_title.items()}
    return crossed(coded, request.date_order, request.most_segments)
