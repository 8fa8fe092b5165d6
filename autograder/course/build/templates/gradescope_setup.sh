#!/usr/bin/env bash
set -euo pipefail
source=$(cd "$(dirname "$0")" && pwd)
venv="$source/../venv"
umask 022

if ! python3 -c 'import ctypes, ensurepip; ctypes.CDLL("libseccomp.so.2")' 2> /dev/null; then
    apt-get update
    apt-get install -y python3 python3-venv libseccomp2
fi
# source/ is closed to notebooks.
[ ! -d "$source/shared" ] || cp -r "$source/shared" "$source/.."
python3 -m venv "$venv"
"$venv/bin/pip" install --quiet --no-cache-dir -r "$source/requirements.txt"
# Only nbgrader needs Python 3.11, and scoring a packed assignment does without it.
"$venv/bin/pip" install --quiet --no-deps --ignore-requires-python "$source"/mlgrader-*.whl
# Otherwise every submission would wait for matplotlib to list the fonts.
MPLCONFIGDIR="$venv/cache/mlgrader/matplotlib" "$venv/bin/python" -c 'import matplotlib.pyplot'
