import os

import pytest

SET_UP = """\
import numpy as np
seen, table, array, plain = [], {'a': [0]}, np.zeros(100), 1
def answer(x): seen.append(x)
def deep(x): array[99] = x
def peek(): return seen
class Viewer:
    def look(self): return seen
viewer = Viewer()
"""


@pytest.fixture
def hide(notebook):
    """Runs a test whose first line is public, in an empty namespace."""

    def hide(test):
        notebook.shows("%reset -f")
        assert not notebook.run(SET_UP).is_private
        run = notebook.run(f"shown = 1\n{test}", "test", hidden_from=2)
        assert (run.is_private, run.failures) == (True, ())

    return hide


@pytest.mark.parametrize(
    ("test", "cell", "is_private"),
    [
        ("secret = 42", "secret", True),
        ("secret = 42", "eval('sec' + 'ret')", True),
        ("secret = 42", "%time print(secret)", True),
        ("secret = 42", "plain, shown, seen", False),
        ("secret = 42", "secret = 42\nsecret", False),
        ("secret = 42", "for secret in range(3): print(secret)", False),
        ("secret = 42", "def later(): return secret", False),
        ("plain = 1", "plain", True),
        ("answer(42)", "seen", True),
        ("answer(42)", "peek()", True),
        ("answer(42)", "viewer.look()", True),
        ("alias = table['a']\nalias[0] = 42", "table", True),
        ("deep(42)", "array", True),
        ("assert len(seen) == 0", "seen", False),
        ("switch, nothing = True, None", "switch, nothing", False),
        ("import json\nfrom math import sqrt", "json, sqrt", False),
    ],
)
def test_a_cell_is_private_if_it_uses_what_a_hidden_test_changed(
    notebook, hide, test, cell, is_private
):
    hide(test)
    run = notebook.run(cell)
    assert (run.is_private, run.failures) == (is_private, ())


def test_privacy_passes_to_what_a_cell_changes_after_its_first_use_of_a_secret(notebook, hide):
    hide("secret = 42")
    notebook.run("before = 1\nif secret > 40: pass\nafter = 2")
    assert [notebook.run(name).is_private for name in ("before", "after")] == [False, True]


def test_a_file_is_private_until_it_is_written_anew(notebook, hide):
    hide("with open('log', 'w') as file: file.write('42')")
    assert "log" in map(os.path.basename, notebook.ask("private_files"))
    read, write = "open('./log').read()", "open('log', 'w').close()"
    cells = ["open('other', 'w').close()", "open('log', 'a').close()", read, "!cat log"]
    assert [notebook.run(cell).is_private for cell in cells] == [False, True, True, True]
    assert [notebook.run(cell).is_private for cell in (write, read)] == [False, False]


def test_a_file_from_an_earlier_notebooks_hidden_test_is_private(notebook):
    path = notebook.shows("import os\nprint(os.path.realpath('earlier'), end='')")
    notebook.shows("open('earlier', 'w').close()")
    notebook.prepare(private_files=(path,))
    assert notebook.run("open('earlier').read()").is_private
    notebook.shows("open('earlier', 'w').close()")
