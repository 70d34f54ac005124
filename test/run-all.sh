#!/bin/bash
# "make test-all": runs test/t-all on the PostgreSQL that PG_CONFIG names, and the
# regression tests on a build of it with assertions.  Beside those it runs the tests
# of "make test" on each later major.  Warnings are errors.
#
# Usage: test/run-all.sh [MAJOR | checked | t-all | t-all/NAME.pl]...

# shellcheck source=test/common.sh
. "$(dirname "$0")/common.sh"
cd "$ROOT"

# These runs make seven builds, which optimizing would make twice as slow.  Line numbers
# are all the debugging information that the memory checker's reports need.
export COPT='-O0 -g1 -Werror'

# TAP takes most of the time, so only the oldest major gets all of it.  The others
# get the scripts that depend most on the release, and the newest some more.
NEWEST=18
TAP_BETWEEN=(t/010_load_modes.pl t/050_newer_sql.pl t/054_drops_nodes.pl)
TAP_NEWEST=(t/021_durability.pl t/023_upgrade.pl t/030_replicas.pl t/050_prove.pl t/051_rollout.pl
	t/063_client_apply.pl t/080_workload.pl t/081_profiles.pl t/091_snapshots.pl)

(($#)) || set -- t-all checked 16 17 "$NEWEST"
majors=() scripts=() checked=false
for selection; do
	case ${selection#test/} in
		+([0-9])) majors+=("$selection") ;;
		checked) checked=true ;;
		t-all | t-all/*.pl) scripts+=("$selection") ;;
		*) die "cannot run \"$selection\": name a major, checked, t-all or t-all/NAME.pl" ;;
	esac
done

test/packages.sh tests
((${#scripts[@]} == 0)) || test/packages.sh t-all
! $checked || .ci/with-major checked true # builds it, while every core is free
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

# Each of these suites keeps one core busy, and goes to the lane that is free first.
run_checked() {
	local suite
	$checked || return 0
	for suite in regress memcheck; do
		mkdir "$logs/$suite.taken" 2>/dev/null || continue
		run "checked-$suite" .ci/with-major checked test/run.sh "$suite"
	done
}

run_scripts() {
	((${#scripts[@]} == 0)) || run t-all test/run.sh "${scripts[@]}"
	run_checked
}

run_majors() {
	local major tap
	((${#scripts[@]} == 0)) || JOBS=$(((JOBS + 1) / 2))
	for major in "${majors[@]}"; do
		tap=("${TAP_BETWEEN[@]}")
		((major < NEWEST)) || tap+=("${TAP_NEWEST[@]}")
		run "pg$major" .ci/with-major "$major" test/run.sh regress "${tap[@]}"
	done
	run_checked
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
