"""Simulated classes in which every notebook is different."""

import random

from tests.support import notebooks as nb
from tests.support.courses import plain_course, write

# Signature, model solution, another right one, a wrong one, public test, hidden test.
EXERCISES = [
    (
        "centre(X)",
        "return X - X.mean(axis=0)",
        "{v} = np.mean(X, axis=0, keepdims=True)\nreturn X - {v}",
        "return X - X.mean()",
        "assert centre(X).shape == X.shape",
        "np.testing.assert_allclose(centre(X).mean(axis=0), 0, atol=1e-12)",
    ),
    (
        "distances(A, B)",
        "return np.linalg.norm(A[:, None] - B, axis=2)",
        "{v} = (A[:, None, :] - B[None, :, :]) ** 2\nreturn np.sqrt({v}.sum(-1))",
        "return ((A[:, None] - B) ** 2).sum(-1)",
        "assert distances(X, X[:5]).shape == (50, 5)",
        "assert np.isclose(distances(X, X)[3, 7], np.linalg.norm(X[3] - X[7]))",
    ),
    (
        "fit(X, y)",
        "return np.linalg.lstsq(X, y, rcond=None)[0]",
        "{v} = X.T @ X\nreturn np.linalg.solve({v}, X.T @ y)",
        "return X.T @ y",
        "assert len(fit(X, y)) == 3",
        "np.testing.assert_allclose(fit(X, y), [1, -2, 3])",
    ),
    (
        "sigmoid(z)",
        "return 1 / (1 + np.exp(-z))",
        "{v} = np.exp(z)\nreturn {v} / (1 + {v})",
        "return 1 / (1 + np.exp(z))",
        "assert sigmoid(0) == 0.5",
        "assert np.allclose(sigmoid(np.log([1, 3])), [0.5, 0.75])",
    ),
    (
        "softmax(S)",
        "E = np.exp(S - S.max(1, keepdims=True))\nreturn E / E.sum(1, keepdims=True)",
        "{v} = np.exp(S)\nreturn {v} / {v}.sum(axis=1)[:, None]",
        "return np.exp(S) / np.exp(S).sum()",
        "assert (softmax(X) > 0).all()",
        "np.testing.assert_allclose(softmax(X).sum(axis=1), 1)",
    ),
    (
        "accuracy(y, p)",
        "return np.mean(y == p)",
        "{v} = sum(a == b for a, b in zip(y, p))\nreturn {v} / len(y)",
        "return np.sum(y == p)",
        "assert accuracy(np.array([1]), np.array([1])) == 1",
        "assert accuracy(np.array([1, 2, 3, 4]), np.array([1, 2, 0, 0])) == 0.5",
    ),
]
SET_UP = "import numpy as np\nX = np.random.default_rng(0).normal(size=(50, 3))\ny = X @ [1, -2, 3]"
PLOT = """import matplotlib.pyplot as plt
import pandas as pd
table = pd.read_csv("table.csv")
plt.scatter(table.x, table.y)
plt.title("{title}")
plt.show()
table.describe()"""


def bodies(student):
    """One answer in six is wrong. Returns the answers, and the score that they should get."""
    rng = random.Random(student)
    chosen, score = {}, 0
    for signature, model, other, wrong, _, _ in EXERCISES:
        body = rng.choices([model, other, wrong], [2, 3, 1])[0]
        score += body != wrong
        own = f"# Tried {rng.randrange(10**6)} times.\n" + body.format(
            v=f"part_{rng.randrange(999)}"
        )
        chosen[signature.partition("(")[0]] = own
    return chosen, score


def plain_class(folder, size, *, with_plots=False):
    """A plain nbgrader course with six short numpy exercises. Returns each student's score."""
    cells = [
        nb.text("# Homework\nSix functions of $X \\in R^{n \\times p}$."),
        nb.given("data", SET_UP),
    ]
    for signature, model, _, _, public, hidden in EXERCISES:
        name = signature.partition("(")[0]
        cells += [nb.text(f"## {name}\nWrite `{signature}`."), nb.answer(signature, model)]
        cells.append(nb.asserts(f"test_{name}", 1, public, hidden))
    files = {}
    if with_plots:
        cells.append(nb.code(PLOT))
        files["table.csv"] = "x,y\n" + "".join(f"{n},{n * 37 % 101}\n" for n in range(500))
    release = plain_course(folder, cells, **files)
    expected = {}
    for student in (f"s{number:05}" for number in range(size)):
        chosen, expected[student] = bodies(student)
        document = nb.answered(release, **chosen)
        if with_plots:
            document["cells"][-1]["source"] = PLOT.format(title=student)
        write(folder / "submitted" / student / "hw", {"hw.ipynb": document})
    return expected


def shipped_class(course, name, size):
    """The model solutions with a comment of each student's own. One in three has a wrong answer."""
    solved = nb.load(course / "source" / name / f"{name}.ipynb")
    answers = [c for c in solved["cells"] if "BEGIN SOLUTION" in c["source"]]
    originals = [cell["source"] for cell in answers]
    released = {path.name for path in (course / "release" / name).glob("*.py")}
    own = (course / "assignments" / name).glob("*.py")
    modules = {path.name: path.read_text("utf-8") for path in own if path.name in released}
    for number in range(size):
        for index, (cell, source) in enumerate(zip(answers, originals, strict=True)):
            cell["source"] = source.replace("### BEGIN SOLUTION", f"# Student {number}")
            if number % 3 == 2 and index == number // 3 % len(answers):
                cell["source"] = source.replace("### BEGIN SOLUTION", f"return {number} + 0.5")
        write(course / "submitted" / f"s{number:05}" / name, {f"{name}.ipynb": solved, **modules})
