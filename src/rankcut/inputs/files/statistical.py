"""Stata and SAS files, which pandas reads."""

from pathlib import Path
from typing import Any

import pandas as pd

from rankcut.errors import InputError
from rankcut.inputs.files.kinds import SAS_TRANSPORT, Kind
from rankcut.inputs.files.paths import first_bytes
from rankcut.inputs.files.session import Session
from rankcut.inputs.files.streams import wrong_encoding
from rankcut.inputs.files.table import Columns, Declared, FileTable, positions_in

_TRANSPORT_ZERO = 16.0**-65  # what pandas makes of a zero in a SAS transport file


def statistical_table(
    kind: Kind, path: Path, encoding: str | None, columns: Columns, session: Session
) -> FileTable:
    """Coded values stay codes, and every kind of missing value is null."""
    try:
        frame = _stata(path) if kind is Kind.STATA else _sas(path, encoding)
    except UnicodeError as error:
        raise wrong_encoding(encoding or "correctly encoded") from error
    except Exception as error:  # pandas fails in many ways on a damaged file
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"The {kind} file cannot be read ({cause}). Save it again.") from error
    positions = positions_in(list(frame.columns), columns)
    picked = {role: frame.iloc[:, at] for role, at in positions.items()}
    declared = {
        role: Declared(value_labels=_value_labels(path, values))
        for role, values in picked.items()
        if kind is Kind.STATA and (role == "label" or columns[role].is_segment)
    }
    values = {role: _with_nulls(one) for role, one in picked.items()}
    session.run(lambda: session.connection.register("loaded", pd.DataFrame(values)), "Reading")
    return FileTable("FROM loaded", lambda index: f"row {index + 1:,}", declared=declared)


def _stata(path: Path) -> Any:
    return pd.read_stata(path, convert_categoricals=False, compression=None)


def _sas(path: Path, encoding: str | None) -> Any:
    if not first_bytes(path).startswith(SAS_TRANSPORT):
        return pd.read_sas(path, format="sas7bdat", encoding=encoding or "infer", compression=None)
    frame = pd.read_sas(path, format="xport", encoding=encoding or "utf-8", compression=None)
    for name in frame.select_dtypes("number"):
        frame[name] = frame[name].mask(frame[name].abs() == _TRANSPORT_ZERO, 0.0)
    return frame


def _with_nulls(values: Any) -> Any:
    """Text as plain objects, which every version of DuckDB takes."""
    if values.dtype.kind != "O":
        return values
    return values.astype(object).where(values.notna(), None)


def _value_labels(path: Path, codes: Any) -> dict[Any, str]:
    """The words for a Stata column's codes. pandas tells them only by applying them."""
    if codes.dtype.kind not in "iuf":
        return {}
    try:
        words = pd.read_stata(path, columns=[codes.name], compression=None)[codes.name]
    except ValueError:  # two codes share a word, which then names neither
        return {}
    first = codes.dropna().drop_duplicates()
    pairs = zip(first.tolist(), words[first.index].tolist(), strict=True)
    return {code: word for code, word in pairs if isinstance(word, str)}
