import numpy as np
import pandas as pd
from scipy import linalg

import reference
from autograder.authoring import Exercise, close_to, raises

from .inputs import examples, filled, settings


class KernelClassifier:
    def __init__(self, sigma, lam):
        self.sigma, self.lam, self._fitted = sigma, lam, None

    def fit(self, X, y):
        self._fitted = reference.fit_kernel_classifier(X, y, self.sigma, self.lam)
        return self

    def decision_function(self, queries):
        if self._fitted is None:
            raise RuntimeError("call fit first")
        return reference.kernel_classifier_scores(queries, self.sigma, *self._fitted)

    def predict(self, queries):
        return (self.decision_function(queries) > 0).astype(int)


def fit_then_score(Model, sigma, lam, X, y, queries):
    model = Model(sigma, lam)
    model.fit(X, y)
    return model.decision_function(queries)


def fit_then_predict(Model, sigma, lam, X, y, queries):
    return Model(sigma, lam).fit(X, y).predict(queries)


def arguments_afterwards(Model, sigma, lam, X, y, queries):
    model = Model(sigma, lam)
    model.fit(X, y)
    model.decision_function(queries)
    # As tables, since an array that holds NaN is never a right answer.
    return {"X": pd.DataFrame(X), "y": y, "queries": pd.DataFrame(queries)}


def two_models_and_a_refit(Model, sigma, lam, X, y, queries):
    first, second = Model(sigma, lam), Model(2 * sigma, 3 * lam)
    first.fit(X[:9] + 1, y[:9])
    first.decision_function(queries)
    first.fit(X, y)
    second.fit(X[:12], y[:12])
    return first.decision_function(queries), second.decision_function(queries)


def misuses(Model, sigma, lam, X, y):
    return {
        "fit to labels 0 and 1": raises(ValueError, Model(sigma, lam).fit, X, y),
        "fit to labels -1 and 1": raises(ValueError, Model(sigma, lam).fit, X, 2 * y - 1),
        "fit to labels 0 and 2": raises(ValueError, Model(sigma, lam).fit, X, 2 * y),
        "decision_function before fit": raises(
            RuntimeError, Model(sigma, lam).decision_function, X
        ),
        "predict before fit": raises(RuntimeError, Model(sigma, lam).predict, X),
    }


classifier = Exercise(
    KernelClassifier, points=6, module="estimator", drive=fit_then_score, accept=close_to(1e-6)
)


def problem(rng, n, m, p=3, gaps=0.0):
    X, y = examples(rng, n, p, gaps)
    queries = examples(rng, m + 3, p, gaps)[0][3:]
    if gaps:
        X[-1, 0] = queries[0, 0] = np.nan
    return *settings(rng), X, y, queries


@classifier.case(weight=3, draws=1)
def complete_rows(rng):
    """The scores of 5 queries, after a fit to 14 examples with no gaps."""
    return problem(rng, 14, 5)


@classifier.case(weight=2)
def gaps(rng):
    """Gaps in the examples and in the queries."""
    return problem(rng, 20, 8, gaps=0.15)


@classifier.case(drive=fit_then_predict, weight=2, draws=1)
def labels_from_a_chain(rng):
    """KernelClassifier(sigma, lam).fit(X, y).predict(queries) gives labels 0 and 1."""
    return problem(rng, 40, 150)


@classifier.case(drive=arguments_afterwards, draws=1)
def arguments_unchanged(rng):
    """The caller's arrays are unchanged, and still have their gaps."""
    return problem(rng, 8, 3, p=2, gaps=0.2)


@classifier.case(drive=misuses, draws=1)
def errors(rng):
    """Other labels raise ValueError, and use before fit raises RuntimeError."""
    return *settings(rng), *examples(rng, 6, p=2)


@classifier.case(hidden=True, drive=two_models_and_a_refit, draws=1)
def separate_states(rng):
    """Two models do not disturb each other, and a second fit forgets the first."""
    return problem(rng, 20, 6, gaps=0.1)


@classifier.case(hidden=True)
def integers(rng):
    """Arrays of integers with repeated rows, and a single query."""
    sigma, lam, X, y, queries = problem(rng, 25, 1, p=2)
    X[-4:] = X[:4]
    return sigma, lam, X.astype(int), y, queries.astype(int)


@classifier.case(hidden=True, drive=fit_then_predict, weight=0.5, draws=1)
def score_of_zero(rng):
    """Among ordinary queries, one whose score is exactly 0."""
    sigma, lam, X, y, _ = problem(rng, 12, 1)
    # With classes of equal size b is 0, and far from every example so is the rest of the score.
    y[np.flatnonzero(y == 0)[:2]] = 1
    return sigma, lam, X, y, np.vstack([X, X[:1] + 1000])


@classifier.case(hidden=True, weight=0.5)
def one_class(rng):
    """All the training labels are the same."""
    sigma, lam, X, y, queries = problem(rng, 6, 4)
    return sigma, lam, X, np.full_like(y, rng.integers(2)), queries


@classifier.sample
def three_examples(rng):
    x = np.sort(rng.choice(np.arange(1.0, 7.0), 3, replace=False))
    return 2.0, 0.5, x[:, None], np.array([0, 0, 1]), np.array([[x[2] + 1]])


class InSteps(KernelClassifier):
    """A right answer, each of whose steps a mistake can replace."""

    def typical(self, X):
        return np.nanmedian(X, axis=0)

    def fill(self, X):
        return filled(X, self.values)

    def kernel(self, A, B):
        return reference.rbf_kernel(A, B, self.sigma)

    def targets(self, y):
        return 2 * y - 1

    def offset(self, t):
        return t.mean()

    def weights(self, K, t):
        return np.linalg.inv(K + self.lam * np.eye(len(K))) @ (t - self.b)

    def check(self, y):
        if not set(y) <= {0, 1}:
            raise ValueError("labels")

    def fit(self, X, y):
        self.check(y)
        self.values, self.b = self.typical(X), self.offset(self.targets(y))
        self.rows = self.fill(X)
        self._fitted = self.weights(self.kernel(self.rows, self.rows), self.targets(y))
        return self

    def decision_function(self, queries):
        if self._fitted is None:
            raise RuntimeError("not fitted")
        return self.kernel(self.fill(queries), self.rows) @ self._fitted + self.b


@classifier.solution
class ByInverse(InSteps):
    def predict(self, queries):
        return self.decision_function(queries) > 0


@classifier.solution
class InColumns(InSteps):
    def kernel(self, A, B):
        return np.array([np.exp(-((B - a) ** 2).sum(1) / 2 / self.sigma**2) for a in A])

    def weights(self, K, t):
        factor = linalg.cho_factor(K + np.diag([self.lam] * len(K)))
        return linalg.cho_solve(factor, t[:, None] - self.b)


@classifier.mistake
class FillsWithMeans(InSteps):
    """You fill the gaps with each column's mean. Use its median."""

    def typical(self, X):
        return np.nanmean(X, axis=0)


@classifier.mistake
class OneMedian(InSteps):
    """You fill every gap with the median of the whole array. Each column has its own."""

    def typical(self, X):
        return np.nanmedian(X)


@classifier.mistake
class MediansOfTheQueries(InSteps):
    """You fill the queries' gaps with the queries' own medians. Use those that fit found."""

    def fill(self, X):
        return filled(X, self.typical(X))


@classifier.mistake
class FillsInPlace(InSteps):
    """You write the medians into the caller's arrays. Fill a copy."""

    def fill(self, X):
        X[:] = filled(X, self.values)
        return X


@classifier.mistake
class KernelWithoutTheTwo(InSteps):
    """Your kernel divides by sigma^2. It should divide by 2 sigma^2."""

    def kernel(self, A, B):
        return super().kernel(A, B) ** 2


@classifier.mistake
class LabelsAsTargets(InSteps):
    """You fit the labels 0 and 1 themselves. The targets are -1 and +1."""

    def targets(self, y):
        return y


@classifier.mistake
class NoOffset(InSteps):
    """You leave out b. Subtract it from the targets, and add it to the scores."""

    def offset(self, t):
        return 0


@classifier.mistake
class TargetsNotCentred(InSteps):
    """You add b to the scores, but solve for t. Solve for t - b."""

    def weights(self, K, t):
        return super().weights(K, t + self.b)


@classifier.mistake
class OffsetNotAddedBack(InSteps):
    """You subtract b from the targets, but do not add it to the scores."""

    def decision_function(self, queries):
        return super().decision_function(queries) - self.b


@classifier.mistake
class PredictsSigns(InSteps):
    """predict gives -1 and +1. It should give the labels, 0 and 1."""

    def predict(self, queries):
        return np.sign(self.decision_function(queries))


@classifier.mistake
class ThresholdAtAHalf(InSteps):
    """predict compares the score with 0.5. The targets are -1 and +1, so compare it with 0."""

    def predict(self, queries):
        return self.decision_function(queries) > 0.5


@classifier.mistake
class ZeroIsMalignant(InSteps):
    """predict gives 1 for a score of exactly 0. Only a score above 0 should."""

    def predict(self, queries):
        return self.decision_function(queries) >= 0


@classifier.mistake
class TakesAnyLabels(InSteps):
    """fit accepts labels other than 0 and 1. It should raise ValueError."""

    def check(self, y):
        pass
