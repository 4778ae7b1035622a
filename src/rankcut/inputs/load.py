"""Send a request to the reader for its kind of data."""

import os

from rankcut.errors import InputError, LimitError
from rankcut.inputs.chronology import DATE_ORDERS
from rankcut.inputs.engines.backends import backend_for
from rankcut.inputs.engines.budget import Budget
from rankcut.inputs.file import File
from rankcut.inputs.memory import dataset_of
from rankcut.inputs.request import MAX_MODELS, Dataset, Payoff, Request
from rankcut.inputs.rows import read_rows


def check_request(request: Request) -> None:
    if request.nan_policy not in ("raise", "omit"):
        raise InputError(f'nan_policy must be "raise" or "omit", not {request.nan_policy!r}.')
    if request.payoff is not None and not isinstance(request.payoff, Payoff):
        raise InputError("payoff must be a Payoff, such as rk.Payoff(tp=100, fp=-5).")
    if request.date_order not in (None, *DATE_ORDERS):
        raise InputError(f'date_order must be "dmy", "mdy" or "ymd", not {request.date_order!r}.')
    if len(request.scores) > MAX_MODELS:
        raise LimitError(f"{len(request.scores):,} models are past the limit of {MAX_MODELS}.")


def load(request: Request) -> Dataset:
    check_request(request)
    if isinstance(request.data, str | os.PathLike | File):
        from rankcut.inputs.files.reader import read_file

        return read_file(request)
    if request.data is not None and (backend := backend_for(request.data)):
        from rankcut.inputs.engines.aggregate import read_engine

        return read_engine(request, backend, Budget())
    return dataset_of(read_rows(request))
