"""The findings as one strict JSON object."""

import math
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from rankcut import __version__
from rankcut.api.drifting import ColumnDrift
from rankcut.core.scale import ScoreScale
from rankcut.findings.classes import ClassFindings
from rankcut.findings.findings import Findings
from rankcut.findings.gate import Outcome
from rankcut.findings.parts import BacktestFindings, Comparison, MemberFindings
from rankcut.findings.segments import SegmentFindings
from rankcut.inputs.segmentation import parts_in
from rankcut.support.results import Estimate, Table
from rankcut.tables.contrasts import Contrast
from rankcut.tables.drift import Drift, bins_table
from rankcut.tables.slices import FoundSlices
from rankcut.words.slices import slices_text

SCHEMA = 1


def as_json(findings: Findings, outcomes: list[Outcome]) -> dict[str, Any]:
    shown = findings.shown
    document = {
        "schema": SCHEMA,
        "version": __version__,
        **findings.sample,
        "names": findings.names,
        "payoff": {outcome: one._asdict() for outcome, one in findings.payoff.items()} or None,
        "confidence_level": findings.options.confidence_level,
        "n_resamples": findings.options.n_resamples,
        "seed": findings.options.rng,
        "cut": None if findings.shown.is_placeholder else (shown.rule or shown.asked).arguments,
        "chosen_on": shown.chosen_on,
        "by": findings.segmentation.by if findings.has_segments else (),
        "every": findings.segmentation.every if findings.has_segments else None,
        "reference": findings.reference,
        "models": {name: _model(findings, model) for name, model in findings.models.items()},
        **_comparison(findings.between_models),
        "agreement": findings.agreement and _records(findings.agreement),
        "backtests": {model: _backtest(one) for model, one in findings.backtests.items()},
        "slices": {one.model: _slices(one) for one in findings.slices},
        "drift": findings.column_drift and _column_drift(findings.column_drift),
        "requirements": [asdict(outcome) for outcome in outcomes],
    }
    return _strict(document)  # type: ignore[no-any-return]


def drift_as_json(drift: ColumnDrift, outcomes: list[Outcome]) -> dict[str, Any]:
    document = {
        "schema": SCHEMA,
        "version": __version__,
        "by": drift.segmentation.by,
        "every": drift.segmentation.every,
        "drift": _column_drift(drift),
        "requirements": [asdict(outcome) for outcome in outcomes],
    }
    return _strict(document)  # type: ignore[no-any-return]


def classes_as_json(findings: ClassFindings, outcomes: list[Outcome]) -> dict[str, Any]:
    options = findings.options
    classes = [
        {
            "class": part,
            "positives": findings.positives(part),
            "threshold": (point := findings.point(part)) and point.threshold,
            "metrics": _estimates(some),
        }
        for part, some in findings.by_class.items()
    ]
    document = {
        "schema": SCHEMA,
        "version": __version__,
        "rows": findings.members.n_rows,
        "left_out": findings.members.rows.left_out._asdict(),
        "confidence_level": options.confidence_level,
        "n_resamples": options.n_resamples,
        "seed": options.rng,
        "cut": findings.cut and findings.cut.arguments,
        "averages": {kind: _estimates(some) for kind, some in findings.averages.items()},
        "classes": classes,
        "checks": findings.checks,
        "requirements": [asdict(outcome) for outcome in outcomes],
    }
    return _strict(document)  # type: ignore[no-any-return]


def _slices(found: FoundSlices) -> dict[str, Any]:
    rows = [
        {
            "rule": one.rule,
            "rows": one.rows,
            **_estimate(one.estimate),
            "rest": one.rest,
            "p_adjusted": one.p_adjusted,
        }
        for one in found.slices
    ]
    return {"metric": found.metric.called, "verdict": slices_text(found), "slices": rows}


def _column_drift(drift: ColumnDrift) -> dict[str, Any]:
    by_column = {
        column: [{"segment": one.part, "rows": one.rows, **_psi(one)} for one in own]
        for column, own in drift.by_column.items()
    }
    return {"reference": drift.reference, "checks": drift.alarms, "columns": by_column}


def _psi(one: Drift) -> dict[str, Any]:
    return {
        "psi": one.estimate.value,
        **{f"psi_{name}": getattr(one.estimate, name) for name in ("low", "high", "p_value")},
        "psi_p_adjusted": one.p_adjusted,
        "psi_bins": _records(bins_table([one])[1]),
    }


def _strict(value: Any) -> Any:
    """JSON has no NaN and no infinity, so both become null. Dates and the like become text."""
    if isinstance(value, Mapping):
        return {key: _strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(item) for item in value]
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if isinstance(value, int | str | None) else str(value)


def _estimate(estimate: Estimate) -> dict[str, Any]:
    fields = {n: getattr(estimate, n) for n in ("value", "low", "high", "se", "method")}
    infinite = [name for name in ("value", "low", "high") if fields[name] in (math.inf, -math.inf)]
    reason = estimate.reason
    if infinite and not reason:
        reason = "it is infinite" if "value" in infinite else f"{' and '.join(infinite)}: no limit"
    return fields | ({"reason": reason} if reason else {})


def _estimates(estimates: Mapping[str, Estimate]) -> dict[str, Any]:
    return {name: _estimate(estimate) for name, estimate in estimates.items()}


def _rates(rates: Mapping[str, Estimate]) -> dict[str, Any]:
    return {**{name: one.value for name, one in rates.items()}, "intervals": _estimates(rates)}


def _contrast(metric: str, one: Contrast) -> dict[str, Any]:
    return {
        "metric": metric,
        "first": one.first,
        "second": one.second,
        **_estimate(one.estimate),
        "p_value": one.estimate.p_value,
        "p_adjusted": one.p_adjusted,
    }


def _comparison(comparison: Comparison | None, prefix: str = "") -> dict[str, Any]:
    differences = [
        _contrast(metric, one)
        for metric, contrasts in (comparison.differences() if comparison else {}).items()
        for one in contrasts
    ]
    return {
        f"{prefix}differences": differences,
        f"{prefix}verdict": comparison and comparison.verdict,
    }


def _records(table: Table) -> list[dict[str, Any]]:
    return [dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)]


def _backtest(found: BacktestFindings) -> dict[str, Any]:
    test, df = found.overall
    return {
        "segments": [
            {"segment": name, **one._asdict(), "observed": _estimate(one.observed)}
            for name, one in found.by_name.items()
        ],
        "hosmer_lemeshow": {"value": test.value, "df": df, "p_value": test.p_value},
        "verdict": found.verdict,
    }


def _meaning(scale: ScoreScale) -> dict[str, Any]:
    direction = "lower" if scale.is_lower else "higher"
    return {"direction": direction, "logits": scale.is_logit, "grades": scale.grades}


def _model(findings: Findings, model: MemberFindings) -> dict[str, Any]:
    gains = model.gains if model.has_rows else {}
    return {
        **_meaning(findings.scales[model.name]),
        "metrics": _estimates(model.metrics),
        "error_bounds": model.evaluation.error_bounds if model.has_rows else {},
        "point": _point(model, findings) if model.rates else None,
        "gains": _records(gains),
        "checks": findings.checks[model.name],
        "notes": findings.notes[model.name],
        "segments": [_segment(one, findings) for one in findings.segments(model.name)],
        **_between_segments(findings.by_segment.get(model.name)),
    }


def _between_segments(found: SegmentFindings | None) -> dict[str, Any]:
    falls = [
        _contrast(
            one.metric.name, Contrast(one.period, one.reference, one.difference, one.p_adjusted)
        )
        for one in (found.changes.falls if found else ())
    ]
    approvals = found.approvals.values() if found else ()
    return {
        **_comparison(found.comparison if found else None, "segment_"),
        "segment_gaps": found.gaps if found else [],
        "approval_ratios": [_contrast("approval_rate", one) for one in approvals],
        "falls": falls,
    }


def _threshold(member: MemberFindings) -> dict[str, Any]:
    point = member.point if member.has_point else None
    return {
        "threshold": point and point.threshold,
        "threshold_text": point and member.threshold_text,
    }


def _point(model: MemberFindings, findings: Findings) -> dict[str, Any]:
    if not model.has_rows:
        return _rates(model.rates)
    checked = model.validation
    return {
        **_threshold(model),
        **{cell: one.value for cell, one in model.counts.items()},
        **_rates(model.rates),
        "in_sample": findings.shown.asked.threshold is None,
        "validation": checked
        and {
            "expected": checked.expected,
            "optimism": checked.optimism,
            "threshold": _estimate(checked.threshold),
            "reachable": checked.reachable,
        },
    }


def _segment(segment: MemberFindings, findings: Findings) -> dict[str, Any]:
    drift, shown, part = findings.drift[segment.key], findings.shown, segment.key.part
    is_in_sample = shown.asked.threshold is None or part in parts_in(shown.chosen_on)
    point = _threshold(segment) | {"in_sample": is_in_sample} if segment.rates else {}
    return {
        "segment": part,
        "rows": segment.evaluation.n_rows,
        "positives": segment.evaluation.n_positives,
        "omitted": segment.evaluation.n_omitted,
        "left_out": segment.evaluation.left_out._asdict(),
        "volume": drift.rows,
        "labelled": segment.labelled,
        "metrics": _estimates(segment.metrics),
        "error_bounds": segment.evaluation.error_bounds,
        "point": point | _rates(segment.rates),
        **_psi(drift),
    }
