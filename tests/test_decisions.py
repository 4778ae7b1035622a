"""Prevalence, net benefit and checks."""

import numpy as np
import pandas as pd
import pytest

import rankcut as rk
from tests.samples import rival, scored

Y, SCORES = scored(2000)


def test_prevalence_equals_repeating_the_negatives():
    repeats, payoff = np.where(Y, 1, 20), rk.Payoff(tp=50, fp=-2)
    full = rk.evaluate(Y, SCORES, counts=repeats, payoff=payoff)
    restated = rk.evaluate(Y, SCORES, prevalence=full.prevalence, payoff=payoff)
    for table in (
        lambda ev: ev.summary()[["value"]],
        lambda ev: ev.at(maximize="profit").summary()[["value"]],
        lambda ev: ev.curve(),
        lambda ev: ev.gains().iloc[:, :14],
        lambda ev: ev.calibration().iloc[:, :5],
        lambda ev: ev.net_benefit().drop(columns=["low", "high"]),
    ):
        pd.testing.assert_frame_equal(table(restated), table(full), check_dtype=False)


def test_prevalence_leaves_roc_and_ks_alone():
    plain, restated = (rk.evaluate(Y, SCORES, prevalence=p) for p in (None, 0.002))
    pd.testing.assert_frame_equal(
        *(ev.summary(["roc_auc", "ks"]) for ev in (plain, restated)), atol=0.001
    )


def test_segments_keep_their_own_prevalence():
    parts = rk.segments(Y, SCORES, by=SCORES > 0.5, prevalence=0.01)
    assert parts[False].prevalence < 0.01 < parts[True].prevalence
    assert parts.overall.prevalence == pytest.approx(0.01)


def test_net_benefit():
    other, weight = rival(SCORES), 1 + np.arange(2000) % 3
    both = rk.compare(Y, {"a": SCORES, "b": other}, sample_weight=weight)
    each_row = [(scores >= 0.2) * np.where(Y, 1, -0.25) for scores in (SCORES, other)]
    row = both["a"].net_benefit([0.2]).iloc[0]
    assert row["net_benefit"] == pytest.approx(np.average(each_row[0], weights=weight))
    spared = (SCORES < 0.2) * np.where(Y, -4, 1)
    assert row["interventions_avoided"] == pytest.approx(np.average(spared, weights=weight))

    gap = both.net_benefit_difference("a", "b", [0.2]).iloc[0]
    gaps = each_row[0] - each_row[1]
    mean = np.average(gaps, weights=weight)
    se = np.linalg.norm(weight * (gaps - mean)) / weight.sum()
    assert gap["difference"] == pytest.approx(mean)
    assert gap["high"] - mean == pytest.approx(1.96 * se, rel=0.1)


@pytest.mark.parametrize("seed", range(20))
def test_a_sound_model_raises_no_check(seed):
    y, scores = scored(300 * (1 + seed), seed=seed)
    assert rk.evaluate(y, scores).checks(at=rk.Cut(top=0.1)) == []


@pytest.mark.parametrize(
    ("y", "scores", "at", "words"),
    [
        (Y, SCORES > 0.5, None, "hard labels"),
        (Y, np.ones(2000), None, "same score"),
        (Y, -SCORES, None, "reversed"),
        (Y, SCORES + Y, None, "leakage"),
        (*scored(2000, prevalence=0.005), None, "few positives"),
        (Y, SCORES.round(1), rk.Cut(top=0.08), "straddle"),
        (Y, SCORES.round(1), 0.5, "exactly on the threshold"),
        (Y, SCORES / 3, None, "too low on average"),
        (Y, SCORES**3 / (SCORES**3 + (1 - SCORES) ** 3), None, "too extreme"),
    ],
)
def test_each_check_fires(y, scores, at, words):
    (finding,) = rk.evaluate(y, scores).checks(at=at)
    assert words in finding
