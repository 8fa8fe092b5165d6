"""Load an assignment's checks.py."""

from __future__ import annotations

import sys
import traceback
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

from ..errors import Refusal
from .exercise import Exercise

DEFAULT_PACKAGES = ("numpy", "scipy", "pandas", "matplotlib")


@dataclass(frozen=True)
class Checks:
    folder: Path
    exercises: tuple[Exercise, ...]
    # What answers may call, besides the standard library.
    packages: tuple[str, ...]


def load_checks(folder: Path) -> Checks:
    path = folder / "checks.py"
    if not path.is_file():
        raise Refusal(f"{path} does not exist. `mlgrader new NAME` starts an assignment.")
    module = ModuleType(f"checks_of_{folder.name}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    try:
        # Compiled by hand, so that no bytecode cache is left in the course or goes stale.
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except Exception as error:
        raise blame(folder, error) from error
    exercises = tuple(dict.fromkeys(v for v in vars(module).values() if isinstance(v, Exercise)))
    seen: list[Exercise] = []
    for exercise in exercises:
        if exercise.name in [other.name for other in seen]:
            raise Refusal(f"{path} has two exercises called {exercise.name}.")
        if not set(exercise.uses) <= set(seen):
            raise Refusal(f"{path}: {exercise.name} may use only exercises that come before it.")
        if not any(case.weight for case in exercise.cases):
            raise Refusal(f"{path}: {exercise.name} needs a case that has some weight.")
        if all(case.hidden for case in exercise.cases):
            raise Refusal(f"{path}: {exercise.name} needs a public case, for students to run.")
        seen.append(exercise)
    if not exercises:
        raise Refusal(f"{path} declares no Exercise.")
    return Checks(folder, exercises, tuple(getattr(module, "PACKAGES", DEFAULT_PACKAGES)))


def blame(folder: Path, error: Exception, doing: str = "") -> Refusal:
    """Point at the line of checks.py that led to the error."""
    path = folder / "checks.py"
    lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)]
    where = f"{path}, line {lines[-1]}" if lines else str(path)
    return Refusal(f"{where}: {doing}{type(error).__name__}: {error}")
