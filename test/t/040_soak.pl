# Many clients, with DDL, advice, imports, cancels and terminated connections
# beside them.  PG_TEST_SOAK=long runs 200 clients instead of 16, for longer.

use strict;
use warnings;

use Advise;
use PostgreSQL::Test::Utils;
use Test::More;

my ($clients, $transactions) = ($ENV{PG_TEST_SOAK} // '') eq 'long' ? (200, 200) : (16, 100);
my $node = start_server('soak', PRELOAD, 'max_connections = ' . ($clients + 20));
my $folder = PostgreSQL::Test::Utils::tempdir;

sql($node, <<~'SQL');
	CREATE TABLE steady AS SELECT g AS id, g % 500 AS owner FROM generate_series(1, 2000) g;
	CREATE TABLE altered AS TABLE steady;
	CREATE TABLE counters (id int PRIMARY KEY, n int);
	INSERT INTO counters SELECT g, 0 FROM generate_series(1, 1000) g;
	ANALYZE;
	SQL

sub script
{
	my ($name, $text) = @_;

	append_to_file("$folder/$name", $text);
	return "--file=$folder/$name";
}

my $counted = script('counted', <<~'SQL');
	\set n random(1, 500)
	SELECT id AS counted FROM steady WHERE owner = :n;
	UPDATE counters SET n = n + 1 WHERE id = :n;
	SELECT id FROM altered WHERE owner = :n;
	SQL
my $distinct = script('distinct', <<~'SQL');
	\set n random(1, 1000000)
	SELECT id AS id_:n FROM steady WHERE owner = 1;
	SQL

my @chores = (
	'CREATE INDEX altered_id ON altered (id); ALTER TABLE altered ADD extra int; ANALYZE altered',
	'SELECT count(*) FROM idx_advice(); SELECT count(*) FROM idx_advice_missing()',
	'DROP INDEX altered_id; ALTER TABLE altered DROP extra',
	'SELECT idx_advice_import(idx_advice_export()); SELECT * FROM idx_advice_info',
	'CREATE TABLE brief AS TABLE steady; SELECT FROM brief WHERE id = 1; DROP TABLE brief');

# Its own statements are cancelled or terminated at whatever point they have reached.
sub disturb
{
	my ($round) = @_;
	my $victim = connect_to($node);
	my $function = $round % 2 ? 'pg_terminate_backend' : 'pg_cancel_backend';

	$victim->begin(<<~'SQL');
		DO $$ BEGIN FOR n IN 1 .. 1000000 LOOP
			EXECUTE format('SELECT id AS victim_%s FROM steady WHERE owner = %s', n % 20, n);
			IF n % 20 = 0 THEN PERFORM FROM idx_advice_why(); END IF;
		END LOOP; END $$
		SQL
	wait_until(
		'the victim runs',
		sub {
			sql($node,
				"SELECT $function(pid) FROM pg_stat_activity WHERE query ~ '^DO' AND pid = " . $victim->pid);
		});

	my $errors = ($victim->finish)[1];
	$victim->quit;
	return $errors =~ /canceling statement|terminating connection/ ? () : "not stopped: $errors";
}

sub soak
{
	my ($name, $more_chores, @scripts) = @_;
	my ($output, @failures);
	my $pgbench = IPC::Run::start(
		[
			'pgbench', '--no-vacuum', "--client=$clients", "--transactions=$transactions",
			@scripts, $node->connstr('postgres')
		],
		'<', \undef, '>&', \$output);

	for (my $round = 0; $round < 2 || $pgbench->pumpable; $round++)
	{
		push @failures, grep { /ERROR|FATAL/ } map { sql_error($node, $_) } @chores, @{$more_chores};
		push @failures, disturb($round);
		$pgbench->pump_nb if $pgbench->pumpable;
	}
	ok($pgbench->finish, "$name: no client failed") or diag $output;
	is(join("\n", @failures), '', "$name: nor did what ran beside them");
	return;
}

soak('roomy store', [], '--protocol=prepared', $counted);
is(sql($node, 'SELECT evictions FROM idx_advice_info'), 0, 'nothing was evicted');
is(calls_of($node, 'AS counted'), $clients * $transactions, 'every wasteful execution was counted');

$node->append_conf('postgresql.conf', 'pg_idxadvise.store_size = 256kB');
$node->restart;
soak('small store', ['SELECT idx_advice_reset() WHERE random() < 0.5'], $counted, $distinct);
cmp_ok(sql($node, 'SELECT evictions FROM idx_advice_info'), '>', 0, 'the small store evicted');

unlike(slurp_file($node->logfile), qr/deadlock detected/, 'there was no deadlock');
no_crash($node);
done_testing();
