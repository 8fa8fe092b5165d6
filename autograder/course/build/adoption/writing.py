"""Write a draft as a checks file."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Iterator
from dataclasses import replace

from ....judge.rules import close_to
from ....notebook.names import names
from ....reports.text import count, number, one_line
from ....sandbox.files import Files
from ....wire.values import encode
from .literals import Speller, literal
from .observing import Call
from .planning import Case, Draft

_IMPORTS = {
    "np": "import numpy as np",
    "pd": "import pandas as pd",
    "Exercise": "from autograder.authoring import Exercise",
    "close_to": "from autograder.authoring import close_to",
    "exactly": "from autograder.authoring import exactly",
    "like": "from autograder.authoring.examples import like",
    "some_rows": "from autograder.authoring.examples import some_rows",
    "stored": "from autograder.authoring.examples import stored",
}
_MOST_NEW_NUMBERS = 10_000


class NameClash(Exception):
    """The solution binds a name that the draft needs."""


def write_draft(draft: Draft) -> tuple[Files, str]:
    """drafts/FUNCTION.py with the arguments that it reads from private/, and a summary of it."""
    writer = _Writer(draft)
    body = "\n\n\n".join(writer.blocks())
    lines = draft.reference.split("\n")
    imports = {name: line for name, line in _IMPORTS.items() if name in names(body).needed}
    imports = {name: line for name, line in imports.items() if line not in lines}
    if clashes := names(draft.reference).bound & {*names(body).bound, *imports}:
        raise NameClash(f"its solution uses the name {min(clashes)}, which the draft needs")
    gap = "\n" if draft.reference.startswith(("import ", "from ")) else "\n\n\n"
    top = f"{writer.header()}\n\n{_merged(list(imports.values()))}"
    text = f"{top}{gap}{draft.reference}\n\n\n{body}\n"
    file = {f"drafts/{draft.function.name}.py": text.encode(errors="replace")}
    return file | writer.files, writer.summary()


def _comment(text: str) -> str:
    indent = "#   " if text.startswith("- ") else "# "
    return textwrap.fill(
        one_line(text),
        100,
        initial_indent="# ",
        subsequent_indent=indent,
        break_long_words=False,
        break_on_hyphens=False,
    )


def _merged(imports: list[str]) -> str:
    by_start: dict[str, list[str]] = {}
    for line in imports:
        start, _, name = line.rpartition(" ")
        by_start.setdefault(start, []).append(name)
    return "\n".join(f"{start} {', '.join(imported)}" for start, imported in by_start.items())


class _Writer:
    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._name = name = draft.function.name
        self._speller = Speller(f"private/calls/{name}")
        self.files = self._speller.files
        self._cases = {f"call_{n}": case for n, case in enumerate(draft.cases, 1)}
        self._has_keywords = any(case.call.keywords for case in draft.cases)
        self._new_inputs = self._drawing()
        if not self._new_inputs:
            # Only the hidden part of such a test may know the answer, which would earn its points.
            secretive = {test.name for test in draft.replaced if test.has_hidden_part}
            for key, case in self._shown.items():
                if case.test in secretive:
                    self._cases[key] = replace(case, call=replace(case.call, is_hidden=True))
        self._new_hidden_inputs = "" if self._new_inputs else self._like_one_of(self._cases)
        self._points = sum(test.share for test in draft.replaced)

    @property
    def _shown(self) -> dict[str, Case]:
        """The cases whose answers are released, and so could be memorised."""
        return {k: c for k, c in self._cases.items() if not (c.call.is_hidden or c.errors)}

    @property
    def _draws(self) -> bool:
        return bool(self._new_inputs or self._new_hidden_inputs)

    @property
    def _is_constant(self) -> bool:
        answers = {encode(case.call.answer) for case in self._cases.values()}
        return len(answers) == 1 and not self._draws

    def summary(self) -> str:
        calls = count(len(self._cases), "call")
        if self._is_constant:
            return f"{calls}, which a constant passes. Add a case"
        return calls + ", and new numbers" * self._draws

    def header(self) -> str:
        draft, name = self._draft, self._name
        text = [
            "A draft. It changes no score until you move it into checks/ and delete these cells:"
        ]
        for test in draft.replaced:
            line = f"- {test.name} in {test.notebook.name}.ipynb, "
            line += f"for {number(test.share)} of the points."
            if others := [f"{other}.py" for other in test.counts if other != name]:
                line += f" The rest of that cell is in {', '.join(others)}: take them together."
            if left := sorted(test.notebook.left_for_later(test.index)):
                line += f" Later cells need its {', '.join(left)}: move those to a locked cell."
            if (made := test.counts[name]) > sum(call.function == name for call in test.calls):
                line += f" Only some of its {made} calls are here."
            text.append(line)
        text.append(
            "Read them first. The draft asks for the model solution's answers, so choose another "
            "rule if other answers are right too. Nothing else that the cells assert is kept."
        )
        text += [f"Keep the cell {test.name}: {test.problem}." for test in draft.kept]
        if not self._points:
            text.append("Those cells have no points, but an exercise needs some.")
        if self._draws:
            text.append("Check that the handout allows the inputs that new_numbers draws.")
        if self._is_constant:
            text.append("One constant answer passes all of these calls. Add a case with another.")
        elif self._shown and not self._new_inputs:
            text.append(
                "Students can memorise the answers to the public calls, as they could before. "
                "Add a case that draws from rng, and then give those calls weight=0."
            )
        return "\n".join(map(_comment, text))

    def blocks(self) -> Iterator[str]:
        if self._draft.packages:
            yield f"PACKAGES = {self._draft.packages}"
        yield from self._drives()
        yield f"exercise = Exercise({', '.join(self._options())})"
        for key, case in self._cases.items():
            options = ["hidden=True"] * case.call.is_hidden
            if case.errors:
                options.append(f"drive={self._raising(case.errors)}")
            is_memorable = key in self._shown and self._new_inputs
            inputs = self._inputs(case.call)
            yield _case(
                key, self._title(key, case), inputs, 0 if is_memorable else case.weight, options
            )
        if self._new_inputs:
            weight = sum(case.weight for case in self._shown.values()) / 2
            yield _case(
                "new_numbers", "A call like those, with new numbers.", self._new_inputs, weight, []
            )
            calls = _tuple([f"{key}(rng)" for key in (*self._shown, "new_numbers")])
            title = "Those calls and a new one, all right at once."
            yield _case("together", title, calls, weight, [f"drive=each_{self._name}"])
        if self._new_hidden_inputs:
            weight = max(case.weight for case in self._cases.values())
            title = "A hidden call with new numbers."
            yield _case("new_numbers", title, self._new_hidden_inputs, weight, ["hidden=True"])
        if all(case.call.is_hidden for case in self._cases.values()):
            title = "It is defined. All of its calls are hidden."
            yield _case("defined", title, "()", 0, [f"drive=is_{self._name}_defined"])

    def _options(self) -> Iterator[str]:
        rule, module = self._draft.rule, self._draft.function.module
        yield from (self._name, f"points={self._points or 1:.10g}")
        if rule != close_to():
            has_bound = rule.options.get("tolerance") is not None
            words = ["{tolerance:g}, floor={floor:g}".format(**rule.options)] if has_bound else []
            yield f"accept={rule.kind}({', '.join(words + ['ordered=True'] * bool(rule.ordered))})"
        if self._has_keywords:
            yield f"drive=call_{self._name}"
        if module:
            yield f'module="{module}"'

    def _drives(self) -> Iterator[str]:
        """Their names hold the function's, since the drives of all exercises share one module."""
        name, call = self._name, "function(*args)"
        if self._has_keywords:
            body = "return function(*args, **keywords)"
            yield f"def call_{name}(function, args, keywords):\n    {body}"
            call = f"call_{name}(function, *args)"
        for errors in dict.fromkeys(case.errors for case in self._cases.values() if case.errors):
            caught = errors[0] if len(errors) == 1 else f"({', '.join(errors)})"
            # That is what an unwritten answer raises.
            is_broad = {"BaseException", "Exception", "RuntimeError"} & set(errors)
            yield "\n".join(
                [
                    f"def {self._raising(errors)}(function, *args):",
                    f"    try:\n        {call}",
                    *["    except NotImplementedError:\n        raise"] * bool(is_broad),
                    f'    except {caught}:\n        return "raises {" or ".join(errors)}"',
                    '    return "raises nothing"',
                ]
            )
        if self._new_inputs:
            yield f"def each_{name}(function, *calls):\n    return [{call} for args in calls]"
        if all(case.call.is_hidden for case in self._cases.values()):
            yield f"def is_{name}_defined(function):\n    return callable(function)"

    def _raising(self, errors: tuple[str, ...]) -> str:
        return f"{self._name}_raises_{'_or_'.join(errors)}"

    def _inputs(self, call: Call) -> str:
        return self._packed([self._speller.spell(value) for value in call.args], call)

    def _packed(self, args: list[str], call: Call) -> str:
        if not self._has_keywords:
            return _tuple(args)
        keywords = (
            f"{key!r}: {self._speller.spell(value)}" for key, value in call.keywords.items()
        )
        return _tuple([_tuple(args), "{" + ", ".join(keywords) + "}"])

    def _title(self, key: str, case: Case) -> str:
        call, title = case.call, f"Call {key.removeprefix('call_')}"
        if call.is_hidden:
            return f"{title}, which is hidden."
        parts = [literal(value) for value in call.args]
        parts += [
            (text := literal(value)) and f"{key}={text}" for key, value in call.keywords.items()
        ]
        written = f"{self._name}({', '.join(parts)})"
        if all(parts) and len(written) <= 70 and not {*'"\\\n'} & set(written):
            title = written
        return f"{title} raises {' or '.join(case.errors)}." if case.errors else f"{title}."

    def _like_one_of(self, cases: dict[str, Case]) -> str:
        sizes = {key: len(case.call.key) for key, case in cases.items() if case.vary}
        largest = max(sizes, key=sizes.__getitem__, default="")
        return largest and f"{cases[largest].vary}(rng, {largest}(rng))"

    def _drawing(self) -> str:
        """Code for new inputs like those of a public call. Empty if none is known to be sound."""
        if varied := self._like_one_of(self._shown):
            return varied
        calls = [case.call for case in self._shown.values()]
        for index in range(len(calls[0].args) if calls else 0):
            # Where calls differ in one number alone, the numbers between are taken to be allowed.
            rest = {
                replace(c, args=(*c.args[:index], None, *c.args[index + 1 :])).key for c in calls
            }
            if len(rest) == 1 and (
                drawn := _between([call.args[index] for call in calls if call.args[index:]])
            ):
                args = [self._speller.spell(value) for value in calls[0].args]
                return self._packed([*args[:index], drawn, *args[index + 1 :]], calls[0])
        return ""


def _between(numbers: list[int | float]) -> str:
    kinds = set(map(type, numbers))
    if len(numbers) < 3 or not kinds <= {int, float} or not all(abs(n) < 1e15 for n in numbers):
        return ""
    low, high = min(numbers), max(numbers)
    if float in kinds:
        return f"rng.uniform({low}, {high})"
    step = math.gcd(*(int(each - low) for each in numbers))
    span = range(int(low), int(high), step)[:_MOST_NEW_NUMBERS]
    # Zero is often a case of its own, such as a pole.
    new = [each for each in span if each and each not in numbers]
    new = new[:: math.ceil(len(new) / 12) or 1]
    return f"int(rng.choice({new}))" if len(new) >= 3 else ""


def _tuple(parts: list[str]) -> str:
    text = f"({', '.join(parts)}{',' * (len(parts) == 1)})"
    if len(text) <= 85 and "\n" not in text:
        return text
    return "(\n" + textwrap.indent("".join(f"{part},\n" for part in parts), "    ") + ")"


def _case(name: str, title: str, inputs: str, weight: float, options: list[str]) -> str:
    options = options if weight == 1 else [f"weight={weight:.4g}", *options]
    decorator = "@exercise.case" + f"({', '.join(options)})" * bool(options)
    body = textwrap.indent(f'"""{title}"""\nreturn {inputs}', "    ")
    return f"{decorator}\ndef {name}(rng):\n{body}"
