import math
import time
from fractions import Fraction
from itertools import combinations, product
from types import SimpleNamespace

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.neighbors import NearestCentroid

import reference

seeds = st.integers(0, 2**32)


def random_table(seed):
    rng = np.random.default_rng(seed)
    return (rng.random((rng.integers(1, 40), rng.integers(1, 7))) < rng.random()).astype(int)


def at_most_d_ones(n, d):
    return [row for row in product((0, 1), repeat=n) if sum(row) <= d]


def trace_by_sweeping(X):
    """Lines in the plane with no solver: cut the points in every order that a direction gives."""
    differences = np.array([a - b for a, b in combinations(X, 2)])
    normals = np.arctan2(*differences.T[::-1]) + np.pi / 2
    angles = np.concatenate([normals - 1e-6, normals + 1e-6])
    found = set()
    for angle in np.concatenate([angles, angles + np.pi]):
        heights = X @ [np.cos(angle), np.sin(angle)]
        found |= {tuple((heights >= cut).tolist()) for cut in [*heights, np.inf]}
    return found


@given(seeds, st.integers(2, 5))
def test_nearest_mean_matches_scikit_learn(seed, classes):
    rng = np.random.default_rng(seed)
    y = 3 * (np.arange(41) % classes) - 1
    X, queries = rng.normal(size=(2, 41, 4)) + y[:, None] / 5
    theirs = NearestCentroid().fit(X, y).predict(queries)
    np.testing.assert_array_equal(reference.nearest_mean_classify(X, y, queries), theirs)


def test_nearest_mean_is_accurate_far_from_the_origin():
    X, queries = 1e9 + np.array([[0.0], [1.0]]), 1e9 + np.array([[0.49], [0.5], [0.51]])
    assert reference.nearest_mean_classify(X, [0, 1], queries).tolist() == [0, 0, 1]


def test_trace_keeps_the_order_of_the_points_and_drops_repeats():
    table = [[0, 1, 1], [0, 0, 1], [1, 1, 1]]
    assert reference.class_trace(table, [2.0, np.int64(0)]) == {(1, 0), (1, 1)}
    assert reference.class_trace(table, []) == {()}
    assert not reference.shatters(table, [0, 0])


@given(seeds)
def test_shattering_dimension_and_growth_match_their_definitions(seed):
    table = random_table(seed)
    columns = range(table.shape[1])
    shattered = set()
    for k in range(len(columns) + 2):
        counts = {
            points: sum(
                (table[:, points] == y).all(axis=1).any() for y in product((0, 1), repeat=k)
            )
            for points in combinations(columns, k)
        }
        full = {points for points, count in counts.items() if count == 2**k}
        assert reference.shattered_subsets(table, k) == full
        assert {points for points in counts if reference.shatters(table, points)} == full
        distinct = len(np.unique(table, axis=0))
        assert reference.growth_function(table, k) == max(counts.values(), default=distinct)
        shattered |= full
    assert reference.vc_dimension(table) == max(map(len, shattered))


@given(seeds)
def test_sauers_inequality_holds_for_any_class(seed):
    table = random_table(seed)
    d = reference.vc_dimension(table)
    for n in range(table.shape[1] + 1):
        growth = reference.growth_function(table, n)
        assert growth <= reference.sauer_bound(n, d)
        assert (growth == 2**n) == (n <= d)


@pytest.mark.parametrize("d", range(5))
def test_sauers_bound_is_reached(d):
    table = at_most_d_ones(7, d)
    assert reference.vc_dimension(table) == d
    for n in range(8):
        assert reference.growth_function(table, n) == reference.sauer_bound(n, d)


@pytest.mark.parametrize(("n", "p"), [(1, 1), (6, 1), (3, 2), (7, 2), (4, 3), (7, 3), (7, 4)])
def test_halfspace_growth_matches_enumeration(n, p):
    X = np.random.default_rng([n, p]).normal(size=(n, p))
    every = {y for y in product((0, 1), repeat=n) if reference.halfspace_realises(X, y)}
    assert reference.halfspace_trace(X) == every
    assert reference.halfspace_growth(n, p) == len(every)
    assert reference.vc_dimension(list(every)) == min(n, p + 1)


@given(seeds, st.integers(2, 5))
def test_halfspace_trace_matches_a_sweep_on_collinear_and_repeated_points(seed, n):
    X = np.random.default_rng(seed).integers(0, 3, (n, 2))
    trace = trace_by_sweeping(X)
    assert reference.halfspace_trace(X * [1e-6, 1e7] + [1, -3]) == trace
    assert reference.halfspaces_shatter(X) == (len(trace) == 2**n)
    assert len(trace) <= reference.halfspace_growth(n, 2)


def test_a_thin_triangle_is_shattered_and_a_rounded_line_is_not():
    thin, line = [[0, 0], [1, 1 + 1e-6], [2, 2]], np.outer([0.1, 0.2, 0.7], [1, 0.3])
    assert [len(reference.halfspace_trace(X)) for X in (thin, line)] == [8, 6]
    assert [reference.halfspaces_shatter(X) for X in (thin, line)] == [True, False]


def test_a_failed_solve_is_not_taken_for_a_no(monkeypatch):
    failure = SimpleNamespace(status=4, x=None, message="numerical difficulties")
    monkeypatch.setattr("reference.capacity.linprog", lambda *args, **kwargs: failure)
    with pytest.raises(reference.NotConverged, match="numerical difficulties"):
        reference.halfspace_realises([[0], [1]], [0, 1])


def test_lines_in_the_plane_refute_the_notes():
    # The notes' equality, which starts at i = 1, gives 7, 14 and 25.
    parabola = np.array([[x, x * x] for x in range(5)])
    assert [len(trace_by_sweeping(parabola[:n])) for n in (3, 4, 5)] == [8, 14, 22]
    assert [reference.halfspace_growth(n, 2) for n in (3, 4, 5)] == [8, 14, 22]
    assert [reference.sauer_bound(n, 3) for n in (3, 4, 5)] == [8, 15, 26]


def test_half_of_the_labellings_of_42_points_in_20_dimensions_are_realised():
    share = {n: Fraction(reference.halfspace_growth(n, 20), 2**n) for n in (21, 22, 41, 42, 43)}
    assert 1 == share[21] > share[22] > share[41] > share[42] == Fraction(1, 2) > share[43]


@given(st.integers(0, 400), st.integers(0, 200))
def test_counts_are_exact_and_their_logs_agree(n, d):
    exact = sum(math.comb(n, i) for i in range(d + 1))
    assert reference.sauer_bound(float(n), np.int64(d)) == exact
    assert reference.log_sauer_bound(n, d) == pytest.approx(math.log(exact), rel=1e-13)
    assert math.log(exact) <= reference.log_growth_bound(n, d) * (1 + 1e-15)
    growth = reference.halfspace_growth(n, d)
    assert growth <= reference.sauer_bound(n, d + 1)
    assert reference.log_halfspace_growth(n, d) == pytest.approx(math.log(growth), rel=1e-13)


def test_a_billion_points_are_instant_and_do_not_overflow():
    n, d = 10**9, 10**4
    began = time.process_time()
    count, log_count = reference.sauer_bound(n, d), reference.log_sauer_bound(n, d)
    assert time.process_time() - began < 1
    assert count - reference.sauer_bound(n, d - 1) == math.comb(n, d)
    with mpmath.workdps(40):
        # Each term is 10^5 times the one before it, so the last ten are all that count.
        top = mpmath.fsum(mpmath.binomial(n, i) for i in range(d - 9, d + 1))
        assert [log_count, math.log(count)] == pytest.approx([float(mpmath.log(top))] * 2, 1e-13)
        closed_form = float(mpmath.log((mpmath.e * n / d) ** d))
    assert reference.log_growth_bound(n, d) == pytest.approx(closed_form, rel=1e-14)


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("nearest_mean_classify", ([[0], [1]], [0, 0.5], [[0]]), "y must hold whole numbers"),
        ("nearest_mean_classify", ([[0], [1]], [0, 1], [[0, 1]]), "queries must have shape"),
        ("class_trace", ([[0, 1]], [2]), "points must be column numbers, below 2"),
        ("class_trace", ([[0, 1]], [-1]), "each of points must be a whole number"),
        ("vc_dimension", ([[-1, 1]],), "table must hold only 0 and 1"),
        ("halfspace_realises", ([[0], [1]], [-1, 1]), "y must hold only 0 and 1"),
        ("halfspace_trace", ([[np.nan]],), "X must not hold NaN"),
        ("sauer_bound", (2.5, 1), "n must be a whole number"),
        ("halfspace_growth", (3, -1), "p must be a whole number"),
        ("log_growth_bound", (3, np.inf), "d must be finite"),
    ],
)
def test_bad_input_is_named(name, arguments, message):
    with pytest.raises(ValueError, match=message):
        getattr(reference, name)(*arguments)
