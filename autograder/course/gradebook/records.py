"""Store and fetch each submission's record and transcript."""

from __future__ import annotations

import json
import zlib
from collections.abc import Collection, Mapping
from typing import TypeVar

import msgspec
from sqlalchemy import Connection, Table, delete, insert, select

from ...engine.records import FORMAT, Record, Transcript
from ...errors import Refusal
from .format_1 import OldRecord
from .tables import RECORDS, TRANSCRIPTS, exists

Stored = TypeVar("Stored")


def recorded_students(connection: Connection, assignment: str) -> set[str]:
    if not exists(connection, RECORDS):
        return set()
    return set(connection.scalars(select(RECORDS.c.student).filter_by(assignment=assignment)))


def read_records(
    connection: Connection, assignment: str, students: Collection[str]
) -> dict[str, Record | OldRecord]:
    if not exists(connection, RECORDS):
        return {}
    records: dict[str, Record | OldRecord] = {}
    query = select(RECORDS).filter_by(assignment=assignment).where(RECORDS.c.student.in_(students))
    for row in connection.execute(query):
        details = json.loads(row.details)
        if details["format"] > FORMAT:
            raise Refusal("This gradebook was written by a newer mlgrader. Upgrade to use it.")
        if details["format"] == 1:
            records[row.student] = _typed({**details, "published": row.published}, OldRecord)
        else:
            records[row.student] = _typed(details, Record)
    return records


def write_records(connection: Connection, assignment: str, records: Mapping[str, Record]) -> None:
    values = {s: {"published": True, "details": _as_json(each)} for s, each in records.items()}
    _replace(connection, RECORDS, assignment, values)


def read_transcript(connection: Connection, assignment: str, student: str) -> Transcript:
    query = select(TRANSCRIPTS.c.content).filter_by(assignment=assignment, student=student)
    return _typed(json.loads(zlib.decompress(connection.execute(query).scalar_one())), Transcript)


def packed(transcript: Transcript) -> bytes:
    """Apart from `write_transcripts`, so that no transaction waits for the compression."""
    return zlib.compress(_as_json(transcript).encode(), 1)


def write_transcripts(
    connection: Connection, assignment: str, content: Mapping[str, bytes]
) -> None:
    _replace(connection, TRANSCRIPTS, assignment, {s: {"content": c} for s, c in content.items()})


def forget(connection: Connection, assignment: str, students: Collection[str]) -> None:
    for table in (RECORDS, TRANSCRIPTS) if students else ():
        _delete(connection, table, assignment, students)


def _as_json(value: object) -> str:
    # msgspec's own JSON has no NaN and no lone surrogates, and students' runs can give both.
    return json.dumps(msgspec.to_builtins(value), check_circular=False, separators=(",", ":"))


def _typed(document: object, kind: type[Stored]) -> Stored:
    try:
        return msgspec.convert(document, kind)
    except msgspec.ValidationError as error:
        raise Refusal(f"A stored result in the gradebook is damaged: {error}.") from None


def _delete(
    connection: Connection, table: Table, assignment: str, students: Collection[str]
) -> None:
    query = delete(table).filter_by(assignment=assignment)
    connection.execute(query.where(table.c.student.in_(list(students))))


def _replace(
    connection: Connection,
    table: Table,
    assignment: str,
    values: Mapping[str, Mapping[str, object]],
) -> None:
    if values:
        _delete(connection, table, assignment, values)
        rows = [{"assignment": assignment, "student": s, **each} for s, each in values.items()]
        connection.execute(insert(table), rows)
