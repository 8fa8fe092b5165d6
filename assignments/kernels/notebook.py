# %% [markdown]
# # Kernels
#
# A hyperplane cannot separate a disc from the ring around it. It can, if you first give each point
# more coordinates. In this assignment you will build such coordinates, see that there are far too
# many of them, and then find that the SVM never needed them. You will end with a classifier that
# draws curved boundaries, and a way to decide how curved they should be.
#
# **How to work.** Replace each `raise NotImplementedError()` with your code, and run the cell under
# it to test your answer. Running `pytest` in this folder runs the same tests on the saved notebook.
# For your grade they are run again on other numbers, with hidden tests, which a test cell lists
# once it passes. You may add cells with helper functions. If you define a function twice, the last
# definition counts.
#
# **What you may use.** numpy, scipy, pandas, matplotlib, the standard library and your own earlier
# answers, including those from the assignment on linear SVMs. An answer that calls another package,
# such as scikit-learn or cvxpy, earns nothing. One call may take 2 seconds of CPU time, or 10 where
# it needs a solver or brute force.
#
# **Conventions.** `X` has shape `(n, p)`, with one example in each row. The labels `y` have shape
# `(n,)` and are $-1$ or $+1$, and both occur. A *kernel function* takes two matrices, `A` of shape
# `(n, p)` and `B` of shape `(m, p)`, and returns the `(n, m)` matrix of $k(a_i, b_j)$. Unless an
# exercise says otherwise, answers must be right to $10^{-8}$ (relative to their size, if that is
# above 1). The examples in the docstrings are rounded.

# %%
from functools import partial

import matplotlib.pyplot as plt
import numpy as np
from scipy import optimize


def disc_and_ring(n, noise, seed):
    """n points in the plane: class +1 in a disc, and class -1 in a ring around it."""
    rng = np.random.default_rng(seed)
    y = np.where(np.arange(n) % 5 < 2, 1.0, -1.0)
    radius = np.where(y > 0, 0.7 * np.sqrt(rng.uniform(size=n)), 1.4)
    angle = rng.uniform(0, 2 * np.pi, n)
    return radius[:, None] * np.column_stack([np.cos(angle), np.sin(angle)]) + rng.normal(0, noise, (n, 2)), y


def draw_examples(axes, X, y):
    for label, marker, colour in [(-1, "o", "C0"), (1, "^", "C1")]:
        axes.scatter(*X[y == label].T, s=16, marker=marker, color=colour, label=f"y = {label:+d}")


def draw_surface(axes, score, X, y, is_support, title):
    """Draw where score(queries) is -1, 0 and +1, with the examples and the support vectors."""
    across, up = np.meshgrid(np.linspace(-2.4, 2.4, 70), np.linspace(-2.4, 2.4, 70))
    values = np.reshape(score(np.column_stack([across.ravel(), up.ravel()])), across.shape)
    axes.contourf(across, up, values, levels=[-1e9, 0, 1e9], colors=["C0", "C1"], alpha=0.12)
    axes.contour(across, up, values, levels=[-1, 0, 1], colors="black", linestyles=["--", "-", "--"], linewidths=[0.5, 1.4, 0.5])
    draw_examples(axes, X, y)
    axes.scatter(*X[is_support].T, s=64, facecolor="none", edgecolor="black", linewidth=0.6, label="support vector")
    axes.set(title=title, xlabel="feature 1", ylabel="feature 2", aspect="equal")


X_train, y_train = disc_and_ring(60, noise=0.3, seed=4)
X_test, y_test = disc_and_ring(1000, noise=0.3, seed=0)

# %% [markdown]
# ## 1. More coordinates
#
# A polynomial in $x$ is a *linear* function of the monomials of $x$. So map each example to a vector
# $\Phi(x)$ of all its monomials up to some degree $d$, and a hyperplane there is a polynomial surface
# here. We are free to give each monomial a positive weight, and one choice is special: it makes
#
# $$\Phi(a) \cdot \Phi(b) = (1 + a \cdot b)^d.$$
#
# With one feature and $d = 2$, for instance, $(1 + ab)^2 = 1 + 2ab + a^2 b^2$, and so
# $\Phi(x) = (1, \sqrt2\, x, x^2)$. The lecture notes' map $(1, x, x^2)$ has the same monomials, but
# other inner products.
#
# For the general case, put a coordinate $x_0 = 1$ in front, and use the multinomial theorem:
#
# $$(t_0 + \dots + t_p)^d = \sum_{k_0 + \dots + k_p = d} \frac{d!}{k_0! \cdots k_p!}\; t_0^{k_0} \cdots t_p^{k_p}.$$
#
# Return one column for each monomial, the constant included, **in any order**. That makes
# $\binom{p + d}{d}$ columns. `itertools.combinations_with_replacement` can list them for you.

# %%
def polynomial_feature_map(X, degree):
    """Phi of each row of X (n, p), for a degree >= 1: (n, number of monomials).

    >>> polynomial_feature_map(np.array([[3.0]]), 2)
    array([[1.        , 4.24264069, 9.        ]])
    """
    ### BEGIN SOLUTION
    from collections import Counter
    from itertools import combinations_with_replacement
    from math import factorial, prod

    padded = np.column_stack([np.ones(len(X)), X])
    columns = []
    for factors in combinations_with_replacement(range(padded.shape[1]), degree):
        ways = factorial(degree) / prod(map(factorial, Counter(factors).values()))
        columns.append(np.sqrt(ways) * padded[:, factors].prod(axis=1))
    return np.column_stack(columns)
    ### END SOLUTION

# %% tags=["explore"]
X, y = disc_and_ring(120, noise=0.1, seed=1)
lifted = np.asarray(polynomial_feature_map(X, 2))
# The columns may be in any order, so find the two squares by their values at one point.
probe = np.ravel(polynomial_feature_map(np.array([[2.0, 5.0]]), 2))
squares = [np.argmin(np.abs(probe - value)) for value in (4, 25)]

figure, panels = plt.subplots(1, 2, figsize=(9, 4), layout="constrained")
draw_examples(panels[0], X, y)
panels[0].add_patch(plt.Circle((0, 0), 1.05, fill=False))
panels[0].set(title="A circle in the plane...", xlabel="x₁", ylabel="x₂", aspect="equal")
draw_examples(panels[1], lifted[:, squares], y)
panels[1].plot([0, 1.05**2], [1.05**2, 0], color="black", linewidth=1)
panels[1].set(title="...is a line in two of the coordinates of Φ", xlabel="x₁²", ylabel="x₂²", aspect="equal")
panels[1].legend()
plt.show()

# %% [markdown]
# ## 2. The kernel trick
#
# The SVM's dual sees the examples only through their inner products. So if we have a formula for
#
# $$k(a, b) = \Phi(a) \cdot \Phi(b),$$
#
# we never need $\Phi$ itself. Such a $k$ is a **kernel**. The lecture notes list four:
#
# | Name | $k(a, b)$ | Parameters |
# |---|---|---|
# | linear | $a \cdot b$ | |
# | polynomial | $(1 + a \cdot b)^d$ | a whole degree $d \ge 1$ |
# | RBF (radial basis function) | $\exp\left(-\dfrac{\lVert a - b \rVert^2}{2 \sigma^2}\right)$ | a width $\sigma > 0$ |
# | sigmoid | $\tanh(c\; a \cdot b - d)$ | any numbers $c$ and $d$ |
#
# Write each for two whole matrices at once. `A` and `B` may have different numbers of rows, or just
# one. Avoid loops over the pairs, because the plots ask for hundreds of thousands of them.

# %%
def linear_kernel(A, B):
    """The linear kernel between the rows of A (n, p) and of B (m, p): (n, m).

    >>> linear_kernel(np.array([[1.0, 2.0]]), np.array([[3.0, 1.0], [0.0, -1.0]]))
    array([[ 5., -2.]])
    """
    ### BEGIN SOLUTION
    return A @ B.T
    ### END SOLUTION

# %% [markdown]
# Do not build $\Phi$ for the polynomial kernel. One test has 200 features and degree 6.

# %%
def polynomial_kernel(A, B, degree):
    """The polynomial kernel between the rows of A (n, p) and of B (m, p): (n, m).

    >>> polynomial_kernel(np.array([[1.0, 2.0]]), np.array([[3.0, 1.0], [0.0, -1.0]]), 3)
    array([[216.,  -1.]])
    """
    ### BEGIN SOLUTION
    return (1 + linear_kernel(A, B)) ** degree
    ### END SOLUTION

# %% [markdown]
# The RBF kernel is a similarity: it is 1 for equal points, and nearly 0 for points that are more
# than a few $\sigma$ apart. Expanding the exponential gives monomials of every degree, so its $\Phi$
# has infinitely many coordinates.

# %%
def rbf_kernel(A, B, sigma):
    """The RBF kernel between the rows of A (n, p) and of B (m, p): (n, m).

    >>> rbf_kernel(np.array([[1.0, 2.0]]), np.array([[1.0, 2.0], [4.0, 6.0]]), 5.0)
    array([[1.        , 0.60653066]])
    """
    ### BEGIN SOLUTION
    squared_distances = np.sum((A[:, None] - B[None]) ** 2, axis=2)
    return np.exp(-squared_distances / (2 * sigma**2))
    ### END SOLUTION

# %%
def sigmoid_kernel(A, B, c, d):
    """The sigmoid "kernel" between the rows of A (n, p) and of B (m, p): (n, m).

    >>> sigmoid_kernel(np.array([[1.0, 2.0]]), np.array([[3.0, 1.0], [0.0, 1.0]]), 0.5, 1.0)
    array([[0.90514825, 0.        ]])
    """
    ### BEGIN SOLUTION
    return np.tanh(c * linear_kernel(A, B) - d)
    ### END SOLUTION

# %% tags=["explore"]
X = np.random.default_rng(0).uniform(-1, 1, (50, 5))
for degree in range(1, 7):
    lifted = np.asarray(polynomial_feature_map(X, degree))
    difference = np.abs(lifted @ lifted.T - polynomial_kernel(X, X, degree)).max()
    print(f"degree {degree}: {lifted.shape[1]:3} coordinates, and the two Gram matrices differ by {difference:.0e}")

# %% [markdown]
# **Question 1 (2 points).** An image of 28 by 28 pixels has 784 features. For degree 5, about how
# many multiplications does one inner product take with $\Phi$, and how many with the kernel? The
# trick has its own cost: what goes wrong with a million training images?

# %% [markdown] answer="what_the_trick_costs" points=2
# $\Phi$ has $\binom{789}{5} \approx 2.5 \times 10^{12}$ coordinates, with one multiplication each.
# The kernel takes 784, and a few more for the power. (1 point)
#
# The cost now grows with the number of examples. The dual has $10^6$ unknowns and its Gram matrix
# $10^{12}$ entries, which is 8 terabytes, and each prediction takes one kernel value for every
# support vector. (1 point)

# %% [markdown]
# ## 3. Which functions are kernels?
#
# If $K_{ij} = \Phi(x_i) \cdot \Phi(x_j)$, then for any numbers $g_i$,
#
# $$\sum_{i, j} g_i g_j K_{ij} = \Big\lVert \sum_i g_i \Phi(x_i) \Big\rVert^2 \ge 0.$$
#
# **Mercer's theorem** gives the converse: a symmetric $k$ is a kernel if this holds on every sample.
# So one Gram matrix that is not *positive semi-definite* proves that $k$ is no kernel. You cannot
# try every $g$, but the eigenvalues of $K$ tell you what the worst one would give.
#
# Mind the rounding. A true kernel's Gram matrix often has eigenvalues that are exactly 0, and these
# come out slightly negative. Let a matrix pass if no eigenvalue is below $-10^{-9}$ times the
# largest absolute value of an eigenvalue. All the matrices in the tests are symmetric. Some are
# singular, and some have very large or very small entries.

# %%
def passes_mercer_test(grams):
    """For each of the m matrices in grams (m, n, n), whether it passes: (m,) truth values.

    >>> passes_mercer_test(np.array([[[1.0, -1.0], [-1.0, 1.0]], [[1.0, 2.0], [2.0, 1.0]]]))
    array([ True, False])
    """
    ### BEGIN SOLUTION
    eigenvalues = np.linalg.eigvalsh(grams)
    return eigenvalues.min(axis=1) >= -1e-9 * np.abs(eigenvalues).max(axis=1)
    ### END SOLUTION

# %% [markdown]
# `partial(rbf_kernel, sigma=0.8)` fixes the parameter, and leaves a function of `A` and `B` alone.

# %% tags=["explore"]
kernels = {
    "linear": linear_kernel,
    "polynomial, degree 2": partial(polynomial_kernel, degree=2),
    "RBF, σ = 0.8": partial(rbf_kernel, sigma=0.8),
    "sigmoid, c = 0.5, d = 1": partial(sigmoid_kernel, c=0.5, d=1.0),
}
samples = X_test.reshape(100, 10, 2)
figure, panels = plt.subplots(1, 4, figsize=(13, 3.2), layout="constrained")
for panel, (name, kernel) in zip(panels, kernels.items(), strict=True):
    grams = np.array([kernel(sample, sample) for sample in samples])
    eigenvalues = np.sort(np.linalg.eigvals(grams[0]).real)[::-1]
    panel.bar(range(1, 11), eigenvalues, color=np.where(eigenvalues < -1e-9, "C3", "C0"))
    panel.axhline(0, color="black", linewidth=0.6)
    panel.set(title=f"{name}\npasses on {np.sum(passes_mercer_test(grams))} of 100 samples", xlabel="rank", xticks=range(1, 11))
panels[0].set(ylabel="eigenvalue, first sample")
plt.show()

# %% [markdown]
# **Question 2 (2 points).** The lecture notes list the sigmoid among the kernels. What does your
# test prove about it, and what does it prove about the other three? Why are just 2 eigenvalues
# nonzero for the linear kernel, and 6 for the polynomial one?

# %% [markdown] answer="what_mercer_proves" points=2
# One failing sample proves that no $\Phi$ exists for this sigmoid, so it is not a kernel, and its
# dual need not be concave. Passing proves nothing about the others, since another sample might
# fail: they are kernels because we can write down their $\Phi$. (1 point)
#
# $K = \Phi \Phi^\top$, so its rank is at most the number of coordinates of $\Phi$. In the plane that
# is 2 for the linear kernel, and $\binom{4}{2} = 6$ for degree 2. (1 point)

# %% [markdown]
# ## 4. The kernel SVM
#
# Training is the soft-margin dual that you have solved before, now with $K_{ij} = k(x_i, x_j)$:
#
# $$\max_\alpha\; W(\alpha) = \sum_i \alpha_i - \tfrac12 \sum_{i, j} \alpha_i \alpha_j y_i y_j K_{ij} \quad \text{subject to} \quad 0 \le \alpha_i \le C, \quad \sum_i \alpha_i y_i = 0.$$
#
# (Remember that the lecture notes minimise it, and drop the equality.) The normal vector
# $w = \sum_i \alpha_i y_i \Phi(x_i)$ may have infinitely many coordinates, so you cannot store it. But
# you only ever need the *score* $w \cdot \Phi(q) + b$ of a query $q$, whose sign is the prediction.
# Write that with $k$ alone.
#
# The tests pass in kernels of their own, so call `kernel` as the conventions say, with two matrices.

# %%
def kernel_svm_scores(X, y, alpha, b, kernel, queries):
    """The score of each row of queries (m, p), as (m,), for X (n, p), y (n,), alpha (n,) and b.

    >>> X, y = np.array([[1.0], [5.0]]), np.array([-1.0, 1.0])
    >>> kernel_svm_scores(X, y, np.array([0.125, 0.125]), -1.5, linear_kernel, np.array([[0.0], [4.0], [9.0]]))
    array([-1.5,  0.5,  3. ])
    """
    ### BEGIN SOLUTION
    return kernel(queries, X) @ (alpha * y) + b
    ### END SOLUTION

# %% [markdown]
# Now train it. Copy what you need from your work on linear SVMs into the cell below, or write it
# afresh. `scipy.optimize.minimize` with `method="SLSQP"` is enough. Give it the gradient as `jac`,
# because the plots will train more than a hundred machines.
#
# As before, $b$ puts every *free* support vector, one with $0 < \alpha_i < C$, exactly on its margin,
# and does not come from the class means as in the lecture notes. If none is free, as in one of the
# tests, $b$ is any minimiser of the sum of the hinge losses, $\sum_i \max(0, 1 - y_i\, \text{score}(x_i))$.
# That second rule is right in every case, and it is the safer one when $\alpha$ is only approximate.
#
# *Accuracy: any method will do, if $W$ is within 1% of its maximum, and no constraint is missed by
# more than 1% of $C$. For your $\alpha$, the sum of the hinge losses at your $b$ may exceed its
# minimum by 1% of $W / C$. The tests have up to 40 examples, which may repeat, a $C$ between 0.05 and
# 5, and only true kernels.*

# %%
def fit_kernel_svm(X, y, C, kernel):
    """An optimal alpha (n,) and the number b, for X (n, p) and y (n,).

    >>> fit_kernel_svm(np.array([[1.0], [5.0], [9.0]]), np.array([-1.0, 1.0, 1.0]), 2.0, linear_kernel)
    (array([0.125, 0.125, 0.   ]), -1.5)
    """
    ### BEGIN SOLUTION
    K = kernel(X, X)
    Q = K * np.outer(y, y)
    alpha = optimize.minimize(
        lambda alpha: alpha @ Q @ alpha / 2 - alpha.sum(),
        np.zeros(len(y)),
        jac=lambda alpha: Q @ alpha - 1,
        method="SLSQP",
        bounds=optimize.Bounds(0, C),
        constraints=optimize.LinearConstraint(y, 0, 0),
    ).x
    s = K @ (alpha * y)
    return alpha, min(y - s, key=lambda b: np.maximum(0, 1 - y * (s + b)).sum())
    ### END SOLUTION

# %% [markdown]
# Here is the same training set under each kernel. The dashed curves are the edges of the margin. No
# line is of any use here, so the linear machine settles for $w = 0$ and the larger class. (Its
# score is then on the edge of the margin everywhere, so a dashed line there is only rounding
# error.) The sigmoid's dual is not concave: it often works, but your solver may stop at a local
# maximum.

# %% tags=["explore"]
def show_svm(axes, C, kernel, name):
    alpha, b = fit_kernel_svm(X_train, y_train, C, kernel)
    alpha = np.ravel(alpha)
    score = partial(kernel_svm_scores, X_train, y_train, alpha, b, kernel)
    is_support = alpha > 1e-3 * alpha.max()
    train, test = (np.mean(y * np.ravel(score(X)) <= 0) for X, y in [(X_train, y_train), (X_test, y_test)])
    title = f"{name}\n{is_support.sum()} support vectors\nerror: training {train:.0%}, test {test:.0%}"
    draw_surface(axes, score, X_train, y_train, is_support, title)


figure, panels = plt.subplots(1, 4, figsize=(13, 4.3), layout="constrained")
for panel, (name, kernel) in zip(panels, kernels.items(), strict=True):
    show_svm(panel, 2.0, kernel, name)
figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
plt.show()

# %% [markdown]
# The RBF machine has two parameters. $\sigma$ sets how far the influence of one example reaches, and
# $C$ caps its strength.

# %% tags=["explore"]
figure, panels = plt.subplots(2, 3, figsize=(11, 8.4), layout="constrained")
for row, C in zip(panels, [0.5, 30], strict=True):
    for panel, sigma in zip(row, [0.15, 0.8, 4], strict=True):
        show_svm(panel, C, partial(rbf_kernel, sigma=sigma), f"C = {C}, σ = {sigma}")
plt.show()

# %% [markdown]
# ## 5. Choosing $C$ and $\sigma$
#
# Those titles used a test set, which you will not have. **Cross-validation** gets by with the
# training set. The array `folds` puts each example in one of the folds $0, 1, \dots$, in no
# particular order. For each pair $(C, \sigma)$ and each fold, train on the other folds and predict
# this one, answering $+1$ where the score is positive. Every example is then predicted once, by a
# machine that has not seen it, and the *risk* of the pair is the share that is predicted wrongly.
# (If the folds differ in size, the mean of the folds' error rates is accepted too.)
#
# Your function is given the machine to tune. `learner(X, y, queries, C, sigma)` trains on `X` and
# `y`, and returns the scores of the queries. The tests pass in learners of their own, so call that
# argument and not your SVM. If several pairs share the lowest risk, return any of them.

# %%
def choose_c_and_sigma(X, y, folds, Cs, sigmas, learner):
    """(best C, best sigma, risks), for X (n, p), y (n,), folds (n,), Cs (k,) and sigmas (l,).

    risks has shape (k, l), and risks[i, j] is the cross-validated risk of Cs[i] with sigmas[j].

    >>> def threshold(X, y, queries, C, sigma):
    ...     return C * queries[:, 0] - sigma
    >>> X, y = np.array([[1.0], [2.0], [3.0], [4.0]]), np.array([-1.0, -1.0, 1.0, 1.0])
    >>> choose_c_and_sigma(X, y, np.array([0, 1, 0, 1]), np.array([1.0]), np.array([1.5, 2.5]), threshold)
    (1.0, 2.5, array([[0.25, 0.  ]]))
    """
    ### BEGIN SOLUTION
    risks = np.zeros((len(Cs), len(sigmas)))
    for i, C in enumerate(Cs):
        for j, sigma in enumerate(sigmas):
            for fold in np.unique(folds):
                held = folds == fold
                scores = learner(X[~held], y[~held], X[held], C, sigma)
                risks[i, j] += np.sum((scores > 0) != (y[held] > 0)) / len(y)
    i, j = np.unravel_index(risks.argmin(), risks.shape)
    return Cs[i], sigmas[j], risks
    ### END SOLUTION

# %% tags=["explore"]
def my_svm(X, y, queries, C, sigma):
    kernel = partial(rbf_kernel, sigma=sigma)
    alpha, b = fit_kernel_svm(X, y, C, kernel)
    return np.ravel(kernel_svm_scores(X, y, np.ravel(alpha), b, kernel, queries))


Cs, sigmas = np.array([0.1, 0.5, 3, 30]), np.array([0.05, 0.15, 0.4, 0.8, 2, 4])
best_C, best_sigma, risks = choose_c_and_sigma(X_train, y_train, np.arange(60) % 4, Cs, sigmas, my_svm)
training = [[np.mean(y_train * my_svm(X_train, y_train, X_train, C, s) <= 0) for s in sigmas] for C in Cs]

figure, panels = plt.subplots(1, 3, figsize=(13, 4.8), width_ratios=[4, 4, 3], layout="constrained")
for panel, table, title in [(panels[0], training, "training risk"), (panels[1], risks, "cross-validated risk")]:
    panel.imshow(table, cmap="Reds", vmin=0, vmax=0.7, origin="lower", aspect="auto")
    for (i, j), risk in np.ndenumerate(table):
        panel.text(j, i, f"{risk:.0%}", ha="center", va="center")
    panel.set_xticks(range(len(sigmas)), sigmas)
    panel.set_yticks(range(len(Cs)), Cs)
    panel.set(title=title, xlabel="σ", ylabel="C")
show_svm(panels[2], best_C, partial(rbf_kernel, sigma=best_sigma), f"chosen: C = {best_C:g}, σ = {best_sigma:g}")
plt.show()

# %% [markdown]
# **Question 3 (2 points).** Where in the grid does the machine overfit, and where does it underfit?
# Explain both from what the Gram matrix looks like for a very small and a very large $\sigma$. Is
# the lowest cross-validated risk a fair estimate of the chosen machine's risk?

# %% [markdown] answer="reading_the_grid" points=2
# It overfits at small $\sigma$ with large $C$: no training error, but a high cross-validated risk.
# There $K$ is nearly the identity, so almost every example is a support vector with a bump of its
# own, and a new point gets only $b$. It underfits at large $\sigma$ or small $C$, where both risks
# are high. With a large $\sigma$ all the entries of $K$ are near 1, so the score is nearly constant
# unless $C$ allows very large multipliers. (1 point)
#
# No, it tends to be too low. It is the least of 24 noisy estimates, so it favours a pair that was
# lucky on these folds. A fair estimate needs data that took no part in the choice. (1 point)
