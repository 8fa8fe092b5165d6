"""Draw each exercise's inputs from the seeds, and compute the answers once for the whole class."""

from __future__ import annotations

import copy
import hashlib
import inspect
import pkgutil
import warnings
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np

from ..errors import Refusal
from ..judge.rules import close_to, measure
from ..judge.storage import dump_suite
from ..judge.suite import Case, FrozenExercise, Suite, Trial
from ..wire.values import encode, round_trip
from .bundling import Bundle
from .checks import Checks, blame
from .exercise import CaseSource, Exercise, Generator, prose

PUBLIC_SEED = "public"
_SAMPLE_DRAWS = 4


def freeze(checks: Checks, seed: str, *, with_mistakes: bool = True) -> Suite:
    exercises = []
    for exercise in checks.exercises:
        try:
            with checks.active(), warnings.catch_warnings(), np.errstate(all="ignore"):
                warnings.simplefilter("ignore")
                exercises.append(_Freezer(checks, exercise, with_mistakes).frozen(seed))
        except Refusal:
            raise
        except Exception as error:
            raise blame(checks.folder, error, f"in the exercise {exercise.name}, ") from error
    return Suite(tuple(exercises), checks.packages)


def store(checks: Checks, suite: Suite) -> tuple[bytes, Bundle]:
    """The suite as a file, and the code that went into it."""
    bundle = Bundle(checks.folder)
    with checks.active():
        return dump_suite(suite, bundle.add, bundle.source), bundle


class _Freezer:
    def __init__(self, checks: Checks, exercise: Exercise, with_mistakes: bool) -> None:
        self._assignment = checks.folder.name
        self._exercise = exercise
        self._mistakes = exercise.mistakes if with_mistakes else []

    def frozen(self, seed: str) -> FrozenExercise:
        exercise = self._exercise
        for name in exercise.bans:
            pkgutil.resolve_name(name)
        samples = self._trials(
            (generate, PUBLIC_SEED, draw)
            for draw in range(_SAMPLE_DRAWS)
            for generate in exercise.samples
        )
        return FrozenExercise(
            name=exercise.name,
            parameters=tuple(inspect.signature(exercise.reference).parameters),
            points=float(exercise.points),
            rule=exercise.rule or close_to(),
            seconds=exercise.seconds,
            bans=exercise.bans,
            helpers={helper.name: helper.reference for helper in exercise.uses},
            cases=tuple(self._case(source, seed) for source in exercise.cases),
            samples=samples,
            hints={mistake.__name__: prose(mistake) for mistake in exercise.mistakes},
        )

    def _case(self, source: CaseSource, seed: str) -> Case:
        generate = source.generate
        draws = [] if source.hidden else [(generate, PUBLIC_SEED, 0)]
        draws += [(generate, seed, draw) for draw in range(source.draws)]
        return Case(generate.__name__, prose(generate), source.weight, self._trials(draws))

    def _trials(self, draws: Iterable[tuple[Generator, str, int]]) -> tuple[Trial, ...]:
        trials = {}
        for generate, seed, draw in draws:
            # Seeded by name, so that adding or moving a case leaves the other inputs as they were.
            label = (seed, self._assignment, self._exercise.name, generate.__name__, draw)
            entropy = int.from_bytes(hashlib.sha256(repr(label).encode()).digest(), "big")
            args = generate(np.random.default_rng(entropy))
            args = _plain(args if isinstance(args, tuple) else (args,))
            key = encode(args, _describe)
            if key not in trials:
                trials[key] = self._trial(args, secret=seed != PUBLIC_SEED)
        return tuple(trials.values())

    def _trial(self, args: tuple[Any, ...], *, secret: bool) -> Trial:
        exercise = self._exercise
        functions = (exercise.reference, *exercise.conventions)
        answers = tuple(_plain(function(*copy.deepcopy(args))) for function in functions)
        for answer in answers:
            if flaw := measure(exercise.rule or close_to(), answer, answer, args).flaw:
                raise ValueError(f"the rule rejects the reference's own answer: {flaw.advice}")
        mistakes: dict[str, tuple[str, Any]] = {}
        for mistake in self._mistakes:
            try:
                value = _plain(mistake(*copy.deepcopy(args)))
            except Exception as error:
                mistakes[mistake.__name__] = "raised", type(error).__name__
                continue
            if all(
                measure(exercise.rule or close_to(), value, answer, args).flaw for answer in answers
            ):
                mistakes[mistake.__name__] = "returned", value
        return Trial(args, answers, mistakes, secret)


def _plain(value: object) -> Any:
    """The value as it will be when it is read back from the stored suite."""
    copied = round_trip(value)
    if b'"opaque"' in encode(copied, _describe):
        raise TypeError(f"only plain data and functions can be stored, not {value!r:.200}")
    return copied


def _describe(function: Callable[..., Any]) -> str:
    if isinstance(function, partial):
        return encode((function.func, function.args, function.keywords), _describe).decode()
    return str(id(function))
