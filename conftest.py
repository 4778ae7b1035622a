"""Shared by the tests and by the examples in docstrings."""

import matplotlib
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import rankcut as rk
from rankcut.metrics.registry import METRICS

matplotlib.use("Agg")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail a test that skips")
    parser.addoption(
        "--without-reference",
        action="store_true",
        help="with --no-skips, still let tests skip for want of the reference data",
    )


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return _failed_if_skipped((yield), item.config)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _failed_if_skipped((yield), collector.config)


def _failed_if_skipped(report, config):
    if report.skipped and config.getoption("--no-skips"):
        reason = str(report.longrepr)
        if not (config.getoption("--without-reference") and "needs ../shared" in reason):
            report.outcome, report.longrepr = "failed", f"Skipping is not allowed: {reason}"
    return report


@pytest.fixture(scope="session", autouse=True)
def _mlxtend_on_scikit_learn_1_10():
    """mlxtend 0.25 compares versions as text, and so takes "1.10" for older than "1.4"."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("mlxtend.feature_selection.utilities.sklearn_version", "1.9", raising=False)
        yield


@pytest.fixture(autouse=True)
def _forget_registered_metrics():
    yield
    for name in [name for name, metric in METRICS.items() if metric.is_users]:
        del METRICS[name]


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    import matplotlib.pyplot as plt

    plt.close("all")


@pytest.fixture(scope="session", autouse=True)
def _docstring_names(doctest_namespace):
    """What the examples in docstrings take as given; docs/api.md lists the same."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(2000, 3)), columns=["income", "debt", "noise"])
    risk = 1 / (1 + np.exp(1 + X["income"] - X["debt"]))
    y = (rng.random(2000) < risk).astype(int)
    model = LogisticRegression().fit(X, y)
    frame = pd.DataFrame(
        {
            "y": y,
            "old": LogisticRegression().fit(X[["debt"]], y).predict_proba(X[["debt"]])[:, 1],
            "new": model.predict_proba(X)[:, 1],
            "region": rng.choice(["north", "south"], 2000),
        }
    )
    doctest_namespace.update(
        rk=rk,
        X=X,
        y=y,
        model=model,
        frame=frame,
        ev=rk.evaluate("y", "new", data=frame),
        both=rk.compare("y", ["old", "new"], data=frame),
        parts=rk.segments("y", "new", by="region", data=frame),
    )
