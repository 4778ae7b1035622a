"""Choosing a cut, against brute force over every threshold."""

import math
import re
import warnings
from fractions import Fraction

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import matthews_corrcoef
from sklearn.svm import LinearSVC

import rankcut as rk
from tests.samples import awkward, scored

CUTS = [
    {"top": 0.25},
    {"top": 0},
    {"top": 1},
    {"top_n": 6},
    {"top": 0.5, "top_n": 20},
    {"min_precision": 0.75},
    {"min_recall": 0.6},
    {"min_specificity": 0.9},
    {"min_precision": 0.5, "top_n": 15},
    {"min_precision": 0.6, "min_recall": 0.5},
    {"maximize": "f1"},
    {"maximize": "fbeta", "beta": 2},
    {"maximize": "youden", "top": 0.3},
    {"maximize": "accuracy"},
    {"maximize": "profit"},
    {"maximize": "profit", "top_n": 12, "min_precision": 0.3},
]


def exact_points(y, scores, weight, payoff):
    """Every operating point, in rational arithmetic."""
    for threshold in [math.inf, *np.unique(scores)[::-1]]:
        flagged = scores >= threshold
        cells = {"tp": flagged & y, "fp": flagged & ~y, "fn": ~flagged & y, "tn": ~flagged & ~y}
        tp, fp, fn, tn = (Fraction(int(weight[cell].sum())) for cell in cells.values())
        yield {
            "threshold": threshold,
            "flagged": tp + fp,
            "share": (tp + fp) / (tp + fp + fn + tn),
            "precision": tp / (tp + fp) if tp + fp else None,
            "recall": tp / (tp + fn),
            "specificity": tn / (tn + fp),
            "f1": 2 * tp / (2 * tp + fp + fn),
            "fbeta": 5 * tp / (5 * tp + fp + 4 * fn),
            "youden": tp / (tp + fn) - fp / (fp + tn),
            "accuracy": tp + tn,
            "profit": sum(int((payoff[name] * weight)[cell].sum()) for name, cell in cells.items()),
            "caught": ((payoff["tp"] - payoff["fn"]) * weight)[cells["tp"]].sum(),
        }


def brute_force(points, cut):
    def meets(point, name, limit):
        limit = Fraction(str(limit))
        if name.startswith("top"):
            return point["share" if name == "top" else "flagged"] <= limit
        if point[name[4:]] is None:
            return cut.get("maximize") == "profit" and any(
                meets(p, name, limit) for p in points[1:]
            )
        return point[name[4:]] >= limit

    limits = {name: limit for name, limit in cut.items() if name.startswith(("top", "min"))}
    allowed = [p for p in points if all(meets(p, *limit) for limit in limits.items())]
    if "maximize" in cut:
        order = [cut["maximize"]]
    elif list(cut) == ["min_recall"]:
        order = ["precision", "recall"]
    else:
        order = ["recall" if any(name.startswith("min") for name in cut) else "share"]
    return max(allowed, key=lambda p: [*(p[name] for name in order), p["threshold"]], default=None)


@pytest.mark.parametrize("seed", range(40))
def test_every_optimum(seed):
    y, scores, _ = awkward(seed)
    rng = np.random.default_rng(seed)
    weight = rng.integers(1, 4 if seed % 2 else 2, len(y))
    payoff = {
        "tp": rng.integers(1, 30, len(y)),
        "fp": -rng.integers(0, 30, len(y)),
        "fn": -2,
        "tn": 1,
    }
    ev = rk.evaluate(y, scores, sample_weight=weight, payoff=rk.Payoff(**payoff))
    points = list(exact_points(y == 1, scores, weight, payoff))
    for cut in CUTS:
        best = brute_force(points, cut)
        if best is None:
            with pytest.raises(rk.UnreachableError):
                ev.at(**cut)
            continue
        point = ev.at(**cut)
        assert (point.threshold, point.profit) == (best["threshold"], best["profit"]), cut
        assert point.money_caught == pytest.approx(best["caught"] / points[-1]["caught"])


def test_flagging_nobody_can_pay_best():
    y, scores = scored()
    point = rk.evaluate(y, scores, payoff=rk.Payoff(tp=-1, fp=-5)).at(maximize="profit")
    assert (point.threshold, point.profit, point.tp) == (math.inf, 0, 0)
    assert str(point).startswith("Flagging nobody")
    with pytest.warns(rk.UndefinedWarning, match="nobody is flagged"):
        assert math.isnan(point.precision)


def test_infinite_scores_cannot_all_be_passed():
    ev = rk.evaluate([1, 0, 1, 0], [np.inf, np.inf, 1, 0])
    assert ev.at(top=0.5).tp == 1
    with pytest.raises(rk.UnreachableError):
        ev.at(top=0.25)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize("kind", [float, np.float32, np.float64])
def test_a_threshold_flags_what_numpy_flags(dtype, kind):
    y, scores = scored(decimals=1)
    scores = scores.astype(dtype)
    ev = rk.evaluate(y, scores)
    for threshold in map(kind, (0.1, 0.3, 0.7, 0.9)):
        point = ev.at(threshold)
        assert point.tp + point.fp == (scores >= threshold).sum() == point.predict(scores).sum()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("scale", [1, -1e-7, 1e20])
def test_printed_thresholds_select_the_same_rows(dtype, scale):
    y, scores = scored(200)
    scores = ((1 + scores * 1e-3) * scale).astype(dtype)
    ev = rk.evaluate(y, scores)
    for top_n in range(1, 200, 7):
        point = ev.at(top_n=top_n)
        printed = float(re.search(r">= ([^)]+)", str(point))[1])
        assert (scores >= printed).sum() == point.tp + point.fp


def test_a_point_reads_as_a_sentence():
    ev = rk.evaluate([1, 1, 0, 1, 0, 0, 0, 0], [0.95, 0.93, 0.9, 0.6, 0.4, 0.3, 0.2, 0.1])
    sentence = "Flagging the top 25% (score >= 0.93) finds 67% of positives, at 100% precision"
    assert str(ev.at(0.93)) == sentence
    assert re.fullmatch(re.escape(sentence) + ".*in-sample.", str(ev.at(top=0.25)))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({}, "needs a threshold"),
        ({"threshold": 0.5, "top": 0.1}, "contradictory"),
        ({"threshold": math.nan}, "must be a number"),
        ({"top": 5}, "0.05 for 5%"),
        ({"top_n": -1}, "negative"),
        ({"top": 0.1, "confidence": 0.9}, "confidence needs"),
        ({"maximize": "fpr"}, "Cannot maximize"),
        ({"maximize": "fbeta"}, "beta"),
        ({"maximize": "profit"}, "needs a payoff"),
        ({"min_recall": 0.9, "top": 0.05}, "best reachable recall"),
        ({"min_recall": 0.999, "confidence": 0.95}, "too few"),
    ],
)
def test_bad_cuts_are_named(arguments, words):
    with pytest.raises(rk.RankcutError, match=words):
        rk.evaluate(*scored()).at(**arguments)


def test_assured_recall_is_the_exact_order_statistic():
    # 29 positives, all flagged, are the fewest that show 90% recall with 95% confidence.
    def cut(n):
        ev = rk.evaluate([1] * n + [0] * 5, [*range(n), *[0.5] * 5])
        return ev.at(min_recall=0.9, confidence=0.95)

    assert cut(29).recall == 1
    assert (cut(45).fn, cut(46).fn) == (0, 1)
    with pytest.raises(rk.UnreachableError, match="too few"):
        cut(28)


@pytest.mark.parametrize("model", [LogisticRegression(), LinearSVC()])
@pytest.mark.parametrize("positive", ["a", "b"])
def test_classifier_predicts_at_the_threshold(model, positive):
    y, scores = scored()
    X, labels = scores[:, None], np.where(y, "a", "b")
    model.fit(X, labels)
    point = rk.evaluate_model(model, X, labels, pos_label=positive).at(top=0.2)
    flagged = point.classifier(model).predict(X) == positive
    assert (flagged.sum(), (labels[flagged] == positive).sum()) == (point.tp + point.fp, point.tp)
    with pytest.raises(rk.ModelError):
        point.classifier(LogisticRegression())


def test_many_cuts_can_be_chosen_before_any_is_read():
    ev = rk.evaluate(*scored())
    points = [ev.at(top_n=n) for n in range(100)]
    assert [point.tp + point.fp for point in points] == list(range(100))


def test_validation_does_not_flatter_a_precision_that_rests_on_few_negatives():
    rng, y, found = np.random.default_rng(0), np.arange(300) < 100, []
    for _ in range(20):
        ev = rk.evaluate(y, rng.normal(size=300) + 1.4 * y, prevalence=0.02)
        point = ev.at(min_specificity=0.95)
        recall, fpr = (math.erfc((point.threshold - mean) / 2**0.5) / 2 for mean in (1.4, 0))
        expected = point.validate(n_resamples=200).expected["precision"]
        found.append((expected, 0.02 * recall / (0.02 * recall + 0.98 * fpr)))
    expected, true = np.mean(found, axis=0)
    assert expected == pytest.approx(true, abs=0.015)


@pytest.mark.parametrize("gap", [-3, 0, 1])
def test_the_best_mcc_is_the_best_of_every_threshold(gap):
    rng = np.random.default_rng(gap + 3)
    for digits in [0, 1, 9] * 15:
        y = rng.permutation(np.arange(14) < rng.integers(1, 14))
        scores = (rng.normal(size=14) + gap * y).round(digits)
        best = max(matthews_corrcoef(y, scores >= t) for t in np.unique(scores)[1:])
        with warnings.catch_warnings(action="ignore", category=rk.ReversedScoreWarning):
            assert rk.evaluate(y, scores).at(maximize="mcc").mcc == pytest.approx(best)
