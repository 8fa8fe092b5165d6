"""Time the reference beside scikit-learn, and the computing of each assignment's hidden answers.

python -m benchmarks.reference_speed [TOPIC...]
"""

import importlib
import sys
import time
from pathlib import Path

from threadpoolctl import threadpool_limits

from autograder.authoring.checks import load_checks
from autograder.authoring.freezing import freeze
from autograder.course.scaffolding import SHIPPED


def best_time(call):
    """The least of at least two runs, and of as many as fit in half a second."""
    times = []
    while len(times) < 2 or sum(times) < 0.5:
        began = time.perf_counter()
        call()
        times.append(time.perf_counter() - began)
    return min(times)


def main(topics):
    def chosen(names):
        return [name for name in sorted(names) if not topics or name in topics]

    print("| Function | n | Reference, ms | scikit-learn, ms | Ratio |\n|---|---|---|---|---|")
    for topic in chosen(path.stem for path in (Path(__file__).parent / "peers").glob("*.py")):
        for n in (200, 2000):
            for name, ours, peer in importlib.import_module(f"benchmarks.peers.{topic}").pairs(n):
                own, theirs = best_time(ours), best_time(peer)
                print(
                    f"| {name} | {n} | {own * 1e3:.2f} | {theirs * 1e3:.2f} | {own / theirs:.2f} |"
                )
    print("\n| Assignment | Hidden answers, with the mistakes' results, s |\n|---|---|")
    for name in chosen(path.parent.name for path in SHIPPED.glob("*/checks.py")):
        checks = load_checks(SHIPPED / name)
        print(f"| {name} | {best_time(lambda checks=checks: freeze(checks, 'benchmark')):.2f} |")


if __name__ == "__main__":
    # A library's threads can be limited only once it is loaded.
    importlib.import_module("sklearn.neighbors")
    with threadpool_limits(1):
        main(sys.argv[1:])
