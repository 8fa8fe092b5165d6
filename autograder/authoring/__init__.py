"""What an assignment's checks import. See docs/authoring.md."""

from ..judge.rules import at_least, at_most, close_to, exactly, minimises, same_plot, satisfies
from .drives.errors import raises
from .drives.plots import drawn
from .exercise import Exercise
from .seeds import secret_rng
from .value import Value

__all__ = [
    "Exercise",
    "Value",
    "at_least",
    "at_most",
    "close_to",
    "drawn",
    "exactly",
    "minimises",
    "raises",
    "same_plot",
    "satisfies",
    "secret_rng",
]
