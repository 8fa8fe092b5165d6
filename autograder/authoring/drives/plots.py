"""Describe a plot as plain data, in the form that `judge/plots/form.py` reads.

This source is copied to run beside the student's code, so it imports nothing of ours.
"""

from __future__ import annotations

import contextlib
import datetime
import itertools
import sys
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

import numpy as np

_MOST_PIXELS = 500_000


def drawn(subject: Any, /, *args: Any, **kwargs: Any) -> dict[str, Any]:
    """What `subject(*args, **kwargs)` draws, or what a figure, some axes or a seaborn grid hold."""
    if not callable(subject):
        return {"plot": _panels_of(_axes_in(subject))}
    with _recording_figures() as pages:
        result = subject(*args, **kwargs)
        made = {page.figure for page in pages}
        older = [ax for ax in _axes_in([*args, *kwargs.values(), result]) if ax.figure not in made]
        panels = _panels_of([ax for ax in older if ax.figure.figure not in made])
        for page in pages:
            panels += (not page.is_cleared and _panels_of(page.figure.axes)) or page.published
    return {"plot": panels}


@contextlib.contextmanager
def _recording_figures() -> Iterator[list[SimpleNamespace]]:
    """Give pyplot a backend that shows nothing, and list a page for each figure that is made.

    A figure that is shown or saved, and then cleared for another plot, fills several pages.
    """
    import matplotlib.pyplot as plt
    from matplotlib._pylab_helpers import Gcf
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    pages: list[SimpleNamespace] = []
    create, clear = Figure.__init__, Figure.clear

    def nothing(*args: Any, **kwargs: Any) -> None:
        pass

    def open_pages(figure: Any) -> list[SimpleNamespace]:
        return [page for page in pages if page.figure is figure and not page.is_cleared]

    def on_create(figure: Any, *args: Any, **kwargs: Any) -> None:
        create(figure, *args, **kwargs)
        if not open_pages(figure):
            pages.append(SimpleNamespace(figure=figure, published=[], is_cleared=False))

    def on_publish(figure: Any, *args: Any, **kwargs: Any) -> None:
        for page in open_pages(figure):
            page.published = _panels_of(figure.axes)

    def on_clear(figure: Any, *args: Any, **kwargs: Any) -> None:
        for page in open_pages(figure):
            page.is_cleared = True
            pages.append(SimpleNamespace(figure=figure, published=[], is_cleared=False))
        clear(figure, *args, **kwargs)

    def on_show(*args: Any, block: bool | None = None, **kwargs: Any) -> None:
        # As in a notebook, what is drawn next starts a new figure. `plt.pause` does not block.
        if block is not False:
            Gcf.figs.clear()

    def new_manager(number: int, *args: Any, FigureClass: Any = Figure, **kwargs: Any) -> Any:
        return canvas.new_manager(FigureClass(*args, **kwargs), number)

    canvas: Any = type(
        "Canvas", (FigureCanvasAgg,), {"draw_idle": nothing, "start_event_loop": nothing}
    )
    backend = SimpleNamespace(
        FigureCanvas=canvas,
        new_figure_manager=new_manager,
        draw_if_interactive=nothing,
        show=on_show,
    )
    replacements = [
        # Not `plt.show` itself, which a notebook may have imported by name.
        (plt, "_get_backend_mod", lambda: backend),
        (Gcf, "figs", type(Gcf.figs)()),
        (Figure, "__init__", on_create),
        (Figure, "clear", on_clear),
        (Figure, "tight_layout", nothing),
        *((Figure, name, on_publish) for name in ("show", "savefig", "_ipython_display_")),
    ]
    with plt.rc_context({"interactive": False}), contextlib.ExitStack() as undo:
        for owner, name, replacement in replacements:
            if name in vars(owner):
                undo.callback(setattr, owner, name, vars(owner)[name])
            else:
                undo.callback(delattr, owner, name)
            setattr(owner, name, replacement)
        yield pages


def _axes_in(value: Any, depth: int = 3) -> list[Any]:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure, SubFigure

    if isinstance(value, Axes):
        return _overlaid(value)
    if isinstance(value, (Figure, SubFigure)):
        return list(value.axes)
    if isinstance(value, Artist) and value.axes is not None:
        # What `plt.plot` and `plt.hist` return.
        return _axes_in(value.axes)
    if any(kind.__module__.startswith("seaborn") for kind in type(value).__mro__):
        return _axes_in(getattr(value, "figure", None))
    if isinstance(value, np.ndarray) and value.dtype == object:
        value = list(value.flat)
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, (list, tuple)) and depth and len(value) <= 1000:
        return list(dict.fromkeys(ax for item in value for ax in _axes_in(item, depth - 1)))
    return []


def _overlaid(ax: Any) -> list[Any]:
    """The axes and their twins, in the order in which they were made."""
    twins = ax._twinned_axes.get_siblings(ax)
    return [other for other in ax.figure.figure.axes if other in twins] or [ax]


def _panels_of(axes: list[Any]) -> list[dict[str, Any]]:
    figures = list(dict.fromkeys(ax.figure.figure for ax in axes))

    def reading_order(ax: Any) -> tuple[int, int, float]:
        box = ax.get_position(original=True).transformed(ax.figure.transSubfigure)
        return figures.index(ax.figure.figure), -round(box.y1 / 10), box.x0

    contents = {
        ax: _contents_of(ax)
        for ax in sorted(axes, key=reading_order)
        if ax.get_visible() and not hasattr(ax, "_colorbar")
    }
    filled = [ax for ax, content in contents.items() if any(map(len, content.values()))]
    panels = []
    for index, ax in enumerate(filled):
        series = contents[ax]["series"]
        neighbours = [other for other in filled if other.figure is ax.figure]
        _add_legend_entries(ax, series)
        panel = {
            **contents[ax],
            **_titles_of(ax, is_alone=all(other in _overlaid(ax) for other in neighbours)),
            "x": _axis_of(ax, 0, series),
            "y": _axis_of(ax, 1, series),
            "is_twin": any(other in filled[:index] for other in _overlaid(ax)),
        }
        panel["series"] = [{key: each[key] for key in ("kind", "label", "data")} for each in series]
        panels.append(panel)
    return panels


def _shown_text(text: Any) -> str:
    return str(text.get_text()).strip() if text is not None and text.get_visible() else ""


def _titles_of(ax: Any, is_alone: bool) -> dict[str, Any]:
    places = ("center", "left", "right")
    titles = [twin.get_title(place).strip() for twin in _overlaid(ax) for place in places]
    suptitle = _shown_text(ax.figure._suptitle)
    titles = [title for title in [*titles, suptitle * is_alone] if title] or [""]
    return {"titles": titles, "suptitle": "" if is_alone and len(titles) == 1 else suptitle}


def _contents_of(ax: Any) -> dict[str, Any]:
    from matplotlib.collections import QuadMesh
    from matplotlib.container import BarContainer, ErrorbarContainer, StemContainer
    from matplotlib.image import AxesImage

    if ax.name != "rectilinear":
        return {"series": [], "images": [], "unread": [f"{ax.name} axes"] * ax.has_data()}
    # Only this layer, in which matplotlib and seaborn draw medians, gives a box plot away.
    if any(line.get_zorder() == 2.1 and len(line.get_xydata()) == 2 for line in ax.lines):
        return {"series": [], "images": [], "unread": ["box plot"]}
    ax.get_xlim()  # Brings the limits up to date, and with them the transforms.
    bars = [each for each in ax.containers if isinstance(each, BarContainer)]
    errors = [each for each in ax.containers if isinstance(each, ErrorbarContainer)]
    skipped = {patch for each in bars for patch in each}
    skipped |= {part for each in errors for part in (*each.lines[1], *each.lines[2])}
    skipped |= {each.baseline for each in ax.containers if isinstance(each, StemContainer)}
    series, images, unread = _bars_of(bars), [], set()
    for artist in (*ax.lines, *ax.collections, *ax.patches, *ax.images):
        if artist in skipped or not _is_seen(artist):
            continue
        matrix = artist.get_array() if isinstance(artist, (AxesImage, QuadMesh)) else None
        if matrix is not None and 0 < matrix.size <= _MOST_PIXELS:
            images.append(np.ma.masked_invalid(matrix.astype(float)).filled(0))
            continue
        if (found := _series_of(ax, artist)) is None:
            unread.add(type(artist).__name__)
        series += found or []
    series = [each for each in series if len(each["data"]) and each["look"][0] is not None]
    return {"series": series, "images": images, "unread": sorted(unread)}


def _is_seen(artist: Any) -> bool:
    alpha = artist.get_alpha()
    return bool(artist.get_visible() and (alpha is None or np.any(alpha)))


def _new_series(kind: str, data: Any, artist: Any, look: Any = None) -> dict[str, Any]:
    """Until `_add_legend_entries`, the label is the artist's own, which no legend need show."""
    data = np.ma.filled(np.ma.array(data, dtype=float, copy=True), np.nan)
    return {
        "kind": kind,
        "data": data[np.isfinite(data).all(axis=-1)] if data.size else np.empty((0, 2)),
        "label": str(artist.get_label()),
        "look": look or _looks_of(artist)[0],
    }


def _series_of(ax: Any, artist: Any) -> list[dict[str, Any]] | None:
    """None if the artist is of a kind that is not read."""
    from matplotlib import collections, lines, patches

    if isinstance(artist, lines.Line2D):
        return _series_of_line(ax, artist)
    if isinstance(artist, collections.PathCollection):
        if artist.get_offset_transform() != ax.transData or not np.any(artist.get_sizes()):
            return []
        offsets: Any = artist.get_offsets()
        looks = _looks_of(artist)
        rows: dict[Any, list[int]] = {}
        for row in range(len(offsets)):
            rows.setdefault(looks[row % len(looks)], []).append(row)
        # So many colours are a scale, and not classes.
        if len(rows) > 100:
            return [_new_series("points", offsets, artist, looks[0])]
        parts = [_new_series("points", offsets[rows[look]], artist, look) for look in rows]
        return [{**part, "call": artist} for part in parts]
    is_patch = isinstance(artist, patches.Patch)
    if (artist.get_data_transform() if is_patch else artist.get_transform()) != ax.transData:
        return []
    if isinstance(artist, collections.LineCollection):
        look = _looks_of(artist)[0]
        return [_new_series("line", part, artist, look) for part in artist.get_segments()]
    if isinstance(artist, (patches.StepPatch, patches.Polygon)):
        outline: Any = artist.get_path().vertices
        is_rectangle = len(outline) <= 5
        return _bars_under(outline, "steps" if is_rectangle else "bars", artist) or None
    if isinstance(artist, collections.PolyCollection) and len(artist.get_paths()) == 1:
        return _bars_under(np.asarray(artist.get_paths()[0].vertices), "steps", artist) or None
    return None


def _series_of_line(ax: Any, line: Any) -> list[dict[str, Any]]:
    from matplotlib.lines import AxLine

    data = np.array(line.get_xydata(), dtype=float)
    is_joined = line.get_linestyle() != "None" and line.get_linewidth() > 0
    if isinstance(line, AxLine):
        ends = (line.get_transform() - ax.transData).transform(data)
        return [_new_series("axline", ends, line)]
    if line.get_transform() == ax.get_yaxis_transform() and len(data) == 2:
        return [_new_series("hline", np.c_[ax.get_xlim(), data[:, 1]], line)]
    if line.get_transform() == ax.get_xaxis_transform() and len(data) == 2:
        return [_new_series("vline", np.c_[data[:, 0], ax.get_ylim()], line)]
    if line.get_transform() != ax.transData:
        return []
    is_finite = np.isfinite(data).all(axis=1)
    is_marked = bool(_looks_of(line)[0][2]) and line.get_markersize() > 0
    marked = line.get_markevery()
    is_picked = isinstance(marked, (list, np.ndarray))
    points = [_new_series("points", data[marked] if is_picked else data, line)] * is_marked
    if not is_joined or is_finite.sum() < 2:
        return points
    # seaborn draws an error bar with caps as one line of three strokes.
    if is_finite.tolist() == [True, True, False, True, True, False, True, True] and not is_marked:
        return []
    if line.get_drawstyle() == "default":
        return [_new_series("line", data, line), *points * is_picked]
    corners = line.get_path().vertices
    return [_new_series("stepped line", corners, line), *_bars_under(corners, "steps", line)]


def _bars_under(outline: Any, kind: str, artist: Any) -> list[dict[str, Any]]:
    """The bars of the histogram that has this outline, if there is one."""
    outline = outline[np.isfinite(outline).all(axis=1)]
    if len(outline) < 3 or np.diff(outline, axis=0).all(axis=1).any():
        return []
    for along, direction in ((0, ""), (1, "sideways ")):
        levels: dict[tuple[float, float], list[float]] = {}
        for start, end in itertools.pairwise(outline):
            if start[along] != end[along]:
                span = min(start[along], end[along]), max(start[along], end[along])
                levels.setdefault(span, []).append(start[1 - along])
        spans = np.array(sorted(levels))
        if len(spans) and (spans[1:, 0] >= spans[:-1, 1]).all():
            rows = []
            for (low, high), found in levels.items():
                base, top = sorted([0.0, *found][-2:], key=abs)
                tip = ((low + high) / 2, top)
                rows.append([tip[along], tip[1 - along], base, high - low])
            return [_new_series(direction + kind, rows, artist)]
    return []


def _bars_of(containers: list[Any]) -> list[dict[str, Any]]:
    series, calls = [], []
    for container in containers:
        is_sideways = container.orientation == "horizontal"
        rows: dict[Any, list[list[float]]] = {}
        for bar in filter(_is_seen, container):
            (x, y), width, height = bar.get_xy(), bar.get_width(), bar.get_height()
            upright = [x + width / 2, y + height, y, abs(width)]
            sideways = [x + width, y + height / 2, x, abs(height)]
            rows.setdefault(_looks_of(bar)[0], []).append(sideways if is_sideways else upright)
        kind = "sideways bars" if is_sideways else "bars"
        parts = [_new_series(kind, rows[look], container, look) for look in rows]
        series += [{**part, "call": container[0]} for part in parts]
        calls += parts if len(parts) == 1 else []
    if len(calls) == len(series) > 1 and len({(s["kind"], len(s["data"])) for s in calls}) == 1:
        _centre_groups([each["data"] for each in calls], int(calls[0]["kind"] != "bars"))
    return series


def _centre_groups(bars: list[Any], along: int) -> None:
    """Move bars that stand side by side to the middle of their group, which they all stand for."""
    places = np.sort([each[:, along] for each in bars], axis=0)
    if places.shape[1] < 2:
        return
    within, between = np.diff(places, axis=0), np.diff(np.sort(places.mean(axis=0))).min()
    pitch, width = within.mean(), bars[0][0, 3]
    is_side_by_side = np.allclose(within, pitch) and 0.5 * width < pitch < 1.5 * width
    if is_side_by_side and (pitch * len(bars) < 0.999 * between or np.isclose(pitch, width)):
        for each in bars:
            each[:, along] = places.mean(axis=0)


def _looks_of(artist: Any) -> list[tuple[Any, str, bytes]]:
    """The colour, dashes and marker by which a reader finds an artist in the legend.

    A collection may have a look for each of its members.
    """
    from matplotlib import collections, colors, lines, markers

    def shape(path: Any) -> bytes:
        return bytes((np.round(path.vertices, 3) + 0.0).tobytes())

    def tints(*choices: Any) -> list[Any]:
        seen = [rgba for rgba in map(colors.to_rgba_array, choices) if rgba[:, 3].any()]
        return [tuple(row) for row in seen[0][:, :3].round(3).tolist()] if seen else [None]

    if isinstance(artist, lines.Line2D):
        style = markers.MarkerStyle(artist.get_marker())
        marker = shape(style.get_path().transformed(style.get_transform()))
        if artist.get_linestyle() == "None":
            tint = tints(artist.get_markerfacecolor(), artist.get_markeredgecolor())[0]
            return [(tint, "", marker)]
        # The line style calls every custom pattern "--".
        dashes = getattr(artist, "_unscaled_dash_pattern", artist.get_linestyle())
        return [(tints(artist.get_color())[0], str(dashes), marker)]
    if isinstance(artist, collections.LineCollection):
        return [(tints(artist.get_color())[0], "strokes", b"")]
    if isinstance(artist, collections.PathCollection):
        artist.update_scalarmappable()
        faces = tints(artist.get_facecolor(), artist.get_edgecolor())
        shapes = [shape(path) for path in artist.get_paths()] or [b""]
        count = max(len(faces), len(shapes))
        return [(faces[n % len(faces)], "", shapes[n % len(shapes)]) for n in range(count)]
    if not hasattr(artist, "get_facecolor"):
        return [(None, "", b"")]
    return [(tints(artist.get_facecolor(), artist.get_edgecolor())[0], "patch", b"")]


def _add_legend_entries(ax: Any, series: list[dict[str, Any]]) -> None:
    """Label each series as a reader would: `legend(names)` and seaborn set no label on it."""
    from matplotlib.legend import Legend

    holders = dict.fromkeys([*_overlaid(ax), ax.figure, ax.figure.figure])
    entries = [
        (_looks_of(handle)[0], _shown_text(text))
        for holder in holders
        for legend in holder.get_children()
        if isinstance(legend, Legend) and legend.get_visible()
        for handle, text in zip(legend.legend_handles, legend.get_texts(), strict=False)
        if handle is not None
    ]
    looks, labels = {each["look"] for each in series}, {each["label"] for each in series}
    spare = [(look, text) for look, text in entries if look not in looks and text not in labels]
    earlier: dict[Any, int] = {}
    for each in series:
        alike = [text for look, text in entries if look == each["look"]]
        # Entries that look alike were given to the series in turn.
        turn = earlier[each["look"]] = earlier.get(each["look"], -1) + 1
        alike = alike[turn:] + alike[:turn]
        named = [text for _, text in entries if text == each["label"]]
        same_colour = [text for look, text in spare if look[0] == each["look"][0]]
        each["label"] = [*(t for t in alike if t in named), *alike, *named, *same_colour, ""][0]
    # What one call drew is one series again, unless the legend tells its colours apart.
    texts: dict[Any, set[str]] = {}
    for each in series:
        texts.setdefault(each.setdefault("call", id(each)), set()).add(each["label"])
    merged: dict[Any, dict[str, Any]] = {}
    for each in series:
        if len(only := texts[each["call"]] - {""}) == 1 and len(entries) == 1:
            [each["label"]] = only
        first = merged.setdefault((each["call"], each["label"]), each)
        if first is not each:
            first["data"] = np.concatenate([first["data"], each["data"]])
    series[:] = merged.values()


def _axis_of(ax: Any, along: int, series: list[dict[str, Any]]) -> dict[str, Any]:
    """Describe an axis, and move the series from its internal positions to what they stand for."""

    def label_of(other: Any) -> str:
        axis = (other.xaxis, other.yaxis)[along]
        return _shown_text(axis.label) if other.axison and axis.get_visible() else ""

    axis = (ax.xaxis, ax.yaxis)[along]
    sharing = (ax.get_shared_x_axes(), ax.get_shared_y_axes())[along].get_siblings(ax)
    borrowed = sorted(filter(None, map(label_of, sharing)))
    common = _shown_text((ax.figure._supxlabel, ax.figure._supylabel)[along])
    limits = np.sort(np.array((ax.get_xlim(), ax.get_ylim())[along], dtype=float))
    names, periods = _tick_names(axis), np.empty(0)
    is_categorical = bool(names) and _snap_to_ticks(series, along, list(names))
    stands_for: dict[float, float] = {}
    if is_categorical:
        stands_for = _values_named(names)
    elif along == 0 and series:
        stands_for = _period_starts(ax, series)
        periods = np.array(list(stands_for.values()), dtype=float)
    if stands_for:
        places, values = np.array(sorted(stands_for.items())).T
        for each in series:
            each["data"][:, along] = np.interp(each["data"][:, along], places, values)
            each["data"][:, 3:] = 0  # A bar's width stands for nothing.
        seen = values[(limits[0] <= places) & (places <= limits[1])]
        limits = np.array([seen.min(), seen.max()] if len(seen) else [1e300, 1e300])
        names, is_categorical = {}, False
    return {
        "labels": [label_of(ax) or common, *borrowed],
        "scale": str(axis.get_scale()),
        "limits": limits,
        "ticks": np.array(list(names), dtype=float),
        "names": list(names.values()),
        "is_categorical": is_categorical,
        "periods": periods,
    }


def _tick_names(axis: Any) -> dict[float, str]:
    """The names that were given to ticks, however that was done."""
    from matplotlib import category, ticker

    formatter = axis.get_major_formatter()
    if isinstance(formatter, category.StrCategoryFormatter):
        ticks = list(axis.units._mapping.values())
    elif isinstance(formatter, (ticker.FixedFormatter, ticker.FuncFormatter)):
        is_fixed = isinstance(axis.get_major_locator(), ticker.FixedLocator)
        if not is_fixed and isinstance(formatter, ticker.FuncFormatter):
            return {}
        ticks = list(axis.get_majorticklocs())
    else:
        return {}
    pairs = zip(ticks, formatter.format_ticks(ticks), strict=True)
    names = {float(tick): str(name).strip() for tick, name in pairs if str(name).strip()}
    is_plain = all(name in (f"{tick:g}", str(tick)) for tick, name in names.items())
    return {} if is_plain else dict(sorted(names.items()))


def _snap_to_ticks(series: list[dict[str, Any]], along: int, ticks: list[float]) -> bool:
    """Whether the ticks merely count off categories. If so, bars are moved onto their tick."""
    if not (0 <= ticks[0] < 2 and np.allclose(np.diff(ticks), 1)):
        return False
    moves = []
    for each in series:
        kind, places = each["kind"], each["data"][:, along]
        nearest = np.array(ticks)[np.round(places - ticks[0]).clip(0, len(ticks) - 1).astype(int)]
        distance = np.abs(places - nearest).max()
        if kind == ("bars", "sideways bars")[along] and distance <= 0.5:
            moves.append((places, nearest))
        elif kind.endswith("bars") or (distance > 1e-9 and (kind == "points" or len(places) > 2)):
            return False
    for places, nearest in moves:
        places[:] = nearest
    return True


def _values_named(names: dict[float, str]) -> dict[float, float]:
    """The numbers or dates that the names spell, if they all do."""
    from matplotlib import dates

    def as_date(name: str) -> float:
        return float(dates.date2num(datetime.datetime.fromisoformat(name)))  # type: ignore[no-untyped-call]

    for read in (float, as_date):
        with contextlib.suppress(ValueError):
            values = {tick: read(name.replace("−", "-")) for tick, name in names.items()}
            return values if np.isfinite(list(values.values())).all() else {}
    return {}


def _period_starts(ax: Any, series: list[dict[str, Any]]) -> dict[float, float]:
    """pandas draws regular dates as a count of periods. The date on which each one starts."""
    frequency = getattr(ax, "freq", None)
    if frequency is None:
        return {}
    pd = sys.modules["pandas"]
    from matplotlib import dates

    counts = np.unique(np.concatenate([each["data"][:, 0] for each in series]).round())
    counts = np.union1d(counts, counts + 1)
    starts = [pd.Period(ordinal=int(count), freq=frequency).to_timestamp() for count in counts]
    return dict(zip(counts, dates.date2num(starts), strict=True))  # type: ignore[no-untyped-call]
