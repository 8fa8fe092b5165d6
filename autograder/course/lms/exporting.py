"""Grades and feedback for upload. A score that is not final is left out, never written as 0."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import starmap
from pathlib import Path

from ...errors import Refusal
from ...reports.remarks import remarks
from ...reports.text import number, one_line, some
from ...scores import Scores, State
from ..grading.publishing import feedback_pages
from ..packaging import as_zip
from .standing import Standing, Standings
from .tables import Table, as_text, read_id, read_number, read_table

_CANVAS_ASSIGNMENT = re.compile(r"(.*) \(\d+\)", re.S)
_CANVAS_IDS = ("id", "sis user id", "sis login id")
_PARTICIPANT = re.compile(r"[^\d@]+(\d+)")


@dataclass
class Export:
    content: bytes = b""
    written: int = 0
    warnings: list[str] = field(default_factory=list)


def not_final(standings: Standings) -> Iterator[str]:
    """A warning for each reason that a total is left out."""
    by_status = defaultdict(list)
    for each in standings.students:
        if each.scores.state not in (State.FINAL, State.NOT_SUBMITTED):
            by_status[each.scores.status].append(each.student.id)
    for status, students in by_status.items():
        yield f"{standings.name}: no total for {some(students)}: {status}"


def plain_csv(everything: Sequence[Standings]) -> Export:
    export = Export()
    header = ["student", "name", "email", "lms_user_id"]
    students = (each.student for standings in everything for each in standings.students)
    rows = {s.id: [s.id, s.name, s.email or "", s.lms_user_id or ""] for s in students}
    last: dict[str, list[str]] = defaultdict(list)
    for standings in everything:
        assignment = standings.ledger.assignment
        slots = [
            (h, slot) for h in assignment.handouts for slot in h.slots if slot.points is not None
        ]
        columns = (*starmap(assignment.label, slots), "late penalty", "total", "status")
        header += [f"{standings.name}: {column}" for column in columns]
        by_student = {each.student.id: each.scores for each in standings.students}
        for student, row in rows.items():
            scores = by_student.get(student) or Scores(student, State.NOT_SUBMITTED)
            figures: list[float | None] = [None] * (len(slots) + 2)
            if scores.is_current:
                figures = [None if line.needs_marking else line.score for line in scores.lines]
                figures += [scores.penalty, scores.final_total]
            row += ["" if figure is None else f"{round(figure, 4):g}" for figure in figures]
            row.append(scores.status)
            last[student].append("; ".join(remarks(scores)) if scores.is_current else "")
            export.written += scores.final_total is not None
        export.warnings += not_final(standings)
    header += [f"{standings.name}: remarks" for standings in everything]
    table = [header, *(row + last[student] for student, row in rows.items())]
    safe = [[as_text(one_line(cell)) for cell in row] for row in table]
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
        column = _canvas_column(titles, header, title or standings.name)
        if column is None:
            known = "; ".join(header[index] for index in titles) or "none"
            problem = f"No one column of {download} is named like {title or standings.name}."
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
            *(s.name for s in everything),
        ],
        ["Points Possible", "", "", "", "", *(number(s.points) for s in everything)],
    ]
    people = {e.student.id: e.student for standings in everything for e in standings.students}
    for each in people.values():
        ids = [each.lms_user_id, "", ""] if each.lms_user_id else ["", "", each.id]
        rows.append([each.name or each.id, *ids, "", *[""] * len(everything)])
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
    own = filter(None, (each.student.lms_user_id, each.student.id, each.student.email))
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
    return map(
        read_id, filter(None, (each.student.email, each.student.lms_user_id, each.student.id))
    )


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
    name, points = standings.name, standings.points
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
    submitted = [
        each for each in standings.students if each.scores.state is not State.NOT_SUBMITTED
    ]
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
            export.warnings.append(f"{name}: {each.student.id} is marked {before}, and is left so")
        elif (total := each.scores.final_total) is not None:
            rows[index][column] = f"{total * scale:.2f}".replace(".", "," if has_commas else ".")
            export.written += 1
        elif before:
            export.warnings.append(f"{name}: {each.student.id} keeps the file's earlier {before}")
    if unmatched:
        students = some([each.student.id for each in unmatched])
        export.warnings.append(f"{name}: the file has no one row for {students}")
    export.warnings += not_final(standings)


def _keep_names_as_text(rows: list[list[str]], columns: int) -> None:
    for row in rows:
        row[:columns] = map(as_text, row[:columns])


def feedback_zip(standings: Standings) -> Export:
    """Pages drawn afresh. Moodle takes the zip as it is, because the folders have its names."""
    export, ledger = Export(), standings.ledger
    files: dict[str, bytes] = {}
    for each in (each for each in standings.students if each.scores.state is State.FINAL):
        folder = each.student.id
        if each.person and each.person.lms == "moodle":
            name = re.sub(r"[_/]", " ", each.person.name)
            folder = f"{name}_{each.person.lms_id}_assignsubmission_file_"
        with ledger.book.reading() as connection:
            transcript = ledger.transcript(connection, each.student.id)
        pages = feedback_pages(ledger, each.scores, transcript)
        files |= {f"{folder}/{file}": page for file, page in pages.items()}
        export.written += 1
    if bare := [
        each.student.id
        for each in standings.students
        if each.scores.state is State.FINAL and not each.scores.record.transcript
    ]:
        export.warnings.append(
            f"{standings.name}: the pages of {some(bare)} have only scores and comments. "
            f"`mlgrader grade {standings.name}` runs their notebooks for the rest"
        )
    export.warnings += not_final(standings)
    export.content = as_zip(files)
    return export
