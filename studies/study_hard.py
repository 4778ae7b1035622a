"""How often the default 95% intervals and tests are wrong on designs known to be hard."""

import math
from dataclasses import replace
from functools import cache, partial

import numpy as np
from scipy.special import expit, ndtr, ndtri
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold

import rankcut as rk
from studies.populations import NORMAL, Population, Truth, mixture, normals
from studies.trials import happened, missed, on_every_core, rates, rejected

TRIALS = {}
SOME_HARD = mixture(NORMAL + 3.5, NORMAL, 0.15)


def design(name, /, **arguments):
    def add(trial):
        TRIALS[name] = partial(trial, **arguments)
        return trial

    return add


def separation(auc):
    return np.sqrt(2) * ndtri(auc)


def two_classes(rng, positives, negatives, quantiles, models=1):
    """Exactly that many of each class. Several models' errors correlate at 0.6."""
    y = np.arange(positives + negatives) < positives
    noise = rng.normal(size=(models + 1, len(y)))
    own = np.sqrt(0.6) * noise[0] + np.sqrt(0.4) * noise[1:]
    return y, *np.where(y, np.interp(own, NORMAL, quantiles), own)


@cache
def truth_of(auc, prevalence):
    return replace(normals(1, 1, auc), prevalence=prevalence).truth()


def assured(ev, **limit):
    try:
        return ev.at(**limit, confidence=0.95).threshold
    except rk.UnreachableError:
        return math.nan


def broken(true_rate, target):
    """A promise is over all samples, so a refusal keeps it. Refusals are counted beside it."""
    return {
        "assured cut misses": happened(true_rate < target),
        "assured cut, if granted": happened(
            math.nan if math.isnan(true_rate) else true_rate < target
        ),
    }


@design("Flagged rows labelled, and 2% of the rest")
def review(rng):
    chance = lambda _, __, scores: np.where(scores >= 1.5, 1, 0.02)  # noqa: E731
    y, scores, options = normals(200, 9800, 0.95, chance=chance).sample(rng)
    ev = rk.evaluate(y, scores["a"], **options)
    return {
        "recall": missed(ev.interval("recall", at=1.5), ndtr(separation(0.95) - 1.5)),
        "AUC": missed(ev.interval("roc_auc"), 0.95),
        **broken(ndtr(separation(0.95) - assured(ev, min_recall=0.9)), 0.9),
    }


def _fitted_truths(X, y, cv, shift, name):
    """The mean over the folds of what each fold's model would score on the population."""
    found = []
    for train, _ in cv.split(X, y):
        model = LogisticRegression().fit(X[train], y[train])
        size = np.linalg.norm(model.coef_)
        apart, z = model.coef_[0, 0] * shift / size, np.linspace(9, -6, 1501)
        positive, negative = (np.exp(-((z - mean) ** 2) / 2) for mean in (apart, 0))
        truth = Truth(
            expit(model.intercept_[0] + size * z),
            y.mean() * positive / positive.sum(),
            (1 - y.mean()) * negative / negative.sum(),
        )
        found.append([truth.metric(one) for one in name])
    return np.mean(found, axis=0)


@design(
    "10 folds, 40 positives in 400",
    k=10,
    sizes=(40, 360),
    auc=0.7,
    names=("ks", "average_precision", "roc_auc"),
)
@design("5 folds of a correct model, 1,000 rows", k=5, sizes=(300, 700), auc=0.8, names=("ece",))
@design("5 folds, 50 rows, AUC 0.97", k=5, sizes=(25, 25), auc=0.97, names=("roc_auc",))
def folds(rng, k, sizes, auc, names):
    y = np.arange(sum(sizes)) < sizes[0]
    X = rng.normal(size=(len(y), 3))
    X[y, 0] += separation(auc)
    cv = StratifiedKFold(k)
    found = rk.cross_validate(LogisticRegression(), X, y, cv=cv).summary(names, rng=rng)
    truths = _fitted_truths(X, y, cv, separation(auc), names)
    return {
        name: missed(rk.Estimate(*found.loc[name].iloc[:3]), truth)
        for name, truth in zip(names, truths, strict=True)
    }


@design("200 calibrated scores", rows=200)
@design("2,000 calibrated scores", rows=2000)
@design("500 calibrated low risks", rows=500, shape=(0.5, 24.5))
def calibrated(rng, rows, shape=(1, 3)):
    p = rng.beta(*shape, rows)
    ev = rk.evaluate(rng.random(rows) < p, p)
    return {
        name: missed(ev.interval(name, n_resamples=500, rng=rng), 0)
        for name in ("brier_miscalibration", "ece")
    }


@design("600 scores that are too low")
def too_low(rng):
    z, every = rng.normal(-1, 1, 600), ndtri(np.linspace(0, 1, 10_001)[1:-1]) - 1
    ev = rk.evaluate(rng.random(600) < expit(z + 0.3), expit(z))
    errors = expit(every + 0.3) - expit(every)
    return {
        "ece": missed(ev.interval("ece", rng=rng), errors.mean()),
        "brier_miscalibration": missed(
            ev.interval("brier_miscalibration", n_resamples=500, rng=rng), np.mean(errors**2)
        ),
    }


@design(
    "50 equal segments of 50 rows",
    sizes=[50] * 50,
    rate=0.1,
    positive=NORMAL + separation(0.8),
    name="brier",
)
@design(
    "21 equal segments, some hard positives",
    sizes=[300] * 20 + [10_000],
    rate=0.05,
    positive=SOME_HARD,
    name="roc_auc",
)
@design(
    "21 equal segments, normal classes",
    sizes=[300] * 20 + [10_000],
    rate=0.05,
    positive=NORMAL + separation(0.8),
    name="roc_auc",
)
def equal_segments(rng, sizes, rate, positive, name):
    y, scores, _ = Population(sum(sizes), rate, positive, NORMAL, link=(-2.9, 1.19)).sample(rng)
    parts = rk.segments(y, scores["a"], by=np.arange(len(sizes)).repeat(sizes))
    return {f"verdict on {name}": happened("clearly differ" in parts.verdict(name))}


@design("Segments of 60 and 200 rows")
def unequal_segments(rng):
    first = two_classes(rng, 30, 30, NORMAL + separation(0.95))
    second = two_classes(rng, 100, 100, NORMAL + separation(0.8))
    parts = rk.segments(
        *map(np.append, first, second, strict=True), by=np.repeat(["a", "b"], [60, 200])
    )
    usual, strict = (
        parts.difference("roc_auc", "a", "b", confidence_level=level) for level in (0.95, 0.999)
    )
    agrees = usual.p_value == strict.p_value and (strict.p_value < 0.001) == (strict.low > 0)
    return {
        "AUC difference": missed(usual, 0.15),
        "p-value and interval disagree": happened(not agrees),
    }


@design("Two close models, 50 positives")
def close_models(rng):
    y, scores = two_classes(rng, 50, 450, NORMAL + 1.2)
    found = rk.compare(y, {"a": scores + 0.05, "b": scores}).difference("recall", "a", "b", at=1)
    return {"recall difference": missed(found, ndtr(0.25) - ndtr(0.2))}


@design("Two yes/no tests, 100 diseased")
def yes_or_no(rng):
    y, chance = np.arange(200) < 100, rng.random(200)
    tests = {"old": chance < np.where(y, 0.9, 0.1), "new": chance < np.where(y, 0.85, 0.1)}
    found = rk.compare(y, tests).difference("recall", "new", "old", at=1)
    return {
        "recall difference": missed(found, -0.05),
        "wrongly non-inferior": happened(found.low > -0.05),
    }


@design("99.9% specificity from 500 negatives")
def far_tail(rng):
    ev = rk.evaluate(*two_classes(rng, 500, 500, NORMAL + separation(0.9)))
    found = ev.interval("recall", at=rk.Cut(min_specificity=0.999), n_resamples=500, rng=rng)
    return {"recall": missed(found, ndtr(separation(0.9) - ndtri(0.999)))}


@design("10 positives, some hard", sizes=(10, 200))
@design("15 positives, some hard", sizes=(15, 500))
def some_hard(rng, sizes):
    ev = rk.evaluate(*two_classes(rng, *sizes, SOME_HARD))
    return {"AUC": missed(ev.interval("roc_auc"), 0.85 * ndtr(3.5 / np.sqrt(2)) + 0.075)}


@design("Two equal models, 10 positives")
def few_pairs(rng):
    y, a, b = two_classes(rng, 10, 200, NORMAL + separation(0.8), models=2)
    both = rk.compare(y, {"a": a, "b": b})
    return {
        f"{name} difference": missed(both.difference(name, "a", "b", n_resamples=500, rng=rng), 0)
        for name in ("roc_auc", "average_precision", "ks")
    }


@design("Heavy-tailed amounts, 1,000 rows", rows=1000)
@design("Heavy-tailed amounts, 10,000 rows", rows=10_000)
def heavy_amounts(rng, rows):
    y, scores, _ = normals(rows // 20, rows - rows // 20, 0.85).sample(rng)
    ev = rk.evaluate(y, scores["a"], payoff=rk.Payoff(tp=rng.lognormal(3, 2, rows), fp=-10))
    caught = ndtr(separation(0.85) - 1)
    profit = rows * (0.05 * caught * np.exp(5) - 0.95 * ndtr(-1) * 10)
    return {
        "profit": missed(ev.interval("profit", at=1, rng=rng), profit),
        "money_caught": missed(ev.interval("money_caught", at=1, rng=rng), caught),
    }


@design("12 equal segments of 100 scores")
def no_drift(rng):
    parts = rk.segments(rng.random(1200) < 0.3, rng.random(1200), by=np.arange(1200) // 100)
    found = parts.drift()
    return {
        "PSI test": rejected(found["p_value"].iloc[1]),
        "any clear PSI": rejected(found["p_adjusted"].min()),
    }


@design("25 scores as the reference for 2,000")
def small_reference(rng):
    parts = rk.segments(rng.random(2025) < 0.3, rng.random(2025), by=np.arange(2025) >= 25)
    return {"PSI test": rejected(parts.drift()["p_value"].iloc[1])}


@design("500 low risks, uneven weights")
def low_risks(rng):
    p = rng.beta(0.5, 24.5, 500)
    ev = rk.evaluate(rng.random(500) < p, p, sample_weight=rng.lognormal(0, 1, 500))
    return {"Spiegelhalter's test": rejected(ev.spiegelhalter().p_value)}


@design("50% precision from a weak model")
def weak_model(rng):
    y, scores, _ = normals(100, 900, 0.75).sample(rng)
    threshold = assured(rk.evaluate(y, scores["a"]), min_precision=0.5)
    return broken(truth_of(0.75, 0.1).at("precision", threshold), 0.5)


@design("200 of each class, prevalence 0.1%")
def far_prevalence(rng):
    ev = rk.evaluate(*two_classes(rng, 200, 200, NORMAL + separation(0.9)), prevalence=0.001)
    truth = truth_of(0.9, 0.001).metric("average_precision")
    return {"average_precision": missed(ev.interval("average_precision"), truth)}


@design("8 positives, normal classes")
def few_positives(rng):
    ev = rk.evaluate(*two_classes(rng, 8, 200, NORMAL + separation(0.8)))
    return {
        name: missed(
            ev.interval(name, n_resamples=500, rng=rng), truth_of(0.8, 8 / 208).metric(name)
        )
        for name in ("roc_auc", "average_precision", "ks")
    }


@design("8 clusters", sizes=[50] * 8)
@design("40 unequal clusters", sizes=[2, 3, 5, 10, 60] * 8)
@design("One cluster holds 40% of the rows", sizes=[400] + [10] * 60)
def clusters(rng, sizes):
    ids = np.arange(len(sizes)).repeat(sizes)
    y = rng.random(len(ids)) < 0.3
    shared = rng.normal(size=(2, len(sizes)))[y.astype(int), ids]
    scores = np.sqrt(0.3) * shared + np.sqrt(0.7) * rng.normal(size=len(y)) + separation(0.8) * y
    ev = rk.evaluate(y, scores, cluster=ids)
    return {
        "roc_auc": missed(ev.interval("roc_auc"), 0.8),
        "recall": missed(ev.interval("recall", at=0.5), ndtr(separation(0.8) - 0.5)),
    }


def outcomes(name, n_samples):
    return rates(TRIALS[name], n_samples)


def table(n_samples):
    results = on_every_core(partial(outcomes, n_samples=n_samples), TRIALS)
    rows = [
        [name, figure, f"{rate.wrong:.1%}", f"{rate.declined:.1%}"]
        for name, found in zip(TRIALS, results, strict=True)
        for figure, rate in found.items()
    ]
    return [["Design", "Figure", "Wrong", "Declined"], *rows]
