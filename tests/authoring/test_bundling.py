import importlib
import sys
from textwrap import dedent

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autograder.authoring.bundling import Bundle
from autograder.authoring.own_modules import OwnModules
from autograder.errors import Refusal

HELPER = """
    OFFSET = 7
    STEP = 3
    def shift(x): return x + OFFSET
    def stride(x): return x * STEP
    def unused(): return "a secret"
"""
MAIN = """
    import math, wave
    import os.path
    import xml.dom
    import xml.sax
    from math import gcd as common, lcm
    import bundled_helper as helper
    from bundled_helper import OFFSET, shift as moved
    from autograder.authoring import Exercise

    STEP = 1
    STEP = 5
    LOW, HIGH = -4, 2 * STEP
    e = Exercise(abs, points=1)

    class Box:
        def __init__(self, x): self.x = min(max(x, LOW), HIGH)

    def twice(function): return lambda x: 2 * function(x)
    def even(x): return x == 0 or odd(x - 1)
    def odd(x): return x != 0 and even(x - 1)

    @twice
    def doubled(x): return x

    @e.solution
    def declared(x: Exercise) -> Exercise: return x

    def constants(x, step=STEP): return [x * step + i for i in range(HIGH)]
    def classes(x): return Box(x).x
    def decorated(x): return doubled(x)
    def recursion(x): return even(abs(x))
    def imports(x): return math.copysign(common(x, 12), x), os.path.sep, xml.dom.Node.TEXT_NODE
    def helpers(x): return helper.shift(x) * moved(x) - OFFSET + helper.OFFSET
    def clash(x): return helper.stride(x) + STEP
    def grader(x): return Exercise
    anonymous = lambda x: x
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("assignment")


@pytest.fixture(scope="module")
def module(folder):
    (folder / "bundled_helper.py").write_text(dedent(HELPER))
    (folder / "bundled.py").write_text(dedent(MAIN))
    own = OwnModules(folder)
    with own.first():
        yield importlib.import_module("bundled")


def bundled(folder, *functions):
    bundle, namespace = Bundle(folder), {}
    names = [bundle.add(function) for function in functions]
    exec(bundle.source(), namespace)
    return [namespace[name] for name in names], bundle


NAMES = ["constants", "classes", "decorated", "declared", "recursion", "imports", "helpers"]


@given(names=st.lists(st.sampled_from(NAMES), min_size=1), x=st.integers(-20, 20))
def test_a_bundle_behaves_as_its_source_whatever_else_is_in_it(folder, module, names, x):
    functions = [getattr(module, name) for name in names]
    copies, _ = bundled(folder, *functions)
    assert [copy(x) for copy in copies] == [function(x) for function in functions]


def test_a_bundle_holds_only_what_is_needed(folder, module):
    _, bundle = bundled(folder, *(getattr(module, name) for name in NAMES))
    unwanted = ["a secret", "bundled_helper", "autograder", "Exercise", "wave", "lcm"]
    assert [word for word in unwanted if word in bundle.source()] == []
    assert "import xml.dom\nimport xml.sax" in bundle.source()


def test_a_bundle_lists_the_functions_that_it_gives_away_indirectly(folder, module):
    _, bundle = bundled(folder, module.helpers)
    assert set(filter(callable, bundle.functions)) == {module.helpers, module.moved}


def test_a_library_is_imported_but_the_reference_is_copied(tmp_path, module, monkeypatch):
    function = module.moved
    assert "from bundled_helper import shift" in bundled(tmp_path, function)[1].source()
    monkeypatch.setattr(sys.modules["bundled_helper"], "__name__", "reference.shifts")
    assert "def shift" in bundled(tmp_path, function)[1].source()


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("anonymous", "at the top level of a file"),
        ("clash", "two different things called STEP"),
        ("grader", "Exercise cannot be stored .* from autograder"),
    ],
)
def test_what_would_not_work_alone_is_refused(folder, module, name, reason):
    with pytest.raises(Refusal, match=reason):
        Bundle(folder).add(getattr(module, name))
