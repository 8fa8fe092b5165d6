"""What the cases of several exercises are made from."""

import numpy as np

# By label.
SPELLINGS = (
    ["benign", "Benign", "BENIGN", " benign", "B", "b "],
    ["malignant", "Malignant", "MALIGNANT", "malignant ", "M", " m"],
)
UNDIAGNOSED = ["pending", "borderline", "missing", ""]
UNREADABLE = ["?", "", "0", "99", "-1", "n.d."]


def labels(rng, benign, malignant):
    return rng.permutation(np.repeat([0, 1], [benign, malignant]))


def examples(rng, n, p=3, gaps=0.0):
    """Skewed features in two classes that overlap. The first three rows have no gaps."""
    y = labels(rng, n - n // 3, n // 3)
    X = 1 + rng.gamma(2, 1, (n, p)) + y[:, None] * rng.uniform(0.8, 1.6, p)
    X[3:][rng.random((n - 3, p)) < gaps] = np.nan
    return X, y


def settings(rng):
    """A sigma and a lam that are far from 1, and from each other."""
    return round(rng.uniform(1.6, 2.8), 2), round(rng.uniform(0.1, 0.5), 2)


def filled(X, values):
    return np.where(np.isnan(X), values, X)
