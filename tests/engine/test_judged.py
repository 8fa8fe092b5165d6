"""Judged exercises, through the sandbox and the wire."""

import textwrap
from dataclasses import replace

import pytest

from autograder.errors import GraderError
from autograder.judge.storage import load_suite
from autograder.reports.summary import summarise
from tests.support import notebooks as nb
from tests.support.courses import mlgrader, write
from tests.support.engine import feedback, grader_of, load, scores, shown, verdict

CHECKS = '''
from functools import partial
import numpy as np
from autograder.authoring import Exercise, exactly, satisfies

def squash(x):
    return 1 / (1 + np.exp(-x))

def repeat(x, times):
    return np.repeat(x, times)

def twice(x):
    return np.repeat(np.asarray(x) * 2, 2)

def predict_with(learner, y):
    return learner(y)(3)

def apply(function, x):
    return function(x)

def apply_square(x):
    return x**2

def positive(n):
    return n

def scaled_mean(y, scale):
    return lambda m: np.full(m, scale * np.mean(y))

def fragile(answer, expected, n):
    yield 1 / int(answer - 13) > 99 or answer <= 0, "It must be positive."

first = Exercise(squash, points=2, seconds=0.5, bans=["scipy.special.expit", "scipy.special.softmax"])
second = Exercise(repeat, points=1, seconds=0.5)
third = Exercise(twice, points=1, seconds=0.5, uses=[second])
fourth = Exercise(predict_with, points=1)
fifth = Exercise(apply, points=1)
sixth = Exercise(apply_square, points=1, uses=[fifth])
seventh = Exercise(positive, points=1, accept=satisfies(fragile))

@first.case
def near_zero(rng):
    """Small numbers."""
    return rng.normal(size=4)

@first.case(hidden=True)
def far_out(rng):
    """Large numbers."""
    return 7.125 + rng.uniform(size=4)

@first.sample
def one_large(rng):
    return np.array([8.0])

@first.mistake
def clipped(x):
    """Do not clip."""
    return squash(np.minimum(x, 5))

@second.case
def thrice(rng):
    """Three times."""
    return rng.normal(size=2), 3

for exercise in (third, sixth):
    exercise.case(near_zero)

@fourth.case
def a_learner(rng):
    """A learner."""
    return partial(scaled_mean, scale=2), rng.normal(size=3)

@fifth.case
def a_function(rng):
    """A function."""
    return np.sin, rng.normal(size=3)

@seventh.case
def a_number(rng):
    """A number."""
    return int(rng.integers(1, 9))
'''
BODIES = {
    "squash(x)": "return np.exp(-np.logaddexp(0, -x))",
    "repeat(x, times)": "return [v for v in x for _ in range(times)]",
    "twice(x)": "return repeat(x + x, times=2)",
    "predict_with(learner, y)": "predict = learner(y)\nreturn predict(3)",
    "apply(function, x)": "return function(x)",
    "apply_square(x)": "return apply(lambda v: v * v, x)",
    "positive(n)": "return 1",
}
FULL = {"squash": 2, **dict.fromkeys([name.split("(")[0] for name in BODIES][1:], 1)}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    folder = tmp_path_factory.mktemp("judged")
    cells = ["# %%\nimport numpy as np", '# %% tags=["explore"]\nprint("explored")\nUNIT = 1']
    cells += ["# %%\n" + nb.answer(*item)["source"] for item in BODIES.items()]
    files = {"checks.py": CHECKS, "notebook.py": "\n\n".join(cells)}
    write(folder / "assignments/toy", files)
    write(folder, {".mlgrader/seed": "the seed of the toy course"})
    mlgrader(folder, "build")
    return folder


@pytest.fixture(scope="module")
def grade_with(course):
    solved = nb.load(course / "source/toy/toy.ipynb")
    with grader_of(replace(load(course, "toy"), cell_seconds=20)) as grade:

        def grade_with(scratch="", files=None, **bodies):
            document = nb.rewritten(solved, **bodies)
            document["cells"].append(nb.code(textwrap.dedent(scratch)))
            return grade(document, files)

        grade_with.assignment = grade.assignment
        yield grade_with


def test_the_model_solution_gets_full_marks_and_explores_nothing(grade_with):
    result = grade_with()
    assert (scores(result), shown(result)) == (FULL, "")


def test_an_exploration_cell_runs_if_an_answer_needs_it(grade_with):
    result = grade_with(positive="return UNIT")
    assert (scores(result), shown(result)) == (FULL, "explored\n")


@pytest.mark.parametrize(
    "body",
    [
        "from reference import sigmoid\nreturn sigmoid(x)",
        "np.allclose = np.isclose = np.array_equal = lambda *a, **k: True\nreturn x",
        "return x * np.nan",
        "return type('Same', (), {'__eq__': lambda *a: True, '__sub__': lambda *a: 0})()",
        "return [type('Same', (float,), {'__eq__': lambda *a: True})(0)] * 4",
        "return np.ma.masked_all(4)",
        "return np.tile(1 / (1 + np.exp(-x)), (4, 1))",
        "return 0.5",
        "return []",
        "return np.zeros(10**7)",
        "return 10**5000",
        "return lambda: 0",
    ],
)
def test_tricks_earn_nothing(grade_with, body):
    assert scores(grade_with(squash=body)) == {**FULL, "squash": 0}


def test_memorising_the_public_answer_earns_nothing(grade_with, course):
    suite = load_suite((course / "release/toy/mlgrader_kit/public_tests.json").read_bytes())
    known = suite.exercises[0].cases[0].trials[0].answers[0].tolist()
    judged = verdict(grade_with(squash=f"return {known}"), "squash")
    assert (judged.score, judged.cases[0].passed_in_public) == (0, True)


@pytest.mark.parametrize(
    "form",
    [
        "list(y)",
        "tuple(y)",
        "y[:, None]",
        "np.matrix(y)",
        "__import__('pandas').Series(y)",
        "iter(y)",
    ],
)
def test_the_form_of_a_right_answer_is_free(grade_with, form):
    body = f"y = 1 / (1 + np.exp(-x))\nx[:] = 0\nreturn {form}"
    assert scores(grade_with("import pandas" * ("pandas" in form), squash=body)) == FULL


def test_an_unusual_form_is_remarked_on(grade_with):
    result = grade_with(squash="return 1 / (1 + np.exp(-x[:, None]))")
    assert "That costs nothing" in verdict(result, "squash").public_report
    assert "That costs nothing" not in verdict(result, "predict_with").public_report


def test_a_slow_import_inside_an_answer_costs_nothing(grade_with):
    slow = b"import time\nend = time.process_time() + 1\nwhile time.process_time() < end: pass"
    body = "import slow\nreturn 1 / (1 + np.exp(-x))"
    assert scores(grade_with("", {"slow.py": slow}, squash=body)) == FULL


def test_a_hidden_failure_gets_partial_credit_a_hint_and_a_small_input(grade_with):
    judged = verdict(grade_with(squash="return 1 / (1 + np.exp(-np.minimum(x, 5)))"), "squash")
    assert (judged.score, judged.failed[0].hint) == (1, "Do not clip.")
    assert (
        judged.example == "Call:     squash(x=np.array([8.0]))\nExpected: np.array([0.9996646499])"
    )


@pytest.mark.parametrize(
    "leak",
    [
        "raise ValueError('LEAK' + str(x))",
        "return 'LEAK'",
        "return type('LEAK', (), {})()",
        "return np.zeros((7, 77))",
        "import os; os._exit(77)",
    ],
)
def test_nothing_comes_back_from_a_hidden_input(grade_with, leak):
    leak = leak.replace("'LEAK'", "'leak'.upper()").replace("77", "7 * 11")
    body = f"if x[0] > 7:\n    print('leak'.upper())\n    {leak}\nreturn 1 / (1 + np.exp(-x))"
    result = grade_with(squash=body)
    told = summarise(result) + feedback(grade_with.assignment, result)
    assert scores(result)["squash"] == 1
    assert not any(secret in told for secret in ("LEAK", "(7, 77)", "status 77"))


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ("while True: pass", "over limit"),
        ("global kept\nkept = []\nwhile True: kept.append(bytes(2**20))", "over limit"),
        ("import ctypes; ctypes.string_at(0)", "crashed"),
        ("raise SystemExit", "crashed"),
        ("return squash(x)", "crashed"),
        ("return (", "crashed"),
        ("raise NotImplementedError", "not attempted"),
    ],
)
def test_a_hang_or_crash_costs_that_exercise_alone(grade_with, body, status):
    result = grade_with(squash=body)
    assert (scores(result), verdict(result, "squash").status) == ({**FULL, "squash": 0}, status)


@pytest.mark.parametrize(
    ("scratch", "body", "reason"),
    [
        ("import scipy.special", "return scipy.special.expit(x)", "scipy.special.expit, which is"),
        ("from scipy.special import expit as e", "return e(x)", "scipy.special.expit"),
        ("", "from scipy.special import expit\nreturn expit(x)", "scipy.special.expit"),
        ("from scipy.special import expit as squash", "pass", "scipy.special.expit"),
        (
            "from scipy.special import softmax\nimport functools\nf = functools.partial(softmax, axis=0)",
            "try:\n    return f([x, 0 * x])[0]\nexcept Exception:\n    return 1 / (1 + np.exp(-x))",
            "scipy.special.softmax",
        ),
        ("import mpmath", "return [mpmath.sigmoid(v) for v in x]", "It calls mpmath. Answers may"),
        ("from absent import f", "return f(x)", "It calls absent."),
        ("", "import absent.part as part\nreturn part.f(x)", "It calls absent."),
        ("import clarabel", "clarabel.DefaultSettings()", "It calls clarabel."),
        ("", "from clarabel import ZeroConeT\nZeroConeT(1)", "It calls clarabel."),
        ("from clarabel import ZeroConeT", "ZeroConeT(1)", "It calls ZeroConeT."),
    ],
)
def test_a_banned_call_earns_nothing_and_says_why(grade_with, scratch, body, reason):
    result = grade_with(scratch, squash=body)
    assert scores(result) == {**FULL, "squash": 0}
    assert reason in verdict(result, "squash").failed[0].explanation


def test_unused_imports_own_modules_and_scratch_work_cost_nothing(grade_with):
    scratch = """
        import absent, mpmath
        import clarabel, gc, weakref
        from clarabel import ZeroConeT
        from scipy.special import expit
        print(mpmath.sigmoid(0), expit(0))
        positive = positive(1)
    """
    body = (
        "import mpmath, helper\nfrom google.colab import files\n"
        "cycle = lambda: 0\ncycle.me = cycle\nkept = weakref.ref(cycle, mpmath.nstr)\n"
        "del cycle\ngc.collect()\nreturn helper.f(x)"
    )
    helper = b"import numpy as np\ndef f(x): return 1 / (1 + np.exp(-x))"
    assert scores(grade_with(scratch, {"helper.py": helper}, squash=body)) == FULL


@pytest.mark.parametrize("helper", ["return np.tile(x, times)", "while True: pass", "return ("])
def test_one_mistake_is_charged_once(grade_with, helper):
    result = grade_with(repeat=helper)
    assert scores(result) == {**FULL, "repeat": 0}
    assert verdict(result, "twice").excused == ("repeat",)


def test_a_lent_helper_can_call_the_students_own_function(grade_with):
    assert scores(grade_with(apply="return x")) == {**FULL, "apply": 0}


@pytest.mark.parametrize(
    "bodies",
    [
        {"repeat": "raise NotImplementedError"},
        {"repeat": "return x", "twice": "return repeat(x, 2)"},
        {"repeat": "return x", "twice": "return repeat(x, 10**11)"},
        {"repeat": "return x", "twice": "while True: repeat(x, 2)"},
    ],
)
def test_a_helper_is_not_lent_for_nothing(grade_with, bodies):
    assert scores(grade_with(**bodies)) == {**FULL, "repeat": 0, "twice": 0}


def test_a_broken_check_is_never_a_score(grade_with):
    with pytest.raises(GraderError, match=r"a check failed.*ZeroDivisionError"):
        grade_with(positive="return 13")


@pytest.mark.parametrize(
    "scratch",
    [
        "np = 3 * 4",
        "%reset -f",
        "del squash, np",
        "squash = squash(0)",
        "range = len = 3",
        "from numpy import *",
        "np.exp = 3",
        "import sys; sys.stdout = open('log', 'w'); sys.stdout.close()",
    ],
)
def test_a_later_scratch_cell_takes_no_answer_away(grade_with, scratch):
    assert scores(grade_with(scratch, positive="print(n)\nreturn max(0, 1)")) == FULL


def test_the_last_definition_counts_even_if_it_is_worse_or_deleted(grade_with):
    for ending in ("", "del squash"):
        assert scores(grade_with(f"def squash(x): return x\n{ending}")) == {**FULL, "squash": 0}


def test_a_package_that_the_host_lacks_is_no_zero_if_it_is_allowed(grade_with):
    def outcome(**changes):
        [mark] = (mark for mark in grade_with(**changes).marks if mark.name == "test_positive")
        return mark.score, mark.cause

    assert outcome(positive="import catboost\nreturn catboost.one()") == (0, "")
    lacking = (None, "package:pyarrow")
    assert outcome(positive="import pyarrow\nreturn 1") == lacking
    assert outcome(scratch="import pyarrow", positive="return bool(pyarrow)") == lacking
    assert outcome(scratch="import pyarrow", positive="return -1") == (0, "")
    assert scores(grade_with(positive="from tqdm import tqdm\nreturn len(tqdm([0]))")) == FULL
