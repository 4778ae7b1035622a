"""The one resampling engine: pool the scores into bins once, then redraw the bins' totals."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from rankcut.core.bins import next_above
from rankcut.core.counted import CountedDesign
from rankcut.core.ranking import Ranking, memoized
from rankcut.core.scores import COUNT, MONEY, ClassScores
from rankcut.inference.coarse_sampler import CoarseSampler
from rankcut.inference.options import IntervalOptions
from rankcut.inference.samplers import BinSampler, ShareSampler, UnitSampler
from rankcut.support.progress import tracked
from rankcut.support.results import Array
from rankcut.support.threads import each, spans

RESOLUTION = 112
# Resamples drawn at once: as many as keep this many bins in the cache, within these limits. One
# segment has too few bins to get fewer than the most, so it draws the same in a batch as alone.
_BINS, _BATCHES = 250_000, (100, 500)
_BUFFER = 256  # NumPy copies rows that are shorter than its buffer before it broadcasts over them
_MOST_KEPT = 4
_OFFSETS = np.unique(np.rint(1.1 ** np.arange(260)))


class Resampled(NamedTuple):
    """A statistic on the pooled sample, and on each resample down the first axis."""

    centre: Any
    draws: Array

    def around(self, value: Any) -> Array:
        """The draws, moved by the little that pooling moved the statistic from ``value``."""
        with np.errstate(invalid="ignore"):
            shift = np.nan_to_num(value - self.centre, nan=0, posinf=0, neginf=0)
        return self.draws + shift  # type: ignore[no-any-return]


@memoized
def usual_edges(ranking: Ranking) -> Array:
    """Edges that trace the ranking, closest together in the tails."""
    return ranking.quantile_scores(RESOLUTION)


@memoized
def edges_for_probabilities(ranking: Ranking) -> Array:
    """The usual ones, and one more so that no score is pooled down to 0."""
    edges = usual_edges(ranking)
    zero = edges[edges == ranking.scale.certain[0]]
    return np.union1d(edges, next_above(ranking, zero)) if len(zero) else edges


@memoized
def _latest_pooled(ranking: Ranking) -> dict[bytes, Ranking]:
    return {}


def pooled_at(ranking: Ranking, edges: Array) -> Ranking:
    """Pooling weights takes a pass over the rows, and most metrics ask for the same edges."""
    kept = _latest_pooled(ranking)
    if (found := kept.get(edges.tobytes())) is None:
        if len(kept) >= _MOST_KEPT:
            kept.clear()
        found = kept[edges.tobytes()] = ranking.pooled(edges)
    return found


def edges_around(
    ranking: Ranking, threshold: Any, others: Array | None = None, offsets: Array = _OFFSETS
) -> Array:
    """The usual edges, or ``others``, and those ``offsets`` rows to each side of a threshold."""
    found = [usual_edges(ranking) if others is None else others]
    for part in ranking.classes:
        below = part.n_rows - part.above(int(part.first_flagged(threshold)), COUNT)
        found.append(part.at_ranks(np.concatenate([below - offsets, below + offsets - 1])))
    return np.unique(np.concatenate(found))


def _without_money(ranking: Ranking) -> Ranking:
    positive, negative = (
        ClassScores(part.scores, {n: v for n, v in part.sums.items() if not n.startswith(MONEY)})
        for part in ranking.classes
    )
    return Ranking(positive, negative, ranking.design, ranking.scale)


def resample(
    rankings: Sequence[Ranking],
    edges: Sequence[Array],
    statistic: Callable[..., Any],
    options: IntervalOptions,
    *,
    paired: bool = False,
    money: bool = True,
    left_out: bool = False,
    shares_only: bool = False,
) -> Resampled:
    """Evaluate ``statistic(*rankings)`` over resamples, a batch at a time.

    With ``left_out`` there is one ranking, and the statistic takes each batch of resamples and
    the rows that they left out. Batches have their own seeds, so threads change nothing. Without
    ``money`` the payoff is not drawn, and so cannot disturb the draws of what does not use it.
    ``shares_only`` says that the statistic reads only each class's shares of its own weight.
    """
    if not money:
        rankings = [_without_money(one) if one.has_payoff else one for one in rankings]
    binned_rankings = [ranking.pooled(some) for ranking, some in zip(rankings, edges, strict=True)]
    n_bins = sum(len(one.bins) for one in binned_rankings)
    batches = spans(options.n_resamples, int(np.clip(_BINS // n_bins // 100 * 100, *_BATCHES)))
    assigner, *generators = np.random.default_rng(options.rng).spawn(len(batches) + 1)
    design = rankings[0].design
    sampler: BinSampler | UnitSampler | CoarseSampler
    if design.has_independent_rows and not paired:
        sampler = (ShareSampler if shares_only else BinSampler)(binned_rankings)
    else:
        kind = CoarseSampler if isinstance(design, CountedDesign) else UnitSampler
        sampler = kind(rankings, binned_rankings, assigner)
    draw = sampler.split if left_out else sampler.draw

    def run(index: int) -> Any:
        batch = batches[index]
        with np.errstate(all="ignore"):  # which also restores the buffer's size
            np.setbufsize(_BUFFER)
            return statistic(*draw(generators[index], batch.stop - batch.start))

    with np.errstate(all="ignore"):
        centre = statistic(*(binned_rankings * 2 if left_out else binned_rankings))
    results = each(run, range(len(batches)), 800 * n_bins)
    return Resampled(centre, np.concatenate(list(tracked(results, len(batches), "Resampling"))))
