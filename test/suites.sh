#!/bin/bash
# Runs the test suites inside a sandbox, and ends with "N passed, N failed".
#
# Usage: test/suites.sh [SELECTION...]
# A SELECTION is unit, regress or tap (the default is these three), t-all, memcheck,
# or a file: sql/NAME.sql, t/NAME.pl, t-all/NAME.pl, or memcheck/NAME.sql to run
# sql/NAME.sql under the memory checker.

# shellcheck source=test/common.sh
. "$(dirname "$0")/common.sh"

results=${SANDBOX:?run this through make test}/results
pgxs=$(dirname "$("$PG_CONFIG" --pgxs)")/..
export PG_REGRESS=$pgxs/test/regress/pg_regress
kept_in=${RESULTS_KEPT_IN:-$results}
passed=0 failed=0

# A test takes some sixty times as long under Valgrind.  These files have few rows,
# and reach the executor hooks, the store, advising, the report and the writing of SQL.
MEMCHECKED=(scans advice_for rollout)

# Usage: tally SUITE EXIT-STATUS PASSED FAILED
# A suite that broke off or ran nothing has failed, whatever it counted.
tally() {
	passed=$((passed + $3)) failed=$((failed + $4))
	if (($4 == 0 && ($2 != 0 || $3 == 0))); then
		say "The $1 suite broke off or has no tests"
		failed=$((failed + 1))
	fi
}

run_unit() {
	local status=0 log=$results/unit.log flags libraries counts
	# A test that its file does not add is an unused variable.
	read -ra flags <<<"-std=gnu11 -g -O1 -Wall -Werror=unused-variable ${COPT:-}"
	flags+=("$(unit_test_files_flag)")
	# Without pkg-config, assume Debian's static build of Check.
	read -ra libraries <<<"$(pkg-config --cflags --libs check 2>/dev/null ||
		echo -pthread -lcheck_pic -lsubunit)"
	# An object keeps its source's path: files of one name must not share their line counts.
	mkdir -p "$SANDBOX"/unit/{test/unit,src/{base,evidence,sqltext,search/{candidates,methods}}}
	{
		printf '%s\n' test/unit/*.c src/{base,evidence,sqltext,search,search/*}/*.c |
			xargs -P "$JOBS" -I {} gcc "${flags[@]}" -Isrc -c {} -o "$SANDBOX/unit/{}.o" &&
			gcc "${flags[@]}" "$SANDBOX"/unit/{*/*,src/search/*}/*.o "${libraries[@]}" -lm -o "$SANDBOX/unit/run" &&
			"$SANDBOX/unit/run"
	} 2>&1 | tee "$log" || status=$?
	read -ra counts < <(awk -F'[:,] *' '/^[0-9]+%: Checks:/ { all += $3; bad += $5 + $7 }
		END { print all - bad, bad + 0 }' "$log")
	tally unit "$status" "${counts[@]}"
}

# Usage: run_regress regress|memcheck NAME...
run_regress() {
	local suite=$1 status=0 log=$results/$1.log output=$results options=() name ok
	shift
	[[ $suite == regress ]] || output=$results/$suite options=(--memcheck)
	# pg_regress gives up at a missing expected file; an empty one fails only its test.
	mkdir -p expected
	for name; do
		[[ -e expected/$name.out ]] || touch "expected/$name.out"
	done
	test/cluster.sh "${options[@]}" "$PG_REGRESS" --bindir= --outputdir="$output" --dbname=contrib_regression \
		--encoding=UTF8 --no-locale "$@" 2>&1 | tee "$log" |
		sed -u -E "/^(=====|SET$|[A-Z]+ DATABASE$)/d; s|$results|$kept_in|" || status=$?
	[[ ! -s $output/regression.diffs ]] || head -n 200 "$output/regression.diffs"
	ok=$(grep -cE '^(test .* \.\.\. ok |ok [0-9]+ )' "$log") || true
	tally "$suite" "$status" "$ok" $(($# - ok))
}

run_tap() {
	local status=0 counts=(0 0) modules
	# Some installations lack the server's Perl modules.  Debian's drive any major.
	modules=("$pgxs/test/perl" /usr/lib/postgresql/*/lib/pgxs/src/test/perl)
	mkdir -p "$results/log" "$SANDBOX/tmp_check"
	ln -s "$results/log" "$SANDBOX/tmp_check/log"
	PERL5LIB=$PWD/test/lib:$(IFS=: && echo "${modules[*]}")${PERL5LIB:+:$PERL5LIB} \
		TESTDIR=$SANDBOX TESTDATADIR=$SANDBOX/tmp_check TESTLOGDIR=$results/log \
		perl test/tap.pl "$TMPDIR/tap-counts" "$@" || status=$?
	[[ ! -s $TMPDIR/tap-counts ]] || read -ra counts <"$TMPDIR/tap-counts"
	tally TAP "$status" "${counts[@]}"
}

(($#)) || set -- unit regress tap
unit=false regress=() memcheck=() tap=()
for selection; do
	selection=${selection#test/}
	case $selection in
		unit) unit=true && continue ;;
		regress) files=(sql/*.sql) ;;
		memcheck) files=("${MEMCHECKED[@]/#/sql/}") && files=("${files[@]/%/.sql}") ;;
		memcheck/*.sql) files=("sql/${selection#*/}") ;;
		tap) files=(test/t/*.pl) ;;
		t-all) files=(test/t-all/*.pl) ;;
		sql/*.sql) files=("$selection") ;;
		t/*.pl | t-all/*.pl | t-ext/*.pl) files=("test/$selection") ;;
		*) die "cannot run \"$selection\": name unit, regress, tap, t-all, memcheck, sql/NAME.sql or t/NAME.pl" ;;
	esac
	((${#files[@]})) || tally "$selection" 0 0 0
	for file in "${files[@]}"; do
		[[ -f $file ]] || die "there is no test $file"
		if [[ $selection == memcheck* ]]; then
			memcheck+=("$(basename "$file" .sql)")
		elif [[ $file == *.sql ]]; then
			regress+=("$(basename "$file" .sql)")
		else
			tap+=("$file")
		fi
	done
done

if $unit; then
	say "Unit tests"
	run_unit
fi
if ((${#regress[@]})); then
	say "Regression tests"
	run_regress regress "${regress[@]}"
fi
if ((${#memcheck[@]})); then
	say "Regression tests under the memory checker"
	run_regress memcheck "${memcheck[@]}"
fi
if ((${#tap[@]})); then
	say "TAP tests"
	run_tap "${tap[@]}"
fi

((failed == 0)) || say "Output, differences and logs are in $kept_in"
echo "$passed passed, $failed failed"
((failed == 0))
