"""The classifier of section 2. Save this file before you test it, and hand it in."""

import numpy as np
from scipy.spatial.distance import cdist


class KernelClassifier:
    """Kernel ridge regression on the targets -1 and +1, for data with gaps.

    >>> model = KernelClassifier(sigma=2.0, lam=0.5)
    >>> model = model.fit(np.array([[1.0], [np.nan], [2.0], [7.0]]), np.array([0, 0, 0, 1]))
    >>> model.decision_function(np.array([[6.0], [np.nan], [50.0]])).round(2)
    array([ 0.34, -0.92, -0.5 ])
    >>> model.predict(np.array([[6.0], [np.nan], [50.0]]))
    array([1, 0, 0])
    """

    def __init__(self, sigma, lam):
        self.sigma = sigma
        self.lam = lam
        self.alpha = None  # until fit is called

    def fit(self, X, y):
        """Learn from X (n, p), which may have gaps, and y (n,). Return self."""
        ### BEGIN SOLUTION
        if not np.isin(y, [0, 1]).all():
            raise ValueError("the labels must be 0 and 1")
        self.medians = np.nanmedian(X, axis=0)
        self.examples = np.where(np.isnan(X), self.medians, X)
        targets = 2 * y - 1
        self.b = targets.mean()
        gram = np.exp(-cdist(self.examples, self.examples, "sqeuclidean") / (2 * self.sigma**2))
        self.alpha = np.linalg.solve(gram + self.lam * np.eye(len(y)), targets - self.b)
        return self
        ### END SOLUTION

    def decision_function(self, queries):
        """The scores (m,) of queries (m, p), which may have gaps."""
        ### BEGIN SOLUTION
        if self.alpha is None:
            raise RuntimeError("call fit before you use the model")
        complete = np.where(np.isnan(queries), self.medians, queries)
        similarities = np.exp(-cdist(complete, self.examples, "sqeuclidean") / (2 * self.sigma**2))
        return similarities @ self.alpha + self.b
        ### END SOLUTION

    def predict(self, queries):
        """The labels (m,) of queries (m, p): 1 where the score is above 0, and 0 elsewhere."""
        ### BEGIN SOLUTION
        return (self.decision_function(queries) > 0).astype(int)
        ### END SOLUTION
