"""Tell which edition of a handout a submission came from, and pair its cells with today's."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher

from .cells import Cell, Slot, squeeze
from .matching import distinct_lines, identifying

Edition = tuple[Slot, ...]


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


def successors(before: Edition, after: Edition) -> dict[int, int]:
    """The index that each earlier slot has now. A slot that was removed has none."""
    found: dict[int, int] = {}

    def pair_by(key: Callable[[Slot], object]) -> None:
        free: dict[object, list[int]] = {}
        for new in sorted(set(range(len(after))) - set(found.values())):
            free.setdefault(key(after[new]) or None, []).append(new)
        for old, slot in enumerate(before):
            if old not in found and key(slot) and free.get(key(slot)):
                found[old] = free[key(slot)].pop(0)

    if _are_ids_lasting(before, after):
        pair_by(lambda slot: identifying(slot.released.id) and (slot.released.id, _sort(slot)))
    pair_by(lambda slot: slot.released.grade_id)
    # Every stub says much the same, so an answer is not known by its text.
    pair_by(lambda slot: None if slot.role == "answer" else squeeze(slot.released.source))
    for _, old, new in sorted(_rewrites(before, after, found)):
        if old not in found and new not in found.values():
            found[old] = new
    return found


def _are_ids_lasting(before: Edition, after: Edition) -> bool:
    """A cell's id outlasts a new name for it, unless some tool numbers the ids by position."""
    ids = {squeeze(slot.released.source): slot.released.id for slot in after}
    copies = Counter(squeeze(slot.released.source) for slot in (*before, *after))
    kept = ((squeeze(s.released.source), s.released.id) for s in before if s.role != "answer")
    return all(ids[text] == own for text, own in kept if text in ids and copies[text] == 2)


def _rewrites(
    before: Edition, after: Edition, found: dict[int, int]
) -> Iterator[tuple[float, int, int]]:
    """Cells of one sort that lie between the same neighbours, the most alike first."""
    for old in (index for index in range(len(before)) if index not in found):
        start = next((found[i] for i in range(old, -1, -1) if i in found), -1)
        later = (new for new in found.values() if new > start)
        for new in range(start + 1, min(later, default=len(after))):
            pair = before[old], after[new]
            if _sort(pair[0]) == _sort(pair[1]):
                was, now = (slot.released.source.split() for slot in pair)
                yield -SequenceMatcher(None, was, now).ratio(), old, new


def _sort(slot: Slot) -> tuple[str, bool, bool]:
    return slot.released.kind, slot.role == "answer", slot.role in ("test", "check")
