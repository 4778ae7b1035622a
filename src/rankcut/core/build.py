"""From checked rows to a ranking."""

from collections.abc import Mapping

import numpy as np

from rankcut.core.ranking import Ranking
from rankcut.core.scores import ClassScores, merged
from rankcut.core.sorting import gather, sort_in_place, sort_with_order
from rankcut.core.tally import tally
from rankcut.results import Array
from rankcut.threads import each


def build_ranking(
    is_positive: Array,
    scores: Array,
    sums: Mapping[str, Array],
    rows: Array | None = None,
    clusters: Array | None = None,
    cluster_ids: Array | None = None,
) -> Ranking:
    """Split by class and sort. The result shares no memory with the arguments.

    The rows must be clean: no NaN, and no weight of zero. ``sums`` holds per-row columns named
    as in `rankcut.core.scores`.
    """
    tallied = tally(is_positive, scores, sums) if rows is None and clusters is None else None
    if tallied is None:
        return Ranking(
            *_sorted_classes(is_positive, scores, sums, rows, clusters), cluster_ids=cluster_ids
        )
    missed = tallied.missed
    rest = _sorted_classes(
        is_positive[missed], scores[missed], {n: v[missed] for n, v in sums.items()}, None, None
    )
    return Ranking(merged([tallied.positive, rest[0]]), merged([tallied.negative, rest[1]]))


def _sorted_classes(
    is_positive: Array,
    scores: Array,
    sums: Mapping[str, Array],
    rows: Array | None,
    clusters: Array | None,
) -> list[ClassScores]:
    def one_class(members: Array) -> ClassScores:
        if not sums and rows is None and clusters is None:
            own = scores.compress(members)
            sort_in_place(own)
            return ClassScores(own, sums)
        own, positions = sort_with_order(scores, members.nonzero()[0])
        return ClassScores(
            own,
            {name: gather(values, positions) for name, values in sums.items()},
            None if rows is None else gather(rows, positions),
            None if clusters is None else gather(clusters, positions),
        )

    # Classes of like size get a thread each; otherwise the threads share the larger one's sort.
    n_positive = np.count_nonzero(is_positive)
    smaller = min(n_positive, len(scores) - n_positive)
    shared = int(smaller) if 4 * smaller > len(scores) else 0
    return list(each(one_class, (is_positive, ~is_positive), shared))
