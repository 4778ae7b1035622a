"""Intervals allow for rows that the sample has not met. Each is checked by adding those rows."""

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

import rankcut as rk
from tests.samples import awkward, scored

RNG = np.random.default_rng(0)
FLAGGED, PASSED = RNG.uniform(0.6, 0.9, 300), RNG.uniform(0.1, 0.4, 200)


def reviewed(positive_weight=1, passed_weight=50, flagged_weight=1):
    """Every positive was flagged, beside 150 false alarms, and 200 other rows were sampled."""
    weights = np.repeat([positive_weight, flagged_weight, passed_weight], [150, 150, 200])
    return rk.evaluate(np.arange(500) < 150, np.r_[FLAGGED, PASSED], sample_weight=weights)


def test_a_missed_positive_may_be_as_heavy_as_the_rows_among_which_it_hides():
    found = reviewed().interval("recall", at=0.5)
    assert found.value == 1
    assert found.low == pytest.approx(150 / (150 + 3 * 50), abs=0.01)
    assert found.method.endswith("+unmet")
    assert reviewed().interval("roc_auc").low < 0.8
    assert reviewed().band("gain", grid=[0.2])["low"].item() < 0.7
    assert reviewed().calibration()["high"].iloc[0] > 0.1
    assert "sampled so thinly" in " ".join(reviewed().checks())


def test_it_stays_light_where_only_the_negatives_were_thinned():
    ev = reviewed(flagged_weight=50)
    assert ev.interval("recall", at=0.5).low > 0.96
    assert ev.at(min_recall=0.9, confidence=0.95).threshold > 0.6
    assert "sampled so thinly" not in " ".join(ev.checks())


def test_an_assured_recall_reaches_into_the_thinly_sampled_scores():
    point = reviewed().at(min_recall=0.9, confidence=0.95)
    assert point.threshold < np.quantile(PASSED, 0.2)
    assert "over all samples" in repr(point)


@pytest.mark.parametrize("n_positives", [5, 12, 40])
def test_perfect_separation_allows_for_three_positives_like_the_negatives(n_positives):
    negatives, y = np.arange(100), [1] * n_positives + [0] * 100
    scores = [*range(100, 100 + n_positives), *negatives]
    weights = [1] * len(y) + [n_positives * (20 ** (1 / n_positives) - 1) / 100] * 100
    wanted = roc_auc_score(y + [1] * 100, [*scores, *negatives], sample_weight=weights)
    assert rk.evaluate(y, scores).interval("roc_auc").low == pytest.approx(wanted)


def test_a_large_plain_sample_gets_the_textbook_interval():
    found = rk.evaluate(*scored(5000)).interval("roc_auc")
    logit, step = (
        np.log(found.value / (1 - found.value)),
        found.se / found.value / (1 - found.value),
    )
    wanted = 1 / (1 + np.exp(-np.array(stats.norm.interval(0.95, logit, step))))
    assert (found.method, found.low, found.high) == ("delong-logit", *map(pytest.approx, wanted))


def test_a_specificity_past_the_last_negative_promises_no_recall():
    ev = rk.evaluate(*scored(1000, 0.5, separation=1.8))
    assert ev.interval("recall", at=rk.Cut(min_specificity=0.999)).low == 0
    assert ev.band("roc", grid=[0.001])["low"].item() == 0
    assert ev.interval("recall", at=rk.Cut(min_specificity=0.9)).low > 0.5


def test_a_cut_that_a_tie_holds_at_nobody_may_flag_the_tie_on_new_data():
    ev = rk.from_counts([0, 1, 2], [10, 80, 10], [60, 19, 1])
    found = ev.interval("recall", at=rk.Cut(min_specificity=0.99))
    assert found.value == 0 < 0.1 <= found.high


def test_a_prevalence_far_from_the_samples_cannot_tell_the_precision():
    ev = rk.evaluate(*scored(400, 0.5, separation=1.8), prevalence=0.001)
    found = ev.interval("average_precision")
    assert found.low < 0.04 < 0.1 < found.value
    assert "cannot tell how pure" in " ".join(ev.checks())


def test_uneven_amounts_reach_further_up_than_down_and_even_ones_do_not():
    y, scores = scored(1000, 0.05)

    def sides(amounts):
        found = rk.evaluate(y, scores, payoff=rk.Payoff(tp=amounts, fp=-1)).interval(
            "profit", at=0.05
        )
        return (found.high - found.value) / (found.value - found.low)

    assert sides(RNG.lognormal(3, 2, 1000)) > 2
    assert sides(RNG.uniform(90, 110, 1000)) == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize(
    ("hits", "rows", "method"),
    [
        (1, 40, "modified-wilson"),
        (3, 40, "wilson"),
        (3, 100, "modified-wilson"),
        (4, 100, "wilson"),
    ],
)
def test_a_few_hits_or_misses_get_the_poisson_end(hits, rows, method):
    point = rk.from_counts([0, 1], [rows - hits, hits], [hits, rows - hits]).at(1)
    low, high = stats.binomtest(hits, rows).proportion_ci(method="wilson")
    low = low if method == "wilson" else stats.chi2.ppf(0.05, 2 * hits) / (2 * rows)
    recall, fpr = point.interval("recall"), point.interval("fpr")
    assert (recall.method, recall.low, recall.high) == (method, *map(pytest.approx, (low, high)))
    assert (fpr.low, fpr.high) == pytest.approx((1 - high, 1 - low))


def test_a_skewed_mean_gets_kott_and_lius_bound():
    p = np.r_[np.full(180, 0.01), np.full(15, 0.3), np.full(5, 0.95)]
    y = np.arange(200) % 40 == 30
    found = rk.compare(y, {"a": p, "b": np.full(200, 0.01)}).difference("brier", "a", "b")
    gaps = (y - p) ** 2 - (y - 0.01) ** 2
    z, skewness = stats.t.ppf(0.975, 1e9), stats.skew(gaps) / np.sqrt(200)
    shift = skewness * (z**2 / 3 + 1 / 6)
    assert "+skew" in found.method
    assert found.high >= found.value + 0.99 * found.se * (shift + np.hypot(z, shift))


@pytest.mark.filterwarnings("ignore::rankcut.RankcutWarning")
@pytest.mark.parametrize("seed", range(18))
def test_a_higher_level_never_gives_a_narrower_interval(seed):
    y, scores, weight = awkward(seed)
    ev = rk.evaluate(y, scores, sample_weight=weight, payoff=rk.Payoff(tp=3, fp=-1))
    names = ["roc_auc", "average_precision", "ks", "brier", "ece", "recall", "f1", "profit"]
    found = [
        ev.summary(names, at=0.4, confidence_level=level, n_resamples=200).dropna()
        for level in (0.5, 0.9, 0.95, 0.999)
    ]
    assert (np.diff([one["low"] for one in found], axis=0) <= 1e-9).all()
    assert (np.diff([one["high"] for one in found], axis=0) >= -1e-9).all()


def test_a_cut_that_reads_no_label_has_no_optimism():
    ev = rk.evaluate(*scored(1000))
    checked = ev.at(top=0.1).validate()
    assert checked.expected == checked.in_sample
    assert "no optimism" in repr(checked)
    assert checked.threshold.low < checked.threshold.high
    assert ev.at(maximize="f1").validate().optimism["f1"] > 0


@pytest.mark.parametrize("threshold", [0.99, 0])
def test_a_threshold_past_every_score_may_still_be_crossed(threshold):
    ev = rk.evaluate([0, 0, 1, 1, 1] * 4, np.arange(20) / 20, payoff=rk.Payoff(tp=100, fp=-5))
    found = ev.summary(["recall", "money_caught", "profit"], at=threshold)
    assert found.loc["profit", "low"] < found.loc["profit", "value"] < found.loc["profit", "high"]
    np.testing.assert_allclose(found.loc["money_caught"], found.loc["recall"], atol=0.03)


def test_profit_has_no_interval_where_no_positive_says_what_one_earns():
    ev = rk.evaluate([0] * 30, np.arange(30), payoff=rk.Payoff(tp=100, fp=-5))
    with pytest.warns(rk.UndefinedWarning, match="interval of profit: there are no positives"):
        assert ev.interval("profit", at=25).value == -25


@pytest.mark.parametrize("n", [4, 50, 5000])
def test_where_every_score_ties_three_rows_may_not(n):
    auc = rk.evaluate([0, 1] * n, [0.2] * 2 * n).interval("roc_auc")
    moved = (1 - 20 ** (-1 / n)) / 2  # by the share of a class that n rows miss one time in twenty
    assert (auc.low, auc.value, auc.high) == pytest.approx((0.5 - moved, 0.5, 0.5 + moved))


@pytest.mark.parametrize("seed", range(8))
def test_rounding_does_not_reverse_a_constant_score_or_give_it_skill(seed):
    rng = np.random.default_rng(seed)
    y, weight = rng.random(400) < 0.4, rng.lognormal(size=400)
    both = rk.compare(
        y, {"flat": np.full(400, 0.2), "m": y + rng.normal(size=400)}, sample_weight=weight
    )
    auc = both["flat"].interval("roc_auc")
    assert auc.low < 0.499 < 0.501 < auc.high
    assert both.verdict().startswith("m ")
