import itertools
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, optimize, stats
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.mixture import GaussianMixture

import reference

seeds = st.integers(0, 2**32)
classes = st.integers(2, 4)
dimensions = st.integers(1, 4)


def gaussians(rng, K, p):
    roots = rng.normal(size=(K, p, p))
    covariances = roots @ roots.transpose(0, 2, 1) + 0.3 * np.eye(p)
    return rng.dirichlet(np.full(K, 3)), rng.normal(1, 1.5, (K, p)), covariances


def labelled(rng, K, p):
    _, means, covariances = gaussians(rng, K, p)
    y = rng.permutation(np.repeat(np.arange(K), rng.integers(15, 40, K)))
    noise = np.einsum(
        "ijk,ik->ij", np.linalg.cholesky(covariances)[y], rng.normal(size=(len(y), p))
    )
    return means[y] + noise, y


def test_bayes_theorem_on_a_rare_disease():
    ill = Fraction(1, 100) * Fraction(9, 10)
    ill /= ill + Fraction(99, 100) * Fraction(5, 100)
    assert reference.bayes_theorem([0.99, 0.01], [0.05, 0.9]) == pytest.approx([1 - ill, ill])


def test_bayes_theorem_keeps_zeros_and_survives_products_that_underflow():
    posteriors = reference.bayes_theorem([1e-200, 3e-200, 1], [[1e-200, 1e-200, 0]])
    np.testing.assert_allclose(posteriors, [[0.25, 0.75, 0]])


@given(seeds, classes)
def test_updating_twice_is_updating_once_on_both_observations(seed, K):
    priors, first, second = np.random.default_rng(seed).dirichlet(np.ones(K), 3)
    twice = reference.bayes_theorem(reference.bayes_theorem(priors, first), second)
    np.testing.assert_allclose(twice, reference.bayes_theorem(priors, first * second))


@given(seeds, classes, dimensions)
def test_fits_match_numpy_and_scikit_learn(seed, K, p):
    X, y = labelled(np.random.default_rng(seed), K, p)
    priors, means, covariances = reference.fit_class_gaussians(X, y)
    model = LinearDiscriminantAnalysis(solver="lsqr").fit(X, y)
    np.testing.assert_allclose(priors, model.priors_)
    np.testing.assert_allclose(means, model.means_)
    for k in range(K):
        np.testing.assert_allclose(covariances[k], np.cov(X[y == k].T, bias=True), atol=1e-12)
    shared = reference.shared_covariance(X, y)
    np.testing.assert_allclose(shared, model.covariance_, atol=1e-12)
    posteriors = reference.gaussian_posteriors(X, priors, means, [shared] * K)
    np.testing.assert_allclose(posteriors, model.predict_proba(X), atol=1e-9)


@given(seeds, classes, dimensions)
def test_densities_and_posteriors_match_scipy(seed, K, p):
    rng = np.random.default_rng(seed)
    model, queries = gaussians(rng, K, p), rng.normal(1, 2, (10, p))
    joint = np.column_stack(
        [w * stats.multivariate_normal(m, c).pdf(queries) for w, m, c in zip(*model, strict=True)]
    )
    total = joint.sum(axis=1)
    np.testing.assert_allclose(reference.gaussian_discriminants(queries, *model), np.log(joint))
    np.testing.assert_allclose(reference.mixture_log_density(queries, *model), np.log(total))
    posteriors = reference.gaussian_posteriors(queries, *model)
    np.testing.assert_allclose(posteriors, joint / total[:, None])
    np.testing.assert_allclose(reference.gaussian_posteriors(queries[0], *model), posteriors[0])


def test_a_query_whose_densities_underflow_matches_mpmath():
    model = [0.3, 0.7], [[0.0], [0.01]], [[[1.0]], [[1.0]]]
    with mpmath.workdps(40):
        joint = [0.3 * mpmath.npdf(200, 0, 1), 0.7 * mpmath.npdf(200, 0.01, 1)]
        posteriors, log_total = (
            [float(j / sum(joint)) for j in joint],
            float(mpmath.log(sum(joint))),
        )
    np.testing.assert_allclose(reference.gaussian_posteriors([[200]], *model), [posteriors], 1e-10)
    np.testing.assert_allclose(reference.mixture_log_density([[200]], *model), [log_total], 1e-13)


def test_a_mixture_integrates_to_one():
    model, x = gaussians(np.random.default_rng(0), 3, 1), np.linspace(-30, 30, 3001)
    density = np.exp(reference.mixture_log_density(x[:, None], *model))
    assert integrate.trapezoid(density, x) == pytest.approx(1)


def bend(queries, priors, means, covariances):
    """How far the log-odds of each pair of classes are from their best affine fit."""
    logs = np.log(reference.gaussian_posteriors(queries, priors, means, covariances))
    odds = logs[:, 1:] - logs[:, :1]
    A = np.column_stack([queries, np.ones(len(queries))])
    return np.abs(A @ np.linalg.lstsq(A, odds, rcond=None)[0] - odds).max()


@given(seeds, classes, dimensions)
def test_a_shared_covariance_gives_a_linear_boundary(seed, K, p):
    X, y = labelled(np.random.default_rng(seed), K, p)
    priors, means, own = reference.fit_class_gaussians(X, y)
    assert bend(X, priors, means, [reference.shared_covariance(X, y)] * K) < 1e-9
    assert bend(X, priors, means, own) > 1e-4


@given(seeds, dimensions)
def test_the_linear_boundary_is_where_the_posteriors_are_equal(seed, p):
    X, y = labelled(np.random.default_rng(seed), 2, p)
    priors, means, _ = reference.fit_class_gaussians(X, y)
    shared = reference.shared_covariance(X, y)
    w, b = reference.linear_boundary(priors, means, shared)
    model = LinearDiscriminantAnalysis(solver="lsqr").fit(X, y)
    np.testing.assert_allclose([*w, b], [*model.coef_[0], *model.intercept_], atol=1e-9)
    projected = X - np.outer(X @ w + b, w) / (w @ w)
    posteriors = reference.gaussian_posteriors(projected, priors, means, [shared] * 2)
    np.testing.assert_allclose(posteriors, 0.5, atol=1e-7)


@given(seeds, classes)
def test_no_rule_costs_less_than_the_bayes_decision(seed, K):
    rng = np.random.default_rng(seed)
    posteriors, costs = rng.dirichlet(np.ones(K), 4), rng.uniform(-1, 9, (K, K))

    def risk(rule):
        return sum(costs[i, j] * posteriors[x, j] for x, i in enumerate(rule) for j in range(K))

    best = min(itertools.product(range(K), repeat=4), key=risk)
    assert tuple(reference.bayes_decision(posteriors, costs)) == best


@given(seeds, classes, st.floats(0.05, 0.95))
def test_rejecting_is_a_bayes_decision_with_one_more_choice(seed, K, price):
    posteriors = np.random.default_rng(seed).dirichlet(np.ones(K), 50)
    choices = reference.bayes_decision(posteriors, np.vstack([1 - np.eye(K), np.full(K, price)]))
    decisions = reference.decide_or_reject(posteriors, 1 - price)
    np.testing.assert_array_equal(decisions, np.where(choices == K, -1, choices))


def test_a_posterior_equal_to_the_threshold_is_not_rejected():
    assert list(reference.decide_or_reject([[0.25, 0.75], [0.5, 0.5]], 0.75)) == [1, -1]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@given(seeds, classes, dimensions)
def test_em_step_matches_scikit_learn(seed, K, p):
    rng = np.random.default_rng(seed)
    X, (weights, means, covariances) = rng.normal(1, 2, (80, p)), gaussians(rng, K, p)
    model = GaussianMixture(
        K,
        max_iter=1,
        reg_covar=0,
        init_params="random",
        weights_init=weights,
        means_init=means,
        precisions_init=np.linalg.inv(covariances),
    ).fit(X)
    theirs = model.weights_, model.means_, model.covariances_
    for got, wanted in zip(reference.em_step(X, weights, means, covariances), theirs, strict=True):
        np.testing.assert_allclose(got, wanted, atol=1e-8)


@given(seeds, classes, dimensions)
def test_em_never_lowers_the_likelihood(seed, K, p):
    rng = np.random.default_rng(seed)
    X, model = labelled(rng, 3, p)[0], gaussians(rng, K, p)
    likelihoods = [reference.mixture_log_density(X, *model).sum()]
    for _ in range(15):
        model = reference.em_step(X, *model)
        # A component that collapses onto p points or fewer has no density.
        if np.linalg.eigvalsh(model[2]).min() < 1e-8:
            break
        likelihoods.append(reference.mixture_log_density(X, *model).sum())
    assert (np.diff(likelihoods) >= -1e-9).all()
    assert len(likelihoods) == 1 or likelihoods[-1] > likelihoods[0]


def test_em_moves_a_component_that_is_far_from_every_example():
    X = [[0.0], [1.0], [2.0]]
    weights, means, _ = reference.em_step(X, [0.5, 0.5], [[0], [500]], [[[1]], [[1]]])
    np.testing.assert_allclose([*weights, *means[:, 0]], [1, 0, 1, 2])


@given(st.lists(st.integers(0, 1), min_size=1, max_size=12), st.floats(1, 6), st.floats(1, 6))
def test_coin_estimates_match_optimisation_and_integration(tosses, a, b):
    def likelihood(t):
        return t ** sum(tosses) * (1 - t) ** tosses.count(0)

    def moment(power):
        prior = {"weight": "alg", "wvar": (a - 1, b - 1)}
        return integrate.quad(lambda t: t**power * likelihood(t), 0, 1, **prior)[0]

    most_likely, mean = reference.coin_estimates(tosses, a, b)
    best = optimize.minimize_scalar(lambda t: -likelihood(t), bounds=(0, 1)).x
    assert most_likely == pytest.approx(best, abs=1e-4)
    assert mean == pytest.approx(moment(1) / moment(0))


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("bayes_theorem", ([1, 0], [[0, 1]]), "impossible in every class"),
        ("bayes_theorem", ([2, -1], [[1, 1]]), "priors must be at least 0"),
        ("bayes_theorem", ([0.5, 0.5], [[1, 1, 1]]), r"likelihoods must have shape \(any, 2\)"),
        ("fit_class_gaussians", ([[1], [2]], [0, 2]), "each of the labels"),
        ("shared_covariance", ([[1], [2]], [-1, 1]), "each of the labels"),
        ("gaussian_posteriors", ([[1]], [1], [[0]], [[[0]]]), r"covariances\[0\] must be positive"),
        ("gaussian_posteriors", ([[np.nan]], [1], [[0]], [[[1]]]), "queries must not hold NaN"),
        ("linear_boundary", ([0.5, 0.5], np.eye(2), [[2, 1], [0, 2]]), "must be symmetric"),
        ("linear_boundary", ([1, 0], np.eye(2), np.eye(2)), "a prior must be finite and above 0"),
        ("bayes_decision", ([[0.5, 0.4]], np.eye(2)), "must sum to 1"),
        ("bayes_decision", ([[0.5, 0.5]], np.eye(3)), r"costs must have shape \(any, 2\)"),
        ("decide_or_reject", ([[0.5, 0.5]], 80), "threshold must be between 0 and 1"),
        ("em_step", ([[1]], [1, 0], [[0], [1]], [[[1]], [[1]]]), "weights must be above 0"),
        ("coin_estimates", ([0, 2], 1, 1), "only 0 and 1"),
        ("coin_estimates", ([], 1, 1), "tosses must not be empty"),
        ("coin_estimates", ([1], 0, 1), "a must be finite and above 0"),
    ],
)
def test_bad_input_is_named(name, arguments, message):
    with pytest.raises(ValueError, match=message):
        getattr(reference, name)(*arguments)
