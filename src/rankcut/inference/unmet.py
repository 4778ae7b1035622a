"""The rule of three, for any figure: what it would be with three rows that the sample has not met.

A kind of row that would turn up three times in a sample on average is absent from one sample in
twenty, and then no variance knows of it. Each of several kinds is added in turn, and an interval
goes at least as far as the figure moves. The rule is Hanley and Lippman-Hand's, and letting the
rows be heavy is Fay and Feuer's; the list of kinds is rankcut's own.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from rankcut.core.ranking import Ranking, memoized
from rankcut.core.scores import COUNT, MONEY, SQUARED, WEIGHT, ClassScores
from rankcut.inference import corrections
from rankcut.inference.information import cluster_effects, effective_sizes, has_equal_weights
from rankcut.inference.resample import pooled_at, usual_edges
from rankcut.inference.samplers import Sums, as_resamples
from rankcut.metrics.registry import Metric
from rankcut.support.results import Array

ROWS = 3
_NEAREST = 20  # rows that say what a class weighs at one end of its scores
_RANGES = 0.5 ** np.arange(5)
_MOST_KEPT = 4
# With one class there is no noise to add, so the exact bound on a count of zero replaces mid-p.
_IF_NO_EVENTS = math.log(0.025) / math.log(0.05)


class Kinds(NamedTuple):
    """Every figure meets rows that score like the other class.

    ``easiest`` adds positives with the top score and negatives with the bottom one, and
    ``hardest`` the reverse. With ``money`` the rows carry payoffs, and with ``large_amounts`` some
    carry larger ones than any row met. With ``off_a_tie``, if every score met is the same, those
    ends lie to either side of it.
    """

    easiest: bool = True
    hardest: bool = True
    money: bool = False
    large_amounts: bool = False
    off_a_tie: bool = False


AT_A_CUT = Kinds()


def kinds_for(metric: Metric, ranking: Ranking, *, paired: bool = False) -> Kinds:
    if "cut" in metric.needs:  # whatever the metric, the cut may be chosen by profit
        return Kinds(money=ranking.has_payoff, large_amounts=metric.name == "profit")
    # One heavy row with an extreme score can carry most of a loss.
    is_at_risk = metric.name in ("brier", "log_loss") and not has_equal_weights(ranking)
    off_a_tie = metric.needs_only_order and not paired
    return Kinds(easiest=not paired, hardest=is_at_risk, off_a_tie=off_a_tie)


class _Class(NamedTuple):
    """Totals by score bin, from the end where this class is rare to the end where it belongs."""

    weight: Array
    squares: Array
    rows: Array

    def reversed(self) -> "_Class":
        return _Class(*(column[..., ::-1] for column in self))

    @property
    def first_rows(self) -> Array:
        """Which bins hold its first few rows."""
        return (self.rows > 0) & (self.rows.cumsum(axis=-1) - self.rows < _NEAREST)

    @property
    def first_weight(self) -> Array:
        first = self.first_rows
        return _total(self.squares, first) / _total(self.weight, first)


def _total(values: Array, where: Any = True) -> Array:
    return (values * where).sum(axis=-1, keepdims=True)  # type: ignore[no-any-return]


def _spread_over(part: ClassScores, bins: Array, name: str) -> Array:
    values = part.column(name)
    if len(part) == len(bins):
        return values
    totals = np.zeros((*values.shape[:-1], len(bins)))
    totals[..., bins.searchsorted(part.scores)] = values
    return totals


def _classes(pooled: Ranking) -> list[tuple[_Class, _Class]]:
    """For the positives and then the negatives: that class, and the other in the same order."""
    positive, negative = (
        _Class(*(_spread_over(part, pooled.bins, n) for n in (WEIGHT, WEIGHT + SQUARED, COUNT)))
        for part in pooled.classes
    )
    return [(positive, negative), (negative.reversed(), positive.reversed())]


def _weight_ratio(own: _Class, other: _Class) -> Array:
    """What a row of this class weighs beside one of the other with the same score."""
    if not (own.rows.any() and other.rows.any()):
        return np.ones(1)
    first, bins = own.first_rows, np.arange(own.rows.shape[-1])
    last = (bins * (other.rows > 0)).max(axis=-1, keepdims=True)
    beside = np.minimum.accumulate(np.where(other.rows > 0, bins, last)[..., ::-1], -1)[..., ::-1]
    weight, rows = (np.take_along_axis(some, beside, -1) for some in (other.weight, other.rows))
    return _total(own.weight, first) / _total(own.rows * (weight / rows), first)


@memoized
def weight_ratios(ranking: Ranking) -> tuple[float, float]:
    """For each class, what one of its rows weighs beside a row of the other, at the same score."""
    if not ranking.is_weighted:
        return 1.0, 1.0
    pooled = pooled_at(ranking, usual_edges(ranking))
    positive, negative = (_weight_ratio(*pair).item() for pair in _classes(pooled))
    return positive, negative


def _like_the_other_class(own: _Class, other: _Class, ranking: Ranking) -> Iterator[Array]:
    """One row, spread as the other class is: over all of it, or the part nearest to its own."""
    if not other.rows.any():
        return
    if has_equal_weights(ranking):
        yield other.squares / _total(other.weight)
        return
    beyond = other.weight[..., ::-1].cumsum(axis=-1)[..., ::-1] - other.weight
    ratio, total = _weight_ratio(own, other), _total(other.weight)
    for share in _RANGES:
        inside = beyond < share * total
        yield ratio * other.squares * inside / _total(other.weight, inside)


def _at_an_end(own: _Class, *, hard: bool) -> Array:
    """One row with the most extreme score of all, as heavy as this class's rows at that end."""
    row = np.zeros(own.weight.shape)
    if own.rows.any():
        row[..., [0 if hard else -1]] = (own if hard else own.reversed()).first_weight
    return row


def _leaning(own: _Class) -> Array:
    """One row, of which a cut takes the square root of the share that it takes of the class."""
    shares: Array = np.diff(np.sqrt(own.squares.cumsum() / own.squares.sum()), prepend=0)
    return shares * float(own.squares.sum() / own.weight.sum())


def _amounts(part: ClassScores, names: list[str]) -> tuple[dict[str, float], dict[str, float]]:
    """A class's mean payoffs, and those of the row that a unit of money typically sits in."""
    usual, typical = dict.fromkeys(names, 0.0), dict.fromkeys(names, 0.0)
    for name in names:
        if size := np.abs(part.column(name)).sum():
            usual[name] = part.column(name).sum() / part.total
            typical[name] = np.copysign(
                part.column(name + SQUARED).sum() / size / part.weight_per_row, usual[name]
            )
    return usual, typical


def _rows_to_add(ranking: Ranking, side: int) -> Any:
    """Three, and exactly: enough to make the share that ``n`` rows all miss one time in twenty."""
    size = effective_sizes(ranking)[side if len(ranking.classes[side]) else 1 - side]
    return size * np.expm1(math.log(20) / size)


def _between_empty_bins(pooled: Ranking) -> Ranking:
    """The rows of a single bin, for a metric that reads only the order."""
    positive, negative = (ClassScores(np.ones(len(part)), part.sums) for part in pooled.classes)
    found = Ranking(positive, negative, pooled.design)
    found.bins = np.arange(3.0)
    return found


def _with_unmet_rows(ranking: Ranking, edges: Array, asked: Kinds) -> Ranking:
    """A batch: the sample itself, and then the sample with each kind of row added."""
    pooled = pooled_at(ranking, edges)
    if asked.off_a_tie and len(pooled.bins) == 1:
        pooled, asked = _between_empty_bins(pooled), asked._replace(hardest=True)
    names = [WEIGHT, *(MONEY if asked.money else ())]
    added: list[tuple[int, Array, dict[str, float]]] = []
    for side, (own, other) in enumerate(_classes(pooled)):
        part = pooled.classes[side]
        usual, typical = _amounts(part, names[1:])
        kinds = [(row, usual) for row in _like_the_other_class(own, other, ranking)]
        ends = [False] * asked.easiest + [True] * asked.hardest
        kinds += [(_at_an_end(own, hard=hard), typical) for hard in ends]
        if asked.large_amounts and len(part):
            largest = {name: corrections.unmet_amount(part, name) for name in MONEY}
            kinds += [(_leaning(own), largest), (_leaning(own.reversed())[::-1], largest)]
        units = (_rows_to_add(ranking, side) * cluster_effects(ranking)[side])[..., None]
        added += [(side, units * row[..., :: 1 - 2 * side], amounts) for row, amounts in kinds]
    sums: list[Sums] = [
        {n: _spread_over(part, pooled.bins, n)[None].repeat(len(added) + 1, 0) for n in names}
        for part in pooled.classes
    ]
    for index, (side, row, amounts) in enumerate(added, 1):
        for name, each in {WEIGHT: 1.0, **amounts}.items():
            sums[side][name][index] += each * row
    positive, negative = (
        ClassScores(pooled.bins, {WEIGHT: some[WEIGHT][0].copy()}) for some in sums
    )
    return as_resamples(Ranking(positive, negative, pooled.design, pooled.scale), sums)


@memoized
def _batches(ranking: Ranking) -> dict[tuple[bytes, Kinds], Ranking]:
    """The metrics of a summary mostly ask for the same one."""
    return {}


def reach(
    ranking: Ranking, edges: Array, statistic: Callable[[Ranking], Any], kinds: Kinds = AT_A_CUT
) -> tuple[Any, Any]:
    """How far down and how far up the unmet rows move a figure, or each point of a curve."""
    kept, key = _batches(ranking), (edges.tobytes(), kinds)
    with np.errstate(all="ignore"):
        if (batch := kept.get(key)) is None:
            if len(kept) >= _MOST_KEPT:
                kept.clear()
            batch = kept[key] = _with_unmet_rows(ranking, edges, kinds)
        values = statistic(batch)
        moves = values - values[0]
    if not all(map(len, ranking.classes)):
        moves *= _IF_NO_EVENTS
    moves[~np.isfinite(moves) | (np.abs(moves) < 1e-12 * np.abs(values[0]))] = 0
    return -moves.min(axis=0), moves.max(axis=0)


def weights_by_bin(ranking: Ranking, edges: Array) -> list[Array]:
    """What an unmet positive, and an unmet negative, would weigh in each bin."""
    found = []
    for side, (own, other) in enumerate(_classes(pooled_at(ranking, edges))):
        with np.errstate(invalid="ignore"):
            like_others = weight_ratios(ranking)[side] * other.squares / other.weight
            typical = np.fmax(own.squares / own.weight, like_others)
        found.append(cluster_effects(ranking)[side] * typical[:: 1 - 2 * side])
    return found


def weight_in_cell(ranking: Ranking, thresholds: Array, cell: str) -> Any:
    """What a row of one cell weighs, met or not: with nobody flagged, then at each threshold."""
    side, is_flagged = int(cell in ("fp", "tn")), cell in ("tp", "fp")
    own, other = ranking.classes[side], ranking.classes[1 - side]
    if not (ranking.is_weighted and len(own)):
        return other.weight_per_row

    def total(part: ClassScores, name: str) -> Array:
        flagged = part.above(np.append(len(part), part.first_flagged(thresholds)), name)
        return flagged if is_flagged else part.above(0, name) - flagged

    by_bin = _classes(pooled_at(ranking, usual_edges(ranking)))[side][0]
    is_error = cell in ("fp", "fn")
    by_bin = by_bin if is_error else by_bin.reversed()
    at_its_end = by_bin.weight[by_bin.first_rows].sum() / by_bin.rows[by_bin.first_rows].sum()
    with np.errstate(all="ignore"):
        met = np.fmax(total(own, WEIGHT + SQUARED) / total(own, WEIGHT), at_its_end)
        unmet = weight_ratios(ranking)[side] * total(other, WEIGHT + SQUARED) / other.total
    return np.fmax(met, unmet) if is_error else met
