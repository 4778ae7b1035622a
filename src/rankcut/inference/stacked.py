"""Intervals in each of many segments, by the same functions that serve one."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from rankcut.core.batching import alike, batch_of, uncertain
from rankcut.core.stack import Stack
from rankcut.inference.intervals import choose_method, limits_of_each
from rankcut.inference.limits import Limits
from rankcut.inference.options import IntervalOptions
from rankcut.metrics.cut import Cut
from rankcut.metrics.measure import Measure
from rankcut.metrics.stacked import can_stack
from rankcut.support.progress import tracked
from rankcut.support.results import Array
from rankcut.support.threads import each

_AT_THE_SPLIT = Cut(0.0)


def can_batch(asked: Measure, options: IntervalOptions) -> bool:
    """A batch keeps the order of the scores for resampling, but not their values or payoffs."""
    is_resampled = choose_method(asked, options.method).startswith("bootstrap")
    return can_stack(asked) and (asked.metric.needs_only_order or not is_resampled)


def stacked_limits(
    stack: Stack, segments: Array, measures: Mapping[str, Measure], options: IntervalOptions
) -> Iterator[tuple[int, str, Limits]]:
    """By segment and name, in no order. What a batch cannot answer is left out."""
    groups: dict[tuple[Any, bool], dict[str, Measure]] = {}
    for name, asked in measures.items():
        if can_batch(asked, options):
            kind = asked.cut, "probability" in asked.metric.needs
            groups.setdefault(kind, {})[name] = asked._replace(cut=asked.cut and _AT_THE_SPLIT)
    for (cut, reads_scores), group in groups.items():
        level = cut and stack.scale.level(cut.threshold)
        own = uncertain(stack, segments) if reads_scores else segments
        yield from _at_level(stack, alike(stack, own, level), level, group, options)


def _at_level(
    stack: Stack,
    batches: list[Array],
    level: Any,
    measures: Mapping[str, Measure],
    options: IntervalOptions,
) -> Iterator[tuple[int, str, Limits]]:
    def run(segments: Array) -> list[tuple[int, str, Limits]]:
        batch = batch_of(stack, segments, level)
        even = {name: one for name, one in measures.items() if _is_even(one.of(batch))}
        return [
            (segment, name, one)
            for name, found in limits_of_each(batch, even, options).items()
            for segment, one in zip(segments.tolist(), found, strict=True)
        ]

    # A generator that two threads drew from would give either its numbers.
    size = 0 if isinstance(options.rng, np.random.Generator) else len(stack.scores)
    for found in tracked(each(run, batches, size), len(batches), "Intervals"):
        yield from found


def _is_even(values: Array) -> bool:
    """Segments that are alike are undefined together, unless by a metric of the user's own."""
    return bool(np.isfinite(values).all() or np.isnan(values).all() or np.isinf(values).all())
