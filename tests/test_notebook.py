"""One notebook, run in a real kernel that has no ipywidgets."""

import json
import os
import re
import sys

import nbformat
import pytest
from nbclient import NotebookClient

from tests.plotted import CHARTS, scored

SETUP = """
import sys
sys.modules["ipywidgets"] = None  # so that importing it fails, installed or not
from types import SimpleNamespace
import pandas as pd
from sklearn.linear_model import LogisticRegression
import rankcut as rk
X, y = rk.datasets.blobs(200)
model = LogisticRegression().fit(X, y)
ev = rk.evaluate_model(model, X, y, payoff=rk.Payoff(tp=2, fp=-3))
# Made up, because working them out shows a progress bar on a slow machine.
table = pd.DataFrame({"importance": [0.3, 0.1]}, index=["a", "b"])
path = pd.DataFrame({"n_features": [2, 1], "score": [0.8, 0.7], "se": 0.01})
selected = SimpleNamespace(path=path, features=["a", "b"], metric="ks")
print(sys.executable)
"""
READ = 'rk.evaluate("y", "score", data="scores.csv").n_rows'
ESTIMATE = 'ev.interval("roc_auc")'
QUICK = ("plot_roc", "plot_prc", "plot_ks", "plot_cumlift", "indiv_plot", "evalBinaryClassifier")
# Each cell, and how many pictures it shows. The first draws before the backend is loaded.
PICTURES = {
    "rk.plot.dashboard(ev)": 1,
    **{f"rk.plot.{name}(ev)": 1 for name in CHARTS},
    "rk.plot.importance(table)": 1,
    "rk.plot.selection(selected)": 1,
    "rk.plot.sheet(ev, n_resamples=20)": 1,
    "figure = rk.plot.dashboard(ev)": 1,
    "figure": 1,
    "rk.plot.dashboard(ev);": 1,
    "ax = rk.plot.roc(ev)": 1,
    "rk.plot.roc(ev).figure": 1,
    "display(rk.plot.dashboard(ev))": 1,
    "rk.plot.roc(ev)\nrk.plot.dashboard(ev, at=0.3)\nrk.plot.dashboard(ev)": 3,
    "import matplotlib.pyplot as plt\nfigure = rk.plot.dashboard(ev)\nplt.show()": 1,
    "_, axes = plt.subplots(1, 2)\nrk.plot.roc(ev, ax=axes[0])\nrk.plot.ks(ev, ax=axes[1])": 1,
    "from rankcut import quick": 0,
    **{f"quick.{name}(model, X, y)": 1 for name in QUICK},
    "quick.plot_roc(model, X, y)\nquick.plot_ks(model, X, y)": 2,
    "page = rk.report(ev, n_resamples=20)": 0,
}


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    """What each cell gave, by its source."""
    folder = tmp_path_factory.mktemp("notebook")
    rows = (f"{int(label)},{score}\n" for label, score in zip(*scored(60), strict=True))
    (folder / "scores.csv").write_text("y,score\n" + "".join(rows))
    kernel = folder / "kernels" / "here"
    kernel.mkdir(parents=True)
    argv = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    spec = {"argv": argv, "display_name": "here", "language": "python"}
    (kernel / "kernel.json").write_text(json.dumps(spec))
    sources = [SETUP, READ, ESTIMATE, *PICTURES]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(s) for s in sources])
    with pytest.MonkeyPatch.context() as patch:
        for name in ("JUPYTER_PATH", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"):
            patch.setenv(name, os.fspath(folder))
        patch.delenv("MPLBACKEND", raising=False)
        NotebookClient(notebook, kernel_name="here", allow_errors=True).execute(cwd=folder)
    return {cell.source: cell.outputs for cell in notebook.cells}


def complaints(outputs):
    return [one for one in outputs if one.output_type == "error" or one.get("name") == "stderr"]


def test_the_kernel_is_this_interpreter(outputs):
    assert [one.get("text") for one in outputs[SETUP]] == [f"{sys.executable}\n"]


@pytest.mark.parametrize("source", PICTURES)
def test_each_chart_shows_once(outputs, source):
    assert complaints(outputs[source]) == []
    assert sum("image/png" in one.get("data", {}) for one in outputs[source]) == PICTURES[source]


def test_a_file_is_read(outputs):
    assert complaints(outputs[READ]) == []
    assert [one.data["text/plain"] for one in outputs[READ]] == ["60"]


def test_an_estimate_is_readable(outputs):
    (shown,) = outputs[ESTIMATE]
    assert re.fullmatch(r"0\.\d{3} \(0\.\d{3} to 0\.\d{3}\)", shown.data["text/plain"])
