import numpy as np

import reference
from autograder.authoring import Exercise, close_to

from .inputs import examples, filled, settings
from .kernel_classifier import KernelClassifier, classifier

held_out = Exercise(
    reference.cross_validated_scores, points=3, accept=close_to(1e-6), uses=[classifier]
)


def uneven_folds(rng, n, k):
    """Rows 0 and 1, which have no gaps, are in different folds."""
    return np.append(np.arange(k), rng.integers(0, k, n - k))


@held_out.case
def three_folds(rng):
    """15 examples in 3 folds of any size, with no gaps."""
    return *examples(rng, 15), uneven_folds(rng, 15, 3), *settings(rng)


@held_out.case
def gaps(rng):
    """Gaps, which each fold's model must fill from its own training rows."""
    X, y = examples(rng, 24, gaps=0.2)
    X[-1, 0] = np.nan
    return X, y, uneven_folds(rng, 24, 4), *settings(rng)


@held_out.case(hidden=True)
def leave_one_out(rng):
    """Every example is a fold of its own."""
    return *examples(rng, 11, p=2), rng.permutation(11), *settings(rng)


@held_out.sample
def four_examples(rng):
    x = np.sort(rng.choice(np.arange(1.0, 8.0), 4, replace=False))
    return x[:, None], np.array([0, 0, 1, 1]), np.array([0, 1, 0, 1]), 2.0, 0.5


@held_out.solution
def example_by_example(X, y, folds, sigma, lam):
    models = (KernelClassifier(sigma, lam).fit(X[folds != f], y[folds != f]) for f in folds)
    return [model.decision_function(X[[i]])[0] for i, model in enumerate(models)]


@held_out.mistake
def in_order_of_fold(X, y, folds, sigma, lam):
    """Your scores are in the order of the folds. Put each at its own example's position."""
    scores = reference.cross_validated_scores(X, y, folds, sigma, lam)
    return scores[np.argsort(folds, kind="stable")]


@held_out.mistake
def nothing_held_out(X, y, folds, sigma, lam):
    """Your model is fitted on all the examples, including those that it scores."""
    return KernelClassifier(sigma, lam).fit(X, y).decision_function(X)


@held_out.mistake
def labels_for_scores(X, y, folds, sigma, lam):
    """These are predicted labels. Return the scores, from decision_function."""
    return 1 * (reference.cross_validated_scores(X, y, folds, sigma, lam) > 0)


@held_out.mistake
def filled_before_splitting(X, y, folds, sigma, lam):
    """You fill the gaps with the medians of all the rows, so a held-out fold helps to train its own
    model. Leave the filling to fit."""
    return reference.cross_validated_scores(filled(X, np.nanmedian(X, 0)), y, folds, sigma, lam)
