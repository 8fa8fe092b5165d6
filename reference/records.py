"""From a laboratory's export, which is all text, to a table with one row for each patient."""

from __future__ import annotations

import pandas as pd

__all__ = ["latest_records", "parse_records"]

_NOT_MEASUREMENTS = ["patient", "sampled", "diagnosis"]
_DIAGNOSES = {"b": "benign", "benign": "benign", "m": "malignant", "malignant": "malignant"}


def parse_records(raw: pd.DataFrame) -> pd.DataFrame:
    """The same rows and columns, with dates, categories and numbers in place of text.

    `sampled` is day/month/year. A diagnosis that is neither benign nor malignant is missing. Each
    other column but `patient` holds measurements, which are missing if they are outside 1 to 10.
    """
    _require_columns(raw)
    records = raw.copy()
    records["sampled"] = pd.to_datetime(raw["sampled"], format="%d/%m/%Y")
    words = raw["diagnosis"].astype("string").str.strip().str.lower()
    records["diagnosis"] = pd.Categorical(words.map(_DIAGNOSES), ["benign", "malignant"])
    for name in raw.columns.drop(_NOT_MEASUREMENTS):
        measurements = pd.to_numeric(raw[name], errors="coerce").astype(float)
        records[name] = measurements.where(measurements.between(1, 10))
    return records


def latest_records(records: pd.DataFrame) -> pd.DataFrame:
    """Each patient's most recent record that has a diagnosis, indexed by patient."""
    _require_columns(records)
    diagnosed = records.dropna(subset="diagnosis").sort_values("sampled", kind="stable")
    return diagnosed.drop_duplicates("patient", keep="last").set_index("patient").sort_index()


def _require_columns(table: pd.DataFrame) -> None:
    if missing := [name for name in _NOT_MEASUREMENTS if name not in table]:
        raise ValueError(f"the table must have the column {missing[0]}")
