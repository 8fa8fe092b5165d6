"""mlgrader's own settings, which live in nbgrader_config.py as `c.MLGrader.*`."""

from __future__ import annotations

from typing import Any, get_args

from traitlets import Bool, Dict, Enum, Float, Integer, List, Unicode
from traitlets.config import Configurable

from ..sandbox.policy import Choice, Limits

_DEFAULTS = Limits()


class MLGrader(Configurable):
    """docs/instructors.md describes each setting."""

    memory_mb = Integer(_DEFAULTS.memory_mb, min=64).tag(config=True)
    file_mb = Integer(_DEFAULTS.file_mb, min=1).tag(config=True)
    disk_mb = Integer(_DEFAULTS.disk_mb, min=1).tag(config=True)
    processes = Integer(_DEFAULTS.processes, min=8).tag(config=True)
    readable: List[str] = List(Unicode()).tag(config=True)
    sandbox = Enum(get_args(Choice), "auto").tag(config=True)
    change_permissions = Bool(False).tag(config=True)
    gradescope_minutes = Float(10, min=0.05, max=40).tag(config=True)

    timezone = Unicode("").tag(config=True)
    due: Dict[str, Any] = Dict().tag(config=True)
    extensions: Dict[str, Any] = Dict(value_trait=Dict()).tag(config=True)
    late_penalty_per_day = Float(0, min=0, max=1).tag(config=True)
    grace_minutes = Float(0, min=0).tag(config=True)

    @property
    def limits(self) -> Limits:
        return Limits(
            memory_mb=self.memory_mb,
            file_mb=self.file_mb,
            disk_mb=self.disk_mb,
            processes=self.processes,
        )
