"""Grade on a Dask cluster. Its workers need no shared files, and never see the gradebook."""

from __future__ import annotations

import atexit
import logging
import sys
import threading
import warnings
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from ..errors import GraderError, Held, Refusal
from .assignment import Assignment, digest_files
from .imports import imported_modules
from .pool import Pool
from .results import Result
from .submission import Files

_ALWAYS_COMPARED = ("IPython", "matplotlib", "numpy", "pandas", "scipy")
_CONNECT_SECONDS = 10
_WAIT_FOR_WORKERS_SECONDS = 600

Versions = dict[str, str]


@cache
def versions(packages: tuple[str, ...]) -> Versions:
    code = Path(__file__).parents[1]
    # As text, since git gives the same code other line endings on Windows.
    sources = {
        path.relative_to(code).as_posix(): path.read_text("utf-8").encode()
        for path in code.rglob("*.py")
    }
    found = {"Python": "{}.{}".format(*sys.version_info), "mlgrader": digest_files(sources)[:8]}
    owners = metadata.packages_distributions()
    for package in packages:
        found[package] = metadata.version(owners[package][0]) if package in owners else "none"
    return found


def _require_same(worker: str, theirs: Versions, ours: Versions) -> None:
    if differing := [
        f"{n} {theirs.get(n)}, not {ours[n]}" for n in ours if theirs.get(n) != ours[n]
    ]:
        raise Refusal(
            f"The worker {worker} has {'; '.join(differing)}, so it could give other scores. "
            "Install the same versions there."
        )


_pool_lock = threading.Lock()


@cache
def _pool() -> Pool:
    pool = Pool(warm=0)
    atexit.register(pool.close)
    return pool


def _job(assignment: Assignment, ours: Versions) -> tuple[Assignment, Versions]:
    return assignment, ours


def _grade_on_worker(job: tuple[Assignment, Versions], files: Files) -> Result | Exception:
    """Return an expected error, since Dask would log a raised one with the student's files."""
    from distributed import get_worker

    assignment, ours = job
    try:
        # Checked again for each submission, since a worker may join at any time.
        _require_same(get_worker().address, versions(tuple(ours)[2:]), ours)
        with _pool_lock:
            pool = _pool()
        return pool.grade(assignment, files)
    except (Held, Refusal) as error:
        return error


class Cluster:
    """Does what a `Pool` does, on the workers of the scheduler at `address`."""

    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise Refusal(
                '--scheduler needs Dask: pip install ".[cluster]" in the source.'
            ) from None
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        # An assignment's data is sent once, and on purpose.
        warnings.filterwarnings("ignore", "Sending large graph")
        self._dask: Any = distributed
        self._lock = threading.Lock()
        self._jobs: dict[str, Any] = {}
        try:
            self._client = self._dask.Client(
                address, timeout=_CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise Refusal(f"No Dask scheduler answers at {address}: {error}") from None
        if not self._client.nthreads():
            print(f"mlgrader: Waiting for a worker to join {address}.", file=sys.stderr)
        try:
            self._client.wait_for_workers(1, timeout=_WAIT_FOR_WORKERS_SECONDS)
        except TimeoutError:
            raise Refusal(f"No worker joined {address} in {_WAIT_FOR_WORKERS_SECONDS} s.") from None
        # Two submissions for each worker thread: one being graded, and one on its way.
        self.capacity = 2 * sum(self._client.nthreads().values())

    def close(self) -> None:
        self._client.close()

    def grade(self, assignment: Assignment, files: Files) -> Result:
        task = self._client.submit(_grade_on_worker, self._job(assignment), files, pure=False)
        try:
            result: Result | Exception = task.result()
        except self._dask.KilledWorker:
            raise GraderError("several workers died while they graded it") from None
        except Exception as error:
            raise Refusal(
                f"The cluster failed with {error!r:.300}. Grade again to finish."
            ) from error
        if isinstance(result, Exception):
            raise result
        return result

    def _job(self, assignment: Assignment) -> Any:
        """The assignment as a Dask future. Unlike scattered data, it survives a lost worker."""
        with self._lock:
            if assignment.fingerprint not in self._jobs:
                imported = {module.partition(".")[0] for module in imported_modules(assignment)}
                packages = tuple(sorted({*_ALWAYS_COMPARED, *imported} - sys.stdlib_module_names))
                ours = versions(packages)
                for worker, theirs in self._client.run(
                    versions, packages, on_error="return"
                ).items():
                    _require_same(worker, theirs if isinstance(theirs, dict) else {}, ours)
                job = self._client.submit(_job, assignment, ours, pure=False)
                self._jobs[assignment.fingerprint] = job
            return self._jobs[assignment.fingerprint]
