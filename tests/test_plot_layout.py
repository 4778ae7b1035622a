"""How the charts are laid out and saved."""

from types import SimpleNamespace
from xml.etree import ElementTree

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import rankcut as rk
from tests.plotted import CHARTS, KINDS, ODD_NAMES, layout_faults, result_of, scored, texts_of


def test_the_layout_check_finds_faults():
    _, ax = plt.subplots()
    ax.plot([0, 1], label="line")
    ax.legend()
    for x, words in ((0.5, "one"), (0.5, "two"), (3, "far")):
        ax.text(x, 0.5, words)
    assert layout_faults(ax.figure) == [
        "'one' is on 'two'",
        "'far' is off the page",
        "a legend is on ''",
    ]


@pytest.mark.parametrize("kind", KINDS)
def test_the_sheet_is_clean_and_silent(kind):
    assert layout_faults(rk.plot.sheet(result_of(kind), n_resamples=100)) == []


@pytest.mark.parametrize("kind", ["odd names", "models and segments", "many segments"])
def test_the_dashboard_of_a_collection_is_clean(kind):
    assert layout_faults(rk.plot.dashboard(result_of(kind), labels=ODD_NAMES[:2])) == []


@pytest.mark.parametrize("name", CHARTS)
@pytest.mark.parametrize("layout", [None, "constrained"])
def test_a_chart_draws_on_the_axes_given_and_changes_nothing_else(name, layout):
    _, ax = plt.subplots(layout=layout)
    settings = dict(matplotlib.rcParams)
    assert getattr(rk.plot, name)(result_of("weighted"), ax=ax) is ax
    assert layout_faults(ax.figure) == []
    assert len(plt.get_fignums()) == 1
    assert dict(matplotlib.rcParams) == settings


def test_charts_of_features_are_clean():
    names = [*ODD_NAMES, *(f"feature {number}" for number in range(40))]
    values = np.linspace(0.3, -0.02, len(names))
    table = pd.DataFrame(
        {"importance": values, "std": 0, "low": values - 0.1, "high": values + 0.1}
    )
    table.index = names
    several = pd.concat({"roc_auc": table, "ks": table / 1000}, axis=1)
    path = pd.DataFrame({"n_features": range(44, 0, -1), "score": 0.8 + values, "se": 0.01})
    selected = SimpleNamespace(path=path, features=names[:12], metric="ks")
    for drawn in (
        rk.plot.importance(table),
        rk.plot.importance(several, table[["importance"]].iloc[2:]),
        rk.plot.selection(selected),
        rk.plot.ranked(result_of("ratings"), references=True),
    ):
        assert layout_faults(drawn.figure) == []


def test_names_stay_text():
    shown = texts_of(rk.plot.gain(result_of("odd names")))
    assert set(ODD_NAMES[:3]) <= set(shown)


def test_long_names_that_differ_in_the_middle_stay_apart():
    y, score = scored(50)
    ax = rk.plot.gain(rk.compare(y, {f"{'x' * 80}{i}{'x' * 80}": score for i in range(2)}))
    assert len({words for words in texts_of(ax) if words.startswith("xx")}) == 2


@pytest.mark.parametrize(
    ("suffix", "start"), [("PNG", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")]
)
def test_saving_gives_the_same_bytes_and_closes_the_figure(tmp_path, suffix, start):
    first, second = (
        rk.plot.save_figure(rk.plot.roc(result_of("odd names"), at=0.5).figure, path).read_bytes()
        for path in (tmp_path / f"{name}.{suffix}" for name in "ab")
    )
    assert first.startswith(start)
    assert first == second
    assert b"CreationDate" not in first
    assert not plt.get_fignums()
    if suffix == "svg":
        assert ElementTree.fromstring(first).tag.endswith("svg")


def test_saving_refuses_an_unknown_format_or_folder(tmp_path):
    with pytest.raises(rk.InputError, match=r"\.png, \.svg, \.pdf"):
        rk.plot.save_figure(plt.figure(), tmp_path / "chart.bmp")
    with pytest.raises(rk.InputError, match="Cannot write"):
        rk.plot.save_figure(plt.figure(), tmp_path / "nowhere" / "chart.png")
    assert not list(tmp_path.iterdir())


def test_characters_that_no_font_has_warn_once(tmp_path):
    y, score = scored(50)
    ax = rk.plot.gain(rk.compare(y, {"\U0010fffc\U0010fffd": score, "other": score}))
    with pytest.warns(rk.RankcutWarning, match="No installed font") as caught:
        rk.plot.save_figure(ax.figure, tmp_path / "gain.png")
    assert len(caught) == 1
