"""Refusals that every kind of source words the same way."""

from collections.abc import Iterable

from rankcut.errors import InputError, LimitError, MissingValueError
from rankcut.inputs.request import MAX_SEGMENTS
from rankcut.support import text

GROUP_DATES = 'group them with every="month" or another period (--every in the command)'


def missing_values(name: str, n_missing: int, where: str = "") -> MissingValueError:
    first = f", the first at {where}" if where else ""
    return MissingValueError(
        f"{name} has {text.plural(n_missing, 'missing value')}{first}. Fill them in, or leave "
        'those rows out with nan_policy="omit" (--nan-policy omit in the command).'
    )


def bad_values(name: str, rule: str, value: object, where: str = "") -> InputError:
    return InputError(f"{name} must be {rule}, but has {value}{f' at {where}' if where else ''}.")


def no_rows() -> InputError:
    return InputError(
        "There are no rows to evaluate: none has a label, a score and a weight above zero."
    )


def table_changed() -> InputError:
    return InputError(
        "The table changed between two readings. Save or cache it, and pass the copy."
    )


class TooManySegmentsError(LimitError):
    """So that a source can try again with the rows themselves."""


def too_many_segments(titles: Iterable[str], most: int) -> TooManySegmentsError:
    more = (
        f" rk.segments takes {MAX_SEGMENTS:,} for metric() and average() if the rows fit in "
        "memory: load them, or for a file raise memory_limit."
    )
    first, *others = titles
    named = " crossed with ".join([first, *(title[:1].lower() + title[1:] for title in others)])
    return TooManySegmentsError(
        f"{named} has more than {most:,} distinct values, the "
        f"limit for segments. If it holds dates, {GROUP_DATES}. If it identifies a customer or a "
        f"patient, pass it as the cluster.{more * (most < MAX_SEGMENTS)}"
    )
