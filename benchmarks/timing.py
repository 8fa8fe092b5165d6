"""Time whole commands, as a user would run them."""

import shutil
import statistics
import time

from tests.support.courses import environment, shell


def timed(folder, *command):
    env = environment()
    # As in an ordinary installation, where bytecode is cached.
    env.pop("PYTHONDONTWRITEBYTECODE", None)
    began = time.perf_counter()
    shell(folder, *command, env=env)
    return time.perf_counter() - began


def median_time(folder, *command, runs=3):
    return statistics.median(timed(folder, *command) for _ in range(runs))


def fresh_copy(course, students=None):
    """An ungraded copy of the course, with only its first few submissions if so asked."""
    copy = course.with_name("copy")
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(course, copy)
    for folder in sorted((copy / "submitted").iterdir())[students:] if students else ():
        shutil.rmtree(folder)
    return copy


def first_grading(course, name="hw", runs=3):
    """The median time of grading from scratch. The last copy is kept, to be checked."""
    return statistics.median(
        timed(fresh_copy(course), "mlgrader", "grade", name) for _ in range(runs)
    )


def row(work, ours, peer="", theirs=None):
    compared = f"{theirs:.1f} | {theirs / ours:.1f}" if theirs else " | "
    print(f"| {work} | {ours:.2f} | {peer} | {compared} |", flush=True)
