# %% [markdown]
# # From a messy table to a diagnosis
#
# So far each assignment has handed you clean arrays and asked for one algorithm. This one is the
# whole job. You will clean a laboratory's records, build a classifier that copes with gaps, choose
# its settings, find out whether more data would help, weigh its two kinds of error, and diagnose
# patients whose labels you cannot see. It takes about three hours.
#
# **How to work.** Replace each `raise NotImplementedError()` with your code, and run the cell under
# it to test your answer. Running `pytest` in this folder runs the same tests on the saved files.
# For your grade they are run again on other numbers, with hidden tests, which a test cell lists
# once it passes. You may add cells with helper functions. **Hand in this notebook and
# `estimator.py`.**
#
# **If you are stuck, go on.** Sections 2 to 6 read a table that is already clean. Where an answer
# calls your classifier or your cross-validation and that is wrong, it is graded again with a right
# one, so one mistake costs you once. That needs an attempt: it is not done for a part left blank.
#
# **What you may use.** numpy, scipy, pandas, matplotlib, the standard library, and your own answers
# to earlier assignments, which you may paste in. A function that calls another package, such as
# scikit-learn, earns nothing. One call may take 10 seconds of CPU time.
#
# **Conventions.** `X` has shape `(n, p)`, with one example in each row, and NaN marks a *gap*, a
# missing value. The labels `y` have shape `(n,)`: 0 is benign and 1 is malignant. An *error* is the
# share of wrong predictions, between 0 and 1. Classifier scores must be right to $10^{-6}$ and other
# numbers to $10^{-8}$, which a direct formula gives you. A table's rows and columns are matched by
# their labels, so their order is free.
#
# **The data.** Each sample of breast tissue has nine measurements, graded from 1 to 10. They are
# from Breast Cancer Wisconsin (Original), collected and labelled by Dr. William H. Wolberg at the
# University of Wisconsin Hospitals, Madison (UCI Machine Learning Repository, CC BY 4.0). **We
# dirtied the table on purpose**: the patient numbers, the dates and all the faults are ours.
# `DATA.md` has the details.

# %%
import importlib

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

# %% [markdown]
# ## 1. Cleaning the records (40 minutes)
#
# We read the export as text, so that pandas guesses nothing. Only a blank cell becomes NaN. Look
# before you clean:

# %% tags=["explore"]
export = pd.read_csv("export.csv", dtype=str)
print(len(export), "records of", export["patient"].nunique(), "patients")
print("diagnosis:", export["diagnosis"].unique().tolist())
print("bare_nuclei:", export["bare_nuclei"].unique().tolist())
export.head()

# %% [markdown]
# **`parse_records` (3 points).** Give each column its proper type. Keep every row with its label,
# and every column.
#
# | Column | In the export | In your table |
# |---|---|---|
# | `patient` | text | unchanged |
# | `sampled` | day/month/year, always valid | a date, as from `pd.to_datetime` |
# | `diagnosis` | `benign` or `b`, `malignant` or `m`, in any letter case, perhaps with spaces around it | `"benign"` or `"malignant"`. Anything else is missing |
# | each other column | a measurement | a number, if it is a whole number from 1 to 10. Anything else is missing |
#
# Make `diagnosis` a **categorical** column, with both categories and no others, even if only one of
# them occurs. `pd.to_numeric`, the `.str` methods and `pd.Categorical` will help.
#
# *Do not count on the names, the number or the position of the measurements' columns, or on the row
# labels being 0, 1, 2 and so on. No measurement has a decimal point.*

# %%
def parse_records(raw):
    """A DataFrame with the rows and columns of raw, whose cells are text or NaN.

    >>> raw = pd.DataFrame({"patient": ["P1", "P2"], "sampled": ["03/04/2025", "25/12/2024"],
    ...                     "mitoses": ["7", "99"], "diagnosis": [" M", "pending"]})
    >>> parse_records(raw)
      patient    sampled  mitoses  diagnosis
    0      P1 2025-04-03      7.0  malignant
    1      P2 2024-12-25      NaN        NaN
    """
    ### BEGIN SOLUTION
    table = raw.copy()
    for column in raw.columns.difference(["patient", "sampled", "diagnosis"]):
        numbers = pd.to_numeric(raw[column], errors="coerce")
        table[column] = numbers.where((numbers >= 1) & (numbers <= 10))
    table["sampled"] = pd.to_datetime(raw["sampled"], dayfirst=True)
    meanings = {"benign": "benign", "b": "benign", "malignant": "malignant", "m": "malignant"}
    spelt = raw["diagnosis"].str.strip().str.lower()
    table["diagnosis"] = pd.Categorical(spelt.map(meanings), categories=["benign", "malignant"])
    return table
    ### END SOLUTION

# %% [markdown]
# **`latest_records` (2 points).** Some patients came more than once, and some records were entered
# twice. For each patient, keep the **most recent of the records that have a diagnosis**, whole and
# with its gaps. A patient with no diagnosis at all is left out. The column `patient` becomes the
# index, and the other columns stay.
#
# *The records come in no order, and their row labels are distinct but need not be 0, 1, 2 and so
# on. Two records of one patient on one day are exact copies.*

# %%
def latest_records(records):
    """One row for each patient, from a table like those that parse_records returns.

    >>> records = pd.DataFrame({"patient": ["P1", "P1", "P1"],
    ...                         "sampled": pd.to_datetime(["2025-02-01", "2025-03-01", "2025-01-01"]),
    ...                         "mitoses": [2.0, 3.0, 1.0], "diagnosis": ["benign", None, "benign"]})
    >>> latest_records(records)
               sampled  mitoses diagnosis
    patient
    P1      2025-02-01      2.0    benign
    """
    ### BEGIN SOLUTION
    newest_first = records[records["diagnosis"].notna()].sort_values("sampled", ascending=False)
    return newest_first.drop_duplicates("patient").set_index("patient")
    ### END SOLUTION

# %% [markdown]
# From here on we use our own cleaned copy, `patients`. Yours should have the same counts.

# %%
patients = pd.read_csv("patients.csv", index_col="patient", parse_dates=["sampled"], dtype={"diagnosis": "category"})
features = patients.columns.drop(["sampled", "diagnosis"]).tolist()
X = patients[features].to_numpy(dtype=float, copy=True)
y = (patients["diagnosis"] == "malignant").to_numpy(dtype=int)

# %% tags=["explore"]
for whose, table in [("ours", patients), ("yours", latest_records(parse_records(export.copy())))]:
    gaps = table[features].isna()
    print(f"{whose}: {len(table)} patients, {(table['diagnosis'] == 'malignant').sum()} malignant,",
          f"{gaps.sum().sum()} gaps in {gaps.any(axis=1).sum()} rows")

# %% [markdown]
# **A first look (2 points, marked by hand).** From `patients`, draw one figure of your choice that
# shows how well each of the nine measurements separates benign from malignant samples. Label it so
# that it can be read without your code.

# %% answer="first_look" points=2
### BEGIN SOLUTION
# Rubric. 1 point: the two diagnoses are compared on all nine measurements, by any suitable figure.
# 1 point: the measurements, the diagnoses and the axis of values are labelled.
by_diagnosis = patients.groupby("diagnosis", observed=True)[features]
by_diagnosis.mean().T.plot.barh(xerr=by_diagnosis.std().T, xlabel="mean grade, with one standard deviation")
plt.show()
### END SOLUTION

# %% [markdown]
# ## 2. A classifier with a memory (40 minutes)
#
# Dropping every row with a gap would cost us about one patient in seven, and a new patient with a
# gap needs a diagnosis too. So the model will fill the gaps itself, with values that it learns in
# training. It has several things to remember, which calls for an object: `fit` learns them, and
# the other methods use them.
#
# The model joins two ideas that you know, ridge regression and the RBF kernel
# $k(a, b) = \exp(-\lVert a - b \rVert^2 / (2\sigma^2))$. It is called **kernel ridge regression**, and
# unlike an SVM it needs only one linear system. `fit(X, y)` does this:
#
# 1. Find the **median** of each column of `X`, ignoring its gaps, and fill the gaps with it. Do not
#    standardise: the measurements already share a scale.
# 2. Turn the labels into targets $t_i = 2 y_i - 1$, which are $-1$ and $+1$. Let $b$ be their mean.
# 3. Solve $(K + \lambda I)\, \alpha = t - b$, where $K_{ij} = k(x_i, x_j)$ for the filled rows.
#
# `decision_function` fills the gaps of each query $x$ with the **training** medians, and returns its
# **score**, $f(x) = b + \sum_i \alpha_i\, k(x, x_i)$. `predict` returns 1 where the score is above 0,
# and 0 elsewhere.
#
# **`KernelClassifier` (6 points).** Open `estimator.py` and write those three methods. Other code
# will rely on your class, so it must also keep these promises:
#
# - `fit` returns `self`. A second `fit` forgets the first, and two models share nothing.
# - No method changes the arrays that it is given.
# - `fit` raises `ValueError` if a label is neither 0 nor 1.
# - `decision_function` and `predict` raise `RuntimeError` if they are called before `fit`.
#
# *$\sigma$ and $\lambda$ are above 0, and every column of `X` has a value that is not a gap. The
# arrays may hold integers, rows may repeat, there may be a single query, a score may be exactly 0,
# and all the labels may be the same. `cdist(A, B, "sqeuclidean")` gives squared distances with little
# memory, which you will want in section 6.*
#
# **Each time you change the file, save it and run the next cell again**, or the notebook will go on
# using the old class.

# %%
import estimator

importlib.reload(estimator)
from estimator import KernelClassifier

# %%
check("KernelClassifier")  # noqa: F821

# %% [markdown]
# Here is your classifier on two of the measurements. The points are shaken a little, since many
# patients have the same grades.

# %% tags=["explore"]
pair = patients[["clump_thickness", "bare_nuclei"]].to_numpy()
shaken = pair + np.random.default_rng(0).uniform(-0.3, 0.3, pair.shape)
across, up = np.meshgrid(np.linspace(0.5, 10.5, 60), np.linspace(0.5, 10.5, 60))

figure, panels = plt.subplots(1, 3, figsize=(13, 4.2), layout="constrained")
for panel, sigma in zip(panels, [0.3, 1.5, 8], strict=True):
    model = KernelClassifier(sigma, 0.1).fit(pair, y)
    surface = np.reshape(model.decision_function(np.column_stack([across.ravel(), up.ravel()])), across.shape)
    panel.contourf(across, up, surface, levels=[-100, 0, 100], colors=["C0", "C1"], alpha=0.2)
    for label, name in enumerate(["benign", "malignant"]):
        panel.scatter(*shaken[y == label].T, s=9, marker="o^"[label], label=name)
    panel.set(title=f"σ = {sigma}, λ = 0.1", xlabel="clump thickness", ylabel="bare nuclei")
panels[2].legend(loc="upper left", bbox_to_anchor=(1, 1))
plt.show()

# %% [markdown]
# ## 3. Choosing the settings (40 minutes)
#
# Cross-validation will choose $\sigma$ and $\lambda$. With classes of unequal size, a fold could get
# too few malignant samples by chance. **Stratified** folds prevent that, by dealing out each class
# separately, like two packs of cards.
#
# **`stratified_folds` (1 point).** Go through each class in the order of `y`, without shuffling. Its
# example number $j$, counting from 0, goes to fold $j \bmod k$. Both classes start at fold 0.
#
# *A class may have fewer than $k$ examples.*

# %%
def stratified_folds(y, k):
    """The fold of each example, as integers (n,), for y (n,).

    >>> stratified_folds(np.array([0, 0, 1, 0, 1, 0]), 3)
    array([0, 1, 0, 2, 1, 0])
    """
    ### BEGIN SOLUTION
    folds = np.zeros(len(y), dtype=int)
    for label in np.unique(y):
        folds[y == label] = np.arange(np.sum(y == label)) % k
    return folds
    ### END SOLUTION

# %% [markdown]
# **`cross_validated_scores` (3 points).** For each fold, fit a `KernelClassifier` on all the *other*
# folds, and let it score the fold that was held out. Return every example's score, in the order of
# `X`. Do not fill the gaps beforehand: the medians are learnt too, so they must not see the held-out
# rows.
#
# *The folds are numbered from 0 with none empty. There may be any number from 2 to $n$, of any sizes.*

# %%
def cross_validated_scores(X, y, folds, sigma, lam):
    """The held-out scores (n,), for X (n, p), y (n,) and each example's fold in folds (n,).

    >>> four = np.array([[1.0], [2.0], [6.0], [8.0]])
    >>> cross_validated_scores(four, np.array([0, 0, 1, 1]), np.array([0, 1, 0, 1]), 2.0, 0.5).round(2)
    array([-0.59, -0.51,  0.32,  0.42])
    """
    ### BEGIN SOLUTION
    scores = np.zeros(len(y))
    for fold in np.unique(folds):
        held_out = folds == fold
        model = KernelClassifier(sigma, lam).fit(X[~held_out], y[~held_out])
        scores[held_out] = model.decision_function(X[held_out])
    return scores
    ### END SOLUTION

# %% [markdown]
# **`error_table` (2 points).** Try every pair of settings. A pair's error is the number of examples
# whose held-out score predicts the wrong label, divided by $n$. (That is not the mean of the folds'
# own errors, if their sizes differ.)
#
# *`sigmas` and `lams` are lists, in any order and with no repeats. A score of exactly 0 predicts 0.*

# %%
def error_table(X, y, folds, sigmas, lams):
    """A DataFrame of cross-validated errors, with sigmas as its index and lams as its columns.

    >>> six = np.array([[1.0], [2.0], [3.0], [4.0], [7.0], [8.0]])
    >>> error_table(six, np.array([0, 0, 0, 0, 1, 1]), np.array([0, 1, 0, 1, 0, 1]), [0.1, 2.0], [0.5]).round(2)
          0.5
    0.1  0.33
    2.0  0.00
    """
    ### BEGIN SOLUTION
    def error(sigma, lam):
        return np.mean((cross_validated_scores(X, y, folds, sigma, lam) > 0) != y)

    return pd.DataFrame([[error(sigma, lam) for lam in lams] for sigma in sigmas], index=sigmas, columns=lams)
    ### END SOLUTION

# %% [markdown]
# **`best_settings` (1 point).** Pick the pair with the least error. If several tie, prefer the
# smoothest model: take the **largest $\sigma$** among them, and then the **largest $\lambda$**.
#
# *The table's labels may be in any order. Entries that tie are exactly equal.*

# %%
def best_settings(errors):
    """The pair (sigma, lam), for a table like those that error_table returns.

    >>> best_settings(pd.DataFrame([[0.2, 0.1], [0.1, 0.3]], index=[2.0, 4.0], columns=[0.5, 5.0]))
    (4.0, 0.5)
    """
    ### BEGIN SOLUTION
    least = errors.to_numpy().min()
    return max((sigma, lam) for sigma in errors.index for lam in errors.columns if errors.loc[sigma, lam] == least)
    ### END SOLUTION

# %% tags=["explore"]
errors = error_table(X, y, stratified_folds(y, 5), [1, 2, 4, 8, 16], [0.001, 0.1, 1, 10]).astype(float)
print("The best (σ, λ):", *best_settings(errors))

figure, axes = plt.subplots(figsize=(5.5, 4), layout="constrained")
axes.imshow(np.log(errors), cmap="Oranges", alpha=0.6, aspect="auto")
for (row, column), error in np.ndenumerate(errors):
    axes.text(column, row, f"{error:.1%}", ha="center", va="center")
axes.set_xticks(range(errors.shape[1]), errors.columns)
axes.set_yticks(range(errors.shape[0]), errors.index)
axes.set(xlabel="λ", ylabel="σ", title="cross-validated error")
plt.show()

# %% [markdown]
# **`standard_error` (1 point).** How much of that table is noise? An error $e$ that was measured on
# $n$ independent examples is the mean of $n$ zeros and ones, so its standard error is
# $\sqrt{e (1 - e) / n}$. For cross-validation that is only a rough guide, since the folds' models
# share their training rows.

# %% answer="standard_error"
def standard_error(error, n):
    """The standard error of an error that was measured on n examples, as a number.

    >>> round(standard_error(0.1, 100), 4)
    0.03
    """
    ### BEGIN SOLUTION
    return (error * (1 - error) / n) ** 0.5
    ### END SOLUTION

# %% test="test_standard_error" points=1
assert abs(standard_error(0.5, 25) - 0.1) < 1e-8, "an error of 0.5 on 25 examples should give 0.1"
assert abs(standard_error(0.2, 400) - 0.02) < 1e-8, "an error of 0.2 on 400 examples should give 0.02"
### BEGIN HIDDEN TESTS
assert abs(standard_error(0.03, 683) - 0.0065273358) < 1e-8
assert abs(standard_error(0.0, 7)) < 1e-8
### END HIDDEN TESTS

# %% [markdown]
# **Question 1: the winner's error (2 points).** The best pair in the table has an error of about 3%.
# Why should you not report that as the error to expect on new patients, without more said? Write
# three or four sentences, and use the standard error.

# %% [markdown] answer="winners_error" points=2
# With 683 patients, an error of 3% has a standard error of about 0.7 percentage points, so the true
# error could well be 2% or 4%, and the best few pairs cannot be told apart. We then picked the least
# of 20 noisy estimates, which favours a pair that was lucky on these patients. Its estimate is
# therefore too low on average. An honest figure needs patients who had no part in the choice: a test
# set, or a second cross-validation around the whole search.
#
# Rubric. 1 point: a standard error near 0.7 percentage points, read as the figure's uncertainty.
# 1 point: choosing the minimum makes it optimistic.

# %% [markdown]
# **`leak` (1 point).** One of these would let a model learn about the very patients that it is
# tested on, and so make its cross-validated error too low. Set `leak` to its letter, as in
# `leak = "E"`. The test cell only checks that it is one of the four.
#
# - **A.** Mending the spelling of all the diagnoses before making the folds.
# - **B.** Filling a held-out fold's gaps with the medians of the other folds.
# - **C.** Making the folds from all the diagnosed records, without `latest_records`.
# - **D.** Giving every fold the same share of malignant samples.

# %%
### BEGIN SOLUTION
leak = "C"
### END SOLUTION

# %% [markdown]
# ## 4. Would more data help? (25 minutes)
#
# A **learning curve** shows the error against the number of training examples.
#
# **`learning_curve` (2 points).** For each size $m$, fit a `KernelClassifier` on the **first $m$
# rows** of `X`. Its training error is on those $m$ rows, and its validation error is on all of
# `X_val`. Again, leave the gaps to the model.
#
# *`sizes` is a list of integers up to $n$, in any order. Keep that order.*

# %%
def learning_curve(X, y, X_val, y_val, sizes, sigma, lam):
    """(training errors, validation errors), each of shape (len(sizes),).

    >>> three, two = np.array([[1.0], [2.0], [8.0]]), np.array([[0.0], [9.0]])
    >>> learning_curve(three, np.array([0, 0, 1]), two, np.array([0, 1]), [2, 3], 2.0, 0.5)
    (array([0., 0.]), array([0.5, 0. ]))
    """
    ### BEGIN SOLUTION
    training, validation = [], []
    for m in sizes:
        model = KernelClassifier(sigma, lam).fit(X[:m], y[:m])
        training.append(np.mean(model.predict(X[:m]) != y[:m]))
        validation.append(np.mean(model.predict(X_val) != y_val))
    return np.array(training), np.array(validation)
    ### END SOLUTION

# %% [markdown]
# **`plot_learning_curve` (2 points).** One curve is noisy, so we will repeat it on several shuffles
# of the data. In one panel, draw two lines against the sizes: the **mean** training error and the
# **mean** validation error over the runs, as shares and not percentages. Make the axis of sizes
# **logarithmic**, and leave the other linear. Label both axes, and give a legend that says which line
# is "training" and which "validation". Colours, markers, a title and shading are up to you.

# %%
def plot_learning_curve(sizes, training, validation):
    """Draw the mean curves, for increasing sizes (s,) and two arrays of errors (runs, s).

    For training = [[0.0, 0.02], [0.02, 0.04]], the training line is at the heights 0.01 and 0.03.
    """
    ### BEGIN SOLUTION
    plt.figure(figsize=(6, 3.6))
    plt.semilogx(sizes, np.mean(training, axis=0), "o-", label="training")
    plt.semilogx(sizes, np.mean(validation, axis=0), "s-", label="validation")
    plt.xlabel("number of training examples")
    plt.ylabel("mean error")
    plt.legend()
    ### END SOLUTION

# %% tags=["explore"]
sizes = [10, 20, 40, 80, 160, 320, 480]
for width, penalty in [(8, 1), (3, 0.01)]:
    print(f"σ = {width}, λ = {penalty}")
    runs = []
    for seed in range(15):
        train, val = np.split(np.random.default_rng(seed).permutation(len(y)), [480])
        runs.append(learning_curve(X[train], y[train], X[val], y[val], sizes, width, penalty))
    plot_learning_curve(np.array(sizes), *np.swapaxes(runs, 0, 1))
    plt.show()

# %% [markdown]
# **Question 2: another 500 patients (2 points).** The laboratory offers to label 500 more samples.
# How much would that help each of the two models above? Write two sentences for each, from the
# shape of its curves.

# %% [markdown] answer="more_patients" points=2
# With $\sigma = 8$ it would hardly help. The validation error has levelled off at about 3%, and
# the training error has met it, so what is left is noise and bias, which
# more rows do not remove.
#
# With $\sigma = 3$ and little penalty it would help. The training error is 0 and the validation error
# is far above it and still falling, so this model suffers from variance, which more rows reduce. It
# may still not catch up with the first.
#
# Rubric. 1 point for each model: the verdict, with the gap or the slope as its reason. If the
# student's curves differ from these, mark the reading of their own.

# %% [markdown]
# ## 5. Two kinds of error (20 minutes)
#
# A prediction of 1 is an *alarm*. A **miss** is a malignant sample that raises none, and a **false
# alarm** is a benign sample that raises one. They are not equally bad, so doctors report two rates.
#
# **`sensitivity` and `specificity` (1 point each).** Sensitivity is the share of the malignant
# examples that are predicted to be malignant. Specificity is the share of the benign examples that
# are predicted to be benign.
#
# *Both classes occur in `y`. The predictions are 0 and 1, or False and True.*

# %%
def sensitivity(y, predicted):
    """A number, for y (n,) and predicted (n,).

    >>> sensitivity(np.array([1, 1, 0, 0, 0, 0]), np.array([1, 0, 0, 0, 0, 1]))
    0.5
    """
    ### BEGIN SOLUTION
    return np.mean(predicted[y == 1] == 1)
    ### END SOLUTION


def specificity(y, predicted):
    """A number, for y (n,) and predicted (n,).

    >>> specificity(np.array([1, 1, 0, 0, 0, 0]), np.array([1, 0, 0, 0, 0, 1]))
    0.75
    """
    ### BEGIN SOLUTION
    return np.mean(predicted[y == 0] == 0)
    ### END SOLUTION

# %% [markdown]
# **`threshold_costs` (2 points).** We need not put the threshold at 0. Raise an alarm where the score
# is **strictly above** a threshold, and let a miss cost `miss_cost` and a false alarm cost 1. Find the
# mean cost over the $n$ examples, at every threshold at once.
#
# *Use **no Python loop**: no `for`, `while`, comprehension, `map`, `np.vectorize` or the like. An
# answer with one earns nothing. The thresholds may be in any order, and `miss_cost` need not be a
# whole number.*

# %%
def threshold_costs(scores, y, thresholds, miss_cost):
    """The mean cost (t,) at each of thresholds (t,), for scores (n,) and y (n,).

    >>> threshold_costs(np.array([-0.8, -0.2, 0.1, 0.9]), np.array([0, 1, 0, 1]), np.array([-0.5, 0.0, 0.5]), 10)
    array([0.25, 2.75, 2.5 ])
    """
    ### BEGIN SOLUTION
    alarms = scores > thresholds[:, None]
    return np.mean(miss_cost * (~alarms & (y == 1)) + (alarms & (y == 0)), axis=1)
    ### END SOLUTION

# %% tags=["explore"]
held_out_scores = np.ravel(cross_validated_scores(X, y, stratified_folds(y, 5), 8, 1))
thresholds = np.linspace(-1, 1, 101)

figure, panels = plt.subplots(1, 2, figsize=(11, 3.8), layout="constrained")
for rate, name in [(sensitivity, "sensitivity"), (specificity, "specificity")]:
    panels[0].plot(thresholds, [rate(y, held_out_scores > each) for each in thresholds], label=name)
for miss_cost, colour in [(1, "C2"), (50, "C3")]:
    costs = np.ravel(threshold_costs(held_out_scores, y, thresholds, miss_cost))
    panels[1].plot(thresholds, costs, color=colour, label=f"a miss costs {miss_cost}")
    panels[1].plot(thresholds[costs.argmin()], costs.min(), "o", color=colour)
panels[0].set(xlabel="threshold", ylabel="rate", ylim=(0.7, 1.01), title="on held-out scores, σ = 8, λ = 1")
panels[1].set(xlabel="threshold", ylabel="mean cost", ylim=(0, 0.4), title="the dots are the cheapest thresholds")
for panel in panels:
    panel.legend()
plt.show()

# %% [markdown]
# **`share_malignant` (1 point).** In our table 35% of the samples are malignant. Suppose that a
# classifier with a sensitivity of 0.97 and a specificity of 0.96 is used for screening, where only 2%
# are. Of the samples that raise an alarm there, what share is malignant? Set `share_malignant` to that
# number between 0 and 1, to three decimals or more. The test cell only checks that it is a number.

# %%
### BEGIN SOLUTION
share_malignant = 0.02 * 0.97 / (0.02 * 0.97 + 0.98 * 0.04)
### END SOLUTION

# %% [markdown]
# ## 6. New patients (15 minutes)
#
# The real diagnoses are public, so they cannot test you. Instead we fitted a model of each class to
# the real table, and drew 5,000 **synthetic** patients from it, in a random order and with no gaps.
# Only the grader has their labels.

# %%
X_new = pd.read_csv("new_patients.csv")[features].to_numpy(dtype=float, copy=True)

# %% [markdown]
# **`predictions` (4 points).** Set `predictions` to an array of shape `(5000,)`, with a label 0 or 1
# for each row of `X_new`. It is judged by its **balanced accuracy**, the mean of its sensitivity and
# its specificity: **0.85 earns 2 points, and 0.945 earns all 4.** No single measurement is enough for
# that, but any well-chosen classifier from this course is.
#
# Use your `KernelClassifier`, or paste in one of your earlier classifiers and train it on the rows
# of `X` that have no gaps. The test cell only checks that you give 5,000 labels, so estimate your
# balanced accuracy on held-out rows first.
#
# *This cell is run again for your grade. Type in the settings that you chose, and do not repeat the
# search here.*

# %%
### BEGIN SOLUTION
predictions = KernelClassifier(sigma=8, lam=1).fit(X, y).predict(X_new)
### END SOLUTION

# %% tags=["explore"]
print(f"You call {np.mean(predictions):.0%} of the new patients malignant. About 35% are.")

# %% [markdown]
# **Question 3: ready for a clinic? (2 points).** Suppose that you reach a balanced accuracy of 0.98
# on the synthetic patients. Give two different reasons why that does not show that your classifier
# is ready for another hospital, in one or two sentences each.

# %% [markdown] answer="ready_for_a_clinic" points=2
# The synthetic patients come from a model of the very table that the classifier was trained on. They
# are not new evidence, and they lack whatever odd cases that model smooths away.
#
# Another hospital may grade its samples differently, or see far fewer malignant ones. Then the rates
# change, or most alarms are false, and balanced accuracy says nothing of that or of what a miss costs.
#
# Rubric. 1 point for each of two distinct reasons, such as: the test is not independent of the
# training data; the generator is simpler than real patients; the measurements shift between
# hospitals; the share of malignant samples differs; the two errors have unequal costs.
