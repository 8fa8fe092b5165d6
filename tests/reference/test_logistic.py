import importlib

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special
from scipy.optimize import approx_fprime
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

import reference

seeds = st.integers(0, 2**32)
penalties = st.floats(0.01, 100)
classes = st.integers(3, 5)
FITS = [reference.fit_logistic, reference.fit_multinomial]


def problem(seed, K=2, n=60, p=3, spread=1.0):
    rng = np.random.default_rng(seed)
    y = np.append(np.arange(K), rng.choice(K, n - K, p=rng.dirichlet(np.full(K, 20))))
    X = rng.normal(2, 1, (n, p)) + rng.normal(size=(n, 1))
    return X + spread * rng.normal(size=(K, p))[y], y


def peer(X, y, lam):
    C = 1 / (2 * lam) if lam else np.inf
    return LogisticRegression(C=C, solver="newton-cg", tol=1e-10, max_iter=1000).fit(X, y)


@pytest.mark.filterwarnings("error")
@given(st.floats(-700, 1e4))
def test_sigmoid_matches_mpmath_even_in_its_tail(z):
    with mpmath.workdps(40):
        exact = float(1 / (1 + mpmath.exp(-z)))
    assert reference.sigmoid(z) == pytest.approx(exact, rel=1e-14, abs=0)
    assert reference.sigmoid(-z) == pytest.approx(1 - exact, abs=1e-15)


@pytest.mark.filterwarnings("error")
@given(seeds)
def test_softmax_matches_scipy_and_ignores_a_shift_of_each_row(seed):
    scores = np.random.default_rng(seed).normal(0, 3, (3, 4))
    shifted = scores + np.array([[1000], [0], [-1000]])
    np.testing.assert_allclose(reference.softmax(shifted), special.softmax(scores, axis=1), 1e-11)
    pair = scores[0, :2]
    assert reference.softmax(pair)[1] == pytest.approx(reference.sigmoid(pair[1] - pair[0]))


@given(seeds, classes)
def test_objectives_are_the_summed_log_loss_plus_the_penalty(seed, K):
    rng = np.random.default_rng(seed)
    (X, y), W, b = problem(seed, K), rng.normal(0, 0.3, (3, K)), rng.normal(size=K)
    loss = log_loss(y, special.softmax(X @ W + b, axis=1), normalize=False)
    assert reference.multinomial_objective(X, y, 3, W, b) == pytest.approx(loss + 3 * np.sum(W**2))
    y, w = y % 2, W[:, 0]
    loss = log_loss(y, special.expit(X @ w + b[0]), normalize=False)
    assert reference.logistic_objective(X, y, 3, w, b[0]) == pytest.approx(loss + 3 * w @ w)


@given(seeds)
def test_gradient_and_hessian_match_finite_differences(seed):
    (X, y), point = problem(seed), np.random.default_rng(seed).normal(size=4)

    def gradient(t):
        return np.append(*reference.logistic_gradient(X, y, t[:-1], t[-1]))

    numeric = approx_fprime(point, lambda t: reference.logistic_objective(X, y, 0, t[:-1], t[-1]))
    np.testing.assert_allclose(gradient(point), numeric, atol=1e-4)
    hessian = reference.logistic_hessian(X, point[:-1], point[-1])
    np.testing.assert_allclose(hessian, approx_fprime(point, gradient), atol=1e-4)
    assert np.linalg.eigvalsh(hessian).min() > 0


@given(seeds, classes)
def test_multinomial_gradient_matches_finite_differences(seed, K):
    (X, y), point = problem(seed, K), np.random.default_rng(seed).normal(size=(4, K))
    numeric = approx_fprime(
        point.ravel(),
        lambda t: reference.multinomial_objective(X, y, 0, t[:-K].reshape(3, K), t[-K:]),
    )
    exact = np.vstack(reference.multinomial_gradient(X, y, point[:-1], point[-1]))
    np.testing.assert_allclose(exact.ravel(), numeric, atol=1e-4)


def test_helpers_take_lists_columns_and_whole_number_floats():
    X, y = problem(0)
    in_w, in_b = reference.logistic_gradient(X, y, np.ones(3), 0.5)
    as_columns = reference.logistic_gradient(X.tolist(), 1.0 * y[:, None], [[1], [1], [1]], [0.5])
    np.testing.assert_array_equal(as_columns[0], in_w[:, None])
    assert as_columns[1] == in_b
    assert list(reference.sigmoid([-np.inf, 0, np.inf])) == [0, 0.5, 1]


@pytest.mark.filterwarnings("ignore:.*line search|.*Line Search")
@given(seeds, penalties, classes, st.sampled_from([(60, 3), (10, 15)]))
def test_fits_match_scikit_learn(seed, lam, K, shape):
    X, y = problem(seed, 2, *shape)
    (w, b), model = reference.fit_logistic(X, y, lam), peer(X, y, lam)
    np.testing.assert_allclose([*w, b], [*model.coef_[0], *model.intercept_], atol=1e-5)
    X, y = problem(seed, K, *shape)
    (W, b), model = reference.fit_multinomial(X, y, lam), peer(X, y, lam)
    np.testing.assert_allclose(W, model.coef_.T, atol=1e-5)
    np.testing.assert_allclose(b, model.intercept_ - model.intercept_.mean(), atol=1e-5)


@pytest.mark.filterwarnings("ignore:Setting penalty")
def test_unpenalised_fits_match_scikit_learn():
    X, y = problem(1, 3, n=150, spread=0.5)
    W, b = reference.fit_multinomial(X, y, 0)
    np.testing.assert_allclose(reference.softmax(X @ W + b), peer(X, y, 0).predict_proba(X), 1e-6)
    w, _ = reference.fit_logistic(X, y % 2, 0)
    np.testing.assert_allclose(w, peer(X, y % 2, 0).coef_[0], 1e-6)


@given(seeds, penalties)
def test_two_class_softmax_is_logistic_regression_at_half_the_penalty(seed, lam):
    X, y = problem(seed)
    stacked = np.vstack(reference.fit_multinomial(X, y, lam))
    binary = np.append(*reference.fit_logistic(X, y, lam / 2))
    np.testing.assert_allclose(stacked[:, 1] - stacked[:, 0], binary, atol=1e-8)


@given(seeds, penalties, st.floats(-1e4, 1e4))
def test_the_offset_is_free_unlike_in_the_notes(seed, lam, shift):
    X, y = problem(seed)
    w, b = reference.fit_logistic(X + shift, y, lam)
    np.testing.assert_allclose(w, reference.fit_logistic(X, y, lam)[0], atol=1e-8)
    assert reference.sigmoid((X + shift) @ w + b).mean() == pytest.approx(y.mean())


@given(seeds, st.sampled_from([1e-6, 1e-2, 1e3]), st.sampled_from([1e-3, 1, 1e3]), classes)
def test_fits_are_stationary_on_well_separated_data_of_any_scale(seed, lam, scale, K):
    X, y = problem(seed, K, spread=8)
    W, b = reference.fit_multinomial(scale * X, y, lam)
    in_W, in_b = reference.multinomial_gradient(scale * X, y, W, b)
    np.testing.assert_allclose(np.vstack([(in_W + 2 * lam * W) / scale, in_b]), 0, atol=1e-8)


def test_weights_diverge_on_separable_data():
    X, y = [[-2], [-1], [1], [2]], [0, 0, 1, 1]
    weights = [reference.fit_logistic(X, y, lam)[0][0] for lam in 10.0 ** -np.arange(9)]
    assert np.diff(weights).min() > 0.9


@pytest.mark.parametrize("fit", FITS)
def test_a_solver_that_falls_short_says_so(fit, monkeypatch):
    monkeypatch.setattr(importlib.import_module("reference.logistic"), "_NEWTON_STEPS", 2)
    with pytest.raises(reference.NotConverged, match="2 steps"):
        fit(*problem(0), 0.1)


@pytest.mark.parametrize("fit", FITS)
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1, 2], [0, 1], 1), r"X must have shape \(any, any\)"),
        (([[1], [np.nan]], [0, 1], 1), "X must not hold NaN"),
        (([[1], [2]], [0, 1, 1], 1), r"y must have shape \(2\)"),
        (([[1], [2]], [-1, 1], 1), "y must hold whole numbers from 0 to 1"),
        (([[1], [2]], [0, 0.5], 1), "y must hold whole numbers from 0 to 1"),
        (([[1], [2]], [0, 0], 1), "no example of class 1"),
        (([[1], [2]], [0, 1], -1), "lam must be finite and at least 0"),
        (([[1], [2]], [0, 1], 0), "a hyperplane separates"),
        (([[0], [1], [1], [2]], [0, 0, 1, 1], 0), "a hyperplane separates"),
        (([[0, 0], [1, 2], [2, 4]], [0, 1, 0], 0), "features are dependent"),
    ],
)
def test_bad_input_is_named(fit, arguments, message):
    with pytest.raises(ValueError, match=message):
        fit(*arguments)
