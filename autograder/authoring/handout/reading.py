"""Read an assignment's notebooks, as jupytext or as Jupyter saved them, and its modules."""

from __future__ import annotations

import io
import re
import tokenize
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

import jupytext
import nbformat

from ...errors import Refusal
from .labels import Label, read_label
from .markers import Markers, with_regions
from .passages import Passage

_SUFFIXES = (".py", ".ipynb")
_CELL_START = re.compile(r"\s*#\s*%%+(\s|$)")


@dataclass(frozen=True, eq=False)
class Written:
    """A cell as its author wrote it."""

    passage: Passage
    label: Label
    attachments: Mapping[str, Any] = field(default_factory=dict)


def read_notebooks(folder: Path, markers: Markers) -> dict[str, list[Written]]:
    """By the name under which each is released."""
    single = [file for s in _SUFFIXES if (file := folder / f"notebook{s}").is_file()]
    several = [f for s in _SUFFIXES for f in sorted(folder.glob(f"notebooks/[!.]*{s}"))]
    if single and several:
        raise Refusal(f"{folder} has {single[0].name} and notebooks/. Move it into notebooks/.")
    if not single and not several:
        raise Refusal(
            f"{folder} has no notebook.py, notebook.ipynb or notebooks/. `mlgrader new NAME` "
            "starts an assignment."
        )
    names = sorted({file.stem for file in several})
    pairs = {n: [f for f in several if f.stem == n] for n in names} or {folder.name: single}
    return {name: _read_pair(files, markers) for name, files in pairs.items()}


def read_module(file: Path, data: bytes, markers: Markers) -> Passage:
    text = _decoded(file, data, module_encoding(data))
    module = with_regions(Passage("code", text, file), markers, is_module=True)
    for region in module.regions:
        if region.secrecy != "solution":
            cure = "Move them to a cell of the notebook"
            raise module.refusal(region.lines[0], f"a module cannot hold {region.secrecy}. {cure}")
    return module


def module_name(path: str) -> str:
    return path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def module_encoding(data: bytes) -> str:
    try:
        return tokenize.detect_encoding(io.BytesIO(data).readline)[0]
    except SyntaxError:
        return "utf-8"


def _read_pair(files: list[Path], markers: Markers) -> list[Written]:
    """With both forms, the lines are those of the text, and the pictures those of the .ipynb."""
    text, *saved = (list(_read(file, markers)) for file in files)
    if not text:
        raise Refusal(f"{files[0]} has no cells. Write the handout in it.")
    if not saved:
        return text
    for one, other in zip_longest(text, saved[0]):
        if not (one and other and _essence(one) == _essence(other)):
            places = (
                cell.passage.where(0) if cell else f"the end of {file}"
                for cell, file in zip((one, other), files, strict=True)
            )
            raise Refusal(
                f"{' and '.join(places)} differ. Delete the file that is out of date, or write it "
                f"again from the other: `jupytext --to py:percent {files[1].name}`, or "
                f"`jupytext --update --to ipynb {files[0].name}`."
            )
    return [replace(a, attachments=b.attachments) for a, b in zip(text, saved[0], strict=True)]


def _essence(cell: Written) -> object:
    lines = cell.passage.text.strip().split("\n")
    return cell.passage.kind, [line.rstrip() for line in lines], cell.label


def _read(file: Path, markers: Markers) -> Iterator[Written]:
    text = _decoded(file, file.read_bytes(), "utf-8-sig")
    for passage, cell in _text_cells(file, text) if file.suffix == ".py" else _saved(file, text):
        # In an .ipynb, it only means that the cell's section is folded.
        if file.suffix == ".py" and cell.metadata.get("hidden"):
            raise passage.refusal(0, "the option hidden hides nothing. Remove it, or the cell")
        try:
            label = read_label(passage.kind, passage.text, cell.metadata, markers)
        except ValueError as error:
            raise passage.refusal(0, str(error)) from None
        if passage.text.strip() or label.name:
            passage = with_regions(passage, markers, is_answer=label.solution)
            _require_fitting_regions(passage, label)
            yield Written(passage, label, cell.get("attachments") or {})


def _decoded(file: Path, data: bytes, encoding: str) -> str:
    try:
        return re.sub("\r\n?", "\n", data.decode(encoding))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Refusal(f"{file}, line {line}: it is not saved as UTF-8. Save it so.") from None


def _text_cells(file: Path, text: str) -> Iterator[tuple[Passage, Any]]:
    if "\0" in text:
        line = text.partition("\0")[0].count("\n") + 1
        raise Refusal(f"{file}, line {line}: it has a zero byte. Save it as UTF-8, without that.")
    lines, offset, cells = text.split("\n"), 0, _by_jupytext(text)
    if isinstance(cells, str):
        starts = ((n, line) for n, line in enumerate(lines, 1) if _is_start(line))
        number = next((n for n, line in starts if isinstance(_by_jupytext(line), str)), 1)
        raise Refusal(
            f"{file}, line {number}: jupytext cannot read this ({cells}). Correct it. A cell's "
            'options look like # %% tags=["explore"].'
        )
    for cell in cells:
        # jupytext keeps no line numbers, so each cell is looked for below the one before.
        own = cell.source.split("\n")
        skipped, first = next(((n, s.strip()) for n, s in enumerate(own) if s.strip()), (-1, ""))
        below = range(offset, len(lines))
        found = (n for n in below if first in lines[n] and _is_start(lines[n]) != bool(first))
        offset = next(found, offset + skipped) - skipped
        yield Passage(cell.cell_type, cell.source, file, offset=offset), cell
        offset += len(own) if first else 0


def _by_jupytext(text: str) -> list[Any] | str:
    """The cells, or what is wrong. Its parsers raise errors of many classes."""
    try:
        return list(jupytext.reads(text, fmt="py:percent").cells)
    except Exception as error:
        return str(error).partition("\n")[0]


def _is_start(line: str) -> bool:
    return bool(_CELL_START.match(line))


def _saved(file: Path, text: str) -> list[tuple[Passage, Any]]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            notebook = nbformat.convert(nbformat.reader.reads(text), 4)
        language = notebook.metadata.get("kernelspec", {}).get("language") or "python"
        cells = [
            (Passage(cell.cell_type, re.sub("\r\n?", "\n", cell.source), file, number), cell)
            for number, cell in enumerate(notebook.cells, 1)
        ]
    except (ValueError, AttributeError, TypeError, KeyError, nbformat.ValidationError) as error:
        cause = str(error.__cause__ or error).splitlines()[0]
        raise Refusal(
            f"{file} is not a notebook that Jupyter can open ({cause}). Repair it, or restore an "
            "earlier copy."
        ) from None
    if "python" not in language.lower():
        raise Refusal(f"{file} is a notebook in {language}. Choose a Python kernel, and save it.")
    return cells


def _require_fitting_regions(passage: Passage, label: Label) -> None:
    may_be_answer = label.solution or (passage.kind == "code" and not label.name)
    answer = 'answer="name"' + " points=2" * (passage.kind != "code")
    homes = {
        "solution": (may_be_answer, f"an answer. Label the cell {answer}"),
        "hidden tests": (label.grade, 'a test. Label a code cell test="name" points=1'),
        "mark scheme": (label.task, "one of nbgrader's task cells. Make the cell one"),
    }
    for region in passage.regions:
        fits, home = homes[region.secrecy]
        if not fits:
            problem = f"this marker belongs in {home}, or remove the {region.secrecy}"
            raise passage.refusal(region.lines[0], problem)
