"""Import an instructor's modules, even one named like a package of mlgrader's."""

from __future__ import annotations

import contextlib
import importlib
import sys
from collections.abc import Collection, Iterator
from pathlib import Path
from types import ModuleType

from ..sandbox.paths import OUR_PACKAGES


class OwnModules:
    """The modules in `folder`. They shadow mlgrader's, such as `reference`, only in `first()`.

    Unless they are `lasting`, they are loaded only in there, since another folder may have modules
    of the same names. Without `shadowing`, mlgrader's packages keep their names.
    """

    def __init__(self, folder: Path, *, lasting: bool = False, shadowing: bool = True) -> None:
        self._folder = folder
        self._is_lasting = lasting
        self._clashes = [
            name
            for name in OUR_PACKAGES
            if (folder / f"{name}.py").exists() or (folder / name / "__init__.py").exists()
        ]
        while self._clashes and not shadowing:
            importlib.import_module(self._clashes.pop())
        self._loaded: dict[str, ModuleType] = {}
        self._is_first = False

    @property
    def names(self) -> set[str]:
        """The top-level names of those that have been imported."""
        return {name.partition(".")[0] for name in self._loaded}

    @contextlib.contextmanager
    def first(self) -> Iterator[None]:
        if self._is_first:
            yield
            return
        others = _take({*self._clashes, *self.names})
        sys.modules.update(self._loaded)
        sys.path.insert(0, str(self._folder))
        importlib.invalidate_caches()
        # A cache of bytecode would litter the course, and miss an edit made within the second.
        was_off, sys.dont_write_bytecode, self._is_first = sys.dont_write_bytecode, True, True
        try:
            yield
        finally:
            sys.dont_write_bytecode, self._is_first = was_off, False
            self._loaded = _take({*self._clashes, *([] if self._is_lasting else self._imported())})
            sys.path.remove(str(self._folder))
            sys.modules.update(others)

    def _imported(self) -> Iterator[str]:
        for name in {path.name.partition(".")[0] for path in self._folder.iterdir()}:
            module = sys.modules.get(name)
            places = getattr(module, "__path__", [getattr(module, "__file__", None) or ""])
            if any(Path(place).is_relative_to(self._folder) for place in places):
                yield name


def _take(packages: Collection[str]) -> dict[str, ModuleType]:
    names = [name for name in list(sys.modules) if name.partition(".")[0] in packages]
    return {name: sys.modules.pop(name) for name in names}
