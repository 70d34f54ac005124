#!/bin/bash
# Runs a command against a throwaway cluster that has the current build installed,
# and fails if the command fails or the server crashes.
#
# Usage: test/cluster.sh [--memcheck] [-c SETTING=VALUE]... [COMMAND [ARGUMENT...]]
#
# The command is psql by default.  It runs as test/sandbox.sh describes, with
# PGHOST, PGPORT, PGUSER and PGDATA set.  The server listens only on a socket in a
# private directory, and logs to $PGDATA/server.log.
#
# With --memcheck the server runs under Valgrind, and an error that it finds is a
# failure too.  That needs the build of ".ci/with-major checked".

# shellcheck source=test/common.sh
. "$(dirname "$0")/common.sh"

in_sandbox || exec "$ROOT/test/sandbox.sh" test/cluster.sh "$@"

launch=()
if [[ ${1:-} == --memcheck ]]; then
	suppressions=$("$PG_CONFIG" --sharedir)/valgrind.supp
	[[ -f $suppressions ]] || die "the memory checker needs \".ci/with-major checked\""
	launch=(-p "$(command -v valgrind)" -o "--quiet --leak-check=no --error-markers=MEMCHECK: \
		--suppressions=${suppressions@Q} $(command -v postgres)")
	shift
fi

settings=()
while [[ ${1:-} == -c ]]; do
	[[ ${2:-} == *=* ]] || die "-c needs SETTING=VALUE"
	settings+=("${2%%=*} = '${2#*=}'")
	shift 2
done

PGHOST=$(mktemp -d)
export PGHOST PGPORT=5432 PGUSER=postgres PGDATA=$PGHOST/data
log=$PGDATA/server.log

initdb --no-sync --no-locale --encoding=UTF8 --auth=trust --username="$PGUSER" >/dev/null
printf '%s\n' "listen_addresses = ''" "unix_socket_directories = '$PGHOST'" "fsync = off" \
	"${settings[@]}" >>"$PGDATA/postgresql.conf"
pg_ctl --silent --log="$log" "${launch[@]}" start || { cat "$log" >&2 && exit 1; }

status=0
"${@:-psql}" || status=$?

pg_ctl --silent --mode=fast stop || status=1
cat "$log" >>"$SANDBOX/results/server.log"
if grep -A1 -E 'was terminated by signal|PANIC:|^TRAP:|problem in alloc set|detected write past chunk end' "$log" >&2; then
	say "The server crashed, or found its memory overwritten"
	status=1
fi
if grep -A20 MEMCHECK: "$log" >&2; then
	say "The memory checker found errors"
	status=1
fi
rm -rf "$PGHOST"
exit "$status"
