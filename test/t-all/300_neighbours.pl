# Beside pg_stat_statements, auto_explain and HypoPG, in either order, each
# does what it does alone, and EXPLAIN counts what it counts on a bare server.

use strict;
use warnings;

use Advise;
use PostgreSQL::Test::Utils;
use Test::More;

my $others = 'pg_stat_statements, auto_explain, hypopg';
my $node = start_server('neighbours', 'auto_explain.log_timing = off');
create_items($node);
sql($node, <<~'SQL');
	CREATE EXTENSION pg_stat_statements;
	CREATE EXTENSION hypopg;
	CREATE TABLE pairs AS SELECT id, owner, batch FROM items;
	CREATE INDEX ON pairs (owner, batch);
	VACUUM (FREEZE, ANALYZE);
	SQL

my $parallel = 'SET parallel_setup_cost = 0; SET min_parallel_table_scan_size = 0;';
my @statements = (
	'SELECT id FROM items WHERE owner = 7',
	'SELECT id FROM items WHERE batch = 7 ORDER BY id LIMIT 3',
	'SELECT min(batch) FROM items',
	'SELECT * FROM pairs WHERE owner IN (1, 2) OR owner > 1900 AND id = 3',
	'SELECT i.id FROM items i JOIN pairs p ON p.id = i.owner WHERE i.batch = 5',
	'SELECT (SELECT count(*) FROM pairs WHERE batch = i.id) FROM items i WHERE id < 3');

# The second time round, the pages and the catalog are cached.
sub explained
{
	my $script = join '',
	  map { "EXPLAIN (ANALYZE, BUFFERS, TIMING off, SUMMARY off) $_;\n" } @statements;
	my $plans = sql($node, "$script\\echo again\n$script");

	return $plans =~ s/.*^again$//msr =~ s/^Planning:\n.*\n?//mgr;
}

sub logged_plans
{
	my ($analyze) = @_;
	my $offset = -s $node->logfile;

	sql($node, "SET auto_explain.log_min_duration = 0; SET auto_explain.log_analyze = $analyze;" . join ';',
		@statements);
	return join "\n", slurp_file($node->logfile, $offset) =~ /^\t.*/mg;
}

sub restart_with
{
	my ($libraries) = @_;

	$node->append_conf('postgresql.conf', "shared_preload_libraries = '$libraries'");
	$node->restart;
	return;
}

my $bare = explained();
like($bare, qr/Rows Removed by Filter: 19990\n *Buffers: shared hit/, 'a bare server gives counts');
restart_with($others);
my %logged = map { $_ => logged_plans($_) } qw(on off);
like($logged{on}, qr/actual rows=10/, 'and so does auto_explain');

restart_with('pg_idxadvise');
is(explained(), $bare, 'EXPLAIN (ANALYZE, BUFFERS) is unchanged');

for my $libraries ("pg_idxadvise, $others", "$others, pg_idxadvise")
{
	note $libraries;
	restart_with($libraries);
	is(explained(), $bare, 'EXPLAIN is unchanged');
	is(logged_plans($_), $logged{$_}, "so is auto_explain's log, with log_analyze $_") for qw(on off);

	sql($node, <<~"SQL");
		SELECT idx_advice_reset(), pg_stat_statements_reset();
		$statements[0];
		SET auto_explain.log_min_duration = 0;
		SET auto_explain.log_analyze = on;
		$statements[0];
		$parallel
		$statements[0];
		SQL
	is( sql($node, <<~'SQL'), '3|30|3|30|59970', 'it and pg_stat_statements count alike, by queryid');
		SELECT p.calls, p.rows, s.calls, rows_kept, rows_removed
		FROM idx_advice_statements s JOIN idx_advice_scans USING (statement_id)
		JOIN pg_stat_statements p USING (queryid)
		SQL
	like(
		sql($node, <<~"SQL"), qr/^owner\n.*Index Cond: \(owner = 7\)/ms, 'HypoPG agrees with the advice');
		SELECT count(*) FROM idx_advice(), hypopg_create_index(replace(ddl, 'CONCURRENTLY', ''));
		SELECT index_columns FROM idx_advice();
		EXPLAIN $statements[0];
		SQL
}

no_crash($node);
done_testing();
