"""The exercises of least_squares."""

import numpy as np
from scipy import linalg, optimize

import reference
from autograder.authoring import Exercise, minimises


def plane(rng, n, p, active=None):
    """Correlated, off-centre features, and targets near a plane that misses the origin."""
    X = rng.normal(size=(n, p)) + 0.7 * rng.normal(size=(n, 1)) + rng.uniform(1, 3, p)
    w = rng.choice([-1, 1], p) * rng.uniform(1, 3, p)
    w[p if active is None else active :] = 0
    return X, (X - X.mean(axis=0)) @ w + rng.uniform(25, 30) + rng.normal(size=n)


def few_points(rng):
    x = np.sort(rng.choice(np.arange(1.0, 8.0), 4, replace=False))
    return x[:, None], 2 * x + rng.integers(3, 9, 4)


def with_ones(X):
    return np.column_stack([X, np.ones(len(X))])


def split(theta):
    return theta[:-1], theta[-1]


# ---- squared_risk

squared = Exercise(reference.squared_risk, points=1, seconds=2)


@squared.case
def noisy_predictions(rng):
    """30 predictions that err in both directions."""
    y = rng.normal(3, 2, 30)
    return y, y + rng.normal(0.5, 2, 30)


@squared.case(hidden=True)
def other_lengths(rng):
    """Samples of other sizes."""
    n = rng.integers(2, 9)
    return rng.normal(0, 3, n), rng.normal(0, 3, n)


@squared.sample
def three_numbers(rng):
    return rng.integers(0, 4, 3).astype(float), rng.integers(2, 8, 3).astype(float)


@squared.solution
def by_dot_product(y, predictions):
    return (y - predictions) @ (y - predictions) / len(y)


@squared.mistake
def summed(y, predictions):
    """This is the sum of the squared errors. A risk is their mean."""
    return np.sum((y - predictions) ** 2)


@squared.mistake
def rooted(y, predictions):
    """This is the square root of the risk. Leave the root out."""
    return np.sqrt(np.mean((y - predictions) ** 2))


@squared.mistake
def halved(y, predictions):
    """This is half of the risk. Some books put 1/2 in front, but this course does not."""
    return np.mean((y - predictions) ** 2) / 2


@squared.mistake
def squared_after_averaging(y, predictions):
    """You square the mean error, so errors cancel. Square each one first."""
    return np.mean(y - predictions) ** 2


# ---- zero_one_risk

zero_one = Exercise(reference.zero_one_risk, points=1, seconds=2)


def mislabelled(rng, n, classes):
    y = rng.permutation(np.arange(n) % classes)
    wrong = rng.permutation(n) < rng.integers(n // 5, n // 2 - 1)
    return y, np.where(wrong, classes - 1 - y, y)


@zero_one.case
def two_classes(rng):
    """41 labels from two classes."""
    return mislabelled(rng, 41, 2)


@zero_one.case(hidden=True)
def many_classes(rng):
    """Labels from more than two classes."""
    return mislabelled(rng, 59, 6)


@zero_one.sample
def five_labels(rng):
    return rng.integers(0, 4, 5), rng.integers(0, 4, 5)


@zero_one.solution
def by_counting(y, predictions):
    return sum(a != b for a, b in zip(y, predictions, strict=True)) / len(y)


@zero_one.mistake
def accuracy(y, predictions):
    """This is the share of right labels. The risk is the share of wrong ones."""
    return np.mean(y == predictions)


@zero_one.mistake
def counted(y, predictions):
    """This is the number of wrong labels. Divide it by n."""
    return np.sum(y != predictions)


@zero_one.mistake
def label_distance(y, predictions):
    """You subtract the labels, so mistaking 0 for 3 costs 3. Every wrong label costs 1."""
    return np.mean(np.abs(y - predictions))


# ---- squared_error_gradient

gradient = Exercise(reference.squared_error_gradient, points=2)


@gradient.case
def away_from_the_minimum(rng):
    """20 examples with 3 features, at arbitrary w and b."""
    return *plane(rng, 20, 3), rng.normal(size=3), rng.uniform(1, 3)


@gradient.case(hidden=True)
def square_matrix(rng):
    """As many features as examples, where a missing transpose raises no error."""
    return *plane(rng, 5, 5), rng.normal(size=5), rng.uniform(-3, -1)


@gradient.sample
def two_by_two(rng):
    X, y, w = (rng.integers(1, 5, shape).astype(float) for shape in [(2, 2), 2, 2])
    return X, y, w, 1.0


@gradient.solution
def example_by_example(X, y, w, b):
    errors = [x @ w + b - target for x, target in zip(X, y, strict=True)]
    return 2 * sum(error * x for error, x in zip(errors, X, strict=True)), 2 * sum(errors)


@gradient.mistake
def sign_of_the_notes(X, y, w, b):
    """The sign is reversed, as it is in the lecture notes. The derivative of y - Xw - b with
    respect to w is -X."""
    return tuple(-part for part in reference.squared_error_gradient(X, y, w, b))


@gradient.mistake
def no_factor_two(X, y, w, b):
    """This is half of the gradient. The derivative of r^2 is 2r."""
    return tuple(part / 2 for part in reference.squared_error_gradient(X, y, w, b))


@gradient.mistake
def gradient_of_the_mean(X, y, w, b):
    """This is the gradient of the mean error. E is a sum, so do not divide by n."""
    return tuple(part / len(y) for part in reference.squared_error_gradient(X, y, w, b))


@gradient.mistake
def residual_without_offset(X, y, w, b):
    """Your residual leaves out b. It is y - Xw - b."""
    return reference.squared_error_gradient(X, y, w, 0)


# ---- fit_least_squares

least_squares = Exercise(
    reference.fit_least_squares,
    points=3,
    accept=minimises(reference.squared_error, gap=1e-6),
    uses=[gradient],
)


@least_squares.case(weight=2)
def noisy_plane(rng):
    """40 points near a plane that misses the origin."""
    return plane(rng, 40, 3)


@least_squares.case
def one_feature(rng):
    """A line through 12 points."""
    return plane(rng, 12, 1)


@least_squares.case(hidden=True, weight=2)
def powers_of_x(rng):
    """Polynomial features of degree 6 on [-1, 1]."""
    x = np.linspace(-1, 1, 30) + rng.uniform(-0.02, 0.02, 30)
    return reference.polynomial_basis(x, 6), 2 + np.sin(3 * x) + rng.normal(0, 0.3, 30)


@least_squares.case(hidden=True)
def repeated_feature(rng):
    """One feature is a copy of another, so the normal equations have many solutions."""
    X, y = plane(rng, 32, 3)
    # Whole numbers keep the copy exact through every sum, whichever way a solver rounds.
    return np.round(2 * X)[:, [0, 1, 2, 0]], y


least_squares.sample(few_points)


@least_squares.solution
def by_pseudo_inverse(X, y):
    A = with_ones(X)
    return split(np.linalg.pinv(A) @ y.reshape(-1, 1))


@least_squares.solution
def by_normal_equations(X, y):
    A = with_ones(X)
    return split(np.linalg.pinv(A.T @ A) @ A.T @ y)


@least_squares.solution
def by_scipy_minimize(X, y):
    def error(theta):
        return reference.squared_error(X, y, *split(theta))

    return split(optimize.minimize(error, np.zeros(X.shape[1] + 1)).x)


@least_squares.mistake
def through_the_origin(X, y):
    """Your plane goes through the origin. Fit b too, with a column of ones."""
    return np.linalg.lstsq(X, y, rcond=None)[0], 0.0


@least_squares.mistake
def offset_is_the_mean(X, y):
    """Your w is right, but b is the mean of y. That holds only for centred features: the plane
    must pass through the point of means."""
    return reference.fit_least_squares(X, y)[0], y.mean()


@least_squares.mistake
def offset_from_the_wrong_end(X, y):
    """You put the column of ones at one end of the matrix, and read b from the other end."""
    w, b = reference.fit_least_squares(X, y)
    return split(np.append(b, w))


@least_squares.mistake
def needs_an_inverse(X, y):
    """With dependent features the normal equations have no inverse. Use a routine that copes
    with that, such as np.linalg.lstsq."""
    A = with_ones(X)
    if np.linalg.matrix_rank(A) < A.shape[1]:
        raise np.linalg.LinAlgError("Singular matrix")
    return split(np.linalg.solve(A.T @ A, A.T @ y))


# ---- polynomial_basis

basis = Exercise(reference.polynomial_basis, points=1, seconds=2)


@basis.case
def quartic(rng):
    """Degree 4 on 9 points."""
    return rng.uniform(-1, 1, 9), 4


@basis.case(hidden=True)
def degree_one(rng):
    """Degree 1, which is still a matrix with one column."""
    return rng.uniform(-1, 1, 6), 1


@basis.case(hidden=True)
def high_degree(rng):
    """A degree that is as high as the number of points."""
    return rng.uniform(-1, 1, 8), 8


@basis.sample
def two_numbers(rng):
    return rng.choice([-3.0, -2.0, 2.0, 3.0], 2, replace=False), 3


@basis.solution
def by_vandermonde(x, degree):
    return np.vander(x, degree + 1, increasing=True)[:, 1:]


@basis.mistake
def with_constant(x, degree):
    """Your matrix has an extra column of ones. Start at x, since b stands for the constant."""
    return np.vander(x, degree + 1, increasing=True)


@basis.mistake
def from_power_zero(x, degree):
    """Your powers run from 0 to degree - 1. They should run from 1 to degree."""
    return np.vander(x, degree, increasing=True)


@basis.mistake
def descending(x, degree):
    """Your columns are in reverse order. The first is x and the last is x**degree."""
    return reference.polynomial_basis(x, degree)[:, ::-1]


@basis.mistake
def transposed(x, degree):
    """Your matrix is transposed. Each example is a row, and each power a column."""
    return reference.polynomial_basis(x, degree).T


# ---- standardise

scaling = Exercise(reference.standardise, points=2, seconds=2)


def unequal_columns(rng, n, p):
    return rng.normal(size=(n, p)) * rng.uniform(2, 9, p) + rng.uniform(-20, 20, p)


@scaling.convention
def with_divisor_n_minus_one(X, queries):
    return (queries - X.mean(axis=0)) / np.where(np.ptp(X, axis=0), X.std(axis=0, ddof=1), 1)


@scaling.case(weight=2)
def new_queries(rng):
    """6 queries that are not the 15 training examples."""
    return unequal_columns(rng, 15, 3), unequal_columns(rng, 6, 3)


@scaling.case(hidden=True)
def single_query(rng):
    """A single query, with features whose deviations are below 1."""
    return unequal_columns(rng, 10, 4) / 20, unequal_columns(rng, 1, 4) / 20


@scaling.case(hidden=True)
def constant_column(rng):
    """A column that is constant in the training set, but not in the queries."""
    X = unequal_columns(rng, 8, 3)
    X[:, 1] = rng.integers(2, 9)
    return X, unequal_columns(rng, 4, 3)


@scaling.sample
def small_table(rng):
    X = np.array([[1.0, 2.0], [5.0, rng.choice([2.0, 8.0])]])
    return X, rng.integers(3, 10, (2, 2)).astype(float)


@scaling.solution
def with_pandas(X, queries):
    import pandas as pd

    table = pd.DataFrame(X)
    return (pd.DataFrame(queries) - table.mean()) / table.std().replace(0, 1)


@scaling.mistake
def statistics_of_the_queries(X, queries):
    """You use the mean and deviation of the queries. Use those of X, so that a value means the
    same in training and afterwards."""
    return reference.standardise(queries, queries)


@scaling.mistake
def divided_by_variance(X, queries):
    """You divide by the variance. Divide by its square root."""
    return (queries - X.mean(axis=0)) / np.where(np.ptp(X, axis=0), X.var(axis=0), 1)


@scaling.mistake
def one_scale_for_all(X, queries):
    """You take one mean and one deviation over the whole matrix. Take them by column: axis=0."""
    return (queries - X.mean()) / X.std()


@scaling.mistake
def divided_by_zero(X, queries):
    """A constant column has deviation 0. Only subtract its mean."""
    return (queries - X.mean(axis=0)) / X.std(axis=0)


# ---- fit_ridge

ridge = Exercise(
    reference.fit_ridge,
    points=3,
    accept=minimises(reference.ridge_objective, gap=1e-6),
    uses=[gradient],
)


@ridge.case
def light_penalty(rng):
    """40 points near a plane that misses the origin, with a light penalty."""
    return *plane(rng, 40, 3), round(rng.uniform(2, 4), 2)


@ridge.case(hidden=True)
def heavy_penalty(rng):
    """A heavy penalty."""
    return *plane(rng, 25, 5), rng.uniform(15, 30)


@ridge.case(hidden=True)
def more_features_than_points(rng):
    """More features than examples."""
    return *plane(rng, 8, 12), rng.uniform(0.3, 0.7)


@ridge.sample
def few_points_and_a_penalty(rng):
    return *few_points(rng), 6.0


@ridge.solution
def by_inverse(X, y, lam):
    A = with_ones(X)
    penalty = np.diag([lam] * X.shape[1] + [0])
    return split(np.linalg.inv(A.T @ A + penalty) @ A.T @ y)


@ridge.solution
def by_extra_rows(X, y, lam):
    p = X.shape[1]
    A = np.vstack([with_ones(X), np.sqrt(lam) * np.eye(p, p + 1)])
    return split(linalg.lstsq(A, np.append(y, np.zeros(p)))[0])


@ridge.solution
def by_bfgs(X, y, lam):
    def objective(theta):
        return reference.ridge_objective(X, y, lam, *split(theta))

    return split(optimize.minimize(objective, np.zeros(X.shape[1] + 1)).x)


@ridge.mistake
def penalised_offset(X, y, lam):
    """Your penalty also shrinks b, as it does in the lecture notes. Only w is penalised."""
    A = with_ones(X)
    return split(np.linalg.solve(A.T @ A + lam * np.eye(A.shape[1]), A.T @ y))


@ridge.mistake
def penalty_for_a_mean(X, y, lam):
    """Your penalty is n times too strong. The objective has the sum of the squared errors, not
    their mean."""
    return reference.fit_ridge(X, y, lam * len(y))


@ridge.mistake
def doubled_penalty(X, y, lam):
    """Your penalty is twice too strong. The gradients of both terms have a factor 2."""
    return reference.fit_ridge(X, y, 2 * lam)


@ridge.mistake
def uncentred(X, y, lam):
    """You solve for w as if there were no offset. Centre X and y first, or fit b with w."""
    w = np.linalg.solve(X.T @ X + lam * np.eye(X.shape[1]), X.T @ y)
    return w, np.mean(y - X @ w)


@ridge.mistake
def offset_of_the_centred_data(X, y, lam):
    """Your w is right, but b is the mean of y. Undo the centring of X as well."""
    return reference.fit_ridge(X, y, lam)[0], y.mean()


@ridge.mistake
def penalty_on_every_entry(X, y, lam):
    """You add lam to every entry of X'X. It belongs on the diagonal only."""
    centred = X - X.mean(axis=0)
    w = np.linalg.lstsq(centred.T @ centred + lam, centred.T @ y, rcond=None)[0]
    return w, np.mean(y - X @ w)


# ---- effective_degrees_of_freedom

freedom = Exercise(reference.effective_degrees_of_freedom, points=2, seconds=2)


def singular_values(X):
    return np.linalg.svd(X, compute_uv=False)


@freedom.convention
def counting_the_offset(X, lam):
    return reference.effective_degrees_of_freedom(X, lam) + 1


@freedom.case
def off_centre_features(rng):
    """20 examples with 4 features whose means are not 0."""
    return plane(rng, 20, 4)[0], round(rng.uniform(5, 30), 2)


@freedom.case(hidden=True)
def wide_matrix(rng):
    """More features than examples."""
    return plane(rng, 6, 10)[0], rng.uniform(1.5, 4)


@freedom.sample
def one_column(rng):
    return few_points(rng)[0], 6.0


@freedom.solution
def by_trace(X, lam):
    centred = X - X.mean(axis=0)
    inverse = np.linalg.inv(centred.T @ centred + lam * np.eye(X.shape[1]))
    return np.trace(centred @ inverse @ centred.T)


@freedom.mistake
def not_centred(X, lam):
    """These are the singular values of X itself. Subtract each column's mean first."""
    return np.sum(singular_values(X) ** 2 / (singular_values(X) ** 2 + lam))


@freedom.mistake
def not_squared(X, lam):
    """The formula has the squares of the singular values."""
    s = singular_values(X - X.mean(axis=0))
    return np.sum(s / (s + lam))


@freedom.mistake
def squared_twice(X, lam):
    """The eigenvalues of X'X are already the squares of the singular values."""
    s = singular_values(X - X.mean(axis=0))
    return np.sum(s**4 / (s**4 + lam))


# ---- soft_threshold

threshold = Exercise(reference.soft_threshold, points=1, seconds=2)


@threshold.case
def both_signs(rng):
    """Entries of both signs, inside and outside the threshold."""
    t = round(rng.uniform(1.2, 1.8), 2)
    return (t * np.array([-3, -1.6, -0.5, 0.4, 1.5, 2.5]) + rng.uniform(-0.3, 0.3, 6)).round(2), t


@threshold.case(hidden=True)
def on_the_edge(rng):
    """Entries that are exactly 0, t and -t, among others."""
    t = rng.uniform(0.2, 0.8)
    return rng.permutation([0, t, -t, *(t * rng.uniform(1.5, 4, 2) * [1, -1])]), t


@threshold.solution
def by_clipping(z, t):
    return z - np.clip(z, -t, t)


@threshold.mistake
def hard_threshold(z, t):
    """You leave the large entries as they are. They move towards 0 by t as well."""
    return np.where(np.abs(z) > t, z, 0)


@threshold.mistake
def positive_side_only(z, t):
    """Your negative entries all become 0. Those below -t should stay negative."""
    return np.maximum(z - t, 0)


@threshold.mistake
def sign_lost(z, t):
    """The sizes are right, but the negative entries have lost their sign."""
    return np.maximum(np.abs(z) - t, 0)


# ---- fit_lasso

lasso = Exercise(
    reference.fit_lasso,
    points=4,
    accept=minimises(reference.lasso_objective, gap=1e-4),
    uses=[threshold, gradient],
)


@lasso.case(weight=3)
def sparse_truth(rng):
    """40 examples with 6 correlated features, of which 3 matter."""
    return *plane(rng, 40, 6, active=3), round(rng.uniform(20, 40), 1)


@lasso.case(hidden=True, weight=2)
def light_lasso(rng):
    """A light penalty, and weights that are all negative."""
    X, _ = plane(rng, 30, 5)
    return X, 40 - X @ rng.uniform(1, 3, 5) + rng.normal(size=30), rng.uniform(4, 8)


@lasso.case(hidden=True, weight=2)
def wide_lasso(rng):
    """More features than examples."""
    return *plane(rng, 15, 20, active=3), rng.uniform(8, 14)


@lasso.case(hidden=True)
def one_weight_survives(rng):
    """A penalty so heavy that few weights are left."""
    X, y = plane(rng, 20, 4, active=1)
    return X, y, np.abs((X - X.mean(axis=0)).T @ y).max() * rng.uniform(0.9, 1.2)


lasso.sample(few_points_and_a_penalty)


@lasso.solution
def by_proximal_gradient(X, y, lam):
    centred = X - X.mean(axis=0)
    step = 1 / (2 * np.linalg.norm(centred, 2) ** 2)
    w = np.zeros(X.shape[1])
    for _ in range(2000):
        z = w + 2 * step * centred.T @ (y - centred @ w)
        w = np.sign(z) * np.maximum(np.abs(z) - step * lam, 0)
    return w, np.mean(y - X @ w)


@lasso.solution
def by_bounded_halves(X, y, lam):
    centred, p = X - X.mean(axis=0), X.shape[1]

    def objective(halves):
        return np.sum((y - y.mean() - centred @ (halves[:p] - halves[p:])) ** 2) + lam * sum(halves)

    halves = optimize.minimize(objective, np.zeros(2 * p), bounds=[(0, None)] * (2 * p)).x
    w = halves[:p] - halves[p:]
    return list(w), np.mean(y - X @ w)


@lasso.mistake
def threshold_at_lam(X, y, lam):
    """Your penalty is twice too strong. The squared error has no 1/2 in front, so the threshold
    is lam / 2."""
    return reference.fit_lasso(X, y, 2 * lam)


@lasso.mistake
def lasso_for_a_mean(X, y, lam):
    """Your penalty is far too strong. The objective has the sum of the squared errors, not their
    mean."""
    return reference.fit_lasso(X, y, lam * len(y))


@lasso.mistake
def one_sweep(X, y, lam):
    """This is the result of a single sweep. Each update changes the best value of the other
    weights, so repeat until they stop moving."""
    centred, w = X - X.mean(axis=0), np.zeros(X.shape[1])
    for j, column in enumerate(centred.T):
        w[j] = reference.soft_threshold(column @ (y - centred @ w), lam / 2) / (column @ column)
    return w, np.mean(y - X @ w)


@lasso.mistake
def lasso_offset_of_the_centred_data(X, y, lam):
    """Your w is right, but b is the mean of y. Undo the centring of X as well."""
    return reference.fit_lasso(X, y, lam)[0], y.mean()
