"""Decide which tests a draft can replace, and with which cases, weights and rule."""

from __future__ import annotations

import math
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ....authoring.checks import DEFAULT_PACKAGES
from ....engine.imports import module_of
from ....judge.rules import Rule, close_to, exactly
from ....notebook.names import names
from ....runner.bans import HARMLESS
from ....wire.tables import is_table
from .asserts import accepted_errors, loosest_tolerance, minds_order
from .observing import Call, Observed, Observer
from .solved import Function, Solved

# For each function that a test calls.
_MOST_CASES = 8
_FOR_TESTING = {"nose", "pytest"}


@dataclass
class Test:
    """An assert cell that calls an answer, or reads a variable that holds what one returned."""

    notebook: Solved
    index: int
    calls: list[Call]
    # How many distinct calls it makes to each function. `calls` may hold only some of them.
    counts: Counter[str]
    # Why no draft can replace it.
    problem: str

    @property
    def name(self) -> str:
        return self.notebook.cells[self.index].released.grade_id or ""

    @property
    def source(self) -> str:
        return self.notebook.cells[self.index].source

    @property
    def has_hidden_part(self) -> bool:
        return self.source != self.notebook.cells[self.index].released.source

    @property
    def share(self) -> float:
        """The points for each function that it calls."""
        return (self.notebook.cells[self.index].points or 0) / len(self.counts)


@dataclass(frozen=True)
class Case:
    call: Call
    test: str
    # Its part of the tests' points.
    weight: float
    # The errors of which it must raise one.
    errors: tuple[str, ...]
    # See `Replayed`.
    vary: str


@dataclass(frozen=True)
class Draft:
    function: Function
    reference: str
    rule: Rule
    cases: list[Case]
    replaced: list[Test]
    kept: list[Test]
    # What answers may call. Empty if the default will do.
    packages: list[str]


@dataclass
class Plan:
    drafts: list[Draft] = field(default_factory=list)
    # By function: why it has no draft.
    left_out: dict[str, str] = field(default_factory=dict)


def plan(observer: Observer, notebooks: Sequence[Solved], in_modules: Sequence[Function]) -> Plan:
    homes = [(f, notebook) for notebook in notebooks for f in notebook.functions]
    homes += [(function, notebooks[0]) for function in in_modules]
    times = Counter(function.name for function, _ in homes)
    observed = observer.calls(notebooks, in_modules)
    tests = [
        test
        for notebook, cells in zip(notebooks, observed, strict=True)
        for index in notebook.tests
        if (test := _test(notebook, index, cells, times)).counts
    ]
    sources = {function.name: notebook.source_of(function) for function, notebook in homes}
    varying = _replay(observer, tests, sources)
    errors = [cell.error for cells in observed for cell in cells if cell.error]
    made = Plan()
    for function, _ in homes:
        name = function.name
        own = [test for test in tests if name in test.counts]
        replaced, kept = [t for t in own if not t.problem], [t for t in own if t.problem]
        if function.is_class:
            made.left_out[name] = "it is a class, which needs a drive of your own"
        elif replaced:
            cases, rule = _cases(name, replaced, varying), _rule(name, replaced)
            packages = _packages(observer, {test.notebook.name: test.notebook for test in replaced})
            made.drafts.append(
                Draft(function, sources[name], rule, cases, replaced, kept, packages)
            )
        elif kept:
            made.left_out[name] = f"in {kept[0].name}, {kept[0].problem}"
        else:
            texts = (each.cells[index].source for each in notebooks for index in each.tests)
            is_named = any(name in names(text).needed for text in texts)
            hint = f". The solution fails here with {errors[0]}" if errors and is_named else ""
            made.left_out[name] = f"the tests never reach it{hint}"
    return made


def _test(notebook: Solved, index: int, cells: list[Observed], times: Counter[str]) -> Test:
    calls, variables = list(cells[index].calls), []
    for name, origin in sorted(notebook.origins(index).items()):
        role = notebook.cells[origin.cell].role
        if role == "answer":
            variables.append(name)
        elif role != "test":
            called = names(origin.text).needed
            calls += [call for call in cells[origin.cell].calls if call.function in called]
    problems = [call.problem for call in calls if call.problem]
    if cells[index].error:
        problems.append(f"the solution fails here with {cells[index].error}")
    distinct = {call.key: call for call in calls if call.function in times}
    counts = Counter(call.function for call in distinct.values())
    source = notebook.cells[index].source
    for name in counts:
        own = [call for call in distinct.values() if call.function == name]
        if times[name] > 1:
            problems.append(f"{times[name]} answers define {name}")
        if any(call.raised and not accepted_errors(source, call.raised) for call in own):
            problems.append(f"{name} raises an error that is not built in, or not named there")
        if all(call.answer is None and not call.raised for call in own):
            problems.append(f"{name} returns nothing, so it needs a drive of your own")
    problems += [f"the test also reads {name}, which an answer cell sets" for name in variables]
    classes = {f.name for f in notebook.functions if f.is_class} & names(source).needed
    problems += [f"the test also uses the class {name}" for name in sorted(classes)]
    chosen = [call for name in counts for call in _chosen(name, list(distinct.values()))]
    return Test(notebook, index, chosen, counts, problems[0] if problems else "")


def _chosen(function: str, calls: list[Call]) -> list[Call]:
    """At most `_MOST_CASES`, with some of each kind: public, hidden, returning and raising."""
    own = [call for call in calls if call.function == function]
    seen: Counter[tuple[bool, bool]] = Counter()
    turns = []
    for call in own:
        seen[call.is_hidden, bool(call.raised)] += 1
        turns.append(seen[call.is_hidden, bool(call.raised)])
    earliest = sorted(range(len(own)), key=turns.__getitem__)[:_MOST_CASES]
    return [own[index] for index in sorted(earliest)]


def _replay(observer: Observer, tests: list[Test], sources: dict[str, str]) -> dict[bytes, str]:
    """Give a problem to each test whose calls a reference cannot repeat. Return how calls vary."""
    jobs = [(test, name) for test in tests if not test.problem for name in test.counts]
    drafts = [
        (name, sources[name], _rule(name, [test]), [c for c in test.calls if c.function == name])
        for test, name in jobs
    ]
    varying = {}
    outcomes = observer.replay(drafts) if drafts else []
    for (test, name), draft, replays in zip(jobs, drafts, outcomes, strict=True):
        for call, replayed in zip(draft[-1], replays, strict=True):
            if replayed.problem and not test.problem:
                test.problem = f"{name} {replayed.problem}"
            varying[call.key] = replayed.vary
    return varying


def _cases(function: str, tests: list[Test], varying: dict[bytes, str]) -> list[Case]:
    cases: dict[bytes, Case] = {}
    has_points = any(test.share for test in tests)
    for test in tests:
        calls = [call for call in test.calls if call.function == function]
        weight = (test.share if has_points else 1) / len(calls)
        for call in calls:
            errors = accepted_errors(test.source, call.raised) if call.raised else ()
            case = cases.get(call.key) or Case(call, test.name, 0, errors, varying[call.key])
            cases[call.key] = replace(case, weight=case.weight + weight)
    return list(cases.values())


def _rule(function: str, tests: list[Test]) -> Rule:
    calls = [call for test in tests for call in test.calls if call.function == function]
    sources = [test.source for test in tests]
    answers = (c.answer if isinstance(c.answer, (tuple, list)) else [c.answer] for c in calls)
    has_table = any(is_table(part) for parts in answers for part in parts)
    return replace(_closeness(calls, sources), ordered=has_table and minds_order(sources))


def _closeness(calls: list[Call], sources: list[str]) -> Rule:
    reals = list(_reals([call.answer for call in calls]))
    evident = loosest_tolerance(sources)
    if evident is None:
        widths = [
            each.itemsize for each in (*reals, *_reals([(c.args, c.keywords) for c in calls]))
        ]
        return exactly() if not widths else close_to(1e-4) if min(widths) < 8 else close_to()
    sizes = np.concatenate([np.zeros(1), *(each.ravel() for each in reals)])
    sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
    # Powers of ten, because students can read the rule.
    least, most = (10.0 ** math.ceil(math.log10(f(sizes))) if sizes.size else 1 for f in (min, max))
    # `close_to` allows the larger of tolerance * floor and tolerance * |expected|.
    tolerance = max(evident.relative, evident.absolute / max(most, 1))
    floor = evident.absolute / tolerance or min(max(least / 10, 1e-300), 1)
    return close_to(float(f"{tolerance:.3g}"), floor=float(f"{floor:.3g}"))


def _reals(value: Any) -> Iterator[np.ndarray[Any, Any]]:
    """The floating-point numbers in an answer, as arrays."""
    if isinstance(value, (tuple, list, dict)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _reals(item)
    elif hasattr(value, "columns"):
        yield from _reals([column for _, column in value.items()])
    else:
        array = np.asarray(value.data if hasattr(value, "toarray") else value)
        if array.dtype.kind in "fc":
            yield np.abs(array)


def _packages(observer: Observer, notebooks: dict[str, Solved]) -> list[str]:
    imported = {package for each in notebooks.values() for package in each.packages}
    own = {module_of(file) for file in observer.assignment.files}
    own |= {file.rpartition("/")[2].removesuffix(".py") for file in observer.assignment.files}
    others = imported - own - sys.stdlib_module_names - HARMLESS - _FOR_TESTING
    return sorted({*others, *DEFAULT_PACKAGES}) if others - set(DEFAULT_PACKAGES) else []
