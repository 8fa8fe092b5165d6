# %% [markdown]
# # Logistic regression
#
# A Bayes classifier models every class's density, only to get the posteriors $P(k \mid x)$ from
# them. When the classes are Gaussians of one shape, all that work ends in log-odds that are linear
# in $x$. Logistic regression starts there: it supposes linear log-odds, and learns them directly. In
# this assignment you will derive it, train it with Newton's method, test whether its probabilities
# can be believed, watch it break on data that are too easy, and extend it to many classes.
#
# **How to work.** Replace each `raise NotImplementedError()` with your code, and run the cell under
# it to test your answer. Running `pytest` in this folder runs the same tests on the saved notebook.
# For your grade they are run again on other numbers, with hidden tests, which a test cell lists
# once it passes. You may add cells with helper functions. If you define a function twice, the last
# definition counts.
#
# **What you may use.** numpy, scipy, pandas, matplotlib, the standard library and your own earlier
# answers. An answer that calls another package, such as scikit-learn, earns nothing. Two exercises
# also ban the library's version of themselves: **`sigmoid` may not call `scipy.special.expit`, and
# `softmax` may not call `scipy.special.softmax` or `scipy.special.log_softmax`**, directly or
# through another function. An answer that does earns nothing. The other exercises may call all
# three. One call may take 2 seconds of CPU time, or 10 where it needs a solver or brute force.
#
# **Conventions.** `X` has shape `(n, p)`, with one example in each row. The labels `y` have shape
# `(n,)` and are the integers 0 and 1, or $0, \dots, K - 1$ in section 4. The *scores* are `X @ w + b`.
# A training objective is a sum over the examples, not a mean, and logarithms are natural. Unless an
# exercise says otherwise, answers must be right to $10^{-8}$ (relative to their size, if that is
# above 1), which a direct formula gives you. A warning about overflow costs nothing if the answer
# is right.

# %%
import matplotlib.pyplot as plt
import numpy as np

# %% [markdown]
# ## 1. From a score to a probability
#
# A score $s = w \cdot x + b$ can be any number. Read it as the log-odds $\ln (q / (1 - q))$ of class 1
# and solve for $q = P(1 \mid x)$, and you get the **sigmoid** function:
#
# $$q = \sigma(s) = \frac{1}{1 + e^{-s}}.$$
#
# Two facts will be useful, so check them: $1 - \sigma(s) = \sigma(-s)$, and
# $\sigma'(s) = \sigma(s) (1 - \sigma(s))$.
#
# *Do not call `scipy.special.expit` here, or anything that calls it, such as
# `scipy.stats.logistic`. One test has scores near $+1000$ and $-1000$, where the answer must be 1
# or 0, and not NaN.*

# %%
def sigmoid(z):
    """The sigmoid of each entry of the array z, which may have any shape: the same shape.

    >>> sigmoid(np.array([0.0, np.log(3), -1000.0])).round(3)
    array([0.5 , 0.75, 0.  ])
    """
    ### BEGIN SOLUTION
    return np.exp(np.minimum(z, 0)) / (1 + np.exp(-np.abs(z)))
    ### END SOLUTION

# %% [markdown]
# ## 2. The loss and its derivatives
#
# We want the $w$ and $b$ under which the training labels are most probable. The lecture notes
# *maximise* the conditional log-likelihood. We *minimise* its negative, which is the same thing.
# With $q_i = \sigma(w \cdot x_i + b)$, the **negative log-likelihood** is
#
# $$L(w, b) = -\sum_{i=1}^n \left[ y_i \ln q_i + (1 - y_i) \ln (1 - q_i) \right].$$
#
# As written it takes $\ln 0$ once some $q_i$ rounds to 0 or 1. Here is an equal form that does
# not. You may call it in your answers.

# %%
def negative_log_likelihood(X, y, w, b):
    """L(w, b), for X (n, p), y (n,), w (p,) and a number b."""
    scores = X @ w + b
    return np.sum(np.logaddexp(0, scores) - y * scores)

# %% tags=["explore"]
s = np.linspace(-6, 6, 241)
figure, panels = plt.subplots(1, 2, figsize=(10, 3.3), layout="constrained")
for slope in [0.5, 1, 4]:
    panels[0].plot(s, sigmoid(slope * s), label=f"w = {slope}")
panels[0].set(xlabel="x", ylabel="P(1 | x)", title="a larger weight is a surer model")
panels[1].plot(s, -np.log(sigmoid(s)), label="negative log-likelihood")
panels[1].plot(s, s < 0, color="grey", label="0-1 loss")
panels[1].set(xlabel="score", ylabel="loss", title="the loss of one example of class 1")
for panel in panels:
    panel.legend()
plt.show()

# %% [markdown]
# Unlike the 0-1 loss, this one has a slope to follow everywhere. Differentiate one example's term
# with respect to its score: nearly everything cancels. Then use the chain rule to reach $w$ and $b$.
#
# *One test has scores in the hundreds, where $q_i$ rounds to 0 or 1. The simplified formula copes.*

# %%
def logistic_gradient(X, y, w, b):
    """The gradient of L at w (p,) and b, for X (n, p) and y (n,).

    Returns (gradient in w, of shape (p,); derivative in b, a number).

    >>> logistic_gradient(np.array([[1.0], [2.0], [4.0]]), np.array([0, 1, 1]), np.array([0.0]), 0.0)
    (array([-2.5]), -0.5)
    """
    ### BEGIN SOLUTION
    errors = sigmoid(X @ w + b) - y
    return X.T @ errors, float(errors.sum())
    ### END SOLUTION

# %% [markdown]
# Put $b$ at the **end** of $w$ to get $\theta = (w_1, \dots, w_p, b)$, and a 1 at the end of each
# $x_i$ to get $a_i$, so that the score is $\theta \cdot a_i$. Differentiate once more to get the
# **Hessian**, $H_{jk} = \partial^2 L / \partial \theta_j \partial \theta_k$. The labels drop out, and you
# should find a sum of the matrices $a_i a_i^\top$, each with a positive factor. So $L$ is convex, and
# there is no false minimum to get stuck in.

# %%
def logistic_hessian(X, w, b):
    """The Hessian (p + 1, p + 1) of L at w (p,) and b, for X (n, p). The last row and column are b's.

    >>> logistic_hessian(np.array([[1.0], [3.0]]), np.array([0.0]), 0.0)
    array([[2.5, 1. ],
           [1. , 0.5]])
    """
    ### BEGIN SOLUTION
    A = np.column_stack([X, np.ones(len(X))])
    q = sigmoid(X @ w + b)
    return A.T @ (A * (q * (1 - q))[:, None])
    ### END SOLUTION

# %% [markdown]
# ## 3. Training
#
# As in ridge regression, we add a preference for small weights:
#
# $$J(w, b) = L(w, b) + \lambda \lVert w \rVert^2.$$
#
# **The offset $b$ is not penalised.** (The lecture notes penalise all of $\theta$. Then the fit would
# depend on where the origin of the features happens to be.)
#
# No formula gives the minimum. **Newton's method** replaces $J$ by the quadratic that has the same
# gradient $g$ and Hessian $H$ at the current point, and jumps to the minimum of that:
#
# $$\theta \leftarrow \theta - H^{-1} g.$$
#
# Here $g$ and $H$ are those of $J$, so add the penalty's part to each. Start from $\theta = 0$, and
# stop when no entry moves by more than about $10^{-8}$, which takes ten steps or so. (In general a
# step that raises $J$ should be halved until it does not. On the tests' data, full steps will do.)
#
# *Accuracy: your $J$ may exceed the minimum by one part in $10^4$, by this or any other method,
# `scipy.optimize.minimize` included. Plain gradient descent may need thousands of steps for that.
# Both classes occur, and $\lambda > 0$. The classes may be separable, the features may outnumber the
# examples, and a feature may be 0 in every example.*

# %%
def fit_logistic(X, y, lam):
    """The w (p,) and the number b that minimise J, for X (n, p) and y (n,).

    >>> w, b = fit_logistic(np.array([[0.0], [1.0], [2.0], [3.0]]), np.array([0, 1, 0, 1]), 0.5)
    >>> np.append(w, b).round(2)
    array([ 0.45, -0.68])
    """
    ### BEGIN SOLUTION
    p = X.shape[1]
    penalty = np.diag([2 * lam] * p + [0])
    theta = np.zeros(p + 1)
    for _ in range(100):
        w, b = theta[:p], theta[p]
        gradient = np.append(*logistic_gradient(X, y, w, b)) + penalty @ theta
        step = np.linalg.solve(logistic_hessian(X, w, b) + penalty, gradient)
        theta = theta - step
        if np.abs(step).max() < 1e-8:
            break
    return theta[:p], theta[p]
    ### END SOLUTION

# %% [markdown]
# Can the probabilities be believed? Of the new examples that get $q \approx 0.7$, about 70% should be
# of class 1. A model with that property is **calibrated**. We try it on two problems: one whose
# log-odds really are linear, and one whose class 0 lies on *both* sides of class 1.

# %%
def clouds(n, centres, labels, seed):
    """n points from equally likely round clouds at these centres, and their clouds' labels."""
    rng = np.random.default_rng(seed)
    which = rng.integers(len(centres), size=n)
    return np.array(centres)[which] + rng.normal(size=(n, 2)), np.array(labels)[which]


def grid_around(X, steps=150):
    """A grid over the points X: its two coordinates (steps, steps), and its points (steps**2, 2)."""
    across, up = np.meshgrid(*np.linspace(X.min(axis=0) - 0.5, X.max(axis=0) + 0.5, steps).T)
    return across, up, np.column_stack([across.ravel(), up.ravel()])


def draw_points(axes, X, y, title):
    for label in np.unique(y):
        axes.scatter(*X[y == label].T, s=12, marker="o^sD"[label], color=f"C{label}", label=f"class {label}")
    axes.set(title=title, xlabel="feature 1", ylabel="feature 2")


def draw_probability(axes, X, y, probability, title):
    """Draw the contours of probability(points), which is P(1 | x), under the examples."""
    across, up, points = grid_around(X)
    q = np.reshape(probability(points), across.shape)
    shades = plt.matplotlib.colors.LinearSegmentedColormap.from_list("classes", ["C0", "white", "C1"])
    axes.imshow(q, cmap=shades, vmin=0, vmax=1, alpha=0.3, origin="lower", aspect="auto",
                extent=(across.min(), across.max(), up.min(), up.max()))
    axes.clabel(axes.contour(across, up, q, levels=[0.1, 0.5, 0.9], colors="black", linewidths=0.8))
    draw_points(axes, X, y, title)

# %% tags=["explore"]
problems = {
    "two clouds": ([[0, 0], [2, 1.2]], [0, 1]),
    "class 0 on both sides": ([[-4, -1], [-4, -1], [-4, -1], [0, 0], [0, 0], [0, 0], [4, 1]], [0, 0, 0, 1, 1, 1, 0]),
}
figure, panels = plt.subplots(1, 3, figsize=(14, 3.8), layout="constrained")
panels[2].plot([0, 1], [0, 1], ":", color="grey", label="calibrated")
for panel, name, colour in zip(panels, problems, ["C2", "C3"], strict=False):
    X, y = clouds(300, *problems[name], seed=4)
    w, b = fit_logistic(X, y, 0.1)
    draw_probability(panel, X, y, lambda points, w=w, b=b: sigmoid(points @ w + b), name)

    X_new, y_new = clouds(10_000, *problems[name], seed=1)
    q = sigmoid(X_new @ w + b)
    groups = np.array_split(np.argsort(q), 20)
    panels[2].plot([q[g].mean() for g in groups], [y_new[g].mean() for g in groups], "o-", markersize=4, color=colour, label=name)
panels[0].legend(loc="upper left")
panels[2].set(xlabel="predicted P(1 | x)", ylabel="share of class 1", title="on 10,000 new examples")
panels[2].legend(loc="upper left", bbox_to_anchor=(1, 1))
plt.show()

# %% [markdown]
# **Question 1 (2 points).** Suppose that missing an example of class 1 costs 9, and a false alarm
# costs 1. Which contour in the first panel is the best decision surface, and must you train again?
# Why would the same reasoning fail on the second problem, and how could you repair the model there?

# %% [markdown] answer="probabilities_and_decisions" points=2
# Answering 0 has the expected cost $9q$ and answering 1 has $1 - q$, so answer 1 where $q > 0.1$: the
# 0.1 contour. There is no need to train again. Training is inference, which estimates $P(1 \mid x)$,
# and the costs enter only in the decision that follows. (1 point)
#
# That argument needs $q$ to be the true probability, and on the second problem the model is far from
# calibrated: where it is surest of class 1 there is almost none. A linear score can only rise in one
# direction, while the truth rises and falls again. More data will not help, but richer features
# will, such as the squares and the product of the two features. (1 point)

# %% [markdown]
# It seems that data which a line separates perfectly should be the easiest of all. Here is what
# happens to them as the penalty is taken away.

# %% tags=["explore"]
separable = clouds(40, [[0, 0], [4.5, 2.5]], [0, 1], seed=5)
overlapping = clouds(40, [[0, 0], [2, 1.2]], [0, 1], seed=5)

figure, panels = plt.subplots(1, 3, figsize=(13, 3.8), layout="constrained")
for panel, lam in zip(panels, [2, 1e-5], strict=False):
    w, b = fit_logistic(*separable, lam)
    draw_probability(panel, *separable, lambda points, w=w, b=b: sigmoid(points @ w + b), f"separable, λ = {lam:g}")
panels[0].legend(loc="lower right")
lams = np.logspace(1, -5, 19)
for name, data, colour in [("separable", separable, "C3"), ("overlapping", overlapping, "C2")]:
    lengths = [np.linalg.norm(fit_logistic(*data, lam)[0]) for lam in lams]
    panels[2].semilogx(lams, lengths, "o-", markersize=4, color=colour, label=name)
panels[2].invert_xaxis()
panels[2].set(xlabel="λ, falling", ylabel="length of w", title="weights as the penalty fades")
panels[2].legend()
plt.show()

# %% [markdown]
# **Question 2 (2 points).** Show that $L$ has no minimum on separable data, and say why the weights
# settle when the classes overlap. A Bayesian would say that minimising $J$ finds the most probable
# $w$ under a prior. Which prior is that, and what does it protect you from here?

# %% [markdown] answer="diverging_weights" points=2
# If $(w, b)$ puts every example on its right side, then $(cw, cb)$ has the same boundary, and every
# term of $L$ falls as $c$ grows. So $L$ tends to 0, which it never reaches, and the weights diverge.
# With overlap, every line has an example on its wrong side, whose loss grows like $c$. (1 point)
#
# $e^{-J}$ is the likelihood times $e^{-\lambda \lVert w \rVert^2}$, so the prior makes each weight
# Gaussian with mean 0 and variance $1 / (2\lambda)$, and is flat in $b$. Maximum likelihood alone tends
# to a step from 0 to 1, claiming certainty from 40 examples even in the gap, where there are none.
# The prior keeps $w$ finite and the probabilities there moderate. (1 point)

# %% [markdown]
# ## 4. More than two classes
#
# Give each class a score of its own. The scores of all the examples are then the $(n, K)$ matrix
# `X @ W + b`, where `W` has shape `(p, K)` and `b` has shape `(K,)`. (The lecture notes write $Wx + b$,
# so their $W$ is the transpose of ours.) **Softmax** turns each row $s$ into probabilities:
#
# $$\text{softmax}(s)_k = \frac{e^{s_k}}{\sum_j e^{s_j}}.$$
#
# Taken literally, this gives $\infty / \infty$ for scores near $+1000$ and $0 / 0$ for scores near
# $-1000$. What can you do to a whole row without changing its softmax?
#
# *Do not call `scipy.special.softmax` or `scipy.special.log_softmax` here. One test has rows of both
# those kinds in one array, and a row that holds both extremes.*

# %%
def softmax(scores):
    """The softmax of each row of scores (m, K): (m, K).

    >>> softmax(np.array([[0.0, np.log(3)], [1000.0, 1000.0]]))
    array([[0.25, 0.75],
           [0.5 , 0.5 ]])
    """
    ### BEGIN SOLUTION
    exponentials = np.exp(scores - np.max(scores, axis=1, keepdims=True))
    return exponentials / np.sum(exponentials, axis=1, keepdims=True)
    ### END SOLUTION

# %% [markdown]
# With $Q$ the softmax of the scores $S$, the negative log-likelihood is
#
# $$L(W, b) = -\sum_{i=1}^n \ln Q_{i, y_i} = \sum_{i=1}^n \left[ \ln \sum_k e^{S_{ik}} - S_{i, y_i} \right].$$
#
# Again differentiate with respect to one score $S_{ik}$ first. The result looks just like that for
# two classes, once you write each label as a row of zeros with a single 1.
#
# *Take $K$ from the shape of `W`: in one test, a class has no example in `y`.*

# %%
def multinomial_gradient(X, y, W, b):
    """The gradient of L at W (p, K) and b (K,), for X (n, p) and y (n,).

    Returns (gradient in W, of shape (p, K); gradient in b, of shape (K,)).

    >>> multinomial_gradient(np.array([[2.0]]), np.array([1]), np.zeros((1, 4)), np.zeros(4))
    (array([[ 0.5, -1.5,  0.5,  0.5]]), array([ 0.25, -0.75,  0.25,  0.25]))
    """
    ### BEGIN SOLUTION
    errors = softmax(X @ W + b) - np.eye(W.shape[1])[y]
    return X.T @ errors, errors.sum(axis=0)
    ### END SOLUTION

# %% [markdown]
# Now minimise $J(W, b) = L(W, b) + \lambda \sum_{j, k} W_{jk}^2$, in which $b$ is again free.
#
# This time leave the search to `scipy.optimize.minimize`. It works on one flat vector, so pack `W`
# and `b` into one, and unpack them inside your objective. Pass your gradient as `jac`, packed in the
# same order. The search may try huge scores, so compute $L$ from its second form, with
# `scipy.special.logsumexp`. Several answers reach the minimum, and any of them is right.
#
# *Accuracy: one part in $10^4$ of $J$, by this or any other method. Every class from 0 to $K - 1$
# occurs in `y`, $K$ may be 2, $\lambda > 0$, and the classes may be separable.*

# %%
def fit_multinomial(X, y, lam):
    """The W (p, K) and b (K,) that minimise J, for X (n, p) and y (n,).

    >>> W, b = fit_multinomial(np.array([[0.0], [1.0], [2.0]]), np.array([0, 1, 2]), 0.5)
    >>> softmax(np.array([[0.0]]) @ W + b).round(2)
    array([[0.53, 0.32, 0.15]])
    """
    ### BEGIN SOLUTION
    from scipy.optimize import minimize

    n, p = X.shape
    K = y.max() + 1

    def unpack(theta):
        return theta[: p * K].reshape(p, K), theta[p * K :]

    def objective_and_gradient(theta):
        W, b = unpack(theta)
        scores = X @ W + b
        loss = np.sum(np.logaddexp.reduce(scores, axis=1) - scores[np.arange(n), y])
        in_W, in_b = multinomial_gradient(X, y, W, b)
        return loss + lam * np.sum(W**2), np.append(in_W + 2 * lam * W, in_b)

    return unpack(minimize(objective_and_gradient, np.zeros(p * K + K), jac=True).x)
    ### END SOLUTION

# %% tags=["explore"]
X, y = clouds(240, [[-3, 0], [0, 3], [3, 0.5], [0, -1.5]], [0, 1, 2, 3], seed=2)
W, b = fit_multinomial(X, y, 0.5)
across, up, points = grid_around(X)
Q = softmax(points @ W + b).reshape(*across.shape, 4)

figure, panels = plt.subplots(1, 2, figsize=(11, 4.2), layout="constrained")
for k in range(4):
    lead = Q[:, :, k] - np.delete(Q, k, axis=2).max(axis=2)
    panels[0].contourf(across, up, lead, levels=[0, 1], colors=f"C{k}", alpha=0.2)
    panels[1].clabel(panels[1].contour(across, up, Q[:, :, k], levels=[0.5, 0.9], colors=f"C{k}"))
draw_points(panels[0], X, y, "the most probable class")
draw_points(panels[1], X, y, "contours of each class's probability")
panels[0].legend(loc="upper left")
plt.show()
print("The sum of each row of W:", W.sum(axis=1).round(3) + 0)

# %% [markdown]
# **Question 3 (2 points).** Why are the borders on the left straight, although the contours on the
# right bend? Why do many $(W, b)$ give the same probabilities, and why does each row of your `W` sum
# to 0 although you never asked for that?

# %% [markdown] answer="softmax_geometry" points=2
# Classes $j$ and $k$ are equally probable where their scores are equal, since the denominator is
# common to both, and that is a linear equation in $x$. A single probability also depends on all the
# other scores through that denominator, so its contours bend where another rival takes over. (1 point)
#
# Adding one vector to every column of $W$, or one number to all of $b$, shifts each example's scores
# alike, which softmax ignores. So $L$ cannot choose among these, and the penalty does: the shift that
# makes a row's sum of squares least is the one that makes its mean 0. Nothing fixes the shift of
# $b$. (1 point)
