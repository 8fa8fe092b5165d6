"""A suite as a file: plain data, and the source of the few functions that it refers to."""

from __future__ import annotations

import json
from collections.abc import Callable
from functools import partial
from typing import Any

from ..wire.bundles import run_bundle
from ..wire.values import decode, encode
from .rules import Rule
from .suite import Case, FrozenExercise, Suite, Trial

FORMAT = 1
_LIMIT = 2**30


def dump_suite(suite: Suite, name_of: Callable[[Any], str], code: Callable[[], str]) -> bytes:
    """`name_of` names each function, and `code` then gives the module that defines them all."""

    def export(function: Any) -> object:
        if isinstance(function, partial):
            bound = (function.func, function.args, function.keywords)
            return {"partial": encode(bound, export).decode()}
        return name_of(function)

    exercises = [
        encode(_exercise_fields(exercise), export, limit=_LIMIT).decode()
        for exercise in suite.exercises
    ]
    document = {"format": FORMAT, "packages": suite.packages, "tasks": exercises, "code": code()}
    return json.dumps(document).encode()


def load_suite(data: bytes) -> Suite:
    """Read a suite, running the instructor's code in it. Never pass a file from a student."""
    document = json.loads(data)
    if document["format"] != FORMAT:
        raise ValueError(f"it has format {document['format']}, which needs a newer mlgrader")
    namespace = run_bundle(document["code"], "<checks>")

    def resolve(token: Any) -> object:
        if isinstance(token, str):
            return namespace[token]
        function, args, keywords = decode(token["partial"].encode(), resolve)
        return partial(function, *args, **keywords)

    exercises = (
        _exercise(decode(exercise.encode(), resolve, limit=_LIMIT))
        for exercise in document["tasks"]
    )
    return Suite(tuple(exercises), tuple(document["packages"]))


def _exercise_fields(exercise: FrozenExercise) -> dict[str, object]:
    cases = [{**vars(case), "trials": list(map(vars, case.trials))} for case in exercise.cases]
    samples = list(map(vars, exercise.samples))
    return {**vars(exercise), "rule": vars(exercise.rule), "cases": cases, "samples": samples}


def _exercise(fields: dict[str, Any]) -> FrozenExercise:
    def trials(rows: list[dict[str, Any]]) -> tuple[Trial, ...]:
        return tuple(Trial(**row) for row in rows)

    fields["cases"] = tuple(Case(**{**c, "trials": trials(c["trials"])}) for c in fields["cases"])
    fields["samples"] = trials(fields["samples"])
    fields["rule"] = Rule(**fields["rule"])
    return FrozenExercise(**fields)
