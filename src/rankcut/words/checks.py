"""What a careful reviewer would raise. Each check gives a sentence, or None."""

import math

import numpy as np

from rankcut.core.bins import has_few_scores, total_at
from rankcut.core.ranking import Ranking
from rankcut.core.scale import ScoreScale
from rankcut.core.scores import COUNT, WEIGHT
from rankcut.inference import information, unmet
from rankcut.inference.assurance import level_of
from rankcut.inference.intervals import interval
from rankcut.inference.options import IntervalOptions
from rankcut.inference.resample import usual_edges
from rankcut.metrics.cut import Cut
from rankcut.metrics.measure import measure
from rankcut.metrics.needs import NO_ROWS
from rankcut.metrics.rank import roc_auc
from rankcut.metrics.registry import BOTH, METRICS
from rankcut.support import text
from rankcut.support.results import Estimate

# KS is as high for a reversed score as for its mirror image.
WARN_OF_REVERSAL = ("roc_auc", "gini", "ks")

_FEW = 30
_FEW_TIED = 10
_MOST_RATINGS = 40
_HEAVY = 0.1  # of the weight of all the positives
_NEAR_PERFECT = 0.99
# Miscalibration must be both beyond chance and large enough to matter.
_SURE = IntervalOptions(confidence_level=0.999)
_TOLERABLE = (0.8, 1.25)


def run_checks(ranking: Ranking, cut: Cut | None, *, is_a_test: bool = False) -> list[str]:
    """``is_a_test`` says that scores of yes or no are meant, as when two such are compared."""
    if ranking.is_empty:
        return [f"Nothing can be judged: {NO_ROWS}."]
    hard = _hard_labels(ranking)
    findings = [
        None if is_a_test else hard,
        reversed_score(ranking),
        _near_perfect(ranking),
        _few_rows(ranking),
        _heavy_rows(ranking),
        _tie_at_the_top(ranking),
        *(checks_of_cut(ranking, cut, is_a_test=is_a_test) if cut else ()),
        None if hard else _miscalibration(ranking),
    ]
    return [finding for finding in findings if finding]


def checks_of_cut(ranking: Ranking, cut: Cut, *, is_a_test: bool = False) -> list[str]:
    """Those that hold at this cut alone."""
    findings = [
        _few_behind_a_limit(ranking, cut),
        None if is_a_test else _tie_at_cut(ranking, cut),
        _beyond_the_scores(ranking.scored or ranking, cut),
    ]
    return [finding for finding in findings if finding]


def is_yes_or_no(ranking: Ranking) -> bool:
    """Whether the scores are only 0 and 1, or -1 and 1."""
    (lowest, highest), scale = ranking.score_range, ranking.scale
    ends = sorted(map(scale.mirrored, (lowest, highest)))
    is_plain = not (scale.grades or scale.is_logit)
    return is_plain and ends in ([0, 1], [-1, 1]) and ranking.neighbours(highest)[0] == lowest


def _hard_labels(ranking: Ranking) -> str | None:
    lowest, highest = ranking.score_range
    if lowest == highest:
        return "Every row has the same score, so the model ranks nothing."
    if is_yes_or_no(ranking):
        lowest = min(map(ranking.scale.mirrored, ranking.score_range))
        return (
            f"The scores are hard labels, only {lowest:.0f} and 1, which hide how the model "
            "ranks. Pass probabilities or decision values instead of predicted classes."
        )
    return None


def reversed_score(ranking: Ranking) -> str | None:
    if not (all(map(len, ranking.classes)) and roc_auc(ranking.finest) < 0.5):
        return None
    return reversal(interval(ranking, measure("roc_auc"), IntervalOptions()), ranking.scale)


def reversal(auc: Estimate, scale: ScoreScale) -> str | None:
    if not auc.high < 0.5:
        return None
    return (
        f"The AUC, {auc}, is clearly under 0.5: the score may be reversed, or the wrong class "
        f"named positive. If {'higher' if scale.is_lower else 'lower'} {scale.noun}s are the more "
        f"likely positive, say {scale.other_direction}."
    )


def _near_perfect(ranking: Ranking) -> str | None:
    auc = float(measure("roc_auc").of(ranking))
    if not auc >= _NEAR_PERFECT:
        return None
    return (
        f"The AUC, {text.number(auc)}, is near perfect. Look for leakage: a feature that reveals "
        "the label, or test rows that the model was trained on."
    )


def _few_rows(ranking: Ranking) -> str | None:
    positives, negatives, _ = information.unit_counts(ranking)
    fewest, name = min((positives, "positive"), (negatives, "negative"), key=lambda pair: pair[0])
    if fewest >= _FEW:
        return None
    found = text.plural(fewest, name)
    if not ranking.design.has_independent_rows:
        found = f"{text.plural(fewest, 'cluster')} with a {name}"
    return f"The data hold few {name}s ({found}), so every figure is rough. Read the intervals."


def _heavy_rows(ranking: Ranking) -> str | None:
    """Rows so heavy that the few which the sample may have missed would change the picture."""
    if information.has_equal_weights(ranking) or not all(map(len, ranking.classes)):
        return None
    edges, positives = usual_edges(ranking), ranking.positive.total
    missed = unmet.weight_in_cell(ranking, edges[-1:], "fn")[0] / positives
    alarm = unmet.weight_in_cell(ranking, edges[-1:], "fp")[1] / positives
    if missed > _HEAVY and missed > 3 / ranking.positive.n_rows:
        return (
            f"The least likely scores were sampled so thinly that one more positive there would "
            f"be "
            f"{text.percent(missed / (1 + missed))} of all positives. The sample cannot tell how "
            "many are missed, and recall and the AUC tend to flatter. Read the intervals."
        )
    if alarm > _HEAVY and alarm > 3 / ranking.positive.n_rows:
        return (
            f"One negative at the top weighs as much as "
            f"{text.count(round(alarm * ranking.positive.n_rows))} positives. The sample cannot "
            "tell how pure the top scores are, and precision and average precision tend to "
            "flatter. Read the intervals."
        )
    return None


def _few_behind_a_limit(ranking: Ranking, cut: Cut) -> str | None:
    """A precision or an NPV can be met by luck, on the last few rows at one end."""
    if not cut.floors.keys() & {"precision", "npv"}:
        return None
    level = level_of(ranking, cut)
    flagged = sum(float(part.above(part.first_flagged(level), COUNT)) for part in ranking.classes)
    for name, verb, size in (
        ("precision", "flags", flagged),
        ("npv", "rules out", ranking.n_rows - flagged),
    ):
        if name in cut.floors and 0 < size < _FEW_TIED:
            return (
                f"The cut {verb} only {text.plural(size, 'row')}, so its "
                f"{METRICS[name].in_a_sentence} may be luck. Ask for it with confidence."
            )
    return None


def _tie_at_the_top(ranking: Ranking) -> str | None:
    """A capped or saturated score. Ratings and grades are meant to tie."""
    top = np.array([ranking.score_range[1]])
    rows, counts = total_at(ranking, top, COUNT)[0], ranking.counts_at(top)
    is_large = rows >= _FEW_TIED and counts.flagged[0] > 0.1 * ranking.positive.total
    if not (is_large and counts.fp[0]) or ranking.grid or has_few_scores(ranking, _MOST_RATINGS):
        return None
    score = ranking.threshold_text(ranking.scale.threshold(top.item()))
    return (
        f"{text.count(rows)} rows tie at the top score, {score}, so no cut has a false positive "
        f"rate between 0 and {text.percent(counts.fp[0] / counts.negatives[0], 1)}. If the scores "
        "are capped or saturate, use the raw ones, such as logits."
    )


def _beyond_the_scores(ranking: Ranking, cut: Cut) -> str | None:
    """As when 15 is given for 15%."""
    if cut.threshold is None or math.isinf(level := ranking.scale.level(cut.threshold)):
        return None
    lowest, highest = ranking.score_range
    if lowest <= level <= highest:
        return None
    ends = sorted(map(ranking.scale.mirrored, (lowest, highest)))
    first, last = (
        ranking.scale.grades[int(e)] if ranking.scale.grades else f"{e:.4g}" for e in ends
    )
    return (
        f"The threshold {cut.threshold} flags {'nobody' if level > highest else 'everybody'}, as "
        f"the {ranking.scale.noun}s run from {first} to {last}."
    )


def _tie_at_cut(ranking: Ranking, cut: Cut) -> str | None:
    """A group of equal scores that a ceiling falls inside, or that sits on a fixed threshold."""
    threshold = level_of(ranking, cut)
    passed, flagged = ranking.neighbours(threshold)
    ceiling = min(
        math.inf if cut.top is None else cut.top * ranking.total,
        math.inf if cut.top_n is None else cut.top_n,
    )
    tie = flagged if cut.threshold is not None and flagged == threshold else passed
    if tie is None or (tie is passed and math.isinf(ceiling)):
        return None
    rows, weight = (total_at(ranking, np.array([tie]), name)[0] for name in (COUNT, WEIGHT))
    volume = ranking.counts_at(threshold).flagged.item()
    if rows < 2:
        return None
    share, score = (
        text.percent(weight / ranking.total),
        ranking.threshold_text(ranking.scale.threshold(tie.item())),
    )
    share += " by weight" * (not information.has_equal_weights(ranking))
    group = f"{text.count(rows)} rows ({share}) tie at {score}"
    if tie is flagged and not ranking.scale.grades and rows >= 10 and weight > 0.1 * volume:
        way = "lower" if ranking.scale.is_lower else "higher"
        return f"{group}, exactly on the threshold. All are flagged; a hair {way}, none would be."
    if tie is passed and volume < 0.95 * ceiling < ceiling < volume + weight:
        return (
            f"{group} and straddle the cut. A tie is never split, so it flags "
            f"{text.percent(volume / ranking.total, 1)} of the rows rather than "
            f"{text.percent(ceiling / ranking.total, 1)}."
        )
    return None


def _miscalibration(ranking: Ranking) -> str | None:
    if not ranking.is_probability or information.too_little(ranking, BOTH):
        return None
    faults = []
    for name, too_low, too_high in (
        ("observed_expected", "too high on average", "too low on average"),
        ("calibration_slope", "too extreme", "too timid"),
    ):
        asked = measure(name)
        if not _TOLERABLE[0] <= asked.of(ranking) <= _TOLERABLE[1]:
            found = interval(ranking, asked, _SURE)
            if found.high < 1 or found.low > 1:
                fault = too_low if found.high < 1 else too_high
                shown = format(found.value, ".2f" if abs(found.value) >= 0.1 else ".2g")
                faults.append(f"{fault} ({asked.metric.label.lower()} {shown})")
    if not faults:
        return None
    return (
        f"The scores are clearly miscalibrated: read as probabilities they are "
        f"{' and '.join(faults)}. This does not affect the ranking."
    )
