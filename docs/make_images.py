"""Draw the manual's pictures from simulated data: ``python -m docs.make_images``."""

import io
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from PIL import Image
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

import rankcut as rk
from tests.browser import chromium

FOLDER = Path(__file__).parent / "images"
CUT = 0.5


def save(name, png):
    """A palette keeps the files small."""
    image = Image.open(io.BytesIO(png)).convert("RGB")
    image.quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=2, dither=Image.Dither.NONE).save(
        FOLDER / f"{name}.png", optimize=True
    )


def months():
    """A year in which the model weakens, and whose last labels are not in."""
    rng, n = np.random.default_rng(0), 36_000
    day, y = rng.integers(365, size=n), rng.random(n) < 0.1
    scores = rng.normal(size=n) + y * np.where(day < 243, 1.3, 0.95)
    labels = np.where(day < 318, y, np.nan)
    dates = np.datetime64("2026-01-01") + day
    return rk.segments(labels, scores, by=dates, every="month", nan_policy="omit")


def weak_slices():
    rng, n = np.random.default_rng(0), 30_000
    age, channel = rng.integers(18, 80, n), rng.choice(["web", "phone", "shop"], n)
    income, y = np.where(rng.random(n) < 0.08, np.nan, rng.random(n)), rng.random(n) < 0.2
    gap = np.select([(age < 25) & (channel == "phone"), np.isnan(income)], [0.1, 0.7], 1.4)
    features = {"age": age, "channel": channel, "income": income}
    return rk.find_slices(y, rng.normal(size=n) + gap * y, features)


def rare():
    rng, n = np.random.default_rng(0), 400_000
    y = rng.random(n) < 0.005
    return rk.evaluate(y, rng.normal(size=n) + 2.6 * y)


def grades():
    """As on the page about scorecards."""
    rng = np.random.default_rng(0)
    risk = 1 / (1 + np.exp(-rng.normal(-2.8, 1.1, 5000)))
    grade = np.array([*"ABCDE"])[np.searchsorted([0.02, 0.05, 0.1, 0.2], risk)]
    return rk.segments(rng.random(5000) < risk, risk, by={"grade": grade})


def readme_report():
    """Of the README's own example."""
    example = (FOLDER.parents[1] / "README.md").read_text("utf-8").split("```python")[1]
    exec(example.partition("print(")[0], names := {})
    return rk.report(names["ev"], at=names["point"])


def pictures(ev, paid, both, parts, shuffled, builtin, selected):
    at_cut = ("dashboard", "roc", "precision_recall", "confusion", "distributions", "thresholds")
    for name in at_cut:
        yield name, getattr(rk.plot, name)(ev, at=CUT)
    for name in ("ks", "gain", "calibration", "net_benefit"):
        yield name, getattr(rk.plot, name)(ev)
    yield "roc_log", rk.plot.roc(rare(), log=True)
    yield "backtest", rk.plot.backtest(grades())
    yield "profit", rk.plot.profit(paid)
    yield "lift", rk.plot.lift(ev, envelope=True)
    yield "ranked", rk.plot.ranked(ev, references=True)
    yield "models", rk.plot.roc(both)
    yield "segments", rk.plot.segments(parts)
    yield "trend", rk.plot.trend(months(), reference="2026-01..2026-06")
    yield "slices", rk.plot.slices(weak_slices())
    yield "importance", rk.plot.importance(shuffled, builtin)
    yield "selection", rk.plot.selection(selected)


def main():
    X, y = rk.datasets.blobs()
    train, test = (X[:3750], y[:3750]), (X[3750:], y[3750:])
    forest = RandomForestClassifier(100, random_state=0).fit(*train)
    models = {"forest": forest, "logistic regression": LogisticRegression().fit(*train)}
    scores = {name: model.predict_proba(test[0])[:, 1] for name, model in models.items()}
    ev = rk.evaluate_model(forest, *test)
    distance = np.abs(test[0]["feature1"] - 0.5)
    bands = np.select([distance < 0.3, distance < 0.8], ["centre", "midway"], "outside")
    drawn = pictures(
        ev,
        rk.evaluate_model(forest, *test, payoff=rk.Payoff(tp=2, fp=-3)),
        rk.compare(test[1], scores),
        rk.segments(test[1], scores["forest"], by=bands),
        rk.permutation_importance(forest, *test),
        rk.builtin_importance(forest),
        rk.select_features(RandomForestClassifier(30, min_samples_leaf=20, random_state=0), X, y),
    )
    for name, chart in drawn:
        chart.figure.savefig(png := io.BytesIO(), dpi=100)
        plt.close(chart.figure)
        save(name, png.getvalue())
    report = readme_report()
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1240, "height": 860})
        page.set_content(report.html)
        page.wait_for_selector("#control")
        save("report", page.screenshot())


if __name__ == "__main__":
    main()
