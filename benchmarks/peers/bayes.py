"""The reference's Gaussian models, each beside the scikit-learn call that does the same job."""

import warnings

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

import reference


def pairs(n):
    rng = np.random.default_rng(n)
    y = np.arange(n) % 3
    X = rng.normal(size=(n, 20)) + 0.7 * rng.normal(size=(n, 1)) + rng.normal(size=(3, 20))[y]
    model = priors, means, covariances = reference.fit_class_gaussians(X, y)
    quadratic = QuadraticDiscriminantAnalysis().fit(X, y)
    mixture = GaussianMixture(
        3,
        max_iter=1,
        reg_covar=0,
        init_params="random",
        weights_init=priors,
        means_init=means,
        precisions_init=np.linalg.inv(covariances),
    )

    def one_iteration():
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            return mixture.fit(X)

    fitted = one_iteration()
    yield (
        "fit_class_gaussians",
        lambda: reference.fit_class_gaussians(X, y),
        lambda: QuadraticDiscriminantAnalysis().fit(X, y),
    )
    yield (
        "shared_covariance",
        lambda: reference.shared_covariance(X, y),
        lambda: LinearDiscriminantAnalysis(solver="lsqr").fit(X, y),
    )
    yield (
        "gaussian_posteriors",
        lambda: reference.gaussian_posteriors(X, *model),
        lambda: quadratic.predict_proba(X),
    )
    yield (
        "mixture_log_density",
        lambda: reference.mixture_log_density(X, *model),
        lambda: fitted.score_samples(X),
    )
    yield "em_step", lambda: reference.em_step(X, *model), one_iteration
