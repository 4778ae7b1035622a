"""The findings as one strict JSON object."""

import json
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from rankcut import __version__
from rankcut.cli.findings import Comparison, Findings, Model, Segment
from rankcut.cli.gate import Outcome
from rankcut.metrics.registry import CELLS
from rankcut.results import Estimate

SCHEMA = 1


def as_json(findings: Findings, outcomes: list[Outcome]) -> str:
    sample, options = findings.sample, findings.options
    document = {
        "schema": SCHEMA,
        "version": __version__,
        "rows": sample.n_rows,
        "positives": sample.n_positives,
        "omitted": sample.n_omitted,
        "left_out": sample.left_out._asdict(),
        "pos_label": sample.labels.positive,
        "prevalence": sample.prevalence,
        "confidence_level": options.confidence_level,
        "n_resamples": options.n_resamples,
        "seed": options.rng,
        "cut": findings.cut and findings.cut.arguments,
        "by": findings.grid.by,
        "reference": findings.reference,
        "models": {name: _model(model) for name, model in findings.models.items()},
        **_comparison(findings.between_models),
        "requirements": [outcome._asdict() for outcome in outcomes],
    }
    return json.dumps(_strict(document), indent=2, allow_nan=False, default=str)


def _strict(value: Any) -> Any:
    """JSON has no NaN and no infinity, so both become null."""
    if isinstance(value, Mapping):
        return {key: _strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(item) for item in value]
    if isinstance(value, np.generic):
        value = value.item()
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _estimate(estimate: Estimate) -> dict[str, Any]:
    fields = {n: getattr(estimate, n) for n in ("value", "low", "high", "se", "method")}
    infinite = [name for name in ("value", "low", "high") if math.isinf(fields[name])]
    reason = estimate.reason
    if infinite and not reason:
        reason = "it is infinite" if "value" in infinite else f"{' and '.join(infinite)}: no limit"
    return fields | ({"reason": reason} if reason else {})


def _estimates(estimates: Mapping[str, Estimate]) -> dict[str, Any]:
    return {name: _estimate(estimate) for name, estimate in estimates.items()}


def _rates(rates: Mapping[str, Estimate]) -> dict[str, Any]:
    return {**{name: one.value for name, one in rates.items()}, "intervals": _estimates(rates)}


def _comparison(comparison: Comparison | None, prefix: str = "") -> dict[str, Any]:
    differences = [
        {
            "metric": metric,
            "first": one.first,
            "second": one.second,
            **_estimate(one.estimate),
            "p_value": one.estimate.p_value,
            "p_adjusted": one.p_adjusted,
        }
        for metric, contrasts in (comparison.differences if comparison else {}).items()
        for one in contrasts
    ]
    return {
        f"{prefix}differences": differences,
        f"{prefix}verdict": comparison and comparison.verdict,
    }


def _model(model: Model) -> dict[str, Any]:
    gains = model.gains
    return {
        "metrics": _estimates(model.metrics),
        "error_bounds": model.evaluation.error_bounds,
        "point": _point(model),
        "gains": [dict(zip(gains, row, strict=True)) for row in zip(*gains.values(), strict=True)],
        "checks": model.checks,
        "notes": model.evaluation.notes,
        "segments": [_segment(segment) for segment in model.segments],
        **_comparison(model.between_segments, "segment_"),
    }


def _point(model: Model) -> dict[str, Any] | None:
    point, checked = model.point, model.validation
    if point is None:
        return None
    return {
        "threshold": point.threshold,
        "threshold_text": point.threshold_text,
        **{cell: getattr(point, cell) for cell in CELLS},
        **_rates(model.rates),
        "in_sample": point.is_chosen,
        "validation": checked
        and {
            "expected": checked.expected,
            "optimism": checked.optimism,
            "threshold": _estimate(checked.threshold),
            "reachable": checked.reachable,
        },
    }


def _segment(segment: Segment) -> dict[str, Any]:
    return {
        "segment": segment.name,
        "rows": segment.evaluation.n_rows,
        "positives": segment.evaluation.n_positives,
        "omitted": segment.evaluation.n_omitted,
        "left_out": segment.evaluation.left_out._asdict(),
        "metrics": _estimates(segment.metrics),
        "error_bounds": segment.evaluation.error_bounds,
        "point": _rates(segment.rates),
        "psi": segment.psi.value,
    }
