# %% [markdown]
# # Bayes classifiers
#
# A classifier that only names a class cannot tell you how sure it is. In this assignment you will
# split the job in two. **Inference** learns how probable each class is, and **decision** turns
# those probabilities into an action. You will then change the costs without training again, let
# the classifier refuse the hard cases, and at last find the classes with no labels at all.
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
# **Conventions.** `X` has shape `(n, p)` and `queries` has shape `(m, p)`, with one example in each
# row. There may be a single feature, and then `p` is 1. The labels `y` are the integers
# $0, \dots, K - 1$, in any order. A table of probabilities has a row for each example and a column
# for each class. Logarithms are natural. Unless an exercise says otherwise, answers must be right
# to $10^{-8}$ (relative to their size, if that is above 1), which a direct formula gives you. So
# add no small constant "for safety" to a covariance, a divisor or the argument of a logarithm.

# %%
import matplotlib.pyplot as plt
import numpy as np

# %% [markdown]
# ## 1. Bayes' theorem
#
# Before you see $x$, class $k$ has the **prior** probability $\pi_k$. The **likelihood**
# $p(x \mid k)$ says how typical $x$ is of that class. The **posterior** combines the two:
#
# $$P(k \mid x) = \frac{\pi_k \, p(x \mid k)}{\sum_j \pi_j \, p(x \mid j)}.$$
#
# A likelihood may be a density, so it can be above 1, and the likelihoods of the classes need not
# sum to 1. Some may be 0, but the denominator never is.

# %%
def bayes_theorem(priors, likelihoods):
    """The posteriors (m, K), for priors (K,) and likelihoods (m, K) that hold p(x_i | k).

    >>> bayes_theorem(np.array([0.8, 0.2]), np.array([[0.5, 2.0], [1.0, 0.0]]))
    array([[0.5, 0.5],
           [1. , 0. ]])
    """
    ### BEGIN SOLUTION
    joint = priors * likelihoods
    return joint / joint.sum(axis=1, keepdims=True)
    ### END SOLUTION

# %% [markdown]
# A test is positive for 90% of the ill and for 5% of the healthy. You test positive. Guess how
# likely you are to be ill, and then run the cell.

# %% tags=["explore"]
for share_ill in [0.5, 0.1, 0.01, 0.001]:
    after = bayes_theorem(np.array([1 - share_ill, share_ill]), np.array([[0.05, 0.9]]))
    print(f"If {share_ill:5.1%} of those tested are ill, P(ill | positive) = {after[0, 1]:5.1%}")

# %% [markdown]
# ## 2. Inference: a Gaussian for each class
#
# In practice nobody gives us the priors or the likelihoods. We suppose that each class is a
# Gaussian cloud, and choose the parameters that make the training set most likely. If class $k$
# has $n_k$ examples, they are
#
# $$\pi_k = \frac{n_k}{n}, \qquad \mu_k = \frac{1}{n_k} \sum_{i:\, y_i = k} x_i, \qquad \Sigma_k = \frac{1}{n_k} \sum_{i:\, y_i = k} (x_i - \mu_k)(x_i - \mu_k)^\top.$$
#
# The divisor in $\Sigma_k$ may also be $n_k - 1$. Every class has more than $p$ examples.

# %%
def fit_class_gaussians(X, y):
    """The priors (K,), means (K, p) and covariances (K, p, p), for X (n, p) and y (n,).

    >>> X = np.array([[0.0], [2.0], [3.0], [7.0]])
    >>> [part.tolist() for part in fit_class_gaussians(X, np.array([0, 0, 1, 1]))]  # divisor n_k
    [[0.5, 0.5], [[1.0], [5.0]], [[[1.0]], [[4.0]]]]
    """
    ### BEGIN SOLUTION
    priors, means, covariances = [], [], []
    for k in range(y.max() + 1):
        rows = X[y == k]
        centred = rows - rows.mean(axis=0)
        priors.append(len(rows) / len(X))
        means.append(rows.mean(axis=0))
        covariances.append(centred.T @ centred / len(rows))
    return np.array(priors), np.array(means), np.array(covariances)
    ### END SOLUTION

# %% [markdown]
# Each covariance has $p(p + 1)/2$ free entries, which is a lot to learn from a small class. A
# simpler model gives all the classes one shape, and lets only their centres differ. Its estimate
# measures every example from the mean *of its own class*:
#
# $$\Sigma = \frac1n \sum_{i=1}^n (x_i - \mu_{y_i})(x_i - \mu_{y_i})^\top.$$
#
# The divisor may also be $n - 1$ or $n - K$.

# %%
def shared_covariance(X, y):
    """The one covariance (p, p) of all the classes, for X (n, p) and y (n,).

    >>> shared_covariance(np.array([[0.0], [2.0], [3.0], [7.0]]), np.array([0, 0, 1, 1]))  # divisor n
    array([[2.5]])
    """
    ### BEGIN SOLUTION
    means = fit_class_gaussians(X, y)[1]
    centred = X - means[y]
    return centred.T @ centred / len(X)
    ### END SOLUTION

# %% [markdown]
# The Gaussian density falls so fast that 40 standard deviations from the mean it rounds to 0, and
# Bayes' theorem would give $0/0$. So we work with the logarithm of its numerator, the
# **discriminant function** of class $k$:
#
# $$g_k(x) = \ln \left( \pi_k \, p(x \mid k) \right) = \ln \pi_k - \tfrac12 (x - \mu_k)^\top \Sigma_k^{-1} (x - \mu_k) - \tfrac12 \ln \det \Sigma_k - \tfrac{p}{2} \ln (2\pi).$$
#
# Keep the last term too: section 4 needs it. From here on, every prior is above 0 and every
# covariance is positive definite. `np.linalg.solve` and `np.linalg.slogdet` will help.
#
# *One test has queries so far away that their densities round to 0.*

# %%
def gaussian_discriminants(queries, priors, means, covariances):
    """g_k at each query: (m, K), for queries (m, p), priors (K,), means (K, p), covariances (K, p, p).

    >>> priors, means, covariances = np.array([0.5, 0.5]), np.array([[0.0], [2.0]]), np.ones((2, 1, 1))
    >>> gaussian_discriminants(np.array([[0.0]]), priors, means, covariances).round(3)
    array([[-1.612, -3.612]])
    """
    ### BEGIN SOLUTION
    columns = []
    for prior, mean, covariance in zip(priors, means, covariances, strict=True):
        offsets = queries - mean
        distances = np.sum(offsets * np.linalg.solve(covariance, offsets.T).T, axis=1)
        log_volume = np.linalg.slogdet(covariance)[1] + len(mean) * np.log(2 * np.pi)
        columns.append(np.log(prior) - (distances + log_volume) / 2)
    return np.column_stack(columns)
    ### END SOLUTION

# %% [markdown]
# Now go back from the discriminants to the posteriors. If $g(x) = (-5000, -5001)$, both
# exponentials round to 0, and yet the first class is just $e$ times as probable as the second.
# Ask yourself what you can do to all the $g_k(x)$ of one query without changing its posteriors.
#
# *Accuracy: $10^{-7}$. One test mixes ordinary queries with such distant ones.*

# %%
def gaussian_posteriors(queries, priors, means, covariances):
    """P(k | x) at each query: (m, K). The arguments are those of gaussian_discriminants.

    >>> priors, means, covariances = np.array([0.5, 0.5]), np.array([[0.0], [2.0]]), np.ones((2, 1, 1))
    >>> gaussian_posteriors(np.array([[0.0], [1.0]]), priors, means, covariances).round(3)
    array([[0.881, 0.119],
           [0.5  , 0.5  ]])
    """
    ### BEGIN SOLUTION
    g = gaussian_discriminants(queries, priors, means, covariances)
    relative = np.exp(g - g.max(axis=1, keepdims=True))
    return relative / relative.sum(axis=1, keepdims=True)
    ### END SOLUTION

# %% [markdown]
# The **decision surface** between two classes is where their discriminants are equal, which in
# general is a quadratic equation in $x$. Write out $g_1(x) - g_0(x)$ for $\Sigma_0 = \Sigma_1 = \Sigma$
# and see what cancels. You should be left with
#
# $$\ln \frac{P(1 \mid x)}{P(0 \mid x)} = w \cdot x + b,$$
#
# so that the surface is a hyperplane. Find $w$ and $b$.

# %%
def linear_boundary(priors, means, covariance):
    """The w (p,) and the number b of the log-odds, for priors (2,), means (2, p), covariance (p, p).

    >>> linear_boundary(np.array([0.5, 0.5]), np.array([[0.0], [2.0]]), np.array([[4.0]]))
    (array([0.5]), -0.5)
    """
    ### BEGIN SOLUTION
    w = np.linalg.solve(covariance, means[1] - means[0])
    return w, float(np.log(priors[1] / priors[0]) - w @ (means[0] + means[1]) / 2)
    ### END SOLUTION

# %% [markdown]
# Here are three overlapping classes: 300 examples to train on, and 4,000 to test on.

# %%
def three_clouds(n, seed):
    """n points in the plane, and their labels."""
    rng = np.random.default_rng(seed)
    labels = rng.choice(3, n, p=[0.45, 0.35, 0.2])
    centres = np.array([[-1.6, 0.0], [1.8, 0.8], [0.2, -0.9]])
    shapes = np.array([[[1.0, 0.0], [0.9, 1.1]], [[1.2, 0.0], [-0.8, 0.8]], [[0.6, 0.0], [0.0, 0.4]]])
    return centres[labels] + np.einsum("ijk,ik->ij", shapes[labels], rng.normal(size=(n, 2))), labels


X_train, y_train = three_clouds(300, seed=1)
X_test, y_test = three_clouds(4000, seed=2)
unit_costs = 1 - np.eye(3)


def plane_grid(steps=250):
    """The (steps * steps, 2) points of a grid over the data."""
    return np.dstack(np.meshgrid(np.linspace(-5, 5.5, steps), np.linspace(-4, 4.5, steps))).reshape(-1, 2)


def draw_regions(axes, decisions, title):
    """Colour plane_grid() by its decisions, with -1 in grey, under the training set."""
    palette = plt.matplotlib.colors.to_rgba_array(["C0", "C1", "C2", "black"], alpha=0.22)
    picture = palette[np.asarray(decisions, dtype=int)].reshape(250, 250, 4)
    axes.imshow(picture, origin="lower", extent=(-5, 5.5, -4, 4.5))
    for label, marker in enumerate("o^s"):
        axes.scatter(*X_train[y_train == label].T, s=9, marker=marker, label=f"class {label}")
    axes.set(title=title, xlabel="feature 1", ylabel="feature 2", xlim=(-5, 5.5), ylim=(-4, 4.5))

# %% tags=["explore"]
priors, means, own = fit_class_gaussians(X_train, y_train)
shared = np.array([shared_covariance(X_train, y_train)] * 3)
grid = plane_grid()

figure, panels = plt.subplots(1, 2, figsize=(10, 4.2), layout="constrained")
for panel, name, shapes in zip(panels, ["own covariances", "shared covariance"], [own, shared], strict=True):
    guesses = gaussian_posteriors(X_test, priors, means, shapes).argmax(axis=1)
    title = f"{name}: test error {unit_costs[guesses, y_test].mean():.1%}"
    draw_regions(panel, gaussian_posteriors(grid, priors, means, shapes).argmax(axis=1), title)
w, b = linear_boundary(priors[:2] / priors[:2].sum(), means[:2], shared[0])
heights = np.array([-4, 4.5])
panels[1].plot(-(w[1] * heights + b) / w[0], heights, "k--", linewidth=1, label="your line, 0 against 1")
panels[1].legend(loc="lower right", fontsize="small")
plt.show()

# %% [markdown]
# Your line should run along the border between classes 0 and 1. On the left, the curved borders
# can wrap round the small class, and the test error is lower for it.
#
# ## 3. Decision
#
# Choosing the most probable class makes the fewest errors. But errors are rarely equal: to miss
# a tumour is worse than to order a needless scan. Let `costs[i, j]` be the cost $C_{ij}$ of
# **choosing $i$ when $j$ is true**. Choosing $i$ at $x$ then has the expected cost
#
# $$R(i \mid x) = \sum_j C_{ij} \, P(j \mid x),$$
#
# and the **Bayes decision** is the choice for which it is least. The diagonal of $C$ need not be
# 0. In a tie, any winner is right.

# %%
def bayes_decision(posteriors, costs):
    """The cheapest label for each row of posteriors (m, K), under costs (K, K): (m,).

    >>> bayes_decision(np.array([[0.95, 0.05], [0.8, 0.2]]), np.array([[0.0, 10.0], [1.0, 0.0]]))
    array([0, 1])
    """
    ### BEGIN SOLUTION
    expected_costs = posteriors @ costs.T
    return expected_costs.argmin(axis=1)
    ### END SOLUTION

# %% [markdown]
# Sometimes the best action is to pass the case to a person. With a **reject threshold** $t$, answer
# with the most probable class if its posterior is *at least* $t$, and with $-1$ otherwise. Again,
# any winner of a tie is right. The threshold may be anywhere from 0 to 1.

# %%
def decide_or_reject(posteriors, threshold):
    """The most probable label, or -1, for each row of posteriors (m, K): (m,).

    >>> decide_or_reject(np.array([[0.1, 0.9], [0.6, 0.4], [0.75, 0.25]]), 0.75)
    array([ 1, -1,  0])
    """
    ### BEGIN SOLUTION
    labels = posteriors.argmax(axis=1)
    labels[posteriors.max(axis=1) < threshold] = -1
    return labels
    ### END SOLUTION

# %% tags=["explore"]
on_grid, on_test = (gaussian_posteriors(points, priors, means, own) for points in (grid, X_test))
costs = unit_costs * [1, 1, 20]
for name, assumed in [("equal costs", unit_costs), ("the true costs", costs)]:
    chosen = np.asarray(bayes_decision(on_test, assumed), dtype=int)
    print(f"Deciding by {name}: error {unit_costs[chosen, y_test].mean():.1%}, mean cost {costs[chosen, y_test].mean():.2f}")

reject_rates, error_rates = [], []
for threshold in np.linspace(0.3, 0.995, 80):
    chosen = np.asarray(decide_or_reject(on_test, threshold), dtype=int)
    kept = chosen >= 0
    reject_rates.append(100 * (1 - kept.mean()))
    error_rates.append(100 * unit_costs[chosen[kept], y_test[kept]].mean())

figure, panels = plt.subplots(1, 3, figsize=(13, 3.8), layout="constrained")
draw_regions(panels[0], bayes_decision(on_grid, costs), "missing class 2 costs 20, other errors 1")
draw_regions(panels[1], decide_or_reject(on_grid, 0.9), "grey is rejected at t = 0.9")
panels[0].legend(loc="upper left")
panels[2].plot(reject_rates, error_rates)
panels[2].set(xlabel="test examples rejected, %", ylabel="error on the rest, %", title="error against reject rate", ylim=0)
panels[2].grid(alpha=0.3)
plt.show()

# %% [markdown]
# **Question 1 (2 points).** Which of your functions do *inference*, and which do *decision*? Why is
# the rule with the higher error the better one in the lines printed above? Another approach learns
# a function from $x$ straight to a label, in one step. Give one thing that it loses, and one thing
# that it may gain.

# %% [markdown] answer="inference_and_decision" points=2
# Fitting the Gaussians and computing posteriors is inference: it says what is probable, and knows
# nothing of costs. `bayes_decision` and `decide_or_reject` are decision: they act on the posteriors,
# and never see the training set. The second rule widens the region of class 2, so it makes more
# cheap errors to avoid a few dear ones, and its mean cost, which is what we pay, is lower. (1 point)
#
# With no posteriors, a one-step classifier must be trained again when the costs or the priors
# change, and has no probability on which to reject. But it need not model the density of $x$, so it
# spends its data on the boundary alone, and does not suffer if the classes are not Gaussian. (1 point)

# %% [markdown]
# ## 4. Without labels: mixtures and EM
#
# Erase the labels, and what remains is a sample from a **mixture density**. Its classes are now
# called components, and their priors are called weights:
#
# $$p(x) = \sum_k \pi_k \, p(x \mid k).$$
#
# You have met this sum as the denominator of Bayes' theorem. Return its logarithm, whose sum over
# a sample is the **log-likelihood** of the model.
#
# *One test mixes ordinary queries with ones at which every density rounds to 0.*

# %%
def mixture_log_density(queries, weights, means, covariances):
    """ln p(x) at each query: (m,), for queries (m, p), weights (K,), means (K, p), covariances (K, p, p).

    >>> weights, means, covariances = np.array([0.5, 0.5]), np.array([[0.0], [2.0]]), np.ones((2, 1, 1))
    >>> mixture_log_density(np.array([[0.0], [1.0]]), weights, means, covariances).round(3)
    array([-1.485, -1.419])
    """
    ### BEGIN SOLUTION
    g = gaussian_discriminants(queries, weights, means, covariances)
    largest = g.max(axis=1)
    return largest + np.log(np.exp(g - largest[:, None]).sum(axis=1))
    ### END SOLUTION

# %% [markdown]
# If we had the labels we could fit the Gaussians, and if we had the Gaussians we could infer the
# labels. **Expectation-maximisation** (EM) starts from a guess and does each in turn.
#
# - **E:** under the current parameters, compute the *responsibilities* $r_{ik} = P(k \mid x_i)$.
# - **M:** fit the Gaussians as in section 2, but let example $i$ count as $r_{ik}$ of an example of
#   class $k$. So $n_k = \sum_i r_{ik}$, and each sum runs over all the examples, with the factor
#   $r_{ik}$ in each term.
#
# Measure each covariance about the **new** mean. Here its divisor must be $n_k$, not $n_k - 1$. The
# M step is then an exact maximum, and one can prove that a step of EM never lowers the likelihood.
#
# *Accuracy: $10^{-7}$. No $n_k$ is near 0.*

# %%
def em_step(X, weights, means, covariances):
    """The weights (K,), means (K, p) and covariances (K, p, p) after one E and one M step on X (n, p).

    >>> weights, means, covariances = np.array([0.5, 0.5]), np.array([[0.0], [2.0]]), np.ones((2, 1, 1))
    >>> [part.round(3).tolist() for part in em_step(np.array([[0.0], [2.0]]), weights, means, covariances)]
    [[0.5, 0.5], [[0.238], [1.762]], [[[0.42]], [[0.42]]]]
    """
    ### BEGIN SOLUTION
    r = gaussian_posteriors(X, weights, means, covariances)
    counts = r.sum(axis=0)
    new_means = r.T @ X / counts[:, None]
    new_covariances = []
    for k, mean in enumerate(new_means):
        centred = X - mean
        new_covariances.append((r[:, k] * centred.T) @ centred / counts[k])
    return counts / len(X), new_means, np.array(new_covariances)
    ### END SOLUTION

# %% [markdown]
# Run it on the training points, without `y_train`. The ellipses are two standard deviations from
# each mean, and each point is coloured by its responsibilities. The last panel also follows a
# second start: EM climbs from wherever it begins, and may stop on a lower peak.

# %% tags=["explore"]
def run_em(first_means):
    history = [(np.full(3, 1 / 3), np.array(first_means, dtype=float), np.array([np.eye(2)] * 3))]
    for _ in range(40):
        history.append(em_step(X_train, *history[-1]))
    return history


models, unlucky = run_em([[-3, -1], [2, 3], [2, -3]]), run_em([[-3, 3], [3, 3], [0, -3]])

figure, panels = plt.subplots(1, 4, figsize=(13, 3.3), layout="constrained")
colours = plt.matplotlib.colors.to_rgba_array(["C0", "C1", "C2"])[:, :3]
angles = np.linspace(0, 2 * np.pi, 100)
for panel, step in zip(panels, [0, 2, 40], strict=False):
    panel.scatter(*X_train.T, s=8, c=np.clip(gaussian_posteriors(X_train, *models[step]) @ colours, 0, 1))
    for mean, covariance, colour in zip(*models[step][1:], colours, strict=True):
        ellipse = mean[:, None] + 2 * np.linalg.cholesky(covariance) @ [np.cos(angles), np.sin(angles)]
        panel.plot(*ellipse, color=colour)
    panel.set(title=f"after {step} steps", xlabel="feature 1", ylabel="feature 2", xlim=(-5.5, 5.5), ylim=(-5.5, 5.5))
for name, history, colour in [("this start", models, "black"), ("another start", unlucky, "C3")]:
    likelihoods = [mixture_log_density(X_train, *model).sum() for model in history[1:]]
    panels[3].plot(range(1, 41), likelihoods, color=colour, label=name)
panels[3].axhline(mixture_log_density(X_train, priors, means, own).sum(), color="grey", linestyle=":", label="fitted with labels")
panels[3].set(xlabel="step", ylabel="log-likelihood", title="EM never goes down")
panels[3].legend(loc="lower right")
plt.show()

# %% [markdown]
# **Question 2 (2 points).** From the first start, EM finds nearly the Gaussians of `fit_class_gaussians`.
# Which is *supervised* and which *unsupervised*, and what can EM not find out, however many points
# it gets? Suppose that 10 of the 300 points had labels. What is that setting called, and how would
# you change the E step? How does *reinforcement* learning differ from all of these?

# %% [markdown] answer="supervised_or_not" points=2
# `fit_class_gaussians` is supervised, since it is given the right $y$ for each $x$. EM is
# unsupervised: it sees only $x$ and models its density. It cannot know which component is which
# class, as every renumbering has the same likelihood (the colours match only thanks to the start),
# nor whether its clusters are the classes that we care about. (1 point)
#
# That is semi-supervised learning. Fix the responsibilities of each labelled point at 1 for its
# class and 0 for the others, and infer the rest as before. In reinforcement learning nobody gives
# the right answer: the learner acts, gets a reward for that action alone, perhaps much later, and
# its actions decide what data it sees. (1 point)

# %% [markdown]
# ## 5. Is the parameter random too?
#
# So far we applied Bayes' theorem to the class, and took one best value for each parameter. A
# *Bayesian* statistician applies it to the parameters as well. The smallest example is a coin that
# lands heads with an unknown probability $\theta$. After $h$ heads in $n$ tosses, the likelihood is
# $\theta^h (1 - \theta)^{n - h}$.
#
# - A **frequentist** treats $\theta$ as fixed, and may report the value that maximises the likelihood.
# - A **Bayesian** starts from a prior, multiplies it by the likelihood, and may report the mean of
#   that posterior.
#
# Take the prior $\text{Beta}(a, b)$, whose density is proportional to
# $\theta^{a - 1} (1 - \theta)^{b - 1}$ and whose mean is $a / (a + b)$. Show that the posterior is
# another Beta distribution, and work out both estimates. There is at least one toss, all the tosses
# may be alike, and $a, b > 0$ need not be whole numbers.

# %%
def coin_estimates(tosses, a, b):
    """(maximum-likelihood estimate, posterior mean), for tosses (n,) with 1 for heads and 0 for tails.

    >>> coin_estimates(np.array([1, 1, 1]), 3.0, 2.0)
    (1.0, 0.75)
    """
    ### BEGIN SOLUTION
    heads, n = int(tosses.sum()), len(tosses)
    return heads / n, (heads + a) / (n + a + b)
    ### END SOLUTION

# %% tags=["explore"]
from math import comb

a, b = 3.0, 3.0
names = ["maximum likelihood", f"posterior mean, Beta({a:g}, {b:g})"]
figure, panels = plt.subplots(1, 2, figsize=(11, 3.6), layout="constrained")

tosses = np.append([1, 1, 1], np.random.default_rng(3).binomial(1, 0.6, 497))
sizes = np.arange(1, 501)
panels[0].semilogx(sizes, [coin_estimates(tosses[:n], a, b) for n in sizes], label=names)
panels[0].axhline(0.6, color="grey", linestyle=":", label="truth")
panels[0].set(xlabel="tosses", ylabel="estimate of θ", title="a coin that starts with a run of heads")
panels[0].legend()

thetas = np.linspace(0, 1, 101)[:, None]
squared_errors = 0
for h in range(6):
    estimates = np.array(coin_estimates(np.repeat([1, 0], [h, 5 - h]), a, b))
    squared_errors += comb(5, h) * thetas**h * (1 - thetas) ** (5 - h) * (estimates - thetas) ** 2
panels[1].plot(thetas, squared_errors, label=names)
panels[1].set(xlabel="true θ", ylabel="expected squared error", title="over all samples of 5 tosses")
panels[1].legend()
plt.show()

# %% [markdown]
# **Question 3 (2 points).** What is random for the frequentist, and what for the Bayesian? What
# does each estimate predict for the fourth toss, after three heads? Use the two panels to say when
# the prior helps, when it hurts, and when it stops mattering.

# %% [markdown] answer="frequentist_and_bayesian" points=2
# For the frequentist $\theta$ is fixed and the sample is random, so an estimator is judged over the
# samples that might have come, as in the right panel. For the Bayesian the sample is given, and a
# distribution over $\theta$ expresses what is still unknown. After three heads, maximum likelihood
# says that tails is impossible, while the posterior mean gives heads $6/9$. (1 point)
#
# The prior pulls the estimate towards $1/2$, which lowers its variance and adds bias. With 5 tosses
# that helps if $\theta$ is between about 0.2 and 0.8, and hurts for a more lopsided coin. The prior
# counts as 6 tosses, so after about 100 real ones the two estimates nearly agree. (1 point)
