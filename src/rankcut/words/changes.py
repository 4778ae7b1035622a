"""What has changed from a reference, in words."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rankcut.inputs.segmentation import Segmentation
from rankcut.metrics.registry import Metric
from rankcut.support import text
from rankcut.support.results import Estimate
from rankcut.tables.drift import Drift
from rankcut.words.verdicts import joined

_LARGE_PSI = 0.25


class Fall(NamedTuple):
    """A metric that is clearly lower in a period than in its reference, both by name."""

    metric: Metric
    period: str
    reference: str
    value: float
    reference_value: float
    difference: Estimate
    p_adjusted: float


def fall_texts(falls: Sequence[Fall]) -> list[str]:
    """A sentence for each metric."""
    said = []
    for metric in dict.fromkeys(one.metric for one in falls):
        own = [one for one in falls if one.metric is metric]
        worst = min(own, key=lambda one: one.difference.value)
        gap = Estimate(*(-getattr(worst.difference, end) for end in ("value", "high", "low")))
        size = gap.describe(metric.show)
        if metric.is_share:  # "a fall of 9%" would be read as a share of what it was
            size = size.replace("%", " points", 1).replace("%", "")
        where = f". In {worst.period}" if own[1:] else ":"
        said.append(
            f"{metric.label} has clearly fallen in {_latest([one.period for one in own])}{where} "
            f"it is {metric.show(worst.value)}, against {metric.show(worst.reference_value)} in "
            f"{worst.reference}, a fall of {size}, "
            f"{text.p_value(worst.p_adjusted)}."
        )
    return said


def _latest(names: Sequence[str]) -> str:
    """Of a long list, the end matters most."""
    if len(names) <= 6 or ", " in names[-1]:  # those of crossed segments make no one run
        return joined(names)
    return f"{len(names):,} of the segments, from {names[0]} to {names[-1]}"


def drift_text(
    found: Sequence[Drift], segmentation: Segmentation, column: str | None = None, since: str = ""
) -> str:
    """Where the scores, or else a column, clearly differ from the reference. Empty if nowhere."""
    if not (clear := [one for one in found if one.is_clear]):
        return ""
    names = [segmentation.name_of(one.part) for one in clear]
    worst = max(clear, key=lambda one: one.estimate.value)
    if segmentation.timeline:
        subject = "The scores have" if column is None else f"{column} has"
        lead = f"{subject} drifted in {_latest(names)}" + f", from {since}" * bool(since)
    else:
        subject = "The scores differ" if column is None else f"{column} differs"
        references = [segmentation.name_of(one.part) for one in found if one.is_reference]
        lead = f"{subject} from {joined(references or ['the reference'])} in {joined(names)}"
    where = f". In {segmentation.name_of(worst.part)}" if clear[1:] else ":"
    moved = f" What moved most is {worst.shift.moved} of the rows." * bool(worst.shift.moved)
    return f"{lead}{where} PSI is {text.index(worst.estimate.value)}, and beyond chance.{moved}"


def noise_text(found: Sequence[Drift], segmentation: Segmentation) -> str:
    """On large indexes that are not clear. Empty if there are none."""
    noisy = [
        o for o in found if o.estimate.value >= _LARGE_PSI and not (o.is_clear or o.is_reference)
    ]
    if not noisy:
        return ""
    names = joined([segmentation.name_of(one.part) for one in noisy])
    return (
        f"In {names} a PSI of {_LARGE_PSI} or more is not beyond chance, so it does not show "
        f"{'drift' if segmentation.timeline else 'a difference'}."
    )


def unlabelled_text(shares: Mapping[str, float]) -> str:
    """On segments that have these shares of their labels."""
    empty = [name for name, share in shares.items() if not share]
    partly = {name: share for name, share in shares.items() if share}
    said = []
    if partly:
        shown = [f"{name} ({text.percent(share)})" for name, share in partly.items()]
        said.append(
            f"Only some rows are labelled in {_latest(shown)}. Those may not be typical, as "
            "outcomes of one kind often come in first."
        )
    if empty:
        said.append(
            f"No row is labelled in {_latest(empty)}, where only the volume, the share flagged "
            "and the PSI are known."
        )
    return " ".join(said)
