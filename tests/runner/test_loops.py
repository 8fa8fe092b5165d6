import textwrap

import numpy as np
import pytest

from autograder.runner.calls import perform
from autograder.wire.messages import Call

HEAD = """
import functools, math
import numpy as np, pandas as pd
def given(x): return [own(v) for v in x]
def own(v): return v * v
def numbers(x):
    for v in x: yield v
@np.vectorize
def vectorised(v): return v
"""
DRIVE = "def often(f, x): return [f(x) for _ in range(5)]", "often"


def outcome(body, drive=None, **options):
    namespace = {"__name__": "__main__"}
    exec(HEAD + "def f(x):\n" + textwrap.indent(body, "    "), namespace)
    call = Call("f", (np.arange(4.0),), (), ("numpy", "pandas", "scipy"), {}, drive=drive)
    return perform(call._replace(**{"may_loop": ("given",), **options}), namespace, "/no/folder")


@pytest.mark.parametrize(
    "body",
    [
        "for v in x:\n    pass",
        "for v in x[:2]: pass",
        "i = 0\nwhile i < 3:\n    i += 1",
        "return [v for v in x]",
        "return {v: 0 for v in x}",
        "return sum(v for v in x)",
        "return (v for v in x)",
        "return list(numbers(x))",
        "return list(map(math.sqrt, x))",
        "return functools.reduce(lambda a, b: a + b, x)",
        "return np.vectorize(math.sqrt)(x)",
        "return vectorised(x)",
        "return np.apply_along_axis(np.sum, 1, x[:, None])",
        "return pd.Series(x).apply(own)",
        "return x[0] + f(x[1:]) if len(x) else 0",
        "try:\n    return [v for v in x]\nexcept Exception:\n    return x",
    ],
)
def test_a_loop_is_caught_however_it_is_written(body):
    kind, name = outcome(body)
    assert kind == "forbidden" and name.startswith("a Python loop, at your cell, line")
    assert outcome(body, DRIVE)[0] == "forbidden"
    assert outcome(body, may_loop=None)[0] == "returned"


@pytest.mark.parametrize(
    "body",
    [
        "return own(x) + own(x) + own(x)",
        "return given(x)",
        "def logged(g):\n    def wrapper(x): return g(x)\n    return wrapper\nreturn logged(logged(logged(own)))(x)",
        "if len(x) > 9:\n    for v in x: pass",
        "return f(x[None])[0] if x.ndim == 1 else x",
        "try:\n    x[9]\nexcept IndexError:\n    x = x + 1\nfinally:\n    x = x * 2\nreturn x",
        "with np.errstate(all='ignore'):\n    y = np.log(\n        x + 1\n    ) + np.log(\n        x\n    )\nreturn y",
        "return np.nanmedian(np.ones((700, 700)), axis=1)",
        "return pd.Series(x).map({0: 1}).pipe(lambda s: s.rank()).pipe(own)",
        "return np.piecewise(x, [x < 1], [lambda v: v, lambda v: -v])",
    ],
)
def test_whole_array_code_passes_even_if_a_drive_or_a_library_loops(body):
    assert outcome(body)[0] == outcome(body, DRIVE)[0] == "returned"


def test_a_banned_method_is_caught_but_its_class_may_still_use_it():
    options = {"bans": ("pandas.DataFrame.apply",), "may_loop": None}
    assert outcome("pd.DataFrame(x).apply(sum)", **options) == ("forbidden", options["bans"][0])
    assert outcome("pd.DataFrame(x).nunique()", **options)[0] == "returned"
