# Random statements from sqlsmith, with every filtered scan recorded and advice and
# remedies asked for along the way, cause no crash and no error of ours.
#
# PG_TEST_SQLSMITH_STATEMENTS and PG_TEST_SQLSMITH_SEED choose another run.

use strict;
use warnings;

use Advise;
use File::Basename qw(basename);
use PostgreSQL::Test::Utils;
use Test::More;

my $statements = $ENV{PG_TEST_SQLSMITH_STATEMENTS} // 1000;
my $seed = $ENV{PG_TEST_SQLSMITH_SEED} // 1;
my $STATEMENTS_PER_ROUND = 250;

# Each round gets other plans.
my @planner_settings = (
	'',
	'SET enable_seqscan = off;',
	'SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET min_parallel_table_scan_size = 0;',
	'SET enable_hashjoin = off; SET enable_seqscan = off; SET enable_indexscan = off;');

my $node = start_server(
	'sqlsmith', PRELOAD,
	'pg_idxadvise.min_rows = 0',
	'log_min_messages = debug1',
	'log_min_error_statement = panic',
	'log_error_verbosity = verbose');
sql($node, slurp_file('test/t-all/data/sqlsmith.sql'));

my ($script, $progress);
IPC::Run::run(
	[
		'sqlsmith', '--dry-run', '--exclude-catalog', "--seed=$seed",
		"--max-queries=$statements", '--target=' . $node->connstr('postgres')
	],
	'>', \$script, '2>', \$progress) or die "sqlsmith failed: $progress\n";
my @statements = split /;\n/, $script;
is(scalar @statements, $statements, 'sqlsmith wrote the statements');

my ($recorded, @failures) = (0);
for (my $round = 0; my @some = splice @statements, 0, $STATEMENTS_PER_ROUND; $round++)
{
	$node->psql(
		'postgres',
		"SET statement_timeout = '200ms'; $planner_settings[$round % @planner_settings]\n"
		  . join('', map { "BEGIN; $_;\nROLLBACK;\n" } @some),
		on_error_stop => 0,
		stdout => \my $ignored,
		stderr => \my $errors,
		extra_params => [qw(--username smith --output /dev/null)]);
	$recorded += sql($node, 'SELECT count(*) FROM idx_advice_statements');
	push @failures, grep { /ERROR|FATAL|WARNING/ } sql_error($node, <<~'SQL');
		SELECT count(*) FROM idx_advice();
		SELECT count(*) FROM idx_advice_report();
		SELECT count(*) FROM idx_advice_why();
		SELECT count(*) FROM idx_advice_missing();
		SELECT count(*) FROM idx_advice_remedies();
		SELECT count(*) FROM idx_advice_outcomes();
		SELECT count(*) FROM idx_advice_scans;
		SELECT idx_advice_export() AS evidence \gset
		SELECT idx_advice_reset();
		SELECT idx_advice_import(:'evidence');
		SELECT idx_advice_reset();
		SQL
}
note "$recorded statements were recorded";
cmp_ok($recorded, '>', $statements / 20, 'a good part of them was recorded');
is(join("\n", @failures), '', 'advising, exporting and importing never failed');

# sqlsmith also calls the extension's functions, which may refuse.  The observer may not.
my $log = slurp_file($node->logfile);
my $observers = join '|', map { basename($_) } glob 'src/observe/*.c src/store/s*.c';
is(join("\n", $log =~ /^.*could not record.*$/mg), '', 'every wasteful statement could be described');
is(join("\n", $log =~ /^.*ERROR: .*\n.*LOCATION: .* (?:$observers):.*$/mg),
	'', 'observing raised no error');

no_crash($node);
done_testing();
