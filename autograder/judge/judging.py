"""Judge a finished notebook's functions: all public inputs first, then the hidden ones."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any, Protocol

from ..wire.lending import lend
from ..wire.messages import Call, Ended, Forbidden, Outcome, Returned, Undefined
from ..wire.tables import is_table
from .answers import is_in_form
from .attempts import Attempt, assess, known_mistake, signature
from .suite import STAND_IN_SLOWDOWN, Case, FrozenExercise, Suite, Trial
from .verdicts import CaseVerdict, Status, Verdict
from .wording import explain, explain_withheld, invite, summarise

# After this many hangs or crashes of the process, a function's remaining cases fail untried.
MAX_ENDINGS = 2
# Nobody hits on this many entries by trying two.
_UNGUESSABLE = 20


class Student(Protocol):
    def call(self, call: Call, seconds: float) -> Outcome: ...


def judge(suite: Suite, student: Student) -> tuple[Verdict, ...]:
    hearings = [_Hearing(exercise, suite.packages, student) for exercise in suite.exercises]
    for hearing in hearings:
        hearing.try_public()
    # From here on the student's process has seen hidden inputs, and may try to pass them on.
    for hearing in hearings:
        hearing.try_hidden()
    faulty = [hearing.exercise for hearing in hearings if hearing.is_faulty]
    attempted = [hearing.exercise for hearing in hearings if hearing.is_attempted]
    # Variables last, since reading them again ends the process that has the functions.
    for hearing in sorted(hearings, key=lambda each: each.exercise.is_variable):
        hearing.excuse(faulty, attempted)
    return tuple(hearing.verdict() for hearing in hearings)


class _Caller:
    """Calls one function until it is clear that further calls would show nothing new."""

    def __init__(
        self,
        exercise: FrozenExercise,
        packages: tuple[str, ...],
        student: Student,
        stand_ins: Mapping[tuple[str, str], Any],
    ) -> None:
        self.attempts: list[Attempt] = []
        self.last_word: Attempt | None = None
        self._exercise = exercise
        self._packages = packages
        self._student = student
        self._stand_ins = dict(stand_ins)

    def first_failure(self, trials: Iterable[Trial]) -> Attempt | None:
        for trial in trials:
            attempt = self.last_word or self._attempt(trial)
            if not attempt.passed:
                return attempt
        return None

    def _attempt(self, trial: Trial) -> Attempt:
        exercise = self._exercise
        call = exercise.call(trial, self._packages, self._stand_ins)
        seconds = exercise.seconds * (STAND_IN_SLOWDOWN if self._stand_ins else 1)
        attempt = assess(exercise, trial, self._student.call(call, seconds))
        self.attempts.append(attempt)
        endings = sum(isinstance(each.outcome, Ended) for each in self.attempts)
        if endings >= MAX_ENDINGS or isinstance(attempt.outcome, (Undefined, Forbidden)):
            self.last_word = attempt
        return attempt


class _Hearing:
    """The judging of one exercise."""

    def __init__(
        self, exercise: FrozenExercise, packages: tuple[str, ...], student: Student
    ) -> None:
        self.exercise = exercise
        self._packages = packages
        self._student = student
        self._new_caller = partial(_Caller, exercise, packages, student)
        self._caller = self._new_caller({})
        self._failures: dict[str, Attempt] = {}
        # The attempts that were made before any hidden input was sent.
        self._showable: list[Attempt] = []
        self._sample: Attempt | None = None
        self._failed_in_public: set[str] = set()
        self._excused: tuple[str, ...] = ()
        self._public_report = ""

    @property
    def is_attempted(self) -> bool:
        return {attempt.status for attempt in self._caller.attempts} != {Status.NOT_ATTEMPTED}

    @property
    def is_faulty(self) -> bool:
        return bool(self._failures) and self.is_attempted

    def try_public(self) -> None:
        self._try_cases(secret=False)
        self._failed_in_public = set(self._failures)
        self._find_sample()
        self._showable = list(self._caller.attempts)
        self._public_report = summarise(self.exercise, self.verdict(), self._has_odd_form())

    def _has_odd_form(self) -> bool:
        return any(
            not is_in_form(attempt.outcome.value, attempt.trial.answers[0])
            for attempt in self._showable
            if attempt.passed and isinstance(attempt.outcome, Returned)
            if not (attempt.rule.has_own_form or attempt.rule.options.get("any_shape"))
            if attempt.trial.drive is None
        )

    def try_hidden(self) -> None:
        self._try_cases(secret=True)
        if self.exercise.is_variable and self.is_faulty:
            self._try_later_value()
        if not self._failed_in_public:
            self._find_sample()

    def _try_later_value(self) -> None:
        """A student may finish a table just below its check cell. A choice gets no second guess."""
        exercise = self.exercise
        expected = exercise.cases[-1].trials[0].answers[0]
        size = len(expected) if isinstance(expected, list) else getattr(expected, "size", 0)
        if is_table(expected) or size >= _UNGUESSABLE:
            call = exercise.reading()._replace(is_later=True)
            outcome = self._student.call(call, exercise.seconds)
            for case in exercise.cases:
                if assess(exercise, case.trials[0], outcome).passed:
                    self._failures.pop(case.name, None)

    def _try_cases(self, *, secret: bool) -> None:
        for case in self.exercise.cases:
            trials = (trial for trial in case.trials if trial.secret == secret)
            if case.name not in self._failures and (failure := self._caller.first_failure(trials)):
                self._failures[case.name] = failure
        if (last := self._caller.last_word) and isinstance(last.outcome, Forbidden):
            self._failures = {case.name: last for case in self.exercise.cases}

    def _find_sample(self) -> None:
        statuses = {failure.status for failure in self._failures.values()}
        if statuses & {Status.WRONG, Status.CRASHED} and not self._caller.last_word:
            # Samples earn nothing, so what happens on one must not count against the cases.
            self._sample = self._new_caller({}).first_failure(self.exercise.samples)

    def excuse(self, faulty: list[FrozenExercise], attempted: list[FrozenExercise]) -> None:
        """Try each failed case again with right helpers, so that one mistake is charged once."""
        wrong, every = (
            [each for each in exercises if each.name in self.exercise.helpers]
            for exercises in (faulty, attempted)
        )
        if wrong and self.is_faulty:
            self._try_with(wrong, wrong)
        # Helpers may share a form of their own, as a forward and a backward pass share a cache.
        if wrong and self.is_faulty and len(every) > len(wrong):
            self._try_with(every, wrong)

    def _try_with(self, lent: list[FrozenExercise], wrong: list[FrozenExercise]) -> None:
        helpers, used = self.exercise.helpers, set[str]()
        classes = tuple(helper for helper in helpers.values() if isinstance(helper, type))

        def stand_in(name: str, /, *args: Any, **kwargs: Any) -> Any:
            used.add(name)
            return lend(helpers[name](*args, **kwargs), classes)

        stand_ins = {}
        for helper in lent:
            right = helpers[helper.name] if helper.is_variable else partial(stand_in, helper.name)
            stand_ins[helper.address] = right
        caller = self._new_caller(stand_ins)
        again = {
            case.name: caller.first_failure(case.trials)
            for case in self.exercise.cases
            if case.name in self._failures
        }
        # Several exercises may be on one helper, and a whole notebook runs for a variable.
        targets = {each.target for each in lent if each.name in used or self.exercise.is_variable}
        excused = {each.target for each in wrong} & targets
        is_forbidden = any(isinstance(each.outcome, Forbidden) for each in caller.attempts)
        if excused and not is_forbidden and None in again.values():
            self._excused = tuple(sorted(excused))
            self._failures = {name: failure for name, failure in again.items() if failure}
            self._caller, self._sample = caller, None

    def verdict(self) -> Verdict:
        exercise = self.exercise
        cases = tuple(map(self._case_verdict, exercise.cases))
        example = ""
        if self._sample is not None and self._failed_in_public:
            example = explain(exercise, self._sample, self._packages)
        elif self._sample is not None:
            example = invite(exercise, self._sample)
        first = next(iter(self._failures.values()), None)
        digest = signature(first) if first else ""
        return Verdict(
            exercise.name,
            exercise.points,
            cases,
            example,
            self._excused,
            digest,
            self._public_report,
        )

    def _case_verdict(self, case: Case) -> CaseVerdict:
        share = (
            self.exercise.points * case.weight / sum(each.weight for each in self.exercise.cases)
        )
        in_public = None if case.hidden else case.name not in self._failed_in_public
        verdict = partial(CaseVerdict, case.name, case.title, case.hidden)
        failure = self._failures.get(case.name)
        if failure is None:
            return verdict(Status.PASSED, share, in_public)
        if failure in self._showable:
            explanation = explain(self.exercise, failure, self._packages)
        elif not self.is_faulty:
            explanation = f"{self.exercise.name} is not attempted yet."
        else:
            is_clean = self.exercise.is_variable and not self._excused
            explanation = explain_withheld(failure, with_clue=is_clean)
        mistake = known_mistake(failure, self._caller.attempts)
        hint = self.exercise.hints.get(mistake, "")
        return verdict(failure.status, share, in_public, explanation, mistake, hint)
