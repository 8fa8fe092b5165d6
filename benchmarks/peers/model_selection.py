"""The reference's cross-validation and network, each beside scikit-learn's."""

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.neural_network import MLPRegressor

import reference


def ridge(X, y):
    return Ridge().fit(X, y).predict


def pairs(n):
    rng = np.random.default_rng(n)
    X = rng.normal(size=(n, 20))
    y = np.sin(X[:, 0]) + rng.normal(size=n)
    folds = PredefinedSplit(np.arange(n) % 5)
    yield (
        "k_fold_risk",
        lambda: reference.k_fold_risk(ridge, X, y, 5),
        lambda: np.mean((y - cross_val_predict(Ridge(), X, y, cv=folds)) ** 2),
    )
    network = MLPRegressor(
        hidden_layer_sizes=[30], activation="tanh", solver="sgd", batch_size=n, shuffle=False
    ).partial_fit(X, y)
    (W, v), (c, b) = network.coefs_, network.intercepts_
    parameters = W.copy(), c.copy(), v.flatten(), b.item()
    yield (
        "network_output",
        lambda: reference.network_output(X, *parameters),
        lambda: network.predict(X),
    )
    # One full-batch step is the nearest that scikit-learn's public interface has to a gradient.
    yield (
        "network_gradient",
        lambda: reference.network_gradient(X, y, *parameters),
        lambda: network.partial_fit(X, y),
    )
