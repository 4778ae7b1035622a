"""A clearly reversed score wins no verdict and passes no gate."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import rankcut as rk
from tests.command import rankcut
from tests.samples import rival, scored

Y, RISK = scored(2000)
CARDS = pd.DataFrame(
    {"y": Y, "strong": -RISK, "weak": -rival(RISK, noise=2), "right": rival(RISK, noise=3)}
).assign(half=np.arange(2000) % 2)


class Backwards(LogisticRegression):
    def predict_proba(self, X):
        return super().predict_proba(X)[:, ::-1]


@pytest.mark.parametrize("name", ["roc_auc", "gini", "ks", "average_precision"])
@pytest.mark.parametrize("models", [["strong", "weak"], ["strong", "right"]])
def test_no_winner_is_named(models, name):
    both = rk.compare("y", models, data=CARDS)
    for words in (both.verdict(name), repr(both)):
        assert "clearly reversed" in words
        assert "better" not in words


def test_the_page_names_the_reversal():
    page = rk.report(rk.compare("y", ["strong", "weak"], data=CARDS)).html
    assert "strong and weak are clearly reversed" in page
    assert "clearly better" not in page


@pytest.mark.parametrize(
    "condition", ["ks>0.2", "strong:recall>=0", "right-strong:roc_auc.low>0", "strong:psi<1"]
)
def test_no_gate_is_passed(tmp_path, condition):
    CARDS.to_csv(tmp_path / "s.csv", index=False)
    command = "report", tmp_path / "s.csv", "--label", "y", "--score", "strong", "--score", "right"
    run = rankcut(*command, "--by", "half", "--require", condition)
    assert (run.status, "strong is clearly reversed" in run.err) == (1, True)
    assert rankcut(*command, "--require", "right:ks>0.1").status == 0


def test_every_kind_of_result_warns():
    ev = rk.evaluate("y", "strong", data=CARDS)
    both = rk.compare("y", ["strong", "right"], data=CARDS)
    parts = rk.segments("y", "strong", by="half", data=CARDS)
    folds = rk.cross_validate(Backwards(), RISK[:, None], Y)
    for call in (
        lambda: ev.metric("ks"),
        lambda: ev.interval("gini"),
        lambda: both.difference("ks", "strong", "right"),
        both.differences,
        *(one.summary for one in (both, parts, folds)),
        *(lambda one=one: one.metric("ks") for one in (both, parts, folds)),
    ):
        with pytest.warns(rk.ReversedScoreWarning):
            call()
    assert "reversed" in repr(folds)
    assert "clearly reversed" in parts.verdict()


def test_one_reversed_segment_is_named_though_its_ks_is_as_high():
    by = np.where(np.arange(2000) < 300, "flipped", "usual")
    parts = rk.segments(Y, np.where(by == "flipped", 1 - RISK, RISK), by=by)
    assert "clearly reversed in flipped" in parts.verdict("ks")
    assert any(check.startswith("flipped: The AUC") for check in parts.checks())
    with pytest.warns(rk.ReversedScoreWarning, match="flipped"):
        parts.summary()


def test_many_segments_of_noise_are_not_called_reversed():
    rng = np.random.default_rng(0)
    parts = rk.segments(
        rng.integers(2, size=40_000), rng.random(40_000), by=np.arange(40_000) % 200
    )
    assert sum(bool(one.checks()) and "reversed" in one.checks()[0] for one in parts.values()) > 1
    assert not any("reversed" in check for check in parts.checks())
