"""python -m benchmarks [NAME...] runs these benchmarks. The stress checks run only by name."""

import sys
import tempfile
from pathlib import Path

from . import grading_speed, libraries, load, reference_speed, stress

SPEED = ("plain", "plots", "shipped", "kit", "term", "scale", "cluster")
ON_THEIR_OWN = {"reference": reference_speed.main, "libraries": libraries.main, "load": load.main}

if __name__ == "__main__":
    chosen = sys.argv[1:] or [*SPEED, "reference"]
    if set(chosen) & set(SPEED):
        print("| Work | mlgrader, s | Peer | Peer, s | Times faster |\n|---|---|---|---|---|")
    for name in chosen:
        if name in ON_THEIR_OWN:
            ON_THEIR_OWN[name]()
            continue
        with tempfile.TemporaryDirectory() as scratch:
            getattr(grading_speed if name in SPEED else stress, name)(Path(scratch))
