"""The commands that make a course and its assignments."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..errors import Refusal
from ..reports.text import count, number, short
from .console import Name, Names, NoSandbox, app, say, this_course

if TYPE_CHECKING:
    from ..course.build.building import Built
    from ..course.build.verifying import Verification


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    empty: Annotated[bool, typer.Option("--empty", help="Without any assignment.")] = False,
    last_year: Annotated[
        Path | None,
        typer.Option("--from", metavar="LAST_YEAR", help="With an earlier course's material."),
    ] = None,
) -> None:
    """Start a course, with your own copies of the shipped assignments."""
    from ..course.build.scaffolding import init_course
    from ..course.layout import assignments_in

    if empty and last_year:
        raise Refusal("Give either --empty or --from, not both.")
    course = init_course(folder, [] if empty else None, last_year=last_year)
    authored = list(assignments_in(course.root / "assignments"))
    sources = course.folder("source", "any").parent.glob("*/*.ipynb")
    plain = sorted({path.parent.name for path in sources} - set(authored))
    say(f"Made {folder}, with {', '.join([*authored, *plain]) or 'no assignments'}.")
    if last_year:
        course_id = course.directory.course_id
        say(f"Its course_id is {course_id}. Set the due dates in nbgrader_config.py.")
        if left := {p.name for p in last_year.glob("[!._]*")} - {p.name for p in folder.iterdir()}:
            say(f"Not copied: {', '.join(sorted(left))}.")
    elif not empty:
        say("The solutions to these assignments are public: they ship with mlgrader, and students")
        say("can find them. Change the exercises if that matters; `mlgrader report` looks for")
        say("copies.")
    say(f"Keep a copy of {folder / '.mlgrader/seed'}, the secret behind the hidden inputs.")
    steps = ["mlgrader build"] * bool(authored) + [
        f"nbgrader generate_assignment {n}" for n in plain[:1]
    ]
    say(f"Next: cd {folder} && {' && '.join(steps) or 'mlgrader new NAME'}")


@app.command()
def new(
    name: Name,
    origin: Annotated[
        Path | None,
        typer.Option("--from", metavar="FOLDER", help="Adopt this nbgrader source folder."),
    ] = None,
) -> None:
    """Start an assignment of your own, from a small working one or from nbgrader's."""
    from ..course.build.adoption.adopting import adopt
    from ..course.build.scaffolding import new_assignment

    if origin is not None:
        for line in adopt(this_course(), name, origin).lines():
            say(line)
        return
    folder = short(new_assignment(this_course(), name))
    say(f"Made {folder}/notebook.py and {folder}/checks.py.")
    say(f"Next: edit them, then mlgrader verify {name} && mlgrader build {name}")


@app.command()
def build(
    names: Names = None,
    force: Annotated[bool, typer.Option("--force", help="Discard edits made in source/.")] = False,
    gradescope: Annotated[
        bool, typer.Option("--gradescope", help="Also write the autograder zip for Gradescope.")
    ] = False,
) -> None:
    """Make the release that students get, and the hidden tests."""
    from ..course.build import building
    from ..course.build.gradescope import write_gradescope_zip
    from ..course.gradebook.database import open_gradebook
    from ..course.layout import assignments_in

    course = this_course()
    names = names or []
    # A plain nbgrader assignment needs no build before its zip for Gradescope.
    authored = assignments_in(course.root / "assignments")
    own = [
        n
        for n in names
        if n in authored or not (gradescope and course.folder("source", n).exists())
    ]
    is_plain = names and not own
    folders = [] if is_plain else course.authored(own)
    with open_gradebook(course, create=not is_plain) as book:
        for folder in folders:
            built = building.build(book, folder, overwrite=force)
            exercises = count(len(built.checks.exercises), "exercise")
            release = short(course.folder("release", built.name))
            say(f"Built {release}: {exercises}, {number(built.points)} points in all.")
            _show_files(built)
            # A zip from an earlier build would grade by the old checks.
            if gradescope or (course.root / "uploads" / f"{built.name}-gradescope.zip").exists():
                _show_zip(*write_gradescope_zip(book, built.name))
        for name in (name for name in names if name not in own):
            _show_zip(*write_gradescope_zip(book, name))


@app.command()
def verify(
    names: Names = None,
    mutants: Annotated[
        bool, typer.Option("--mutants", help="List mutated solutions that keep full marks.")
    ] = False,
    seeds: Annotated[int, typer.Option(min=1, metavar="N", help="Try the inputs of N seeds.")] = 1,
    no_sandbox: NoSandbox = False,
) -> None:
    """Prove that right answers pass, and that known mistakes fail."""
    from ..course.build import verifying
    from ..engine.pool import Pool, require_grading_host

    require_grading_host()
    failed = []
    with Pool() as pool:
        course = this_course()
        for folder in course.authored(names or []):
            verification = verifying.verify(
                course, folder, pool, seeds=seeds, mutants=mutants, sandboxed=not no_sandbox
            )
            _show(folder.name, verification)
            failed += [] if verification.holds else [folder.name]
    if failed:
        raise Refusal(f"The checks of {', '.join(failed)} do not hold.")
    say("Errors are in units of the tolerance: up to 1 passes.")


def _show_zip(archive: Path, points: float) -> None:
    say(f"Wrote {short(archive)}. Its autograder gives up to {number(points)} points.")


def _show_files(built: Built) -> None:
    cleared = [f"{path} (cleared)" for path in built.solved_files]
    others = _by_folder([path for path in built.released if path not in built.solved_files])
    kit = ["the students' kit"] * bool(built.checks.exercises)
    say(f"  Released: {', '.join([*others, *cleared, *kit])}.")
    say(f"  Not released: {', '.join(_by_folder(built.withheld))}.")
    if built.given_methods:
        say(f"  Given whole, since they have no markers: {', '.join(built.given_methods)}.")
    if built.dropped:
        say(f"  Left out, since no answer defines it: {', '.join(built.dropped)}.")


def _by_folder(paths: Sequence[str]) -> list[str]:
    """A folder of many files is one item."""
    sizes = Counter(path.partition("/")[0] for path in paths)
    tops = ((path, path.partition("/")[0]) for path in paths)
    items = (path if sizes[top] <= 3 else f"{top}/ ({sizes[top]} files)" for path, top in tops)
    return list(dict.fromkeys(items))


def _show(name: str, verification: Verification) -> None:
    width = max([len(name), *(len(proof.name) + 2 for proof in verification.proofs)])
    say(f"{name:<{width}}  right  worst error  mistakes  least error")
    for proof in verification.proofs:
        worst, least = (
            f"{error:.2g}" if math.isfinite(error) else "-"
            for error in (proof.worst_right, proof.best_wrong)
        )
        state = "FAILS" if proof.problems else "ok"
        figures = f"{proof.right:>5}  {worst:>11}  {proof.mistakes:>8}  {least:>11}"
        say(f"  {proof.name:<{width - 2}}  {figures}  {state}")
        for problem in proof.problems[:5]:
            say("      " + problem.replace("\n", "\n        "))
        if proof.problems[5:]:
            say(f"      and {len(proof.problems) - 5} more")
    for problem in verification.problems:
        say(f"  FAILS: {problem}")
    for remark in verification.remarks:
        say(f"  Note: {remark}")
    if verification.mutants:
        survivors = [mutant for mutant in verification.mutants if mutant.survived]
        say(f"  {len(survivors)} of {count(len(verification.mutants), 'mutant')} keep full marks.")
        for mutant in survivors:
            say(f"    {mutant.exercise}\n      - {mutant.before}\n      + {mutant.after}")
    say()
