# What the parts that compare libraries share.  Sourced, not run.
# shellcheck shell=bash

# shellcheck source=test/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/../common.sh"

# What is preloaded; a bare server comes first.
# shellcheck disable=SC2034
LIBRARIES=('' pg_stat_statements pg_idxadvise)

WORK=$(mktemp -d)
export PGHOST=$WORK PGUSER=postgres PGDATABASE=postgres PGDATA=$WORK/data

stop_servers() {
	local file
	for file in "$WORK"/*/postmaster.pid; do
		pg_ctl --silent --pgdata="${file%/*}" stop
	done
}
trap 'stop_servers; rm -rf "$WORK"' EXIT

# Starts a new cluster in PGDATA with the tables that the workloads read.
create_cluster() {
	initdb --no-sync --no-locale --encoding=UTF8 --auth=trust --username="$PGUSER" >/dev/null
	printf '%s\n' "listen_addresses = ''" "unix_socket_directories = '$PGHOST'" "fsync = off" \
		"autovacuum = off" "jit = off" "shared_buffers = 128MB" "max_wal_size = 4GB" \
		>>"$PGDATA/postgresql.conf"
	pg_ctl --silent --log="$WORK/server.log" start
	psql -Xq -v ON_ERROR_STOP=1 <<-'SQL'
		CREATE EXTENSION pg_idxadvise;
		CREATE TABLE items (id int PRIMARY KEY, owner int, note text) WITH (fillfactor = 90);
		INSERT INTO items SELECT g, g % 1000, md5(g::text) FROM generate_series(1, 100000) g;
		CREATE TABLE few AS SELECT * FROM items WHERE id <= 2000;
		VACUUM (FREEZE, ANALYZE);
	SQL
}
