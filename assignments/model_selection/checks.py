"""The exercises of model_selection."""

import math
from functools import partial

import numpy as np
from scipy import integrate, linalg, optimize
from scipy.interpolate import CubicSpline

import reference
from autograder.authoring import Exercise, close_to, exactly, minimises

# ---- k_fold_risk

k_fold = Exercise(reference.k_fold_risk, points=3)


def predict_the_mean(X, y):
    return lambda queries: np.full(len(queries), np.mean(y))


def weigh_by_closeness(X, y, width):
    """A learner that nearly memorises its training set, so that any leak into it shows."""
    X, y = np.array(X, dtype=float), np.ravel(y)

    def predict(queries):
        gaps = np.abs(np.reshape(queries, (-1, 1, X.shape[1])) - X).max(axis=2)
        weights = (width + gaps) ** -3
        return weights @ y / weights.sum(axis=1)

    return predict


def learning_problem(rng, n, p, k):
    X = rng.uniform(0, 3, (n, p))
    y = 3 + 2 * np.sin(2 * X[:, 0]) + rng.normal(0, 1, n)
    return partial(weigh_by_closeness, width=round(rng.uniform(0.1, 0.3), 2)), X, y, k


def dealt(n, k):
    return [np.arange(fold, n, k) for fold in range(k)]


def errors_by_fold(learner, X, y, folds):
    fits = [learner(np.delete(X, fold, axis=0), np.delete(y, fold)) for fold in folds]
    return [(y[fold] - fit(X[fold])) ** 2 for fold, fit in zip(folds, fits, strict=True)]


@k_fold.convention
def mean_of_the_folds(learner, X, y, k):
    return np.mean([errors.mean() for errors in errors_by_fold(learner, X, y, dealt(len(y), k))])


@k_fold.case(weight=2)
def equal_folds(rng):
    """20 examples in 4 folds, with a learner that averages the nearby targets."""
    return learning_problem(rng, 20, 2, 4)


@k_fold.case(hidden=True, weight=2)
def unequal_folds(rng):
    """A number of folds that does not divide n."""
    return learning_problem(rng, 17, 3, 3)


@k_fold.case(hidden=True)
def one_example_a_fold(rng):
    """k = n, with a single feature."""
    return learning_problem(rng, 5, 1, 5)


@k_fold.sample
def four_targets(rng):
    return predict_the_mean, np.zeros((4, 1)), rng.permutation([0.0, 2.0, 6.0, 12.0]), 2


@k_fold.solution
def with_lists(learner, X, y, k):
    total = 0
    for fold in range(k):
        rest = [i for other in range(k) if other != fold for i in range(other, len(y), k)]
        predict = learner([list(X[i]) for i in rest], [y[i] for i in rest])
        total += sum((predict([X[i]])[0] - y[i]) ** 2 for i in range(fold, len(y), k))
    return total / len(y)


@k_fold.mistake
def trained_on_everything(learner, X, y, k):
    """The learner sees the examples that it is tested on, so this is the training risk. Train on
    the other folds only."""
    return np.mean((y - learner(X, y)(X)) ** 2)


@k_fold.mistake
def consecutive_blocks(learner, X, y, k):
    """Your folds are blocks of consecutive examples. Here example i goes to fold i % k."""
    folds = np.array_split(np.arange(len(y)), k)
    return np.concatenate(errors_by_fold(learner, X, y, folds)).mean()


@k_fold.mistake
def trained_on_the_fold(learner, X, y, k):
    """You train on one fold and test on the rest. It is the other way round."""
    rests = [np.delete(np.arange(len(y)), fold) for fold in dealt(len(y), k)]
    return np.mean([errors.mean() for errors in errors_by_fold(learner, X, y, rests)])


@k_fold.mistake
def last_fold_only(learner, X, y, k):
    """This is the risk on the last fold alone. Collect the errors of all k."""
    return errors_by_fold(learner, X, y, dealt(len(y), k))[-1].mean()


@k_fold.mistake
def folds_added_up(learner, X, y, k):
    """This is the sum of the folds' risks. Take their mean."""
    return k * mean_of_the_folds(learner, X, y, k)


# ---- pointwise_bias_variance

pointwise = Exercise(reference.pointwise_bias_variance, points=2)


def simulation(rng, sets, m):
    """Predictions whose bias and spread differ from point to point, and the truth."""
    truth = rng.normal(3, 2, m)
    return truth + rng.normal(0.3, 1.5, m) + rng.normal(0, rng.uniform(1, 3, m), (sets, m)), truth


def tiny_simulation(rng):
    return 2.0 * rng.choice(6, (2, 3), replace=False), rng.integers(2, 9, 3).astype(float)


@pointwise.case
def six_training_sets(rng):
    """6 training sets and 9 points."""
    return simulation(rng, 6, 9)


@pointwise.case(hidden=True)
def as_many_sets_as_points(rng):
    """As many training sets as points, where the wrong axis raises no error."""
    return simulation(rng, 5, 5)


pointwise.sample(tiny_simulation)


@pointwise.solution
def by_moments(predictions, truth):
    mean = sum(predictions) / len(predictions)
    return list(truth - mean), list(sum(predictions**2) / len(predictions) - mean**2)


@pointwise.mistake
def bias_reversed(predictions, truth):
    """The bias has the wrong sign. In this course it is the truth minus the average prediction."""
    return predictions.mean(axis=0) - truth, predictions.var(axis=0)


@pointwise.mistake
def bias_squared(predictions, truth):
    """You square the bias. Here it keeps its sign."""
    return (truth - predictions.mean(axis=0)) ** 2, predictions.var(axis=0)


@pointwise.mistake
def spread_about_the_truth(predictions, truth):
    """You measure the spread about the truth, which counts the bias again. Measure it about the
    average prediction."""
    return truth - predictions.mean(axis=0), np.mean((predictions - truth) ** 2, axis=0)


@pointwise.mistake
def divisor_one_less(predictions, truth):
    """Your variance divides by one less than the number of training sets. Use the plain mean, or
    the three terms will not add up."""
    return truth - predictions.mean(axis=0), predictions.var(axis=0, ddof=1)


@pointwise.mistake
def deviation(predictions, truth):
    """This is the standard deviation. The variance is its square."""
    return truth - predictions.mean(axis=0), predictions.std(axis=0)


# ---- decompose_error

decomposition = Exercise(reference.decompose_error, points=2, uses=[pointwise])


def with_targets(rng, sets, m, draws):
    predictions, truth = simulation(rng, sets, m)
    return predictions, truth, truth + rng.normal(0, 1.6, (draws, m))


@decomposition.case(weight=2)
def biased_both_ways(rng):
    """6 training sets, 9 points and 4 draws of the targets."""
    return with_targets(rng, 6, 9, 4)


@decomposition.case(hidden=True, weight=2)
def square_arrays(rng):
    """As many training sets as points and as draws."""
    return with_targets(rng, 5, 5, 5)


@decomposition.case(hidden=True)
def one_draw(rng):
    """A single draw of the targets."""
    return with_targets(rng, 8, 4, 1)


@decomposition.sample
def tiny_tables(rng):
    predictions, truth = tiny_simulation(rng)
    return predictions, truth, truth + rng.integers(-3, 4, (2, 3))


@decomposition.solution
def by_subtraction(predictions, truth, targets):
    variance = np.var(predictions, axis=0).mean()
    noise = np.mean([(row - truth) ** 2 for row in targets])
    return [noise, np.mean((predictions - truth) ** 2) - variance, variance]


@decomposition.mistake
def brackets_of_the_notes(predictions, truth, targets):
    """You average the bias over x and then square it, as the lecture notes seem to say, so biases
    of opposite sign cancel. Square it at each x first."""
    noise, _, variance = reference.decompose_error(predictions, truth, targets)
    return noise, np.mean(truth - predictions) ** 2, variance


@decomposition.mistake
def bias_of_each_fit(predictions, truth, targets):
    """Your squared bias includes the variance. Average the predictions over the training sets
    before you compare them with the truth."""
    noise, squared_bias, variance = reference.decompose_error(predictions, truth, targets)
    return noise, squared_bias + variance, variance


@decomposition.mistake
def variance_of_the_whole_array(predictions, truth, targets):
    """Your variance includes the change from one x to another. Take it across the training sets
    at each x, and then average."""
    return *reference.decompose_error(predictions, truth, targets)[:2], predictions.var()


@decomposition.mistake
def noise_about_the_sample_mean(predictions, truth, targets):
    """You measure the noise about the targets' own mean. You know f, so measure it about truth."""
    return targets.var(axis=0).mean(), *reference.decompose_error(predictions, truth, targets)[1:]


# ---- smoother_error_terms

smoother = Exercise(reference.smoother_error_terms, points=2, uses=[pointwise, decomposition])


@smoother.case
def weighted_averages(rng):
    """8 inputs, where each prediction is a weighted average of the targets."""
    return rng.dirichlet(np.full(8, 0.5), 8), rng.normal(3, 2, 8), round(rng.uniform(1.5, 3), 2)


@smoother.case(hidden=True)
def any_weights(rng):
    """Weights of both signs that do not add up to 1, and a sigma below 1."""
    return rng.normal(0.1, 0.4, (5, 5)), rng.normal(1, 1, 5), rng.uniform(0.4, 0.7)


@smoother.sample
def two_inputs(rng):
    return np.array([[0.5, 0.5], [0.25, 0.75]]), 4.0 * rng.choice(4, 2, replace=False), 2.0


@smoother.solution
def by_covariance(S, truth, sigma):
    covariance = S @ (sigma**2 * np.eye(len(S))) @ S.T
    bias = (np.eye(len(S)) - S) @ truth
    return sigma * sigma, bias @ bias / len(S), np.trace(covariance) / len(S)


@smoother.mistake
def sigma_not_squared(S, truth, sigma):
    """sigma is the standard deviation of the noise. Its variance is sigma squared."""
    return reference.smoother_error_terms(S, truth, np.sqrt(sigma))


@smoother.mistake
def trace_for_squares(S, truth, sigma):
    """You use the trace of S, which is right only for a projection. The variance of a weighted sum
    has the square of every weight."""
    return *reference.smoother_error_terms(S, truth, sigma)[:2], sigma**2 * np.trace(S) / len(S)


@smoother.mistake
def mean_over_all_entries(S, truth, sigma):
    """Your variance is n times too small. Add up along each row of S, and then average the rows."""
    return *reference.smoother_error_terms(S, truth, sigma)[:2], sigma**2 * np.mean(S**2)


@smoother.mistake
def smoother_transposed(S, truth, sigma):
    """You use the transpose of S. Row i holds the weights of prediction i."""
    return reference.smoother_error_terms(S.T, truth, sigma)


@smoother.mistake
def summed_over_the_inputs(S, truth, sigma):
    """Your squared bias and variance are sums over the inputs. Divide them by n."""
    noise, squared_bias, variance = reference.smoother_error_terms(S, truth, sigma)
    return noise, len(S) * squared_bias, len(S) * variance


# ---- spline_curvatures

INTERPOLATE = [
    f"scipy.interpolate.{name}"
    for name in ("CubicSpline", "make_interp_spline", "make_smoothing_spline")
]
curvatures = Exercise(reference.spline_curvatures, points=3, bans=INTERPOLATE)


def wiggle(rng, n):
    """Uneven knots, and off-centre values on a slope."""
    x = np.cumsum(rng.uniform(0.4, 1.8, n)) - 3
    return x, 5 + x / 2 + 2 * np.sin(x) + rng.choice([-1, 1], n) * rng.uniform(0.3, 1, n)


def one_bend(rng):
    x = np.cumsum([rng.uniform(-2, 2), *rng.permutation([0.6, 1.4]) + rng.uniform(0, 0.2, 2)])
    return x, rng.normal(3, 0.5) + np.array([0, rng.uniform(2, 4), rng.uniform(-1, 1)])


def four_knots(rng):
    return np.array([0.0, 1.0, 3.0, 6.0]), 6.0 * rng.choice(5, 4, replace=False)


def spline_matrices(x):
    """R and D of the handout."""
    h, n = np.diff(x), len(x)
    R, D = np.zeros((n - 2, n)), np.zeros((n - 2, n))
    for i in range(n - 2):
        R[i, i : i + 3] = h[i] / 6, (h[i] + h[i + 1]) / 3, h[i + 1] / 6
        D[i, i : i + 3] = 1 / h[i], -1 / h[i] - 1 / h[i + 1], 1 / h[i + 1]
    return R[:, 1:-1], D


@curvatures.case(weight=3)
def seven_knots(rng):
    """7 unevenly spaced knots."""
    return wiggle(rng, 7)


@curvatures.case(hidden=True, weight=3)
def many_knots(rng):
    """A longer curve."""
    return wiggle(rng, rng.integers(12, 20))


@curvatures.case(hidden=True)
def three_knots(rng):
    """3 knots, which leave a single equation."""
    return one_bend(rng)


curvatures.sample(four_knots)


@curvatures.solution
def by_inverse(x, values):
    R, D = spline_matrices(x)
    return np.vstack([0, np.linalg.inv(R) @ D @ values.reshape(-1, 1), 0])


@curvatures.solution
def with_the_ends_as_equations(x, values):
    R, D = spline_matrices(x)
    return linalg.solve(linalg.block_diag(1, R, 1), np.pad(D @ values, 1))


@curvatures.mistake
def inner_only(x, values):
    """These are the n - 2 inner curvatures. Put the 0 of each end around them."""
    return reference.spline_curvatures(x, values)[1:-1]


@curvatures.mistake
def unit_gaps(x, values):
    """You take every gap to be 1. The knots are unevenly spaced."""
    return reference.spline_curvatures(np.arange(len(x)), values)


@curvatures.mistake
def diagonal_only(x, values):
    """Your R has only its diagonal. Each equation also holds the curvatures on either side."""
    R, D = spline_matrices(x)
    return np.pad(D @ values / R.diagonal(), 1)


@curvatures.mistake
def gaps_shifted(x, values):
    """The entries beside the diagonal of R use the wrong gap. Two neighbouring curvatures are
    linked by the gap between their own knots."""
    R, D = spline_matrices(x)
    beside = np.diag(np.diff(x)[:-2] / 6, 1)
    return np.pad(np.linalg.solve(np.diag(R.diagonal()) + beside + beside.T, D @ values), 1)


# ---- spline_roughness

roughness = Exercise(reference.spline_roughness, points=2, uses=[curvatures], bans=INTERPOLATE)
roughness.case(weight=3)(seven_knots)
roughness.case(hidden=True, weight=3)(many_knots)
roughness.case(hidden=True)(three_knots)
roughness.sample(four_knots)


@roughness.solution
def by_quadratic_form(x, values):
    R, D = spline_matrices(x)
    return values @ D.T @ np.linalg.inv(R) @ D @ values


@roughness.solution
def by_quadrature(x, values):
    gamma = reference.spline_curvatures(x, values)
    return integrate.quad(lambda t: np.interp(t, x, gamma) ** 2, x[0], x[-1], points=x)[0]


@roughness.mistake
def penalty_of_the_notes(x, values):
    """This is the integral of |g''|, as in the lecture notes. The cubic spline goes with the
    integral of its square."""
    gamma = reference.spline_curvatures(x, values)
    left, right = np.abs(gamma[:-1]), np.abs(gamma[1:])
    crosses = gamma[:-1] * gamma[1:] < 0
    return np.diff(x) @ np.where(crosses, (left**2 + right**2) / (left + right), left + right) / 2


@roughness.mistake
def trapezoids(x, values):
    """This is the trapezoid rule. g'' is linear between the knots, but its square is not."""
    return integrate.trapezoid(reference.spline_curvatures(x, values) ** 2, x)


@roughness.mistake
def no_cross_term(x, values):
    """The integral over a gap also has a term in the product of the two curvatures."""
    return 2 / 3 * trapezoids(x, values)


@roughness.mistake
def gaps_left_out(x, values):
    """The integral over each gap is proportional to its length. Multiply by h."""
    gamma = reference.spline_curvatures(x, values)
    return np.sum(gamma[:-1] ** 2 + gamma[:-1] * gamma[1:] + gamma[1:] ** 2) / 3


# ---- fit_smoothing_spline


def spline_objective(x, y, lam, values):
    """By scipy and quadrature, since this ships to students and must solve no exercise."""
    nodes, weights = np.polynomial.legendre.leggauss(2)
    half = np.diff(x)[:, None] / 2
    cardinal = CubicSpline(x, np.eye(len(x)), bc_type="natural")
    bending = cardinal(x[:-1, None] + half * (1 + nodes), 2) @ values
    return np.sum((y - values) ** 2) + lam * np.sum(half * weights * bending**2)


spline = Exercise(
    reference.fit_smoothing_spline,
    points=3,
    accept=minimises(spline_objective, gap=1e-4),
    uses=[curvatures, roughness],
    bans=INTERPOLATE,
)


@spline.case(weight=3)
def light_smoothing(rng):
    """10 unevenly spaced knots, with a light penalty."""
    return *wiggle(rng, 10), round(rng.uniform(0.2, 0.5), 2)


@spline.case(hidden=True, weight=3)
def heavy_smoothing(rng):
    """A heavy penalty."""
    return *wiggle(rng, 14), rng.uniform(3, 8)


@spline.case(hidden=True)
def three_points(rng):
    """3 knots."""
    return *one_bend(rng), rng.uniform(0.1, 0.3)


@spline.sample
def four_points(rng):
    return *four_knots(rng), 2.0


@spline.solution
def by_reinsch(x, y, lam):
    R, D = spline_matrices(x)
    return y - lam * D.T @ np.linalg.inv(R + lam * D @ D.T) @ D @ y


def minimised_by(method, x, y, lam):
    R, D = spline_matrices(x)
    K = D.T @ np.linalg.solve(R, D)
    return optimize.minimize(lambda g: (y - g) @ (y - g) + lam * g @ K @ g, y, method=method).x


@spline.solution
def by_bfgs(x, y, lam):
    return minimised_by("BFGS", x, y, lam)


@spline.solution
def by_limited_memory_bfgs(x, y, lam):
    return minimised_by("L-BFGS-B", x, y, lam)


@spline.mistake
def broken_line_of_the_notes(x, y, lam):
    """This minimises the penalty of the lecture notes, the integral of |g''|, and is a broken line.
    Penalise the integral of the square."""
    D = spline_matrices(x)[1]
    return y - D.T @ optimize.lsq_linear(D.T, y, (-lam / 2, lam / 2), method="bvls").x


@spline.mistake
def without_r(x, y, lam):
    """Your K is D'D. The curvatures are not Dg: they solve R gamma = Dg."""
    D = spline_matrices(x)[1]
    return np.linalg.solve(np.eye(len(x)) + lam * D.T @ D, y)


@spline.mistake
def r_not_inverted(x, y, lam):
    """Your K is D'RD. Put gamma = R^-1 Dg into gamma' R gamma, and see which R is left."""
    R, D = spline_matrices(x)
    return np.linalg.solve(np.eye(len(x)) + lam * D.T @ R @ D, y)


@spline.mistake
def penalty_for_a_mean(x, y, lam):
    """Your penalty is n times too strong. The objective has the sum of the squared errors, not
    their mean."""
    return reference.fit_smoothing_spline(x, y, len(x) * lam)


@spline.mistake
def doubled_penalty(x, y, lam):
    """Your penalty is twice too strong. The gradients of both terms have a factor 2."""
    return reference.fit_smoothing_spline(x, y, 2 * lam)


# ---- network_output

output = Exercise(reference.network_output, points=1)


def network(rng, n, p, units):
    """Inputs and parameters at which the units are neither linear nor flat."""
    X = rng.normal(0.5, 1, (n, p))
    W, c = rng.normal(0, 0.8 / np.sqrt(p), (p, units)), rng.normal(0, 0.5, units)
    return X, W, c, rng.choice([-1, 1], units) * rng.uniform(1.3, 2.5, units), rng.uniform(1, 3)


def tiny_network(rng):
    X = rng.choice([-1.0, 1.0, 2.0], (2, 1), replace=False)
    return X, np.array([[0.5, -1.0]]), np.array([0.5, 1.0]), np.array([2.0, 3.0]), 1.0


@output.case(weight=2)
def four_units(rng):
    """10 examples, 3 features and 4 hidden units."""
    return network(rng, 10, 3, 4)


@output.case(hidden=True, weight=2)
def all_square(rng):
    """As many examples as features and as units, where a wrong transpose raises no error."""
    return network(rng, 4, 4, 4)


@output.case(hidden=True)
def single_unit(rng):
    """One feature and one unit."""
    return network(rng, 6, 1, 1)


output.sample(tiny_network)


@output.solution
def unit_by_unit(X, W, c, v, b):
    return [b + sum(v[j] * math.tanh(c[j] + x @ W[:, j]) for j in range(len(v))) for x in X]


@output.mistake
def squashed_output(X, W, c, v, b):
    """You apply tanh to the output too. Only the hidden units have it."""
    return np.tanh(reference.network_output(X, W, c, v, b))


@output.mistake
def offsets_outside(X, W, c, v, b):
    """You add c after the tanh. It goes inside."""
    return (np.tanh(X @ W) + c) @ v + b


@output.mistake
def logistic_units(X, W, c, v, b):
    """Your units use the logistic sigmoid. These use tanh."""
    return 1 / (1 + np.exp(-X @ W - c)) @ v + b


@output.mistake
def no_output_offset(X, W, c, v, b):
    """You leave out b."""
    return reference.network_output(X, W, c, v, 0)


# ---- network_gradient

gradient = Exercise(
    reference.network_gradient,
    points=4,
    accept=close_to(1e-4),
    uses=[output],
    bans=["scipy.optimize.approx_fprime"],
)


def with_y(rng, X, *parameters):
    return X, rng.integers(-3, 4, len(X)).astype(float), *parameters


@gradient.case(weight=2)
def away_from_the_minimum(rng):
    """10 examples, 3 features and 4 hidden units, at arbitrary parameters."""
    return with_y(rng, *network(rng, 10, 3, 4))


@gradient.case(hidden=True, weight=2)
def square_matrices(rng):
    """As many examples as features and as units, where a wrong axis raises no error."""
    return with_y(rng, *network(rng, 4, 4, 4))


@gradient.case(hidden=True)
def one_unit(rng):
    """One feature and one unit."""
    return with_y(rng, *network(rng, 6, 1, 1))


@gradient.sample
def two_units(rng):
    return with_y(rng, *tiny_network(rng))


@gradient.solution
def example_by_example(X, y, W, c, v, b):
    parts = []
    for x, target in zip(X, y, strict=True):
        a = W.T @ x + c
        slope = -2 * (target - v @ np.tanh(a) - b)
        back = slope * v / np.cosh(a) ** 2
        parts.append((np.outer(x, back), back[:, None], slope * np.tanh(a), slope))
    return [sum(part) for part in zip(*parts, strict=True)]


def backward(X, y, W, c, v, b, through):
    """The gradient, with `through(hidden)` as the factor from the output to the units' inputs."""
    hidden = np.tanh(X @ W + c)
    slope = 2 * (hidden @ v + b - y)
    back = slope[:, None] * through(hidden)
    return X.T @ back, back.sum(axis=0), hidden.T @ slope, slope.sum()


@gradient.mistake
def sign_of_the_notes(*arguments):
    """The sign is reversed, as it is in the lecture notes' least-squares gradient. The derivative
    of y - output with respect to the output is -1."""
    return tuple(-part for part in reference.network_gradient(*arguments))


@gradient.mistake
def no_factor_two(*arguments):
    """This is half of the gradient. The derivative of r^2 is 2r."""
    return tuple(part / 2 for part in reference.network_gradient(*arguments))


@gradient.mistake
def gradient_of_the_mean(X, *rest):
    """This is the gradient of the mean error. E is a sum, so do not divide by n."""
    return tuple(part / len(X) for part in reference.network_gradient(X, *rest))


@gradient.mistake
def tanh_twice(X, y, W, c, v, b):
    """You apply tanh again to the units' outputs. If h = tanh(a), the derivative is 1 - h^2."""
    return backward(X, y, W, c, v, b, lambda hidden: v * (1 - np.tanh(hidden) ** 2))


@gradient.mistake
def slope_of_the_sigmoid(X, y, W, c, v, b):
    """h (1 - h) is the derivative of the logistic sigmoid. That of tanh is 1 - h^2."""
    return backward(X, y, W, c, v, b, lambda hidden: v * hidden * (1 - hidden))


@gradient.mistake
def not_through_tanh(X, y, W, c, v, b):
    """The gradients in W and c lack the derivative of tanh."""
    return backward(X, y, W, c, v, b, lambda hidden: v)


@gradient.mistake
def not_through_v(X, y, W, c, v, b):
    """The gradients in W and c lack a factor: unit j reaches the output through v_j."""
    return backward(X, y, W, c, v, b, lambda hidden: 1 - hidden**2)


# ---- parameter_counts

counts = Exercise(reference.parameter_counts, points=1, accept=exactly())


@counts.case(weight=2)
def small_models(rng):
    """4 to 9 inputs, and a degree of 2 or 3."""
    return rng.integers(4, 10), rng.integers(2, 4), rng.integers(5, 30)


@counts.case(hidden=True, weight=2)
def high_degree(rng):
    """A degree above the number of inputs."""
    return rng.integers(2, 4), rng.integers(5, 12), rng.integers(5, 30)


@counts.case(hidden=True)
def huge_polynomial(rng):
    """A count too large for a float or a numpy integer to hold exactly."""
    return rng.integers(700, 1000), rng.integers(12, 15), rng.integers(50, 200)


@counts.solution
def degree_by_degree(p, degree, units):
    return [sum(math.comb(p + d - 1, d) for d in range(degree + 1)), (p + 1) * units + units + 1]


@counts.mistake
def no_constant(p, degree, units):
    """The polynomial's count is one short. The constant has a coefficient too."""
    return math.comb(p + degree, p) - 1, units * (p + 2) + 1


@counts.mistake
def top_degree_only(p, degree, units):
    """You count the monomials of exactly this degree. Count the lower ones too."""
    return math.comb(p + degree - 1, degree), units * (p + 2) + 1


@counts.mistake
def degree_in_each_variable(p, degree, units):
    """You let each exponent go up to the degree. It is their sum that may not exceed it."""
    return (degree + 1) ** p, units * (p + 2) + 1


@counts.mistake
def no_hidden_offsets(p, degree, units):
    """The network's count is short by one for each unit. A unit has p weights in W, one entry in c
    and one in v."""
    return math.comb(p + degree, p), units * (p + 1) + 1


@counts.mistake
def in_floats(p, degree, units):
    """A float keeps only 16 digits. Stay with Python's integers: see math.comb, or divide with
    //."""
    return float(math.comb(p + degree, p)), units * (p + 2) + 1
