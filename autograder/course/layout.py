"""Where a course keeps things, as its nbgrader_config.py says."""

from __future__ import annotations

import contextlib
import glob
import logging
import os
import re
import secrets
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

from filelock import BaseFileLock, FileLock, Timeout
from nbgrader.apps.baseapp import NbGrader
from nbgrader.converters import Autograde
from nbgrader.coursedir import CourseDirectory
from sqlalchemy.engine import URL, make_url
from traitlets import TraitError
from traitlets.config.loader import Config, PyFileConfigLoader

from ..authoring.own_modules import OwnModules
from ..engine.submission import CLUTTER, is_ignored
from ..errors import Refusal
from ..sandbox.policy import Policy
from .settings import MLGrader

SEED_VARIABLE = "MLGRADER_SEED"
_STEPS = (
    "source",
    "source_with_tests",
    "solution",
    "release",
    "submitted",
    "autograded",
    "feedback",
)
_OUR_FOLDERS = ("assignments", "collected", "editions", "reports", "uploads")
_QUIET_WAIT_SECONDS = 2


class Course:
    def __init__(
        self, config: Config, directory: CourseDirectory, modules: OwnModules | None = None
    ) -> None:
        # Tells the user something that is no part of a command's result.
        self.notify: Callable[[str], None] = lambda message: None
        self.config = config
        self.directory = directory
        self.root = Path(directory.root).resolve()
        self.state = self.root / ".mlgrader"
        self.logs = self.state / "logs"
        self._lock = FileLock(self.state / "lock")
        self._configured: dict[object, object] = {}
        self._autograde = partial(Autograde, directory)
        self.modules = modules or OwnModules(self.root, lasting=True)
        if unknown := set(config.MLGrader) - set(MLGrader.class_trait_names(config=True)):
            raise Refusal(f"nbgrader_config.py: there is no setting c.MLGrader.{min(unknown)}.")
        self.settings = self.configured(MLGrader)

    @classmethod
    def open(cls, folder: Path) -> Course:
        """Read the configuration from the places that nbgrader reads it from."""
        app = NbGrader(raise_config_file_errors=True, log_level=logging.ERROR)
        folder = folder.resolve()
        modules = OwnModules(folder, lasting=True)
        try:
            with contextlib.chdir(folder), modules.first():
                app.load_config_file(suppress_errors=False)
                root = Path(app.config.CourseDirectory.get("root", ".")).resolve()
                if root != Path.cwd():
                    app.update_config(_read_config(root))
                app.config.CourseDirectory.root = str(root)
                directory = CourseDirectory(config=app.config)
        except Exception as error:
            raise Refusal(
                f"nbgrader_config.py fails with {type(error).__name__}: {error}"
            ) from error
        # For what plugins and checks import later. Last, so that it hides no installed package.
        if str(folder) not in sys.path:
            sys.path.append(str(folder))
        return cls(app.config, directory, modules)

    def configured(self, kind: Callable[..., Any]) -> Any:
        """One of nbgrader's classes with the course's settings, made once."""
        try:
            if kind not in self._configured:
                self._configured[kind] = kind(config=self.config)
            return self._configured[kind]
        except TraitError as error:
            raise Refusal(f"nbgrader_config.py: {error}") from error

    @property
    def autograde(self) -> Autograde:
        return self.configured(self._autograde)

    @property
    def gradebook_url(self) -> URL:
        file = os.path.abspath(os.path.join(self.directory.root, "gradebook.db"))
        # nbgrader pastes the path into a URL, where a `?` would end it.
        if self.directory.db_url == f"sqlite:///{file}":
            return URL.create("sqlite", database=file)
        return make_url(self.directory.db_url)

    def folder(self, step: str, assignment: str, student: str = ".") -> Path:
        """`step` is source, release, submitted, autograded or feedback."""
        name = getattr(self.directory, f"{step}_directory")
        return Path(os.path.normpath(self.directory.format_path(name, student, assignment)))

    def students(self, assignment: str) -> list[str]:
        """Those who have a submitted folder."""
        gap = secrets.token_hex()
        before, _, after = str(self.folder("submitted", assignment, gap)).partition(gap)
        pattern = re.compile(f"{re.escape(before)}([^/]+){re.escape(after)}")
        paths = glob.glob(f"{glob.escape(before)}*{glob.escape(after)}", include_hidden=True)
        found = (pattern.fullmatch(path) for path in paths if not os.path.isfile(path))
        excluded = self.directory.student_id_exclude.split(",")
        names = (match[1] for match in found if match and match[1] not in excluded)
        return sorted(name for name in names if not (name[0] == "." and is_ignored(name, CLUTTER)))

    def authored(self, names: list[str]) -> list[Path]:
        """The folders in assignments/ with these names, or all of them."""
        found = assignments_in(self.root / "assignments")
        if not found:
            raise Refusal(
                f"{self.root} has no assignments/NAME/notebook.py. Run this in a course that "
                "`mlgrader init` made, or start an assignment with `mlgrader new NAME`."
            )
        for name in names:
            if name not in found:
                raise Refusal(
                    f"There is no assignment {name}. There are: {', '.join(sorted(found))}."
                )
        return [found[name] for name in names or sorted(found)]

    def suite_file(self, assignment: str, *, practice: bool = False) -> Path:
        return self.state / ("practice" if practice else "tests") / f"{assignment}.json"

    def bulk_folder(self, assignment: str) -> Path:
        """The large arrays of both its suites."""
        return self.state / "bulk" / assignment

    def seed(self) -> str:
        """The secret from which hidden inputs are drawn."""
        file = self.state / "seed"
        given = os.environ.get(SEED_VARIABLE)
        if given is None and not file.exists():
            raise Refusal(
                f"The course's secret seed is missing. Put it back in {file}, or set "
                f"{SEED_VARIABLE}. Any long random text will do for a new one, with new inputs."
            )
        seed = (file.read_text("utf-8-sig") if given is None else given).strip()
        if len(seed) < 16:
            where = file if given is None else SEED_VARIABLE
            raise Refusal(
                f"The seed in {where} has fewer than 16 characters, and could be guessed."
            )
        return seed

    def make_seed(self) -> None:
        self.state.mkdir(mode=0o700, exist_ok=True)
        (self.state / "seed").touch(mode=0o600, exist_ok=False)
        (self.state / "seed").write_bytes(f"{secrets.token_hex(16)}\n".encode())

    def policy(self, assignment: str = "assignment", *, sandboxed: bool) -> Policy:
        private = [self.root / getattr(self.directory, f"{step}_directory") for step in _STEPS]
        private += [self.root / name for name in _OUR_FOLDERS]
        private += [self.state, self.root / ".git", self.root / "nbgrader_config.py"]
        url = self.gradebook_url
        if url.get_backend_name() == "sqlite" and url.database:
            private.append(Path(url.database))
        if exchange := self.config.Exchange.get("root"):
            private.append(self.root / exchange)
        places = sorted({str(path.resolve()) for path in (self.root, *private) if path.exists()})
        readable = [
            Path(os.path.normpath(self.root / os.path.expanduser(path)))
            for path in self.settings.readable
        ]
        for path in readable:
            if not path.exists() or any(
                path.resolve().is_relative_to(p.resolve()) for p in private
            ):
                raise Refusal(f"c.MLGrader.readable names {path}, which is missing or is private.")
        return Policy(
            sandboxed=sandboxed,
            secrets=tuple(places),
            limits=self.settings.limits,
            readable=tuple(map(str, readable)),
            sandbox=self.settings.sandbox,
            change_permissions=self.settings.change_permissions,
            course=str(self.root),
            folder=str(self.folder("autograded", assignment, "student")),
            home=str(Path.home()),
        )

    def locked(self) -> contextlib.AbstractContextManager[object]:
        """Held while mlgrader writes to the course, which `grade` does for a moment at a time.

        A lock goes when its process does.
        """
        return self._acquire(self._lock)

    def assignment_locked(
        self, assignment: str, *, wait: bool = True
    ) -> contextlib.AbstractContextManager[object]:
        """Held throughout a command that grades the assignment or changes its files.

        Take it before `locked`.
        """
        lock = FileLock(self.state / f"lock-{quote(assignment, safe='')}")
        refusal = Refusal(f"Another command is at work on {assignment}. Try again when it ends.")
        return self._acquire(lock, None if wait else refusal)

    def _acquire(
        self, lock: BaseFileLock, refusal: Refusal | None = None
    ) -> contextlib.AbstractContextManager[object]:
        self.state.mkdir(exist_ok=True)
        try:
            return lock.acquire(_QUIET_WAIT_SECONDS)
        except Timeout:
            if refusal:
                raise refusal from None
        self.notify("Waiting for another mlgrader command in this course.")
        return lock.acquire()


def assignments_in(parent: Path) -> dict[str, Path]:
    """The folders that have a handout or checks, by name."""
    parts = ("checks.py", "checks", "notebook.py", "notebook.ipynb", "notebooks")
    folders = sorted(parent.glob("[!.]*"))
    return {each.name: each for each in folders if any((each / part).exists() for part in parts)}


def _read_config(root: Path) -> Config:
    file = root / "nbgrader_config.py"
    return PyFileConfigLoader(str(file)).load_config() if file.exists() else Config()
