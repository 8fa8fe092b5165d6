"""The exercises of kernels."""

import itertools
import math
from functools import partial

import numpy as np
from scipy import linalg, optimize
from scipy.spatial.distance import cdist

import reference
from autograder.authoring import Exercise, exactly, satisfies

ACCURACY = 1e-2
NEARLY = 0.1


def points(rng, n, p):
    return 0.6 * rng.normal(size=(n, p)) + 0.3 * rng.normal(size=(n, 1)) + rng.uniform(0.2, 0.6, p)


def small_matrices(rng):
    return rng.integers(-1, 3, (2, 2)).astype(float), rng.integers(1, 4, (3, 2)).astype(float)


def disc_and_ring(rng, n, noise=0.35):
    """Overlapping classes of unequal size, off-centre, that need a curved boundary."""
    y = rng.permutation(np.where(np.arange(n) < 0.3 * n, 1.0, -1.0))
    angle = rng.uniform(0, 2 * np.pi, n)
    X = np.where(y > 0, 0.3, 1.2)[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])
    return X + rng.normal(0, noise, (n, 2)) + rng.uniform(0.3, 0.6, 2), y


def laplace_kernel(A, B, width):
    """For the public cases, whose functions students can read: it is not an exercise."""
    return np.exp(-cdist(np.atleast_2d(A), np.atleast_2d(B), "cityblock") / width)


def minimum_kernel(A, B):
    return np.minimum.outer(np.atleast_2d(A)[:, 0], np.atleast_2d(B)[:, 0])


# ---- polynomial_feature_map


def has_the_weighted_monomials(answer, expected, X, degree):
    def furthest_from_a_column(got, wanted):
        errors = (
            np.abs(got[:, :, None] - wanted[:, None, :]) / np.maximum(np.abs(wanted), 1)[:, None]
        )
        return errors.max(axis=0).min(axis=0).max()

    def directions(columns):
        return columns / np.maximum(np.abs(columns).max(axis=0), 1e-300)

    yield (
        furthest_from_a_column(directions(answer), directions(expected)) / 1e-6,
        "A monomial is missing: no column is a positive multiple of it.",
    )
    yield (
        furthest_from_a_column(answer, expected) / 1e-8,
        "The monomials are right, but their weights are not, so the inner products are not "
        "(1 + a . b)^degree. The lecture notes' map, with no weights, gives another kernel.",
    )


feature_map = Exercise(
    reference.polynomial_feature_map, points=3, accept=satisfies(has_the_weighted_monomials)
)


@feature_map.case
def quadratic_in_the_plane(rng):
    """Degree 2 with 2 features."""
    return rng.uniform(-1, 1, (8, 2)), 2


@feature_map.case
def one_feature(rng):
    """Degree 4 with a single feature."""
    return rng.uniform(-1, 1, (7, 1)), 4


@feature_map.case(hidden=True, weight=2)
def many_monomials(rng):
    """Higher degrees with several features."""
    return rng.uniform(-1, 1, (6, rng.integers(3, 5))), int(rng.integers(3, 5))


@feature_map.sample
def one_point(rng):
    return np.array([[2.0, 3.0], [rng.integers(4, 8), 1.0]]), 2


def weighted_monomials(X, degree, weight):
    """`weight` takes the powers, of which the first is that of x_0 = 1."""
    powers = [
        k for k in itertools.product(range(degree + 1), repeat=X.shape[1]) if sum(k) <= degree
    ]
    powers.sort(key=lambda k: (sum(k), [-each for each in k]))
    return np.column_stack([weight(degree - sum(k), *k) * np.prod(X**k, axis=1) for k in powers])


def multinomial(*powers):
    return math.factorial(sum(powers)) / math.prod(map(math.factorial, powers))


@feature_map.solution
def in_reverse_order(X, degree):
    return weighted_monomials(X, degree, lambda *k: multinomial(*k) ** 0.5)[:, ::-1]


@feature_map.solution
def by_merging_the_tensor_power(X, degree):
    padded, groups = np.column_stack([X, np.ones(len(X))]), {}
    for factors in itertools.product(range(padded.shape[1]), repeat=degree):
        groups.setdefault(tuple(sorted(factors)), []).append(padded[:, factors].prod(axis=1))
    return np.transpose([np.sqrt(len(group)) * group[0] for group in groups.values()]).tolist()


@feature_map.mistake
def unweighted_as_in_the_notes(X, degree):
    """These are the plain monomials, as in the lecture notes. To give the polynomial kernel, each
    needs a weight."""
    return weighted_monomials(X, degree, lambda *k: 1)


@feature_map.mistake
def no_square_root(X, degree):
    """Your weights are the multinomial coefficients. A weight enters the inner product twice, once
    from each point."""
    return weighted_monomials(X, degree, multinomial)


@feature_map.mistake
def constant_not_counted(X, degree):
    """Your coefficients leave out k_0, the power of x_0 = 1."""
    return weighted_monomials(X, degree, lambda *k: multinomial(*k[1:]) ** 0.5)


@feature_map.mistake
def no_constant_column(X, degree):
    """The constant column is missing. It gives the 1 in the expansion of (1 + a . b)^degree."""
    return reference.polynomial_feature_map(X, degree)[:, 1:]


# ---- linear_kernel

linear = Exercise(reference.linear_kernel, points=1, seconds=2)
linear.sample(small_matrices)


@linear.case
def two_sets(rng):
    """6 points against 4, with 3 features."""
    return points(rng, 6, 3), points(rng, 4, 3)


@linear.case(hidden=True)
def square_matrices(rng):
    """Square matrices, where a wrong transpose raises no error."""
    return points(rng, 4, 4), points(rng, 4, 4)


@linear.solution
def pair_by_pair(A, B):
    return [[np.dot(a, b) for b in B] for a in A]


@linear.mistake
def transposed(A, B):
    """Your matrix is transposed. Its rows belong to A, and its columns to B."""
    return B @ A.T


@linear.mistake
def between_columns(A, B):
    """These are inner products of columns. The examples are the rows."""
    return np.einsum("ki,kj->ij", A, B)


@linear.mistake
def ignores_b(A, B):
    """You compare A with itself. Compare it with B."""
    return np.inner(A, A)


# ---- polynomial_kernel

polynomial = Exercise(reference.polynomial_kernel, points=1, uses=[linear], seconds=2)


@polynomial.case(weight=2)
def cubic(rng):
    """Degree 3, with inner products of both signs."""
    return rng.uniform(-1, 1, (6, 4)), rng.uniform(-1, 1, (5, 4)), 3


@polynomial.case(hidden=True)
def too_many_monomials(rng):
    """Degree 6 with 200 features, and a single row in A."""
    return rng.uniform(-0.3, 0.3, (1, 200)), rng.uniform(-0.3, 0.3, (3, 200)), 6


@polynomial.sample
def small_quadratic(rng):
    return *small_matrices(rng), 2


@polynomial.solution
def by_padding(A, B, degree):
    return np.power(np.inner(np.insert(A, 0, 1, axis=1), np.insert(B, 0, 1, axis=1)), degree)


@polynomial.mistake
def homogeneous(A, B, degree):
    """The 1 is missing, so your kernel has only the monomials of the top degree."""
    return (A @ B.T) ** degree


@polynomial.mistake
def one_outside(A, B, degree):
    """You add the 1 after taking the power. It belongs inside the brackets."""
    return 1 + (A @ B.T) ** degree


@polynomial.mistake
def always_quadratic(A, B, degree):
    """Your power is always 2. Use the degree."""
    return reference.polynomial_kernel(A, B, 2)


# ---- rbf_kernel

rbf = Exercise(reference.rbf_kernel, points=2, uses=[linear], seconds=2)


@rbf.case(weight=2)
def narrow(rng):
    """7 points against 5, with a small sigma."""
    return points(rng, 7, 2), points(rng, 5, 2), round(rng.uniform(0.35, 0.45), 2)


@rbf.case(hidden=True, weight=2)
def wide(rng):
    """A large sigma, and square matrices that share some rows."""
    A = 3 * points(rng, 5, 5)
    return A, np.vstack([3 * points(rng, 3, 5), A[:2]]), rng.uniform(2.5, 3)


@rbf.case(hidden=True)
def single_row(rng):
    """A single row in B."""
    return points(rng, 6, 3), points(rng, 1, 3), rng.uniform(1.3, 1.7)


@rbf.sample
def small_rbf(rng):
    return *small_matrices(rng), 3.0


@rbf.solution
def by_expanding_the_square(A, B, sigma):
    squared = (A * A).sum(axis=1)[:, None] - 2 * A @ B.T + (B * B).sum(axis=1)
    return np.exp(-0.5 * squared / sigma / sigma)


@rbf.solution
def by_norms(A, B, sigma):
    return [[math.exp(-((math.dist(a, b) / sigma) ** 2) / 2) for b in B] for a in A]


@rbf.mistake
def no_factor_two(A, B, sigma):
    """The divisor is 2 sigma^2, and yours is sigma^2."""
    return reference.rbf_kernel(A, B, sigma / np.sqrt(2))


@rbf.mistake
def sigma_not_squared(A, B, sigma):
    """The divisor is 2 sigma^2, and yours is 2 sigma."""
    return reference.rbf_kernel(A, B, np.sqrt(sigma))


@rbf.mistake
def brackets_missing(A, B, sigma):
    """You multiply by sigma^2. In Python, x / 2 * s is (x / 2) * s: put the divisor in brackets."""
    return reference.rbf_kernel(A, B, 1 / sigma)


@rbf.mistake
def distance_not_squared(A, B, sigma):
    """The exponent has the squared distance, and yours has the distance."""
    return np.exp(-cdist(A, B) / (2 * sigma**2))


@rbf.mistake
def sigma_as_gamma(A, B, sigma):
    """This is exp(-gamma |a - b|^2) with sigma in the place of gamma. Here sigma is a width."""
    return np.exp(-sigma * cdist(A, B, "sqeuclidean"))


# ---- sigmoid_kernel

sigmoid = Exercise(reference.sigmoid_kernel, points=1, uses=[linear], seconds=2)


@sigmoid.case
def positive_threshold(rng):
    """6 points against 4, with positive c and d."""
    return *two_sets(rng), round(rng.uniform(0.3, 0.7), 2), round(rng.uniform(1.2, 1.6), 2)


@sigmoid.case(hidden=True)
def negative_threshold(rng):
    """A c above 1, and a negative d."""
    return *square_matrices(rng), rng.uniform(1.2, 1.6), rng.uniform(-0.7, -0.3)


@sigmoid.sample
def small_sigmoid(rng):
    return *small_matrices(rng), 0.25, 0.5


@sigmoid.solution
def by_exponentials(A, B, c, d):
    return 1 - 2 / (1 + np.exp(2 * (c * np.inner(A, B) - d)))


@sigmoid.mistake
def d_added(A, B, c, d):
    """You add d, as some libraries do. In this course it is subtracted."""
    return reference.sigmoid_kernel(A, B, c, -d)


@sigmoid.mistake
def d_scaled(A, B, c, d):
    """Your c multiplies d as well. It multiplies only the inner product."""
    return reference.sigmoid_kernel(A, B, c, c * d)


@sigmoid.mistake
def logistic(A, B, c, d):
    """This is the logistic function. Despite its name, this kernel uses tanh."""
    return 1 / (1 + np.exp(d - c * A @ B.T))


# ---- passes_mercer_test

mercer = Exercise(reference.passes_mercer_test, points=2, accept=exactly(), seconds=2)


def with_spectrum(rng, eigenvalues):
    rotation = np.linalg.qr(rng.normal(size=(len(eigenvalues),) * 2))[0]
    K = rotation * eigenvalues @ rotation.T
    return (K + K.T) / 2


def shuffled(rng, grams):
    return (rng.permutation(np.array(grams)),)


def failing_sigmoid(rng, n):
    """Every entry is positive, and so is the determinant."""
    while True:
        X = rng.uniform(0.3, 1.5, (n, 2))
        K = reference.sigmoid_kernel(X, X, 1, 0)
        eigenvalues = np.linalg.eigvalsh(K)
        if eigenvalues[0] < -1e-2 and np.abs(eigenvalues).min() > 1e-6 and eigenvalues.prod() > 0:
            return K


@mercer.case(weight=3)
def kernels_and_sigmoids(rng):
    """Nine matrices of full rank, of which some come from the sigmoid."""
    X = rng.normal(size=(2, 5, 3))
    grams = [laplace_kernel(each, each, 2) for each in X]
    grams += [with_spectrum(rng, rng.uniform(0.5, 3, 5)) for _ in range(2)]
    grams += [failing_sigmoid(rng, 5) for _ in range(3)]
    return shuffled(rng, grams + [with_spectrum(rng, [sign, 2, 3, 4, -1]) for sign in (-1, 1)])


@mercer.case(weight=2)
def singular_matrices(rng):
    """Singular matrices, some of which have one slightly negative eigenvalue."""
    grams = [reference.linear_kernel(X, X) for X in rng.normal(size=(4, 8, 2))]
    return shuffled(rng, grams + [with_spectrum(rng, [-1e-4, *[0] * 5, 1, 3]) for _ in range(4)])


@mercer.case(hidden=True)
def extreme_scales(rng):
    """Matrices with very large and very small entries."""
    spectra = [[least, 0, 0, 0, 0, 0, 1, 2] for least in (0, 0, -1e-3)]
    scales = 1e-12, 1, 1e12
    return shuffled(rng, [scale * with_spectrum(rng, s) for s in spectra for scale in scales])


@mercer.sample
def two_by_two(rng):
    x = np.array([[1.0], [2.0]])
    cross = rng.integers(-2, 0)
    return shuffled(rng, [np.tanh(x * x.T), x * x.T, [[3, cross], [cross, 2]]])


@mercer.solution
def by_general_eigenvalues(grams):
    spectra = [np.linalg.eigvals(K).real for K in grams]
    return [bool(np.all(values > -1e-9 * np.abs(values).max())) for values in spectra]


@mercer.solution
def by_shifted_cholesky(grams):
    shifted = [K / np.linalg.norm(K, 2) + 1e-9 * np.eye(len(K)) for K in grams]
    return np.array([int(linalg.lapack.dpotrf(K)[1] == 0) for K in shifted])


@mercer.mistake
def sigmoid_passes_as_in_the_notes(grams):
    """You let every symmetric matrix pass, the sigmoid's too. The lecture notes list it as a
    kernel, but it is not one: tanh(x x') on the points 1 and 2 has the eigenvalue -0.09."""
    return np.ones(len(grams), dtype=bool)


@mercer.mistake
def entries_not_eigenvalues(grams):
    """You test the signs of the entries. A kernel may have negative entries, and the sigmoid,
    which the lecture notes wrongly list as a kernel, can fail with positive ones."""
    return (grams >= 0).all(axis=(1, 2))


@mercer.mistake
def no_tolerance(grams):
    """You reject singular matrices. An eigenvalue of 0 is allowed, and rounding can make it
    slightly negative: use the handout's tolerance."""
    return np.linalg.eigvalsh(grams)[:, 0] > 0


@mercer.mistake
def absolute_tolerance(grams):
    """Your tolerance is a fixed number. Scale it by each matrix's largest eigenvalue."""
    return np.linalg.eigvalsh(grams)[:, 0] >= -1e-9


@mercer.mistake
def by_determinant(grams):
    """The determinant is not enough: two negative eigenvalues have a positive product."""
    return np.linalg.det(grams) >= -1e-9


# ---- kernel_svm_scores

scores = Exercise(reference.kernel_svm_scores, points=2)


def machine(rng, n, p):
    y = rng.permutation(np.where(np.arange(n) < 0.4 * n, 1.0, -1.0))
    alpha = rng.uniform(0.2, 2, n) * (rng.permutation(n) > 1)
    alpha[y > 0] = rng.uniform(0.5, 1, np.count_nonzero(y > 0))
    alpha[y > 0] *= alpha[y < 0].sum() / alpha[y > 0].sum()
    return points(rng, n, p), y, alpha, rng.choice([-1, 1]) * rng.uniform(0.3, 1.5)


@scores.case(weight=2)
def new_queries(rng):
    """10 examples and 6 queries, with a kernel that is not one of your four."""
    return *machine(rng, 10, 2), partial(laplace_kernel, width=1.5), points(rng, 6, 2)


@scores.case(hidden=True, weight=2)
def as_many_queries_as_examples(rng):
    """As many queries as examples, where a wrong transpose raises no error."""
    return *machine(rng, 7, 3), partial(reference.polynomial_kernel, degree=3), points(rng, 7, 3)


@scores.case(hidden=True, draws=1)
def one_query(rng):
    """A single query."""
    return *machine(rng, 9, 2), partial(reference.rbf_kernel, sigma=0.7), points(rng, 1, 2)


@scores.sample
def two_examples(rng):
    X, queries = np.array([[1.0], [3.0]]), rng.integers(2, 6, (2, 1)) - [[0.0], [0.5]]
    return X, np.array([-1.0, 1.0]), np.array([2.0, 2.0]), -0.5, minimum_kernel, queries


@scores.solution
def over_the_support_vectors(X, y, alpha, b, kernel, queries):
    used = np.flatnonzero(alpha > 1e-8)
    return b + sum(alpha[i] * y[i] * kernel(X[[i]], queries).T for i in used)


@scores.mistake
def labels_forgotten(X, y, alpha, b, kernel, queries):
    """Your sum leaves out the labels. Each example pulls towards its own class."""
    return kernel(queries, X) @ alpha + b


@scores.mistake
def offset_forgotten(X, y, alpha, b, kernel, queries):
    """Your scores leave out b."""
    return reference.kernel_svm_scores(X, y, alpha, 0, kernel, queries)


@scores.mistake
def signs_only(X, y, alpha, b, kernel, queries):
    """These are the predicted labels. Return the scores themselves."""
    return np.sign(reference.kernel_svm_scores(X, y, alpha, b, kernel, queries))


@scores.mistake
def scores_ignore_the_kernel(X, y, alpha, b, kernel, queries):
    """You use plain inner products. With a kernel there is no w in the input space."""
    return queries @ X.T @ (alpha * y) + b


# ---- fit_kernel_svm


def total_slack(s, y, b):
    return np.maximum(0, 1 - y * (s + b)).sum()


def is_an_optimal_machine(answer, expected, X, y, C, kernel):
    (alpha, b), K, allowed = answer, kernel(X, X), ACCURACY * C
    yield -alpha.min() / allowed, "Infeasible: a multiplier is negative."
    yield (alpha.max() - C) / allowed, "Infeasible: a multiplier is above C."
    yield (
        abs(alpha @ y) / allowed,
        "Infeasible: the sum of alpha_i y_i is not 0. The dual needs this equality, although the "
        "lecture notes drop it from the soft margin's.",
    )
    reached, best = (reference.svm_dual_objective(K, y, each) for each in (alpha, expected[0]))
    yield (
        bool(reached < 1e-6 * best),
        "Solves another problem: W is no higher than at alpha = 0. Are you minimising it, as the "
        "lecture notes do for the soft margin? It must be maximised.",
    )
    if reached >= (1 - NEARLY) * best:
        advice = (
            "Not converged: alpha is feasible and near the optimum, but not within 1%. Give the "
            "solver more steps. If that changes nothing, check the objective's constants."
        )
    else:
        advice = (
            "Solves another problem: alpha is feasible, but far from the optimum. Compare your "
            "objective and constraints with the handout's, and read the solver's message."
        )
    yield (1 - reached / best) / ACCURACY, advice
    # b is judged for the answer's own alpha, so that a solver's error is not charged twice.
    s = K @ (alpha * y)
    rival = expected[1] + np.mean(K @ (expected[0] * y) - s)
    yield (
        (total_slack(s, y, b) - total_slack(s, y, rival)) / (ACCURACY * best / C),
        "Your alpha is right, but another b gives a clearly lower sum of hinge losses.",
    )


fit = Exercise(
    reference.fit_kernel_svm, points=5, accept=satisfies(is_an_optimal_machine), uses=[scores]
)


def midway_between_the_means(s, y):
    return -(s[y > 0].mean() + s[y < 0].mean()) / 2


def is_free(alpha, C):
    return (alpha > 1e-4 * C) & (alpha < (1 - 1e-4) * C)


def telling(draw, C, kernel, has_free=True):
    """A problem on which no shortcut happens to land near an optimal b."""
    while True:
        X, y = draw()
        (alpha, b), K = reference.fit_kernel_svm(X, y, C, kernel), kernel(X, X)
        s = K @ (alpha * y)
        guesses = 0, midway_between_the_means(s, y), np.mean((y - s)[alpha > 1e-4 * C])
        excess = min(total_slack(s, y, guess) for guess in guesses) - total_slack(s, y, b)
        is_telling = excess > 2 * ACCURACY * reference.svm_dual_objective(K, y, alpha) / C
        if is_telling and is_free(alpha, C).any() == has_free:
            return X, y, C, kernel


@fit.case(weight=3)
def ring_with_laplace(rng):
    """30 examples in a disc and a ring, with a kernel that is not one of your four."""
    C = round(rng.uniform(0.5, 0.8), 2)
    return telling(lambda: disc_and_ring(rng, 30), C, partial(laplace_kernel, width=1.5))


@fit.case(hidden=True, weight=3)
def ring_with_rbf(rng):
    """An RBF kernel and a large C, with class +1 outside."""
    X, y = disc_and_ring(rng, 32)
    return X, -y, rng.uniform(3, 5), partial(reference.rbf_kernel, sigma=0.6)


@fit.case(hidden=True, weight=2)
def ring_with_repeats(rng):
    """A polynomial kernel, and repeated examples."""
    X, y = disc_and_ring(rng, 20)
    rows = np.append(np.arange(20), rng.choice(20, 6, replace=False))
    return X[rows], y[rows], rng.uniform(0.2, 0.5), partial(reference.polynomial_kernel, degree=2)


@fit.case(hidden=True)
def none_is_free(rng):
    """No free support vector."""

    def draw():
        y = rng.permutation(np.repeat([1.0, -1.0], [4, 8]))
        return (rng.normal(size=12) + 0.7 * y + 3)[:, None], y

    return telling(draw, rng.uniform(0.05, 0.1), reference.linear_kernel, has_free=False)


@fit.sample
def three_examples(rng):
    x = rng.integers(1, 4) + np.array([0.0, 2.0, rng.integers(5, 9)])
    return x[:, None], np.array([-1.0, 1.0, 1.0]), 2.0, minimum_kernel


def by_hinge_search(K, y, alpha):
    return optimize.minimize_scalar(partial(total_slack, K @ (alpha * y), y)).x


def by_free_vectors(K, y, alpha, C):
    free = (alpha > 1e-2 * C) & (alpha < 0.99 * C)
    return np.mean((y - K @ (alpha * y))[free]) if free.any() else by_hinge_search(K, y, alpha)


@fit.solution
def by_default_slsqp(X, y, C, kernel):
    K = kernel(X, X)
    alpha = optimize.minimize(
        lambda alpha: -reference.svm_dual_objective(K, y, alpha),
        np.zeros(len(y)),
        method="SLSQP",
        bounds=[(0, C)] * len(y),
        constraints={"type": "eq", "fun": lambda alpha: alpha @ y},
    ).x
    free = np.flatnonzero(is_free(alpha, C))
    return alpha, y[free[0]] - K[free[0]] @ (alpha * y) if free.size else by_hinge_search(
        K, y, alpha
    )


@fit.solution
def by_trust_constr(X, y, C, kernel):
    K = kernel(X, X)
    Q = np.outer(y, y) * K
    alpha = optimize.minimize(
        lambda alpha: alpha @ Q @ alpha / 2 - alpha.sum(),
        np.full(len(y), C / 2),
        jac=lambda alpha: Q @ alpha - 1,
        hess=lambda alpha: Q,
        method="trust-constr",
        bounds=optimize.Bounds(0, C),
        constraints=optimize.LinearConstraint(y[None], 0, 0),
    ).x
    return alpha, by_free_vectors(K, y, alpha, C)


@fit.solution
def by_smo(X, y, C, kernel):
    K, low, high = kernel(X, X), np.where(y > 0, 0, -C), np.where(y > 0, C, 0)
    signed, slope = np.zeros(len(y)), y.copy()
    while True:
        i = np.where(signed < high - 1e-12, slope, -np.inf).argmax()
        j = np.where(signed > low + 1e-12, slope, np.inf).argmin()
        if slope[i] - slope[j] < 1e-3:
            return (signed * y).reshape(-1, 1), (slope[i] + slope[j]) / 2
        curvature = max(K[i, i] + K[j, j] - 2 * K[i, j], 1e-12)
        step = min((slope[i] - slope[j]) / curvature, high[i] - signed[i], signed[j] - low[j])
        signed[[i, j]] += step, -step
        slope -= step * (K[i] - K[j])


@fit.solution
def by_projected_gradient(X, y, C, kernel):
    def project(z):
        shifts = np.sort(np.append(z * y, (z - C) * y))
        balance = np.clip(z - np.outer(shifts, y), 0, C) @ y
        return np.clip(z - np.interp(0, -balance, shifts) * y, 0, C)

    K = kernel(X, X)
    Q, rate, alpha = np.outer(y, y) * K, 1 / np.linalg.norm(K, 2), np.zeros(len(y))
    for _ in range(1000):
        alpha = project(alpha + rate * (1 - Q @ alpha))
    return list(alpha), by_hinge_search(K, y, alpha)


@fit.mistake
def minimised_as_in_the_notes(X, y, C, kernel):
    """Your multipliers are all 0, which is where a solver stays if it minimises W. The lecture
    notes write "Min" by mistake: W is maximised, so minimise -W."""
    return np.zeros(len(y)), -1.0


@fit.mistake
def box_only_as_in_the_notes(X, y, C, kernel):
    """You keep only 0 <= alpha <= C, as the lecture notes do. They drop the equality that comes
    from the derivative in b: the sum of alpha_i y_i must be 0."""
    K = kernel(X, X)
    Q = np.outer(y, y) * K
    alpha = optimize.minimize(
        lambda alpha: (alpha @ Q @ alpha / 2 - alpha.sum(), Q @ alpha - 1),
        np.zeros(len(y)),
        jac=True,
        method="SLSQP",
        bounds=optimize.Bounds(0, C),
    ).x
    return alpha, by_hinge_search(K, y, alpha)


def with_offset(X, y, C, kernel, rule):
    alpha, b = reference.fit_kernel_svm(X, y, C, kernel)
    return alpha, rule(alpha, kernel(X, X) @ (alpha * y), b)


@fit.mistake
def class_means_as_in_the_notes(X, y, C, kernel):
    """Your b comes from the class means, as in the lecture notes. That is wrong: use a free
    support vector, or minimise the hinge losses."""
    return with_offset(X, y, C, kernel, lambda alpha, s, b: midway_between_the_means(s, y))


@fit.mistake
def every_support_vector(X, y, C, kernel):
    """Your b is an average over all the support vectors. Those with alpha = C need not be on the
    margin."""
    return with_offset(X, y, C, kernel, lambda alpha, s, b: np.mean((y - s)[alpha > 1e-4 * C]))


@fit.mistake
def needs_a_free_one(X, y, C, kernel):
    """With no free support vector, you take the mean of nothing. Minimise the sum of the hinge
    losses over b instead."""
    return with_offset(X, y, C, kernel, lambda a, s, b: b if is_free(a, C).any() else np.nan)


@fit.mistake
def fit_ignores_the_kernel(X, y, C, kernel):
    """This is the linear SVM. The Gram matrix is kernel(X, X)."""
    return reference.fit_kernel_svm(X, y, C, reference.linear_kernel)


@fit.mistake
def without_the_half(X, y, C, kernel):
    """Your quadratic term is twice too large. It has a factor 1/2."""
    K = kernel(X, X)
    alpha = reference.fit_svm_dual(2 * K, y, C)
    return alpha, reference.svm_offset(K, y, alpha, C)


# ---- choose_c_and_sigma


def is_the_best_pair(answer, expected, X, y, folds, Cs, sigmas, learner):
    (C, sigma, risks), table = answer, expected[2]
    yield np.abs(risks - table).max() / 1e-8, "The table of risks is not the expected one."
    chosen = np.outer(np.isclose(Cs, C), np.isclose(sigmas, sigma))
    yield not chosen.any(), "The first two items are not a value from Cs and one from sigmas."
    yield (
        (table[chosen].min() - table.min()) / 1e-8,
        "The table is right, but another pair is better.",
    )


choice = Exercise(reference.choose_c_and_sigma, points=4, accept=satisfies(is_the_best_pair))


def laplace_learner(X, y, queries, C, sigma):
    """A least-squares machine, for the public cases: an SVM's code would be an answer."""
    system = laplace_kernel(X, X, sigma) + np.eye(len(y)) / C
    weights = np.linalg.solve(system, np.ravel(y) - np.mean(y))
    return laplace_kernel(queries, X, sigma) @ weights + np.mean(y)


def tuning(rng, sizes, Cs, sigmas, learner):
    """A grid whose first and last pairs do not win, and on which no score is near 0."""
    while True:
        folds = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
        X, y = disc_and_ring(rng, len(folds), noise=0.25)
        if any(np.ptp(y[folds != fold]) == 0 for fold in folds):
            continue
        args = X, y, folds, rng.permutation(Cs), rng.permutation(sigmas)
        seen = []

        def watched(*inputs, seen=seen):
            seen.extend(result := learner(*inputs))
            return result

        risks = reference.choose_c_and_sigma(*args, watched)[2]
        if min(risks[0, 0], risks[-1, -1]) > risks.min() and np.abs(seen).min() > 1e-5:
            return *args, learner


@choice.case(weight=2)
def three_equal_folds(rng):
    """30 examples in three folds, with 2 values of C and 3 of sigma."""
    return tuning(rng, [10, 10, 10], [0.3, 8.0], [0.1, 0.7, 4.0], laplace_learner)


@choice.case(hidden=True)
def unequal_folds(rng):
    """Four folds of unequal size, and more values of C than of sigma."""
    return tuning(rng, [9, 8, 8, 6], [0.2, 1.5, 20.0], [0.15, 1.2], laplace_learner)


@choice.case(hidden=True, draws=1)
def a_real_svm(rng):
    """An RBF SVM as the learner, on a square grid."""
    return tuning(rng, [13, 13], [0.4, 5.0], [0.2, 0.9], reference.rbf_svm_learner)


@choice.sample
def six_examples(rng):
    X, y = np.arange(6.0)[:, None], rng.permutation([-1.0, -1, -1, -1, 1, 1])
    return X, y, np.arange(6) % 3, np.array([0.1, 9.0]), np.array([0.5, 3.0]), laplace_learner


def risk_table(X, y, folds, Cs, sigmas, learner, trains_on=np.logical_not):
    """The mean of the folds' error rates."""

    def rate(held, C, sigma):
        train = trains_on(held)
        return np.mean(np.sign(learner(X[train], y[train], X[held], C, sigma)) != y[held])

    masks = [folds == fold for fold in range(folds.max() + 1)]
    return np.array([[np.mean([rate(m, C, s) for m in masks]) for s in sigmas] for C in Cs])


def with_pair(table, Cs, sigmas, pick=np.argmin):
    i, j = np.unravel_index(pick(table), table.shape)
    return Cs[i], sigmas[j], table


@choice.convention
def mean_of_the_folds(X, y, folds, Cs, sigmas, learner):
    return with_pair(risk_table(X, y, folds, Cs, sigmas, learner), Cs, sigmas)


@choice.solution
def last_of_the_tied(X, y, folds, Cs, sigmas, learner):
    table = risk_table(X, y, folds, Cs, sigmas, learner)
    i, j = np.argwhere(table == table.min())[-1]
    return [Cs[i], sigmas[j], table.tolist()]


@choice.solution
def by_pooled_predictions(X, y, folds, Cs, sigmas, learner):
    def risk(C, sigma):
        pooled = np.empty(len(y))
        for fold in set(folds.tolist()):
            held, rest = np.flatnonzero(folds == fold), np.flatnonzero(folds != fold)[::-1]
            pooled[held] = learner(X[rest], y[rest], X[held], C=C, sigma=sigma)
        return 1 - np.mean(pooled * y > 0)

    return with_pair(np.array([[risk(C, sigma) for sigma in sigmas] for C in Cs]), Cs, sigmas)


@choice.mistake
def trains_on_everything(X, y, folds, Cs, sigmas, learner):
    """These are training risks: the learner has seen the examples that it predicts. Leave the
    fold out."""
    return with_pair(risk_table(X, y, folds, Cs, sigmas, learner, np.ones_like), Cs, sigmas)


@choice.mistake
def worst_pair(X, y, folds, Cs, sigmas, learner):
    """You choose the pair with the highest risk. Choose the lowest."""
    table = reference.choose_c_and_sigma(X, y, folds, Cs, sigmas, learner)[2]
    return with_pair(table, Cs, sigmas, np.argmax)


@choice.mistake
def accuracies(X, y, folds, Cs, sigmas, learner):
    """Your table holds the share of right predictions. A risk is the share of wrong ones."""
    C, sigma, table = reference.choose_c_and_sigma(X, y, folds, Cs, sigmas, learner)
    return C, sigma, 1 - table


@choice.mistake
def error_counts(X, y, folds, Cs, sigmas, learner):
    """Your table holds the number of wrong predictions. Divide it by n."""
    C, sigma, table = reference.choose_c_and_sigma(X, y, folds, Cs, sigmas, learner)
    return C, sigma, table * len(y)


@choice.mistake
def table_transposed(X, y, folds, Cs, sigmas, learner):
    """Your table is transposed. Its rows belong to Cs, and its columns to sigmas."""
    C, sigma, table = reference.choose_c_and_sigma(X, y, folds, Cs, sigmas, learner)
    return C, sigma, table.T
