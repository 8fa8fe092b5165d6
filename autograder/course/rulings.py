"""What the instructor has decided about tests that got no score, kept in the gradebook."""

from __future__ import annotations

from typing import Any

from sqlalchemy import delete, insert, inspect, select

from ..engine.causes import Ruling
from .gradebook import OUR_TABLES, RULINGS


def read_rulings(book: Any, assignment: str) -> dict[str, Ruling]:
    with book.engine.connect() as connection:
        if not inspect(connection).has_table(RULINGS.name):
            return {}
        rows = connection.execute(select(RULINGS).filter_by(assignment=assignment))
        return {row.cause: row.ruling for row in rows}


def write_ruling(book: Any, assignment: str, cause: str, ruling: Ruling | None) -> None:
    """None takes the ruling back."""
    with book.engine.begin() as connection:
        OUR_TABLES.create_all(connection)
        connection.execute(delete(RULINGS).filter_by(assignment=assignment, cause=cause))
        if ruling is not None:
            row = {"assignment": assignment, "cause": cause, "ruling": ruling}
            connection.execute(insert(RULINGS), row)
