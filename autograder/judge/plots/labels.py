"""Judge the words on a plot: its titles, axis labels and legend entries."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

from ..flaws import Flaw


@dataclass(frozen=True)
class Wording:
    """What the reference and the answer say in one place. Any of the answer's texts may serve."""

    place: str
    wanted: str
    texts: tuple[str, ...]

    @property
    def text(self) -> str:
        return next(filter(None, self.texts), "")


def plain(text: str) -> str:
    """A text without what never matters: case, spacing and the dollars of mathtext."""
    return "".join(text.replace("$", "").casefold().split())


def likeness(text: str, other: str) -> float:
    """How many words two texts share, where "val" counts as "validation". Infinite if all."""
    if plain(text) == plain(other):
        return math.inf
    words, others = (set(re.findall(r"[^\W\d_]+|[\d.]*\d", t.casefold())) for t in (text, other))
    return sum(any(_is_same_word(word, each) for each in others) for word in words)


def _is_same_word(word: str, other: str) -> bool:
    short, long = sorted((word, other), key=len)
    return short == long or (len(short) >= 3 and short.isalpha() and long.startswith(short))


def label_flaws(wordings: list[Wording], what: str, is_exact: bool) -> Iterator[Flaw]:
    """The flaws among labels that could be mistaken for each other, such as a panel's two axes."""
    wordings = [each for each in dict.fromkeys(wordings) if each.wanted]
    for each in wordings:
        if not each.text:
            cure = " Name each series, and show the legend." * ("legend" in what)
            yield Flaw(f"{what.capitalize()} is missing.{cure}", f"There is none for {each.place}.")
    doubtful = [each for each in wordings if plain(each.wanted) not in map(plain, each.texts)]
    rivals = {(each.wanted, each.text): each for each in wordings}.values()
    for each in doubtful:
        detail = f"For {each.place} it reads {each.text!r}; expected {each.wanted!r}."
        if any(_is_swapped(each, other) for other in rivals):
            yield Flaw(f"{what.capitalize()} is in the wrong place. Are two swapped?", detail)
        elif is_exact:
            # A number in a label may come from a hidden input.
            quote = "" if re.search(r"\d", each.wanted) else f" It should read {each.wanted!r}."
            yield Flaw(f"{what.capitalize()} is not in the words asked for.{quote}", detail)


def _is_swapped(one: Wording, other: Wording) -> bool:
    if plain(one.text) == plain(other.wanted):
        return True
    # A shared word may be chance, so each must be more like the other's label than like its own.
    return all(
        likeness(a.text, b.wanted) > likeness(a.text, a.wanted)
        for a, b in ((one, other), (other, one))
    )
