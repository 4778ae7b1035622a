"""Count heavily tied scores through a small hash table, which beats sorting them."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from rankcut.core.scores import COUNT, SQUARED, ClassScores
from rankcut.core.sorting import run_starts
from rankcut.support.results import Array
from rankcut.support.threads import each, spans

_MIN_ROWS = 50_000
_SAMPLE = 4096
_MOST_DISTINCT = 1200
_BLOCK = 100_000
_MULTIPLIERS = (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB, 0xD6E8FEB86659FD93)


class Tally(NamedTuple):
    """The rows whose score is in the table, in no order, and the positions of the others."""

    positive: ClassScores
    negative: ClassScores
    missed: Array


class _HashTable:
    """Scores by slot. Where two collide one is left out, and its rows count as missed."""

    def __init__(self, scores: Array, multiplier: int) -> None:
        bits = min(max(8, (16 * len(scores)).bit_length()), 14)
        width = 8 * scores.itemsize
        self._unsigned = np.dtype(f"u{scores.itemsize}")
        self._multiplier = self._unsigned.type(multiplier >> (64 - width) | 1)
        self._shift = self._unsigned.type(width - bits)
        self.scores = np.full(1 << bits, scores[0])
        slots = self.slots(scores)
        self.scores[slots] = scores
        self.collisions = int(np.count_nonzero(self.scores[slots] != scores))

    def slots(self, scores: Array) -> Array:
        hashed = scores.view(self._unsigned) * self._multiplier
        hashed >>= self._shift
        return hashed.view(np.int64) if hashed.itemsize == 8 else hashed.astype(np.int64)  # type: ignore[no-any-return]


def tally(is_positive: Array, scores: Array, sums: Mapping[str, Array]) -> Tally | None:
    """Add up the rows by score and class, or return None if a sample shows too few ties."""
    if len(scores) < _MIN_ROWS or scores.itemsize not in (4, 8):
        return None
    sample = np.sort(scores[:: len(scores) // _SAMPLE | 1])
    starts = run_starts(sample)
    if len(starts) > _MOST_DISTINCT:
        return None
    table = min((_HashTable(sample[starts], m) for m in _MULTIPLIERS), key=lambda t: t.collisions)
    size = 2 * len(table.scores)

    def add_up(block: slice) -> tuple[dict[str, Array], Array]:
        slots = table.slots(scores[block])
        missed = np.flatnonzero(table.scores.take(slots) != scores[block])
        slots += slots
        slots += is_positive[block]
        slots[missed] = size
        columns = {COUNT: None, **_additive({name: values[block] for name, values in sums.items()})}
        totals = {name: np.bincount(slots, v, size + 1) for name, v in columns.items()}
        return totals, missed + block.start

    results = list(each(add_up, spans(len(scores), _BLOCK), len(scores)))
    totals = {name: np.sum([r[0][name] for r in results], 0, float) for name in results[0][0]}

    def one_class(offset: int) -> ClassScores:
        codes = 2 * np.flatnonzero(totals[COUNT][offset:size:2]) + offset
        return ClassScores(table.scores[codes // 2], {n: v[codes] for n, v in totals.items()})

    return Tally(one_class(1), one_class(0), np.concatenate([r[1] for r in results]))


def _additive(sums: Mapping[str, Array]) -> dict[str, Array]:
    rows = ClassScores(np.empty(0), sums)
    squares = {n: rows.column(n) for n in rows.additive_names() if n.endswith(SQUARED)}
    return {**sums, **squares}
