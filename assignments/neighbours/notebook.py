# %% [markdown]
# # Nearest neighbours and the curse of dimensionality
#
# Here is a way to predict that assumes almost nothing: look up the examples that most resemble the
# new one, and copy their answer. In this assignment you will build that predictor, let the data
# choose its one setting, and see it learn a boundary that no line could follow. Then you will add
# useless features, watch it slide towards a coin toss, and work out why.
#
# **How to work.** Replace each `raise NotImplementedError()` with your code, and run the cell under
# it to test your answer. Running `pytest` in this folder runs the same tests on the saved notebook.
# For your grade they are run again on other numbers, with hidden tests, which a test cell lists
# once it passes. You may add cells with helper functions. If you define a function twice, the last
# definition counts.
#
# **What you may use.** numpy, scipy, pandas, matplotlib, the standard library and your own earlier
# answers, except that section 1 is to be written without `scipy.spatial`. An answer that calls
# another package, such as scikit-learn, earns nothing. One call may take 2 seconds of CPU time, or
# 10 where it needs a solver or brute force.
#
# **Conventions.** `X` has shape `(n, p)`, with one training example in each row, and `y` has shape
# `(n,)`. The points to predict at are the rows of `queries`, of shape `(m, p)`. Any of $n$, $m$ and
# $p$ may be 1. Labels are the integers $0, \dots, K - 1$. **In a tie, any winner is right.** Unless
# an exercise says otherwise, answers must be right to $10^{-8}$ (relative to their size, if that is
# above 1), which a direct formula gives you.

# %%
import matplotlib.pyplot as plt
import numpy as np

# %% [markdown]
# ## 1. Who is near?
#
# We measure resemblance by the Euclidean distance,
#
# $$d(a, b) = \sqrt{\sum_{j=1}^p (a_j - b_j)^2}.$$
#
# Everything below needs it for every pair of a query and an example. Two Python loops will pass
# the tests, but the plots will then take minutes, so let numpy do the looping. You can broadcast,
# or expand the square into $\lVert a \rVert^2 - 2\, a \cdot b + \lVert b \rVert^2$.
#
# *Accuracy: $10^{-6}$. A row may occur in both matrices. Rounding can then make the expanded square
# slightly negative, and its root must not become NaN.*

# %%
def euclidean_distances(A, B):
    """The (m, n) matrix of distances from each row of A (m, p) to each row of B (n, p).

    >>> euclidean_distances(np.array([[0.0, 0.0]]), np.array([[3.0, 4.0], [0.0, 2.0]]))
    array([[5., 2.]])
    """
    ### BEGIN SOLUTION
    differences = A[:, None, :] - B[None, :, :]
    return np.sqrt(np.sum(differences**2, axis=2))
    ### END SOLUTION

# %% [markdown]
# The **neighbourhood** $N_k(x)$ is the set of the $k$ training examples nearest to $x$, where
# $1 \le k \le n$. Return their row numbers, nearest first. Examples at the same distance may come
# in any order, and if there is not room for all of them you may keep any, but never the same row
# twice. A query that is itself a row of `X` has that row as a neighbour, at distance 0.

# %%
def nearest_neighbours(X, queries, k):
    """For each row of queries (m, p), the indices of its k nearest rows of X (n, p): (m, k).

    >>> nearest_neighbours(np.array([[0.0], [10.0], [4.0]]), np.array([[3.0], [9.0]]), 2)
    array([[2, 0],
           [1, 2]])
    """
    ### BEGIN SOLUTION
    return np.argsort(euclidean_distances(queries, X), axis=1)[:, :k]
    ### END SOLUTION

# %% [markdown]
# With $k = 1$, each example rules the region that is nearer to it than to any other, its **Voronoi
# cell**. Give each cell the label of its example and you have a classifier, whose decision surface
# is made of pieces of the cells' walls.

# %% tags=["explore"]
from matplotlib.colors import ListedColormap

CLASS_COLOURS = ListedColormap(["#cfe2f3", "#fde0c2"])
ticks = np.linspace(-1, 1, 400)
pixels = np.dstack(np.meshgrid(ticks, ticks)).reshape(-1, 2)


def draw_examples(axes, points, labels, title):
    for label, marker in [(0, "o"), (1, "^")]:
        axes.scatter(*points[labels == label].T, s=14, marker=marker, label=f"class {label}")
    axes.set(title=title, xlabel="feature 1", ylabel="feature 2", aspect="equal")
    axes.set(xticks=[-1, 0, 1], yticks=[-1, 0, 1])


sites = np.random.default_rng(5).uniform(-0.95, 0.95, (20, 2))
site_labels = (sites[:, 1] > 0.5 * np.sin(3 * sites[:, 0])).astype(int)
owner = np.reshape(nearest_neighbours(sites, pixels, 1), (400, 400))

figure, axes = plt.subplots(figsize=(6.2, 4.4), layout="compressed")
axes.imshow(site_labels[owner], extent=(-1, 1, -1, 1), origin="lower", cmap=CLASS_COLOURS)
for site in range(len(sites)):
    axes.contour(ticks, ticks, owner == site, levels=[0.5], colors="grey", linewidths=0.7)
draw_examples(axes, sites, site_labels, "Voronoi cells of 20 examples")
figure.legend(loc="outside right upper")
plt.show()

# %% [markdown]
# ## 2. Predicting from the neighbours
#
# Under the squared loss, the best prediction at $x$ is $E[Y \mid X = x]$. We cannot average the
# examples *at* $x$, since there are usually none. So we assume that the answer is about constant
# nearby, and average the examples *near* $x$, all with the same weight:
#
# $$\hat y(x) = \frac1k \sum_{i \in N_k(x)} y_i.$$

# %%
def knn_regress(X, y, queries, k):
    """The predictions (m,) at queries (m, p), from the examples X (n, p) with targets y (n,).

    >>> knn_regress(np.array([[0.0], [10.0], [4.0]]), np.array([1.0, 7.0, 2.0]), np.array([[3.0]]), 2)
    array([1.5])
    """
    ### BEGIN SOLUTION
    return y[nearest_neighbours(X, queries, k)].mean(axis=1)
    ### END SOLUTION

# %% tags=["explore"]
rng = np.random.default_rng(0)
inputs = rng.uniform(-1, 1, (60, 1))
targets = np.sin(np.pi * inputs[:, 0]) + rng.normal(0, 0.3, 60)

figure, panels = plt.subplots(1, 3, figsize=(12, 3.2), sharey=True, layout="constrained")
for panel, k in zip(panels, [1, 8, 40], strict=True):
    panel.plot(ticks, np.sin(np.pi * ticks), "--", color="grey", label="truth")
    panel.plot(ticks, knn_regress(inputs, targets, ticks[:, None], k), label="prediction")
    panel.scatter(inputs, targets, color="black", s=10, label="training set")
    panel.set(title=f"k = {k}", xlabel="x")
panels[0].set(ylabel="y")
panels[0].legend()
plt.show()

# %% [markdown]
# Labels cannot be averaged: halfway between class 0 and class 2 is not class 1. To classify, the
# $k$ neighbours **vote**, one vote each, and a label with the most votes wins. There may be more
# than two classes, and a class may be missing from `y`.
#
# If several labels have the most votes, return any of them. If several examples tie for the last
# place in the neighbourhood, fill it with any of them. (Letting them all vote is accepted too.)

# %%
def knn_classify(X, y, queries, k):
    """The predicted labels (m,) at queries (m, p), from the examples X (n, p) with labels y (n,).

    >>> knn_classify(np.array([[0.0], [1.0], [2.0], [9.0]]), np.array([2, 0, 2, 0]), np.array([[1.2]]), 3)
    array([2])
    """
    ### BEGIN SOLUTION
    votes = y[nearest_neighbours(X, queries, k)]
    return np.array([np.bincount(row).argmax() for row in votes])
    ### END SOLUTION

# %% [markdown]
# In the problem below, the class says on which side of a wave a point lies, but 15% of the labels
# are flipped at random. No classifier can expect an error rate below 0.15.

# %%
def two_shores(n, seed, p=2):
    """n points of [-1, 1]^p and their labels. Only the first two features matter."""
    rng = np.random.default_rng(seed)
    points = rng.uniform(-1, 1, (n, p))
    above = points[:, 1] > 0.7 * np.sin(5 * points[:, 0])
    return points, (above ^ (rng.uniform(size=n) < 0.15)).astype(int)


X_train, y_train = two_shores(300, seed=1)
X_test, y_test = two_shores(2000, seed=2)

# %% tags=["explore"]
coarse = np.linspace(-1, 1, 100)
grid = np.dstack(np.meshgrid(coarse, coarse)).reshape(-1, 2)

figure, panels = plt.subplots(1, 3, figsize=(12.5, 4), layout="constrained")
for panel, k in zip(panels, [1, 11, 151], strict=True):
    regions = np.reshape(knn_classify(X_train, y_train, grid, k), (100, 100))
    panel.imshow(regions, extent=(-1, 1, -1, 1), origin="lower", cmap=CLASS_COLOURS)
    panel.plot(ticks, 0.7 * np.sin(5 * ticks), "--", color="black", linewidth=1, label="truth")
    draw_examples(panel, X_train, y_train, f"k = {k}")
figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right upper")
plt.show()

# %% [markdown]
# **Question 1 (3 points).** (a) Is KNN parametric or non-parametric, and which is linear
# regression? Say what each has to keep after training. (b) Call each of these supervised,
# unsupervised, semi-supervised or reinforcement learning, with a reason: running `knn_classify`;
# flagging the rows of `X` that are far from all other rows; classifying with 20 labelled examples
# and the help of 10,000 unlabelled ones; learning a game from the final scores of one's own play.

# %% [markdown] answer="kinds_of_learning" points=3
# (a) Linear regression is parametric: it chooses from a family that $p + 1$ numbers describe,
# whatever $n$ is, and keeps only those. KNN is non-parametric: it keeps the whole training set, and
# the functions that it can represent grow richer with $n$. It still has a preference, through $k$,
# for functions that change slowly. (1 point)
#
# (b) `knn_classify` is supervised, since every example comes with its answer. Flagging far rows is
# unsupervised: it uses neighbours, but no $y$. The third is semi-supervised: the unlabelled
# examples show where the data lie, and the few labels name the regions. The game is reinforcement
# learning: nobody gives the right move, only a late reward for moves that the learner chose
# itself. (half a point each)

# %% [markdown]
# ## 3. Choosing k
#
# We want the $k$ that errs least on new data, and in real life there is no spare test set to try it
# on. But each training example can play the part of a new one, if we hide it from its own vote.
# Write $\hat y_{-i}$ for the classifier that knows every example except number $i$. Its
# **leave-one-out risk** is
#
# $$R_{\text{LOO}}(k) = \frac1n \sum_{i=1}^n \mathbf 1[\hat y_{-i}(x_i) \ne y_i].$$
#
# You can call `knn_classify` $n$ times for each $k$. It is much faster to notice that the order of
# each example's neighbours does not depend on $k$, and to find it once.
#
# *Here there are two classes, and each $k$ is odd and below $n$, so no vote is tied. `ks` need not
# be sorted. Two examples may have the same features: leave out example $i$ only, and let its twin
# vote.*

# %%
def leave_one_out_risks(X, y, ks):
    """The leave-one-out risk on X (n, p) and y (n,) for each k in the list ks: (len(ks),).

    >>> leave_one_out_risks(np.array([[0.0], [1.0], [3.0], [7.0]]), np.array([0, 0, 1, 1]), [1, 3])
    array([0.25, 1.  ])
    """
    ### BEGIN SOLUTION
    distances = euclidean_distances(X, X)
    np.fill_diagonal(distances, np.inf)
    votes = y[np.argsort(distances, axis=1)]
    return np.array([np.mean((votes[:, :k].sum(axis=1) > k / 2) != y) for k in ks])
    ### END SOLUTION

# %%
def choose_k(X, y, ks):
    """A member of the list ks with the least leave-one-out risk on X (n, p) and y (n,).

    >>> choose_k(np.array([[0.0], [1.0], [3.0], [7.0]]), np.array([0, 0, 1, 1]), [3, 1])
    1
    """
    ### BEGIN SOLUTION
    return ks[np.argmin(leave_one_out_risks(X, y, ks))]
    ### END SOLUTION

# %% tags=["explore"]
def error_rate(train, test, k):
    """Each of train and test is a pair (points, labels)."""
    hits = np.ravel(knn_classify(*train, test[0], k)) == test[1]
    return 1 - hits.mean()


ks = [1, 3, 5, 7, 9, 11, 15, 21, 31, 45, 65, 101, 151, 201]
train, test = (X_train, y_train), (X_test, y_test)
chosen = choose_k(*train, ks)

plt.figure(figsize=(7, 4), layout="constrained")
plt.semilogx(ks, [error_rate(train, train, k) for k in ks], "o-", label="training")
plt.semilogx(ks, [error_rate(train, test, k) for k in ks], "o-", label="test")
plt.semilogx(ks, leave_one_out_risks(*train, ks), "o-", label="leave-one-out")
plt.axhline(0.15, color="grey", linestyle=":", label="best possible")
plt.axvline(chosen, color="black", linewidth=0.8, label=f"chosen: k = {chosen}")
plt.xticks(ks, ks, fontsize=8)
plt.minorticks_off()
plt.xlabel("k")
plt.ylabel("error rate")
plt.legend()
plt.show()

# %% [markdown]
# **Question 2 (2 points).** Which end of the plot overfits, and which underfits? The weights of a
# linear regression are chosen by minimising the training error. Explain why $k$ cannot be, and what
# it means to call it a *hyper-parameter*. Would the best $k$ be the same with 30,000 examples?

# %% [markdown] answer="hyper_parameters" points=2
# Small $k$ overfits: at $k = 1$ every flipped label gets an island of its own, and the test error is
# far above the training error. Large $k$ underfits: the vote smooths the wave away, and both errors
# are high. At $k = 1$ each example is its own neighbour, so the training error is 0 and would choose
# $k = 1$ whatever the data. (1 point)
#
# A parameter picks a function within a class. A hyper-parameter sets how rich the class is, and
# the training error favours richness, so it must be judged on examples that the fit has not seen,
# as leave-one-out does. With 30,000 examples the best $k$ would be larger: many more votes, which
# average the noise away, would still come from a small region. (1 point)

# %% [markdown]
# ## 4. The curse of dimensionality
#
# All of this rests on the neighbours being *near*. Let the examples be uniform in the cube
# $[-1, 1]^p$, and see what becomes of that as $p$ grows. Work out the three formulas yourself. Each
# takes plain numbers and returns one.
#
# **Too many regions.** A local method describes each region by the examples that fall in it. Cut
# each of the $p$ axes into `bins` intervals, which cuts the cube into a grid of cells. What is the
# least number of examples that can put `per_cell` of them in every cell?
#
# *The answer must be an exact Python `int`, even when it has 50 digits. numpy's integers overflow,
# and floats round.*

# %%
def examples_to_fill_grid(bins, p, per_cell):
    """The number of examples that fills the grid, as an int.

    >>> examples_to_fill_grid(3, 2, 5)
    45
    """
    ### BEGIN SOLUTION
    return per_cell * bins**p
    ### END SOLUTION

# %% [markdown]
# **Neighbourhoods are not local.** A smaller cube inside $[-1, 1]^p$ holds, on average, the same
# fraction of the examples as it does of the volume. How long must its edge be to hold the fraction
# $r$, where $0 < r \le 1$? Try your formula at $r = 1$. (The one in the lecture notes fails that
# test.)

# %%
def cube_edge(r, p):
    """The length of the edge of a cube that holds the fraction r of [-1, 1]^p.

    >>> cube_edge(0.25, 2)
    1.0
    """
    ### BEGIN SOLUTION
    return 2 * r ** (1 / p)
    ### END SOLUTION

# %% [markdown]
# **Everything is at the edge.** A point is within $\varepsilon$ of the boundary of $[-1, 1]^p$ when
# *at least one* of its coordinates is within $\varepsilon$ of $-1$ or of $+1$. What fraction of the
# volume is that, for $0 \le \varepsilon \le 1$? It is easier to describe the points that are not.

# %%
def boundary_mass(eps, p):
    """The fraction of [-1, 1]^p that lies within eps of its boundary.

    >>> boundary_mass(0.5, 2)
    0.75
    """
    ### BEGIN SOLUTION
    return 1 - (1 - eps) ** p
    ### END SOLUTION

# %% [markdown]
# The first two panels check your formulas (lines) against a simulation (dots). The third asks how
# much nearer the nearest of 300 examples is than the farthest.

# %% tags=["explore"]
rng = np.random.default_rng(3)
dimensions = [1, 2, 3, 5, 10, 20, 50, 100]
clouds = [rng.uniform(-1, 1, (10_000, p)) for p in dimensions]
reaches = [np.abs(cloud).max(axis=1) for cloud in clouds]
every_p = range(1, 101)

figure, panels = plt.subplots(1, 3, figsize=(12.5, 3.5), layout="constrained")
for colour, share in [("C0", 0.1), ("C1", 0.01)]:
    panels[0].plot(every_p, [cube_edge(share, p) for p in every_p], colour, label=f"r = {share}")
    central = [cloud[t <= np.quantile(t, share)] for cloud, t in zip(clouds, reaches, strict=True)]
    panels[0].plot(dimensions, [np.ptp(points) for points in central], "o", color=colour)
    panels[1].plot(every_p, [boundary_mass(share, p) for p in every_p], colour, label=f"ε = {share}")
    panels[1].plot(dimensions, [np.mean(t > 1 - share) for t in reaches], "o", color=colour)
spreads = [np.asarray(euclidean_distances(cloud[:100], cloud[100:400])) for cloud in clouds]
panels[2].plot(dimensions, [np.mean(d.min(axis=1) / d.max(axis=1)) for d in spreads], "o-")
for panel, name in zip(panels, ["edge of the cube", "mass near the boundary", "nearest distance / farthest"], strict=True):
    panel.set(xscale="log", xlabel="dimension p", ylabel=name)
panels[2].set(ylim=(-0.03, 1))
panels[0].legend()
panels[1].legend()
plt.show()

for p in [2, 5, 10, 20]:
    print(f"p = {p:2}: 10 bins an axis and 5 examples a cell take {examples_to_fill_grid(10, p, 5):,}")

# %% [markdown]
# Now go back to the two shores, and add features that are pure noise. The label depends on the
# first two features just as before, so the best possible error is still 0.15. Each training set
# gets its own $k$, chosen by leave-one-out.

# %% tags=["explore"]
dimensions = [2, 3, 5, 10, 20, 30]
plt.figure(figsize=(7, 4), layout="constrained")
for n, repeats in [(50, 20), (200, 10), (800, 3)]:
    errors = np.zeros((repeats, len(dimensions)))
    for repeat, column in np.ndindex(errors.shape):
        sample = two_shores(n, seed=10 + repeat, p=dimensions[column])
        fresh = two_shores(600, seed=50 + repeat, p=dimensions[column])
        errors[repeat, column] = error_rate(sample, fresh, choose_k(*sample, [1, 5, 11, 25, 45]))
    plt.semilogx(dimensions, errors.mean(axis=0), "o-", label=f"n = {n}")
plt.axhline(0.5, color="grey", linestyle="--", label="coin toss")
plt.axhline(0.15, color="grey", linestyle=":", label="best possible")
plt.xticks(dimensions, dimensions)
plt.minorticks_off()
plt.xlabel("dimension p, of which 2 features matter")
plt.ylabel("test error rate")
plt.legend(loc="lower right", bbox_to_anchor=(1, 0.07))
plt.show()

# %% [markdown]
# **Question 3 (2 points).** The extra features remove no information, so why does the error rise?
# Support your answer with `cube_edge` for 10 neighbours among 800 examples, at $p = 2$ and at
# $p = 20$. How many examples would make the neighbourhood at $p = 20$ as narrow as it is at $p = 2$,
# and what would you do instead?

# %% [markdown] answer="the_curse" points=2
# The distance counts every feature alike, so the noise features decide who is nearest. With
# $r = 10/800$ the edge is 0.22 at $p = 2$, but 1.61 at $p = 20$, out of 2. The neighbours then come
# from most of the range of the two features that matter, on both sides of the wave, and their
# vote says little about the query. (1 point)
#
# An edge of 0.22 holds the fraction $(1/80)^{10}$ at $p = 20$, so 10 neighbours take
# $10 \cdot 80^{10} \approx 10^{20}$ examples. More data cannot be the cure. One has to assume
# something: select or learn the features that matter, learn the distance, or use a parametric
# model that can give a feature no weight. (1 point)
