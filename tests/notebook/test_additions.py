import pytest
from hypothesis import given
from hypothesis import strategies as st

from autograder.notebook.additions import additions

LOCKED = ["import numpy as np", "%matplotlib inline", "np.random.seed(0)", "X = np.ones(\n    3\n)"]
OWN = ["TOL = 1e-8", "import math", "@cache\ndef f(x):\n    return x", "EPS = np.finfo(float).eps"]


@pytest.mark.parametrize(
    ("edited", "before", "after"),
    [
        ("import numpy as np\nX = 1\nTOL = 1e-8", "", "TOL = 1e-8"),
        ("sys.path.append('..')\nimport numpy as np\nX = 1", "sys.path.append('..')", ""),
        ("import numpy as np, math\nX = 1; Y = X", "import numpy as np, math", "Y = X"),
        ("import numpy as np\nX = 1\n%precision 3", "", "%precision 3"),
        ("import numpy as np  # mine\nX=1", "", ""),
        ("import numpy as np\nX = 2\nX += 1", "", ""),
        ("import numpy as np\nprint(", "", ""),
    ],
)
def test_what_is_kept_of_a_given_cell(edited, before, after):
    assert additions("import numpy as np\nX = 1", edited, is_test=False) == (before, after)


def test_of_a_test_only_definitions_are_kept():
    edited = "TOL = 1\ngot = 0\nprint(got)\nassert got == 0\nmine = got"
    assert additions("got = f()\nassert got == 1", edited, is_test=True) == (
        "TOL = 1",
        "mine = got",
    )


@given(st.permutations(OWN), st.lists(st.integers(0, 9), max_size=len(OWN)))
def test_every_added_statement_is_kept_once_and_nothing_else(own, places):
    statements = list(LOCKED)
    for statement, place in zip(own, places, strict=False):
        statements.insert(place % (len(statements) + 1), statement)
    kept = "\n".join(additions("\n".join(LOCKED), "\n".join(statements), is_test=False))
    assert sorted(filter(None, kept.split("\n"))) == sorted(
        line for statement in own[: len(places)] for line in statement.split("\n")
    )
