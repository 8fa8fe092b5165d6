from textwrap import dedent

import pytest

from autograder.authoring.checks import load_checks

HEAD = """\
from functools import partial
import numpy as np
from autograder.authoring import *
"""


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    """Loads the parts as the checks.py of a new assignment, below three lines of imports."""

    def load(*parts, name="week"):
        folder = tmp_path_factory.mktemp("assignments") / name
        folder.mkdir()
        (folder / "checks.py").write_text(HEAD + "".join(map(dedent, parts)))
        return load_checks(folder, "seed")

    return load
