"""The class report: how everyone did, and what needs the instructor."""

from __future__ import annotations

import math
import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ..engine.assignment import Assignment
from ..engine.records import cell_key
from ..judge.storage import load_suite
from ..judge.suite import FrozenExercise
from ..judge.verdicts import Status
from ..scores import Line, Scores
from . import markup
from .attention import open_flags, unscored_by_cause
from .pages import template
from .remarks import remarks
from .similarity import Answers, near_public, similar_pairs

_BINS = 13
_MOST_PAIRS = 30
# A test that fewer than this share of those who tried it pass may itself be wrong.
_SUSPECT_RATE = 0.15
_LEAST_TRIES = 5


@dataclass
class Row:
    """An exercise, or one of its cases."""

    title: str
    passed: int
    tried: int
    points: float = 0
    mean: float | None = None
    blank: int = 0
    is_test: bool = True
    cases: list[Row] = field(default_factory=list)

    @property
    def rate(self) -> float:
        return self.passed / self.tried if self.tried else 0

    @property
    def is_suspect(self) -> bool:
        return self.is_test and self.tried >= _LEAST_TRIES and self.rate < _SUSPECT_RATE


def draw_report(
    assignment: Assignment,
    everyone: Mapping[str, Scores],
    links: Mapping[str, str],
    reference: Answers,
) -> str:
    """`links` lead to students' feedback. `reference` has the reference's code, by exercise."""
    scored = {student: scores for student, scores in everyone.items() if scores.is_current}
    totals = [scores.total for scores in scored.values()]
    answers = {student: scores.record.answers for student, scores in scored.items()}
    suite = load_suite(assignment.suite, assignment.bulk).exercises if assignment.suite else ()
    exercises = {exercise.name: exercise for exercise in suite}
    rows, mistakes, unnamed = [], [], []
    stubs, model, in_reference = {}, {}, {}
    for handout in assignment.handouts:
        solved = {cell.grade_id: cell.source for cell in handout.solution}
        for slot in handout.slots:
            cell, label = slot.released.grade_id or "", assignment.label(handout, slot)
            if slot.role == "answer" and slot.released.kind == "code":
                key = cell_key(handout.name, cell)
                stubs[key] = slot.released.source
                model[key] = solved.get(cell, "")
                in_reference[key] = reference.get(cell, "")
            if slot.points is None:
                continue
            exercise = exercises.get(slot.exercise)
            lines = {s: each.sheets[handout.name].lines[cell] for s, each in scored.items()}
            rows.append(_row(label, slot.points, list(lines.values()), exercise))
            rows[-1].is_test = slot.role in ("test", "check")
            named, alike = _group_failures(lines)
            hints = exercise.hints if exercise else {}
            mistakes += [(label, name, hints.get(name, ""), group) for name, group in named.items()]
            for group in (group for group in alike.values() if len(group) > 1):
                example = answers[group[0]].get(cell_key(handout.name, slot.exercise), "")
                unnamed.append((label, group, example))
    public = near_public(
        answers, stubs, {"the model solution": model, "the reference": in_reference}
    )
    points = assignment.points
    return template("report.html").render(
        title=assignment.name,
        everyone=everyone,
        pages=links,
        unscored=unscored_by_cause(scored.values()),
        flags={student: open_flags(scores) for student, scores in scored.items()},
        remarks=lambda scores: [*remarks(scores), *scores.record.notes[:3]],
        graded=len(scored),
        points=points,
        median=statistics.median(totals) if totals else 0,
        bins=_histogram(totals, points),
        to_mark=sum(line.needs_marking for scores in scored.values() for line in scores.lines),
        rows=rows,
        mistakes=sorted(mistakes, key=lambda mistake: -len(mistake[3])),
        unnamed=sorted(unnamed, key=lambda group: -len(group[1]))[:_MOST_PAIRS],
        pairs=similar_pairs(answers, stubs, _MOST_PAIRS),
        public=public[:_MOST_PAIRS],
        more_public=sorted({pair.left for pair in public[_MOST_PAIRS:]}),
        code=lambda source: markup.code(re.sub(r'\n +""".*?"""', "", source, count=1, flags=re.S)),
    )


def _row(label: str, points: float, lines: Sequence[Line], exercise: FrozenExercise | None) -> Row:
    scores, failed, blank = [], [], 0
    for line in lines:
        if line.mark and line.mark.status is Status.NOT_ATTEMPTED and not line.earned:
            blank += 1
        elif line.earned is not None:
            scores.append(line.earned)
            if line.mark and line.mark.verdict:
                failed.append({case.name for case in line.mark.verdict.failed})
    mean = statistics.fmean(scores) if scores else None
    row = Row(label, sum(score >= points for score in scores), len(scores), points, mean, blank)
    for case in exercise.cases if exercise else ():
        passed = sum(case.name not in names for names in failed)
        row.cases.append(Row(case.title + " (hidden)" * case.hidden, passed, len(failed)))
    return row


def _group_failures(lines: Mapping[str, Line]) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    """Students by known mistake, and the others by their wrong answer."""
    named, alike = defaultdict(list), defaultdict(list)
    for student, line in lines.items():
        if verdict := line.mark and line.mark.verdict:
            if names := Counter(case.mistake for case in verdict.failed if case.mistake):
                named[names.most_common(1)[0][0]].append(student)
            elif verdict.signature:
                alike[verdict.signature].append(student)
    return named, alike


def _histogram(totals: Sequence[float], points: float) -> list[tuple[float, int]]:
    """The lower edge of each bin, which is a whole number, and its count."""
    step = max(1, math.ceil(points / _BINS))
    last = int(points // step)
    counts = Counter(min(max(int(total // step), 0), last) for total in totals)
    return [(step * index, counts[index]) for index in range(last + 1)]
