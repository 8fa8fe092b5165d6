#!/usr/bin/env bash
set -euo pipefail
root=$(cd "$(dirname "$0")" && pwd)
[ -d "$root/source" ] || root=$(dirname "$root")
export XDG_CACHE_HOME="$root/venv/cache"
exec "$root/venv/bin/python" -m autograder.reports.packed \
    "$root/source/assignment.pickle" "$root/submission" "$root/results/results.json"
