"""The exercises of bayes."""

import numpy as np
from scipy import special, stats

import reference
from autograder.authoring import Exercise, close_to, satisfies


def unequal_priors(rng, K):
    sizes = rng.permutation(np.arange(1, K + 1)) + rng.uniform(-0.2, 0.2, K)
    return sizes / sizes.sum()


def gaussians(rng, K, p):
    """Overlapping, off-centre Gaussians, with unequal priors and unequal full covariances."""
    roots = rng.normal(0, 0.5, (K, p, p + 1))
    roots[:, :, 0] = rng.choice([-1, 1], (K, p)) * rng.uniform(0.7, 1.1, (K, p))
    shapes = roots @ roots.transpose(0, 2, 1) + 0.4 * np.eye(p)
    shapes /= np.linalg.det(shapes)[:, None, None] ** (1 / p)
    sizes = rng.permutation(np.linspace(0.6, 2.2, K)) * rng.uniform(0.9, 1.1, K)
    means = rng.uniform(1, 3, p) + rng.normal(size=(K, p))
    return unequal_priors(rng, K), means, shapes * sizes[:, None, None]


def draw_from(rng, means, covariances, labels):
    noise = rng.normal(size=(len(labels), means.shape[1], 1))
    return means[labels] + (np.linalg.cholesky(covariances)[labels] @ noise)[:, :, 0]


def labelled(rng, sizes, p):
    _, means, covariances = gaussians(rng, len(sizes), p)
    y = rng.permutation(np.repeat(np.arange(len(sizes)), rng.permutation(sizes)))
    # The last class comes first, so that the order of appearance is never that of the labels.
    y = np.roll(y, -y.argmax())
    return draw_from(rng, means, covariances, y), y


def queried(rng, m, K, p):
    priors, means, covariances = gaussians(rng, K, p)
    return draw_from(rng, means, covariances, np.arange(m) % K), priors, means, covariances


def near_and_far(rng):
    """Half the queries lie far out, where classes 0 and 1 are close and class 2 is far behind.

    So no posterior of 1 is right there, and only a shift by the largest discriminant is safe.
    """
    queries, priors, means, covariances = queried(rng, 8, 3, 2)
    covariances[1:] = covariances[0], covariances[0] / 3
    w, _ = reference.linear_boundary(priors[:2], means[:2], covariances[0])
    along = np.array([w[1], -w[0]])
    along /= np.sqrt(along @ np.linalg.solve(covariances[0], along))
    queries[4:] += np.outer([60, -80, 100, -120], along)
    return queries, priors, means, covariances


def five_on_a_line(rng):
    x = rng.choice(np.arange(12.0), 5, replace=False)
    return x[:, None], np.array([1, 0, 1, 0, 1])


def two_on_a_line(rng):
    queries = rng.choice([-1.0, 0.0, 1.0, 3.0], (2, 1), replace=False)
    return queries, np.array([0.25, 0.75]), np.array([[0.0], [2.0]]), np.array([[[1.0]], [[4.0]]])


def by_row(table):
    return table / table.sum(axis=1, keepdims=True)


def flat(priors):
    return np.ones(len(priors))


def densities(queries, priors, means, covariances):
    return np.exp(reference.gaussian_discriminants(queries, priors, means, covariances))


def half_log_determinants(covariances):
    return np.linalg.slogdet(covariances)[1] / 2


def scipy_discriminants(queries, priors, means, covariances):
    parts = zip(priors, means, covariances, strict=True)
    return np.array(
        [np.log(w) + stats.multivariate_normal.logpdf(queries, m, c) for w, m, c in parts]
    ).T


# ---- bayes_theorem

theorem = Exercise(reference.bayes_theorem, points=1, seconds=2)


@theorem.case
def three_classes(rng):
    """6 observations and 3 classes with unequal priors."""
    return unequal_priors(rng, 3), rng.uniform(0.05, 2, (6, 3))


@theorem.case(hidden=True)
def square_table(rng):
    """As many observations as classes, and some likelihoods of 0."""
    return unequal_priors(rng, 4), rng.uniform(0.05, 2, (4, 4)) * (1 - rng.permutation(np.eye(4)))


@theorem.sample
def two_observations(rng):
    return np.array([0.25, 0.75]), rng.integers(1, 9, (2, 2)) / 4


@theorem.solution
def row_by_row(priors, likelihoods):
    return [priors * row / (priors @ row) for row in likelihoods]


@theorem.mistake
def numerator_only(priors, likelihoods):
    """This is the numerator alone. Divide each row by its sum."""
    return priors * likelihoods


@theorem.mistake
def likelihoods_only(priors, likelihoods):
    """You leave out the priors, as if every class were equally common."""
    return by_row(likelihoods)


@theorem.mistake
def normalised_by_column(priors, likelihoods):
    """Your columns sum to 1. It is each row, one observation's posteriors, that should."""
    return by_row((priors * likelihoods).T).T


@theorem.mistake
def normalised_as_a_whole(priors, likelihoods):
    """Your whole table sums to 1. Each observation has its own denominator."""
    return priors * likelihoods / np.sum(priors * likelihoods)


# ---- fit_class_gaussians

class_fit = Exercise(reference.fit_class_gaussians, points=2, seconds=2)


@class_fit.convention
def with_divisor_one_less(X, y):
    priors, means, covariances = reference.fit_class_gaussians(X, y)
    return priors, means, covariances * (np.bincount(y) / (np.bincount(y) - 1))[:, None, None]


@class_fit.case(weight=2)
def two_clouds(rng):
    """Two classes of unequal size, with 3 correlated features."""
    return labelled(rng, [7, 12], 3)


@class_fit.case(hidden=True, weight=2)
def four_small_classes(rng):
    """More than two classes, some of them small."""
    return labelled(rng, [3, 4, 6, 9], 2)


@class_fit.case(hidden=True)
def one_feature(rng):
    """A single feature."""
    return labelled(rng, [3, 5, 8], 1)


class_fit.sample(five_on_a_line)


@class_fit.solution
def by_numpy_cov(X, y):
    labels, counts = np.unique(y, return_counts=True)
    means = [X[y == k].mean(axis=0) for k in labels]
    return counts / len(y), means, [np.cov(X[y == k], rowvar=False) for k in labels]


@class_fit.mistake
def counts_for_priors(X, y):
    """Your priors are counts. Divide them by n."""
    return np.bincount(y) * 1.0, *reference.fit_class_gaussians(X, y)[1:]


@class_fit.mistake
def equal_priors(X, y):
    """Your priors are all equal. Each is its class's share of the examples."""
    return np.full(y.max() + 1, 1 / (y.max() + 1)), *reference.fit_class_gaussians(X, y)[1:]


@class_fit.mistake
def divided_by_all_examples(X, y):
    """You divide each covariance by n. Divide by the size of its own class."""
    priors, means, covariances = reference.fit_class_gaussians(X, y)
    return priors, means, covariances * priors[:, None, None]


@class_fit.mistake
def not_centred(X, y):
    """Your covariances are about the origin. Subtract the class's mean first."""
    priors, means, covariances = reference.fit_class_gaussians(X, y)
    return priors, means, covariances + means[:, :, None] * means[:, None, :]


@class_fit.mistake
def variances_only(X, y):
    """Your covariances are diagonal. Keep the entries that say how features vary together."""
    priors, means, covariances = reference.fit_class_gaussians(X, y)
    return priors, means, covariances * np.eye(X.shape[1])


@class_fit.mistake
def in_order_of_appearance(X, y):
    """Your classes are in the order in which they appear in y. Entry k belongs to label k."""
    order = list(dict.fromkeys(y))
    return tuple(part[order] for part in reference.fit_class_gaussians(X, y))


# ---- shared_covariance

pooled = Exercise(reference.shared_covariance, points=1, uses=[class_fit], seconds=2)


@pooled.convention
def with_divisor_n_minus_one(X, y):
    return reference.shared_covariance(X, y) * len(y) / (len(y) - 1)


@pooled.convention
def with_divisor_n_minus_k(X, y):
    return reference.shared_covariance(X, y) * len(y) / (len(y) - y.max() - 1)


@pooled.convention
def from_unbiased_covariances(X, y):
    # sum_k prior_k cov_k is the handout's formula, and the handout lets cov_k divide by n_k - 1.
    priors, _, covariances = with_divisor_one_less(X, y)
    return np.tensordot(priors, covariances, 1)


@pooled.case
def unequal_classes(rng):
    """Two classes of unequal size and shape."""
    return labelled(rng, [6, 15], 3)


@pooled.case(hidden=True)
def more_classes(rng):
    """More than two classes."""
    return labelled(rng, [3, 5, 8, 13], 2)


pooled.sample(five_on_a_line)


@pooled.solution
def by_pooling(X, y):
    counts = np.bincount(y)
    scatter = sum((count - 1) * np.cov(X[y == k].T) for k, count in enumerate(counts))
    return scatter / (counts - 1).sum()


@pooled.solution
def with_pandas(X, y):
    import pandas as pd

    return (pd.DataFrame(X) - pd.DataFrame(X).groupby(y).transform("mean")).cov()


@pooled.mistake
def about_the_overall_mean(X, y):
    """This is the covariance of all of X, which includes the distances between the classes.
    Subtract from each example the mean of its own class."""
    return np.atleast_2d(np.cov(X.T, bias=True))


@pooled.mistake
def numpy_cov_of_everything(X, y):
    """This is np.cov of all of X, which includes the distances between the classes. Subtract from
    each example the mean of its own class."""
    return np.atleast_2d(np.cov(X.T))


@pooled.mistake
def plain_average(X, y):
    """You give each class's covariance the same weight. A larger class counts for more."""
    return reference.fit_class_gaussians(X, y)[2].mean(axis=0)


@pooled.mistake
def not_divided(X, y):
    """This is the sum over the examples. Divide it by n."""
    return reference.shared_covariance(X, y) * len(y)


# ---- gaussian_discriminants

discriminants = Exercise(reference.gaussian_discriminants, points=2, seconds=2)


@discriminants.case(weight=3)
def in_the_plane(rng):
    """10 queries and 3 classes in the plane."""
    return queried(rng, 10, 3, 2)


@discriminants.case(hidden=True, weight=3)
def equal_extents(rng):
    """As many queries and classes as features, where a wrong axis raises no error."""
    return queried(rng, 4, 4, 4)


@discriminants.case(hidden=True)
def on_a_line(rng):
    """A single feature."""
    return queried(rng, 5, 2, 1)


@discriminants.case(hidden=True)
def distant_queries(rng):
    """Queries so far away that their densities round to 0."""
    return near_and_far(rng)


discriminants.sample(two_on_a_line)
discriminants.solution(scipy_discriminants)


@discriminants.solution
def by_inverse_and_determinant(queries, priors, means, covariances):
    def g(x, prior, mean, covariance):
        column = (x - mean).reshape(-1, 1)
        distance = (column.T @ np.linalg.inv(covariance) @ column).item()
        return np.log(prior / np.sqrt(np.linalg.det(2 * np.pi * covariance))) - distance / 2

    return [[g(x, *each) for each in zip(priors, means, covariances, strict=True)] for x in queries]


@discriminants.mistake
def without_priors(queries, priors, means, covariances):
    """These are the log-densities alone. Add the logarithm of each prior."""
    return reference.gaussian_discriminants(queries, flat(priors), means, covariances)


@discriminants.mistake
def without_the_constant(queries, priors, means, covariances):
    """You leave out the term with ln(2 pi). It changes no decision, but the mixture needs it."""
    g = reference.gaussian_discriminants(queries, priors, means, covariances)
    return g + means.shape[1] / 2 * np.log(2 * np.pi)


@discriminants.mistake
def without_the_determinant(queries, priors, means, covariances):
    """You leave out the determinant. A wider Gaussian is also a lower one."""
    g = reference.gaussian_discriminants(queries, priors, means, covariances)
    return g + half_log_determinants(covariances)


@discriminants.mistake
def whole_determinant(queries, priors, means, covariances):
    """The logarithm of the determinant needs a factor 1/2."""
    g = reference.gaussian_discriminants(queries, priors, means, covariances)
    return g - half_log_determinants(covariances)


@discriminants.mistake
def not_inverted(queries, priors, means, covariances):
    """Your quadratic term has the covariance where its inverse belongs."""
    g = reference.gaussian_discriminants(queries, priors, means, np.linalg.inv(covariances))
    return g - 2 * half_log_determinants(covariances)


@discriminants.mistake
def log_of_the_density(queries, priors, means, covariances):
    """You compute the density and then its logarithm, but far away the density rounds to 0. Never
    take the exponential."""
    return np.log(densities(queries, priors, means, covariances))


# ---- gaussian_posteriors

posterior = Exercise(
    reference.gaussian_posteriors,
    points=2,
    accept=close_to(1e-7),
    uses=[theorem, discriminants],
    seconds=2,
)


@posterior.case(weight=2)
def overlapping_classes(rng):
    """12 queries and 3 classes, with unequal priors and full covariances."""
    return queried(rng, 12, 3, 2)


@posterior.case(hidden=True, weight=2)
def more_features(rng):
    """As many queries and classes as features."""
    return queried(rng, 4, 4, 4)


@posterior.case(hidden=True)
def near_and_distant(rng):
    """Ordinary queries together with ones at which every density rounds to 0."""
    return near_and_far(rng)


posterior.sample(two_on_a_line)


@posterior.solution
def by_scipy_softmax(queries, priors, means, covariances):
    return special.softmax(scipy_discriminants(queries, priors, means, covariances), axis=1)


@posterior.solution
def by_differences(queries, priors, means, covariances):
    g = scipy_discriminants(queries, priors, means, covariances)
    return 1 / np.exp(g[:, None, :] - g[:, :, None]).sum(axis=2)


@posterior.mistake
def priors_left_out(queries, priors, means, covariances):
    """You leave out the priors, as if every class were equally common."""
    return reference.gaussian_posteriors(queries, flat(priors), means, covariances)


@posterior.mistake
def priors_twice(queries, priors, means, covariances):
    """You count the priors twice. The discriminants already hold them."""
    return reference.gaussian_posteriors(queries, priors**2, means, covariances)


@posterior.mistake
def logarithms_normalised(queries, priors, means, covariances):
    """You divide the discriminants by their sum, but they are logarithms of the numerators."""
    return by_row(reference.gaussian_discriminants(queries, priors, means, covariances))


@posterior.mistake
def no_denominator(queries, priors, means, covariances):
    """These are the numerators of Bayes' theorem. Each row must sum to 1."""
    return densities(queries, priors, means, covariances)


@posterior.mistake
def zero_over_zero(queries, priors, means, covariances):
    """At a distant query all your exponentials round to 0. Shift each row of discriminants first,
    so that its largest is 0."""
    return by_row(densities(queries, priors, means, covariances))


# ---- linear_boundary

boundary = Exercise(reference.linear_boundary, points=2, seconds=2)


def two_of_one_shape(rng, p):
    priors, means, covariances = gaussians(rng, 2, p)
    return priors, means, covariances[0]


@boundary.case
def line_in_the_plane(rng):
    """Unequal priors and 2 correlated features."""
    return two_of_one_shape(rng, 2)


@boundary.case(hidden=True)
def hyperplane(rng):
    """More features."""
    return two_of_one_shape(rng, 5)


@boundary.sample
def point_on_a_line(rng):
    return np.array([0.25, 0.75]), np.array([[1.0], [rng.integers(3, 8)]]), np.array([[2.0]])


@boundary.solution
def by_expanding(priors, means, covariance):
    inverse, (first, second) = np.linalg.inv(covariance), means[:, :, None]
    squares = first.T @ inverse @ first - second.T @ inverse @ second
    return inverse @ (second - first), squares / 2 + np.log(priors[1]) - np.log(priors[0])


@boundary.mistake
def classes_swapped(priors, means, covariance):
    """These are the log-odds of class 0. The score should be positive where class 1 wins."""
    return reference.linear_boundary(priors[::-1], means[::-1], covariance)


@boundary.mistake
def halfway(priors, means, covariance):
    """Your w is right, but b ignores the priors. The boundary moves towards the rarer class."""
    return reference.linear_boundary(flat(priors), means, covariance)


@boundary.mistake
def priors_swapped(priors, means, covariance):
    """Your ratio of the priors is upside down. A commoner class 1 should raise b."""
    return reference.linear_boundary(priors[::-1], means, covariance)


@boundary.mistake
def covariance_ignored(priors, means, covariance):
    """Your w is the difference of the means. That holds only if the covariance is the identity."""
    return reference.linear_boundary(priors, means, np.eye(len(covariance)))


@boundary.mistake
def half_forgotten(priors, means, covariance):
    """Your w is right, but the part of b that comes from the means lacks its factor 1/2."""
    w, b = reference.linear_boundary(priors, means, covariance)
    return w, b - w @ means.mean(axis=0)


# ---- bayes_decision


# Students get the source of this rule and the next, so both only compare with the expected labels.
def costs_no_more(labels, expected, posteriors, costs):
    yield not np.isin(labels, range(len(costs))).all(), "Each answer must be a label, 0 to K - 1."
    extra = (costs[labels.astype(int)] - costs[expected.astype(int)]) * posteriors
    yield extra.sum(axis=1).max() / 1e-9, "For some rows, another label has a lower expected cost."


decision = Exercise(reference.bayes_decision, points=2, accept=satisfies(costs_no_more), seconds=2)


def lopsided_costs(rng, K):
    """Each label has one dear error, so the costs are asymmetric and yet every label can win."""
    dear = np.roll(np.eye(K), 1, axis=1)
    return (1 - np.eye(K)) * rng.uniform(1, 2, (K, K)) + dear * rng.uniform(3, 9, (K, K))


def tied_posteriors(rng):
    """Eighths are exact in binary, so these ties and equalities hold in any order of arithmetic."""
    rows = np.repeat([[4, 4, 0], [3, 3, 2], [6, 1, 1], [4, 2, 2], [5, 2, 1], [8, 0, 0]], 4, axis=0)
    return rng.permutation(rng.permuted(rows, axis=1)) / 8


@decision.case(weight=2)
def asymmetric_costs(rng):
    """200 rows and 3 classes, with costs that are not symmetric."""
    return rng.dirichlet(np.ones(3), 200), lopsided_costs(rng, 3)


@decision.case(hidden=True, weight=2)
def costly_diagonal(rng):
    """Other numbers of classes, and right choices that have a cost too."""
    costs = lopsided_costs(rng, 4) + np.diag(rng.uniform(0.2, 1, 4))
    return rng.dirichlet(np.full(4, 0.6), 200), costs


@decision.case(hidden=True)
def tied_costs(rng):
    """Rows in which two labels are equally cheap."""
    costs = np.array([[0.0, 1, 4], [1, 0, 4], [3, 3, 0]])
    order = rng.permutation(3)
    rows = np.vstack([tied_posteriors(rng), [[0.5, 0.5, 0], [0.25, 0.25, 0.5]]])
    return rows[:, order], costs[np.ix_(order, order)]


@decision.sample
def three_rows(rng):
    shares = np.array([rng.choice([0.05, 0.1]), 0.3, rng.choice([0.6, 0.7])])
    return np.column_stack([1 - shares, shares]), np.array([[0.0, 5.0], [1.0, 0.0]])


@decision.solution
def last_of_the_cheapest(posteriors, costs):
    return [min(reversed(range(len(costs))), key=lambda i: costs[i] @ row) for row in posteriors]


@decision.solution
def by_broadcasting(posteriors, costs):
    return np.argmax(-(posteriors[:, None, :] * costs).sum(axis=2), axis=1)[:, None] * 1.0


@decision.mistake
def costs_transposed(posteriors, costs):
    """You read the costs transposed. In costs[i, j], i is the choice and j is the truth."""
    return reference.bayes_decision(posteriors, costs.T)


@decision.mistake
def most_probable(posteriors, costs):
    """This is the most probable class, which is the cheapest only if all errors cost the same."""
    return posteriors.argmax(axis=1)


@decision.mistake
def dearest(posteriors, costs):
    """You choose the label with the highest expected cost. Choose the lowest."""
    return reference.bayes_decision(posteriors, -costs)


@decision.mistake
def diagonal_ignored(posteriors, costs):
    """You take a right choice to cost nothing. The diagonal counts like any other entry."""
    return reference.bayes_decision(posteriors, costs - np.diag(costs.diagonal()))


# ---- decide_or_reject


def rejects_the_same_rows(labels, expected, posteriors, threshold):
    allowed = range(-1, posteriors.shape[1])
    yield not np.isin(labels, allowed).all(), "Each answer must be -1, or a label from 0 to K - 1."
    yield (labels[expected < 0] >= 0).any(), "You answer some rows that should be rejected."
    yield (labels[expected >= 0] < 0).any(), "You reject some rows that should be answered."
    rows = np.arange(len(labels))
    shortfall = posteriors[rows, expected.astype(int)] - posteriors[rows, labels.astype(int)]
    yield shortfall.max() / 1e-9, "For some rows, another class is more probable."


reject = Exercise(
    reference.decide_or_reject,
    points=1,
    accept=satisfies(rejects_the_same_rows),
    uses=[decision],
    seconds=2,
)


@reject.case(weight=2)
def sure_and_unsure(rng):
    """80 rows and 3 classes, some above the threshold and some below."""
    return rng.dirichlet(np.full(3, 0.7), 80), round(rng.uniform(0.6, 0.75), 2)


@reject.case(hidden=True, weight=2)
def low_threshold(rng):
    """A threshold below one half, which several classes can reach at once."""
    return rng.dirichlet(np.ones(5), 150), rng.uniform(0.33, 0.37)


@reject.case(hidden=True)
def on_the_threshold(rng):
    """Tied classes, and posteriors that equal the threshold exactly."""
    return tied_posteriors(rng), 0.5


@reject.sample
def three_answers(rng):
    return rng.permutation([[0.1, 0.9], [0.6, 0.4], [0.75, 0.25]]), 0.75


@reject.solution
def last_of_the_best(posteriors, threshold):
    best = [max((share, k) for k, share in enumerate(row)) for row in posteriors]
    return [k if share >= threshold else -1 for share, k in best]


@reject.solution
def by_sorting(posteriors, threshold):
    return np.where((posteriors >= threshold).any(axis=1), np.argsort(posteriors)[:, -1], -1.0)


@reject.mistake
def strictly_above(posteriors, threshold):
    """You reject a posterior that equals the threshold. Reject only those below it."""
    return reference.decide_or_reject(posteriors, threshold + 1e-12)


@reject.mistake
def first_to_reach_it(posteriors, threshold):
    """You take the first class that reaches the threshold. Several may: take the most probable."""
    reached = posteriors >= threshold
    return np.where(reached.any(axis=1), reached.argmax(axis=1), -1)


@reject.mistake
def rejects_the_sure(posteriors, threshold):
    """Your comparison is reversed: you reject the rows that you are sure of."""
    return np.where(posteriors.max(axis=1) < threshold, posteriors.argmax(axis=1), -1)


# ---- mixture_log_density

mixture = Exercise(reference.mixture_log_density, points=1, uses=[discriminants], seconds=2)


@mixture.case(weight=2)
def three_components(rng):
    """10 queries and 3 overlapping components."""
    return queried(rng, 10, 3, 2)


@mixture.case(hidden=True, weight=2)
def square_shapes(rng):
    """As many queries and components as features."""
    return queried(rng, 4, 4, 4)


@mixture.case(hidden=True)
def in_the_tails(rng):
    """Ordinary queries together with ones at which every density rounds to 0."""
    return near_and_far(rng)


mixture.sample(two_on_a_line)


@mixture.solution
def by_logsumexp(queries, weights, means, covariances):
    g = scipy_discriminants(queries, flat(weights), means, covariances)
    return special.logsumexp(g, axis=1, b=weights, keepdims=True)


@mixture.mistake
def density_itself(queries, weights, means, covariances):
    """This is the density. Return its logarithm."""
    return densities(queries, weights, means, covariances).sum(axis=1)


@mixture.mistake
def sum_of_logarithms(queries, weights, means, covariances):
    """You add the logarithms, which multiplies the densities. Take the logarithm of their sum."""
    return reference.gaussian_discriminants(queries, weights, means, covariances).sum(axis=1)


@mixture.mistake
def weights_twice(queries, weights, means, covariances):
    """You count the weights twice. The discriminants already hold them."""
    return reference.mixture_log_density(queries, weights**2, means, covariances)


@mixture.mistake
def shift_not_undone(queries, weights, means, covariances):
    """You subtract each row's largest discriminant, but do not add it back."""
    return -np.log(reference.gaussian_posteriors(queries, weights, means, covariances).max(axis=1))


@mixture.mistake
def log_of_zero(queries, weights, means, covariances):
    """At a distant query your sum rounds to 0. Factor out each row's largest term while it is
    still a logarithm."""
    return np.log(densities(queries, weights, means, covariances).sum(axis=1))


# ---- em_step

em = Exercise(
    reference.em_step,
    points=3,
    accept=close_to(1e-7),
    uses=[theorem, discriminants, posterior, mixture],
    seconds=2,
)


def rough_start(rng, n, K, p):
    X, weights, means, covariances = queried(rng, n, K, p)
    return X, weights, means + rng.normal(0, 0.4, (K, p)), 1.5 * covariances


def refit(X, r, ddof=0):
    counts = r.sum(axis=0)
    means = [np.average(X, axis=0, weights=column) for column in r.T]
    spreads = np.array([np.atleast_2d(np.cov(X.T, aweights=column, ddof=0)) for column in r.T])
    return counts / len(X), np.array(means), spreads * (counts / (counts - ddof))[:, None, None]


@em.case(weight=2)
def from_a_rough_guess(rng):
    """40 points in the plane, and a rough guess at 3 components."""
    return rough_start(rng, 40, 3, 2)


@em.case(hidden=True, weight=2)
def components_as_features(rng):
    """As many components as features."""
    return rough_start(rng, 40, 4, 4)


@em.case(hidden=True)
def mixture_on_a_line(rng):
    """A single feature."""
    return rough_start(rng, 20, 2, 1)


@em.sample
def four_points(rng):
    return np.array([[-1.0], [0.0], [2.0], [rng.integers(3, 6)]]), *two_on_a_line(rng)[1:]


@em.solution
def by_weighted_numpy_cov(X, weights, means, covariances):
    return refit(X, by_row(np.exp(scipy_discriminants(X, weights, means, covariances))))


@em.solution
def by_second_moments(X, weights, means, covariances):
    r = by_scipy_softmax(X, weights, means, covariances)
    shares = r / r.sum(axis=0)
    centres = shares.T @ X
    moments = np.einsum("ik,ia,ib->kab", shares, X, X)
    return r.mean(axis=0), centres, moments - np.einsum("ka,kb->kab", centres, centres)


@em.mistake
def about_the_old_means(X, weights, means, covariances):
    """Your covariances are measured about the old means. Use the new ones."""
    weights, moved, covariances = reference.em_step(X, weights, means, covariances)
    return weights, moved, covariances + np.einsum("ka,kb->kab", moved - means, moved - means)


@em.mistake
def hard_assignments(X, weights, means, covariances):
    """You give each example wholly to its most probable component. Share it out instead."""
    r = reference.gaussian_posteriors(X, weights, means, covariances)
    return refit(X, np.eye(len(weights))[r.argmax(axis=1)])


@em.mistake
def weights_left_out(X, weights, means, covariances):
    """Your responsibilities ignore the current weights, which are the priors of the E step."""
    return reference.em_step(X, flat(weights), means, covariances)


@em.mistake
def counts_for_weights(X, weights, means, covariances):
    """Your weights sum to n. They should sum to 1."""
    weights, means, covariances = reference.em_step(X, weights, means, covariances)
    return weights * len(X), means, covariances


@em.mistake
def covariances_over_n(X, weights, means, covariances):
    """You divide each covariance by n. Divide by n_k, the sum of its responsibilities."""
    weights, means, covariances = reference.em_step(X, weights, means, covariances)
    return weights, means, covariances * weights[:, None, None]


@em.mistake
def divisor_one_less(X, weights, means, covariances):
    """You divide each covariance by n_k - 1. In EM the divisor must be n_k."""
    return refit(X, reference.gaussian_posteriors(X, weights, means, covariances), ddof=1)


@em.mistake
def default_numpy_cov(X, weights, means, covariances):
    """Your covariances are a little too large: np.cov corrects for bias unless you tell it not to.
    In EM the divisor must be n_k."""
    r = reference.gaussian_posteriors(X, weights, means, covariances)
    return *refit(X, r)[:2], np.array([np.atleast_2d(np.cov(X.T, aweights=each)) for each in r.T])


# ---- coin_estimates

coin = Exercise(reference.coin_estimates, points=1, seconds=2)


def beta_prior(rng):
    return tuple(rng.permutation([rng.uniform(1.3, 2.4), rng.uniform(3.5, 6)]).round(2).tolist())


@coin.case(weight=2)
def eleven_tosses(rng):
    """11 tosses, and a prior that leans to one side."""
    return rng.permutation(np.arange(11) < rng.integers(2, 10)).astype(int), *beta_prior(rng)


@coin.case(hidden=True, draws=3)
def all_alike(rng):
    """A few tosses that are all alike, and a weak prior."""
    return np.full(rng.integers(1, 5), rng.integers(2)), *rng.uniform(0.2, 0.9, 2).tolist()


@coin.sample
def four_tosses(rng):
    return rng.permutation([1, 1, 1, 0]), 2.0, float(rng.integers(3, 6))


@coin.solution
def by_scipy_beta(tosses, a, b):
    return np.mean(tosses), stats.beta.mean(a + np.sum(tosses == 1), b + np.sum(tosses == 0))


@coin.mistake
def posterior_mode(tosses, a, b):
    """Your second number is the mode of the posterior, where it is highest. Return its mean."""
    return tosses.mean(), (tosses.sum() + a - 1) / (len(tosses) + a + b - 2)


@coin.mistake
def prior_reversed(tosses, a, b):
    """You have swapped a and b. The exponent of theta holds a, so a goes with the heads."""
    return reference.coin_estimates(tosses, b, a)


@coin.mistake
def uniform_prior(tosses, a, b):
    """Your posterior mean is that for a = b = 1. Use the prior that is passed in."""
    return reference.coin_estimates(tosses, 1, 1)


@coin.mistake
def in_reverse_order(tosses, a, b):
    """Your two numbers are in reverse order. The maximum-likelihood estimate comes first."""
    return reference.coin_estimates(tosses, a, b)[::-1]
