# An export carries its tables' profiles, so a copy with few rows or none gives the
# advice, sizes and verdicts of the source.

use strict;
use warnings;

use Advise;
use JSON::PP;
use Test::More;

my $node = start_server('profiles', PRELOAD);

my $schema = <<~'SQL';
	CREATE TABLE items (id int PRIMARY KEY, owner int, email text, state text, at int, body text);
	CREATE TABLE owners (id int PRIMARY KEY, name text);
	CREATE TABLE parts (id int, item int, secret text) PARTITION BY HASH (id);
	CREATE TABLE parts_0 PARTITION OF parts FOR VALUES WITH (MODULUS 2, REMAINDER 0);
	CREATE TABLE parts_1 PARTITION OF parts FOR VALUES WITH (MODULUS 2, REMAINDER 1);
	CREATE TABLE scans (depot text, pallet int, code text) PARTITION BY LIST (depot);
	CREATE TABLE scans_east PARTITION OF scans FOR VALUES IN ('east');
	GRANT SELECT (id, item) ON parts, parts_0, parts_1 TO clerk;
	SQL

sub rows
{
	my ($count) = @_;

	return <<~"SQL";
		INSERT INTO items
		SELECT g, g * 7 % 500, 'User' || g || '\@example.test',
		       CASE WHEN g % 999 = 0 THEN 'new' ELSE 'done' END, g * 7919 % 25000,
		       CASE WHEN g = 20000 THEN (SELECT string_agg(md5(n::text), '') FROM generate_series(1, 200) n)
		            ELSE md5(g::text) END
		FROM generate_series(1, $count) g;
		INSERT INTO owners SELECT g, 'owner ' || g FROM generate_series(1, $count / 50) g;
		INSERT INTO parts SELECT g, g * 13 % 9000, 'hidden ' || g FROM generate_series(1, $count) g;
		INSERT INTO scans SELECT 'east', g * 17 % 1000, md5(g::text) FROM generate_series(1, $count) g;
		VACUUM ANALYZE;
		SQL
}

sub create_copy
{
	my ($name, $count) = @_;

	sql($node, "CREATE DATABASE $name");
	sql($node, "CREATE EXTENSION pg_idxadvise; $schema" . ($count ? rows($count) : ''), $name);
	sql($node, 'SELECT idx_advice_reset()', $name);
	return;
}

sub findings
{
	my ($database) = @_;

	return sql($node, <<~'SQL', $database);
		SELECT ddl, est_bytes, ready FROM idx_advice() ORDER BY 1;
		SELECT query, verdict FROM idx_advice_why() ORDER BY 1;
		SELECT plan_before FROM idx_advice_explain('CREATE INDEX ON items (at)') ORDER BY query;
		SQL
}

sql($node, "CREATE ROLE clerk LOGIN; $schema" . rows(25000));
sql($node, 'ALTER DATABASE postgres SET random_page_cost = 1.3; SELECT idx_advice_reset()');
sql($node, <<~'SQL');
	SELECT * FROM items WHERE owner = 7 ORDER BY at LIMIT 5;
	SELECT * FROM items WHERE lower(email) = 'user77@example.test';
	SELECT * FROM scans WHERE depot = 'east' AND pallet = 7;
	SELECT * FROM items WHERE state = 'new';
	SELECT * FROM items WHERE body = 'x';
	SELECT * FROM items i JOIN owners o ON o.id = i.owner WHERE o.id = 9 AND i.id < 20000;
	SQL
sql_as($node, 'clerk', 'SELECT id FROM parts WHERE item = 13');

my $source = findings('postgres');
my $export = export_of($node);
like($source, qr/USING hash \(body\).*lower\(email\)/s, 'the source needs its rows for some of its findings');

create_copy('empty', 0);
create_copy('small', 250);
create_copy('clone', 25000);
import_into($node, $export, $_) for qw(empty small clone postgres);
is(findings('empty'), $source, 'a copy without rows finds the same');
is(findings('small'), $source, 'and so does one with a hundredth of them');
like(
	sql($node, 'SELECT caveat FROM idx_advice() LIMIT 1', 'empty'),
	qr/rests on measured counts, and on the sizes and statistics of database "postgres"/,
	'it says whose figures it used');
is(sql($node, "SELECT count(*) FROM idx_advice() WHERE caveat ~ 'rests on'", $_), 0, "$_ goes by its own rows")
  for qw(clone postgres);
like(sql($node, "SELECT count(*) FROM idx_advice(); EXPLAIN SELECT * FROM items", 'small'),
	qr/rows=250 /, "the copy's own statements are planned with its own figures");
is(sql($node, "SELECT index_columns FROM idx_advice_for('SELECT * FROM items WHERE at = 3')", 'empty'),
	'at', 'a new statement is advised with the profiles');

like(sql_error($node, "SELECT idx_advice_prove('CREATE INDEX ON items (at)')", 'small'),
	qr/cannot prove an index on a small copy of database "postgres"/, 'a proof refuses');
like(sql_error($node, 'SELECT idx_advice_drops()', 'small'), qr/this copy's own counters/, 'drops are said to be local');

$node->restart;
is(findings('empty'), $source, 'profiles survive a restart');
sql($node, 'SELECT idx_advice_reset()', 'small');
import_into($node, export_of($node, 'empty'), 'small');
is(findings('small'), $source, 'a copy passes them on');

my $bare = decode_json($export);
delete @$bare{qw(source profiles)};
sql($node, 'SELECT idx_advice_reset()', 'empty');
import_into($node, encode_json($bare), 'empty');
is(advised($node, 'empty'), '', 'a reset forgets them');

like($export, qr/hidden \d/, "an export has the statistics' values");
my $by_clerk = sql_as($node, 'clerk', 'SELECT idx_advice_export()');
like($by_clerk, qr/"attname": "item"/, 'of the columns that its caller may read');
unlike($by_clerk, qr/hidden|example\.test/, 'and of no others');

my $no_values = sql($node, 'SET pg_idxadvise.keep_values = off; SELECT idx_advice_export()');
unlike($no_values, qr/hidden|example\.test|most_common_vals/, 'without keep_values it has none');
sql($node, 'SELECT idx_advice_reset()', 'empty');
import_into($node, $no_values, 'empty');
like(advised($node, 'empty'), qr/parts \(item\)/, 'and still gives advice');

# The planner would read past the end of the shorter array.
my $uneven = decode_json($export);
$_->{most_common_freqs} = '{0.001}' for map { @{ $_->{columns} // [] } } @{ $uneven->{profiles} };
sql($node, 'SELECT idx_advice_reset()', 'empty');
import_into($node, encode_json($uneven), 'empty');
like(advised($node, 'empty'), qr/parts \(item\)/, 'statistics whose arrays do not match are passed over');
like(
	sql_error($node, q{SELECT idx_advice_import('{"format": 1, "records": [], "profiles": [{"schema": "public", "name": "items", "pages": "many"}]}')}, 'empty'),
	qr/a profile is malformed: "pages" is not a number/,
	'a malformed profile is refused');

no_crash($node);
done_testing();
