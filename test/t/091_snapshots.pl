# Advice for a database without the extension: through a read-only login, from a file, and built there.

use strict;
use warnings;

use Advise;
use Client;
use JSON::PP;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = new_server('host', "shared_preload_libraries = 'pg_stat_statements'");
my $directory = PostgreSQL::Test::Utils::tempdir();
my $temporary = PostgreSQL::Test::Utils::tempdir_short();
my $json = JSON::PP->new->canonical;

$node->start;
sql($node, <<~'SQL');
	CREATE EXTENSION pg_stat_statements;
	CREATE ROLE reader LOGIN IN ROLE pg_monitor, pg_read_all_data;
	ALTER ROLE reader SET default_transaction_read_only = on;
	CREATE ROLE app LOGIN;
	CREATE DATABASE shop OWNER app;
	SQL
sql_as($node, 'app', <<~'SQL', 'shop');
	CREATE EXTENSION citext;
	CREATE SCHEMA "Odd schema";
	CREATE TYPE state AS ENUM ('new', 'done');
	CREATE TYPE pair AS (a int, b text);
	CREATE TYPE span AS RANGE (SUBTYPE = float8);
	CREATE DOMAIN code AS text COLLATE "C";
	CREATE COLLATION plain (LOCALE = 'C');
	CREATE TABLE items (id serial PRIMARY KEY, owner int, batch int CHECK (batch >= 0), state state,
	                    email citext, note text COLLATE plain, code code, pair pair, span span);
	CREATE FUNCTION half(int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN $1 / 2; END';
	CREATE AGGREGATE total(int) (SFUNC = int4pl, STYPE = int, INITCOND = '0');
	CREATE OPERATOR === (FUNCTION = int4eq, LEFTARG = int, RIGHTARG = int);
	CREATE INDEX ON items (half(id));
	CREATE VIEW "Odd schema".owned AS SELECT id, owner FROM items;
	CREATE FUNCTION some_owned() RETURNS SETOF "Odd schema".owned LANGUAGE sql AS 'TABLE "Odd schema".owned';
	CREATE TABLE events (id int PRIMARY KEY, device int, item int REFERENCES items) PARTITION BY HASH (id);
	CREATE TABLE events_0 PARTITION OF events FOR VALUES WITH (MODULUS 2, REMAINDER 0);
	CREATE TABLE events_1 PARTITION OF events FOR VALUES WITH (MODULUS 2, REMAINDER 1);
	CREATE TABLE private (tenant name);
	ALTER TABLE private ENABLE ROW LEVEL SECURITY;
	CREATE POLICY own ON private TO app USING (tenant = current_user);
	INSERT INTO private VALUES ('app');
	INSERT INTO items (owner, batch, note) SELECT g % 2000, g % 1999, md5(g::text) FROM generate_series(1, 20000) g;
	INSERT INTO events SELECT g, g % 4000 FROM generate_series(1, 40000) g;
	ANALYZE items, events, private;
	SELECT * FROM "Odd schema".owned WHERE owner = 7;
	SELECT * FROM events WHERE device = 7;
	SQL
like(sql_error($node, 'CREATE UNIQUE INDEX CONCURRENTLY ON items (owner)', 'shop'), qr/duplicated/,
	'a failed build leaves an invalid index under the name that advice would take');
## no critic (RequireLocalizedPunctuationVars)
@ENV{qw(PGHOST PGPORT PGDATABASE TMPDIR)} = ($node->host, $node->port, 'shop', $temporary);

my $run = client(qw(capture -U reader -o), "$directory/shop.json");
succeeds($run, 'a read-only login captures');
like($run->{err}, qr/statistics of 1 table, such as public.private, are hidden/, 'it says what it may not see');
like($run->{err}, qr/holds values.*--no-values/, 'and that the file holds values');
my $snapshot = slurp_file("$directory/shop.json");

# Nothing in the environment leads the client away from its private server.
{
	local @ENV{qw(PGSERVICE PGOPTIONS)} = ('absent', '-c absent=1');
	$run = client(qw(report --format json --snapshot), "$directory/shop.json");
}
my $report = $json->decode(succeeds($run, 'a report needs no connection'));
is_deeply([ sort map { "$_->{table_name} ($_->{index_columns})" =~ s/^public\.//r } @{ $report->{advice} } ],
	[ 'events (device)', 'items (owner)' ], 'counters alone give the advice');
unlike($run->{err}, qr/could not/, 'every object and statement loads');
is_deeply([ files_in($temporary) ], [], 'nothing is left behind');

# A stranger's snapshot, from a host with things that are missing here.
my $document = $json->decode($snapshot);
my $mark = "$directory/mark";
$_->{sql} =~ s/email public.citext/email public.geometry(Point, 4326)/ foreach @{ $document->{schema} };
$_->{sql} =~ s/COLLATE public.plain/COLLATE "xx-absent"/ foreach @{ $document->{schema} };
$document->{source}{server_version} = 130000;
$document->{database}{collate} = 'xx_XX.UTF-8';
unshift @{ $document->{workload} }, map { { query => $_ } } 'SELECT 1 FROM pg_class', 'SELECT 1 FROM gone';
push @{ $document->{extensions} }, { name => 'pageinspect', schema => 'public' };
push @{ $document->{roles} }, { name => 'idxadvise_superuser' },
  { name => 'climber', member_of => [qw(idxadvise_superuser pg_write_server_files)] };
push @{ $document->{schema} }, map { { object => $_->[0], sql => $_->[1] } } (
	[ 'copy', "COPY (SELECT 1) TO '$mark'" ],
	[ 'query', 'CREATE TABLE q AS SELECT 1' ],
	[ 'second', "CREATE SCHEMA a; COPY (SELECT 1) TO '$mark'" ],
	[ 'internal', "CREATE OR REPLACE FUNCTION public.i(int) RETURNS int LANGUAGE internal AS 'int4abs'" ],
	[ 'writer', "CREATE OR REPLACE FUNCTION public.w() RETURNS int LANGUAGE plpgsql AS \$\$BEGIN COPY (SELECT 1) TO '$mark'; RETURN 1; END\$\$" ],
	[ 'prober', "CREATE OR REPLACE FUNCTION public.p() RETURNS int LANGUAGE plpgsql AS \$\$BEGIN RAISE '%', has_table_privilege('pg_group', 'UPDATE'); END\$\$" ],
	[ 'catalog', 'CREATE TABLE public.b2 PARTITION OF public.b FOR VALUES IN (public.p())' ],
	[ 'bound', 'CREATE TABLE public.b (a int) PARTITION BY LIST (a)' ],
	[ 'writing', 'CREATE TABLE public.b1 PARTITION OF public.b FOR VALUES IN (public.w())' ]);
$run = client(qw(apply --dry-run --snapshot), write_file("$directory/odd.json", $json->encode($document)));
like(succeeds($run, 'an odd snapshot loads'), qr/CREATE INDEX CONCURRENTLY \S+ ON public.items \(owner\)/,
	'a table outlives the loss of a type and a collation');
like($run->{err}, $_, "it says $_")
  foreach qr/column email of table public.items: type "public.geometry" does not exist/,
  qr/SELECT 1 FROM gone: relation "gone" does not exist/,
  qr/column note of table public.items: collation/, qr/host runs PostgreSQL 13/,
  qr/extension pageinspect: it is not (trusted|installed)/, qr/copy: a snapshot may not/,
  qr/query: a snapshot may not/, qr/second: cannot insert multiple commands/,
  qr/internal: permission denied/, qr/writing: (must be superuser|permission denied)/;
ok(!-e $mark, 'and writes no file');
like($run->{err}, qr/catalog: f$/m, 'nor may it write to the catalog through a view');

foreach my $signal (qw(INT KILL))
{
	$run = start_client(qw(report --snapshot), "$directory/shop.json");
	wait_until('the server is being made', sub { my @made = glob "$temporary/*/data" });
	$run->{harness}->signal($signal);
	finish_client($run);
	is_deeply([ files_in($temporary) ], [], "nothing is left after SIG$signal");
}

sub report_on
{
	my ($text) = @_;

	return client(qw(report --snapshot), write_file("$directory/bad.json", $text));
}

# Wherever a snapshot is cut, the error names that line.
srand(1);
foreach (1 .. 10)
{
	my $start = substr $snapshot, 0, 20 + rand(length($snapshot) - 30);
	my $line = 1 + ($start =~ tr/\n//);

	fails(report_on($start), 3, qr/line $line: the JSON is malformed or cut short/, 'a cut snapshot');
}
fails(report_on('{"snapshot": 2}'), 3, qr/has format 2.*only format 1/, 'a later format');
fails(report_on('{"format": 1, "records": []}'), 3, qr/lacks the key "snapshot"/, 'an export');
fails(report_on(qq[{"snapshot": 1,\n"roles": 3}]), 3, qr/line 2: "roles" has the wrong type/, 'a wrong type');
fails(client(qw(apply --snapshot x)), 2, qr/only with --dry-run/, 'apply needs a database');
fails(client(qw(report --prove --snapshot x)), 2, qr/--prove needs the extension/, 'a proof needs rows');
fails(client(qw(migration --proved --snapshot x)), 2, qr/--proved needs the extension/, 'also for a migration');
fails(client(qw(report shop --snapshot x)), 2, qr/takes the place of a connection/, 'one source only');

my $holder = connect_to($node, 'shop');
$holder->query('BEGIN; LOCK TABLE events_1');
$run = client(qw(capture -U reader));
like($run->{err}, qr/locked by another session, and are left out: public.events$/m, 'a locked table is left out');
like($run->{out}, qr/CREATE TABLE public.items/, 'and the rest is captured');
$holder->query('ROLLBACK');

sql_as($node, 'app', <<~'SQL', 'shop');
	CREATE TABLE members (name name);
	CREATE POLICY member ON private USING (tenant IN (TABLE members));
	CREATE FUNCTION headcount() RETURNS bigint BEGIN ATOMIC SELECT count(*) FROM members; END;
	SQL
$holder->query('BEGIN; LOCK TABLE members');
like(succeeds(client(qw(capture -U reader)), 'a capture'), qr/CREATE TABLE public.items/,
	'also goes on when a policy or a function reads a locked table');
$holder->query('ROLLBACK');

succeeds(client(qw(apply --yes -U app)), 'apply captures, advises and builds in one step');
is(indexes_on($node, 'items', 'shop') . ', ' . indexes_on($node, 'events%', 'shop'),
	'2 valid, 1 invalid, 3 valid, 0 invalid', 'they stand on the host, beside the unique leftover');

# Two captures: the one from before the build, and the host as it is now.
sql_as($node, 'app', 'SELECT * FROM events WHERE device = 7;' x 3, 'shop');
$run = client(qw(report -U reader --format json --before), "$directory/shop.json");
my %outcomes = map { $_->{index_name} =~ s/^public\.//r => $_ } @{ $json->decode(succeeds($run, 'outcomes'))->{outcomes} };
my $measured = $outcomes{events_device_idx}{statements}[0];
is("@$measured{qw(status calls_before calls_after)}", 'faster 1 3', 'an index that helped, with the calls since');
my $blocks = sql($node, "SELECT shared_blks_hit + shared_blks_read FROM pg_stat_statements WHERE query LIKE '%device = \$1'");
cmp_ok(abs($measured->{pages_before} + 3 * $measured->{pages_after} - $blocks), '<', 2,
	"whose pages, which are rounded, add up to the host's");

sql($node, 'SELECT pg_stat_statements_reset()');
sql_as($node, 'app', 'SELECT * FROM events WHERE device = 7;' x 2, 'shop');
$run = client(qw(report -U reader --format json --before), "$directory/shop.json");
is_deeply([ map { $_->{calls_after} } grep { $_->{status} eq 'faster' } map { @{ $_->{statements} } } @{ $json->decode($run->{out})->{outcomes} } ],
	[2], 'counters that were reset in between count whole');
fails(client(qw(report --snapshot), "$directory/shop.json", '--before', "$directory/shop.json"),
	3, qr/not the earlier of the two/, 'the order matters');

# An index runs its functions as whoever writes, so only the owner's may be advised.
sql($node, <<~'SQL', 'shop');
	CREATE ROLE guest;
	CREATE FUNCTION third(int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN $1 / 3; END';
	ALTER FUNCTION third OWNER TO guest;
	SQL
write_file("$directory/calls.sql", 'SELECT * FROM items WHERE third(batch) = 7; SELECT * FROM items WHERE half(batch) = 7;');
my $steps = succeeds(client(qw(apply --dry-run -U reader --log), "$directory/calls.sql"), 'a plan for two functions');
like($steps, qr/half\(batch\)/, "indexes the owner's");
unlike($steps, qr/third/, "and not another role's");

sql_as($node, 'app', 'CREATE SCHEMA _timescaledb_internal CREATE TABLE a_chunk (id int)', 'shop');
$run = client(qw(capture -U reader));
like($run->{err}, qr/hypertables get no advice/, "TimescaleDB's chunks are said to be left out");
unlike(succeeds($run, 'and a capture'), qr/TABLE \S*a_chunk/, 'lacks them');

done_testing();
