"""One result for machines: plain JSON, JUnit XML and Gradescope's results.json.

Each takes a result, or the `Held` that stands in its place and is never written as a score.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any
from xml.etree import ElementTree

from ..engine.causes import for_students
from ..engine.results import GradedCell, Result
from ..errors import GraderError, Held
from ..judge.verdicts import Status
from ..judge.wording import advise
from .summary import explain_cell, marked_cells
from .text import number, one_line, printable


def _status_of(held: Held) -> str:
    return "grader error" if isinstance(held, GraderError) else "held"


def _encode(document: dict[str, Any]) -> bytes:
    def clean(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: clean(item) for key, item in value.items()}
        if isinstance(value, (list, tuple)):
            return list(map(clean, value))
        return printable(value) if isinstance(value, str) else value

    return json.dumps(clean(document), indent=2, allow_nan=False).encode() + b"\n"


def plain_json(assignment: str, result: Result | Held) -> bytes:
    if isinstance(result, Held):
        status = _status_of(result)
        return _encode(
            {"assignment": assignment, "status": status, "score": None, "cause": str(result)}
        )
    tests = [
        {
            "name": name,
            "score": mark.score,
            "max_score": mark.points,
            "status": mark.status if mark.score is not None else "to mark by hand",
            "cause": mark.cause or None,
            "message": explain_cell(cell),
            "cases": [asdict(case) for case in mark.verdict.cases] if mark.verdict else [],
        }
        for name, cell in marked_cells(result)
        if (mark := cell.mark)
    ]
    totals = {"score": result.score, "max_score": result.points}
    notes = {"notes": result.notes, "flags": result.flags_and_doubts}
    return _encode(
        {"assignment": assignment, "status": "graded", **totals, **notes, "tests": tests}
    )


def junit_xml(assignment: str, result: Result | Held) -> bytes:
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(root, "testsuite", name=one_line(assignment))
    counts = dict.fromkeys(("failure", "error", "skipped"), 0)
    if isinstance(result, Held):
        rows = [("grading", "error", _status_of(result), str(result))]
    else:
        rows = [row for name, cell in marked_cells(result) for row in _junit_rows(name, cell)]
        properties = ElementTree.SubElement(suite, "properties")
        for key, value in (("score", result.score), ("max_score", result.points)):
            ElementTree.SubElement(properties, "property", name=key, value=number(value))
    for name, kind, message, text in rows:
        names = {"classname": one_line(assignment), "name": one_line(name)}
        case = ElementTree.SubElement(suite, "testcase", names)
        if kind:
            counts[kind] += 1
            ElementTree.SubElement(case, kind, message=message).text = printable(text)
    suite.set("tests", str(len(rows)))
    for kind, how_many in counts.items():
        suite.set(kind if kind == "skipped" else f"{kind}s", str(how_many))
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)) + b"\n"


def _junit_rows(name: str, cell: GradedCell) -> Iterator[tuple[str, str, str, str]]:
    mark = cell.mark
    assert mark is not None
    if mark.score is None or mark.status is None:
        yield name, "error" if mark.doubt else "skipped", "to mark by hand", mark.doubt
    elif mark.verdict is None:
        kind = "" if mark.status is Status.PASSED else "failure"
        yield name, kind, mark.status.value, explain_cell(cell)
    else:
        for case in mark.verdict.cases:
            kind = "" if case.status is Status.PASSED else "failure"
            yield f"{name}[{case.name}]", kind, case.status.value, advise(mark.verdict, case)


def gradescope_json(result: Result | Held) -> bytes:
    if isinstance(result, GraderError):
        return _without_score(["The grader failed, through no fault of yours."])
    if isinstance(result, Held):
        return _without_score([f"It could not be graded: {result}."])
    doubted = [(name, c.mark) for name, c in marked_cells(result) if c.mark and c.mark.doubt]
    if doubted:
        return _without_score([f"{name}: {for_students(mark.cause)}." for name, mark in doubted])
    tests: list[dict[str, Any]] = []
    for name, cell in marked_cells(result):
        mark, slot = cell.mark, cell.placed.slot
        assert mark is not None and slot is not None
        # Written answers are left to Gradescope's own rubric.
        if slot.role not in ("test", "check"):
            continue
        if mark.verdict is not None:
            report = mark.verdict.public_report
            passed = all(case.passed_in_public is not False for case in mark.verdict.cases)
            tests.append(_gradescope_test(f"{name}: public tests", passed, report, "visible"))
        is_hidden = mark.verdict is not None or slot.hidden_lines
        visibility = "after_published" if is_hidden else "visible"
        test = _gradescope_test(name, mark.status is Status.PASSED, explain_cell(cell), visibility)
        tests.append({**test, "score": mark.score, "max_score": mark.points})
    output = {"output": "\n".join(result.notes), "output_format": "text"}
    return _encode({**output, "stdout_visibility": "hidden", "tests": tests})


def _without_score(reasons: list[str]) -> bytes:
    """With no tests either: Gradescope would add them up, and post that as the total."""
    lines = ["This submission has no score yet. That is not a zero.", "", *reasons, ""]
    lines.append("Mend what you can and submit again, or tell your instructor.")
    output = {"output": "\n".join(lines), "output_format": "text"}
    return _encode({**output, "stdout_visibility": "hidden"})


def _gradescope_test(name: str, passed: bool, output: str, visibility: str) -> dict[str, Any]:
    status = "passed" if passed else "failed"
    text = {"name": name, "name_format": "text", "output": output, "output_format": "text"}
    return {**text, "status": status, "visibility": visibility}
