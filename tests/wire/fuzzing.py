"""python -m tests.wire.fuzzing COUNT [SEED]: decode damaged messages, and judge what comes out.

It runs under a cap on memory, and fails on any error but a `WireError`, and on a slow message.
"""

import base64
import copy
import json
import random
import resource
import sys
import time
import warnings

import numpy as np
import psutil

from autograder.judge.answers import arrays
from autograder.judge.plain import as_expected
from autograder.judge.rules import Rule, close_to, exactly, measure
from autograder.judge.showing import show
from autograder.wire import compounds, tables
from autograder.wire.values import WireError, decode, encode
from tests.support.values import ARRAYS, MATRICES, SINGLES, TABLES

VALUES = [*TABLES, *MATRICES, *SINGLES, *ARRAYS, np.random.default_rng(0), {"a": [1.5, (2,)]}]
TAGS = [*compounds.BUILDERS, *tables.BUILDERS, "array", "objects", "set", "dict", "tuple", "bulk"]
LEAVES = [None, True, -1, 0, 1, 3, 10**6, 2**31 - 1, 2**61, -(2**63) + 1, 1e308, float("nan"), ""]
LEAVES += ["<i8", "|b1", "<U999999", "<M8[Y]", "<m8[ns]", "<f2", "O", "|V8", "csr_array", "BME"]
LEAVES += ["../../etc/passwd", "dateutil/UTC", "9999999999D", "Y", {"callable": 1}, {"bulk": 0}]
LEAVES += [{"numbered": [0, 10**7, 1, None]}, {"array": ["<U1", [900_000, 0], ""]}, [], {}]
RULES = [close_to(), exactly(ordered=True), close_to(index=False)]
CHOICE = Rule("choice", {"choices": ("a", 1), "several": True})
ROOM_MB, SLOW_SECONDS = 1000, 5


def places(node):
    children = node.items() if isinstance(node, dict) else enumerate(node)
    for key, child in list(children):
        yield node, key
        if isinstance(child, (dict, list)):
            yield from places(child)


def damage(tree, others, rng):
    parent, key = rng.choice(list(places(tree)))
    old, way = parent[key], rng.random()
    if way < 0.4 and isinstance(old, str) and len(old) % 4 == 0 and len(old) > 4:
        data = bytearray(base64.b64decode(old + "====") or b"\0")
        data[rng.randrange(len(data))] = rng.choice([0, 1, 0x7F, 0x80, 0xFF])
        parent[key] = base64.b64encode(data).decode()
    elif way < 0.1 and isinstance(parent, dict):
        parent[rng.choice(TAGS)] = parent.pop(key)
    elif way < 0.7:
        parent[key] = copy.deepcopy(rng.choice(LEAVES))
    else:
        donor, at = rng.choice(list(places(rng.choice(others))))
        parent[key] = copy.deepcopy(donor[at])


def judge(value, original, rng):
    show(value)
    list(arrays(value))
    measure(CHOICE, value, "a", ())
    for form in ("a number", "a string", "a list"):
        measure(Rule("form", {"form": form, "shape": ()}), value, "", ())
    for expected in (original, rng.choice(VALUES), np.ones(3), 3, [1.0, 2.0, 3.0]):
        if not isinstance(expected, np.random.Generator):
            measure(rng.choice(RULES), value, as_expected(expected), ())


def main(count, seed=0):
    warnings.simplefilter("ignore")
    rng, built = random.Random(seed), 0
    trees = [[json.loads(encode(value))] for value in VALUES]
    cap = psutil.Process().memory_info().vms + ROOM_MB * 2**20
    resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
    for _ in range(count):
        at = rng.randrange(len(trees))
        tree, began = copy.deepcopy(trees[at]), time.process_time()
        try:
            for _ in range(rng.choice([1, 1, 2, 4])):
                damage(tree, trees, rng)
        except ValueError:
            continue
        message = json.dumps(tree[0]).encode()
        try:
            try:
                value = decode(message, lambda token: sys.exit)
            except WireError as error:
                assert not isinstance(error.__cause__, MemoryError)
            else:
                built += 1
                judge(value, VALUES[at], rng)
            assert time.process_time() - began < SLOW_SECONDS
        except BaseException:
            print(message.decode()[:3000])
            raise
    print(built)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
