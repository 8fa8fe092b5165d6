"""From the notebooks and modules that an author writes to nbgrader's source notebooks."""

from .markers import BEGIN, END

__all__ = ["BEGIN", "END"]
