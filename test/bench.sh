#!/bin/bash
# "make bench": runs test/bench/run in a sandbox and keeps what it leaves.
#
# Usage: test/bench.sh [ARGUMENT...]

# shellcheck source=test/common.sh
. "$(dirname "$0")/common.sh"

"$ROOT/test/packages.sh" server valgrind time
results=$(results_dir bench)
exec "$ROOT/test/sandbox.sh" --results "$results" test/bench/run "$@"
