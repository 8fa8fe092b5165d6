# %% [markdown]
# # Linear support vector machines
#
# If one hyperplane separates two classes, then infinitely many do. In this assignment you will
# find one, then the *best* one, and then the best one for classes that overlap. You will solve
# each problem twice, once for the hyperplane and once for a price on each example, and see the two
# answers meet. The second view tells you which examples matter, and when a solver may stop.
#
# **How to work.** Replace each `raise NotImplementedError()` with your code, and run the cell under
# it to test your answer. Running `pytest` in this folder runs the same tests on the saved notebook.
# For your grade they are run again on other numbers, with hidden tests, which a test cell lists
# once it passes. You may add cells with helper functions. If you define a function twice, the last
# definition counts.
#
# **What you may use.** numpy, scipy, pandas, matplotlib, the standard library and your own earlier
# answers. An answer that calls another package, such as scikit-learn or cvxpy, earns nothing. One
# call may take 2 seconds of CPU time, or 10 where it needs a solver or brute force. No test has
# more than 40 examples.
#
# **Conventions.** `X` has shape `(n, p)`, with one example in each row. The labels `y` have shape
# `(n,)` and are $-1$ or $+1$, and both occur. The *score* of $x$ is $w \cdot x + b$, and its sign
# is the prediction. The *functional margin* of example $i$ is $m_i = y_i (w \cdot x_i + b)$, which
# is positive when the prediction is right. The offset $b$ is never penalised. Unless an exercise
# says otherwise, answers must be right to $10^{-8}$ (relative to their size, if that is above 1).
# Where a problem has several solutions, any of them is right. The examples in the docstrings are
# rounded.
#
# The lecture notes have several errors in this chapter. Where they differ, follow this handout.

# %%
import matplotlib.pyplot as plt
import numpy as np
from scipy import optimize


def two_clouds(n, distance, seed):
    """n points in the plane from two classes, whose centres are this far apart."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.where(np.arange(n) < 0.4 * n, 1.0, -1.0))
    return 0.8 * rng.normal(size=(n, 2)) + np.outer(y, [0.47, 0.17]) * distance + [1.0, 0.5], y


def draw_examples(axes, X, y, title):
    for label, marker, colour in [(-1, "o", "C0"), (1, "^", "C1")]:
        axes.scatter(*X[y == label].T, s=18, marker=marker, color=colour, label=f"y = {label:+d}")
    low, high = X.min(axis=0) - 0.6, X.max(axis=0) + 0.6
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect="equal")
    axes.set(title=title, xlabel="feature 1", ylabel="feature 2")


def draw_level(axes, w, b, level=0, **style):
    """Draw the line on which the score equals the level."""
    w = np.ravel(w)
    foot = w * (level - b) / (w @ w)
    ends = foot + np.outer([-20, 20], [-w[1], w[0]]) / np.hypot(*w)
    axes.plot(*ends.T, **style)


def draw_band(axes, w, b, support_vectors):
    """Draw the scores -1, 0 and +1, and circle the given points."""
    for level, style in [(-1, "--"), (0, "-"), (1, "--")]:
        draw_level(axes, w, b, level, color="black", linestyle=style, linewidth=1)
    axes.scatter(*support_vectors.T, s=90, facecolor="none", edgecolor="black", label="support vector")


X_apart, y_apart = two_clouds(30, distance=4.0, seed=36)
X_mixed, y_mixed = two_clouds(40, distance=2.0, seed=3)

# %% [markdown]
# ## 1. Any separating hyperplane
#
# The **perceptron** starts from $w = 0$ and $b = 0$ and visits the examples in the order of the
# rows. Whenever it meets one with $m_i \le 0$, it moves towards it at once:
#
# $$w \leftarrow w + y_i x_i, \qquad b \leftarrow b + y_i.$$
#
# One pass over all the rows is an *epoch*. If the classes can be separated, the updates stop after
# finitely many epochs. If they cannot, the updates never stop, and you return whatever you have
# after the last epoch.

# %%
def fit_perceptron(X, y, epochs):
    """The w (p,) and the number b after this many epochs, for X (n, p) and y (n,).

    >>> fit_perceptron(np.array([[1.0], [3.0]]), np.array([-1.0, 1.0]), 2)
    (array([1.]), -1.0)
    """
    ### BEGIN SOLUTION
    w, b = np.zeros(X.shape[1]), 0.0
    for _ in range(epochs):
        for x, label in zip(X, y, strict=True):
            if label * (w @ x + b) <= 0:
                w, b = w + label * x, b + label
    return w, b
    ### END SOLUTION

# %% [markdown]
# The perceptron stops at the first hyperplane that works, however narrowly. A **linear program**
# can ask for room to spare:
#
# $$\max_{w, b, \delta}\; \delta \quad \text{subject to} \quad y_i (w \cdot x_i + b) \ge \delta \;\text{ for all } i, \qquad -1 \le w_j \le 1 \;\text{ for all } j.$$
#
# The lecture notes leave out $b$ and the bound on $w$. Without that bound there is no maximum,
# since doubling $w$ and $b$ doubles $\delta$. With it, the best $\delta$ is positive if the classes
# can be separated, and 0 if they cannot. The tests have data of both kinds.
#
# Put all the unknowns in one vector, and give the problem to `scipy.optimize.linprog`. Read what
# it assumes about the direction of the objective, of the inequalities, and about `bounds`.
#
# *Accuracy: $10^{-5}$ in $\delta$ and in each constraint.*

# %%
def separate_by_lp(X, y):
    """An optimal (w, b, delta): an array (p,) and two numbers, for X (n, p) and y (n,).

    >>> separate_by_lp(np.array([[1.0], [5.0]]), np.array([-1.0, 1.0]))
    (array([1.]), -3.0, 2.0)
    """
    ### BEGIN SOLUTION
    n, p = X.shape
    rows = np.column_stack([-y[:, None] * X, -y, np.ones(n)])
    cost = np.append(np.zeros(p + 1), -1)
    bounds = [(-1, 1)] * p + [(None, None)] * 2
    best = optimize.linprog(cost, A_ub=rows, b_ub=np.zeros(n), bounds=bounds).x
    return best[:p], best[p], best[p + 1]
    ### END SOLUTION

# %% [markdown]
# ## 2. The margin
#
# To compare hyperplanes we need a measure that does not change when $w$ and $b$ are doubled. The
# **geometric margin** is the distance from the hyperplane to the nearest example, where the
# distance of an example on the wrong side counts as negative. So if there are errors, the worst of
# them sets the margin. Work out the distance by projecting on the unit normal $w / \lVert w \rVert$.
# (The lecture notes call the whole width of the empty band the margin. Ours is half of that.)

# %%
def geometric_margin(X, y, w, b):
    """The least signed distance from the hyperplane (w, b) to a row of X (n, p). w (p,) is not 0.

    >>> geometric_margin(np.array([[0.0, 0.0], [3.0, 4.0]]), np.array([-1.0, 1.0]), np.array([3.0, 4.0]), -10.0)
    2.0
    """
    ### BEGIN SOLUTION
    return np.min(y * (X @ w + b)) / np.linalg.norm(w)
    ### END SOLUTION

# %% [markdown]
# Since the scale of $(w, b)$ is free, we may as well fix it. A separating hyperplane is in
# **canonical form** when its smallest functional margin is exactly 1. Rescale it, without moving it.

# %%
def canonical_form(X, y, w, b):
    """The same hyperplane in canonical form, as (w, b). You may assume that it separates X (n, p).

    >>> canonical_form(np.array([[0.0], [5.0]]), np.array([-1.0, 1.0]), np.array([2.0]), -4.0)
    (array([0.5]), -1.0)
    """
    ### BEGIN SOLUTION
    smallest = np.min(y * (X @ w + b))
    return w / smallest, b / smallest
    ### END SOLUTION

# %% [markdown]
# In canonical form the geometric margin is $1 / \lVert w \rVert$. The widest margin therefore
# belongs to the shortest $w$, and we have the **hard-margin SVM**:
#
# $$\min_{w, b}\; \tfrac12 \lVert w \rVert^2 \quad \text{subject to} \quad y_i (w \cdot x_i + b) \ge 1 \;\text{ for all } i.$$
#
# This is a *quadratic program*. `scipy.optimize.minimize` solves small ones with `method="SLSQP"`
# or `"trust-constr"`, and their default settings are enough. The constraints are linear, so one
# `scipy.optimize.LinearConstraint` holds them all. Pass the gradient as `jac`, and your plots will
# come much sooner.
#
# *Accuracy, for all four SVM problems in this notebook: any method will do, if its objective is
# within 1% of the optimum. Here each $m_i$ must also be at least 0.99. The classes can be
# separated, but the gap may be narrow.*
#
# A failed test says which of three things went wrong. **Infeasible**: a constraint is broken.
# **Not converged**: the answer is feasible, and within 10% of the optimum. **Solves another
# problem**: it is feasible, but further off than that.

# %%
def fit_hard_margin_primal(X, y):
    """The w (p,) and the number b of the widest margin, for separable X (n, p) and y (n,).

    >>> fit_hard_margin_primal(np.array([[1.0], [5.0], [9.0]]), np.array([-1.0, 1.0, 1.0]))
    (array([0.5]), -1.5)
    """
    ### BEGIN SOLUTION
    margins = optimize.LinearConstraint(np.column_stack([y[:, None] * X, y]), lb=1)
    best = optimize.minimize(
        lambda theta: theta[:-1] @ theta[:-1] / 2,
        np.zeros(X.shape[1] + 1),
        method="SLSQP",
        constraints=margins,
    ).x
    return best[:-1], best[-1]
    ### END SOLUTION

# %% tags=["explore"]
figure, panels = plt.subplots(1, 3, figsize=(13, 4.2), layout="constrained")
rng = np.random.default_rng(0)
orders = [rng.permutation(len(y_apart)) for _ in range(6)]
families = {
    "perceptron, in 6 orders": [fit_perceptron(X_apart[o], y_apart[o], 100) for o in orders],
    "linear program": [separate_by_lp(X_apart, y_apart)[:2]],
    "hard-margin SVM": [fit_hard_margin_primal(X_apart, y_apart)],
}
for panel, (name, planes) in zip(panels, families.items(), strict=True):
    widths = sorted(geometric_margin(X_apart, y_apart, np.ravel(w), b) for w, b in planes)
    draw_examples(panel, X_apart, y_apart, name + "\nmargin " + ", ".join(f"{m:.2f}" for m in widths))
    for w, b in planes:
        draw_level(panel, w, b, color="black", linewidth=1)
        if len(planes) == 1:
            for level in (-1, 1):
                draw_level(panel, *canonical_form(X_apart, y_apart, np.ravel(w), b), level, color="grey", linestyle="--")
figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
plt.show()

# %% [markdown]
# **Question 1 (2 points).** All of these lines have no training error. Why would you expect the
# widest margin to do best on new examples? The linear program also maximises a margin: why does it
# not find the same line as the SVM?

# %% [markdown] answer="why_the_widest" points=2
# New examples fall near the training examples of their class. With margin $\gamma$, every point
# within $\gamma$ of a training example gets that example's label, whereas a perceptron's line can
# pass so near an example that a slight change flips it. (1 point)
#
# The linear program fixes the scale by $\max_j |w_j| \le 1$ and the SVM by the Euclidean length, so
# they measure distance in different norms. The program favours a $w$ at a corner of its box, which
# is a diagonal line here, and its Euclidean margin is smaller. (1 point)

# %% [markdown]
# ## 3. The dual
#
# To minimise $f(x)$ subject to $g(x) \ge 0$, replace the constraint by a price $a \ge 0$:
#
# $$F(x, a) = f(x) - a\, g(x).$$
#
# At every feasible $x$ we have $F(x, a) \le f(x)$. So whatever the price, the *smallest* value of
# $F(\cdot, a)$ over all $x$, feasible or not, is a lower bound on the constrained minimum. The
# **dual problem** looks for the price that gives the best such bound. If $f$ is convex and the
# constraints are linear, that bound equals the minimum: this is *strong duality*. (The lecture
# notes' Kuhn-Tucker principle has its min and max the wrong way round.)
#
# Try it where everything can be listed: $m$ candidates $x$, and $k$ prices.

# %%
def lagrangian_bound(f, g, multipliers):
    """The best lower bound that any of the multipliers (k,) gives, as a number.

    f (m,) and g (m,) hold f(x) and g(x) at each candidate x.

    >>> x = np.array([0.0, 0.5, 1.0, 2.0])
    >>> lagrangian_bound(x**2, x - 1, np.array([0.0, 1.0, 5.0]))
    0.75
    """
    ### BEGIN SOLUTION
    return max(np.min(f - a * g) for a in multipliers)
    ### END SOLUTION

# %% tags=["explore"]
x, prices = np.linspace(-1, 3, 401), np.linspace(0, 4.5, 46)
plt.figure(figsize=(5.5, 3.2), layout="constrained")
plt.plot(prices, [lagrangian_bound(x**2, x - 1, np.array([a])) for a in prices], label="bound from the price a")
plt.axhline(1, color="grey", linestyle="--", label="constrained minimum")
plt.title("Minimise x² subject to x ≥ 1")
plt.xlabel("price a")
plt.ylabel("value")
plt.legend()
plt.show()

# %% [markdown]
# The SVM has one constraint, and so one price $\alpha_i \ge 0$, for each example:
#
# $$L(w, b, \alpha) = \tfrac12 \lVert w \rVert^2 - \sum_i \alpha_i \big(y_i (w \cdot x_i + b) - 1\big).$$
#
# Minimise over $w$ and $b$ by setting both derivatives to zero. **Do this on paper**, because you
# will need the result. One equation gives $w$ in terms of $\alpha$, and the other is a constraint.
# Putting them back leaves the **hard-margin dual**:
#
# $$\max_\alpha\; W(\alpha) = \sum_i \alpha_i - \tfrac12 \sum_{i, j} \alpha_i \alpha_j y_i y_j K_{ij} \quad \text{subject to} \quad \alpha_i \ge 0, \quad \sum_i \alpha_i y_i = 0.$$
#
# The inputs appear only through their **Gram matrix**, $K_{ij} = x_i \cdot x_j$, so that is what
# your function takes. $K$ is usually singular, and rows of $X$ may repeat.
#
# *Accuracy: 1% in $W$. A constraint may be missed by 1% of the largest optimal $\alpha_i$.*

# %%
def fit_hard_margin_dual(K, y):
    """An optimal alpha (n,), for the Gram matrix K (n, n) of separable data with labels y (n,).

    >>> X = np.array([[1.0], [5.0], [9.0]])
    >>> fit_hard_margin_dual(X @ X.T, np.array([-1.0, 1.0, 1.0]))
    array([0.125, 0.125, 0.   ])
    """
    ### BEGIN SOLUTION
    Q = K * np.outer(y, y)
    return optimize.minimize(
        lambda alpha: alpha @ Q @ alpha / 2 - alpha.sum(),
        np.zeros(len(y)),
        jac=lambda alpha: Q @ alpha - 1,
        method="SLSQP",
        bounds=optimize.Bounds(0, np.inf),
        constraints=optimize.LinearConstraint(y, 0, 0),
    ).x
    ### END SOLUTION

# %% [markdown]
# At the optimum nobody pays for a constraint that holds with room to spare: $\alpha_i (m_i - 1) = 0$
# for every $i$. The examples with $\alpha_i > 0$ are the **support vectors**. They alone make up
# $w$, and they all have $m_i = 1$, so any one of them tells you $b$.
#
# The lecture notes go wrong twice here. They compute $b$ from the means of the two classes, but
# examples far from the margin have no say in $b$. And they claim that $m_i = 1$ implies
# $\alpha_i > 0$, but an example can touch the margin without pushing on it. One test has such
# examples.
#
# *A solver returns tiny numbers in place of zeros, so count $\alpha_i$ as 0 if it is below
# $10^{-4}$ times the largest. In the tests such values are far too small to affect $w$, whether or
# not you drop them. Accuracy: $10^{-5}$.*

# %%
def hyperplane_from_dual(X, y, alpha):
    """(w, b, is_support), from an optimal alpha (n,) of the hard-margin dual for X (n, p) and y (n,).

    w has shape (p,), b is a number, and is_support (n,) is True for each support vector.

    >>> hyperplane_from_dual(np.array([[1.0], [5.0], [9.0]]), np.array([-1.0, 1.0, 1.0]), np.array([0.125, 0.125, 0.0]))
    (array([0.5]), -1.5, array([ True,  True, False]))
    """
    ### BEGIN SOLUTION
    w = (alpha * y) @ X
    is_support = alpha > 1e-4 * alpha.max()
    return w, np.mean((y - X @ w)[is_support]), is_support
    ### END SOLUTION

# %% tags=["explore"]
def fit_through_the_dual(X, y):
    w, b, is_support = hyperplane_from_dual(X, y, np.ravel(fit_hard_margin_dual(X @ X.T, y)))
    return w, b, np.ravel(is_support).astype(bool)


figure, panels = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
kept = fit_through_the_dual(X_apart, y_apart)[2]
for panel, X, y in [(panels[0], X_apart, y_apart), (panels[1], X_apart[kept], y_apart[kept])]:
    w, b, is_support = fit_through_the_dual(X, y)
    draw_examples(panel, X, y, f"trained on {len(y)} examples\nw = {np.round(w, 2)}, b = {b:.2f}")
    draw_band(panel, w, b, X[is_support])
panels[1].set(xlim=panels[0].get_xlim(), ylim=panels[0].get_ylim())
panels[1].legend()
plt.show()

# %% [markdown]
# ## 4. Classes that overlap
#
# If no hyperplane separates the classes, the hard-margin primal has no feasible point and its dual
# grows without limit. So we let example $i$ fall short of the margin by a **slack** $\xi_i$, at a
# cost of $C > 0$ for each unit. This is the **soft-margin SVM**:
#
# $$\min_{w, b, \xi}\; \tfrac12 \lVert w \rVert^2 + C \sum_i \xi_i \quad \text{subject to} \quad y_i (w \cdot x_i + b) \ge 1 - \xi_i, \quad \xi_i \ge 0.$$
#
# The best slack is the *hinge loss* $\max(0, 1 - m_i)$, so the tests score your answer by
#
# $$P(w, b) = \tfrac12 \lVert w \rVert^2 + C \sum_i \max(0, 1 - m_i).$$
#
# $P$ has kinks, at which a solver for smooth functions can stall. It is safer to keep the slacks as
# $n$ more unknowns.
#
# *Accuracy: 1% in $P$. In the tests, $C$ is between 0.05 and 5.*

# %%
def fit_svm_primal(X, y, C):
    """The w (p,) and the number b that minimise P, for X (n, p) and y (n,).

    >>> fit_svm_primal(np.array([[0.0], [0.0], [2.0]]), np.array([-1.0, -1.0, 1.0]), 0.25)
    (array([0.5]), -1.0)
    """
    ### BEGIN SOLUTION
    n, p = X.shape
    # The unknowns are w, then b, then the slacks.
    squared = np.append(np.ones(p), np.zeros(n + 1))
    linear = np.append(np.zeros(p + 1), np.full(n, C))
    best = optimize.minimize(
        lambda z: squared @ z**2 / 2 + linear @ z,
        np.zeros(p + 1 + n),
        jac=lambda z: squared * z + linear,
        method="SLSQP",
        bounds=[(None, None)] * (p + 1) + [(0, None)] * n,
        constraints=optimize.LinearConstraint(np.column_stack([y[:, None] * X, y, np.eye(n)]), lb=1),
    ).x
    return best[:p], best[p]
    ### END SOLUTION

# %% [markdown]
# Give the constraint $\xi_i \ge 0$ a price $\beta_i \ge 0$ and derive the dual again. The derivative
# in $\xi_i$ says that $\alpha_i + \beta_i = C$, and then the slacks cancel. All that is new is a
# ceiling, for nobody pays more than $C$ for a constraint that can be broken for $C$:
#
# $$\max_\alpha\; W(\alpha) \quad \text{subject to} \quad 0 \le \alpha_i \le C, \quad \sum_i \alpha_i y_i = 0.$$
#
# The lecture notes write "Min" here, and drop the equality. Both are errors.
#
# *Accuracy: 1% in $W$. A constraint may be missed by 1% of $C$. $K$ may be any symmetric positive
# semi-definite matrix, and an example may be repeated, even with the opposite label. Keep this
# function: the next assignment builds on it.*

# %%
def fit_svm_dual(K, y, C):
    """An optimal alpha (n,) of the soft-margin dual, for a Gram matrix K (n, n) and labels y (n,).

    >>> X = np.array([[1.0], [5.0], [9.0]])
    >>> fit_svm_dual(X @ X.T, np.array([-1.0, 1.0, 1.0]), 0.1)
    array([0.1, 0.1, 0. ])
    """
    ### BEGIN SOLUTION
    Q = K * np.outer(y, y)
    return optimize.minimize(
        lambda alpha: alpha @ Q @ alpha / 2 - alpha.sum(),
        np.zeros(len(y)),
        jac=lambda alpha: Q @ alpha - 1,
        method="SLSQP",
        bounds=optimize.Bounds(0, C),
        constraints=optimize.LinearConstraint(y, 0, 0),
    ).x
    ### END SOLUTION

# %% [markdown]
# Below, the lines come from your primal and the circles from your dual. Each red stroke leads from
# an example to where it would need no slack, so its length is $\xi_i / \lVert w \rVert$.

# %% tags=["explore"]
def fit_both_ways(C):
    w, b = fit_svm_primal(X_mixed, y_mixed, C)
    w, alpha = np.ravel(w), np.ravel(fit_svm_dual(X_mixed @ X_mixed.T, y_mixed, C))
    return w, b, np.maximum(0, 1 - y_mixed * (X_mixed @ w + b)), alpha > 1e-3 * C


figure, panels = plt.subplots(2, 3, figsize=(13, 6.8), height_ratios=[3, 2], layout="constrained")
for panel, C in zip(panels[0], [0.05, 0.5, 10], strict=True):
    w, b, slacks, is_support = fit_both_ways(C)
    draw_examples(panel, X_mixed, y_mixed, f"C = {C}")
    draw_band(panel, w, b, X_mixed[is_support])
    targets = X_mixed + np.outer(y_mixed * slacks, w) / (w @ w)
    panel.plot(*np.stack([X_mixed.T, targets.T], axis=1), color="C3", linewidth=0.8)
figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
Cs = np.geomspace(0.03, 10, 14)
path = np.array([(1 / np.hypot(*w), slacks.sum(), used.sum()) for w, _, slacks, used in map(fit_both_ways, Cs)])
for panel, values, name in zip(panels[1], path.T, ["margin 1 / |w|", "total slack", "support vectors"], strict=True):
    panel.semilogx(Cs, values, "o-", markersize=4)
    panel.set(xlabel="C", ylabel=name, ylim=(0, 1.1 * values.max()))
plt.show()

# %% [markdown]
# **Question 2 (2 points).** Describe what happens to the margin, the total slack and the number of
# support vectors as $C$ grows, and explain it from the objective. Which end of the range is the
# more strongly regularised, and how would you choose $C$?

# %% [markdown] answer="the_role_of_c" points=2
# All three fall, and then level off. Slack gets dearer, so the optimum accepts a longer $w$, which
# is a narrower band, to have less of it. The support vectors are the examples on the edge of the
# band, inside it or on its wrong side, and a narrower band leaves fewer of them. (1 point)
#
# Small $C$. Dividing by $C$ gives the hinge loss plus a ridge penalty with $\lambda = 1 / (2C)$. The
# total slack on the training set would always favour the largest $C$, so it has to be chosen on
# held-out data, by cross-validation. (1 point)

# %% [markdown]
# ## 5. Knowing that you are done
#
# Write $s_i = \sum_j \alpha_j y_j K_{ij}$ for $w \cdot x_i$, so that $m_i = y_i (s_i + b)$. A feasible
# $\alpha$ and a $b$ are optimal exactly when they meet the **Karush-Kuhn-Tucker (KKT) conditions**:
#
# | The multiplier | The example | Its margin must be |
# |---|---|---|
# | $\alpha_i = 0$ | is not a support vector | $m_i \ge 1$ |
# | $0 < \alpha_i < C$ | is a *free* support vector | $m_i = 1$ |
# | $\alpha_i = C$ | is a *bounded* support vector | $m_i \le 1$ |
#
# So only a *free* support vector gives you $b$. There may be none, and one test is such a case.
# Then go back to the primal: with $w$ known, $b$ minimises $\sum_i \max(0, 1 - y_i (s_i + b))$. This
# function of $b$ is convex and piecewise linear, so think about where its minimum can be. It may be
# flat there, and any $b$ on the flat part is right.
#
# *In this section, count $\alpha_i$ as 0 or $C$ if it is within $10^{-4}\,C$ of it. That decides
# its row of the table, and you need not round it when you compute $s_i$. Accuracy: the sum of the
# hinge losses may exceed its minimum by $10^{-3}$.*

# %%
def svm_offset(K, y, alpha, C):
    """An optimal b, as a number, from an optimal alpha (n,) for K (n, n), y (n,) and C.

    >>> X = np.array([[1.0], [5.0], [9.0]])
    >>> svm_offset(X @ X.T, np.array([-1.0, 1.0, 1.0]), np.array([0.125, 0.125, 0.0]), 2.0)
    -1.5
    """
    ### BEGIN SOLUTION
    s = K @ (alpha * y)
    # The minimum is at a kink, whether or not a support vector is free.
    return min(y - s, key=lambda b: np.maximum(0, 1 - y * (s + b)).sum())
    ### END SOLUTION

# %% [markdown]
# For an $\alpha$ that is feasible but not yet optimal, the table shows which examples are to blame.
# The **violation** of example $i$ is the distance from $m_i$ to the nearest value that its row of
# the table allows.

# %%
def kkt_violations(K, y, alpha, b, C):
    """The violation of each example, (n,), for K (n, n), y (n,), a feasible alpha (n,) and any b.

    >>> X = np.array([[1.0], [5.0], [9.0]])
    >>> kkt_violations(X @ X.T, np.array([-1.0, 1.0, 1.0]), np.array([0.25, 0.25, 0.0]), -1.5, 2.0)
    array([0.5, 2.5, 0. ])
    """
    ### BEGIN SOLUTION
    m = y * (K @ (alpha * y) + b)
    lowest = np.where(alpha > (1 - 1e-4) * C, -np.inf, 1)
    highest = np.where(alpha < 1e-4 * C, np.inf, 1)
    return np.abs(m - np.clip(m, lowest, highest))
    ### END SOLUTION

# %% [markdown]
# Now your functions can train on more examples than your solver could handle at once. Solve the
# dual on a small *working set*, with $\alpha_i = 0$ for everyone else. Then add the few examples
# that violate their conditions most, and repeat. In every round $W(\alpha)$ is a lower bound on the
# optimum and $P(w, b)$ an upper bound. Their difference is the **duality gap**.

# %% tags=["explore"]
X, y = two_clouds(400, distance=3.4, seed=1)
K, C = X @ X.T, 0.5
working = np.array([np.argmax(y), np.argmin(y)])
history = []
for _ in range(25):
    alpha, block = np.zeros(len(y)), K[np.ix_(working, working)]
    alpha[working] = np.ravel(fit_svm_dual(block, y[working], C))
    b = svm_offset(block, y[working], alpha[working], C)
    w = np.ravel(hyperplane_from_dual(X, y, alpha)[0])
    primal = w @ w / 2 + C * np.maximum(0, 1 - y * (X @ w + b)).sum()
    violations = np.ravel(kkt_violations(K, y, alpha, b, C))
    history.append((len(working), primal, alpha.sum() - w @ w / 2, violations.max()))
    violators = [i for i in np.argsort(-violations) if violations[i] > 0.01 and i not in working]
    if not violators:
        break
    working = np.append(working, violators[:4])

sizes, primals, duals, worst = np.transpose(history)
figure, panels = plt.subplots(1, 2, figsize=(11, 3.6), layout="constrained")
panels[0].semilogy(sizes, primals, "o-", label="primal P(w, b)")
panels[0].semilogy(sizes, duals, "o-", label="dual W(α)")
panels[0].fill_between(sizes, duals, primals, color="grey", alpha=0.15)
panels[0].set(title="The optimum lies between the curves", ylabel="objective on all 400 examples")
panels[1].semilogy(sizes, np.maximum(primals - duals, 1e-6), "o-", color="C2", label="duality gap")
panels[1].semilogy(sizes, np.maximum(worst, 1e-6), "o-", color="C3", label="largest KKT violation")
panels[1].set(title="Two ways to know when to stop", ylabel="size (cut off at 1e-6)")
for panel in panels:
    panel.set(xlabel="examples in the working set")
    panel.legend()
plt.show()

# %% [markdown]
# **Question 3 (2 points).** Why can the dual curve never fall, although the primal curve may rise?
# The last round solves a problem with only a small share of the 400 examples. How do you know that
# training on all of them would not do noticeably better?

# %% [markdown] answer="the_duality_gap" points=2
# The previous $\alpha$, with zeros for the newcomers, is still feasible, so the maximum over a larger
# working set cannot be lower. The primal is measured on all 400 examples, but $(w, b)$ is fitted to
# the working set alone, so a new hyperplane can do worse on the others. (1 point)
#
# That $\alpha$ is feasible for the full dual, so $W(\alpha) \le$ the optimum $\le P(w, b)$, and the
# two now agree. Equivalently, every example that was left out has $\alpha_i = 0$ and $m_i \ge 1$, so
# it already meets its KKT condition. (1 point)
