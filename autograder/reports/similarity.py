"""Answers that are unusually alike. This is a reason to look, and never changes a score."""

from __future__ import annotations

import builtins
import keyword
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

from rapidfuzz.distance import Indel

# An answer with fewer tokens than this can hardly be written in two ways.
MIN_TOKENS = 40
MIN_LIKENESS = 0.85
MIN_PUBLIC_LIKENESS = 0.95
# Short runs of tokens find odd expressions, even in a copy that was edited throughout. Long ones
# find a rare combination of common lines.
_RUN_LENGTHS = (8, 32)
# Two answers must share this many runs that are rare in the class, and this share of their runs.
_MIN_RARE_RUNS = 15
_MIN_RARE_SHARE = 0.3

_DOCSTRING_OR_COMMENT = re.compile(r'""".*?"""|\'\'\'.*?\'\'\'|#[^\n]*', re.S)
_TOKEN = re.compile(r"\d[\w.]*|\.?[^\W\d]\w*|\"[^\"\n]*\"|'[^'\n]*'|\S")
_KEPT_NAMES = frozenset([*keyword.kwlist, *dir(builtins)])

Answers = Mapping[str, str]


@dataclass(frozen=True)
class Match:
    exercise: str
    likeness: float
    left: str
    right: str


@dataclass(frozen=True)
class Pair:
    """Two sets of similar answers. `left` is a student; `right` another, or a public solution."""

    left: str
    right: str
    matches: list[Match]
    # The amount of code that they share and that few others have.
    weight: float


def _without_prose(source: str) -> str:
    return _DOCSTRING_OR_COMMENT.sub("", source)


@lru_cache(maxsize=2**16)
def tokens(source: str, stub: str) -> str:
    """The code that the student added to the handout's `stub`, as one character for each token."""
    given = _stub_lines(stub)
    lines = (line for line in _without_prose(source).split("\n") if line.strip() not in given)
    words = _TOKEN.findall("\n".join(line for line in lines if not line.startswith("def ")))
    return "".join(map(_symbol, words))


@lru_cache
def _stub_lines(stub: str) -> frozenset[str]:
    return frozenset(line.strip() for line in _without_prose(stub).split("\n"))


@lru_cache(maxsize=2**16)
def _symbol(word: str) -> str:
    """One character for a token. All of a student's names get the same one, as do all strings."""
    if word.isidentifier() and word not in _KEPT_NAMES:
        return "n"
    return "s" if word[0] in "\"'" else chr(256 + zlib.crc32(word.encode()) % 50_000)


def _match(exercise: str, left: str, right: str, stub: str, least: float) -> Match | None:
    own, other = tokens(left, stub), tokens(right, stub)
    if min(len(own), len(other)) < MIN_TOKENS:
        return None
    likeness = Indel.normalized_similarity(own, other, score_cutoff=least)
    return Match(exercise, likeness, left, right) if likeness else None


def _rare_runs(code: Mapping[str, str], length: int) -> Iterator[tuple[tuple[str, str], float]]:
    """The pairs of students that share many rare runs, with a weight for how many and how rare."""
    rare = min(12, max(4, len(code) // 25))
    holders = defaultdict(list)
    for student, text in code.items():
        for run in {text[start : start + length] for start in range(len(text) - length + 1)}:
            holders[run].append(student)
    counts: Counter[tuple[str, str]] = Counter()
    weights: dict[tuple[str, str], float] = defaultdict(float)
    for group, runs in Counter(tuple(g) for g in holders.values() if 1 < len(g) <= rare).items():
        for pair in combinations(group, 2):
            counts[pair] += runs
            weights[pair] += runs / (len(group) - 1)
    for pair, shared in counts.items():
        if shared >= max(
            _MIN_RARE_RUNS, _MIN_RARE_SHARE * (min(len(code[s]) for s in pair) - length)
        ):
            yield pair, weights[pair]


def similar_pairs(answers: Mapping[str, Answers], stubs: Answers, most: int) -> list[Pair]:
    """Up to `most` pairs, likeliest first. For speed, only those sharing rare code are tried."""
    weights: dict[tuple[str, str], float] = defaultdict(float)
    matches = defaultdict(list)
    for name, stub in stubs.items():
        code = {
            student: tokens(answers[student].get(name, ""), stub) for student in sorted(answers)
        }
        code = {student: text for student, text in code.items() if len(text) >= MIN_TOKENS}
        evidence: dict[tuple[str, str], float] = defaultdict(float)
        for length in _RUN_LENGTHS:
            for pair, weight in _rare_runs(code, length):
                evidence[pair] += weight
        for (left, right), weight in evidence.items():
            if match := _match(name, answers[left][name], answers[right][name], stub, MIN_LIKENESS):
                matches[left, right].append(match)
                weights[left, right] += weight * match.likeness
    ranked = sorted(weights, key=lambda pair: -weights[pair])[:most]
    return [Pair(*pair, matches[pair], weights[pair]) for pair in ranked]


def near_public(
    answers: Mapping[str, Answers], stubs: Answers, public: Mapping[str, Answers]
) -> list[Pair]:
    """Each student whose answers are close to one of the `public` solutions, closest first."""
    pairs = []
    for student, own in answers.items():
        for origin, solutions in public.items():
            candidates = (
                _match(name, own[name], solution, stubs[name], MIN_PUBLIC_LIKENESS)
                for name, solution in solutions.items()
                if name in own
            )
            if matches := list(filter(None, candidates)):
                weight = sum(m.likeness * len(tokens(m.left, stubs[m.exercise])) for m in matches)
                pairs.append(Pair(student, origin, matches, weight))
    return sorted(pairs, key=lambda pair: -pair.weight)
