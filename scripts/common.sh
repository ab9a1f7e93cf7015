# shellcheck shell=bash
# Read first by the other scripts: stops at errors, moves to the repository's root, and names the
# build folder.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

HOTLOOP_BUILD=$(realpath -m "${HOTLOOP_BUILD:-build}")
export HOTLOOP_BUILD

# Options stay in the build folder's cache for later runs.
configure() {
    cmake -S . -B "$HOTLOOP_BUILD" -G Ninja --log-level=WARNING "$@"
}

# Debian's own, which sees the modules that apt installs.
python() {
    /usr/bin/python3 "$@"
}
