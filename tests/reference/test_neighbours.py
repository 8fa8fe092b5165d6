import itertools

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import pairwise_distances
from sklearn.model_selection import GridSearchCV, LeaveOneOut
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor, NearestNeighbors

import reference
from autograder.authoring.checks import load_checks
from autograder.course.build.scaffolding import SHIPPED
from autograder.judge.rules import measure

seeds = st.integers(0, 2**32)
counts = st.integers(1, 20)


def problem(seed, n=20, m=12, p=3):
    rng = np.random.default_rng(seed)
    return rng.normal(2, 1, (n, p)), rng.integers(0, 3, n), rng.normal(2, 1, (m, p))


@given(seeds, counts)
def test_neighbours_and_predictions_match_scikit_learn(seed, k):
    X, y, queries = problem(seed)
    distances = reference.euclidean_distances(queries, X)
    np.testing.assert_allclose(distances, pairwise_distances(queries, X))
    nearest = NearestNeighbors(n_neighbors=k).fit(X).kneighbors(queries)[1]
    np.testing.assert_array_equal(reference.nearest_neighbours(X, queries, k), nearest)
    means = KNeighborsRegressor(k).fit(X, y).predict(queries)
    np.testing.assert_allclose(reference.knn_regress(X, y, queries, k), means)
    labels = KNeighborsClassifier(k).fit(X, y).predict(queries)
    np.testing.assert_array_equal(reference.knn_classify(X, y, queries, k), labels)


@pytest.mark.parametrize("origin", [0, 1e6, 1e8])
def test_a_search_of_several_blocks_is_exact_wherever_the_origin_is(origin):
    X, _, queries = problem(0, n=1000, m=600)
    X, queries = X + origin, queries + origin
    expected = np.linalg.norm(queries[:, None] - X, axis=2).argsort(axis=1)[:, :5]
    np.testing.assert_array_equal(reference.nearest_neighbours(X, queries, 5), expected)


def test_nearby_rows_far_from_the_origin_keep_their_distance():
    assert reference.euclidean_distances([[1e9, 1e9]], [[1e9 + 3, 1e9 + 4]]) == 5


@given(seeds)
def test_one_neighbour_memorises_and_all_of_them_give_the_mean(seed):
    X, y, queries = problem(seed)
    np.testing.assert_array_equal(reference.knn_classify(X, y, X, 1), y)
    np.testing.assert_allclose(reference.knn_regress(X, y, queries, len(X)), y.mean())


@given(seeds, counts)
def test_moving_turning_and_scaling_the_space_changes_no_neighbour(seed, k):
    X, _, queries = problem(seed)
    turn = 3 * np.linalg.qr(X[:3])[0]
    moved = reference.nearest_neighbours(X @ turn + 5, queries @ turn + 5, k)
    np.testing.assert_array_equal(moved, reference.nearest_neighbours(X, queries, k))


@given(seeds, st.integers(1, 7))
def test_the_assignment_accepts_exactly_the_labels_that_win_under_some_tie_break(seed, k):
    rng = np.random.default_rng(seed)
    X, y, query = rng.integers(-1, 2, (8, 2)), rng.integers(0, 4, 8), rng.integers(-1, 2, (1, 2))
    squares = ((X - query) ** 2).sum(axis=1)
    least = np.sort(squares)[:k]
    subsets = map(list, itertools.combinations(range(8), k))
    voters = [rows for rows in subsets if squares[rows].sum() == least.sum()]
    tallies = [np.bincount(y[rows]) for rows in [*voters, squares <= least[-1]]]
    winners = {label for tally in tallies for label in np.flatnonzero(tally == tally.max())}

    exercises = load_checks(SHIPPED / "neighbours", "seed").exercises
    [rule] = [exercise.rule for exercise in exercises if exercise.name == "knn_classify"]
    expected = reference.knn_classify(X, y, query, k)
    assert expected[0] in winners
    for label in [-1, 0, 0.5, 1, 2, 3, 4, 1e300]:
        flaw = measure(rule, [label], expected, (X, y, query, k)).flaw
        assert (flaw is None) == (label in winners)


@pytest.mark.parametrize("seed", range(3))
def test_leave_one_out_matches_a_grid_search(seed):
    X, y, _ = problem(seed, n=14)
    ks = [4, 1, 13, 7]
    search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": ks}, cv=LeaveOneOut()).fit(X, y)
    risks = 1 - search.cv_results_["mean_test_score"]
    np.testing.assert_allclose(reference.leave_one_out_risks(X, y, ks), risks)
    assert reference.choose_k(X, y, ks) == search.best_params_["n_neighbors"]


@pytest.mark.parametrize("copies", [2, 5])
def test_an_example_never_votes_for_itself_among_repeated_rows(copies):
    X = np.repeat([[0.0], [1.0], [3.0]], copies, axis=0)
    assert reference.leave_one_out_risks(X, np.arange(len(X)), [1]) == 1


@pytest.mark.parametrize(("p", "r", "eps"), [(1, 0.5, 0.3), (2, 0.25, 0.1), (10, 0.1, 0.05)])
def test_volumes_match_a_simulation(p, r, eps):
    reach = np.abs(np.random.default_rng(p).uniform(-1, 1, (100_000, p))).max(axis=1)
    assert np.mean(reach < reference.cube_edge(r, p) / 2) == pytest.approx(r, abs=0.006)
    assert np.mean(reach > 1 - eps) == pytest.approx(reference.boundary_mass(eps, p), abs=0.006)


def test_the_edge_of_the_notes_holds_too_little():
    edge_of_the_notes = 0.25 ** (1 / 2)
    assert reference.cube_edge(0.25, 2) == 1
    assert reference.cube_edge(0.0625, 2) == edge_of_the_notes


@given(st.floats(1e-6, 1), st.integers(1, 1000))
def test_a_central_cube_and_the_shell_around_it_fill_the_space(r, p):
    shell = 1 - reference.cube_edge(r, p) / 2
    assert r + reference.boundary_mass(shell, p) == pytest.approx(1)


@pytest.mark.parametrize("eps", [0, 1e-18, 1e-9, 0.3, 1])
def test_the_boundary_mass_keeps_its_digits(eps):
    with mpmath.workdps(60):
        exact = float(1 - (1 - mpmath.mpf(eps)) ** 50)
    assert reference.boundary_mass(eps, 50) == pytest.approx(exact, rel=1e-14, abs=0)


def test_grid_counts_are_exact():
    cells = list(itertools.product(range(3), repeat=4))
    assert reference.examples_to_fill_grid(3, 4, 5) == 5 * len(cells)
    assert reference.examples_to_fill_grid(np.int64(10), np.int64(30), 7) == int("7" + "0" * 30)


def test_helpers_take_what_a_student_may_pass():
    X, y = [[0, 0], [1, 0], [5, 5]], [2.0, 2.0, 0.0]
    assert reference.knn_classify(X, y, queries=[5, 4], k=3.0).tolist() == [2]
    assert reference.nearest_neighbours(X, [[5, 4]], np.int32(2)).tolist() == [[2, 1]]
    assert reference.leave_one_out_risks(X, y, 1).tolist() == [1 / 3]


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (reference.euclidean_distances, ([[1, 2]], [[1]]), r"B must have shape \(any, 2\)"),
        (reference.knn_regress, ([[1]], [1], [[np.nan]], 1), "queries must not hold NaN"),
        (reference.knn_regress, ([[1], [2]], [1, 2], [[0]], 3), "from 1 to 2, not 3"),
        (reference.knn_regress, ([[1], [2]], [1, 2], [[0]], 1.5), "k must be a whole number"),
        (reference.knn_classify, ([[1]], [0.5], [[0]], 1), "whole-number labels"),
        (reference.leave_one_out_risks, ([[1], [2]], [0, 1], [2]), "from 1 to 1, not 2"),
        (reference.choose_k, ([[1], [2]], [0, 1], []), "ks must not be empty"),
        (reference.cube_edge, (1.5, 2), "r must be from 0 to 1"),
        (reference.boundary_mass, (0.1, 0), "p must be a whole number of at least 1"),
    ],
)
def test_bad_input_is_named(function, arguments, message):
    with pytest.raises(ValueError, match=message):
        function(*arguments)
