"""Build assignments/NAME into source/, release/, its frozen tests and the gradebook."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import nbformat

from ...authoring.checks import Checks, load_checks
from ...authoring.freezing import freeze, store, store_public
from ...authoring.handout.answers import given_methods
from ...authoring.held_out import held_out
from ...authoring.model import fill_in_values
from ...errors import Refusal
from ...judge.storage import bulk_files
from ...notebook.handouts import Handout
from ...sandbox.files import Files
from ...student.release import KIT
from ..assignment.assembling import assemble_handout, cell_seconds
from ..assignment.editions import keep_current_edition, keep_edition
from ..assignment.manifest import manifest_of, require_no_hand_edits
from ..assignment.modules import dump_modules, modules_file
from ..gradebook.cells import NotebookRow
from ..gradebook.database import Gradebook, course_id
from ..gradebook.registering import register
from ..grading.editing import changing_assignment
from ..layout import Course
from ..packaging import as_zip
from ..staging import Staging, keep_repository
from .kit import kit_files
from .release.clearing import clear_notebook
from .release.gathering import Gathered, gather
from .release.giveaways import hidden_inputs, secret_texts
from .release.leaks import require_no_leak, require_no_shipped_secret
from .release.selecting import require_meant


@dataclass(frozen=True)
class Built:
    """All that a build writes, while it is still only in memory."""

    name: str
    # Without the exercises that were dropped.
    checks: Checks
    source: Files
    release: Files
    notebooks: tuple[NotebookRow, ...]
    handouts: tuple[Handout, ...]
    suite: bytes
    # The modules that students fill in, with their solutions. `source` has them cleared.
    solved_files: Files
    # The exercises that no answer defines.
    dropped: tuple[str, ...]
    # The methods of judged classes that have no markers, as Class.method.
    given_methods: tuple[str, ...]
    # The author's own files: those in the release, and those that are kept out of it.
    released: tuple[str, ...]
    withheld: tuple[str, ...]

    @property
    def points(self) -> float:
        return sum(cell.points or 0 for notebook in self.notebooks for cell in notebook.cells)


def prepare(course: Course, folder: Path, seed: str) -> Built:
    name, gathered = folder.name, gather(course, load_checks(folder, seed))
    source, checks = gathered.source, gathered.source.checks
    solved, released, notebooks, handouts = Files(), Files(), [], []
    for stem, notebook in source.notebooks.items():
        cleared, row = clear_notebook(course, stem, notebook)
        file = f"{stem}.ipynb"
        solved[file], released[file] = (nbformat.writes(n).encode() for n in (notebook, cleared))
        notebooks.append(row)
        handouts.append(assemble_handout(course, name, row, solved[file], released[file]))
    if fill_in_values(checks, handouts, gathered.files | gathered.solved):
        # Only now can it be seen whether the handout shows one of those values.
        gather(course, checks)
    suite = freeze(checks, seed)
    require_meant(checks, gathered.selection)
    public, bundle = store_public(checks, suite)
    kit = kit_files(name, handouts, public, checks, cell_seconds(course), gathered.solved)
    common = _with_own_files(kit if checks.exercises else {}, gathered, released)
    with checks.active():
        require_no_shipped_secret(checks, bundle)
        secrets = [("the secret seed", seed), *secret_texts(source, gathered.modules)]
    secrets += hidden_inputs(suite)
    require_no_leak(gathered, released | common, secrets, held_out(checks, suite))
    frozen, _ = store(checks, suite)
    return Built(
        name=name,
        checks=checks,
        source=common | solved | manifest_of(folder, common | solved, gathered.solved),
        release=common | released,
        notebooks=tuple(notebooks),
        handouts=tuple(handouts),
        suite=frozen,
        solved_files=gathered.solved,
        dropped=source.dropped,
        given_methods=given_methods(source.answers.values()),
        released=(*released, *gathered.files),
        withheld=tuple(gathered.withheld),
    )


def build(book: Gradebook, folder: Path, *, overwrite: bool = False) -> Built:
    """If this is refused, nothing that students or scores depend on has changed."""
    course, name = book.course, folder.name
    seed = course.seed()
    built = prepare(course, folder, seed)
    practice, _ = store(built.checks, freeze(built.checks, f"{seed} practice").for_practice())
    bulk = built.checks.bulk.files({*bulk_files(built.suite), *bulk_files(practice)})
    zipped = as_zip({f"{name}/{file}": data for file, data in built.release.items()})
    with (
        course.assignment_locked(name),
        changing_assignment(book, name),
        Staging(course) as staging,
    ):
        if not overwrite:
            require_no_hand_edits(course, name)
        keep_current_edition(course, name, staging)
        keep_edition(course, name, staging, built.release)
        staging.file(course.suite_file(name), built.suite, 0o600)
        staging.file(course.suite_file(name, practice=True), practice, 0o600)
        if bulk or course.bulk_folder(name).exists():
            staging.folder(course.bulk_folder(name), bulk, 0o600)
        staging.file(modules_file(course, name), dump_modules(built.solved_files), 0o600)
        for step, files in (("source", built.source), ("release", built.release)):
            place = course.folder(step, name)
            keep_repository(place, staging.folder(place, files))
        staging.file(course.root / "uploads" / f"{name}.zip", zipped)
        with book.writing_and_publishing(staging, name) as connection:
            register(connection, course_id(course), name, built.notebooks)
    return built


def _with_own_files(kit: Files, gathered: Gathered, notebooks: Files) -> Files:
    """The author's README follows the kit's, and their requirements.txt replaces the kit's."""
    files = dict(gathered.files)
    taken = {*kit, *notebooks} - {"README.md", "requirements.txt"}
    for path in files:
        if path in taken or path.startswith(f"{KIT}/"):
            folder = gathered.source.checks.folder
            raise Refusal(f"{folder / path} has the name of a file that build writes. Rename it.")
    if "README.md" in files and kit:
        files["README.md"] = kit["README.md"] + b"\n" + files["README.md"]
    return kit | files
