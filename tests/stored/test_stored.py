"""Each zip is a graded course as that format version stored it. Never make one again."""

import shutil
from pathlib import Path

import pytest

from tests.support.courses import mlgrader, page, shell, totals

SCORES = {"right_1": 2.5, "mistaken_2": 1.0}


@pytest.fixture(params=sorted(Path(__file__).parent.glob("*.zip")), ids=lambda path: path.stem)
def course(request, tmp_path):
    shutil.unpack_archive(request.param, tmp_path)
    return tmp_path


def test_its_records_open(course):
    assert "right_1: best_constant none -> 0.5" in mlgrader(course, "history", "tiny").out
    mlgrader(course, "report", "tiny")
    assert "Your errors cancel" in (course / "reports/tiny.html").read_text()
    mlgrader(course, "export", "tiny", "--to", "csv", "--output", "scores.csv")
    assert "2.5" in (course / "scores.csv").read_text()


@pytest.mark.parametrize("rebuilt", [False, True])
def test_it_regrades_to_the_same_scores(course, rebuilt):
    if rebuilt:
        mlgrader(course, "build", "tiny")
    mlgrader(course, "grade", "tiny", "--force")
    assert totals(course, "tiny") == SCORES
    assert "Say why." in page(course, "right_1", "tiny")


def test_its_release_still_tests_an_answer(course):
    shutil.copy(course / "submitted/right_1/tiny/tiny.ipynb", course / "release/tiny")
    assert "1 passed" in shell(course / "release/tiny", "pytest").stdout
