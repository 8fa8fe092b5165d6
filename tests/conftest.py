import os
import shutil

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest
from hypothesis import HealthCheck, settings

from tests.support import courses
from tests.support import notebooks as nb
from tests.support.warm import WarmEngine

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("HYPOTHESIS_EXAMPLES", "30")),
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

SEED = "a seed for the tests alone"


@pytest.fixture(scope="session")
def plain_template(tmp_path_factory):
    """Not to be changed: use `plain`."""
    folder = tmp_path_factory.mktemp("plain")
    courses.plain_course(folder)
    return folder


@pytest.fixture
def plain(plain_template, tmp_path):
    """A plain nbgrader course with the assignment hw."""
    return shutil.copytree(plain_template, tmp_path / "course")


@pytest.fixture(scope="session")
def blank(plain_template):
    return nb.load(plain_template / "release/hw/hw.ipynb")


@pytest.fixture
def right(blank):
    return nb.answered(blank, **courses.RIGHT)


@pytest.fixture(scope="session")
def built_template(tmp_path_factory):
    """Not to be changed: use `built`."""
    folder = tmp_path_factory.mktemp("built") / "course"
    courses.mlgrader(folder.parent, "init", "course")
    (folder / ".mlgrader/seed").write_text(SEED)
    courses.mlgrader(folder, "build", "least_squares")
    return folder


@pytest.fixture
def built(built_template, tmp_path):
    """A course from `mlgrader init`, in which least_squares is built."""
    return shutil.copytree(built_template, tmp_path / "course")


@pytest.fixture(scope="session")
def solved(built_template):
    return nb.load(built_template / "source/least_squares/least_squares.ipynb")


@pytest.fixture(scope="module")
def warm():
    """The module's commands grade on one sandbox, and start none of their own."""
    with WarmEngine() as engine, pytest.MonkeyPatch.context() as patch:
        engine.stand_in_for_pools(patch)
        yield engine
