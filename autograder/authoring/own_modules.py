"""Import an instructor's modules, even one named like a package of mlgrader's."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Collection, Iterator
from pathlib import Path
from types import ModuleType

from ..sandbox.paths import OUR_PACKAGES


class OwnModules:
    """The modules in `folder`. They shadow mlgrader's, such as `reference`, only in `first()`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._clashes = [
            name
            for name in OUR_PACKAGES
            if (folder / f"{name}.py").exists() or (folder / name / "__init__.py").exists()
        ]
        self._loaded: dict[str, ModuleType] = {}

    @contextlib.contextmanager
    def first(self) -> Iterator[None]:
        ours = _take(self._clashes)
        sys.modules.update(self._loaded)
        sys.path.insert(0, str(self._folder))
        try:
            yield
        finally:
            sys.path.remove(str(self._folder))
            self._loaded = _take(self._clashes)
            sys.modules.update(ours)

    def forget(self) -> None:
        """Unload the folder's modules, since another folder may have modules of the same names."""
        for name in {path.name.partition(".")[0] for path in self._folder.iterdir()}:
            module = sys.modules.get(name)
            places = getattr(module, "__path__", [getattr(module, "__file__", None) or ""])
            if any(Path(place).is_relative_to(self._folder) for place in places):
                _take([name])


def _take(packages: Collection[str]) -> dict[str, ModuleType]:
    names = [name for name in list(sys.modules) if name.partition(".")[0] in packages]
    return {name: sys.modules.pop(name) for name in names}
