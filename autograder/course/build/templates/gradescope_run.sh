#!/usr/bin/env bash
set -euo pipefail
root=$(cd "$(dirname "$0")" && pwd)
[ -d "$root/source" ] || root=$(dirname "$root")
# The course's shared data must open by the paths that it has on the instructor's machine.
while IFS=$'\t' read -r name path; do
    mkdir -p "$(dirname "$path")"
    [ -e "$path" ] || ln -s "$root/shared/$name" "$path"
done < "$root/source/shared.tsv"
export XDG_CACHE_HOME="$root/venv/cache"
exec "$root/venv/bin/python" -m autograder.standalone.packed \
    "$root/source/assignment.pickle" "$root/submission" "$root/results/results.json"
