import numpy as np

import reference
from autograder.authoring import Exercise

from .inputs import examples, filled, settings
from .kernel_classifier import KernelClassifier, classifier

curve = Exercise(reference.learning_curve, points=2, uses=[classifier])


@curve.case
def growing(rng):
    """Three sizes, up to all of 60 examples."""
    return *examples(rng, 60), *examples(rng, 90), [11, 25, 60], *settings(rng)


@curve.case(hidden=True)
def gaps(rng):
    """Gaps, which each model must fill from its own training rows, and sizes in no order."""
    sizes = [45, 9, 31, 15]
    return *examples(rng, 50, gaps=0.3), *examples(rng, 200, gaps=0.3), sizes, *settings(rng)


def by_size(X, y, sizes, sigma, lam):
    return [(m, KernelClassifier(sigma, lam).fit(X[:m], y[:m])) for m in sizes]


@curve.solution
def in_lists(X, y, X_val, y_val, sizes, sigma, lam):
    models = by_size(X, y, sizes, sigma, lam)
    return [
        [sum(model.predict(X[:m]) != y[:m]) / m for m, model in models],
        [1 - (model.predict(X_val) == y_val).mean() for _, model in models],
    ]


@curve.mistake
def training_error_on_all_rows(X, y, X_val, y_val, sizes, sigma, lam):
    """Your training error is measured on all of X. Use only the m rows that the model has seen."""
    on_all = [np.mean(model.predict(X) != y) for _, model in by_size(X, y, sizes, sigma, lam)]
    return on_all, reference.learning_curve(X, y, X_val, y_val, sizes, sigma, lam)[1]


@curve.mistake
def accuracies(*arguments):
    """These are the shares of right predictions. Return the shares of wrong ones."""
    return tuple(1 - errors for errors in reference.learning_curve(*arguments))


@curve.mistake
def swapped(*arguments):
    """You return the validation errors first. The training errors come first."""
    return reference.learning_curve(*arguments)[::-1]


@curve.mistake
def filled_beforehand(X, y, X_val, *others):
    """You fill the gaps with the medians of all of X. A model of m rows knows only their own."""
    medians = np.nanmedian(X, axis=0)
    return reference.learning_curve(filled(X, medians), y, filled(X_val, medians), *others)
