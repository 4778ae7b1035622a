"""The population stability index: how far the scores have drifted from a reference."""

import math
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from rankcut.core.bins import are_ties, next_above, quantile_bins, total_above
from rankcut.core.ranking import Ranking, memoized
from rankcut.inference import chi_square, scales
from rankcut.inference.information import is_plain, too_little
from rankcut.inference.options import IntervalOptions
from rankcut.inference.resample import resample
from rankcut.inputs.features import GAP
from rankcut.inputs.request import MISSING_SEGMENT
from rankcut.support import text
from rankcut.support.results import Array, Estimate
from rankcut.tables.curves import shares_grid
from rankcut.tables.edges import bin_names, own_bins

_EMPTY = 1e-12
_SPARSE = 5  # rows expected in a bin: Cochran's rule

# The scores at which a bin starts, and those just after which one does.
Boundaries = tuple[Array, Array]


def _quantile_boundaries(reference: Ranking, n_bins: int) -> Boundaries:
    """A tie's bin is closed on both sides, so that a score which the reference never held is not
    taken for it. Rating scales often have a few more grades than there are bins.
    """
    few = min(2 * n_bins, max(reference.n_rows // 2, 1))
    edges, alone = quantile_bins(reference, n_bins, few)
    ties = alone[are_ties(reference, alone)]
    after_a_tie = edges[1:][np.isin(edges[:-1], ties)]
    return np.union1d(np.setdiff1d(edges[1:], np.setdiff1d(after_a_tie, alone)), ties), ties


def _shares(ranking: Ranking, starts: Array, ends: Array) -> Array:
    above = [total_above(ranking, s, inclusive=i) for s, i in ((starts, True), (ends, False))]
    cumulative = np.sort(np.concatenate(above, axis=-1)) / np.asarray(ranking.total)[..., None]
    return np.diff(cumulative, prepend=0, append=1)  # type: ignore[no-any-return]


@memoized
def _latest_covariance(ranking: Ranking) -> dict[tuple[bytes, bytes], Array]:
    """A reference meets every segment in the same bins."""
    return {}


def _covariance(ranking: Ranking, starts: Array, ends: Array) -> Array:
    """Of the bins' shares, under the sample's weights and clusters."""
    kept, key = _latest_covariance(ranking), (starts.tobytes(), ends.tobytes())
    if (found := kept.get(key)) is not None:
        return found
    edges = ranking.edges_at(np.concatenate([starts, next_above(ranking, ends)]))
    read = partial(_shares, starts=starts, ends=ends)
    draws = resample([ranking], [edges], read, IntervalOptions(n_resamples=1000), money=False).draws
    kept.clear()
    found = kept[key] = np.cov(draws[np.isfinite(draws).all(axis=1)], rowvar=False)
    return found


class _Binned:
    """Two segments in the bins of one of them, without those that both leave empty."""

    def __init__(self, pair: tuple[Ranking, Ranking], boundaries: Boundaries) -> None:
        self.pair, self.boundaries = pair, boundaries
        shares = np.stack([_shares(one, *boundaries) for one in pair])
        self.used: Any = (shares > _EMPTY).any(axis=0)
        self.shares, self.rows = shares[:, self.used], np.array([one.n_rows for one in pair])

    @property
    def terms(self) -> Array:
        """A bin that is empty on one side gets half a row there."""
        now, before = np.where(self.shares > _EMPTY, self.shares, 0.5 / self.rows[:, None])
        return (now - before) * np.log(now / before)  # type: ignore[no-any-return]

    @property
    def index(self) -> float:
        return float(self.terms.sum())

    def _merging(self) -> Array:
        """Which bins each bin of the test adds up. Rare values would pass for drift by luck."""
        together = np.average(self.shares, axis=0, weights=self.rows)
        least = min(_SPARSE / self.rows.min(), 0.5 / len(together))
        groups, is_sparse = np.arange(len(together)), together < least
        groups[is_sparse] = -1
        if is_sparse.any() and together[is_sparse].sum() < least:
            groups[np.where(is_sparse, np.inf, together).argmin()] = -1
        return (np.unique(groups)[:, None] == groups).astype(float)  # type: ignore[no-any-return]

    def chi_square(self) -> tuple[float, int, float]:
        """Pearson's statistic, its degrees of freedom, and the PSI that one unit of it is worth."""
        merging = self._merging()
        shares = self.shares @ merging.T
        together = np.average(shares, axis=0, weights=self.rows)
        scale, df = float((1 / self.rows).sum()), max(len(together) - 1, 1)
        if len(together) > 1 and not all(map(is_plain, self.pair)):
            # Rao and Scott: the chi-square with the mean and variance that the design gives.
            first, second = (_covariance(one, *self.boundaries) for one in self.pair)
            spread = merging @ (first + second)[np.ix_(self.used, self.used)] @ merging.T
            spread /= np.sqrt(np.outer(together, together))
            if np.trace(spread) > 0:
                df = max(round(np.trace(spread) ** 2 / np.square(spread).sum()), 1)
                scale = float(np.trace(spread)) / df
        return float((np.square(np.subtract(*shares)) / together).sum() / scale), df, scale

    def highest(self, scale: float, critical: float) -> float:
        """An empty bin's true share may be as near 0 as it likes, and the index without limit."""
        if not (self.shares > _EMPTY).all():
            return math.inf
        ratios = self.shares / self.shares[::-1]
        slopes = np.log(ratios) - 1 / ratios
        slopes -= (self.shares * slopes).sum(axis=1, keepdims=True)
        variance = np.average((self.shares * slopes**2).sum(axis=1), weights=1 / self.rows) * scale
        # The index is about a squared distance, so its ends are found on its root.
        error = math.sqrt(max(variance / (4 * self.index), scale) if self.index else scale)
        return (math.sqrt(self.index) + critical * error) ** 2


def _tested(measured: _Binned, counted: _Binned, level: float) -> Estimate:
    statistic, df, scale = counted.chi_square()
    chance, index = chi_square.critical_value(1 - level, df), measured.index
    return Estimate(
        index,
        index * (1 - math.sqrt(chance / max(statistic, chance))) ** 2,
        measured.highest(scale, scales.critical_value((1 - level) / 2)),
        method="chi-square",
        confidence_level=level,
        p_value=chi_square.tail_beyond(statistic, df),
    )


class Shift(NamedTuple):
    """How a segment differs from its reference. ``moved`` is on the bin that adds most to the
    index, and the rest is by bin, from the lowest value up.
    """

    estimate: Estimate
    moved: str = ""
    bins: Sequence[str] = ()
    shares: Sequence[float] = ()
    reference_shares: Sequence[float] = ()
    terms: Sequence[float] = ()


class BinnedReference:
    """A reference in its bins, or in the user's own. ``has_gaps`` gives missing values a bin."""

    def __init__(self, reference: Ranking, n_bins: int, edges: Any, *, has_gaps: bool) -> None:
        self._reference, self._has_gaps = reference, has_gaps
        self._n_bins = len(shares_grid(n_bins, "bins"))
        self._are_own = edges is not None or bool(reference.scale.grades)
        if self._are_own:
            starts, names = own_bins(reference, edges)
            self._boundaries = starts[1:], np.full(int(has_gaps), GAP)
            self._names = [MISSING_SEGMENT] * has_gaps + names
        else:
            self._boundaries = self._quantiles(reference)
            self._names = bin_names(reference, *self._boundaries, has_gaps=has_gaps)

    def _quantiles(self, ranking: Ranking) -> Boundaries:
        if not self._has_gaps:
            return _quantile_boundaries(ranking, self._n_bins)
        first = int(ranking.negative.scores.searchsorted(GAP, "right"))
        given = Ranking(ranking.positive, ranking.negative.between(slice(first, None)))
        starts, ends = (
            np.empty((2, 0)) if given.is_empty else _quantile_boundaries(given, self._n_bins)
        )
        return starts, np.append(GAP, ends)

    def shift_of(self, other: Ranking, level: float | None) -> Shift:
        """Tested unless ``level`` is None."""
        measured = _Binned((other, self._reference), self._boundaries)
        step = 1 if other.scale.is_lower else -1  # the shares come from the highest level down
        names = [name for name, used in zip(self._names[::-1], measured.used, strict=True) if used]
        now, before, terms = (some[::step].tolist() for some in (*measured.shares, measured.terms))
        names, at = names[::step], terms.index(max(terms))
        moved = f"{names[at]}: from {text.percent(before[at], 1)} to {text.percent(now[at], 1)}"
        return Shift(
            self._estimate(measured, level), moved * (terms[at] > _EMPTY), names, now, before, terms
        )

    def _estimate(self, measured: _Binned, level: float | None) -> Estimate:
        counted, (other, reference) = measured, measured.pair
        if other is reference:
            return Estimate(0.0, 0.0, 0.0, p_value=math.nan)
        if level is None:
            return Estimate(measured.index, p_value=math.nan)
        if reason := too_little(other, ()) or too_little(reference, ()):
            return Estimate(measured.index, p_value=math.nan, reason=reason)
        if other.n_rows > reference.n_rows and not self._are_own:
            # A small sample's own quantiles fit it too well.
            counted = _Binned(measured.pair, self._quantiles(other))
        return _tested(measured, counted, level)


def are_bands(rankings: Iterable[Ranking]) -> bool:
    """Whether no two overlap, as grades of the score itself do not. They differ by design."""
    ranges = sorted(one.score_range for one in rankings if not one.is_empty)
    return len(ranges) > 2 and all(low[1] <= high[0] for low, high in pairwise(ranges))
