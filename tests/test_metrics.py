"""Metrics and tables against scikit-learn, SciPy and brute force."""

import numpy as np
import pytest
from scipy import optimize, special, stats
from sklearn import metrics as sk
from sklearn.calibration import calibration_curve
from sklearn.isotonic import IsotonicRegression

import rankcut as rk
from rankcut.core.sorting import sort_with_order
from tests.samples import awkward, scored

pytestmark = pytest.mark.filterwarnings("ignore::rankcut.ReversedScoreWarning")
SEEDS = range(27)


@pytest.mark.parametrize("seed", SEEDS)
def test_threshold_free_metrics(seed):
    y, scores, weight = awkward(seed)
    ev, w = rk.evaluate(y, scores, sample_weight=weight), {"sample_weight": weight}
    fpr, recall, _ = sk.roc_curve(y, scores, **w)
    wanted = {
        "roc_auc": sk.roc_auc_score(y, scores, **w),
        "gini": 2 * sk.roc_auc_score(y, scores, **w) - 1,
        "average_precision": sk.average_precision_score(y, scores, **w),
        "ks": np.abs(recall - fpr).max(),
        "brier": sk.brier_score_loss(y, scores, **w),
        "log_loss": sk.log_loss(y, scores, **w),
        "observed_expected": np.average(y, weights=weight) / np.average(scores, weights=weight),
    }
    assert {name: ev.metric(name) for name in wanted} == pytest.approx(wanted)
    assert ev.metric("ks", at=rk.Cut(maximize="ks")) == pytest.approx(wanted["ks"])
    for max_fpr in (0.05, 0.3, 1):
        partial = sk.roc_auc_score(y, scores, max_fpr=max_fpr, **w)
        assert ev.metric("partial_auc", max_fpr=max_fpr) == pytest.approx(partial)


@pytest.mark.parametrize("seed", SEEDS)
def test_metrics_at_a_cut(seed):
    y, scores, weight = awkward(seed)
    distinct = np.unique(scores)
    threshold = distinct[len(distinct) // 2]
    flagged, w = scores >= threshold, {"sample_weight": weight}
    tn, fp, fn, tp = sk.confusion_matrix(y, flagged, **w).ravel()
    precision, recall, specificity = tp / (tp + fp), tp / (tp + fn), tn / (tn + fp)
    with np.errstate(divide="ignore"):
        wanted = {
            "tp": tp,
            "fp": fp,
            "fn": fn,
            "tn": tn,
            "precision": precision,
            "recall": recall,
            "specificity": specificity,
            "fpr": 1 - specificity,
            "npv": tn / (tn + fn),
            "share": np.average(flagged, weights=weight),
            "f1": sk.f1_score(y, flagged, **w),
            "accuracy": sk.accuracy_score(y, flagged, **w),
            "balanced_accuracy": sk.balanced_accuracy_score(y, flagged, **w),
            "mcc": sk.matthews_corrcoef(y, flagged, **w),
            "youden": recall + specificity - 1,
            "lift": precision / np.average(y, weights=weight),
            "positive_likelihood_ratio": recall / (fp / (fp + tn)),
            "negative_likelihood_ratio": (1 - recall) / specificity,
        }
    point = rk.evaluate(y, scores, **w).at(threshold)
    assert {name: getattr(point, name) for name in wanted} == pytest.approx(wanted)
    assert point.metric("fbeta", beta=2) == pytest.approx(sk.fbeta_score(y, flagged, beta=2, **w))
    np.testing.assert_allclose(point.confusion_matrix(), [[tp, fn], [fp, tn]], atol=1e-9)
    np.testing.assert_array_equal(point.predict(scores), flagged)


@pytest.mark.parametrize("seed", SEEDS)
def test_curve_and_gains(seed):
    y, scores, weight = awkward(seed)
    ev = rk.evaluate(y, scores, sample_weight=weight)
    fpr, recall, thresholds = sk.roc_curve(y, scores, sample_weight=weight, drop_intermediate=False)
    wanted = np.column_stack([thresholds, fpr, recall])[1:]
    np.testing.assert_allclose(ev.curve()[["threshold", "fpr", "recall"]], wanted)
    share = ev.prevalence * recall + (1 - ev.prevalence) * fpr
    gains = ev.gains(7, n_resamples=20)
    np.testing.assert_allclose(gains["gain"], np.interp(gains["share"], share, recall))
    np.testing.assert_allclose(
        gains["negative_share"], np.interp(gains["share"], share, fpr), atol=1e-12
    )
    np.testing.assert_allclose(gains["positives"].cumsum(), gains["cumulative_positives"])
    assert (gains["max_score"].iloc[0], gains["min_score"].iloc[-1]) == (scores.max(), scores.min())


def test_gains_give_each_bins_score_range():
    gains = rk.evaluate([1, 0, 1, 0, 1, 0], [6, 5, 4, 4, 4, 1]).gains(3)
    assert gains[["min_score", "max_score"]].to_numpy().tolist() == [[5, 6], [4, 4], [1, 4]]


@pytest.mark.parametrize("seed", range(9))
def test_envelope_is_the_greatest_convex_minorant(seed):
    y, scores, weight = awkward(seed)
    ev = rk.evaluate(y, scores, sample_weight=weight)
    share, lift = ev.gains(20, n_resamples=20)[["share", "lift"]].to_numpy().T
    lowest_chord = [
        min(
            np.interp(share[k], share[[i, j]], lift[[i, j]])
            for i in range(k + 1)
            for j in range(k, 20)
        )
        for k in range(20)
    ]
    envelope = ev.lift_envelope()
    np.testing.assert_allclose(envelope(share), lowest_chord, atol=1e-12)
    assert (envelope(0), envelope(2)) == pytest.approx((lift[0], 1))


def test_envelope_of_a_flat_curve():
    np.testing.assert_allclose(rk.evaluate([0, 1] * 5, [3] * 10).lift_envelope()([0.01, 0.5]), 1)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("shape", ["continuous", "tied", "mostly tied", "crowded"])
@pytest.mark.parametrize("weighted", [False, True])
def test_the_paths_for_large_data(dtype, shape, weighted):
    y, scores = scored(300_000, 0.4 if dtype is np.float64 else 0.03)
    rng = np.random.default_rng(0)
    scores = {
        "continuous": scores - 0.3,
        "tied": (scores - 0.3).round(2),
        "mostly tied": np.where(rng.random(len(y)) < 0.9, scores.round(1), scores),
        "crowded": 1 + scores * 1e-9 if dtype is np.float64 else 1 + scores * 1e-3,
    }[shape].astype(dtype)
    weight = rng.uniform(0.5, 3, len(y)) if weighted else None
    ev = rk.evaluate(y, scores, sample_weight=weight)
    for name, theirs in (
        ("roc_auc", sk.roc_auc_score),
        ("average_precision", sk.average_precision_score),
    ):
        # Given float32 scores, scikit-learn may add up in float32.
        wanted = theirs(y, scores.astype(np.float64), sample_weight=weight)
        assert ev.metric(name) == pytest.approx(wanted, rel=1e-10)
    if not weighted:
        assert ev.metric("ks") == pytest.approx(
            stats.ks_2samp(scores[y == 1], scores[y == 0]).statistic
        )


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_carrying_positions_in_low_bits_sorts_any_float(dtype):
    rng, limits = np.random.default_rng(0), np.finfo(dtype)
    edges = np.array([0, 1, limits.max, limits.smallest_subnormal, np.inf, 1e-30], dtype)
    values = rng.choice(np.concatenate([edges, -edges]), 20_000)
    for _ in range(5):
        values = np.where(rng.random(len(values)) < 0.3, np.nextafter(values, dtype(0)), values)
    ordered, order = sort_with_order(values)
    np.testing.assert_array_equal(ordered, np.sort(values))
    np.testing.assert_array_equal(values[order], ordered)
    assert len(set(order)) == len(values)


@pytest.mark.parametrize(("n", "weighted"), [(300, False), (300, True), (30_000, False)])
def test_calibration_regressions(n, weighted):
    y, scores = scored(n)
    scores = scores**2
    weight = np.random.default_rng(0).uniform(0.5, 3, n) if weighted else np.ones(n)
    ev, logits = rk.evaluate(y, scores, sample_weight=weight), np.log(scores / (1 - scores))
    design = np.array([np.ones(n), logits])
    fit = optimize.root(lambda b: design @ (weight * (y - special.expit(b @ design))), [0, 1])
    assert ev.metric("calibration_slope") == pytest.approx(fit.x[1], rel=1e-5)
    shifted = 1 / (1 + np.exp(-logits - ev.metric("calibration_intercept")))
    assert np.average(shifted, weights=weight) == pytest.approx(ev.prevalence)

    isotonic = IsotonicRegression().fit(scores, y, sample_weight=weight)
    floor = sk.brier_score_loss(y, isotonic.predict(scores), sample_weight=weight)
    parts = [ev.metric(f"brier_{n}") for n in ("miscalibration", "discrimination", "uncertainty")]
    assert parts[0] == pytest.approx(ev.metric("brier") - floor)
    assert parts[0] - parts[1] + parts[2] == pytest.approx(ev.metric("brier"))
    curve = ev.calibration(method="isotonic", n_resamples=50)
    np.testing.assert_allclose(curve["observed"], isotonic.predict(curve["predicted"]), atol=1e-9)


def test_binned_calibration():
    y, scores = scored(1000)
    ev = rk.evaluate(y, scores)
    observed, predicted = calibration_curve(y, scores, n_bins=10, strategy="quantile")
    np.testing.assert_allclose(ev.calibration()[["observed", "predicted"]].T, [observed, predicted])
    assert ev.metric("ece") == pytest.approx(np.abs(observed - predicted).mean())


def test_calibration_bins_keep_ties_whole():
    y, scores = scored(1000, decimals=1)
    table = rk.evaluate(y, scores).calibration(40)
    assert len(table) >= 10
    assert set(table["rows"].cumsum()) <= set(np.unique(scores, return_counts=True)[1].cumsum())


def test_scores_that_are_not_probabilities():
    y, scores = scored()
    ev = rk.evaluate(y, 10 * scores - 4)
    for ask in (ev.calibration, ev.net_benefit, ev.spiegelhalter, lambda: ev.metric("brier")):
        with pytest.raises(rk.NotApplicableError, match="not probabilities"):
            ask()
    summary = ev.summary()
    assert "brier" not in summary.index
    assert "not probabilities" in summary.attrs["notes"][0]
    assert "not probabilities" in repr(ev)


def test_any_real_score_ranks():
    y = [1, 0, 1, 0]
    assert rk.evaluate(y, [np.inf, np.inf, 0, -np.inf]).metric("roc_auc") == 0.625
    huge = rk.evaluate(y, np.array([3, 2, 1, 0]) + 2**60)
    assert (huge.metric("roc_auc"), huge.at(top_n=1).threshold) == (0.75, 2**60 + 3)


def test_a_reversed_score_is_named_and_never_flipped():
    y, scores = scored()
    with pytest.warns(rk.ReversedScoreWarning):
        assert rk.evaluate(y, -scores).metric("roc_auc") == pytest.approx(
            sk.roc_auc_score(y, -scores)
        )
