"""Make Python and its libraries behave alike on every host, within what the sandbox allows."""

from __future__ import annotations

import errno
import functools
import multiprocessing.context
import os
import shutil
import signal
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import Any

from .environment import ALIAS, CORES
from .paths import OUR_HOME, OUR_PACKAGES


def adapt_python(private_memory: str | None) -> None:
    """Patch Python for the sandbox. `private_memory` replaces /dev/shm where that is closed."""
    os.cpu_count = lambda: CORES
    # Python 3.14 defaults to a method whose workers cannot see the functions of a notebook.
    default: Any = multiprocessing.context._default_context
    default._default_context = multiprocessing.get_context("fork")
    sys.meta_path[sys.meta_path.index(PathFinder)] = _PathFinderWithoutUs
    hooks: dict[str, Callable[[Any], None]] = {"joblib._parallel_backends": _cap_jobs}
    if private_memory is not None:
        from . import multiprocess

        multiprocess.work_without_the_host(private_memory)
        hooks |= {"joblib.parallel": _run_jobs_in_turn, "torch.utils.data": _load_data_in_process}
        os.environ["JOBLIB_TEMP_FOLDER"] = private_memory
    sys.meta_path.insert(0, _AfterImport(hooks))
    for name in hooks.keys() & sys.modules.keys():
        hooks[name](sys.modules[name])


def forget_our_modules() -> None:
    """Unlist mlgrader's modules, whose files `%autoreload` could not read. Import none later."""
    for name in [name for name in sys.modules if name.partition(".")[0] == ALIAS]:
        del sys.modules[name]


def abort_in_place_of_own_kill() -> None:
    """Colab notebooks SIGKILL themselves to restart, which would look like a kill by the host."""
    kill = os.kill

    def kill_or_abort(pid: int, kind: int, /) -> None:
        if (pid, kind) == (os.getpid(), signal.SIGKILL):
            os.abort()
        kill(pid, kind)

    os.kill = kill_or_abort


def move_by_copying() -> None:
    """The first version of Landlock refuses every rename from one folder to another."""

    def copying(rename: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(rename)
        def move(src: Any, dst: Any, **folders: Any) -> None:
            try:
                rename(src, dst, **folders)
            except OSError as error:
                if error.errno != errno.EXDEV or folders:
                    raise
                if os.path.isdir(src) and not os.path.islink(src):
                    shutil.copytree(src, dst, symlinks=True, dirs_exist_ok=True)
                    shutil.rmtree(src)
                else:
                    shutil.copy(src, dst, follow_symlinks=False)
                    os.unlink(src)

        return move

    os.rename, os.replace = copying(os.rename), copying(os.replace)


class _PathFinderWithoutUs(PathFinder):
    """Skips mlgrader's packages, which are unreadable and could shadow a course's own modules."""

    @classmethod
    def find_spec(
        cls, fullname: str, path: Sequence[str] | None = None, target: Any = None
    ) -> ModuleSpec | None:
        if fullname in OUR_PACKAGES:
            path = [entry for entry in sys.path if Path(entry).resolve() != OUR_HOME]
        return super().find_spec(fullname, path, target)


class _AfterImport:
    """A finder that hands a module to its hook as soon as the module has run."""

    def __init__(self, hooks: dict[str, Callable[[Any], None]]) -> None:
        self._hooks = hooks

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in self._hooks else None
        if spec is not None:
            loader: Any = spec.loader
            run = loader.exec_module

            def run_and_hook(module: Any) -> None:
                run(module)
                self._hooks[name](module)

            loader.exec_module = run_and_hook
        return spec


def _cap_jobs(backends: Any) -> None:
    """Cap joblib's processes at `CORES`, since `n_jobs=32` would only exceed the memory limit."""

    def capped(count: Callable[..., int]) -> Callable[..., int]:
        return lambda backend, n_jobs: min(count(backend, n_jobs), CORES)

    for backend in (backends.LokyBackend, backends.PoolManagerMixin):
        backend.effective_n_jobs = capped(backend.effective_n_jobs)


def _run_jobs_in_turn(parallel: Any) -> None:
    # Threads would draw random numbers in an order that depends on the host's load.
    parallel.BACKENDS["loky"] = parallel.SequentialBackend


def _load_data_in_process(data: Any) -> None:
    # A DataLoader's subprocesses pass their tensors through /dev/shm, which is closed.
    in_process = data.dataloader._SingleProcessDataLoaderIter

    def get_iterator(loader: Any) -> Any:
        alone = object.__new__(type(loader))
        vars(alone).update(vars(loader), num_workers=0, timeout=0)
        return in_process(alone)

    data.DataLoader._get_iterator = get_iterator
