"""Keep solved modules beside the hidden tests, since Generate releases all that is in source/."""

from __future__ import annotations

import json
from pathlib import Path

from ...errors import Refusal
from ...sandbox.files import Files
from ..layout import Course
from .manifest import cleared_modules


def modules_file(course: Course, name: str) -> Path:
    return course.suite_file(name).with_suffix(".modules.json")


def dump_modules(solved: Files) -> bytes:
    texts = {path: data.decode(errors="surrogateescape") for path, data in solved.items()}
    return json.dumps({"version": 1, "modules": texts}).encode()


def load_modules(course: Course, name: str) -> Files:
    if not cleared_modules(course, name):
        return {}
    file = modules_file(course, name)
    if not file.exists():
        raise Refusal(f"{file} is missing. Run `mlgrader build {name}`.")
    texts = json.loads(file.read_bytes())["modules"]
    return {path: text.encode(errors="surrogateescape") for path, text in texts.items()}
