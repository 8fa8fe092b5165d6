"""A notebook as students get it, with the editions of it that were released before."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from .cells import Cell, Placed, Slot, squeeze
from .editions import Edition, likeliest_edition
from .repair import Repair, repair
from .revisions import Revision


@dataclass(frozen=True)
class Handout:
    name: str
    slots: tuple[Slot, ...]
    # The instructor's solved notebook. Empty if the course does not have it.
    solution: tuple[Cell, ...] = ()
    metadata: dict[str, Any] = field(default_factory=dict)
    earlier: tuple[Edition, ...] = ()

    @property
    def exercises(self) -> set[str]:
        """The names of the exercises whose check cells it has."""
        return {slot.exercise for slot in self.slots if slot.exercise}

    def repair(self, cells: Sequence[Cell]) -> Repair:
        """A submission's cells in this handout's slots, whichever edition they came from."""
        if self.earlier and (best := likeliest_edition((self.slots, *self.earlier), cells)):
            return self._revisions[best - 1].repair(cells)
        return repair(self.slots, cells)

    def reworded(self, placed: Placed) -> Placed:
        """A cell that was graded under an earlier edition, with today's prose and points."""
        old = placed.slot
        if old is None:
            return placed
        is_prose = old.is_prose and not placed.changed
        new = self._by_name.get(old.released.grade_id)
        if new is None and is_prose and self.earlier:
            new = self._corrected_prose.get(squeeze(old.released.source))
        if new is None or new == old:
            return placed
        if is_prose and new.role != "answer":
            return replace(placed, cell=replace(new.released, source=new.source), slot=new)
        return replace(placed, slot=replace(old, metadata=new.metadata))

    @cached_property
    def _revisions(self) -> list[Revision]:
        return [Revision(edition, self.slots) for edition in self.earlier]

    @cached_property
    def _by_name(self) -> dict[str | None, Slot]:
        return {slot.released.grade_id: slot for slot in self.slots if slot.released.grade_id}

    @cached_property
    def _corrected_prose(self) -> dict[str, Slot]:
        kept = {squeeze(slot.released.source) for slot in self.slots}
        return {
            text: self.slots[new]
            for revision in self._revisions
            for old, new in revision.successors.items()
            if (text := squeeze(revision.before[old].released.source)) not in kept
        }
