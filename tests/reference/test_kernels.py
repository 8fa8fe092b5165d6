import math
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import pairwise
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.svm import SVC

import reference

seeds = st.integers(0, 2**32)


def problem(rng, n=30, p=2):
    y = rng.permutation(np.where(np.arange(n) < rng.uniform(0.25, 0.5) * n, 1.0, -1.0))
    return rng.normal(0.3, 0.6, (n, p)) * np.where(y > 0, 0.5, 1)[:, None] + 0.2 * y[:, None], y


@given(seeds, st.integers(1, 5), st.floats(0.2, 5), st.floats(-2, 2))
def test_kernels_match_scikit_learn(seed, degree, sigma, d):
    A, B = np.split(np.random.default_rng(seed).normal(size=(11, 3)), [7])
    for ours, theirs in [
        (reference.linear_kernel(A, B), pairwise.linear_kernel(A, B)),
        (reference.polynomial_kernel(A, B, degree), pairwise.polynomial_kernel(A, B, degree, 1)),
        (reference.rbf_kernel(A, B, sigma), pairwise.rbf_kernel(A, B, 0.5 / sigma**2)),
        (reference.sigmoid_kernel(A, B, sigma, d), pairwise.sigmoid_kernel(A, B, sigma, -d)),
    ]:
        np.testing.assert_allclose(ours, theirs, atol=1e-12)


def test_rbf_is_exact_far_from_the_origin():
    assert reference.rbf_kernel([1e9], [1e9 + 1], 1) == pytest.approx(math.exp(-0.5), rel=1e-14)


@given(seeds, st.integers(1, 4), st.integers(1, 4), st.floats(0.05, 5))
def test_the_kernel_trick_agrees_with_the_feature_map(seed, p, degree, C):
    rng = np.random.default_rng(seed)
    (X, y), queries = problem(rng, 25, p), rng.uniform(-1, 1, (10, p))
    lift = partial(reference.polynomial_feature_map, degree=degree)
    kernel = partial(reference.polynomial_kernel, degree=degree)
    assert lift(X).shape == (25, math.comb(p + degree, degree))
    np.testing.assert_allclose(lift(X) @ lift(queries).T, kernel(X, queries), atol=1e-11)
    w, b = reference.fit_svm_primal(lift(X), y, C)
    machine = reference.fit_kernel_svm(X, y, C, kernel)
    scores = reference.kernel_svm_scores(X, y, *machine, kernel, queries)
    np.testing.assert_allclose(scores, lift(queries) @ w + b, atol=1e-4)


def kernel_and_libsvm_options(rng, kind):
    """With the number of features. The sigmoid needs many to give a concave dual."""
    degree, sigma = int(rng.integers(2, 5)), rng.uniform(0.3, 3)
    c, d, p = rng.uniform(0.005, 0.02), rng.uniform(0.3, 1), rng.integers(1, 6)
    laplace = partial(pairwise.laplacian_kernel, gamma=1 / sigma)
    return [
        (reference.linear_kernel, {"kernel": "linear"}, p),
        (
            partial(reference.polynomial_kernel, degree=degree),
            {"kernel": "poly", "degree": degree, "gamma": 1, "coef0": 1},
            p,
        ),
        (partial(reference.rbf_kernel, sigma=sigma), {"gamma": 0.5 / sigma**2}, p),
        (
            partial(reference.sigmoid_kernel, c=c, d=d),
            {"kernel": "sigmoid", "gamma": c, "coef0": -d},
            80,
        ),
        (laplace, {"kernel": laplace}, p),
    ][kind]


@pytest.mark.parametrize("seed", range(200))
def test_svm_matches_libsvm_and_closes_its_gap(seed):
    rng = np.random.default_rng(seed)
    kernel, options, p = kernel_and_libsvm_options(rng, seed % 5)
    X, y = problem(rng, rng.integers(10, 60), p)
    C, K, queries = 10 ** rng.uniform(-2, 2), kernel(X, X), problem(rng, 20, p)[0]
    alpha, b = reference.fit_kernel_svm(X, y, C, kernel)
    assert abs(reference.svm_duality_gap(K, y, alpha, b, C)) < 1e-8
    assert abs(alpha @ y) < 1e-10
    assert 0 <= alpha.min() <= alpha.max() <= C
    model = SVC(C=C, tol=1e-5, **options).fit(X, y)
    theirs = np.zeros(len(y))
    theirs[model.support_] = np.abs(model.dual_coef_[0])
    ours, libsvm = (reference.svm_dual_objective(K, y, each) for each in (alpha, theirs))
    assert libsvm - 1e-9 <= ours == pytest.approx(libsvm, rel=1e-6)
    # libsvm keeps its kernel values in single precision.
    np.testing.assert_allclose(
        reference.kernel_svm_scores(X, y, alpha, b, kernel, queries),
        model.decision_function(queries),
        atol=1e-3,
        rtol=1e-3,
    )


def test_a_kernel_gives_xor_a_hard_margin():
    X, y = [[1, 1], [-1, -1], [1, -1], [-1, 1]], [1, 1, -1, -1]
    alpha, b = reference.fit_kernel_svm(
        X, y, np.inf, partial(reference.polynomial_kernel, degree=2)
    )
    assert [*alpha, b] == pytest.approx([1 / 8] * 4 + [0])
    with pytest.raises(reference.NotSeparable):
        reference.fit_kernel_svm(X, y, np.inf, reference.linear_kernel)


@given(seeds, st.sampled_from([1e-12, 1, 1e12]))
def test_true_kernels_pass_mercers_test_at_any_scale(seed, scale):
    X, _ = problem(np.random.default_rng(seed))
    cubic, rbf = reference.polynomial_kernel(X, X, 3), reference.rbf_kernel(X, X, 2)
    grams = scale * np.array([X @ X.T, cubic, rbf, cubic * rbf, rbf - 1e-5 * np.eye(30)])
    assert reference.passes_mercer_test(grams).tolist() == [True] * 4 + [False]


def test_the_notes_sigmoid_is_no_kernel():
    X, kernel = [[1], [2]], partial(reference.sigmoid_kernel, c=1, d=0)
    assert np.linalg.eigvalsh(kernel(X, X))[0] == pytest.approx(-0.091, abs=5e-4)
    assert not reference.passes_mercer_test(kernel(X, X))
    with pytest.raises(ValueError, match="not positive semi-definite"):
        reference.fit_kernel_svm(X, [-1, 1], 1, kernel)


def test_an_asymmetric_matrix_fails_mercers_test():
    assert not reference.passes_mercer_test([[1, 1], [0, 1]])


@pytest.mark.parametrize("seed", range(3))
def test_cross_validation_matches_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    (X, y), folds, Cs, sigmas = problem(rng, 41), rng.permutation(41) % 3, [0.3, 10], [0.1, 0.6, 3]

    def risk(C, sigma):
        model = SVC(C=C, gamma=0.5 / sigma**2, tol=1e-8)
        return np.mean(cross_val_predict(model, X, y, cv=PredefinedSplit(folds)) != y)

    C, sigma, risks = reference.choose_c_and_sigma(X, y, folds, Cs, sigmas)
    np.testing.assert_allclose(risks, [[risk(each, width) for width in sigmas] for each in Cs])
    assert risks[Cs.index(C), sigmas.index(sigma)] == risks.min()


def test_kernels_take_lists_single_points_and_whole_floats():
    assert reference.polynomial_kernel([1, 2], [[3, 1], [0, -1]], 3.0).tolist() == [[216, -1]]


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("linear_kernel", (np.eye(2), np.eye(3)), r"B must have shape \(any, 2\)"),
        ("polynomial_kernel", (np.eye(2), np.eye(2), 1.5), "degree must be a whole number"),
        ("polynomial_feature_map", (np.eye(2), 0), "degree must be a whole number"),
        ("rbf_kernel", (np.eye(2), np.eye(2), 0), "sigma must be finite and above 0"),
        ("passes_mercer_test", (np.ones((2, 3)),), "grams must have shape"),
        ("fit_kernel_svm", (np.eye(2), [1, -1], 1, np.vdot), r"kernel\(X, X\) must have shape"),
        ("fit_kernel_svm", (np.eye(2), [1, 1], 1, np.inner), "both classes"),
        ("choose_c_and_sigma", (np.eye(2), [1, -1], [0, 0], [1], [1]), "at least two folds"),
    ],
)
def test_bad_input_is_named(name, arguments, message):
    with pytest.raises(ValueError, match=message):
        getattr(reference, name)(*arguments)
