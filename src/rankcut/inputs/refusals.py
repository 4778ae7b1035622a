"""Refusals that every kind of source words the same way."""

from collections.abc import Iterable

from rankcut import text
from rankcut.errors import InputError, LimitError, MissingValueError
from rankcut.inputs.request import MAX_SEGMENTS


def missing_values(name: str, n_missing: int, where: str = "") -> MissingValueError:
    first = f", the first at {where}" if where else ""
    return MissingValueError(
        f"{name} has {text.plural(n_missing, 'missing value')}{first}. Fill them in, or leave "
        'those rows out with nan_policy="omit" (--nan-policy omit in the command).'
    )


def bad_values(name: str, rule: str, value: object, where: str = "") -> InputError:
    return InputError(f"{name} must be {rule}, but has {value}{f' at {where}' if where else ''}.")


def no_rows() -> InputError:
    return InputError("There are no rows to evaluate: all are absent, omitted or of zero weight.")


def too_many_segments(titles: Iterable[str]) -> LimitError:
    return LimitError(
        f"{' crossed with '.join(titles)} has more than {MAX_SEGMENTS:,} distinct values, the "
        "limit for segments. If it identifies a customer or a patient, pass it as the cluster."
    )


def check_heaviest(by_class: Iterable[float]) -> None:
    """Variances add up each class's squared weights, which must neither overflow nor vanish."""
    for heaviest in by_class:
        if 0 < heaviest < LIGHTEST or heaviest > 1 / LIGHTEST:
            raise LimitError(
                f"In one class the largest weight is {heaviest:g}. Rescale them to be nearer 1."
            )


LIGHTEST = 1e-100
WEIGHT_RULE = "finite and not negative"
COUNT_RULE = "whole numbers, not negative"
PAYOFF_RULE = "finite"
