"""Rebuild a submission around the handout, keeping all of the student's own work."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from .additions import Additions, additions
from .cells import Cell, Placed, Slot, squeeze
from .matching import Matching
from .names import definitions, names, parse

_RUN_AS = {"given": "given", "test": "test", "check": None}
_NOUN = {"given": "locked cell", "test": "test", "check": "test", "answer": "answer"}
_MOST_PIECES = 20
# Marks a cell that runs only if other cells need a name from it.
_DORMANT = "dormant"


@dataclass(frozen=True)
class Repair:
    """`cells` follow the handout. `own_order` is the student's, where that differs and is fair."""

    cells: tuple[Placed, ...]
    own_order: tuple[Placed, ...] | None
    notes: tuple[str, ...]
    # From 0, for a notebook with none of the handout's exercises, to 1 for the handout itself.
    likeness: float

    @property
    def is_untouched(self) -> bool:
        return not any(placed.changed and placed.cell.source.strip() for placed in self.cells)


def repair(slots: Sequence[Slot], cells: Sequence[Cell]) -> Repair:
    matching = Matching(slots, cells)
    slot_at = {cell: slot for slot, cell in matching.found.items()}
    # The student's own cells travel with the handout cell above them.
    followers: dict[int, list[Cell]] = {slot: [] for slot in range(-1, len(slots))}
    anchor = -1
    for index, cell in enumerate(cells):
        if index in slot_at:
            anchor = slot_at[index]
        elif index not in matching.spare:
            followers[anchor].append(cell)
    builder = _Builder(slots, cells, matching, followers)
    groups = {slot: list(builder.group(slot)) for slot in followers}
    notes = builder.notes
    if matching.spare:
        notes.append(f"{len(matching.spare)} spare copies or pieces of handout cells were left out")

    def arrange(order: Sequence[int]) -> tuple[Placed, ...]:
        return _wake_needed([placed for slot in (-1, *order) for placed in groups[slot]])

    handout_order = list(range(len(slots)))
    own_order = sorted(handout_order, key=_positions(len(slots), matching.found).__getitem__)
    code_order = [slot for slot in own_order if any(p.run_as for p in groups[slot])]
    locked_order = [slot for slot in code_order if slots[slot].is_locked]
    is_reordered = code_order != sorted(code_order)
    if is_reordered:
        notes.append("cells were not in the handout's order")
    is_fair = is_reordered and locked_order == sorted(locked_order)
    return Repair(
        arrange(handout_order),
        arrange(own_order) if is_fair else None,
        tuple(notes),
        _likeness(slots, matching),
    )


def _likeness(slots: Sequence[Slot], matching: Matching) -> float:
    graded = {index for index, slot in enumerate(slots) if slot.role in ("answer", "test", "check")}
    if not slots or (graded and graded.isdisjoint(matching.recognised)):
        return 0
    return sum(1 + matching.is_unchanged(slot) for slot in matching.recognised) / (2 * len(slots))


def _positions(count: int, found: dict[int, int]) -> list[int]:
    """Where each slot stands in the submission. A missing one follows the slot before it."""
    positions = [-1]
    for slot in range(count):
        positions.append(found.get(slot, positions[-1]))
    return positions[1:]


class _Builder:
    def __init__(
        self,
        slots: Sequence[Slot],
        cells: Sequence[Cell],
        matching: Matching,
        followers: dict[int, list[Cell]],
    ) -> None:
        self.notes: list[str] = []
        self._slots = slots
        self._cells = cells
        self._matching = matching
        self._followers = followers

    def group(self, index: int) -> Iterator[Placed]:
        """The slot's own cell, then the student's cells that follow it."""
        extras = list(self._followers[index])
        if index >= 0:
            slot = self._slots[index]
            found = self._matching.found.get(index)
            cell = None if found is None else self._cells[found]
            self._note_accident(slot, cell)
            if slot.is_locked:
                yield from self._locked(index, cell)
            elif slot.role == "answer":
                yield self._answer(index, cell, extras)
            elif (
                cell
                and cell.kind != "code" == slot.released.kind
                and not self._matching.is_unchanged(index)
            ):
                # The student's text no longer runs, so the handout's code may be needed.
                extras.insert(0, cell)
                yield self._unlocked(index, None)
            else:
                yield self._unlocked(index, cell)
        for extra in extras:
            yield Placed(extra, None, "student" if extra.kind == "code" else None, True)

    def _note(self, slot: Slot, what: str) -> None:
        if slot.role in _NOUN and (slot.released.kind == "code" or slot.role == "answer"):
            self.notes.append(f"the {_NOUN[slot.role]} {slot.released.grade_id} {what}")

    def _note_accident(self, slot: Slot, cell: Cell | None) -> None:
        if cell is None:
            self._note(slot, "was missing, and was put back")
        elif cell.kind != slot.released.kind:
            self._note(slot, f"had become a {cell.kind} cell")
        elif cell.grade_id != slot.released.grade_id:
            self._note(slot, "had lost its label, and was recognised")

    def _locked(self, index: int, cell: Cell | None) -> Iterator[Placed]:
        slot = self._slots[index]
        is_code = slot.released.kind == "code"
        added = Additions()
        if cell is not None and not self._matching.is_unchanged(index):
            self._note(slot, "differed from the handout, and was restored")
            if is_code:
                current = slot.released.checksum
                added = additions(
                    slot.released.source,
                    cell.source,
                    is_test=slot.role != "given",
                    is_older=bool(current and cell.checksum) and cell.checksum != current,
                )
            elif cell.source.strip():
                yield Placed(Cell(cell.kind, cell.source), None, None, True)
        run_as = _RUN_AS[slot.role] if is_code and not slot.is_skipped else None
        if added.before:
            yield Placed(Cell("code", added.before), None, "student", True)
        yield Placed(replace(slot.released, source=slot.source), slot, run_as, False)
        if added.after:
            yield Placed(Cell("code", added.after), None, "student", True)

    def _unlocked(self, index: int, cell: Cell | None) -> Placed:
        slot = self._slots[index]
        is_code = slot.released.kind == "code"
        if slot.is_skipped:
            return Placed(cell or slot.released, slot, None, not self._matching.is_unchanged(index))
        if cell is None or (self._matching.is_unchanged(index) and cell.kind != slot.released.kind):
            return Placed(slot.released, slot, _DORMANT if is_code else None, False)
        if not self._matching.is_unchanged(index):
            return Placed(cell, slot, "student" if cell.kind == "code" else None, True)
        run_as = _DORMANT if slot.role == "explore" else "student"
        return Placed(cell, slot, run_as if is_code else None, False)

    def _answer(self, index: int, cell: Cell | None, extras: list[Cell]) -> Placed:
        slot = self._slots[index]
        stub = slot.released
        source = (cell or stub).source
        attachments = dict((cell or stub).attachments)
        for _ in range(_MOST_PIECES):
            is_alike = extras and extras[0].kind in (stub.kind, (cell or stub).kind)
            if not (is_alike and _continues(stub, source, extras[0])):
                break
            self._note(slot, "went on in the next cell, and was joined up")
            attachments |= extras[0].attachments
            source += ("\n" if stub.kind == "code" else "\n\n") + extras.pop(0).source
        answer = Cell(stub.kind, source, stub.grade_id, stub.id, attachments)
        if squeeze(source) != squeeze(stub.source):
            return Placed(answer, slot, "student" if stub.kind == "code" else None, True)
        is_superseded = any(
            other.kind == "code"
            and definitions(stub.source) & definitions(other.source)
            and squeeze(other.source) != squeeze(stub.source)
            for other in self._cells
            if other.grade_id is None or other.grade_id not in self._locked_ids()
        )
        run_as = "student" if stub.kind == "code" and not is_superseded else None
        return Placed(answer, slot, run_as, is_superseded or self._may_be_elsewhere(index, cell))

    def _locked_ids(self) -> set[str | None]:
        return {slot.released.grade_id for slot in self._slots if slot.is_locked}

    def _may_be_elsewhere(self, index: int, cell: Cell | None) -> bool:
        """Whether a person should look for this answer before it counts as blank."""
        questions = list(takewhile(lambda s: self._slots[s].is_prose, range(index - 1, -1, -1)))
        near = self._followers if cell is None else {*questions, index - 1, index}
        if any(extra.source.strip() for slot in near for extra in self._followers[slot]):
            return True
        found = (question for question in questions if question in self._matching.found)
        return not all(map(self._matching.is_unchanged, found))


def _continues(stub: Cell, source: str, following: Cell) -> bool:
    """Whether the next cell is the rest of this answer."""
    if not following.source.strip():
        return False
    if stub.kind != "code":
        return following.grade_id == stub.grade_id or squeeze(source) == squeeze(stub.source)
    if not following.source.lstrip("\n")[0].isspace() and parse(source):
        return False
    is_fragment = re.search(r"^[ \t]*return\b", following.source, re.M) and not definitions(
        textwrap.dedent(following.source)
    )
    return bool(is_fragment or not parse(source)) and bool(parse(f"{source}\n{following.source}"))


def _wake_needed(cells: list[Placed]) -> tuple[Placed, ...]:
    """Run a deleted or exploration cell only if it binds a name that nothing else does in time."""
    dormant = [index for index, placed in enumerate(cells) if placed.run_as == _DORMANT]
    if not dormant:
        return tuple(cells)
    running = [names(p.cell.source) for p in cells if p.run_as not in (None, _DORMANT)]
    bound = {name for each in running for name in each.bound}
    needed = {name for each in running for name in each.needed}
    for index in reversed(dormant):
        own = names(cells[index].cell.source)
        is_needed = bool((own.bound - bound) & needed) or "import *" in cells[index].cell.source
        slot = cells[index].slot
        if slot and slot.role != "explore":
            is_needed |= _is_used_before_bound(own.bound, cells)
        if is_needed:
            needed |= own.needed
        cells[index] = replace(cells[index], run_as="student" if is_needed else None)
    return tuple(cells)


def _is_used_before_bound(wanted: frozenset[str], cells: Sequence[Placed]) -> bool:
    """Whether a locked cell needs one of these names before any cell that runs has bound it."""
    for placed in (each for each in cells if each.run_as not in (None, _DORMANT)):
        own = names(placed.cell.source)
        wanted -= own.bound
        if wanted & own.needed and placed.run_as != "student":
            return True
    return False
