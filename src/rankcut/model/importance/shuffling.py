"""Run every shuffle of every group, a memory-sized tile of them at a time."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from rankcut.core.ranking import Ranking
from rankcut.metrics.measure import Measure
from rankcut.model.features import Features
from rankcut.model.importance.losses import Baseline, Link, Loss, Losses
from rankcut.model.importance.plain import Shuffler
from rankcut.model.importance.sample import Sample
from rankcut.model.importance.shortcuts import choose_shuffler
from rankcut.model.importance.trees import TreeShuffler
from rankcut.model.prediction import Predictor
from rankcut.model.workers import Map, worker_count, workers
from rankcut.support.progress import tracked
from rankcut.support.results import Array
from rankcut.support.threads import each, pool_size, spans

# A tile holds this many scores at most, and one group's share of it an eighth as many.
TILE_SCORES = 8 * 2**20
_MOST_GROUPS = 64
_ROWS_WORTH_THREADS = 5000


class Plan(NamedTuple):
    """What to measure. With no confidence level, no intervals are made.

    With a ``link`` the scores are margins, and it makes probabilities for the metrics of those.
    """

    measures: Mapping[str, Measure]
    n_repeats: int
    confidence_level: float | None
    n_jobs: int | None
    value_of: Callable[[Measure, Ranking], Any] = Measure.of
    link: Link | None = None

    def flags(self, scores: Array) -> Array:
        """Which scores reach each fixed threshold."""
        cuts = {one.cut for one in self.measures.values() if one.cut is not None}
        thresholds = [cut.threshold for cut in cuts if cut.threshold is not None]
        return np.array([(self.link(scores) if self.link else scores) >= t for t in thresholds])


class Shuffled(NamedTuple):
    by_group: list[dict[str, Loss]]
    unshuffled: Ranking


def importances(
    predictor: Predictor,
    table: Features,
    scores: Array,
    sample: Sample,
    groups: Sequence[Array],
    plan: Plan,
) -> Shuffled:
    """Each group's importance by metric. ``scores`` are the model's own on ``table``."""
    shuffler, groups = choose_shuffler(predictor, table, scores, groups, plan.n_repeats, plan.flags)
    baseline = Baseline(
        sample, shuffler.baseline, plan.measures, plan.confidence_level, plan.value_of, plan.link
    )
    alone = shuffler.calls_model or sample.size < _ROWS_WORTH_THREADS
    count = worker_count(plan.n_jobs, 1 if alone else pool_size())
    with nullcontext(each) if count == pool_size() and not alone else workers(count) as run:
        found = _by_tile(shuffler, baseline, groups, plan.n_repeats, run)
        if not isinstance(shuffler, TreeShuffler):  # which shows its own progress
            found = tracked(found, len(groups), "Shuffling")
        return Shuffled(list(found), baseline.ranking)


def _by_tile(
    shuffler: Shuffler, baseline: Baseline, groups: Sequence[Array], n_repeats: int, run: Map
) -> Iterator[dict[str, Loss]]:
    sample = baseline.sample
    repeats = spans(n_repeats, max(TILE_SCORES // 8 // sample.size, 1))
    per_group = (repeats[0].stop + len(baseline.analytic) + 2 * baseline.n_held) * sample.size

    @lru_cache(1)
    def donors_of(index: int) -> Array:
        return np.stack(list(run(sample.donors, range(n_repeats)[repeats[index]])))

    size = min(max(TILE_SCORES // per_group, 2), _MOST_GROUPS)
    for some in (groups[tile] for tile in spans(len(groups), size)):
        losses = [Losses(baseline) for _ in some]
        for index in range(len(repeats)):
            donors = donors_of(index)
            work = partial(_add, donors, index == len(repeats) - 1)
            pairs = zip(losses, shuffler.shuffled(some, donors, run), strict=True)
            yield from filter(None, run(work, pairs))
            del pairs  # frees a tile's scores before the next are made


def _add(
    donors: Array, is_last: bool, pair: tuple[Losses, Iterable[Array]]
) -> dict[str, Loss] | None:
    losses, shuffled = pair
    losses.add(shuffled, donors)
    return losses.finish() if is_last else None
