"""Every place where a class's totals are shown, read back as `{student: total}`.

A total is None where that view says that it is not final.
"""

import contextlib
import csv
import logging
import re
import sys
import tempfile
import zipfile
from pathlib import Path
from unittest import mock

from nbgrader.apps import ExportApp, NbGraderAPI

from autograder.course.layout import Course
from autograder.course.stock.lines import CONFIG_LINES

from .courses import configure, gradebook, mlgrader

QUIET = logging.Logger("formgrader")
QUIET.addHandler(logging.NullHandler())
# As `init` wrote them in version 0.1.0.
OLD_LINES = [
    "c.Autograde.sanitize_preprocessors = []",
    'c.Autograde.autograde_preprocessors = ["autograder.course.adapter.Grade"]',
    'c.GenerateAssignment.preprocessors.append("autograder.course.adapter.KeepStockKernelsOut")',
]


def with_exchange(folder, *lines):
    (folder.parent / "exchange").mkdir(exist_ok=True)
    root = f"c.Exchange.root = {str(folder.parent / 'exchange')!r}"
    configure(folder, root, "c.CourseDirectory.course_id = 'course'", *lines)


def behind_nbgrader(folder):
    with_exchange(folder, *CONFIG_LINES.values())


def _course(folder):
    with mock.patch.object(sys, "path", list(sys.path)):
        return Course.open(folder)


def formgrader(folder):
    """What the formgrader's handlers call. Its buttons return `success` and a `log`."""
    course = _course(folder)
    with mock.patch("traitlets.log.get_logger", return_value=QUIET):
        api = NbGraderAPI(course.directory, config=course.config)
        api.log = QUIET
    return api


def press(folder, button, *arguments, succeeds=True):
    """Returns the button's log."""
    answer = getattr(formgrader(folder), button)(*arguments)
    assert answer["success"] == succeeds, answer
    return answer.get("log", "")


@contextlib.contextmanager
def _output():
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder, "output")


def _table(file):
    return list(csv.DictReader(file.read_text("utf-8-sig").splitlines()))


def _figure(text):
    return float(text) if text else None


def csv_rows(folder, name="hw"):
    with _output() as file:
        mlgrader(folder, "export", name, "--output", file)
        rows = _table(file)
    return {
        row["student"]: {key.removeprefix(f"{name}: "): cell for key, cell in row.items()}
        for row in rows
        if row[f"{name}: status"] != "not submitted"
    }


def in_csv(folder, name="hw"):
    return {student: _figure(row["total"]) for student, row in csv_rows(folder, name).items()}


def in_canvas(folder, name="hw"):
    with _output() as file:
        mlgrader(folder, "export", name, "--to", "canvas", "--output", file)
        rows = _table(file)[1:]
    with gradebook(folder) as book:
        students = {each.lms_user_id: each.id for each in book.students}
    return {students.get(row["ID"], row["SIS Login ID"]): _figure(row[name]) for row in rows}


def stock_csv_rows(folder, name="hw"):
    course = _course(folder)
    with _output() as file:
        course.config.ExportPlugin.to = str(file)
        app = ExportApp(config=course.config, coursedir=course.directory, log=QUIET)
        app.start()
        return {row["student_id"]: row for row in _table(file) if row["assignment"] == name}


def in_stock_csv(folder, name="hw"):
    rows = stock_csv_rows(folder, name).items()
    return {s: _figure(row["score"]) for s, row in rows if row["status"] != "not submitted"}


def exported_pages(folder, name="hw"):
    with _output() as file:
        mlgrader(folder, "export", name, "--to", "feedback", "--output", file)
        with zipfile.ZipFile(file) as archive:
            return {n.partition("/")[0]: archive.read(n).decode() for n in archive.namelist()}


def on_page(html):
    total = re.search(r'class="total">([\d.]+) <span>out of', html)
    return float(total[1]) if total and "Not final." not in html else None


def in_report(folder, name="hw"):
    mlgrader(folder, "report", name)
    students = (folder / "reports" / f"{name}.html").read_text().partition("<h2>Students")[2]
    rows = re.findall(r'class="id">(?:<a [^>]*>)?([^<]+).*class="figure">([^<]*)', students)
    return {s: float(total) if re.fullmatch(r"[\d.]+", total) else None for s, total in rows}


def in_formgrader(folder, name="hw"):
    return {
        row["student"]: row["score"]
        if row["autograded"] and not row["needs_manual_grade"]
        else None
        for row in formgrader(folder).get_submissions(name)
    }


def agreed(folder, name="hw"):
    """The totals, once every view has been seen to show the same. Run `grade` first."""
    totals = in_csv(folder, name)
    for view in (in_stock_csv, in_report, in_formgrader):
        assert view(folder, name) == totals, view.__name__
    final = {student: total for student, total in totals.items() if total is not None}
    assert {s: total for s, total in in_canvas(folder, name).items() if total is not None} == final
    assert {s: on_page(html) for s, html in exported_pages(folder, name).items()} == final
    for file in folder.glob(f"feedback/*/{name}/{name}.html"):
        assert on_page(file.read_text()) == totals[file.parts[-3]], file
    return totals
