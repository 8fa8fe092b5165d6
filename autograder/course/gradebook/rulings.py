"""What the instructor has decided about tests that got no score."""

from __future__ import annotations

from sqlalchemy import Connection, delete, insert, select

from ...engine.causes import Ruling
from .tables import RULINGS, exists


def read_rulings(connection: Connection, assignment: str) -> dict[str, Ruling]:
    if not exists(connection, RULINGS):
        return {}
    rows = connection.execute(select(RULINGS).filter_by(assignment=assignment))
    return {row.cause: row.ruling for row in rows}


def write_ruling(
    connection: Connection, assignment: str, cause: str, ruling: Ruling | None
) -> None:
    """None takes the ruling back."""
    connection.execute(delete(RULINGS).filter_by(assignment=assignment, cause=cause))
    if ruling is not None:
        row = {"assignment": assignment, "cause": cause, "ruling": ruling}
        connection.execute(insert(RULINGS), row)
