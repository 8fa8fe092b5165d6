"""The exercises of logistic."""

import numpy as np
from scipy import optimize, special

import reference
from autograder.authoring import Exercise, minimises


def classes(rng, sizes, p, spread=1.5):
    """Correlated, off-centre features, in classes of these sizes whose centres are spread apart."""
    y = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    centres = rng.normal(size=(len(sizes), p))
    centres -= centres.mean(axis=0)
    centres *= spread / np.linalg.norm(centres, axis=1).max()
    # Leaning the same way as the offset keeps b far from 0, where penalising it would not show.
    centres += np.linspace(0, 0.8, len(sizes))[:, None]
    noise = 0.8 * rng.normal(size=(len(y), p)) + 0.5 * rng.normal(size=(len(y), 1))
    return centres[y] + noise + rng.uniform(1, 2, p), y


def slabs(rng, sizes, p):
    """Classes that follow one another along the diagonal, with gaps between them."""
    X = 0.7 * rng.normal(size=(sum(sizes), p)) + rng.uniform(1, 2, p)
    y = np.repeat(np.arange(len(sizes)), sizes)[X.sum(axis=1).argsort().argsort()]
    return X + 0.4 * y[:, None], y


def few_points(rng, labels):
    x = np.sort(rng.choice(np.arange(1.0, 7.0), len(labels), replace=False))
    return x[:, None], np.array(labels)


def with_ones(X):
    return np.column_stack([X, np.ones(len(X))])


def split(theta):
    return theta[:-1], theta[-1]


def one_hot(y, K):
    return (y[:, None] == np.arange(K)) * 1.0


def by_row(table):
    return table / table.sum(axis=1, keepdims=True)


# ---- sigmoid

squash = Exercise(reference.sigmoid, points=1, bans=["scipy.special.expit"], seconds=2)


@squash.case(weight=2)
def moderate_scores(rng):
    """20 scores of both signs, and 0."""
    return (np.append(rng.uniform(0.1, 8, 20) * np.resize([1, -1], 20), 0),)


@squash.case(hidden=True, weight=2)
def matrix_of_scores(rng):
    """A matrix of scores, some of them far into the tails."""
    return (rng.permutation(np.linspace(-22, 22, 24) + rng.uniform(-1, 1, 24)).reshape(4, 6),)


@squash.case(hidden=True)
def huge_scores(rng):
    """Scores near +1000 and -1000, among ordinary ones."""
    return (rng.permutation(rng.normal(size=8) + np.repeat([-1000, 0, 0, 1000], 2)),)


@squash.sample
def three_scores(rng):
    return (np.array([-rng.integers(1, 4), 0.0, rng.integers(1, 4)]),)


@squash.solution
def as_written(z):
    return 1 / (1 + np.exp(-z))


@squash.solution
def by_tanh(z):
    return (1 + np.tanh(z / 2)) / 2


@squash.solution
def clipped_far_out(z):
    return 1 / (1 + np.exp(-np.clip(z, -30, 30)))


@squash.mistake
def mirrored(z):
    """This is sigmoid(-z), which falls as z grows. Check the sign in the exponent."""
    return reference.sigmoid(-z)


@squash.mistake
def brackets_missing(z):
    """This is 1 / 1 + exp(-z). The denominator needs brackets."""
    return 1 + np.exp(-z)


@squash.mistake
def infinity_over_infinity(z):
    """For a large z, exp(z) / (1 + exp(z)) is infinity over infinity. Use a form in which an
    overflow does no harm, or cannot happen."""
    return np.exp(z) / (1 + np.exp(z))


# ---- logistic_gradient

gradient = Exercise(reference.logistic_gradient, points=2, uses=[squash], seconds=2)


def unsure_model(rng, X):
    """A w and b whose scores on X are moderate, so that no derivative vanishes."""
    w = rng.normal(0, 0.5, X.shape[1])
    b = rng.choice([-1, 1]) * rng.uniform(0.7, 1.5)
    centre = X.mean(axis=0)
    return w - centre * (w @ centre + b / 2) / (centre @ centre), b


@gradient.case(weight=2)
def away_from_the_minimum(rng):
    """20 examples with 3 features, at arbitrary w and b."""
    X, y = classes(rng, [6, 14], 3)
    return X, y, *unsure_model(rng, X)


@gradient.case(hidden=True, weight=2)
def square_matrix(rng):
    """As many features as examples, where a missing transpose raises no error."""
    X, y = classes(rng, [3, 2], 5)
    return X, y, *unsure_model(rng, X)


@gradient.case(hidden=True)
def saturated(rng):
    """Scores in the hundreds, where probabilities round to 0 or 1."""
    X, y = classes(rng, [6, 6], 2)
    X[:, 0] = rng.permutation(np.linspace(-2, 2, 12))
    y[X[:, 0].argmax()] = 0
    return X, y, np.array([rng.uniform(200, 300), rng.normal()]), rng.uniform(1, 3)


@gradient.sample
def three_examples(rng):
    return *few_points(rng, [0, 1, 1]), np.array([0.5]), -1.0


@gradient.solution
def example_by_example(X, y, w, b):
    signs = 2 * y - 1
    slopes = [-t * special.expit(-t * (x @ w + b)) for x, t in zip(X, signs, strict=True)]
    return sum(slope * x for slope, x in zip(slopes, X, strict=True))[:, None], sum(slopes)


@gradient.mistake
def of_the_log_likelihood(X, y, w, b):
    """The sign is reversed. This is the gradient of the log-likelihood, which the lecture notes
    maximise. L is its negative."""
    return tuple(-part for part in reference.logistic_gradient(X, y, w, b))


@gradient.mistake
def gradient_of_the_mean(X, y, w, b):
    """This is the gradient of the mean loss. L is a sum, so do not divide by n."""
    return tuple(part / len(y) for part in reference.logistic_gradient(X, y, w, b))


@gradient.mistake
def scores_without_offset(X, y, w, b):
    """Your scores leave out b. They are X @ w + b."""
    return reference.logistic_gradient(X, y, w, 0)


@gradient.mistake
def extra_slope(X, y, w, b):
    """You have a factor q (1 - q) too many. It cancels with the derivative of the logarithms."""
    q = reference.sigmoid(X @ w + b)
    return split(with_ones(X).T @ ((q - y) * q * (1 - q)))


@gradient.mistake
def not_simplified(X, y, w, b):
    """You divide by q or by 1 - q, which can round to 0. Cancel them on paper first."""
    q = reference.sigmoid(X @ w + b)
    return split(with_ones(X).T @ (((1 - y) / (1 - q) - y / q) * q * (1 - q)))


# ---- logistic_hessian

hessian = Exercise(reference.logistic_hessian, points=2, uses=[squash], seconds=2)


@hessian.case
def three_features(rng):
    """20 examples with 3 features, at arbitrary w and b."""
    X, _ = classes(rng, [6, 14], 3)
    return X, *unsure_model(rng, X)


@hessian.case(hidden=True)
def square_with_the_ones(rng):
    """As many parameters as examples, where a wrong axis raises no error."""
    X, _ = classes(rng, [2, 3], 4)
    return X, *unsure_model(rng, X)


@hessian.sample
def two_examples(rng):
    return few_points(rng, [0, 1])[0], np.array([0.5]), -1.0


@hessian.solution
def by_outer_products(X, w, b):
    return sum(np.outer(a, a) / (2 + 2 * np.cosh(a[:-1] @ w + b)) for a in with_ones(X))


@hessian.mistake
def offset_first(X, w, b):
    """Your first row and column belong to b. They should be the last."""
    return np.roll(reference.logistic_hessian(X, w, b), 1, axis=(0, 1))


@hessian.mistake
def offset_left_out(X, w, b):
    """Your matrix covers only w. Add a column of ones to X, for the row and column of b."""
    return reference.logistic_hessian(X, w, b)[:-1, :-1]


@hessian.mistake
def hessian_of_the_mean(X, w, b):
    """This is the Hessian of the mean loss. L is a sum, so do not divide by n."""
    return reference.logistic_hessian(X, w, b) / len(X)


@hessian.mistake
def concave(X, w, b):
    """The sign is reversed. This is the Hessian of the log-likelihood, which the lecture notes
    maximise. L is its negative."""
    return -reference.logistic_hessian(X, w, b)


@hessian.mistake
def weighted_by_the_probability(X, w, b):
    """Each example's factor is q in your matrix. It should be the derivative of the sigmoid."""
    return with_ones(X).T * reference.sigmoid(X @ w + b) @ with_ones(X)


# ---- fit_logistic

binary = Exercise(
    reference.fit_logistic,
    points=4,
    accept=minimises(reference.logistic_objective, gap=1e-4),
    uses=[squash, gradient, hessian],
)


@binary.case(weight=2)
def overlapping(rng):
    """60 off-centre examples in overlapping classes of unequal size."""
    return *classes(rng, [18, 42], 3, spread=0.5), round(rng.uniform(2, 4), 2)


@binary.case(hidden=True, weight=2)
def heavy_penalty(rng):
    """A heavy penalty, and class 1 in the minority."""
    return *classes(rng, [35, 15], 5), rng.uniform(8, 15)


@binary.case(hidden=True, weight=2)
def separable(rng):
    """Separable classes, with a light penalty."""
    return *slabs(rng, [12, 28], 2), rng.uniform(0.05, 0.2)


@binary.case(hidden=True)
def more_features_than_examples(rng):
    """More features than examples."""
    return *classes(rng, [3, 7], 12), rng.uniform(0.3, 0.6)


@binary.case(hidden=True)
def blank_feature(rng):
    """Negative features, and one that is 0 in every example."""
    # No entry of the first Newton step is positive and one is 0, which trips a careless stop.
    y = rng.permutation(np.repeat([0, 1], [12, 28]))
    return np.outer(rng.normal(2 * y - 3.5, 0.8), [1, 0]), y, rng.uniform(0.3, 0.6)


@binary.sample
def four_examples(rng):
    return *few_points(rng, [0, 1, 0, 1]), 0.25


def binary_minimum(X, y, lam, method="BFGS"):
    def objective(theta):
        return reference.logistic_objective(X, y, lam, *split(theta))

    return split(optimize.minimize(objective, np.zeros(X.shape[1] + 1), method=method).x)


def newton(A, y, penalties, steps=30):
    """Minimise the loss of the scores A theta, plus sum_j penalties_j theta_j^2."""
    theta, y = np.zeros((A.shape[1], 1)), y[:, None]
    for _ in range(steps):
        q = special.expit(A @ theta)
        inverse = np.linalg.inv(A.T @ (q * (1 - q) * A) + 2 * np.diag(penalties))
        theta -= inverse @ (A.T @ (q - y) + 2 * np.diag(penalties) @ theta)
    return theta.ravel()


@binary.solution
def by_bfgs(X, y, lam):
    return binary_minimum(X, y, lam)


@binary.solution
def by_lbfgs(X, y, lam):
    return binary_minimum(X, y, lam, "L-BFGS-B")


@binary.solution
def by_ten_newton_steps(X, y, lam):
    return split(newton(with_ones(X), y, [lam] * X.shape[1] + [0], steps=10))


@binary.solution
def by_gradient_descent(X, y, lam):
    centre = X.mean(axis=0)
    A, shrink = with_ones(X - centre), np.append(np.full(X.shape[1], 2 * lam), 0)
    rate, theta = 1 / (np.linalg.norm(A, 2) ** 2 / 4 + 2 * lam), np.zeros(A.shape[1])
    for _ in range(2000):
        theta -= rate * (A.T @ (special.expit(A @ theta) - y) + shrink * theta)
    return theta[:-1], theta[-1] - centre @ theta[:-1]


@binary.mistake
def penalised_offset(X, y, lam):
    """Your penalty also shrinks b, as it does in the lecture notes. Only w is penalised."""
    return split(newton(with_ones(X), y, [lam] * (X.shape[1] + 1)))


@binary.mistake
def halved_penalty(X, y, lam):
    """Your penalty is half as strong as it should be. The gradient of lam |w|^2 is 2 lam w."""
    return reference.fit_logistic(X, y, lam / 2)


@binary.mistake
def penalty_for_a_mean(X, y, lam):
    """Your penalty is n times too strong. J has the sum of the losses, not their mean."""
    return reference.fit_logistic(X, y, lam * len(y))


@binary.mistake
def through_the_origin(X, y, lam):
    """Your b stays at 0. Fit it together with w."""
    return newton(X, y, [lam] * X.shape[1]), 0.0


@binary.mistake
def classes_swapped(X, y, lam):
    """Your scores are positive for class 0. The sigmoid of the score is P(1 | x)."""
    return reference.fit_logistic(X, 1 - y, lam)


@binary.mistake
def single_step(X, y, lam):
    """This is one Newton step from 0. J is not a quadratic, so repeat until the steps are tiny."""
    return split(newton(with_ones(X), y, [lam] * X.shape[1] + [0], steps=1))


# ---- softmax

normalised = Exercise(
    reference.softmax,
    points=2,
    bans=["scipy.special.softmax", "scipy.special.log_softmax"],
    seconds=2,
)


@normalised.case(weight=2)
def moderate_rows(rng):
    """6 rows of 4 moderate scores."""
    return (rng.normal(0, 2, (6, 4)),)


@normalised.case(hidden=True, weight=2)
def square_scores(rng):
    """As many rows as classes, where a wrong axis raises no error."""
    return (rng.normal(0, 3, (5, 5)),)


@normalised.case(hidden=True)
def huge_rows(rng):
    """Rows near +1000, rows near -1000 and a row with both, in one array."""
    levels = [[1000] * 3, [-1000] * 3, [0] * 3, [1000, 1000, -1000], [-1000] * 3]
    return (rng.permutation(rng.normal(0, 2, (5, 3)) + levels),)


@normalised.sample
def two_rows(rng):
    return (rng.permutation([0.0, 1.0, 2.0, 4.0]).reshape(2, 2),)


@normalised.solution
def by_logsumexp(scores):
    return np.exp(scores - special.logsumexp(scores, axis=1, keepdims=True))


@normalised.solution
def by_differences(scores):
    return [[1 / np.exp(row - score).sum() for score in row] for row in scores]


@normalised.mistake
def by_column(scores):
    """Your columns sum to 1. It is each row, one example's probabilities, that should."""
    return reference.softmax(scores.T).T


@normalised.mistake
def as_a_whole(scores):
    """Your whole array sums to 1. Each row has its own denominator."""
    return reference.softmax(scores.ravel()).reshape(scores.shape)


@normalised.mistake
def sums_along_the_wrong_axis(scores):
    """You divide column k by the sum of row k. Keep the sums as a column, with keepdims=True."""
    powers = np.exp(scores - scores.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1)


@normalised.mistake
def unshifted(scores):
    """Your exponentials overflow, or all round to 0. Shift each row first, so that its largest
    score is 0."""
    return by_row(np.exp(scores))


@normalised.mistake
def one_shift_for_all(scores):
    """You subtract the largest score of the whole array, so a low row becomes 0 / 0. Each row needs
    its own shift."""
    return by_row(np.exp(scores - scores.max()))


@normalised.mistake
def clipped(scores):
    """You clip the scores, which loses the differences between large ones. Shift them instead."""
    return by_row(np.exp(np.clip(scores, -500, 500)))


# ---- multinomial_gradient

many_gradient = Exercise(reference.multinomial_gradient, points=2, uses=[normalised], seconds=2)


def at_random(rng, sizes, p):
    K = len(sizes)
    return *classes(rng, sizes, p), rng.normal(0, 0.4, (p, K)), rng.normal(size=K)


@many_gradient.case(weight=2)
def three_classes(rng):
    """20 examples with 2 features and 3 classes, at arbitrary W and b."""
    return at_random(rng, [4, 7, 9], 2)


@many_gradient.case(hidden=True, weight=2)
def everything_square(rng):
    """As many features and classes as examples, where a wrong axis raises no error."""
    return at_random(rng, [1, 1, 1, 1], 4)


@many_gradient.case(hidden=True)
def absent_class(rng):
    """A class that has no example."""
    return at_random(rng, [3, 5, 4, 0], 3)


@many_gradient.sample
def one_of_each(rng):
    return *few_points(rng, [1, 0, 2]), np.array([[0.5, 0.0, -0.5]]), np.array([0.0, 1.0, 2.0])


@many_gradient.solution
def class_by_class(X, y, W, b):
    Q = special.softmax(X @ W + b, axis=1)
    return split(np.column_stack([(Q[:, k] - (y == k)) @ with_ones(X) for k in range(len(b))]))


@many_gradient.mistake
def uphill(X, y, W, b):
    """The sign is reversed. This is the gradient of the log-likelihood, which the lecture notes
    maximise. L is its negative."""
    return tuple(-part for part in reference.multinomial_gradient(X, y, W, b))


@many_gradient.mistake
def averaged(X, y, W, b):
    """This is the gradient of the mean loss. L is a sum, so do not divide by n."""
    return tuple(part / len(y) for part in reference.multinomial_gradient(X, y, W, b))


@many_gradient.mistake
def layout_of_the_notes(X, y, W, b):
    """Your gradient has a row for each class, like the W of the lecture notes. Ours is (p, K)."""
    in_W, in_b = reference.multinomial_gradient(X, y, W, b)
    return in_W.T, in_b


@many_gradient.mistake
def labels_as_numbers(X, y, W, b):
    """You subtract the label itself. Subtract 1 in the label's column, and 0 in the others."""
    return split(with_ones(X).T @ (reference.softmax(X @ W + b) - y[:, None]))


@many_gradient.mistake
def classes_counted_in_y(X, y, W, b):
    """You count the classes in y, where one may be absent. Take K from the shape of W."""
    return split(with_ones(X).T @ (reference.softmax(X @ W + b) - one_hot(y, y.max() + 1)))


# ---- fit_multinomial

multinomial = Exercise(
    reference.fit_multinomial,
    points=3,
    accept=minimises(reference.multinomial_objective, gap=1e-4),
    uses=[normalised, many_gradient],
)


@multinomial.case(weight=2)
def three_overlapping(rng):
    """45 off-centre examples with 2 features, in 3 overlapping classes of unequal size."""
    return *classes(rng, [8, 14, 23], 2, spread=1), round(rng.uniform(2, 4), 2)


@multinomial.case(hidden=True, weight=2, draws=1)
def classes_as_features(rng):
    """As many classes as features."""
    return *classes(rng, [16, 6, 11, 7], 4), rng.uniform(4, 8)


@multinomial.case(hidden=True, draws=1)
def three_separable(rng):
    """Separable classes, with a light penalty."""
    return *slabs(rng, [6, 10, 14], 2), rng.uniform(0.1, 0.3)


@multinomial.case(hidden=True, draws=1)
def two_columns(rng):
    """Two classes, which still have a column each."""
    return *classes(rng, [9, 21], 3), rng.uniform(2, 4)


@multinomial.sample
def four_on_a_line(rng):
    return *few_points(rng, [0, 1, 2, 2]), 0.25


def multinomial_minimum(X, y, lam, method="BFGS", offset_penalty=0):
    K = y.max() + 1

    def objective(theta):
        W, b = split(theta.reshape(-1, K))
        return reference.multinomial_objective(X, y, lam, W, b) + offset_penalty * b @ b

    start = np.zeros((X.shape[1] + 1) * K)
    return split(optimize.minimize(objective, start, method=method).x.reshape(-1, K))


@multinomial.solution
def by_bfgs_without_a_gradient(X, y, lam):
    return multinomial_minimum(X, y, lam)


@multinomial.solution
def by_lbfgs_with_the_last_offset_zero(X, y, lam):
    W, b = multinomial_minimum(X, y, lam, "L-BFGS-B")
    return W, (b - b[-1])[None, :]


@multinomial.mistake
def penalised_offsets(X, y, lam):
    """Your penalty also shrinks b, as it does in the lecture notes. Only W is penalised."""
    return multinomial_minimum(X, y, lam, offset_penalty=lam)


@multinomial.mistake
def half_the_penalty(X, y, lam):
    """Your penalty is half as strong as it should be. J has no factor 1/2."""
    return reference.fit_multinomial(X, y, lam / 2)


@multinomial.mistake
def mean_loss(X, y, lam):
    """Your penalty is n times too strong. J has the sum of the losses, not their mean."""
    return reference.fit_multinomial(X, y, lam * len(y))


@multinomial.mistake
def one_against_the_rest(X, y, lam):
    """You fit each class against the rest, separately. Softmax couples them: fit all at once."""
    fits = [np.append(*reference.fit_logistic(X, y == k, lam)) for k in range(y.max() + 1)]
    return split(np.column_stack(fits))


@multinomial.mistake
def a_row_for_each_class(X, y, lam):
    """Your W has a row for each class, as it does in the lecture notes. Ours is (p, K)."""
    W, b = reference.fit_multinomial(X, y, lam)
    return W.T, b
