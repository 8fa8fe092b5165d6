import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reference


def raw(**columns):
    n = len(next(iter(columns.values())))
    tidy = {"patient": ["P1"] * n, "sampled": ["03/04/2025"] * n, "diagnosis": ["b"] * n}
    return pd.DataFrame(tidy | columns)


def test_the_day_comes_first():
    assert reference.parse_records(raw(a=["1"]))["sampled"][0] == pd.Timestamp(2025, 4, 3)


def test_only_the_scale_is_a_measurement():
    parsed = reference.parse_records(raw(a=["1", "10", "0", "11", "?", None]))
    np.testing.assert_array_equal(parsed["a"], [1, 10, *[np.nan] * 4])


@pytest.mark.parametrize(
    ("words", "codes"),
    [([" B", "Malignant ", "m", "borderline", None], [0, 1, 1, -1, -1]), ([np.nan], [-1])],
)
def test_a_diagnosis_is_one_of_two_categories(words, codes):
    column = reference.parse_records(raw(diagnosis=words))["diagnosis"]
    assert list(column.cat.categories) == ["benign", "malignant"]
    assert list(column.cat.codes) == codes


def test_the_export_is_left_alone():
    export = raw(a=["?"])
    reference.parse_records(export)
    pd.testing.assert_frame_equal(export, raw(a=["?"]))


@given(st.integers(0, 2**32))
def test_the_latest_records_are_those_that_idxmax_finds(seed):
    rng = np.random.default_rng(seed)
    records = pd.DataFrame(
        {
            "patient": rng.choice(list("abcdefgh"), 30),
            "sampled": pd.to_datetime(rng.permutation(30), unit="D"),
            "measurement": rng.choice([1, 2, np.nan], 30),
            "diagnosis": rng.choice(["benign", "malignant", None], 30),
        }
    )
    rows = records[records["diagnosis"].notna()].groupby("patient")["sampled"].idxmax()
    latest = reference.latest_records(pd.concat([records, records]))
    pd.testing.assert_frame_equal(latest, records.loc[rows].set_index("patient"))


@pytest.mark.parametrize("function", [reference.parse_records, reference.latest_records])
def test_a_missing_column_is_named(function):
    with pytest.raises(ValueError, match="sampled"):
        function(raw(a=["1"]).drop(columns="sampled"))
