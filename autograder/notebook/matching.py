"""Find each of the handout's cells in a submission: by id, then by content, then by position."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence

from .cells import Cell, Slot, squeeze
from .names import definitions, parse

_SIMILAR = 0.6


class Matching:
    """`found[s]` is the index of the cell that fills slot `s`. `spare` cells are mere copies."""

    def __init__(self, slots: Sequence[Slot], cells: Sequence[Cell]) -> None:
        self.found: dict[int, int] = {}
        self.spare: set[int] = set()
        self._slots = slots
        self._cells = cells
        self._texts = [squeeze(cell.source) for cell in cells]
        self._released = [squeeze(slot.released.source) for slot in slots]
        self._taken: set[int] = set()
        self._by_id("grade_id")
        self._by_id("id")
        # The slots that were found by something surer than their position.
        self.recognised = set(self.found)
        if len(self._taken) < len(cells):
            self._by_text()
            self._by_definition()
            self._by_similarity()
            self.recognised = set(self.found)
            self._by_position()
            self._by_old_label()
            self._set_copies_aside()

    def is_unchanged(self, slot: int) -> bool:
        return slot in self.found and self._texts[self.found[slot]] == self._released[slot]

    def _claim(self, slot: int, cell: int) -> None:
        self.found[slot] = cell
        self._taken.add(cell)

    def _free_cells(self) -> list[int]:
        return [c for c in range(len(self._cells)) if c not in self._taken]

    def _free_slots(self) -> list[int]:
        return [s for s in range(len(self._slots)) if s not in self.found]

    def _previous(self, slot: int) -> int:
        return next((self.found[s] for s in range(slot - 1, -1, -1) if s in self.found), -1)

    def _choose(self, slot: int, candidates: Sequence[int]) -> None:
        """Of several copies, take the one with work in it, and then the one that is in place."""
        if len(candidates) == 1:
            self._claim(slot, candidates[0])
            return
        is_answer = self._slots[slot].role == "answer"
        wanted = definitions(self._slots[slot].released.source)
        previous = self._previous(slot)

        def rank(cell: int) -> tuple[bool, ...]:
            text = self._texts[cell]
            return (
                not text,
                bool(wanted) and wanted.isdisjoint(definitions(self._cells[cell].source)),
                (text == self._released[slot]) == is_answer,
                cell < previous,
            )

        if candidates:
            self._claim(slot, min(candidates, key=rank))

    def _by_id(self, attribute: str) -> None:
        holders = defaultdict(list)
        for cell in self._free_cells():
            holders[getattr(self._cells[cell], attribute)].append(cell)
        for slot in self._free_slots():
            key = getattr(self._slots[slot].released, attribute)
            if identifying(key) if attribute == "id" else key:
                self._choose(slot, holders.pop(key, []))

    def _by_text(self) -> None:
        repeats = Counter(self._released)
        holders = defaultdict(list)
        for cell in self._free_cells():
            holders[self._texts[cell]].append(cell)
        for slot in self._free_slots():
            if self._released[slot] and repeats[self._released[slot]] == 1:
                self._choose(slot, holders[self._released[slot]])
        for slot in self._free_slots():
            if self._slots[slot].role != "answer" and self._released[slot]:
                same = holders[self._released[slot]]
                self._choose(slot, [cell for cell in same if cell not in self._taken])

    def _by_definition(self) -> None:
        """An answer that was written in a new cell takes the place of its stub."""
        defined = {cell: definitions(self._cells[cell].source) for cell in self._free_cells()}
        for index, slot in enumerate(self._slots):
            wanted = definitions(slot.released.source)
            is_open = index not in self.found or self.is_unchanged(index)
            if slot.role != "answer" or slot.released.kind != "code" or not is_open:
                continue
            candidates = [
                cell
                for cell, names in defined.items()
                if wanted & names
                and cell not in self._taken
                and self._texts[cell] != self._released[index]
                and (self._cells[cell].kind == "code" or parse(self._cells[cell].source))
            ]
            code = [cell for cell in candidates if self._cells[cell].kind == "code"]
            if candidates and index in self.found:
                self.spare.add(self.found[index])
            self._choose(index, code or candidates)

    def _by_similarity(self) -> None:
        lines = {cell: distinct_lines(self._cells[cell].source) for cell in self._free_cells()}
        for slot in self._free_slots():
            released = distinct_lines(self._slots[slot].released.source)
            if self._slots[slot].role == "answer" or not released:
                continue
            shares = {
                cell: len(released & own) / len(released | own)
                for cell, own in lines.items()
                if cell not in self._taken
            }
            best = max(shares, key=shares.__getitem__, default=None)
            if best is not None and shares[best] >= _SIMILAR:
                self._claim(slot, best)

    def _by_position(self) -> None:
        for slot in self._free_slots():
            handout = self._slots[slot]
            if handout.role != "answer" or definitions(handout.released.source):
                continue
            cell = self._previous(slot) + 1
            while cell < len(self._cells) and cell not in self._taken:
                if self._cells[cell].kind == handout.released.kind and self._texts[cell]:
                    self._claim(slot, cell)
                    break
                cell += 1

    def _by_old_label(self) -> None:
        """A locked cell under a name that the handout no longer has, where one is missing."""
        names = {slot.released.grade_id for slot in self._slots}
        for slot in self._free_slots():
            handout, cell = self._slots[slot], self._previous(slot) + 1
            while handout.is_locked and cell < len(self._cells) and cell not in self._taken:
                own = self._cells[cell]
                is_old = own.is_locked and own.grade_id not in names
                if is_old and own.kind == handout.released.kind:
                    self._claim(slot, cell)
                    break
                cell += 1

    def _set_copies_aside(self) -> None:
        """A second copy of a handout cell, or the rest of a locked cell that was split."""
        handout = {
            text
            for slot, text in zip(self._slots, self._released, strict=True)
            if slot.role != "plain"
        }
        locked = {cell: slot for slot, cell in self.found.items() if self._slots[slot].is_locked}
        for cell in self._free_cells():
            text = self._texts[cell]
            is_piece = any(
                text in self._released[locked[beside]] and text not in self._texts[beside]
                for beside in (cell - 1, cell + 1)
                if beside in locked
            )
            if text and (text in handout or is_piece):
                self.spare.add(cell)


def identifying(cell_id: str | None) -> str | None:
    """Tools that strip notebooks renumber cells 0, 1, 2, which identifies nothing."""
    return None if cell_id and cell_id.isdigit() and len(cell_id) < 5 else cell_id


def distinct_lines(source: str) -> frozenset[str]:
    return frozenset(filter(None, map(squeeze, source.splitlines())))
