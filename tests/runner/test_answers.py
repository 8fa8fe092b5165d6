import pytest

from autograder.runner.answers import Answers

GIVEN = "import math\nRATE = 2"
ANSWER = "offset = 1\ndef mean(): return max(math.floor(4.5), 0) * RATE + offset"


def finished(*cells):
    namespace = {"__name__": "__main__"}
    answers = Answers(["mean"], namespace)
    for source in (GIVEN, ANSWER, *cells):
        exec(source, namespace)
        answers.glimpse()
        answers.note(is_given=source is GIVEN, imports_all="import *" in source)
    answers.restore()
    return namespace


@pytest.mark.parametrize(
    "scratch",
    [
        "mean = 3.5",
        "math = 10 * 0.5",
        "RATE = 100",
        "max = 7",
        "del mean, math, RATE, offset",
        "globals().clear()",
        "from statistics import *",
    ],
)
def test_a_scratch_cell_takes_nothing_from_an_answer(scratch):
    assert finished(scratch)["mean"]() == 9


@pytest.mark.parametrize(
    ("cells", "value"),
    [
        (["def mean(): return 0"], 0),
        (["offset = 2"], 10),
        (["max = 7", "def mean(): return max"], 7),
        (["RATE = 3\ndef mean(): return RATE"], 3),
    ],
)
def test_the_last_definition_counts(cells, value):
    assert finished(*cells)["mean"]() == value


def test_deleted_data_that_no_function_needs_stays_deleted():
    assert "large" not in finished("large = [0]", "del large")
