"""Run cells in a real Jupyter kernel, as nbgrader would."""

import contextlib
import os
import subprocess
import tempfile
from pathlib import Path

import nbformat
from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpecManager
from nbclient import NotebookClient
from nbclient.exceptions import DeadKernelError

from autograder.wire.messages import CellRun, Failure, Output
from tests.support.courses import PROGRAMS, write

_KINDS = {"display_data": "display", "execute_result": "result"}


def _environment(scratch, home):
    # Not our own: a kernel that sees pytest's variables stops capturing file descriptors.
    return {
        **{name: os.environ[name] for name in ("LD_LIBRARY_PATH",) if name in os.environ},
        **{f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")},
        "HOME": str(home),
        "LANG": "C.UTF-8",
        "NBGRADER_EXECUTION": "autograde",
        "PATH": os.pathsep.join([str(PROGRAMS), os.defpath]),
        "TMPDIR": str(scratch / "tmp"),
    }


def _record_unshown_error(cell, cell_index, execute_reply):
    """nbgrader also counts an error that the kernel only reports, such as an unknown magic."""
    reply = execute_reply["content"]
    if reply["status"] == "error" and all(each.output_type != "error" for each in cell.outputs):
        cell.outputs.append(
            nbformat.v4.new_output("error", ename=reply["ename"], evalue=reply["evalue"])
        )


def run_in_jupyter(sources, home, files=None, timeout=45):
    """Each cell's run, in the grader's terms. Kernels that share `home` share its font cache."""
    document = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        for folder in ("tmp", "work"):
            (scratch / folder).mkdir()
        write(scratch / "work", files or {})
        manager = AsyncKernelManager(
            # With no folders to search, the only kernel is this interpreter's.
            kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),
            # Ports could be taken by a test that runs beside this one.
            transport="ipc",
            ip=str(scratch / "socket"),
            connection_file=str(scratch / "connection.json"),
        )
        client = NotebookClient(document, manager, allow_errors=True, timeout=timeout)
        client.on_cell_executed = _record_unshown_error
        # The cells from a fatal one onwards are left without outputs.
        with contextlib.suppress(DeadKernelError):
            client.execute(
                cleanup_kc=True,
                cwd=str(scratch / "work"),
                env=_environment(scratch, home),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
    return [_as_run(cell.outputs) for cell in document.cells]


def _as_run(saved):
    outputs, failures = [], []
    for each in saved:
        if each.output_type == "error":
            failures.append(Failure(each.ename, each.evalue))
        elif each.output_type == "stream":
            outputs.append(Output(each.name, {"text/plain": each.text}))
        else:
            outputs.append(Output(_KINDS[each.output_type], dict(each.data)))
    return CellRun(tuple(outputs), tuple(failures))
