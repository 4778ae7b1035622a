"""The report in a second browser."""

import pandas as pd
import pytest

import rankcut as rk
from tests.firefox import ENTER, FIREFOX, eventually, firefox
from tests.plotted import scored

pytestmark = pytest.mark.skipif(FIREFOX is None, reason="needs Firefox on the PATH")


def test_it_opens_from_disk_moves_the_cut_reloads_and_downloads(tmp_path):
    ev = rk.evaluate(*scored(3000, 0.2))
    path, point = rk.report(ev, n_resamples=20).save(tmp_path / "report.html"), ev.at(top_n=500)
    with firefox(tmp_path) as tab:

        def on(selector, action):
            eventually(lambda: tab.evaluate("!document.getElementById('control').hidden"))
            return tab.evaluate(f"document.querySelector({selector!r}).{action}")

        tab.open(path.as_uri())
        on("[name=rows]", "focus()")
        on("[name=rows]", "select()")
        tab.type(f"500{ENTER}")
        assert on("#now", "textContent") == f"{point.sentence}."
        tab.reload()
        assert on("#now", "textContent") == f"{point.sentence}."
        assert on("[name=rows]", "value") == "500"
        on('[download="cut.csv"]', "focus()")
        tab.type(ENTER)
        file = tmp_path / "cut-rows-500.csv"
        eventually(lambda: file.exists() and file.stat().st_size)
    table = pd.read_csv(file, encoding="utf-8-sig", index_col="Metric")["Value"]
    assert (table["Rows flagged"], table["True positives"]) == (500, point.tp)
