import datetime as dt
import enum

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from autograder.judge.plain import as_expected
from autograder.judge.rules import at_least, at_most, close_to, exactly, measure, satisfies
from autograder.judge.showing import show
from autograder.wire.values import round_trip
from tests.support.values import TABLE, TABLES

Side = enum.Enum("Side", "left right")
SERIES = pd.Series([1.5, 2.5, np.nan], ["a", "b", "c"], name="mean")
FRAME = pd.DataFrame(
    {"n": [1, 2], "who": ["x", None], "day": pd.to_datetime(["2027-01-04", "2027-02-01"])},
    index=["first", "second"],
)


def flaw(answer, expected, rule=None):
    found = measure(
        rule or close_to(), round_trip(answer), as_expected(round_trip(expected)), ()
    ).flaw
    return found and f"{found.advice} {found.detail}"


@pytest.mark.parametrize("number", range(len(TABLES)))
def test_any_table_is_right_in_any_order_unless_that_counts(number):
    table = TABLES[number]
    assert flaw(table, table, exactly(ordered=True)) is None
    assert flaw(table.iloc[::-1], table) is None
    assert len(table) < 2 or "order" in flaw(table.iloc[::-1], table, close_to(ordered=True))


@given(st.integers(0, 2), st.sampled_from(list(TABLE)), st.permutations(list(TABLE)))
def test_any_wrong_cell_is_found_and_named(row, column, order):
    wrong = TABLE.astype(object)
    wrong.iloc[row, TABLE.columns.get_loc(column)] = "wrong"
    assert flaw(TABLE.astype(object)[order], TABLE) is None
    place = f"At row {show(TABLE.index[row])}, column {column!r} it has 'wrong'"
    assert place in flaw(wrong[order].iloc[::-1], TABLE)


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (SERIES.to_dict(), SERIES),
        (SERIES.to_frame("other"), SERIES),
        (SERIES, SERIES.to_frame()),
        (SERIES.astype("Float64").rename(None).rename_axis("label"), SERIES),
        (SERIES.set_axis(pd.CategoricalIndex(list("abc"))), SERIES),
        ([1, 2], pd.Series([1.0, 2.0])),
        (np.array(["u", "v"]), pd.Series(["u", "v"])),
        (FRAME.assign(day=FRAME.day.dt.date, who=FRAME.who.astype("category")), FRAME),
        (FRAME.assign(day=FRAME.day.dt.as_unit("s"), n=FRAME.n + 1e-12), FRAME),
        (pd.Series([1], [0.3]), pd.Series([1], [0.1 + 0.2])),
        (pd.Series({"name": "x", "mean": 1 + 1e-10}), pd.Series({"name": "x", "mean": 1.0})),
        (pd.Series([2, 1, 3], list("aab")), pd.Series([1, 2, 3], list("aab"))),
        (FRAME.value_counts(["n"]), FRAME.n.value_counts()),
        (FRAME.n.value_counts(), FRAME.value_counts(["n"])),
        (FRAME.pivot(columns="day", values=["n"]), FRAME.pivot(columns="day", values="n")),
        (FRAME.groupby(["n", "day"]).size(), FRAME.groupby(["day", "n"]).size()),
        (pd.DataFrame({"only": ["u", "v"]}), ["u", "v"]),
        (sparse.eye(2), [[1, 0], [0, 1]]),
        (pd.Series(1.0, pd.MultiIndex.from_arrays([range(25_000)] * 2)), np.ones(25_000)),
        (pd.Series([1.0, 1], pd.CategoricalIndex(list(Side))), np.ones(2)),
        (SERIES[:2], np.array([1.5, 2.5])),
        (SERIES[:2][::-1], {"a": 1.5, "b": 2.5}),
        (SERIES.index, ["a", "b", "c"]),
        (SERIES.index, {"c", "b", "a"}),
        (dt.date(2027, 1, 4), pd.Timestamp("2027-01-04")),
        (pd.Timestamp("2027-01-04"), np.datetime64("2027-01-04")),
        (sparse.eye(2), np.eye(2)),
        (np.eye(2), sparse.csr_array(np.eye(2))),
        (sparse.coo_array(([0.5, 0.5, 0], ([0, 0, 5], [0, 0, 5])), (10**6,) * 2), sparse.csr_matrix(([1.0], ([0], [0])), (10**6,) * 2)),
    ],
)  # fmt: skip
def test_the_same_content_in_another_form_passes(answer, expected):
    assert flaw(answer, expected) is None


@pytest.mark.parametrize(
    ("answer", "expected", "words"),
    [
        (SERIES.set_axis(list("bac")), SERIES, "At row 'a' it has 2.5; expected 1.5"),
        (SERIES.to_numpy(), SERIES, "expected a Series, with its labels"),
        (SERIES.dropna(), SERIES, "It has 2 rows; expected 3. It lacks 'c'"),
        (SERIES.fillna(0), SERIES, "At row 'c' it has 0.0; expected nan"),
        (SERIES * np.nan, SERIES, "lacks a value that it should have. At row 'a'"),
        (SERIES * np.inf, SERIES, "infinity"),
        (SERIES.iloc[[0, 0, 1]], SERIES, "It has 'a' in excess"),
        (FRAME.rename(columns={"n": "N"}), FRAME, "column labels. It lacks 'n'. It has 'N'"),
        (FRAME.assign(day=FRAME.day.astype(str)), FRAME, "column 'day' it has '2027-01-04'"),
        (FRAME.assign(n=["1", "2"]), FRAME, "column 'n' it has '1'"),
        (FRAME.assign(day=FRAME.day.dt.tz_localize("UTC")), FRAME, "column 'day'"),
        (FRAME.assign(who=["x", "nan"]), FRAME, "At row 'second', column 'who'"),
        (FRAME[["n"]], FRAME.groupby("day").agg({"n": ["min", "max"]}), "column labels"),
        (FRAME.T, FRAME, "column labels"),
        ({"t": FRAME.assign(n=0)}, {"t": FRAME}, "At ['t'], row 'first', column 'n'"),
        ("2027-01-04", dt.date(2027, 1, 4), "of type str; expected a date"),
        (sparse.eye(2) * 2, sparse.csr_array(np.eye(2)), "At [0, 0] it has 2.0"),
        (sparse.eye(2) * np.nan, sparse.csr_array(np.eye(2)), "NaN"),
    ],
)
def test_what_differs_fails_and_says_where(answer, expected, words):
    assert words in flaw(answer, expected)


def test_ties_are_free_only_if_the_order_is_by_a_column():
    table = pd.DataFrame({"n": [3, 2, 2], "other": [1, 2, 3]}, list("abc"))
    for expected, by in ((table, "n"), (table.n, "values")):
        assert flaw(expected.iloc[[0, 2, 1]], expected, exactly(ordered=by)) is None
        assert "wrong order" in flaw(expected.iloc[[1, 0, 2]], expected, exactly(ordered=by))
        assert "wrong order" in flaw(expected.iloc[[0, 2, 1]], expected, exactly(ordered=True))


def test_without_labels_a_wrong_cell_is_named_by_the_students_own_row():
    table = pd.DataFrame({"who": list("abc"), "id": [1, 2, 3]})
    answer = table.assign(who=list("zbc")).set_axis([70, 80, 90])[::-1]
    assert "At row 70, column 'who' it has 'z'" in flaw(answer, table, close_to(index=False))


def test_large_integers_in_a_column_are_exact():
    for kind, large in (
        (pd.Series, 2**60),
        (pd.Series, 2**63),
        (pd.Series, 10**20),
        (np.array, 2**60),
    ):
        assert flaw(kind([large]), kind([large + 1]), exactly())
        assert flaw(kind([large + 1]), kind([large + 1]), exactly()) is None
    times = pd.Series([1700000001, 1700000000])
    assert flaw(times[::-1], times, exactly(index=False)) is None
    assert "wrong order" in flaw(times[::-1], times, exactly(ordered="values"))


@given(st.integers(0, 99), st.integers(1, 3))
def test_rows_are_paired_even_if_rounding_reorders_a_column(seed, width):
    table = pd.DataFrame(np.random.default_rng(seed).normal(size=(200, width)))
    answer = table.sample(frac=1, random_state=seed).round(2)
    assert flaw(answer, table, close_to(1e-2, index=False)) is None


def test_what_a_metric_cannot_score_is_wrong_and_not_our_fault():
    def hits(answer, expected):
        return int(str(answer[0]).removesuffix(".0"))

    assert "cannot be computed" in flaw([0.3], np.array([1]), at_least(hits, 1))


@given(
    st.lists(
        st.tuples(st.sampled_from("ab"), st.sampled_from([0.1, 0.7]), st.integers(0, 3)), min_size=1
    ),
    st.randoms(),
)
def test_without_labels_rows_are_paired_by_what_they_hold_despite_rounding(rows, random):
    table, rule = pd.DataFrame(rows), close_to(1e-4, index=False)
    answer = table.sample(frac=1, random_state=random.randrange(99)).set_axis([7] * len(rows))
    answer[1] += [random.uniform(-1e-5, 1e-5) for _ in rows]
    assert flaw(answer, table, rule) is None
    answer.iloc[0, 2] += 1
    assert flaw(answer, table, rule)
    assert "number of rows" in flaw(answer[1:], table, rule)


def test_advice_holds_no_label_or_key_since_those_may_come_from_a_hidden_input():
    secret = pd.Series({"secret": 1.0})
    for answer, expected in [
        (secret[:0], secret),
        (secret * 2, secret),
        ({"secret": "x"}, {"secret": 1}),
    ]:
        assert "secret" not in measure(close_to(), answer, expected, ()).flaw.advice


def test_a_check_gets_the_table_lined_up_or_with_any_rows():
    def is_same(answer, expected):
        yield not answer.n.equals(expected.n), "Differs."

    def is_short(answer, expected):
        yield len(answer.n) > 1, "Too long."

    assert flaw(FRAME.astype(object).iloc[::-1, ::-1], FRAME, satisfies(is_same)) is None
    assert flaw(FRAME[1:], FRAME[:1], satisfies(is_short, any_shape=True)) is None
    assert "column labels" in flaw(FRAME[["who"]], FRAME[:1], satisfies(is_short, any_shape=True))


def test_a_bound_is_met_at_the_bound_and_labels_are_compared_one_by_one():
    def share(answer, expected):
        return np.mean(answer == expected)

    answer, labels = ["a"] * 19 + ["b"], ["a"] * 20
    assert flaw(answer, labels, at_least(share, 0.95)) is None
    assert "Its share is below 0.951" in flaw(answer, labels, at_least(share, 0.951))
    assert flaw(answer, labels, at_most(share, 0.95)) is None
    assert "above 0" in flaw(answer, labels, at_most(share, 0))
    assert flaw(1.0, 1.0, at_most(lambda *pair: np.nan, 1))


@pytest.mark.parametrize(
    "bounds", [{}, {0.9: 2}, {0.9: 1, 0.95: 0.5}, {0.9: 0.5}, {0.5: 0, 0.9: 1}]
)
def test_shares_must_grow_to_one(bounds):
    with pytest.raises(ValueError, match="share of the points"):
        at_least(max, bounds)
