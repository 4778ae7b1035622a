"""From checked rows to a ranking."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rankcut.core.design import ClusterDesign, Design
from rankcut.core.ranking import Ranking
from rankcut.core.scores import ClassScores, merged
from rankcut.core.sorting import gather, sort_in_place, sort_with_order
from rankcut.core.tally import tally
from rankcut.support.results import Array
from rankcut.support.threads import each

_GLANCE = 1024  # rows


def build_ranking(
    is_positive: Array,
    scores: Array,
    sums: Mapping[str, Array],
    rows: Array | range | None = None,
    clusters: Array | None = None,
    cluster_ids: Array | None = None,
) -> Ranking:
    """Split by class and sort. The result shares no memory with the arguments.

    The rows must be clean: no NaN, and no weight of zero. ``sums`` holds per-row columns named
    as in `rankcut.core.scores`.
    """
    if rows is None and clusters is None and (tallied := tally(is_positive, scores, sums)):
        missed = tallied.missed
        rest = _sorted_classes(
            is_positive[missed], scores[missed], {n: v[missed] for n, v in sums.items()}, []
        )
        return Ranking(
            merged([tallied.positive, rest[0][0]]), merged([tallied.negative, rest[1][0]])
        )
    carried = [
        None if isinstance(ids, range) else ids for ids in (rows, clusters) if ids is not None
    ]
    (positive, *of_positives), (negative, *of_negatives) = _sorted_classes(
        is_positive, scores, sums, carried
    )
    if not carried:
        return Ranking(positive, negative)
    by_class = list(zip(of_positives, of_negatives, strict=True))
    design = Design(rows=() if rows is None else by_class[0])
    if clusters is not None:
        design = ClusterDesign(rows=design.rows, clusters=by_class[-1], ids=cluster_ids)
    return Ranking(positive, negative, design)


def plain_ranking(is_positive: Array, scores: Array, room: Array) -> Ranking:
    """As `build_ranking` of rows that count alike, sorted in ``room``, which is as long as they."""
    positive = scores.compress(is_positive)
    count = len(positive)
    room[:count] = positive
    # A mask copies long runs faster than `compress` does, and short ones far slower.
    room[count:] = (
        scores[~is_positive] if 50 * count < len(scores) else scores.compress(~is_positive)
    )
    parts = room[:count], room[count:]
    for part in parts:
        part.sort()
    return Ranking(ClassScores(parts[0], {}), ClassScores(parts[1], {}))


def _alike(sums: Mapping[str, Array], members: Array) -> dict[str, float] | None:
    """The one value of each column in a class, as with a fixed payoff, if it has only one."""
    found = {name: values[members.argmax()] for name, values in sums.items() if len(members)}
    for rows in (slice(_GLANCE), slice(_GLANCE, None)):
        if any((members[rows] & (sums[name][rows] != one)).any() for name, one in found.items()):
            return None
    return found if len(found) == len(sums) else None


def _sorted_classes(
    is_positive: Array, scores: Array, sums: Mapping[str, Array], carried: list[Array | None]
) -> list[tuple[Any, ...]]:
    """For each class, its scores and then each of the ``carried`` columns in their order.

    None stands for the rows' own positions.
    """

    def one_class(members: Array) -> tuple[Any, ...]:
        if not carried and (alike := _alike(sums, members)) is not None:
            own = scores.compress(members)
            sort_in_place(own)
            return (
                ClassScores(own, {name: np.broadcast_to(v, len(own)) for name, v in alike.items()}),
            )
        own, positions = sort_with_order(scores, members.nonzero()[0])
        part = ClassScores(own, {name: gather(values, positions) for name, values in sums.items()})
        return part, *(positions if ids is None else gather(ids, positions) for ids in carried)

    # Classes of like size get a thread each; otherwise the threads share the larger one's sort.
    n_positive = np.count_nonzero(is_positive)
    smaller = min(n_positive, len(scores) - n_positive)
    shared = int(smaller) if 4 * smaller > len(scores) else 0
    return list(each(one_class, (is_positive, ~is_positive), shared))
