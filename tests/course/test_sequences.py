"""Random sequences of all that happens to an assignment, against a model of what must come of it.

After each step every view agrees, no mark is lost, and nothing for students holds a secret.
"""

import contextlib
import itertools
import json
import math
import os
import random
import shutil
import signal
import sys
import zipfile
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial

import pytest
from sqlalchemy import event
from sqlalchemy.engine import Engine

from autograder.engine.oracle import run_solution
from autograder.engine.submission import read_submission
from autograder.errors import Held
from tests.support import notebooks as nb
from tests.support import views
from tests.support.courses import configure, generate, gradebook, mark_by_hand, mlgrader, write
from tests.support.engine import load

SECRETS = ("MODEL_ANSWER", "model_code", "70707")
DUE = datetime(2027, 2, 1, 12)
STUDENTS = ["ann", "bob", "cy"]
CODE = {"right": "return x * unit", "wrong": "return x * unit + (x > 100)", "broken": None}
WORK = list(itertools.product(["right", "right", "wrong", "wrong", "broken"], ["", "One.", "Two."]))
STEPS = []


def step(weight, **choices):
    def register(action):
        STEPS.extend([(action, choices)] * weight)
        return action

    return register


def kills(most):
    return [*range(1, most + 1), *[None] * most]


@dataclass(frozen=True)
class Edition:
    test_points: int = 2
    text_points: int = 4
    prose: int = 0
    comment: int = 0
    # Each value sets `unit` by other code. An old copy that ran as well would spoil it.
    code: int = 0

    @property
    def given(self):
        return f"unit /= {2 + self.code}  # remark {self.comment}\nunit *= {2 + self.code} / 2"

    def built_files(self):
        checks = f'''
from autograder.authoring import Exercise

def scale(x):
    return x / 2

one = Exercise(scale, points={self.test_points})

@one.case(weight=0)
def small(rng):
    """Small."""
    return (rng.uniform(1, 2),)

@one.case(hidden=True)
def large(rng):
    """Large."""
    return (70707.0,)
'''
        cells = [
            "\nunit = 1",
            f"\n{self.given}",
            "\ndef scale(x):\n    ### BEGIN SOLUTION\n    model_code = x * unit\n    return model_code\n    ### END SOLUTION",
            f" [markdown]\n# Why, take {self.prose}?",
            f' [markdown] answer="why" points={self.text_points}\n# MODEL_ANSWER',
            f" [markdown]\n# The end, take {self.prose}.",
        ]
        notebook = "".join(f"# %%{cell}\n\n" for cell in cells)
        return {"assignments/hw/checks.py": checks, "assignments/hw/notebook.py": notebook}

    def plain_files(self):
        cells = [
            nb.given("start", "unit = 1"),
            nb.code(self.given),
            nb.answer("scale(x)", "model_code = x * unit\nreturn model_code"),
            nb.asserts(
                "test_scale", self.test_points, "", "assert abs(scale(70707) - 70707 / 2) < 0.1"
            ),
            nb.text(f"Why, take {self.prose}?"),
            nb.written("why", self.text_points, "MODEL_ANSWER"),
            nb.text(f"The end, take {self.prose}."),
        ]
        return {"source/hw/hw.ipynb": nb.notebook(cells)}


@dataclass
class Student:
    code: str
    text: str
    time: datetime
    # Marks by hand, as (score, extra credit), and the comment.
    why: tuple = (None, None)
    test: tuple = (None, None)
    comment: str | None = None


class Term:
    def __init__(self, engine, course, kind):
        self.engine, self.course, self.scratch, self.kind = engine, course, course.parent, kind
        self.edition, self.students, self.clock = Edition(), {}, DUE - timedelta(hours=40)
        self.releases = [nb.load(self.course / "release/hw/hw.ipynb")]
        self.per_day = 0.25
        # Whether a `grade` has finished since anything that calls for one.
        self.is_graded = False
        # Whether something that writes has finished since a mark or a date changed.
        self.is_refreshed = False
        # What each hand mark was given for, and those that may since have been called in question.
        self.marked_for, self.in_question = {}, set()

    def run(self, command, kill_at):
        """Returns whether it finished. It is killed just before its nth change to anything."""
        if kill_at is None:
            command()
            return True
        self._grade_ahead()
        if pid := os.fork():
            status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
            assert status in (0, -signal.SIGKILL)
            return status == 0
        steps = itertools.count(1)

        def count(*details):
            if next(steps) == kill_at:
                os.kill(os.getpid(), signal.SIGKILL)

        sys.addaudithook(lambda name, details: name in ("os.rename", "shutil.rmtree") and count())
        event.listen(Engine, "commit", count)
        try:
            command()
        except BaseException:
            sys.excepthook(*sys.exc_info())
            os._exit(1)
        os._exit(0)

    def _grade_ahead(self):
        """A forked command must not share the sandbox, so it finds every result remembered."""
        assignment = load(self.course, "hw")
        run_solution(assignment, lambda files: self.engine.grade(assignment, files))
        for folder in self.course.glob("submitted/*/hw"):
            with contextlib.suppress(Held):
                self.engine.grade(assignment, read_submission(folder))

    def again_if_killed(self, command, kill_at):
        if not self.run(command, kill_at):
            self.no_mark_is_lost()
            # Any next command can use the course, whether or not the change had been committed.
            mlgrader(self.course, "grade", "hw")
            self.nothing_for_students_holds_a_secret()
            command()

    @step(4, student=STUDENTS, work=WORK, edition=range(10), kill_at=kills(8))
    def collect(self, student, work, edition, kill_at):
        code, text = work
        self.clock += timedelta(hours=15)
        release = self.releases[edition % len(self.releases)]
        document = nb.answered(release, scale=CODE[code] or "", **({"why": text} if text else {}))
        download = self.scratch / "download.zip"
        with zipfile.ZipFile(download, "w") as archive:
            name = f"HW_{student}_attempt_{self.clock:%Y-%m-%d-%H-%M-%S}_hw.ipynb"
            archive.writestr(name, json.dumps(document) if CODE[code] else "{")
        self.again_if_killed(lambda: mlgrader(self.course, "collect", "hw", download), kill_at)
        old = self.students.get(student, Student(code, text, self.clock))
        self.students[student] = replace(old, code=code, text=text, time=self.clock)
        self.in_question |= (
            {(student, "why")} if text != old.text or "broken" in (code, old.code) else set()
        )
        self.in_question |= {(student, "test")} if code != old.code else set()
        self.is_graded = False

    @step(7, force=[False, False, True], kill_at=kills(12))
    def grade(self, force, kill_at):
        options = ["--force"] * force
        if self.run(lambda: mlgrader(self.course, "grade", "hw", *options), kill_at):
            self.is_graded = self.is_refreshed = True
        else:
            self.is_refreshed = False

    def _is_markable(self, student):
        """Marks are given to what the formgrader shows, which is today's work after a `grade`."""
        if not self.is_graded:
            self.grade(False, None)
        return student in self.students and self.students[student].code != "broken"

    @step(4, student=STUDENTS, share=[0.0, 0.5, 1.0], extra=[None, 1.5], comment=[None, "More."])
    def mark(self, student, share, extra, comment):
        if self._is_markable(student):
            own = self.students[student]
            own.why, own.comment = (share * self.edition.text_points, extra), comment or own.comment
            mark_by_hand(self.course, student, "why", own.why[0], comment, extra=extra)
            self._marked(student, "why")

    @step(2, student=STUDENTS, share=[None, 0.5, 1.0], extra=[None, 1])
    def override(self, student, share, extra):
        if self._is_markable(student):
            score = share and share * self.edition.test_points
            self.students[student].test = score, extra
            mark_by_hand(self.course, student, "test_scale", score, extra=extra)
            self._marked(student, "test")

    def _marked(self, student, cell):
        self.marked_for[student, cell] = self._basis(student, cell)
        self.in_question.discard((student, cell))
        self.is_refreshed = False

    def _basis(self, student, cell):
        own = self.students[student]
        if cell == "why":
            return own.text, self.edition.text_points if own.why[0] else None
        return own.code, self.edition.test_points

    @step(4, field=list(vars(Edition())), value=range(1, 5), kill_at=kills(18))
    def rebuild(self, field, value, kill_at):
        before, self.edition = self.edition, replace(self.edition, **{field: value})
        # Without our lines in the configuration, mlgrader sees an edition only by running.
        if self.kind == "stock" and not self.is_graded:
            mlgrader(self.course, "grade", "hw")
        if self.kind == "built":
            write(self.course, self.edition.built_files())
            self.again_if_killed(lambda: mlgrader(self.course, "build"), kill_at)
        else:
            write(self.course, self.edition.plain_files())
            kill_at = kill_at if self.kind == "plain" else None
            self.again_if_killed(
                lambda: views.press(self.course, "generate_assignment", "hw"), kill_at
            )
        self.releases.append(nb.load(self.course / "release/hw/hw.ipynb"))
        if field not in ("prose", "comment") and before != self.edition:
            self.is_graded = False
            cell = {"test_points": "test", "text_points": "why"}.get(field)
            self.in_question |= {(student, cell) for student in self.students}
        if self.kind == "stock":
            self.is_refreshed = False
            mlgrader(self.course, "grade", "hw", "--student", "ann")

    @step(1, per_day=[0.1, 0.25, 1.0])
    def change_the_late_policy(self, per_day):
        self.per_day, self.is_refreshed = per_day, False
        configure(self.course, f"c.MLGrader.late_penalty_per_day = {per_day}")

    @step(1, student=STUDENTS)
    def press_autograde(self, student):
        if student in self.students and self.kind != "stock":
            succeeds = self.students[student].code != "broken"
            views.press(self.course, "autograde", "hw", student, succeeds=succeeds)

    @step(1)
    def press_generate_feedback(self):
        views.press(self.course, "generate_feedback", "hw")
        if self.kind == "stock":
            # These are nbgrader's own pages, until the next `grade`.
            self.is_refreshed = False
            self.views_agree()
            self.grade(False, None)

    @step(2, kill_at=kills(6))
    def press_release_feedback(self, kill_at):
        if self.kind == "stock":
            # nbgrader sends out whatever is in feedback/, so the manual says to grade first.
            self.grade(False, None)
            kill_at = None
        release = partial(views.press, self.course, "release_feedback", "hw")
        self.is_refreshed = self.run(release, kill_at)
        if self.is_refreshed:
            released = {p.read_text() for p in self.scratch.glob("exchange/course/feedback/*")}
            assert set(views.exported_pages(self.course).values()) <= released

    @step(1, student=STUDENTS, kind=["feedback", "autograded"])
    def delete_a_folder(self, student, kind):
        shutil.rmtree(self.course / kind / student, ignore_errors=True)
        self.is_refreshed = False

    def expected(self, student):
        """The total, worked out from the model alone. None if it cannot be final."""
        own, edition = self.students[student], self.edition
        for cell in ("why", "test"):
            is_marked = getattr(own, cell)[0] is not None
            if is_marked and self.marked_for[student, cell] != self._basis(student, cell):
                return None
        why = own.why[0] if own.why[0] is not None else None if own.text else 0
        if why is None or own.code == "broken":
            return None
        test = edition.test_points * (own.code == "right") if own.test[0] is None else own.test[0]
        raw = why + test + (own.why[1] or 0) + (own.test[1] or 0)
        days = max(0, math.ceil((own.time - DUE) / timedelta(days=1)))
        points = edition.test_points + edition.text_points
        return round(max(0, raw - days * self.per_day * points), 2)

    def views_agree(self):
        course = self.course
        totals = views.in_csv(course)
        assert totals.keys() == self.students.keys()
        for student, total in totals.items():
            may_be_open = not self.is_graded or any(s == student and c for s, c in self.in_question)
            assert total == self.expected(student) or (total is None and may_be_open), student
        final = {student: total for student, total in totals.items() if total is not None}
        pages = views.exported_pages(course)
        assert {student: views.on_page(html) for student, html in pages.items()} == final
        assert views.in_report(course) == totals
        assert {s: t for s, t in views.in_canvas(course).items() if t is not None} == final
        assert not [secret for secret in SECRETS for html in pages.values() if secret in html]
        if self.kind != "stock":
            assert views.in_stock_csv(course) == totals
            listed = {row["student"]: row for row in views.formgrader(course).get_submissions("hw")}
            assert all(listed[s]["score"] == t for s, t in final.items() if listed[s]["autograded"])
        if self.is_graded and self.is_refreshed:
            self._what_is_on_disk_agrees(totals, pages)

    def _what_is_on_disk_agrees(self, totals, pages):
        for student in totals:
            file = self.course / "feedback" / student / "hw/hw.html"
            if student in pages:
                assert file.read_text() == pages[student]
            elif file.exists():
                assert views.on_page(file.read_text()) is None
        listed = views.in_formgrader(self.course)
        assert {s for s, t in listed.items() if t is None} == totals.keys() - pages.keys()
        with gradebook(self.course) as book:
            for student in pages:
                submission = book.find_submission("hw", student)
                net = submission.score - submission.late_submission_penalty
                assert net == pytest.approx(totals[student])

    def no_mark_is_lost(self):
        with gradebook(self.course) as book:
            for student, own in self.students.items():
                for cell, given in (("why", own.why), ("test_scale", own.test)):
                    if given != (None, None):
                        grade = book.find_grade(cell, "hw", "hw", student)
                        assert (grade.manual_score, grade.extra_credit) == given
                if own.comment:
                    assert book.find_comment("why", "hw", "hw", student).comment == own.comment

    def nothing_for_students_holds_a_secret(self):
        places = [self.course / "release", self.course / "feedback", self.scratch / "exchange"]
        for file in (file for place in places for file in place.rglob("*") if file.is_file()):
            text = file.read_text(errors="replace")
            assert not [secret for secret in SECRETS if secret in text], file


@pytest.mark.parametrize("kind", ["built", "plain", "stock"])
@pytest.mark.parametrize("seed", range(int(os.environ.get("SEQUENCES", "1"))))
def test_any_sequence(warm, tmp_path, kind, seed):
    """built is from assignments/. plain has assert cells. stock also lacks our configuration."""
    course = tmp_path / "course"
    write(course, {".mlgrader/seed": "a seed for the tests alone"})
    (views.with_exchange if kind == "stock" else views.behind_nbgrader)(course)
    configure(course, "c.MLGrader.timezone = 'UTC'", f"c.MLGrader.due = {{'hw': '{DUE}'}}")
    configure(course, "c.MLGrader.late_penalty_per_day = 0.25")
    if kind == "built":
        write(course, Edition().built_files())
        mlgrader(course, "build")
    else:
        generate(course, "hw", {"hw.ipynb": Edition().plain_files()["source/hw/hw.ipynb"]})
    term, choose = Term(warm, course, kind), random.Random(f"{kind} {seed}").choice
    term.collect("ann", ("right", "One."), 0, None)
    term.collect("bob", ("wrong", ""), 0, None)
    term.grade(False, None)
    term.mark("ann", 1.0, None, "Fine.")
    for action, choices in (choose(STEPS) for _ in range(25)):
        arguments = {name: choose(values) for name, values in choices.items()}
        print(action.__name__, arguments)
        action(term, **arguments)
        term.views_agree()
        term.no_mark_is_lost()
        term.nothing_for_students_holds_a_secret()
