"""Estimates as text that is ready for a paper."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING

from rankcut.core.ranking import Ranking
from rankcut.inference.assurance import level_of
from rankcut.inference.options import IntervalOptions
from rankcut.metrics.at_cut import total_of
from rankcut.metrics.cut import At, Cut
from rankcut.metrics.measure import Measure, measures
from rankcut.support import text
from rankcut.support.results import Estimate, frame

if TYPE_CHECKING:
    import pandas as pd

AT_A_CUT = ("sensitivity", "specificity", "ppv", "npv")
THRESHOLD = "threshold"


def paper_measures(names: Iterable[str] | None, at: At | None) -> dict[str, Measure]:
    """The row for the threshold holds the share flagged, which only stands for its cut."""
    if names is None:
        names = ("roc_auc", *(THRESHOLD, *AT_A_CUT) * (at is not None))
    listed = [names] if isinstance(names, str) else names
    return {
        name: measures(own, at)[own]
        for name in listed
        for own in ["share" if name == THRESHOLD else name]
    }


def paper_column(
    asked: Mapping[str, Measure],
    found: Mapping[str, Estimate],
    ranking: Ranking | None,
    own_cut: Callable[[Cut], Cut],
) -> list[str]:
    """One member's figures. Without a ranking, as for a mean over folds, they have no counts."""
    cells = []
    for name, measure in asked.items():
        metric, _, cut = measure
        if (one := found.get(name)) is None or (name == THRESHOLD and not ranking):
            cells.append("-")
            continue
        if name == THRESHOLD and cut and ranking:
            level = level_of(ranking, own_cut(cut))
            nearby = ranking.neighbours(level) if cut.threshold is None and not ranking.grid else ()
            cells.append(ranking.scale.written(level, *nearby))
            continue
        value, low, high = map(metric.show, (one.value, one.low, one.high))
        if not math.isnan(one.low):
            value += f" ({low.removesuffix('%')} to {high.removesuffix('%')})"
        if cut and metric.cells and ranking and not measure.subject(ranking).is_empty:
            counts = measure.subject(ranking).counts_at(level_of(ranking, own_cut(cut)))
            hits, misses = (total_of(counts, some).item() for some in metric.cells)
            value += f", {text.count(hits)}/{text.count(hits + misses)}"
            value += " weighted" * ranking.is_weighted
        cells.append(value)
    return cells


def paper_frame(
    columns: dict[str, list[str]], asked: Mapping[str, Measure], options: IntervalOptions
) -> "pd.DataFrame":
    table = frame(columns).set_axis(
        ["Threshold" if name == THRESHOLD else one.metric.label for name, one in asked.items()]
    )
    return table.rename_axis(f"Estimate ({text.level(options.confidence_level)} CI)")
