"""Check that a release gives away nothing that it should not."""

from __future__ import annotations

import ast
import base64
import contextlib
import inspect
import json
import re
import textwrap
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ...authoring.bundling import Bundle
from ...authoring.checks import Checks
from ...authoring.handout import BEGIN, END
from ...engine.submission import Files
from ...errors import Refusal
from ...judge.answers import arrays
from ...judge.suite import Suite
from ...notebook.cells import squeeze
from ...notebook.names import parse
from .kit import kit_code

# Shorter code, such as `return x`, turns up by chance.
_TELLING = 24


def require_no_leak(
    release: Files, checks: Checks, source: Any, suite: Suite, public: Bundle, seed: str
) -> None:
    def refuse(file: str, what: str) -> Refusal:
        return Refusal(f"{checks.folder.name} is not released, because {file} would hold {what}.")

    for what, function in _secret_functions(checks):
        if any(function is shipped for shipped in public.functions):
            raise refuse("its public tests", f"{what}, which a rule or a public case needs")
    secrets = [("the secret seed", seed), *_secret_texts(checks, source), *_hidden_inputs(suite)]
    ours = kit_code()
    for file, data in release.items():
        if ours.get(file) != data:
            text = _searchable(file, data)
            for what, secret in secrets:
                if _normal(secret) in text:
                    raise refuse(file, what)


def _normal(text: str) -> str:
    return squeeze(text).replace('"', "'")


def _searchable(file: str, data: bytes) -> str:
    text = data.decode(errors="replace")
    parts = [text]
    if file.endswith((".ipynb", ".json")):
        with contextlib.suppress(ValueError):
            parts = list(_strings(json.loads(data)))
    # Unparsed too, so that comments and layout do not hide a copy.
    parts += [ast.unparse(tree) for part in parts if "\n" in part and (tree := parse(part))]
    return _normal("\0".join(parts))


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list) and value and all(isinstance(line, str) for line in value):
        yield "".join(value)
    elif isinstance(value, (list, dict)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def _secret_functions(checks: Checks) -> Iterator[tuple[str, Callable[..., Any]]]:
    for exercise in checks.exercises:
        yield f"the reference for {exercise.name}", exercise.reference
        for function in (*exercise.solutions, *exercise.conventions):
            yield f"the solution {function.__name__}", function
        for function in exercise.mistakes:
            yield f"the mistake {function.__name__}", function
        for case in exercise.cases:
            if case.hidden:
                yield f"the hidden case {case.generate.__name__}", case.generate


def _secret_texts(checks: Checks, source: Any) -> Iterator[tuple[str, str]]:
    texts = []
    for what, function in _secret_functions(checks):
        if inspect.isfunction(function):
            definition = parse(textwrap.dedent(inspect.getsource(function)))
            if definition and isinstance(node := definition.body[0], ast.FunctionDef):
                body = node.body[1:] if ast.get_docstring(node) else node.body
                texts.append((what, "".join(map(ast.unparse, body))))
    for cell in source.cells:
        labels = cell.metadata.get("nbgrader", {})
        if labels.get("solution"):
            regions = re.findall(f"{BEGIN}.*?\n(.*?)[^\n]*{END}", cell.source, re.S) or [
                cell.source
            ]
            for region in map(textwrap.dedent, regions):
                tree = parse(region) if cell.cell_type == "code" else None
                what = f"the model answer to {labels['grade_id']}"
                texts.append((what, ast.unparse(tree) if tree else region))
    return ((what, text) for what, text in texts if len(squeeze(text)) >= _TELLING)


def _hidden_inputs(suite: Suite) -> Iterator[tuple[str, str]]:
    def spellings(trials: Iterator[Any]) -> set[str]:
        # Only arrays of real numbers: labels and small counts repeat by chance.
        found = (a for trial in trials for a in arrays(trial.args) if a.size >= 3)
        drawn = (a for a in found if not np.array_equal(a, a.round(3)))
        return {base64.b64encode(array.tobytes()).decode() for array in drawn}

    public = [
        trial
        for frozen in suite.public().exercises
        for case in frozen.cases
        for trial in case.trials
    ]
    public += [trial for frozen in suite.exercises for trial in frozen.samples]
    known = spellings(iter(public))
    for frozen in suite.exercises:
        for case in frozen.cases:
            for spelling in spellings(trial for trial in case.trials if trial.secret) - known:
                yield f"a hidden input of {frozen.name}", spelling
