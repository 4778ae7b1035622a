"""How the page's figures were made."""

from collections.abc import Iterable, Mapping

from rankcut import __version__, text
from rankcut.collection.grid import Grid
from rankcut.inference.options import IntervalOptions
from rankcut.metrics.registry import METRICS
from rankcut.plot.captions import sample_text
from rankcut.plot.chart import BAND_RESAMPLES
from rankcut.results import Estimate


def _interval_methods(found: Iterable[Mapping[str, Estimate]]) -> str:
    labels: dict[str, dict[str, None]] = {}
    for some in found:
        for name, one in some.items():
            labels.setdefault(one.method, {})[METRICS[name].label] = None
    return "; ".join(f"{method} for {', '.join(names)}" for method, names in labels.items())


def method_of(
    grid: Grid, found: Iterable[Mapping[str, Estimate]], options: IntervalOptions
) -> dict[str, str]:
    """Statements by subject. ``found`` holds the estimates that the page shows."""
    first = next(iter((grid.overall or grid.cells).values()))
    ranking = first.ranking
    omitted = grid.overall.values() or grid.of_model(grid.models[0]).cells.values()
    dropped = (max if grid.overall else sum)(one.n_omitted for one in omitted)
    weights = "Counts on this page are weighted." if ranking.is_weighted else "None."
    if ranking.fixed_prevalence:
        weights += f" Negatives are reweighted for a prevalence of {text.level(first.prevalence)}."
    units = "clusters" if ranking.is_clustered else "rows"
    level = text.level(options.confidence_level)
    return {
        "Rows used": sample_text(grid),
        "Rows dropped": f"{text.count(dropped)} for missing values.",
        "Positive class": f"{first.labels.positive}. A row is flagged when score >= threshold.",
        "Weights": weights,
        "Intervals": f"{level}, taking {units} as independent: {_interval_methods(found)}.",
        "Resamples": f"{options.n_resamples:,} for intervals, and {BAND_RESAMPLES:,} for the "
        "charts' bands, which are pointwise.",
        "Seed": "Not fixed." if options.rng is None else _seed(options.rng),
        "Stops": "Each place where the cut can stop is a real threshold, and its figures are "
        "exact. On large data the stops are a selection, closest together near the top.",
        "Version": f"rankcut {__version__}",
    }


def _seed(rng: object) -> str:
    return str(rng) if hasattr(rng, "__index__") else "From the generator that was given."
