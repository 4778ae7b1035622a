"""Small inputs on which well-known tools have gone wrong."""

import math
import re

import numpy as np
import pandas as pd
import pytest

import rankcut as rk
from tests.shared import edge_case

METRICS = {"auc": "roc_auc", **{n: n for n in ("average_precision", "ks", "brier", "log_loss")}}


def evaluate(given, **options):
    repeat = given.get("repeat", 1)
    if "weight" in given:
        options["sample_weight"] = np.array(given["weight"], given.get("weight_dtype", float))
    scores = np.array(given["score"], given.get("score_dtype", float))
    y = np.repeat(np.array(given["y"], None if isinstance(given["y"][0], str) else np.int8), repeat)
    return rk.evaluate(y, scores.repeat(repeat), pos_label=given.get("positive"), **options)


@pytest.mark.parametrize(
    "name",
    [
        "tie_at_top",
        "tie_ks",
        "large_logits",
        "float32_weights",
        "float32_scores",
        "certain_and_wrong",
        "zero_weight",
        "string_labels",
        "auto_direction",
        "no_positives",
        "no_negatives_log_loss",
        "pr_endpoint",
        "pr_chance_line",
    ],
)
def test_values(name):
    given, expected = edge_case(name)
    ev = evaluate(given)
    others = {
        "threshold": lambda: ev.curve()["threshold"].tolist(),
        "total_tp": lambda: ev.curve()["tp"].iloc[-1],
        "total_fp": lambda: ev.curve()["fp"].iloc[-1],
        "prevalence": lambda: ev.prevalence,
    }
    for key, wanted in expected.items():
        if wanted == "nan":
            with pytest.warns(rk.UndefinedWarning, match="no positives"):
                assert math.isnan(ev.metric(METRICS[key]))
        elif key in METRICS:
            assert ev.metric(METRICS[key]) == pytest.approx(float(wanted), rel=1e-13, abs=1e-15)
        else:
            assert others[key]() == wanted


@pytest.mark.parametrize(
    ("name", "error", "words"),
    [
        ("negative_weight", rk.InputError, "not negative, but has -1.0 at position 2"),
        ("positive_absent", rk.LabelError, "'0', '1'"),
        ("nan_score", rk.MissingValueError, "1 missing value, the first at position 2"),
    ],
)
def test_refusals(name, error, words):
    with pytest.raises(error, match=words):
        evaluate(edge_case(name)[0])


def test_omitting_is_recorded():
    given, expected = edge_case("nan_score")
    ev = evaluate(given, nan_policy="omit")
    assert (ev.metric("roc_auc"), ev.n_omitted) == (expected["auc_if_dropped"], 1)


def test_lift_splits_a_tie_pro_rata():
    given, expected = edge_case("tie_lift")
    row = evaluate(given).gains([given["fraction"]]).iloc[0]
    assert row[list(expected)].to_dict() == pytest.approx(expected)


def test_equal_optima_give_the_highest_threshold():
    given, expected = edge_case("tie_youden")
    point = evaluate(given).at(maximize="youden")
    assert (point.youden, point.threshold) == pytest.approx(
        (expected["j"], expected["thresholds"][0])
    )


def test_one_positive_has_no_interval():
    given, expected = edge_case("single_positive")
    with pytest.warns(rk.UndefinedWarning, match="only one positive"):
        found = evaluate(given).interval("roc_auc")
    assert found.value == pytest.approx(expected["auc"])
    assert np.isnan([found.se, found.low, found.high]).all()


def test_printed_threshold_selects_the_same_rows():
    given, expected = edge_case("printed_threshold")
    ev = evaluate(given)
    point = ev.at(maximize="youden")
    again = ev.at(float(re.search(r">= ([^)]+)", str(point))[1]))
    assert point.threshold == expected["best_threshold"]
    assert (again.tp, again.fp) == (expected["tp_as_printed"], expected["fp_as_printed"])


def test_unreachable_precision_names_the_best():
    given, expected = edge_case("unreachable_precision")
    with pytest.raises(rk.UnreachableError, match=f"{expected['max_precision']:.4f}"):
        evaluate(given).at(min_precision=given["min_precision"])


def test_different_indexes_are_refused():
    given, expected = edge_case("pandas_index")
    y, scores = (pd.Series(given[name], given[f"{name}_index"]) for name in ("y", "score"))
    with pytest.raises(rk.InputError, match="different pandas indexes"):
        rk.evaluate(y, scores)
    aligned = rk.evaluate(y, scores.reindex(y.index))
    assert aligned.metric("roc_auc") == pytest.approx(expected["auc_by_index"])


def test_one_column_is_taken_and_two_are_refused():
    given, expected = edge_case("score_shape")
    scores = np.array(given["score"])
    assert rk.evaluate(given["y"], scores[:, None]).metric("roc_auc") == pytest.approx(
        expected["auc"]
    )
    with pytest.raises(rk.InputError, match=r"\[:, 1\]"):
        rk.evaluate(given["y"], np.column_stack([1 - scores, scores]))


def test_a_thousand_thresholds_on_two_million_rows():
    given, expected = edge_case("threshold_grid_memory")
    ev = evaluate(given)
    points = [ev.at(k / 1000) for k in range(1000)]
    assert (points[500].tp, points[500].fp) == (expected["tp_at_0.5"], expected["fp_at_0.5"])
