"""Copy the author's functions, and all that they need, into a module that stands alone."""

from .bundle import Bundle

__all__ = ["Bundle"]
