# A proof beside other connections: locks, timeouts, cancels and old snapshots.

use strict;
use warnings;

use Advise;
use Test::More;

my $node = start_server('prove', PRELOAD);
create_items($node);

# Whatever calls gate() stops while another connection holds advisory lock 1.
sql($node, <<~'SQL');
	CREATE ROLE stranger LOGIN;
	CREATE FUNCTION gate(n int) RETURNS int IMMUTABLE LANGUAGE plpgsql
	AS 'BEGIN PERFORM pg_advisory_xact_lock_shared(1); RETURN n; END';
	ALTER TABLE items SET (fillfactor = 90);
	CLUSTER items USING items_pkey;
	SELECT id FROM items WHERE owner = 7;
	UPDATE items SET note = note || '!' WHERE owner = 8;
	SQL

my $prover = connect_to($node);
my $other = connect_to($node);
my $plain = 'CREATE INDEX ON items (owner)';

sub proof_of
{
	my ($ddl) = @_;

	return "SELECT status, index_used, detail FROM idx_advice_prove('$ddl', true) ORDER BY 1";
}

sub traces
{
	return sql($node, <<~'SQL');
		SELECT (SELECT md5(string_agg(items::text, '' ORDER BY id)) FROM items),
		       (SELECT count(*) FROM pg_class),
		       (SELECT count(*) FROM pg_ls_dir('base/' || d.oid) f
		        WHERE f ~ '^\d+$' AND pg_filenode_relation(0, f::oid) IS NULL
		          AND (pg_stat_file(format('base/%s/%s', d.oid, f), true)).size > 0),
		       (SELECT count(*) FROM pg_locks WHERE mode = 'ShareLock' AND locktype = 'relation'),
		       (SELECT sum(calls) FROM idx_advice_statements WHERE query ~ 'WHERE owner')
		FROM pg_database d WHERE datname = current_database()
		SQL
}

sub leaves_nothing
{
	my ($before, $what) = @_;

	# An idle connection may hold evidence that it has not stored yet.
	$prover->query('TABLE idx_advice_info');
	return is(traces(), $before, "$what leaves no index, file, row, lock or evidence");
}

my $before = traces();
is($prover->query(proof_of($plain)), "faster|t|\nfaster|t|", 'a read and a write are proved');
leaves_nothing($before, 'a proof that succeeds');

$other->query('BEGIN; LOCK items IN ROW EXCLUSIVE MODE');
like(
	$prover->errors_of(proof_of($plain)),
	qr/lock timeout.*Prove on a clone/s,
	'it does not queue behind a writer for long, though lock_timeout is off');
$other->query('LOCK items');
like(
	connect_to($node, 'postgres', 'stranger')->errors_of(proof_of($plain)),
	qr/must be owner/,
	'ownership is checked before any lock is asked for');
$other->query('ROLLBACK; SELECT pg_advisory_lock(1)');

my $gated = 'CREATE INDEX ON items (gate(owner))';
$prover->query("SET lock_timeout = '10min'");
$prover->begin(proof_of($gated));
wait_until('the build has begun',
	sub { sql($node, "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'advisory'") });
is(sql($node, 'SELECT relid::regclass FROM pg_stat_progress_create_index'),
	'items', 'the server shows the progress of the build');
sql($node, 'SELECT pg_cancel_backend(' . $prover->pid . ')');
like(($prover->finish)[1], qr/due to user request/, 'a build can be cancelled');
leaves_nothing($before, 'a cancelled proof');

$other->query('SELECT pg_advisory_unlock(1)');
sql($node, 'DELETE FROM items WHERE owner = 9 AND gate(id) < 0');
$other->query('SELECT pg_advisory_lock(1)');
$before = traces();
like(
	$prover->errors_of(
		"SET statement_timeout = '200ms'; " . proof_of($plain) . '; RESET statement_timeout'),
	qr/due to statement timeout/,
	'a statement timeout in a replay ends the whole proof');
leaves_nothing($before, 'a proof that timed out');

$prover->begin("SET lock_timeout = '2100ms'; " . proof_of($plain));
my ($rows, $notices) = $prover->finish;
is( $rows,
	"failed||canceling statement due to lock timeout\nfaster|t|\nfaster|t|",
	'a lock timeout in a replay fails that statement alone');
like($notices, qr/NOTICE:  proving: (replaying|building)/, 'long work reports its progress');

# The server would hide an index that is built now from the transaction that built it.
$other->query('SELECT pg_advisory_unlock(1); BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
sql($node, 'SELECT idx_advice_reset(); SELECT id FROM items WHERE owner = 7');
sql($node, 'UPDATE items SET owner = 7 WHERE id = 100');
is($prover->query(proof_of($plain)), 'faster|t|', 'an old snapshot does not hide the index');
sql($node, 'CREATE INDEX built ON items (owner)');
is(sql($node, "SELECT indcheckxmin FROM pg_index WHERE indexrelid = 'built'::regclass"),
	't', 'though it does hide a plain build');
like(
	$prover->errors_of(proof_of($plain)),
	qr/index public.built has the same definition/,
	'proving an index that exists says so');

sql($node, <<~'SQL');
	CREATE TABLE parted (k int, v int) PARTITION BY LIST (k);
	CREATE TABLE part PARTITION OF parted DEFAULT;
	INSERT INTO parted SELECT g, g FROM generate_series(1, 20000) g;
	SELECT k FROM parted WHERE v = 9;
	CREATE INDEX reversed ON part (v DESC);
	SQL
like(
	$prover->errors_of(proof_of('CREATE INDEX ON parted (v)')),
	qr/index public.reversed is defined differently/,
	"as does one that the server builds from a partition's other index");

# A clone that has just been loaded is being vacuumed.
sql($node, <<~'SQL');
	DROP INDEX reversed;
	CREATE INDEX part_k ON part (k);
	CREATE FOREIGN DATA WRAPPER nowhere;
	CREATE SERVER nowhere FOREIGN DATA WRAPPER nowhere;
	CREATE FOREIGN TABLE archive PARTITION OF parted FOR VALUES IN (0) SERVER nowhere;
	ALTER TABLE part SET (autovacuum_vacuum_cost_delay = 100, autovacuum_vacuum_cost_limit = 1);
	ALTER TABLE items SET (autovacuum_enabled = off);
	ALTER SYSTEM SET autovacuum = on;
	ALTER SYSTEM SET autovacuum_naptime = 1;
	SELECT pg_reload_conf();
	SQL

sub under_autovacuum
{
	my ($script) = @_;

	wait_until('autovacuum has the table',
		sub { sql($node, "SELECT count(*) FROM pg_stat_progress_vacuum WHERE relid = 'part'::regclass") });
	return sql_error($node, "SET client_min_messages = warning; $script");
}

is(under_autovacuum(proof_of('CREATE INDEX ON parted (v)')), '', 'autovacuum yields to a proof');
is(under_autovacuum("SELECT sql FROM idx_advice_rollout('CREATE INDEX by_k ON parted (k)') \\gexec"),
	'', "to the step that takes over the partitions' indexes");
is(under_autovacuum("SET pg_idxadvise.unused_after = 0; SELECT ddl FROM idx_advice_drops() WHERE index_name = 'by_k'::regclass \\gexec"),
	'', 'and to the drop of a partitioned index');
is(sql($node, "SELECT to_regclass('part_k')"), '', 'whose part goes with it');

$_->quit for $prover, $other;
no_crash($node);
done_testing();
