"""The tables that mlgrader adds to nbgrader's gradebook. Each is made when first written to."""

from __future__ import annotations

from sqlalchemy import (
    Boolean,
    Column,
    Connection,
    DateTime,
    Float,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    Text,
    inspect,
)

OUR_TABLES = MetaData()

# `details` is an `engine.records.Record`, as JSON.
RECORDS = Table(
    "mlgrader_record",
    OUR_TABLES,
    Column("assignment", String(128), primary_key=True),
    Column("student", String(128), primary_key=True),
    # Only format 1 uses this: whether the page in feedback/ was written.
    Column("published", Boolean, nullable=False),
    Column("details", Text, nullable=False),
)

# `content` is an `engine.records.Transcript`, as JSON compressed with zlib.
TRANSCRIPTS = Table(
    "mlgrader_transcript",
    OUR_TABLES,
    Column("assignment", String(128), primary_key=True),
    Column("student", String(128), primary_key=True),
    Column("content", LargeBinary(2**30), nullable=False),
)

CHANGES = Table(
    "mlgrader_change",
    OUR_TABLES,
    Column("id", Integer, primary_key=True),
    Column("time", DateTime, nullable=False),
    Column("assignment", String(128), nullable=False),
    Column("student", String(128), nullable=False),
    Column("item", String(300), nullable=False),
    Column("old", Float),
    Column("new", Float),
    Column("reason", Text, nullable=False),
)

# What `mlgrader accept` was told. See `engine.causes`.
RULINGS = Table(
    "mlgrader_ruling",
    OUR_TABLES,
    Column("assignment", String(128), nullable=False),
    Column("cause", Text, nullable=False),
    Column("ruling", String(16), nullable=False),
)

# Files that a committed change has yet to put in place. Paths are from the course's root.
MOVES = Table(
    "mlgrader_move",
    OUR_TABLES,
    Column("id", Integer, primary_key=True),
    Column("assignment", String(128), nullable=False),
    Column("staged", Text, nullable=False),
    Column("destination", Text, nullable=False),
)


def exists(connection: Connection, table: Table) -> bool:
    return inspect(connection).has_table(table.name)
