"""The environment variables of student code. None of the grader's own get through by default."""

from __future__ import annotations

import os
import site
import sys
from pathlib import Path

from .layout import HOME, TEMPORARY
from .paths import OUR_HOME

# The number of cores that notebooks are told of. More would not be quicker, and a process for each
# of a large host's cores would exceed the limits on memory and processes.
CORES = 2
# The name of this package in the fork server, since a course may have an autograder.py of its own.
ALIAS = "_mlgrader"

# Without these, some hosts cannot find or correctly run their own packages.
_INHERITED = ("LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")

ONE_THREAD = {
    f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMEXPR", "BLIS")
}
_CORE_COUNTS = ("LOKY_MAX_CPU_COUNT", "POLARS_MAX_THREADS", "PYTHON_CPU_COUNT", "RAYON_NUM_THREADS")


def python_command(module: str, *arguments: object) -> list[str]:
    """Call `module.main` in a fresh interpreter that imports nothing from the current folder.

    That interpreter imports the `autograder` package under the first part of the name `module`.
    """
    name = module.partition(".")[0]
    program = f"""import sys; from importlib import util; del sys.path[0]
spec = util.spec_from_file_location({name!r}, {str(OUR_HOME / "autograder/__init__.py")!r})
sys.modules[spec.name] = util.module_from_spec(spec)
from {module} import main; main(*{arguments!r})"""
    return [sys.executable, "-c", program]


def clean_environment(root: Path) -> dict[str, str]:
    fonts = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "mlgrader/matplotlib")
    import_path = filter(os.path.isabs, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    return {
        **{name: os.environ[name] for name in _INHERITED if name in os.environ},
        **ONE_THREAD,
        **dict.fromkeys((*_CORE_COUNTS, "NUMBA_NUM_THREADS"), str(CORES)),
        "HOME": str(root / HOME),
        "LANG": "C.UTF-8",
        "MALLOC_ARENA_MAX": "1",
        "MPLCONFIGDIR": str(fonts),
        "NBGRADER_EXECUTION": "autograde",
        "PATH": os.pathsep.join([os.path.dirname(sys.executable), "/usr/local/bin", os.defpath]),
        "PIP_NO_INDEX": "1",
        "PYTHONHASHSEED": "0",
        "PYTHONPATH": os.pathsep.join(import_path),
        "PYTHONUSERBASE": site.getuserbase(),
        "SHELL": "/bin/bash" if os.path.exists("/bin/bash") else "/bin/sh",
        "TMPDIR": str(root / TEMPORARY),
        "USER": "student",
    }
