# %% [markdown]
# # Model selection: bias, variance, splines and networks
#
# A model that is too rigid misses the signal, and one that is too supple follows the noise. In
# this assignment you will find the point in between from the training set alone, and measure the
# two kinds of error separately. You will then build a curve whose suppleness is a dial, and see
# why, in many dimensions, a small network does the work of a huge polynomial.
#
# **How to work.** Replace each `raise NotImplementedError()` with your code, and run the cell under
# it to test your answer. Running `pytest` in this folder runs the same tests on the saved notebook.
# For your grade they are run again on other numbers, with hidden tests, which a test cell lists
# once it passes. You may add cells with helper functions. If you define a function twice, the last
# definition counts.
#
# **What you may use.** numpy, scipy, pandas, matplotlib, the standard library and your own earlier
# answers, except that the answers in section 3 are to be written without `scipy.interpolate`. An
# answer that calls another package, such as scikit-learn, earns nothing. One call may take 2
# seconds of CPU time, or 10 where it needs a solver or brute force.
#
# **Conventions.** `X` has shape `(n, p)`, with one example in each row, and `y` has shape `(n,)`.
# A *risk* is a mean over the examples, and a training *objective* is a sum. Unless an exercise says
# otherwise, answers must be right to $10^{-8}$ (relative to their size, if that is above 1), which
# a direct formula gives you.

# %%
import matplotlib.pyplot as plt
import numpy as np

# %% [markdown]
# ## 1. Cross-validation
#
# To compare ways of learning, we need to pass them around. A **learner** is a function that takes a
# training set and returns another function, the predictor:
#
# ```python
# predict = learner(X_train, y_train)  # shapes (n, p) and (n,)
# predictions = predict(queries)       # shape (m, p) in, shape (m,) out
# ```
#
# Here are two kinds, and the problem that we will try them on: a curve with a bump, seen through
# noise of deviation 0.3.

# %%
def mean_learner(X, y):
    """Predicts the mean of the training targets everywhere."""
    return lambda queries: np.full(len(queries), np.mean(y))


def polynomial_learner(degree):
    """The learner that fits a polynomial of this degree to the first feature."""

    def learner(X, y):
        fit = np.polynomial.Legendre.fit(X[:, 0], y, degree)
        return lambda queries: fit(queries[:, 0])

    return learner


def true_curve(x):
    return np.sin(x / 1.6) + 1.2 * np.exp(-((x - 6) ** 2) / 2)


SIGMA = 0.3
x_train = np.sort(np.random.default_rng(0).uniform(0, 10, 40))
y_train = true_curve(x_train) + np.random.default_rng(6).normal(0, SIGMA, 40)

# %% [markdown]
# The training risk flatters a supple model, and setting examples aside for testing wastes them.
# **$k$-fold cross-validation** lets every example serve both purposes. Deal the examples into $k$
# folds like cards: **example $i$, counting from 0, goes to fold $i \bmod k$.** Do not shuffle. For
# each fold, train on all the *other* folds, and predict the fold that was held out. Every example
# now has one prediction $\hat y_i$, from a model that never saw it, and the estimate is
#
# $$R_{\text{CV}} = \frac1n \sum_{i=1}^n (y_i - \hat y_i)^2.$$
#
# You may assume that $2 \le k \le n$, but not that $k$ divides $n$. When it does not, the mean of
# the $k$ folds' own risks is slightly different, and the tests accept that too.

# %%
def k_fold_risk(learner, X, y, k):
    """The cross-validated squared risk of learner on X (n, p) and y (n,), as a number.

    >>> k_fold_risk(mean_learner, np.zeros((4, 1)), np.array([0.0, 2.0, 4.0, 6.0]), 2)
    8.0
    """
    ### BEGIN SOLUTION
    folds = np.arange(len(y)) % k
    total = 0
    for fold in range(k):
        held_out = folds == fold
        predict = learner(X[~held_out], y[~held_out])
        total += np.sum((y[held_out] - predict(X[held_out])) ** 2)
    return total / len(y)
    ### END SOLUTION

# %% [markdown]
# Let it choose a degree. Expect it to be pessimistic about the high ones: each fold is predicted
# from fewer points, sometimes across a gap or beyond the last of them, where a polynomial swings
# wildly. With 40 examples it is also noisy, so it finds the valley of the test risk, but not always
# the lowest point.

# %% tags=["explore"]
x_grid = np.linspace(0, 10, 300)
y_fresh = true_curve(x_grid) + np.random.default_rng(1).normal(0, SIGMA, (50, 300))


def draw_fit(axes, curve, title):
    """Draw a predictor's values on x_grid over the training points and the true function."""
    axes.plot(x_grid, true_curve(x_grid), "--", color="grey", label="truth")
    axes.plot(x_grid, curve, label="fit")
    axes.scatter(x_train, y_train, color="black", s=10, zorder=3, label="training set")
    axes.set(title=title, xlabel="x", ylabel="y", ylim=(-1.8, 1.8))


def mean_square(errors):
    return np.linalg.norm(errors) ** 2 / errors.size


X_train, degrees = x_train[:, None], range(17)
fits = [polynomial_learner(d)(X_train, y_train) for d in degrees]
estimates = [k_fold_risk(polynomial_learner(d), X_train, y_train, 10) for d in degrees]
best = int(np.argmin(estimates))

figure, panels = plt.subplots(1, 2, figsize=(11, 3.6), layout="constrained")
panels[0].semilogy(degrees, [mean_square(y_train - f(X_train)) for f in fits], "o-", label="training")
panels[0].semilogy(degrees, [mean_square(y_fresh - f(x_grid[:, None])) for f in fits], "o-", label="test")
panels[0].semilogy(degrees, estimates, "o-", label="10-fold")
panels[0].axhline(SIGMA**2, color="grey", linestyle=":", label="noise")
panels[0].set(xlabel="degree", ylabel="squared risk")
panels[0].legend()
draw_fit(panels[1], fits[best](x_grid[:, None]), f"chosen by cross-validation: degree {best}")
panels[1].legend()
plt.show()

# %% [markdown]
# ## 2. Bias and variance
#
# Where does the error come from? Write $f(x) = E[Y \mid x]$ for the best possible predictor. Ours,
# $\hat y$, depends on the training set $D$ that we happened to draw. Imagine drawing many, and
# write $\bar y(x) = E_D[\hat y(x)]$ for the average of their predictions. At each point $x$,
#
# $$\text{bias}(x) = f(x) - \bar y(x), \qquad \text{variance}(x) = E_D\big[(\hat y(x) - \bar y(x))^2\big].$$
#
# In a simulation we can do just that. `predictions[d, j]` is the prediction at point $x_j$ of the
# model trained on set number $d$, and `truth[j]` is $f(x_j)$. Take $E_D$ to be the plain mean over
# the rows, so the variance divides by their number, and not by one less.

# %%
def pointwise_bias_variance(predictions, truth):
    """(bias (m,), variance (m,)) at each of m points, for predictions (sets, m) and truth (m,).

    >>> pointwise_bias_variance(np.array([[0.0, 3.0], [4.0, 3.0]]), np.array([3.0, 2.0]))
    (array([ 1., -1.]), array([4., 0.]))
    """
    ### BEGIN SOLUTION
    average = predictions.mean(axis=0)
    return truth - average, np.mean((predictions - average) ** 2, axis=0)
    ### END SOLUTION

# %% [markdown]
# Now split the error on a fresh example into three steps:
#
# $$y - \hat y(x) = \big(y - f(x)\big) + \big(f(x) - \bar y(x)\big) + \big(\bar y(x) - \hat y(x)\big).$$
#
# The first and last have mean 0 and are independent, and the middle one is not random. So when you
# square and take expectations, the cross terms vanish. Averaged over $x$,
#
# $$E\big[(y - \hat y(x))^2\big] = \underbrace{E\big[(y - f(x))^2\big]}_{\text{noise}} + \underbrace{E_x\big[\text{bias}(x)^2\big]}_{\text{squared bias}} + \underbrace{E_x\big[\text{variance}(x)\big]}_{\text{variance}}.$$
#
# Mind the order in the middle term, where the brackets in the lecture notes are unclear: being too
# high here does not make up for being too low there. For the noise you are given `targets`, in
# which each row is a fresh draw of $y$ at the same $m$ points. Every expectation is a plain mean.

# %%
def decompose_error(predictions, truth, targets):
    """(noise, squared bias, variance), for predictions (sets, m), truth (m,) and targets (draws, m).

    >>> decompose_error(np.array([[0.0, 3.0], [4.0, 3.0]]), np.array([3.0, 2.0]), np.array([[6.0, -1.0]]))
    (9.0, 1.0, 2.0)
    """
    ### BEGIN SOLUTION
    bias, variance = pointwise_bias_variance(predictions, truth)
    return np.mean((targets - truth) ** 2), np.mean(bias**2), np.mean(variance)
    ### END SOLUTION

# %% [markdown]
# Below, 200 training sets share the same 40 inputs and differ in their noise. The crosses in the
# last panel are measured directly, so they test the decomposition.

# %% tags=["explore"]
y_sets = true_curve(x_train) + np.random.default_rng(2).normal(0, SIGMA, (200, 40))
runs = [np.array([polynomial_learner(d)(X_train, y)(x_grid[:, None]) for y in y_sets]) for d in range(17)]

figure, panels = plt.subplots(1, 3, figsize=(13, 3.6), layout="constrained")
for panel, d in zip(panels, [2, 14], strict=False):
    panel.plot(x_grid, runs[d][:25].T, color="C0", alpha=0.25, linewidth=0.8)
    panel.plot(x_grid, runs[d].mean(axis=0), color="C3", label="average fit")
    panel.plot(x_grid, true_curve(x_grid), "--", color="black", label="truth")
    panel.set(title=f"25 fits of degree {d}", xlabel="x", ylabel="y", ylim=(-1.8, 1.8))
panels[0].legend()
terms = np.array([decompose_error(run, true_curve(x_grid), y_fresh) for run in runs])
panels[2].plot(terms, label=["noise", "squared bias", "variance"])
panels[2].plot(terms.sum(axis=1), color="black", label="their sum")
panels[2].plot([mean_square(y_fresh[:, None] - run) for run in runs], "kx", label="test risk")
panels[2].set(xlabel="degree", ylabel="squared risk", ylim=(0, 0.3), xticks=range(0, 17, 2))
panels[2].legend(loc="upper center")
plt.show()

# %% [markdown]
# **Question 1 (2 points).** Which of the three terms would change if each training set had 400
# points in place of 40, and which way would the best degree move? On real data you can compute
# $R_{\text{CV}}$ but not these three terms. Why not? And why is the *least* $R_{\text{CV}}$ over many
# values of a hyper-parameter not a fair estimate of the chosen model's risk?

# %% [markdown] answer="bias_and_variance" points=2
# The variance would fall, to a tenth or less. The noise belongs to the problem, and the squared bias
# to the class of functions, so they would stay about the same. Suppleness would cost less, and the
# best degree would rise. (1 point)
#
# The terms need $f$ and many training sets, and we have no $f$ and one set. Cross-validation needs
# neither, but estimates only their sum. Each estimate has its own random error, and taking the
# least favours a lucky one, so it is optimistic: the hyper-parameter has been fitted to the folds.
# A fair estimate needs data that played no part in the choice. (1 point)

# %% [markdown]
# Sometimes there is no need to simulate. With the $n$ inputs held fixed, many methods (polynomials,
# ridge, nearest neighbours) are **linear smoothers**: their predictions at those inputs are
# $\hat y = S y$, for an $n \times n$ matrix $S$ that does not depend on $y$. It need not be symmetric.
#
# Let $y_j = f(x_j) + \varepsilon_j$, where the $\varepsilon_j$ are independent, with mean 0 and
# standard deviation $\sigma$. Work out the mean and the variance of
# $\hat y_i = \sum_j S_{ij}\, y_j$, and from them the exact three terms, each averaged over the $n$
# inputs.

# %%
def smoother_error_terms(S, truth, sigma):
    """(noise, squared bias, variance) of the smoother S (n, n), where truth (n,) holds f(x_i).

    >>> smoother_error_terms(np.array([[0.5, 0.5], [0.5, 0.5]]), np.array([0.0, 2.0]), 3.0)
    (9.0, 1.0, 4.5)
    """
    ### BEGIN SOLUTION
    bias = truth - S @ truth
    return sigma**2, np.mean(bias**2), sigma**2 * np.mean(np.sum(S**2, axis=1))
    ### END SOLUTION

# %% [markdown]
# ## 3. The smoothing spline
#
# Why restrict the form of the curve at all? Allow *every* smooth function $g$, and charge for
# bending:
#
# $$\min_g\; \sum_{i=1}^n \big(y_i - g(x_i)\big)^2 + \lambda J(g), \qquad J(g) = \int g''(x)^2 \, dx.$$
#
# (The lecture notes have $\lvert g'' \rvert$ in place of its square. That penalty leads to broken
# lines, not cubics.) Of all the curves through given points, the one with the least $J$ is the
# **natural cubic spline**: a cubic between each *knot* $x_i$ and the next, with $g$, $g'$ and $g''$
# continuous, and a straight line beyond the two ends. So the search over all functions comes down
# to a search over the $n$ values $g_i = g(x_i)$.
#
# *In this section `x` has shape `(n,)` with $n \ge 3$. It is strictly increasing, but not evenly
# spaced.*
#
# Start with the curvatures $\gamma_i = g''(x_i)$, and write $h_i = x_{i+1} - x_i$. At the two ends,
# $\gamma_1 = \gamma_n = 0$. At each knot in between, the slopes from the left and the right must
# agree, which comes to
#
# $$\frac{h_{i-1}}{6} \gamma_{i-1} + \frac{h_{i-1} + h_i}{3} \gamma_i + \frac{h_i}{6} \gamma_{i+1} = \frac{g_{i+1} - g_i}{h_i} - \frac{g_i - g_{i-1}}{h_{i-1}}.$$
#
# These are $n - 2$ linear equations for the $n - 2$ inner curvatures. Write them as
# $R\, \gamma_{\text{inner}} = D g$, with $R$ of shape $(n - 2, n - 2)$ and $D$ of shape $(n - 2, n)$.
# You will want both matrices again, so a helper function of your own is a good idea.

# %%
def spline_curvatures(x, values):
    """The second derivatives (n,) at x (n,) of the natural cubic spline through values (n,).

    >>> spline_curvatures(np.array([0.0, 1.0, 2.0]), np.array([0.0, 1.0, 0.0]))
    array([ 0., -3.,  0.])
    """
    ### BEGIN SOLUTION
    h = np.diff(x)
    R = np.diag((h[:-1] + h[1:]) / 3) + np.diag(h[1:-1] / 6, 1) + np.diag(h[1:-1] / 6, -1)
    inner = np.linalg.solve(R, np.diff(np.diff(values) / h))
    return np.concatenate([[0], inner, [0]])
    ### END SOLUTION

# %% [markdown]
# The second derivative of a cubic is a straight line, so between two knots $g''$ runs linearly from
# $\gamma_i$ to $\gamma_{i+1}$. Integrate its square over one gap by hand, and add up the gaps. The
# answer must be exact: the trapezoid rule is not.

# %%
def spline_roughness(x, values):
    """J of the natural cubic spline through values (n,) at x (n,), as a number.

    >>> spline_roughness(np.array([0.0, 1.0, 2.0]), np.array([0.0, 1.0, 0.0]))
    6.0
    """
    ### BEGIN SOLUTION
    gamma = spline_curvatures(x, values)
    left, right = gamma[:-1], gamma[1:]
    return np.sum(np.diff(x) * (left**2 + left * right + right**2) / 3)
    ### END SOLUTION

# %% [markdown]
# If you collect the terms of your sum, you will find that
# $J = \gamma_{\text{inner}}^\top R\, \gamma_{\text{inner}}$. The curvatures are linear in the values,
# so $J = g^\top K g$ for an $n \times n$ matrix $K$ that depends only on `x`. Find $K$ from $R$ and
# $D$. The objective is then a quadratic in $g$, much like that of ridge regression: set its
# gradient to zero.
#
# *Accuracy: one part in $10^4$ of the objective, by this or any other method. You may assume that
# $\lambda > 0$. The plot below makes over a thousand fits, which is slow with an iterative solver.*

# %%
def fit_smoothing_spline(x, y, lam):
    """The values (n,) at x (n,) of the smoothing spline for the targets y (n,).

    >>> fit_smoothing_spline(np.array([0.0, 1.0, 2.0]), np.array([0.0, 19.0, 0.0]), 2.0)
    array([6., 7., 6.])
    """
    ### BEGIN SOLUTION
    h, identity = np.diff(x), np.eye(len(x))
    R = np.diag((h[:-1] + h[1:]) / 3) + np.diag(h[1:-1] / 6, 1) + np.diag(h[1:-1] / 6, -1)
    D = np.diff(np.diff(identity, axis=0) / h[:, None], axis=0)
    K = D.T @ np.linalg.solve(R, D)
    return np.linalg.solve(identity + lam * K, y)
    ### END SOLUTION

# %% [markdown]
# The spline is a linear smoother, and column $j$ of its $S$ is its fit to the $j$-th unit vector.
# So your functions give its exact bias and variance at every $\lambda$, and we can see how near
# cross-validation, which sees only one training set, comes to the best $\lambda$.

# %% tags=["explore"]
from scipy.interpolate import CubicSpline


def spline_learner(lam):
    def learner(X, y):
        knots = X[:, 0]
        order = np.argsort(knots)
        values = np.ravel(fit_smoothing_spline(knots[order], y[order], lam))
        curve = CubicSpline(knots[order], values, bc_type="natural")

        def predict(queries):
            inside = np.clip(queries[:, 0], knots.min(), knots.max())
            return curve(inside) + curve(inside, 1) * (queries[:, 0] - inside)

        return predict

    return learner


lams = np.logspace(-4, 3, 29)
estimates = [k_fold_risk(spline_learner(lam), X_train, y_train, 10) for lam in lams]
chosen = lams[np.argmin(estimates)]

figure, panels = plt.subplots(2, 2, figsize=(11, 6.6), layout="constrained")
for panel, lam in zip(panels.flat, [1e-4, 1e3, chosen], strict=False):
    roughness = spline_roughness(x_train, np.ravel(fit_smoothing_spline(x_train, y_train, lam)))
    curve = spline_learner(lam)(X_train, y_train)(x_grid[:, None])
    draw_fit(panel, curve, f"λ = {lam:.4g}, J = {roughness:.4g}")
panels[0, 1].legend()
smoothers = [np.column_stack([fit_smoothing_spline(x_train, e, lam) for e in np.eye(40)]) for lam in lams]
terms = np.array([smoother_error_terms(S, true_curve(x_train), SIGMA) for S in smoothers])
last = panels[1, 1]
last.semilogx(lams, terms, label=["noise", "squared bias", "variance"])
last.semilogx(lams, terms.sum(axis=1), color="black", label="their sum")
last.semilogx(lams, estimates, "o", color="C3", markersize=3, label="10-fold")
last.axvline(chosen, color="C3", linewidth=0.8, label="chosen λ")
last.set(xlabel="λ", ylabel="squared risk", ylim=(0, 0.4))
last.legend(loc="upper left", bbox_to_anchor=(1, 1))
plt.show()

# %% [markdown]
# **Question 2 (2 points).** What does the fit become as $\lambda \to 0$ and as $\lambda \to \infty$,
# and why? The fit is described by the 40 numbers $g_i$. Does that make it a parametric model? Say
# what part the $g_i$ play, and what part $\lambda$ does.

# %% [markdown] answer="the_two_limits" points=2
# As $\lambda \to 0$ the data term wins, and the fit is the least rough curve through all the points:
# no bias at the knots, and a variance equal to the noise. As $\lambda \to \infty$ only curves with
# $J = 0$ are affordable. Those are the straight lines, so it is the least-squares line, with much
# bias and little variance. (1 point)
#
# No. There is one $g_i$ for each example, so their number grows with the data, and no form was
# fixed in advance: the class is all smooth functions, ranked by a preference. The $g_i$ are fitted by
# minimising the objective. $\lambda$ is a hyper-parameter that sets the strength of the preference.
# The objective would always choose $\lambda = 0$, so it is chosen by cross-validation. (1 point)

# %% [markdown]
# ## 4. Fixed features, or learned ones?
#
# A polynomial is a weighted sum of features that are fixed in advance. A **network with one hidden
# layer** is a weighted sum of features that have parameters of their own, and are learned:
#
# $$\hat y(x) = b + \sum_{j=1}^{q} v_j \tanh\Big(c_j + \sum_{l=1}^p x_l W_{lj}\Big).$$
#
# Each of the $q$ *hidden units* is a soft step. Column $j$ of $W$ sets its direction and steepness,
# and $c_j$ its position. Either of $p$ and $q$ may be 1.

# %%
def network_output(X, W, c, v, b):
    """The outputs (n,) for X (n, p), with W (p, q), c (q,), v (q,) and the number b.

    >>> network_output(np.array([[1.0], [50.0]]), np.array([[2.0]]), np.array([-2.0]), np.array([3.0]), 0.5)
    array([0.5, 3.5])
    """
    ### BEGIN SOLUTION
    return np.tanh(X @ W + c) @ v + b
    ### END SOLUTION

# %% [markdown]
# No formula gives the best parameters, so we go downhill on
#
# $$E(W, c, v, b) = \sum_{i=1}^n \big(y_i - \hat y(x_i)\big)^2.$$
#
# Find its gradient by **back-propagation**, which is the chain rule applied from the output
# backwards. First differentiate $E$ with respect to each output $\hat y(x_i)$. From that, get its
# derivative with respect to what goes *into* each $\tanh$, for each example and unit, using
# $\tanh' = 1 - \tanh^2$. All four parts of the gradient are sums over the examples, built from
# these two.
#
# *Accuracy: $10^{-4}$. Finite differences are a good way to check your answer, but far too slow for
# the training below. `scipy.optimize.approx_fprime` is not allowed in it.*

# %%
def network_gradient(X, y, W, c, v, b):
    """The gradient of E, for X (n, p) and y (n,).

    Returns (in W, of shape (p, q); in c, of shape (q,); in v, of shape (q,); in b, a number).

    >>> network_gradient(np.array([[2.0]]), np.array([1.0]), np.array([[1.0]]), np.array([-2.0]), np.array([3.0]), 2.0)
    (array([[12.]]), array([6.]), array([0.]), 2.0)
    """
    ### BEGIN SOLUTION
    hidden = np.tanh(X @ W + c)
    at_output = 2 * (hidden @ v + b - y)
    at_hidden = at_output[:, None] * v * (1 - hidden**2)
    return X.T @ at_hidden, at_hidden.sum(axis=0), hidden.T @ at_output, at_output.sum()
    ### END SOLUTION

# %% [markdown]
# To compare the two, count their parameters. A polynomial in $p$ variables has a coefficient for
# each monomial $x_1^{a_1} \cdots x_p^{a_p}$ with $a_1 + \dots + a_p \le$ `degree`, the constant
# included. (Think of sharing `degree` tokens among the $p$ variables and one bin for the unused
# ones.) The network has all the entries of $W$, $c$, $v$ and $b$.
#
# *Both must be exact Python `int`s, even when they have 30 digits.*

# %%
def parameter_counts(p, degree, units):
    """(parameters of a polynomial of this degree, of a network with this many units), on p inputs.

    >>> parameter_counts(2, 2, 3)  # 1, x1, x2, x1^2, x1 x2, x2^2
    (6, 13)
    """
    ### BEGIN SOLUTION
    from math import comb

    return comb(p + degree, degree), p * units + 2 * units + 1
    ### END SOLUTION

# %% [markdown]
# Barron (1993) proved that for functions that are smooth in a certain sense, the squared error of
# the best network with $q$ units falls like $1/q$ *in any dimension*. With $q$ features fixed in
# advance, whichever they are, the worst case over the same functions falls no faster than about
# $1/q^{2/p}$.
#
# Here is one such function: a sum of two waves, along directions that the learner does not know.
# There is no noise. We fit it from 2,500 examples, with polynomials and with your network, which
# is trained from several random starts. The cell takes a few seconds.

# %% tags=["explore"]
from itertools import combinations_with_replacement

from scipy.linalg import lstsq
from scipy.optimize import minimize


def two_waves(p):
    """A training set and a test set in p dimensions. The targets have variance 1."""
    rng = np.random.default_rng(p)
    X = rng.uniform(-1, 1, (3500, p))
    along = X @ np.linalg.qr(rng.normal(size=(p, 2)))[0]
    y = np.sin(2.5 * along[:, 0]) + np.cos(2.5 * along[:, 1])
    y /= y.std()
    return X[:2500], y[:2500], X[2500:], y[2500:]


def polynomial_risk(degree, X, y, X_new, y_new):
    def monomials(points):
        factors = np.vstack([np.ones(len(points)), points.T])
        choices = combinations_with_replacement(range(len(factors)), degree)
        return np.array([factors[list(choice)].prod(axis=0) for choice in choices]).T

    return mean_square(y_new - monomials(X_new) @ lstsq(monomials(X), y, lapack_driver="gelsy")[0])


def network_risk(units, seed, X, y, X_new, y_new):
    p = X.shape[1]

    def unpack(theta):
        W, c, v, b = np.split(theta, np.cumsum([p * units, units, units]))
        return W.reshape(p, units), c, v, b.item()

    theta = minimize(
        lambda theta: mean_square(y - np.ravel(network_output(X, *unpack(theta)))),
        np.random.default_rng(seed).normal(0, 0.5, parameter_counts(p, 1, units)[1]),
        jac=lambda theta: np.concatenate(network_gradient(X, y, *unpack(theta)), axis=None) / len(y),
        method="L-BFGS-B",
        options={"maxiter": 200},
    ).x
    return mean_square(y_new - np.ravel(network_output(X_new, *unpack(theta))))


GOAL, dimensions, sizes = 0.02, [2, 4, 6, 8], range(1, 8)
needed = []
for p in dimensions:
    data = two_waves(p)
    by_degree = [polynomial_risk(1, *data)]
    while by_degree[-1] > GOAL and len(by_degree) < 6:
        by_degree.append(polynomial_risk(len(by_degree) + 1, *data))
    by_units = np.array([[network_risk(q, seed, *data) for seed in range(4)] for q in sizes])
    enough = [q for q in sizes if by_units[q - 1].min() <= GOAL]
    needed.append(parameter_counts(p, len(by_degree), enough[0]) if enough else (np.nan, np.nan))

figure, panels = plt.subplots(1, 2, figsize=(11, 3.8), layout="constrained")
counts = [parameter_counts(p, d + 1, 1)[0] for d in range(len(by_degree))]
panels[0].loglog(counts, by_degree, "o-", label=f"polynomial, degree 1 to {len(by_degree)}")
counts = [parameter_counts(p, 1, q)[1] for q in sizes]
panels[0].loglog(counts, by_units.min(axis=1), "o-", label="network, best start")
panels[0].loglog(np.repeat(counts, 4), by_units.ravel(), ".", color="C3", label="network, each start")
panels[0].axhline(GOAL, color="grey", linestyle=":", label="goal")
panels[0].set(title=f"p = {p}", xlabel="parameters", ylabel="test risk")
panels[0].legend(loc="lower left", fontsize=8)
panels[0].set(ylim=(1e-5, 1.5))
panels[1].plot(dimensions, needed, "o-", label=["polynomial", "network"])
panels[1].set(title=f"to reach a test risk of {GOAL}", xlabel="dimension p", ylabel="parameters", xticks=dimensions)
panels[1].legend()
plt.show()

# %% [markdown]
# **Question 3 (2 points).** How does the number of parameters that each model needs grow with $p$,
# and why? Use `parameter_counts` to compare degree 5 with 6 units at $p = 100$. What does the network
# pay for its economy, and where do you see that in the left panel?

# %% [markdown] answer="barron" points=2
# The polynomial needs degree 4 or 5 whatever $p$ is, and must carry every monomial, since its
# features cannot turn towards the directions that matter: the count grows like $p^4$ or $p^5$. The network
# learns those directions, so about the same few units are enough for each $p$, and its count grows
# linearly. At $p = 100$ that is 96,560,646 parameters against 613. (1 point)
#
# It pays in optimisation. The polynomial is linear in its parameters, so its objective is convex,
# and one linear solve finds the best fit. The network's is not convex: it takes many iterations, and
# starts of the same size end at different risks, as the spread of the red dots shows. Barron's
# theorem says that a good network exists, not that descent will find it. (1 point)
