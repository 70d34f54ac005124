#!/bin/bash
# "make coverage": runs the tests on a build that counts lines, and prints the
# share of each file in src/ that they reach.  It fails if a test does, or if all
# the tests together reach too few lines.
#
# Usage: test/coverage.sh [SELECTION...], as for test/suites.sh; by default, all.

# shellcheck source=test/common.sh
. "$(dirname "$0")/common.sh"

LEAST_PERCENT=90
selection=("$@")
(($#)) || selection=(unit regress tap t-all)

if ! in_sandbox; then
	"$ROOT/test/packages.sh" tests
	[[ ${selection[*]} != *t-all* ]] || "$ROOT/test/packages.sh" t-all
	RESULTS_KEPT_IN=$(results_dir coverage)
	export RESULTS_KEPT_IN
	exec "$ROOT/test/sandbox.sh" --results "$RESULTS_KEPT_IN" --no-install test/coverage.sh "$@"
fi

# Programs write their counts beside their objects, so those must be the sandbox's.
export COPT="--coverage -O0 -include $ROOT/test/count_at_exit.h"
say "Building with line counts"
make -s -j"$JOBS" ${CC:+"CC=$CC"} install

status=0
test/suites.sh "${selection[@]}" || status=$?

# What the unit tests cover is built into several programs: a line counts if any of them ran it.
find "$SANDBOX"/@(unit) src -name '*.gcno' -print0 | xargs -0 -n 1 gcov --stdout 2>/dev/null |
	awk -F: -v missed="$SANDBOX/results/missed-lines.txt" -v least=$(($# ? 0 : LEAST_PERCENT)) '
		$2 == 0 && $3 == "Source" { file = $4; sub(/^\.\//, "", file) }
		file ~ /^src\// && $1 ~ /^ *([0-9]+\*?|#####)$/ {
			line = file ":" ($2 + 0)
			text[line] = substr($0, length($1 $2) + 3)
			if ($1 !~ /#/) reached[line] = 1
		}
		END {
			for (line in text) {
				split(line, part, ":")
				lines[part[1]]++
				all_lines++
				if (line in reached) { hits[part[1]]++; all_hits++ }
				else print line ":" text[line] | "sort -t: -k1,1 -k2,2n >" missed
			}
			if (!all_lines) { print "gcov reported no lines"; exit 1 }
			format = "%-44s %6d of %6d  %5.1f%%\n"
			for (file in lines)
				printf format, file, hits[file], lines[file], 100 * hits[file] / lines[file] | "sort"
			close("sort")
			printf format, "total", all_hits, all_lines, 100 * all_hits / all_lines
			if (100 * all_hits < least * all_lines) { print "that is less than " least "%"; exit 1 }
		}' || status=$?
say "The lines not reached are in $RESULTS_KEPT_IN/missed-lines.txt"
exit "$status"
