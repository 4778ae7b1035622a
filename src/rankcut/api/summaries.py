"""The summary of one ranking, which an evaluation and its points share."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING

from rankcut.core.ranking import Ranking
from rankcut.errors import ReversedScoreWarning, warn
from rankcut.inference.intervals import intervals
from rankcut.inference.options import IntervalOptions
from rankcut.metrics.bounds import error_bound
from rankcut.metrics.cut import At
from rankcut.metrics.measure import Measure, measures, summary_names
from rankcut.metrics.registry import lookup
from rankcut.support.results import Estimate, announce, estimate_columns, frame
from rankcut.words.checks import WARN_OF_REVERSAL, reversed_score
from rankcut.words.sentences import sample_notes

if TYPE_CHECKING:
    import pandas as pd


def warn_if_reversed(ranking: Ranking, names: Iterable[str]) -> None:
    if any(lookup(name).name in WARN_OF_REVERSAL for name in names) and (
        finding := reversed_score(ranking)
    ):
        warn(finding, ReversedScoreWarning)


def announced(
    ranking: Ranking, asked: dict[str, Measure], options: IntervalOptions
) -> dict[str, Estimate]:
    """Estimates by name, with a warning for whatever is undefined or reversed."""
    found = intervals(ranking, asked, options)
    announce(found)
    warn_if_reversed(ranking, (one.metric.name for one in asked.values()))
    return found


def summary_of(
    ranking: Ranking,
    names: Iterable[str] | None,
    at: At | None,
    options: IntervalOptions,
) -> "pd.DataFrame":
    names = summary_names(ranking, at_cut=at is not None) if names is None else names
    found = announced(ranking, asked := measures(names, at), options)
    table = {"metric": list(found), **estimate_columns(found.values())}
    bounds = [error_bound(ranking, asked[name]) for name in found]
    if not all(map(math.isnan, bounds)):
        table["error_bound"] = bounds
    return frame(table, "metric", notes=sample_notes(ranking))
