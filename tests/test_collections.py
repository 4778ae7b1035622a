"""Comparing models, and segments."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import recall_score, roc_auc_score

import rankcut as rk
from rankcut.inference.differences import holm
from tests.samples import rival, scored

Y, GOOD = scored(900)
WORSE, ALIKE = rival(GOOD, noise=2), rival(GOOD, seed=2, noise=0.02)
REGION = np.random.default_rng(0).choice(["north", "south", "west"], 900)


def test_verdicts():
    assert rk.compare(Y, {"a": WORSE, "b": GOOD}).verdict().startswith("b is clearly better than a")
    assert rk.compare(Y, {"a": WORSE, "b": GOOD}).verdict("brier").startswith("b is clearly better")
    assert "no clear difference" in rk.compare(Y, {"a": ALIKE, "b": GOOD}).verdict()
    three = rk.compare(Y, {"a": ALIKE, "b": GOOD, "c": WORSE}).verdict()
    assert "clearly better than c" in three
    assert "Holm" in three
    assert "no clear difference" in three


def test_identical_models_do_not_differ():
    both = rk.compare(Y, {"a": GOOD, "b": GOOD})
    for name in ("roc_auc", "ks"):
        found = both.difference(name, "a", "b")
        assert (found.value, found.low, found.high, found.p_value) == pytest.approx((0, 0, 0, 1))


def test_holm():
    found = holm([0.01, 0.04, np.nan, 0.03, 0.5])
    np.testing.assert_allclose(found, [0.04, 0.09, np.nan, 0.09, 0.5])
    table = rk.compare(Y, {"a": ALIKE, "b": GOOD, "c": WORSE}).differences()
    np.testing.assert_allclose(table["p_adjusted"], holm(table["p_value"]))


def test_models_keep_the_same_rows():
    holed = np.where(np.arange(900) < 50, np.nan, WORSE)
    both = rk.compare(Y, {"a": GOOD, "b": holed}, nan_policy="omit")
    assert (both["a"].n_rows, both["a"].n_omitted) == (850, 50)
    kept = rk.compare(Y[50:], {"a": GOOD[50:], "b": WORSE[50:]})
    pd.testing.assert_frame_equal(both.differences(), kept.differences(), rtol=1e-12)


def test_one_model_may_lack_probabilities():
    summary = rk.compare(Y, {"a": GOOD, "b": 9 * WORSE}).summary()
    assert summary.loc["brier"].notna().tolist() == [True] * 3 + [False] * 3
    assert "not probabilities" in summary.attrs["notes"][0]


def test_swap_set():
    both = rk.compare(Y, {"new": GOOD, "old": WORSE})
    new, old = (scores >= np.sort(scores)[-90] for scores in (GOOD, WORSE))
    table = both.swap_set("new", "old", at=rk.Cut(top=0.1))
    for name, rows in zip(
        table.index, (new & ~old, old & ~new, new & old, ~new & ~old), strict=True
    ):
        assert table.loc[name, ["rows", "rate"]].tolist() == pytest.approx(
            [rows.sum(), Y[rows].mean()]
        )
    listed = both.swap_set("new", "old", at=rk.Cut(top=0.1), each_row=True)
    assert (
        listed.index[listed["group"] == "only new"].tolist() == np.flatnonzero(new & ~old).tolist()
    )


def test_swap_set_keeps_volumes_equal_through_ties_and_weights():
    both = rk.compare(Y, {"new": GOOD.round(1), "old": WORSE.round(1)}, sample_weight=1 + WORSE)
    rows = both.swap_set("new", "old", at=0.7)["rows"]
    point = both["old"].at(0.7)
    assert rows["only new"] == pytest.approx(rows["only old"])
    assert rows["only old"] + rows["both"] == pytest.approx(point.tp + point.fp)


def test_segments_equal_evaluating_each():
    parts = rk.segments(Y, {"a": GOOD, "b": WORSE}, by=REGION)
    threshold = parts.overall["a"].at(top=0.3).threshold
    summary = parts.summary(at=rk.Cut(top=0.3))
    for name in parts:
        rows = name == REGION
        assert parts["b", name].metric("roc_auc") == pytest.approx(
            roc_auc_score(Y[rows], WORSE[rows])
        )
        wanted = recall_score(Y[rows], GOOD[rows] >= threshold)
        assert summary.loc[(name, "a", "recall"), "value"] == pytest.approx(wanted)
        alone = rk.compare(Y[rows], {"a": GOOD[rows], "b": WORSE[rows]})
        assert parts[name].difference("ks", "a", "b") == alone.difference("ks", "a", "b")


def test_thin_and_missing_segments_do_not_stop_the_rest():
    by = pd.Series(REGION, dtype=object)
    by[np.flatnonzero(Y == 0)[:5]], by[899], by[100:130] = "negatives", "single", None
    parts = rk.segments(Y, GOOD, by=by)
    assert list(parts) == ["negatives", "north", "single", "south", "west", "(missing)"]
    with pytest.warns(rk.UndefinedWarning):
        auc = parts.summary().xs("roc_auc", level="metric")
    assert auc.loc["negatives", "reason"] == "there are no positives"
    assert auc["low"].notna().tolist() == [False, True, False, True, True, True]
    assert "no clear difference" in repr(parts)


def test_an_ordered_categorical_keeps_its_order():
    by = pd.Categorical(REGION, ["west", "unused", "south", "north"], ordered=True)
    parts = rk.segments(Y, GOOD, by=by, sample_weight=np.arange(900))
    assert list(parts) == ["west", "south", "north"]
    assert parts["west"].n_rows == (REGION[1:] == "west").sum()


def test_a_weak_segment_is_found():
    scores = np.where(REGION == "west", rival(GOOD, noise=20), GOOD)
    parts = rk.segments(Y, scores, by=REGION)
    assert (parts.differences()["p_adjusted"] < 0.05).tolist() == [False, True, True]
    assert "clearly differ in 2 of 3" in parts.verdict()


@pytest.mark.parametrize("name", ["roc_auc", "ks"])
def test_segments_that_share_clusters_are_not_independent(name):
    arguments = np.tile(Y, 2), np.append(GOOD, rival(GOOD, noise=0.5))
    month, customer = np.repeat([1, 2], 900), np.tile(np.arange(900), 2)
    found = rk.segments(*arguments, by=month, cluster=customer).difference(name, 1, 2)
    paired = rk.compare(Y, {"a": GOOD, "b": arguments[1][900:]}).difference(name, "a", "b")
    assert found.se == pytest.approx(paired.se, rel=0.08)


def test_psi():
    shifted = np.append(GOOD, GOOD**2)
    parts = rk.segments(np.tile(Y, 2), shifted, by=np.repeat(["train", "now"], 900))
    edges = [-np.inf, *np.sort(GOOD)[90::90], np.inf]
    before, after = (np.histogram(scores, edges)[0] / 900 for scores in (GOOD, GOOD**2))
    wanted = ((after - before) * np.log(after / before)).sum()
    assert parts.psi("train").to_dict() == pytest.approx({"now": wanted, "train": 0})


def test_refusals():
    both = rk.compare(Y, {"a": GOOD, "b": WORSE})
    assert "c" not in both
    for ask, words in (
        (lambda: both["c"], "'a', 'b'"),
        (lambda: both.difference("roc_auc", "a", "c"), "no such"),
        (both.psi, "segments"),
        (lambda: rk.compare(Y, GOOD), "two or more"),
        (lambda: rk.compare(Y, dict.fromkeys(range(101), GOOD)), "limit of 100"),
        (lambda: rk.segments(*scored(10_001), by=np.arange(10_001)).summary(), "limit of 10,000"),
    ):
        with pytest.raises(rk.RankcutError, match=words):
            ask()
