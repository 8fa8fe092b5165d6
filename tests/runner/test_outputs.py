from itertools import groupby

from hypothesis import given
from hypothesis import strategies as st

from autograder.runner.outputs import Collector

NOTICE = ("stdout", "\n[more output is not shown]\n")
MEGABYTE = {"text/plain": "", "image/png": "A" * 2**20}
sizes = st.sampled_from([0, 1, 9_999, 10_000, 20_000, 20_001])


def taken(collector):
    return [(output.kind, output.data["text/plain"]) for output in collector.take()]


@given(st.lists(st.tuples(st.sampled_from(["stdout", "stderr"]), sizes), max_size=5))
def test_the_first_20_000_characters_are_kept_in_order(writes):
    collector, characters = Collector(), []
    for letter, (stream, size) in zip("abcde", writes, strict=False):
        collector.text(stream, letter * size)
        characters += [(stream, letter)] * size
    runs = groupby(characters[:20_000], key=lambda pair: pair[0])
    kept = [(stream, "".join(letter for _, letter in run)) for stream, run in runs]
    assert taken(collector) == kept + [NOTICE] * (len(characters) > 20_000)


def test_each_cell_may_show_four_megabytes_of_images():
    collector = Collector()
    for count, notices in ((5, [NOTICE]), (4, [])):
        for _ in range(count):
            collector.display("display", MEGABYTE)
        assert taken(collector) == [("display", "")] * 4 + notices


def test_an_update_replaces_its_own_display_within_the_cap():
    collector = Collector()
    for identity in "ab":
        collector.display("display", {"text/plain": identity}, identity)
    collector.update("a", {"text/plain": "new"})
    collector.update("b", {"image/png": "A" * 2**22})
    assert taken(collector) == [("display", "new"), ("display", "b")]


def test_a_clear_that_waits_takes_effect_only_with_the_next_output():
    collector = Collector()
    for frame in ("1" * 20_001, "2"):
        collector.text("stdout", frame)
        collector.clear(at_next_output=True)
    assert taken(collector) == [("stdout", "2")]


def test_a_display_becomes_text_of_the_known_types():
    collector = Collector()
    data = {"image/png": b"abc", "image/svg+xml": "abc", "application/json": {"a": None}}
    collector.display("result", {**data, "application/javascript": "alert()"})
    [output] = collector.take()
    assert output.data == {
        "text/plain": "",
        "image/png": "YWJj",
        "image/svg+xml": "YWJj",
        "application/json": '{"a": null}',
    }


def test_control_characters_count_as_the_wire_spells_them():
    collector = Collector()
    collector.display("display", {"text/html": "\x01" * 3_000_000})
    assert taken(collector) == [NOTICE]
