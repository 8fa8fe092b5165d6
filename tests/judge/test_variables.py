import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from autograder.judge.forms import form_of
from autograder.judge.judging import judge
from autograder.judge.plain import as_expected
from autograder.judge.rules import Rule, close_to, measure
from autograder.judge.suite import Case, FrozenExercise, Suite, Trial
from autograder.judge.variables import SuiteSession
from autograder.notebook.cells import Cell, Placed, Slot
from autograder.student.process import LocalKernel
from autograder.wire.messages import Preparation
from autograder.wire.values import round_trip

FRAME = pd.DataFrame({"a": [1.0, 2.0], "b": [3.0, 4.0]})
VALUES = [True, 1, 1.0, [1], "x", ["x", "y"], ("x", "y"), {"x", "y"}, {0: 1, 1: 2}, [1, 2], {1, 2}]
VALUES += [["x"], [["x"], ["y"]]]
VALUES += [np.array([1, 2]), np.array(["x", "y"]), pd.Series(["x", "y"]), pd.Index([1, 2])]
VALUES += [FRAME, FRAME.a, FRAME[["a"]], FRAME[["b", "a"]], FRAME.to_numpy(), pd.Timestamp("2020")]


def form_flaw(answer, expected, *told):
    rule = Rule("form", round_trip(form_of(as_expected(expected), told)))
    found = measure(rule, round_trip(answer), "", ()).flaw
    return found and f"{found.advice} {found.detail}"


@pytest.mark.parametrize("expected", VALUES, ids=lambda each: type(each).__name__)
def test_a_right_value_always_has_the_right_form(expected):
    right = [a for a in VALUES if not measure(close_to(), a, as_expected(expected), ()).flaw]
    assert right and not any(form_flaw(each, expected, "shape", "columns") for each in right)


@pytest.mark.parametrize(
    ("answer", "expected", "told", "words"),
    [
        ("7", 7, [], "expected a number"),
        ([1, 2, 3], np.ones(2), [], "expected shape (2,)"),
        ([True, False], ["x", "y"], [], "expected a list of strings"),
        (["x"], ["x", "y"], ["shape"], "has the length 1, and should have 2"),
        (FRAME.assign(c=1), FRAME, ["columns"], "It has 'c' in excess"),
        ([-1, 1], np.array([0, 1]), ["labels"], "must consist of 0 and 1"),
        (FRAME[:1], FRAME, ["shape"], "should have 2"),
        ({"plot": []}, {"plot": [{}]}, [], "a figure or axes"),
    ],
)
def test_a_wrong_form_is_told_but_only_as_far_as_the_author_allows(answer, expected, told, words):
    assert words in form_flaw(answer, expected, *told)
    assert not told or form_flaw(answer, expected) is None


@given(st.sets(st.sampled_from("ABCD")), st.sampled_from([list, set, "".join, ", ".join]))
def test_only_the_right_choices_pass_however_they_are_spelt(picked, spelt):
    rule = Rule("choice", {"choices": tuple("ABCD"), "several": True})
    for answer in (spelt(picked), spelt(letter.lower() for letter in picked)):
        assert (measure(rule, answer, frozenset("AC"), ()).flaw is None) == (picked == {"A", "C"})


def test_only_a_table_gets_a_second_look_and_only_after_the_students_own_cell(tmp_path):
    def variable(name, expected):
        case = Case("value", "", 1, (Trial((), (expected,), {}, True),))
        return FrozenExercise(name, (), 1, close_to(), 5, (), {}, (case,), (), {}, name, "", True)

    def cell(source, role=None, exercise=""):
        slot = role and Slot(Cell("code", source), role, source, exercise=exercise)
        return Placed(Cell("code", source), slot, None if exercise else "student", True)

    long = np.arange(30.0)
    suite = Suite((variable("own", long), variable("pick", "B"), variable("given", long)), ())
    cells = [cell("own, pick, given = [], 'A', []", "answer")]
    cells += [cell("", "check", each.name) for each in suite.exercises]
    cells += [cell("own, pick = [*range(30)], 'B'"), cell("given = own", "plain"), cell("given")]
    with SuiteSession(lambda: LocalKernel(tmp_path), 5, Preparation(), suite) as session:
        for number, placed in enumerate(cells, 1):
            session.run(placed, number)
        assert [verdict.score for verdict in judge(suite, session)] == [1, 0, 0]
