import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime, minimize_scalar
from sklearn.linear_model import Lasso, LinearRegression, Ridge
from sklearn.metrics import mean_squared_error, zero_one_loss
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

import reference

seeds = st.integers(0, 2**32)
penalties = st.floats(0.01, 100)


def problem(seed, n=30, p=5):
    rng = np.random.default_rng(seed)
    X = rng.normal(2, 1, (n, p)) + rng.normal(size=(n, 1))
    return X, X @ rng.normal(size=p) + 10 + rng.normal(size=n)


@given(seeds)
def test_risks_and_features_match_scikit_learn(seed):
    X, y = problem(seed)
    assert reference.squared_risk(y, X[:, 0]) == pytest.approx(mean_squared_error(y, X[:, 0]))
    labels = X.round()
    assert reference.zero_one_risk(*labels.T[:2]) == pytest.approx(zero_one_loss(*labels.T[:2]))
    powers = PolynomialFeatures(4, include_bias=False).fit_transform(X[:, :1])
    np.testing.assert_allclose(reference.polynomial_basis(X[:, 0], 4), powers)
    X[:20, 2] = 0.1
    scaled = StandardScaler().fit(X[:20]).transform(X[20:])
    np.testing.assert_allclose(reference.standardise(X[:20], X[20:]), scaled, atol=1e-12)


@given(seeds, penalties, st.sampled_from([(30, 5), (6, 12)]))
def test_fits_match_scikit_learn(seed, lam, shape):
    X, y = problem(seed, *shape)
    for (w, b), model in [
        (reference.fit_least_squares(X, y), LinearRegression()),
        (reference.fit_ridge(X, y, lam), Ridge(lam)),
    ]:
        model.fit(X, y)
        np.testing.assert_allclose([*w, b], [*model.coef_, model.intercept_], atol=1e-7)


@given(seeds, penalties, st.sampled_from([(30, 5), (10, 25)]))
def test_lasso_is_as_good_as_scikit_learn(seed, lam, shape):
    X, y = problem(seed, *shape)
    model = Lasso(lam / (2 * len(y)), tol=1e-10, max_iter=10**6).fit(X, y)
    theirs = reference.lasso_objective(X, y, lam, model.coef_, model.intercept_)
    ours = reference.lasso_objective(X, y, lam, *reference.fit_lasso(X, y, lam))
    assert theirs * (1 - 1e-5) <= ours <= theirs * (1 + 1e-10)


@pytest.mark.parametrize("lam", [1e-4, 0.1, 10])
def test_lasso_converges_on_dependent_and_ill_conditioned_features(lam):
    x = np.linspace(-1, 1, 25)
    X = np.column_stack([reference.polynomial_basis(x, 12), x, np.ones(25)])
    y = np.sin(3 * x) + np.cos(40 * x) / 4
    w, b = reference.fit_lasso(X, y, lam)
    slope, offset_slope = reference.squared_error_gradient(X, y, w, b)
    np.testing.assert_allclose(slope[w != 0], -lam * np.sign(w[w != 0]), atol=1e-7)
    assert np.abs(slope).max() <= lam + 1e-7
    assert offset_slope == pytest.approx(0, abs=1e-9)


@given(seeds)
def test_gradient_matches_finite_differences_and_not_the_notes(seed):
    X, y = problem(seed)
    point = np.random.default_rng(seed).normal(size=6)
    numeric = approx_fprime(point, lambda t: reference.squared_error(X, y, t[:-1], t[-1]), 1e-7)
    in_w, in_b = reference.squared_error_gradient(X, y, point[:-1], point[-1])
    np.testing.assert_allclose([*in_w, in_b], numeric, rtol=1e-4, atol=1e-2)


@given(seeds, penalties, st.floats(-100, 100))
def test_shifting_the_targets_only_shifts_the_offset(seed, lam, shift):
    X, y = problem(seed)
    for fit in (reference.fit_ridge, reference.fit_lasso):
        (w, b), (shifted_w, shifted_b) = fit(X, y, lam), fit(X, y + shift, lam)
        np.testing.assert_allclose([*shifted_w, shifted_b], [*w, b + shift], atol=1e-7)


@given(seeds, penalties)
def test_degrees_of_freedom_are_the_trace_of_the_smoother_without_b(seed, lam):
    X, _ = problem(seed, n=8)
    fits = [reference.fit_ridge(X, unit, lam) for unit in np.eye(8)]
    trace = sum(X[i] @ w + b for i, (w, b) in enumerate(fits))
    assert reference.effective_degrees_of_freedom(X, lam) == pytest.approx(trace - 1)


@given(st.floats(-5, 5), st.floats(0, 3))
def test_soft_threshold_solves_its_problem(z, t):
    best = minimize_scalar(lambda v: (v - z) ** 2 / 2 + t * abs(v), bounds=(-6, 6)).x
    assert reference.soft_threshold(z, t) == pytest.approx(best, abs=1e-4)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1, 2], [1, 2], 1), r"X must have shape \(any, any\)"),
        (([[1], [2]], [[1], [2]], 1), r"y must have shape \(2\)"),
        (([[1], [np.nan]], [1, 2], 1), "X must not hold NaN"),
        ((np.empty((0, 2)), [], 1), "X must not be empty"),
        (([[1], [2]], [1, 2], -1), "lam must be finite and at least 0"),
    ],
)
def test_bad_input_is_named(arguments, message):
    for fit in (reference.fit_ridge, reference.fit_lasso):
        with pytest.raises(ValueError, match=message):
            fit(*arguments)
