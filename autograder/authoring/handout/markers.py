"""Find the regions that nbgrader clears, and refuse whatever only looks like a marker of one."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from itertools import permutations

from .passages import Passage, Region, Secrecy

BEGIN, END = "BEGIN SOLUTION", "END SOLUTION"
NBGRADERS: dict[Secrecy, tuple[str, str]] = {
    "solution": (BEGIN, END),
    "hidden tests": ("BEGIN HIDDEN TESTS", "END HIDDEN TESTS"),
    "mark scheme": ("BEGIN MARK SCHEME", "END MARK SCHEME"),
}

# These match the letters of a comment alone, in lower case.
_EDGE = "(?:begin(?:ning)?|start|end|stop)s?"
_SECRET = (
    "(?:of)?(?:the|my)?(?:model|sample|reference)?(?:solutions?|soln?|answers?|prompt|secret|"
    "private(?:tests?)?|hide|hidden(?:tests?(?:cases)?)?|mark(?:ing)?scheme|rubric)"
)
_EDGE_OF_SECRET = re.compile(f"(?:{_EDGE}{_SECRET}|{_SECRET}{_EDGE})(?:here|noprompt)?")
_HEADING = re.compile("(?:model)?solutions?(?:noprompt)?|hiddentests?|mark(?:ing)?scheme")
_OTTER_BLOCK = re.compile("(?:begin|end)(?:question|tests|assignment)|assignmentconfig")
# These match a line as it is, and allow it to go on.
_MARKER_WITH_REMARK = re.compile(
    r"(?i:(#|<!--)\W*begin[\s_-]*(solution|hidden[\s_-]*test|mark[\s_-]*scheme))"
    r"|#\s*(START[\s_-]*SOLUTION|SOLUTION\s*([#:(-]|NO PROMPT))"
)
# As Stanford's and Coursera's handouts mark the place of an answer.
_CODE_STARTS = re.compile("(?:start|begin)(?:of)?(?:your)?code|yourcode(?:starts|begins)")
_CODE_ENDS = re.compile("end(?:of)?(?:your)?code|yourcodeends")
_BLANK_CODE = re.compile(r"\s*(#.*|pass|raise .*|(.*=|return|)\s*(None|\.\.\.|)\s*(#.*)?)")

_OPTION = r"(?:answer|point|test|tag)s?\s*=|nbgrader\s*="
_STRAY_OPTIONS = re.compile(
    rf"""[\s#]*%[%\s]*(?:\[(?:markdown|md|raw)\]|(?:markdown\s+)?(?:{_OPTION}))
    |[\s#+]*(?:\[\w+\]\s*)?(?:(?:answer|test)s?\s*=\s*\S+[\s,]+points?\s*=\s*[\d.]+\s*$
    |points?\s*=\s*[\d.]+[\s,]+(?:answer|test)s?\s*=)""",
    re.I | re.X,
)


@dataclass(frozen=True)
class Markers:
    """The marks that nbgrader acts on in this course."""

    delimiters: dict[Secrecy, tuple[str, str]] = field(default_factory=NBGRADERS.copy)
    skip_tag: str = "skip-execution"

    def spelt(self, secrecy: Secrecy = "solution") -> str:
        return " and ".join(m if "#" in m else f"### {m}" for m in self.delimiters[secrecy])

    def begins_solution(self, text: str) -> bool:
        return self.delimiters["solution"][0] in text


def with_regions(
    passage: Passage, markers: Markers, *, is_answer: bool = False, is_module: bool = False
) -> Passage:
    """As in nbgrader, an answer with no markers is secret as a whole."""
    if is_answer and not markers.begins_solution(passage.text):
        whole = range(1, passage.text.count("\n") + 2)
        return replace(passage, regions=(Region("solution", whole, passage.text),))
    regions = (r for secrecy in markers.delimiters for r in _regions(passage, markers, secrecy))
    marked = replace(passage, regions=tuple(regions))
    for one, other in permutations(marked.regions, 2):
        # Clearing the first would take a marker of the second with it.
        if other.lines[0] in one.lines and other.lines[-1] not in one.lines:
            problem = f"this begins inside the {one.secrecy}, and ends outside. Move it"
            raise passage.refusal(other.lines[0], problem)
    _require_no_lookalike(marked, markers, is_module)
    return marked


def _regions(passage: Passage, markers: Markers, secrecy: Secrecy) -> Iterator[Region]:
    begin, end = markers.delimiters[secrecy]
    unpaired = f"{markers.spelt(secrecy)} do not pair up"
    lines, start = passage.text.split("\n"), 0
    for number, line in enumerate(lines, 1):
        if begin in line:
            if start:
                break
            start = number
        elif end in line:
            if not start:
                cure = "Add the first above this line, in the same cell and spelt exactly so"
                raise passage.refusal(number, f"{unpaired}. {cure}")
            yield Region(secrecy, range(start, number + 1), "\n".join(lines[start : number - 1]))
            start = 0
    if start:
        cure = "Add the second below this line, in the same cell and spelt exactly so"
        raise passage.refusal(start, f"{unpaired}. {cure}")


def _require_no_lookalike(passage: Passage, markers: Markers, is_module: bool) -> None:
    lines = passage.text.split("\n")
    for number, line in enumerate(lines, 1):
        if passage.hides(number, number):
            continue
        shown = f"`{line.strip()[:80]}`"
        is_stray = _STRAY_OPTIONS.match(line) or (number == 1 and _is_option(passage.kind, line))
        # An editor may run a module by cells.
        if is_stray and (not is_module or re.search("answer|points|nbgrader", line, re.I)):
            raise passage.refusal(
                number,
                f"{shown} looks like a cell's options, but would be released as text. They go "
                'on the line that starts a cell of notebook.py, as in # %% [markdown] answer="q" '
                "points=2, or in the cell's metadata in Jupyter",
            )
        if passage.kind == "code" and re.match(r"\s*#+\s*(HASHED\s+)?AUTOTEST\b", line):
            raise passage.refusal(
                number,
                f"{shown} would test nothing. Use the asserts that `nbgrader generate_assignment "
                "--source_with_tests` writes for it",
            )
        if _looks_like_marker(passage, lines, number, markers):
            words = _letters(line)
            secrecy: Secrecy = "hidden tests" if "hid" in words else "solution"
            secrecy = "mark scheme" if "scheme" in words else secrecy
            raise passage.refusal(
                number,
                f"{shown} looks like a marker, but hides nothing. Put what is secret between the "
                f"lines {markers.spelt(secrecy)}, or else reword this line",
            )


def _is_option(kind: str, line: str) -> bool:
    comment = "#" * (kind == "code")
    return bool(re.fullmatch(rf"""{comment}[\s#]*(answer|test)s?=["'][\w-]+["']\s*""", line, re.I))


def _looks_like_marker(passage: Passage, lines: list[str], number: int, markers: Markers) -> bool:
    line = lines[number - 1]
    code, _, remark = line.rpartition("#") if passage.kind == "code" else ("", "", line)
    code = code.strip("# \t")
    if passage.kind == "code" and "#" not in line:
        # A bare word is a name, but a string or a comment of another language may be a marker.
        remark = line if re.fullmatch(r"""\s*(["']{1,3}|//|<!--|%+)[\w\s]+\W*""", line) else ""
    words = _letters(remark)
    known = [_letters(mark) for pair in markers.delimiters.values() for mark in pair]
    known += [_letters(mark) for pair in NBGRADERS.values() for mark in pair]
    if _EDGE_OF_SECRET.fullmatch(words) or "BEGIN HIDDEN" in line or BEGIN in line or END in line:
        return True
    if _MARKER_WITH_REMARK.search(line) and (code or not _HEADING.fullmatch(words)):
        return True
    if words and get_close_matches(words, known, cutoff=0.9):
        return True
    if passage.kind != "code":
        is_otters = passage.kind == "raw" and _OTTER_BLOCK.fullmatch(words)
        return bool(is_otters or re.match(r"\s*(#+\s*SOLUTION\W*$|\*\*SOLUTION\W)", line))
    if _HEADING.fullmatch(words) or (not code and remark.strip(" :") in ("HIDDEN", "ANSWER")):
        following = (n for n in range(number + 1, len(lines) + 1) if _counts(passage, lines, n))
        below = next(following, None)
        return bool(code) or (below is not None and not passage.hides(below, below))
    if _CODE_STARTS.match(words):
        for later in range(number + 1, len(lines) + 1):
            if "#" in lines[later - 1] and _CODE_ENDS.match(_letters(lines[later - 1])):
                is_filled = not all(map(_BLANK_CODE.fullmatch, lines[number : later - 1]))
                return is_filled and not passage.hides(number, later)
    return False


def _counts(passage: Passage, lines: list[str], number: int) -> bool:
    return passage.hides(number, number) or not _BLANK_CODE.fullmatch(lines[number - 1])


def _letters(text: str) -> str:
    return re.sub("[^a-z]", "", text.lower())
