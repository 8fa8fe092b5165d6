"""Bring a submission that was written on an earlier edition of its handout up to date."""

from __future__ import annotations

import ast
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from functools import cached_property

from .additions import additions, statements
from .cells import Cell, Placed, Slot, squeeze
from .comments import without_comments
from .matching import Matching, distinct_lines, identifying
from .merging import merged
from .names import NAMED, changed_names, definitions, names
from .repair import Repair, repair

Edition = tuple[Slot, ...]
# In place of a slot's index, for a cell of the student's own.
_OWN = -1
MISSED_CORRECTION = (
    "was corrected in the handout on lines that this notebook changed, and ran as it is"
)


def likeliest_edition(editions: Sequence[Edition], cells: Sequence[Cell]) -> int:
    """The index of the edition that the submission was written on. A tie goes to the first.

    nbgrader's checksums count most, since they outlast the student's edits. Then come the cells'
    ids, their exact texts, and their lines.
    """

    def uncommented(line: str) -> str:
        return line.partition("#")[0] or line

    def traits(group: Sequence[Cell]) -> tuple[Counter[str], ...]:
        return (
            Counter(filter(None, (cell.checksum for cell in group))),
            Counter(filter(None, (identifying(cell.id) for cell in group))),
            Counter(cell.source.rstrip() for cell in group),
            Counter({uncommented(line) for cell in group for line in distinct_lines(cell.source)}),
        )

    released = [traits([slot.released for slot in edition]) for edition in editions]
    own = traits(cells)
    # An editor that strips checksums, or gives new ids, leaves nothing to go by there.
    telling = [kind for kind, mine in enumerate(own) if any(mine & each[kind] for each in released)]
    scores = [
        [(each[kind] & own[kind]).total() - (each[kind] - own[kind]).total() for kind in telling]
        for each in released
    ]
    return scores.index(max(scores))


class Revision:
    """What the instructor changed between two editions."""

    def __init__(self, before: Edition, after: Edition) -> None:
        self.before = before
        self._after = after

    @cached_property
    def successors(self) -> dict[int, int]:
        """The index that each earlier slot has now. A slot that was removed has none."""
        found: dict[int, int] = {}
        # A cell's id outlasts a new name for it, unless some tool numbers the ids by position.
        ids = {squeeze(slot.released.source): slot.released.id for slot in self._after}
        texts = Counter(squeeze(slot.released.source) for slot in (*self.before, *self._after))
        if all(
            ids[text] == slot.released.id
            for slot in self.before
            if (text := squeeze(slot.released.source)) in ids and texts[text] == 2
            if slot.role != "answer"
        ):
            self._pair_by(found, lambda s: identifying(s.released.id) and (s.released.id, _sort(s)))
        self._pair_by(found, lambda slot: slot.released.grade_id)
        # Every stub says much the same, so an answer is not known by its text.
        self._pair_by(found, lambda s: None if s.role == "answer" else squeeze(s.released.source))
        for _, old, new in sorted(self._rewrites(dict(found))):
            if old not in found and new not in found.values():
                found[old] = new
        return found

    def _pair_by(self, found: dict[int, int], key: Callable[[Slot], object]) -> None:
        free: dict[object, list[int]] = {}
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
            cells = _under_new_name(cells, old_name, new_name)
        return _with_what_was_removed(cells, self._removed_statements)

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


def _sort(slot: Slot) -> tuple[str, bool, bool]:
    return slot.released.kind, slot.role == "answer", slot.role in ("test", "check")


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


def _under_new_name(cells: tuple[Placed, ...], old: str, new: str) -> tuple[Placed, ...]:
    """Let the tests find a function that was renamed after the student wrote it."""
    defined = [definitions(each.cell.source) if each.run_as else () for each in cells]
    places = [index for index, own in enumerate(defined) if old in own]
    if not places or any(new in own for own in defined):
        return cells
    source = f"# {old} has been renamed since this notebook was handed out.\n{new} = {old}"
    if re.search(rf"^def +{old}\b", cells[places[-1]].cell.source, re.M):
        # The judge may replace the new name with the reference, and their calls must reach that.
        source += f"\n{old} = lambda *args, **keywords: {new}(*args, **keywords)"
    return _inserted(cells, places[-1] + 1, source)


def _with_what_was_removed(
    cells: tuple[Placed, ...], removed: Sequence[tuple[ast.stmt, str]]
) -> tuple[Placed, ...]:
    """Bring back the imports and helpers of the old edition that the student's code still needs."""
    running = {at: names(each.cell.source) for at, each in enumerate(cells) if each.run_as}
    bound = {name for each in running.values() for name in each.bound}
    needs = {at: each.needed - bound for at, each in running.items() if cells[at].changed}
    missing = {name for needed in needs.values() for name in needed}
    kept, supplied = list[str](), set[str]()
    for node, text in reversed(removed):
        is_change = not isinstance(node, NAMED) and bool(changed_names(node) & (missing | supplied))
        if (found := names(text).bound & missing) or is_change:
            kept.insert(0, text)
            supplied |= found
            missing |= names(text).needed - bound
    if not (places := [at for at, needed in needs.items() if needed & supplied]):
        return cells
    heading = "# From the edition of this notebook that was handed out."
    return _inserted(cells, places[0], "\n".join([heading, *kept]))


def _inserted(cells: tuple[Placed, ...], at: int, source: str) -> tuple[Placed, ...]:
    return (*cells[:at], Placed(Cell("code", source), None, "student", False), *cells[at:])
