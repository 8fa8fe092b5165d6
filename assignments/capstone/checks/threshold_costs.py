import numpy as np

import reference
from autograder.authoring import Exercise

from .inputs import labels

costs = Exercise(reference.threshold_costs, points=2, loops=False)


def scored(rng, benign, malignant):
    y = labels(rng, benign, malignant)
    return rng.normal(y - 0.5, 0.8), y


@costs.case(weight=2)
def five_thresholds(rng):
    """30 examples and 5 thresholds."""
    return *scored(rng, 19, 11), np.linspace(-1, 1, 5), int(rng.integers(3, 9))


@costs.case
def at_the_threshold(rng):
    """Some scores are exactly at a threshold."""
    scores, y = scored(rng, 5, 3)
    return scores.round(1), y, np.unique(scores.round(1)), int(rng.integers(3, 9))


@costs.case(hidden=True)
def square(rng):
    """As many thresholds as examples, in no order and beyond both ends, and a fractional cost."""
    thresholds = rng.permutation(np.linspace(-6, 6, 25))
    return *scored(rng, 15, 10), thresholds, rng.uniform(2.2, 2.8)


@costs.sample
def three_examples(rng):
    return np.array([-0.5, 0.25, 0.75]), labels(rng, 2, 1), np.array([0.0, 1.0]), 5


@costs.solution
def by_a_cost_matrix(scores, y, thresholds, miss_cost):
    decisions = np.less.outer(thresholds, scores).astype(int)
    return np.array([[0, miss_cost], [1, 0]])[decisions, y].mean(axis=1)


@costs.mistake
def totals(scores, y, thresholds, miss_cost):
    """These are total costs. Divide by the number of examples."""
    return len(y) * reference.threshold_costs(scores, y, thresholds, miss_cost)


@costs.mistake
def costs_swapped(scores, y, thresholds, miss_cost):
    """You charge miss_cost for a false alarm. A miss is a malignant example that raises none."""
    return miss_cost * reference.threshold_costs(scores, y, thresholds, 1 / miss_cost)


@costs.mistake
def alarm_at_the_threshold(scores, y, thresholds, miss_cost):
    """A score that equals the threshold raises your alarm. Only a score above it should."""
    return reference.threshold_costs(scores, y, np.nextafter(thresholds, -np.inf), miss_cost)
