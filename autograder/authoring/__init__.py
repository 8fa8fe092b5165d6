"""What an assignment's checks.py imports. See docs/authoring.md."""

from ..judge.rules import close_to, exactly, minimises, satisfies
from .exercise import Exercise
from .seeds import secret_rng
from .value import Value

__all__ = ["Exercise", "Value", "close_to", "exactly", "minimises", "satisfies", "secret_rng"]
