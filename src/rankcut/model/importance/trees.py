"""Shuffled scores of a tree ensemble, laid out for the compiled walk."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import product

import numpy as np

from rankcut.model.features import Features
from rankcut.model.importance.ensembles import Ensemble
from rankcut.model.workers import Map
from rankcut.support.progress import tracked
from rankcut.support.results import Array
from rankcut.support.threads import spans

_MOST_DENSIFIED_BYTES = 48 * 2**20
_LARGEST_FLOAT32_INTEGER = 2**24
_ROWS_PER_JOB = 2048


class TreeShuffler:
    """Holds the columns in use. One with NaN is held twice, with NaN lowest and NaN highest,
    and each split reads the copy that sends NaN its way.
    """

    calls_model = False

    def __init__(self, ensemble: Ensemble, values: Array, used: Array) -> None:
        self._ensemble = ensemble
        gaps = np.flatnonzero(np.isnan(values.min(axis=0)))
        self._sources = np.concatenate([used, used[gaps]])
        self._values = np.empty((len(values), len(self._sources)), values.dtype)
        self._values[:, : len(used)] = values
        for copy, column in enumerate(gaps, len(used)):
            missing = np.isnan(values[:, column])
            self._values[:, copy] = np.where(missing, np.inf, values[:, column])
            self._values[missing, column] = -np.inf
        place = np.zeros((2, used.max() + 1), np.uint32)
        place[:, used] = np.arange(len(used))
        place[1, used[gaps]] = np.arange(len(used), len(self._sources))
        self._nodes, self._roots = _packed(ensemble, place)
        nobody = np.zeros((1, len(values)), np.intp)
        self.baseline = ensemble.finish(self._totals([used[:0]], nobody, map)[0, 0])

    def shuffled(self, groups: Sequence[Array], donors: Array, run: Map) -> list[Iterable[Array]]:
        columns = np.concatenate(groups)
        if len(np.unique(columns)) < len(columns):
            return [self.shuffled([group], donors, run)[0] for group in groups]
        return [map(self._ensemble.finish, some) for some in self._totals(groups, donors, run)]

    def _totals(self, groups: Sequence[Array], donors: Array, run: Map) -> Array:
        """The sums of the leaves, by group, repeat and row."""
        from rankcut.model.importance.walk import REPEATS_AT_ONCE, walk

        group_of = np.full(len(self._sources), len(groups), np.uint32)
        for index, group in enumerate(groups):
            group_of[np.isin(self._sources, group)] = index
        start = self._ensemble.start
        totals = np.empty((len(groups), *donors.shape), start.dtype)
        work = partial(
            walk, self._nodes, self._roots, start, self._values, group_of, donors, totals
        )
        repeats, rows = spans(len(donors), REPEATS_AT_ONCE), spans(len(self._values), _ROWS_PER_JOB)
        jobs = list(product(repeats, rows))
        list(tracked(run(work, jobs), len(jobs), "Walking the trees"))
        return totals


def _packed(ensemble: Ensemble, place: Array) -> tuple[Array, Array]:
    """All nodes in one array, and the link to each root."""
    from rankcut.model.importance.walk import LEAF, NODE

    offsets = np.cumsum([0, *(len(tree.value) for tree in ensemble.trees)])
    nodes, roots = np.zeros(offsets[-1], NODE), []
    largest = np.finfo(float).max
    for tree, offset in zip(ensemble.trees, offsets, strict=False):
        own, splits = nodes[offset : offset + len(tree.value)], np.flatnonzero(~tree.is_leaf)
        links = offset + np.arange(len(own)) + int(LEAF) * tree.is_leaf
        own["number"] = np.where(tree.is_leaf, tree.value, tree.threshold.clip(-largest, largest))
        missing_right = (tree.missing_left[splits] == 0).astype(int)
        own["column"][splits] = place[missing_right, tree.column[splits]]
        own["child"][splits] = links[np.stack([tree.left[splits], tree.right[splits]], axis=1)]
        roots.append(links[0])
    return nodes, np.array(roots, np.uint32)


def can_compile() -> bool:
    try:
        import numba
    except Exception:  # absent, or built for another NumPy or LLVM, which fails in many ways
        return False
    return not numba.config.DISABLE_JIT  # type: ignore[attr-defined]


def tree_shuffler(ensemble: Ensemble, table: Features) -> TreeShuffler | None:
    used = np.flatnonzero(ensemble.used(table.n_columns))
    if not len(used) or (matrix := table.matrix()) is None:
        return None
    values = matrix if len(used) == table.n_columns else matrix[:, used]
    # Libraries differ in the float that they cast large integers to.
    if values.dtype.kind in "iu" and abs(values).max() > _LARGEST_FLOAT32_INTEGER:
        return None
    with np.errstate(over="ignore"):
        values = values.astype(ensemble.reads_as, copy=False)
    if table.is_sparse:
        if table.n_rows * len(used) * values.dtype.itemsize > _MOST_DENSIFIED_BYTES:
            return None
        entries = values.tocoo()
        entries.sum_duplicates()
        values = np.full(values.shape, ensemble.absent, values.dtype)
        values[entries.coords] = entries.data
    return None if np.isinf(values).any() else TreeShuffler(ensemble, values, used)
