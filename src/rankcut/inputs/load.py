"""Send a request to the reader for its kind of data."""

import os

from rankcut.inputs.engines.backends import backend_for
from rankcut.inputs.engines.budget import Budget
from rankcut.inputs.file import File
from rankcut.inputs.memory import dataset_of
from rankcut.inputs.request import Dataset, Request
from rankcut.inputs.rows import read_rows


def load(request: Request) -> Dataset:
    if isinstance(request.data, str | os.PathLike | File):
        from rankcut.inputs.files.reader import read_file

        return read_file(request)
    if request.data is not None and (backend := backend_for(request.data)):
        from rankcut.inputs.engines.aggregate import read_engine

        return read_engine(request, backend, Budget())
    return dataset_of(read_rows(request))
