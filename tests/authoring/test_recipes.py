"""Each recipe of the manual is built, verified and graded as it is printed."""

import importlib.util
import os
import re
import textwrap
from pathlib import Path

import numpy as np
import pytest

from autograder.reports.summary import summarise
from tests.support import notebooks as nb
from tests.support.courses import mlgrader, write
from tests.support.engine import load
from tests.support.warm import WarmEngine

MANUAL = (Path(__file__).parents[2] / "docs/authoring.md").read_text()
RECIPES = {
    section.partition("\n")[0]: dict(re.findall(r"^`(\w+\.py)`\n```python\n(.*?)```", section, re.S | re.M))
    for section in MANUAL.split("\n## Recipes")[1].split("\n## ")[0].split("\n\n### ")
}  # fmt: skip

# For each recipe: right solutions in another style; wrong ones; their score, and what they are told.
# Each solution is the text of one solution region.
ANSWERS = {
    "A class with state": (
        ["self.X = X.copy()\nreturn self", "return [(row - self.X.mean(0)) / self.X.std(0) for row in X]"],
        ["return self", "return (X - X.mean(0)) / X.std(0)"],
        0,
        ["fit_then_transform(\n", "return Model().fit(X)", "not those of its own rows"],
    ),
    "A tree": (
        [
            "class Own:\n    pass\nx, node = sorted(x), Own()\nif not x:\n    return None\nat = len(x) // 2\n"
            "node.cut, node.left, node.right = x[at], split_tree(x[:at]), split_tree(x[at + 1 :])\nreturn node"
        ],
        ["x = sorted(x)\nat = len(x) // 2\nreturn Node(x[at], split_tree(x[at + 1 :]), split_tree(x[:at])) if x else None"],
        0,
        ["Under 'left'"],
    ),
    "A generator, and random draws": (
        ["import itertools\norders = (list(rng.permutation(n)) for _ in itertools.count())\nreturn (o[s : s + size] for o in orders for s in range(0, n, size))"],
        ["order = rng.permutation(n)\nwhile True:\n    for s in range(0, n, size):\n        yield order[s : s + size]"],
        0,
        ["rng=<a seeded np.random.Generator>", "At [3]["],
    ),
    "An error that must be raised": (
        ["class Negative(ValueError):\n    pass\nif min(weights) < 0:\n    raise Negative\nreturn [w / sum(weights) for w in weights]"],
        ["assert min(weights) >= 0\nreturn weights / weights.sum()"],
        1,
        ["Returned: 'raised AssertionError'", "Expected: 'raised ValueError'"],
    ),
    "Torch tensors": (
        ["return -torch.nn.functional.logsigmoid(y * scores.double()).sum() / len(y)"],
        ["return torch.log1p(torch.exp(-y * scores)).sum()"],
        0,
        ['dtype="float32"', "up to 0.0001"],
    ),
    "A DataFrame": (
        ["rows = {w: visits[visits.ward == w] for w in ('west', 'north', 'east')}\nreturn pd.DataFrame({w: {'stay': r.stay.mean(), 'last': r.day.max().date()} for w, r in rows.items()}).T"],
        ["wards = visits.groupby('ward', observed=True)\nreturn pd.DataFrame({'last': wards.day.max(), 'stay': wards.stay.sum() / wards.size()})"],
        0,
        [re.compile(r"At row '\w+', column 'stay' it has"), "Leave it out of the mean"],
    ),
    "A sparse matrix, in float32": (
        ["assert (counts.format, counts.dtype) == ('csr', 'float32')\ndense = counts.toarray().astype(float)\nreturn dense / dense.sum(1, keepdims=True)"],
        ["return counts / counts.sum()"],
        0,
        ["<csr_array of shape (4, 30)", re.compile(r"At \[\d, \d+\] it has")],
    ),
    "A number and a choice": (
        ["precision = 0.714", "penalty = ' b'"],
        ["precision = 30 / 38", "penalty = 'AB'"],
        0,
        ["That is the recall", "must be one of 'A', 'B', 'C', 'D'"],
    ),
    "Tables and a plot that build on each other": (
        [
            "clean = visits[['stay']].copy()\nclean['ward'] = [w.strip().lower() for w in visits.ward]",
            "import matplotlib.pyplot as plt\ncounts = clean.value_counts(['ward']).sort_index().sort_values(ascending=False, kind='stable')\n"
            "means = clean.groupby('ward')['stay'].mean()\nax = plt.bar(means.index, means)",
        ],
        ["clean = visits.assign(ward=visits.ward.str.lower())", "counts = clean.groupby('ward').size()\nax = clean.groupby('ward').stay.mean().plot.bar()"],
        1,
        ["See row 1, column 'ward'.", "counts: wrong"],
    ),
    "Predictions against held-out labels": (
        ["near = ((new.values[:, None] - train[['a', 'b']].values) ** 2).sum(2).argmin(1)\npredictions = list(train.y.iloc[near])"],
        ["predictions = np.hypot(new.a, new.b) > 1.9"],
        2,
        ["Its accuracy is below 0.95."],
    ),
    "A plot": (
        ["plt.plot(lams[::-1], test[::-1], 'ro--', label='held out')\nplt.plot(lams, train, label='fit')\nplt.xscale('log')\nplt.xlabel('$\\\\lambda$')\nplt.legend()\nplt.show()"],
        ["plt.plot(lams, train, label='training')\nplt.plot(lams, test, label='test')\nplt.xlabel('lambda')\nplt.legend()"],
        0,
        ["Drew:     a plot of 2 lines", "scale"],
    ),
    "No Python loops": (
        ["if A.ndim > 2:\n    return [squared_distances(a, B) for a in A]\nreturn (A * A).sum(1)[:, None] - 2 * A @ B.T + (B * B).sum(1)"],
        ["return [((a - B) ** 2).sum(axis=1) for a in A]"],
        0,
        ["It runs a Python loop, at cell 2, line 3"],
    ),
    "Modules beside the notebook": (
        ["return X.dot(w), lambda d: (d[:, None] * w, d @ X)", "return cache(dout)", "out, cache = forward(X, w)\nreturn w - backward(out, cache)[1] / 10"],
        ["return X @ w + 1, {'w': w, 'X': X}", "return dout[:, None] * cache['w'], dout @ cache['X']", "return w - backward(*forward(X, w))[1] / 10"],
        2,
        ["forward: wrong", "return forward(X, w)[0]"],
    ),
    "Several exercises in one cell": (
        ["return x.clip(0)", "return (relu(x) > 0).astype(int)"],
        ["return abs(x)", "return x > 0"],
        1,
        ["relu: wrong"],
    ),
    "Assert cells, and code marked by hand": (
        ["return p * hidden + 2 * hidden + 1", "print(5, 9, 13, 17, 21)"],
        ["return 13", "print(13)"],
        0,
        ["a hidden test failed", "to mark by hand"],
    ),
    "A large data set": (
        ["images -= query\nreturn min(range(len(images)), key=lambda row: images[row] @ images[row])"],
        ["return ((images[:20] - query) ** 2).sum(axis=1).argmin()"],
        1,
        ["200 MB of images"],
    ),
}  # fmt: skip


@pytest.fixture(scope="module")
def engine():
    modules = "pandas", "scipy.sparse", "matplotlib.pyplot"
    with WarmEngine(*modules) as warm, pytest.MonkeyPatch.context() as patch:
        warm.stand_in_for_pools(patch)
        yield warm


def filled_in(text, solutions):
    def region(found):
        return textwrap.indent(solutions.pop(0), found[1])

    return re.sub(r"^( *)### BEGIN SOLUTION.*?### END SOLUTION", region, text, flags=re.S | re.M)


def submission(course, files, solutions):
    solutions = list(solutions)
    document = nb.load(course / "source/week/week.ipynb")
    for cell in document["cells"]:
        cell["source"] = filled_in(cell["source"], solutions)
    modules = {name: filled_in(files[name], solutions).encode() for name in files.keys() & {"layers.py"}}  # fmt: skip
    assert not solutions
    return {"week.ipynb": nb.dump(document), **modules}


def test_every_recipe_is_tried():
    assert {title for title, files in RECIPES.items() if files} == ANSWERS.keys()


@pytest.mark.parametrize("title", ANSWERS)
def test_a_recipe(engine, tmp_path, title):
    if "Torch" in title and not importlib.util.find_spec("torch"):
        pytest.skip("torch is not installed")
    files, (right, wrong, score, told) = RECIPES[title], ANSWERS[title]
    folder = tmp_path / "assignments/week"
    write(folder, files)
    write(tmp_path, {".mlgrader/seed": "the seed of the recipes' course"})
    if "large" in title:
        (folder / "private").mkdir()
        rows = int(os.environ.get("DATA_SET_MB", "20")) * 1250
        np.save(folder / "private/images.npy", np.random.default_rng(0).random((rows, 100)))
    mlgrader(tmp_path, "verify", "week")
    mlgrader(tmp_path, "build", "week")
    assignment = load(tmp_path, "week")
    result = engine.grade(assignment, submission(tmp_path, files, right))
    assert all(mark.score in (mark.points, None) and not mark.doubt for mark in result.marks), summarise(result)  # fmt: skip
    result = engine.grade(assignment, submission(tmp_path, files, wrong))
    feedback = summarise(result)
    assert result.score == score, feedback
    for words in told:
        assert words in feedback if isinstance(words, str) else words.search(feedback), feedback
    if "large" in title:
        stored = sum(p.stat().st_size for p in tmp_path.rglob("*") if folder not in p.parents)
        assert 1 < stored / (folder / "private/images.npy").stat().st_size < 1.2
