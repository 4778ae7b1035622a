"""Every record that established tools computed on public data."""

import json
import math

import numpy as np
import pytest

import rankcut as rk
from tests.shared import SHARED, reference_frame, shared_path

DATASETS = ("asah", "pima", "hanley_mcneil")


def records():
    for name in DATASETS:
        path = SHARED / "reference" / f"{name}.json"
        found = json.loads(path.read_text())["values"] if path.exists() else [{"metric": "absent"}]
        for index, record in enumerate(found):
            yield pytest.param(name, record, id=f"{name}-{index}-{record['metric']}")


def fields(source, **names):
    return {theirs: getattr(source, ours) for theirs, ours in names.items()}


def delong(ev, level):
    found = ev.interval("roc_auc", method="delong", confidence_level=level)
    return {"variance": found.se**2, **fields(found, se="se", low="low", high="high")}


def bootstrap(ev, level, replicates, **_):
    found = ev.interval(
        "roc_auc", method="bootstrap", confidence_level=level, n_resamples=replicates
    )
    return fields(found, low="low", high="high")


def partial_auc(ev, max_fpr):
    chance = max_fpr**2 / 2
    return {
        "raw": chance + (2 * ev.metric("partial_auc", max_fpr=max_fpr) - 1) * (max_fpr - chance)
    }


POINT = {"sensitivity": "recall", **{n: n for n in ("specificity", "threshold", "tp", "fp")}}


def youden(ev):
    best, curve = ev.at(maximize="youden"), ev.curve()
    tied = curve["threshold"][np.isclose(curve["recall"] - curve["fpr"], best.youden, atol=1e-12)]
    points = [best, *map(ev.at, tied[1:])]
    lists = {theirs: [getattr(point, ours) for point in points] for theirs, ours in POINT.items()}
    return {"j": best.youden, **lists}


def attainable(ev, min_specificity):
    found = fields(ev.at(min_specificity=min_specificity), **POINT)
    return found | {"threshold": None if math.isinf(found["threshold"]) else found["threshold"]}


def coefficient(ev, theirs, ours):
    return fields(ev.interval(ours), **{theirs: "value", f"{theirs}_se": "se"})


def net_benefit(ev, threshold):
    table = ev.net_benefit(threshold)
    return {"model": table["net_benefit"], "treat_all": table["treat_all"]}


SINGLE = {
    "auc": lambda ev: {"auc": ev.metric("roc_auc")},
    "delong": delong,
    "auc_bootstrap": bootstrap,
    "partial_auc": partial_auc,
    "partial_auc_mcclish": lambda ev, **p: {"standardised": ev.metric("partial_auc", **p)},
    "youden": youden,
    "sensitivity_at_specificity_interpolated": lambda ev, specificity: {
        "sensitivity": ev.band("roc", grid=[1 - specificity])["recall"].item()
    },
    "sensitivity_at_specificity_attainable": attainable,
    "ks": lambda ev: {"statistic": ev.metric("ks")},
    "curve_counts": lambda ev: ev.curve(),
    "average_precision": lambda ev: {"average_precision": ev.metric("average_precision")},
    "gain_lift": lambda ev, fraction: ev.gains(fraction),
    "brier": lambda ev: {"brier": ev.metric("brier")},
    "log_loss": lambda ev: {"log_loss": ev.metric("log_loss")},
    "calibration_in_the_large": lambda ev: coefficient(ev, "intercept", "calibration_intercept"),
    "calibration_joint": lambda ev: (
        coefficient(ev, "intercept", "calibration_joint_intercept")
        | coefficient(ev, "slope", "calibration_slope")
    ),
    "spiegelhalter": lambda ev: fields(ev.spiegelhalter(), z="value", p="p_value"),
    "net_benefit": net_benefit,
}


def paired(label, scores, level, **options):
    both = rk.compare(label, scores, **options)
    found = both.difference("roc_auc", *scores, method="delong", confidence_level=level)
    variances = [delong(both[name], level)["variance"] for name in scores]
    return {
        "n": both[scores[0]].n_rows,
        "covariance": (sum(variances) - found.se**2) / 2,
        "z": found.value / found.se,
        **fields(found, difference="value", p="p_value", low="low", high="high"),
    }


def unpaired(label, scores, group_column, groups, **options):
    parts = rk.segments(label, scores[0], by=group_column, **options)
    found = parts.difference("roc_auc", *groups, method="delong")
    return {
        "auc": [parts[group].metric("roc_auc") for group in groups],
        "variance": [delong(parts[group], 0.95)["variance"] for group in groups],
        "statistic": found.value / found.se,
        "p_t": found.p_value,
        "p_normal": math.erfc(abs(found.value / found.se) / math.sqrt(2)),
    }


@pytest.mark.parametrize(("dataset", "record"), list(records()))
def test_record(dataset, record):
    label = json.loads(shared_path(f"reference/{dataset}.json").read_text())["label"]
    options = {
        "data": reference_frame(dataset),
        "pos_label": label["positive"],
        "nan_policy": "omit",
    }
    if record["metric"] in SINGLE:
        ev = rk.evaluate(label["column"], record["scores"][0], **options)
        found = SINGLE[record["metric"]](ev, **record["params"])
    else:
        compute = {"delong_paired": paired, "delong_unpaired": unpaired}[record["metric"]]
        found = compute(label["column"], record["scores"], **record["params"], **options)
    # pROC's midpoints and its degrees of freedom (which p_t depends on) are not outputs here.
    for name in record["value"].keys() - {"threshold_midpoint", "df"}:
        wanted = record["value"][name]
        got = list(found[name]) if isinstance(wanted, list) else found[name]
        assert got == pytest.approx(wanted, **record["tolerance"]), name


def test_neither_model_of_the_loans_is_clearly_better():
    both = rk.compare(
        "status",
        ["champion", "challenger"],
        data=reference_frame("loans"),
        pos_label="bad",
        sample_weight="weight",
    )
    assert both.metric("roc_auc").round(3).tolist() == [0.757, 0.765]
    found = both.difference("roc_auc", "challenger", "champion")
    assert (found.value, found.low, found.high) == pytest.approx((0.008, -0.004, 0.018), abs=0.003)
    assert "no clear difference" in both.verdict()
