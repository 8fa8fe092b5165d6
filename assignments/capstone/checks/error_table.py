import numpy as np
import pandas as pd

import reference
from autograder.authoring import Exercise

from .cross_validated_scores import held_out
from .inputs import examples
from .kernel_classifier import KernelClassifier, classifier

table = Exercise(reference.error_table, points=2, uses=[classifier, held_out])


def lopsided_folds(rng, n):
    """Their sizes differ so much that a mean over folds is far from one over examples."""
    return np.append([0, 1, 2], rng.permutation(np.repeat([0, 1, 2], [4, 13, n - 20])))


@table.case(weight=2, draws=1)
def two_by_three(rng):
    """2 sigmas and 3 lams, on 47 examples in folds of unequal size."""
    return *examples(rng, 47), lopsided_folds(rng, 47), [1.5, 4.0], [0.01, 0.3, 3.0]


@table.case(hidden=True, weight=1.5, draws=1)
def square_grid(rng):
    """As many sigmas as lams, in no order, on examples with gaps."""
    sigmas, lams = rng.permutation([1.2, 2.5, 6.0]), rng.permutation([0.02, 0.4, 5.0])
    return *examples(rng, 53, gaps=0.1), lopsided_folds(rng, 53), sigmas.tolist(), lams.tolist()


@table.case(hidden=True, weight=0.5, draws=1)
def scores_of_zero(rng):
    """One sigma is so small that some scores are exactly 0."""
    X, y = examples(rng, 23)
    # Fold 0 has three of each class, so its model has b = 0.
    folds = (reference.stratified_folds(y, len(y)) >= 3).astype(int)
    return X, y, folds, [1e-4, 2.0], [0.3]


def tabulated(error, sigmas, lams):
    return pd.DataFrame({lam: {sigma: error(sigma, lam) for sigma in sigmas} for lam in lams})


def are_wrong(X, y, folds, sigma, lam):
    return (reference.cross_validated_scores(X, y, folds, sigma, lam) > 0) != y


@table.solution
def by_pivot(X, y, folds, sigmas, lams):
    rows = [(s, lam, are_wrong(X, y, folds, s, lam).mean()) for lam in lams for s in sigmas]
    long = pd.DataFrame(rows, columns=["s", "lam", "error"])
    return long.pivot(index="s", columns="lam", values="error")


@table.solution
def cell_by_cell(X, y, folds, sigmas, lams):
    errors = pd.DataFrame(index=sigmas, columns=lams)
    for sigma in sigmas:
        for lam in lams:
            errors.loc[sigma, lam] = 1 - np.mean(~are_wrong(X, y, folds, sigma, lam))
    return errors


@table.mistake
def accuracies(X, y, folds, sigmas, lams):
    """These are the shares of right predictions. The table holds the shares of wrong ones."""
    return 1 - reference.error_table(X, y, folds, sigmas, lams)


@table.mistake
def transposed(X, y, folds, sigmas, lams):
    """Your rows are the lams. Give each sigma a row, and each lam a column."""
    return reference.error_table(X, y, folds, sigmas, lams).T


@table.mistake
def mean_over_folds(X, y, folds, sigmas, lams):
    """You average the folds' own errors, which gives a small fold too much weight. Count the wrong
    predictions among all the examples."""

    def error(sigma, lam):
        return pd.Series(are_wrong(X, y, folds, sigma, lam)).groupby(folds).mean().mean()

    return tabulated(error, sigmas, lams)


@table.mistake
def training_errors(X, y, folds, sigmas, lams):
    """These are training errors. Predict each example with a model that has not seen it."""

    def error(sigma, lam):
        return np.mean(KernelClassifier(sigma, lam).fit(X, y).predict(X) != y)

    return tabulated(error, sigmas, lams)
