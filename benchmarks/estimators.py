"""Fit and use one of scikit-learn's estimators on small data. Notebooks import this file."""

import inspect
import warnings

import numpy as np

# Importing the first two lists the estimators that are still experimental.
from sklearn.experimental import enable_halving_search_cv, enable_iterative_imputer  # noqa: F401
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.preprocessing import StandardScaler
from sklearn.utils import all_estimators

ESTIMATORS = dict(all_estimators())

# Above 15 features, searches for neighbours take the route through threadpoolctl.
X = np.random.default_rng(0).uniform(size=(60, 20))
LABELS = (X[:, 0] > np.median(X[:, 0])).astype(int)
TWO_LABELS = np.column_stack([LABELS, X[:, 1] > 0.5])
TARGET = 1 + X[:, 0] + X[:, 1]
WORDS = ["red fish", "blue fish", "one red boat"]
RECORDS = [{"red": 1, "fish": 2}, {"blue": 1}]


def _arguments(name):
    """What the estimator requires, and what keeps it quick on so little data."""
    inner = Ridge() if "Regress" in name else LogisticRegression()
    grid = {"C": [0.1, 1.0]}
    if_required = {
        "dictionary": X[:3],
        "estimator": inner.fit(X, LABELS) if name == "FrozenEstimator" else inner,
        "estimators": [("first", inner), ("second", inner)],
        "param_distributions": grid,
        "param_grid": grid,
        "steps": [("scale", StandardScaler()), ("model", inner)],
        "transformer_list": [("scale", StandardScaler())],
        "transformers": [("scale", StandardScaler(), [0, 1])],
    }
    if_accepted = {"n_jobs": 2, "n_estimators": 5, "random_state": 0}
    parameters = inspect.signature(ESTIMATORS[name]).parameters
    required = [key for key, each in parameters.items() if each.default is each.empty]
    arguments = {key: if_required[key] for key in required}
    arguments |= {key: value for key, value in if_accepted.items() if key in parameters}
    if name.endswith(("RandomProjection", "DictionaryLearning", "SparsePCA")):
        arguments["n_components"] = 2
    if name.endswith(("DictionaryLearning", "SparsePCA")):
        arguments["max_iter"] = 5
    particular = {
        "SelfTrainingClassifier": {"estimator": inner},
        "SequentialFeatureSelector": {"n_features_to_select": 1, "cv": 2},
        "TheilSenRegressor": {"max_subpopulation": 50},
        "TSNE": {"perplexity": 5, "max_iter": 250},
    }
    return arguments | particular.get(name, {})


def _data(name):
    particular = {
        "CountVectorizer": (WORDS,),
        "DictVectorizer": (RECORDS,),
        "FeatureHasher": (RECORDS,),
        "HashingVectorizer": (WORDS,),
        "IsotonicRegression": (X[:, 0], TARGET),
        "KernelCenterer": (X @ X.T,),
        "LabelBinarizer": (LABELS,),
        "LabelEncoder": (LABELS,),
        "MultiLabelBinarizer": (TWO_LABELS,),
        "PatchExtractor": (X.reshape(3, 20, 20),),
        "TfidfVectorizer": (WORDS,),
    }
    if name in particular:
        return particular[name]
    if name.startswith(("MultiOutput", "MultiTask", "PLS", "CCA")) or name.endswith("Chain"):
        return X, TWO_LABELS
    return X, TARGET if "Regress" in name and "Logistic" not in name else LABELS


def use(name):
    """Fit, then predict or transform. Says how many rows each method gave."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        estimator, data = ESTIMATORS[name](**_arguments(name)), _data(name)
        estimator.fit(*data)
        methods = [method for method in ("predict", "transform") if hasattr(estimator, method)]
        return {method: getattr(estimator, method)(data[0]).shape[0] for method in methods}
