import copy
import math
import time

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import seaborn as sns  # noqa: F401 (the table's code uses it)
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure

from autograder.authoring.drives.plots import drawn
from autograder.judge.plots.findings import (
    describe_plot,
    plot_distance,
    plot_findings,
    require_readable,
)
from autograder.judge.plots.form import is_plot
from autograder.wire.values import Opaque, round_trip

rng = np.random.default_rng(0)
x = np.arange(1.0, 9.0)
a, b = 1 / x, 1 / x + x / 20
u, v, sample = rng.normal(size=(3, 40))
kind = (u + v > 0).astype(int)
counts, edges = np.histogram(sample, 6)
names, heights, others = ["cat", "ant", "bee"], [3.0, 1.0, 2.0], [1.0, 4.0, 2.0]
months = pd.date_range("2020-01-31", periods=8, freq=pd.offsets.MonthEnd())
days = pd.date_range("2020-01-01", periods=8)
matrix = rng.integers(9, size=(3, 3))
wide = pd.DataFrame({"train": a, "val": b}, index=x)
long = wide.rename_axis("x").reset_index().melt("x")

TWO = "plt.plot(x, a, label='training error'); plt.plot(x, b, label='validation error'); "
WORDS = "plt.title('Fit'); plt.xlabel('degree'); plt.ylabel('error'); "
LINE = "plt.plot(x, a); "
PANELS = "f, (p, q) = plt.subplots(1, 2); "
TWINS = "p = plt.gca(); q = p.twinx(); "

# For each reference: the right answers, and the wrong ones with some words of their advice.
TABLE = {
    LINE: (
        [
            "plt.figure(figsize=(3, 2)); plt.plot(x[::-1], a[::-1], 'ro--'); plt.grid(); plt.ylim(0, 2); plt.tight_layout(); plt.show()",
            "f = Figure(); f.subplots().plot(list(x), a.astype('float32')); f.savefig('/nowhere/plot.png'); f.clear()",
            LINE + "plt.scatter(x, a); plt.gcf().show(); plt.pause(9); plt.close()",
            LINE + "plt.axhline(0.3); plt.vlines(2, 0, 1); plt.plot(3, 0.9, 'r*'); plt.annotate('a', (2, 0.5), (3, 1), arrowprops={})",
            "plt.errorbar(x, a, 0.1, capsize=2); plt.fill_between(x, a - 0.1, a + 0.1); plt.axvspan(1, 2); plt.fill_between(x, 0, 0.1)",
            "plt.figure(); pd.Series(a, x).plot()",
            "sns.lineplot(x=x, y=a)",
            "[plt.plot(x[i : i + 2], a[i : i + 2]) for i in range(7)]",
            LINE + "plt.fill([1, 2, 2, 1], [0, 0, 1, 1]); plt.plot([3, 3, 1], [0, a[2], a[2]], ':')",
            "plt.plot(np.r_[x, 9], np.r_[a, np.nan])",
        ],
        {
            "pass": "Nothing",
            "plt.plot(a)": "line is not",
            "plt.plot(x, a * 1.0001)": "line is not",
            "plt.plot(x[:-1], a[:-1])": "line is not",
            "plt.plot(a, x)": "exchanged",
            "plt.scatter(x, a)": "Join",
            "plt.step(x, a)": "line is not",
            "i = [0, 2, 1, 3, 4, 5, 6, 7]; plt.plot(x[i], a[i])": "wrong order",
            LINE + "plt.plot(x, b)": "not asked for",
            LINE + "plt.scatter(x, b)": "not asked for",
            LINE + "plt.bar(x, a)": "not asked for",
            LINE + "plt.xlim(4, 8)": "hide",
            LINE + "plt.yscale('log')": "scale",
            "plt.plot(x, a, alpha=0)": "Nothing",
        },
    ),
    TWO + WORDS + "plt.legend()": (
        [
            "plt.plot(x, b, 'k--', x, a, 'k'); plt.legend(['held out', 'seen']); plt.suptitle('t'); plt.xlabel('d'); plt.ylabel('training MSE')",
            "wide.plot(title='t', xlabel='d', ylabel='e')",
            "sns.lineplot(long, x='x', y='value', hue='variable', style='variable').set_title('t', loc='left')",
            TWO + WORDS + "plt.gcf().legend()",
            WORDS + "plt.plot(x, a, 'k'); plt.plot(x, b, 'k', lw=4); plt.legend(['training error', 'validation error'])",
        ],
        {
            TWO + WORDS: "legend entry is missing",
            TWO + WORDS + "plt.legend(['validation error', 'training error'])": "swapped",
            TWO + WORDS + "plt.legend(['val', 'train'])": "swapped",
            WORDS + "plt.plot(x, a, 'k', label='a'); plt.plot(x, b, 'k--'); plt.legend()": "entry is missing",
            TWO + WORDS + "plt.legend(); plt.xlabel('Error'); plt.ylabel('d')": "swapped",
            TWO + WORDS + "plt.legend(); plt.title('')": "title is missing",
            TWO + "plt.legend(); plt.show(); " + WORDS: "title is missing",
            LINE + "plt.show(); plt.plot(x, b)": "panels",
            LINE: "line is missing",
        },
    ),
    "plt.semilogx(10**-x, a)": (
        ["plt.plot(10**-x, a); plt.xscale('log', base=2)"],
        {"plt.plot(-x, a)": "scale", "plt.semilogx(np.r_[10 ** -x[:-1], 2e-8], a)": "line is not"},
    ),
    "plt.scatter(u, v); plt.plot(np.sort(u), 2 * np.sort(u))": (
        [
            "plt.plot(u[::-1], v[::-1], 'o'); plt.plot(u, 2 * u)",
            "plt.scatter(u[:9], v[:9]); plt.scatter(u[9:], v[9:], c=u[9:]); plt.colorbar(); plt.axline((0, 0), slope=2)",
            "[plt.plot(*p, 'o-') for p in zip(u, v)]; e = np.array([u.min(), u.max()]); plt.plot(e, 2 * e)",
        ],
        {
            "plt.scatter(u[1:], v[1:]); plt.plot(u, 2 * u)": "points are not",
            "plt.scatter(np.r_[u, 0], np.r_[v, 1], c=np.r_[kind, 2]); plt.plot(u, 2 * u)": "not asked for",
            "[plt.plot(*p, 'o') for p in [*zip(u, v), (0, 1)]]; plt.plot(u, 2 * u)": "not asked for",
            "plt.scatter(u, v); plt.axline((0, 0), slope=2.1)": "line is missing",
        },
    ),
    "[plt.scatter(u[kind == k], v[kind == k], label=f'class {k}') for k in (0, 1)]; plt.legend()": (
        [
            "sns.scatterplot(x=u, y=v, hue=kind)",
            "sns.scatterplot(x=u, y=v, style=kind)",
            "plt.legend(*plt.scatter(u, v, c=kind).legend_elements())",
            "plt.scatter(u, v, c=np.array(['r', 'b'])[kind]); plt.legend([plt.Rectangle((0, 0), 1, 1, color=c) for c in 'rb'], ['no', 'yes'])",
        ],
        {
            "plt.scatter(u, v, c=kind)": "entry is missing",
            "plt.scatter(u, v, label='data'); plt.legend()": "groups",
            "sns.scatterplot(x=u, y=v, hue=u > 0)": "groups",
            "sns.scatterplot(x=u, y=v, hue=1 - kind)": "swapped",
        },
    ),
    "plt.plot(x, b); plt.axvline(4); plt.plot(x[3], b[3], 'o')": (
        ["plt.plot(x, b, 'o-', markevery=[3]); plt.plot([4, 4], [0, 1]); plt.axhline(0.5)"],
        {
            "plt.plot(x, b); plt.axvline(3); plt.plot(x[3], b[3], 'o')": "guide line",
            "plt.plot(x, b); [plt.axvline(k) for k in x]; plt.plot(x[3], b[3], 'o')": "too many",
            "plt.plot(x, b); plt.axvline(4); plt.plot(x, b, 'o')": "points are missing",
        },
    ),
    "plt.hist(sample, 6)": (
        [
            "plt.bar(edges[:-1], counts, np.diff(edges), align='edge')",
            "plt.stairs(counts, edges)",
            "plt.hist(sample, 6, histtype='step')",
            "plt.hist(sample, 6, histtype='stepfilled')",
            "pd.Series(sample).hist(bins=6, rwidth=0.9)",
            "sns.histplot(sample, bins=6)",
            "sns.histplot(sample, bins=6, element='step')",
            "sns.histplot(sample, bins=6, element='step', fill=False)",
        ],
        {
            "plt.hist(sample, 7)": "bars are not",
            "plt.hist(sample, 6, density=True)": "bars are not",
            "plt.bar(edges[:-1], counts, np.diff(edges))": "bars are not",
            "plt.bar((edges[1:] + edges[:-1]) / 2, counts, 5)": "overlap",
            "plt.hist(sample, 6, orientation='horizontal')": "wrong way",
        },
    ),
    "plt.hist(u, edges); plt.hist(v, edges)": (["plt.hist([u, v], edges)", "plt.hist([u, v], edges, rwidth=1)"], {"plt.hist([u, v], edges, stacked=True)": "bars are not"}),
    "plt.bar(names, heights)": (
        [
            "plt.bar(range(1, 4), heights, 0.3, color=list('rgb')); plt.xticks(range(1, 4), names)",
            "pd.Series(heights, names).sort_values().plot.bar()",
            "sns.barplot(x=names * 2, y=np.r_[np.add(heights, 1), np.add(heights, -1)], hue=names * 2, capsize=0.2, errorbar='sd')",
        ],
        {
            "plt.bar(sorted(names), heights)": "bars are not",
            "plt.bar(range(3), heights)": "categories",
            "plt.bar([*names, 'elk'], [*heights, 1])": "not asked for",
            "plt.bar(names, heights); plt.xlim(-0.5, 1.5)": "hide",
        },
    ),
    "pd.DataFrame({'old': heights, 'new': others}, names).plot.bar()": (
        ["i = np.arange(3); plt.bar(i, others, 0.3, label='new'); plt.bar(i + 0.3, heights, 0.3, label='old'); plt.xticks(i + 0.15, names); plt.legend()"],
        {"pd.DataFrame({'new': heights, 'old': others}, names).plot.bar()": "swapped"},
    ),
    "plt.bar([1, 5, 10], heights)": (
        ["pd.Series(heights, [1, 5, 10]).plot.bar()", "sns.barplot(x=[1, 5, 10], y=heights)", "plt.bar(['k=1', 'k=5', 'k=10'], heights)"],
        {"plt.bar(range(3), heights)": "bars are not"},
    ),
    "plt.plot(list('abcdefgh'), a)": (["pd.Series(a, list('abcdefgh')).plot()"], {"plt.plot(list('bacdefgh'), a)": "line is not"}),
    "plt.plot(months, a)": (["pd.Series(a, months).plot()"], {"pd.Series(a, months.shift(1)).plot()": "line is not"}),
    "pd.Series(a, days).plot()": (["plt.plot(days.date, a)"], {"plt.plot(days.shift(1), a)": "line is not"}),
    "plt.bar(days, a)": (["pd.Series(a, days).plot.bar()"], {}),
    PANELS + "p.plot(x, a); q.plot(x, b); p.set_ylabel('e'); q.set_ylabel('e')": (
        [
            "plt.subplot(212).plot(x, b); plt.subplot(211).plot(x, a); plt.gcf().supylabel('e')",
            "sns.relplot(long, x='x', y='value', col='variable', kind='line')",
            "[(plt.plot(x, y), plt.ylabel('e'), plt.savefig('/nowhere/plot.png'), plt.clf()) for y in (a, b)]",
        ],
        {PANELS + "p.plot(x, b); q.plot(x, a)": "line is not", TWINS + "p.plot(x, a); q.plot(x, b)": "panels"},
    ),
    TWINS + "p.plot(x, a); q.plot(x, b); p.set_xlabel('x')": (
        [TWINS + "q.plot(x, a); p.plot(x, b); p.set_xlabel('x')", "wide.plot(secondary_y='val', xlabel='x')"],
        {"plt.plot(x, a, x, b)": "panels"},
    ),
    "plt.plot([1, 2], [3, 4])": ([], {"plt.plot([0, 1], [2, 3])": "line is not"}),
    "plt.imshow(matrix)": (["sns.heatmap(matrix)"], {"plt.imshow(matrix.T)": "image"}),
}  # fmt: skip


def run(source):
    return round_trip(drawn(exec, source, dict(globals())))


@pytest.fixture(scope="module")
def plot_of():
    plots = {}
    return lambda source: plots.get(source) or plots.setdefault(source, run(source))


def first_flaw(answer, expected, tolerance=1e-6, exact_labels=False, ignore=()):
    findings = plot_findings(
        answer, expected, tolerance=tolerance, exact_labels=exact_labels, ignore=ignore
    )
    return next((flaw for excess, flaw in findings if not excess <= 1), None)


@pytest.mark.parametrize(
    ("reference", "answer"),
    [(key, each) for key, (right, _) in TABLE.items() for each in (key, *right)],
)
def test_the_same_content_passes_in_any_style(plot_of, reference, answer):
    require_readable(plot_of(reference))
    flaw = first_flaw(plot_of(answer), plot_of(reference))
    assert flaw is None, flaw.detail


@pytest.mark.parametrize(
    ("reference", "answer", "words"),
    [(key, *each) for key, (_, wrong) in TABLE.items() for each in wrong.items()],
)
def test_other_content_fails_with_advice_that_holds_no_number(plot_of, reference, answer, words):
    flaw = first_flaw(plot_of(answer), plot_of(reference))
    assert words in flaw.advice
    assert not any(map(str.isdigit, flaw.advice))


def test_the_detail_names_the_panel_the_series_and_the_point():
    flaw = first_flaw(
        *(
            run(PANELS + f"p.plot(x, a); q.plot([1, 2, 3], [1, {y}, 1], label='loss'); q.legend()")
            for y in (5, 4)
        )
    )
    assert flaw.detail == "In panel 2, the line 'loss' has point 2 at (2, 5); expected (2, 4)."


def test_the_options(plot_of):
    worded, bare = plot_of(TWO + WORDS + "plt.legend()"), plot_of(TWO + WORDS)
    respelt, reworded = (
        run(TWO + WORDS + f"plt.legend(); plt.xlabel({text!r})") for text in (" $Degree$", "d")
    )
    assert first_flaw(respelt, worded, exact_labels=True) is None
    assert "'degree'" in first_flaw(reworded, worded, exact_labels=True).advice
    assert first_flaw(bare, worded, ignore=["labels"]) is None
    for extra, aspect in [("plt.plot(x, b)", "lines"), ("plt.scatter(x, b)", "points"), ("plt.bar(x, a)", "bars"), ("plt.yscale('log')", "scales")]:  # fmt: skip
        assert first_flaw(plot_of(LINE + extra), plot_of(LINE), ignore=[aspect]) is None
    coarse, fine = (run(f"t = np.linspace(0, 3, {n}); plt.plot(t, np.sin(t))") for n in (50, 200))
    assert first_flaw(coarse, fine)
    assert first_flaw(coarse, fine, tolerance=0.01) is None


def test_a_known_mistake_is_the_same_plot_with_the_same_labels_missing(plot_of):
    worded, bare = plot_of(TWO + WORDS + "plt.legend()"), plot_of(TWO + WORDS)
    assert plot_distance(bare, bare) == 0
    assert plot_distance(worded, bare) is plot_distance(bare, worded) is None
    assert describe_plot(worded) == "a plot of 2 lines; title 'Fit'; x 'degree'; y 'error'; legend"


@pytest.mark.parametrize(
    "source",
    [
        "pass",
        "plt.contour(matrix)",
        "plt.pie(heights)",
        "plt.boxplot(u)",
        "plt.axes(projection='3d').plot(x, a, b)",
    ],
)
def test_a_reference_that_cannot_be_judged_is_refused(source):
    with pytest.raises(ValueError, match=r"draws nothing|by hand"):
        require_readable(run(source))


def test_drawn_leaves_matplotlib_as_it_was():
    plt.switch_backend("agg")
    figure, ax = plt.subplots()
    ax.plot(x, b)
    before = dict(vars(Figure)), plt.rcParams["lines.linewidth"]
    with pytest.raises(ZeroDivisionError):
        run(LINE + "plt.rc('lines', lw=9); plt.close('all'); plt.figure(); 1 / 0")
    assert (dict(vars(Figure)), plt.rcParams["lines.linewidth"]) == before
    assert plt.gcf() is figure
    assert len(ax.lines) == 1
    for described in (
        drawn(figure),
        drawn(ax),
        drawn(np.array([ax])),
        drawn(lambda ax: None, ax=ax),
    ):
        assert first_flaw(described, run("plt.plot(x, b)")) is None
    plt.close(figure)
    assert drawn(lambda: None) == drawn(None) == drawn([1, "a"]) == {"plot": []}


junk = st.recursive(
    st.none()
    | st.floats()
    | st.integers(-(10**400), 10**400)
    | st.sampled_from(
        [
            Opaque("x"),
            len,
            np.empty((0, 2)),
            np.full((2, 2), np.nan),
            np.array([1j]),
            np.array(2.0),
            np.ones((2, 2), int),
        ]
    ),
    lambda inner: st.lists(inner, min_size=1, max_size=2) | st.dictionaries(st.just("plot"), inner),
    max_leaves=3,
)
RICH = (
    TWO
    + WORDS
    + "plt.bar(names, heights, label='b'); plt.scatter(u, v, label='p'); plt.axhline(2); plt.legend()"
)


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], (dict, list)):
            yield from places(value[key])


@settings(max_examples=150)
@given(junk, st.data())
def test_junk_and_corrupted_plots_never_raise_and_never_pass(plot_of, value, data):
    expected = plot_of(RICH)
    corrupted = copy.deepcopy(expected)
    holder, key = data.draw(st.sampled_from(list(places(corrupted))))
    if key == "data" and data.draw(st.booleans()):
        holder[key][:, 1] = data.draw(st.sampled_from([1.7e308, -1.7e308, 5e-324, math.inf]))
    else:
        holder[key] = value
    for answer in (value, corrupted):
        assert first_flaw(answer, expected)
        assert plot_distance(answer, expected) is None
        assert len(describe_plot(answer).splitlines()) <= 4
    assert is_plot(expected)


def test_a_huge_answer_is_judged_quickly(plot_of):
    answer = copy.deepcopy(plot_of(RICH))
    crowd = np.column_stack([np.ones(200_000), rng.normal(size=200_000)])
    answer["plot"][0]["series"] += [{"kind": "points", "label": "", "data": crowd}]
    answer["plot"][0]["series"] += [
        {"kind": "points", "label": str(n), "data": crowd[:2]} for n in range(2000)
    ]
    started = time.process_time()
    assert first_flaw(answer, plot_of(RICH))
    assert time.process_time() - started < 3
