import pytest

from autograder.wire.messages import Returned


def test_after_an_error_a_students_cell_goes_on_with_its_definitions_only(notebook):
    notebook.run("a = b = c = 0")
    assert notebook.errors("1 / 0\na = 1\nb = int('2')\ndef c(): return 3") == ["ZeroDivisionError"]
    assert notebook.shows("a, b, c()") == "(1, 0, 3)"


def test_a_failed_import_stops_a_test_but_not_a_students_cell(notebook):
    source = "import no_such_package\nprint('on')"
    student, test = notebook.run(source), notebook.run(source, "test")
    assert [len(run.failures) for run in (student, test)] == [1, 1]
    assert [len(run.outputs) for run in (student, test)] == [1, 0]


def test_a_fatal_loop_is_skipped_and_leaves_no_starting_values(notebook):
    source = "w, rate = 0, 1\nfor i in range(3):\n    w += rate\nprint(w)\ndef later(): return 5"
    assert notebook.shows(source, fatal_lines=(3,)) == ""
    assert notebook.shows("'w' in dir(), rate, later()") == "(False, 1, 5)"
    assert notebook.shows("print(1)", fatal_lines=(0,)) == ""


@pytest.mark.parametrize(
    ("source", "kind", "line"),
    [
        ("\n\n%pwd\n1 / 0", "ZeroDivisionError", 4),
        ("x = 1\nx = (", "SyntaxError", 2),
        ("%time 1 / 0", "ZeroDivisionError", 1),
        ("x = 1\ninput()", "StdinNotImplementedError", 2),
        ("exit()", "SystemExit", 1),
    ],
)
def test_a_failure_is_reported_once_at_its_line(notebook, source, kind, line):
    [failure] = notebook.run(source).failures
    assert (failure.kind, failure.frames[0].line) == (kind, line)


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("1\n2", "2"),
        ("2;", ""),
        ("import os\nprint(1)\nos.write(1, b'2')\nprint(3)", "1\n23\n"),
        ("word = 'hi'\n!echo {word}", "hi\n"),
        ("import asyncio\nawait asyncio.sleep(0, 7)", "7"),
        ("display('old', display_id=True).update('new')", "'new'"),
        ("import pickle\nclass Own: pass\ntype(pickle.loads(pickle.dumps(Own()))) is Own", "True"),
    ],
)
def test_a_cell_shows_what_a_kernel_would(notebook, source, shown):
    assert notebook.shows(source) == shown


def test_an_install_is_skipped_and_the_rest_of_its_line_runs(notebook):
    notice, rest = notebook.shows("!pip install --help && echo rest").splitlines()
    assert (notice.split(":")[0], rest) == ("Skipped", "rest")


@pytest.mark.parametrize(
    ("source", "value"),
    [
        ("np.int64(3)", 3.0),
        ("np.array(0.5)", 0.5),
        ("np.float64(1) > 2", False),
        ("np.array([True, False])", False),
        ("np.array([True, True])", True),
        ("np.array([1, 1])", None),
        ("10**400", float("inf")),
        ("'1'", None),
        ("1\nx = 1", None),
    ],
)
def test_a_tests_last_expression_is_its_value(notebook, source, value):
    run = notebook.run(f"import numpy as np\n{source}", "test")
    assert (run.failures, repr(run.value)) == ((), repr(value))


def test_fresh_processes_draw_alike_and_calls_see_the_answers_as_they_were_written(start):
    first, second = start(), start()
    draw = "import random, numpy as np\nrandom.random(), np.random.rand(), np.random.default_rng().random()"
    assert first.shows(draw) == second.shows(draw)

    first.prepare(answers=("root",))
    first.run("import math\ndef root(x):\n    print('noise')\n    return math.sqrt(x)\ndel root")
    first.run("math.sqrt = abs\nimport sys\nsys.stdout = open('log', 'w')\nsys.stdout.close()")
    assert first.call("root", 9) == Returned(3.0)
    assert first.shows("pass") == ""
