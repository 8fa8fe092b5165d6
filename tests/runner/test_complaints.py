import pytest

STUDENTS = """\
import subprocess, sys, threading, unittest, warnings
def chatty(): print('noise', file=sys.stderr)
def starts_a_program(): subprocess.run('echo noise >&2', shell=True)
def crashes(): 1 / 0
"""


@pytest.mark.parametrize(
    ("test", "complaint"),
    [
        ("print('wrong', file=sys.stderr)", "wrong\n"),
        ("subprocess.run('echo wrong >&2', shell=True)", "wrong\n"),
        ("!echo wrong >&2; exit 1", "wrong\n"),
        ("!echo noise >&2", ""),
        ("warnings.warn('noise\\nand more')", ""),
        ("subprocess.run('echo a.py:1: UserWarning: noise >&2', shell=True)", ""),
        ("chatty()", ""),
        ("starts_a_program()", ""),
    ],
)
def test_only_what_the_test_itself_says_on_stderr_is_a_complaint(notebook, test, complaint):
    notebook.shows(STUDENTS)
    run = notebook.run(test, "test")
    assert (run.complaint, run.failures) == (complaint, ())
    assert run.outputs


@pytest.mark.parametrize(("expected", "failures"), [(1, 0), (2, 1)])
def test_unittest_fails_a_test_by_its_results_and_not_its_report(notebook, expected, failures):
    notebook.shows(STUDENTS)
    run = notebook.run(
        f"class Case(unittest.TestCase):\n    def test(self): self.assertEqual(1, {expected})\n"
        "unittest.TextTestRunner().run(Case('test'))",
        "test",
    )
    assert (run.complaint, len(run.failures)) == ("", failures)


@pytest.mark.parametrize(
    ("target", "errors"), [("lambda: crashes()", ["ZeroDivisionError"]), ("crashes", [])]
)
def test_an_error_in_a_thread_counts_if_the_thread_runs_the_tests_code(notebook, target, errors):
    notebook.shows(STUDENTS)
    test = f"thread = threading.Thread(target={target})\nthread.start()\nthread.join()"
    assert notebook.errors(test, "test") == errors
    assert notebook.errors("pass", "test") == []
