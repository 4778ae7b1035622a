"""Ratios, averages and the verdict on groups at a cut."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats
from sklearn.metrics import roc_auc_score

import rankcut as rk

RNG, N = np.random.default_rng(5), 6000
FRAME = pd.DataFrame(
    {"sex": RNG.choice(["f", "m"], N), "age": RNG.choice(["old", "young"], N, p=[0.7, 0.3])}
)
FRAME["y"], FRAME["w"] = RNG.random(N) < 0.3, RNG.uniform(1, 4, N)
FRAME["s"] = RNG.normal(size=N) + 1.2 * FRAME["y"] + 0.7 * (FRAME["age"] == "young")
AGES = rk.segments("y", "s", by="age", data=FRAME)
CROSSED = rk.segments("y", "s", by=["sex", "age"], data=FRAME)
APPROVED = FRAME["s"] < 1


def test_a_ratio_is_donner_and_zous_on_wilsons_intervals():
    (a, a_ends), (b, b_ends) = (
        (own.mean(), stats.binomtest(own.sum(), len(own)).proportion_ci(method="wilson"))
        for own in (APPROVED[FRAME["age"] == age] for age in ("young", "old"))
    )
    low = optimize.brentq(
        lambda r: a - r * b - np.hypot(a - a_ends.low, r * (b_ends.high - b)), 0, 2
    )
    high = optimize.brentq(
        lambda r: a - r * b + np.hypot(a_ends.high - a, r * (b - b_ends.low)), 0, 2
    )
    found = AGES.ratio("approval_rate", "young", "old", at=1)
    assert [found.value, found.low, found.high] == pytest.approx([a / b, low, high])
    inverse = AGES.ratio("approval_rate", "old", "young", at=1)
    assert [inverse.low, inverse.high] == pytest.approx([1 / high, 1 / low])


def test_a_ratios_p_value_agrees_with_its_interval():
    p = CROSSED.ratio("recall", "f", "m", at=1).p_value
    found = CROSSED.ratio("recall", "f", "m", at=1, confidence_level=1 - p)
    assert min(abs(found.low - 1), abs(found.high - 1)) < 1e-6


def test_ratios_are_to_the_highest_group_that_is_not_tiny():
    rates = APPROVED.groupby([FRAME["sex"], FRAME["age"]]).mean()
    table = CROSSED.ratios(at=1)
    assert table["value"].tolist() == pytest.approx(
        (rates / rates.max()).drop(rates.idxmax()).tolist()
    )
    tiny = np.where(FRAME["s"] < -2.5, "few", FRAME["age"])
    found = rk.segments(FRAME["y"], FRAME["s"], by=tiny).ratios(at=1)
    assert found.index.tolist() == [("few", "old"), ("young", "old")]
    assert AGES.ratios(at=1, reference="young").index.tolist() == [("old", "young")]


def test_ratios_with_a_zero():
    parts = rk.segments([0, 1] * 30, [0.0] * 40 + [1.0] * 20, by=np.repeat([*"abc"], 20))
    none, endless = parts.ratio("share", "a", "c", at=1), parts.ratio("share", "c", "a", at=1)
    assert (none.value, none.low, endless.value, endless.high) == (0, 0, np.inf, np.inf)
    assert endless.low == pytest.approx(1 / none.high)
    with pytest.warns(rk.UndefinedWarning, match="both values are 0"):
        assert np.isnan(parts.ratio("share", "a", "b", at=1).value)


def test_shared_rows_narrow_a_ratio():
    close = FRAME.assign(t=FRAME["s"] + RNG.normal(0, 0.2, N))
    both = rk.compare("y", ["s", "t"], data=close)
    for name, at in (("roc_auc", None), ("recall", 1), ("recall", rk.Cut(top=0.3))):
        ratio, gap = (one(name, "t", "s", at=at) for one in (both.ratio, both.difference))
        below = both["s"].metric(name, at=at)
        assert ratio.high - ratio.low == pytest.approx((gap.high - gap.low) / below, rel=0.15)


def test_the_verdict_at_a_cut_sees_what_the_auc_does_not():
    assert AGES.verdict().startswith("There is no clear difference")
    ratio = AGES.ratio("approval_rate", "young", "old", at=1)
    report = rk.report(AGES, at=1)
    for said in (AGES.verdict(at=1), " ".join(report.to_text().split()), report.html):
        assert "ROC AUC: There is no clear difference" in said
        for label in ("Share flagged", "Recall", "False positive rate"):
            assert f"{label}: The segments clearly differ" in said
        assert f"approval ratio is {ratio:.2f}, for young against old: clearly under" in said
    assert report.to_dict()["models"]["s"]["approval_ratios"][0]["low"] == ratio.low
    (outcome,) = report.require("approval_rate[each/highest]>=0.8")
    assert (outcome.passed, outcome.value, outcome.subject) == (
        False,
        ratio.value,
        "s in young over old",
    )


@pytest.mark.parametrize("weight", [None, "w"])
def test_averages_against_a_groupby(weight):
    parts = rk.segments("y", "s", by=["sex", "age"], data=FRAME, sample_weight=weight)
    frame = FRAME.assign(w=FRAME[weight] if weight else 1.0)
    groups = [own for _, own in frame.groupby(["sex", "age"])]
    aucs = [roc_auc_score(own["y"], own["s"], sample_weight=own["w"]) for own in groups]
    wanted = {
        "equal": np.mean(aucs),
        "rows": np.average(aucs, weights=[own["w"].sum() for own in groups]),
        "positives": np.average(aucs, weights=[own["w"][own["y"]].sum() for own in groups]),
        "pooled": roc_auc_score(frame["y"], frame["s"], sample_weight=frame["w"]),
    }
    assert {name: parts.average(weights=name).value for name in wanted} == pytest.approx(wanted)
    errors = [one.interval("roc_auc").se for one in parts.values()]
    assert parts.average().se == pytest.approx(np.linalg.norm(errors) / 4)


@pytest.mark.parametrize("name", ["roc_auc", "ks"])
def test_copies_of_a_segment_do_not_narrow_an_average(name):
    copies = pd.concat([FRAME.assign(id=range(N), copy=at) for at in range(4)])
    parts = rk.segments("y", "s", by="copy", data=copies, cluster="id")
    assert parts.average(name).se == pytest.approx(parts[0].interval(name).se, rel=0.05)


def test_an_average_names_what_it_leaves_out():
    by = np.where(~FRAME["y"] & (FRAME.index < 50), "clean", FRAME["age"])
    parts = rk.segments(FRAME["y"], FRAME["s"], by=by)
    with pytest.warns(rk.UndefinedWarning, match="leaves out 1 segment .clean.*no positives"):
        found = parts.average()
    assert found.value == pytest.approx(np.mean([parts[age].metric("roc_auc") for age in AGES]))
    with pytest.raises(rk.InputError, match="weights must be"):
        parts.average(weights="median")
    with pytest.raises(rk.InputError, match="Pick a model"):
        rk.segments("y", ["s", "w"], by="age", data=FRAME).average()


def test_groups_are_compared_within_each_period():
    both = pd.concat(
        [FRAME.assign(month="2026-01"), FRAME.assign(month="2026-02", s=FRAME["s"] + 1)]
    )
    alike = pd.concat([both.assign(g="a"), both.assign(g="b")])
    parts = rk.segments("y", "s", by=["month", "g"], data=alike)
    assert parts.ratios(at=1)["value"].tolist() == [1, 1]
    assert "clearly differ" not in parts.verdict(at=1)
    found = rk.report(parts, at=1).require(
        "approval_rate[last/highest]>=0.8", "approval_rate[last year/highest]>=0.8"
    )
    assert [one.value for one in found] == [1, 1]
    unlike = rk.segments("y", "s", by=["month", "age"], data=both)
    assert any("age=young against month=2026-02, age=old" in one for one in unlike.checks(at=1))


def test_the_declined_count_though_they_have_no_label():
    known = FRAME.assign(y=FRAME["y"].astype(float).where(APPROVED))
    parts = rk.segments("y", "s", by="age", data=known, nan_policy="omit")
    report = rk.report(parts, at=1)
    assert report.require("approval_rate>=0.9")[0].value == APPROVED.mean()
    assert f"Flagging the top {1 - APPROVED.mean():.0%}" in report.to_text()
    assert f"Flagging the top {1 - APPROVED.mean():.0%}" in report.html
    fifth = rk.Cut(top=0.2)
    assert parts.average("share", at=fifth, weights="rows").value == pytest.approx(0.2)
    assert rk.report(parts, at=fifth).to_dict()["models"]["s"]["point"]["share"] == 0.2


def test_mistakes_between_groups_are_named():
    both = rk.segments("y", ["s", "w"], by="age", data=FRAME)
    for call in (
        both.ratios,
        both.verdict,
        lambda at: both.differences("recall", at=at, reference="old"),
    ):
        with pytest.raises(rk.InputError, match="Pick a model first"):
            call(at=1)
    assert "threshold 15 flags nobody" in AGES.checks(at=15)[0]
    assert "clearly under four fifths" in AGES.checks(at=1)[0]
