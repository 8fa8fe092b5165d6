"""Read the description of a plot that `drawn` makes. It may be forged, so nothing is assumed."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..flaws import Flaw

Floats = NDArray[np.float64]
_T = TypeVar("_T")

LINES = ("line", "stepped line")
GUIDES = ("hline", "vline", "axline")
BARS = ("bars", "sideways bars")
# The bars under a stepped line or a stepped shading, which may or may not be a histogram.
STEPS = ("steps", "sideways steps")
_COLUMNS = dict.fromkeys((*LINES, *GUIDES, "points"), 2) | dict.fromkeys((*BARS, *STEPS), 4)
_LONGEST_TEXT = 300
_MOST_PARTS = 10_000


@dataclass(frozen=True, eq=False)
class Series:
    """A row of `data` is x and y. For a bar those are its tip, and its base and width follow."""

    kind: str
    label: str
    data: Floats


@dataclass(frozen=True, eq=False)
class Axis:
    """The first label is the axis's own. The rest are those of the axes that it is shared with."""

    labels: list[str]
    scale: str
    limits: Floats
    names: dict[float, str]
    is_categorical: bool
    # The dates on which periods start, where pandas has drawn each date as its month, say.
    periods: Floats


@dataclass(frozen=True, eq=False)
class Panel:
    """A twin is drawn over the panel before it, against an axis of its own."""

    series: list[Series]
    images: list[Floats]
    unread: list[str]
    titles: list[str]
    suptitle: str
    axes: tuple[Axis, Axis]
    is_twin: bool

    def of(self, *kinds: str) -> list[Series]:
        return [series for series in self.series if series.kind in kinds]


def is_plot(value: Any) -> bool:
    """Whether a value looks like what `drawn` returns. Its panels may still be malformed."""
    return isinstance(value, dict) and len(value) == 1 and isinstance(value.get("plot"), list)


def read_plot(value: Any) -> list[Panel]:
    """The panels of a plot, or a `Flaw`."""
    _require(is_plot(value))
    return [_panel(each) for each in _list(value["plot"])]


def _require(is_well_formed: object) -> None:
    if not is_well_formed:
        raise Flaw("The answer is not a plot that can be read.")


def _typed(value: Any, kind: type[_T]) -> _T:
    _require(isinstance(value, kind))
    return value  # type: ignore[no-any-return]


def _list(value: Any, at_least: int = 0) -> list[Any]:
    _require(at_least <= len(_typed(value, list)) <= _MOST_PARTS)
    return list(value)


def _text(value: Any) -> str:
    text = _typed(value, str)[:_LONGEST_TEXT]
    return "".join(letter if letter.isprintable() else " " for letter in text).strip()


def _floats(value: Any, *dimensions: int) -> Floats:
    array = _typed(value, np.ndarray)
    _require(array.dtype == float and array.ndim in dimensions and np.isfinite(array).all())
    return array


def _panel(value: Any) -> Panel:
    get = _typed(value, dict).get
    images = [_floats(image, 1, 2, 3) for image in _list(get("images"))]
    _require(all(image.size for image in images))
    return Panel(
        [_series(each) for each in _list(get("series"))],
        images,
        [_text(name) for name in _list(get("unread"))],
        [_text(title) for title in _list(get("titles"), at_least=1)[:10]],
        _text(get("suptitle")),
        (_axis(get("x")), _axis(get("y"))),
        _typed(get("is_twin"), bool),
    )


def _series(value: Any) -> Series:
    get = _typed(value, dict).get
    kind, data = _text(get("kind")), _floats(get("data"), 2)
    _require(len(data) and data.shape[1] == _COLUMNS.get(kind))
    return Series(kind, _text(get("label")), data)


def _axis(value: Any) -> Axis:
    get = _typed(value, dict).get
    limits, ticks = _floats(get("limits"), 1), _floats(get("ticks"), 1)
    names = [_text(name) for name in _list(get("names"))]
    _require(len(limits) == 2 and len(ticks) == len(names))
    return Axis(
        [_text(label) for label in _list(get("labels"), at_least=1)[:100]],
        _text(get("scale")),
        limits,
        dict(sorted(zip(ticks.tolist(), names, strict=True))),
        _typed(get("is_categorical"), bool),
        np.sort(_floats(get("periods"), 1)),
    )
