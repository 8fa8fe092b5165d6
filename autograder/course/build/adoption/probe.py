"""The part of drafting that runs in the sandbox, beside the solution. It reports only wire data."""

from __future__ import annotations

import contextlib
import copy
import functools
import importlib
import inspect
import random
import sys
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

import numpy as np
from IPython.display import display

from ....authoring.crossing import crossed_answer, require_unchanged
from ....authoring.examples import like, some_rows
from ....judge.plain import as_expected
from ....judge.rules import Rule, measure
from ....wire.values import decode, encode

# For one cell. A cell can display 4 MB.
_MOST_BYTES = 3 * 2**20
_MOST_CALLS = 200
_DRAWS = 6


_watches: list[_Watch] = []


def watch(functions: list[tuple[str, str]], *, notes: bool, answers: bool) -> None:
    """Put stand-ins in the place of these functions, each given by its module and its name.

    With `notes` they note their calls. Without `answers` they fail, as unwritten ones do.
    """
    _watches.append(_Watch(functions, notes, answers))


def report() -> None:
    """Put the functions back, and report the calls."""
    _report(_watches.pop().end())


class _Watch:
    """Notes the calls that one cell makes to the answers, but not those between answers."""

    def __init__(self, functions: list[tuple[str, str]], notes: bool, answers: bool) -> None:
        self._notes, self._answers = notes, answers
        self._calls: dict[bytes, dict[str, object]] = {}
        self._room = _MOST_BYTES
        self._is_inside = False
        self._replaced: list[tuple[dict[str, Any], str, object, object]] = []
        notebook = vars(sys.modules["__main__"])
        for module, name in functions:
            with contextlib.suppress(Exception):
                home = vars(importlib.import_module(module)) if module else notebook
                function = home[name]
                noting = self._noting(name, function)
                for names in (home, notebook):
                    for alias in [key for key, value in names.items() if value is function]:
                        names[alias] = noting
                        self._replaced.append((names, alias, function, noting))

    def end(self) -> list[dict[str, object]]:
        # The test may have imported a stand-in under a name of its own.
        notebook = vars(sys.modules["__main__"])
        for home, _, function, noting in self._replaced:
            for names in (home, notebook):
                names.update({key: function for key, value in names.items() if value is noting})
        return list(self._calls.values())

    def _noting(self, name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def noting(*args: Any, **keywords: Any) -> Any:
            if self._is_inside:
                return function(*args, **keywords)
            call: dict[str, object] = {"function": name}
            self._put(call, "inputs", (args, keywords))
            self._is_inside = True
            try:
                if not self._answers:
                    raise NotImplementedError
                answer = function(*args, **keywords)
            except Exception as error:
                call["raised"] = [kind.__name__ for kind in type(error).__mro__]
                raise
            else:
                self._put(call, "answer", answer)
                return answer
            finally:
                self._is_inside = False
                self._keep(call)

        vars(noting)["__signature__"] = inspect.signature(function)
        return noting

    def _put(self, call: dict[str, object], key: str, value: Any) -> None:
        try:
            call[key] = _as_text(value, is_answer=key == "answer") if self._notes else ""
        except Exception as error:
            what = "the result" if key == "answer" else "an argument"
            call.setdefault("problem", f"{what} of {call['function']} cannot cross: {error}")

    def _keep(self, call: dict[str, object]) -> None:
        data = encode(call, limit=sys.maxsize)
        if not self._notes or data in self._calls or len(self._calls) >= _MOST_CALLS:
            return
        if len(data) <= self._room:
            self._room -= len(data)
            self._calls[data] = call
        elif not any(kept["function"] == call["function"] for kept in self._calls.values()):
            problem = f"a call to {call['function']} takes more than {_MOST_BYTES // 2**20} MB"
            self._calls[data] = {"function": call["function"], "problem": problem}


def _as_text(value: Any, *, is_answer: bool) -> str:
    parts = [value] if is_answer else [*value[0], *value[1].values()]
    # Reading one here would leave nothing for the test.
    if any(isinstance(part, Iterator) for part in parts):
        raise TypeError("it is an iterator")
    if is_answer:
        value = crossed_answer(value)
    else:
        require_unchanged(value)
    return encode(value, _refuse_function).decode()


def _refuse_function(function: object) -> NoReturn:
    raise TypeError("it holds a function or a class")


def replay(file: str) -> None:
    """Make a draft's calls on its reference alone. Report each one's problem, and how it varies.

    The file holds the function's name, its source, the rule, and the calls with their outcomes.
    """
    with open(file, "rb") as opened:
        name, source, (kind, options), calls = decode(opened.read())
    namespace: dict[str, Any] = {"__name__": "draft"}
    exec(source, namespace)
    function, rule = namespace[name], Rule(kind, options)
    _report([_replay(function, rule, *call) for call in calls])


def _replay(
    function: Callable[..., Any], rule: Rule, inputs: Any, answer: Any, raised: str
) -> tuple[str, str]:
    outcomes = [_outcome(function, inputs, seed) for seed in range(3)]
    if flaw := measure(rule, answer, as_expected(answer), ()).flaw:
        return f"returns what the judge rejects: {flaw.advice.partition('.')[0]}", ""
    if not all(_agree(rule, outcomes[0], other) for other in outcomes[1:]):
        return "is random", ""
    if not _agree(rule, outcomes[0], (answer, raised)):
        return "acts otherwise without the files or variables that the test sets up", ""
    for vary in () if raised else (like, some_rows):
        draws = (vary(np.random.default_rng(seed), inputs) for seed in range(_DRAWS))
        others = [_outcome(function, each, 0) for each in draws]
        is_accepted = all(not other[1] and _agree(rule, other, other) for other in others)
        if is_accepted and sum(not _agree(rule, outcomes[0], o) for o in others) > _DRAWS / 2:
            return "", vary.__name__
    return "", ""


def _outcome(function: Callable[..., Any], inputs: Any, seed: int) -> tuple[Any, str]:
    """What a call returns, or the name of the error that it raises."""
    random.seed(seed)
    np.random.seed(seed)
    args, keywords = copy.deepcopy(inputs)
    try:
        return decode(encode(function(*args, **keywords))), ""
    except Exception as error:
        return None, type(error).__name__


def _agree(rule: Rule, first: tuple[Any, str], second: tuple[Any, str]) -> bool:
    return first[1] == second[1] and not measure(rule, first[0], as_expected(second[0]), ()).flaw


def _report(value: object) -> None:
    display({"application/json": {"report": encode(value).decode()}}, raw=True)
