# %% [markdown]
# # Least squares, ridge and lasso
#
# You have a sample of $n$ examples $(x_i, y_i)$ and want a function that predicts $y$ on examples
# you have *not* seen. In this assignment you will fit the simplest such function, make it
# flexible enough to fit anything, watch it fail for that very reason, and then repair it with a
# penalty. The rest of the course repeats this story with other models.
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
# **Conventions.** `X` has shape `(n, p)`, with one example in each row, and `y` has shape `(n,)`.
# The model predicts `X @ w + b`. A *risk* is a mean over the examples, and a training *objective*
# is a sum. Unless an exercise says otherwise, answers must be right to $10^{-8}$ (relative to
# their size, if that is above 1), which a direct formula gives you.

# %%
import matplotlib.pyplot as plt
import numpy as np

# %% [markdown]
# ## 1. Measuring error
#
# What we care about is the expected loss on a new example. All that we can compute is its
# estimate on a sample, the **empirical risk**. For regression the usual loss is the squared
# difference, and for classification it is 1 for a wrong label and 0 for a right one:
#
# $$R_{\text{squared}} = \frac1n \sum_{i=1}^n (y_i - \hat y_i)^2, \qquad R_{0/1} = \frac1n \sum_{i=1}^n \mathbf 1[y_i \ne \hat y_i].$$

# %%
def squared_risk(y, predictions):
    """The mean squared difference between y (n,) and predictions (n,), as a number.

    >>> squared_risk(np.array([1.0, 2.0, 3.0, 4.0]), np.array([1.0, 2.0, 5.0, 3.0]))
    1.25
    """
    ### BEGIN SOLUTION
    return np.mean((y - predictions) ** 2)
    ### END SOLUTION

# %%
def zero_one_risk(y, predictions):
    """The share of the labels y (n,) that predictions (n,) gets wrong. Labels are 0, ..., K - 1.

    >>> zero_one_risk(np.array([0, 1, 2, 2]), np.array([0, 1, 0, 2]))
    0.25
    """
    ### BEGIN SOLUTION
    return np.mean(y != predictions)
    ### END SOLUTION

# %% [markdown]
# ## 2. Fitting a plane
#
# Ordinary least squares chooses the $w$ and $b$ that minimise
#
# $$E(w, b) = \sum_{i=1}^n (y_i - w \cdot x_i - b)^2 = \lVert y - Xw - b\mathbf 1 \rVert^2.$$
#
# Start with its gradient. Derive it yourself with the chain rule, and take care with the sign: the
# lecture notes get it wrong. To check a gradient, move one parameter by $10^{-6}$ and see how much
# $E$ changes.

# %%
def squared_error_gradient(X, y, w, b):
    """The gradient of E at w (p,) and b, for X (n, p) and y (n,).

    Returns (gradient in w, of shape (p,); derivative in b, a number).

    >>> squared_error_gradient(np.array([[1.0], [2.0]]), np.array([3.0, 5.0]), np.array([1.0]), 0.0)
    (array([-16.]), -10.0)
    """
    ### BEGIN SOLUTION
    residual = y - X @ w - b
    return -2 * X.T @ residual, -2 * residual.sum()
    ### END SOLUTION

# %% [markdown]
# $E$ is convex, so every point where its gradient is zero is a minimum. If you add a column of
# ones to $X$ to get $A$, and put $b$ at the end of $w$ to get $\theta$, that condition becomes the
# **normal equations**
#
# $$A^\top A\, \theta = A^\top y.$$
#
# They always have a solution. If one feature is a combination of the others they have many, and
# $A^\top A$ has no inverse. Your function must cope with that, and may return any of the
# solutions: read what `np.linalg.lstsq` and `np.linalg.pinv` do.
#
# *Accuracy: your $E(w, b)$ may exceed the minimum by one part in $10^6$.*

# %%
def fit_least_squares(X, y):
    """The w (p,) and the number b that minimise E, for X (n, p) and y (n,).

    >>> fit_least_squares(np.array([[0.0], [1.0], [2.0]]), np.array([1.0, 3.0, 5.0]))
    (array([2.]), 1.0)
    """
    ### BEGIN SOLUTION
    A = np.column_stack([X, np.ones(len(X))])
    theta = np.linalg.lstsq(A, y, rcond=None)[0]
    return theta[:-1], theta[-1]
    ### END SOLUTION

# %% [markdown]
# A regression can also classify. Fit the labels 0 and 1 as if they were numbers, and answer 1
# wherever the fit is above one half. The fit is then a *discriminant function*, and the line where
# it equals one half is the *decision surface*.

# %% tags=["explore"]
rng = np.random.default_rng(0)
labels = np.repeat([0, 1], 60)
points = rng.normal(size=(120, 2)) + np.outer(labels, [2.2, 1.4])
weights, offset = fit_least_squares(points, labels.astype(float))
error_rate = zero_one_risk(labels, (points @ weights + offset > 0.5).astype(int))

across, up = np.meshgrid(np.linspace(-3, 5, 50), np.linspace(-3, 4.5, 50))
fit = weights[0] * across + weights[1] * up + offset
plt.figure(figsize=(5.5, 4))
plt.contourf(across, up, fit, levels=[-10, 0.5, 10], colors=["C0", "C1"], alpha=0.12)
plt.contour(across, up, fit, levels=[0.5], colors="black")
for label, marker in [(0, "o"), (1, "^")]:
    plt.scatter(*points[labels == label].T, s=16, marker=marker, label=f"class {label}")
plt.title(f"Least squares as a classifier: 0-1 risk {error_rate:.3f}")
plt.xlabel("feature 1")
plt.ylabel("feature 2")
plt.legend()
plt.show()

# %% [markdown]
# ## 3. Fitting a curve
#
# The model has to be linear in $w$, but not in $x$. Replace a number $x$ by the features
# $\phi(x) = (x, x^2, \dots, x^d)$, and the same least squares fits a polynomial of degree $d$.
# Leave out the constant $x^0$, since $b$ already plays that part.

# %%
def polynomial_basis(x, degree):
    """The (n, degree) matrix with the columns x, x**2, ..., x**degree, for x (n,) and degree >= 1.

    >>> polynomial_basis(np.array([2.0, -1.0]), 3)
    array([[ 2.,  4.,  8.],
           [-1.,  1., -1.]])
    """
    ### BEGIN SOLUTION
    return np.column_stack([x**power for power in range(1, degree + 1)])
    ### END SOLUTION

# %% [markdown]
# Here are 16 noisy points from a sine wave, and 1,000 more that are kept aside to measure the
# *test* risk. The noise has variance 0.09, so no predictor can expect a lower test risk than that.

# %%
def noisy_wave(n, seed):
    """n inputs spread over [-1, 1], and sin(pi x) plus noise at each."""
    rng = np.random.default_rng(seed)
    x = -1 + 2 * (np.arange(n) + rng.uniform(size=n)) / n
    return x, np.sin(np.pi * x) + rng.normal(0, 0.3, n)


x_train, y_train = noisy_wave(16, seed=3)
x_test, y_test = noisy_wave(1000, seed=4)
x_grid = np.linspace(-1, 1, 300)


def draw_fit(axes, curve, title):
    """Draw a predictor's values on x_grid over the training points and the true function."""
    axes.plot(x_grid, np.sin(np.pi * x_grid), "--", color="grey", label="truth")
    axes.plot(x_grid, curve, label="fit")
    axes.scatter(x_train, y_train, color="black", s=14, zorder=3, label="training set")
    axes.set(title=title, xlabel="x", ylim=(-2, 2))

# %% tags=["explore"]
degrees = range(1, 14)
fits = {d: fit_least_squares(polynomial_basis(x_train, d), y_train) for d in degrees}


def predict_with_degree(x, d):
    return polynomial_basis(x, d) @ fits[d][0] + fits[d][1]


figure, panels = plt.subplots(1, 4, figsize=(13, 3.2), layout="constrained")
for panel, d in zip(panels, [1, 3, 12], strict=False):
    draw_fit(panel, predict_with_degree(x_grid, d), f"degree {d}")
panels[0].legend()
for name, inputs, targets in [("training", x_train, y_train), ("test", x_test, y_test)]:
    risks = [squared_risk(targets, predict_with_degree(inputs, d)) for d in degrees]
    panels[3].semilogy(degrees, risks, "o-", markersize=4, label=name)
panels[3].axhline(0.09, color="grey", linestyle=":", label="noise")
panels[3].set(xlabel="degree", ylabel="squared risk", title="risk by degree", xticks=degrees[::2])
panels[3].legend()
plt.show()

# %% [markdown]
# **Question 1 (2 points).** Which degrees underfit, and which overfit? Explain why the training
# risk can never rise with the degree, and what follows for choosing the degree.

# %% [markdown] answer="choosing_the_degree" points=2
# Degrees 1 and 2 underfit: they cannot follow the wave, so both risks are high. The high degrees
# overfit: the training risk falls below the noise variance, so the curve is following the noise,
# and the test risk climbs. (1 point)
#
# Every polynomial of degree $d$ is also one of degree $d + 1$, so the minimum over the larger class
# cannot be higher. The training risk would therefore always choose the largest degree. The degree
# has to be chosen on data that the fit has not seen. (1 point)

# %% [markdown]
# ## 4. Putting the features on one scale
#
# We are about to penalise large weights. But the size of a weight depends on the units of its
# feature, so we first **standardise** each column: subtract its mean and divide by its standard
# deviation. Both numbers are part of the model. They are learned on the training set, and the
# *same* numbers are then applied to whatever we predict on.
#
# The divisor in the variance may be $n$ or $n - 1$. A column that is constant in the training set
# has no deviation to divide by: subtract its mean and leave it at that. (In the tests that constant
# is a whole number, so its deviation comes out as exactly 0.)

# %%
def standardise(X, queries):
    """The rows of queries (m, p), standardised with the column statistics of X (n, p): (m, p).

    >>> standardise(np.array([[1.0, 5.0], [3.0, 5.0]]), np.array([[4.0, 7.0]]))  # divisor n
    array([[2., 2.]])
    """
    ### BEGIN SOLUTION
    deviation = X.std(axis=0)
    deviation[deviation == 0] = 1
    return (queries - X.mean(axis=0)) / deviation
    ### END SOLUTION

# %% [markdown]
# ## 5. Ridge regression
#
# The polynomial of degree 12 swings about because it has huge weights that nearly cancel. We can
# keep the rich class and state a preference for small weights:
#
# $$\min_{w, b}\; \sum_{i=1}^n (y_i - w \cdot x_i - b)^2 + \lambda \lVert w \rVert^2.$$
#
# **The offset $b$ is not penalised.** (The lecture notes penalise it. Then adding 100 to every $y$
# would do more than add 100 to every prediction.) Set the gradient to zero as before. It helps to
# solve for $b$ first, and to see what is left when you put that $b$ back in.
#
# *Accuracy: one part in $10^6$ of the objective. You may assume that $\lambda > 0$, but not that
# there are more examples than features.*

# %%
def fit_ridge(X, y, lam):
    """The w (p,) and the number b that minimise the ridge objective, for X (n, p) and y (n,).

    >>> fit_ridge(np.array([[0.0], [1.0], [2.0]]), np.array([1.0, 3.0, 5.0]), 2.0)
    (array([1.]), 2.0)
    """
    ### BEGIN SOLUTION
    x_mean, y_mean = X.mean(axis=0), y.mean()
    centred = X - x_mean
    w = np.linalg.solve(centred.T @ centred + lam * np.eye(X.shape[1]), centred.T @ (y - y_mean))
    return w, y_mean - x_mean @ w
    ### END SOLUTION

# %% [markdown]
# A ridge fit still has $p$ weights, but it does not use them freely. Let $s_1, s_2, \dots$ be the
# singular values of $X$ *after subtracting each column's mean*. Ridge keeps the fraction
# $s_j^2 / (s_j^2 + \lambda)$ of the least-squares fit along the $j$-th direction, so it has
#
# $$\text{df}(\lambda) = \sum_j \frac{s_j^2}{s_j^2 + \lambda}$$
#
# **effective degrees of freedom**. Some books add 1 for the offset, and the tests accept that too.
# Again $\lambda > 0$.

# %%
def effective_degrees_of_freedom(X, lam):
    """df(lam) for X (n, p), as a number.

    >>> effective_degrees_of_freedom(np.array([[0.0], [1.0], [2.0]]), 6.0)
    0.25
    """
    ### BEGIN SOLUTION
    s = np.linalg.svd(X - X.mean(axis=0), compute_uv=False)
    return np.sum(s**2 / (s**2 + lam))
    ### END SOLUTION

# %% tags=["explore"]
def features(x):
    return standardise(polynomial_basis(x_train, 12), polynomial_basis(x, 12))


def predict_with_ridge(x, lam):
    w, b = fit_ridge(features(x_train), y_train, lam)
    return np.ravel(features(x) @ w + b)


figure, panels = plt.subplots(1, 4, figsize=(13, 3.2), layout="constrained")
for panel, lam in zip(panels, [100, 0.1, 1e-9], strict=False):
    df = effective_degrees_of_freedom(features(x_train), lam)
    draw_fit(panel, predict_with_ridge(x_grid, lam), f"degree 12, λ = {lam:g}, df = {df:.1f}")
panels[0].legend()
lams = np.logspace(-9, 3, 60)
dfs = [effective_degrees_of_freedom(features(x_train), lam) for lam in lams]
for name, inputs, targets in [("training", x_train, y_train), ("test", x_test, y_test)]:
    risks = [squared_risk(targets, predict_with_ridge(inputs, lam)) for lam in lams]
    panels[3].semilogy(dfs, risks, label=name)
panels[3].axhline(0.09, color="grey", linestyle=":", label="noise")
panels[3].set(xlabel="effective degrees of freedom", ylabel="squared risk", title="risk as λ falls")
panels[3].legend()
plt.show()

# %% [markdown]
# **Question 2 (2 points).** Compare the last panel with the plot of risk by degree. In what sense
# is a polynomial of degree 12 with a well-chosen $\lambda$ a *simple* model? With 1,600 training
# points in place of 16, would you expect the best df to be higher or lower, and why?

# %% [markdown] answer="effective_complexity" points=2
# The two plots have the same shape, with df in the place of the degree. The model has 12 weights,
# but the penalty lets it use only about 5 or 6 directions, and it generalises like a polynomial of
# about that degree. What matters is the effective complexity, not the count of parameters. (1 point)
#
# Higher. With more data each direction is estimated with less variance, so more of them are worth
# keeping for the bias that they remove. (1 point)

# %% [markdown]
# ## 6. The lasso
#
# Ridge makes weights small, but never zero. The lasso changes the penalty, and gets weights that
# are exactly zero:
#
# $$\min_{w, b}\; \sum_{i=1}^n (y_i - w \cdot x_i - b)^2 + \lambda \sum_{j=1}^p \lvert w_j \rvert.$$
#
# There is no formula for the answer, but there is one for a single unknown. For $t \ge 0$, let
#
# $$S(z, t) = \arg\min_v\; \tfrac12 (v - z)^2 + t \lvert v \rvert.$$
#
# Work it out by trying $v > 0$, $v < 0$ and $v = 0$ in turn. It is called *soft thresholding*.

# %%
def soft_threshold(z, t):
    """S(z, t) for each entry of the array z (m,), and a number t >= 0: (m,).

    >>> soft_threshold(np.array([3.0, 0.5, -4.0]), 1.0)
    array([ 2.,  0., -3.])
    """
    ### BEGIN SOLUTION
    return np.sign(z) * np.maximum(np.abs(z) - t, 0)
    ### END SOLUTION

# %% [markdown]
# **Coordinate descent** minimises over one weight at a time. Centre $X$ and $y$, which takes care
# of $b$ just as it does for ridge. Write $X_j$ for column $j$, and $r = y - \sum_{k \ne j} w_k X_k$
# for what the other features leave unexplained. As a function of $w_j$ alone, the objective is
#
# $$\lVert X_j \rVert^2 w_j^2 - 2\,(X_j \cdot r)\, w_j + \lambda \lvert w_j \rvert + \text{constant}.$$
#
# Bring this into the form that $S$ minimises, and mind the factors of 2. Then sweep over
# $j = 1, \dots, p$ again and again, until no weight moves by more than about $10^{-8}$.
#
# *Accuracy: one part in $10^4$ of the objective, by this or any other method. The features may be
# correlated, and may outnumber the examples. None is constant, and $\lambda > 0$.*

# %%
def fit_lasso(X, y, lam):
    """The w (p,) and the number b that minimise the lasso objective, for X (n, p) and y (n,).

    >>> fit_lasso(np.array([[0.0], [1.0], [2.0]]), np.array([1.0, 3.0, 5.0]), 2.0)
    (array([1.5]), 1.5)
    """
    ### BEGIN SOLUTION
    x_mean, y_mean = X.mean(axis=0), y.mean()
    X, y = X - x_mean, y - y_mean
    w = np.zeros(X.shape[1])
    for _ in range(10_000):
        previous = w.copy()
        for j in range(len(w)):
            r = y - X @ w + w[j] * X[:, j]
            w[j] = soft_threshold(X[:, j] @ r, lam / 2) / (X[:, j] @ X[:, j])
        if np.max(np.abs(w - previous)) < 1e-8:
            break
    return w, y_mean - x_mean @ w
    ### END SOLUTION

# %% [markdown]
# In the data below, only 3 of the 12 features have any effect on $y$. The **regularisation path**
# shows every weight as $\lambda$ grows.

# %% tags=["explore"]
rng = np.random.default_rng(1)
raw = rng.normal(size=(50, 12)) + 0.5 * rng.normal(size=(50, 1))
inputs = standardise(raw, raw)
targets = inputs[:, :3] @ [3.0, -2.0, 1.5] + rng.normal(0, 1.5, 50)

figure, panels = plt.subplots(1, 2, figsize=(11, 3.6), sharey=True, layout="constrained")
lams = np.logspace(0, 3.5, 50)
for panel, name, fit_model in zip(panels, ["ridge", "lasso"], [fit_ridge, fit_lasso], strict=True):
    path = np.array([np.ravel(fit_model(inputs, targets, lam)[0]) for lam in lams])
    panel.semilogx(lams, path[:, :3], label=["true weight 3", "true weight -2", "true weight 1.5"])
    panel.semilogx(lams, path[:, 3:], color="grey", linewidth=0.8)
    panel.set(title=name, xlabel="λ")
panels[0].set(ylabel="weight")
panels[0].legend()
plt.show()

# %% [markdown]
# **Question 3 (2 points).** Roughly for which $\lambda$ does the lasso keep just the three features
# that matter, and what is wrong with their weights there? Use the one-dimensional problem to
# explain why the lasso gives exact zeros and ridge does not.

# %% [markdown] answer="why_sparse" points=2
# For $\lambda$ from about 50 to about 100, the grey weights are all zero and the three others
# are not. Those three are too small there: the penalty shrinks the useful weights too. (1 point)
#
# The slope of $\lambda |w_j|$ stays $\lambda$ however near $w_j$ is to 0, so 0 is optimal whenever
# $|X_j \cdot r| \le \lambda / 2$. The slope of $\lambda w_j^2$ vanishes at 0, so any correlation with
# the residual, however slight, moves the ridge weight away from 0. (1 point)
