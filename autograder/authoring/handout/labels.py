"""What a cell's options or metadata say that it is. Whatever only resembles a label is refused."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from typing import Any

from ...notebook.cells import EXPLORE_TAG
from .markers import Markers

EDITABLE_TAG = "editable"
_FLAGS = ("grade", "locked", "solution", "task")
_OPTIONS = ("answer", "points", "test", "tags", "nbgrader")
# Other tools' labels, and parts of nbgrader's that are out of their place.
_FOREIGN = re.compile(r"solution.*|soln|otter|grade(_id)?|locked|task|marks?|pts|explore|secret")
_SECRET_TAG = re.compile(
    r"solution|soln|answer|secret|private|instructor|teacher|hidden(?![-_ ]?(layer|unit|out))"
    r"|remove[-_]?(cell|input)|hide[-_]?cell|rubric|^(auto)?grade[dr]?$"
)
_OPTIONS_IN_TITLE = re.compile(
    r"""\b(answer|point|test|tag)s?\s*([="']|\((["']|[\d.]+\)))|\b(answer|point)s?\s*:|\[|=
    |^\W*(model\s)?(answer|solution)s?\b|^\W*(explore|editable|hidden|tests?|markdown)\W*$""",
    re.I | re.X,
)
_WRITTEN = 'a written answer starts with # %% [markdown] answer="name" points=2'
_EXAMPLES = 'answer="name" points=2, test="name" points=1 or tags=["explore"]'


@dataclass(frozen=True)
class Label:
    """In nbgrader's terms. A cell with no `name` has no label."""

    name: str = ""
    grade: bool = False
    locked: bool = False
    solution: bool = False
    task: bool = False
    points: float | None = None
    # Those that the release keeps.
    tags: tuple[str, ...] = ()
    is_editable: bool = False
    # It came as nbgrader's own metadata.
    is_adopted: bool = field(default=False, compare=False)

    def metadata(self) -> dict[str, Any]:
        labels = {flag: getattr(self, flag) for flag in _FLAGS}
        labels |= {"grade_id": self.name, "schema_version": 3}
        labels |= {} if self.points is None else {"points": self.points}
        parts = {"nbgrader": labels if self.name else None, "tags": list(self.tags)}
        return {key: value for key, value in parts.items() if value}


def read_label(kind: str, text: str, metadata: Mapping[str, Any], markers: Markers) -> Label:
    """Raises a ValueError that says what is wrong, and the cure."""
    _require_known_options(metadata)
    label = _from_options(kind, metadata)
    if metadata.get("nbgrader"):
        adopted = _from_nbgrader(kind, metadata["nbgrader"])
        if label.name and adopted.name and label != adopted:
            raise ValueError("its options and its nbgrader metadata disagree. Remove one of them")
        label = label if label.name else adopted
    is_answer = label.solution or markers.begins_solution(text)
    title = str(metadata.get("title", ""))
    if _OPTIONS_IN_TITLE.search(title) and not (is_answer and re.fullmatch(r"[\w .]+", title)):
        raise ValueError(
            f"`{title}` is read as the cell's title, which labels nothing. Write options as in "
            f"# %% [markdown] {_EXAMPLES}, or reword the title"
        )
    tags = _tags(metadata.get("tags", []), is_answer)
    free = [tag for tag in (EXPLORE_TAG, EDITABLE_TAG) if tag in tags and kind == "code"]
    if free and (label.name or markers.begins_solution(text)):
        raise ValueError(
            f"a cell tagged {free[0]} is released as it is, so it cannot be an answer, a test or "
            "locked. Remove the tag, or else the label and the markers"
        )
    kept = (EXPLORE_TAG if kind == "code" else "", markers.skip_tag)
    is_editable = label.is_editable or bool(free)
    return replace(label, tags=tuple(t for t in kept if t and t in tags), is_editable=is_editable)


def _require_known_options(metadata: Mapping[str, Any]) -> None:
    if "incorrectly_encoded_metadata" in metadata:
        raise ValueError(
            f"`{metadata['incorrectly_encoded_metadata']}` cannot be read as options. Write them "
            f"with straight quotes and no commas, as in {_EXAMPLES}"
        )
    for key, value in metadata.items():
        word = key.lower().strip(".-_")
        is_near = get_close_matches(word, _OPTIONS, cutoff=0.75) or _FOREIGN.fullmatch(word)
        is_cell_type = key == "cell_type" or (value is None and word in ("markdown", "editable"))
        if key not in _OPTIONS and value is not False and (is_near or is_cell_type):
            raise ValueError(f"a cell has no option {key}. Remove it, or use {_EXAMPLES}")


def _from_options(kind: str, metadata: Mapping[str, Any]) -> Label:
    given = [key for key in ("answer", "test", "points") if key in metadata]
    if not given:
        return Label()
    name, points = metadata.get(given[0]), metadata.get("points")
    name = str(name) if type(name) in (str, int) else ""
    is_sound = re.fullmatch(r"[\w-]{1,64}", name, re.A) and (
        "points" not in given or _are_points(points)
    )
    if is_sound and given == ["answer", "points"]:
        return Label(name, grade=True, solution=True, points=points)
    if kind != "code":
        raise ValueError(_WRITTEN)
    if is_sound and given == ["answer"]:
        return Label(name, solution=True)
    if is_sound and given == ["test", "points"]:
        return Label(name, grade=True, locked=True, points=points)
    raise ValueError(
        'a code cell takes answer="name", answer="name" points=2 or test="name" points=1, with '
        "a name of letters, digits, _ and -. An exercise's points are in its checks"
    )


def _from_nbgrader(kind: str, labels: object) -> Label:
    def wrong(problem: str) -> ValueError:
        return ValueError(f"its nbgrader metadata {problem}. Correct it, or use {_EXAMPLES}")

    if not isinstance(labels, Mapping):
        raise wrong("is not a dict")
    for key in labels.keys() - {*_FLAGS, "grade_id"}:
        if get_close_matches(key.lower(), [*_FLAGS, "answer"], cutoff=0.75):
            raise wrong(f"has the unknown key {key}")
    flags = {flag: labels.get(flag, False) for flag in _FLAGS}
    if odd := [flag for flag, value in flags.items() if not isinstance(value, bool)]:
        raise wrong(f"needs true or false for {odd[0]}")
    if not any(flags.values()):
        return Label(is_editable=True)
    name, points = labels.get("grade_id"), None
    if not (isinstance(name, str) and re.fullmatch(r"[\w-]+", name, re.A)):
        raise wrong("needs a grade_id of letters, digits, _ and -")
    if flags["grade"] or flags["task"]:
        points = labels.get("points")
        # Before it had a schema, nbgrader kept points as text, and took none for 0.
        if not labels.get("schema_version") and re.fullmatch(r"\d*\.?\d+|", str(points or "")):
            points = float(points or 0)
        if not _are_points(points):
            raise wrong("needs points, as a number of 0 or more")
    if flags["task"] and kind != "markdown":
        raise wrong("makes a task of a cell that is not markdown")
    if kind == "markdown" and not flags["task"] and flags["grade"] != flags["solution"]:
        raise wrong("must set both grade and solution on a written answer")
    return Label(name, **flags, points=points, tags=(), is_adopted=True)


def _are_points(points: Any) -> bool:
    return type(points) in (int, float) and 0 <= points < math.inf


def _tags(tags: object, is_answer: bool) -> list[str]:
    if not isinstance(tags, list) or not all(isinstance(tag, str) for tag in tags):
        raise ValueError('tags must be a list, as in tags=["explore"]')
    for tag in tags:
        ours = get_close_matches(tag.lower(), (EXPLORE_TAG, EDITABLE_TAG), cutoff=0.8)
        if ours and tag not in ours:
            raise ValueError(f"the tag {tag} does nothing. Write {ours[0]}")
        if "=" in tag or (_SECRET_TAG.search(tag.lower()) and not is_answer):
            raise ValueError(
                f"the tag {tag} hides nothing, so the cell would be released. Remove the tag, and "
                'give an answer solution markers, or answer="name" points=2 as options or metadata'
            )
    return tags
