import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics
from sklearn.compose import TransformedTargetRegressor
from sklearn.impute import SimpleImputer
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import reference

seeds = st.integers(0, 2**32)


def problem(seed, n=41):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(n) % 3 == 0) * 1
    X = rng.normal(2 + y[:, None], 1, (n, 3))
    X[3:][rng.random((n - 3, 3)) < 0.1] = np.nan
    return X, y


def peer(sigma, lam):
    ridge = KernelRidge(alpha=lam, kernel="rbf", gamma=1 / (2 * sigma**2))
    centred = TransformedTargetRegressor(ridge, transformer=StandardScaler(with_std=False))
    return make_pipeline(SimpleImputer(strategy="median"), centred)


@given(seeds, st.floats(0.5, 10), st.floats(0.01, 10))
def test_the_classifier_is_scikit_learns(seed, sigma, lam):
    (X, y), (queries, _) = problem(seed), problem(seed + 1)
    fitted = reference.fit_kernel_classifier(X, y, sigma, lam)
    scores = reference.kernel_classifier_scores(queries, sigma, *fitted)
    np.testing.assert_allclose(
        scores, peer(sigma, lam).fit(X, 2 * y - 1).predict(queries), atol=1e-9
    )
    np.testing.assert_array_equal(X, problem(seed)[0])


@given(seeds, st.integers(2, 9))
def test_each_class_is_dealt_by_itself(seed, k):
    _, y = problem(seed)
    assert list(reference.stratified_folds(y, k)) == list(pd.Series(y).groupby(y).cumcount() % k)


def test_cross_validation_is_scikit_learns():
    X, y = problem(0)
    folds = reference.stratified_folds(y, 3)
    errors = reference.error_table(X, y, folds, [3, 1], [0.01, 0.3, 5])
    for (sigma, lam), error in errors.stack().items():
        scores = cross_val_predict(peer(sigma, lam), X, 2 * y - 1, cv=PredefinedSplit(folds))
        ours = reference.cross_validated_scores(X, y, folds, sigma, lam)
        np.testing.assert_allclose(ours, scores, atol=1e-9)
        assert error == pytest.approx(metrics.zero_one_loss(y, scores > 0))


def test_a_tie_goes_to_the_largest_sigma_and_then_the_largest_lam():
    errors = pd.DataFrame([[1, 1, 2], [2, 2, 2], [1, 1, 1]], [4, 8, 2], [0.5, 0.1, 9])
    assert reference.best_settings(errors) == (4, 0.5)


def test_the_learning_curve_is_scikit_learns():
    (X, y), (X_val, y_val), sizes = problem(1), problem(2), [41, 9, 21]
    curves = reference.learning_curve(X, y, X_val, y_val, sizes, 2, 0.3)
    for m, training, validation in zip(sizes, *curves, strict=True):
        model = peer(2, 0.3).fit(X[:m], 2 * y[:m] - 1)
        assert training == np.mean((model.predict(X[:m]) > 0) != y[:m])
        assert validation == np.mean((model.predict(X_val) > 0) != y_val)


@given(seeds)
def test_rates_and_costs_follow_from_the_confusion_matrix(seed):
    X, y = problem(seed)
    scores, thresholds = np.nansum(X, axis=1).round(), [7, -9, 99]
    costs = reference.threshold_costs(scores, y, thresholds, 2.5)
    for threshold, cost in zip(thresholds, costs, strict=True):
        (cleared, alarms), (misses, found) = metrics.confusion_matrix(y, scores > threshold)
        assert cost == pytest.approx((2.5 * misses + alarms) / len(y))
        assert reference.sensitivity(y, scores > threshold) == found / (found + misses)
        assert reference.specificity(y, scores > threshold) == cleared / (cleared + alarms)


def test_drawn_examples_keep_each_classs_share_distributions_and_correlations():
    rng = np.random.default_rng(0)
    y = np.repeat([0, 1], [400, 200])
    shared = rng.normal(size=600)
    X = np.column_stack([np.exp(shared + y), (1 - 2 * y) * shared + rng.normal(size=600), y + 3])
    drawn, labels = reference.draw_examples(X, y, 9000, rng)
    assert labels.mean() == pytest.approx(1 / 3, abs=0.02)
    for label in (0, 1):
        real, new = X[y == label], drawn[labels == label]
        assert stats.ks_2samp(real, new, method="asymp").statistic.max() < 0.04
        correlations = [stats.spearmanr(each[:, :2]).statistic for each in (real, new)]
        assert correlations[1] == pytest.approx(correlations[0], abs=0.05)


X, y = problem(0, 6)


@pytest.mark.parametrize(
    ("function", "arguments", "complaint"),
    [
        (reference.fit_kernel_classifier, (X, 2 * y - 1, 1, 1), "only 0 and 1"),
        (reference.fit_kernel_classifier, (X * [1, 1, np.nan], y, 1, 1), "every column"),
        (reference.fit_kernel_classifier, (X + np.inf, y, 1, 1), "infinity"),
        (reference.fit_kernel_classifier, (X, y, 1, 0), "lam"),
        (reference.stratified_folds, (y, 1), "at least 2"),
        (reference.cross_validated_scores, (X, y, 0 * y, 1, 1), "2 folds"),
        (reference.learning_curve, (X, y, X, y, [7], 1, 1), "at most"),
        (reference.sensitivity, (0 * y, y), "label 1"),
    ],
)
def test_bad_input_is_refused(function, arguments, complaint):
    with pytest.raises(ValueError, match=complaint):
        function(*arguments)
