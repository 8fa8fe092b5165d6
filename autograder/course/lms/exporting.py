"""Grades and feedback for upload. A score that is not final is left out, never written as 0."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ...errors import Refusal
from ...reports.text import number, one_line, some
from ..layout import Course
from ..packaging import as_zip
from .standing import NOT_SUBMITTED, Standing, Standings
from .tables import Table, as_text, read_id, read_number, read_table

_CANVAS_ASSIGNMENT = re.compile(r"(.*) \(\d+\)", re.S)
_CANVAS_IDS = ("id", "sis user id", "sis login id")
_PARTICIPANT = re.compile(r"[^\d@]+(\d+)")


@dataclass
class Export:
    content: bytes = b""
    written: int = 0
    warnings: list[str] = field(default_factory=list)

    def note_problems(self, standings: Standings) -> None:
        by_problem = defaultdict(list)
        for each in standings.students:
            if each.problem not in ("", NOT_SUBMITTED):
                by_problem[each.problem].append(each.student)
        for problem, students in by_problem.items():
            self.warnings.append(
                f"{standings.assignment}: no total for {some(students)}: {problem}"
            )


def plain_csv(everything: Sequence[Standings]) -> Export:
    export = Export()
    header = ["student", "name", "email", "lms_user_id"]
    rows: dict[str, list[str]] = {}
    for each in (each for standings in everything for each in standings.students):
        rows[each.student] = [each.student, each.name, each.email, each.lms_user_id]
    for standings in everything:
        columns = (*standings.points, "late penalty", "total", "status")
        header += [f"{standings.assignment}: {column}" for column in columns]
        by_student = {each.student: each for each in standings.students}
        for student, row in rows.items():
            each = by_student.get(student) or Standing(student)
            scores = [*map(each.scores.get, standings.points), each.penalty, each.total]
            row += ["" if score is None else f"{round(score, 4):g}" for score in scores]
            row.append(each.problem or "final")
            export.written += each.total is not None
        export.note_problems(standings)
    safe = [[as_text(one_line(cell)) for cell in row] for row in (header, *rows.values())]
    export.content = Table(safe).encode()
    return export


def canvas_csv(everything: Sequence[Standings], download: Path | None, title: str | None) -> Export:
    table = read_table(download) if download else _blank_canvas(everything)
    names = [[cell.strip().casefold() for cell in row] for row in table.rows]
    start = next((index for index, row in enumerate(names) if {"id", "section"} <= {*row}), None)
    if start is None:
        raise Refusal(
            f"{download} is not a Canvas gradebook: no row has the columns ID and Section."
        )
    table.rows = header, *rows = table.rows[start:]
    ids = [index for index, name in enumerate(names[start]) if name in _CANVAS_IDS]
    students = [row for row in rows if any(row[index].strip() for index in ids)]
    possible = next((row for row in rows if "points possible" in "".join(row).casefold()), None)
    titles = {
        i: found[1]
        for i, cell in enumerate(header)
        if (found := _CANVAS_ASSIGNMENT.fullmatch(cell.strip()))
    }
    titles = titles if download else dict(list(enumerate(header))[5:])
    export = Export()
    for standings in everything:
        column = _canvas_column(titles, header, title or standings.assignment)
        if column is None:
            known = "; ".join(header[index] for index in titles) or "none"
            problem = f"No one column of {download} is named like {title or standings.assignment}."
            if len(everything) == 1:
                raise Refusal(f"{problem} Choose one with --column. It has: {known}.")
            export.warnings.append(f"{problem} Export it by name, with --column.")
            continue
        keys = [
            [f"{names[start][i]}:{read_id(row[i])}" for i in ids if row[i].strip()]
            for row in students
        ]
        maximum = read_number(possible[column]) if possible else None
        if possible and maximum is None:
            raise Refusal(f"{download}: the Points Possible of {header[column]} is not a number.")
        _fill(export, standings, students, keys, _canvas_keys, column, maximum, table)
    _keep_names_as_text(students, min(titles, default=0))
    export.content = table.encode()
    return export


def _blank_canvas(everything: Sequence[Standings]) -> Table:
    rows = [
        [
            "Student",
            "ID",
            "SIS User ID",
            "SIS Login ID",
            "Section",
            *(s.assignment for s in everything),
        ],
        ["Points Possible", "", "", "", "", *(number(sum(s.points.values())) for s in everything)],
    ]
    people = {each.student: each for standings in everything for each in standings.students}
    for each in people.values():
        login = "" if each.lms_user_id else each.student
        rows.append(
            [each.name or each.student, each.lms_user_id, "", login, "", *[""] * len(everything)]
        )
    return Table(rows)


def _canvas_column(titles: dict[int, str], header: list[str], wanted: str) -> int | None:
    def words(text: str) -> str:
        return " {} ".format(" ".join(re.findall(r"[^\W\d_]+|\d+", text.casefold())))

    exact = [i for i in titles if words(wanted) in (words(titles[i]), words(header[i]))]
    found = exact or [i for i in titles if words(wanted) in words(titles[i])]
    return found[0] if len(found) == 1 else None


def _canvas_keys(each: Standing) -> Iterable[str]:
    if each.person and each.person.lms == "canvas":
        return [f"id:{read_id(each.person.lms_id)}"]
    own = filter(None, (each.lms_user_id, each.student, each.email))
    return [f"{column}:{read_id(key)}" for key in own for column in _CANVAS_IDS]


def moodle_csv(standings: Standings, download: Path) -> Export:
    """The headers are in the instructor's language, so columns are known by what they hold."""
    table = read_table(download)
    width = len(table.rows[0]) if table.rows else 0
    counts = [
        sum(bool(_PARTICIPANT.fullmatch(row[i].strip())) for row in table.rows)
        for i in range(width)
    ]
    identifier = counts.index(max(counts)) if any(counts) else None
    if identifier is None:
        raise Refusal(f"{download} is not a Moodle grading worksheet: it lists no participants.")
    is_student = [
        bool(_PARTICIPANT.fullmatch(row[identifier].strip())) and any(map(read_number, row))
        for row in table.rows
    ]
    students = [row for row, chosen in zip(table.rows, is_student, strict=True) if chosen]
    values = [{read_number(row[index]) for row in students} for index in range(width)]
    constant = [i for i in range(1, width) if len(values[i]) == 1 and None not in values[i]]
    column = constant[-1] - 1 if constant else identifier
    is_numeric = all(
        not row[column].strip() or read_number(row[column]) is not None for row in students
    )
    if not constant or not is_numeric or is_student[0]:
        raise Refusal(
            f"{download} needs its header, and the grade column just before the maximum grade, as "
            "Moodle writes them. An assignment that is graded on a scale cannot be filled."
        )
    table.rows = [table.rows[is_student.index(True) - 1], *students]
    keys = [
        [
            f"participant:{_PARTICIPANT.findall(row[identifier].strip())[0]}",
            *map(read_id, row[:column]),
        ]
        for row in students
    ]
    export = Export()
    _fill(export, standings, students, keys, _moodle_keys, column, values[column + 1].pop(), table)
    _keep_names_as_text(students, column)
    export.content = table.encode()
    return export


def _moodle_keys(each: Standing) -> Iterable[str]:
    if each.person and each.person.lms == "moodle":
        return [f"participant:{each.person.lms_id}"]
    return map(read_id, filter(None, (each.email, each.lms_user_id, each.student)))


def _fill(
    export: Export,
    standings: Standings,
    rows: list[list[str]],
    row_keys: list[list[str]],
    keys_of: Callable[[Standing], Iterable[str]],
    column: int,
    maximum: float | None,
    table: Table,
) -> None:
    name, points = standings.assignment, sum(standings.points.values())
    scale = 1.0
    if maximum and points and abs(maximum - points) > 0.005:
        scale = maximum / points
        export.warnings.append(f"{name}: scaled from {number(points)} points to {number(maximum)}")
    has_commas = any(re.fullmatch(r"\d+,\d\d?", cell.strip()) for row in table.rows for cell in row)
    holders = defaultdict(set)
    for index, keys in enumerate(row_keys):
        for key in keys:
            holders[key].add(index)
    claims: dict[int, list[Standing]] = defaultdict(list)
    unmatched: list[Standing] = []
    submitted = [each for each in standings.students if each.problem != NOT_SUBMITTED]
    for each in submitted:
        found = {index for key in keys_of(each) for index in holders.get(key, ())}
        (claims[found.pop()] if len(found) == 1 else unmatched).append(each)
    if submitted and not claims:
        raise Refusal(f"No student of {name} is in that file. Is it this assignment's download?")
    for index, (each, *others) in claims.items():
        before = rows[index][column].strip()
        if others:
            unmatched += [each, *others]
        elif before.upper() in ("EX", "N/A"):
            export.warnings.append(f"{name}: {each.student} is marked {before}, and is left so")
        elif each.total is not None:
            rows[index][column] = f"{each.total * scale:.2f}".replace(
                ".", "," if has_commas else "."
            )
            export.written += 1
        elif before:
            export.warnings.append(f"{name}: {each.student} keeps the file's earlier {before}")
    if unmatched:
        students = some([each.student for each in unmatched])
        export.warnings.append(f"{name}: the file has no one row for {students}")
    export.note_problems(standings)


def _keep_names_as_text(rows: list[list[str]], columns: int) -> None:
    for row in rows:
        row[:columns] = map(as_text, row[:columns])


def feedback_zip(course: Course, standings: Standings) -> Export:
    """Moodle takes this zip as it is, because the folders have its own names."""
    export = Export()
    files: dict[str, bytes] = {}
    for each in (each for each in standings.students if each.total is not None):
        folder = each.student
        if each.person and each.person.lms == "moodle":
            name = re.sub(r"[_/]", " ", each.person.name)
            folder = f"{name}_{each.person.lms_id}_assignsubmission_file_"
        pages = list(course.folder("feedback", standings.assignment, each.student).glob("*.html"))
        files |= {f"{folder}/{page.name}": page.read_bytes() for page in pages}
        export.written += bool(pages)
    export.note_problems(standings)
    export.content = as_zip(files)
    return export
