"""How the page's figures were made."""

from collections.abc import Iterable, Mapping

from rankcut import __version__
from rankcut.findings.findings import Findings
from rankcut.metrics.registry import METRICS
from rankcut.plot.chart import BAND_RESAMPLES
from rankcut.support import text
from rankcut.support.results import Estimate


def _interval_methods(found: Iterable[Mapping[str, Estimate]]) -> str:
    labels: dict[str, dict[str, None]] = {}
    for some in found:
        for name, one in some.items():
            labels.setdefault(one.method, {})[METRICS[name].label] = None
    return "; ".join(f"{method} for {', '.join(names)}" for method, names in labels.items())


def method_of(findings: Findings, found: Iterable[Mapping[str, Estimate]]) -> dict[str, str]:
    """Statements by subject. ``found`` holds the estimates that the page shows."""
    sample, options = findings.sample, findings.options
    ranking = findings.samples[0].evaluation._ranking
    weights = "Counts on this page are weighted." if ranking.is_weighted else "None."
    if ranking.design.fixed_prevalence:
        weights += (
            f" Negatives are reweighted for a prevalence of {text.level(sample['prevalence'])}."
        )
    level, methods = text.level(options.confidence_level), _interval_methods(found)
    return {
        "Rows used": f"{findings.members.description}.",
        "Rows dropped": f"{text.count(sample['omitted'])} for missing values.",
        "Positive class": f"{sample['pos_label']}. A row is flagged when {ranking.scale.rule()}.",
        "Weights": weights,
        "Intervals": f"{level}, taking {ranking.design.unit}s as independent: {methods}.",
        "Resamples": f"{options.n_resamples:,} for intervals, and {BAND_RESAMPLES:,} for the "
        "charts' bands, which are pointwise.",
        "Seed": str(options.rng),
        "Stops": "Each place where the cut can stop is a real threshold, and its figures are "
        "exact. On large data the stops are a selection, closest together near the top.",
        "Version": f"rankcut {__version__}",
    }
