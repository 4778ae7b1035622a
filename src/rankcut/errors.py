"""The errors and warnings that rankcut raises."""

import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_is_quiet = ContextVar("is_quiet", default=False)


class RankcutError(ValueError):
    """Base of every error: the message names the cause and the way out."""


class InputError(RankcutError):
    """An argument, column or file cannot be used as given."""


class LabelError(InputError):
    """The labels are not two classes with a known positive."""


class MissingValueError(InputError):
    """A value is missing and ``nan_policy`` is ``"raise"``."""


class ModelError(InputError):
    """The model is not a fitted binary classifier."""


class LimitError(InputError):
    """The input is past a stated limit."""


class NotApplicableError(RankcutError):
    """The question cannot be answered from this kind of data."""


class UnreachableError(RankcutError):
    """No threshold meets the limits of a cut."""


class RankcutWarning(UserWarning):
    """Base of every warning."""


class UndefinedWarning(RankcutWarning):
    """A result is NaN; the message says why."""


class ReversedScoreWarning(RankcutWarning):
    """The AUC is clearly under 0.5, so the score or the positive class may be reversed."""


def warn(message: str, category: type[RankcutWarning] = UndefinedWarning) -> None:
    """Warn, pointing at the first caller outside rankcut."""
    if _is_quiet.get():
        return
    package = os.path.dirname(__file__) + os.sep
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_code.co_filename.startswith(package):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


@contextmanager
def quietly() -> Iterator[None]:
    """Give no warnings in this thread, for output that writes each reason beside its figure."""
    token = _is_quiet.set(True)
    try:
        yield
    finally:
        _is_quiet.reset(token)
