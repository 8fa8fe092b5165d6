"""The release's `pytest` tests: one for each exercise and public case, on the saved notebook."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import pytest

from ..judge.judging import judge
from ..judge.session import Session, TooManyRestarts
from ..judge.suite import FrozenExercise
from ..judge.verdicts import Status, Verdict
from ..judge.wording import advise, hidden_additions
from ..notebook.locating import NotLocated, is_notebook, locate
from ..notebook.repair import Repair
from ..wire.messages import Preparation
from .process import LocalKernel
from .release import Release, load_release


class Bench:
    """Runs the notebook once, and judges each exercise when a test first asks for it."""

    def __init__(self, release: Release) -> None:
        self.verdicts: dict[str, Verdict] = {}
        self.cell_errors: list[str] = []
        self._release = release
        answers = Preparation(tuple(exercise.name for exercise in release.suite.exercises))
        self.session = Session(partial(LocalKernel, release.folder), release.cell_seconds, answers)

    def run_notebook(self) -> None:
        for number, placed in enumerate(_find_notebook(self._release).cells, 1):
            for failure in self.session.run(placed, number).failures[:1]:
                if failure.kind != "NotImplementedError":
                    self.cell_errors.append("\n".join(failure.lines()))

    def verdict(self, exercise: FrozenExercise) -> Verdict:
        if exercise.name not in self.verdicts:
            suite = replace(self._release.suite, exercises=(exercise,))
            [self.verdicts[exercise.name]] = judge(suite, self.session)
        return self.verdicts[exercise.name]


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


def collect_tests() -> dict[str, object]:
    """What a test module must hold."""
    release = load_release()

    @pytest.fixture(scope="module", name="notebook")
    def notebook(request: pytest.FixtureRequest) -> Iterator[Bench]:
        bench = Bench(release)
        request.config.pluginmanager.register(_Summary(bench))
        with bench.session:
            try:
                bench.run_notebook()
            except (NotLocated, TooManyRestarts) as error:
                problem = f"The notebook cannot be tested: {error}."
            else:
                yield bench
                return
        pytest.fail(problem, pytrace=False)

    tests = {f"test_{exercise.name}": _test_of(exercise) for exercise in release.suite.exercises}
    return {"notebook": notebook, **tests}


def _test_of(exercise: FrozenExercise) -> Callable[..., None]:
    @pytest.mark.parametrize("case", [case.name for case in exercise.cases if not case.hidden])
    def test(notebook: Bench, case: str) -> None:
        verdict = notebook.verdict(exercise)
        for failed in verdict.failed:
            if failed.name == case:
                pytest.fail(advise(verdict, failed), pytrace=False)

    return test


def _find_notebook(release: Release) -> Repair:
    """The notebook under its own name if that has work in it, since students keep copies about.

    Otherwise the one that the grader would take from this folder.
    """
    name = release.handout.name

    def among(*files: str) -> Repair:
        contents = {file: (release.folder / file).read_bytes() for file in files}
        return locate(name, [release.handout], contents)[name].repair

    files = [path.name for path in release.folder.iterdir() if path.is_file()]
    if f"{name}.ipynb" in files and not (own := among(f"{name}.ipynb")).is_untouched:
        return own
    if not any(map(is_notebook, files)):
        raise NotLocated(f"{name}.ipynb is not in {release.folder}")
    return among(*filter(is_notebook, files))
