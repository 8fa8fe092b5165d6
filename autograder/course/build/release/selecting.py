"""Choose the files of a release: those that it names, and those that the author lists."""

from __future__ import annotations

import os
import posixpath
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from ....authoring.checks import Checks
from ....authoring.handout.passages import Passage
from ....errors import Refusal
from .inventory import Inventory, is_authors_own
from .mentions import Mention, Mentions

_MOST_SHOWN = 40
_SOUNDS_SECRET = re.compile("solution|answers|private", re.I)


@dataclass(frozen=True)
class Selection:
    # With the generated ones.
    files: list[str]
    # Those that RELEASE names one by one, and not by a folder or a pattern.
    listed: set[str]
    # Those that go only with their folder or on a word in prose, each with where that is.
    loose: dict[str, str]
    # Where a hidden test names a file.
    tested: dict[str, str]


class _Paths:
    """Relative paths, found by a file's name, a folder's or a pattern."""

    def __init__(self, paths: Iterable[str]) -> None:
        self.under: dict[str, list[str]] = {}
        for path in paths:
            parts = _composed(path).split("/")
            for count in range(1, len(parts) + 1):
                self.under.setdefault("/".join(parts[:count]), []).append(path)

    def matching(self, pattern: str) -> list[str]:
        pattern = _composed(pattern)
        if pattern in self.under or not re.search(r"[*?\[]", pattern):
            return self.under.get(pattern, [])
        parts = pattern.split("/")
        names = (name for name in self.under if _matches(name.split("/"), parts))
        return [path for name in names for path in self.under[name]]

    def files(self, pattern: str) -> list[str]:
        """Those that it names themselves. `data` and `data/*` name only their folder."""
        parts = _composed(pattern).split("/")
        return [
            path
            for path in (self.matching(pattern) if parts[-1].strip("*.") else ())
            if (own := _composed(path).split("/")) == parts or _matches(own, parts)
        ]


def select_files(
    checks: Checks,
    inventory: Inventory,
    cells: Sequence[Passage],
    readme: Sequence[Passage],
    modules: Mapping[str, Passage],
    faults: Mapping[str, Refusal],
) -> Selection:
    """Refuses if any file is neither released nor withheld.

    `faults` has the modules that could not be read, each with why.
    """
    _require_free_names(checks, inventory)
    available = [*inventory.releasable, *checks.generated]
    paths, withheld = _Paths(available), _Paths(inventory.withheld)
    # Where each is first named.
    chosen = dict(_listed(checks, paths, withheld))
    listed = {path for entry in checks.listed for path in paths.files(_as_pattern(entry))}
    meant = {*checks.generated, *paths.files("README.md"), *paths.files("requirements.txt")}
    chosen |= dict.fromkeys(meant, "")
    meant |= listed | {path for path, module in modules.items() if module.regions}
    # Where each file is named, if only in what students never see.
    in_secret: dict[str, str] = {}
    tested: dict[str, str] = {}

    def read(passages: Sequence[Passage], home: str) -> None:
        public, whole = (Mentions([*paths.under, *withheld.under]) for _ in range(2))
        for passage in passages:
            for mention in public.within(passage.kind, passage.public):
                if passage not in readme:
                    _require_not_withheld(passage, mention, home, paths, withheld)
                for path in _named(mention, home, paths.matching):
                    chosen.setdefault(path, passage.where(mention.line))
                meant.update(_named(mention, home, paths.files) if mention.is_used else ())
            hidden = [r.lines for r in passage.regions if r.secrecy == "hidden tests"]
            for mention in whole.within(passage.kind, passage.text):
                if mention.is_used:
                    _require_not_withheld(passage, mention, home, paths, withheld)
                where = passage.where(mention.line)
                for path in _named(mention, home, paths.matching):
                    in_secret.setdefault(path, where)
                if any(mention.line in lines for lines in hidden):
                    tested.update(dict.fromkeys(_named(mention, home, paths.files), where))

    read([*cells, *readme], "")
    unread = dict(modules)
    while reached := sorted(chosen.keys() & unread.keys()):
        for path in reached:
            read([unread.pop(path)], posixpath.dirname(path))
    for path in sorted(chosen.keys() & faults.keys()):
        raise faults[path]
    if strays := [path for path in available if path not in chosen]:
        raise _strays_refusal(checks.folder, strays, paths, in_secret)
    loose = {path: where for path, where in chosen.items() if path not in meant}
    return Selection(sorted(chosen), listed & set(map(_as_pattern, checks.listed)), loose, tested)


def require_meant(checks: Checks, selection: Selection) -> None:
    """A file that may be secret goes out only if public code or RELEASE names that very file.

    For when the checks are frozen, since a case may read a file too.
    """
    # The checks import modules for their references, and those are searched as code.
    opened = {os.path.realpath(path) for path in checks.opened if not path.endswith(".py")}
    for path, where in selection.loose.items():
        if path in selection.tested:
            doubt = f"a hidden test reads it ({selection.tested[path]})"
        elif os.path.realpath(checks.folder / path) in opened:
            doubt = "the checks read it"
        elif word := _SOUNDS_SECRET.search(path):
            doubt = f"it has `{word[0]}` in its name"
        else:
            continue
        raise Refusal(
            f"{where}: this would release {path}, but {doubt}, and no code that students see "
            "names that file. Move it to private/. If students should get it, put "
            f'RELEASE = ["{path}"] in the checks.'
        )


def _as_pattern(entry: str) -> str:
    return posixpath.normpath(entry.replace("\\", "/"))


def _composed(name: str) -> str:
    """macOS saves an accent as a character of its own."""
    return unicodedata.normalize("NFC", name)


def _matches(parts: Sequence[str], pattern: Sequence[str]) -> bool:
    if not pattern or not parts:
        return not pattern and not parts
    if pattern[0] == "**":
        return len(pattern) == 1 or _matches(parts, pattern[1:]) or _matches(parts[1:], pattern)
    return fnmatchcase(parts[0], pattern[0]) and _matches(parts[1:], pattern[1:])


def _named(mention: Mention, home: str, find: Callable[[str], list[str]]) -> list[str]:
    """A module's paths may start at its own folder."""
    beside = posixpath.normpath(posixpath.join(home, mention.pattern))
    return [path for pattern in {mention.pattern, beside} for path in find(pattern)]


def _require_not_withheld(
    passage: Passage, mention: Mention, home: str, paths: _Paths, withheld: _Paths
) -> None:
    if _named(mention, home, paths.matching):
        return
    named = _named(mention, home, withheld.matching)
    is_private = mention.pattern.lower().startswith("private/") and named
    # Prose may speak of checks.py, and a wildcard only takes what it can get.
    is_spoken_of = not mention.is_used and is_authors_own(mention.pattern)
    if is_private or (named and not is_spoken_of and not mention.pattern.startswith("*")):
        raise passage.refusal(
            mention.line,
            f"this names {named[0]}, which is never released, and which no notebook can read "
            "when it is graded. Move what students need out of there. What is secret is for a "
            "case in the checks to read",
        )


def _listed(checks: Checks, paths: _Paths, withheld: _Paths) -> Iterator[tuple[str, str]]:
    for entry in checks.listed:
        pattern, where = _as_pattern(entry), _where_set(checks, "RELEASE", entry)
        found = paths.matching("**" if pattern == "." else pattern)
        if is_authors_own(pattern) or (not found and withheld.matching(pattern)):
            problem = "is never released. Remove it from the list, or move what students need"
        elif not found:
            problem = "matches no file that can be released. Correct it, or remove it"
        else:
            yield from ((path, where) for path in found)
            continue
        raise Refusal(f"{where}: {entry!r} in RELEASE {problem}.")


def _require_free_names(checks: Checks, inventory: Inventory) -> None:
    for path in checks.generated:
        if is_authors_own(path) or path in inventory.releasable or path in inventory.withheld:
            raise Refusal(
                f"{_where_set(checks, 'GENERATED', path)}: {path!r} in GENERATED is a file in "
                "the folder too, or has a name that is never released. Choose another name."
            )


def _where_set(checks: Checks, setting: str, entry: str) -> str:
    files = [*checks.folder.glob("checks.py"), *sorted(checks.folder.glob("checks/*.py"))]
    texts = {file: file.read_text("utf-8", "replace") for file in files}
    for pattern in (rf"""\b{setting}\b.*?["']{re.escape(entry)}["']""", rf"\b{setting}\b"):
        for file, text in texts.items():
            if found := re.search(pattern, text, re.S):
                return f"{file}, line {len(text[: found.end()].splitlines())}"
    return str(checks.folder)


def _strays_refusal(
    folder: Path, strays: list[str], paths: _Paths, in_secret: Mapping[str, str]
) -> Refusal:
    lines: dict[str, str] = {}
    left = set(strays)
    for name, inside in paths.under.items():
        is_one_item = name == _composed(inside[0]) or len(inside) > 5
        if is_one_item and left.issuperset(inside):
            left.difference_update(inside)
            place = next((in_secret[path] for path in inside if path in in_secret), "")
            why = f" (named only where students cannot see it: {place})" * bool(place)
            lines[name] = f"{name}{'/' * (len(inside) > 1)}{why}"
    shown = list(lines.values())[:_MOST_SHOWN]
    shown += [f"and {len(lines) - len(shown)} more"] * (len(lines) > len(shown))
    return Refusal(
        f"{folder} has files that nothing in the release names: {', '.join(shown)}. If students "
        "need one, name it in the handout, or list it in checks.py as in "
        f'RELEASE = ["{next(iter(lines))}"]. Otherwise move it to private/, or delete it.'
    )
