"""The charts in other people's styles, figures, backends and threads."""

import io
import os
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from types import SimpleNamespace

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex, to_rgb
from matplotlib.texmanager import TexManager

import rankcut as rk
from rankcut.findings.findings import Findings
from rankcut.plot.chart import Curve
from rankcut.plot.pages import sheet_bytes
from rankcut.plot.views import feature_views
from tests.plotted import CHARTS, drawn_texts, layout_faults, result_of, scored

VALUES = np.array([0.3, 0.1, -0.01])
IMPORTANCE = pd.DataFrame(
    {"importance": VALUES, "std": 0, "low": VALUES - 0.1, "high": VALUES + 0.1},
    index=["a_b", "50% & more", r"$\frac{$"],
)
PATH = pd.DataFrame({"n_features": [3, 2, 1], "score": 0.6 + VALUES, "se": 0.01})
SELECTED = SimpleNamespace(path=PATH, features=["a_b"], metric="ks")

TEX = {"text.usetex": True}
LARGE = {"font.size": 24, "font.weight": "bold", "axes.titlepad": 20, "axes.labelweight": "bold"}
SAVING = {
    "savefig.facecolor": "black",
    "savefig.transparent": True,
    "savefig.bbox": "tight",
    "savefig.dpi": 30,
    "figure.dpi": 130,
}
ODD = {
    "font.family": "serif",
    "font.style": "italic",
    "lines.marker": "x",
    "lines.linestyle": ":",
    "path.simplify_threshold": 1,
    "xtick.minor.visible": True,
    "xaxis.labellocation": "right",
    "figure.autolayout": True,
}
EVERYTHING = ["dark_background", TEX, LARGE, SAVING, ODD]


@pytest.fixture(autouse=True)
def _no_latex(monkeypatch):
    monkeypatch.setattr(TexManager, "make_dvi", lambda *_: pytest.fail("LaTeX was asked for"))


def drawing(name):
    if name == "importance":
        return partial(rk.plot.importance, IMPORTANCE, IMPORTANCE[["importance"]])
    if name == "selection":
        return partial(rk.plot.selection, SELECTED)
    if name == "ranked":  # whole rows, so that each number is on one colour
        return partial(rk.plot.ranked, result_of("ratings"), references=True)
    options = {} if name in ("calibration", "segments") else {"at": 0.5}
    return partial(getattr(rk.plot, name), result_of("weighted"), **options)


def contrast(one, other):
    """As WCAG defines it."""
    rgb = np.array([to_rgb(one), to_rgb(other)])
    linear = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    darker, lighter = sorted(linear @ [0.2126, 0.7152, 0.0722] + 0.05)
    return lighter / darker


def saved(figure, folder):
    return plt.imread(rk.plot.save_figure(figure, folder / "chart.png", dpi=figure.dpi))


def unreadable(figure, pixels):
    """The words that do not stand out from what is behind them in the picture."""
    assert pixels[..., 3].min() == 1
    faint = []
    for label, box in drawn_texts(figure):
        left, bottom, right, top = box.padded(3).extents.astype(int).clip(0)
        around = pixels[::-1][bottom:top, left:right, :3].reshape(-1, 3)
        if contrast(label.get_color(), np.median(around, axis=0)) < 3:
            faint.append(label.get_text())
    return faint


def test_the_contrast_check_finds_faults(tmp_path):
    figure = plt.figure(facecolor="black")
    figure.text(0.2, 0.2, "lost", color="0.15")
    figure.text(0.6, 0.6, "seen", color="white")
    assert unreadable(figure, saved(figure, tmp_path)) == ["lost"]


@pytest.mark.parametrize("name", [*CHARTS, "importance", "selection"])
@pytest.mark.parametrize("is_given_axes", [False, True])
def test_each_chart_is_readable_in_a_dark_style_with_tex(name, is_given_axes, tmp_path):
    with plt.style.context(["dark_background", TEX, LARGE]):
        settings = dict(matplotlib.rcParams)
        figure = drawing(name)(ax=plt.subplots()[1] if is_given_axes else None).figure
        assert layout_faults(figure) == []
        assert unreadable(figure, saved(figure, tmp_path)) == []
        assert dict(matplotlib.rcParams) == settings


@pytest.mark.parametrize(
    "style",
    [
        "ggplot",
        "seaborn-v0_8",
        "classic",
        {"figure.autolayout": True, "figure.dpi": 60},
        {"figure.constrained_layout.use": True},
        {"figure.facecolor": "#30406A"},
    ],
    ids=str,
)
def test_other_styles_on_the_users_axes(style, tmp_path):
    with plt.style.context(style):
        figure, axes = plt.subplots(1, 2, figsize=(12, 5))
        rk.plot.roc(result_of("models and segments"), at=0.5, ax=axes[0])
        rk.plot.distributions(result_of("odd names"), at=0.5, ax=axes[1])
        assert layout_faults(figure) == []
        assert unreadable(figure, saved(figure, tmp_path)) == []


@pytest.mark.parametrize("name", ["roc", "segments", "confusion", "importance"])
def test_a_later_tight_layout_keeps_the_room_for_the_heading(name):
    figure, axes = plt.subplots(2, 1, figsize=(7, 9))
    for ax in axes:
        drawing(name)(ax=ax)
    figure.tight_layout()
    assert layout_faults(figure) == []
    assert axes[1].get_subplotspec().is_last_row()


@pytest.mark.parametrize("layout", [None, "constrained"])
def test_each_subfigure_has_its_own_background(layout, tmp_path):
    figure = plt.figure(figsize=(12, 5), layout=layout)
    light, dark = figure.subfigures(1, 2)
    dark.set_facecolor("black")
    rk.plot.segments(result_of("folds"), ax=light.subplots())
    ax = rk.plot.roc(result_of("odd names"), ax=dark.subfigures().subplots())
    assert layout_faults(figure) == []
    assert unreadable(figure, saved(ax.figure, tmp_path)) == []
    assert not plt.get_fignums()


def test_every_curve_shows_on_a_dark_figure_and_the_users_lines_stay():
    ax = plt.figure(facecolor="black").subplots()
    (own,) = ax.plot([0, 1], color="white")
    rk.plot.roc(result_of("twelve models"), ax=ax)
    colours = {to_hex(line.get_color()) for line in ax.findobj(Curve)}
    assert len(colours) == 10
    assert min(contrast(colour, ax.get_facecolor()) for colour in colours) > 3
    assert own.get_color() == "white"


def test_a_clear_figure_takes_its_background_from_the_styles_text():
    with plt.style.context(["dark_background", {"figure.facecolor": "none"}]):
        ax = drawing("roc")(ax=plt.subplots()[1])
    assert contrast(ax.title.get_color(), "black") > 7


@pytest.mark.parametrize("page", [rk.plot.dashboard, partial(rk.plot.sheet, n_resamples=20)])
def test_pages_are_readable_by_matplotlibs_own_saving_and_do_not_move(page):
    with plt.style.context([*EVERYTHING, {"savefig.bbox": None}]):
        figure = page(result_of("ratings"))
        places = [ax.get_position().bounds for ax in figure.axes]
        figure.savefig(png := io.BytesIO(), dpi=figure.dpi)
        png.seek(0)
        assert unreadable(figure, plt.imread(png)) == []
        assert layout_faults(figure) == []
        assert [ax.get_position().bounds for ax in figure.axes] == places


def page_of(kind):
    return rk.report(result_of(kind), importance=IMPORTANCE, n_resamples=20).html


def sheet_of(kind, suffix):
    return sheet_bytes(Findings(result_of(kind), n_resamples=20), suffix)


usual_page, usual_sheet = cache(page_of), cache(sheet_of)


@pytest.mark.parametrize("kind", ["weighted", "models and segments"])
@pytest.mark.parametrize(
    "style",
    # matplotlib's tick locator reads the limit mode itself, and picks other ticks for classic's.
    [EVERYTHING, ["classic", {"axes.autolimit_mode": "data"}], ["ggplot", "seaborn-v0_8"]],
)
def test_the_reports_bytes_do_not_depend_on_the_style(style, kind):
    expected = usual_page(kind).split("><")
    with plt.style.context(style):
        assert page_of(kind).split("><") == expected


def test_the_sheets_bytes_do_not_depend_on_colours_fonts_or_saving_settings():
    expected = usual_sheet("ratings", ".png")
    with plt.style.context([*EVERYTHING, {"path.simplify_threshold": 1 / 9}]):
        assert sheet_of("ratings", ".png") == expected


@pytest.mark.parametrize("suffix", [".svg", ".pdf"])
def test_vector_files_need_no_latex(suffix):
    expected = usual_sheet("ratings", suffix)
    with plt.style.context(["dark_background", TEX]):
        assert sheet_of("ratings", suffix) == expected


def test_the_demos_picture_needs_no_latex(tmp_path):
    with plt.style.context(["dark_background", TEX]):
        figure = feature_views(*rk.datasets.blobs(50))
        assert unreadable(figure, saved(figure, tmp_path)) == []


def test_threads_give_the_same_bytes_and_change_nothing(monkeypatch):
    jobs = [("ratings", suffix) for suffix in (".png", ".svg", ".pdf")]
    kinds = ["weighted", "models and segments", "ratings"]
    expected = [*(usual_sheet(*job) for job in jobs), *map(usual_page, kinds)]
    filters, swaps, swap = list(warnings.filters), [], warnings.catch_warnings

    def recording(**options):
        swaps.append(sys._getframe(1).f_globals["__name__"])
        return swap(**options)

    monkeypatch.setattr(warnings, "catch_warnings", recording)
    with ThreadPoolExecutor(3) as pool:
        found = [*pool.map(lambda job: sheet_of(*job), jobs), *pool.map(page_of, kinds)]
    # What is left is inside pandas, and in matplotlib 3.9's PDF writer, which runs under a lock.
    assert [name for name in swaps if not name.startswith(("pandas", "matplotlib.backends"))] == []
    assert found == expected
    assert warnings.filters == filters
    assert not plt.get_fignums()


@pytest.mark.parametrize("suffix", [".png", ".svg", ".pdf"])
def test_a_row_name_that_no_font_has_warns_once_and_stays(suffix, tmp_path):
    ax = rk.plot.segments(rk.segments(*scored(200), by=["\U0010fffc", "b"] * 100))
    with pytest.warns(rk.RankcutWarning, match="No installed font") as caught:
        rk.plot.save_figure(ax.figure, tmp_path / f"chart{suffix}")
    assert len(caught) == 1
    assert "\U0010fffc" in [label.get_text() for label in ax.get_yticklabels()]


NO_BACKEND = """
import os, sys
import numpy as np
import rankcut as rk
from rankcut import quick
backend = os.environ["MPLBACKEND"]
ev = rk.evaluate([0, 1, 0, 1], [1, 4, 5, 8])
assert "<svg" in rk.report(ev, n_resamples=20).html
from rankcut.findings.findings import Findings
from rankcut.plot.pages import sheet_bytes
assert sheet_bytes(Findings(ev, n_resamples=20), ".svg").startswith(b"<?xml")
assert "matplotlib.pyplot" not in sys.modules
rk.plot.save_figure(rk.plot.roc(ev).figure, sys.argv[1])
quick.plot_roc(lambda X: X[:, 0], np.array([[0.1], [0.9]]), [0, 1])
assert os.environ["MPLBACKEND"] == backend
"""


@pytest.mark.parametrize("backend", ["module://not_installed", "nonsense"])
def test_a_backend_that_cannot_run_here_stops_no_file(backend, tmp_path):
    done = subprocess.run(
        [sys.executable, "-c", NO_BACKEND, tmp_path / "roc.png"],
        env=os.environ | {"MPLBACKEND": backend},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "roc.png").read_bytes().startswith(b"\x89PNG")
