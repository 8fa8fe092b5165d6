"""Make one trial: store its input, and compute the right and the mistaken answers to it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from ..judge.bulk import Bulk
from ..judge.plain import as_expected
from ..judge.plots.findings import require_readable
from ..judge.plots.form import is_plot
from ..judge.rules import Rule, close_to, measure, same_plot
from ..judge.suite import Trial
from ..runner.calls import call_answer
from ..wire.compounds import is_sparse
from ..wire.limits import MAX_TRUSTED_BYTES
from ..wire.tables import is_table
from ..wire.values import decode, encode, round_trip
from .crossing import Changed, crossed_answer, require_unchanged
from .exercise import Drive, Exercise

# Right answers in different styles agree this well, by the size of the narrowest float.
_NARROW_TOLERANCES = {2: 1e-2, 4: 1e-4}
_MOST_LOOKED_AT = 100


class Unfit(Exception):
    """The author's function ran, but what it gave cannot be used."""


def stored_arguments(drawn: object, bulk: Bulk) -> tuple[tuple[Any, ...], bytes]:
    """A case's arguments as they are kept, and bytes that are equal for equal arguments."""
    args = tuple(drawn) if isinstance(drawn, tuple) else (drawn,)
    functions: dict[str, Callable[..., Any]] = {}

    def describe(function: Callable[..., Any]) -> str:
        if isinstance(function, partial):
            bound = (*function.args, *function.keywords.values())
            if any(isinstance(each, np.random.Generator) for each in bound):
                raise Changed("a partial's generator would go on from call to call. Give it a seed")
            require_unchanged(bound)
            description = as_bytes((function.func, function.args, function.keywords)).decode()
        else:
            description = str(id(function))
        functions[description] = function
        return description

    def as_bytes(value: object) -> bytes:
        return encode(value, describe, limit=MAX_TRUSTED_BYTES, set_aside=bulk.set_aside)

    try:
        require_unchanged(args)
        data = as_bytes(args)
    except Changed as error:
        raise Unfit(f"an argument cannot reach the student's code: {error}") from None
    return decode(data, functions.__getitem__, limit=MAX_TRUSTED_BYTES, fetch=bulk.fetch), data


def make_trial(
    exercise: Exercise,
    args: tuple[Any, ...],
    drive: Drive | None,
    rule: Rule | None,
    *,
    secret: bool,
) -> Trial:
    """With no `rule`, the trial gets the usual one for its answer."""

    def answer_of(function: Callable[..., Any]) -> Any:
        own = round_trip(args, limit=MAX_TRUSTED_BYTES)
        subject = function() if exercise.is_variable else function
        if drive is not None:
            partners = (partner.reference for partner in exercise.partners)
            answer = call_answer(drive, (subject, *partners, *own))
        else:
            answer = subject if exercise.is_variable else call_answer(subject, own)
        try:
            return crossed_answer(answer)
        except Changed as error:
            raise Unfit(f"the answer of {function.__name__} cannot be judged: {error}") from None

    crossed = [answer_of(function) for function in (exercise.reference, *exercise.conventions)]
    rule = _completed(rule, crossed[0], args)
    answers = tuple(map(as_expected, crossed))
    for answer in answers:
        if flaw := measure(rule, answer, answer, args).flaw:
            cure = " If gaps are meant, return a Series or a DataFrame" * ("NaN" in flaw.advice)
            why = f"{flaw.advice} {flaw.detail}".strip()
            raise Unfit(f"the rule rejects the reference's own answer: {why}{cure}")
    mistakes: dict[str, tuple[str, Any]] = {}
    for mistake in exercise.mistakes:
        try:
            value = answer_of(mistake)
        except Exception as error:
            mistakes[mistake.__name__] = "raised", type(error).__name__
            continue
        if all(measure(rule, value, answer, args).flaw for answer in answers):
            mistakes[mistake.__name__] = "returned", as_expected(value)
    return Trial(args, answers, mistakes, secret, rule=rule)


def _completed(rule: Rule | None, answer: Any, args: tuple[Any, ...]) -> Rule:
    rule = rule or (same_plot() if is_plot(answer) else close_to())
    if rule.kind == "plot":
        if not is_plot(answer):
            raise Unfit("same_plot judges what `drawn` returns. Add drive=drawn")
        require_readable(answer)
    if isinstance(rule.ordered, tuple) and is_table(answer) and answer.ndim == 2:
        for name in set(rule.ordered) - set(answer.columns):
            raise Unfit(f"ordered names {name!r}, which is no column of the reference's answer")
    if rule.kind == "close_to" and rule.options["tolerance"] is None:
        sizes = (dtype.itemsize for dtype in _dtypes((answer, args)) if dtype.kind == "f")
        tolerance = _NARROW_TOLERANCES.get(min(sizes, default=8))
        return replace(rule, options={**rule.options, "tolerance": tolerance})
    return rule


def _dtypes(value: Any) -> Iterator[np.dtype[Any]]:
    if isinstance(value, (tuple, list, dict)):
        for item in islice(value.values() if isinstance(value, dict) else value, _MOST_LOOKED_AT):
            yield from _dtypes(item)
    elif is_table(value):
        dtypes = value.dtypes if value.ndim == 2 else [value.dtype]
        yield from (getattr(dtype, "numpy_dtype", dtype) for dtype in dtypes)
    elif isinstance(value, (np.ndarray, np.generic)) or is_sparse(value):
        yield value.dtype
