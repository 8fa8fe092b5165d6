"""A value as a student reads it: as Python source if it is small, and summarised if not."""

from __future__ import annotations

import textwrap
from functools import partial
from typing import Any

import numpy as np

from ..wire.compounds import is_sparse
from ..wire.tables import is_table
from ..wire.values import Opaque

# Up to this many numbers, an array is written out so that it can be pasted into a cell.
_WRITTEN_OUT = 24
_ROWS, _COLUMNS, _CELL_WIDTH = 8, 6, 24


def show(value: Any, room: int = 2000) -> str:
    if isinstance(value, np.ndarray):
        return _show_array(value)
    if isinstance(value, (tuple, list, set, frozenset, dict)):
        return _show_collection(value, room)
    if isinstance(value, Opaque):
        return f"<{value.type_name} object>"
    if isinstance(value, partial):
        return f"<function {value.func.__name__}>"
    if callable(value):
        return f"<function {getattr(value, '__name__', '')}>"
    if isinstance(value, int) and value.bit_length() > 2000:
        return f"<an integer of {value.bit_length():,} bits>"
    if isinstance(value, float):
        return repr(float(f"{value:.10g}"))
    if isinstance(value, np.random.Generator):
        return "<a seeded np.random.Generator>"
    if is_sparse(value):
        return _show_sparse(value)
    try:
        if is_table(value):
            return _show_table(value)
        return repr(value[:200] if isinstance(value, (str, bytes)) else value)[:300]
    except Exception:
        # pandas holds dates, such as those past the year 9999, that it cannot print.
        return f"<{type(value).__name__}>"


def _show_collection(value: Any, room: int) -> str:
    shown: list[str] = []
    for item in value:
        if room <= 0 or len(shown) >= _WRITTEN_OUT:
            shown.append(f"... {len(value)} in all")
            break
        text = show(item, room)
        shown.append(f"{text}: {show(value[item], room)}" if isinstance(value, dict) else text)
        room -= len(shown[-1]) + 2
    if isinstance(value, tuple):
        return f"({', '.join(shown)}{',' * (len(shown) == 1)})"
    if isinstance(value, list):
        return f"[{', '.join(shown)}]"
    return f"{{{', '.join(sorted(shown))}}}"


def _show_array(array: np.ndarray[Any, Any]) -> str:
    is_usual = array.dtype.kind in "bU" or array.dtype in (np.int64, np.float64, np.complex128)
    is_time = array.dtype.kind in "mM"
    if array.ndim == 0 or 0 < array.size <= _WRITTEN_OUT:
        items = show((array.astype(str) if array.dtype.kind == "M" else array).tolist())
        return f"np.array({items})" if is_usual else f'np.array({items}, dtype="{array.dtype}")'
    first = array.flat[:3]
    start = ", ".join(
        f"{item:.4g}" if array.dtype.kind in "biufc" else show(item, 100)
        for item in (first.astype(str) if is_time else first).tolist()
    )
    return f"<{f'{array.dtype} ' * (not is_usual)}array of shape {array.shape}: {start}, ...>"


def _show_sparse(matrix: Any) -> str:
    if 0 < matrix.shape[0] * matrix.shape[1] <= _WRITTEN_OUT:
        return f"scipy.sparse.{type(matrix).__name__}({show(matrix.toarray())})"
    return f"<{type(matrix).__name__} of shape {matrix.shape}, with {matrix.nnz} entries>"


def _show_table(table: Any) -> str:
    def cell(value: object) -> str:
        text = f"{value:.6g}" if isinstance(value, float) else show(value, 100)
        if type(value).__module__.startswith(("pandas", "datetime")):
            text = str(value).removesuffix(" 00:00:00")
        text = " ".join(text.split())
        return text if len(text) <= _CELL_WIDTH else f"{text[: _CELL_WIDTH - 3]}..."

    frame = table.to_frame() if table.ndim == 1 else table
    corner = frame.iloc[:_ROWS, :_COLUMNS]
    heads = [""] * len(corner.columns) if table.ndim == 1 else map(cell, corner.columns.tolist())
    columns = [["", *map(cell, corner.index.tolist())]]
    columns += [
        [head, *map(cell, each.tolist())]
        for head, (_, each) in zip(heads, corner.items(), strict=True)
    ]
    padded = ([text.rjust(max(map(len, column))) for text in column] for column in columns)
    more = "  ..." * (frame.shape[1] > _COLUMNS)
    lines = ["  ".join(row) + more for row in zip(*padded, strict=True)][2 - table.ndim :]
    body = textwrap.indent("\n".join([*lines, *["..."] * (len(frame) > _ROWS)]), "  ")
    return f"<{type(table).__name__} of shape {table.shape}>\n{body}".rstrip()
