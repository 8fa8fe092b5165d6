"""The names that a course's nbgrader_config.py uses. They are public, and must not move."""

from .stock.converters import Exporter, Grade, KeepStockKernelsOut
from .stock.exchange import ListExchange, ReleaseFeedback
from .stock.export import Export

__all__ = ["Export", "Exporter", "Grade", "KeepStockKernelsOut", "ListExchange", "ReleaseFeedback"]
