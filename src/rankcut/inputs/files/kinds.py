"""Tell a file's format by its first bytes or, for text, its name."""

import re
from enum import StrEnum
from pathlib import Path

from rankcut.errors import InputError
from rankcut.inputs.files.paths import first_bytes


class Kind(StrEnum):
    PARQUET = "Parquet"
    FEATHER = "Feather"
    ORC = "ORC"
    STATA = "Stata"
    SAS = "SAS"
    WORKBOOK = "a workbook"
    JSON = "JSON"
    DELIMITED = "CSV"


SAS_TRANSPORT = b"HEADER RECORD*******LIBRARY"
ARROW_STREAM = b"\xff\xff\xff\xff"
_STARTS = {
    rb"PAR1": Kind.PARQUET,
    rb"ARROW1\0|FEA1.*\0|" + ARROW_STREAM: Kind.FEATHER,
    rb"ORC[\0-\x08\x0b-\x1f\x80-\xff]|ORC.*\0": Kind.ORC,
    rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01": Kind.STATA,
    rb"\0{12}\xc2\xea\x81\x60|" + re.escape(SAS_TRANSPORT): Kind.SAS,
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": Kind.WORKBOOK,
}
_SAVE_AGAIN = "Save the table as CSV or Parquet."
_NOT_READ = {
    rb"\$FL[23]": ("an SPSS file", "Load it with pandas.read_spss, or save it as CSV."),
    rb"SQLite format 3\0": ("an SQLite database", "Load a table with pandas.read_sql."),
    rb".{8}DUCK.*\0": ("a DuckDB database", "Pass duckdb.connect(path).table(name) as data=."),
    rb"HEADER RECORD\*{7}LIBV8|\*\*COMPRESSED\*\*": ("a SAS XPORT 8 or CPORT file", _SAVE_AGAIN),
    rb"RD[ABX][23]\n|X\n\0\0\0": ("an R data file", _SAVE_AGAIN),
    rb"Obj\x01": ("an Avro file", _SAVE_AGAIN),
    rb"\x89HDF": ("an HDF5 file", _SAVE_AGAIN),
    rb"\x93NUMPY": ("a NumPy array", "Load it with numpy.load and pass its columns."),
    rb"\x80[\x02-\x05]": ("a Python pickle", _SAVE_AGAIN),
    rb"%PDF-": ("a PDF document", _SAVE_AGAIN),
}
_PACKED = re.compile(r"\.(gz|gzip|bz2|xz|zstd?|zip)$", re.IGNORECASE)
_SUFFIXES = {
    **dict.fromkeys((".parquet", ".pq"), Kind.PARQUET),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), Kind.JSON),
    **dict.fromkeys((".csv", ".tsv"), Kind.DELIMITED),
}


def binary_kind(path: Path) -> Kind | None:
    """The format that the first bytes show. None is left for text."""
    start = first_bytes(path)
    for pattern, (name, way_out) in _NOT_READ.items():
        if re.match(pattern, start, re.DOTALL):
            raise InputError(f"The file is {name}, which rankcut does not read. {way_out}")
    if kind := next((k for p, k in _STARTS.items() if re.match(p, start, re.DOTALL)), None):
        return kind
    return Kind.PARQUET if _SUFFIXES.get(path.suffix.lower()) is Kind.PARQUET else None


def text_kind(path: Path, name: str) -> Kind:
    """The last suffix before any compression decides, so v.json.csv is CSV."""
    suffix = Path(_PACKED.sub("", name)).suffix.lower()
    if (kind := _SUFFIXES.get(suffix)) and kind is not Kind.PARQUET:
        return kind
    opens_as_json = first_bytes(path).lstrip(b"\xef\xbb\xbf \t\r\n[").startswith(b"{")
    return Kind.JSON if opens_as_json else Kind.DELIMITED
