"""Run every shuffle of every group, a memory-sized tile of them at a time."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from rankcut.metrics.measure import Measure
from rankcut.model.features import Features
from rankcut.model.importance.engines import choose_engine
from rankcut.model.importance.losses import Baseline, Importance, Losses
from rankcut.model.importance.plain import Engine
from rankcut.model.importance.sample import Sample
from rankcut.model.prediction import Predictor
from rankcut.model.workers import Map, worker_count, workers
from rankcut.progress import tracked
from rankcut.results import Array
from rankcut.threads import WORKERS, each, spans

# A tile holds this many scores at most, and one group's share of it an eighth as many.
TILE_SCORES = 8 * 2**20
_MOST_GROUPS = 64
_ROWS_WORTH_THREADS = 5000


class Plan(NamedTuple):
    """What to measure. With no confidence level, no intervals are made."""

    measures: Mapping[str, Measure]
    n_repeats: int
    confidence_level: float | None
    n_jobs: int | None


def importances(
    predictor: Predictor,
    table: Features,
    scores: Array,
    sample: Sample,
    groups: Sequence[Array],
    plan: Plan,
) -> list[dict[str, Importance]]:
    """Each group's importance by metric. ``scores`` are the model's own on ``table``."""
    cuts = (one.cut for one in plan.measures.values() if one.cut is not None)
    thresholds = [cut.threshold for cut in cuts if cut.threshold is not None]
    engine, groups = choose_engine(predictor, table, scores, groups, plan.n_repeats, thresholds)
    baseline = Baseline(sample, engine.baseline, plan.measures, plan.confidence_level)
    alone = engine.calls_model or sample.size < _ROWS_WORTH_THREADS
    count = worker_count(plan.n_jobs, 1 if alone else WORKERS)
    with nullcontext(each) if count == WORKERS and not alone else workers(count) as run:
        found = _by_tile(engine, baseline, groups, plan.n_repeats, run)
        return list(tracked(found, len(groups), "Shuffling"))


def _by_tile(
    engine: Engine, baseline: Baseline, groups: Sequence[Array], n_repeats: int, run: Map
) -> Iterator[dict[str, Importance]]:
    sample = baseline.sample
    repeats = spans(n_repeats, max(TILE_SCORES // 8 // sample.size, 1))
    per_group = (repeats[0].stop + len(baseline.analytic)) * sample.size
    if baseline.resampled and len(repeats) > 1:
        per_group += 10 * sample.size

    @lru_cache(1)
    def donors_of(index: int) -> Array:
        return np.stack(list(run(sample.donors, range(n_repeats)[repeats[index]])))

    def one_tile(some: Sequence[Array]) -> Iterator[dict[str, Importance]]:
        pending = {position: Losses(baseline) for position in range(len(some))}
        for index in range(len(repeats)):
            donors = donors_of(index)
            shuffled = dict(enumerate(engine.shuffled(some, donors, run)))

            def add(
                position: int, donors: Array = donors, shuffled: Any = shuffled, index: int = index
            ) -> dict[str, Importance] | None:
                pending[position].add(shuffled.pop(position), donors)
                if index < len(repeats) - 1:
                    return None
                losses = pending.pop(position)
                return {name: losses.importance(name) for name in baseline.settled}

            yield from filter(None, run(add, range(len(some))))

    for tile in spans(len(groups), min(max(TILE_SCORES // per_group, 2), _MOST_GROUPS)):
        yield from one_tile(groups[tile])
