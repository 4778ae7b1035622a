"""Shared by the tests and by the examples in docstrings."""

import doctest
import gc

import matplotlib
import pytest

from rankcut.metrics.registry import METRICS

matplotlib.use("Agg")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail a test that skips")
    parser.addoption(
        "--without-reference",
        action="store_true",
        help="with --no-skips, still let tests skip for want of the reference data",
    )


def pytest_collection_finish():
    gc.freeze()  # or each full collection would walk every library that the tests import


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


@pytest.fixture(autouse=True)
def _examples_stand_alone(request):
    """Run a docstring's example as if pasted: with none of its module's names, in a new folder."""
    if not isinstance(request.node, pytest.DoctestItem):
        return
    test = request.node.dtest
    test.globs.clear()
    test.globs["__name__"] = "__main__"
    for example in test.examples:  # pandas pads the line that names an index
        example.options[doctest.NORMALIZE_WHITESPACE] = True
    request.getfixturevalue("monkeypatch").chdir(request.getfixturevalue("tmp_path"))
