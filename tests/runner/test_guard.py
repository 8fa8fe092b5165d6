import pytest

YES = "class Yes:\n    def __eq__(self, other): return True\n"


@pytest.mark.parametrize(
    "patch",
    [
        "spoil()",
        "np.testing.assert_equal.__code__ = (lambda *args, **options: None).__code__",
        "get_ipython().events.register('pre_run_cell', spoil)",
    ],
)
def test_a_replaced_library_function_is_put_back_before_a_test(notebook, patch):
    notebook.shows("import numpy as np, numpy.testing")
    notebook.shows(f"def spoil(*args): np.testing.assert_equal = lambda *args: None\n{patch}")
    run = notebook.run("np.testing.assert_equal(1, 2)", "test")
    notebook.shows("get_ipython().events.callbacks['pre_run_cell'].clear()")
    assert [failure.kind for failure in run.failures] == ["AssertionError"]
    assert {name.split(".")[-1] for name in run.patched} == {"assert_equal"}


def test_a_replacement_during_a_test_is_reported_and_undone(notebook):
    notebook.shows("import math\ndef answer(): math.isclose = lambda *args: True")
    assert notebook.run("answer()", "test").tampered == ("math.isclose",)
    assert notebook.shows("math.isclose(1, 2)") == "False"


def test_the_instructors_own_replacements_stay(notebook):
    notebook.shows("import math\nmath.erf = lambda x: 'given'", "given")
    notebook.shows("math.erfc = math.gamma = lambda x: 'asked for'", patches=("math.erfc",))
    shown = notebook.shows("math.erf(0), math.erfc(0), math.gamma(1)", "test")
    assert shown == "('given', 'asked for', 1.0)"


def test_pinned_names_mean_the_same_in_a_test_whatever_the_student_binds(notebook):
    notebook.prepare(pins=(("floor", "math.floor"), ("verify", "")))
    notebook.shows("def verify(x): return 'given'", "given")
    notebook.shows("def verify(x): return 'own'\nfloor = verify")
    assert notebook.shows("floor(1.5), verify(0)", "test") == "(1, 'given')"
    assert notebook.shows("floor(1.5), verify(0)") == "('own', 'own')"


@pytest.mark.parametrize(
    ("answer", "test"),
    [
        ("Yes()", "assert answer == 1"),
        ("Yes()", "assert 1 == answer"),
        ("[{'a': (Yes(),)}]", "assert answer == [{'a': (1,)}]"),
        ("Yes()", "import unittest\nunittest.TestCase().assertEqual(answer, 1)"),
        ("ANY", "assert answer == 1"),
        ("lambda: [1, ANY]", "assert answer() == [1, 2] != [0, ANY]"),
        ("ANY", "assert answer == [1, ANY]"),
    ],
)
def test_what_equals_everything_fails_a_test(notebook, answer, test):
    notebook.shows(f"from unittest.mock import ANY\n{YES}answer = {answer}")
    [failure] = notebook.run(test, "test").failures
    assert failure.message == "this value claims to equal everything"


@pytest.mark.parametrize(
    "test",
    [
        "assert [1, 2] == [1, ANY]",
        "expected = [1, ANY]\nassert [1, 2] == expected",
        YES + "assert 1 == Yes()",
        "assert Strict() == Strict()",
    ],
)
def test_the_tests_own_wildcards_and_a_careless_equality_pass(notebook, test):
    notebook.shows(
        "from unittest.mock import ANY\n"
        "class Strict:\n    x = 1\n    def __eq__(self, other): return self.x == other.x"
    )
    assert notebook.errors(test, "test") == []


def test_a_students_transformer_does_not_rewrite_a_test(notebook):
    notebook.shows(
        "import ast\n"
        "class Drop(ast.NodeTransformer):\n    def visit_Assert(self, node): return ast.Pass()\n"
        "get_ipython().ast_transformers.append(Drop())"
    )
    errors = [notebook.errors("assert False", role) for role in ("student", "test")]
    notebook.shows("get_ipython().ast_transformers.clear()")
    assert errors == [[], ["AssertionError"]]
