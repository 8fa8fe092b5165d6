"""Draw each exercise's inputs from the seeds, and compute the answers once for the whole class."""

from __future__ import annotations

import inspect
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from ..errors import Refusal
from ..judge.forms import form_of
from ..judge.rules import BrokenCheck, Rule, close_to
from ..judge.storage import dump_suite
from ..judge.suite import Case, FrozenExercise, Suite, Trial
from .bundling import Bundle
from .checks import Checks, blame
from .exercise import CaseSource, Drive, Exercise, Generator, prose, where_is
from .seeds import named_rng
from .shipping import require_bannable, require_labels_unseen, require_packages, shipped_drive
from .trials import Unfit, make_trial, stored_arguments
from .value import Value

PUBLIC_SEED = "public"
_SAMPLE_DRAWS = 4


def freeze(checks: Checks, seed: str) -> Suite:
    with checks.active(), warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        exercises = tuple(_Freezer(checks, exercise).frozen(seed) for exercise in checks.exercises)
    return Suite(exercises, checks.packages)


def store(checks: Checks, suite: Suite) -> tuple[bytes, Bundle]:
    """The suite as a file, and the code that went into it. Large arrays go to `checks.bulk`."""
    bundle = Bundle(checks.folder)
    with checks.active():
        return dump_suite(suite, bundle.add, bundle.source, checks.bulk), bundle


def store_public(checks: Checks, suite: Suite) -> tuple[bytes, Bundle]:
    """As `store` does, for what students get of the suite."""
    data, bundle = store(checks, suite.public())
    require_packages(checks, data)
    require_labels_unseen(checks, suite, bundle)
    return data, bundle


class _Freezer:
    def __init__(self, checks: Checks, exercise: Exercise) -> None:
        self._checks = checks
        self._exercise = exercise
        self._rule = exercise.rule or close_to()
        drives = (exercise.drive, *(case.drive for case in exercise.cases))
        self._drives = list(dict.fromkeys(drive for drive in drives if drive is not None))

    def frozen(self, seed: str) -> FrozenExercise:
        exercise, checks = self._exercise, self._checks
        with self._blaming(exercise.where):
            helpers = {helper.name: self._lent(helper) for helper in exercise.uses}
            require_bannable(exercise.bans)
            drives = tuple(shipped_drive(checks, exercise, drive) for drive in self._drives)
            if isinstance(exercise, Value):
                cases = tuple(self._cases_of_value(exercise))
            else:
                cases = tuple(self._case(source, seed) for source in exercise.cases)
        sample_draws = (
            (generate, PUBLIC_SEED, draw)
            for draw in range(_SAMPLE_DRAWS)
            for generate in exercise.samples
        )
        reference = exercise.reference
        return FrozenExercise(
            name=exercise.name,
            parameters=tuple(inspect.signature(reference).parameters),
            points=float(exercise.points),
            rule=self._rule,
            seconds=exercise.seconds,
            bans=exercise.bans,
            helpers=helpers,
            cases=cases,
            samples=self._trials(sample_draws, exercise.drive, exercise.rule),
            hints={mistake.__name__: prose(mistake) for mistake in exercise.mistakes},
            target=exercise.target,
            module=exercise.module,
            is_variable=exercise.is_variable,
            methods=_methods(reference),
            drives=drives,
            partners=tuple((partner.module, partner.target) for partner in exercise.partners),
            may_loop=self._may_loop(),
        )

    def _may_loop(self) -> tuple[str, ...] | None:
        def names(each: Exercise) -> set[str]:
            return {each.target, *_methods(each.reference)}

        exercise, checks = self._exercise, self._checks
        if exercise.loops is True:
            return None
        others = set[str]().union(*(names(each) for each in checks.exercises if each.loops is True))
        return tuple(sorted(checks.given | (others - names(exercise)) | {*(exercise.loops or ())}))

    def _lent(self, helper: Exercise) -> object:
        if not isinstance(helper, Value):
            return helper.reference
        try:
            return stored_arguments((helper.expected,), self._checks.bulk)[0][0]
        except Unfit:
            raise Unfit(
                f"{helper.name} is not data, so it cannot be lent. Remove it from uses"
            ) from None

    def _case(self, source: CaseSource, seed: str) -> Case:
        generate, exercise = source.generate, self._exercise
        draws = [] if source.hidden else [(generate, PUBLIC_SEED, 0)]
        draws += [(generate, seed, draw) for draw in range(source.draws)]
        trials = self._trials(draws, source.drive or exercise.drive, source.rule or exercise.rule)
        return Case(generate.__name__, prose(generate), source.weight, trials)

    def _trials(
        self, draws: Iterable[tuple[Generator, str, int]], drive: Drive | None, rule: Rule | None
    ) -> tuple[Trial, ...]:
        checks, exercise, trials = self._checks, self._exercise, {}
        for generate, seed, draw in draws:
            with self._blaming(where_is(generate) or exercise.where):
                if rule and len(rule.options.get("steps", ())) > 1:
                    raise Unfit("only a Value takes several bounds. Give each case one")
                # Seeded by name, so that adding or moving a case leaves the others as they were.
                rng = named_rng(seed, checks.folder.name, exercise.name, generate.__name__, draw)
                args, key = stored_arguments(generate(rng), checks.bulk)
                if key not in trials:
                    trials[key] = self._trial(args, drive, rule, secret=seed != PUBLIC_SEED)
        return tuple(trials.values())

    def _trial(
        self, args: tuple[Any, ...], drive: Drive | None, rule: Rule | None, *, secret: bool
    ) -> Trial:
        trial = make_trial(self._exercise, args, drive, rule, secret=secret)
        position = None if drive is None else self._drives.index(drive)
        return replace(trial, drive=position, rule=None if trial.rule == self._rule else trial.rule)

    def _cases_of_value(self, value: Value) -> Iterator[Case]:
        """Its form, which is public and earns nothing, and then each step of its credit."""
        rule, choosing = value.rule, {}
        if value.choices:
            several = isinstance(value.expected, (set, frozenset, list, tuple))
            several = several and value.expected not in value.choices
            choosing = {"choices": value.choices, "several": several}
            rule = Rule("choice", choosing)
        steps = [("value", "Its value.", 1.0, rule)]
        if rule is not None and rule.kind == "threshold":
            steps = list(_steps(rule))
        trials = [self._trial((), value.drive, each, secret=True) for *_, each in steps]
        # Predictions have one entry for each row that students were given.
        told = {*value.form, *["shape"] * bool(rule and rule.kind == "threshold")}
        form = form_of(trials[0].answers[0], told)
        if rule is not None and rule.options.get("any_shape"):
            form = {**form, "form": "data", "shape": None}
        rule = Rule("form", choosing or form)
        form_trial = Trial((), ("",), {}, False, trials[0].drive, rule)
        yield Case("form", "Its form.", 0, (form_trial,))
        for (name, title, weight, _), trial in zip(steps, trials, strict=True):
            yield Case(name, title, weight, (trial,))

    @contextmanager
    def _blaming(self, where: str) -> Iterator[None]:
        doing = f"in the exercise {self._exercise.name}, "
        try:
            yield
        except Refusal:
            raise
        except Unfit as problem:
            raise Refusal(f"{where}: {doing}{str(problem).rstrip('.')}.") from None
        except Exception as error:
            cause = error.__cause__ if isinstance(error, BrokenCheck) else None
            raise blame(self._checks.folder, cause or error, doing, where) from error


def _steps(rule: Rule) -> Iterator[tuple[str, str, float, Rule | None]]:
    options, earned = rule.options, 0.0
    metric = options["metric"].__name__.replace("_", " ")
    for number, (bound, share) in enumerate(options["steps"], 1):
        title = f"Its {metric} is at {'least' if options['sign'] > 0 else 'most'} {bound:g}."
        step = replace(rule, options={**options, "steps": ((bound, share),)})
        yield f"bound_{number}", title, share - earned, step
        earned = share


def _methods(reference: Callable[..., Any]) -> tuple[str, ...]:
    members = inspect.getmembers_static(reference) if inspect.isclass(reference) else ()
    kinds = (staticmethod, classmethod, property)
    return tuple(name for name, each in members if inspect.isfunction(each) or type(each) in kinds)
