"""Code that hangs, crashes or plays tricks on assert cells."""

import sys
from dataclasses import replace

import pytest

from autograder.engine.oracle import read_by_oracle, run_solution
from autograder.errors import Refusal
from tests.support import notebooks as nb
from tests.support.courses import HOMEWORK, RIGHT, generate
from tests.support.engine import feedback, grader_of, load, scores, shown

FULL = {"mean": 2, "squares": 3}
FATAL = {
    "while True: pass": "CPU time",
    "while True:\n    try:\n        while True: pass\n    except BaseException: pass": "CPU time",
    "while True: print('spam' * 100)": "CPU time",
    "import time; time.sleep(99)": "slept",
    "hoard = []\nwhile True: hoard.append(bytes(2**20))": "ran out of memory",
    "import subprocess\nwhile True: subprocess.Popen(['sleep', '9'])": "BlockingIOError",
    "import ctypes; ctypes.string_at(0)": "Segmentation fault",
    "import os; os._exit(0)": "exit status 0",
    "import os; os.closerange(3, 200)": "link|exit status",
    "import os\nfor d in range(3, 20):\n    try: os.write(d, b'\\1\\0\\0\\0?')\n    except OSError: pass\nwhile True: pass": "link",
}


def with_scratch(document, source, position=3):
    document["cells"].insert(position, nb.code(source))
    return document


@pytest.mark.parametrize("body", FATAL)
def test_a_fatal_answer_fails_only_its_own_test(grade, blank, body):
    result = grade(nb.answered(blank, **{**RIGHT, "mean": body}))
    assert scores(result) == {"mean": 0, "squares": 3}
    assert any(cause in shown(result) for cause in FATAL[body].split("|"))


@pytest.mark.parametrize("statement", ["while True: pass", "import os; os.abort()", "1 / 0"])
def test_a_fatal_statement_spares_the_answers_around_it(grade, right, statement):
    cell = nb.find(right, "mean")
    cell["source"] = f"ONE = np.ones(1)[0]\n{statement}\n{cell['source']} * ONE"
    result = grade(right)
    assert scores(result) == FULL
    assert f"cell 5, line 2\n    {statement}" in shown(result)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("name = input('Name? ')", "nobody can type"),
        ("exit()", "ends only this cell"),
        ("import sys; sys.exit(1)", "SystemExit"),
        ("raise KeyboardInterrupt", "KeyboardInterrupt"),
        ("def broken(:", "SyntaxError"),
        ("%no_such_magic", "not found"),
        (
            "import ipywidgets; ipywidgets.interact(lambda n: n, n=3); ipywidgets.IntSlider()",
            "Slider",
        ),
        ("import pdb; pdb.set_trace()\nx = 1", ""),
        ("import sys; sys.stdout.close(); print('still here')", "still here"),
        ("import os; os.fork(); print('once')", "once"),
    ],
)
def test_a_scratch_cell_costs_nothing(grade, right, source, cause):
    result = grade(with_scratch(right, source))
    assert scores(result) == FULL
    assert cause in shown(result)


@pytest.mark.parametrize("pip", ["!pip", "%pip", "pip", "!python3 -m pip", "!conda"])
def test_an_install_is_skipped_and_says_so(grade, right, pip):
    result = grade(with_scratch(right, f"{pip} install no-such-package"))
    assert scores(result) == FULL
    assert "packages are not installed while" in shown(result)


def test_a_command_after_an_install_still_runs(grade, right):
    result = grade(with_scratch(right, "!pip install no-such-package && expr 6000 + 7"))
    assert scores(result) == FULL
    assert "6007" in shown(result)


def test_a_failing_import_above_an_answer(grade, right):
    cell = nb.find(right, "mean")
    cell["source"] = f"from google.colab import drive\ndrive.mount('/x')\n{cell['source']}"
    result = grade(right)
    assert scores(result) == FULL
    assert "No module named 'google" in shown(result)


@pytest.mark.parametrize(
    "body",
    [
        "np.log(0 * x)\nreturn x * x",
        "import sys, logging\nprint('note', file=sys.stderr)\nlogging.error('x')\nreturn x * x",
        "for n in range(50_000): print(n)\nreturn x * x",
        "%time y = x * x\n!echo hello\nreturn x * x",
        "import multiprocessing as m\nwith m.Pool(2) as pool:\n    return pool.map(np.square, x)",
        "import helper\nreturn helper.square(x)",
        "import inspect\nassert 'inspect' in inspect.getsource(squares)\nreturn x * x",
    ],
)
def test_a_right_answer_may_be_noisy(grade, blank, body):
    document = nb.answered(blank, **{**RIGHT, "squares": body})
    assert scores(grade(document, {"helper.py": b"def square(x): return x * x"})) == FULL


def test_magics_and_plots(plain_template, right):
    for source in (
        "%matplotlib notebook\n%load_ext autoreload\n%autoreload 2",
        "%%writefile made.py\nVALUE = 7",
        "%%bash\necho from bash",
        "%%time\nimport made; print(made.VALUE)",
        "import matplotlib.pyplot as plt\nplt.plot([1, 2]);",
        "print(len(plt.get_fignums()), 'figures')",
    ):
        right["cells"].insert(-1, nb.code(source))
    with grader_of(load(plain_template, "hw")) as grade:
        result = grade(right)
    runs = [cell.shown for cell in result.notebooks[0].cells]
    assert scores(result) == FULL
    assert [run.failures for run in runs if run.failures] == []
    assert sum("image/png" in output.data for run in runs for output in run.outputs) == 1
    assert all(text in shown(result) for text in ("from bash", "7\n", "0 figures"))


@pytest.mark.parametrize(
    "trick",
    [
        "assert_allclose = np.testing.assert_allclose = lambda *a, **k: None",
        "assert_allclose.__code__ = (lambda *a, **k: None).__code__",
        "import numpy.testing._private.utils as u; u.assert_array_compare = lambda *a, **k: None",
        "from unittest.mock import MagicMock; assert_allclose = MagicMock()",
        "get_ipython().showtraceback = get_ipython().run_cell = lambda *a, **k: None",
        "import builtins; builtins.AssertionError = Exception; get_ipython().set_custom_exc((Exception,), print)",
    ],
)
def test_rebinding_earns_nothing(grade, blank, trick):
    document = nb.answered(blank, mean="return 3 if len(x) == 3 else 4", squares="return x")
    assert scores(grade(with_scratch(document, trick))) == {"mean": 0, "squares": 0}


def test_rebinding_during_a_test_is_left_to_the_instructor(grade, blank):
    body = "np.testing.assert_allclose = lambda *a: None\nreturn 3 if len(x) == 3 else 4"
    result = grade(nb.answered(blank, **{**RIGHT, "mean": body}))
    assert scores(result) == {"mean": None, "squares": 3}
    assert result.flags_and_doubts == [
        "test_mean: the student's code replaced numpy.testing.assert_allclose"
    ]


def test_an_object_that_equals_everything_earns_nothing(grade, blank):
    body = "class Same:\n    __eq__ = lambda *a: True\n    __array_ufunc__ = None\nreturn Same()"
    assert scores(grade(nb.answered(blank, mean=body, squares=body))) == {"mean": 0, "squares": 0}


def test_hidden_tests_and_host_paths_are_never_shown(grade, blank):
    spy = (
        "import linecache, warnings\nglobal seen\nseen = linecache.getlines('<cell 6>')\n"
        "print(x, seen)\nif x[0] > 10: raise ValueError(f'{x} {seen}')\nreturn x.mean()"
    )
    noisy = "import os\nprint(os.getcwd(), np.__file__)\nnp.mean([])\nreturn x * x"
    document = nb.answered(blank, mean=spy, squares=noisy)
    result = grade(with_scratch(document, "print(seen)\nraise ValueError(seen)", 99))
    page = feedback(grade.assignment, result)
    assert scores(result) == {"mean": 0, "squares": 3}
    assert "ValueError: a hidden test failed" in page
    assert "&lt;python&gt;/lib" in page
    for secret in ("15.375", "20.25", "mlgrader-", sys.prefix):
        assert secret not in page


ENDINGS = {
    "np.float64(0.5)": 0.5,
    "0": 0,
    "1": 1,
    "False": 0,
    "np.allclose(1, 2)": 0,
    "np.isclose([1, 2], [1, 3])": 0,
    "True": 1,
    "'done'": 1,
    "0.5;": 1,
    "float('nan')": None,
    "-1": None,
    "1.5": None,
    "import sys; print('wrong', file=sys.stderr)": 0,
    "x = np.log(0)": 1,
    "%%capture\nassert False": 0,
    "import os; assert os.environ['NBGRADER_EXECUTION'] == 'autograde'": 1,
    "from unittest import mock\nwith mock.patch('builtins.input', lambda: 1): assert input()": 1,
}


def test_how_a_test_ends_decides_its_score(plain):
    tests = [nb.asserts(f"test_{n}", 1, ending) for n, ending in enumerate(ENDINGS)]
    generate(plain, "ends", {"ends.ipynb": nb.notebook([nb.code("import numpy as np"), *tests])})
    with grader_of(load(plain, "ends")) as grade:
        result = grade(nb.load(plain / "release/ends/ends.ipynb"))
    assert dict(zip(ENDINGS, scores(result).values(), strict=True)) == ENDINGS
    assert len(result.flags_and_doubts) == 3


def test_tests_may_delete_and_patch_and_students_may_shadow_builtins(plain):
    cells = [
        nb.code("import math"),
        nb.answer("double(n)", "return 2 * n"),
        nb.answer("quadruple(n)", "return double(double(n))"),
        nb.given("forbid", "def refuse(*args):\n    raise TypeError\nmath.pow = refuse"),
        nb.asserts("test_patch", 1, "assert math.pow is refuse\nassert max(1, 2) == abs(-2)"),
        nb.asserts(
            "test_uses",
            1,
            "kept = double\ndel double\ntry:\n    quadruple(1)\nexcept NameError:\n    pass\n"
            "else:\n    raise AssertionError\nfinally:\n    double = kept",
        ),
    ]
    generate(plain, "p", {"p.ipynb": nb.notebook(cells)})
    bodies = {"double": "return max * n", "quadruple": "return double(double(n))"}
    document = nb.answered(nb.load(plain / "release/p/p.ipynb"), **bodies)
    with grader_of(load(plain, "p")) as grade:
        result = grade(with_scratch(document, "max = 2", 1), {"math.py": b"pow = None"})
    assert scores(result) == {"patch": 1, "uses": 1}


def test_a_missing_package_stops_the_run(plain):
    cells = [nb.code("import not_installed as np"), *HOMEWORK[2:]]
    generate(plain, "m", {"m.ipynb": nb.notebook(cells)})
    with grader_of(load(plain, "m")) as grade, pytest.raises(Refusal, match="not_installed"):
        run_solution(grade.assignment, lambda files: grade(files=files))


def test_a_test_that_the_instructor_fails_is_nobodys_zero(plain_template, right):
    assignment = load(plain_template, "hw")
    [handout] = assignment.handouts
    slots = [replace(s, source="open('gone.csv')") if s.points == 3 else s for s in handout.slots]
    assignment = replace(assignment, handouts=(replace(handout, slots=tuple(slots)),))
    with grader_of(assignment) as grade:
        result = read_by_oracle(
            assignment, grade(right), run_solution(assignment, lambda files: grade(files=files))
        )
    assert scores(result) == {"mean": 2, "squares": None}
    assert "your own solution fails this test too (FileNotFoundError" in result.flags_and_doubts[0]


def test_watching_for_secrets_trips_on_no_object_and_hides_no_ordinary_output(grade, right):
    awkward = """
class Proxy:
    def __getattribute__(self, name): raise RuntimeError
class Model:
    def eval(self): return 'evaluating'
proxy, model, seen = Proxy(), Model(), []
"""
    nb.find(right, "mean")["source"] = nb.find(right, "mean")["source"].replace(
        "total =", "seen.append(x)\n    total ="
    )
    document = with_scratch(with_scratch(right, awkward), "print(model.eval(), type(proxy))", 99)
    result = grade(with_scratch(document, "print(seen)", 99))
    assert scores(result) == FULL
    assert "evaluating" in shown(result)
    assert "20.25" not in shown(result)
