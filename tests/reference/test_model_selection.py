import itertools

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad
from scipy.interpolate import CubicSpline, make_smoothing_spline
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.neural_network import MLPRegressor
from sklearn.preprocessing import PolynomialFeatures

import reference

seeds = st.integers(0, 2**32)
penalties = st.floats(1e-3, 1e3)
sizes = st.integers(1, 5)


def curve(seed, n=12):
    rng = np.random.default_rng(seed)
    x = np.cumsum(rng.uniform(0.1, 1.5, n))
    return x, 3 + np.sin(x) + rng.normal(0, 0.3, n)


@given(seeds, st.integers(2, 7))
def test_k_fold_risk_matches_scikit_learn(seed, k):
    x, y = curve(seed, 17)
    X = np.column_stack([x, np.cos(x)])
    theirs = cross_val_predict(Ridge(), X, y, cv=PredefinedSplit(np.arange(17) % k))
    ours = reference.k_fold_risk(lambda X, y: Ridge().fit(X, y).predict, X, y, k)
    assert ours == pytest.approx(np.mean((y - theirs) ** 2))


def test_leave_one_out_least_squares_matches_the_leverage_formula():
    x, y = curve(0)
    basis = np.linalg.qr(np.vander(x, 2))[0]
    hat = basis @ basis.T
    press = np.mean(((y - hat @ y) / (1 - hat.diagonal())) ** 2)
    risk = reference.k_fold_risk(
        lambda X, y: LinearRegression().fit(X, y).predict, x[:, None], y, 12
    )
    assert risk == pytest.approx(press)


@given(seeds, sizes, sizes, sizes)
def test_error_is_noise_plus_squared_bias_plus_variance(seed, sets, draws, points):
    rng = np.random.default_rng(seed)
    predictions, targets = rng.normal(1, 2, (sets, points)), rng.normal(size=(draws, points))
    error = np.mean([(y - fit) ** 2 for y in targets for fit in predictions])
    terms = reference.decompose_error(predictions, targets.mean(axis=0), targets)
    assert sum(terms) == pytest.approx(error)


def test_opposite_biases_do_not_cancel_as_the_notes_suggest():
    bias, variance = reference.pointwise_bias_variance([[-3, 1], [1, 1]], [0, 0])
    assert (bias.tolist(), variance.tolist()) == ([1, -1], [4, 0])
    assert reference.decompose_error([[-3, 1], [1, 1]], [0, 0], [[3, -3]]) == (9, 1, 2)


@given(seeds, sizes, st.floats(0, 3))
def test_a_smoothers_terms_match_an_average_over_every_sign_of_the_noise(seed, n, sigma):
    rng = np.random.default_rng(seed)
    S, truth = rng.normal(size=(n, n)), rng.normal(size=n)
    samples = truth + sigma * np.array(list(itertools.product([-1, 1], repeat=n)))
    terms = reference.smoother_error_terms(S, truth, sigma)
    assert terms == pytest.approx(reference.decompose_error(samples @ S.T, truth, samples))
    assert sum(terms) == pytest.approx(np.mean((samples[:, None] - samples @ S.T) ** 2))


@given(seeds, st.integers(3, 12))
def test_curvatures_and_roughness_match_scipys_natural_spline(seed, n):
    x, y = curve(seed, n)
    spline = CubicSpline(x, y, bc_type="natural")
    np.testing.assert_allclose(reference.spline_curvatures(x, y), spline(x, 2), atol=1e-9)
    np.testing.assert_allclose(
        reference.spline_curvatures(x, np.eye(n)) @ y, spline(x, 2), atol=1e-9
    )
    integral = quad(lambda t: spline(t, 2) ** 2, x[0], x[-1], points=x)[0]
    assert reference.spline_roughness(x, y) == pytest.approx(integral)


def test_the_cubic_minimises_the_squared_penalty_and_not_that_of_the_notes():
    x, y = [0, 1, 2], [0, 1, 0]
    gamma = reference.spline_curvatures(x, y)
    cubic = quad(lambda t: abs(np.interp(t, x, gamma)), 0, 2, points=[1])[0]
    broken_line = np.abs(np.diff(y, 2)).sum()
    assert (cubic, broken_line) == pytest.approx((3, 2))
    assert reference.spline_roughness(x, y) == pytest.approx(6)


@given(seeds, penalties, st.integers(5, 40))
def test_the_smoothing_spline_matches_scipy(seed, lam, n):
    x, y = curve(seed, n)
    theirs = make_smoothing_spline(x, y, lam=lam)(x)
    np.testing.assert_allclose(reference.fit_smoothing_spline(x, y, lam), theirs, atol=1e-7)


@given(seeds, st.integers(3, 12))
def test_the_spline_runs_from_interpolation_to_the_least_squares_line(seed, n):
    x, y = curve(seed, n)
    np.testing.assert_allclose(reference.fit_smoothing_spline(x, y, 0), y)
    line = np.polyval(np.polyfit(x, y, 1), x)
    np.testing.assert_allclose(reference.fit_smoothing_spline(x, y, 1e12), line, atol=1e-7)


@pytest.mark.parametrize("gap", [1e-4, 1e-8])
def test_the_spline_is_accurate_where_knots_nearly_coincide(gap):
    x, y = curve(1, 8)
    x[4] = x[3] + gap
    # The same fit in another basis: f = a + b t + sum_j w_j |t - x_j|^3 / 12.
    with mpmath.workdps(60):
        system = mpmath.zeros(10)
        for i, knot in enumerate(map(mpmath.mpf, x)):
            for j in range(8):
                system[i, j] = abs(knot - x[j]) ** 3 / 12 + 2 * (i == j)
            system[i, 8] = system[8, i] = 1
            system[i, 9] = system[9, i] = knot
        w = mpmath.lu_solve(system, [*y, 0, 0])
        exact = [float(y[i] - 2 * w[i]) for i in range(8)]
    np.testing.assert_allclose(reference.fit_smoothing_spline(x, y, 2), exact, atol=1e-7)


def test_a_spline_that_rounding_spoils_is_refused():
    x = np.array([0, 1, 1 + 1e-15, 1 + 3e-15, 2.3, 3])
    with pytest.raises(reference.NotConverged):
        reference.fit_smoothing_spline(x, [1, 3, -2, 0.7, 5, 1], 2)


@given(seeds, sizes, sizes, sizes)
def test_the_networks_gradient_matches_finite_differences(seed, n, p, units):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(n, p)), rng.normal(size=n)

    def unpack(theta):
        W, c, v, b = np.split(theta, np.cumsum([p * units, units, units]))
        return W.reshape(p, units), c, v, b.item()

    def error(theta):
        return np.sum((y - reference.network_output(X, *unpack(theta))) ** 2)

    theta = rng.normal(size=reference.parameter_counts(p, 1, units)[1])
    numeric = [(error(theta + s) - error(theta - s)) / 2e-6 for s in 1e-6 * np.eye(len(theta))]
    exact = np.concatenate(reference.network_gradient(X, y, *unpack(theta)), axis=None)
    np.testing.assert_allclose(exact, numeric, atol=1e-6)


@given(sizes, sizes, sizes)
def test_outputs_and_parameter_counts_match_scikit_learn(p, degree, units):
    X = np.random.default_rng(p).normal(size=(6, p))
    network = MLPRegressor(hidden_layer_sizes=[units], activation="tanh", random_state=0)
    network.partial_fit(X, X[:, 0])
    (W, v), (c, b) = network.coefs_, network.intercepts_
    np.testing.assert_allclose(reference.network_output(X, W, c, v[:, 0], b[0]), network.predict(X))
    monomials = PolynomialFeatures(degree).fit(X).n_output_features_
    weights = W.size + c.size + v.size + b.size
    assert reference.parameter_counts(p, degree, units) == (monomials, weights)


def always_a_column(X, y):
    return lambda queries: queries


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (reference.k_fold_risk, (always_a_column, [[1], [2]], [1, 2], 1), "at least 2"),
        (reference.k_fold_risk, (always_a_column, [[1], [2]], [1, 2], 3), "at most the number"),
        (reference.k_fold_risk, (always_a_column, [[1], [2]], [1, 2], 2), "the predictions must"),
        (reference.decompose_error, ([[1, 2]], [1, 2], [[1]]), r"targets must have shape \(any, 2"),
        (reference.smoother_error_terms, ([[1]], [1], -1), "sigma must be finite and at least 0"),
        (reference.spline_curvatures, ([0, 1], [0, 1]), "at least 3 knots"),
        (reference.spline_roughness, ([0, 1, 1], [0, 1, 2]), "strictly increasing"),
        (reference.fit_smoothing_spline, ([0, 1, 2], [0, np.nan, 2], 1), "y must not hold NaN"),
        (reference.network_output, ([[1, 2]], [[1, 2]], [0], [1], 0), r"W must have shape \(2,"),
        (reference.parameter_counts, (0, 1, 1), "p must be a whole number of at least 1"),
    ],
)
def test_bad_input_is_named(function, arguments, message):
    with pytest.raises(ValueError, match=message):
        function(*arguments)
