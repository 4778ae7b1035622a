"""A sample and an operating point in plain words."""

import math
from collections.abc import Iterable

from rankcut.core.ranking import Ranking
from rankcut.inference.information import unit_counts
from rankcut.inputs.request import Labels, LeftOut
from rankcut.metrics.needs import not_probabilities
from rankcut.metrics.probability import certain_rows
from rankcut.metrics.registry import METRICS
from rankcut.support import text
from rankcut.support.results import Estimate


def point_sentence(rule: str, share: float, recall: float, precision: float) -> str:
    if not share:
        return f"Flagging nobody ({rule}) finds no positives"
    who = "everybody" if share == 1 else f"the top {text.percent(share)}"
    found = "no positives" if math.isnan(recall) else f"{text.percent(recall)} of positives"
    purity = text.percent(precision)
    return f"Flagging {who} ({rule}) finds {found}, at {purity} precision"


def money_clause(share: float, profit: float, caught: float) -> str:
    """What a payoff adds to `point_sentence`."""
    clause = f", for a profit of {text.number(profit, 2)}"
    if share and not math.isnan(caught):
        clause += f" ({text.percent(caught)} of the money at stake on positives)"
    return clause


def sample_sentence(ranking: Ranking, labels: Labels, left_out: LeftOut) -> str:
    """Who is in the sample, and how they count."""
    if ranking.is_empty:
        return f"No rows to judge{left_out_clause(left_out)}"
    rate = text.percent(ranking.prevalence, 1)
    parts = [
        text.plural(ranking.n_rows, "row"),
        f"{ranking.positive.n_rows:,} positive ({text.printable(labels.positive)})",
    ]
    if not ranking.design.has_independent_rows:
        parts[0] += f" in {text.plural(unit_counts(ranking)[2], 'cluster')}"
    if ranking.design.fixed_prevalence:
        parts.append(f"restated for a prevalence of {rate}")
    else:
        parts.append(f"{rate} of the {'weight' if ranking.is_weighted else 'rows'}")
    return ", ".join(parts) + left_out_clause(left_out)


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


def why_undefined(estimates: Iterable[Estimate]) -> list[str]:
    """A sentence for each distinct reason. The notes explain an infinite loss."""
    reasons = (one.reason for one in estimates if one.reason and not math.isinf(one.low))
    return [f"Some figures are undefined: {reason}." for reason in dict.fromkeys(reasons)]


def ranking_text(auc: Estimate) -> str:
    """How well a model ranks, and how sure that is, as words to follow its name."""
    if math.isnan(auc.value):
        return f"cannot be judged on how it ranks: {auc.reason}."
    often = text.percent(auc.value)
    claim = f"ranks a random positive above a random negative {often} of the time"
    if math.isnan(auc.low):
        return f"{claim} (AUC {auc}). There is no interval, because {auc.reason}."
    verdict = "clearly better than" if auc.low > 0.5 else "not clearly different from"
    verdict = "clearly worse than" if auc.high < 0.5 else verdict
    return (
        f"{claim}, which is {verdict} chance: the AUC is {text.number(auc.value)}, with a "
        f"{text.level(auc.confidence_level)} interval of {text.number(auc.low)} to "
        f"{text.number(auc.high)}."
    )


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
    if ranking.error_bounds:
        bounds = (f"{METRICS[n].label} by at most {b:.1e}" for n, b in ranking.error_bounds.items())
        notes.append(f"Scores were grouped on a fine grid, which moves {', '.join(bounds)}.")
    return notes
