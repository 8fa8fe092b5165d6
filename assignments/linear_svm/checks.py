"""The exercises of linear_svm."""

import numpy as np
from scipy import optimize

import reference
from autograder.authoring import Exercise, close_to, satisfies

ACCURACY = 1e-2
NEARLY = 0.1


def labels(rng, n):
    return rng.permutation(np.where(np.arange(n) < 0.3 * n, 1.0, -1.0))


def direction(rng, p):
    """A unit vector with entries of both signs, none of them near 0."""
    u = rng.uniform(0.5, 1, p) * rng.permutation((-1) ** np.arange(p))
    return u / np.linalg.norm(u)


def overlapping(rng, n, p, side=1):
    """Correlated classes that no hyperplane separates. b has the opposite sign to `side`."""
    while True:
        y, u = labels(rng, n), direction(rng, p)
        X = 0.8 * rng.normal(size=(n, p)) + 0.4 * rng.normal(size=(n, 1)) + np.outer(0.9 * y, u)
        if reference.separate_by_lp(X, y)[2] < 1e-9:
            return X + u * side * rng.uniform(2, 3), y


def with_a_band(rng, n, p, margin, side=1):
    """X, y and a hyperplane (w, b) that misses the origin and has about this margin."""
    y, u = labels(rng, n), direction(rng, p)
    X = rng.normal(size=(n, p)) + 0.4 * rng.normal(size=(n, 1))
    depth = margin + rng.uniform(0, 1.5, n) * (rng.permutation(n) >= n // 2)
    depth += rng.uniform(0, 0.3 * margin, n)
    centre = side * rng.uniform(1.8, 2.5)
    return X + np.outer(y * depth + centre - X @ u, u), y, u, -centre


def separable(rng, n, p, margin, side=1):
    return with_a_band(rng, n, p, margin, side)[:2]


def on_a_line(rng):
    x = rng.integers(1, 4) + np.array([0.0, rng.choice([1, 4]), rng.integers(6, 10)])
    return x[:, None], np.array([-1.0, 1.0, 1.0])


def as_gram(X, y):
    return X @ X.T, y


def with_repeats(rng, X, y, flipped=0):
    rows = rng.choice(len(y), 8, replace=False)
    signs = np.where(np.arange(8) < flipped, -1, 1)
    return np.vstack([X, X[rows]]), np.append(y, y[rows] * signs)


def signed_rows(X, y):
    return y[:, None] * np.column_stack([X, np.ones(len(y))])


def split(theta):
    return theta[:-1], theta[-1]


def is_optimal(shortfall):
    """The verdict on a feasible answer, whose objective misses the optimum by this share."""
    if shortfall <= NEARLY:
        advice = (
            "Not converged: the answer is feasible and near the optimum, but not within 1%. Give "
            "the solver more steps. If that changes nothing, check the objective's constants."
        )
    else:
        advice = (
            "Solves another problem: the answer is feasible, but far from the optimum. Compare "
            "your objective and constraints with the handout's, and read the solver's message."
        )
    yield shortfall / ACCURACY, advice


# ---- fit_perceptron

perceptron = Exercise(reference.fit_perceptron, points=2, seconds=2)


@perceptron.case(weight=2)
def until_it_settles(rng):
    """20 separable examples, and 30 epochs."""
    return *separable(rng, 20, 2, 0.4), 30


@perceptron.case(hidden=True, weight=2)
def never_settles(rng):
    """Classes that overlap, so that every epoch changes the answer."""
    return *overlapping(rng, 25, 3), int(rng.integers(2, 6))


@perceptron.case(hidden=True)
def exactly_on_the_hyperplane(rng):
    """Whole numbers, where a score of exactly 0 comes up again after the first step."""
    while True:
        X, y = overlapping(rng, 16, 2)
        X = np.round(2 * X)
        # The first update gives the second row the score 0.
        X[:2], y[:2] = [[1, rng.integers(2, 5)], [-1, 0]], [-1, 1]
        # Two runs that part can meet again.
        if np.any(zero_predicts_plus(X, y, 2)[0] != reference.fit_perceptron(X, y, 2)[0]):
            return X, y, 2


@perceptron.sample
def three_points_twice(rng):
    return *on_a_line(rng), 2


def run_perceptron(X, y, epochs, needs_update, offset_step=1):
    w, b = np.zeros(X.shape[1]), 0.0
    for i in list(range(len(y))) * epochs:
        if needs_update(y[i], X[i] @ w + b):
            w, b = w + y[i] * X[i], b + offset_step * y[i]
    return w, b


@perceptron.solution
def by_signs(X, y, epochs):
    return run_perceptron(X, y, epochs, lambda label, score: np.sign(score) != label)


@perceptron.mistake
def never_starts(X, y, epochs):
    """Your perceptron never moves. At the start every margin is exactly 0, which calls for an
    update too: test with <=."""
    return run_perceptron(X, y, epochs, lambda label, score: label * score < 0)


@perceptron.mistake
def zero_predicts_plus(X, y, epochs):
    """You treat a score of 0 as the prediction +1. It calls for an update with either label."""
    return run_perceptron(X, y, epochs, lambda label, score: (score >= 0) != (label > 0))


@perceptron.mistake
def offset_stays_zero(X, y, epochs):
    """Your b stays 0. Each update adds the label to it."""
    return run_perceptron(X, y, epochs, lambda label, score: label * score <= 0, offset_step=0)


@perceptron.mistake
def one_update_an_epoch(X, y, epochs):
    """You add up all of an epoch's errors before you move. Update at once, so that the next
    example meets the new w and b."""
    rows, theta = signed_rows(X, y), np.zeros(X.shape[1] + 1)
    for _ in range(epochs):
        theta = theta + rows[rows @ theta <= 0].sum(axis=0)
    return split(theta)


# ---- separate_by_lp


def solves_the_lp(answer, expected, X, y):
    w, b, delta = answer
    yield (
        (np.abs(w).max() - 1) / 1e-5,
        "Infeasible: a weight is outside [-1, 1]. The lecture notes leave that bound out.",
    )
    yield (
        (delta - np.min(y * (X @ w + b))) / 1e-5,
        "Infeasible: an example has a functional margin below your delta.",
    )
    yield (
        (expected[2] - delta) / 1e-5,
        "Solves another problem: the answer is feasible, but a larger delta is possible.",
    )


program = Exercise(reference.separate_by_lp, points=3, accept=satisfies(solves_the_lp))


@program.case(weight=6)
def band_in_the_plane(rng):
    """20 separable examples in the plane."""
    return separable(rng, 20, 2, 0.5, side=-1)


@program.case(hidden=True, weight=5)
def wide_band_far_away(rng):
    """More features, a delta above 1, and a large negative b."""
    X, y, w, b = with_a_band(rng, 30, 4, 1.2)
    return X + (b + 4) * w, y


@program.case(hidden=True, draws=1)
def no_band(rng):
    """Classes that cannot be separated."""
    return overlapping(rng, 25, 2)


program.sample(on_a_line)


def run_lp(X, y, weights=(-1, 1), offset=(None, None), sign=-1, method="highs"):
    n, p = X.shape
    rows = np.column_stack([np.ones(n), -signed_rows(X, y)])
    bounds = [(0, None), *[weights] * p, offset]
    x = optimize.linprog(sign * np.eye(p + 2)[0], rows, np.zeros(n), bounds=bounds, method=method).x
    return x[1:-1], x[-1], x[0]


@program.solution
def by_interior_point(X, y):
    return run_lp(X, y, method="highs-ipm")


@program.solution
def lp_by_slsqp(X, y):
    p = X.shape[1]
    x = optimize.minimize(
        lambda x: -x[-1],
        np.zeros(p + 2),
        bounds=[(-1, 1)] * p + [(None, None)] * 2,
        constraints={"type": "ineq", "fun": lambda x: signed_rows(X, y) @ x[:-1] - x[-1]},
    ).x
    return list(x[:p]), x[p], x[-1]


@program.mistake
def unbounded_as_in_the_notes(X, y):
    """If linprog's x is None, read its message. The lecture notes' program has no bound on w, so
    it is unbounded on separable data. Keep each weight in [-1, 1]."""
    return run_lp(X, y, weights=(None, None))


@program.mistake
def no_offset_as_in_the_notes(X, y):
    """An unknown is missing or held back. The lecture notes leave out b, which may be any number.
    The weights may be negative too, and linprog forbids that unless you give it bounds."""
    return run_lp(X, y, offset=(0, 0))


@program.mistake
def bounded_offset(X, y):
    """You keep b in [-1, 1]. Only the weights are bounded."""
    return run_lp(X, y, offset=(-1, 1))


@program.mistake
def negated_delta(X, y):
    """Your delta has the wrong sign. linprog's `fun` is the minimum of -delta."""
    w, b, delta = run_lp(X, y)
    return w, b, -delta


# ---- geometric_margin

margin = Exercise(reference.geometric_margin, points=1, seconds=2)


def scaled_separator(rng, n, p, low, high):
    X, y, w, b = with_a_band(rng, n, p, 0.6)
    scale = rng.uniform(low, high)
    return X, y, scale * w, scale * (b + rng.choice([-1, 1]) * rng.uniform(0.1, 0.3))


@margin.case
def long_normal(rng):
    """A separating hyperplane that is nearer to one class, with a long w."""
    return scaled_separator(rng, 15, 2, 4, 7)


@margin.case(hidden=True)
def with_errors(rng):
    """A hyperplane with examples on its wrong side."""
    return *overlapping(rng, 20, 3), rng.normal(size=3), rng.uniform(1, 2)


@margin.sample
def line_and_separator(rng):
    X, y = on_a_line(rng)
    return X, y, np.array([4.0]), -4 * X[0, 0] - 0.5


@margin.solution
def by_unit_normal(X, y, w, b):
    length = np.sqrt(np.sum(w**2))
    return min(label * (x @ (w / length) + b / length) for x, label in zip(X, y, strict=True))


@margin.mistake
def functional(X, y, w, b):
    """This is the functional margin, which doubles when w and b do. Turn it into a distance."""
    return np.min(y * (X @ w + b))


@margin.mistake
def whole_band_as_in_the_notes(X, y, w, b):
    """This is twice the margin. The lecture notes measure the whole band, but the handout asks
    for the distance to the nearest example."""
    return 2 * reference.geometric_margin(X, y, w, b)


@margin.mistake
def unsigned(X, y, w, b):
    """Your distances have no sign. An example on the wrong side counts as negative."""
    return np.min(np.abs(X @ w + b)) / np.linalg.norm(w)


@margin.mistake
def assumes_canonical(X, y, w, b):
    """1 / |w| is the margin only in canonical form. This hyperplane may have any scale."""
    return 1 / np.linalg.norm(w)


@margin.mistake
def squared_length(X, y, w, b):
    """You divide by the squared length of w. Divide by its length."""
    return np.min(y * (X @ w + b)) / (w @ w)


# ---- canonical_form

canonical = Exercise(reference.canonical_form, points=1, uses=[margin], seconds=2)
canonical.case(long_normal)
canonical.sample(line_and_separator)


@canonical.case(hidden=True)
def short_normal(rng):
    """A hyperplane whose functional margins are all below 1."""
    return scaled_separator(rng, 12, 4, 0.1, 0.3)


@canonical.solution
def by_the_margin(X, y, w, b):
    scale = reference.geometric_margin(X, y, w, b) * np.linalg.norm(w)
    return (w / scale).reshape(-1, 1), b / scale


@canonical.mistake
def offset_not_scaled(X, y, w, b):
    """You rescale w but not b, which moves the hyperplane. Scale both."""
    return reference.canonical_form(X, y, w, b)[0], b


@canonical.mistake
def unit_length(X, y, w, b):
    """Your w has length 1. In canonical form it is the least functional margin that is 1."""
    return w / np.linalg.norm(w), b / np.linalg.norm(w)


@canonical.mistake
def by_geometric_margin(X, y, w, b):
    """You divide by the geometric margin. It is the functional margin that must become 1."""
    distance = reference.geometric_margin(X, y, w, b)
    return w / distance, b / distance


# ---- fit_hard_margin_primal


def has_the_widest_margin(answer, expected, X, y):
    (w, b), best = answer, expected[0]
    yield (
        (1 - np.min(y * (X @ w + b))) / ACCURACY,
        "Infeasible: an example has a functional margin below 1.",
    )
    yield from is_optimal((w @ w) / (best @ best) - 1)


hard_primal = Exercise(
    reference.fit_hard_margin_primal,
    points=3,
    accept=satisfies(has_the_widest_margin),
    uses=[perceptron, program, margin, canonical],
)


@hard_primal.case
def wide_gap(rng):
    """20 examples in the plane, with a wide gap that misses the origin."""
    return separable(rng, 20, 2, 0.7)


@hard_primal.case(hidden=True)
def narrow_gap(rng):
    """More features, and a narrow gap."""
    return separable(rng, 24, 4, 0.2, side=-1)


@hard_primal.case(hidden=True)
def lopsided_pair(rng):
    """A few examples, with a gap that is neither along an axis nor along a diagonal."""
    slope = rng.uniform(0.3, 0.45)
    u, v = np.array([1, slope]), np.array([-slope, 1])
    y = np.array([1.0, -1, 1, -1, -1, -1])
    depth = np.append([0.6, 0.6], rng.uniform(1.5, 2.2, 4))
    # Off-centre along the gap, so that a penalty on b would turn the hyperplane.
    across = np.append([0, 0], rng.uniform(-1, 1, 4)) + rng.uniform(1.5, 2.5)
    return np.outer(y * depth + rng.uniform(2, 3), u) + np.outer(across, v), y


hard_primal.sample(on_a_line)


def shortest(X, y, objective, method="SLSQP", least=1, **options):
    rows = optimize.LinearConstraint(signed_rows(X, y), least, np.inf)
    start = np.zeros(X.shape[1] + 1)
    return split(optimize.minimize(objective, start, method=method, constraints=rows, **options).x)


@hard_primal.solution
def hard_by_default_slsqp(X, y):
    rows = [{"type": "ineq", "fun": lambda t, row=row: row @ t - 1} for row in signed_rows(X, y)]
    start = np.ones(X.shape[1] + 1)
    return split(optimize.minimize(lambda t: t[:-1] @ t[:-1], start, constraints=rows).x)


@hard_primal.solution
def hard_by_trust_constr(X, y):
    return shortest(X, y, lambda t: t[:-1] @ t[:-1] / 2, "trust-constr")


@hard_primal.mistake
def any_separator(X, y):
    """This is the linear program's hyperplane in canonical form. It separates the classes, but
    the SVM minimises the Euclidean length of w."""
    return reference.canonical_form(X, y, *reference.separate_by_lp(X, y)[:2])


@hard_primal.mistake
def margins_above_zero(X, y):
    """Your w is 0, or nearly. Each functional margin must be at least 1, not at least 0."""
    return shortest(X, y, lambda t: t[:-1] @ t[:-1] / 2, least=0)


@hard_primal.mistake
def offset_in_the_norm(X, y):
    """Your objective includes b. Only w is kept short."""
    return shortest(X, y, lambda t: t @ t / 2)


@hard_primal.mistake
def slack_allowed(X, y):
    """This is a soft margin with C = 1. A hard margin allows no slack at all."""
    return reference.fit_svm_primal(X, y, 1)


def midway_between_the_means(scores, y):
    return -(scores[y > 0].mean() + scores[y < 0].mean()) / 2


@hard_primal.mistake
def hard_offset_of_the_notes(X, y):
    """Your w is right, but b comes from the class means, as in the lecture notes. That is wrong:
    only the examples nearest to the hyperplane decide b."""
    w, _ = reference.fit_hard_margin_primal(X, y)
    return w, midway_between_the_means(X @ w, y)


# ---- lagrangian_bound

bound = Exercise(reference.lagrangian_bound, points=1, seconds=2)


def parabola(rng, candidates, multipliers):
    x = np.sort(np.append([-2, 4], rng.uniform(-2, 4, candidates - 2)))
    f = (x - rng.uniform(-0.5, 0)) ** 2 + rng.uniform(1, 2)
    return f, x - rng.uniform(1, 1.5), rng.permutation(np.linspace(0.5, 6, multipliers))


@bound.case
def parabola_and_a_wall(rng):
    """A parabola whose lowest point is not feasible: 25 candidates and 8 multipliers."""
    return parabola(rng, 25, 8)


@bound.case(hidden=True)
def not_convex(rng):
    """A problem that is not convex, where the best bound stays below the minimum."""
    g = rng.uniform(0.5, 2, 6) * [1, -1, 1, -1, 1, -1]
    return 2 * np.sign(g) + rng.uniform(0, 1, 6), g, rng.permutation(np.linspace(0.2, 4, 6))


@bound.sample
def three_candidates(rng):
    x = np.array([0.0, 1.0, rng.integers(3, 6)])
    return x**2, x - 2, np.array([1.0, 3.0])


def table_by_price(f, g, multipliers):
    return f[None, :] - multipliers[:, None] * g[None, :]


@bound.solution
def by_table(f, g, multipliers):
    return -np.min(np.max(-table_by_price(f, g, multipliers), axis=1))


@bound.mistake
def saddle_of_the_notes(f, g, multipliers):
    """You maximise over x and minimise over the multiplier, as the lecture notes do. They have it
    backwards: each multiplier's bound is a minimum over x, and the best bound is the largest."""
    return table_by_price(f, g, multipliers).max(axis=1).min()


@bound.mistake
def saddle_of_the_notes_inside_out(f, g, multipliers):
    """You minimise over the multiplier and maximise over x, as the lecture notes do. They have it
    backwards: take the minimum over x, and then the largest of those bounds."""
    return table_by_price(f, g, multipliers).min(axis=0).max()


@bound.mistake
def primal_order(f, g, multipliers):
    """You maximise over the multiplier first, which leads back to the primal problem. For the
    dual, minimise over x first."""
    return table_by_price(f, g, multipliers).max(axis=0).min()


@bound.mistake
def price_added(f, g, multipliers):
    """The constraint is g >= 0, so a * g is subtracted from f."""
    return table_by_price(f, -g, multipliers).min(axis=1).max()


# ---- fit_hard_margin_dual


def maximises_the_dual(alpha, expected, K, y, C=np.inf):
    allowed = ACCURACY * (C if np.isfinite(C) else expected.max())
    yield -alpha.min() / allowed, "Infeasible: a multiplier is negative."
    yield max(alpha.max() - C, 0) / allowed, "Infeasible: a multiplier is above C."
    yield (
        abs(alpha @ y) / allowed,
        "Infeasible: the sum of alpha_i y_i is not 0. Both duals need this equality, although the "
        "lecture notes drop it from the soft margin's.",
    )
    reached, best = (reference.svm_dual_objective(K, y, each) for each in (alpha, expected))
    yield (
        bool(reached < 1e-6 * best),
        "Solves another problem: W is no higher than at alpha = 0. Are you minimising it, as the "
        "lecture notes do for the soft margin? It must be maximised.",
    )
    yield from is_optimal(1 - reached / best)


hard_dual = Exercise(reference.fit_hard_margin_dual, points=3, accept=satisfies(maximises_the_dual))


@hard_dual.case(weight=2)
def gram_of_a_wide_gap(rng):
    """20 examples in the plane, with a wide gap that misses the origin."""
    return as_gram(*separable(rng, 20, 2, 0.7))


@hard_dual.case(hidden=True, weight=2)
def gram_of_a_narrow_gap(rng):
    """More features and a narrow gap, which makes the multipliers large."""
    return as_gram(*separable(rng, 24, 3, 0.2, side=-1))


@hard_dual.case(hidden=True, draws=1)
def every_row_twice(rng):
    """Repeated examples, so that many alphas are optimal."""
    X, y = separable(rng, 10, 2, 0.5)
    return as_gram(np.vstack([X, X]), np.append(y, y))


@hard_dual.sample
def gram_of_a_line(rng):
    return as_gram(*on_a_line(rng))


def dual_by_slsqp(K, y, C=None):
    return optimize.minimize(
        lambda alpha: -reference.svm_dual_objective(K, y, alpha),
        np.zeros(len(y)),
        method="SLSQP",
        bounds=[(0, C)] * len(y),
        constraints={"type": "eq", "fun": lambda alpha: alpha @ y},
    ).x


def dual_by_trust_constr(K, y, C=np.inf):
    Q = np.outer(y, y) * K
    return optimize.minimize(
        lambda alpha: alpha @ Q @ alpha / 2 - alpha.sum(),
        np.full(len(y), min(C / 2, 1)),
        jac=lambda alpha: Q @ alpha - 1,
        hess=lambda alpha: Q,
        method="trust-constr",
        bounds=optimize.Bounds(0, C),
        constraints=optimize.LinearConstraint(y[None], 0, 0),
    ).x


def dual_by_smo(K, y, C=np.inf):
    low, high = np.where(y > 0, 0, -C), np.where(y > 0, C, 0)
    signed, slope = np.zeros(len(y)), y.copy()
    for _ in range(20_000):
        i = np.where(signed < high - 1e-12, slope, -np.inf).argmax()
        j = np.where(signed > low + 1e-12, slope, np.inf).argmin()
        if slope[i] - slope[j] < 1e-2:
            break
        curvature = max(K[i, i] + K[j, j] - 2 * K[i, j], 1e-12)
        step = min((slope[i] - slope[j]) / curvature, high[i] - signed[i], signed[j] - low[j])
        signed[[i, j]] += step, -step
        slope -= step * (K[i] - K[j])
    return (signed * y).reshape(-1, 1)


def dual_by_projected_gradient(K, y, C=1e3):
    def project(z):
        shifts = np.sort(np.append(z * y, (z - C) * y))
        balance = np.clip(z - np.outer(shifts, y), 0, C) @ y
        return np.clip(z - np.interp(0, -balance, shifts) * y, 0, C)

    Q = np.outer(y, y) * (K - K.mean(axis=0) - K.mean(axis=1)[:, None] + K.mean())
    rate = 1 / np.linalg.norm(Q, 2)
    alpha = ahead = np.zeros(len(y))
    for step in range(600):
        previous, alpha = alpha, project(ahead + rate * (1 - Q @ ahead))
        ahead = alpha + step / (step + 3) * (alpha - previous)
    return alpha


DUAL_SOLVERS = dual_by_slsqp, dual_by_trust_constr, dual_by_smo, dual_by_projected_gradient
for solver in DUAL_SOLVERS:
    hard_dual.solution(solver)


def in_a_box(K, y, C):
    """The maximum of W with no equality."""
    Q = np.outer(y, y) * K
    return optimize.minimize(
        lambda alpha: (alpha @ Q @ alpha / 2 - alpha.sum(), Q @ alpha - 1),
        np.zeros(len(y)),
        jac=True,
        method="SLSQP",
        bounds=optimize.Bounds(0, C),
    ).x


@hard_dual.mistake
def hard_minimised(K, y):
    """Your multipliers are all 0, which is where a solver stays if it minimises W. Minimise -W."""
    return np.zeros(len(y))


@hard_dual.mistake
def hard_without_the_half(K, y):
    """Your multipliers are half of what they should be. The quadratic term has a factor 1/2."""
    return reference.fit_hard_margin_dual(2 * K, y)


@hard_dual.mistake
def hard_with_a_ceiling(K, y):
    """Your multipliers stop at 1. With a hard margin they have no upper bound."""
    return reference.fit_svm_dual(K, y, 1)


@hard_dual.mistake
def hard_signed(K, y):
    """These are the products alpha_i y_i. Return alpha itself."""
    return reference.fit_hard_margin_dual(K, y) * y


# ---- hyperplane_from_dual

recovery = Exercise(reference.hyperplane_from_dual, points=3, accept=close_to(1e-5), seconds=2)


def is_clear_cut(alpha, C):
    """No multiplier is so near a bound that the choice of a threshold matters."""
    distance = np.minimum(alpha, C - alpha) / (C if np.isfinite(C) else alpha.max())
    return not np.any((distance > 1e-11) & (distance < 0.03))


def solved_hard(rng, n, p, width, side):
    while True:
        X, y = separable(rng, n, p, width, side)
        alpha = reference.fit_hard_margin_dual(*as_gram(X, y))
        if is_clear_cut(alpha, np.inf):
            return X, y, alpha


@recovery.case(weight=3)
def exact_zeros(rng):
    """20 examples in the plane, whose multipliers are exactly 0 off the margin."""
    return solved_hard(rng, 20, 2, 0.6, side=-1)


@recovery.case(hidden=True, weight=2)
def tiny_multipliers(rng):
    """More features, and tiny numbers in place of the zeros."""
    X, y, alpha = solved_hard(rng, 16, 3, 0.4, side=1)
    return X, y, alpha + rng.uniform(1e-12, 1e-11, len(y))


@recovery.case(hidden=True, weight=0.5)
def large_units(rng):
    """Features in the thousands, which make every multiplier small."""
    X, y, alpha = solved_hard(rng, 12, 2, 0.5, side=1)
    return 1000 * X, y, alpha / 1000**2


@recovery.case(hidden=True)
def touching_the_margin(rng):
    """Examples that lie on the margin and are not support vectors."""
    y = np.array([-1.0, 1, 1, -1, 1, -1, -1])
    half = rng.uniform(0.6, 1.4)
    depth = half * np.append(np.ones(4), rng.uniform(1.5, 3, 3))
    across = np.append([0, 0], rng.uniform(0.5, 2, 5) * [1, -1, 1, -1, 1])
    u = direction(rng, 2)
    X = np.outer(y * depth, u) + np.outer(across, [-u[1], u[0]]) + rng.uniform(1, 3, 2)
    alpha, order = np.append(np.full(2, 0.5 / half**2), np.zeros(5)), rng.permutation(7)
    return X[order], y[order], alpha[order]


@recovery.sample
def three_points_one_idle(rng):
    X = np.array([[-1.0, 0], [1, 0], [1, 1], [rng.integers(3, 9), 0]])
    X[:, 0] += rng.integers(1, 4)
    return X, np.array([-1.0, 1, 1, 1]), np.array([0.5, 0.5, 0, 0])


@recovery.solution
def by_the_heaviest_example(X, y, alpha):
    w = sum(a * label * x for a, label, x in zip(alpha, y, X, strict=True))
    return w, y[alpha.argmax()] - w @ X[alpha.argmax()], [bool(a > 1e-8) for a in alpha]


@recovery.solution
def by_the_nearest_of_each_class(X, y, alpha):
    scores = X @ X.T @ (alpha * y)
    b = -(scores[y > 0].min() + scores[y < 0].max()) / 2
    return X.T @ (alpha * y)[:, None], b, (alpha > 1e-2 * alpha.max()).astype(int)


@recovery.mistake
def means_as_in_the_notes(X, y, alpha):
    """Your b comes from the class means, as in the lecture notes. That is wrong: solve
    y_i (w . x_i + b) = 1 at a support vector."""
    w, _, is_support = reference.hyperplane_from_dual(X, y, alpha)
    return w, midway_between_the_means(X @ w, y), is_support


@recovery.mistake
def on_the_margin_as_in_the_notes(X, y, alpha):
    """You count every example on the margin as a support vector, as the lecture notes do. Only
    the converse holds: go by alpha."""
    w, b, _ = reference.hyperplane_from_dual(X, y, alpha)
    return w, b, y * (X @ w + b) < 1 + 1e-6


@recovery.mistake
def no_threshold(X, y, alpha):
    """You count every positive multiplier, however tiny. Use the handout's threshold."""
    w, _, _ = reference.hyperplane_from_dual(X, y, alpha)
    return w, np.mean((y - X @ w)[alpha > 0]), alpha > 0


@recovery.mistake
def offset_negated(X, y, alpha):
    """Your b has the wrong sign. The score is w . x + b."""
    w, b, is_support = reference.hyperplane_from_dual(X, y, alpha)
    return w, -b, is_support


@recovery.mistake
def indices_for_a_mask(X, y, alpha):
    """You return the indices of the support vectors. Return one truth value for each example."""
    w, b, is_support = reference.hyperplane_from_dual(X, y, alpha)
    return w, b, np.flatnonzero(is_support)


# ---- fit_svm_primal


def minimises_the_primal(answer, expected, X, y, C):
    reached, best = (reference.svm_primal_objective(X, y, C, *each) for each in (answer, expected))
    yield from is_optimal(reached / best - 1)


soft_primal = Exercise(reference.fit_svm_primal, points=4, accept=satisfies(minimises_the_primal))


@soft_primal.case
def overlapping_classes(rng):
    """36 examples in the plane, from overlapping classes of unequal size."""
    return *overlapping(rng, 36, 2, side=-1), round(rng.uniform(0.3, 0.6), 2)


@soft_primal.case
def cheap_slack(rng):
    """Two tight clusters and a small C, where the answer depends strongly on C."""
    y, u = labels(rng, 30), direction(rng, 2)
    X = 0.15 * rng.normal(size=(30, 2)) + np.outer(0.6 * y + rng.uniform(2, 3), u)
    return X, y, round(rng.uniform(0.08, 0.1), 3)


@soft_primal.case(hidden=True)
def dear_slack(rng):
    """More features, and a large C."""
    return *overlapping(rng, 32, 3), rng.uniform(3, 5)


@soft_primal.sample
def line_and_a_small_c(rng):
    return *on_a_line(rng), 0.1


def with_slacks(X, y, C, offset_penalty=0, power=1, least_slack=0, method="SLSQP"):
    n, p = X.shape
    squared = np.concatenate([np.ones(p), [offset_penalty], np.full(n, 2 * C * (power == 2))])
    linear = np.append(np.zeros(p + 1), np.full(n, C * (power == 1)))
    z = optimize.minimize(
        lambda z: (squared @ z**2 / 2 + linear @ z, squared * z + linear),
        np.ones(p + 1 + n),
        jac=True,
        hess=(lambda z: np.diag(squared)) if method == "trust-constr" else None,
        method=method,
        bounds=optimize.Bounds(np.append(np.full(p + 1, -np.inf), np.full(n, least_slack))),
        constraints=optimize.LinearConstraint(np.hstack([signed_rows(X, y), np.eye(n)]), 1),
    ).x
    return z[:p], z[p]


@soft_primal.solution
def soft_by_default_slsqp(X, y, C):
    n, p = X.shape
    z = optimize.minimize(
        lambda z: z[:p] @ z[:p] / 2 + C * z[p + 1 :].sum(),
        np.zeros(p + 1 + n),
        constraints=[
            {"type": "ineq", "fun": lambda z: y * (X @ z[:p] + z[p]) - 1 + z[p + 1 :]},
            {"type": "ineq", "fun": lambda z: z[p + 1 :]},
        ],
    ).x
    return z[:p], z[p]


@soft_primal.solution
def soft_by_trust_constr(X, y, C):
    return with_slacks(X, y, C, method="trust-constr")


@soft_primal.solution
def soft_through_smo(X, y, C):
    w = X.T @ (dual_by_smo(X @ X.T, y, C) * y[:, None])
    kinks = y - X @ w.ravel()
    return w, min(kinks, key=lambda b: reference.svm_primal_objective(X, y, C, w.ravel(), b))


@soft_primal.mistake
def penalised_offset(X, y, C):
    """Your objective also shrinks b. Only w is penalised."""
    return with_slacks(X, y, C, offset_penalty=1)


@soft_primal.mistake
def norm_without_the_half(X, y, C):
    """This is the answer for C / 2. The squared length of w has a factor 1/2."""
    return reference.fit_svm_primal(X, y, C / 2)


@soft_primal.mistake
def mean_slack(X, y, C):
    """This is the answer for C / n. The objective has the sum of the slacks, not their mean."""
    return reference.fit_svm_primal(X, y, C / len(y))


@soft_primal.mistake
def c_on_the_norm(X, y, C):
    """This is the answer for 1 / C. C multiplies the slacks, not the length of w."""
    return reference.fit_svm_primal(X, y, 1 / C)


@soft_primal.mistake
def squared_slacks(X, y, C):
    """You square the slacks. The objective has their plain sum."""
    return with_slacks(X, y, C, power=2)


@soft_primal.mistake
def soft_offset_of_the_notes(X, y, C):
    """Your w is right, but b comes from the class means, as in the lecture notes. That is wrong:
    b minimises the sum of the hinge losses."""
    w, _ = reference.fit_svm_primal(X, y, C)
    return w, midway_between_the_means(X @ w, y)


# ---- fit_svm_dual

soft_dual = Exercise(reference.fit_svm_dual, points=4, accept=satisfies(maximises_the_dual))


def curved_gram(rng, n):
    X, y = overlapping(rng, n, 2)
    return reference.rbf_kernel(X, X, rng.uniform(0.6, 0.9)), y


@soft_dual.case(weight=3)
def gram_of_overlapping_classes(rng):
    """36 examples in the plane, from overlapping classes of unequal size."""
    return *as_gram(*overlapping(rng, 36, 2, side=-1)), round(rng.uniform(0.1, 0.4), 2)


@soft_dual.case(hidden=True, weight=3)
def gram_of_full_rank(rng):
    """A Gram matrix of full rank, and a large C."""
    return *curved_gram(rng, 28), rng.uniform(3, 5)


@soft_dual.case(hidden=True, draws=1)
def contradictory_rows(rng):
    """Repeated examples, some of them with the opposite label."""
    return *as_gram(*with_repeats(rng, *overlapping(rng, 18, 2), flipped=3)), rng.uniform(1.5, 2.5)


@soft_dual.sample
def gram_of_a_line_and_a_small_c(rng):
    return *gram_of_a_line(rng), 0.1


for solver in DUAL_SOLVERS:
    soft_dual.solution(solver)


@soft_dual.mistake
def minimised_as_in_the_notes(K, y, C):
    """Your multipliers are all 0, which is where a solver stays if it minimises W. The lecture
    notes write "Min" by mistake: W is maximised, so minimise -W."""
    return np.zeros(len(y))


@soft_dual.mistake
def box_only_as_in_the_notes(K, y, C):
    """You keep only 0 <= alpha <= C, as the lecture notes do. They drop the equality that comes
    from the derivative in b: the sum of alpha_i y_i must be 0."""
    return in_a_box(K, y, C)


@soft_dual.mistake
def soft_without_the_half(K, y, C):
    """Your quadratic term is twice too large. It has a factor 1/2."""
    return reference.fit_svm_dual(2 * K, y, C)


@soft_dual.mistake
def ceiling_for_a_mean(K, y, C):
    """Your ceiling is C / n. The primal has the sum of the slacks, so the ceiling is C."""
    return reference.fit_svm_dual(K, y, C / len(y))


@soft_dual.mistake
def soft_signed(K, y, C):
    """These are the products alpha_i y_i. Return alpha itself."""
    return reference.fit_svm_dual(K, y, C) * y


# ---- svm_offset


def total_slack(K, y, alpha, b):
    return np.maximum(0, 1 - y * (K @ (alpha * y) + b)).sum()


def is_an_optimal_offset(b, expected, K, y, alpha, C):
    yield (
        (total_slack(K, y, alpha, b) - total_slack(K, y, alpha, expected)) / 1e-3,
        "Another b gives a lower sum of hinge losses.",
    )


offset = Exercise(reference.svm_offset, points=3, accept=satisfies(is_an_optimal_offset), seconds=2)


def is_free(alpha, C):
    return (alpha > 1e-4 * C) & (alpha < (1 - 1e-4) * C)


def tells_guesses_apart(K, y, alpha, C):
    """No shortcut happens to land on an optimal b."""
    scores, used = K @ (alpha * y), alpha > 1e-4 * C
    guesses = 0, midway_between_the_means(scores, y), np.mean((y - scores)[used])
    least = total_slack(K, y, alpha, reference.svm_offset(K, y, alpha, C))
    return all(total_slack(K, y, alpha, b) > least + 0.01 for b in guesses)


def solved_soft(draw, C, has_free=True):
    while True:
        K, y = draw()
        alpha = reference.fit_svm_dual(K, y, C)
        is_wanted = is_clear_cut(alpha, C) and is_free(alpha, C).any() == has_free
        if is_wanted and tells_guesses_apart(K, y, alpha, C):
            return K, y, alpha, C


@offset.case(weight=3)
def free_and_bounded(rng):
    """24 examples, with both free and bounded support vectors."""
    return solved_soft(lambda: as_gram(*overlapping(rng, 24, 2, -1)), round(rng.uniform(1.5, 3), 2))


@offset.case(hidden=True, weight=2)
def nearly_at_the_bounds(rng):
    """Multipliers that miss 0 and C by a tiny amount, as a solver's do."""
    K, y, alpha, C = solved_soft(lambda: curved_gram(rng, 16), rng.uniform(0.4, 0.8))
    return K, y, np.clip(alpha, 1e-11, C - 1e-11), C


@offset.case(hidden=True, draws=3)
def none_is_free(rng):
    """No free support vector."""
    C = rng.uniform(0.05, 0.1)
    return solved_soft(lambda: as_gram(*overlapping(rng, 14, 2)), C, has_free=False)


@offset.sample
def solved_line(rng):
    K, y = gram_of_a_line(rng)
    return K, y, reference.fit_svm_dual(K, y, 0.25).round(9), 0.25


@offset.solution
def by_the_kkt_interval(K, y, alpha, C):
    kinks, free = y - K @ (alpha * y), is_free(alpha, C)
    if free.any():
        return kinks[free].mean()
    return kinks[(alpha < C / 2) == (y > 0)].max()


@offset.solution
def by_scalar_search(K, y, alpha, C):
    return optimize.minimize_scalar(lambda b: total_slack(K, y, alpha, b)).x


@offset.mistake
def class_means_as_in_the_notes(K, y, alpha, C):
    """Your b comes from the class means, as in the lecture notes. That is wrong: use a free
    support vector, or minimise the hinge losses."""
    return midway_between_the_means(K @ (alpha * y), y)


@offset.mistake
def every_support_vector(K, y, alpha, C):
    """You average over all the support vectors. Those with alpha = C need not be on the margin."""
    return np.mean((y - K @ (alpha * y))[alpha > 1e-4 * C])


@offset.mistake
def needs_a_free_one(K, y, alpha, C):
    """With no free support vector, you take the mean of nothing. Minimise the sum of the hinge
    losses over b instead."""
    free = is_free(alpha, C)
    return np.mean((y - K @ (alpha * y))[free]) if free.any() else np.nan


@offset.mistake
def falls_back_on_zero(K, y, alpha, C):
    """With no free support vector, you return 0. Minimise the sum of the hinge losses over b."""
    return reference.svm_offset(K, y, alpha, C) if is_free(alpha, C).any() else 0.0


@offset.mistake
def negated(K, y, alpha, C):
    """Your b has the wrong sign. The score is s + b."""
    return -reference.svm_offset(K, y, alpha, C)


# ---- kkt_violations

kkt = Exercise(reference.kkt_violations, points=2, seconds=2)


def unfinished(rng, C):
    """A feasible alpha, with margins on both sides of 1 for each row of the KKT table."""
    while True:
        y, shares = np.repeat([1.0, -1.0], 12), np.append([0, 1] * 4, rng.uniform(0.1, 0.9, 4))
        alpha, b = C * np.tile(shares, 2), rng.choice([-1, 1]) * rng.uniform(0.2, 0.6)
        X = rng.normal(size=(24, 3)) + 0.8 * np.outer(y, direction(rng, 3))
        X *= np.sqrt(1 / np.mean(np.abs(X @ X.T @ (alpha * y))))
        is_far = y * (X @ X.T @ (alpha * y) + b) > 1
        if len(set(zip(np.digitize(alpha, [0.01 * C, 0.99 * C]), is_far, strict=True))) == 6:
            order = rng.permutation(24)
            return *as_gram(X[order], y[order]), alpha[order], b, C


@kkt.case(weight=2)
def all_three_kinds(rng):
    """24 examples, with multipliers at 0, at C and in between."""
    return unfinished(rng, round(rng.uniform(2, 4), 2))


@kkt.case(hidden=True)
def tiny_distances_from_the_bounds(rng):
    """A small C, and multipliers that miss 0 and C by a tiny amount."""
    K, y, alpha, b, C = unfinished(rng, rng.uniform(0.2, 0.5))
    return K, y, np.clip(alpha, 1e-11, C - 1e-11), b, C


@kkt.case(hidden=True, weight=0.25)
def minute_c(rng):
    """A C so small that every multiplier is below 0.0001."""
    return unfinished(rng, rng.uniform(2e-5, 5e-5))


@kkt.sample
def line_unfinished(rng):
    return *gram_of_a_line(rng), np.array([0.5, 0.5, 0]), -1.0, float(rng.choice([0.5, 2]))


def shortfalls(K, y, alpha, b):
    return 1 - y * (K @ (alpha * y) + b)


@kkt.solution
def row_by_row(K, y, alpha, b, C):
    return [
        max(short, 0) if a < 1e-8 else max(-short, 0) if a > C - 1e-8 else abs(short)
        for a, short in zip(alpha, shortfalls(K, y, alpha, b), strict=True)
    ]


@kkt.mistake
def hinge_losses(K, y, alpha, b, C):
    """These are the slacks. A bounded support vector may have slack, and no support vector may
    have a margin above 1."""
    return np.maximum(0, shortfalls(K, y, alpha, b))


@kkt.mistake
def hard_margin_conditions(K, y, alpha, b, C):
    """You require a margin of exactly 1 from every support vector, as for a hard margin. With
    alpha = C it may be lower."""
    short = shortfalls(K, y, alpha, b)
    return np.where(alpha > 1e-4 * C, np.abs(short), np.maximum(0, short))


@kkt.mistake
def exact_bounds(K, y, alpha, b, C):
    """You compare alpha with 0 and C exactly. Use the handout's threshold."""
    short = shortfalls(K, y, alpha, b)
    return (alpha < C) * np.maximum(0, short) + (alpha > 0) * np.maximum(0, -short)


@kkt.mistake
def only_the_largest(K, y, alpha, b, C):
    """This is the largest violation. Return one for each example."""
    return reference.kkt_violations(K, y, alpha, b, C).max()


@kkt.mistake
def margins_without_offset(K, y, alpha, b, C):
    """Your margins leave out b. They are y_i (s_i + b)."""
    return reference.kkt_violations(K, y, alpha, 0, C)
