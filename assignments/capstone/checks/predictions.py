import numpy as np

import reference
from autograder.authoring import Value, at_least

from .files import new_labels, new_measurements, real, real_measurements
from .kernel_classifier import classifier


def balanced_accuracy(predictions, labels):
    return (np.mean(predictions[labels == 1] == 1) + np.mean(predictions[labels == 0] == 0)) / 2


# Sensible models score from 0.95 to 0.99, and the best single measurement about 0.93.
predictions = Value(
    "predictions",
    new_labels,
    points=4,
    accept=at_least(balanced_accuracy, {0.85: 0.5, 0.945: 1}),
    form=["labels"],
    uses=[classifier],
)


@predictions.solution
def by_logistic_regression():
    w, b = reference.fit_logistic(real_measurements, real["malignant"], 1)
    return new_measurements @ w + b > 0


@predictions.solution
def by_nearest_means():
    return reference.nearest_mean_classify(
        real_measurements, real["malignant"], new_measurements
    ).tolist()
