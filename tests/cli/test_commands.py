import os
import shutil
import sys
import zipfile
from importlib import metadata

import pytest

from autograder.sandbox import landlock
from tests.support.courses import PROGRAMS, environment, mlgrader, shell, submit, totals


def test_the_demo_grades_each_student_as_built_and_shows_the_report(tmp_path):
    assert "All 36 got the result" in mlgrader(tmp_path, "demo").out
    report = (tmp_path / "demo/reports/least_squares.html").read_text()
    similar = report[report.index("<h2>Similar answers") : report.index("<h2>Students")]
    assert similar.count("<details") == 1
    assert all(text in similar for text in ("student03", "student04", "fit_lasso 100%"))
    assert all(text in report for text in ("penalised offset", "with no hint yet", "student06: "))
    (tmp_path / "demo/mine.txt").write_text("work")
    assert "has changed" in mlgrader(tmp_path, "demo", status=1).err


def test_help_imports_nothing_heavy(tmp_path):
    imports = shell(tmp_path, sys.executable, "-X", "importtime", PROGRAMS / "mlgrader", "--help")
    assert "grade" in imports.stdout
    assert not any(name in imports.stderr for name in ("numpy", "nbgrader", "IPython"))


def test_doctor(plain):
    said = mlgrader(plain, "doctor").out
    assert "ok      student code cannot open the course's files" in said
    assert said.endswith("The sandbox holds.\n")


@pytest.mark.skipif(os.geteuid() != 0 or not shutil.which("setpriv"), reason="needs root")
def test_an_ordinary_user_gets_the_sandbox_or_a_refusal(plain, right, tmp_path):
    submit(plain, "one", right)
    shell(tmp_path, "chown", "-R", "65534", ".")
    # The one capability only lets this user reach a Python that is in root's home.
    user = [
        "setpriv",
        "--reuid=65534",
        "--inh-caps=+dac_read_search",
        "--ambient-caps=+dac_read_search",
    ]
    env = environment(HOME=str(tmp_path))
    assert "The sandbox holds" in shell(plain, *user, "mlgrader", "doctor", env=env).stdout
    hide = (
        "import pyseccomp as s, autograder.cli; f = s.SyscallFilter(s.ALLOW); "
        "f.add_rule(s.ERRNO(38), 444); f.load(); autograder.cli.main()"
    )
    command = [*user, sys.executable, "-c", hide, "grade", "hw"]
    assert landlock.version()
    assert "no Landlock" in shell(plain, *command, env=env, check=False).stderr
    assert totals(plain) == {}
    assert "The sandbox is off" in shell(plain, *command, "--no-sandbox", env=env).stderr
    assert totals(plain) == {"one": 5}


def test_the_wheel_in_a_course_installs_and_is_whole(built, tmp_path):
    [wheel] = (built / ".github/mlgrader").glob("*.whl")
    shell(tmp_path, "pip", "install", "--quiet", "--no-deps", "--target", "site", wheel)
    assert "autograder/reports/templates/page.css" in zipfile.ZipFile(wheel).namelist()
    env = environment(PYTHONPATH=str(tmp_path / "site"))
    shell(tmp_path, tmp_path / "site/bin/mlgrader", "init", "second", env=env)
    assert (
        "The sandbox holds"
        in shell(tmp_path, tmp_path / "site/bin/mlgrader", "doctor", env=env).stdout
    )
    assert (tmp_path / "second/assignments/least_squares/checks.py").exists()


def test_the_version_is_the_installed_one(tmp_path):
    assert mlgrader(tmp_path, "--version").out == f"mlgrader {metadata.version('mlgrader')}\n"
