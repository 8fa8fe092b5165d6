"""Courses on disk, and the commands that are run in them."""

import contextlib
import io
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from nbgrader.api import Gradebook
from nbgrader.converters import GenerateAssignment

from autograder import cli
from autograder.course.gradebook.database import open_gradebook
from autograder.course.layout import Course

from . import notebooks as nb

PROGRAMS = Path(sys.executable).parent

HOMEWORK = [
    nb.text("# Homework\nWrite two functions, with $x^2$ in mind."),
    nb.code("import numpy as np\nfrom numpy.testing import assert_allclose"),
    nb.given("data", "SAMPLE = np.array([1.0, 2.0, 6.0])"),
    nb.text("The mean."),
    nb.answer("mean(x)", "return x.sum() / len(x)"),
    nb.asserts(
        "test_mean",
        2,
        "assert mean(SAMPLE) == 3\nassert mean(np.array([4.0])) == 4",
        "np.testing.assert_allclose(mean(np.array([10.5, 20.25])), 15.375)",
    ),
    nb.text("The squares."),
    nb.answer("squares(x)", "return x**2"),
    nb.asserts("test_squares", 3, "got = squares(SAMPLE)\nassert_allclose(got, [1, 4, 36])"),
    nb.text("Why?"),
    nb.written("why", 1),
]
RIGHT = {"mean": "total = np.sum(x)\nreturn total / x.size", "squares": "return x * x"}


@dataclass
class Run:
    status: int
    out: str
    err: str


def mlgrader(folder, *arguments, status=0):
    """Run a command in this process, which saves importing nbgrader again."""
    out, err, code = io.StringIO(), io.StringIO(), 0
    with (
        contextlib.chdir(folder),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
        mock.patch.object(sys, "argv", ["mlgrader", *map(str, arguments)]),
        mock.patch.object(sys, "path", list(sys.path)),
    ):
        try:
            cli.run()
        except SystemExit as ending:
            code = ending.code or 0
    assert code == status, out.getvalue() + err.getvalue()
    return Run(code, out.getvalue(), err.getvalue())


def environment(**extra):
    return {**os.environ, "PATH": f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}", **extra}


def shell(folder, *command, check=True, env=None):
    words = [str(word) for word in command]
    done = subprocess.run(
        words, cwd=folder, env=env or environment(), capture_output=True, text=True
    )
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


def write(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        data = nb.dump(content) if isinstance(content, dict) else content
        path.write_bytes(data.encode() if isinstance(data, str) else data)


def configure(folder, *lines):
    file = folder / "nbgrader_config.py"
    before = file.read_text() if file.exists() else "c = get_config()\n"
    file.write_text(before + "\n".join(lines) + "\n")


def generate(folder, name, files):
    """Write a plain assignment's source, and release it with nbgrader's own converter."""
    folder.mkdir(exist_ok=True)
    course = Course.open(folder)
    write(course.folder("source", name), files)
    course.directory.assignment_id = name
    with open_gradebook(course, create=True):
        GenerateAssignment(coursedir=course.directory, config=course.config, force=True).start()


def plain_course(folder, cells=HOMEWORK, **files):
    """A course that has never seen `mlgrader init`. Returns its released notebook."""
    generate(folder, "hw", {"hw.ipynb": nb.notebook(cells), **files})
    return nb.load(Course.open(folder).folder("release", "hw") / "hw.ipynb")


def submit(folder, student, document, name="hw", **files):
    write(folder / "submitted" / student / name, {f"{name}.ipynb": document, **files})


def gradebook(folder):
    return Gradebook(f"sqlite:///{folder / 'gradebook.db'}")


def grades(folder, name="hw"):
    """Every cell's automatic score, whether it needs a person, and its comment, by nbgrader's API."""
    with gradebook(folder) as book:
        return {
            submission.student_id: {
                (notebook.name, row.name, type(row).__name__): (
                    (row.auto_score, row.needs_manual_grade)
                    if row in notebook.grades
                    else row.auto_comment
                )
                for notebook in submission.notebooks
                for row in (*notebook.grades, *notebook.comments)
            }
            for submission in book.assignment_submissions(name)
        }


def totals(folder, name="hw"):
    with gradebook(folder) as book:
        submissions = book.assignment_submissions(name)
        return {each.student_id: each.score - each.late_submission_penalty for each in submissions}


def mark_by_hand(folder, student, cell, score, comment=None, name="hw", extra=None):
    """As the formgrader saves one."""
    with gradebook(folder) as book:
        grade = book.find_grade(cell, name, name, student)
        grade.manual_score, grade.extra_credit = score, extra
        grade.needs_manual_grade = score is None and grade.auto_score is None
        if comment:
            book.find_comment(cell, name, name, student).manual_comment = comment
        book.db.commit()


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def page(folder, student, name="hw"):
    return (folder / "feedback" / student / name / f"{name}.html").read_text()
