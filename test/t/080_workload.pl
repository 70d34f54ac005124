# A workload from a server that only has pg_stat_statements and a log gives advice on
# a copy with no rows.  The entries are made of what that server really wrote.

use strict;
use warnings;

use Advise;
use JSON::PP;
use Test::More;

my $node = start_server('workload', "shared_preload_libraries = 'pg_stat_statements'");
my $json = JSON::PP->new;

my $schema = <<~'SQL';
	CREATE SCHEMA shop AUTHORIZATION app;
	SET ROLE app;
	CREATE TABLE shop.orders (id int PRIMARY KEY, owner int, state text, at timestamptz,
	                          day date, views int, doc jsonb);
	CREATE TABLE shop.lines (id int PRIMARY KEY, order_id int, note text);
	CREATE FUNCTION shop.lines_of(wanted int) RETURNS bigint LANGUAGE plpgsql AS
	$$ BEGIN RETURN (SELECT count(*) FROM shop.lines WHERE order_id = wanted); END $$;
	SQL

sql($node, 'CREATE ROLE app LOGIN; CREATE DATABASE host');
sql($node, $schema);
sql($node, "CREATE EXTENSION pg_stat_statements; $schema" . <<~'SQL', 'host');
	INSERT INTO shop.orders
	SELECT g, g * 7 % 2000, CASE WHEN g % 1000 = 0 THEN 'new' ELSE 'done' END,
	       now() - (g * 7919 % 25000) * interval '1 hour', date '2020-01-01' + g * 13 % 2500,
	       g * 11 % 5000, jsonb_build_object('code', g)
	FROM generate_series(1, 25000) g;
	INSERT INTO shop.lines SELECT g, g * 31 % 25000, md5(g::text) FROM generate_series(1, 25000) g;
	VACUUM ANALYZE shop.orders, shop.lines;
	SQL

my $profiles = sql($node, <<~'SQL', 'host');
	SELECT json_build_object('format', 1, 'records', '[]'::json,
	    'source', json_build_object('name', 'the host'),
	    'profiles', json_agg(json_build_object(
	        'schema', 'shop', 'name', relname, 'pages', pg_relation_size(c.oid) / 8192,
	        'relpages', relpages, 'reltuples', reltuples, 'relallvisible', relallvisible,
	        'columns', (SELECT json_agg(s) FROM (
	            SELECT attname, null_frac, avg_width, n_distinct, correlation, most_common_vals::text,
	                   most_common_freqs::text, histogram_bounds::text
	            FROM pg_stats WHERE schemaname = 'shop' AND tablename = relname) s))))
	FROM pg_class c WHERE relnamespace = 'shop'::regnamespace AND relkind = 'r'
	SQL

# Runs a script on the host, and returns its rows of pg_stat_statements as entries.
sub counted
{
	my ($script) = @_;

	sql($node, <<~"SQL", 'host');
		SELECT pg_stat_statements_reset();
		SET pg_stat_statements.track = 'all'; SET search_path = shop; SET ROLE app;
		$script
		SQL
	return @{ $json->decode(sql($node, <<~'SQL', 'host')) };
		SELECT json_agg(json_build_object('query', query, 'role', 'app', 'counters', json_build_object(
		    'calls', calls, 'rows', rows, 'blocks', shared_blks_hit + shared_blks_read)) ORDER BY query)
		FROM pg_stat_statements WHERE userid = 'app'::regrole AND query !~ '^SET'
		SQL
}

# Runs a statement on the host, and returns an entry with its plan.
sub logged
{
	my ($statement, $settings, %more) = @_;
	my $plan = sql(
		$node,
		"SET search_path = shop; ${\ ($settings // '')}; EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) $statement",
		'host');

	return { query => $statement, role => 'app', plan => $json->decode($plan)->[0]{Plan}, %more };
}

sub import_sql
{
	my @entries = @_;

	return "SELECT concat(origin, problem) FROM idx_advice_import_workload(\$json\$"
	  . $json->encode(\@entries)
	  . '$json$) WHERE origin IS NOT NULL OR problem IS NOT NULL';
}

# Imports entries from a clean slate.  Returns their origins or problems, and then the advice.
sub outcome
{
	my @entries = @_;

	sql($node, 'SELECT idx_advice_reset()');
	import_into($node, $profiles);
	return (sql($node, import_sql(@entries)) =~ s/\n/, /gr) . ': ' . advised($node);
}

sub scans
{
	return sql($node, 'SELECT loops, rows_kept, rows_removed FROM idx_advice_scans');
}

my $by_owner = 'SELECT * FROM orders WHERE owner = 7';

# Logged plans

is(outcome(logged($by_owner)), 'logged: shop.orders (owner)', 'a logged plan gives advice');
is(scans(), '1|13|24987', 'with the counts of the log');
like(
	sql($node, 'SELECT caveat FROM idx_advice()'),
	qr/measured counts from logged plans, and on the sizes and statistics of the host/,
	'which says what it rests on');
sql($node, import_sql(logged($by_owner)));
is(scans(), '1|13|24987', 'importing it again adds nothing');

is( outcome(
		logged(
			$by_owner,
			'SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET min_parallel_table_scan_size = 0'
		)),
	'logged: shop.orders (owner)',
	'a plan that differs is matched scan by scan');
is( outcome(
		logged('SELECT * FROM orders o JOIN lines l ON l.order_id = o.id WHERE o.id BETWEEN 5 AND 9',
			'SET enable_hashjoin = off')),
	'logged: shop.lines (order_id)',
	"a join that the session's settings chose is followed");
is(outcome(logged($by_owner, '', query => 'SELECT * FROM orders WHERE views = 7')),
	'estimated: shop.orders (views)', 'counts of another condition are not believed');
is(scans(), '1|5|24995', 'and estimates take their place');
outcome(logged("SELECT * FROM orders WHERE state = 'new'", '', query => 'SELECT * FROM orders WHERE state = $1'));
like(sql($node, 'SELECT conditions FROM idx_advice_scans'),
	qr/new/, "a parameter's value is read from a custom plan");
unlike(sql($node, 'SELECT ddl FROM idx_advice()'), qr/WHERE/, 'but is no predicate');

# Counters weigh the log, and origins are kept apart

outcome(logged($by_owner), counted("$by_owner;" x 5));
is(calls_of($node, 'owner'), 5, 'counters weigh a logged execution, and are not added to it');
outcome(logged($by_owner),
	{ query => $by_owner, role => 'app', counters => { calls => 1000, blocks => 400, rows => 0 } });
is(calls_of($node, 'owner'), 1, 'but only as far as their blocks allow');
my $worded = 'SELECT extract(year FROM at), NULL FROM orders WHERE owner = 7';
outcome(logged($worded), counted("$worded;" x 5));
is(sql($node, 'SELECT calls FROM idx_advice_statements'), 5, 'also where they take a word for a value');
outcome(logged($by_owner), { query => $by_owner, role => 'app', calls => 3 });
is(sql($node, 'SELECT calls FROM idx_advice_statements ORDER BY 1'),
	"1\n3", 'measured and estimated calls are not summed');

outcome({ query => $by_owner, role => 'app', since => time - 7200, until => time - 3600 });
is(sql($node, "SELECT round(extract(epoch FROM now() - last_seen) / 3600) FROM idx_advice()"), 1, 'an entry keeps its time');

# Logged statements

is( outcome({ query => 'SELECT * FROM orders WHERE owner = $1', role => 'app', parameters => ['7'] }),
	'estimated: shop.orders (owner)',
	'a statement with parameters is estimated');
is( outcome(
		{   query => "SET x.y = ';'; SELECT * FROM lines WHERE order_id = 3; $by_owner;",
			role => 'app'
		}),
	'estimated: shop.lines (order_id); shop.orders (owner)',
	'as is each query of a script');

# pg_stat_statements alone

foreach my $case (
	[ $by_owner, 'orders (owner)' ],
	[ 'SELECT * FROM orders WHERE owner IN (1, 2, 3)', 'orders (owner)' ],
	[ "SELECT * FROM orders WHERE day = date '2020-02-02'", 'orders (day)' ],
	[ "SELECT * FROM orders WHERE at > now() - interval '9' hour", 'orders (at)' ],
	[ "SELECT * FROM orders WHERE at > now() - '9 hours'::interval", 'orders (at)' ],
	[ "SELECT * FROM orders WHERE at < timestamp with time zone '2001-01-01'", 'orders (at)' ],
	[ "SELECT * FROM orders WHERE state = 'new'", 'orders (state)' ],
	[ 'SELECT extract(year FROM at), 1 + 2 FROM orders WHERE owner = 7', 'orders (owner)' ],
	[   "SELECT date_trunc('day', at), max(doc::text) FROM orders WHERE owner = 7 GROUP BY date_trunc('day', at)",
		'orders (owner)'
	])
{
	is(outcome(counted($case->[0])), "guessed: shop.$case->[1]", $case->[0]);
}
is(outcome(counted('SELECT lines_of(5)')), 'guessed: shop.lines (order_id)', "a function's variable");
like(sql($node, 'SELECT ready, caveat FROM idx_advice()'), qr/^t.*guessed values.*may not use it/, 'a guess is said to be one');
is(outcome(counted('SELECT * FROM orders ORDER BY at DESC LIMIT 3')), 'counted: shop.orders (at)', 'a LIMIT is none');
like(sql($node, 'SELECT caveat FROM idx_advice()'), qr/estimates that agree/, 'estimates are said to be such');
is( outcome(
		{   query => 'SELECT * FROM orders WHERE at > now() - $1 AND owner IN ($2 /*, ... */)',
			role => 'app'
		}),
	'guessed: shop.orders (owner, at)',
	'a parameter that the parser takes for a time is an interval');
is(outcome(counted("SELECT * FROM orders WHERE state = 'done'")),
	': ', 'the rows returned show that a value was a common one');
is(outcome(counted("SELECT * FROM orders WHERE doc ->> 'code' = '7'")),
	'guessed: ', 'no index is advised on a field whose name is lost');
like(
	outcome({ query => 'SELECT * FROM orders WHERE owner = $1', role => 'app', counters => { calls => 9, blocks => 27, rows => 9 } }),
	qr/^it read 3 blocks a call, but .*: $/,
	'estimates that the counters contradict are dropped');
is(sql($node, "SELECT jsonb_array_length(idx_advice_export() -> 'at_risk')"), 1, 'but are still kept from harm');
is(outcome(counted("SELECT count(doc) FROM orders WHERE day BETWEEN '2020-01-01' AND '2030-01-01'")) . sql($node, 'SELECT ready FROM idx_advice()'),
	'doubtful: shop.orders (day)f', 'advice is not ready if a value that needs no index fits as well');
is(outcome(counted("SELECT * FROM orders WHERE doc ->> 'code' = '7' ORDER BY at LIMIT 10")),
	'guessed: ', 'one row returned does not show that a LIMIT cut an unknown filter short');
is( outcome(
		logged('SELECT * FROM orders ORDER BY at LIMIT 3'),
		logged("SELECT * FROM orders WHERE doc::text LIKE '%77%' ORDER BY at LIMIT 3")),
	'logged, logged: ',
	'without rows to sample, no index is trusted to find the few matches of a filter early');

sql($node, "CREATE INDEX early ON shop.orders (at) WHERE day < '2020-02-01'", $_) for qw(postgres host);
is(outcome(counted("SELECT * FROM orders WHERE day < '2020-02-01' ORDER BY at LIMIT 3")),
	': ', 'the constant of a partial index is among the guesses');
sql($node, 'DROP INDEX shop.early', $_) for qw(postgres host);

outcome(logged('SELECT * FROM orders WHERE id < 90 ORDER BY at LIMIT 3'));
is(sql($node, "SELECT jsonb_array_length(idx_advice_export() -> 'at_risk')"),
	1, 'a statement that a new index could slow is kept as at risk');

my @search = counted('SELECT * FROM orders WHERE views = 7');
my $update = 'UPDATE orders SET views = views + $1 WHERE id = $2';
is(outcome(@search), 'guessed: shop.orders (views)', 'an index that is advised without writes');
outcome(@search,
	{ query => $update, role => 'app', counters => { calls => 90000, blocks => 400000, rows => 90000 } });
is(sql($node, 'SELECT verdict FROM idx_advice_why()'), 'writes_cost_more', 'can cost them too much');

# Outcomes

sub traffic
{
	my ($query, $before, $after) = @_;

	return {
		query => $query, role => 'app', new_indexes => ['shop.fresh'],
		before => { calls => 10, blocks => 10 * $before, rows => 10 },
		counters => { calls => $after ? 4 : 0, blocks => 4 * $after, rows => $after ? 4 : 0 } };
}

sub outcomes
{
	my @entries = @_;

	outcome(@entries);
	sql($node, import_sql(@entries));
	return sql($node, <<~'SQL');
		SELECT index_status, status, index_used, calls_before, calls_after, pages_before, pages_after
		FROM idx_advice_outcomes() ORDER BY status
		SQL
}

sql($node, 'CREATE INDEX fresh ON shop.orders (views)');
is( outcomes(
		traffic('SELECT * FROM orders WHERE views = $1', 300, 7),
		traffic('INSERT INTO orders (id) VALUES ($1)', 3, 9),
		traffic('SELECT * FROM orders WHERE id = $1', 3, 3)),
	"faster|faster|t|10|4|300|7\nfaster|slower|f|10|4|3|9",
	'earlier counters give the outcome of a new index, once however often they are imported');
like(outcomes(traffic('SELECT * FROM orders WHERE views = $1', 300, 0)), qr/^not_run\|not_run/, 'or say that it has not run');
is(outcomes(traffic('SELECT * FROM orders WHERE owner = $1', 300, 7)),
	'faster|faster|t|10|4|300|7', 'a change that no plan here explains is put down to the new index');
sql($node, 'DROP INDEX shop.fresh');

# What cannot be used

is(outcome({ query => 'SELECT * FROM gone', role => 'app' }), 'relation "gone" does not exist: ', 'a missing table');
is(outcome({ query => 'SELECT * FROM orders WHERE lost = 1', role => 'app' }), 'column "lost" does not exist: ', 'a missing column');
is(outcome({ query => $by_owner, role => 'nobody' }), 'role "nobody" does not exist: ', 'a missing role');
like(outcome({ query => $by_owner, role => sql($node, 'SELECT current_user') }),
	qr/is a superuser.*: $/, 'nothing is planned as a superuser');
sql($node, <<~'SQL');
	CREATE ROLE stranger;
	CREATE FUNCTION public.planted() RETURNS int IMMUTABLE LANGUAGE plpgsql AS
	$$ BEGIN RAISE 'it ran'; END $$;
	ALTER FUNCTION public.planted OWNER TO stranger;
	SQL
like(
	outcome({ query => 'SELECT * FROM shop.orders WHERE owner = planted()', role => 'app' }),
	qr/^function .*planted\(\) has code of role "stranger"/,
	"another role's function is not run");

sql($node, <<~'SQL');
	CREATE ROLE importer LOGIN IN ROLE app, stranger;
	GRANT EXECUTE ON FUNCTION idx_advice_import_workload TO importer;
	CREATE VIEW shop.mine AS SELECT * FROM shop.orders WHERE owner = current_setting('app.owner')::int;
	ALTER VIEW shop.mine OWNER TO importer;
	GRANT SELECT ON shop.mine TO app;
	SQL
my $on_view = { query => 'SELECT * FROM shop.mine', role => 'app' };
like(outcome($on_view), qr/has code of role "importer"/, "nor is another role's view read");
sql_as($node, 'importer', import_sql($on_view));
is(advised($node), 'shop.orders (owner)', 'unless it is that of an ordinary importer, even if it reads a setting');
is(sql_as($node, 'importer', import_sql({ query => $by_owner, role => 'pg_monitor' })),
	'you cannot act as role "pg_monitor"', 'an importer needs the role');

foreach my $case (
	[ '{}', 'workload is not an array' ],
	[ '[{"query": "SELECT", "role": "app"}, 7]', 'workload entry 2 is malformed: it is not an object' ],
	[ '[{"role": "app"}]', '"query" is missing' ],
	[ '[{"query": "", "role": "app", "plan": {"Node Type": "Result", "Actual Rows": 1e30}}]', '"Actual Rows" is out of range' ])
{
	like(sql_error($node, "SELECT idx_advice_import_workload('$case->[0]')"), qr/\Q$case->[1]/, $case->[1]);
}
like(sql_error($node, "SET ROLE app; SELECT idx_advice_import_workload('[]')"),
	qr/permission denied/, 'it is for superusers unless granted');

no_crash($node);
done_testing();
