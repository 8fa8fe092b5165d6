"""Time the reference beside scikit-learn, and the computing of the hidden answers."""

import importlib
import time
from functools import partial
from pathlib import Path

from threadpoolctl import threadpool_limits

from autograder.authoring.checks import load_checks
from autograder.authoring.freezing import freeze
from autograder.course.build.scaffolding import SHIPPED
from autograder.course.layout import assignments_in


def best_time(call):
    """The least of at least two runs, and of as many as fit in half a second."""
    times = []
    while len(times) < 2 or sum(times) < 0.5:
        began = time.perf_counter()
        call()
        times.append(time.perf_counter() - began)
    return min(times)


def main():
    topics = sorted(path.stem for path in (Path(__file__).parent / "peers").glob("*.py"))
    # A library's threads can be limited only once it is loaded.
    modules = [importlib.import_module(f"benchmarks.peers.{topic}") for topic in topics]
    with threadpool_limits(1):
        print("\n| Function | ms at n = 200 | Ratio | ms at n = 2,000 | Ratio |")
        print("|---|---|---|---|---|")
        for module in modules:
            for pairs in zip(module.pairs(200), module.pairs(2000), strict=True):
                times = [(best_time(ours), best_time(peer)) for _, ours, peer in pairs]
                figures = " | ".join(f"{own * 1e3:.3g} | {own / peer:.2g}" for own, peer in times)
                print(f"| {pairs[0][0]} | {figures} |", flush=True)
        print("\n| Assignment | Hidden answers, with the mistakes' results, s |\n|---|---|")
        for folder in sorted(assignments_in(SHIPPED).values()):
            seconds = best_time(partial(freeze, load_checks(folder, "benchmark"), "benchmark"))
            print(f"| {folder.name} | {seconds:.2f} |")
