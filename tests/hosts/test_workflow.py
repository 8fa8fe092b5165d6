"""The shell of the instructor's GitHub workflow."""

import tarfile

import pytest
import yaml

from autograder.course.build.kit import template
from tests.support.courses import environment, shell, write

RESULTS = ["gradebook.db", "feedback/a:b/hw/hw.html", "reports/hw.html", "uploads/grades.csv"]
RESULTS += ["autograded/ann/hw/plot.png:Zone.Identifier", 'autograded/ann/hw/-"<>|*?\r\n.txt']


@pytest.mark.parametrize("results", [RESULTS, ["gradebook.db"], []])
def test_the_artifact_is_one_file_whatever_students_call_theirs(tmp_path, results):
    *_, pack, upload = yaml.safe_load(template("instructor_workflow.yml"))["jobs"]["grade"]["steps"]
    course = tmp_path / "course"
    write(course, dict.fromkeys([*results, ".mlgrader/seed", "uploads/hw-gradescope.zip"], "x"))
    shell(course, "bash", "-e", "-c", pack["run"], env=environment(RUNNER_TEMP=str(tmp_path)))
    with tarfile.open(upload["with"]["path"].replace("${{ runner.temp }}", str(tmp_path))) as tar:
        assert sorted(member.name for member in tar if member.isfile()) == sorted(results)
