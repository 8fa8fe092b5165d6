"""The class report: how everyone did, and what needs the instructor."""

from __future__ import annotations

import math
import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..engine.assignment import Assignment
from ..judge.storage import load_suite
from ..judge.suite import FrozenExercise
from ..judge.verdicts import Status
from . import markup
from .feedback import Sheet
from .pages import template
from .similarity import Answers, near_public, similar_pairs

_BINS = 13
_MOST_PAIRS = 30
# A test that fewer than this share of those who tried it pass may itself be wrong.
_SUSPECT_RATE = 0.15
_LEAST_TRIES = 5


@dataclass(frozen=True)
class Submission:
    """What the gradebook knows of one student. Cells are named "notebook/cell"."""

    # The feedback page of each notebook, relative to the report.
    links: dict[str, str]
    sheets: dict[str, Sheet]
    held: str
    flags: list[str]
    notes: list[str]
    cells: dict[str, dict[str, Any]]
    answers: dict[str, str]


@dataclass
class Row:
    """An exercise, or one of its cases."""

    title: str
    passed: int
    tried: int
    points: float = 0
    mean: float | None = None
    blank: int = 0
    cases: list[Row] = field(default_factory=list)

    @property
    def rate(self) -> float:
        return self.passed / self.tried if self.tried else 0

    @property
    def is_suspect(self) -> bool:
        return self.tried >= _LEAST_TRIES and self.rate < _SUSPECT_RATE


def draw_report(
    assignment: Assignment,
    everyone: Mapping[str, Submission],
    unscored: Sequence[tuple[str, list[str], list[str]]],
    reference: Answers,
) -> str:
    """`unscored` has, for each cause, what happened, what to do, and to whom.

    `reference` holds the reference's code for each exercise that has any.
    """
    scored = {student: each for student, each in everyone.items() if each.sheets and not each.held}
    totals = {s: sum(sheet.score for sheet in each.sheets.values()) for s, each in scored.items()}
    exercises = (
        {exercise.name: exercise for exercise in load_suite(assignment.suite).exercises}
        if assignment.suite
        else {}
    )
    rows, mistakes, unnamed = [], [], []
    stubs, model, in_reference = {}, {}, {}
    for handout in assignment.handouts:
        solved = {cell.grade_id: cell.source for cell in handout.solution}
        for slot in handout.slots:
            cell, label = slot.released.grade_id or "", assignment.label(handout, slot)
            key = f"{handout.name}/{cell}"
            if slot.role == "answer" and slot.released.kind == "code":
                stubs[key] = slot.released.source
                model[key] = solved.get(cell, "")
                in_reference[key] = reference.get(cell, "")
            if slot.points is None:
                continue
            exercise = exercises.get(cell.removeprefix("test_")) if slot.role == "check" else None
            rows.append(_row(label, slot.points, handout.name, cell, scored, exercise))
            named, alike = _group_failures(key, scored)
            hints = exercise.hints if exercise else {}
            mistakes += [(label, name, hints.get(name, ""), group) for name, group in named.items()]
            for group in (group for group in alike.values() if len(group) > 1):
                example = scored[group[0]].answers.get(
                    f"{handout.name}/{cell.removeprefix('test_')}", ""
                )
                unnamed.append((label, group, example))
    answers = {student: each.answers for student, each in scored.items()}
    public = near_public(
        answers, stubs, {"the model solution": model, "the reference": in_reference}
    )
    points = sum(row.points for row in rows)
    return template("report.html").render(
        title=assignment.name,
        everyone=everyone,
        unscored=unscored,
        totals=totals,
        points=points,
        median=statistics.median(totals.values()) if totals else 0,
        bins=_histogram(list(totals.values()), points),
        to_mark=sum(
            entry.needs_review
            for each in scored.values()
            for sheet in each.sheets.values()
            for entry in sheet.entries.values()
        ),
        rows=rows,
        mistakes=sorted(mistakes, key=lambda mistake: -len(mistake[3])),
        unnamed=sorted(unnamed, key=lambda group: -len(group[1]))[:_MOST_PAIRS],
        pairs=similar_pairs(answers, stubs, _MOST_PAIRS),
        public=public[:_MOST_PAIRS],
        more_public=sorted({pair.left for pair in public[_MOST_PAIRS:]}),
        code=lambda source: markup.code(re.sub(r'\n +""".*?"""', "", source, count=1, flags=re.S)),
    )


def _row(
    label: str,
    points: float,
    notebook: str,
    cell: str,
    scored: Mapping[str, Submission],
    exercise: FrozenExercise | None,
) -> Row:
    scores, findings, blank = [], [], 0
    for each in scored.values():
        finding = each.cells.get(f"{notebook}/{cell}", {})
        score = each.sheets[notebook].entries[cell].score
        if finding.get("status") == Status.NOT_ATTEMPTED and not score:
            blank += 1
        elif score is not None:
            scores.append(score)
            findings.append(finding)
    mean = statistics.fmean(scores) if scores else None
    row = Row(label, sum(score >= points for score in scores), len(scores), points, mean, blank)
    judged = [finding["failed"] for finding in findings if "failed" in finding]
    for case in exercise.cases if exercise else ():
        passed = sum(case.name not in failed for failed in judged)
        row.cases.append(Row(case.title + " (hidden)" * case.hidden, passed, len(judged)))
    return row


def _group_failures(
    key: str, scored: Mapping[str, Submission]
) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    """Students by known mistake, and the others by their wrong answer."""
    named, alike = defaultdict(list), defaultdict(list)
    for student, each in scored.items():
        finding = each.cells.get(key, {})
        names = Counter(filter(None, finding.get("failed", {}).values()))
        if names:
            named[names.most_common(1)[0][0]].append(student)
        elif finding.get("signature"):
            alike[finding["signature"]].append(student)
    return named, alike


def _histogram(totals: Sequence[float], points: float) -> list[tuple[float, int]]:
    """The lower edge of each bin, which is a whole number, and its count."""
    step = max(1, math.ceil(points / _BINS))
    last = int(points // step)
    counts = Counter(min(max(int(total // step), 0), last) for total in totals)
    return [(step * index, counts[index]) for index in range(last + 1)]
