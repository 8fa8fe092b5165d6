"""What goes to where student code runs must work there, and must give nothing away."""

from __future__ import annotations

import inspect
import pkgutil
import textwrap
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from ..errors import Refusal
from ..judge import suite
from ..judge.answers import arrays
from ..runner.bans import HARMLESS
from ..wire.bundles import run_bundle
from .bundling import Bundle
from .checks import Checks
from .exercise import Drive, Exercise, where_is
from .trials import Unfit

# Fewer labels than this, or labels that are nearly all the same, turn up by chance.
_TELLING_LABELS = 20
_TAGS_THAT_NEED = {"pandas": ("frame", "series", "index", "timestamp"), "scipy": ("sparse",)}


def shipped_drive(checks: Checks, exercise: Exercise, drive: Drive) -> suite.Drive:
    where = where_is(drive) or exercise.where
    if not inspect.isfunction(drive):
        raise Refusal(f"{where}: a drive must be a function. Its case gives it its arguments.")
    bundle = Bundle(checks.folder)
    key = bundle.add(drive)
    for what, secret in (each for other in checks.exercises for each in other.secrets()):
        if any(secret is copied for copied in bundle.functions):
            raise Refusal(
                f"{where}: the drive {drive.__name__} needs {what}, and students can read a drive. "
                "Let it use only what it is given. To give it another of the student's "
                "answers, list that exercise in partners=[...]."
            )
    if unlisted := bundle.packages - {*checks.packages, *HARMLESS}:
        raise Refusal(
            f"{where}: the drive {drive.__name__} uses {min(unlisted)}, and runs under the same "
            f"rules as an answer. Add {min(unlisted)!r} to PACKAGES."
        )
    is_ours = drive.__module__.startswith(__name__.rpartition(".")[0])
    taken = list(inspect.signature(exercise.reference if is_ours else drive).parameters.values())
    names = (
        p.name
        for p in taken[0 if is_ours else 1 + len(exercise.partners) :]
        if p.kind <= p.POSITIONAL_OR_KEYWORD
    )
    text = "" if is_ours else textwrap.dedent(inspect.getsource(drive)).strip()
    if drive.__name__ == "<lambda>":
        raise Refusal(f"{where}: students read a drive, so write it with def, and name it.")
    return suite.Drive(bundle.source(), key, drive.__name__, tuple(names), text)


def require_bannable(bans: Iterable[str]) -> None:
    for name in bans:
        if inspect.ismethoddescriptor(pkgutil.resolve_name(name)):
            raise Unfit(f"{name} is a compiled method, whose calls cannot be seen. Remove that ban")


def require_packages(checks: Checks, stored: bytes) -> None:
    """The kit installs only `PACKAGES`, so its tests cannot need a table or a matrix of another."""
    for package, tags in _TAGS_THAT_NEED.items():
        is_needed = any(rb"{\"%s\":[" % tag.encode() in stored for tag in tags)
        if is_needed and package not in checks.packages:
            raise Refusal(
                f"{checks.folder}: the public cases hold values of {package}. Add {package!r} to "
                "PACKAGES."
            )


def require_labels_unseen(checks: Checks, frozen: suite.Suite, public: Bundle) -> None:
    """No drive or public rule may hold the array that a variable is judged against."""
    labels = {
        exercise.where: array.tobytes()
        for exercise, each in zip(checks.exercises, frozen.exercises, strict=True)
        if exercise.is_variable
        for array in arrays(each.cases[-1].trials[0].answers)
        if np.count_nonzero(np.diff(array.ravel(), 2)) >= _TELLING_LABELS
    }
    for what, value in _within_reach(frozen, public) if labels else ():
        for array in arrays(value):
            # By columns too, since a table of features may end in its labels.
            content = array.tobytes() + array.T.tobytes()
            for where in (where for where, secret in labels.items() if secret in content):
                raise Refusal(
                    f"{where}: student code could read this value in {what}. Leave it out of there."
                )


def _within_reach(frozen: suite.Suite, public: Bundle) -> Iterator[tuple[str, Any]]:
    def constants(source: str) -> list[Any]:
        return [value for name, value in run_bundle(source, "<checks>").items() if name[:2] != "__"]

    yield "what the public rules use", constants(public.source())
    for exercise in frozen.exercises:
        for drive in exercise.drives:
            yield f"what the drive {drive.name} uses", constants(drive.source)
