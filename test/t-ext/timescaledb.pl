# "make test-timescaledb": advice, a build and drops on a real hypertable.

use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Test::More;

use Advise;
use Client;

my ($shared) = run_command([qw(pg_config --sharedir)]);
-e "$shared/extension/timescaledb.control"
  or BAIL_OUT('TimescaleDB is not installed in the server that PG_CONFIG names');

my $node = start_watched(
	'timescaledb',
	"shared_preload_libraries = 'timescaledb'",
	'timescaledb.telemetry_level = off',
	'timescaledb.max_background_workers = 0',
	'pg_idxadvise.unused_after = 0');

sql($node, <<~'SQL');
	SET client_min_messages = error;
	CREATE EXTENSION timescaledb;
	CREATE TABLE workspaces (id int PRIMARY KEY, batch_id int, owner int, site int, note text);
	SELECT create_hypertable('workspaces', by_range('id', 15000));
	INSERT INTO workspaces
	SELECT g, g / 3000, g % 997, g % 991, md5(g::text) FROM generate_series(0, 59999) g;
	CREATE INDEX in_use ON workspaces (owner);
	CREATE INDEX idle ON workspaces (site);
	ANALYZE workspaces;
	SELECT * FROM workspaces WHERE owner = 7 AND id < 15000;
	SQL

my $lookup = 'SELECT * FROM workspaces WHERE batch_id = 19 ORDER BY id LIMIT 3';

sub pages
{
	my $plans = sql($node, "$lookup; EXPLAIN (ANALYZE, BUFFERS) $lookup");
	my ($buffers) = $plans =~ /Buffers: (.*)/;
	my $sum = 0;

	$sum += $_ for $buffers =~ /=(\d+)/g;
	return $sum;
}

sql($node, $lookup =~ s/19/18/r);

my $before = pages();
is(advised($node), 'workspaces (batch_id, id)', 'the lookup gets one index, on the hypertable');
is(sql($node, 'SELECT DISTINCT detail FROM idx_advice_why()'),
	'an index on public.workspaces (batch_id, id)', 'which the planner was asked about');

succeeds(client(qw(apply --yes)), 'apply');
is(sql($node, "SELECT count(*) FROM pg_indexes WHERE indexdef LIKE '%(batch_id%'"),
	5, 'builds it on the hypertable and its four chunks');

my $after = pages();
cmp_ok(50 * $after, '<', $before, "the pages fall from $before to $after");
is(advised($node), '', 'and the advice ends');

wait_until(
	'the scans are counted',
	sub {
		sql($node, "SELECT sum(idx_scan) FROM pg_stat_user_indexes WHERE indexrelname ~ 'batch_id'");
	});
is(sql($node, 'SELECT index_name FROM idx_advice_drops()'), 'idle', 'no index in use is listed to drop');

my $restore = sql($node, 'SELECT restore_ddl FROM idx_advice_drops()');
my $idle = "SELECT count(*) FROM pg_indexes WHERE indexdef LIKE '%(site)'";
sql($node, 'SELECT ddl FROM idx_advice_drops() \gexec');
is(sql($node, $idle), 0, 'the idle one can be dropped');
sql($node, $restore);
is(sql($node, $idle), 5, 'and brought back');

sql($node, 'INSERT INTO workspaces VALUES (-1, 0, 0, 0)');
wait_until(
	'the write is counted for the hypertable',
	sub {
		sql($node, q{SELECT idx_advice_export() @? '$.records[*].table ? (@.name == "workspaces" && @.inserted == 1)'}) eq 't';
	});

SKIP:
{
	skip('the Apache edition does not compress', 3) if sql($node, 'SHOW timescaledb.license') eq 'apache';

	# The one chunk that is left uncompressed is the last.
	sql($node, <<~'SQL');
		SET client_min_messages = error;
		CREATE TABLE readings (id int NOT NULL, device int, site int, note text);
		SELECT create_hypertable('readings', by_range('id', 50000));
		INSERT INTO readings SELECT g, g % 7, g % 4999, repeat('x', 100) FROM generate_series(0, 149999) g;
		ALTER TABLE readings SET (timescaledb.compress, timescaledb.compress_segmentby = 'device');
		SELECT compress_chunk(c) FROM show_chunks('readings', older_than => 100000) c;
		ANALYZE readings;
		SELECT idx_advice_reset();
		SELECT * FROM readings WHERE site = 7;
		SELECT * FROM readings WHERE site = 8;
		SQL
	is(advised($node), 'readings (site)', 'a partly compressed hypertable gets one index');

	my $estimate = sql($node, 'SELECT est_bytes FROM idx_advice()');
	succeeds(client(qw(apply --yes)), 'apply');

	my $bytes = sql($node, "SELECT hypertable_index_size('readings_site_idx')");
	cmp_ok(abs($estimate - $bytes), '<', $bytes / 4, "which takes $bytes bytes, for $estimate estimated");
}

no_crash($node);
done_testing();
