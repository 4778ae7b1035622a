"""Results of every kind to draw, and a check that a figure's text is laid out cleanly."""

from functools import cache
from itertools import combinations

import numpy as np
from matplotlib.legend import Legend
from matplotlib.text import Text
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

import rankcut as rk

CHARTS = (
    "roc", "precision_recall", "ks", "gain", "lift", "ranked", "confusion", "distributions",
    "thresholds", "calibration", "net_benefit", "profit", "segments",
)  # fmt: skip
ODD_NAMES = ["</script><b>x", r"_$a$ and $\frac{", "=1+1", "a name that goes on and on " * 4]


def scored(n, prevalence=0.5, separation=1.2, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.random(n) < prevalence
    signal = separation * (rng.normal(size=n) + separation * (y - 0.5))
    return y, 1 / (1 + np.exp(-signal - np.log(prevalence / (1 - prevalence))))


def _models(names):
    y, score = scored(400)
    noise = np.random.default_rng(1).normal(0, 0.1, (len(names), 400))
    return y, {name: (score + some).clip(0, 1) for name, some in zip(names, noise, strict=True)}


def _weighted():
    y, score = scored(900, 0.3)
    rng = np.random.default_rng(2)
    return rk.evaluate(
        y,
        score.astype(np.float32),
        sample_weight=rng.lognormal(size=900),
        cluster=rng.integers(0, 80, 900),
        prevalence=0.05,
        payoff=rk.Payoff(tp=rng.uniform(1e4, 1e5, 900), fp=-3000),
    )


def _folds():
    X = np.random.default_rng(3).normal(size=(300, 2))
    y = X[:, 0] + np.random.default_rng(4).normal(size=300) > 0
    return rk.cross_validate({"linear": LogisticRegression(), "bayes": GaussianNB()}, X, y, cv=3)


def _many_segments():
    by = (np.random.default_rng(5).random(4000) ** 3 * 200).astype(int)
    return rk.segments(*scored(4000, 0.3), by=[f"store {number}" for number in by])


_MAKERS = {
    "balanced": lambda: rk.evaluate(*scored(1000)),
    "rare": lambda: rk.evaluate(*scored(50_000, 0.001, 2), payoff=rk.Payoff(tp=500, fp=-5)),
    "ratings": lambda: rk.from_counts([1, 2, 3, 4, 5], [3, 2, 2, 11, 33], [33, 6, 6, 11, 2]),
    "two rows": lambda: rk.evaluate([0, 1], [0.2, 0.7]),
    "constant": lambda: rk.evaluate([0, 1] * 10, [0.3] * 20),
    "no positives": lambda: rk.evaluate([0] * 20, scored(20)[1]),
    "no negatives": lambda: rk.evaluate([1] * 20, scored(20)[1] * 900),
    "infinite": lambda: rk.evaluate([0, 0, 1, 0, 1, 1], [-np.inf, -4e6, 0, 2.5, 7e8, np.inf]),
    "weighted": _weighted,
    "odd names": lambda: rk.compare(*_models(ODD_NAMES)),
    "twelve models": lambda: rk.compare(*_models([f"model {i}" for i in range(12)])),
    "models and segments": lambda: rk.segments(*_models(["old", "new"]), by=["a", "b"] * 200),
    "many segments": _many_segments,
    "folds": _folds,
}
KINDS = list(_MAKERS)


@cache
def result_of(kind):
    return _MAKERS[kind]()


def texts_of(artist):
    return [label.get_text() for label in artist.findobj(Text) if label.get_text()]


def drawn_texts(figure):
    """Each text that a drawing really puts on the page, with its box."""
    drawn, original = {}, Text.draw

    def recording(label, renderer):
        if label.get_visible() and label.get_text().strip():
            drawn[label] = label.get_window_extent(renderer).padded(-1)
        original(label, renderer)

    Text.draw = recording
    try:
        figure.draw_without_rendering()
    finally:
        Text.draw = original
    return list(drawn.items())


def layout_faults(figure):
    """Text on other text or off the page, and legends on the area where data are drawn."""
    drawn = drawn_texts(figure)
    faults = [
        f"{one.get_text()!r} is on {other.get_text()!r}"
        for (one, box), (other, other_box) in combinations(drawn, 2)
        if box.overlaps(other_box)
    ]
    faults += [
        f"{label.get_text()!r} is off the page"
        for label, box in drawn
        if not (figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max))
    ]
    faults += [
        f"a legend is on {ax.get_title()!r}"
        for legend in figure.findobj(Legend)
        for ax in figure.axes
        if legend.get_window_extent().overlaps(ax.bbox)
    ]
    return faults
