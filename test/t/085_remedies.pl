# The remedies that need other connections: VACUUM and what holds it back, bloat,
# other roles, and a copy without rows.

use strict;
use warnings;

use Advise;
use JSON::PP;
use Test::More;

my $node = start_server('remedies', PRELOAD, 'max_parallel_workers_per_gather = 0', 'max_prepared_transactions = 1');

sub schema
{
	return join '', map { <<~"SQL" } @_;
		CREATE TABLE $_ (id int PRIMARY KEY, kind int NOT NULL, code int, notes text) WITH (fillfactor = 90);
		CREATE INDEX ON $_ (kind) INCLUDE (code);
		CREATE INDEX ON $_ (code);
		SQL
}

# A connection reports its counts of changed and dead rows when it is asked to.
sub change
{
	return sql($node, "$_[0]; SELECT pg_stat_force_next_flush()");
}

sub pages_of
{
	my $plan = decode_json(sql($node, "EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) $_[0]"))->[0]{Plan};

	return $plan->{'Shared Hit Blocks'} + $plan->{'Shared Read Blocks'};
}

sub remedies
{
	return decode_json(sql($node, "SELECT coalesce(json_agg(r), '[]') FROM idx_advice_remedies() r", @_));
}

sub commands_of
{
	return [ sort map { join '; ', "$_->{kind}:", @{ $_->{commands} }, $_->{condition_after} // () } @{ $_[0] } ];
}

my @tables = qw(fetched queue sparse thinned tail stale healthy);
change(schema(@tables) . join '', map { <<~"SQL" } @tables);
	INSERT INTO $_ SELECT n, n % 10, n, repeat('.', 60) FROM generate_series(1, 30000) n;
	SQL
sql($node, 'VACUUM ANALYZE');
change('DELETE FROM sparse WHERE id % 50 > 0; DELETE FROM thinned WHERE id % 51 > 0');
sql($node, 'VACUUM ANALYZE');
change(<<~'SQL');
	UPDATE fetched SET notes = '' WHERE id % 41 = 0;
	DELETE FROM queue WHERE id < 25000;
	DELETE FROM tail WHERE id > 500;
	INSERT INTO stale SELECT n, 99, n % 30000, repeat('.', 60) FROM generate_series(30001, 60000) n
	SQL

my %cases = (
	'SELECT sum(code) FROM fetched WHERE kind = 7' => 'vacuum:; VACUUM public.fetched',
	'SELECT * FROM queue ORDER BY id LIMIT 1' => 'vacuum:; VACUUM public.queue',
	'SELECT count(*), max(notes) FROM tail' => 'vacuum:; VACUUM public.tail',
	'SELECT count(*), max(notes) FROM sparse' =>
	  'table_rewrite:; VACUUM FULL public.sparse; VACUUM ANALYZE public.sparse',
	'SELECT sum(code) FROM thinned WHERE kind >= 0 UNION ALL SELECT sum(code) FROM thinned WHERE kind < 10' =>
	  'reindex:; REINDEX INDEX CONCURRENTLY public.thinned_kind_code_idx',
	'SELECT * FROM stale WHERE kind = 99 AND code BETWEEN 7 AND 9' =>
	  'analyze:; ANALYZE public.stale',
	'SELECT * FROM healthy WHERE code - 1 = 7' => 'wrapped_column:; code = 7 + 1');

sql($node, 'SELECT idx_advice_reset()');
my %pages = map { $_ => pages_of($_) } keys %cases;
pages_of('SELECT count(*), max(notes) FROM healthy');

my $found = remedies();
is_deeply(commands_of($found), [ sort values %cases ], 'each gets the lightest cure');
is_deeply([ map { $_->{kind} } grep { $_->{blocks} } @$found ], ['table_rewrite'], 'only a rewritten table is blocked');
like((grep { $_->{blocks} } @$found)[0]{reason}, qr/ACCESS EXCLUSIVE/, '... and its lock is stated');
is(sql($node, 'SELECT count(*) FROM idx_advice() WHERE table_name <> $$healthy$$::regclass'),
	0, 'no index is advised in the place of upkeep');
like(sql($node, "SELECT verdict, detail FROM idx_advice_why() WHERE query ~ 'sparse'"),
	qr/^has_remedy\|an index on .* would help, but is needless/, '... and a verdict says so');
is(sql($node, "SELECT count(*) FROM idx_advice_why() WHERE detail ~ 'idx_advice_remedies'"),
	scalar keys %cases, 'the verdicts point to them, also for statements that waste no rows');

pages_of('SELECT count(*), max(notes) FROM sparse') for 1 .. 5;
is(sql($node, 'SELECT table_name FROM idx_advice(max_indexes => 1)'),
	'healthy', 'an index that upkeep makes needless takes no place in the budget');
is(sql($node, "SELECT verdict FROM idx_advice_why(max_indexes => 1) WHERE query ~ 'sparse|healthy' ORDER BY 1"),
	"advised\nhas_remedy", '... nor in the verdicts');

# A copy cannot see where a table's rows end.
sql($node, 'CREATE DATABASE copy');
sql($node, 'CREATE EXTENSION pg_idxadvise;' . schema(@tables), 'copy');
import_into($node, export_of($node), 'copy');
is_deeply([ grep { !/tail/ } @{ commands_of(remedies('copy')) } ],
	[ grep { !/tail/ } sort values %cases ], 'a copy without rows gives the same');

sql($node, 'CREATE ROLE clerk LOGIN; GRANT SELECT ON healthy TO clerk');
is(sql_as($node, 'clerk', 'SELECT count(*) FROM idx_advice_remedies()'), 0, "a role sees no other's remedies");
sql_as($node, 'clerk', 'SELECT * FROM healthy WHERE code * 2 = 8');
is(sql_as($node, 'clerk', 'SELECT kind FROM idx_advice_remedies()'), 'wrapped_column', '... but its own');
sql($node, 'REVOKE SELECT ON healthy FROM clerk');
is(sql($node, "SELECT count(*) FROM idx_advice_remedies() WHERE condition_before ~ '\\*'"),
	0, 'a rewrite is planned as its role');

sql($node, $_) for map { @{ $_->{commands} } } @$found;
is_deeply([ map { $_->{kind} } @{ remedies() } ], ['wrapped_column'], 'upkeep that was done is not offered again');
is_deeply([ grep { !/healthy/ && 2 * pages_of($_) > $pages{$_} } sort keys %cases ], [], 'each has halved its pages');

my $old = connect_to($node);
my $pid = $old->query('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT pg_backend_pid()');
change('DELETE FROM healthy WHERE id < 25000');
sql($node, 'SELECT idx_advice_reset(); SELECT * FROM healthy ORDER BY id LIMIT 1');
like(remedies()->[0]{reason}, qr/while the transaction of process $pid holds it back/, 'an old transaction is named');
$old->query('COMMIT');
unlike(remedies()->[0]{reason}, qr/holds it back/, '... until it ends');

sql($node, "BEGIN; CREATE TABLE forgotten (); PREPARE TRANSACTION 'forgotten'");
change('DELETE FROM fetched WHERE id < 25000');
sql($node, 'SELECT idx_advice_reset(); SELECT * FROM fetched ORDER BY id LIMIT 1');
like(remedies()->[0]{reason}, qr/while prepared transaction 'forgotten' holds/, 'so is a prepared one');

no_crash($node);
done_testing();
