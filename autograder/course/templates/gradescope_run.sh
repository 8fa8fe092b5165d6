#!/usr/bin/env bash
# A submission without a score leaves no results.json, so Gradescope shows an error and not a zero.
set -euo pipefail
root=$(cd "$(dirname "$0")" && pwd)
[ -d "$root/source" ] || root=$(dirname "$root")
export XDG_CACHE_HOME="$root/venv/cache"
exec "$root/venv/bin/python" -m autograder.reports.packed \
    "$root/source/assignment.pickle" "$root/submission" "$root/results/results.json"
