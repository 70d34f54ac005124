#!/bin/bash
# "make test-all": runs test/t-all on the PostgreSQL that PG_CONFIG names and,
# beside it, the tests of "make test" on each later major.  Warnings are errors.
#
# Usage: test/run-all.sh [MAJOR | t-all | t-all/NAME.pl]...

# shellcheck source=test/common.sh
. "$(dirname "$0")/common.sh"
cd "$ROOT"
export COPT=-Werror

(($#)) || set -- t-all 16 17 18
majors=() scripts=()
for selection; do
	case ${selection#test/} in
		+([0-9])) majors+=("$selection") ;;
		t-all | t-all/*.pl) scripts+=("$selection") ;;
		*) die "cannot run \"$selection\": name a major, t-all or t-all/NAME.pl" ;;
	esac
done

test/packages.sh tests
((${#scripts[@]} == 0)) || test/packages.sh t-all
logs=$(results_dir test-all)

# Usage: run NAME COMMAND...
# Two runs share the terminal, so each line says whose it is.
run() {
	local name=$1 status=0
	shift
	{ echo "$BASHPID" >"$logs/$name.pid" && RUN_NAME=$name exec "$@"; } 2>&1 |
		tee "$logs/$name.log" | sed -u "s/^/[$name] /" || status=$?
	rm "$logs/$name.pid"
	echo "$status" >"$logs/$name.status"
	((status < 128)) || exit "$status"
}

stop_runs() {
	local file
	for file in "$logs"/*.pid; do
		kill "$(<"$file")" 2>/dev/null || true
	done
}
trap stop_runs EXIT

run_scripts() {
	((${#scripts[@]} == 0)) || run t-all test/run.sh "${scripts[@]}"
}

run_majors() {
	local major
	((${#scripts[@]} == 0)) || JOBS=$(((JOBS + 1) / 2))
	for major in "${majors[@]}"; do
		run "pg$major" .ci/with-major "$major" test/run.sh
	done
}

# A pipeline runs both at once and, unlike a background job, lets Ctrl-C reach both.
exec 3>&1
run_scripts >&3 | run_majors

passed=0 failed=0
for log in "$logs"/*.log; do
	counts=(0 0)
	[[ ! $(tail -n 1 "$log") =~ ^([0-9]+)\ passed,\ ([0-9]+)\ failed$ ]] || counts=("${BASH_REMATCH[@]:1}")
	# A run that did not build, or broke off, has counted no failure of its own.
	[[ $(<"${log%.log}.status") == 0 || ${counts[1]} != 0 ]] || counts[1]=1
	say "$(basename "$log" .log): ${counts[0]} passed and ${counts[1]} failed"
	passed=$((passed + counts[0])) failed=$((failed + counts[1]))
done
echo "$passed passed, $failed failed"
((failed == 0))
