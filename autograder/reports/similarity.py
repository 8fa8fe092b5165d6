"""Answers that are unusually alike. This is a reason to look, and never changes a score."""

from __future__ import annotations

import builtins
import keyword
import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

from rapidfuzz.distance import Indel

# An answer with fewer tokens than this can hardly be written in two ways.
MIN_TOKENS = 40
MIN_LIKENESS = 0.85
MIN_PUBLIC_LIKENESS = 0.95
_RUN = 8
# How many runs of tokens, rare in the class, two students must share.
_MIN_RARE_RUNS = 15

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
    """`right` is a student, or the name of a public solution."""

    left: str
    right: str
    matches: list[Match]
    # The amount of code that they share and that few others have.
    weight: float


def _without_prose(source: str) -> str:
    return _DOCSTRING_OR_COMMENT.sub("", source)


@lru_cache(maxsize=4096)
def tokens(source: str, stub: str) -> tuple[str, ...]:
    """The code that is not the stub's, with names, strings and comments made all alike."""
    given = {line.strip() for line in _without_prose(stub).split("\n")}
    lines = (line for line in _without_prose(source).split("\n") if line.strip() not in given)
    words = _TOKEN.findall("\n".join(line for line in lines if not line.startswith("def ")))
    return tuple(
        "name"
        if word.isidentifier() and word not in _KEPT_NAMES
        else '"'
        if word[0] in "\"'"
        else word
        for word in words
    )


def _match(exercise: str, left: str, right: str, stub: str, least: float) -> Match | None:
    own, other = tokens(left, stub), tokens(right, stub)
    if min(len(own), len(other)) < MIN_TOKENS:
        return None
    likeness = Indel.normalized_similarity(own, other, score_cutoff=least)
    return Match(exercise, likeness, left, right) if likeness else None


def similar_pairs(answers: Mapping[str, Answers], stubs: Answers, most: int) -> list[Pair]:
    """Only pairs that share rare code are compared, so the work grows with the class's size."""
    rare = min(12, max(4, len(answers) // 25))
    weights: dict[tuple[str, str], float] = defaultdict(float)
    shared: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for exercise, stub in stubs.items():
        holders = defaultdict(list)
        for student in sorted(answers):
            words = tokens(answers[student].get(exercise, ""), stub)
            if len(words) >= MIN_TOKENS:
                for run in set(zip(*(words[start:] for start in range(_RUN)), strict=False)):
                    holders[run].append(student)
        groups = Counter(tuple(group) for group in holders.values() if 1 < len(group) <= rare)
        for group, runs in groups.items():
            for pair in combinations(group, 2):
                weights[pair] += runs / (len(group) - 1)
                shared[pair][exercise] += runs
    pairs: list[Pair] = []
    for left, right in sorted(weights, key=lambda pair: -weights[pair]):
        if len(pairs) < most and shared[left, right].total() >= _MIN_RARE_RUNS:
            candidates = (
                _match(name, answers[left][name], answers[right][name], stubs[name], MIN_LIKENESS)
                for name in shared[left, right]
            )
            if matches := list(filter(None, candidates)):
                pairs.append(Pair(left, right, matches, weights[left, right]))
    return pairs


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
