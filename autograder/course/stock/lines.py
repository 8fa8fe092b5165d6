"""The lines of nbgrader_config.py that put mlgrader behind nbgrader's commands and buttons."""

from __future__ import annotations

from ..layout import Course, assignments_in

_ADAPTER = "autograder.course.adapter"
# By setting. Each is a dotted name, because nbgrader only logs a failed import and carries on.
_CLASSES = {
    ("Autograde", "exporter_class"): "Exporter",
    ("GenerateAssignment", "exporter_class"): "Exporter",
    ("GenerateFeedback", "exporter_class"): "Exporter",
    ("ExchangeFactory", "release_feedback"): "ReleaseFeedback",
    ("ExchangeFactory", "list"): "ListExchange",
    ("ExportApp", "plugin_class"): "Export",
}
CONFIG_LINES = {
    setting: f'c.{".".join(setting)} = "{_ADAPTER}.{name}"' for setting, name in _CLASSES.items()
}


def missing_lines(course: Course) -> list[str]:
    """Only for a course that has some of them, or that mlgrader builds.

    A setting that names another class, such as another exchange's, is the instructor's choice.
    """
    if _ADAPTER not in repr(course.config) and not assignments_in(course.root / "assignments"):
        return []
    return [
        line for (owner, name), line in CONFIG_LINES.items() if name not in course.config[owner]
    ]
