"""How a report's figures were made."""

from collections.abc import Iterable, Mapping

from rankcut import __version__
from rankcut.core.scale import CLASS_NAMES
from rankcut.findings.classes import ClassFindings
from rankcut.findings.findings import Findings
from rankcut.metrics.registry import METRICS
from rankcut.support import text
from rankcut.support.results import Estimate
from rankcut.tables.bands import BAND_RESAMPLES


def _interval_methods(found: Iterable[Mapping[str, Estimate]]) -> str:
    labels: dict[str, dict[str, None]] = {}
    for some in found:
        for name, one in some.items():
            labels.setdefault(one.method, {})[METRICS[name].label] = None
    return "; ".join(f"{method} for {', '.join(names)}" for method, names in labels.items())


def _rules(findings: Findings) -> str:
    """What each model's scores mean."""
    rules = {}
    for model, scale in findings.scales.items():
        rules[model] = (
            f"A row is flagged when {scale.rule()}." + " The scores are logits." * scale.is_logit
        )
        if scale.grades:
            rules[model] += f" The grades, lowest first, are {', '.join(scale.grades)}."
    if len(set(rules.values())) == 1:
        return next(iter(rules.values()))
    return " ".join(f"{model}: {rule}" for model, rule in rules.items())


def method_of(findings: Findings, found: Iterable[Mapping[str, Estimate]]) -> dict[str, str]:
    """Statements by subject. ``found`` holds the estimates that it shows."""
    sample, options = findings.sample, findings.options
    ranking = findings.samples[0].evaluation._ranking
    weights = "None."
    if ranking.is_weighted:
        weights = "Every rate is weighted. Each count says whether it is weighted or as sampled."
    if ranking.design.fixed_prevalence:
        weights += (
            f" Negatives are reweighted for a prevalence of {text.level(sample['prevalence'])}."
        )
    called = "" if findings.names == CLASS_NAMES else f" ({findings.names[0]})"
    level, methods = text.level(options.confidence_level), _interval_methods(found)
    pooled = {}
    if findings.headline is not findings.models:
        pooled["Pooled"] = "The cut, and whatever names no segment, is of all the rows together."
    return {
        "Rows used": f"{findings.members.description}.",
        **pooled,
        "Rows dropped": f"{text.count(sample['omitted'])} for missing values.",
        "Positive class": f"{sample['pos_label']}{called}. {_rules(findings)}",
        "Weights": weights,
        "Intervals": f"{level}, taking {ranking.design.unit}s as independent: {methods}.",
        "Resamples": f"{options.n_resamples:,} for intervals, and {BAND_RESAMPLES:,} for the "
        "charts' bands, which are pointwise.",
        "Seed": str(options.rng),
        "Version": f"rankcut {__version__}",
    }


def method_of_classes(findings: ClassFindings) -> dict[str, str]:
    options, methods = findings.options, _interval_methods(findings.by_class.values())
    return {
        "Averages": "Macro weighs the classes alike and weighted by their rows. Micro pools every "
        "pair of a row and a class. Their intervals allow for the shared rows.",
        "Intervals": f"{text.level(options.confidence_level)}: {methods}.",
        "Resamples": f"{options.n_resamples:,}",
        "Seed": str(options.rng),
        "Version": f"rankcut {__version__}",
    }
