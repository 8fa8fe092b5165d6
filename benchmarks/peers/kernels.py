"""The reference's kernels, each beside the scikit-learn call that does the same job."""

import numpy as np
from sklearn.metrics import pairwise
from sklearn.preprocessing import PolynomialFeatures
from sklearn.svm import SVC

import reference


def pairs(n):
    rng = np.random.default_rng(n)
    A, B = rng.normal(size=(2, n, 20))
    yield (
        "linear_kernel",
        lambda: reference.linear_kernel(A, B),
        lambda: pairwise.linear_kernel(A, B),
    )
    yield (
        "polynomial_kernel",
        lambda: reference.polynomial_kernel(A, B, 3),
        lambda: pairwise.polynomial_kernel(A, B, 3, 1),
    )
    yield (
        "rbf_kernel",
        lambda: reference.rbf_kernel(A, B, 4),
        lambda: pairwise.rbf_kernel(A, B, 1 / 32),
    )
    yield (
        "sigmoid_kernel",
        lambda: reference.sigmoid_kernel(A, B, 0.1, 1),
        lambda: pairwise.sigmoid_kernel(A, B, 0.1, -1),
    )
    yield (
        "polynomial_feature_map",
        lambda: reference.polynomial_feature_map(A[:, :5], 3),
        lambda: PolynomialFeatures(3).fit_transform(A[:, :5]),
    )
    y = np.sign(A[:, 0] * A[:, 1] + 0.3 * B[:, 0])
    model, alpha = SVC(gamma=1 / 32).fit(A, y), np.zeros(n)
    alpha[model.support_] = np.abs(model.dual_coef_[0])
    yield (
        "kernel_svm_scores",
        lambda: reference.kernel_svm_scores(
            A, y, alpha, model.intercept_[0], lambda P, Q: reference.rbf_kernel(P, Q, 4), B
        ),
        lambda: model.decision_function(B),
    )
