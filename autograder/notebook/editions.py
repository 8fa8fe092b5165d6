"""Bring a submission that was written on an earlier edition of its handout up to date."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from functools import cached_property

from .additions import additions
from .cells import Cell, Placed, Slot, squeeze
from .matching import Matching, distinct_lines, identifying
from .names import definitions
from .repair import Repair, repair

Edition = tuple[Slot, ...]


def likeness(editions: Sequence[Edition], cells: Sequence[Cell]) -> list[tuple[int, ...]]:
    """For each edition, how strongly the submission points to it. Larger is likelier.

    nbgrader's checksums come first, since they outlast the student's edits.
    """

    def traits(group: Sequence[Cell]) -> tuple[set[str | None], ...]:
        lines = {line for cell in group for line in distinct_lines(cell.source)}
        ids = {identifying(cell.id) for cell in group}
        return {cell.checksum for cell in group} - {None}, ids - {None}, {*lines}

    released = [traits([slot.released for slot in edition]) for edition in editions]
    # An editor that strips checksums, or gives new ids, leaves nothing to go by there.
    own = [
        mine & set().union(*known) for mine, *known in zip(traits(cells), *released, strict=True)
    ]
    return [
        tuple(
            len(theirs & mine) - len(theirs - mine) if mine else 0
            for theirs, mine in zip(edition, own, strict=True)
        )
        for edition in released
    ]


class Revision:
    """What the instructor changed between two editions."""

    def __init__(self, before: Edition, after: Edition) -> None:
        self.before = before
        self._after = after

    @cached_property
    def successors(self) -> dict[int, int]:
        """The index that each earlier slot has now. A slot that was removed has none."""
        found: dict[int, int] = {}
        self._pair_by(found, lambda slot: slot.released.grade_id)
        self._pair_by(found, lambda slot: identifying(slot.released.id))
        # Every stub says much the same, so an answer is not known by its text.
        self._pair_by(found, lambda s: None if s.role == "answer" else squeeze(s.released.source))
        for _, old, new in sorted(self._rewrites(dict(found))):
            if old not in found and new not in found.values():
                found[old] = new
        return found

    def _pair_by(self, found: dict[int, int], key: Callable[[Slot], str | None]) -> None:
        free: dict[str | None, list[int]] = {}
        for new in sorted(set(range(len(self._after))) - set(found.values())):
            free.setdefault(key(self._after[new]) or None, []).append(new)
        for old, slot in enumerate(self.before):
            if old not in found and key(slot) and free.get(key(slot)):
                found[old] = free[key(slot)].pop(0)

    def _rewrites(self, found: dict[int, int]) -> Iterator[tuple[float, int, int]]:
        """Cells of one sort that lie between the same neighbours, the most alike first."""
        for old in (index for index in range(len(self.before)) if index not in found):
            start = next((found[i] for i in range(old, -1, -1) if i in found), -1)
            later = (new for new in found.values() if new > start)
            for new in range(start + 1, min(later, default=len(self._after))):
                pair = self.before[old], self._after[new]
                if _sort(pair[0]) == _sort(pair[1]):
                    was, now = (slot.released.source.split() for slot in pair)
                    yield -SequenceMatcher(None, was, now).ratio(), old, new

    def repair(self, cells: Sequence[Cell]) -> Repair:
        """As if the student had done the same work on today's edition."""
        matching = Matching(self.before, cells)
        slot_at = {cell: old for old, cell in matching.found.items()}
        slots = list(self._after)
        updated: list[tuple[int, Cell]] = []
        for index, cell in enumerate(cells):
            old = slot_at.get(index)
            is_ours = index in matching.spare if old is None else matching.is_unchanged(old)
            new = None if old is None else self.successors.get(old)
            if old is not None and new is not None:
                if is_ours and slots[new].role == "answer":
                    # Their stub stays, in case it held working code, and still counts as blank.
                    stub = replace(slots[new].released, source=cell.source)
                    slots[new] = replace(slots[new], released=stub)
                updated.append((new, _updated(cell, self.before[old], slots[new], is_ours)))
            elif not is_ours:
                updated.append((-1, cell))
        self._add_new_cells(updated)
        repaired = repair(slots, [cell for _, cell in updated])
        for old_name, new_name in self._renamed_functions():
            repaired = _under_new_name(repaired, old_name, new_name)
        return repaired

    def _add_new_cells(self, updated: list[tuple[int, Cell]]) -> None:
        texts = {squeeze(cell.source) for _, cell in updated}
        for new, slot in enumerate(self._after):
            is_added = new not in self.successors.values() and slot.role != "answer"
            if is_added and squeeze(slot.released.source) not in texts:
                later = (place for place, (index, _) in enumerate(updated) if index > new)
                updated.insert(next(later, len(updated)), (new, slot.released))

    def _renamed_functions(self) -> Iterator[tuple[str, str]]:
        for old, new in self.successors.items():
            if self._after[new].role == "answer":
                was, now = (
                    definitions(slot.released.source)
                    for slot in (self.before[old], self._after[new])
                )
                if len(was - now) == len(now - was) == 1:
                    yield min(was - now), min(now - was)


def _sort(slot: Slot) -> tuple[str, bool, bool]:
    return slot.released.kind, slot.role == "answer", slot.role in ("test", "check")


def _updated(cell: Cell, old: Slot, new: Slot, is_unchanged: bool) -> Cell:
    """The student's copy of `old`, as a copy of `new`."""
    source, attachments = cell.source, cell.attachments
    if is_unchanged or squeeze(source) == squeeze(new.released.source):
        source, attachments = new.released.source, new.released.attachments
    elif new.is_locked and new.released.kind == "code":
        added = additions(old.released.source, source, is_test=new.role != "given")
        source = "\n".join(filter(None, (added.before, new.released.source, added.after)))
    kind = new.released.kind if cell.kind == old.released.kind else cell.kind
    return replace(new.released, kind=kind, source=source, attachments=attachments)


def _under_new_name(repaired: Repair, old: str, new: str) -> Repair:
    """Let the tests find a function that was renamed after the student wrote it."""

    def with_alias(cells: tuple[Placed, ...]) -> tuple[Placed, ...]:
        defined = [definitions(each.cell.source) if each.run_as else () for each in cells]
        places = [index for index, names in enumerate(defined) if old in names]
        if not places or any(new in names for names in defined):
            return cells
        source = f"# {old} has been renamed since this notebook was handed out.\n{new} = {old}"
        if re.search(rf"^def +{old}\b", cells[places[-1]].cell.source, re.M):
            # The judge lends a right helper under its new name, and their calls must reach it.
            source += f"\n{old} = lambda *args, **keywords: {new}(*args, **keywords)"
        alias = Placed(Cell("code", source), None, "student", False)
        return (*cells[: places[-1] + 1], alias, *cells[places[-1] + 1 :])

    own_order = repaired.own_order and with_alias(repaired.own_order)
    return replace(repaired, cells=with_alias(repaired.cells), own_order=own_order)
