"""The exercises of neighbours."""

import math

import numpy as np
from scipy.spatial.distance import cdist

import reference
from autograder.authoring import Exercise, close_to, exactly, satisfies

SPATIAL = [
    "scipy.spatial.distance.cdist",
    "scipy.spatial.distance.pdist",
    "scipy.spatial.distance_matrix",
    "scipy.spatial.KDTree",
    "scipy.spatial.cKDTree",
]


def cloud(rng, n, p):
    """Correlated, off-centre rows, between which no two distances are equal."""
    return rng.normal(size=(n, p)) + 0.7 * rng.normal(size=(n, 1)) + np.linspace(1, 2, p)


def lattice(rng, n):
    """Rows of small whole numbers, between which many distances are exactly equal."""
    return rng.integers(0, 4, (n, 2)).astype(float)


def on_a_line(rng):
    """Five examples and a query, all at different distances from each other."""
    X = rng.permutation([0.0, 1.0, 4.0, 9.0, 11.0])[:, None]
    return X, rng.choice([3.0, 7.0, 8.0], (1, 1))


def by_taxicab(X, queries, k):
    return np.argsort(cdist(queries, X, "cityblock"), axis=1)[:, :k]


def winners(votes):
    return np.array([np.bincount(row).argmax() for row in votes])


# ---- euclidean_distances

distances = Exercise(reference.euclidean_distances, points=2, accept=close_to(1e-6), bans=SPATIAL)


@distances.case(weight=2)
def two_clouds(rng):
    """5 rows against 8, with 3 features."""
    return cloud(rng, 5, 3), cloud(rng, 8, 3)


@distances.case(hidden=True, weight=2)
def square_result(rng):
    """As many rows in A as in B, and as many features."""
    return cloud(rng, 4, 4), cloud(rng, 4, 4)


@distances.case(hidden=True)
def one_row_and_one_feature(rng):
    """A single row in A, and a single feature."""
    return cloud(rng, 1, 1), cloud(rng, 6, 1)


@distances.case(hidden=True)
def shared_rows(rng):
    """Rows that occur in both matrices, at distance 0."""
    A = cloud(rng, 30, 7) / 2
    return A, rng.permutation(A)


@distances.sample
def small_grid(rng):
    return lattice(rng, 2), lattice(rng, 3)


def expanded_square(A, B):
    return (A**2).sum(axis=1)[:, None] - 2 * A @ B.T + (B**2).sum(axis=1)


@distances.solution
def by_expanding(A, B):
    return np.sqrt(np.maximum(expanded_square(A, B), 0))


@distances.solution
def by_two_loops(A, B):
    return [[math.dist(a, b) for b in B] for a in A]


@distances.mistake
def not_rooted(A, B):
    """These are the squared distances. Take their square root."""
    return cdist(A, B, "sqeuclidean")


@distances.mistake
def taxicab(A, B):
    """You add up the absolute differences. Square them, add them, and take the root last."""
    return cdist(A, B, "cityblock")


@distances.mistake
def transposed(A, B):
    """Your matrix is transposed. Row i belongs to row i of A."""
    return cdist(B, A)


@distances.mistake
def root_of_a_negative(A, B):
    """Between equal rows, rounding can make the expanded square slightly negative. Raise it to 0
    before you take the root."""
    return np.sqrt(expanded_square(A, B))


# ---- nearest_neighbours


def are_the_nearest_rows(indices, expected, X, queries, k):
    yield (
        not np.isin(indices, np.arange(len(X))).all(),
        "The answer must hold row numbers of X, from 0 to n - 1.",
    )
    yield any(len(set(row)) < k for row in indices), "A query has the same neighbour twice."
    got, wanted = (
        np.take_along_axis(cdist(queries, X), rows.astype(int), axis=1)
        for rows in (indices, expected)
    )
    yield np.abs(np.sort(got) - wanted).max() / 1e-9, "A row that you left out is nearer."
    yield np.abs(got - wanted).max() / 1e-9, "The neighbours are right, but not nearest first."


nearest = Exercise(
    reference.nearest_neighbours,
    points=2,
    accept=satisfies(are_the_nearest_rows),
    uses=[distances],
    bans=SPATIAL,
)


@nearest.case(weight=2)
def four_of_twenty(rng):
    """The 4 nearest of 20 examples, for 10 queries."""
    return cloud(rng, 20, 3), cloud(rng, 10, 3), 4


@nearest.case(hidden=True)
def only_the_nearest(rng):
    """k = 1, which is still a matrix with one column."""
    return cloud(rng, 15, 4), cloud(rng, 20, 4), 1


@nearest.case(hidden=True)
def every_row(rng):
    """k = n, for a single query."""
    return cloud(rng, 12, 2), cloud(rng, 1, 2), 12


@nearest.case(hidden=True)
def equal_distances(rng):
    """Many examples at the same distance, and queries that are rows of X."""
    X = lattice(rng, 20)
    return X, X[:8], 5


@nearest.sample
def five_on_a_line(rng):
    return *on_a_line(rng), 3


@nearest.solution
def last_row_first(X, queries, k):
    return [sorted(range(len(X)), key=lambda i: (math.dist(X[i], q), -i))[:k] for q in queries]


@nearest.solution
def by_partition(X, queries, k):
    squares = expanded_square(queries, X)
    kept = np.argpartition(squares, k - 1)[:, :k]
    return np.array([rows[np.argsort(d[rows])] for rows, d in zip(kept, squares, strict=True)])


@nearest.mistake
def farthest(X, queries, k):
    """These are the farthest rows. Sort the distances in rising order."""
    return np.argsort(-cdist(queries, X))[:, :k]


@nearest.mistake
def distances_for_indices(X, queries, k):
    """These are the distances. Return the row numbers that they belong to: see np.argsort."""
    return np.sort(cdist(queries, X))[:, :k]


@nearest.mistake
def skips_the_nearest(X, queries, k):
    """You skip the nearest row. Keep it, even if it is the query itself."""
    return np.argsort(cdist(queries, X))[:, 1 : k + 1]


@nearest.mistake
def looked_up_by_distance(X, queries, k):
    """You look each row up by its distance, so equal distances all lead to the same row. Sort the
    row numbers instead."""
    return np.array([[list(d).index(v) for v in sorted(d)[:k]] for d in cdist(queries, X)])


# ---- knn_regress

# No case has a tie for the last place, so every tie-break gives the same numbers.
regress = Exercise(reference.knn_regress, points=2, uses=[distances, nearest])


def regression(rng, n, m, p, k):
    return cloud(rng, n, p), rng.normal(3, 2, n), cloud(rng, m, p), k


@regress.case(weight=2)
def four_neighbours(rng):
    """k = 4, with 25 examples and 10 queries."""
    return regression(rng, 25, 10, 3, 4)


@regress.case(hidden=True)
def one_neighbour(rng):
    """k = 1, with a single feature."""
    return regression(rng, 12, 8, 1, 1)


@regress.case(hidden=True)
def at_the_examples(rng):
    """k = 7, at queries that are training examples."""
    X, y, _, k = regression(rng, 16, 1, 2, 7)
    return X, y, X[:7], k


@regress.case(hidden=True)
def nearly_everyone(rng):
    """k = n - 1, for a single query."""
    return regression(rng, 9, 1, 2, 8)


@regress.sample
def five_targets(rng):
    X, query = on_a_line(rng)
    return X, rng.permutation([0.0, 3.0, 12.0, 30.0, 60.0]), query, 3


@regress.solution
def query_by_query(X, y, queries, k):
    ranked = (sorted(zip(np.linalg.norm(X - q, axis=1), y, strict=True)) for q in queries)
    return [sum(target for _, target in pairs[:k]) / k for pairs in ranked]


@regress.solution
def by_radius(X, y, queries, k):
    d = cdist(queries, X)
    return (d <= np.sort(d)[:, [k - 1]]) @ y.reshape(-1, 1) / k


@regress.mistake
def summed(X, y, queries, k):
    """This is the sum of the neighbours' targets. Divide it by k."""
    return k * reference.knn_regress(X, y, queries, k)


@regress.mistake
def median(X, y, queries, k):
    """This is the median of the neighbours' targets. The squared loss calls for their mean."""
    return np.median(y[reference.nearest_neighbours(X, queries, k)], axis=1)


@regress.mistake
def across_the_queries(X, y, queries, k):
    """You average across the queries. Average each query's own k neighbours: axis=1."""
    return y[reference.nearest_neighbours(X, queries, k)].mean(axis=0)


@regress.mistake
def taxicab_neighbours(X, y, queries, k):
    """Your neighbours are nearest by the sum of absolute differences. Use the Euclidean
    distance."""
    return y[by_taxicab(X, queries, k)].mean(axis=1)


# ---- knn_classify


def win_under_some_tie_break(labels, expected, X, y, queries, k):
    yield not np.isin(labels, y).all(), "The answer holds a value that is not a label in y."
    differs = labels != expected
    for label, d in zip(labels[differs].astype(int), cdist(queries, X)[differs], strict=True):
        beyond = d - np.sort(d)[k - 1]
        sure, optional = (
            np.bincount(y, weights=rows) for rows in (beyond < -1e-9, np.abs(beyond) <= 1e-9)
        )
        # The label takes all the places that it can. The rest must fit without overtaking it.
        available = sure + optional
        best = min(available[label], sure[label] + k - sure.sum())
        can_win = sure.max() <= best and np.minimum(available, best).sum() >= k
        yield (
            not (can_win or available[label] == available.max()),
            "For some query, another label has more votes, however the ties are broken.",
        )


classify = Exercise(
    reference.knn_classify,
    points=4,
    accept=satisfies(win_under_some_tie_break),
    uses=[distances, nearest],
)


def classification(rng, classes, k):
    """Labels at random, so that a wrong neighbourhood changes many votes."""
    return cloud(rng, 36, 3), rng.permutation(np.resize(classes, 36)), cloud(rng, 40, 3), k


@classify.case(weight=2)
def seven_voters(rng):
    """k = 7 and three classes, with 36 examples and 40 queries."""
    return classification(rng, [0, 1, 2], 7)


@classify.case(hidden=True)
def one_voter(rng):
    """k = 1."""
    return classification(rng, [0, 1, 2], 1)


@classify.case(hidden=True, weight=2)
def tied_votes(rng):
    """k = 4, so that votes are tied, and labels from 0 to 5 of which some are missing."""
    return classification(rng, [0, 2, 3, 5], 4)


@classify.case(hidden=True)
def tied_distances(rng):
    """Several examples tie for the last place in the neighbourhood."""
    X, queries = rng.integers(0, 7, (2, 36, 2)).astype(float)
    return X, rng.permutation(np.arange(36) % 4), queries, 5


@classify.sample
def five_labels(rng):
    X, query = on_a_line(rng)
    return X, rng.permutation([0, 0, 1, 2, 2]), query, 3


@classify.solution
def greatest_label_and_last_row(X, y, queries, k):
    votes = y[np.array(last_row_first(X, queries, k))]
    return y.max() - winners(y.max() - votes)


@classify.solution
def nearest_of_the_leaders(X, y, queries, k):
    from collections import Counter

    return [Counter(y[np.argsort(d)[:k]]).most_common(1)[0][0] for d in cdist(queries, X)]


@classify.solution
def all_the_tied_vote(X, y, queries, k):
    return winners(y[d <= np.sort(d)[k - 1]] for d in cdist(queries, X)).reshape(-1, 1)


@classify.mistake
def rounded_mean(X, y, queries, k):
    """You round the mean of the labels, which works for two classes only. Count the votes for each
    label."""
    return np.round(reference.knn_regress(X, y, queries, k))


@classify.mistake
def place_among_the_labels(X, y, queries, k):
    """You return the winner's position in the list of distinct labels. Return the label there."""
    votes = y[reference.nearest_neighbours(X, queries, k)]
    return np.array([np.unique(row, return_counts=True)[1].argmax() for row in votes])


@classify.mistake
def number_of_votes(X, y, queries, k):
    """This is the number of votes that the winner got. Return its label: argmax, not max."""
    return np.array([np.bincount(y[i]).max() for i in reference.nearest_neighbours(X, queries, k)])


@classify.mistake
def ignores_k(X, y, queries, k):
    """Only the nearest example votes. All k of them should."""
    return reference.knn_classify(X, y, queries, 1)


@classify.mistake
def taxicab_voters(X, y, queries, k):
    """Your neighbours are nearest by the sum of absolute differences. Use the Euclidean
    distance."""
    return winners(y[by_taxicab(X, queries, k)])


# ---- leave_one_out_risks

# Two classes and odd k leave no tied vote, so every tie-break gives the same risks.
leave_one_out = Exercise(
    reference.leave_one_out_risks, points=3, uses=[distances, nearest, classify]
)


def overlapping(rng, n):
    y = rng.permutation(np.arange(n) % 2)
    return cloud(rng, n, 2) + np.outer(y, [0.9, -0.6]), y


@leave_one_out.case(weight=3)
def three_values_of_k(rng):
    """25 examples from two classes that overlap, with k = 1, 3 and 7."""
    return *overlapping(rng, 25), [1, 3, 7]


@leave_one_out.case(hidden=True, weight=2)
def unsorted_and_large(rng):
    """Values of k that are not in order, up to n - 1."""
    return *overlapping(rng, 16), [5, 15, 1, 9]


@leave_one_out.case(hidden=True)
def twins(rng):
    """Pairs of examples with the same features, and not always the same label."""
    # An odd k takes the twin and then whole pairs, so the last place is never tied.
    labels = np.ravel([[0, 1]] * 4 + [[0, 0]] * 2 + [[1, 1]] * 3)
    # Redraw until the two ways of mishandling twins differ from the answer and from each other.
    ways = reference.leave_one_out_risks, drops_the_first_neighbour, drops_the_twin_too
    while True:
        order = rng.permutation(18)
        arguments = np.repeat(cloud(rng, 9, 2), 2, axis=0)[order], labels[order], [1, 3, 5]
        if len({tuple(way(*arguments)) for way in ways}) == len(ways):
            return arguments


@leave_one_out.sample
def five_examples(rng):
    return on_a_line(rng)[0], rng.permutation([0, 0, 1, 1, 1]), [1, 3]


@leave_one_out.solution
def by_deleting_each_row(X, y, ks):
    def is_wrong(i, k):
        return nearest_of_the_leaders(np.delete(X, i, 0), np.delete(y, i), X[[i]], k)[0] != y[i]

    return [sum(is_wrong(i, k) for i in range(len(y))) / len(y) for k in ks]


@leave_one_out.solution
def by_running_totals(X, y, ks):
    others = [[j for j in row if j != i] for i, row in enumerate(last_row_first(X, X, len(X)))]
    lead = np.cumsum(2 * y[np.array(others)] - 1, axis=1)[:, np.array(ks) - 1]
    return ((lead > 0) != y[:, None]).mean(axis=0)


def risks_of(ranked, y, ks):
    return np.array([np.mean(winners(y[ranked[:, :k]]) != y) for k in ks])


@leave_one_out.mistake
def training_risk(X, y, ks):
    """This is the training risk: each example takes part in its own vote. Leave it out."""
    return risks_of(np.argsort(cdist(X, X), kind="stable"), y, ks)


@leave_one_out.mistake
def accuracy(X, y, ks):
    """This is the share of right labels. The risk is the share of wrong ones."""
    return 1 - reference.leave_one_out_risks(X, y, ks)


@leave_one_out.mistake
def counted(X, y, ks):
    """This is the number of wrong labels. Divide it by n."""
    return len(y) * reference.leave_one_out_risks(X, y, ks)


@leave_one_out.mistake
def divided_by_the_rest(X, y, ks):
    """You divide by n - 1. Each vote uses n - 1 examples, but there are n votes."""
    return counted(X, y, ks) / (len(y) - 1)


@leave_one_out.mistake
def drops_the_first_neighbour(X, y, ks):
    """You drop each example's first neighbour, but that may be its twin and not itself. Leave the
    example out by its row number."""
    return risks_of(np.argsort(cdist(X, X), kind="stable")[:, 1:], y, ks)


@leave_one_out.mistake
def drops_the_twin_too(X, y, ks):
    """You leave out every example at distance 0. Leave out example i only: its twin votes."""
    d = cdist(X, X)
    return risks_of(np.argsort(np.where(d == 0, np.inf, d)), y, ks)


# ---- choose_k

choice = Exercise(
    reference.choose_k,
    points=1,
    accept=exactly(),
    uses=[distances, nearest, classify, leave_one_out],
)


def with_one_best(rng, n, ks):
    """Data on which a k drawn from `ks` is the only best one, so no tie-break matters."""
    best = rng.integers(len(ks))
    while True:
        X, y = overlapping(rng, n)
        risks = reference.leave_one_out_risks(X, y, ks)
        if np.count_nonzero(risks <= risks[best]) == 1:
            return X, y, ks


@choice.case(draws=4)
def four_candidates(rng):
    """16 examples, and four values of k of which one is best."""
    return with_one_best(rng, 16, rng.choice([1, 3, 5, 7, 9], 4, replace=False).tolist())


@choice.case(hidden=True, draws=5)
def other_candidates(rng):
    """Other data, with other lists of k."""
    return with_one_best(rng, 18, rng.choice([1, 3, 5, 7, 9, 11], 4, replace=False).tolist())


@choice.solution
def largest_of_the_best(X, y, ks):
    return -min(zip(by_running_totals(X, y, ks), -np.array(ks), strict=True))[1]


@choice.solution
def smallest_of_the_best(X, y, ks):
    return min(sorted(ks), key=lambda k: by_running_totals(X, y, [k])[0])


@choice.mistake
def position_in_the_list(X, y, ks):
    """This is the position of the best k in the list. Return the k that stands there."""
    return reference.leave_one_out_risks(X, y, ks).argmin()


@choice.mistake
def worst_k(X, y, ks):
    """This k has the greatest risk. Choose the least."""
    return ks[reference.leave_one_out_risks(X, y, ks).argmax()]


@choice.mistake
def the_risk_itself(X, y, ks):
    """This is the least risk. Return the k that reaches it."""
    return reference.leave_one_out_risks(X, y, ks).min()


# ---- examples_to_fill_grid

grid = Exercise(reference.examples_to_fill_grid, points=1, accept=exactly())


@grid.case(weight=2)
def few_dimensions(rng):
    """A grid in 3 to 5 dimensions."""
    return rng.integers(6, 11), rng.integers(3, 6), rng.integers(2, 10)


@grid.case(hidden=True)
def dozens_of_digits(rng):
    """An answer too large for a float or a numpy integer to hold exactly."""
    return rng.choice([7, 9, 11]), rng.integers(30, 50), rng.integers(2, 10)


@grid.solution
def axis_by_axis(bins, p, per_cell):
    return math.prod([bins] * p, start=per_cell)


@grid.mistake
def base_and_power_swapped(bins, p, per_cell):
    """The base and the power are swapped. Each new axis multiplies the cells by bins."""
    return per_cell * p**bins


@grid.mistake
def cells_only(bins, p, per_cell):
    """This is the number of cells. Each of them needs per_cell examples."""
    return bins**p


@grid.mistake
def in_floats(bins, p, per_cell):
    """A float keeps only 16 digits. Stay with Python's integers, and its ** operator."""
    return per_cell * math.pow(bins, p)


@grid.mistake
def in_numpy_integers(bins, p, per_cell):
    """numpy's integers overflow at 19 digits. Stay with Python's, and its ** operator."""
    return per_cell * np.power(bins, p)


# ---- cube_edge

edge = Exercise(reference.cube_edge, points=1)


@edge.case
def a_few_percent(rng):
    """A few percent of the volume, in 2 to 10 dimensions."""
    return round(rng.uniform(0.01, 0.2), 3), rng.integers(2, 11)


@edge.case(hidden=True)
def tiny_fraction(rng):
    """A tiny fraction, in hundreds of dimensions."""
    return 10 ** rng.uniform(-9, -4), rng.integers(100, 500)


@edge.sample
def a_square(rng):
    return rng.choice([0.04, 0.09, 0.16]), 2


@edge.solution
def from_the_volume(r, p):
    return math.exp((math.log(r) + p * math.log(2)) / p)


@edge.mistake
def edge_of_the_notes(r, p):
    """This is r^(1/p), as in the lecture notes. That is the edge as a share of the side, and the
    side of [-1, 1]^p is not 1."""
    return r ** (1 / p)


@edge.mistake
def power_for_root(r, p):
    """You raise r to the power p. The volume is the p-th power of the edge, so take a root."""
    return 2 * r**p


@edge.mistake
def volume_two(r, p):
    """You take the volume of [-1, 1]^p to be 2. That is only its side."""
    return (2 * r) ** (1 / p)


# ---- boundary_mass

boundary = Exercise(reference.boundary_mass, points=1)


@boundary.case
def thick_shell(rng):
    """A shell 0.05 to 0.2 thick, in 3 to 10 dimensions."""
    return round(rng.uniform(0.05, 0.2), 3), rng.integers(3, 11)


@boundary.case(hidden=True)
def thin_shell(rng):
    """A thin shell, in hundreds of dimensions."""
    return rng.uniform(0.001, 0.004), rng.integers(100, 500)


@boundary.sample
def frame_of_a_square(rng):
    return rng.choice([0.1, 0.2, 0.3]), 2


@boundary.solution
def by_volumes(eps, p):
    return (2**p - (2 - 2 * eps) ** p) / 2**p


@boundary.mistake
def the_interior(eps, p):
    """This is the fraction that is far from the boundary. Take its complement."""
    return (1 - eps) ** p


@boundary.mistake
def unit_cube(eps, p):
    """This is the answer for [0, 1]^p. Here the side is 2, and loses eps at each end."""
    return 1 - (1 - 2 * eps) ** p


@boundary.mistake
def one_end_only(eps, p):
    """You take eps from one end of each axis. The boundary is at both -1 and +1."""
    return 1 - (1 - eps / 2) ** p


@boundary.mistake
def every_coordinate(eps, p):
    """This is the fraction with every coordinate near an end: the corners. One is enough."""
    return eps**p
