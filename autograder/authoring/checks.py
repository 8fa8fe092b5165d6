"""Load an assignment's checks: checks.py, or the files of checks/."""

from __future__ import annotations

import contextlib
import copy
import importlib
import os
import traceback
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from types import ModuleType
from typing import Any

from ..errors import Refusal
from ..judge.bulk import Bulk
from .exercise import Exercise, declared
from .opening import noting_opened
from .own_modules import OwnModules
from .seeds import SeedInUse, using

DEFAULT_PACKAGES = ("numpy", "scipy", "pandas", "matplotlib")
_MODULE = "checks"


@dataclass(frozen=True)
class Checks:
    folder: Path
    seed: SeedInUse
    own_modules: OwnModules
    exercises: tuple[Exercise, ...] = ()
    # What answers may call, besides the standard library.
    packages: tuple[str, ...] = DEFAULT_PACKAGES
    # `RELEASE`: patterns of files to release although the handout does not name them.
    listed: tuple[str, ...] = ()
    # `GENERATED`: files that the checks make for the release.
    generated: dict[str, bytes] = field(default_factory=dict)
    # `SHOWN`: the exercises and cells whose answers students get on purpose.
    shown: tuple[str, ...] = ()
    # The files that the checks have opened so far, by absolute path.
    opened: set[str] = field(default_factory=set)
    # The functions that the handout gives complete. Their loops are not the student's.
    given: frozenset[str] = frozenset()
    # The large arrays of every suite that is frozen from these checks.
    bulk: Bulk = field(default_factory=Bulk)

    @contextlib.contextmanager
    def active(self) -> Iterator[None]:
        """While the author's code runs, its folder is the working one, and can be imported from."""
        with (
            contextlib.chdir(self.folder),
            self.own_modules.first(),
            using(self.seed),
            windowless(),
            noting_opened(self.opened),
        ):
            yield

    def keeping(self, names: Collection[str]) -> Checks:
        """The same checks without the other exercises, which none then uses."""
        kept = {each.name: copy.copy(each) for each in self.exercises if each.name in names}
        for exercise in kept.values():
            if lost := [each.name for each in exercise.partners if each.name not in kept]:
                raise Refusal(
                    f"{exercise.where}: {exercise.name} is tested with {lost[0]}, which no answer "
                    "defines any more. Drop both, or put that answer back."
                )
            exercise.uses = tuple(kept[each.name] for each in exercise.uses if each.name in kept)
        return replace(self, exercises=tuple(kept.values()))


@contextlib.contextmanager
def windowless() -> Iterator[None]:
    """The author's code may draw, and `plt.show()` must not wait for a window to be closed."""
    before, os.environ["MPLBACKEND"] = os.environ.get("MPLBACKEND", ""), "agg"
    try:
        yield
    finally:
        os.environ["MPLBACKEND"] = before
        if not before:
            del os.environ["MPLBACKEND"]


def load_checks(folder: Path, seed: str) -> Checks:
    """An assignment of assert cells and hand-marked answers alone needs no checks."""
    folder = folder.absolute()
    checks = Checks(folder, SeedInUse(seed, folder.name), OwnModules(folder, shadowing=False))
    declared.clear()
    try:
        with checks.active():
            modules = [importlib.import_module(name) for name in _module_names(folder)]
    except Refusal:
        raise
    except (Exception, SystemExit) as error:
        raise blame(folder, error) from error
    exercises = tuple(declared)
    declared.clear()
    for number, exercise in enumerate(exercises):
        _require_complete(exercise, exercises[:number])
    packages = _names(modules, "PACKAGES", DEFAULT_PACKAGES)
    listed, generated = _names(modules, "RELEASE", ()), _generated(modules)
    checks = replace(checks, shown=_names(modules, "SHOWN", ()))
    return replace(
        checks, exercises=exercises, packages=packages, listed=listed, generated=generated
    )


def shown_cure(name: str) -> str:
    """The last sentence of a refusal that may have met a deliberate choice."""
    return f'If students should see it, put SHOWN = ["{name}"] in the checks'


def blame(folder: Path, error: BaseException, doing: str = "", otherwise: str = "") -> Refusal:
    """Point at the author's line that led to the error, or else at `otherwise`."""
    places = [(each.filename, each.lineno) for each in traceback.extract_tb(error.__traceback__)]
    message = str(error)
    if isinstance(error, SyntaxError):
        places, message = [*places, (error.filename or "", error.lineno)], error.msg
    own = [f"{file}, line {line}" for file, line in places if Path(file).is_relative_to(folder)]
    where = own[-1] if own else otherwise or folder
    return Refusal(f"{where}: {doing}{type(error).__name__}: {message}")


def _module_names(folder: Path) -> list[str]:
    file, package = folder / f"{_MODULE}.py", folder / _MODULE
    parts = sorted(path.stem for path in package.glob("*.py") if not path.name.startswith("."))
    if file.exists() and parts:
        raise Refusal(f"{folder} has both checks.py and checks/. Move checks.py into checks/.")
    if odd := [part for part in parts if "." in part]:
        raise Refusal(f"{package / odd[0]}.py cannot be imported. Rename it, without the dot.")
    names = [f"{_MODULE}.{part}" for part in parts if part != "__init__"]
    return [_MODULE, *names] if file.exists() or parts else []


def _require_complete(exercise: Exercise, earlier: tuple[Exercise, ...]) -> None:
    name, cases = exercise.name, exercise.cases
    if same := [other for other in earlier if other.name == name]:
        problem = f"there are two exercises called {name} (see {same[0].where}). Give one a name="
    elif exercise.is_variable:
        return
    elif not any(case.weight for case in cases):
        problem = f"{name} needs a case that has some weight. Add one with its .case decorator"
    elif all(case.hidden for case in cases):
        problem = f"{name} needs a public case, for students to run. Add one without hidden=True"
    elif exercise.partners and not (exercise.drive or all(case.drive for case in cases)):
        problem = f"{name} has partners, which only a drive can use. Give it one"
    elif any(helper.is_variable for helper in (*exercise.uses, *exercise.partners)):
        problem = f"{name} uses a Value, which only another Value can. Pass it as an argument"
    elif any((h.module, h.target) == (exercise.module, exercise.target) for h in exercise.uses):
        problem = f"{name} uses an exercise on {exercise.target} itself, which would answer it"
    else:
        return
    raise Refusal(f"{exercise.where}: {problem}.")


def _settings(modules: list[ModuleType], name: str) -> Iterator[tuple[str, Any]]:
    return ((f"{m.__file__}: {name}", vars(m)[name]) for m in modules if name in vars(m))


def _names(modules: list[ModuleType], name: str, default: tuple[str, ...]) -> tuple[str, ...]:
    """The union of the lists that the files of the checks give under this name."""
    settings = list(_settings(modules, name))
    for where, names in settings:
        if not isinstance(names, (list, tuple, set)) or not all(isinstance(n, str) for n in names):
            raise Refusal(f'{where} must be a list of strings, such as {name} = ["a", "b"].')
    every = (n for _, names in settings for n in (sorted(names) if type(names) is set else names))
    return tuple(dict.fromkeys(every)) if settings else default


def _generated(modules: list[ModuleType]) -> dict[str, bytes]:
    files = {}
    for where, contents in _settings(modules, "GENERATED"):
        for name, content in contents.items() if isinstance(contents, dict) else [("", None)]:
            path = PurePosixPath(str(name))
            if not isinstance(content, (str, bytes)) or path.is_absolute() or ".." in path.parts:
                raise Refusal(
                    f"{where} must be a dict from a relative path to text or bytes, such as "
                    '{"train.csv": table.to_csv(index=False)}.'
                )
            files[str(path)] = content.encode() if isinstance(content, str) else content
    return files
