"""An ordinary slip releases no answer, and the deliberate choice that looks like it has a cure."""

import io
import re
import zipfile

import numpy as np
import pytest

from autograder.errors import Refusal
from tests.support import notebooks as nb
from tests.support.authored import ANSWER, CHECKS, DEFINITION, author, ipynb, prepared
from tests.support.courses import mlgrader

TEXT = "# %% [markdown]\n# "
CODE = "# %%\n"
EMPTY = "### BEGIN SOLUTION\n# Your code\n### END SOLUTION"
EMPTY_BODY = "def spread(x):\n    " + EMPTY.replace("\n", "\n    ")
Y = np.random.default_rng(0).integers(0, 2, 200)
LABELS = f"""
import pandas as pd
y = np.array({Y.tolist()})
table = pd.DataFrame({{"a": np.linspace(0, 1, 200), "y": y}})
def accuracy(p, y): return np.mean(p == y)
Value("pred", y[100:], points=1, accept=at_least(accuracy, 0.9))
"""
WORDS = LABELS.replace("table =", 'y = np.array(["benign", "malignant"])[y].tolist()\ntable =')
DRIVEN = CHECKS.replace("points=3", "points=3, drive=d")
DELEGATING = CHECKS.replace("def spread(x):", "def spread(x): return float(core(x))\ndef core(x):")
K = 'Value("best_k", 17, points=1)'
P = 'Value("p", 30 / 42, points=1, accept=close_to(0.005))'


def marked(code):
    return f"### BEGIN SOLUTION\n{code}\n### END SOLUTION"


def npz(array):
    np.savez_compressed(data := io.BytesIO(), array)
    return data.getvalue()


PRED, BEST_K, SHARE = (CODE + marked(f"{name} = 1") for name in ("pred", "best_k", "p"))
IN_FILE, IN_KIT = "would hold the labels that pred", "could read this value in"
SHOWS = r"line \d+: this line would show students the expected value"
BESIDE = r"line \d+: this would be released, and the markers"
# Each is the cells, the checks, the other files, and the refusal.
SLIPS = {
    "label column": (
        [PRED],
        LABELS + 'GENERATED = {"new.csv": table[100:].to_csv()}',
        {},
        IN_FILE,
    ),
    "overlap": ([PRED], LABELS + 'GENERATED = {"a.csv": table[:170].to_csv()}', {}, IN_FILE),
    "words with no heading": (
        [PRED],
        WORDS + r'GENERATED = {"a.tsv": table[100:].to_csv(sep="\t", header=False)}',
        {},
        IN_FILE,
    ),
    "npz": ([PRED, TEXT + "a.npz"], LABELS, {"a.npz": npz(np.c_[Y * 0.5, Y])}, IN_FILE),
    "sample": ([PRED, ANSWER], CHECKS + LABELS + "e.sample(lambda rng: y)", {}, IN_KIT),
    "words in a drive": (
        [PRED, ANSWER],
        WORDS + "def d(f, x): return f(x) + len(y)\n" + DRIVEN,
        {},
        IN_KIT,
    ),
    "number in a drive": (
        [SHARE],
        'def d(p): return abs(p - 0.73519)\nValue("p", 0.73519, points=1, drive=d)',
        {},
        IN_KIT,
    ),
    "helper in a drive": (
        [ANSWER],
        "def d(f, x): return f(x), core(x)\n" + DELEGATING.replace("=3)\n@", "=3, drive=d)\n@"),
        {},
        "needs core, which does the work",
    ),
    "below the markers": ([f"{CODE}{EMPTY_BODY}\n    return np.ptp(x)"], CHECKS, {}, BESIDE),
    "in a module": (
        [CODE + "import layers"],
        CHECKS.replace("points=3", 'points=3, module="layers"'),
        {"layers.py": f"{EMPTY_BODY}\n    return np.ptp(x)"},
        "layers.py, " + BESIDE,
    ),
    "written": (
        ['# %% [markdown] answer="q" points=1\n# ### BEGIN SOLUTION\n# ### END SOLUTION\n# No.'],
        "",
        {},
        BESIDE,
    ),
    "hidden test": (
        ['# %% test="t" points=1\n### BEGIN HIDDEN TESTS\n### END HIDDEN TESTS\nassert 1'],
        "",
        {},
        BESIDE,
    ),
    "assert": ([BEST_K, CODE + "assert best_k == 17"], K, {}, SHOWS),
    "isclose": ([SHARE, CODE + "assert np.isclose(p, 0.714, atol=0.1)"], P, {}, SHOWS),
    "arithmetic": ([SHARE, CODE + "p = 30 / 42"], P, {}, SHOWS),
    "choices": (
        [SHARE + "\np = ['a', 'C']"],
        'Value("p", {"A", "C"}, points=1, choices="ABC")',
        {},
        SHOWS + ".*as a placeholder use None",
    ),
    "readme": ([BEST_K], K, {"README.md": "We found best_k = 17 here."}, "README.md, " + SHOWS),
    "another version": (
        [ANSWER, CODE + "import utils"],
        CHECKS,
        {"utils.py": "def spread(x): return np.ptp(x)"},
        "utils.py, line 1: spread is an exercise",
    ),
    "given code": (
        [ANSWER, CODE + "def g(x):\n    return np.max(np.asarray(x)) - np.min(np.asarray(x))"],
        CHECKS,
        {},
        "notebook.py, line 10: this would show students the reference for spread",
    ),
    "read by the checks": (
        [ANSWER, TEXT + "See `data/`."],
        CHECKS + 'open("data/y.csv").close()',
        {"data/y.csv": "1"},
        "line 9: this would release data/y.csv, but the checks read it",
    ),
    "read by a case": (
        [ANSWER],
        CHECKS + 'RELEASE = ["data"]\ne.sample(lambda rng: np.loadtxt("data/y.csv"))',
        {"data/y.csv": "1\n2"},
        "the checks read it",
    ),
    "read by a hidden test": (
        [
            CODE + 'os.listdir("data")',
            '# %% test="t" points=1\n### BEGIN HIDDEN TESTS\nopen("data/y")\n### END HIDDEN TESTS',
        ],
        "",
        {"data/y": "1"},
        "a hidden test reads it",
    ),
    "by its name": ([TEXT + "I will post solutions.pdf."], "", {"solutions.pdf": "1"}, "its name"),
}


@pytest.mark.parametrize("slip", SLIPS)
def test_a_slip_is_refused_and_the_cure_that_it_offers_works(tmp_path, slip):
    cells, checks, files, reason = SLIPS[slip]
    with pytest.raises(Refusal, match=reason) as refusal:
        prepared(tmp_path / "slip", *cells, checks=checks, files=files)
    cure = re.search(r"put (\w+ = \[.*\]) in the checks", str(refusal.value))[1]
    prepared(tmp_path / "meant", *cells, checks=f"{checks}\n{cure}", files=files)


@pytest.mark.parametrize(
    ("cell", "reason"),
    [
        (CODE + "best_k = 16", "best_k is an exercise, but would be released"),
        (TEXT + "**Solution:** It overfits.", "this solution would be released"),
        (TEXT + "**Answer:** It overfits.", "this solution would be released"),
        (TEXT + "Why? <!-- SOLUTION\n# It overfits. -->", "this solution would be released"),
        (TEXT + "<details><summary>Solution</summary>No.", "this solution would be released"),
        ('# %% [markdown] tags=["hide-cell"]\n# No.', "the tag hide-cell hides nothing"),
        ('# %% [markdown] tags=["rubric"]\n# No.', "the tag rubric hides nothing"),
    ],
)
def test_an_answer_with_no_markers_is_refused(tmp_path, cell, reason):
    with pytest.raises(Refusal, match=rf"notebook.py, line \d: {reason}"):
        prepared(tmp_path, cell, checks=K)


NAIVE = "def naive(x):\n    'A hint.'\n    return np.max(np.abs(x)) - np.min(np.abs(x))"
HARMLESS = {
    "training labels": ([PRED], LABELS + 'GENERATED = {"a.csv": table[:100].to_csv()}', {}),
    "a column as a value": (
        [PRED],
        LABELS.replace(", accept=at_least(accuracy, 0.9)", "")
        + 'GENERATED = {"a.csv": table.to_csv()}',
        {},
    ),
    "data that code names": (
        [ANSWER, CODE + 'path = f"data/fold_{1}.csv"'],
        CHECKS + 'open("data/fold_1.csv").close()',
        {"data/fold_1.csv": "1"},
    ),
    "a stub": ([f'# %% answer="a" points=1\n{EMPTY_BODY}\n    return x'], "", {}),
    "a heading": (
        [],
        "",
        {"notebook.ipynb": ipynb(nb.text("**Solution:** write it below."), nb.written("q", 1))},
    ),
    "a mistake on show": ([ANSWER, CODE + NAIVE], f"{CHECKS}@e.mistake\n{NAIVE}", {}),
    "magics": (
        [],
        CHECKS,
        {"notebook.ipynb": ipynb(nb.code(f"!pip install \\\n  a\n%ls\n{DEFINITION}(7\n% 3)"))},
    ),
    "options": ([BEST_K + "\n# Set best_k = 17 or best_k = 19.\nassert best_k > 0"], K, {}),
    "a later answer": ([BEST_K, '# %% answer="b" points=1\nbest_k = 4'], K, {}),
    "another notebook": ([], K, {"notebooks/a.py": BEST_K, "notebooks/b.py": CODE + "best_k = 17"}),
    "a title": (["# %% Plot the points (2D)\nx = 1"], "", {}),
    "a word": ([CODE + "for folder in ['train', 'private']: pass"], "", {"private/y.csv": "1"}),
}


@pytest.mark.parametrize("work", HARMLESS)
def test_harmless_work_is_built(tmp_path, work):
    cells, checks, files = HARMLESS[work]
    assert not prepared(tmp_path, *cells, checks=checks, files=files).dropped


def test_build_lists_the_methods_that_are_given(tmp_path):
    given = "class Model:\n    def predict(self): return 1\n    def fit(self, x):\n"
    checks = f"def d(Model, x): return Model().fit(x)\n{given}        return x\n"
    checks += DRIVEN.replace("(spread,", "(Model,")
    body = marked("return x").replace("\n", "\n        ")
    author(tmp_path, f"{CODE}{given}        {body}", checks=checks)
    assert "no markers: Model.predict.\n" in mlgrader(tmp_path, "build").out


def test_build_renews_a_zip_for_gradescope(tmp_path):
    author(tmp_path, ANSWER)
    assert "gradescope" not in mlgrader(tmp_path, "build").out
    (old := tmp_path / "uploads/week-gradescope.zip").write_text("old")
    assert "Wrote uploads/week-gradescope.zip" in mlgrader(tmp_path, "build").out
    assert zipfile.is_zipfile(old)
