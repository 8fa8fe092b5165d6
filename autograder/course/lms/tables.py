"""CSV files as an LMS or a spreadsheet saves them."""

from __future__ import annotations

import codecs
import csv
import io
import re
from dataclasses import dataclass
from pathlib import Path

from ...errors import Refusal

MAX_BYTES = 100 * 2**20
_SEPARATORS = ",;\t|"
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?")


@dataclass
class Table:
    rows: list[list[str]]
    separator: str = ","
    # Excel reads UTF-8 correctly only if the file starts with a byte order mark.
    has_bom: bool = True

    def encode(self) -> bytes:
        text = io.StringIO()
        csv.writer(text, delimiter=self.separator).writerows(self.rows)
        return text.getvalue().encode("utf-8-sig" if self.has_bom else "utf-8", "surrogateescape")


def read_table(path: Path) -> Table:
    """Read a CSV file, dropping empty rows. Bytes that are not UTF-8 are carried through."""
    if path.stat().st_size > MAX_BYTES:
        raise Refusal(f"{path} is larger than {MAX_BYTES // 2**20} MB.")
    data = path.read_bytes()
    if b"\0" in data:
        raise Refusal(f"{path} is a workbook or UTF-16 text. Save it as CSV UTF-8.")
    text = data.decode("utf-8-sig", "surrogateescape")
    csv.field_size_limit(MAX_BYTES)

    def split(separator: str) -> list[list[str]]:
        rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
        return [row for row in rows if any(map(str.strip, row))]

    def widest_header(separator: str) -> int:
        # Headers hold no decimal commas and no names, so they show the separator best.
        return max((sum(map(_is_word, row)) for row in tables[separator][:8]), default=0)

    tables = {separator: split(separator) for separator in _SEPARATORS}
    separator = max(_SEPARATORS, key=widest_header)
    width = max(map(len, tables[separator]), default=0)
    rows = [row + [""] * (width - len(row)) for row in tables[separator]]
    return Table(rows, separator, data.startswith(codecs.BOM_UTF8))


def _is_word(cell: str) -> bool:
    return any(map(str.isalpha, cell)) and not set(cell) & set(";\t|")


def read_number(cell: str) -> float | None:
    text = cell.strip()
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


def read_id(cell: str) -> str:
    """An id without what a spreadsheet adds to one that looks like a number."""
    text = cell.strip().casefold().removeprefix("=").strip("\"'")
    is_grouped = re.fullmatch(r"\d{1,3}([,. \u00a0\u202f']\d{3})+", text)
    return re.sub(r"\D", "", text) if is_grouped else re.sub(r"^(\d+)[.,]0+$", r"\1", text)


def as_text(cell: str) -> str:
    """Put a quote before a cell that starts like a formula, which a spreadsheet would run."""
    is_formula = cell.lstrip()[:1] in tuple("=+-@") and cell.strip() != "-"
    return f"'{cell}" if is_formula and read_number(cell) is None else cell
