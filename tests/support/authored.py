"""Small assignments, written as an author would."""

from pathlib import Path
from textwrap import dedent

from autograder.course.build.building import prepare
from autograder.course.layout import Course
from tests.support import notebooks as nb
from tests.support.courses import write

SEED = "a seed for the tests alone"
HEAD = "import numpy as np\nfrom autograder.authoring import *\n"
CHECKS = '''
def spread(x):
    return np.max(np.asarray(x)) - np.min(np.asarray(x))
e = Exercise(spread, points=3)
@e.case
def three(rng):
    """Three numbers."""
    return (rng.normal(size=3),)
'''
SOLUTION = "return sorted(x)[-1] - sorted(x, reverse=True)[-1]"
DEFINITION = f"def spread(x):\n    ### BEGIN SOLUTION\n    {SOLUTION}\n    ### END SOLUTION\n"
ANSWER = f"# %%\n{DEFINITION}"


def ipynb(*cells):
    return nb.dump(nb.notebook(list(cells)))


def with_metadata(cell, **metadata):
    return cell | {"metadata": metadata}


def author(root, *cells, checks=CHECKS, files=(), config=""):
    """Writes assignments/week. `cells` make its notebook.py."""
    own = {"notebook.py": "\n\n".join(map(dedent, cells))} if cells else {}
    own |= {"checks.py": HEAD + dedent(checks)} if checks else {}
    write(Path(root, "assignments/week"), own | dict(files))
    write(root, {".mlgrader/seed": SEED} | ({"nbgrader_config.py": config} if config else {}))
    return root / "assignments/week"


def prepared(root, *cells, **parts):
    folder = author(root, *cells, **parts)
    return prepare(Course.open(root), folder, SEED)
