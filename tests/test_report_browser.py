"""The report in headless Chromium."""

import re
from functools import cache

import numpy as np
import pandas as pd
import pytest

import rankcut as rk
from rankcut.metrics.registry import METRICS
from rankcut.support import text
from tests.browser import CHROMIUM, chromium
from tests.plotted import ODD_NAMES, result_of, scored

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="needs Chromium on the PATH")

EV = rk.evaluate(*scored(20_000, 0.2), payoff=rk.Payoff(tp=30, fp=-10))
NAMES = ("tp", "fp", "fn", "tn", "share", "precision", "recall", "f1", "lift", "profit")
DESKTOP, PRINTED_WIDTH = {"width": 1280, "height": 720}, 688
LONG_NAMES = [
    "gradient_boosting_tuned_2026_v1",
    *(f"gradient boosting with monotone constraints and bureau features, v2 {n}" for n in (1, 2)),
    *(f"gradient boosting, {kind} trees, with constraints and bureau features" for kind in "AB"),
]
ARABIC = "النموذج القديم", "النموذج الجديد"

FRAUD_Y, FRAUD_RISK = scored(200_000, 0.002, 2.6)


def _credit():
    """Weighted, by term, and with ties in the champion's scores."""
    y, risk = scored(3000, 0.15)
    noise = np.random.default_rng(1).normal(0, 0.3, 3000)
    models = {"champion": (risk * np.exp(noise)).clip(0.01, 0.9).round(1), "challenger": risk}
    terms = np.where(risk * np.exp(-noise) > 0.15, "long", "short")
    return rk.segments(y, models, by=terms, sample_weight=np.where(y, 1, 4))


CREDIT = _credit()


def _named(models, **options):
    y, risk = scored(150, 0.3)
    return rk.compare(y, {name: risk ** (1 + at) for at, name in enumerate(models)}, **options)


_REPORTS = {
    "one": lambda: (EV, {"at": 0.3}),
    "credit": lambda: (CREDIT, {"at": rk.Cut(top=0.2)}),
    "fraud": lambda: (rk.evaluate(FRAUD_Y, FRAUD_RISK), {}),
    "ratings": lambda: (result_of("ratings"), {}),
    "odd names": lambda: (
        result_of("odd names"),
        {"title": ODD_NAMES[0], "importance": pd.DataFrame({"importance": 0.25}, index=ODD_NAMES)},
    ),
    "long names": lambda: (_named(LONG_NAMES), {"title": "x" * 200}),
    "many segments": lambda: (result_of("many segments"), {"title": "x" * 200}),
    "arabic": lambda: (_named(ARABIC, names=("متعثر", "سليم")), {}),
}


@cache
def report_of(kind):
    result, options = _REPORTS[kind]()
    return rk.report(result, n_resamples=20, **options)


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture(scope="module")
def tabs(browser):
    """By whether scripts run. A new tab takes longer than most tests do."""
    return {runs: browser.new_page(java_script_enabled=runs) for runs in (True, False)}


@pytest.fixture
def visit(tabs, tmp_path):
    """Open a page, and fail on any console message or any request for another file."""
    faults = []
    listeners = {
        "console": lambda message: faults.append(message.text),
        "pageerror": lambda error: faults.append(str(error)),
        "request": lambda r: r.url.startswith(tmp_path.as_uri()) or faults.append(r.url),
    }

    def open_page(html, fragment="", scripts=True, viewport=DESKTOP):
        path = tmp_path / f"{len([*tmp_path.iterdir()])}.html"
        path.write_text(report_of(html).html if html in _REPORTS else html, encoding="utf-8")
        page = tabs[scripts]
        page.set_viewport_size(viewport)
        page.emulate_media(media="screen")
        page.goto(path.as_uri() + fragment)
        return ready(page) if scripts and page.locator("#control").count() else page

    for tab in tabs.values():
        for event, listener in listeners.items():
            tab.on(event, listener)
    yield open_page
    for tab in tabs.values():
        for event, listener in listeners.items():
            tab.remove_listener(event, listener)
    assert faults == []


def ready(page):
    page.wait_for_function("!document.getElementById('control').hidden")
    return page


def reload(page):
    page.reload()
    ready(page)


def shown(page, model=0):
    """Each live figure, which must be the same wherever it is."""
    pairs = page.locator(f'[data-model="{model}"]').evaluate_all(
        "all => all.map(one => [one.dataset.shows, one.textContent])"
    )
    assert len(dict(pairs)) == len({*map(tuple, pairs)})
    return dict(pairs)


def assert_shows(page, point, model=0, names=NAMES):
    found = shown(page, model)
    assert {name: found[name] for name in (*names, "rows")} == {
        "rows": text.count(point.tp + point.fp),
        **{name: METRICS[name].show(getattr(point, name)) for name in names},
    }


def point_of_line(page, model=0, **names):
    return eval(page.locator(f'[data-line="{model}"]').text_content(), names or {"ev": EV})


def type_in(page, label, words):
    page.get_by_label(label, exact=True).fill(words)
    page.keyboard.press("Enter")


def status(page):
    """What the eye is told, apart from what only a screen reader is."""
    return "".join(page.locator("#status:not(.for-readers)").all_text_contents())


def rows_of(page, caption):
    return (
        page.get_by_role("region", name=caption)
        .locator("tbody tr")
        .evaluate_all("rows => rows.map(row => [...row.cells].map(cell => cell.innerText))")
    )


def download(page, name):
    with page.expect_download() as file:
        page.locator(f'[download="{name}"]').click()
    return file.value.suggested_filename, pd.read_csv(file.value.path(), encoding="utf-8-sig")


def test_the_mouse_and_the_keyboard_move_everything(visit):
    page = visit("one")
    assert_shows(page, EV.at(0.3))
    marks = page.locator("[data-mark]")
    places = marks.evaluate_all("all => all.map(one => one.getAttribute('transform'))")
    box = page.locator("#slider").bounding_box()
    page.mouse.move(box["x"] + 10, box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"] + 0.7 * box["width"], box["y"] + box["height"] / 2, steps=4)
    page.mouse.up()
    dragged = point_of_line(page)
    assert dragged.threshold < 0.25
    assert_shows(page, dragged)
    moved = marks.evaluate_all("all => all.map(one => one.getAttribute('transform'))")
    assert len(moved) == 10
    assert all(before != after for before, after in zip(places, moved, strict=True))
    page.keyboard.press("ArrowLeft")
    stepped = point_of_line(page)
    assert stepped.share < dragged.share
    assert_shows(page, stepped)
    assert page.get_by_role("slider").get_attribute("aria-valuetext") == f"{stepped.sentence}."
    for key, share in (("Home", 0), ("End", 1)):
        page.keyboard.press(key)
        assert point_of_line(page).share == share


def test_the_dot_sits_where_the_roc_axes_say(visit):
    page = visit("one")
    type_in(page, "Recall %", "80")
    roc = page.locator('svg[aria-label^="ROC"]')

    def centre(locator):
        box = locator.bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    (left, _), (_, bottom) = map(centre, roc.get_by_text("0%", exact=True).all())
    (right, _), (_, top) = map(centre, roc.get_by_text("100%", exact=True).all())
    x, y = centre(roc.locator("[data-mark]"))
    point = EV.at(min_recall=0.8)
    assert (x - left) / (right - left) == pytest.approx(point.fpr, abs=0.01)
    assert (y - bottom) / (top - bottom) == pytest.approx(point.recall, abs=0.01)


def test_typed_targets_give_the_cuts_that_python_gives(visit):
    page = visit("one")
    for label, words, cut in (
        ("Threshold", "0.5", rk.Cut(0.5)),
        ("Threshold", "0,25", rk.Cut(0.25)),
        ("Threshold", "0,500", rk.Cut(0.5)),
        ("Threshold", "57%", rk.Cut(0.57)),
        ("Top %", "5%", rk.Cut(top=0.05)),
        ("Rows", "500", rk.Cut(top_n=500)),
        ("Rows", "1,500", rk.Cut(top_n=1500)),
        ("Precision %", "70", rk.Cut(min_precision=0.7)),
        ("Recall %", "90", rk.Cut(min_recall=0.9)),
    ):
        type_in(page, label, words)
        assert_shows(page, EV.at(cut))
        assert status(page) == ""
    page.get_by_role("button", name="Best profit").click()
    assert_shows(page, EV.at(maximize="profit"))
    page.get_by_role("button", name="Reset").click()
    assert_shows(page, EV.at(0.3))


def test_a_bad_target_is_explained_and_moves_nothing(visit):
    ratings = result_of("ratings")
    page = visit("ratings")
    for label, words, reason in (
        ("Precision %", "99", "The best is 94.3%"),
        ("Top %", "120", "from 0 to 100"),
        ("Threshold", "high", "must be a number"),
        ("Threshold", "0x2", "must be a number"),
        ("Threshold", "1,500", "Type 1500 or 1.5"),
        ("Threshold", "50%", "use Top %"),
        ("Top %", "1,500", "Type 1500 or 1.5"),
        ("Rows", "2.000", "whole number"),
        ("Rows", "5%", "whole number"),
    ):
        type_in(page, label, words)
        assert reason in status(page)
        assert_shows(page, ratings.at(maximize="ks"), names=NAMES[:-1])


def test_the_address_keeps_the_cut(visit):
    page = visit("one")
    type_in(page, "Top %", "7")
    assert_shows(visit("one", "#" + page.url.partition("#")[2]), EV.at(top=0.07))
    assert_shows(visit("one", "#threshold=0.62"), EV.at(0.62))
    assert_shows(visit("one", "#threshold=<b>&model=x"), EV.at(0.3))


def test_other_models_follow_at_the_same_share_and_names_stay_text(visit):
    models = result_of("odd names")
    page = visit("odd names")
    assert page.title() == page.locator("h1").text_content() == ODD_NAMES[0]
    assert page.locator("option").all_text_contents() == ODD_NAMES
    assert set(ODD_NAMES[:3]) <= set(page.locator("svg text").all_text_contents())
    assert page.locator("script").count() == 2
    page.locator("select").select_option(index=1)
    type_in(page, "Top %", "20")
    for index, name in enumerate(ODD_NAMES):
        assert_shows(page, models[name].at(top=0.2), index, NAMES[:-1])
        assert point_of_line(page, index, result=models).tp == models[name].at(top=0.2).tp
    reload(page)
    assert page.locator("select").evaluate("picker => picker.selectedIndex") == 1


def test_it_reads_with_scripts_off(visit):
    page = visit("one", scripts=False)
    assert_shows(page, EV.at(0.3))
    assert page.locator("#control").is_hidden()
    assert page.locator("[data-mark][transform]").count() == 10


@pytest.mark.parametrize("kind", ["odd names", "long names", "many segments"])
def test_it_fits_a_phone_with_the_control_in_view(visit, kind):
    page = visit(kind)
    page.evaluate("dispatchEvent(new Event('beforeprint'))")  # which unfolds every section
    for width, height, tallest in ((360, 700, 200), (740, 340, 80)):
        page.set_viewport_size({"width": width, "height": height})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        for offset in (0, 3000):
            page.evaluate(f"scrollTo(0, {offset})")
            box = page.locator("#control").bounding_box()
            assert box["y"] > height - tallest
            assert box["y"] + box["height"] <= height + 1


def overflowing(page, selector):
    return page.locator(selector).evaluate_all(
        "all => all.filter(one => one.scrollWidth > one.clientWidth + 1).map(one => one.innerText)"
    )


def test_long_names_stay_readable_and_distinct(visit):
    page = visit("long names")
    labels = page.locator("option").evaluate_all("all => all.map(one => one.label)")
    assert [label[-2:] for label in labels[:3]] == [name[-2:] for name in LONG_NAMES[:3]]
    assert [label[:4] for label in labels[3:]] == ["…A t", "…B t"]
    assert overflowing(page, ".scroll, figure") == []
    assert not page.get_by_text("Over all thresholds").is_visible()
    page.set_viewport_size({"width": PRINTED_WIDTH, "height": 1000})
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.get_by_text("Over all thresholds").is_visible()
    assert overflowing(page, "main, .scroll, figure") == []


def test_a_table_of_classes_fits_a_small_screen(visit):
    y = np.resize(["setosa", "versicolor", "virginica with a long name"], 300)
    scores = np.random.default_rng(0).random((300, 3)) + (y[:, None] == np.unique(y)) / 2
    report = rk.report(rk.one_vs_rest(y, scores), at=rk.Cut(maximize="f1"), n_resamples=20)
    assert overflowing(visit(report.html, viewport={"width": 1100, "height": 700}), ".scroll") == []


def test_tables_download(visit):
    page = visit("one")
    lifts = download(page, "gains.csv")[1]["Cumulative lift"]
    assert lifts.tolist() == pytest.approx(EV.gains()["lift"].tolist())
    table = download(page, "cut.csv")[1].set_index("Metric")
    assert table.loc["Recall", "Value low"] == pytest.approx(EV.at(0.3).interval("recall").low)
    curve = download(page, "cuts.csv")[1].iloc[::25]
    for name in ("tp", "fp", "recall", "profit"):
        wanted = [getattr(EV.at(threshold), name) for threshold in curve["threshold"]]
        assert curve[name].tolist() == pytest.approx(wanted, rel=1e-5)


def test_a_long_table_is_whole_in_its_download(visit):
    page, parts = visit("many segments"), result_of("many segments")
    assert f"{len(parts) - 120} more rows are in the download" in page.content()
    table = download(page, "segments.csv")[1].set_index("Segment")
    assert table["Rows"].to_dict() == {name: parts[name].n_rows for name in parts}


def test_picking_a_model_never_moves_the_cut(visit):
    page, models = visit("credit"), [CREDIT.overall[name] for name in ("champion", "challenger")]
    for label, words, cut in (
        ("Top %", "30", rk.Cut(top=0.3)),
        ("Weighted rows", "500", rk.Cut(top_n=500)),
        ("Threshold", "0.25", rk.Cut(0.25)),
        ("Recall %", "80", rk.Cut(min_recall=0.8)),
    ):
        page.select_option("#model", index=1)
        type_in(page, label, words)
        before = [shown(page, model) for model in (0, 1)]
        for model in (0, 1) if cut.aim.name == "share" and not cut.threshold else (1,):
            assert_shows(page, models[model].at(cut), model, NAMES[:-1])
        for index in (0, 1, 0):
            page.select_option("#model", index=index)
        reload(page)
        assert [shown(page, model) for model in (0, 1)] == before
        page.select_option("#model", index=1)
        assert page.get_by_label(label, exact=True).input_value() == words


def test_the_swap_set_and_the_segments_follow_the_cut_and_the_rest_name_theirs(visit):
    page, cut = visit("credit"), rk.Cut(top=0.5)
    type_in(page, "Top %", "50")
    share = text.percent(CREDIT.overall["champion"].at(cut).share, 1)
    assert status(page).startswith(f"You asked for the top 50% and get {share}")
    for index, (old, new) in enumerate([("champion", "challenger"), ("challenger", "champion")]):
        page.select_option("#model", index=index)
        swaps = CREDIT.overall.swap_set(new, old, at=cut)
        assert rows_of(page, "When both flag") == [
            [group, text.count(row["rows"]), text.count(row["positives"]), f"{row['rate']:.1%}"]
            for group, row in swaps.iterrows()
        ]
    for segment, model, _, *rates in rows_of(page, "Each segment at the cut"):
        found = (CREDIT[model].metric(n, at=cut)[segment] for n in ("share", "precision", "recall"))
        assert rates == [text.percent(one, 1) for one in found]
    name, table = download(page, "segment-rates.csv")
    wanted = [CREDIT[m].metric("recall", at=cut)[s] for s, m in table[["Segment", "Model"]].values]
    assert name == "segment-rates-share-50.csv"
    assert table["Recall"].tolist() == pytest.approx(wanted, abs=5e-4)

    page.emulate_media(media="print")
    started = CREDIT.overall["challenger"].at(top=0.2)
    for words in ("straddle the cut", "approval ratio", "Approval ratio", "with 95% intervals"):
        pins = page.get_by_text(re.compile(words)).evaluate_all(
            "all => all.filter(one => one.checkVisibility())"
            ".map(one => one.closest('.pinned').innerText)"
        )
        assert len(pins) > 0
        for pin in pins:
            assert "the report's cut: at most 20% flagged" in pin
            assert f"score >= {started.threshold_text} for challenger" in pin
    assert "You asked for the top 50%." in page.get_by_label("The answer").inner_text()


def test_round_requests_are_exact_on_large_data_and_others_get_a_note(visit):
    page = visit("fraud")
    for words in ("0.9", "0.5", "0.35", "0.004"):
        type_in(page, "Threshold", words)
        found, flagged = shown(page), float(words) <= FRAUD_RISK
        assert (found["threshold"], status(page)) == (words, "")
        assert f"(score >= {words})" in found["sentence"]
        assert [found["tp"], found["rows"]] == [
            f"{n.sum():,}" for n in (flagged & FRAUD_Y, flagged)
        ]
    type_in(page, "Rows", "2500")
    assert shown(page)["tp"] == f"{FRAUD_Y[np.argsort(-FRAUD_RISK)[:2500]].sum():,}"
    for label, words, name in (("Threshold", "0.00123", "threshold"), ("Rows", "5,432", "rows")):
        type_in(page, label, words)
        note = (
            rf"This page holds \d+ of the 200,000 possible cuts. The nearest .*{words}.* is (.*)\."
        )
        assert re.fullmatch(note, status(page))[1] == shown(page)[name] != words
        assert status(page) in page.get_by_label("The answer").inner_text()


def test_a_cut_on_the_decision_curve_is_named_and_never_drawn_in_a_wrong_place(visit):
    page = visit("credit")
    chart = page.locator('svg[aria-label^="Decision curve"]')
    assert {"Cut of champion", "Cut of challenger"} <= {*chart.locator("text").all_text_contents()}
    page = visit("fraud")
    for threshold, visibility in (("0.05", "visible"), ("0.95", "hidden")):
        type_in(page, "Threshold", threshold)
        assert chart.locator("[data-mark]").get_attribute("visibility") == visibility


def test_with_scripts_off_each_chart_names_its_model(visit):
    page = visit("credit", scripts=False)
    charts = page.locator('figure:has(svg[aria-label^="Scores in each class"]):visible h3')
    assert charts.all_inner_texts() == ["champion", "challenger"]
    assert page.locator("details:not([open])").count() == 0


def test_numbers_keep_their_place_beside_arabic_names(visit):
    lefts = """(element, pieces) => pieces.map((piece) => {
      const node = [...element.childNodes].findLast((one) => one.data?.includes(piece));
      const range = new Range(), start = node.data.indexOf(piece);
      range.setStart(node, start);
      range.setEnd(node, start + 1);
      return range.getBoundingClientRect().left;
    })"""
    page = visit("arabic")
    for place, pieces in (
        (page.get_by_text("ahead of one of the").first, ["سليم", "%", " of the time"]),
        (
            page.locator('svg[aria-label^="ROC curve"] text', has_text=ARABIC[0]),
            [ARABIC[0], ":", "0."],
        ),
    ):
        found = place.evaluate(lefts, pieces)
        assert found == sorted(found)
    assert point_of_line(page, 1, result=_named(ARABIC)).is_chosen is False


def test_two_reports_in_one_notebook_keep_apart(visit):
    page = visit(
        '<!doctype html><link rel="icon" href="data:,">' + report_of("one")._repr_html_() * 2
    )
    first, second = (page.locator("iframe").nth(index).content_frame for index in range(2))
    first.get_by_role("slider").press("End")
    assert shown(first)["recall"] == "100.0%"
    assert_shows(second, EV.at(0.3))


def test_a_lower_direction_and_grades_move_in_their_own_units(visit):
    y, risk = scored(2000, 0.2)
    grades = ["A", "B", "inferior", "D"]
    scores = {"points": (700 - 200 * risk).round(), "grade": pd.qcut(risk, 4, labels=grades)}
    both = rk.compare(y, scores, direction={"points": "lower"})
    page = visit(rk.report(both, at=rk.Cut(top=0.3), n_resamples=50).html)
    field = page.locator('input[name="threshold"]')
    for model, typed, wanted in ((0, "640.5", 640.5), (1, "inferior", "inferior")):
        page.select_option("#model", index=model)
        field.fill(typed)
        field.press("Enter")
        point = both[list(both)[model]].at(wanted)
        assert_shows(page, point, model, NAMES[:-1])
        assert point_of_line(page, model, result=both).threshold == wanted
        reload(page)
        assert_shows(page, point, model, NAMES[:-1])
    field.fill("2")
    field.press("Enter")
    assert (
        page.locator("#status").text_content() == "The threshold must be one of A, B, inferior, D."
    )


def test_a_jump_takes_each_model_to_its_own_best_and_a_bare_percent_is_refused(visit):
    page = visit("credit")
    page.get_by_role("button", name="Best F1").click()
    reload(page)
    for index, model in enumerate(CREDIT.models):
        page.select_option("#model", index=index)
        best = CREDIT.overall[model].at(maximize="f1")
        assert page.input_value("input[name=threshold]") == best.threshold_text
    assert "You asked for the best F1." in page.inner_text("#asked")
    type_in(page, "Threshold", "20")
    assert "type 20%" in status(page)
