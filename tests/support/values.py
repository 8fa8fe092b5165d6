"""A value of every kind that the wire carries."""

import datetime as dt
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
from scipy import sparse

TABLE = pd.DataFrame(
    {
        "count": [1, 2, 3],
        "text": ["x", None, "z"],
        "grade": pd.Categorical(["low", "high", None], ["low", "high", "unused"], ordered=True),
        "day": pd.to_datetime(["2020-01-01", None, "2021-06-30"]),
        "zoned": pd.date_range("2020-03-28", periods=3, tz="Europe/Paris"),
        "offset": pd.date_range("2020", periods=3, tz=dt.timezone(dt.timedelta(hours=-5))),
        "whole": pd.array([1, None, 3], "Int32"),
        "truth": pd.array([True, None, False]),
        "narrow": np.float32([1.5, np.nan, 2]),
        "mixed": [[1], {"a": 1}, None],
        "month": pd.period_range("2020", periods=3, freq="M"),
        "band": pd.cut([1, 2, 3], 2),
        "wait": pd.to_timedelta([1, 2, 3], "D"),
        "name": pd.array(["a", None, "b"], "string"),
    },
    index=pd.bdate_range("2020-01-03", periods=3, name="when"),
)
TABLES = [
    TABLE,
    TABLE.T,
    TABLE.iloc[:0],
    TABLE[[]],
    TABLE.set_index(["count", "grade"]),
    TABLE.pivot_table("count", "text", "band", ["sum", "max"], observed=False),
    TABLE.reset_index()["narrow"],
    TABLE["text"].value_counts(dropna=False),
    *(TABLE[[name]].reset_index(drop=True) for name in TABLE),
    *(TABLE.set_index(name)["narrow"] for name in ("month", "band", "zoned", "wait", "whole")),
]
MATRICES = [
    kind(np.float32([[0, 1, 0], [2, 0, 3]]))
    for kind in (sparse.csr_matrix, sparse.csc_array, sparse.coo_array)
]
SINGLES = [
    pd.Timestamp("2020-01-01 00:00:00.000000001", tz="UTC"),
    pd.Timedelta("1D"),
    pd.Period("2020Q1"),
    pd.Interval(1, 2.5),
    dt.date(2027, 1, 4),
    dt.time(12, 30),
    dt.timedelta(1, 2, 3),
    dt.datetime(2020, 10, 25, 2, 30, tzinfo=ZoneInfo("Europe/Paris"), fold=1),
    {1, "a"},
    b"\0\xff",
    1.5j,
    np.float32(0.1),
    np.uint8(200),
    np.datetime64("2020-01-01"),
    np.timedelta64(3, "h"),
]
ARRAYS = [
    np.array(["a", "größe"]),
    np.array(["2020-01-01", "NaT"], "M8[D]"),
    np.array(["a", None, 1.5] * 40, object),
    np.array([[1, "a"], [(2,), None]], object),
    np.array([True, False]),
    np.float16([[1, 2]]),
]
