"""The capstone's data, and the bounds on its predictions. CAPSTONE_SEEDS=200 measures those."""

import io
import os

import numpy as np
import pandas as pd
import pytest
from sklearn import discriminant_analysis, linear_model, naive_bayes, neighbors, svm
from sklearn.metrics import balanced_accuracy_score

import reference
from autograder.authoring.checks import load_checks
from autograder.course.build.scaffolding import SHIPPED

SEEDS = int(os.environ.get("CAPSTONE_SEEDS", "3"))
REAL = pd.read_csv(SHIPPED / "vc_theory/breast_cancer.csv")
X, y = REAL.drop(columns="malignant").to_numpy(float), REAL["malignant"].to_numpy()
SENSIBLE = {
    "logistic": linear_model.LogisticRegression(),
    "ridge": linear_model.RidgeClassifier(),
    "nearest mean": neighbors.NearestCentroid(),
    "1 neighbour": neighbors.KNeighborsClassifier(1),
    "5 neighbours": neighbors.KNeighborsClassifier(5),
    "shared covariance": discriminant_analysis.LinearDiscriminantAnalysis(),
    "own covariances": discriminant_analysis.QuadraticDiscriminantAnalysis(),
    "naive Bayes": naive_bayes.GaussianNB(),
    "linear SVM": svm.SVC(kernel="linear"),
    "RBF SVM": svm.SVC(),
}


@pytest.fixture(scope="module")
def checks():
    return load_checks(SHIPPED / "capstone", "a seed")


def released(checks, name, **options):
    return pd.read_csv(io.BytesIO(checks.generated[name]), **options)


def predictions_of(checks):
    return next(each for each in checks.exercises if each.name == "predictions")


def test_cleaning_the_export_gives_the_table_that_later_sections_read(checks):
    export = released(checks, "export.csv", dtype=str)
    cleaned = reference.latest_records(reference.parse_records(export))
    given = released(checks, "patients.csv", index_col="patient")
    assert cleaned.to_csv(float_format="%g") == given.to_csv(float_format="%g")
    assert (len(given), sum(given["diagnosis"] == "malignant")) == (len(y), y.sum())
    complete = given.dropna().drop(columns=["sampled", "diagnosis"]).to_numpy()
    assert set(map(tuple, complete)) <= set(map(tuple, X))


def test_only_the_new_patients_depend_on_the_seed_and_their_order_tells_nothing(checks):
    other = load_checks(SHIPPED / "capstone", "another seed").generated
    assert [name for name in other if other[name] != checks.generated[name]] == ["new_patients.csv"]
    assert list(released(checks, "new_patients.csv")) == list(REAL)[:-1]
    labels = predictions_of(checks).expected
    for clue in (np.arange(len(labels)), np.roll(labels, 1)):
        assert abs(np.corrcoef(labels, clue)[0, 1]) < 0.06


def test_sensible_models_reach_the_top_bound_and_no_single_feature_does(checks):
    exercise = predictions_of(checks)
    (lowest, _), (top, _) = exercise.rule.options["steps"]
    given = released(checks, "patients.csv", index_col="patient").drop(columns="sampled")
    labels = given.pop("diagnosis").eq("malignant").to_numpy()
    complete = given.notna().all(axis=1).to_numpy()
    models = {
        name: model.fit(given.to_numpy()[complete], labels[complete]).predict
        for name, model in SENSIBLE.items()
    }
    fitted = reference.fit_kernel_classifier(given, labels, 8, 1)
    models["kernel ridge"] = lambda new: reference.kernel_classifier_scores(new, 8, *fitted) > 0
    metric, rows = exercise.rule.options["metric"], []
    for seed in range(SEEDS):
        new, truth = reference.draw_examples(
            X, y, len(exercise.expected), np.random.default_rng(seed)
        )
        rows.append({name: metric(predict(new), truth) for name, predict in models.items()})
        rows[-1]["one feature"] = max(metric(x > cut, truth) for x in new.T for cut in range(1, 10))
    scores = pd.DataFrame(rows)
    print(scores.agg(["min", "mean", "max"]).T.round(4))
    assert scores.pop("one feature").max() < top <= scores.min(axis=None)
    assert metric(0 * truth, truth) < lowest
    guess = new[:, 0] > 4
    assert metric(guess, truth) == pytest.approx(balanced_accuracy_score(truth, guess))
