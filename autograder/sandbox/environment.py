"""The environment variables of student code. None of the grader's own get through by default."""

from __future__ import annotations

import os
import site
import sys
from pathlib import Path

from . import scratch
from .paths import OUR_HOME

# Without these, some hosts cannot find or correctly run their own packages.
_INHERITED = ("LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")

ONE_THREAD = {
    f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMEXPR", "BLIS")
}


def python_command(module: str, *arguments: object) -> list[str]:
    """Call `module.main` in a fresh interpreter that imports nothing from the current folder."""
    program = (
        f"import sys; sys.path[0] = {str(OUR_HOME)!r}; import autograder; del sys.path[0]; "
        f"from {module} import main; main(*{arguments!r})"
    )
    return [sys.executable, "-c", program]


def clean_environment(root: Path) -> dict[str, str]:
    fonts = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "mlgrader/matplotlib")
    import_path = filter(os.path.isabs, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    return {
        **{name: os.environ[name] for name in _INHERITED if name in os.environ},
        **ONE_THREAD,
        "HOME": str(root / scratch.HOME),
        "LANG": "C.UTF-8",
        "MALLOC_ARENA_MAX": "1",
        "MPLCONFIGDIR": str(fonts),
        "NBGRADER_EXECUTION": "autograde",
        "PATH": os.pathsep.join([os.path.dirname(sys.executable), "/usr/local/bin", os.defpath]),
        "PIP_NO_INDEX": "1",
        "PYTHONHASHSEED": "0",
        "PYTHONPATH": os.pathsep.join(import_path),
        "PYTHONUSERBASE": site.getuserbase(),
        "TMPDIR": str(root / scratch.TEMPORARY),
        "USER": "student",
    }
