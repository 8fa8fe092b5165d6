"""A simulated class for least_squares. Each student is built to get a known score."""

from __future__ import annotations

import copy
import json
import random
import textwrap
from dataclasses import dataclass
from typing import Any

import tomllib

from ..layout import Course
from .kit import template

NAME = "least_squares"
AUTOMATIC_POINTS = 20.0
_STUB = "    # YOUR CODE HERE\n    raise NotImplementedError()"
_CLASS_SIZE = 36


@dataclass(frozen=True)
class Plan:
    """The automatic score that a student should get, or None to be held."""

    student: str
    score: float | None


def simulate_class(course: Course) -> list[Plan]:
    answers = tomllib.loads(template("demo_answers.toml").decode())
    handout = json.loads((course.folder("release", NAME) / f"{NAME}.ipynb").read_bytes())
    flawed = [(name, flaw) for name, each in answers.items() for flaw in each.get("flawed", ())]
    flawed = [pair for pair in flawed for _ in range(pair[1].get("students", 1))]
    choices = random.Random(0)
    plans = []
    for number in range(1, _CLASS_SIZE + 1):
        student, file = f"student{number:02}", f"{NAME}.ipynb"
        bodies = {name: choices.choice(each["right"]) for name, each in answers.items()}
        score: float | None = AUTOMATIC_POINTS
        if 8 <= number < 8 + len(flawed):
            name, flaw = flawed[number - 8]
            bodies[name], score = flaw["code"], AUTOMATIC_POINTS - flaw["loses"]
        elif number == 1:
            bodies, score = {}, 0
        elif number == 2:
            bodies = dict(list(bodies.items())[:4])
            score = sum(answers[name]["points"] for name in bodies)
        elif number in (3, 4):
            bodies["fit_lasso"] = answers["fit_lasso"]["copied"][number - 3]
        elif number == 5:
            file = f"{NAME} (2).ipynb"
        content = json.dumps(_answered(handout, bodies), indent=1)
        if number == 6:
            content, score = content[: len(content) // 2], None
        folder = course.folder("submitted", NAME, student)
        folder.mkdir(parents=True)
        (folder / file).write_text(content)
        plans.append(Plan(student, score))
    return plans


def _answered(handout: Any, bodies: dict[str, str]) -> Any:
    notebook = copy.deepcopy(handout)
    for cell in notebook["cells"]:
        labels = cell["metadata"].get("nbgrader", {})
        if labels.get("grade_id") in bodies:
            body = textwrap.indent(bodies[labels["grade_id"]].strip("\n"), "    ")
            cell["source"] = "".join(cell["source"]).replace(_STUB, body)
        elif labels.get("grade_id") == "choosing_the_degree" and bodies:
            cell["source"] = (
                "Degrees 1 and 2 underfit, and $d \\ge 10$ overfits. Use held-out data."
            )
    return notebook
