"""What is worth remembering of a result, for later regrades and for the class report."""

from __future__ import annotations

import hashlib
from typing import Any

from ..engine.results import GradedNotebook, Result
from ..notebook.cells import squeeze

_MAX_ANSWER = 20_000


def cell_findings(result: Result) -> dict[str, dict[str, Any]]:
    findings = {}
    for notebook in result.notebooks:
        work = _work_digests(notebook)
        for mark in notebook.marks:
            finding: dict[str, Any] = {"status": mark.status, "work": work[mark.name]}
            if mark.cause:
                finding |= {"cause": mark.cause, "doubt": mark.doubt, "fell": mark.fell}
            if verdict := mark.verdict:
                finding["failed"] = {case.name: case.mistake for case in verdict.failed}
                finding["signature"] = verdict.signature
            findings[f"{notebook.name}/{mark.name}"] = finding
    return findings


def code_answers(result: Result) -> dict[str, str]:
    return {
        f"{notebook.name}/{slot.released.grade_id}": placed.cell.source[:_MAX_ANSWER]
        for notebook in result.notebooks
        for placed in (cell.placed for cell in notebook.cells)
        if (slot := placed.slot) and slot.role == "answer" and placed.cell.kind == "code"
        if placed.cell.source != slot.released.source
    }


def _work_digests(notebook: GradedNotebook) -> dict[str, str]:
    """For each graded cell, a digest of what a person who marks it would read.

    That is the answer at or above it with the student's cells that follow that answer. A task
    can be about anything, so it gets all of the student's work.
    """
    digests = {}
    everything: list[str] = []
    current: list[str] = []
    parts = {}
    for cell in notebook.cells:
        slot = cell.placed.slot
        if slot and slot.role == "answer":
            current = []
        if cell.placed.changed:
            current.append(squeeze(cell.placed.cell.source))
            everything.append(current[-1])
        if cell.mark and slot:
            parts[cell.mark.name] = everything if slot.role == "given" else current
    for name, texts in parts.items():
        digests[name] = hashlib.sha256("\n".join(texts).encode()).hexdigest()[:12]
    return digests
