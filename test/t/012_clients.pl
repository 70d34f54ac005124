# What clients do: pgbench in each protocol, cancels, and portals that are
# closed in a failed transaction.

use strict;
use warnings;

use Advise;
use IO::Socket::UNIX;
use Test::More;

my $node = start_server('clients');
my ($succeeded, $output) = run_pgbench($node, qw(--initialize --init-steps=dtgv --scale=1));
$succeeded or die "$output\n";
sql($node, 'SELECT idx_advice_watch()');

for my $protocol (qw(simple extended prepared))
{
	sql($node, 'SELECT idx_advice_reset()');
	($succeeded, $output) =
	  run_pgbench($node, qw(--no-vacuum --client=2 --transactions=7), "--protocol=$protocol");
	ok($succeeded, "pgbench runs: $protocol") or diag $output;
	is(advised($node), 'pgbench_accounts (aid)', "one index is advised: $protocol");
	is(sql($node, 'SELECT array_agg(calls) FROM idx_advice_statements'),
		'{14,14}', "its two statements have every call: $protocol");
}

create_items($node);
sql($node, <<~'SQL');
	CREATE FUNCTION cancel_at(id int, last int) RETURNS bool LANGUAGE plpgsql COST 1 AS $$
	BEGIN
		IF id = last THEN
			PERFORM pg_cancel_backend(pg_backend_pid()), pg_sleep(60);
		END IF;
		RETURN true;
	END $$;
	SQL
my $cancelled = 'SELECT id FROM items WHERE cancel_at(id, 15000) AND owner + 0 = 7';
my $counts = 'SELECT calls, cancelled, rows_removed FROM idx_advice_statements'
  . ' JOIN idx_advice_scans USING (statement_id)';

sql($node, 'SELECT idx_advice_reset()');
my $client = connect_to($node);
like($client->errors_of($cancelled), qr/^[^\n]*ERROR:  canceling statement/, 'a cancel reaches the client');
is($client->query($counts), '1|1|14991', 'and is recorded by the next statement');

$client->errors_of("BEGIN; $cancelled; SELECT 1; ROLLBACK");
is($client->query($counts), '2|2|29982', 'also after a failed transaction');

$client->errors_of("BEGIN; $cancelled");
$client->quit;
wait_until('the exit is recorded', sub { sql($node, $counts) ne '2|2|29982' });
is(sql($node, $counts), '3|3|44973', 'or when the connection ends, still in that transaction');

sql($node, 'SELECT idx_advice_reset()');
$client = connect_to($node);
$client->errors_of('EXPLAIN ANALYZE ' . $cancelled =~ s/= 7/< 0/r);
is($client->query($counts), '1|1|14999', "or before the first row, under the server's instrumentation");

sql($node, 'SELECT idx_advice_reset()');
$client->errors_of(<<~'SQL');
	PREPARE owned (int, text) AS
	SELECT id FROM items WHERE cancel_at(id, 15000) AND (owner = $1 OR note = $2);
	SET plan_cache_mode = force_generic_plan;
	EXECUTE owned(7, 'a long note');
	SQL
like($client->query('SELECT idx_advice_export()'), qr/"a long note"/, 'a cancel keeps the parameters');

# Returns the parameters that are kept of a cancelled statement.
sub kept_of
{
	my (%values) = @_;
	my @types = sort keys %values;
	my $tests = join ' AND ', map { "\$$_ IS DISTINCT FROM NULL" } 1 .. @types;
	my ($types, $arguments) = map { join ', ', @{$_} } \@types, [ @values{@types} ];

	$client->errors_of(<<~"SQL");
		SELECT idx_advice_reset();
		DEALLOCATE ALL;
		PREPARE typed ($types) AS
		SELECT id, $tests FROM items WHERE cancel_at(id, 15000) AND owner + 0 = 7 ORDER BY batch LIMIT 1;
		EXECUTE typed($arguments);
		SQL
	return $client->query(<<~'SQL');
		SELECT cancelled, jsonb_path_query_array(idx_advice_export(), '$.records.statement.example.parameters.value')
		FROM idx_advice_statements
		SQL
}

my $uuid = '12345678-1234-1234-1234-123456789012';
is(kept_of(bigint => 5, text => 'NULL', uuid => "'$uuid'"), qq(1|["5", "$uuid"]), 'of the usual types');
is(kept_of(bigint => 5, point => "'(1,2)'"), '1|[]', 'and none if one has another');

# A cancelled statement gets its names later, when its table may be locked or gone.
my $migration = connect_to($node);
sql($node, 'SELECT idx_advice_reset(); CREATE TABLE brief AS TABLE items');
$client->query('INSERT INTO brief VALUES (0)');    # so that the connection knows the table
for my $ddl ('BEGIN; LOCK brief', 'DROP TABLE brief')
{
	$client->errors_of($cancelled =~ s/items/brief/r);
	$migration->query($ddl);
	is($client->query($counts), '', "it is lost, without a wait or an error, after $ddl");
	$migration->query('ROLLBACK');
}

# Describing this column opens the table of its type, which the statement does not.
sql($node, 'CREATE TABLE boxes AS SELECT NULL::items[] AS contents FROM items');
$migration->query('BEGIN; LOCK items');
is(sql($node, <<~'SQL'), 0, 'a statement does not wait for a lock that only describing it needs');
	SET statement_timeout = '30s';
	SELECT count(*) FROM boxes WHERE contents IS NOT NULL;
	SQL
is(sql($node, 'BEGIN; SELECT FROM pgbench_accounts WHERE bid < 0; SHOW lock_timeout'), 0, 'and keeps its own lock_timeout');
$migration->quit;

sql($node, 'SELECT idx_advice_reset()');
$client->errors_of(<<~'SQL');
	DO $$
	DECLARE wanted int := 7;
	BEGIN
		PERFORM id FROM items WHERE cancel_at(id, 15000) AND owner + 0 = wanted;
	EXCEPTION WHEN query_canceled THEN
		PERFORM 1;
	END $$
	SQL
is($client->query($counts), '1|1|14991', 'a cancel that a function catches is recorded');

sql($node, 'SELECT idx_advice_reset()');
like(
	$client->errors_of(<<~'SQL'), qr/^[^\n]*ERROR:  canceling statement/, 'a parallel plan can be cancelled');
	ALTER FUNCTION cancel_at PARALLEL SAFE;
	SET parallel_setup_cost = 0;
	SET min_parallel_table_scan_size = 0;
	SELECT count(*) FROM items WHERE cancel_at(id, 15000) AND owner + 0 = 7;
	SQL
is($client->query('SELECT count(*) FROM items WHERE owner = 7'), 10, 'and the connection goes on');

$client->quit;

# psql cannot close a portal in a failed transaction, as drivers do.
sub message
{
	my ($type, $body) = @_;

	return $type . pack('N', 4 + length $body) . $body;
}

sql($node, 'SELECT idx_advice_reset()');
my $socket = IO::Socket::UNIX->new($node->host . '/.s.PGSQL.' . $node->port) or die "connect: $!\n";
print {$socket} message('', pack('nn(Z*)*', 3, 0, user => scalar getpwuid($>), database => 'postgres', '')),
  message('Q', "BEGIN; DECLARE c CURSOR FOR SELECT id FROM items WHERE owner = 7; MOVE ALL IN c\0"),
  message('Q', "SAVEPOINT s; SELECT 1 / 0\0"),
  message('C', "Pc\0"), message('S', ''), message('Q', "ROLLBACK\0"), message('X', '');
is_deeply([ join('', <$socket>) =~ /VERROR\0C(\w+)/g ], ['22012'], 'closing a portal there raises no error');
wait_until('the exit is recorded', sub { sql($node, $counts) });
is(sql($node, $counts), '1|0|19990', 'and its waste is recorded');

no_crash($node);
done_testing();
