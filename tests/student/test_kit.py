"""What a student gets from a release, in an environment that has no mlgrader."""

import json
import os
import re
import shutil
import sys
import zipfile
from pathlib import Path

import pytest
from nbgrader.validator import Validator

from tests.support import notebooks as nb
from tests.support.courses import environment, mlgrader, shell, write
from tests.support.golden import golden

NAME = "least_squares"
GOLDEN = Path(__file__).parent / "golden"
MISTAKES = {
    "squared_risk": "while True:\n    pass",
    "zero_one_risk": "return np.meen(y != predictions)",
    "squared_error_gradient": "print(X)",
    "polynomial_basis": "return np.vander(x, degree + 1, increasing=True)",
    "standardise": "return (queries - X.mean(0)",
    "soft_threshold": "return z * (abs(z) > t)",
    "effective_degrees_of_freedom": "import os\nos._exit(3)",
    "fit_lasso": "from sklearn.linear_model import Lasso\nLasso(lam)",
}


@pytest.fixture(scope="module")
def python(built_template, tmp_path_factory):
    """KIT_PYTHON names another interpreter to try, with the release's requirements installed."""
    if "KIT_PYTHON" in os.environ:
        return os.environ["KIT_PYTHON"]
    venv = tmp_path_factory.mktemp("student")
    shell(venv, sys.executable, "-m", "venv", "--without-pip", ".")
    requirements = built_template / "release" / NAME / "requirements.txt"
    shell(venv, "uv", "pip", "install", "--quiet", "--python", ".", "-r", requirements)
    assert shell(venv, venv / "bin/python", "-c", "import reference", check=False).returncode
    return venv / "bin/python"


@pytest.fixture
def release(built_template, tmp_path):
    return shutil.copytree(built_template / "release" / NAME, tmp_path / "desk" / NAME)


def run_pytest(python, folder, *options):
    ours = ("CI", "PYTHONPATH", "PYTEST_ADDOPTS", "PYTHONDONTWRITEBYTECODE")
    env = {k: v for k, v in environment(COLUMNS="100").items() if k not in ours}
    return shell(folder, python, "-m", "pytest", "-q", "-rN", *options, check=False, env=env)


def compare(name, text):
    text = re.sub(r" in [\d.]+s( \(.*\))?$", "", text.rstrip()) + "\n"
    assert text == golden(GOLDEN / name, text)


def test_blank(python, release):
    run = run_pytest(python, release)
    assert run.returncode == 1
    compare("blank.txt", run.stdout)


def test_mistaken(python, release, solved):
    document = nb.rewritten(solved, **MISTAKES)
    document["cells"].append(nb.code("name = input()"))
    write(release, {f"{NAME}.ipynb": document})
    compare("mistaken.txt", run_pytest(python, release).stdout)


def test_solved_and_renamed(python, release, solved):
    write(release, {f"{NAME} (1).ipynb": solved})
    run = run_pytest(python, release)
    assert run.returncode == 0
    compare("solved.txt", run.stdout)


def test_from_above_several_releases(python, release, solved, built):
    mlgrader(built, "new", "week")
    mlgrader(built, "build", "week")
    shutil.copytree(built / "release/week", release.parent / "week")
    write(release, {f"{NAME}.ipynb": solved})
    assert "1 failed, 11 passed" in run_pytest(python, release.parent).stdout
    assert "1 passed, 11 deselected" in run_pytest(python, release.parent, "-k", "fit_ridge").stdout
    write(release, {f"{NAME}.ipynb": "{"})
    assert f"{NAME}.ipynb is not valid JSON" in run_pytest(python, release, "-x").stdout


def test_the_kit_calls_nothing_that_windows_lacks(release):
    code = "\n".join(path.read_text() for path in release.rglob("*.py"))
    unix_only = (
        r"\bos\.(fork\(\)[^`]|kill|set[a-z]*id|get[a-z]*[ug]id|pwrite|pread|fchmod|O_NOFOLLOW)"
    )
    assert "subprocess.Popen" in code
    assert not re.findall(unix_only + r"|import (fcntl|resource|signal|select|pwd)|pass_fds", code)


def test_check_cells_and_validate_give_the_same_verdicts(release, solved, monkeypatch):
    monkeypatch.setenv("PATH", environment()["PATH"])
    document = nb.load(release / f"{NAME}.ipynb")
    flaws = {name: MISTAKES[name] for name in ("squared_risk", "polynomial_basis")}
    for cell, own in zip(document["cells"], nb.rewritten(solved, **flaws)["cells"], strict=True):
        cell["source"] = "" if "tags" in cell["metadata"] else own["source"]
    write(release, {f"{NAME}.ipynb": document})
    result = Validator().validate(str(release / f"{NAME}.ipynb"))
    hang, wrong = (failed["raw_error"] for failed in result["failed"])
    assert "still running after 6 s" in hang
    assert wrong.partition("\n\n")[2] in (GOLDEN / "mistaken.txt").read_text()


def test_the_colab_cell_unpacks_the_zip_but_not_over_the_notebook(python, built_template, tmp_path):
    archive = shutil.copy(built_template / "uploads" / f"{NAME}.zip", tmp_path)
    saved = json.loads(zipfile.ZipFile(archive).read(f"{NAME}/{NAME}.ipynb"))
    set_up = "".join(nb.find(saved, "set_up")["source"])
    colab = f"class files:\n    upload = lambda: {{'{NAME}.zip': b''}}"
    script = f"import google.colab\n{set_up}\nfrom mlgrader_kit import check\n"
    script += "def zero_one_risk(y, p): return (y != p).mean()\ncheck('zero_one_risk')"
    write(tmp_path, {"google/colab.py": colab, "cells.py": script})
    assert "1 of 1 public tests passed" in shell(tmp_path, python, "cells.py").stdout
    assert not list(tmp_path.glob("*.ipynb"))
