"""A simulated class in which each student makes their own choices, and a few copy."""

import random
import re

from autograder.reports.class_report import Row
from autograder.reports.similarity import near_public, similar_pairs

STUBS = {
    "long": 'def fit(X, y, lam):\n    """Fit it."""\n    raise NotImplementedError()',
    "short": "def risk(y, p):\n    raise NotImplementedError()",
}
CHOICES = [
    ["n, p = X.shape", "n = len(y)\np = X.shape[1]", "p = len(X[0])", "p = np.size(X, 1)"],
    [
        "m = X.mean(axis=0)",
        "m = np.mean(X, 0)",
        "m = X.sum(0) / len(X)",
        "m = np.average(X, axis=0)",
    ],
    ["A = X - m", "A = np.subtract(X, m)", "A = X - m[None, :]", "A = X.copy()\nA -= m"],
    ["G = A.T @ A", "G = np.dot(A.T, A)", "G = A.T.dot(A)", "G = np.matmul(A.transpose(), A)"],
    [
        "G = G + lam * np.eye(p)",
        "G += np.identity(p) * lam",
        "G = G + np.diag([lam] * p)",
        "for j in range(p):\n    G[j, j] += lam",
    ],
    ["c = A.T @ y", "c = y @ A", "c = np.dot(A.T, y - y.mean())", "c = A.T.dot(y - np.mean(y))"],
    [
        "w = np.linalg.solve(G, c)",
        "w = np.linalg.inv(G) @ c",
        "w = np.linalg.pinv(G).dot(c)",
        "w = np.linalg.lstsq(G, c, rcond=None)[0]",
    ],
    [
        "b = y.mean() - m @ w",
        "b = np.mean(y - X @ w)",
        "b = np.mean(y) - np.dot(m, w)",
        "b = (y - X.dot(w)).mean()",
    ],
]


def own_work(rng):
    lines = "\n".join([*map(rng.choice, CHOICES), "return w, b"]).split("\n")
    long = "\n    ".join([STUBS["long"].rpartition("\n")[0], *lines])
    return {"long": long, "short": "def risk(y, p):\n    return np.mean((y - p) ** 2)"}


def disguised(answers):
    names = {"m": "centre", "A": "Xc", "G": "gram", "c": "rhs", "w": "coef", "b": "bias", "p": "d"}
    long = re.sub(r"\b[mAGcwbp]\b", lambda name: names[name[0]], answers["long"])
    return {
        **answers,
        "long": long.replace("\n", "  # my own idea\n\n").replace("Fit it.", "Mine."),
    }


def test_planted_copies_rank_first_and_short_answers_are_not_listed():
    for seed in range(5):
        rng = random.Random(seed)
        answers = {f"s{number:03}": own_work(rng) for number in range(60)}
        planted = {(f"s{number:03}", f"z{number}") for number in (3, 17, 42)}
        answers |= {copier: disguised(answers[source]) for source, copier in planted}
        pairs = similar_pairs(answers, STUBS, most=30)
        assert {(pair.left, pair.right) for pair in pairs[:3]} == planted
        assert {match.exercise for pair in pairs for match in pair.matches} == {"long"}


def test_a_copy_of_the_model_solution_is_listed():
    rng = random.Random(0)
    model = own_work(rng)
    answers = {"honest": own_work(rng), "copier": disguised(model), "blank": {}}
    [pair] = near_public(answers, STUBS, {"the model": model})
    assert (pair.left, [match.exercise for match in pair.matches]) == ("copier", ["long"])


def test_a_test_is_suspect_when_nearly_all_of_enough_students_fail_it():
    rows = [Row("", passed, tried) for passed, tried in [(1, 30), (10, 30), (0, 2)]]
    assert [row.is_suspect for row in rows] == [True, False, False]
