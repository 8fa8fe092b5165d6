"""The feedback page, word for word."""

import re
from pathlib import Path

from tests.support import notebooks as nb
from tests.support.courses import configure, gradebook, mark_by_hand, mlgrader, page, submit, write
from tests.support.golden import golden

GOLDEN = Path(__file__).parent / "golden"
CHECKS = '''
from autograder.authoring import Exercise

def double(x):
    return 2 * x

def halve(x):
    return x / 2

def negate(x):
    return -x

exercises = doubling, halving, negating = [Exercise(f, points=2) for f in (double, halve, negate)]

def three(rng):
    """A whole number."""
    return (3,)

def large(rng):
    """A large number."""
    return (70707,)

for each in exercises:
    each.case(three)
    each.case(hidden=True)(large)

@doubling.mistake
def squares(x):
    """You square the number. Add it to itself."""
    return x * x
'''
STUB = "# %%\ndef {}(x):\n    ### BEGIN SOLUTION\n    return {}\n    ### END SOLUTION\n\n"
NOTEBOOK = (
    "# %% [markdown]\n# # Arithmetic\n# Write $2x$, $x/2$ and $-x$.\n\n"
    + "".join(map(STUB.format, ("double", "halve", "negate"), ("2 * x", "x / 2", "-x")))
    + '# %% tags=["explore"]\nprint(double(1))\n\n'
    + '# %% [markdown] answer="why" points=2\n# The model answer.\n\n'
    + '# %% [markdown] answer="how" points=1\n# Another model answer.\n'
)


def body(html):
    return re.search(r"<main>\n(.*)</main>", html, re.S)[1]


def test_the_page(warm, tmp_path):
    """Hinted, overridden, late, commented and extra-credit work, and an answer still to mark."""
    write(tmp_path, {".mlgrader/seed": "a seed for the tests alone"})
    write(tmp_path / "assignments/hw", {"checks.py": CHECKS, "notebook.py": NOTEBOOK})
    configure(tmp_path, "c.MLGrader.due = {'hw': '2027-02-01 12:00 UTC'}")
    configure(tmp_path, "c.MLGrader.late_penalty_per_day = 0.1")
    mlgrader(tmp_path, "build")
    bodies = {"double": "return x * x", "halve": "return x // 2", "negate": "return -x"}
    texts = {"why": "Since $x<y$, <b>not</b> bold.", "how": "By hand."}
    document = nb.answered(nb.load(tmp_path / "release/hw/hw.ipynb"), **bodies, **texts)
    document["cells"].append(nb.code("print(negate(2))\nnegate('a')"))
    files = {"Untitled.ipynb": document, "timestamp.txt": "2027-02-01 14:30:00 UTC"}
    write(tmp_path / "submitted/ann/hw", files)
    mlgrader(tmp_path, "grade", "hw")
    mark_by_hand(tmp_path, "ann", "test_halve", 2)
    mark_by_hand(tmp_path, "ann", "why", 1.5, "Nearly: say *why* $x<y$.", extra=0.5)
    with gradebook(tmp_path) as book:
        book.find_comment("negate", "hw", "hw", "ann").manual_comment = "Neat."
        book.db.commit()
    mlgrader(tmp_path, "grade", "hw")
    graded = body(page(tmp_path, "ann"))
    assert graded == golden(GOLDEN / "graded.html", graded)

    submit(tmp_path, "ann", "")
    mlgrader(tmp_path, "grade", "hw")
    held = body(page(tmp_path, "ann"))
    assert held == golden(GOLDEN / "held.html", held)
