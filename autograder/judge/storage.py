"""A suite as a file: plain data, and the source of the few functions that it refers to."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from ..wire.bundles import run_bundle
from ..wire.limits import MAX_TRUSTED_BYTES
from ..wire.values import decode, encode
from .bulk import Bulk
from .rules import Rule
from .suite import Case, Drive, FrozenExercise, Suite, Trial

# Format 2 only adds to format 1: more kinds of value, fields with defaults, and bulk.
FORMAT = 2
# The limit is on each trial. An exercise may hold the same data set in many.
_LIMIT = 1024 * MAX_TRUSTED_BYTES


def dump_suite(
    suite: Suite, name_of: Callable[[Any], str], code: Callable[[], str], bulk: Bulk
) -> bytes:
    """`name_of` names each function, and `code` then gives the module that defines them all."""
    files: set[str] = set()

    def set_aside(data: memoryview) -> str:
        digest = bulk.set_aside(data)
        files.update(bulk.file_names(digest))
        return digest

    def as_text(value: object) -> str:
        return encode(value, export, limit=_LIMIT, set_aside=set_aside).decode()

    def export(function: Any) -> object:
        if isinstance(function, partial):
            return {"partial": as_text((function.func, function.args, function.keywords))}
        return name_of(function)

    exercises = [as_text(_exercise_fields(exercise)) for exercise in suite.exercises]
    document = {"format": FORMAT, "packages": suite.packages, "tasks": exercises, "code": code()}
    return json.dumps({**document, "bulk": sorted(files)}).encode()


def bulk_files(data: bytes) -> list[str]:
    """The names of the files that a stored suite needs beside it."""
    return list(json.loads(data).get("bulk", ()))


def load_suite(data: bytes, files: Mapping[str, bytes] | None = None) -> Suite:
    """Read a suite, running the instructor's code in it. Never pass a file from a student."""
    document = json.loads(data)
    if document["format"] > FORMAT:
        raise ValueError(f"it has format {document['format']}, which needs a newer mlgrader")
    if lacking := set(document.get("bulk", ())) - set(files or ()):
        raise ValueError(f"the tests need the file bulk/{min(lacking)}, which is missing")
    namespace, bulk = run_bundle(document["code"], "<checks>"), Bulk(files)

    def from_text(text: str) -> Any:
        return decode(text, resolve, limit=_LIMIT, fetch=bulk.fetch)

    def resolve(token: Any) -> object:
        if isinstance(token, str):
            return namespace[token]
        function, args, keywords = from_text(token["partial"])
        return partial(function, *args, **keywords)

    exercises = (_exercise(from_text(exercise)) for exercise in document["tasks"])
    return Suite(tuple(exercises), tuple(document["packages"]))


def _exercise_fields(exercise: FrozenExercise) -> dict[str, object]:
    def trials(each: tuple[Trial, ...]) -> list[dict[str, object]]:
        return [{**vars(trial), "rule": trial.rule and vars(trial.rule)} for trial in each]

    cases = [{**vars(case), "trials": trials(case.trials)} for case in exercise.cases]
    parts = {"rule": vars(exercise.rule), "cases": cases, "samples": trials(exercise.samples)}
    return {**vars(exercise), **parts}


def _exercise(fields: dict[str, Any]) -> FrozenExercise:
    def trial(rule: Any = None, **row: Any) -> Trial:
        return Trial(**row, rule=rule and Rule(**rule))

    def trials(rows: list[dict[str, Any]]) -> tuple[Trial, ...]:
        return tuple(trial(**row) for row in rows)

    fields.setdefault("target", fields["name"])
    fields["cases"] = tuple(Case(**{**c, "trials": trials(c["trials"])}) for c in fields["cases"])
    fields["samples"] = trials(fields["samples"])
    fields["rule"] = Rule(**fields["rule"])
    fields["drives"] = tuple(Drive(*drive) for drive in fields.get("drives", ()))
    return FrozenExercise(**fields)
