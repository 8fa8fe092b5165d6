"""What `grade` says at the end: how the class did, what changed, and what needs the instructor."""

from __future__ import annotations

import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence

from ...reports.attention import open_flags, unscored_by_cause
from ...reports.text import count, number, one_line, short, some
from ...scores import Scores
from ..assignment.manifest import is_built_from_older_files
from ..gradebook.history import Change
from .running import ClassRun

_MOST_LINES = 15


def overview(grading: ClassRun) -> Iterator[str]:
    ledger, chosen, run = grading.recorder.ledger, grading.chosen, grading.run
    name, held = ledger.assignment.name, grading.held
    scored = [each for each in map(grading.recorder.scores.__getitem__, chosen) if each.sheets]
    graded = len(set(run) - {each.student for each in held})
    yield (
        f"{name}: graded {count(graded, 'submission')} in {grading.seconds:.1f} s"
        + f", {len(chosen) - len(run)} unchanged" * (len(run) < len(chosen))
        + f", {len(held)} held" * bool(held)
        + "."
    )
    if totals := [scores.total for scores in scored]:
        points = number(ledger.assignment.points)
        middle, low, high = map(number, (statistics.median(totals), min(totals), max(totals)))
        yield f"Scores out of {points}: median {middle}, lowest {low}, highest {high}."
        yield f"Feedback: {short(ledger.course.folder('feedback', name, 'STUDENT'))}/"
    yield from describe_changes(name, grading.recorder.changes)
    yield from _list("Needs you", list(_needs(grading, scored)), f"mlgrader report {name}")


def describe_changes(name: str, changes: Sequence[Change]) -> Iterator[str]:
    by_student = defaultdict(list)
    for change in changes:
        by_student[change.student].append(str(change))
    lines = [one_line(f"{each}: {'; '.join(parts)}") for each, parts in sorted(by_student.items())]
    return _list("Changed", lines, f"mlgrader history {name}")


def _needs(grading: ClassRun, scored: list[Scores]) -> Iterator[str]:
    ledger = grading.recorder.ledger
    name, lateness = ledger.assignment.name, ledger.lateness
    if is_built_from_older_files(ledger.course, name):
        yield f"assignments/{name} has changed since `mlgrader build {name}`"
    for scores in grading.held:
        yield one_line(f"{scores.student} is held, with no score: {scores.record.held}")
    for student, scores in grading.recorder.scores.items():
        if scores.record.held and student not in ledger.submitted:
            yield f"{student} is still held, and has no folder in submitted/. Put one back"
    unscored = unscored_by_cause(scored)
    for group in unscored:
        yield "\n".join(map(one_line, [group.describe(), *group.advise(name)]))
    flagged = defaultdict(list)
    for scores in scored:
        for flag in open_flags(scores):
            flagged[flag].append(scores.student)
    yield from (one_line(f"{some(students)}: {flag}") for flag, students in flagged.items())
    to_mark = sum(line.needs_marking for scores in scored for line in scores.lines)
    if to_mark := to_mark - sum(group.tests for group in unscored):
        yield f"{count(to_mark, 'answer')} to mark in the formgrader"
    for student in sorted(lateness.extensions.keys() - ledger.submitted):
        yield f"{student} has an extension, but no submission under that id"
    undated = ledger.undated.intersection(each.student for each in scored) - lateness.marked_late
    if lateness.due and undated:
        yield f"{some(sorted(undated))}: no timestamp.txt, so counted as on time"
    if foreign := grading.recorder.publisher.had_foreign_pages:
        yield (
            f"the pages of {some(foreign)} were not mlgrader's, and are drawn again. nbgrader's "
            "show hidden tests: to keep them out, see 'Behind stock nbgrader' in docs/nbgrader.md"
        )


def _list(title: str, lines: Sequence[str], more: str) -> Iterator[str]:
    if lines:
        yield f"{title}:"
    for line in lines[:_MOST_LINES]:
        yield "  " + line.replace("\n", "\n      ")
    if lines[_MOST_LINES:]:
        yield f"  and {len(lines) - _MOST_LINES} more: see `{more}`"
