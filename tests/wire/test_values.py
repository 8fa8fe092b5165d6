import contextlib
import json
import sys
import time
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from hypothesis.extra import pandas as hpd
from scipy import sparse

from autograder.wire.messages import CellRun, parse_outcome
from autograder.wire.values import Opaque, WireError, decode, encode, round_trip
from tests.support.courses import shell
from tests.support.values import ARRAYS, MATRICES, SINGLES, TABLES
from tests.wire.fuzzing import TAGS

atoms = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text()
plain_values = st.recursive(
    atoms | st.integers(-(2**300), 2**300),
    lambda inner: (
        st.lists(inner)
        | st.lists(inner).map(tuple)
        | st.dictionaries(atoms, inner)
        | st.frozensets(atoms)
    ),
    max_leaves=20,
)
tags = st.sampled_from([*TAGS, "int", "opaque", "callable", "other"])
words = st.sampled_from(["<f8", "|b1", "O", "returned", "raised", "stdout", "AAAAAAAAAAA=", "0x1"])
hostile_json = st.recursive(
    atoms | words,
    lambda inner: st.lists(inner, max_size=5) | st.dictionaries(tags, inner, max_size=2),
    max_leaves=25,
)


@given(plain_values)
def test_plain_values_come_back_equal(value):
    assert decode(encode(value)) == value


@given(
    hnp.arrays(
        st.sampled_from(["f8", "f4", ">f8", "i1", "u8", "?", "c16"]),
        hnp.array_shapes(min_dims=0, min_side=0),
    )
)
def test_arrays_come_back_equal_and_writable(array):
    copy = decode(encode(array.T))
    np.testing.assert_array_equal(copy, array.T)
    assert (copy.shape, copy.dtype) == (array.T.shape, array.dtype.newbyteorder("<"))
    assert copy.flags.writeable


def assert_same_table(copy, table):
    same = pd.testing.assert_frame_equal if table.ndim == 2 else pd.testing.assert_series_equal
    same(copy, table, check_exact=True)


columns = st.sampled_from(["f4", "f8", "i2", "?", "M8[ns]", "m8[ns]"]).map(
    lambda dtype: {"dtype": dtype}
) | st.just({"elements": st.none() | st.text(max_size=3), "dtype": object})


@given(st.lists(columns, max_size=4), st.sampled_from(["plain", "nullable", "category"]), st.data())
def test_any_frame_comes_back_the_same(kinds, style, data):
    labels = hpd.range_indexes(max_size=4) | hpd.indexes(
        elements=st.text(max_size=2), unique=False, max_size=4
    )
    frame = data.draw(
        hpd.data_frames([hpd.column(**kind) for kind in kinds], index=labels)
        if kinds
        else st.just(pd.DataFrame())
    )
    with np.errstate(all="ignore"):
        styles = {"plain": frame.copy, "nullable": frame.convert_dtypes}
        frame = styles.get(style, lambda: frame.astype("category"))()
    assert_same_table(round_trip(frame), frame)


@pytest.mark.parametrize("number", range(len(TABLES)))
def test_each_kind_of_column_and_label_comes_back_the_same(number):
    assert_same_table(round_trip(TABLES[number]), TABLES[number])


@pytest.mark.parametrize("value", [*SINGLES, *ARRAYS, pd.NA, pd.NaT], ids=lambda v: repr(v)[:20])
def test_dates_and_the_like_keep_their_type(value):
    copy = round_trip(value)
    assert (type(copy), repr(copy)) == (type(value), repr(value)) or copy == value == {1, "a"}


@given(hnp.arrays("f4", (3, 4), elements=st.sampled_from([0, 0, 1.5])), st.sampled_from(MATRICES))
def test_a_sparse_matrix_keeps_its_format_and_dtype(dense, like):
    copy = round_trip(type(like)(dense))
    assert (type(copy), copy.dtype, copy.toarray().tolist()) == (type(like), "f4", dense.tolist())


@given(st.integers(0, 2**100), st.integers(0, 3))
def test_a_generator_goes_on_where_it_was(seed, draws):
    rng = np.random.default_rng(seed)
    rng.integers(9, size=draws, dtype="i4")
    copy = round_trip(rng)
    assert [*copy.integers(99, size=5, dtype="i4")] == [*rng.integers(99, size=5, dtype="i4")]


def test_only_who_may_fetch_bulk_can_be_sent_any():
    aside, table = [], pd.DataFrame({"x": np.arange(10**4), "name": ["some name"] * 10**4})
    data = encode(table, set_aside=lambda bulk: aside.append(bytes(bulk)) or len(aside) - 1)
    assert len(data) < 500
    assert_same_table(decode(data, fetch=aside.__getitem__), table)
    with pytest.raises(WireError):
        decode(data)


def test_what_holds_no_table_needs_neither_pandas_nor_scipy(tmp_path):
    script = (
        "import sys, numpy\nfrom autograder.judge import judging, storage\n"
        "from autograder.wire.values import round_trip\nround_trip([object(), numpy.ones(2), b''])\n"
        "print({'pandas', 'scipy', 'matplotlib'} & sys.modules.keys())"
    )
    assert shell(tmp_path, sys.executable, "-c", script).stdout == "set()\n"


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (np.matrix([[1, 2]]), [[1, 2]]),
        (np.array([2**70], dtype=object), [2**70]),
        (range(3), [0, 1, 2]),
        (np.float32(0.5), 0.5),
        (Fraction(1, 4), 0.25),
    ],
)
def test_other_containers_become_plain_data(value, expected):
    assert np.asarray(round_trip(value)).tolist() == expected


def test_an_object_crosses_as_its_name_alone():
    class Agreeable:
        def __eq__(self, other):
            return True

    assert round_trip([Agreeable()]) == [Opaque("Agreeable")]


def test_what_is_too_large_is_not_sent():
    endless = []
    endless.append(endless)
    for value in (endless, range(10**12), np.broadcast_to(0.0, (10**6, 10**6)), "x" * 2**25):
        with pytest.raises(WireError):
            encode(value)


@pytest.mark.parametrize(
    "data",
    [
        b"[" * 100_000,
        b"[" * 40 + b"]" * 40,
        b"1" * 100_000,
        b'{"array":["O",[1],"AAAAAAAAAAA="]}',
        b'{"array":["<f8",[1000000000000,0],""]}',
        b'{"array":["<f8",[-1],"AAAAAAAAAAA="]}',
        b'{"array":["<f8",[2],"AAAAAAAAAAA="]}',
        b'{"set":[[1]]}',
        b'{"callable":1}',
        b'{"array":["<U1",[1],"/////w=="]}',
        b'{"array":["<U1",[16000000,0],""]}',
        b'{"numbered":[0,1000000000000,1,null]}',
        b'{"datetime":["2020-01-01T00:00+00:00","../../../etc/passwd"]}',
        b'{"generator":[0,0,0,0]}',
        b'{"levels":[[{"numbered":[0,1000000,1,null]}],[{"array":["<i8",[0],""]}],[null]]}',
        encode(sparse.csr_array(([1.0], [7], [0, 1]), shape=(1, 2))),
        b"[%s]" % b",".join([encode(pd.DataFrame())] * 100_000),
        json.dumps({"set": [{"int": hex(n * (2**61 - 1))} for n in range(100_000)]}).encode(),
    ],
    ids=lambda data: data[:24].decode(),
)
def test_hostile_messages_are_refused_quickly(data):
    began = time.process_time()
    with pytest.raises(WireError):
        decode(data)
    assert time.process_time() - began < 2


@settings(max_examples=10 * settings().max_examples)
@given(hostile_json.map(lambda value: json.dumps(value).encode()) | st.binary())
def test_any_message_gives_a_value_or_a_wire_error(data):
    for parse in (CellRun.parse, parse_outcome):
        with contextlib.suppress(WireError):
            assert parse(decode(data)) is not None


def test_damaged_messages_break_neither_the_decoders_nor_the_judge():
    root, count = Path(__file__).parents[2], 100 * settings().max_examples
    built = int(shell(root, sys.executable, "-m", "tests.wire.fuzzing", count).stdout)
    assert count / 20 < built < count / 2
