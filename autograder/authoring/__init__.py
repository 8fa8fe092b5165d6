"""What an assignment's checks.py imports. See docs/authoring.md."""

from ..judge.rules import close_to, exactly, minimises, satisfies
from .exercise import Exercise

__all__ = ["Exercise", "close_to", "exactly", "minimises", "satisfies"]
