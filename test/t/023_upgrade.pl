# A database with release 1.0's script, a user's views on it and its saved evidence
# works with this library, before and after ALTER EXTENSION UPDATE.

use strict;
use warnings;

use Advise;
use Digest::SHA qw(sha256_hex);
use File::Copy qw(copy);
use PostgreSQL::Test::Utils;
use Test::More;

is( sha256_hex(slurp_file('src/pg_idxadvise--1.0.sql')),
	'2de936964db954ca77666883625c419bbc2ecaf3da2c0153f8124b8bf8ed4d4f',
	'the released script is unchanged');

my $node = new_server('upgrade', PRELOAD, 'pg_idxadvise.max_age = 0');
copy('test/data/evidence-format-1.json', $node->data_dir . '/' . SAVED_FILE) or die "copy: $!\n";
$node->start;

my $ddl = q{'CREATE INDEX ON app.orders (customer)'};
my %views = (
	advice => 'idx_advice()',
	report => 'idx_advice_report()',
	why => 'idx_advice_why()',
	missing => 'idx_advice_missing()',
	advice_for => q{idx_advice_for('SELECT id FROM app.orders WHERE shop = 7')},
	plans => "idx_advice_explain($ddl)",
	proof => "idx_advice_prove($ddl)",
	rollout => "idx_advice_rollout($ddl)",
	drops => 'idx_advice_drops()',
	scans => 'idx_advice_scans',
	statements => 'idx_advice_statements',
	info => 'idx_advice_info');
sql($node, <<~'SQL' . join '', map { "CREATE VIEW my_$_ AS SELECT * FROM $views{$_};" } keys %views);
	CREATE EXTENSION pg_idxadvise VERSION '1.0';
	CREATE TABLE kept_advice OF idx_advice_index;
	CREATE TABLE kept_proofs OF idx_advice_proof;
	CREATE TABLE kept_steps OF idx_advice_step;
	CREATE TABLE kept_drops OF idx_advice_drop;
	CREATE ROLE regress_clerk;
	GRANT EXECUTE ON FUNCTION idx_advice_reset TO regress_clerk;
	CREATE SCHEMA app AUTHORIZATION regress_clerk;
	CREATE TABLE app.orders AS
	SELECT g AS id, g % 2000 AS customer, g * 7 % 1999 AS shop, md5(g::text) AS code
	FROM generate_series(1, 20000) g;
	ALTER TABLE app.orders OWNER TO regress_clerk, ADD PRIMARY KEY (id);
	CREATE INDEX twin ON app.orders (id);
	ANALYZE app.orders;
	SQL

# What each view shows, but for times and counters that move by themselves.
sub shown
{
	return {
		map {
			$_ => sql(
				$node, qq{SELECT to_jsonb(v) - '{ms_before, ms_after, status, statements_seen,
					watched_connections, unwatched_connections}'::text[] FROM my_$_ v})
		} keys %views
	};
}

my $before = shown();
isnt($before->{$_}, '', "under 1.0's script, the view on $views{$_} has rows") for sort keys %views;
like(advised($node), qr/orders \(customer.*orders \(lower\(code\)\)/, "1.0's evidence gives its advice");
is(sql($node, 'SELECT bool_and(index_used IS NOT NULL) FROM my_plans'), 't', 'and is planned again');

sql($node, 'ALTER EXTENSION pg_idxadvise UPDATE');
is( sql($node, q{SELECT extversion = library_version FROM pg_extension, idx_advice_info
	                 WHERE extname = 'pg_idxadvise'}),
	't', "the update reaches the library's version");
is_deeply(shown(), $before, 'and every view shows what it did');
is(sql($node, q{SELECT has_function_privilege('regress_clerk', 'idx_advice_reset(text)', 'EXECUTE')}),
	't', 'grants stay');
is(sql($node, q{SELECT has_column_privilege('kept_advice', 'advice_id', 'SELECT')}),
	't', 'a typed table gains the new columns');

$node->restart;
is( sql($node, sprintf <<~'SQL', slurp_file('test/data/evidence-format-1.json')), 't', 'the evidence is saved again whole');
	SELECT ours @> theirs AND theirs @> ours
	FROM (SELECT idx_advice_export() -> 'records', $json$%s$json$::jsonb -> 'records') r (ours, theirs)
	SQL

no_crash($node);
done_testing();
