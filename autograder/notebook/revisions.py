"""Bring a submission that was written on an earlier edition of its handout up to date."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from .additions import additions, statements
from .cells import Cell, Placed, Slot, squeeze
from .comments import without_comments
from .editions import Edition, successors
from .matching import Matching
from .merging import merged
from .names import definitions
from .old_names import under_new_name, with_what_was_removed
from .repair import Repair, repair

# In place of a slot's index, for a cell of the student's own.
_OWN = -1
MISSED_CORRECTION = (
    "was corrected in the handout on lines that this notebook changed, and ran as it is"
)


class Revision:
    """What the instructor changed between two editions."""

    def __init__(self, before: Edition, after: Edition) -> None:
        self.before = before
        self._after = after

    @cached_property
    def successors(self) -> dict[int, int]:
        return successors(self.before, self._after)

    def repair(self, cells: Sequence[Cell]) -> Repair:
        """As if the student had done the same work on today's edition."""
        matching = Matching(self.before, cells)
        slot_at = {cell: old for old, cell in matching.found.items()}
        slots = list(self._after)
        pairs = ((self.before[old], slots[new]) for old, new in self.successors.items())
        new_names = {
            a.released.grade_id: b.released.grade_id for a, b in pairs if a.released.grade_id
        }
        updated: list[tuple[int, Cell]] = []
        for index, cell in enumerate(cells):
            old = slot_at.get(index)
            is_untouched = index in matching.spare if old is None else matching.is_unchanged(old)
            new = None if old is None else self.successors.get(old)
            if old is not None and new is not None:
                if is_untouched and slots[new].role == "answer":
                    # Run the old stub, in case it held working code, and take it as unanswered.
                    stub = replace(slots[new].released, source=cell.source)
                    slots[new] = replace(slots[new], released=stub)
                updated.append((new, _updated(cell, self.before[old], slots[new], is_untouched)))
            elif not is_untouched:
                # Its id or its name may since have been given to another cell.
                name = new_names.get(cell.grade_id or "")
                updated.append((_OWN, replace(cell, id=None, grade_id=name, is_locked=False)))
        self._add_new_cells(updated)
        repaired = repair(slots, [cell for _, cell in updated])
        own_order = repaired.own_order and self._with_old_names(repaired.own_order)
        notes = (*repaired.notes, *self._missed_corrections(matching, cells))
        return Repair(self._with_old_names(repaired.cells), own_order, notes, repaired.likeness)

    def _missed_corrections(self, matching: Matching, cells: Sequence[Cell]) -> Iterator[str]:
        for old, new in self.successors.items():
            was, now = self.before[old], self._after[new]
            if old in matching.found and not matching.is_unchanged(old) and _is_corrected(was, now):
                own = cells[matching.found[old]].source
                if merged(was.released.source, now.released.source, own) is None:
                    yield f"cell {matching.found[old] + 1} {MISSED_CORRECTION}"

    def _add_new_cells(self, updated: list[tuple[int, Cell]]) -> None:
        pasted_in = {squeeze(cell.source) for index, cell in updated if index == _OWN}
        for new, slot in enumerate(self._after):
            is_added = new not in self.successors.values() and slot.role != "answer"
            if is_added and squeeze(slot.released.source) not in pasted_in:
                later = (place for place, (index, _) in enumerate(updated) if index > new)
                place = next(later, len(updated))
                earlier = [at for at in range(place) if updated[at][0] != _OWN]
                # New prose must not part an answer from the student's own cells next to it.
                if (
                    slot.is_prose
                    and earlier
                    and self._after[updated[earlier[-1]][0]].role != "answer"
                ):
                    place = earlier[-1] + 1
                updated.insert(place, (new, slot.released))

    def _with_old_names(self, cells: tuple[Placed, ...]) -> tuple[Placed, ...]:
        """With small cells added, so that work written for the old edition still runs."""
        for old_name, new_name in self._renamed_functions():
            cells = under_new_name(cells, old_name, new_name)
        return with_what_was_removed(cells, self._removed_statements)

    @cached_property
    def _removed_statements(self) -> list[tuple[ast.stmt, str]]:
        def given(edition: Edition) -> list[tuple[str, ast.stmt, str]]:
            code = (s.released for s in edition if s.role != "answer" and s.released.kind == "code")
            return [each for cell in code for each in statements(cell.source)]

        kept = {key for key, _, _ in given(self._after)}
        return [(node, text) for key, node, text in given(self.before) if key not in kept]

    def _renamed_functions(self) -> Iterator[tuple[str, str]]:
        for old, new in self.successors.items():
            if self._after[new].role == "answer":
                was, now = (
                    definitions(slot.released.source)
                    for slot in (self.before[old], self._after[new])
                )
                if len(was - now) == len(now - was) == 1:
                    yield min(was - now), min(now - was)


def _is_corrected(old: Slot, new: Slot) -> bool:
    """Whether it is a cell that students may edit, but not an answer, and its code has changed."""
    is_free = new.released.kind == "code" and new.role in ("plain", "explore")
    return is_free and without_comments(old.released.source) != without_comments(
        new.released.source
    )


def _updated(cell: Cell, old: Slot, new: Slot, is_unchanged: bool) -> Cell:
    """The student's copy of `old`, as a copy of `new`."""
    source, attachments = cell.source, cell.attachments
    if is_unchanged and old.released.source == new.released.source:
        # The student's spacing stays, since an indent can matter.
        attachments = new.released.attachments
    elif is_unchanged or squeeze(source) == squeeze(new.released.source):
        source, attachments = new.released.source, new.released.attachments
    elif new.is_locked and new.released.kind == "code":
        added = additions(old.released.source, source, is_test=new.role != "given")
        source = "\n".join(filter(None, (added.before, new.released.source, added.after)))
    elif _is_corrected(old, new):
        source = merged(old.released.source, new.released.source, source) or source
    kind = new.released.kind if cell.kind == old.released.kind else cell.kind
    return replace(new.released, kind=kind, source=source, attachments=attachments)
