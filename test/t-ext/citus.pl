# "make test-citus": advice, a build and drops on a real coordinator and two workers.

use strict;
use warnings;

use List::Util qw(sum);
use PostgreSQL::Test::Utils;
use Test::More;

use Advise;
use Client;

my ($shared) = run_command([qw(pg_config --sharedir)]);
-e "$shared/extension/citus.control"
  or BAIL_OUT('Citus is not installed in the server that PG_CONFIG names');

sub start_node
{
	my ($name, $libraries) = @_;
	my $node = new_server(
		$name,
		"shared_preload_libraries = '$libraries'",
		'max_connections = 60',
		'citus.enable_statistics_collection = off',
		"citus.node_conninfo = 'sslmode=disable'",
		'citus.shard_count = 6',
		'pg_idxadvise.unused_after = 0');

	$node->append_conf('postgresql.conf', "citus.local_hostname = '" . $node->host . "'");
	$node->start;
	sql($node, 'CREATE EXTENSION citus');
	return $node;
}

# One worker loads the library at its start; the other nodes need idx_advice_watch().
my $coordinator = start_node('coordinator', 'citus');
my @workers = (start_node('worker1', 'citus'), start_node('worker2', 'citus, pg_idxadvise'));

sub address
{
	my ($node) = @_;

	return sprintf "'%s', %d", $node->host, $node->port;
}

sql($coordinator, 'SELECT citus_set_coordinator_host(' . address($coordinator) . ')');
sql($coordinator, 'SELECT citus_add_node(' . address($_) . ')') for @workers;
sql($coordinator, 'CREATE EXTENSION pg_idxadvise');
## no critic (RequireLocalizedPunctuationVars)
@ENV{qw(PGHOST PGPORT PGDATABASE)} = ($coordinator->host, $coordinator->port, 'postgres');
## use critic

like(
	sql($coordinator, 'SELECT idx_advice_watch()'),
	qr/are watched.*the same holds on 2 Citus workers\z/,
	'idx_advice_watch() reaches the workers');

sql($coordinator, <<~'SQL');
	CREATE TABLE workspaces (id int PRIMARY KEY, batch_id int, owner int, site int, note text);
	SELECT create_distributed_table('workspaces', 'id');
	INSERT INTO workspaces
	SELECT g, g / 6000, g % 997, g % 991, md5(g::text) FROM generate_series(0, 119999) g;
	CREATE INDEX in_use ON workspaces (owner);
	CREATE INDEX idle ON workspaces (site);
	ANALYZE workspaces;
	SQL

# Of one index of a table, over all nodes.
sub on_shards
{
	my ($what, $index) = @_;
	my $query = "SET citus.override_table_visibility = off; SELECT coalesce(sum($what), 0)"
	  . " FROM pg_stat_user_indexes WHERE indexrelname ~ '^${index}_\\d+\$'";

	return sum(map { sql($_, $query) } $coordinator, @workers);
}

sub forget
{
	return sql($coordinator, 'SELECT idx_advice_reset()');
}

my $lookup = 'SELECT * FROM workspaces WHERE batch_id = 19 ORDER BY id LIMIT 3';

# On all the shards together.
sub pages
{
	my $plans = sql($coordinator,
		"SET citus.explain_all_tasks = on; $lookup; EXPLAIN (ANALYZE, BUFFERS) $lookup");

	return sum(map { /=(\d+)/g } $plans =~ /Node: .*?Buffers: ([^\n]*)/gs);
}

sql($coordinator, $lookup =~ s/19/18/r);

my $before = pages();
is( sql($coordinator, 'SELECT ddl FROM idx_advice()'),
	'CREATE INDEX CONCURRENTLY workspaces_batch_id_id_idx ON public.workspaces (batch_id, id)',
	'the lookup gets one index, on the distributed table');
is( sql($coordinator, 'SELECT detail FROM idx_advice_why()'),
	'an index on public.workspaces (batch_id, id)',
	'as one statement, which the planner was asked about');
is(calls_of($coordinator, 'public.workspaces '), 3 * 6, 'with the calls of every shard');
is( sql($coordinator, q{SELECT index_columns FROM idx_advice_for('SELECT * FROM workspaces WHERE note = ''x''')}),
	'note',
	'a statement that has not run is advised too');
like(sql_error($workers[0], 'SELECT FROM idx_advice()'), qr/Ask the coordinator/, 'a worker points to the coordinator');

like(
	sql_error($coordinator, 'SELECT FROM idx_advice_prove((SELECT ddl FROM idx_advice()))'),
	qr/ERROR: .*Citus shards cannot be proved/,
	'a proof is refused');
like(succeeds(client(qw(report --prove)), 'report --prove'), qr/Citus\s+shards\s+cannot\s+be\s+proved/, 'says so too');
fails(client(qw(apply --yes --verify 1s)), 3, qr/--verify cannot judge .*Citus/, 'and so is --verify');

my $estimate = sql($coordinator, 'SELECT est_bytes FROM idx_advice()');
succeeds(client(qw(apply --yes)), 'apply');
is(on_shards(1, 'workspaces_batch_id_id_idx'), 6, 'builds it on all six shards');

my $bytes = on_shards('pg_relation_size(indexrelid)', 'workspaces_batch_id_id_idx');
cmp_ok(abs($estimate - $bytes), '<', $bytes / 10, "which take $bytes bytes, for $estimate estimated");

my $after = pages();
cmp_ok(10 * $after, '<', $before, "the pages fall from $before to $after");
is(advised($coordinator), '', 'and the advice ends');

# The coordinator takes an index for invalid until every shard has it.
my $ratio = 'CREATE INDEX CONCURRENTLY ratio ON workspaces ((1 / (id - 7)))';
like(sql_error($coordinator, $ratio), qr/division by zero/, 'a build fails on one shard');
sql($coordinator, 'DELETE FROM workspaces WHERE id = 7');
sql($coordinator, "SELECT sql FROM idx_advice_rollout('$ratio') \\gexec");
is(on_shards(1, 'ratio'), 6, 'and a rollout clears up after it');
sql($coordinator, 'DROP INDEX ratio');

my $old_snapshot = connect_to($workers[0]);
$old_snapshot->query('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT FROM pg_class');
my $build = connect_to($coordinator);
$build->begin($ratio);
wait_until('the build reaches the workers', sub { on_shards(1, 'ratio') });
like(
	sql_error($coordinator, "SELECT FROM idx_advice_rollout('$ratio')"),
	qr/ERROR:  cannot tell that the build of index "ratio" has ended/,
	'but leaves alone a build that waits for a worker');
$old_snapshot->query('COMMIT');
$build->finish;
sql($coordinator, 'DROP INDEX ratio');

# Only one shard's part of in_use is ever scanned.
my $shard = sql($workers[1], <<~'SQL');
	SELECT min(shard_name) FROM citus_shards WHERE nodeport = current_setting('port')::int
	SQL
sql($workers[1], "SELECT * FROM $shard WHERE owner = 7");
wait_until('the scans are counted',
	sub { on_shards('idx_scan', 'in_use') == 1 && on_shards('idx_scan', 'workspaces_batch_id_id_idx') });
is(sql($coordinator, 'SELECT index_name FROM idx_advice_drops()'), 'idle', 'no index in use is listed to drop');
is( sql($coordinator, 'SELECT bytes FROM idx_advice_drops()'),
	on_shards('pg_relation_size(indexrelid)', 'idle'),
	'the idle one has the size of its shards');
is(sql($workers[1], 'SELECT count(*) FROM idx_advice_drops()'), 0, 'a worker lists none');

sql($workers[0], "SELECT pg_create_physical_replication_slot('standby')");
like(
	sql_error($coordinator, 'SELECT FROM idx_advice_drops()'),
	qr/WARNING: .* a standby of the worker may be stopped/,
	"a worker's standby is warned of");

$workers[1]->stop;
for my $function (qw(idx_advice_drops idx_advice))
{
	my $port = $workers[1]->port;

	like(
		sql_error($coordinator, "SELECT * FROM $function()"),
		qr/ERROR:  Citus worker \S+:$port did not answer/,
		"$function() fails while a worker is down");
}
$workers[1]->start;

sql($workers[0], 'SELECT idx_advice_watch(false)');
like(
	sql_error($coordinator, 'SELECT FROM idx_advice()'),
	qr/WARNING:  Citus worker \S+:@{[$workers[0]->port]} is not watched/,
	'a worker that records nothing is named');
sql($coordinator, 'SELECT idx_advice_watch()');

my $restore = sql($coordinator, 'SELECT restore_ddl FROM idx_advice_drops()');
sql($coordinator, 'SELECT ddl FROM idx_advice_drops() \gexec');
is(on_shards(1, 'idle'), 0, 'the idle index can be dropped');
sql($coordinator, $restore);
is(on_shards(1, 'idle'), 6, 'and brought back');

forget();
is(sql($workers[0], 'SELECT count(*) FROM idx_advice_statements'), 0, 'idx_advice_reset() reaches the workers');

# From here on the coordinator holds shards too.
my $long = 'Line "items" ' . 'x' x 50;
my $items = '"' . $long =~ s/"/""/gr . '"';
sql($coordinator, 'SELECT citus_set_node_property(' . address($coordinator) . ", 'shouldhaveshards', true)");
sql($coordinator, <<~"SQL");
	CREATE TABLE $items (tenant int, id int, product int, note text, PRIMARY KEY (tenant, id));
	SELECT create_distributed_table('$items', 'tenant', colocate_with => 'none');
	INSERT INTO $items SELECT g % 20, g, g % 1009, md5(g::text) FROM generate_series(1, 100000) g;
	CREATE TABLE products (id int PRIMARY KEY, code text);
	SELECT create_reference_table('products');
	INSERT INTO products SELECT g, md5(g::text) FROM generate_series(0, 19999) g;
	CREATE TABLE events (tenant int, day int, device int, note text) PARTITION BY RANGE (day);
	CREATE TABLE events_1 PARTITION OF events FOR VALUES FROM (0) TO (10);
	CREATE TABLE events_2 PARTITION OF events FOR VALUES FROM (10) TO (20);
	SELECT create_distributed_table('events', 'tenant', colocate_with => '$items');
	INSERT INTO events SELECT g % 1000, g % 20, g % 997, md5(g::text) FROM generate_series(1, 60000) g;
	CREATE TABLE notes AS SELECT g AS id, md5(g::text) AS note FROM generate_series(1, 20000) g;
	ANALYZE;
	SQL

# The first tenant whose rows are on that node.
sub tenant_on
{
	my ($node) = @_;

	return sql($coordinator, <<~"SQL");
		SELECT min(t) FROM generate_series(0, 19) t, citus_shards
		WHERE shardid = get_shard_id_for_distribution_column('$items', t) AND nodeport = @{[$node->port]}
		SQL
}

for my $node ($coordinator, @workers)
{
	forget();
	sql($coordinator, "SELECT * FROM $items WHERE tenant = @{[tenant_on($node)]} AND product = 7");
	like(
		advised($coordinator),
		qr/\A\Q$items\E \((tenant, )?product(, tenant)?\)\z/,
		'a lookup of one tenant is advised when it ran on ' . $node->name);
}

forget();
sql($coordinator, <<~'SQL');
	SELECT * FROM products WHERE code = 'x';
	SELECT * FROM events WHERE device = 7;
	SELECT * FROM notes WHERE id = 7;
	SQL
is( advised($coordinator),
	'events (device); notes (id); products (code)',
	'so are a partitioned, a plain and a reference table');
succeeds(client(qw(apply --yes)), 'apply');
is(advised($coordinator), '', 'builds all three');
is(on_shards(1, 'events_\d_device_idx'), 2 * 6, 'on each shard of each partition');

# Autovacuum could hold the same lock, on a shard and not on its table.
my $holder = connect_to($workers[0]);
my $held = sql($workers[0], <<~'SQL');
	SELECT min(shard_name) FROM citus_shards
	WHERE table_name = 'events_1'::regclass AND nodeport = current_setting('port')::int
	SQL
$holder->query("SET citus.enable_manual_changes_to_shards = on; BEGIN; LOCK TABLE $held IN SHARE UPDATE EXCLUSIVE MODE");
like(
	sql_error($coordinator, <<~'SQL'),
		SET statement_timeout = '1min';
		SELECT ddl FROM idx_advice_drops() WHERE index_name = 'events_device_idx'::regclass \gexec
		SQL
	qr/lock timeout/,
	'a step that blocks gives up when a shard is locked');
$holder->query('COMMIT');

sub unused
{
	return sql($coordinator,
		q{SELECT string_agg(index_name::text, ' ' ORDER BY index_name::text) FROM idx_advice_drops()});
}

is(unused(), 'events_device_idx idle notes_id_idx products_code_idx', 'they are unused at first');
sql($coordinator, "SELECT * FROM products WHERE code = 'x'; SELECT * FROM events WHERE device = 7 AND day = 1");
wait_until('the scans are counted',
	sub { on_shards('idx_scan', 'products_code_idx') && on_shards('idx_scan', 'events_1_device_idx') });
is(unused(), 'idle notes_id_idx', 'until one copy or one partition is scanned');

forget();
sql($coordinator, <<~"SQL");
	CREATE ROLE alice LOGIN;
	CREATE ROLE bob LOGIN;
	GRANT SELECT ON $items TO alice;
	SQL
sql_as($coordinator, 'alice', "SELECT * FROM $items WHERE note = 'secret'");
is(sql_as($coordinator, 'alice', 'SELECT index_columns FROM idx_advice()'), 'note', 'a role is advised on its own statements');
is(sql_as($coordinator, 'bob', 'SELECT count(*) FROM idx_advice_statements'), 0, 'and sees none of another');
unlike(
	sql_as($workers[0], 'bob', q{SELECT idx_advice_shards('profiles')}),
	qr/secret|histogram_bounds|most_common_vals/,
	'nor the values in statistics');
like(
	sql($coordinator, q{SELECT idx_advice_watch(true, 'alice')}),
	qr/of role alice are watched.*on 2 Citus workers\z/,
	'one role can be watched everywhere');

# Each shard is checked for a value that would fail the build.
forget();
sql($coordinator, <<~"SQL");
	UPDATE $items SET note = id;
	SELECT * FROM $items WHERE note::int = 7;
	UPDATE $items SET note = 'x' WHERE tenant = 17 AND id = 77777;
	SQL
like(
	sql($coordinator, "SELECT string_agg(detail, ' ') FROM idx_advice_why()"),
	qr/no index can be built on .*invalid input syntax for type integer: "x"/,
	'a value on one shard rules an index out');

# Advising runs this function while it plans without Citus, and the function keeps its plan.
forget();
sql($coordinator, <<~'SQL');
	CREATE FUNCTION last_product() RETURNS int IMMUTABLE LANGUAGE plpgsql
	AS 'BEGIN RETURN (SELECT max(id) FROM products); END';
	SQL
is( sql($coordinator, <<~"SQL"), "product\n19999", 'a plan that is cached while advising still reads the shards');
	SELECT index_columns FROM idx_advice_for(\$\$SELECT * FROM $items WHERE product = last_product() % 1000\$\$);
	SELECT last_product();
	SQL

sql($workers[0], 'SET citus.enable_ddl_propagation = off; DROP EXTENSION pg_idxadvise');
like(
	sql_error($coordinator, 'SELECT * FROM idx_advice_drops()'),
	qr/ERROR:  Citus worker \S+ does not have pg_idxadvise version/,
	'a worker without the extension is an error');

my $misordered = new_server('misordered', "shared_preload_libraries = 'pg_idxadvise, citus'",
	'citus.enable_statistics_collection = off');
$misordered->start(fail_ok => 1);
like(slurp_file($misordered->logfile), qr/Citus has to be loaded first/, 'Citus refuses to be loaded second');

no_crash($_) for $coordinator, @workers;
done_testing();
