"""The intervals of many segments from array computations, against each segment by itself."""

from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit, logit

import rankcut as rk
from rankcut.api import segment_store
from rankcut.api.segment_store import SegmentStore
from rankcut.inference.options import IntervalOptions
from rankcut.metrics.measure import measures
from rankcut.metrics.registry import METRICS, RANK_METRICS
from rankcut.support import threads

pytestmark = pytest.mark.filterwarnings("ignore::rankcut.RankcutWarning")

WHOLE = [*RANK_METRICS, "eer", "partial_auc", "brier", "log_loss", "observed_expected"]
AT_A_CUT = ["tp", "share", "precision", "recall", "fpr", "accuracy", "f1", "mcc", "ks_gap", "lift"]
AT_A_CUT += ["diagnostic_odds_ratio"]
DESIGNS = {
    "plain": {},
    "weights that follow the score": {"sample_weight": "heavy_if_low"},
    "weights that are equal in some": {"sample_weight": "by_segment"},
    "counts and a prevalence": {"counts": "n", "prevalence": 0.05},
    "counts and weights": {"counts": "n", "sample_weight": "heavy_if_low"},
    "labels not yet in": {"nan_policy": "omit"},
    "logits": {"logits": True},
    "a lower score": {"direction": "lower"},
}


def shops(seed, digits=9, dtype="f8"):
    """From one row to enough for quantiles, of one class or both, and some all tied."""
    rng = np.random.default_rng(seed)
    sizes = [1, 1, 2, 2, 3, 3, 5, 5, 8, 9, 12, 20, 20, 40, 50, 700, 800]
    shop = rng.permutation(np.arange(len(sizes)).repeat(sizes))
    y = rng.random(len(shop)) < rng.choice([0.1, 0.4, 0.7], len(sizes))[shop]
    scores = np.where(shop % 7 == 4, 0.3, rng.beta(2 + 2 * y, 3).round(digits)).astype(dtype)
    return pd.DataFrame({"y": y, "s": scores, "shop": shop}).assign(
        heavy_if_low=rng.choice([0, 1, 1, 2], len(y)) * np.where(scores < 0.4, 20, 1),
        by_segment=np.where(shop % 2, 1 + shop / 3, rng.lognormal(size=len(y))),
        n=rng.integers(4, size=len(y)),
    )


def every_estimate(frame, given, asked, options):
    members = rk.segments("y", "s", by="shop", data=frame, **given)._members
    found = members.estimates_of(members.summary_keys, asked, options)
    return pd.DataFrame(
        {(key.part, name): asdict(one) for key, own in found.items() for name, one in own.items()}
    ).T.infer_objects()


def assert_as_each_alone(monkeypatch, frame, given, asked, **options):
    arguments = frame, given, asked, IntervalOptions(n_resamples=100, **options)
    alone = every_estimate(*arguments)
    answered, at_once = [], SegmentStore.limits_at_once

    def counted(*arguments):
        answered.extend(at_once(*arguments))
        return answered

    with monkeypatch.context() as patch:
        patch.setattr(segment_store, "_FEW", 0)
        patch.setattr(SegmentStore, "limits_at_once", counted)
        pd.testing.assert_frame_equal(every_estimate(*arguments), alone, rtol=1e-8, atol=1e-9)
    assert len(answered) > len(alone) / 2


@pytest.mark.parametrize(("seed", "design"), list(enumerate(DESIGNS)))
def test_every_interval_is_that_of_the_segment_alone(seed, design, monkeypatch):
    frame, given = shops(seed, [9, 2, 1][seed % 3], ["f8", "f4"][seed % 2]), DESIGNS[design]
    if "nan_policy" in given:
        frame["y"] = frame["y"].astype(float).mask(frame.index % 9 == 0)
    names = [n for n in WHOLE if "direction" not in given or METRICS[n].needs_only_order]
    at = [0.3, 0.5, rk.Cut(top=0.1), np.inf, 0.7][seed % 5]
    assert_as_each_alone(monkeypatch, frame, given, measures(names + AT_A_CUT, at))


@pytest.mark.parametrize("method", ["delong", "bootstrap"])
def test_a_method_that_is_asked_for(method, monkeypatch):
    asked = measures("roc_auc", None)
    assert_as_each_alone(monkeypatch, shops(1, 2), {}, asked, method=method, confidence_level=0.8)


def test_a_summary_has_delongs_and_wilsons_figures_and_makes_no_member():
    rng = np.random.default_rng(0)
    shop = np.arange(40).repeat(rng.integers(100, 200, 40))
    y = rng.random(len(shop)) < 0.5
    scores = (rng.normal(size=len(y)) + y / 2).round(1)
    parts = rk.segments(y, scores, by=shop)
    auc, recall = parts.summary(["roc_auc"]), parts.summary(["recall"], at=0.2)
    assert len(parts.summary()) == 4 * 40
    assert not parts._members.evaluations._made
    for one in range(40):
        positives, negatives = (scores[(shop == one) & (y == label)] for label in (True, False))
        wins = (np.sign(positives[:, None] - negatives) + 1) / 2
        se = np.sqrt(sum(stats.sem(wins.mean(axis=axis)) ** 2 for axis in (0, 1)))
        mean = wins.mean()
        ends = expit(stats.norm.interval(0.95, logit(mean), se / mean / (1 - mean)))
        assert [*auc.loc[(one, "roc_auc"), ["low", "high"]]] == pytest.approx(ends)
        test = stats.binomtest(np.sum(positives >= 0.2), len(positives))
        ends = test.proportion_ci(method="wilson")
        assert [*recall.loc[(one, "recall"), ["low", "high"]]] == pytest.approx(ends)
        assert recall.loc[(one, "recall"), "rows"] == np.sum(shop == one)


@pytest.fixture(scope="module")
def two_models():
    rng = np.random.default_rng(3)
    y = rng.random(20_000) < 0.2
    scores = {name: rng.beta(2 + lead * y, 3) for name, lead in (("old", 1), ("new", 2))}
    return rk.segments(y, scores, by=rng.integers(36, size=len(y)))


def test_threads_change_no_figure(two_models, monkeypatch):
    monkeypatch.setattr(threads, "WORTH_A_THREAD", 1000)
    found = two_models.summary(n_resamples=200)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    pd.testing.assert_frame_equal(two_models.summary(n_resamples=200), found, check_exact=True)


def test_a_report_a_summary_and_a_member_show_one_figure(two_models):
    summary = two_models.summary(["ks", "f1"], at=0.5, n_resamples=200)
    found = rk.report(two_models, at=0.5, n_resamples=200).to_dict()
    for name, model in found["models"].items():
        for shop, shown in enumerate(model["segments"]):
            row = summary.loc[(shop, name, "ks"), ["value", "low", "high"]]
            assert {n: shown["metrics"]["ks"][n] for n in row.index} == pytest.approx(dict(row))
    alone = two_models["new"][35]
    for name, at in (("ks", None), ("f1", 0.5)):
        one, row = alone.interval(name, at=at, n_resamples=200), summary.loc[(35, "new", name)]
        assert (one.low, one.high) == pytest.approx((row["low"], row["high"]), rel=1e-12)


def test_a_metric_of_ones_own_that_is_undefined_in_some(monkeypatch):
    @rk.register_metric
    def if_even(counts):
        return np.where(np.rint(counts.tp) % 2, np.nan, counts.tp / counts.total)

    asked = measures(["if_even", "recall", "f1"], 0.4)
    assert_as_each_alone(monkeypatch, shops(2), {}, asked)


def test_the_one_reversed_among_many_is_named():
    rng = np.random.default_rng(0)
    shop, y = np.arange(8000) // 100, rng.random(8000) < 0.5
    parts = rk.segments(y, rng.normal(size=8000) - 2 * y * (shop == 7) + y * (shop < 5), by=shop)
    assert (parts.metric("roc_auc") < 0.5).sum() > 30
    with pytest.warns(rk.ReversedScoreWarning, match=r"^7: The AUC.*command\)\.$"):
        parts.summary(["roc_auc"])


def test_an_empty_list_of_metrics_is_refused(two_models):
    with pytest.raises(rk.InputError, match="empty"):
        two_models.summary([])
