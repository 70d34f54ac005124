# A rollout over 64 partitions, while the table is being written, cancelled halfway.

use strict;
use warnings;

use Advise;
use IPC::Run;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_server('rollout', PRELOAD, 'max_locks_per_transaction = 256');
sql($node, <<~'SQL');
	CREATE TABLE tags (space int, manifest int, name text) PARTITION BY LIST (space);
	SELECT format('CREATE TABLE tags_%1$s PARTITION OF tags FOR VALUES IN (%1$s)', n)
	FROM generate_series(0, 63) n \gexec
	INSERT INTO tags SELECT CASE WHEN g > 6400 THEN 1 ELSE g % 64 END, g % 4, md5(g::text)
	FROM generate_series(1, 26400) g;
	CREATE INDEX by_manifest ON tags (manifest);
	ANALYZE tags;
	SELECT * FROM tags WHERE space = 1 AND manifest = 2 AND name = 'latest';
	SQL

my $ddl = 'CREATE INDEX by_name ON tags (manifest, name)';
my $steps = "idx_advice_rollout('$ddl', 4)";
my $roller = connect_to($node);
my $other = connect_to($node);

sub builds_left
{
	return sql($node,
		"SELECT count(*), count(DISTINCT batch) FROM $steps WHERE sql ~ '^CREATE INDEX CONC'");
}

like(advised($node), qr/^tags \(.*name\)$/, 'an index is advised');
is(builds_left(), '64|4', '64 concurrent builds in four batches');

$other->query('BEGIN; LOCK tags IN ROW EXCLUSIVE MODE');
like(
	$roller->errors_of("SELECT sql FROM $steps LIMIT 1 \\gexec"),
	qr/lock timeout/,
	'a step that would make writers queue gives up');
is($roller->query('SHOW lock_timeout'), '0', 'and leaves lock_timeout as it was');
$other->query('ROLLBACK');

# The writers stop, by an error of their own, when the table "done" has a row.  They
# are not observed, or their writes would soon outweigh the one recorded lookup.
my $script = $node->basedir . '/write.sql';
append_to_file($script, <<~'SQL');
	\set space random(0, 63)
	INSERT INTO tags VALUES (:space, 5, 'new');
	SELECT 1 / (1 - count(*)) FROM done;
	SQL
sql($node, 'CREATE TABLE done ()');
my $writers = IPC::Run::start(
	[
		qw(pgbench --no-vacuum --client 2 --rate 200 --time),
		$PostgreSQL::Test::Utils::timeout_default,
		'--file', $script,
		$node->connstr('postgres') . " options='-c pg_idxadvise.enabled=off'"
	],
	'<', \undef, '>&', \my $written);
wait_until('writes have begun',
	sub { sql($node, "SELECT count(*) FROM pg_stat_activity WHERE query ~ '^(INSERT|SELECT 1 /)'") });

$roller->query("SELECT sql FROM $steps WHERE batch <= 2 \\gexec");
my ($remaining) = split /\|/, builds_left();
my ($next) = sql($node, "SELECT sql FROM $steps LIMIT 1") =~ / ON (\S+)/;

# A concurrent build waits for this transaction, which holds the rollout there.
$other->query("BEGIN; LOCK $next IN ROW EXCLUSIVE MODE");
$roller->begin("SELECT sql FROM $steps LIMIT 2 \\gexec");
wait_until('the build waits',
	sub { sql($node, "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'virtualxid'") });
like(sql_error($node, "SELECT $steps"), qr/Process \d+ is working/, 'a running build is no leftover');
is(sql($node, "SELECT count(*) FROM idx_advice_drops() WHERE reason = 'invalid'"),
	'0', 'nor is it listed for dropping');

sql($node, 'SELECT pg_cancel_backend(' . $roller->pid . ')');
like(($roller->finish)[1], qr/user request.*ask idx_advice_rollout/s, 'it is cancelled');
$other->query('ROLLBACK');
is(sql($node, "SELECT table_name FROM idx_advice_drops() WHERE reason = 'invalid'"),
	$next =~ s/public\.//r, 'now its index is listed');
like(advised($node), qr/^tags /, 'the advice stands while the rollout is unfinished');
like(sql($node, "SELECT sql FROM $steps LIMIT 1"), qr/^DROP INDEX CONC/, 'the leftover goes first');
like(builds_left(), qr/^$remaining\|/, 'no finished build is repeated');

# An attach waits behind a vacuum's lock, and writers pass it.
$roller->query("SELECT sql FROM $steps LIMIT 2 \\gexec");
my ($built) = sql($node, "SELECT sql FROM $steps") =~ /LOCK TABLE ONLY (\S+)/;
$other->query("BEGIN; LOCK $built IN SHARE UPDATE EXCLUSIVE MODE");
$roller->begin("SELECT sql FROM $steps \\gexec");
wait_until('the attach waits',
	sub { sql($node, "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'relation'") });
is(sql_error($node, "BEGIN; LOCK $built IN ROW EXCLUSIVE MODE NOWAIT"), '', 'writers do not queue');
$other->query('ROLLBACK');
is(($roller->finish)[1], '', 'asked again, it finishes');

sql($node, 'INSERT INTO done DEFAULT VALUES');
$writers->finish;
is(join('; ', $written =~ /ERROR: +(.*)/g), 'division by zero; division by zero', 'no write failed');
is( sql($node, <<~'SQL'), '65|65', 'it leaves 65 valid indexes, and no other');
	SELECT count(*) FILTER (WHERE indisvalid AND pg_partition_root(indexrelid) = 'by_name'::regclass),
	       count(*)
	FROM pg_index WHERE indnatts = 2 AND pg_partition_root(indrelid) = 'tags'::regclass
	SQL
is(advised($node), '', 'nothing is advised any more');
is(sql($node, 'SELECT verdict FROM idx_advice_why()'), 'already_indexed', 'as the index serves');
is(sql($node, 'SELECT index_name, reason, covered_by FROM idx_advice_drops()'),
	'by_manifest|redundant|by_name', 'the old index is named once');

# A detach that was interrupted leaves a table that is a partition for pg_inherits alone.
sql($node, <<~'SQL');
	CREATE TABLE logs (day int) PARTITION BY LIST (day);
	CREATE TABLE leaving PARTITION OF logs FOR VALUES IN (1);
	CREATE TABLE staying PARTITION OF logs FOR VALUES IN (2);
	CREATE FOREIGN DATA WRAPPER nowhere;
	CREATE SERVER nowhere FOREIGN DATA WRAPPER nowhere;
	CREATE FOREIGN TABLE archive PARTITION OF logs FOR VALUES IN (3) SERVER nowhere;
	SQL
$other->query('BEGIN; LOCK ONLY logs IN ACCESS SHARE MODE');
sql_error($node, "SET lock_timeout = 10; ALTER TABLE logs DETACH PARTITION leaving CONCURRENTLY");
$other->query('ROLLBACK');
is(sql($node, 'SELECT inhrelid::regclass FROM pg_inherits WHERE inhdetachpending'),
	'leaving', 'a partition is half detached');
is($roller->errors_of("SELECT sql FROM idx_advice_rollout('CREATE INDEX ON logs (day)') \\gexec"),
	'', 'and does not hold up a rollout');

sql($node, <<~'SQL');
	SET allow_in_place_tablespaces = on;
	CREATE TABLESPACE fast LOCATION '';
	CREATE TABLE stored (k int, v int) PARTITION BY LIST (k);
	CREATE TABLE stored_1 PARTITION OF stored FOR VALUES IN (1);
	CREATE TABLE stored_2 PARTITION OF stored FOR VALUES IN (2) PARTITION BY LIST (v);
	CREATE TABLE stored_2_1 PARTITION OF stored_2 DEFAULT;
	SQL

# Finishes an index that was begun by hand, drops it, and returns how its parts were stored.
sub storage_after
{
	my ($clauses) = @_;

	return sql($node, <<~"SQL");
		CREATE INDEX begun ON ONLY stored (v) WITH (fillfactor = 70) TABLESPACE fast;
		SELECT sql FROM idx_advice_rollout('CREATE INDEX begun ON stored (v) $clauses') \\gexec
		SELECT count(*), spcname, reloptions
		FROM pg_partition_tree('begun') JOIN pg_class c ON c.oid = relid
		     LEFT JOIN pg_tablespace t ON t.oid = reltablespace
		GROUP BY 2, 3 ORDER BY 1;
		DROP INDEX begun;
		SQL
}

is(storage_after(''), '4|fast|{fillfactor=70}', "new parts get their index's tablespace and options");
is( storage_after('WITH (deduplicate_items = off)'),
	"1|fast|{fillfactor=70}\n3|fast|{deduplicate_items=off,fillfactor=70}",
	'and those of the ddl');
sql($node, 'CREATE FOREIGN TABLE stored_3 PARTITION OF stored FOR VALUES IN (3) SERVER nowhere');
is(storage_after(''), '4|fast|{fillfactor=70}', 'an index that must be replaced keeps them too');

SKIP:
{
	skip 'no virtual columns before 18', 3 if sql($node, 'SHOW server_version_num') < 180_000;
	sql($node, 'CREATE TABLE computed (a int, b int GENERATED ALWAYS AS (a) VIRTUAL)');
	like(
		sql_error($node, "SELECT idx_advice_rollout('CREATE INDEX ON computed $_')"),
		qr/virtual generated column "b" cannot be indexed/,
		"$_ is refused") for '(b)', '(a) INCLUDE (b)', '(a) WHERE b > 0';
}

$_->quit for $roller, $other;
# TimescaleDB's index is invalid while it locks one chunk after another.  Inheritance stands in for it.
sql($node, <<'SQL');
CREATE SCHEMA _timescaledb_catalog;
CREATE TABLE _timescaledb_catalog.hypertable AS SELECT 'public'::name AS schema_name, 'readings'::name AS table_name;
ALTER EXTENSION pg_idxadvise ADD TABLE _timescaledb_catalog.hypertable;
CREATE TABLE readings (device int);
CREATE TABLE readings_chunk () INHERITS (readings);
CREATE INDEX by_device ON readings (device);
UPDATE pg_index SET indisvalid = false WHERE indexrelid = 'by_device'::regclass;
SQL
my $chunk_builder = connect_to($node);
my $on_readings = "SELECT action FROM idx_advice_rollout('CREATE INDEX ON readings (device)')";
$chunk_builder->query('BEGIN; LOCK readings_chunk IN SHARE MODE');
like(($node->psql('postgres', $on_readings))[2], qr/cannot tell that the build of index "by_device" has ended/,
	'a build on a hypertable is left to finish');
$chunk_builder->query('COMMIT');
is(sql($node, $on_readings), "drop\nbuild", 'and what a failed one left is dropped');

no_crash($node);
done_testing();
