"""Periods and groups: how often alarms are raised, and how often intervals miss.

Both classes are normal, so every truth is known from a formula, or for a queue from many days.
"""

from functools import cache, partial

import numpy as np
from scipy.stats import norm

import rankcut as rk
from studies import trials

AUC, THRESHOLD, REFERENCE = 0.8, 1.0, "2025-01..2025-06"
MONTHS = np.arange("2025-01", "2027-01", dtype="datetime64[M]")


def separation(auc):
    return np.sqrt(2) * norm.ppf(auc)


def drawn(rng, segment, gap, rate=0.1, design="plain"):
    """Labels, scores and the options that describe the sample. Clusters span the segments."""
    n = len(segment)
    y, noise, options = rng.random(n) < rate, rng.normal(size=n), {}
    if design == "clusters":
        unit = rng.integers(n // 8, size=n)
        noise, options = (noise + rng.normal(size=n // 8)[unit]) / np.sqrt(2), {"cluster": unit}
    if design == "weights":
        options = {"sample_weight": rng.lognormal(0, 0.7, n)}
    return y, noise + gap * y, options


def alarms(rng, rows, design="plain", fallen=()):
    """Whether `checks` raises a fall or drift, or `rk.drift` that of one of five features."""
    month = np.arange(24).repeat(rows)
    gaps = separation(np.where(np.isin(month, fallen), AUC - 0.05, AUC))
    y, scores, options = drawn(rng, month, gaps, design=design)
    by = {"by": MONTHS[month], "every": "month"}
    said = rk.segments(y, scores, **by, **options).checks(at=THRESHOLD, reference=REFERENCE)
    if fallen:
        return {"found": trials.happened(any("ROC AUC has clearly fallen" in one for one in said))}
    features = {str(at): rng.normal(size=len(month)) for at in range(4)}
    features["text"] = rng.geometric(0.4, len(month)).astype("U2")
    table = rk.drift(features, **by, reference=REFERENCE, **options)
    has_drifted = ((table["psi"] >= 0.1) & (table["p_adjusted"] < 0.01)).any()
    is_raised = has_drifted or any("fallen" in one or "drifted" in one for one in said)
    return {"any alarm": trials.happened(is_raised)}


def ratios(rng, sizes, design="plain"):
    group, gap = np.repeat([0, 1], sizes), separation(AUC)
    y, scores, options = drawn(rng, group, gap, 0.3, design)
    parts = rk.segments(y, scores + 0.4 * group, by=group, **options)
    recall, fpr = (norm.sf(THRESHOLD - shift - np.array([0, 0.4])) for shift in (gap, 0))
    truths = {"approval_rate": 1 - 0.3 * recall - 0.7 * fpr, "recall": recall, "fpr": fpr}
    return {
        name: trials.missed(parts.ratio(name, 1, 0, at=THRESHOLD), second / first)
        for name, (first, second) in truths.items()
    }


def paired_ratios(rng, rows):
    y, scores, _ = drawn(rng, np.zeros(rows), gap := separation(AUC), 0.3)
    both = rk.compare(y, {"a": scores, "b": scores + 0.5 * rng.normal(size=rows)})
    spread = np.sqrt(1.25)
    return {
        "roc_auc": trials.missed(
            both.ratio("roc_auc", "b", "a"), norm.cdf(gap / spread / np.sqrt(2)) / AUC
        ),
        "recall": trials.missed(
            both.ratio("recall", "b", "a", at=THRESHOLD),
            norm.sf((THRESHOLD - gap) / spread) / norm.sf(THRESHOLD - gap),
        ),
    }


def averages(rng, n_segments, rows, design="plain"):
    """Small segments are left out at random, which does not move the truth if all are alike."""
    segment = np.arange(n_segments).repeat(rows)
    aucs = np.linspace(0.7, 0.9, n_segments) if rows >= 100 else np.full(n_segments, AUC)
    y, scores, options = drawn(rng, segment, separation(aucs)[segment], 0.3, design)
    parts = rk.segments(y, scores, by=segment, **options)
    recall = norm.sf(THRESHOLD - separation(aucs)).mean()
    return {
        "roc_auc": trials.missed(parts.average(), aucs.mean()),
        "recall": trials.missed(parts.average("recall", at=THRESHOLD), recall),
    }


def over_users(rng, n_users, auc=AUC, weights="equal"):
    """Each user has an AUC of their own, and a long-tailed number of rows."""
    user = np.arange(n_users).repeat(2 + rng.lognormal(1.5, 1.3, n_users).astype(int))
    gaps = separation(auc) * np.sqrt(1.25) + np.sqrt(0.5) * rng.normal(size=n_users)
    y, scores, _ = drawn(rng, user, gaps[user], 0.3)
    parts, mean_gap = rk.segments(y, scores, by=user), separation(auc) * np.sqrt(1.25)
    recall = norm.sf((THRESHOLD - mean_gap) / np.sqrt(1.5))
    return {
        "roc_auc": trials.missed(parts.average(weights=weights), auc),
        "recall": trials.missed(parts.average("recall", at=THRESHOLD, weights=weights), recall),
    }


def two_recommenders(rng, n_users):
    """They are equally good. Each user has eight items, and is shown the top one."""
    user = np.arange(n_users).repeat(8)
    y, scores, _ = drawn(rng, user, separation(AUC), 0.3)
    other = 0.8 * scores + 0.6 * rng.normal(size=len(y)) + 0.2 * separation(AUC) * y
    both = rk.segments(y, {"a": scores, "b": other}, by=user)
    top = both["a"].average("recall", at=rk.Cut(top_n=1, each=True), weights="pooled")
    return {
        "difference": trials.missed(both.difference("roc_auc", "a", "b", weights="equal"), 0),
        "pooled recall": trials.missed(top, top_item_recall()),
    }


@cache
def top_item_recall():
    y, scores, _ = drawn(np.random.default_rng(1), np.zeros(8 * 10**6, int), separation(AUC), 0.3)
    top = scores.reshape(-1, 8).argmax(axis=1, keepdims=True)
    return np.take_along_axis(y.reshape(-1, 8), top, 1).sum() / y.sum()


def days_of(rng, n_days, rows):
    """Every fifth day has four times the positives."""
    day = np.arange(n_days).repeat(rows)
    y, scores, _ = drawn(rng, day, separation(0.9), np.where(day % 5 == 0, 0.2, 0.05))
    return day, y, scores


@cache
def queue_truth(rows, capacity):
    _, y, scores = days_of(np.random.default_rng(1), 10**7 // rows, rows)
    taken = np.argsort(-scores.reshape(-1, rows))[:, :capacity]
    caught = np.take_along_axis(y.reshape(-1, rows), taken, 1)
    return {"recall": caught.sum() / y.sum(), "precision": caught.mean()}


def queue(rng, n_days, rows, capacity):
    day, y, scores = days_of(rng, n_days, rows)
    days, cut = rk.segments(y, scores, by=day), rk.Cut(top_n=capacity, each=True)
    return {
        name: trials.missed(days.average(name, at=cut, weights="pooled", n_resamples=500), truth)
        for name, truth in queue_truth(rows, capacity).items()
    }


TRIALS = {
    "24 stable months of 5,000 rows": partial(alarms, rows=5000),
    "24 stable months of 200 rows": partial(alarms, rows=200),
    "AUC 0.05 lower in the last month": partial(alarms, rows=5000, fallen=[23]),
    "AUC 0.05 lower in the last three": partial(alarms, rows=5000, fallen=[21, 22, 23]),
    "Ratio of groups of 1,000 and 400": partial(ratios, sizes=[1000, 400]),
    "Ratio of groups of 200 and 40": partial(ratios, sizes=[200, 40]),
    "Ratio, uneven weights": partial(ratios, sizes=[600, 300], design="weights"),
    "Ratio, clusters in both groups": partial(ratios, sizes=[600, 300], design="clusters"),
    "Ratio of two models, 500 rows": partial(paired_ratios, rows=500),
    "Average of 6 segments of 200": partial(averages, n_segments=6, rows=200),
    "The same, clusters in all": partial(averages, n_segments=6, rows=200, design="clusters"),
    "Average of 60 segments of 15": partial(averages, n_segments=60, rows=15),
    "Average of 150 segments of 8": partial(averages, n_segments=150, rows=8),
    "Mean over 1,200 users": partial(over_users, n_users=1200),
    "The same, weighted by rows": partial(over_users, n_users=1200, weights="rows"),
    "The same, AUC 0.999": partial(over_users, n_users=1200, auc=0.999),
    "Two recommenders, 1,200 users": partial(two_recommenders, n_users=1200),
    "Queue of 50 in 1,000, 10 days": partial(queue, n_days=10, rows=1000, capacity=50),
    "Queue of 3 in 100, 60 days": partial(queue, n_days=60, rows=100, capacity=3),
}


def outcomes(name, n_samples):
    return trials.rates(TRIALS[name], n_samples)


def table(n_samples):
    return trials.listed(outcomes, TRIALS, n_samples, "Alarms raised, or intervals that miss")
