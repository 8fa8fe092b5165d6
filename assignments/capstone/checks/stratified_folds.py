import numpy as np

import reference
from autograder.authoring import Exercise, exactly

from .inputs import labels

folds = Exercise(reference.stratified_folds, points=1, accept=exactly())


@folds.case
def three_folds(rng):
    """17 examples in 3 folds."""
    return labels(rng, 10, 7), 3


@folds.case(hidden=True)
def rare_class(rng):
    """300 examples, and a class with fewer examples than there are folds."""
    return labels(rng, *rng.permutation([296, 4])), int(rng.integers(6, 8))


@folds.sample
def six_examples(rng):
    return labels(rng, 3, 3), 2


@folds.solution
def by_counters(y, k):
    seen, result = [0, 0], []
    for label in y:
        result.append(seen[label] % k)
        seen[label] += 1
    return result


@folds.mistake
def not_stratified(y, k):
    """You deal all the examples as one pack. Deal each class by itself."""
    return np.arange(len(y)) % k


@folds.mistake
def dealing_on(y, k):
    """Class 1 starts at the fold where class 0 stopped. Each class starts at fold 0."""
    return np.argsort(np.argsort(y, kind="stable")) % k


@folds.mistake
def counting_from_one(y, k):
    """The first example of each class goes to your fold 1. Count from 0."""
    return (reference.stratified_folds(y, k) + 1) % k
