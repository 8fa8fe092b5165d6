"""One estimator of each kind works in the sandbox. benchmarks/libraries.py tries them all."""

import pytest

from benchmarks.libraries import FILES, estimator_call
from tests.kernel.modes import SANDBOXES, grader_in
from tests.support import notebooks as nb
from tests.support.courses import plain_course
from tests.support.engine import load

# What each can do after fitting. They differ in how they use threads, processes and BLAS.
METHODS = {
    "BaggingClassifier": ["predict"],
    "ColumnTransformer": ["transform"],
    "DBSCAN": [],
    "GaussianMixture": ["predict"],
    "GridSearchCV": ["predict"],
    "HistGradientBoostingClassifier": ["predict"],
    "KMeans": ["predict", "transform"],
    "KNeighborsClassifier": ["predict"],
    "LogisticRegression": ["predict"],
    "MLPClassifier": ["predict"],
    "PCA": ["transform"],
    "RandomForestRegressor": ["predict"],
    "SVC": ["predict"],
}
ROWS = 60


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    folder = tmp_path_factory.mktemp("estimators")
    plain_course(folder, [nb.asserts(name, 1, estimator_call(name)) for name in METHODS], **FILES)
    return folder


@pytest.fixture(scope="module", params=SANDBOXES)
def cells(request, course):
    with grader_in(request.param, load(course, "hw")) as grader:
        result = grader.grade({"hw.ipynb": (course / "release/hw/hw.ipynb").read_bytes()})
    return {cell.mark.name: cell for cell in result.notebooks[0].cells}


@pytest.mark.parametrize("name", METHODS)
def test_estimator(cells, name):
    run = cells[name].run
    assert [failure.summary() for failure in run.failures] == []
    printed = "".join(data["text/plain"] for kind, data in run.outputs if kind == "stdout")
    assert printed == f"{dict.fromkeys(METHODS[name], ROWS)}\n"
    assert cells[name].mark.score == 1
