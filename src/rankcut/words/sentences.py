"""A sample and an operating point in plain words."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rankcut.core.ranking import Ranking
from rankcut.core.scale import CLASS_NAMES
from rankcut.inference.information import unit_counts
from rankcut.inputs.request import Labels, LeftOut, Unmatched
from rankcut.metrics.bounds import error_bounds
from rankcut.metrics.cut import Cut
from rankcut.metrics.needs import not_probabilities
from rankcut.metrics.probability import certain_rows
from rankcut.metrics.registry import HEADLINE_METRICS, METRICS
from rankcut.support import text
from rankcut.support.results import Estimate
from rankcut.tables.payoffs import Earning

_LONGEST_TYPED = 12  # characters in a threshold that someone may have typed


def point_sentence(rule: str, figures: Mapping[str, float], positives: str) -> str:
    """``figures`` holds the share, recall and precision, any money, and then any other rate that
    the cut was asked to limit.
    """
    share, recall = figures["share"], figures["recall"]
    sentence = f"Flagging nobody ({rule}) finds no {positives}"
    if share:
        who = "everybody" if share == 1 else f"the top {text.percent(share)}"
        found = "no" if math.isnan(recall) else f"{text.percent(recall)} of"
        rates = [
            f"{text.percent(value, int(name != 'precision'))} {METRICS[name].in_a_sentence}"
            for name, value in figures.items()
            if name not in ("share", "recall", "profit", "money_caught")
        ]
        sentence = f"Flagging {who} ({rule}) finds {found} {positives}, at {' and '.join(rates)}"
    if "profit" in figures:
        sentence += f", for a profit of {METRICS['profit'].show(figures['profit'])}"
        if share and not math.isnan(caught := figures["money_caught"]):
            sentence += f" ({text.percent(caught)} of the money at stake on {positives})"
    return sentence


def in_point_sentence(ranking: Ranking, cut: Cut) -> list[str]:
    """The figures that `point_sentence` takes."""
    money = ["profit", "money_caught"] * ranking.has_payoff
    return list(dict.fromkeys(["share", "recall", "precision", *money, *cut.limited]))


def frozen_text(threshold: Any, rankings: Sequence[Ranking]) -> str:
    """A fixed threshold, less any long tail of digits that selects no other row of these."""
    scale = rankings[0].scale
    written = scale.written(level := scale.level(threshold))
    if len(written) <= _LONGEST_TYPED:
        return written
    passed = ((one.scored or one).highest_passed(level) for one in rankings)
    return scale.written(level, max((p for p in passed if p is not None), default=None), level)


def payoff_text(earnings: Mapping[str, Earning]) -> str:
    said = []
    for outcome, (mean, varies) in earnings.items():
        amount = METRICS["profit"].show(abs(mean)) if varies else f"{abs(mean):,.12g}"
        if varies:
            amount = f"its own amount ({amount} on average)"
        if mean or varies:
            name = METRICS[outcome].in_a_sentence.removesuffix("s")
            said.append(f"a {name} {'costs' if mean < 0 else 'earns'} {amount}")
    if len(said) < len(earnings):
        said.append(f"{'the other outcomes' if said else 'all outcomes'} count for nothing")
    return f"The payoff: {'; '.join(said)}."


def titled(name: str) -> str:
    return name[:1].upper() + name[1:]


def actual_classes(names: tuple[str, str]) -> list[str]:
    """The headings of a confusion matrix's rows."""
    return (
        ["Actually positive", "Actually negative"]
        if names == CLASS_NAMES
        else [*map(titled, names)]
    )


def sample_sentence(
    ranking: Ranking, labels: Labels, left_out: LeftOut, unmatched: Unmatched | None = None
) -> str:
    """Who is in the sample, and how they count."""
    if ranking.is_empty:
        return f"No rows to judge{left_out_clause(left_out)}"
    rate = text.percent(ranking.prevalence, 1)
    called = "positive" if ranking.scale.names == CLASS_NAMES else ranking.scale.names[0]
    parts = [
        text.plural(ranking.n_rows, "row"),
        f"{ranking.positive.n_rows:,} {text.printable(called)} ({text.printable(labels.positive)})",
    ]
    if not ranking.design.has_independent_rows:
        clusters = text.plural(unit_counts(ranking)[2], "cluster")
        parts[0] += f" in {'about ' * (ranking.design.n_blocks < math.inf)}{clusters}"
    if ranking.design.fixed_prevalence:
        parts.append(f"restated for a prevalence of {rate}")
    else:
        parts.append(f"{rate} of the {'weight' if ranking.is_weighted else 'rows'}")
    if unmatched and unmatched.rows == left_out.omitted == left_out.unlabelled:
        left_out = left_out._replace(unlabelled=0)  # which the next clause tells
    return ", ".join(parts) + left_out_clause(left_out) + _unmatched_clause(unmatched)


def left_out_clause(left_out: LeftOut) -> str:
    clause = ""
    if left_out.omitted:
        clause = f"; {text.plural(left_out.omitted, 'row')} with missing values omitted"
    if left_out.unlabelled:
        clause += (
            f" ({left_out.unlabelled:,} lack{'s' * (left_out.unlabelled == 1)} only the label)"
        )
    if left_out.weightless:
        clause += f"; {text.plural(left_out.weightless, 'row')} of zero weight left out"
    return clause


def _unmatched_clause(unmatched: Unmatched | None) -> str:
    if unmatched is None:
        return ""
    rows, labels = text.plural(unmatched.rows, "row"), text.plural(unmatched.labels, "label")
    return f"; {rows} matched no label, and {labels} matched no row"


def why_undefined(estimates: Iterable[Estimate]) -> list[str]:
    """A sentence for each distinct reason. The notes explain an infinite loss."""
    reasons = (one.reason for one in estimates if one.reason and not math.isinf(one.low))
    return [f"Some figures are undefined: {reason}." for reason in dict.fromkeys(reasons)]


def ranking_text(auc: Estimate, names: tuple[str, str]) -> str:
    """How well a model ranks, and how sure that is, as words to follow its name."""
    if math.isnan(auc.value):
        return f"cannot be judged on how it ranks: {auc.reason}."
    often = text.percent(auc.value)
    claim = f"ranks a random positive above a random negative {often} of the time"
    if names != CLASS_NAMES:
        claim = f"ranks one of the {names[0]} ahead of one of the {names[1]} {often} of the time"
    if math.isnan(auc.low):
        return f"{claim} (AUC {auc}). There is no interval, because {auc.reason}."
    verdict = "clearly better than" if auc.low > 0.5 else "not clearly different from"
    verdict = "clearly worse than" if auc.high < 0.5 else verdict
    return (
        f"{claim}, which is {verdict} chance: the AUC is {text.number(auc.value)}, with a "
        f"{text.level(auc.confidence_level)} interval of {text.number(auc.low)} to "
        f"{text.number(auc.high)}."
    )


def yes_or_no_text(rates: Mapping[str, Estimate]) -> str:
    """How good a test that says yes or no is, as words to follow its name."""
    shown = (f"a {name} of {one.describe(METRICS[name].show)}" for name, one in rates.items())
    return f"has {' and '.join(shown)}."


def sample_notes(ranking: Ranking) -> list[str]:
    """What was left out or approximated, and why."""
    notes = []
    if reason := not_probabilities(ranking):
        notes.append(f"Brier score, log loss, calibration and net benefit are left out: {reason}.")
    elif (found := certain_rows(ranking))[0]:
        infinite = ", which makes log loss infinite" * bool(found[1])
        notes.append(
            f"The calibration slope and intercept leave out {text.plural(found[0], 'row')} with a "
            f"score of exactly 0 or 1. That score was wrong in {found[1]:,} of them{infinite}."
        )
    if ranking.finer:
        notes.append(
            "The probabilities saturate at 0 or 1, so ROC AUC, Gini, average precision, KS and "
            "their curves follow the model's decision_function, which still orders those rows."
        )
    if ranking.grid:
        bounds = error_bounds(ranking)
        moved = (f"{METRICS[n].in_a_sentence} by at most {bounds[n]:.1e}" for n in HEADLINE_METRICS)
        notes.append(f"Scores were grouped on a fine grid, which moves {', '.join(moved)}.")
    return notes
