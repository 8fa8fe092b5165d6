"""The release's `pytest` tests: one for each exercise and public case, on the saved notebook."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pytest

from ..judge.judging import judge
from ..judge.session import TooManyRestarts
from ..judge.suite import FrozenExercise
from ..judge.variables import SuiteSession
from ..judge.verdicts import Status, Verdict
from ..judge.wording import advise, hidden_additions
from ..notebook.cells import Slot
from ..notebook.comments import without_comments
from ..notebook.handouts import Handout
from ..notebook.locating import NotLocated, is_notebook, locate
from ..notebook.repair import Repair
from ..wire.messages import CellRun, Preparation
from .process import LocalKernel
from .release import Release, load_release


class Bench:
    """Runs one notebook once, and judges each exercise when a test first asks for it."""

    def __init__(self, release: Release, handout: Handout) -> None:
        self.verdicts: dict[str, Verdict] = {}
        self.cell_errors: list[str] = []
        self.assert_runs: dict[str | None, CellRun] = {}
        self._release = release
        self._handout = handout
        self._suite = suite = release.suite.only(handout.exercises)
        start = partial(LocalKernel, release.folder)
        self.session = SuiteSession(start, release.cell_seconds, Preparation(), suite)

    def run_notebook(self) -> None:
        found = _find_notebook(self._release.folder, self._handout, self._release.handouts)
        for number, placed in enumerate(found.cells, 1):
            run = self.session.run(placed, number)
            if placed.slot and placed.slot.role == "test":
                self.assert_runs[placed.slot.released.grade_id] = run
            elif run.failures and run.failures[0].kind != "NotImplementedError":
                self.cell_errors.append("\n".join(run.failures[0].lines()))

    def verdict(self, name: str) -> Verdict:
        if name not in self.verdicts:
            [self.verdicts[name]] = judge(self._suite.only([name]), self.session)
        return self.verdicts[name]

    @property
    def variables(self) -> list[str]:
        return [e.name for e in self._suite.exercises if e.is_variable and e.name in self.verdicts]


class _Summary:
    """A pytest plugin that adds what no single test can say."""

    def __init__(self, bench: Bench) -> None:
        self._bench = bench

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._bench.cell_errors:
            terminalreporter.write_sep("-", "errors in the notebook's cells")
            terminalreporter.write_line("\n\n".join(self._bench.cell_errors))
        passed = [v for v in self._bench.verdicts.values() if v.status is Status.PASSED]
        if any(map(hidden_additions, passed)):
            terminalreporter.write_sep("-", "the hidden tests also try")
            for verdict in passed:
                for title in hidden_additions(verdict):
                    terminalreporter.write_line(f"{verdict.name}: {title}")
        if self._bench.variables:
            terminalreporter.write_sep("-", "checked for their form only, not for their value")
            terminalreporter.write_line(", ".join(self._bench.variables))


def collect_tests() -> dict[str, object]:
    """What a test module must hold."""
    release = load_release()

    @pytest.fixture(scope="module", name="notebooks")
    def notebooks(request: pytest.FixtureRequest) -> Iterator[Callable[[Handout], Bench]]:
        """Gives a notebook's bench, and runs the notebook when it is first asked for."""
        benches: dict[str, Bench | str] = {}

        def bench_of(handout: Handout) -> Bench:
            if handout.name not in benches:
                benches[handout.name] = bench = Bench(release, handout)
                request.config.pluginmanager.register(_Summary(bench))
                sessions.enter_context(bench.session)
                try:
                    bench.run_notebook()
                except (NotLocated, TooManyRestarts) as error:
                    benches[handout.name] = f"The notebook cannot be tested: {error}."
            if isinstance(found := benches[handout.name], str):
                pytest.fail(found, pytrace=False)
            return found

        with contextlib.ExitStack() as sessions:
            yield bench_of

    tests: dict[str, object] = {"notebooks": notebooks}
    for handout in release.handouts:
        for exercise in release.suite.only(handout.exercises).exercises:
            tests[f"test_{exercise.name}"] = _test_of_exercise(handout, exercise)
    for handout in release.handouts:
        for slot in handout.slots:
            if slot.role == "test" and not slot.is_skipped and without_comments(slot.source):
                name = f"test_{str(slot.released.grade_id).removeprefix('test_')}"
                name += f"_in_{handout.name}" * (name in tests)
                tests[name] = _test_of_asserts(handout, slot)
    return tests


def _test_of_exercise(handout: Handout, exercise: FrozenExercise) -> Callable[..., None]:
    @pytest.mark.parametrize("case", [case.name for case in exercise.cases if not case.hidden])
    def test(notebooks: Callable[[Handout], Bench], case: str) -> None:
        verdict = notebooks(handout).verdict(exercise.name)
        for failed in verdict.failed:
            if failed.name == case:
                pytest.fail(advise(verdict, failed), pytrace=False)

    return test


def _test_of_asserts(handout: Handout, slot: Slot) -> Callable[..., None]:
    def test(notebooks: Callable[[Handout], Bench]) -> None:
        run = notebooks(handout).assert_runs[slot.released.grade_id]
        if run.failures:
            pytest.fail("\n".join(run.failures[0].lines()), pytrace=False)
        if run.value is False:
            pytest.fail("The cell ends in False.", pytrace=False)

    return test


def _find_notebook(folder: Path, handout: Handout, handouts: tuple[Handout, ...]) -> Repair:
    """The notebook under its own name if that has work in it, since students keep copies about.

    Otherwise the one that the grader would take from this folder.
    """
    name = handout.name

    def among(candidates: tuple[Handout, ...], *files: str) -> Repair:
        found = locate(name, candidates, {file: (folder / file).read_bytes() for file in files})
        if name not in found:
            raise NotLocated(f"{name}.ipynb is not in {folder}")
        return found[name].repair

    files = [path.name for path in folder.iterdir() if path.is_file()]
    if f"{name}.ipynb" in files and not (own := among((handout,), f"{name}.ipynb")).is_untouched:
        return own
    if not any(map(is_notebook, files)):
        raise NotLocated(f"{name}.ipynb is not in {folder}")
    return among(handouts, *filter(is_notebook, files))
