"""Unpack an LMS download: every attempt into collected/, and the latest into submitted/."""

from __future__ import annotations

import re
import shutil
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ...engine.assignment import digest_files
from ...engine.folder import BOOKKEEPING
from ...engine.submission import Files, read_submission
from ...errors import Held, Refusal
from ..assignment.editions import keep_current_edition
from ..assignment.files import read_folder
from ..gradebook.cells import read_assignment
from ..gradebook.database import Gradebook
from ..gradebook.rows import Rows, StudentRow
from ..layout import Course
from ..roster import Person, attempts_folder, dump_roster, read_roster, roster_file
from ..staging import Staging
from ..times import read_time
from .archives import Budget, Member, Unusable, danger_in, open_download, unpack
from .naming import Upload, recognise
from .portable import portable_name, portable_paths


@dataclass
class Collection:
    lms: str
    new: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    late: list[str] = field(default_factory=list)
    renamed: list[str] = field(default_factory=list)
    unplaced: list[str] = field(default_factory=list)


def collect(book: Gradebook, name: str, download: Path) -> Collection:
    """Nothing is in place until the whole download has been read."""
    with book.course.assignment_locked(name), book.locked():
        return _collect(book, name, download)


def _collect(book: Gradebook, name: str, download: Path) -> Collection:
    course = book.course
    with book.reading() as connection:
        expected = {f"{each.name}.ipynb" for each in read_assignment(connection, name).notebooks}
        students = list(Rows(connection).fetch(StudentRow))
    expected |= read_folder(course.folder("source", name), []).keys()
    with open_download(download) as (members, budget), Staging(course) as staging:
        lms, uploads, strays = recognise(members, expected)
        if lms is None:
            example = f", such as {members[0].path}," if members else ""
            raise Refusal(
                f"The files in {download}{example} are not named as Canvas, Moodle or Blackboard "
                "names them. Give the download as it came."
            )
        collector = _Collector(course, students, name, staging, Collection(lms), expected)
        collector.result.unplaced += [
            f"{m.path}: its name does not say whose it is" for m in strays
        ]
        by_person = defaultdict(list)
        for upload in uploads:
            by_person[upload.lms_id].append(upload)
        for lms_id, own in by_person.items():
            try:
                collector.place(own, budget)
            except Unusable as error:
                collector.result.unplaced.append(f"{own[0].name or lms_id}: {error}")
        staging.file(roster_file(course, name), dump_roster(collector.roster))
        keep_current_edition(course, name, staging)
        with book.writing_and_publishing(staging, name) as connection:
            _enrol(Rows(connection, for_update=True), collector.enrolled)
    return collector.result


def _enrol(rows: Rows, students: list[StudentRow]) -> None:
    known = {row.id: row for row in rows.fetch(StudentRow)}
    for student in students:
        row = known.get(student.id) or rows.add(student)
        row.lms_user_id = row.lms_user_id or student.lms_user_id
    rows.flush()


class _Collector:
    def __init__(
        self,
        course: Course,
        students: list[StudentRow],
        name: str,
        staging: Staging,
        result: Collection,
        expected: set[str],
    ) -> None:
        self.result = result
        # Everyone who is in the download, as they should be in the gradebook.
        self.enrolled: list[StudentRow] = []
        self.roster = read_roster(course, name)
        self._course = course
        self._name = name
        self._expected = expected
        self._staging = staging
        self._students = {student.id: student for student in students}
        self._ids = {}
        # Moodle's ids last for one assignment. The others' are the person's for good.
        if result.lms != "moodle":
            self._ids = {student: student for student in self._students}
            self._ids |= {s.lms_user_id: s.id for s in self._students.values() if s.lms_user_id}
        self._ids |= {
            p.lms_id: student for student, p in self.roster.items() if p.lms == result.lms
        }

    def place(self, uploads: list[Upload], budget: Budget) -> None:
        attempts = {
            label: self._files(label, each, budget) for label, each in self._attempts(uploads)
        }
        if not attempts:
            raise Unusable("no file was handed in")
        student = self._student_id(uploads[0])
        person = self.roster.setdefault(
            student, Person(self.result.lms, uploads[0].lms_id, uploads[0].name)
        )
        latest = max(person.attempts, default="")
        current = person.attempts.get(latest)
        for label, (files, paths) in attempts.items():
            digest = digest_files(files)
            if not label and digest in person.attempts.values():
                continue
            label = label or f"{len(person.attempts) + 1:03}"
            if person.attempts.get(label) != digest:
                person.attempts[label] = digest
                self._staging.folder(self._kept(student) / (label.lstrip("0") or "0"), files)
            if label >= latest:
                latest, newest, renames = label, files, paths
                person.is_late = max(uploads, key=lambda upload: upload.attempt).is_late
        self.result.late += [student] if person.is_late else []
        if person.attempts[latest] == current:
            self.result.unchanged.append(student)
            return
        self.result.renamed += [
            f"{student}: {old} is now {new}" for old, new in renames.items() if old != new
        ]
        self._keep_what_is_there(student, person)
        self._staging.folder(self._course.folder("submitted", self._name, student), newest)
        (self.result.new if current is None else self.result.updated).append(student)

    def _kept(self, student: str) -> Path:
        return attempts_folder(self._course, self._name) / student

    def _attempts(self, uploads: list[Upload]) -> Iterator[tuple[str, dict[str, Member]]]:
        """Oldest first."""
        files: dict[str, Member] = {}
        label = ""
        for upload in sorted(uploads, key=lambda upload: upload.attempt):
            if upload.file is None:
                continue
            if danger := danger_in(upload.file):
                raise Unusable(f"{upload.file} {danger}")
            # Canvas numbers files and not attempts, so one ends where a file comes again.
            is_canvas = self.result.lms == "canvas"
            if files and (upload.file in files if is_canvas else upload.attempt != label):
                yield label, dict(files)
                files = files if is_canvas else {}
            files[upload.file], label = upload.member, upload.attempt
        if files:
            yield label, files

    def _files(
        self, label: str, members: dict[str, Member], budget: Budget
    ) -> tuple[Files, dict[str, str]]:
        """The attempt's files, and the path that each upload has among them."""
        # A student does not get to say when the work was handed in.
        own = {n: data for n, data in unpack(members, budget).items() if n not in BOOKKEEPING}
        paths = portable_paths(own, self._expected, reserved=BOOKKEEPING)
        files = {paths[name]: data for name, data in own.items()}
        if self.result.lms == "blackboard" and self._course.settings.timezone:
            local = "{}-{}-{} {}:{}:{}".format(*label.split("-"))
            time = read_time(self._course, local, "An attempt's time")
            files["timestamp.txt"] = f"{time} UTC".encode()
        return files, paths

    def _student_id(self, upload: Upload) -> str:
        lms = self.result.lms
        student = self._ids.get(upload.lms_id)
        if student is None:
            parts = {"canvas": (upload.name, upload.lms_id), "moodle": (upload.name,)}
            student = _slug(*parts.get(lms, (upload.lms_id,)))
            while not student or student in self.roster:
                student = _slug(student[:60], upload.lms_id, "" if student else "participant")
        if student not in self._students:
            self._students[student] = StudentRow(student, last_name=upload.name[:128] or None)
        if lms != "moodle" and not self._students[student].lms_user_id:
            self._students[student].lms_user_id = upload.lms_id[:128]
        self.enrolled.append(self._students[student])
        return student

    def _keep_what_is_there(self, student: str, person: Person) -> None:
        """What came another way, or was mended by hand, is not among the attempts yet."""
        folder = self._course.folder("submitted", self._name, student)
        if not folder.exists():
            return
        try:
            is_kept = digest_files(read_submission(folder)) in person.attempts.values()
        except Held:
            is_kept = False
        if not is_kept:
            number = len(list(self._kept(student).glob("replaced-*"))) + 1
            shutil.copytree(folder, self._kept(student) / f"replaced-{number}", symlinks=True)


def _slug(*parts: str) -> str:
    """Safe as a folder's name, in a URL and in a glob."""
    letters = unicodedata.normalize("NFKD", "_".join(filter(None, parts)))
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    slug = re.sub(r"[^\w.-]+", "_", plain.lower()).strip("_.-")
    return portable_name(slug.encode()[:120].decode(errors="ignore"))
