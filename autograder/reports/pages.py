"""The templates of our pages."""

from __future__ import annotations

import hashlib
from functools import cache
from importlib import resources

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from .markup import markdown
from .text import count, number, printable


def _finalize(value: object) -> object:
    return printable(value) if type(value) is str and not value.isprintable() else value


_environment = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    auto_reload=False,
    finalize=_finalize,
    lstrip_blocks=True,
    trim_blocks=True,
    undefined=StrictUndefined,
)
_environment.filters.update(number=number, count_of=count, markdown=markdown)


@cache
def template(name: str) -> Template:
    return _environment.get_template(name)


@cache
def templates_digest() -> str:
    """Changes with an upgrade that changes how pages look."""
    files = sorted((resources.files(__package__) / "templates").iterdir(), key=lambda f: f.name)
    return hashlib.sha256("".join(file.read_text("utf-8") for file in files).encode()).hexdigest()
