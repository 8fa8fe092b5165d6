import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from autograder.judge.rules import close_to, exactly, measure, minimises
from autograder.wire.values import Opaque

VECTOR = np.array([1.0, 2.0, 3.0])
junk = st.recursive(
    st.none()
    | st.floats()
    | st.integers(-(10**400), 10**400)
    | st.text(max_size=3)
    | st.just(Opaque("x"))
    | st.sampled_from(
        [np.empty((0, 3)), np.array([1j, 2, 3]), np.array(2.0), np.ones((3, 3)), len]
    ),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.lists(inner, max_size=3).map(tuple)
        | st.dictionaries(st.just("a"), inner)
        | st.frozensets(st.integers(), max_size=2)
    ),
    max_leaves=6,
)


def advice(rule, answer, expected, *args):
    flaw = measure(rule, answer, expected, args).flaw
    return flaw and flaw.advice


@pytest.mark.parametrize(
    ("answer", "diagnosis"),
    [
        (None, "returned None"),
        ("123", "not of the kind"),
        ([[1, 2], [3]], "different lengths"),
        ([math.nan, 2], "wrong shape"),
        (2.0, "wrong shape"),
        ([math.nan, 2, 3], "NaN"),
        ([math.inf, 2, 3], "NaN or an infinity"),
        (VECTOR + 1j, "complex"),
        (VECTOR + 1e-7, "not the expected"),
    ],
)
def test_the_diagnosis_comes_in_order(answer, diagnosis):
    assert diagnosis in advice(close_to(), answer, VECTOR)


def test_a_column_is_a_vector_but_a_transposed_matrix_is_not_the_matrix():
    assert advice(close_to(), VECTOR[:, None], VECTOR) is None
    assert advice(close_to(), VECTOR + 0j, VECTOR) is None
    assert advice(close_to(), VECTOR[None, :], VECTOR[:, None])


def test_large_integers_are_compared_exactly():
    assert advice(exactly(), 8.0, 8) is None
    assert advice(exactly(), 2**60 + 1, 2**60 + 1) is None
    assert advice(exactly(), float(2**60 + 1), 2**60 + 1)
    assert advice(exactly(), [2**60 + 1], 2**60 + 1) is None
    assert advice(exactly(), [(1, 0), [0, 1]], frozenset({(0, 1), (1, 0)})) is None


def test_tiny_values_and_infinities():
    assert advice(close_to(floor=0), 0.0, 1e-30)
    assert advice(close_to(), -math.inf, -math.inf) is None
    assert advice(close_to(), 1.0, -math.inf)
    assert advice(close_to(), math.inf, -math.inf)


def test_nearly_optimal_is_told_apart_from_wrong():
    rule = minimises(lambda centre, x: 1 + (x - centre) ** 2, gap=1e-4)
    assert advice(rule, 5.009, 5.0, 5) is None
    assert "not converged" in advice(rule, 5.02, 5.0, 5)
    assert "does not minimise" in advice(rule, 6, 5.0, 5)
    assert advice(rule, 1e200, 5.0, 5)


@given(
    junk,
    st.sampled_from(
        [0.123, 123457, VECTOR / 7, (VECTOR / 7, 0.5), frozenset({(7, 7)}), {"a": 0.123}]
    ),
)
def test_junk_fails_and_never_breaks_the_rule(answer, expected):
    assert advice(close_to(), answer, expected)
    assert advice(exactly(), answer, expected)
