"""What the user says that the scores mean: their direction, logits, grades and class names."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Literal

import numpy as np

from rankcut.core.scale import CLASS_NAMES, ScoreScale, grade_text
from rankcut.errors import InputError, LimitError
from rankcut.support import text
from rankcut.support.results import Array

type Direction = Literal["higher", "lower"]
type Directions = Direction | Mapping[str, Direction]
type Logits = bool | Mapping[str, bool]
type Grades = Sequence[Any] | Mapping[str, Sequence[Any]] | None
type Names = Sequence[str] | None

MAX_GRADES = 1000
_ROWS_CHECKED = 200


def for_each_model(given: Any, models: Iterable[str], name: str, usual: Any) -> dict[str, Any]:
    """An argument that is given once for all the models, or by name for some."""
    if not isinstance(given, Mapping):
        return dict.fromkeys(models, given)
    found = dict.fromkeys(models, usual)
    by_name = {str(model): value for model, value in given.items()}
    if unknown := [model for model in by_name if model not in found]:
        raise InputError(
            f"{name} names {text.listing(unknown)}, but the models are {text.listing(found)}."
        )
    return found | by_name


def class_names(names: Any, argument: str = "names") -> tuple[str, str]:
    if isinstance(names, str) or not hasattr(names, "__len__") or len(names) != 2:
        raise InputError(f"{argument} must be two names, the positives' first, not {names!r}.")
    positive, negative = map(str, names)
    return positive, negative


@dataclass(frozen=True, kw_only=True)
class Meaning:
    direction: Directions = "higher"
    logits: Logits = False
    grades: Grades = None
    names: Names = None

    @property
    def class_names(self) -> tuple[str, str]:
        return CLASS_NAMES if self.names is None else class_names(self.names)

    def scales(self, models: Iterable[str]) -> dict[str, ScoreScale]:
        models, names = list(models), self.class_names
        arguments = (("direction", "higher"), ("logits", False), ("grades", None))
        each = [for_each_model(getattr(self, n), models, n, usual) for n, usual in arguments]
        return {model: _scale(names, *(some[model] for some in each)) for model in models}


def _scale(names: tuple[str, str], direction: Any, logits: Any, grades: Any) -> ScoreScale:
    if direction not in ("higher", "lower"):
        raise InputError(
            f'direction must be "higher" or "lower", for the scores that are more likely positive, '
            f"not {direction!r}."
        )
    if not isinstance(logits, bool | np.bool_):
        raise InputError(f"logits must be True or False, not {logits!r}.")
    scale = ScoreScale(is_lower=direction == "lower", is_logit=bool(logits), names=names)
    return scale if grades is None else with_grades(scale, grades)


def with_grades(scale: ScoreScale, grades: Any) -> ScoreScale:
    if isinstance(grades, str | set | frozenset) or not isinstance(grades, Iterable):
        raise InputError(f"grades must be a list of the grades, lowest first, not {grades!r}.")
    listed = tuple(map(grade_text, grades))
    if len(listed) > MAX_GRADES:
        raise LimitError(f"{len(listed):,} grades are past the limit of {MAX_GRADES:,}.")
    if not listed or len(set(listed)) < len(listed):
        raise InputError(f"grades must name each grade once, not {text.listing(listed, 30)}.")
    if scale.is_logit:
        raise InputError("Grades cannot be logits. Give logits by model, as {name: True}.")
    return replace(scale, grades=listed)


def with_own_order(scale: ScoreScale, order: Sequence[Any] | None) -> ScoreScale:
    """A column's ordered categories are its grades, unless those are given or they are numbers."""
    if scale.grades or not order or all(isinstance(value, Real) for value in order):
        return scale
    return with_grades(scale, order)


def grade_positions(values: Iterable[Any], grades: Sequence[str], title: str) -> list[float]:
    """Where each value is among the grades. Spaces around it and its case matter only if needed."""
    places = {grade: float(place) for place, grade in enumerate(grades)}
    loosely = {grade.strip().casefold(): place for grade, place in places.items()}
    loosely = loosely if len(loosely) == len(places) else {}
    found = []
    for written in map(grade_text, values):
        place = places.get(
            written, places.get(written.strip(), loosely.get(written.strip().casefold()))
        )
        if place is None:
            raise InputError(
                f"{title} has {text.listing([written])}, which is not among the grades "
                f"{text.listing(grades, 30)}. List every grade, lowest first."
            )
        found.append(place)
    return found


def refuse_probabilities(logits: Sequence[Array] | Array) -> None:
    """For each class's column. Logits do not lie within 0 to 1 and add up to 1 in every row."""
    some = np.array([one[:_ROWS_CHECKED] for one in logits], np.float64)
    some = some[:, ~np.isnan(some).any(axis=0)]
    if (
        (some >= 0).all()
        and ((some > 0) & (some < 1)).any()
        and np.allclose(some.sum(axis=0), 1, atol=1e-3)
    ):
        raise InputError(
            "The scores add up to 1 in each row, so they are probabilities. Leave out logits=True, "
            "and for two classes pass the positive one's column."
        )


def negated(scores: Array, title: str) -> Array:
    if scores.dtype.kind == "f":
        return np.negative(scores)
    if int(scores.max()) >= 2**63 or int(scores.min()) <= -(2**63):
        raise too_large_to_negate(title)
    return np.negative(scores.astype(np.int64))


def too_large_to_negate(title: str) -> InputError:
    return InputError(f'{title} has integers too large for direction="lower". Make them floats.')
