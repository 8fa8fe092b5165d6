"""A suite as a file: plain data, and the source of the few functions that it refers to."""

from __future__ import annotations

import json
from collections.abc import Callable
from functools import partial
from typing import Any

from ..wire.values import decode, encode
from .rules import Rule
from .suite import Case, Suite, Task, Trial

FORMAT = 1
_LIMIT = 2**30


def dump_suite(suite: Suite, name_of: Callable[[Any], str], code: Callable[[], str]) -> bytes:
    """`name_of` names each function, and `code` then gives the module that defines them all."""

    def export(function: Any) -> object:
        if isinstance(function, partial):
            bound = (function.func, function.args, function.keywords)
            return {"partial": encode(bound, export).decode()}
        return name_of(function)

    tasks = [encode(_task_fields(task), export, limit=_LIMIT).decode() for task in suite.tasks]
    document = {"format": FORMAT, "packages": suite.packages, "tasks": tasks, "code": code()}
    return json.dumps(document).encode()


def load_suite(data: bytes) -> Suite:
    """Runs the instructor's code that is in the file. Never give it a file from a student."""
    document = json.loads(data)
    if document["format"] != FORMAT:
        raise ValueError(f"it has format {document['format']}, which needs a newer mlgrader")
    # Under our name, a call from an answer to a function in here is not one to a foreign package.
    namespace: dict[str, Any] = {"__name__": __name__}
    exec(compile(document["code"], "<checks>", "exec"), namespace)

    def resolve(token: Any) -> object:
        if isinstance(token, str):
            return namespace[token]
        function, args, keywords = decode(token["partial"].encode(), resolve)
        return partial(function, *args, **keywords)

    tasks = (_task(decode(task.encode(), resolve, limit=_LIMIT)) for task in document["tasks"])
    return Suite(tuple(tasks), tuple(document["packages"]))


def _task_fields(task: Task) -> dict[str, object]:
    cases = [{**vars(case), "trials": list(map(vars, case.trials))} for case in task.cases]
    samples = list(map(vars, task.samples))
    return {**vars(task), "rule": vars(task.rule), "cases": cases, "samples": samples}


def _task(fields: dict[str, Any]) -> Task:
    def trials(rows: list[dict[str, Any]]) -> tuple[Trial, ...]:
        return tuple(Trial(**row) for row in rows)

    fields["cases"] = tuple(Case(**{**c, "trials": trials(c["trials"])}) for c in fields["cases"])
    fields["samples"] = trials(fields["samples"])
    fields["rule"] = Rule(**fields["rule"])
    return Task(**fields)
