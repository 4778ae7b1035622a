"""The reference data that sits beside the checkout; tests that need it skip without it."""

import json
from pathlib import Path

import pandas as pd
import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


def shared_path(name):
    if not (SHARED / name).exists():
        pytest.skip(f"needs ../shared/{name}")
    return SHARED / name


def reference_frame(name):
    """A reference CSV, with every number parsed as Python parses it."""
    frame = pd.read_csv(shared_path(f"reference/{name}.csv"), dtype=str)
    for column in frame:
        if frame[column].str.fullmatch(r"[-+.\de]+").all():
            frame[column] = frame[column].map(float).astype(float)
    return frame


def edge_case(name):
    """The input and the expected answers of one edge case."""
    cases = json.loads(shared_path("edge-cases.json").read_text())
    return next((case["input"], case["expected"]) for case in cases if case["id"] == name)
