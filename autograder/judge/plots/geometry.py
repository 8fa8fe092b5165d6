"""Distances between what two plots draw, in units of the tolerance: up to 1 is the same place."""

from __future__ import annotations

import itertools

import numpy as np

from .form import Floats, Panel, Series

_FAR = 1e17
_CELL_HASH = np.array([1, 0x1E3779B97F4A7C15, 0x42B2AE3D27D4EB4F], dtype=np.int64)


class Ruler:
    """Measures along the reference's axes, in their scale, relative to the extent of its data."""

    def __init__(self, reference: Panel, tolerance: float) -> None:
        self.tolerance = max(tolerance, 1e-15)
        self.is_log = [axis.scale == "log" for axis in reference.axes]
        self._spans = [self._span(reference, along) for along in (0, 1)]

    def _span(self, reference: Panel, along: int) -> tuple[float, float]:
        endless = ("axline", ("hline", "vline")[along])
        rising = ("sideways bars", "bars")[along]
        parts = [each.data[:, along] for each in reference.series if each.kind not in endless]
        parts += [each.data[:, 2] for each in reference.of(rising)]
        values = np.concatenate(parts or [reference.axes[along].limits])
        if self.is_log[along]:
            values = np.log10(values[values > 0])
        if not len(values):
            return 0.0, 1.0
        extent, size = float(np.ptp(values)), float(np.abs(values).max())
        # An extent that is only rounding error says nothing about the size of the data.
        return float(values.min()), extent if extent > 1e-9 * size else size or 1.0

    def along(self, along: int, values: Floats) -> Floats:
        start, extent = self._spans[along]
        if self.is_log[along]:
            values = np.where(values > 0, np.log10(values), start - extent)
        return np.nan_to_num((values - start) / extent / self.tolerance, nan=_FAR).clip(-_FAR, _FAR)

    def place(self, data: Floats) -> Floats:
        return np.column_stack([self.along(0, data[:, 0]), self.along(1, data[:, 1])])


def nearest(points: Floats, others: Floats) -> Floats:
    """How far each point is from one of `others`. Anything over 1 only means "too far".

    Points are looked up in a grid, so that no arrangement of them takes quadratic time.
    """
    distances = np.full(len(points), np.inf)
    if not len(others):
        return distances
    weights = _CELL_HASH[: points.shape[1]]
    cells, first, counts = np.unique(
        np.floor(others).astype(np.int64) @ weights, return_index=True, return_counts=True
    )
    homes = np.floor(points).astype(np.int64) @ weights
    for step in np.array(list(itertools.product((0, -1, 1), repeat=len(weights)))) @ weights:
        rows = np.flatnonzero(distances > 1)
        found = np.searchsorted(cells, homes[rows] + step).clip(max=len(cells) - 1)
        gap = np.abs(points[rows] - others[first[found]]).max(axis=1)
        # Only one point of a cell is measured, and another may be nearer.
        gap = np.where((counts[found] > 1) & (gap <= 2), gap.clip(max=1), gap)
        distances[rows] = np.minimum(distances[rows], gap)
    return distances


def path_distance(path: Floats, other: Floats) -> float:
    """How far apart two lines are, whichever way they run and however many vertices they have."""
    if len(path) == len(other):
        distance = min(float(np.abs(path - way).max()) for way in (other, other[::-1]))
        if distance <= 1:
            return distance
    # A straight line looks the same in whatever order its vertices are joined.
    path, other = (ends(each) if is_straight(each) else each for each in (path, other))
    return min(_distance_in_step(path, way) for way in (other, other[::-1]))


def _distance_in_step(path: Floats, other: Floats) -> float:
    """The widest gap between two walkers who each cover one line in the same time."""
    walked = [np.r_[0, np.hypot(*np.diff(each, axis=0).T).cumsum()] for each in (path, other)]
    own, others = (lengths / (lengths[-1] or 1) for lengths in walked)
    times = np.r_[own, others]
    gaps = [
        np.interp(times, own, path[:, n]) - np.interp(times, others, other[:, n]) for n in (0, 1)
    ]
    return float(np.abs(gaps).max())


def ends(path: Floats) -> Floats:
    """The two vertices that lie furthest apart along the longer side of a line's bounding box."""
    longer = path[:, np.ptp(path, axis=0).argmax()]
    return path[[longer.argmin(), longer.argmax()]]


def is_straight(path: Floats) -> bool:
    return distance_from_straight(path, ends(path)) <= 1


def distance_from_straight(points: Floats, through: Floats) -> float:
    """How far the points stray from the endless straight line through two others."""
    run, rise = through[-1] - through[0]
    offsets = points - through[0]
    if not (run or rise):
        return float(np.abs(offsets).max())
    return float(np.abs(offsets @ [rise, -run]).max() / np.hypot(run, rise))


def guide_through(guide: Series, ruler: Ruler) -> Floats:
    """Two points on a guide line. Those that were recorded depend on the limits of the axes."""
    placed, length = ruler.place(guide.data), 1 / ruler.tolerance
    if guide.kind == "hline":
        return np.array([[0, placed[0, 1]], [length, placed[0, 1]]])
    if guide.kind == "vline":
        return np.array([[placed[0, 0], 0], [placed[0, 0], length]])
    return ends(placed)
