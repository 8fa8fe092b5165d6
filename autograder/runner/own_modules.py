"""The loaded modules that lie in the student's folder."""

from __future__ import annotations

import os
import sys
from functools import lru_cache
from types import ModuleType

from .failures import OUR_FOLDER


def own_modules(folder: str) -> dict[str, ModuleType]:
    # Looking at every module is slow, so that is done only when one has come or gone.
    names = _names(folder, len(sys.modules), next(reversed(sys.modules)))
    return {name: sys.modules[name] for name in names if name in sys.modules}


@lru_cache(maxsize=1)
def _names(folder: str, *state_of_modules: object) -> list[str]:
    def is_own(module: object) -> bool:
        # Not `getattr`, which makes a lazy module load.
        file = vars(module).get("__file__") if type(module) is ModuleType else None
        if not isinstance(file, str) or not file.startswith(folder + os.sep):
            return False
        return not file.startswith(OUR_FOLDER) and "-packages" not in file[len(folder) :]

    return [n for n, module in list(sys.modules.items()) if n != "__main__" and is_own(module)]
