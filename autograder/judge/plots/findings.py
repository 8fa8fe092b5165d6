"""Judge a plot by what is drawn, whatever its style."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ..flaws import Flaw
from .form import BARS, GUIDES, LINES, STEPS, Floats, Panel, Series, read_plot
from .labels import Wording, label_flaws, plain
from .series import Comparison, Findings

ASPECTS = ("lines", "points", "bars", "labels", "scales")
_KINDS = {"lines": (*LINES, *GUIDES), "points": ("points",), "bars": BARS}
_SAME_PLOT = 1e-6


def plot_findings(
    answer: Any, expected: Any, *, tolerance: float, exact_labels: bool, ignore: Collection[str]
) -> Findings:
    """How far each part of a plot is from the expected one. An excess of up to 1 passes.

    The findings end with the first that fails. `tolerance` is relative to the data's extent.
    """
    reference = [
        _with_histogram(panel, not panel.of(*LINES, "points")) for panel in read_plot(expected)
    ]
    try:
        with np.errstate(all="ignore"):
            findings = _compare(read_plot(answer), reference, tolerance, exact_labels, ignore)
    except Flaw as flaw:
        findings = [(math.inf, flaw)]
    yield from findings


def require_readable(expected: Any) -> None:
    """Raise `ValueError` if some panel of the reference's plot holds nothing that can be judged."""
    panels = read_plot(expected)
    if not panels:
        raise ValueError(
            "The reference draws nothing. Give `drawn` a function that draws with matplotlib, or "
            "a figure that has been drawn on."
        )
    for number, panel in enumerate(panels, 1):
        if not panel.series and not panel.images:
            raise ValueError(
                f"Panel {number} of the reference's plot holds only what cannot be judged "
                f"({', '.join(panel.unread)}). Lines, points, bars and images can. Ask for the "
                "numbers behind the plot instead, or mark the cell by hand."
            )


def plot_distance(answer: Any, other: Any) -> float | None:
    """The largest relative difference between two plots, or None if they are not the same plot."""
    try:
        if _labelled(read_plot(answer)) != _labelled(read_plot(other)):
            return None
    except Flaw:
        return None
    findings = plot_findings(answer, other, tolerance=_SAME_PLOT, exact_labels=False, ignore=())
    excess = _worst(list(findings))
    return excess * _SAME_PLOT if excess <= 1 else None


def describe_plot(value: Any) -> str:
    """A plot in at most four short lines."""
    try:
        panels = read_plot(value)
    except Flaw:
        return "<not a plot>"
    if len(panels) < 2:
        return f"a plot of {_describe(panels[0])}" if panels else "<nothing drawn>"
    lines = [f"{number}. {_describe(panel)}" for number, panel in enumerate(panels[:3], 1)]
    return "\n".join([f"a plot with {len(panels)} panels:", *lines])


def _describe(panel: Panel) -> str:
    counts = {
        "line": len(panel.of(*LINES)),
        "point": sum(len(each.data) for each in panel.of("points")),
        "bar": sum(len(each.data) for each in panel.of(*BARS)),
        "guide line": len(panel.of(*GUIDES)),
        "image": len(panel.images),
    }
    parts = [f"{count} {noun}{'s' * (count > 1)}" for noun, count in counts.items() if count]
    notes = [f"title {panel.titles[0][:20]!r}"] * bool(panel.titles[0])
    for letter, axis in zip("xy", panel.axes, strict=True):
        words = [repr(axis.labels[0][:20])] * bool(axis.labels[0])
        words += [f"({axis.scale[:10]})"] * (axis.scale != "linear")
        notes += [" ".join([letter, *words])] * bool(words)
    notes += ["legend"] * any(each.label for each in panel.series)
    return "; ".join([", ".join(parts) or "other shapes", *notes])


def _labelled(panels: list[Panel]) -> list[list[bool]]:
    return [
        [
            *(any(texts) for texts in (panel.titles, *(axis.labels for axis in panel.axes))),
            bool(panel.suptitle),
            any(each.label for each in panel.series),
        ]
        for panel in panels
    ]


def _worst(findings: list[tuple[float, Flaw]]) -> float:
    return max((excess for excess, _ in findings), default=0.0)


def _until_failure(findings: Findings) -> list[tuple[float, Flaw]]:
    kept = []
    try:
        for excess, flaw in findings:
            kept.append((math.inf if math.isnan(excess) else excess, flaw))
            if not excess <= 1:
                break
    except Flaw as flaw:
        kept.append((math.inf, flaw))
    return kept


def _compare(
    answer: list[Panel],
    reference: list[Panel],
    tolerance: float,
    is_exact: bool,
    ignore: Collection[str],
) -> list[tuple[float, Flaw]]:
    if reference and not answer:
        raise Flaw("Nothing was drawn.")
    if [panel.is_twin for panel in answer] != [panel.is_twin for panel in reference]:
        advice = "The data are not divided among panels as asked."
        raise Flaw(advice, f"It has {_layout(answer)}; expected {_layout(reference)}.")
    outcomes = []
    # Which of two twins has the left-hand axis is a matter of style.
    for panels in (answer, _twins_exchanged(answer))[: 1 + any(p.is_twin for p in answer)]:
        outcomes.append(_until_failure(_findings(panels, reference, tolerance, is_exact, ignore)))
    return min(outcomes, key=lambda findings: (_worst(findings) > 1, -len(findings)))


def _layout(panels: list[Panel]) -> str:
    twins = sum(panel.is_twin for panel in panels)
    count = len(panels) - twins
    return f"{count} panel{'s' * (count != 1)}" + f" and {twins} twin axes" * bool(twins)


def _twins_exchanged(panels: list[Panel]) -> list[Panel]:
    exchanged = list(panels)
    for index, (first, second) in enumerate(itertools.pairwise(panels)):
        if second.is_twin and not first.is_twin:
            exchanged[index : index + 2] = second, first
    return exchanged


def _findings(
    answer: list[Panel],
    reference: list[Panel],
    tolerance: float,
    is_exact: bool,
    ignore: Collection[str],
) -> Findings:
    names = [f"panel {n + 1}" if len(reference) > 1 else "the plot" for n in range(len(reference))]
    comparisons = []
    yield 0.0, Flaw("The plot is not the expected one.")
    for panel, wanted, name in zip(answer, reference, names, strict=True):
        if "scales" not in ignore:
            yield from ((math.inf, flaw) for flaw in _scale_flaws(panel, wanted, name))
        panel = _with_pieces_joined(_with_histogram(panel, bool(wanted.of(*BARS))), wanted)
        for along in (0, 1):
            panel = _by_category(panel, wanted, along, name, "labels" not in ignore)
        panel, wanted = _by_period(panel, wanted)
        comparison = Comparison(panel, wanted, tolerance, name)
        comparisons.append(comparison)
        aspects = {"lines": comparison.lines, "points": comparison.points, "bars": comparison.bars}
        for excess, flaw in itertools.chain(*(aspects[a]() for a in aspects if a not in ignore)):
            if excess > 1 and _is_transposed(panel, wanted):
                flaw = Flaw("The data for x and y look exchanged.", flaw.detail)
            yield excess, flaw
        yield from comparison.images()
        yield from comparison.limits([k for a in _KINDS if a not in ignore for k in _KINDS[a]])
    if "labels" not in ignore:
        flaws = _wording_flaws(
            list(zip(answer, reference, names, strict=True)), comparisons, is_exact
        )
        yield from ((math.inf, flaw) for flaw in flaws)


def _scale_flaws(panel: Panel, wanted: Panel, name: str) -> Iterator[Flaw]:
    for letter, axis, asked in zip("xy", panel.axes, wanted.axes, strict=True):
        if axis.scale != asked.scale:
            cure = " Set the scale of the axis, and leave the data as they are." * (
                asked.scale != "linear"
            )
            detail = f"In {name}, it is {axis.scale[:20]}; expected {asked.scale}."
            yield Flaw(f"The {letter} axis has the wrong scale.{cure}", detail)


def _wording_flaws(
    pairs: list[tuple[Panel, Panel, str]], comparisons: list[Comparison], is_exact: bool
) -> Iterator[Flaw]:
    titles, suptitles, labels = [], [], []
    for panel, wanted, name in pairs:
        titles.append(Wording(name, wanted.titles[0], tuple(panel.titles)))
        suptitles.append(Wording("the whole figure", wanted.suptitle, (panel.suptitle,)))
        labels.append(
            [
                Wording(f"the {letter} axis of {name}", asked.labels[0], tuple(axis.labels))
                for letter, axis, asked in zip("xy", panel.axes, wanted.axes, strict=True)
            ]
        )
    for group in (titles, suptitles):
        yield from label_flaws(group, "a title", is_exact)
    for rivals in (*labels, *zip(*labels, strict=True)):
        yield from label_flaws(list(rivals), "an axis label", is_exact)
    for comparison in comparisons:
        for place in comparison.mixed_entries:
            yield Flaw("The legend does not tell the groups apart as asked.", f"See {place}.")
        yield from label_flaws(comparison.entries, "a legend entry", is_exact)


def _is_transposed(panel: Panel, wanted: Panel) -> bool:
    drawn, asked = ([each.data for each in p.of(*LINES, "points")] for p in (panel, wanted))
    if not drawn or not asked:
        return False
    box, right = (np.percentile(np.concatenate(side), [0, 100], axis=0) for side in (drawn, asked))
    return np.allclose(box[:, ::-1], right, atol=0) and not np.allclose(box, right, atol=0)


def _with_histogram(panel: Panel, is_histogram: bool) -> Panel:
    """Read a panel's steps as bars if it is a histogram that has none. Otherwise drop them."""
    series = [each for each in panel.series if each.kind not in STEPS]
    if is_histogram and panel.of(*STEPS) and not panel.of(*BARS):
        series = [each for each in series if each.kind != "stepped line"]
        series += [replace(each, kind=BARS[STEPS.index(each.kind)]) for each in panel.of(*STEPS)]
    return replace(panel, series=series)


def _with_pieces_joined(panel: Panel, wanted: Panel) -> Panel:
    """Join each line to the one that ends where it starts, if there are too many otherwise."""
    chains: list[list[Series]] = []
    for line in panel.of(*LINES):
        if chains and np.array_equal(chains[-1][-1].data[-1], line.data[0]):
            chains[-1].append(line)
        else:
            chains.append([line])
    if len(chains) != len(wanted.of(*LINES)):
        return panel
    lines = [
        replace(
            chain[0],
            label=max(each.label for each in chain),
            data=np.concatenate([chain[0].data, *(each.data[1:] for each in chain[1:])]),
        )
        for chain in chains
    ]
    return replace(panel, series=lines + [s for s in panel.series if s.kind not in LINES])


def _moved(panel: Panel, along: int, move: Callable[[Floats], Floats], limits: Floats) -> Panel:
    series = [replace(each, data=each.data.copy()) for each in panel.series]
    for each in series:
        each.data[:, along] = move(each.data[:, along])
    axis = replace(panel.axes[along], limits=limits)
    return replace(
        panel, series=series, axes=(panel.axes[0], axis) if along else (axis, panel.axes[1])
    )


def _by_category(panel: Panel, wanted: Panel, along: int, name: str, needs_names: bool) -> Panel:
    """The panel with each category moved to where the reference has it."""
    axis, asked = panel.axes[along], wanted.axes[along]
    data = [each.data[:, along] for each in wanted.of(*LINES, *BARS, "points")]
    homes = {plain(text): tick for tick, text in asked.names.items()}
    if not data:
        return panel
    if not asked.is_categorical:
        # Categories such as "degree 3" may stand for the reference's numbers.
        homes = {plain(text): _number_in(text) for text in axis.names.values()}
        if not axis.is_categorical or set(homes.values()) != set(np.concatenate(data).tolist()):
            return panel
    elif not any(plain(text) in homes for text in axis.names.values()):
        if not needs_names or all(_number_in(text) == tick for tick, text in asked.names.items()):
            return panel
        listed = ", ".join(map(repr, list(asked.names.values())[:8]))
        advice = f"The {'xy'[along]} axis does not name the expected categories."
        raise Flaw(advice, f"In {name}, expected {listed}.")
    ticks = np.array(list(axis.names))
    targets = np.array(
        [
            tick if asked.names.get(tick) == text else homes.get(plain(text), -2.0 - index)
            for index, (tick, text) in enumerate(axis.names.items())
        ]
    )

    def move(places: Floats) -> Floats:
        index = np.searchsorted(ticks, places - 0.5).clip(max=len(ticks) - 1)
        offsets = places - ticks[index]
        return np.where(np.abs(offsets) <= 0.5, targets[index] + offsets, places)

    seen = targets[(axis.limits[0] <= ticks) & (ticks <= axis.limits[1])]
    limits = (
        np.array([seen.min() - 0.5, seen.max() + 0.5])
        if axis.is_categorical and len(seen)
        else axis.limits
    )
    return _moved(panel, along, move, limits)


def _number_in(text: str) -> float:
    numbers = re.findall(r"-?[0-9]+(?:\.[0-9]+)?", text)
    return float(numbers[0]) if len(numbers) == 1 else math.nan


def _by_period(panel: Panel, wanted: Panel) -> tuple[Panel, Panel]:
    """Where pandas drew one side's dates as periods, move the other's to the start of theirs."""
    starts = wanted.axes[0].periods if len(wanted.axes[0].periods) else panel.axes[0].periods
    if len(starts) < 2 or not wanted.series:
        return panel, wanted

    def move(dates: Floats) -> Floats:
        index = np.searchsorted(starts, dates + 1e-9) - 1
        return np.where((index >= 0) & (index < len(starts) - 1), starts[index], dates)

    dates = np.unique(
        np.concatenate([np.empty(0), *(s.data[:, 0] for s in wanted.of(*LINES, *BARS, "points"))])
    )
    if len(np.unique(move(dates))) < len(dates):
        return panel, wanted
    panel, wanted = (_moved(p, 0, move, move(p.axes[0].limits)) for p in (panel, wanted))
    return panel, wanted
