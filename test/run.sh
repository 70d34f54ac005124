#!/bin/bash
# "make test": runs test/suites.sh in a sandbox and keeps what it leaves.
#
# Usage: test/run.sh [SELECTION...]

# shellcheck source=test/common.sh
. "$(dirname "$0")/common.sh"

"$ROOT/test/packages.sh" tests

RESULTS_KEPT_IN=$(results_dir "${RUN_NAME:-pg$(pg_major)}")
export RESULTS_KEPT_IN
exec "$ROOT/test/sandbox.sh" --results "$RESULTS_KEPT_IN" test/suites.sh "$@"
