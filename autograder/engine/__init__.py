"""One submission to its verdicts: read, repair, run, judge. It touches no gradebook."""
