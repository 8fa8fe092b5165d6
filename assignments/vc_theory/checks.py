"""The exercises of vc_theory."""

import math
from itertools import combinations, product

import numpy as np
from scipy import optimize, spatial, special

import reference
from autograder.authoring import Exercise, close_to, exactly

relatively_close = close_to(floor=0)


def some_delta(rng):
    return round(rng.uniform(0.01, 0.2), 3)


def tiny_delta(rng):
    return 10 ** rng.uniform(-9, -5)


def whole(rng, low, high):
    """A Python integer, which cannot overflow as numpy's do."""
    return int(rng.integers(low, high))


def just_above(rng, low, high):
    """A fractional sample size. The bound there is an epsilon that rounding error cannot move
    across a whole n, and for which rounding to the nearest n is wrong."""
    return whole(rng, low, high) + rng.uniform(0.2, 0.4)


def just_below(rng, low, high):
    return whole(rng, low, high) - rng.uniform(0.2, 0.4)


# ---- nearest_mean_classify


def class_means(X, y):
    return np.array([X[y == label].mean(axis=0) for label in np.unique(y)])


# No query is tied, because a rule that allowed for ties would show students the answer.
nearest_mean = Exercise(reference.nearest_mean_classify, points=2, accept=exactly())


def clouds(rng, counts, p):
    """Skewed, overlapping classes, and queries of which many are near a boundary."""
    y = rng.permutation(np.repeat(np.arange(len(counts)), counts))
    X = rng.exponential(1.5, (len(y), p)) + rng.normal(2, 1, (len(counts), p))[y]
    means = class_means(X, y)
    return X, y, rng.dirichlet(np.ones(len(counts)), 120) @ means + rng.normal(size=(120, p))


@nearest_mean.case
def unequal_classes(rng):
    """Two classes of unequal sizes, with 4 features."""
    return clouds(rng, [24, 9], 4)


@nearest_mean.case(hidden=True)
def four_classes(rng):
    """Four classes, of which one has a single example."""
    return clouds(rng, [8, 1, 14, 5], 3)


@nearest_mean.sample
def five_examples(rng):
    # The means (1, 1) and (4, 6) tie where 3a + 5b = 25, which no multiples of 3 satisfy.
    X = np.array([[0.0, 0.0], [1.0, 5.0], [3.0, 0.0], [7.0, 7.0], [0.0, 3.0]])
    queries = rng.integers(0, 4, (4, 2)) * 3.0
    return X, np.array([0, 1, 0, 1, 0]), queries


@nearest_mean.solution
def by_linear_scores(X, y, queries):
    means = class_means(X, y)
    return np.argmax(2 * queries @ means.T - np.sum(means**2, axis=1), axis=1).reshape(-1, 1)


@nearest_mean.solution
def last_of_the_nearest(X, y, queries):
    means = dict(enumerate(class_means(X, y)))
    return [min(reversed(means), key=lambda k: math.dist(query, means[k])) for query in queries]


@nearest_mean.mistake
def farthest_mean(X, y, queries):
    """You choose the farthest mean. The least distance wins."""
    return spatial.distance.cdist(queries, class_means(X, y)).argmax(axis=1)


@nearest_mean.mistake
def nearest_example(X, y, queries):
    """This is the label of the nearest example. Average each class first."""
    return y[spatial.distance.cdist(queries, X).argmin(axis=1)]


@nearest_mean.mistake
def city_blocks(X, y, queries):
    """You add up absolute differences. The distance is Euclidean."""
    return spatial.distance.cdist(queries, class_means(X, y), "cityblock").argmin(axis=1)


@nearest_mean.mistake
def mean_without_axis(X, y, queries):
    """Each of your means is a single number. Average over the examples only: axis=0."""
    return reference.nearest_mean_classify(np.ones_like(X) * X.mean(axis=1)[:, None], y, queries)


@nearest_mean.mistake
def two_classes_only(X, y, queries):
    """You compare only the classes 0 and 1. There may be more."""
    return reference.nearest_mean_classify(X[y < 2], y[y < 2], queries)


@nearest_mean.mistake
def signs_of_the_notes(X, y, queries):
    """You answer -1 and +1, as the lecture notes do. Answer with the labels in y."""
    return 2 * reference.nearest_mean_classify(X[y < 2], y[y < 2], queries) - 1


# ---- pac_error

pac = Exercise(reference.pac_error, points=1, accept=relatively_close)


@pac.case
def modest_sample(rng):
    """A few hundred examples."""
    return whole(rng, 100, 900), some_delta(rng)


@pac.case(hidden=True)
def billions_of_examples(rng):
    """Billions of examples, and a tiny delta."""
    return whole(rng, 10**9, 3 * 10**9), tiny_delta(rng)


@pac.sample
def ten_examples(rng):
    return 10, float(rng.choice([0.05, 0.1]))


@pac.solution
def by_negated_log(n, delta):
    return -np.log(delta) / n


@pac.mistake
def sign_lost(n, delta):
    """Your epsilon is negative. Dividing by -n changes the sign, and turns the inequality round."""
    return math.log(delta) / n


@pac.mistake
def decimal_log(n, delta):
    """You use the logarithm to base 10. Use the natural one."""
    return math.log10(1 / delta) / n


@pac.mistake
def two_sided(n, delta):
    """You have 2 / delta, as in Hoeffding's bound. There is no factor 2 here."""
    return math.log(2 / delta) / n


@pac.mistake
def error_before_the_last_step(n, delta):
    """You solve (1 - epsilon)^n = delta. That is valid, but the exercise asks for the simpler
    exp(-n epsilon)."""
    return 1 - delta ** (1 / n)


# ---- pac_sample_size

pac_size = Exercise(reference.pac_sample_size, points=1, accept=exactly(), uses=[pac])


@pac_size.case
def error_near_one_percent(rng):
    """An error of the order of one percent."""
    delta = some_delta(rng)
    return reference.pac_error(just_above(rng, 100, 600), delta), delta


@pac_size.case(hidden=True)
def rare_errors(rng):
    """A tiny epsilon and a tiny delta."""
    delta = tiny_delta(rng)
    return reference.pac_error(just_below(rng, 10**5, 10**6), delta), delta


@pac_size.sample
def round_target(rng):
    return float(rng.choice([0.1, 0.2, 0.25])), 0.1


@pac_size.solution
def by_numpy_ceiling(epsilon, delta):
    return np.ceil(-np.log(delta) / epsilon)


@pac_size.mistake
def direction_of_the_notes(epsilon, delta):
    """Your n is one too small: it has epsilon < ln(1/delta) / n, as the lecture notes do. That is
    the wrong way round. The guarantee needs epsilon >= ln(1/delta) / n, so always round up."""
    return int(math.log(1 / delta) / epsilon)


@pac_size.mistake
def first_n_of_the_notes(epsilon, delta):
    """You return 1 whatever epsilon is. That is the least n with epsilon < ln(1/delta) / n, as the
    lecture notes have it, but the guarantee needs epsilon >= ln(1/delta) / n."""
    return 1


@pac_size.mistake
def not_rounded(epsilon, delta):
    """A sample size is a whole number. Round it, in the direction that keeps the guarantee."""
    return math.log(1 / delta) / epsilon


@pac_size.mistake
def squared_epsilon(epsilon, delta):
    """You divide by epsilon squared. After a perfect score, the first power is enough."""
    return math.ceil(math.log(1 / delta) / epsilon**2)


# ---- hoeffding_tail

tail = Exercise(reference.hoeffding_tail, points=2, accept=relatively_close)


@tail.convention
def capped_at_one(n, epsilon, widths):
    return min(1.0, reference.hoeffding_tail(n, epsilon, widths))


@tail.case(weight=2)
def one_width(rng):
    """A few hundred variables that share one width."""
    return whole(rng, 300, 600), round(rng.uniform(0.2, 0.3), 2), round(rng.uniform(1.5, 3), 1)


@tail.case(weight=2)
def unequal_widths(rng):
    """12 variables, each with its own width."""
    return 12, round(rng.uniform(0.6, 0.9), 2), rng.uniform(0.3, 2.2, 12).round(2)


@tail.case(hidden=True)
def far_tail(rng):
    """About a billion variables with one width, and a tiny probability."""
    return whole(rng, 9 * 10**8, 10**9), rng.uniform(1e-4, 2e-4), rng.uniform(0.6, 0.9)


@tail.sample
def two_widths(rng):
    return 2, 1.0, np.array([0.5, rng.choice([1.5, 2.0])])


@tail.solution
def by_mean_square(n, epsilon, widths):
    return min(1, 2 / np.exp(2 * n * epsilon**2 / np.square(widths).mean()))


@tail.mistake
def one_tail(n, epsilon, widths):
    """This is half of the bound. The mean can stray in either direction."""
    return reference.hoeffding_tail(n, epsilon, widths) / 2


@tail.mistake
def widths_not_squared(n, epsilon, widths):
    """You add up the widths. Add up their squares."""
    return reference.hoeffding_tail(n, epsilon, np.sqrt(widths))


@tail.mistake
def widths_ignored(n, epsilon, widths):
    """This is the bound for variables of width 1. Use the widths."""
    return reference.hoeffding_tail(n, epsilon)


@tail.mistake
def shared_width_counted_once(n, epsilon, widths):
    """A single width stands for n equal ones, so the sum of their squares has n terms."""
    return 2 * np.exp(-2 * n**2 * epsilon**2 / np.sum(np.square(widths)))


@tail.mistake
def square_of_the_mean_width(n, epsilon, widths):
    """You square the mean width. Square each width first."""
    return reference.hoeffding_tail(n, epsilon, np.mean(widths))


# ---- hoeffding_radius

radius = Exercise(reference.hoeffding_radius, points=1, accept=relatively_close)
radius.case(modest_sample)
radius.case(hidden=True)(billions_of_examples)
radius.sample(ten_examples)


@radius.solution
def by_powers(n, delta):
    return (-0.5 * np.log(delta / 2) / n) ** 0.5


@radius.mistake
def one_sided(n, delta):
    """You have 1 / delta, which covers one direction only. The tail has a factor 2 in front."""
    return math.sqrt(math.log(1 / delta) / (2 * n))


@radius.mistake
def no_root(n, delta):
    """This is epsilon squared. Take the root."""
    return reference.hoeffding_radius(n, delta) ** 2


@radius.mistake
def divided_by_n(n, delta):
    """You divide by n. The exponent is -2 n epsilon^2, so divide by 2n."""
    return math.sqrt(math.log(2 / delta) / n)


@radius.mistake
def brackets_missing(n, delta):
    """You multiply by n: `/ 2 * n` needs brackets around 2 * n."""
    return math.sqrt(math.log(2 / delta) / 2 * n)


@radius.mistake
def log_of_two_over_delta_misread(n, delta):
    """You compute ln(2) / delta, which is how the lecture notes' "log 2/delta" can be read. The
    logarithm is of the whole fraction."""
    return math.sqrt(math.log(2) / delta / (2 * n))


# ---- finite_class_radius

union = Exercise(reference.finite_class_radius, points=2, accept=relatively_close, uses=[radius])


def astronomical(rng):
    return 3 ** whole(rng, 800, 1500)


@union.case(weight=2)
def thousands_of_hypotheses(rng):
    """Thousands of hypotheses."""
    return whole(rng, 100, 900), whole(rng, 1000, 9000), some_delta(rng)


@union.case(hidden=True, weight=2)
def few_hypotheses(rng):
    """A few hypotheses, and billions of examples."""
    return whole(rng, 10**9, 3 * 10**9), whole(rng, 3, 9), tiny_delta(rng)


@union.case(hidden=True)
def size_beyond_floats(rng):
    """A class whose size is too large for a float."""
    return whole(rng, 10**4, 10**6), astronomical(rng), some_delta(rng)


@union.sample
def five_hypotheses(rng):
    return whole(rng, 1, 6) * 10, 5, 0.1


@union.solution
def by_log_of_twice_the_size(n, size, delta):
    return np.sqrt((math.log(2 * size) - np.log(delta)) / 2 / n)


@union.mistake
def one_fixed_hypothesis(n, size, delta):
    """You ignore the size. The guarantees in the lecture notes' first examples hold for one h that
    is fixed before the sample, and not for one that is chosen from a class."""
    return reference.hoeffding_radius(n, delta)


@union.mistake
def radii_added(n, size, delta):
    """You add up the radii, as the lecture notes' "sum of the deviations" suggests. The union bound
    adds up the probabilities."""
    return size * reference.hoeffding_radius(n, delta)


@union.mistake
def union_of_one_side(n, size, delta):
    """Each hypothesis can stray in two directions, so each tail keeps its factor 2."""
    return math.sqrt((math.log(size) - math.log(delta)) / (2 * n))


@union.mistake
def size_as_a_float(n, size, delta):
    """A huge size overflows when it meets a float. Take math.log(size) by itself, and add logs."""
    return reference.hoeffding_radius(n, delta / size)


@union.mistake
def size_in_numpy(n, size, delta):
    """np.log cannot take an integer beyond 64 bits. math.log can."""
    return np.sqrt((np.log(size) + np.log(2 / delta)) / (2 * n))


# ---- finite_class_sample_size

union_size = Exercise(
    reference.finite_class_sample_size, points=1, accept=exactly(), uses=[radius, union]
)


@union_size.case(weight=2)
def hundreds_of_hypotheses(rng):
    """Hundreds of hypotheses."""
    size, delta = whole(rng, 100, 900), some_delta(rng)
    return reference.finite_class_radius(just_above(rng, 500, 5000), size, delta), size, delta


@union_size.case(hidden=True, weight=2)
def size_of_a_test_set(rng):
    """One hypothesis, and a small epsilon."""
    delta = tiny_delta(rng)
    return reference.hoeffding_radius(just_below(rng, 10**4, 10**5), delta), 1, delta


@union_size.case(hidden=True)
def class_beyond_floats(rng):
    """A class whose size is too large for a float."""
    size, delta = astronomical(rng), some_delta(rng)
    return reference.finite_class_radius(just_above(rng, 10**4, 10**5), size, delta), size, delta


@union_size.sample
def loose_target(rng):
    return float(rng.choice([0.2, 0.25, 0.5])), 5, 0.1


def unrounded_size(epsilon, size, delta):
    return (reference.finite_class_radius(1, size, delta) / epsilon) ** 2


@union_size.solution
def by_scaling_the_radius(epsilon, size, delta):
    return int(unrounded_size(epsilon, size, delta)) + 1


@union_size.mistake
def rounded_down(epsilon, size, delta):
    """Your n is one too small, so its radius is still above epsilon. Always round up."""
    return int(unrounded_size(epsilon, size, delta))


@union_size.mistake
def left_as_a_fraction(epsilon, size, delta):
    """A sample size is a whole number. Round it, in the direction that keeps the guarantee."""
    return unrounded_size(epsilon, size, delta)


@union_size.mistake
def epsilon_not_squared(epsilon, size, delta):
    """You divide by epsilon. Undoing the square root gives epsilon squared."""
    return math.ceil(unrounded_size(epsilon, size, delta) * epsilon)


@union_size.mistake
def size_ignored(epsilon, size, delta):
    """This is the sample size for one fixed hypothesis. Use the size of the class."""
    return reference.hoeffding_sample_size(epsilon, delta)


@union_size.mistake
def quotient_overflows(epsilon, size, delta):
    """A huge size overflows when it meets a float. Take math.log(size) by itself, and add logs."""
    return math.ceil(math.log(2 * size / delta) / (2 * epsilon**2))


# ---- class_trace

trace = Exercise(reference.class_trace, points=1, accept=exactly())


def labellings(k):
    return np.array(list(product((0, 1), repeat=k)))


def planted(rng, d, columns, free=2):
    """A class of VC dimension d that varies on d + `free` scattered columns.

    It starts from the rows with at most d ones, which shatter no d + 1 columns. Some are dropped,
    so that it shatters only some sets of d and stays below Sauer's bound.
    """
    active = labellings(d + free)
    active = active[active.sum(axis=1) <= d]
    active = active[(active[:, -1] == 0) | (active[:, : d // 2 + 1].sum(axis=1) == 0)]
    table = np.zeros((len(active), columns), dtype=int)
    table[:, rng.permutation(columns)[: d + free]] = active
    # Flipping a column changes no count, and hides the pattern.
    return rng.permutation(np.vstack([table, table[:3]])) ^ rng.integers(0, 2, columns)


@trace.case
def three_of_six(rng):
    """The trace of 7 hypotheses on 3 of 6 points."""
    return rng.integers(0, 2, (7, 6)), sorted(rng.choice(6, 3, replace=False).tolist())


@trace.case(hidden=True, draws=3)
def points_out_of_order(rng):
    """Points that are not in increasing order, and hypotheses that repeat."""
    points = np.roll(np.sort(rng.choice(9, 5, replace=False)), 2).tolist()
    return np.tile(rng.integers(0, 2, (6, 9)), (2, 1)), points


@trace.sample
def three_hypotheses(rng):
    return rng.integers(0, 2, (3, 3)), [2, 0]


@trace.solution
def by_unique_rows(table, points):
    return np.unique(table[:, points], axis=0)


@trace.mistake
def points_sorted(table, points):
    """Your labellings list the points in increasing order. Keep the order in which they came."""
    return reference.class_trace(table, sorted(points))


@trace.mistake
def whole_rows(table, points):
    """Your labellings cover every column. Keep only the given points."""
    return reference.class_trace(table, range(table.shape[1]))


@trace.mistake
def rows_for_columns(table, points):
    """You select rows. A row is a hypothesis, and a point is a column."""
    return set(map(tuple, table[points].tolist()))


@trace.mistake
def size_of_the_trace(table, points):
    """This is the size of the trace. Return the set itself."""
    return len(reference.class_trace(table, points))


# ---- shattered_subsets

shattered = Exercise(reference.shattered_subsets, points=2, accept=exactly(), uses=[trace])


def subsets_where(table, k, wanted):
    subsets = combinations(range(table.shape[1]), k)
    return {points for points in subsets if wanted(len(reference.class_trace(table, points)))}


@shattered.case
def some_triples(rng):
    """A class on 6 points that shatters some triples and not others."""
    return planted(rng, 3, 6), 3


@shattered.case(hidden=True, draws=4)
def other_sizes(rng):
    """Single points, pairs and sets of four."""
    k = int(rng.choice([1, 2, 4]))
    return planted(rng, k, 7), k


@shattered.case(hidden=True, weight=0.2, draws=1)
def none_shattered(rng):
    """A size at which no set is shattered."""
    return planted(rng, 2, 6, free=4), 3


@shattered.sample
def pairs_of_three(rng):
    return rng.integers(0, 2, (6, 3)), 2


@shattered.solution
def by_binary_codes(table, k):
    subsets = map(list, combinations(range(table.shape[1]), k))
    return [s for s in subsets if np.unique(table[:, s] @ 2 ** np.arange(k)).size == 1 << k]


@shattered.mistake
def rows_not_distinct(table, k):
    """You return every subset. Count the different labellings, and not the hypotheses."""
    return subsets_where(table, k, lambda count: len(table) >= 2**k)


@shattered.mistake
def twice_k(table, k):
    """You compare with 2k labellings. k points have 2**k."""
    return subsets_where(table, k, lambda count: count == 2 * k)


@shattered.mistake
def exclusive_or(table, k):
    """In Python, 2 ^ k is not a power. Write 2**k."""
    return subsets_where(table, k, lambda count: count == 2 ^ k)


@shattered.mistake
def every_order(table, k):
    """You list each set in all of its orders. List it once, in increasing order."""
    found = reference.shattered_subsets(table, k)
    return {s for s in product(range(table.shape[1]), repeat=k) if tuple(sorted(s)) in found}


# ---- vc_dimension

dimension = Exercise(reference.vc_dimension, points=2, accept=exactly(), uses=[trace, shattered])


@dimension.case(weight=4, draws=6)
def small_classes(rng):
    """Classes on 7 points, of dimension 1 to 4."""
    return planted(rng, whole(rng, 1, 5), 7)


@dimension.case(hidden=True, weight=4, draws=7)
def many_hypotheses_and_few_labellings(rng):
    """Classes with many more hypotheses than their dimension needs."""
    return planted(rng, whole(rng, 1, 5), 7, free=3)


@dimension.case(hidden=True, weight=0.5, draws=1)
def one_hypothesis(rng):
    """One hypothesis, repeated."""
    return np.tile(rng.permutation([0, 0, 1, 1, 1]), (3, 1))


@dimension.case(hidden=True, weight=0.5, draws=1)
def every_labelling(rng):
    """A class that shatters all of its points."""
    return rng.permutation(labellings(5))


@dimension.case(hidden=True, weight=0.5, draws=3)
def twin_points(rng):
    """Two points that every hypothesis labels alike."""
    table = rng.permutation(labellings(whole(rng, 2, 5)))
    return np.column_stack([table, table[:, 0]])


@dimension.sample
def four_hypotheses(rng):
    return rng.integers(0, 2, (4, 3))


@dimension.solution
def from_the_top(table):
    sizes = range(table.shape[1], 0, -1)
    return next((k for k in sizes if subsets_where(table, k, (2**k).__eq__)), 0)


@dimension.mistake
def first_failure(table):
    """This is the first size at which no set is shattered. The dimension is one less."""
    return reference.vc_dimension(table) + 1


@dimension.mistake
def every_set(table):
    """You require every set of that size to be shattered. One is enough."""
    n = table.shape[1]
    return sum(
        len(reference.shattered_subsets(table, k)) == math.comb(n, k) for k in range(1, n + 1)
    )


@dimension.mistake
def first_columns(table):
    """You try only the first columns. A shattered set can be anywhere."""
    return sum(reference.shatters(table, range(k + 1)) for k in range(table.shape[1]))


@dimension.mistake
def log_of_the_size(table):
    """This is log2 of the number of hypotheses, which is only an upper bound on the dimension."""
    return int(math.log2(len(np.unique(table, axis=0))))


@dimension.mistake
def stops_short(table):
    """Your search never tries the set of all the points. The dimension can be the number of
    columns."""
    return min(reference.vc_dimension(table), table.shape[1] - 1)


# ---- growth_function

growth = Exercise(
    reference.growth_function, points=1, accept=exactly(), uses=[trace, shattered, dimension]
)


@growth.case(draws=4)
def beyond_the_dimension(rng):
    """More points than the class can shatter."""
    d = whole(rng, 2, 5)
    return planted(rng, d, 7), whole(rng, d + 2, 7)


@growth.case(hidden=True, draws=6)
def at_the_dimension(rng):
    """As many points as the class can shatter."""
    d = whole(rng, 1, 6)
    return planted(rng, d, 8), d


@growth.sample
def two_of_four(rng):
    return rng.integers(0, 2, (4, 4)), 2


@growth.solution
def by_unique(table, n):
    subsets = combinations(table.T, n)
    return np.max([np.unique(columns, axis=1).shape[1] for columns in subsets])


@growth.mistake
def first_points_only(table, n):
    """This is the trace on the first n points. Take the largest over all sets of n points."""
    return len(reference.class_trace(table, range(n)))


@growth.mistake
def equality_of_the_notes(table, n):
    """This is the sum that the lecture notes say is equal to S(n). Sauer's sum starts at i = 0, and
    is only an upper bound. Count the labellings."""
    return reference.sauer_bound(n, reference.vc_dimension(table)) - 1


@growth.mistake
def sauer_as_an_equality(table, n):
    """This is Sauer's sum. The lecture notes print it as an equality, but it is only an upper
    bound. Count the labellings."""
    return reference.sauer_bound(n, reference.vc_dimension(table))


# ---- sauer_bound

sauer = Exercise(reference.sauer_bound, points=2, accept=exactly())


@sauer.case(weight=4)
def more_points_than_d(rng):
    """More points than the dimension."""
    return whole(rng, 10, 40), whole(rng, 3, 8)


@sauer.case(hidden=True)
def n_equal_to_d(rng):
    """As many points as the dimension."""
    d = whole(rng, 5, 25)
    return d, d


@sauer.case(hidden=True)
def n_below_d(rng):
    """Fewer points than the dimension."""
    return whole(rng, 5, 20), whole(rng, 22, 30)


@sauer.case(hidden=True, weight=0.2, draws=1)
def dimension_zero(rng):
    """Dimension 0."""
    return whole(rng, 2, 50), 0


@sauer.case(hidden=True)
def too_large_for_a_float(rng):
    """An answer far above 2^53, which is exact only if no step uses a float."""
    return whole(rng, 10**8, 10**9), whole(rng, 15, 30)


@sauer.sample
def six_points_or_fewer(rng):
    return whole(rng, 3, 7), whole(rng, 2, 4)


@sauer.solution
def by_scipy_exactly(n, d):
    return 2**n if n <= d else sum(special.comb(n, i, exact=True) for i in range(d + 1))


@sauer.mistake
def sum_of_the_notes(n, d):
    """Your sum starts at i = 1, as it does in the lecture notes. It starts at i = 0: even a class
    of dimension 0 has one labelling."""
    return reference.sauer_bound(n, d) - 1


@sauer.mistake
def both_cases_of_the_notes(n, d):
    """You follow the lecture notes: 2^n only for n < d, and then a sum from i = 1. It is 2^n for
    n = d as well, and the sum starts at i = 0."""
    return reference.sauer_bound(n, d) - (n >= d)


@sauer.mistake
def last_term_missing(n, d):
    """Your sum stops at d - 1. range(d + 1) includes d."""
    return sum(math.comb(n, i) for i in range(d))


@sauer.mistake
def last_term_only(n, d):
    """This is the last term alone. Add up all the terms from 0 to d."""
    return math.comb(n, d)


@sauer.mistake
def summed_in_floats(n, d):
    """Your sum passes through floats, and loses its last digits. Use math.comb and Python's sum."""
    return float(reference.sauer_bound(n, d))


# ---- log_growth_bound

log_growth = Exercise(reference.log_growth_bound, points=1, accept=relatively_close)


@log_growth.case(weight=3)
def polynomial_regime(rng):
    """More points than the dimension."""
    return whole(rng, 50, 500), whole(rng, 3, 12)


@log_growth.case(hidden=True)
def one_point_too_many(rng):
    """One point more than the dimension."""
    d = whole(rng, 3, 40)
    return d + 1, d


log_growth.case(hidden=True)(n_equal_to_d)
log_growth.case(hidden=True)(n_below_d)
log_growth.sample(six_points_or_fewer)


@log_growth.case(hidden=True)
def bound_beyond_floats(rng):
    """About 10^9 points and a dimension near 10^4."""
    return whole(rng, 9 * 10**8, 10**9), whole(rng, 9000, 10**4)


@log_growth.solution
def by_where(n, d):
    return np.where(n > d, d * np.log(np.e * n / d), np.log(2) * n)


@log_growth.mistake
def boundary_of_the_notes(n, d):
    """You use 2^n only for n < d, as the lecture notes do. It holds for n = d too."""
    return n * math.log(2) if n < d else d * math.log(math.e * n / d)


@log_growth.mistake
def polynomial_everywhere(n, d):
    """You use (en/d)^d for every n. Below d it is not a bound: G is 2^n for n <= d."""
    return d * math.log(math.e * n / d)


@log_growth.mistake
def power_of_the_notes(n, d):
    """This is ln(n^d), the order of growth in the lecture notes. The bound is (en/d)^d."""
    return n * math.log(2) if n <= d else d * math.log(n)


@log_growth.mistake
def without_e(n, d):
    """You leave out the factor e in (en/d)^d."""
    return n * math.log(2) if n <= d else d * math.log(n / d)


@log_growth.mistake
def power_before_log(n, d):
    """The power overflows before you take its logarithm. Use ln(a^d) = d ln(a)."""
    return math.log(2**n if n <= d else (math.e * n / d) ** d)


# ---- halfspace_trace

halfspaces = Exercise(reference.halfspace_trace, points=4, accept=exactly())


def placed(rng, points, shifts=(5, 9)):
    """The same figure, sheared, shuffled and shifted, in whole coordinates."""
    p = len(points[0])
    shear = np.eye(p) + np.triu(rng.integers(-1, 2, (p, p)), 1)
    return rng.permutation(points) @ shear * rng.choice([-1, 1], p) + rng.integers(*shifts, p)


# Each labelling costs the student a linear programme, so the figures are few and small.
@halfspaces.case(weight=4, draws=1)
def four_in_the_plane(rng):
    """Four points in the plane, no three of them on a line."""
    return placed(rng, [[0, 0], [3, 0], [0, 3], [1, 1] if rng.integers(2) else [2, 3]])


@halfspaces.case(hidden=True, weight=3, draws=1)
def five_in_space(rng):
    """Five points around the origin, in three dimensions."""
    points = [[0, 0, 0], [2, 0, 0], [0, 2, 0], [0, 0, 2], [1, 2, rng.choice([-2, 1])]]
    return placed(rng, points, shifts=(-1, 1))


@halfspaces.case(hidden=True, draws=1)
def three_on_a_line(rng):
    """Three points on one line in the plane."""
    return placed(rng, [[0, 0], [1, 1], [3, 3]])


@halfspaces.case(hidden=True, weight=0.5, draws=1)
def coinciding_points(rng):
    """Two points that coincide, with one feature."""
    return placed(rng, [[0], [0], [2]])


@halfspaces.case(hidden=True, weight=0.5, draws=1)
def thin_triangle(rng):
    """Three points in the plane that are nearly on a line."""
    return placed(rng, [[0, 0], [3, 4], [4, 5]])


@halfspaces.sample
def three_numbers(rng):
    return rng.choice(np.arange(1.0, 6.0), (3, 1), replace=False)


def trace_where(X, is_realised, offset=True):
    """`is_realised` gets the matrix whose rows are s_i (x_i, 1)."""
    A = np.column_stack([X, np.ones(len(X))]) if offset else X
    return {tuple(y) for y in labellings(len(X)).tolist() if is_realised((A.T * signs(y)).T)}


def signs(y):
    return 2 * np.array(y) - 1


def is_feasible(rows, margin=1, bounds=(None, None)):
    costs, limits = np.zeros(rows.shape[1]), np.full(len(rows), -margin)
    return optimize.linprog(costs, -rows, limits, bounds=bounds).success


def margin_programme(rows, limit):
    """Maximise the margin t, the last unknown, with each weight within the limits."""
    n, unknowns = rows.shape
    costs, bounds = np.append(np.zeros(unknowns), -1), [limit] * unknowns + [(None, None)]
    return optimize.linprog(costs, np.c_[-rows, np.ones(n)], np.zeros(n), bounds=bounds)


@halfspaces.solution
def by_bounded_margin(X):
    return trace_where(X, lambda rows: margin_programme(rows, (-1, 1)).x[-1] > 1e-7)


@halfspaces.solution
def by_disjoint_hulls(X):
    def hulls_are_apart(rows):
        mixtures = np.vstack([rows.T, np.ones(len(rows))])
        return optimize.nnls(mixtures, np.eye(len(mixtures))[-1])[1] > 1e-7

    return sorted(trace_where(X, hulls_are_apart))


@halfspaces.mistake
def default_bounds(X):
    """linprog keeps every unknown at 0 or above unless you say otherwise. Pass
    bounds=(None, None)."""
    return trace_where(X, lambda rows: is_feasible(rows, bounds=(0, None)))


@halfspaces.mistake
def no_offset(X):
    """Your half-spaces pass through the origin, as in the lecture notes' programme. Make b an
    unknown too."""
    return trace_where(X, is_feasible, offset=False)


@halfspaces.mistake
def zero_is_feasible(X):
    """You accept every labelling. w = 0 and b = 0 must not satisfy your constraints: require 1 and
    not 0, and mind the signs, since linprog takes A_ub @ x <= b_ub."""
    return set(map(tuple, labellings(len(X)).tolist()))


@halfspaces.mistake
def unbounded_taken_for_no(X):
    """You accept no labelling. If you maximise the margin as the lecture notes do, the programme is
    unbounded whenever the answer is yes. Ask only whether a margin of 1 is feasible."""
    return set()


@halfspaces.mistake
def solved_taken_for_yes(X):
    """You return just the labellings that no half-space gives. The lecture notes' programme, which
    maximises the margin, has an optimum only for those. Ask whether a margin of 1 is feasible."""
    return trace_where(X, lambda rows: margin_programme(rows, (None, None)).success)


@halfspaces.mistake
def optimum_of_an_unbounded_programme(X):
    """Check `status` before you read `x` or `fun`, which are None when there is no optimum. The
    lecture notes' programme, which maximises the margin, has none whenever the answer is yes."""
    return trace_where(X, lambda rows: margin_programme(rows, (None, None)).x[-1] > 0)


@halfspaces.mistake
def signs_for_labels(X):
    """Your labellings hold -1 and +1, as in the lecture notes. Return 0 and 1."""
    return {tuple(signs(y).tolist()) for y in reference.halfspace_trace(X)}


# ---- halfspace_growth

cover = Exercise(reference.halfspace_growth, points=1, accept=exactly(), uses=[sauer])


@cover.case(weight=4)
def too_many_to_shatter(rng):
    """More points than half-spaces can shatter."""
    return whole(rng, 12, 40), whole(rng, 2, 7)


@cover.case(hidden=True)
def just_shattered(rng):
    """p + 1 points."""
    p = whole(rng, 4, 25)
    return p + 1, p


@cover.case(hidden=True)
def fewer_points_than_features(rng):
    """Fewer points than features."""
    return whole(rng, 4, 15), whole(rng, 16, 30)


cover.case(hidden=True)(too_large_for_a_float)


@cover.sample
def in_the_plane(rng):
    return whole(rng, 3, 7), 2


@cover.solution
def by_recurrence(n, p):
    term, total = 2, 0
    for i in range(p + 1):
        total, term = total + term, term * (n - 1 - i) // (i + 1)
    return total


@cover.mistake
def growth_of_the_notes(n, p):
    """This is the lecture notes' "equality", a sum of C(n, i) from i = 1. Sauer's sum starts at 0,
    and is only an upper bound. Use the formula for half-spaces."""
    return reference.sauer_bound(n, p + 1) - 1


@cover.mistake
def sauer_for_growth(n, p):
    """This is Sauer's sum. The lecture notes print it as an equality, but half-spaces stay below
    it. Use the formula for half-spaces."""
    return reference.sauer_bound(n, p + 1)


@cover.mistake
def through_the_origin(n, p):
    """Your sum stops at p - 1, which counts half-spaces through the origin. Include i = p."""
    return reference.halfspace_growth(n, p - 1)


@cover.mistake
def from_one(n, p):
    """Your sum starts at i = 1, as Sauer's does in the lecture notes. Both start at i = 0."""
    return reference.halfspace_growth(n, p) - 2


@cover.mistake
def n_for_n_minus_one(n, p):
    """Your binomial coefficients have n on top. It is n - 1."""
    return reference.halfspace_growth(n + 1, p)


@cover.mistake
def counted_in_floats(n, p):
    """Your sum passes through floats, and loses its last digits. Use math.comb and Python's sum."""
    return float(reference.halfspace_growth(n, p))


# ---- double_sample_bound

double = Exercise(reference.double_sample_bound, points=1)


def ghost_shares(epsilons, ghost_gaps):
    return np.mean(ghost_gaps[:, None] >= epsilons / 2, axis=0)


def ghosts(rng, spread):
    """Half of the gaps are negative, so a mistake looks the same with or without a cap at 1."""
    return np.abs(rng.normal(0, spread, 80)) * rng.permutation([-1, 1] * 40)


@double.convention
def not_capped(n, epsilons, ghost_gaps):
    return np.where(n * epsilons**2 >= 2, 2 * ghost_shares(epsilons, ghost_gaps), 1)


@double.case(weight=2)
def condition_holds(rng):
    """Values of epsilon that all meet the condition."""
    return whole(rng, 300, 500), np.array([0.1, 0.2, 0.25, 0.3]), ghosts(rng, 0.15)


@double.case(weight=2)
def both_sides_of_the_condition(rng):
    """Values of epsilon on both sides of the condition."""
    n = whole(rng, 40, 90)
    return n, np.sqrt(np.array([0.5, 1.2, 1.9, 2.1, 2.8, 5]) / n), ghosts(rng, 0.15)


@double.case(hidden=True)
def on_the_boundaries(rng):
    """Gaps that equal epsilon / 2, and an epsilon with n epsilon^2 = 2."""
    # Powers of 2, so that both equalities are exact in floats.
    gaps = np.append(rng.integers(-6, 6, 40), [4, 8]) / 32
    return 32, np.array([0.125, 0.25, 0.5]), gaps


@double.sample
def five_gaps(rng):
    return 20, np.array([0.2, 0.5]), np.array([-0.1, 0.0, 0.05, 0.3, rng.choice([0.05, 0.6])])


@double.solution
def by_loop(n, epsilons, ghost_gaps):
    counts = [sum(2 * gap >= epsilon for gap in ghost_gaps) for epsilon in epsilons]
    return [
        1 if epsilon < math.sqrt(2 / n) else min(1, 2 * count / len(ghost_gaps))
        for epsilon, count in zip(epsilons, counts, strict=True)
    ]


@double.mistake
def no_condition(n, epsilons, ghost_gaps):
    """You apply the inequality to every epsilon, as the lecture notes do. It needs
    n epsilon^2 >= 2. Elsewhere, return 1."""
    return 2 * ghost_shares(epsilons, ghost_gaps)


@double.mistake
def epsilon_not_halved(n, epsilons, ghost_gaps):
    """You compare the ghost gaps with epsilon. Compare them with epsilon / 2."""
    return not_capped(n, epsilons, ghost_gaps / 2)


@double.mistake
def share_not_doubled(n, epsilons, ghost_gaps):
    """You leave out the factor 2 in front of the probability."""
    return np.where(n * epsilons**2 >= 2, ghost_shares(epsilons, ghost_gaps), 1)


@double.mistake
def strict_gap(n, epsilons, ghost_gaps):
    """A gap that equals epsilon / 2 counts too."""
    return not_capped(n, epsilons, ghost_gaps - 1e-12)


@double.mistake
def strict_condition(n, epsilons, ghost_gaps):
    """The inequality also holds when n epsilon^2 equals 2."""
    return not_capped(n - 1e-9, epsilons, ghost_gaps)


# ---- vc_radius

vc = Exercise(reference.vc_radius, points=2, accept=relatively_close, uses=[log_growth])


@vc.case(weight=5)
def thousands_of_examples(rng):
    """Thousands of examples, and a small dimension."""
    return whole(rng, 2000, 9000), whole(rng, 3, 12), some_delta(rng)


@vc.case(hidden=True)
def huge_sample_and_class(rng):
    """About 10^9 examples and a dimension near 10^4."""
    return *bound_beyond_floats(rng), tiny_delta(rng)


@vc.case(hidden=True)
def double_sample_shattered(rng):
    """So few examples that 2n is below d."""
    return whole(rng, 5, 20), whole(rng, 50, 90), some_delta(rng)


@vc.case(hidden=True)
def only_one_sample_shattered(rng):
    """A dimension between n and 2n."""
    return whole(rng, 30, 40), whole(rng, 42, 58), some_delta(rng)


@vc.sample
def round_sizes(rng):
    return 100 * whole(rng, 1, 6), 2, 0.1


@vc.solution
def by_solving_the_tail(n, d, delta):
    log_count = d * np.log(2 * np.e * n / d) if 2 * n > d else n * np.log(4)
    return np.sqrt(8 / n * (log_count - np.log(delta / 2)))


@vc.mistake
def radius_of_the_notes(n, d, delta):
    """This is the formula as the lecture notes print it, which is half of what their proof gives.
    Put a factor 2 in front of the root."""
    return reference.vc_radius(n, d, delta) / 2


@vc.mistake
def growth_at_n(n, d, delta):
    """You take the growth at n. With the ghost sample there are 2n points."""
    return reference.growth_radius(n, reference.log_growth_bound(n, d), delta)


@vc.mistake
def log_taken_twice(n, d, delta):
    """You take the logarithm of reference.log_growth_bound, which is a logarithm already."""
    return reference.growth_radius(n, math.log(reference.log_growth_bound(2 * n, d)), delta)


@vc.mistake
def one_branch(n, d, delta):
    """You use (2en/d)^d even when 2n <= d. There, G is 2^(2n)."""
    return math.sqrt(8 * (d * math.log(2 * math.e * n / d) + math.log(2 / delta)) / n)


# ---- vc_sample_size

vc_size = Exercise(
    reference.vc_sample_size, points=2, accept=exactly(), uses=[log_growth, vc], seconds=2
)


def target_at(n, d, delta):
    return reference.vc_radius(n, d, delta), d, delta


@vc_size.case(weight=2, draws=3)
def small_dimension(rng):
    """A small dimension, which needs thousands of examples."""
    return target_at(just_above(rng, 2000, 30_000), whole(rng, 2, 9), some_delta(rng))


@vc_size.case(hidden=True, weight=2, draws=4)
def loose_epsilon(rng):
    """A large epsilon, which needs only hundreds."""
    return target_at(just_below(rng, 300, 900), whole(rng, 1, 4), some_delta(rng))


@vc_size.case(hidden=True)
def tens_of_billions(rng):
    """A dimension near 10^4, and an answer above 10^10."""
    return target_at(just_above(rng, 10**10, 10**11), whole(rng, 9000, 10**4), tiny_delta(rng))


@vc_size.sample
def dimension_one(rng):
    return float(rng.choice([0.5, 0.8, 1.0])), 1, 0.1


@vc_size.solution
def by_brent(epsilon, d, delta):
    return np.ceil(optimize.brentq(lambda n: reference.vc_radius(n, d, delta) - epsilon, d, 1e13))


@vc_size.solution
def by_fixed_point(epsilon, d, delta):
    n = d
    for _ in range(50):
        n = 8 * (d * math.log(2 * math.e * n / d) + math.log(2 / delta)) / epsilon**2
    return math.ceil(n)


@vc_size.mistake
def size_of_the_notes(epsilon, d, delta):
    """This is the n for the radius as the lecture notes print it. The proved radius is twice that,
    and needs over four times the examples."""
    return reference.vc_sample_size(2 * epsilon, d, delta)


@vc_size.mistake
def last_that_fails(epsilon, d, delta):
    """Your n is one too small: its radius is still above epsilon."""
    return reference.vc_sample_size(epsilon, d, delta) - 1


@vc_size.mistake
def one_too_many(epsilon, d, delta):
    """Your n is enough, but so is n - 1."""
    return reference.vc_sample_size(epsilon, d, delta) + 1


@vc_size.mistake
def only_doubled(epsilon, d, delta):
    """This is the first power of 2 that is enough. Now bisect between it and the one before."""
    return 1 << (reference.vc_sample_size(epsilon, d, delta) - 1).bit_length()


# ---- minimise_structural_risk

structural = Exercise(reference.minimise_structural_risk, points=2, uses=[log_growth, vc])


def nested_classes(rng, count):
    """Errors that fall fast and then level off, as the dimension about triples at each step."""
    errors = 0.4 * 0.35 ** np.arange(count) * rng.uniform(0.8, 1.2, count) + rng.uniform(0, 0.05)
    return errors.round(3), 3 ** np.arange(count) + rng.integers(0, 2, count)


@structural.case(weight=3)
def best_in_the_middle(rng):
    """Five classes, of which neither the poorest nor the richest is best."""
    return *nested_classes(rng, 5), whole(rng, 10_000, 50_000), some_delta(rng)


@structural.case(hidden=True)
def little_data(rng):
    """So few examples that every bound is above 1."""
    return *nested_classes(rng, 6), whole(rng, 20, 50), some_delta(rng)


@structural.case(hidden=True)
def plenty_of_data(rng):
    """About 10^9 examples."""
    return *nested_classes(rng, 4), whole(rng, 9 * 10**8, 10**9), tiny_delta(rng)


@structural.sample
def two_nested_classes(rng):
    return np.array([0.3, 0.1]), np.array([1, 5]), 1000 * whole(rng, 1, 6), 0.1


def best_of(bounds):
    return np.argmin(bounds), np.min(bounds)


@structural.solution
def by_least_pair(errors, dimensions, n, delta):
    bounds = errors + reference.vc_radius(n, dimensions, delta / errors.size)
    return np.array(min(enumerate(bounds), key=lambda pair: pair[1]))


@structural.mistake
def delta_not_shared(errors, dimensions, n, delta):
    """Each class gets the whole of delta. All K bounds must hold at once: give each delta / K."""
    return best_of(errors + reference.vc_radius(n, dimensions, delta))


@structural.mistake
def penalty_of_the_notes(errors, dimensions, n, delta):
    """Your penalty is the radius as the lecture notes print it. The proved one is twice that."""
    return best_of(errors + reference.vc_radius(n, dimensions, delta / len(errors)) / 2)


@structural.mistake
def error_for_the_bound(errors, dimensions, n, delta):
    """The class is right, but you return its training error. Add its radius."""
    k, _ = reference.minimise_structural_risk(errors, dimensions, n, delta)
    return k, errors[k]


@structural.mistake
def dimension_for_the_index(errors, dimensions, n, delta):
    """You return the chosen class's dimension. Return its index."""
    k, bound = reference.minimise_structural_risk(errors, dimensions, n, delta)
    return dimensions[k], bound
