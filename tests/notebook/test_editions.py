"""A submission that was written on an earlier edition, and code without its comments."""

import ast
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autograder.notebook.cells import Cell, Slot
from autograder.notebook.comments import without_comments
from autograder.notebook.handouts import Handout
from autograder.notebook.merging import merged
from autograder.notebook.revisions import MISSED_CORRECTION

ROLES = {"prose": "plain", "code": "plain", "given": "given", "test": "test", "answer": "answer"}


def slot(sort, number, version=0, *, stable_ids=True):
    """As `build` does, the id of all but answers and tests may change with the text."""
    source = {
        "prose": f"Part {number}, in wording {version}.",
        "answer": f"def f{number}():\n    '''Take {version}.'''\n    raise NotImplementedError",
    }.get(sort, f"x{number} *= {version + 2}  # {sort}")
    is_stable = stable_ids or sort in ("answer", "test")
    name = f"{sort}{number}" + f"v{version}" * (not is_stable)
    is_labelled = ROLES[sort] != "plain"
    cell = Cell(
        "markdown" if sort == "prose" else "code", source, name if is_labelled else None, name
    )
    cell = replace(cell, checksum=f"{name}{version}" if is_labelled else None)
    return Slot(cell, ROLES[sort], source)


def worked(edition, *, stripped=False):
    cells = []
    for each in edition:
        cell = each.released
        if each.role == "answer":
            cell = replace(
                cell, source=cell.source.replace("raise NotImplementedError", "return 7")
            )
        cells.append(Cell(cell.kind, cell.source) if stripped else cell)
    return cells


def what_runs(handout, cells):
    return [(p.cell.source, p.run_as, p.changed) for p in handout.repair(cells).cells]


CHANGES = st.sampled_from(["kept", "kept", "corrected", "added", "removed"])


@given(
    plan=st.lists(st.tuples(st.sampled_from(list(ROLES)), CHANGES), max_size=9),
    stable_ids=st.booleans(),
    stripped=st.booleans(),
)
def test_old_work_is_graded_as_the_same_work_on_the_new_edition(plan, stable_ids, stripped):
    old, new = [slot("answer", 99)], [slot("answer", 99)]
    for number, (sort, change) in enumerate(plan):
        change = "kept" if sort == "answer" else change
        old += [slot(sort, number, stable_ids=stable_ids)] * (change != "added")
        version = int(change == "corrected")
        new += [slot(sort, number, version, stable_ids=stable_ids)] * (change != "removed")
    handout = Handout("hw", tuple(new), earlier=(tuple(old),))
    expected = what_runs(Handout("hw", tuple(new)), worked(new))
    assert what_runs(handout, worked(old, stripped=stripped)) == expected
    assert what_runs(handout, worked(new)) == expected


def revised(sort):
    old, new = ((slot(sort, 1, v), slot("answer", 2), slot("prose", 3, v)) for v in (0, 1))
    return Handout("hw", new, earlier=(old,)), worked(old)


def test_what_was_added_to_an_old_locked_cell_is_kept():
    handout, cells = revised("given")
    cells[0] = replace(cells[0], source=f"import math\n{cells[0].source}\nmine.append(1)")
    sources = [source for source, _, _ in what_runs(handout, cells)[:3]]
    assert sources == ["import math", "x1 *= 3  # given", "mine.append(1)"]


def test_an_unlocked_cell_that_the_student_changed_stays_theirs():
    handout, cells = revised("code")
    cells[0] = replace(cells[0], source="x1 *= 100")
    assert what_runs(handout, cells)[0] == ("x1 *= 100", "student", True)
    assert handout.repair(cells).notes == (f"cell 1 {MISSED_CORRECTION}",)


def test_a_correction_reaches_a_cell_in_which_the_student_changed_other_lines():
    handout, cells = revised("code")
    del cells[2]
    cells[0] = replace(cells[0], source="# Mine.\nx1 *= 2  # hm\nprint(x1)")
    assert what_runs(handout, cells)[0][0] == "# Mine.\nx1 *= 3  # code\nprint(x1)"
    assert not handout.repair(cells).notes


@given(st.lists(st.sampled_from(["kept", "fixed", "removed", "added", "own", "own comment"])))
def test_merging_keeps_both_sets_of_changes(plan):
    old, new, own, both = [], [], [], []
    for number, what in enumerate(plan):
        line, fixed, gap = f"x{number} = 0", f"x{number} = 1", f"between({number})"
        old += [line] * (what in ("kept", "fixed", "removed")) + [gap]
        own += [line] * (what in ("kept", "fixed", "removed", "own"))
        own += ["# note"] * (what == "own comment") + [gap]
        new += [*{"kept": [line], "fixed": [fixed], "added": [fixed]}.get(what, []), gap]
        kept = {"kept": [line], "own": [line], "own comment": ["# note"], "removed": []}
        both += [*kept.get(what, [fixed]), gap]
    old, new, own, both = map("\n".join, (old, new, own, both))
    assert merged(old, new, own) == both
    assert merged(old, new, both) == both


def test_a_correction_that_the_student_pasted_in_runs_once():
    handout, cells = revised("given")
    cells[0] = replace(cells[0], source=handout.slots[0].source)
    assert what_runs(handout, cells) == what_runs(handout, worked(handout.slots))


def test_an_old_stub_is_blank_and_still_runs():
    handout, cells = revised("answer")
    cells[0] = handout.earlier[0][0].released
    assert what_runs(handout, cells)[0] == (cells[0].source, "student", False)


def test_the_right_one_of_many_editions_is_found():
    editions = [(slot("code", 1, v, stable_ids=False), slot("answer", 2)) for v in range(5)]
    handout = Handout("hw", editions[-1], earlier=tuple(editions[:-1]))
    for edition in editions:
        assert what_runs(handout, worked(edition))[:1] == [("x1 *= 6  # code", "student", False)]


LINES = ["x = 1", "s = '# kept'", 't = """\n\n# kept  \n"""', "y = (1,\n     2)", "if x:\n    pass"]


@given(st.lists(st.tuples(st.sampled_from(LINES), st.sampled_from(["", "  # a", "\n# b", "\n\n"]))))
def test_comments_and_blank_lines_go_and_nothing_else_does(lines):
    bare = "\n".join(line for line, _ in lines)
    commented = "\n".join(line + comment for line, comment in lines)
    assert without_comments(commented) == bare
    assert ast.dump(ast.parse(commented)) == ast.dump(ast.parse(bare))


@pytest.mark.parametrize("source", ["%%bash\n#!/bin/sh\necho", "!echo a#b", 'x = """ # open'])
def test_what_may_not_be_a_comment_stays(source):
    assert without_comments(source) == source


def plain(source, name=None, kind="code"):
    return Slot(Cell(kind, source, id=name), "plain", source)


def written(name, identity):
    return Slot(
        Cell("markdown", "YOUR ANSWER HERE", name, identity), "answer", "YOUR ANSWER HERE", 1
    )


ANSWER = slot("answer", 2)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (["for i in r:\n    a += i\n    a /= 2"], ["for i in r:\n    a += i\na /= 2"]),
        (["a += 1\na *= 2"], ["a *= 2\na += 1"]),
        (["seed(0)", "a = draw()"], ["seed(0)", "a = draw()", "seed(0)"]),
    ],
)
def test_a_correction_that_keeps_every_line_still_runs(old, new):
    old, new = ((*map(plain, sources), ANSWER) for sources in (old, new))
    handout = Handout("hw", new, earlier=(old,))
    assert what_runs(handout, worked(old)) == what_runs(handout, worked(new))


def test_an_indent_that_the_student_mended_outlasts_a_change_elsewhere():
    old, new = (
        (plain("if a:\n    b()\n    c()", "x"), slot("prose", 1, v), ANSWER) for v in (0, 1)
    )
    cells = worked(old)
    cells[0] = replace(cells[0], source="if a:\n    b()\nc()")
    assert what_runs(Handout("hw", new, earlier=(old,)), cells)[0][0] == cells[0].source


def test_what_an_answer_needs_of_a_removed_cell_comes_back():
    helpers = "import math\nimport os\nTABLE = {}\nTABLE[1] = math.pi\nprint('gone')"
    old, new = (plain(helpers), ANSWER), (ANSWER,)
    cells = worked(old)
    cells[1] = replace(cells[1], source="def f2():\n    return TABLE[1]")
    [(restored, _, changed), _] = what_runs(Handout("hw", new, earlier=(old,)), cells)
    assert restored.split("\n")[1:] == ["import math", "TABLE = {}", "TABLE[1] = math.pi"]
    assert not changed


@pytest.mark.parametrize("above", [plain("Why?", "q", "markdown"), plain("x = 1", "q")])
def test_a_new_hint_does_not_make_an_answer_in_its_own_cell_blank(above):
    old = (above, written("why", "w"))
    new = (above, plain("A hint.", "h", "markdown"), old[1])
    cells = [above.released, Cell("markdown", "My essay."), old[1].released]
    assert Handout("hw", new, earlier=(old,)).repair(cells).cells[-1].changed


def test_answers_follow_their_cells_when_questions_are_renumbered():
    old, new = (written("q1", "a"), written("q2", "b")), (written("q1", "b"),)
    cells = [replace(each.released, source=f"To {each.released.grade_id}.") for each in old]
    placed = Handout("hw", new, earlier=(old,)).repair(cells).cells
    assert [p.cell.source for p in placed if p.slot] == ["To q2."]


def test_ids_that_only_count_positions_pair_nothing():
    def numbered(*slots):
        return tuple(
            replace(s, released=replace(s.released, id=f"cell-{n}")) for n, s in enumerate(slots)
        )

    first, second, last = written("q1", ""), written("q2", ""), plain("The end.", kind="markdown")
    old, new = numbered(first, second, last), numbered(written("q0", ""), first, second, last)
    cells = [replace(each.released, source=f"To {each.released.grade_id}.") for each in old[:2]]
    placed = Handout("hw", new, earlier=(old,)).repair([*cells, old[2].released]).cells
    assert [p.cell.source for p in placed[1:3]] == ["To q1.", "To q2."]
