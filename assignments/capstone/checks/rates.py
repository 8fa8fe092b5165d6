"""Sensitivity and specificity, which share a cell and their cases."""

import numpy as np

import reference
from autograder.authoring import Exercise

found = Exercise(reference.sensitivity, points=1)
cleared = Exercise(reference.specificity, points=1)


def outcomes(rng, *counts):
    """(y, predicted), with this many true negatives, false alarms, misses and true positives."""
    return np.divmod(rng.permutation(np.repeat(np.arange(4), counts)), 2)


@found.case(weight=3)
@cleared.case(weight=3)
def both_errors(rng):
    """Misses and false alarms, in different numbers."""
    return outcomes(rng, rng.integers(15, 20), rng.integers(4, 7), rng.integers(2, 4), 7)


@found.case(hidden=True)
@cleared.case(hidden=True)
def truth_values(rng):
    """The predictions are True and False."""
    y, predicted = outcomes(rng, *rng.integers(20, 90, 4))
    return y, predicted == 1


@found.solution
def by_products(y, predicted):
    return y @ predicted / y.sum()


@cleared.solution
def by_counting(y, predicted):
    return list(zip(y, predicted, strict=True)).count((0, 0)) / list(y).count(0)


@found.mistake
def precision(y, predicted):
    """You divide by the number of malignant predictions. Divide by the number of malignant
    examples."""
    return reference.sensitivity(predicted, y)


@found.mistake
def of_all_examples(y, predicted):
    """You divide by the number of all the examples. Divide by the number of malignant ones."""
    return np.mean(y * predicted)


@cleared.mistake
def of_the_benign_predictions(y, predicted):
    """You divide by the number of benign predictions. Divide by the number of benign examples."""
    return reference.specificity(predicted, y)


@cleared.mistake
def false_alarm_rate(y, predicted):
    """This is the share of benign examples that raise an alarm. Specificity is the rest."""
    return 1 - reference.specificity(y, predicted)
