import contextlib
import json
import time
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

from autograder.wire.messages import CellRun, parse_outcome
from autograder.wire.values import Opaque, WireError, decode, encode, round_trip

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
tags = st.sampled_from(["tuple", "array", "dict", "set", "int", "opaque", "callable", "other"])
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
    assert copy.shape == array.T.shape
    assert copy.flags.writeable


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
