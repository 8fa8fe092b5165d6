# %% [markdown]
# # Why learning works: from Hoeffding to Vapnik and Chervonenkis
#
# A classifier did well on its training set. What can you *promise* about new examples, if you know
# nothing about the distribution that they come from? In this assignment you will make that promise
# for one hypothesis, then for finitely many, and then for infinitely many, by counting what a class
# can do on a sample. At the end you will hold the promise up against what really happens. There
# are many exercises, and most take between one and five lines.
#
# **How to work.** Replace each `raise NotImplementedError()` with your code, and run the cell under
# it to test your answer. Running `pytest` in this folder runs the same tests on the saved notebook.
# For your grade they are run again on other numbers, with hidden tests, which a test cell lists
# once it passes. You may add cells with helper functions. If you define a function twice, the last
# definition counts.
#
# **What you may use.** numpy, scipy, pandas, matplotlib, the standard library and your own earlier
# answers. An answer that calls another package, such as scikit-learn, earns nothing. One call may
# take 2 seconds of CPU time, or 10 where it needs a solver or brute force.
#
# **Conventions.** `X` has shape `(n, p)`, with one example in each row. Labels are 0 and 1 unless
# an exercise says otherwise. $\text{Err}(h)$ is the probability that $h$ is wrong on a new example,
# and $\text{Err}_n(h)$ is the share of a sample of $n$ independent examples on which it is wrong.
# Logarithms are natural, $0 < \delta < 1$ and $0 < \varepsilon \le 1$. Counts and sample sizes must
# be exact. Other numbers must be right to one part in $10^8$, however small they are, which a direct
# formula gives you. Return an error bound as it is, even when it is above 1. Sizes arrive as Python
# integers, and may be in the billions.
#
# **The lecture notes** have several errors on this topic. Each is pointed out where it matters, and
# the tests follow this handout.

# %%
import itertools
import math
import time

import matplotlib.pyplot as plt
import numpy as np
from scipy.optimize import linprog

# %% [markdown]
# ## 1. The error is a random variable
#
# Start with about the simplest learner there is. The **nearest-mean classifier** averages the
# training examples of each class, and gives a query the label of the mean that is nearest in
# Euclidean distance. Here the labels are $0, \dots, K - 1$, and each occurs at least once. In a tie,
# any of the nearest is right.

# %%
def nearest_mean_classify(X, y, queries):
    """The labels (m,) of queries (m, p), learned from X (n, p) and its integer labels y (n,).

    >>> nearest_mean_classify(np.array([[0.0], [2.0], [9.0]]), np.array([0, 0, 1]), np.array([[4.0], [5.2]]))
    array([0, 1])
    """
    ### BEGIN SOLUTION
    means = np.array([X[y == label].mean(axis=0) for label in range(y.max() + 1)])
    return np.linalg.norm(queries[:, None] - means, axis=2).argmin(axis=1)
    ### END SOLUTION

# %% [markdown]
# `breast_cancer.csv` describes 683 tissue samples by nine measurements each, and 239 of them are
# malignant. We train on a random part, test on the rest, and repeat that 1,000 times for each
# training size. A training set that holds only one class is drawn again. If your function is slow,
# the cell stops early and the histograms are rougher: handle all the queries at once, without a loop.
#
# *Data: Breast Cancer Wisconsin (Original), collected and labelled by Dr. William H. Wolberg,
# University of Wisconsin Hospitals, Madison. UCI Machine Learning Repository, DOI 10.24432/C5HP4Z,
# CC BY 4.0. See `DATA.md`.*

# %% tags=["explore"]
records = np.loadtxt("breast_cancer.csv", delimiter=",", skiprows=1)
tissue, malignant = records[:, :-1], records[:, -1].astype(int)


def training_and_test_error(size, rng):
    order = rng.permutation(len(tissue))
    while len(set(malignant[order[:size]])) < 2:
        order = rng.permutation(len(tissue))
    guesses = nearest_mean_classify(tissue[order[:size]], malignant[order[:size]], tissue[order])
    wrong = np.ravel(guesses) != malignant[order]
    return wrong[:size].mean(), wrong[size:].mean()


def repeat_for(size, rng, seconds=2):
    results, deadline = [], time.process_time() + seconds
    while len(results) < 1000 and time.process_time() < deadline:
        results.append(training_and_test_error(size, rng))
    return np.array(results)


rng = np.random.default_rng(0)
training_sizes = [342, 273, 205, 137, 68, 34, 27, 20, 14, 7]
runs = {size: repeat_for(size, rng) for size in training_sizes}
on_all = 1 - np.mean(np.ravel(nearest_mean_classify(tissue, malignant, tissue)) == malignant)

figure, panels = plt.subplots(2, 5, figsize=(13, 5.2), sharex=True, sharey=True, layout="constrained")
for panel, size in zip(panels.flat, training_sizes, strict=True):
    test_errors = runs[size][:, 1]
    worst = np.quantile(test_errors, 0.95)
    panel.hist(np.minimum(test_errors, 0.149), bins=np.linspace(0, 0.15, 26), color="C0")
    panel.axvline(on_all, color="black", linestyle=":", label="error on the full data")
    panel.axvline(worst, color="C3", label="95% of runs are below")
    panel.set_title(f"n = {size}, {len(test_errors)} runs\nmean {test_errors.mean():.3f}, 95% below {worst:.3f}", fontsize=10)
figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
figure.supxlabel("test error (the last bar holds everything above 0.15)")
figure.supylabel("runs")
plt.show()

# %% [markdown]
# ## 2. A promise about one hypothesis
#
# An unlucky sample is always possible, so the most that we can promise is to be **probably
# approximately correct** (PAC): wrong by at most $\varepsilon$, except with probability $\delta$.
#
# Fix $h$ *before* the sample is drawn, and suppose that $\text{Err}(h) > \varepsilon$. It gets all
# $n$ examples right with probability
#
# $$(1 - \text{Err}(h))^n < (1 - \varepsilon)^n \le e^{-n\varepsilon}.$$
#
# So if $e^{-n\varepsilon} \le \delta$, a perfect score entitles you to claim that
# $\text{Err}(h) \le \varepsilon$. Solve this last inequality for $\varepsilon$, and then for $n$.
# Mind its direction, which the lecture notes reverse: a weaker claim must be easier to make.

# %%
def pac_error(n, delta):
    """The least epsilon with exp(-n epsilon) <= delta, as a number.

    >>> round(pac_error(100, 0.05), 5)
    0.02996
    """
    ### BEGIN SOLUTION
    return math.log(1 / delta) / n
    ### END SOLUTION

# %%
def pac_sample_size(epsilon, delta):
    """The least integer n with exp(-n epsilon) <= delta.

    >>> pac_sample_size(0.01, 0.05)
    300
    """
    ### BEGIN SOLUTION
    return math.ceil(math.log(1 / delta) / epsilon)
    ### END SOLUTION

# %% [markdown]
# Scores are seldom perfect. **Hoeffding's inequality** covers the rest. If $Z_1, \dots, Z_n$ are
# independent, and $Z_i$ always lies in an interval of width $c_i$, then their mean $\bar Z$ obeys
#
# $$P\left(\lvert \bar Z - E[\bar Z] \rvert \ge \varepsilon\right) \le 2 \exp\left(-\frac{2 n^2 \varepsilon^2}{\sum_{i=1}^n c_i^2}\right).$$
#
# `widths` is either an array of the $n$ widths, or one number that they all share. In the second
# form $n$ may be $10^9$, so do not build an array of that length. Where the right-hand side is above
# 1, you may return either it or 1.

# %%
def hoeffding_tail(n, epsilon, widths):
    """The right-hand side of Hoeffding's inequality, for widths (n,) or a single width.

    >>> round(hoeffding_tail(100, 0.1, 1.0), 5)
    0.27067
    """
    ### BEGIN SOLUTION
    total = np.sum(widths**2) if np.ndim(widths) else n * widths**2
    return 2 * math.exp(-2 * n**2 * epsilon**2 / total)
    ### END SOLUTION

# %% [markdown]
# Let $Z_i$ be 1 if $h$ is wrong on example $i$, and 0 if it is right. Then $\bar Z$ is
# $\text{Err}_n(h)$, its expectation is $\text{Err}(h)$, and every width is 1. Set the tail equal to
# $\delta$ and solve for $\varepsilon$. With probability at least $1 - \delta$, the true error is within
# that **radius** of the measured one.

# %%
def hoeffding_radius(n, delta):
    """The epsilon at which Hoeffding's tail equals delta, for n variables of width 1.

    >>> round(hoeffding_radius(100, 0.05), 5)
    0.13581
    """
    ### BEGIN SOLUTION
    return math.sqrt(math.log(2 / delta) / (2 * n))
    ### END SOLUTION

# %% [markdown]
# ## 3. A promise about many
#
# A learner *chooses* $h$ after it has seen the sample, and it prefers whichever was lucky. We need a
# radius that holds for every hypothesis in the class at once, so that it holds for the chosen one.
#
# The **union bound** says that the chance of at least one of several events is at most the sum of
# their chances. Apply it to the events "$\text{Err}_n(h)$ is at least $\varepsilon$ away from
# $\text{Err}(h)$", one for each of the `size` hypotheses, and make the sum equal to $\delta$.
#
# Classes are large: there are $2^{2048}$ Boolean functions of 11 bits. In this exercise and the next,
# `size` may be an integer that is too large for a float. `math.log` copes with that, but `np.log`
# and division do not.

# %%
def finite_class_radius(n, size, delta):
    """The epsilon at which the Hoeffding tails (width 1) of `size` hypotheses add up to delta.

    >>> round(finite_class_radius(100, 1000, 0.05), 5)
    0.23018
    """
    ### BEGIN SOLUTION
    return math.sqrt((math.log(size) + math.log(2 / delta)) / (2 * n))
    ### END SOLUTION

# %%
def finite_class_sample_size(epsilon, size, delta):
    """The least integer n with finite_class_radius(n, size, delta) <= epsilon.

    >>> finite_class_sample_size(0.05, 1, 0.05)  # one hypothesis: the size of a test set
    738
    """
    ### BEGIN SOLUTION
    return math.ceil((math.log(size) + math.log(2 / delta)) / (2 * epsilon**2))
    ### END SOLUTION

# %% [markdown]
# On the left, the price of a promise. On the right, every hypothesis tosses a coin, so each has a
# true error of exactly one half. We keep the one that does best on 100 examples.

# %% tags=["explore"]
figure, (left, right) = plt.subplots(1, 2, figsize=(11, 3.8), layout="constrained")
targets = np.logspace(-3, -0.5, 20)
left.loglog(targets, [pac_sample_size(e, 0.05) for e in targets], label="one hypothesis, perfect score")
for size, name in [(1, "one hypothesis"), (10**6, "$10^6$ hypotheses"), (2**1000, "$2^{1000}$ hypotheses")]:
    left.loglog(targets, [finite_class_sample_size(e, size, 0.05) for e in targets], label=name)
left.set(xlabel="ε", ylabel="examples needed", title="Sample size at δ = 0.05")
left.legend(fontsize=9)

rng = np.random.default_rng(1)
class_sizes = [1, 3, 10, 30, 100, 300, 1000, 3000]
luck = [0.5 - rng.binomial(100, 0.5, (1000, size)).min(axis=1) / 100 for size in class_sizes]
right.semilogx(class_sizes, [finite_class_radius(100, size, 0.05) for size in class_sizes], label="union bound")
right.axhline(hoeffding_radius(100, 0.05), color="C1", linestyle="--", label="Hoeffding, for one hypothesis")
right.semilogx(class_sizes, np.quantile(luck, 0.95, axis=1), "ko-", label="real gap: 95% of runs are below")
right.set(xlabel="hypotheses tried", ylabel="true error − training error", title="The best of many coins")
right.legend(fontsize=9)
plt.show()

# %% [markdown]
# **Question 1 (2 points).** As the breast-cancer training set shrinks, compare what happens to the
# mean test error and to the 95% line. Which of the two does a PAC statement speak of? Then explain
# why `hoeffding_radius` may be applied to a learned classifier's test error but not to its training
# error, using the coins as evidence.

# %% [markdown] answer="probably_correct" points=2
# From 342 examples down to 7, the mean only goes from 0.036 to about 0.05, while the 95% line
# doubles, from 0.05 to about 0.10: the histogram grows a long right tail. A PAC statement bounds
# such a quantile, the error that all but a share $\delta$ of the samples stay below. (1 point)
#
# The classifier does not depend on the test set, so its test mistakes are independent, with mean
# $\text{Err}(h)$. It was chosen to suit the training set, so its training mistakes are not. The
# coins show the effect: with more than a few dozen to choose from, the best one's gap exceeds the
# radius in more than 5% of the runs, while the union bound still holds. (1 point)

# %% [markdown]
# ## 4. Counting what a class can do
#
# There are infinitely many lines in the plane, so the union bound seems useless for them. But on a
# given sample, two hypotheses that label it alike are as good as one. The **trace** of a class
# $\mathcal H$ on some points is the set of labellings that it can give them:
#
# $$\text{Tr}(x_1, \dots, x_n) = \{(h(x_1), \dots, h(x_n)) : h \in \mathcal H\}.$$
#
# In this section a class is a `table` of 0s and 1s, in which `table[i, j]` is the label that
# hypothesis `i` gives to point `j`. Rows may repeat. Tables have at most 10 columns, so brute force
# is fast enough: see `itertools.combinations`. Here are two classes on points along a line.

# %%
def thresholds_on(count):
    """The hypotheses that say 1 from some point onwards."""
    return (np.arange(count) >= np.arange(count + 1)[:, None]).astype(int)


def intervals_on(count):
    """The hypotheses that say 1 on one unbroken run of points, which may be empty."""
    steps = thresholds_on(count)
    return np.unique([first & (1 - last) for first in steps for last in steps], axis=0)

# %%
def class_trace(table, points):
    """The trace of table (hypotheses, columns) on a list of column numbers, in the order given.

    Returns a set of tuples of 0s and 1s.

    >>> class_trace(thresholds_on(4), [3, 1]) == {(0, 0), (1, 0), (1, 1)}
    True
    """
    ### BEGIN SOLUTION
    return {tuple(row) for row in table[:, list(points)].tolist()}
    ### END SOLUTION

# %% [markdown]
# The class **shatters** $k$ points if its trace on them has all $2^k$ labellings. It then fits them
# whatever their labels are, so a perfect fit to those points is evidence of nothing.

# %%
def shattered_subsets(table, k):
    """All the sets of k >= 1 points that the class shatters, of which there may be none.

    Returns a set of tuples of column numbers, each in increasing order.

    >>> shattered_subsets(intervals_on(3), 2) == {(0, 1), (0, 2), (1, 2)}
    True
    """
    ### BEGIN SOLUTION
    subsets = itertools.combinations(range(table.shape[1]), k)
    return {points for points in subsets if len(class_trace(table, points)) == 2**k}
    ### END SOLUTION

# %% [markdown]
# The **VC dimension** is the size of the largest shattered set. One such set is enough, and its
# points need not be neighbours. The dimension is 0 if not even one point is shattered, and it can be
# as high as the number of columns.

# %%
def vc_dimension(table):
    """The VC dimension of the class, as an integer.

    >>> vc_dimension(intervals_on(6))  # no interval gives three points the labels 1, 0, 1
    2
    """
    ### BEGIN SOLUTION
    d = 0
    while shattered_subsets(table, d + 1):
        d += 1
    return d
    ### END SOLUTION

# %% [markdown]
# The **growth function** $S(n)$ is the size of the largest trace on any $n$ points. It is the number
# that will stand in for `size` in the union bound.

# %%
def growth_function(table, n):
    """S(n), as an integer, for n from 1 to the number of columns.

    >>> growth_function(intervals_on(6), 3)
    7
    """
    ### BEGIN SOLUTION
    subsets = itertools.combinations(range(table.shape[1]), n)
    return max(len(class_trace(table, points)) for points in subsets)
    ### END SOLUTION

# %% [markdown]
# Let $d$ be the VC dimension. By definition, $S(n) = 2^n$ for $n \le d$, and that includes $n = d$,
# which the lecture notes leave out. The surprise is what comes after. **Sauer's lemma** says that
# the growth is then at most polynomial, for every class:
#
# $$S(n) \le \sum_{i=0}^d \binom n i.$$
#
# (The notes print an equality, and start the sum at $i = 1$. Both are wrong.) Here $n \ge 1$ and
# $d \ge 0$, and $d$ may exceed $n$. The answer must be exact even when it has hundreds of digits, so
# keep to Python's integers: floats are exact only up to $2^{53}$, and numpy's integers overflow at
# $2^{63}$. See `math.comb`.

# %%
def sauer_bound(n, d):
    """The right-hand side of Sauer's lemma, as an exact integer.

    >>> sauer_bound(5, 3)
    26
    """
    ### BEGIN SOLUTION
    return sum(math.comb(n, i) for i in range(d + 1))
    ### END SOLUTION

# %% [markdown]
# A closed form is handier than a sum. For $n > d \ge 1$, Sauer's sum is at most $(en/d)^d$. So
#
# $$S(n) \le G(n, d), \qquad \text{where } G(n, d) = 2^n \text{ for } n \le d, \text{ and } G(n, d) = \left(\frac{en}{d}\right)^d \text{ for } n > d.$$
#
# At $n = 10^9$ and $d = 10^4$, $G$ has over 50,000 digits. Only its logarithm is needed, so find that
# without ever computing $G$.

# %%
def log_growth_bound(n, d):
    """ln G(n, d), as a number, for n >= 1 and d >= 1.

    >>> round(log_growth_bound(5, 3), 5)
    4.53248
    """
    ### BEGIN SOLUTION
    if n <= d:
        return n * math.log(2)
    return d * (1 + math.log(n / d))
    ### END SOLUTION

# %% [markdown]
# ## 5. Half-spaces
#
# Now for an infinite class. A **half-space** of $\mathbb R^p$ says 1 where $w \cdot x + b > 0$, and 0
# elsewhere. (With two classes, the nearest-mean classifier is one.) We cannot list the half-spaces,
# but we can ask of each labelling whether one of them produces it. Write $s_i = +1$ for the label 1,
# and $s_i = -1$ for the label 0. A half-space that fits can be nudged off the points and then scaled
# up, so one exists exactly when there are $w$ and $b$ with
#
# $$s_i\,(w \cdot x_i + b) \ge 1 \quad \text{for every } i.$$
#
# These constraints are linear in $(w, b)$, so this is a **linear programme** with nothing to
# minimise. (The lecture notes maximise a margin and put no limit on $w$, so their programme is
# unbounded whenever the answer is yes.) Read the help of `linprog`: see which way its inequalities
# point, what its default `bounds` are, and what `status` means.
#
# *The tests have up to 5 points, with small whole coordinates. Some may lie on one line, or coincide.*

# %%
def halfspace_trace(X):
    """The trace of the half-spaces on the rows of X (n, p): a set of tuples of n 0s and 1s.

    The points are shattered if it has 2**n members.

    >>> sorted(halfspace_trace(np.array([[1.0], [2.0], [3.0]])))
    [(0, 0, 0), (0, 0, 1), (0, 1, 1), (1, 0, 0), (1, 1, 0), (1, 1, 1)]
    """
    ### BEGIN SOLUTION
    n, p = X.shape
    trace = set()
    # Negating w and b flips every label, so half of the labellings settle the others.
    for rest in itertools.product([0, 1], repeat=n - 1):
        labels = (0, *rest)
        rows = np.where(labels, 1, -1)[:, None] * np.column_stack([X, np.ones(n)])
        if linprog(np.zeros(p + 1), A_ub=-rows, b_ub=-np.ones(n), bounds=(None, None)).status == 0:
            trace |= {labels, tuple(1 - label for label in labels)}
    return trace
    ### END SOLUTION

# %% tags=["explore"]
corners = np.array([[0.0, 0.0], [4.0, 1.0], [1.0, 4.0], [5.0, 4.0]])
figure = plt.figure(figsize=(12, 5.2), layout="constrained")
for part, count in zip(figure.subfigures(2, 1, height_ratios=[1.15, 2]), [3, 4], strict=True):
    trace = {tuple(labels) for labels in halfspace_trace(corners[:count])}
    part.suptitle(f"{count} points in the plane: lines give {len(trace)} of the {2**count} labellings")
    panels = part.subplots(2**count // 8, 8)
    for panel, labels in zip(panels.flat, itertools.product([0, 1], repeat=count), strict=True):
        panel.scatter(*corners[:count].T, c=["black" if label else "white" for label in labels], edgecolors="black", s=60)
        panel.set(xticks=[], yticks=[], xlim=(-1, 6), ylim=(-1, 5))
        if labels not in trace:
            panel.set_facecolor("mistyrose")
            panel.set_title("no line", color="C3", fontsize=10)
figure.supxlabel("feature 1 (black points have the label 1)", fontsize=10)
figure.supylabel("feature 2", fontsize=10)
plt.show()

# %% [markdown]
# Lines shatter these three points, and it can be shown that they shatter no four, so their VC
# dimension is 3. In $\mathbb R^p$ it is $p + 1$, and the whole growth function is known. Any $n$ points
# in general position reach
#
# $$S(n) = 2 \sum_{i=0}^p \binom{n - 1}{i}.$$
#
# Again the answer must be exact, however large. Here $n \ge 1$ and $p \ge 1$.

# %%
def halfspace_growth(n, p):
    """S(n) for the half-spaces of R^p, as an exact integer.

    >>> halfspace_growth(5, 2)
    22
    """
    ### BEGIN SOLUTION
    return 2 * sum(math.comb(n - 1, i) for i in range(p + 1))
    ### END SOLUTION

# %% [markdown]
# On the left, your linear programmes meet the formula and Sauer's lemma. On the right is
# $S(n) / 2^n$, the chance that *random* labels on $n$ points of $\mathbb R^{20}$ can be fitted
# perfectly. It stays near 1 well past the VC dimension, and then collapses. Only after that does a
# perfect fit tell you something.

# %% tags=["explore"]
cloud = np.random.default_rng(2).normal(size=(8, 2))
lines = np.array(list(halfspace_trace(cloud)), dtype=int)
d, counts = vc_dimension(lines), range(1, 9)

figure, (left, right) = plt.subplots(1, 2, figsize=(11, 3.8), layout="constrained")
left.semilogy(counts, [2**n for n in counts], ":", color="grey", label="$2^n$")
left.semilogy(counts, [math.exp(log_growth_bound(n, d)) for n in counts], color="C2", label="G(n, d)")
left.semilogy(counts, [sauer_bound(n, d) for n in counts], color="C1", label="Sauer's bound")
left.semilogy(counts, [halfspace_growth(n, 2) for n in counts], color="C0", label="S(n), by the formula")
left.semilogy(counts, [growth_function(lines, n) for n in counts], "o", color="C0", label="S(n), counted on 8 points")
left.set(xlabel="n", ylabel="labellings", title=f"Lines in the plane: d = {d}")
left.legend(fontsize=9)

shares = {n: halfspace_growth(n, 20) / 2**n for n in range(1, 81)}
half = min(shares, key=lambda n: abs(shares[n] - 0.5))
right.plot(list(shares), list(shares.values()))
right.axvline(21, color="grey", linestyle=":", label="VC dimension, 21")
right.plot(half, shares[half], "o", color="C3", label=f"{shares[half]:g} at n = {half}")
right.set(xlabel="n", ylabel="$S(n) / 2^n$", title="Half-spaces in 20 dimensions")
right.legend()
plt.show()

# %% [markdown]
# ## 6. The VC bound
#
# One obstacle is left. Two hypotheses that agree on the sample can have different *true* errors, so
# we may not yet treat them as one. The **double-sample trick** replaces the true error by the error
# $\text{Err}'_n$ on a second, "ghost" sample of $n$ examples. If $n \varepsilon^2 \ge 2$, then
#
# $$P\left(\sup_h \left[\text{Err}(h) - \text{Err}_n(h)\right] \ge \varepsilon\right) \le 2\, P\left(\sup_h \left[\text{Err}'_n(h) - \text{Err}_n(h)\right] \ge \frac{\varepsilon}{2}\right).$$
#
# The condition gives the ghost error an even chance of being within $\varepsilon / 2$ of the true
# one. The lecture notes omit it, and without it the inequality is false.
#
# `ghost_gaps` holds simulated values of the supremum on the right. For each $\varepsilon$, estimate
# the right-hand side from them. Where the condition fails, return 1, which bounds any probability.
# Where the estimate is above 1, you may return either it or 1. A gap can equal $\varepsilon / 2$
# exactly, and $n \varepsilon^2$ can equal 2. The tests choose numbers for which floats make these
# comparisons exactly.

# %%
def double_sample_bound(n, epsilons, ghost_gaps):
    """The bounds (k,) on the left-hand side for epsilons (k,), estimated from ghost_gaps (runs,).

    >>> double_sample_bound(50, np.array([0.1, 0.3, 0.5]), np.array([0.0, 0.02, 0.1, 0.2, -0.1]))
    array([1. , 0.4, 0. ])
    """
    ### BEGIN SOLUTION
    shares = np.array([np.mean(ghost_gaps >= epsilon / 2) for epsilon in epsilons])
    return np.where(n * epsilons**2 >= 2, 2 * shares, 1)
    ### END SOLUTION

# %% [markdown]
# To see both sides we need a world whose true errors are known. In this one, $x$ falls into one of
# 256 equally likely cells along a line. The label follows a pattern of ever narrower stripes, and is
# flipped one time in ten. The class $\mathcal H_d$ cuts the line into $d$ equal bins, and gives each
# bin either label. It has $2^d$ hypotheses, and its VC dimension is $d$.

# %%
stripes = np.floor(2.7 / (1.07 - np.arange(256) / 256) ** 0.8) % 2
world = np.column_stack([0.9 - 0.8 * stripes, 0.1 + 0.8 * stripes]) / 256  # P(cell, label)


def in_bins(shares, d):
    """Merge (..., 256, 2) shares by cell and label into (..., d, 2), for d a power of 2."""
    return shares.reshape(*shares.shape[:-2], d, -1, 2).sum(axis=-2)


def draw_samples(n, d, repeats, rng):
    """Samples of n examples, each as its shares by bin and label: (repeats, d, 2)."""
    return rng.multinomial(n, in_bins(world, d).ravel(), repeats).reshape(repeats, d, 2) / n


def largest_gap(first, second):
    """The largest excess of an error under `first` over that under `second`. Each bin adds its worst."""
    return (first - second).max(axis=-1).sum(axis=-1)


def fit_bins(samples):
    """The training and true errors of the hypothesis that follows the majority in each bin."""
    overruled = np.eye(2)[samples.argmin(axis=-1)]
    truth = in_bins(world, samples.shape[-2])
    return (overruled * samples).sum(axis=(-2, -1)), (overruled * truth).sum(axis=(-2, -1))

# %% tags=["explore"]
def draw_both_sides(panel, n, epsilons, gaps, ghost_gaps, title):
    panel.plot(epsilons, [np.mean(gaps >= e) for e in epsilons], "k", label="left-hand side")
    panel.plot(epsilons, np.minimum(double_sample_bound(n, epsilons, ghost_gaps), 1), label="your bound")
    panel.axvspan(0, min(math.sqrt(2 / n), epsilons[-1]), color="grey", alpha=0.15, label="$nε^2 < 2$")
    panel.set(xlabel="ε", ylabel="probability", title=title, xlim=(0, epsilons[-1]), ylim=(-0.03, 1.05))


rng = np.random.default_rng(3)
figure, (left, right) = plt.subplots(1, 2, figsize=(11, 3.8), layout="constrained")
sample, ghost = draw_samples(200, 16, 20_000, rng), draw_samples(200, 16, 20_000, rng)
gaps, ghost_gaps = largest_gap(in_bins(world, 16), sample), largest_gap(ghost, sample)
draw_both_sides(left, 200, np.linspace(0.001, 0.55, 200), gaps, ghost_gaps, "16 bins, n = 200")
left.legend()

sample, ghost = rng.binomial(1, 0.1, (2, 20_000)).astype(float)
draw_both_sides(right, 1, np.linspace(0.001, 0.3, 200), 0.1 - sample, ghost - sample, "One hypothesis with error 0.1, n = 1")
right.axhline(2 * np.mean(ghost > sample), color="C3", linestyle="--", label="the bound without its condition")
right.legend(loc="center right")
plt.show()

# %% [markdown]
# The ghost gap depends only on how $h$ labels $2n$ points, so there are at most $S(2n)$ hypotheses to
# tell apart, and the union bound works again. Given the $2n$ points, each pair $(x_i, x'_i)$ is as
# likely to have come in one order as in the other (*symmetrisation*). Hoeffding's inequality for those
# $n$ swaps bounds each hypothesis's chance of a ghost gap of $\varepsilon / 2$ by
# $e^{-n \varepsilon^2 / 8}$. In all, the left-hand side is at most $2\, S(2n)\, e^{-n \varepsilon^2 / 8}$.
# So with probability at least $1 - \delta$, *every* $h$ in the class has
#
# $$\text{Err}(h) \le \text{Err}_n(h) + 2 \sqrt{\frac{2 \left(\ln S(2n) + \ln(2 / \delta)\right)}{n}}.$$
#
# The lecture notes print this without the leading 2, which their own proof needs. They also call it
# the separable case, but it holds whatever the training error is. Use $G$ from section 4 in place of
# $S$, with both of its branches. As before, $n$ may be $10^9$ and $d$ may be $10^4$.

# %%
def vc_radius(n, d, delta):
    """The last term of the VC bound, with G(2n, d) for S(2n), for n >= 1 and d >= 1.

    >>> round(vc_radius(10_000, 3, 0.05), 5)
    0.16274
    """
    ### BEGIN SOLUTION
    return 2 * math.sqrt(2 * (log_growth_bound(2 * n, d) + math.log(2 / delta)) / n)
    ### END SOLUTION

# %% [markdown]
# How many examples make the radius at most $\varepsilon$? Now $n$ is both inside and outside a
# logarithm, so search for it. Once the radius is below 1 it only falls. The answer can be as high as
# $10^{11}$, which is too far to count to one step at a time: overshoot it, and then bisect.

# %%
def vc_sample_size(epsilon, d, delta):
    """The least integer n with vc_radius(n, d, delta) <= epsilon.

    >>> vc_sample_size(0.1, 3, 0.05)
    29042
    """
    ### BEGIN SOLUTION
    too_few, enough = 0, 1
    while vc_radius(enough, d, delta) > epsilon:
        too_few, enough = enough, 2 * enough
    while enough - too_few > 1:
        middle = (too_few + enough) // 2
        if vc_radius(middle, d, delta) > epsilon:
            too_few = middle
        else:
            enough = middle
    return enough
    ### END SOLUTION

# %% [markdown]
# Here is the promise beside the real gap between true and training error, at $\delta = 0.05$. Each
# real curve is the level that 95% of the runs stay below. On the breast-cancer data, the test error
# stands in for the true one, and the half-spaces of $\mathbb R^9$ have $d = 10$.

# %% tags=["explore"]
figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4.2), layout="constrained")
left.loglog(training_sizes, [vc_radius(n, 10, 0.05) for n in training_sizes], label="VC bound")
real = [np.quantile(runs[n][:, 1] - runs[n][:, 0], 0.95) for n in training_sizes]
left.loglog(training_sizes, real, "ko-", markersize=4, label="real gap of the nearest mean")
left.set_title(f"Breast cancer: the bound reaches 0.05 at n = {vc_sample_size(0.05, 10, 0.05):,}")

rng = np.random.default_rng(4)
ns = [10**power for power in range(2, 10)]
samples = [draw_samples(n, 16, 1000, rng) for n in ns]
right.loglog(ns, [vc_radius(n, 16, 0.05) for n in ns], label="VC bound")
right.loglog(ns, [finite_class_radius(n, 2**16, 0.05) for n in ns], label="union bound for $2^{16}$ hypotheses")
right.loglog(ns, [np.quantile(largest_gap(in_bins(world, 16), s), 0.95) for s in samples], "s--", color="grey", markersize=4, label="largest real gap in the class")
right.loglog(ns, [np.quantile(true - seen, 0.95) for seen, true in map(fit_bins, samples)], "ko-", markersize=4, label="real gap of the learned hypothesis")
right.set_title("The striped world, with 16 bins")
for panel in (left, right):
    panel.axhline(1, color="C3", linestyle=":", label="above this, a bound says nothing")
    panel.set(xlabel="n", ylabel="true error − training error")
    panel.legend(fontsize=9, loc="lower left" if panel is right else "center right")
plt.show()

# %% [markdown]
# **Question 2 (2 points).** What does the VC bound promise about the nearest-mean classifier at
# $n = 342$, and what really happens? What does the bound get right in the second panel? Name two
# steps of its proof that give something away, and point to the plots that show it.

# %% [markdown] answer="how_loose" points=2
# At $n = 342$ the radius is about 1.1, which promises nothing, while the real gap is below about 0.03.
# In the second panel the bound is tens of times too high, but nearly parallel to the real gaps: it
# has the right rate, $1 / \sqrt n$ up to a logarithm, and it does go to 0. (1 point)
#
# Any two of these. It covers the worst hypothesis and not just the learned one (the two real curves
# in the second panel). The double sample halves $\varepsilon$ and doubles the probability (its bound
# falls far to the right of the true probability). The union bound adds up events that overlap (the
# union bound against the largest real gap). $G$ overestimates $S$ (the plot for lines). (1 point)

# %% [markdown]
# ## 7. Minimising the bound
#
# Take $K$ nested classes $\mathcal H_0 \subset \mathcal H_1 \subset \dots$, and the least training error
# in each. That error can only fall along the chain, so it cannot choose a class. **Structural risk
# minimisation** chooses the class with the best *promise*: its training error plus its VC radius.
#
# We look at all $K$ promises before choosing, so they must all hold at once. Use the union bound once
# more, and give each class an equal share of $\delta$. There are no ties in the tests.

# %%
def minimise_structural_risk(errors, dimensions, n, delta):
    """Choose among classes with training errors (K,) on n examples and VC dimensions (K,).

    Returns (the index of the chosen class, counting from 0; the bound on its true error).

    >>> k, bound = minimise_structural_risk(np.array([0.4, 0.1, 0.08]), np.array([1, 3, 20]), 10_000, 0.15)
    >>> k, round(bound, 5)
    (1, 0.26274)
    """
    ### BEGIN SOLUTION
    bounds = [error + vc_radius(n, d, delta / len(errors)) for error, d in zip(errors, dimensions, strict=True)]
    best = int(np.argmin(bounds))
    return best, float(bounds[best])
    ### END SOLUTION

# %% tags=["explore"]
rng = np.random.default_rng(5)
dimensions = 2 ** np.arange(9)
figure, panels = plt.subplots(1, 3, figsize=(12, 3.8), sharey=True, layout="constrained")
for panel, n in zip(panels, [300, 30_000, 3_000_000], strict=True):
    sample = draw_samples(n, 256, 1, rng)[0]
    seen, true = np.transpose([fit_bins(in_bins(sample, d)) for d in dimensions])
    k, bound = minimise_structural_risk(seen, dimensions, n, 0.05)
    # A choice among 9 copies of one class gives the bound of that class.
    bounds = [minimise_structural_risk(np.full(9, e), np.full(9, d), n, 0.05)[1] for e, d in zip(seen, dimensions, strict=True)]
    panel.semilogx(dimensions, bounds, "o-", markersize=4, base=2, label="bound")
    panel.plot(dimensions, true, "ko-", markersize=4, label="true error")
    panel.plot(dimensions, seen, "--", color="C1", label="training error")
    panel.plot(dimensions[int(k)], bound, "*", color="C3", markersize=15, label="chosen")
    panel.set(xlabel="VC dimension d", title=f"n = {n:,}: d = {dimensions[int(k)]} is chosen", ylim=(0, 1.3))
panels[0].set(ylabel="error")
panels[2].legend()
plt.show()

# %% [markdown]
# **Question 3 (3 points).** Let $\hat h$ minimise the training error in a class of VC dimension $d$,
# and let $h^*$ have the least true error in that class. Use the bounds of this assignment to show
# that, with probability at least $1 - \delta$, the *excess risk* obeys
#
# $$\text{Err}(\hat h) - \text{Err}(h^*) = O\left(\sqrt{\frac{d \log n}{n}}\right)$$
#
# for a fixed $\delta$. Where do $d$ and $\log n$ come from, and roughly how much more data do you need
# to halve the bound, or to keep it when $d$ doubles? Which part of the error does it say nothing
# about, and how does that explain the three choices above?

# %% [markdown] answer="excess_risk" points=3
# Split the excess risk into $[\text{Err}(\hat h) - \text{Err}_n(\hat h)] + [\text{Err}_n(\hat h) - \text{Err}_n(h^*)] + [\text{Err}_n(h^*) - \text{Err}(h^*)]$.
# The middle term is at most 0, by the choice of $\hat h$. The first is at most `vc_radius(n, d, delta / 2)`,
# which holds for the whole class. The last is at most `hoeffding_radius(n, delta / 2)`, since $h^*$ does
# not depend on the sample. By the union bound, both hold with probability at least $1 - \delta$. (1 point)
#
# Sauer's lemma gives $\ln S(2n) \le d \ln(2en/d)$, which is $O(d \log n)$, and Hoeffding's term is only
# $O(1 / \sqrt n)$. Halving the bound takes a little over four times the data, and doubling $d$ takes
# about twice the data: what counts is $n / d$. (1 point)
#
# It says nothing about $\text{Err}(h^*)$, the bias of the class, which only a richer class can lower.
# Structural risk minimisation trades the two. As $n$ grows every radius shrinks, so it can afford
# a larger $d$. Since the bound is loose, in the first two panels it chooses a simpler class than the
# true error would. (1 point)
