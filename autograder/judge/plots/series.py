"""Compare the lines, points and bars of one panel with those of the reference."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..flaws import Flaw
from .form import BARS, GUIDES, LINES, Floats, Panel, Series
from .geometry import (
    Ruler,
    distance_from_straight,
    ends,
    guide_through,
    is_straight,
    nearest,
    path_distance,
)
from .labels import Wording, likeness

Findings = Iterator[tuple[float, Flaw]]

# Where the reference marks a place with a guide line, marking every place is no answer.
_MOST_SPARE_GUIDES = 4
_MOST_HIDDEN = 0.1


class Comparison:
    """Yields findings on one panel, and gathers the legend entries of the series that match."""

    def __init__(self, answer: Panel, reference: Panel, tolerance: float, name: str) -> None:
        self.entries: list[Wording] = []
        self.mixed_entries: list[str] = []
        self._answer = answer
        self._reference = reference
        self._ruler = Ruler(reference, tolerance)
        self._name = name

    def _flaw(self, advice: str, detail: str) -> Flaw:
        return Flaw(advice, f"In {self._name}, {detail}.")

    def _at(self, row: Floats) -> str:
        pairs = zip(self._reference.axes, row.tolist(), strict=False)
        x, y = (
            repr(axis.names[value])
            if axis.is_categorical and value in axis.names
            else f"{value:.8g}"
            for axis, value in pairs
        )
        return f"({x}, {y})"

    def _called(self, series: Series, panel: Panel) -> str:
        noun = "guide line" if series.kind in GUIDES else "line"
        if series.label:
            return f"the {noun} {series.label!r}"
        return f"{noun} {panel.of(*GUIDES if series.kind in GUIDES else LINES).index(series) + 1}"

    def lines(self) -> Findings:
        wanted = self._reference.of(*LINES) + self._reference.of(*GUIDES)
        spare = {each: self._path(each) for each in self._answer.of(*LINES, *GUIDES)}
        boxes = {each: _box(path) for each, path in spare.items()}
        for line in wanted:
            distances = self._distances(line, spare, boxes)
            matches = [each for each in distances if distances[each] <= 1]
            if not matches:
                yield math.inf, self._missing_line(line, list(spare))
                return
            # Lines may coincide, and then only their labels tell them apart.
            best = min(matches, key=lambda m: (-likeness(m.label, line.label), distances[m]))
            del spare[best]
            called = self._called(line, self._reference)
            yield distances[best], self._flaw("A line is not the expected one.", f"see {called}")
            labels = (best.label,) if best.label else self._labels_over(best, matches)
            self.entries.append(Wording(f"{called} in {self._name}", line.label, labels))
        repeats = {
            m for line in wanted for m, d in self._distances(line, spare, boxes).items() if d <= 1
        }
        extra = [each for each in spare if each not in repeats]
        has_constant = any(len(s.data) > 3 and _is_guide(s, self._path(s)) for s in wanted)
        for each in extra:
            # Beside a constant data series, a second one is not there to help the eye.
            if not _is_guide(each, spare[each]) or (has_constant and len(each.data) > 3):
                detail = (
                    f"{self._called(each, self._answer)}, from {self._at(each.data[0])}, is extra"
                )
                yield math.inf, self._flaw("There is a line that was not asked for.", detail)
        guides = [each for each in extra if each.kind in GUIDES or self._spans(spare[each])]
        if self._reference.of(*GUIDES) and len(guides) > _MOST_SPARE_GUIDES:
            yield (
                math.inf,
                self._flaw("There are too many guide lines.", f"{len(guides)} are extra"),
            )

    def _labels_over(self, line: Series, copies: list[Series]) -> tuple[str, ...]:
        """The legend may name the markers on a line, or a copy of it, instead of the line."""
        markers = [s for s in self._answer.of("points") if np.array_equal(s.data, line.data)]
        return tuple(each.label for each in (*copies, *markers))[:100]

    def _path(self, line: Series) -> Floats:
        is_guide = line.kind in GUIDES
        return guide_through(line, self._ruler) if is_guide else self._ruler.place(line.data)

    def _spans(self, path: Floats, share: float = 0.9) -> bool:
        return bool(np.ptp(path, axis=0).max() * self._ruler.tolerance >= share)

    def _distances(
        self, line: Series, paths: dict[Series, Floats], boxes: dict[Series, list[float]]
    ) -> dict[Series, float]:
        """How far `line` is from each of the paths that could be it."""
        path = self._path(line)
        box, is_ruled = _box(path), is_straight(path)
        # Where a stroke across the whole panel ends is a matter of taste.
        is_endless = line.kind in GUIDES or (len(path) == 2 and self._spans(path))
        distances = {}
        for each, other in paths.items():
            if each.kind in GUIDES:
                if is_ruled and (is_endless or self._spans(path)):
                    distances[each] = distance_from_straight(path, other)
            elif (line.kind in GUIDES and self._spans(other, 0.01)) or (
                is_endless and self._spans(_common_box(path, other), 0.4)
            ):
                distances[each] = distance_from_straight(other, path)
            elif all(abs(a - b) <= 1 for a, b in zip(box, boxes[each], strict=True)):
                distances[each] = path_distance(other, path)
        return distances

    def _missing_line(self, line: Series, spare: list[Series]) -> Flaw:
        called = self._called(line, self._reference)
        if line.kind in GUIDES:
            x, y = line.data[0]
            where = {"hline": f"at y = {y:.8g}", "vline": f"at x = {x:.8g}"}.get(
                line.kind, f"through {self._at(line.data[0])} and {self._at(line.data[-1])}"
            )
            return self._flaw("A guide line is missing or misplaced.", f"expected {called} {where}")
        rivals = [each for each in spare if each.kind in LINES]
        path = self._path(line)
        others = [self._path(each) for each in self._reference.of(*LINES) if each is not line]
        taken = [
            _box(other)
            for other in others
            if np.abs(np.subtract(_box(other), _box(path))).max() > 1
        ]
        rivals = [each for each in rivals[:100] if _box(self._path(each)) not in taken]
        if not rivals:
            cure = " Join the points with a line." * bool(
                self._answer.of("points") and not self._reference.of("points")
            )
            return self._flaw(f"A line is missing.{cure}", f"nothing matches {called}")
        rival = min(rivals, key=lambda each: path_distance(self._path(each), path))
        other = self._path(rival)
        advice = "A line is not the expected one."
        if len(other) == len(path) and nearest(path, other).max() <= 1:
            advice = "A line joins the right points in the wrong order."
        shared = min(len(other), len(path))
        rows = np.flatnonzero(np.abs(other[:shared] - path[:shared]).max(axis=1) > 1)
        details = [f"has {len(other)} points, where {len(path)} are expected"] * (
            len(other) != len(path)
        )
        details += [
            f"has point {row + 1} at {self._at(rival.data[row])}; "
            f"expected {self._at(line.data[row])}"
            for row in rows[:1]
        ]
        return self._flaw(advice, f"{self._called(rival, self._answer)} {', and '.join(details)}")

    def points(self) -> Findings:
        place = self._ruler.place
        lines = [place(each.data) for each in self._reference.of(*LINES)]

        def only_marks_a_line(series: Series) -> bool:
            points = place(series.data)
            alike = (line for line in lines if len(line) == len(points))
            return any(max(nearest(a, points).max(), nearest(points, a).max()) <= 1 for a in alike)

        wanted = [each for each in self._reference.of("points") if not only_marks_a_line(each)]
        drawn = self._answer.of("points")
        if wanted and all(len(each.data) == 1 for each in wanted):
            # Markers on every vertex of a line do not single one out.
            drawn = [each for each in drawn if not only_marks_a_line(each)]
        required = [place(each.data) for each in wanted]
        placed = [place(each.data) for each in drawn]
        yield from self._each_is_drawn("point", wanted, required, placed)
        is_stray = nearest(_pool(placed), _pool(required + lines)) > 1
        sizes = [len(each) for each in placed]
        is_alone = np.repeat(np.equal(sizes, 1), sizes)
        # A point that is drawn by itself is a highlight, unless all of the data are drawn so.
        is_one_by_one = is_alone.all() and len(_pool(required)) > 1
        if not is_one_by_one and (is_stray & is_alone).sum() <= max(1, len(lines)):
            is_stray &= ~is_alone
        yield from self._none_is_extra("point", drawn, is_stray)
        self._gather_entries("points", wanted, required, drawn, placed)

    def bars(self) -> Findings:
        kinds = [{each.kind for each in p.of(*BARS)} for p in (self._answer, self._reference)]
        if all(kinds) and kinds[0].isdisjoint(kinds[1]):
            yield math.inf, self._flaw("The bars run the wrong way.", "x and y are exchanged")
        for along, kind in enumerate(BARS):
            wanted, drawn = (
                [self._without_flat(each, along) for each in panel.of(kind)]
                for panel in (self._reference, self._answer)
            )
            required, placed = (
                [self._bar_places(s, along) for s in side] for side in (wanted, drawn)
            )
            yield from self._each_is_drawn("bar", wanted, required, placed)
            is_stray = nearest(_pool(placed, 3), _pool(required, 3)) > 1
            yield from self._none_is_extra("bar", drawn, is_stray)
            is_histogram = len(wanted) == 1 and math.isclose(_crowding(wanted, along), 1)
            if is_histogram and _crowding(drawn, along) > 1.25:
                yield (
                    math.inf,
                    self._flaw("The bars are so wide that they overlap.", "check `width`"),
                )
            self._gather_entries("bars", wanted, required, drawn, placed)

    def _without_flat(self, bars: Series, along: int) -> Series:
        tips, bases = (self._ruler.along(1 - along, bars.data[:, n]) for n in (1 - along, 2))
        return replace(bars, data=bars.data[np.abs(tips - bases) > 1])

    def _bar_places(self, bars: Series, along: int) -> Floats:
        bases = self._ruler.along(1 - along, bars.data[:, 2])
        # A log axis has no zero, so each way of drawing bars picks a base of its own.
        return np.column_stack(
            [self._ruler.place(bars.data), bases * (not self._ruler.is_log[1 - along])]
        )

    def _each_is_drawn(
        self, noun: str, wanted: list[Series], required: list[Floats], placed: list[Floats]
    ) -> Findings:
        if not len(rows := _pool([each.data[:, :2] for each in wanted])):
            return
        found = _pool(placed, required[0].shape[1])
        distances = nearest(np.concatenate(required), found)
        row = int((distances > 1).argmax())
        labels = np.repeat([each.label for each in wanted], [len(each.data) for each in wanted])
        of = f" of {str(labels[row])!r}" if labels[row] else ""
        advice = (
            f"The {noun}s are not the expected ones." if len(found) else f"The {noun}s are missing."
        )
        detail = (
            f"the {noun}{of} at {self._at(rows[row])} is missing, "
            f"as are {(distances > 1).sum()} of the {len(rows)} in all"
        )
        yield float(distances.max()), self._flaw(advice, detail)

    def _none_is_extra(self, noun: str, drawn: list[Series], is_stray: np.ndarray) -> Findings:
        if is_stray.any():
            row = _pool([each.data[:, :2] for each in drawn])[is_stray.argmax()]
            detail = f"the {noun} at {self._at(row)} is extra, as are {is_stray.sum()} in all"
            yield math.inf, self._flaw(f"There are {noun}s that were not asked for.", detail)

    def _gather_entries(
        self,
        noun: str,
        wanted: list[Series],
        required: list[Floats],
        drawn: list[Series],
        placed: list[Floats],
    ) -> None:
        """Points and bars are pooled, so it is the legend that says which belong together."""
        classes, groups = _by_label(wanted, required), _by_label(drawn, placed)
        groups.pop("", None)
        groups = dict(list(groups.items())[: len(classes) + 50])
        for label, members in classes.items():
            if not label or not len(members):
                continue
            is_in = {text: nearest(members, group) <= 1 for text, group in groups.items()}
            rest = _pool(
                [v for key, v in classes.items() if key not in ("", label)], members.shape[1]
            )
            foreign = rest[nearest(rest, members) > 1]
            pure = [
                t for t in groups if is_in[t].any() and not (nearest(foreign, groups[t]) <= 1).any()
            ]
            place = f"the {noun} {label!r} in {self._name}"
            if np.any([is_in[text] for text in pure], axis=0).all():
                pure.sort(key=lambda text: (-is_in[text].sum(), -likeness(text, label)))
                self.entries.append(Wording(place, label, (pure[0],)))
            elif np.any(list(is_in.values()), axis=0).all():
                self.mixed_entries.append(place)
            else:
                self.entries.append(Wording(place, label, ("",)))

    def images(self) -> Findings:
        """Behind other data an image is a backdrop, which contours would draw as well."""
        drawn, wanted = self._answer.images, self._reference.images
        if not wanted or self._reference.of(*LINES, *BARS, "points"):
            return
        advice = "The image is not the expected one."
        if not drawn or drawn[-1].shape != wanted[-1].shape:
            found = f"its shape is {drawn[-1].shape}" if drawn else "there is none"
            yield math.inf, self._flaw(advice, f"{found}; expected shape {wanted[-1].shape}")
            return
        image, matrix = drawn[-1], wanted[-1]
        errors = np.abs(image - matrix) / (np.ptp(matrix) or np.abs(matrix).max() or 1)
        errors /= self._ruler.tolerance
        cell = tuple(map(int, np.unravel_index((errors > 1).argmax(), errors.shape)))
        detail = f"entry {cell} is {image[cell]:.8g}; expected {matrix[cell]:.8g}"
        yield float(errors.max()), self._flaw(advice, detail)

    def limits(self, kinds: list[str]) -> Findings:
        """What the reference shows must not lie outside the answer's axes."""
        for series in self._reference.of(*kinds):
            places = self._path(series) if series.kind in GUIDES else self._ruler.place(series.data)
            # Any stretch of a straight fit or boundary shows it as well as the whole.
            is_fit = bool(self._reference.of("points")) and is_straight(places)
            is_stroke = series.kind in (*LINES, *GUIDES) and (len(places) == 2 or is_fit)
            if is_stroke:
                first, last = ends(places)
                places = np.linspace(first, last, 101)
            places = places[self._in_view(self._reference, places)]
            hidden = int((~self._in_view(self._answer, places)).sum())
            if hidden and (
                hidden == len(places) if is_stroke else hidden > _MOST_HIDDEN * len(places)
            ):
                (left, right), (low, high) = (axis.limits for axis in self._answer.axes)
                detail = (
                    f"x runs from {left:.4g} to {right:.4g}, and y from {low:.4g} to {high:.4g}"
                )
                yield math.inf, self._flaw("The limits of the axes hide some of the data.", detail)

    def _in_view(self, panel: Panel, places: Floats) -> np.ndarray:
        low, high = self._ruler.place(np.column_stack([axis.limits for axis in panel.axes]))
        return np.asarray(((low - 1 <= places) & (places <= high + 1)).all(axis=1))


def _box(path: Floats) -> list[float]:
    return [*path.min(axis=0).tolist(), *path.max(axis=0).tolist()]


def _common_box(path: Floats, other: Floats) -> Floats:
    corners = np.reshape(_box(other), (2, 2))
    return np.asarray(corners.clip(path.min(axis=0), path.max(axis=0)))


def _is_guide(line: Series, path: Floats) -> bool:
    """Level and upright lines and the diagonal y = x help the eye, however they were drawn."""
    is_diagonal = len(path) == 2 and np.array_equal(*line.data.T)
    is_corner = len(path) == 3 and np.abs(np.diff(path, axis=0)).min(axis=1).max() <= 1
    is_flat = np.ptp(path, axis=0).min() <= 1
    return bool(line.kind in GUIDES or is_diagonal or is_corner or is_flat)


def _pool(parts: list[Floats], columns: int = 2) -> Floats:
    return np.concatenate([np.empty((0, columns)), *parts])


def _by_label(series: list[Series], places: list[Floats]) -> dict[str, Floats]:
    groups: dict[str, list[Floats]] = {}
    for each, placed in zip(series, places, strict=True):
        groups.setdefault(each.label, []).append(placed)
    return {label: np.concatenate(parts) for label, parts in groups.items()}


def _crowding(bars: list[Series], along: int) -> float:
    """The width of the closest bars over the distance between them: 1 where they touch."""
    rows = _pool([each.data for each in bars], 4)
    places, first = np.unique(rows[:, along], return_index=True)
    widths = rows[first, 3]
    return float(((widths[:-1] + widths[1:]) / 2 / np.diff(places)).max(initial=0))
