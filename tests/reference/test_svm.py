import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize
from sklearn.linear_model import Perceptron
from sklearn.svm import SVC

import reference
from reference import _quadratic

seeds = st.integers(0, 2**32)
costs = st.floats(-2, 2).map(lambda power: 10**power)


def overlapping(seed, n=30, p=3):
    rng = np.random.default_rng(seed)
    y = np.where(np.arange(n) < 0.3 * n, 1.0, -1.0)
    return rng.normal(2, 1, (n, p)) + np.outer(y, rng.normal(0, 0.6, p)), y


def separable(seed, n=20, p=3):
    X, y = overlapping(seed, n, p)
    X[:, 0] = 2 + y * (0.1 + np.abs(X[:, 0] - 2))
    return X, y


def line(*xs):
    X = np.array(xs, dtype=float)[:, None]
    return X, X @ X.T


@given(seeds, st.integers(1, 8))
def test_perceptron_matches_scikit_learn(seed, epochs):
    X, y = overlapping(seed)
    model = Perceptron(shuffle=False, tol=None, max_iter=epochs).fit(X, y)
    w, b = reference.fit_perceptron(X, y, epochs)
    np.testing.assert_allclose([*w, b], [*model.coef_[0], *model.intercept_], atol=1e-10)


@given(seeds)
def test_no_separator_has_a_wider_margin_than_the_svm(seed):
    X, y = separable(seed)
    w, b = reference.fit_hard_margin_primal(X, y)
    widest = reference.geometric_margin(X, y, w, b)
    assert widest == pytest.approx(1 / np.linalg.norm(w))
    for rival in reference.fit_perceptron(X, y, 10**5), reference.separate_by_lp(X, y)[:2]:
        margin = reference.geometric_margin(X, y, *rival)
        assert 0 < margin <= widest + 1e-9
        canonical = reference.canonical_form(X, y, *rival)
        assert reference.geometric_margin(X, y, *canonical) == pytest.approx(margin)
        assert np.linalg.norm(canonical[0]) == pytest.approx(1 / margin)


@given(seeds)
def test_lp_margin_is_half_the_l1_distance_between_the_hulls(seed):
    X, y = separable(seed)
    n, p = X.shape
    constraints = np.block(
        [[X.T * y, np.eye(p), -np.eye(p)], [np.array([y > 0, y < 0]), np.zeros((2, 2 * p))]]
    )
    cost = np.append(np.zeros(n), np.ones(2 * p))
    distance = optimize.linprog(cost, A_eq=constraints, b_eq=[0] * p + [1, 1]).fun
    w, b, delta = reference.separate_by_lp(X, y)
    assert [delta, np.min(y * (X @ w + b)), np.abs(w).max()] == pytest.approx(
        [distance / 2] * 2 + [1]
    )


@given(seeds)
def test_hard_margin_has_strong_duality_and_needs_only_its_support_vectors(seed):
    X, y = separable(seed)
    w, b = reference.fit_hard_margin_primal(X, y)
    alpha = reference.fit_hard_margin_dual(X @ X.T, y)
    assert reference.svm_dual_objective(X @ X.T, y, alpha) == pytest.approx(w @ w / 2, rel=1e-9)
    dual_w, dual_b, kept = reference.hyperplane_from_dual(X, y, alpha)
    model = SVC(kernel="linear", C=1e6, tol=1e-8).fit(X, y)
    for other_w, other_b in [
        (dual_w, dual_b),
        reference.fit_hard_margin_primal(X[kept], y[kept]),
        (model.coef_[0], model.intercept_[0]),
    ]:
        np.testing.assert_allclose([*other_w, other_b], [*w, b], atol=1e-3)


@given(seeds, costs, st.booleans())
def test_soft_margin_has_strong_duality_and_meets_the_kkt_conditions(seed, C, repeats):
    X, y = overlapping(seed)
    X = X.round() if repeats else X
    K = X @ X.T
    w, b = reference.fit_svm_primal(X, y, C)
    alpha = reference.fit_svm_dual(K, y, C)
    primal = reference.svm_primal_objective(X, y, C, w, b)
    assert primal == pytest.approx(w @ w / 2 + C * reference.svm_slacks(X, y, w, b).sum())
    assert reference.svm_dual_objective(K, y, alpha) == pytest.approx(primal, rel=1e-9)
    assert 0 <= alpha.min() <= alpha.max() <= C
    assert alpha @ y == pytest.approx(0, abs=1e-9)
    np.testing.assert_allclose(X.T @ (alpha * y), w, atol=1e-4)
    margins = y * (K @ (alpha * y) + (b := reference.svm_offset(K, y, alpha, C)))
    assert np.all(margins[alpha < C] >= 1 - 1e-7)
    assert np.all(margins[alpha > 0] <= 1 + 1e-7)
    assert reference.kkt_violations(K, y, alpha, b, C).max() < 1e-7


@given(seeds, costs, st.floats(-3, 3))
def test_gap_is_primal_less_dual_and_offset_minimises_it(seed, C, b):
    X, y = overlapping(seed)
    K, alpha = X @ X.T, C * np.where(y > 0, 0.7, 0.3) * np.random.default_rng(seed).uniform()
    primal = reference.svm_primal_objective(X, y, C, X.T @ (alpha * y), b)
    gap = reference.svm_duality_gap(K, y, alpha, b, C)
    assert gap == pytest.approx(primal - reference.svm_dual_objective(K, y, alpha))
    least = min(reference.svm_duality_gap(K, y, alpha, kink, C) for kink in y - K @ (alpha * y))
    best = reference.svm_offset(K, y, alpha, C)
    assert 0 <= reference.svm_duality_gap(K, y, alpha, best, C) == pytest.approx(least)


def test_kkt_violations_on_both_sides_of_each_condition():
    margins, alpha = np.array([0.25, 3, 0.25, 3, 0.25, 3]), np.array([0, 0, 1, 1, 2, 2])
    # With one feature, w = alpha . x, and the last example makes it 1.
    X, K = line(*margins, (1 - alpha @ margins) / 2)
    violations = reference.kkt_violations(K, np.ones(len(X)), [*alpha, 2], 0, 2)
    np.testing.assert_allclose(violations[:6], [0.75, 0, 0.75, 2, 0, 2])


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_the_units_and_the_origin_do_not_matter(scale):
    X, y = separable(0)
    moved = scale * (X + 50)
    for fit, args, scaled in [
        (reference.fit_hard_margin_primal, (), ()),
        (reference.fit_svm_primal, (0.5,), (0.5 / scale**2,)),
    ]:
        (w, b), (moved_w, moved_b) = fit(X, y, *args), fit(moved, y, *scaled)
        np.testing.assert_allclose(moved @ moved_w + moved_b, X @ w + b, atol=1e-6)
    alpha = reference.fit_svm_dual(moved @ moved.T, y, 0.5 / scale**2) * scale**2
    np.testing.assert_allclose(alpha, reference.fit_svm_dual(X @ X.T, y, 0.5), atol=1e-6)


def test_a_huge_c_gives_the_hard_margin():
    X, y = separable(1)
    hard = reference.fit_hard_margin_primal(X, y)[0]
    np.testing.assert_allclose(reference.fit_svm_primal(X, y, 1e7)[0], hard, atol=1e-6)
    alpha = reference.fit_svm_dual(X @ X.T, y, 1e7)
    np.testing.assert_allclose(X.T @ (alpha * y), hard, atol=1e-6)


def test_the_notes_drop_the_duals_equality():
    (_, K), y = line(1, 3), np.array([-1.0, 1.0])
    alpha = reference.fit_svm_dual(K, y, 10)
    assert reference.svm_dual_objective(K, y, alpha) == pytest.approx(0.5)
    box = optimize.minimize(
        lambda a: -reference.svm_dual_objective(K, y, a), [0, 0], bounds=[(0, 10)] * 2
    )
    assert -box.fun == pytest.approx(13.39, abs=0.005)


def test_the_notes_take_b_from_the_class_means():
    (X, K), y = line(-1, 1, 9), [-1, 1, 1]
    w, b, _ = reference.hyperplane_from_dual(X, y, reference.fit_hard_margin_dual(K, y))
    assert [*w, b] == pytest.approx([1, 0])
    assert -(X[0] + X[1:].mean(axis=0)) @ w / 2 == pytest.approx(-2)


def test_the_notes_make_all_on_the_margin_support_vectors():
    X, y = np.array([[-1.0, 0], [1, 0], [1, 1]]), np.array([-1, 1, 1])
    alpha = reference.fit_hard_margin_dual(X @ X.T, y)
    w, b, is_support = reference.hyperplane_from_dual(X, y, alpha)
    assert alpha == pytest.approx([0.5, 0.5, 0], abs=1e-12)
    assert y * (X @ w + b) == pytest.approx(1)
    assert is_support.tolist() == [True, True, False]


def test_the_notes_reverse_the_saddle():
    x, prices = np.linspace(-3, 3, 61), np.linspace(0, 4, 41)
    assert reference.lagrangian_bound(x**2, x - 1, prices) == pytest.approx(1)
    assert (x**2 - np.outer(prices, x - 1)).max(axis=1).min() == pytest.approx(9)


def test_the_notes_lp_is_unbounded():
    assert optimize.linprog([0, -1], [[-1, 1], [-2, 1]], [0, 0], bounds=(None, None)).status == 3
    assert reference.separate_by_lp([[-1], [2]], [-1, 1])[2] == pytest.approx(1.5)


def test_with_no_free_support_vector_b_is_the_middle_of_its_interval():
    (X, K), y = line(1, 3), [-1, 1]
    alpha = reference.fit_svm_dual(K, y, 0.1)
    assert alpha.tolist() == [0.1, 0.1]
    assert reference.svm_offset(K, y, alpha, 0.1) == pytest.approx(-0.4)
    assert reference.fit_svm_primal(X, y, 0.1)[1] == pytest.approx(-0.4)


def test_repeating_every_row_doubles_c():
    X, y = overlapping(2)
    twice, labels = np.vstack([X, X]), np.append(y, y)
    alpha = reference.fit_svm_dual(twice @ twice.T, labels, 0.5)
    np.testing.assert_allclose(
        alpha[:30] + alpha[30:], reference.fit_svm_dual(X @ X.T, y, 1), atol=1e-8
    )


def test_identical_rows_give_the_majority():
    (X, K), y = line(0.1, 0.1, 0.1), [1, -1, -1]
    w, b = reference.fit_svm_primal(X, y, 2)
    assert [*w, b] == pytest.approx([0, -1], abs=1e-9)
    assert reference.fit_svm_dual(K, y, 2) == pytest.approx([2, 1, 1])


@pytest.mark.parametrize(
    "X", [[[0, 0], [1, 1], [0, 1], [1, 0]], [[0], [1], [1], [2]], [[3], [3], [3], [3]]]
)
def test_a_hard_margin_refuses_what_it_cannot_separate(X):
    X, y = np.array(X), [1, 1, -1, -1]
    assert reference.separate_by_lp(X, y)[2] == pytest.approx(0, abs=1e-12)
    with pytest.raises(reference.NotSeparable, match="use a soft margin"):
        reference.fit_hard_margin_primal(X, y)
    with pytest.raises(reference.NotSeparable, match="use a soft margin"):
        reference.fit_hard_margin_dual(X @ X.T, y)


def test_a_solver_that_stops_early_is_not_believed(monkeypatch):
    monkeypatch.setattr(_quadratic, "_QP_TOLERANCES", (0.5,))
    X, y = overlapping(3)
    with pytest.raises(reference.NotConverged, match="gap did not close"):
        reference.fit_svm_primal(X, y, 1)
    with pytest.raises(reference.NotConverged, match="gap did not close"):
        reference.fit_svm_dual(X @ X.T, y, 1)


def test_helpers_take_lists_and_columns():
    assert reference.geometric_margin([[0, 0], [3, 4]], [[-1], [1]], [[3], [4]], [-10]) == 2
    w, b = reference.canonical_form([[0], [5]], [-1, 1], 2, np.array([-4]))
    assert [*w, b] == [0.5, -1]
    assert reference.fit_perceptron([[1], [3]], [-1, 1], 2.0)[1] == -1


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("separate_by_lp", (np.eye(2), [1, 1]), "both classes"),
        ("fit_hard_margin_primal", (np.eye(2), [1, 1]), "both classes"),
        ("fit_hard_margin_dual", (np.eye(2), [-1, -1]), "both classes"),
        ("fit_svm_primal", (np.eye(2), [1, 1], 1), "both classes"),
        ("fit_svm_dual", (np.eye(2), [1, 1], 1), "both classes"),
        ("fit_svm_primal", (np.eye(2), [0, 1], 1), r"labels -1 and \+1"),
        ("fit_svm_primal", (np.eye(2), [-1, 1], 0), "C must be finite and above 0"),
        ("fit_svm_dual", ([[1, 2], [0, 1]], [-1, 1], 1), "symmetric"),
        ("fit_svm_dual", (np.ones((2, 3)), [-1, 1], 1), "square"),
        ("fit_svm_dual", ([[1, 2], [2, 1]], [-1, 1], 1), "not positive semi-definite"),
        ("fit_hard_margin_dual", ([[1, 2], [2, 1]], [-1, 1]), "not positive semi-definite"),
        ("svm_offset", (np.eye(2), [-1, 1], [2, 2], 1), "between 0 and C"),
        ("geometric_margin", (np.eye(2), [-1, 1], [0, 0], 1), "w must not be 0"),
        ("canonical_form", (np.eye(2), [-1, 1], [1, 1], 0), "separates the classes"),
        ("lagrangian_bound", ([1], [1], [-1]), "at least 0"),
    ],
)
def test_bad_input_is_named(name, arguments, message):
    with pytest.raises(ValueError, match=message):
        getattr(reference, name)(*arguments)
