"""What `grade` says at the end: how the class did, what changed, and what needs the instructor."""

from __future__ import annotations

import statistics
from collections import defaultdict
from collections.abc import Sequence

from ..course.layout import Course
from ..course.loading import is_built_from_older_files
from ..course.recorder import Recorder
from ..course.records import Change
from ..course.unscored import unscored_by_cause
from ..reports.text import count, number, one_line, some
from .console import say, short

_MOST_LINES = 15


def show_overview(
    course: Course, recorder: Recorder, everyone: Sequence[str], run: Sequence[str], seconds: float
) -> None:
    name, records = recorder.assignment.name, recorder.records
    held = [student for student in everyone if records[student].held]
    scored = [student for student in everyone if not records[student].held]
    graded = len(set(run) - set(held))
    say(
        f"{name}: graded {count(graded, 'submission')} in {seconds:.1f} s"
        + f", {len(everyone) - len(run)} unchanged" * (len(run) < len(everyone))
        + f", {len(held)} held" * bool(held)
        + "."
    )
    sheets = [list(recorder.sheets[student].values()) for student in scored]
    if totals := [sum(sheet.score for sheet in each) for each in sheets]:
        points = number(sum(sheet.points for sheet in sheets[0]))
        middle, low, high = map(number, (statistics.median(totals), min(totals), max(totals)))
        say(f"Scores out of {points}: median {middle}, lowest {low}, highest {high}.")
        say(f"Feedback: {short(course.folder('feedback', name, 'STUDENT'))}/")
    show_changes(recorder)
    needs = [one_line(f"{each} is held, with no score: {records[each].held}") for each in held]
    unscored = unscored_by_cause(recorder, scored)
    for group in unscored:
        needs.append("\n".join(map(one_line, [group.describe(), *group.advise(name)])))
    flagged = defaultdict(list)
    for student in scored:
        for flag in recorder.open_flags(student):
            flagged[flag].append(student)
    needs += [one_line(f"{some(students)}: {flag}") for flag, students in flagged.items()]
    entries = (entry for each in sheets for sheet in each for entry in sheet.entries.values())
    if to_mark := sum(entry.needs_review for entry in entries) - sum(g.tests for g in unscored):
        needs.append(f"{count(to_mark, 'answer')} to mark in the formgrader; then grade again")
    for student in sorted(set(recorder.lateness.extensions) - set(course.students(name))):
        needs.append(f"{student} has an extension, but no submission under that id")
    if recorder.lateness.due and (
        undated := sorted(recorder.undated & {*scored} - recorder.lateness.marked_late)
    ):
        needs.append(f"{some(undated)}: no timestamp.txt, so counted as on time")
    if is_built_from_older_files(course, name):
        needs.insert(0, f"assignments/{name} has changed since `mlgrader build {name}`")
    _list("Needs you", needs, f"mlgrader report {name}")


def show_changes(recorder: Recorder) -> None:
    _list("Changed", _describe(recorder.changes), f"mlgrader history {recorder.assignment.name}")


def _describe(changes: Sequence[Change]) -> list[str]:
    by_student = defaultdict(list)
    for change in changes:
        by_student[change.student].append(str(change))
    return [one_line(f"{each}: {'; '.join(parts)}") for each, parts in sorted(by_student.items())]


def _list(title: str, lines: Sequence[str], more: str) -> None:
    if lines:
        say(f"{title}:")
    for line in lines[:_MOST_LINES]:
        say("  " + line.replace("\n", "\n      "))
    if lines[_MOST_LINES:]:
        say(f"  and {len(lines) - _MOST_LINES} more: see `{more}`")
