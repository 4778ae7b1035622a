"""Files of scores."""

import sys
import tempfile
from pathlib import Path

from rankcut.errors import InputError
from rankcut.inputs.columns import Categories, missing_column
from rankcut.inputs.memory import dataset_of
from rankcut.inputs.request import Dataset, File, Request
from rankcut.inputs.rows import read_rows


def input_paths(file: File) -> list[Path]:
    """The files on disk that ``file`` reads."""
    return [] if str(file.path) == "-" else [Path(file.path)]


def read_file(request: Request) -> Dataset:
    import duckdb
    import numpy as np

    file = request.data if isinstance(request.data, File) else File(request.data)
    path = str(file.path)
    with tempfile.NamedTemporaryFile() as copy:
        if path == "-":
            copy.write(sys.stdin.buffer.read())
            copy.flush()
            path = copy.name
        if not Path(path).is_file():
            raise InputError(f"There is no file {path!r}.")
        table = duckdb.read_parquet(path) if path.endswith(".parquet") else duckdb.read_csv(path)
        data = table.fetchnumpy()
    for name, values in data.items():
        if values.dtype == object:
            seen, codes = np.unique(values, return_inverse=True)
            data[name] = Categories(codes, seen.tolist())
    if request.label not in data:
        raise missing_column(request.label, list(data))
    positive = request.pos_label
    if isinstance(positive, str) and not isinstance(data[request.label], Categories):
        positive = float(positive)
    return dataset_of(read_rows(request._replace(data=data, pos_label=positive)))
