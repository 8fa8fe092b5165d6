import contextlib
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.notebook.reading import UnreadableNotebook, read_cells

keys = st.sampled_from(
    [
        "cells",
        "source",
        "cell_type",
        "metadata",
        "nbgrader",
        "grade_id",
        "id",
        "attachments",
        "image/png",
    ]
)
junk = st.recursive(
    st.none() | st.integers() | st.text(max_size=5) | st.just("code"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=5),
    max_leaves=15,
)


@settings(max_examples=10 * settings().max_examples)
@given(
    st.lists(junk, max_size=3).map(lambda cells: json.dumps({"cells": cells}).encode())
    | st.binary()
)
def test_any_file_gives_cells_or_a_reason(data):
    with contextlib.suppress(UnreadableNotebook):
        assert all(isinstance(cell.source, str) for cell in read_cells(data))


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b" \n", "is an empty file"),
        (b"<html>", "not valid JSON"),
        (b"[" * 10**6, "not valid JSON"),
        (b"[" + b"0," * 11 * 10**6, "more than 10,000,000 values"),
        (b'{"worksheets": []}', "no list of cells"),
        (b'{"cells": []}', "has nothing in it"),
        (b'{"cells": [{"source": 5}]}', "damaged at cell 1"),
        (json.dumps({"cells": [{"source": "x"}] * 2001}).encode(), "more than 2,000 cells"),
        (json.dumps({"cells": [{"source": "x" * 6 * 10**6}]}).encode(), "characters"),
    ],
    ids=lambda value: str(value[:16]),
)
def test_the_cause_is_named(data, reason):
    with pytest.raises(UnreadableNotebook, match=reason):
        read_cells(data)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_encodings_and_line_endings_read_alike(encoding):
    document = {"cells": [{"cell_type": "code", "source": ["é = 1\r\n", "y = 2"]}]}
    data = json.dumps(document, indent=1, ensure_ascii=False).replace("\n", "\r\n").encode(encoding)
    assert [cell.source for cell in read_cells(data)] == ["é = 1\ny = 2"]
