# "migration": SQL files run by psql, and where each tool's files go.  The tools
# themselves run theirs in test/t-all.

use strict;
use warnings;

use File::Path qw(make_path);
use PostgreSQL::Test::Utils;
use Test::More;

use Advise;
use Client;

my $folder = PostgreSQL::Test::Utils::tempdir;
my $node = start_watched('migration');
my $none = '0 valid, 0 invalid';
my $all = '8 valid, 0 invalid';

# Returns the paths of the new files.
sub migration
{
	my ($format, $output, @flags) = @_;

	return split /\n/,
	  succeeds(client('migration', '--format', $format, '-o', "$folder/$output", @flags),
		"$format files in $output");
}

sub run_files
{
	my ($name, @paths) = @_;

	return succeeds(
		capture([ qw(psql -X -v ON_ERROR_STOP=1 -v name=oops), map { ('-f', $_) } @paths ]), $name);
}

sub sql_files_whole
{
	my ($name, @paths) = @_;

	return succeeds(capture([ qw(psql -X -v ON_ERROR_STOP=1), map { ('-c', slurp_file($_)) } @paths ]), $name);
}

fails(client('migration', '-o', "$folder/none"), 0, qr/no migration/, 'without advice');
ok(!-e "$folder/none", 'nothing is written');

waste_items($node);
waste_events($node);
waste_awkward($node);

my @files = migration('sql', 'new/sql', '--batches', 2);
my @up = grep { /\.up\.sql$/ } @files;
my @down = grep { /\.down\.sql$/ } @files;
is_deeply([ scalar @up, scalar @down, sort @up ], [ 2, 2, @up ], 'two batches, named in order');

run_files('the first batch runs', $up[0]);
is(indexes_on($node, 'events%'), '2 valid, 1 invalid', 'and builds half of the partitions');
run_files('it is undone', $down[0]);
is(indexes_on($node, '%'), $none, 'completely');
run_files('both batches run', @up);
is(indexes_on($node, '%'), $all, 'and build every index');
is(advised($node), '', 'which ends the advice');
run_files('the last is undone and run again', $down[1], $up[1]);
run_files('both are undone', reverse @down);
is(indexes_on($node, '%'), $none, 'and no index is left');

my %contents = map { $_ => slurp_file($_) } @files;
migration('sql', 'new/sql');
is(scalar files_in("$folder/new/sql"), 6, 'another run adds files');
is_deeply({ map { $_ => slurp_file($_) } @files }, \%contents, 'and overwrites none');

for my $format (qw(sql rails django alembic flyway golang-migrate sqlx goose prisma knex ecto))
{
	unlike(succeeds(client('migration', '--format', $format), "$format is printed"),
		CONTROLS, 'with no control character');
}

my $id = sql($node, "SELECT advice_id FROM idx_advice() WHERE table_name = 'items'::regclass");
is(join(' ', client('migration', '--only', $id)->{out} =~ /^CREATE INDEX .* ON (\S+)/mg), 'public.items', '--only');
like(client('migration', '--skip', $id)->{out}, qr/\A(?!.*items).*events/s, '--skip');

# These tools send a file as one query, in which a concurrent build must be alone.
for my $format (qw(golang-migrate sqlx))
{
	@files = migration($format, $format);
	sql_files_whole($format, grep { /\.up\.sql$/ } @files);
	is(indexes_on($node, '%'), $all, "$format builds every index");
	sql_files_whole("$format down", reverse grep { /\.down\.sql$/ } @files);
	is(indexes_on($node, '%'), $none, 'and drops them');
}
is(scalar(grep { slurp_file($_) !~ /\A-- no-transaction\n/ } @files), 0, "SQLx's marker opens every file");
like(client('migration', '-o', "$folder/sqlx")->{err}, qr/\A\z/, 'our own files draw no warning');
write_file("$folder/sqlx/1_first.up.sql", '');
like(client('migration', '-o', "$folder/sqlx")->{err}, qr/for psql.*\n.*--format golang-migrate/, "another tool's do");

my $run = client(qw(migration --format prisma -o), "$folder/prisma");
like($run->{err}, qr/items, declare: \@\@index\(\[owner\], map: "items_owner_idx"\)$/m, "Prisma: the model's line");
like($run->{out}, qr{\A(.*/\d{14}_\w+/migration\.sql\n)+\z}, 'a directory for each statement');
unlike(join('', map { slurp_file($_) } split /\n/, $run->{out}), qr/^--.*;/m, 'whose comments have no semicolon');

my %printed = map { $_ => client('migration', '--format', $_)->{out} } qw(rails alembic ecto knex goose flyway);
like($printed{ $_->[0] }, qr/\Q$_->[1]/, "$_->[0]: $_->[1]" =~ s/\n/ /gr)
  for [ rails => 'add_index "public.items", ["owner"], name: "items_owner_idx", algorithm: :concurrently' ],
  [ alembic => 'op.create_index("items_owner_idx", "items", ["owner"], schema="public", postgresql_concurrently=True)' ],
  [ ecto => 'index("items", [:owner], name: "items_owner_idx", prefix: "public", concurrently: true)' ],
  [ ecto => "\@disable_ddl_transaction true\n  \@disable_migration_lock true" ],
  [ knex => 'exports.config = { transaction: false };' ],
  [ goose => "-- +goose NO TRANSACTION\n-- +goose Up\n-- +goose StatementBegin\n" ],
  [ flyway => "executeInTransaction=false\nplaceholderReplacement=false" ];

# A project that counts its migrations gets the next number, and any other the time.
for my $case (
	[ 'golang-migrate', '000010_', qw(000002_a.up.sql 000009_b.up.sql) ],
	[ 'goose', '30000101000001_', qw(00001_a.sql 30000101000000_b.sql) ],
	[ 'flyway', 'V1.11__', qw(V1_9__a.sql V1.10__b.sql V1__c.sql R__views.sql) ],
	[ 'flyway', 'V8__', qw(V7__a.sql U9__a.sql) ])
{
	my ($format, $next, @names) = @$case;

	make_path("$folder/$next");
	write_file("$folder/$next/$_", '') for @names;
	like((migration($format, $next))[0], qr{/\Q$next\Eadd}, "after @names comes $next");
}

make_path("$folder/$_") for qw(rails shop/migrations versions small);
write_file("$folder/rails/30000101000000_from_the_future.rb", '');
like((migration('rails', 'rails'))[0], qr{/30000101000001_\w+\.rb$}, 'Rails: after the latest');

write_file("$folder/shop/migrations/$_.py", '') for qw(__init__ 0001_initial 0002_a);
my ($file) = migration('django', 'shop/migrations/');
like($file . slurp_file($file), qr/0003_\w+\.py.*\[\("shop", "0002_a"\)\]/s, 'Django: the same');
write_file("$folder/shop/migrations/0003_b.py", '');
fails(client(qw(migration --format django -o), "$folder/shop/migrations"),
	3, qr/several latest.*\n.*--after/, 'a fork is not guessed at');
($file) = migration('django', 'shop/migrations', '--after', 'store.0003_b');
like(slurp_file($file), qr/\("store", "0003_b"\)/, '--after settles it');

write_file("$folder/versions/a.py", "revision = 'a'\r\ndown_revision = None\r\n");
write_file("$folder/versions/b.py", qq{revision: str = "b"\ndown_revision: str | None = "a"\n});
write_file("$folder/versions/c.py", "revision = 'c'\ndown_revision = 'a'\n");
fails(client(qw(migration --format alembic -o), "$folder/versions"),
	3, qr/several heads.*\n.*--after/, 'Alembic: nor are two heads');
write_file("$folder/versions/d.py", "revision = 'd'\ndown_revision = (\n 'b',\n 'c',\n)\n");
like(slurp_file((migration('alembic', 'versions'))[0]), qr/^down_revision = "d"$/m,
	'their merge is followed');

my @again = (qw(migration --format alembic --after d --batches 2 -o), "$folder/again");
my ($first, $second) = split /\n/, client(@again)->{out};
unlink $first;
write_file($second, 'edited');
fails(client(@again), 3, qr/\Q$second\E": File exists/, 'a file that exists');
is_deeply([ map { slurp_file("$folder/again/$_") } files_in("$folder/again") ],
	['edited'], 'is not overwritten, and no other is left');

fails(client('migration', '-o', "$folder/versions/a.py/x"), 3, qr/Not a directory/, 'no folder');
fails(capture([ 'sh', '-c', "ulimit -f 1; GCOV_PREFIX=$folder/counts pg_idxadvise migration -o $folder/small" ]),
	3, qr/File too large/, 'a write that fails halfway');
is_deeply([ files_in("$folder/small") ], [], 'leaves no file');

succeeds(capture([ 'bash', '-c', 'pg_idxadvise migration --batches 3 | psql -X -v ON_ERROR_STOP=1' ]),
	'what is printed can be piped into psql');
is(indexes_on($node, '%'), $all, 'and goes up, not down');

sql($node, <<'SQL');
CREATE TABLE logs (id int, device int) PARTITION BY RANGE (id);
CREATE TABLE logs_all PARTITION OF logs DEFAULT PARTITION BY HASH (id);
CREATE TABLE logs_0 PARTITION OF logs_all FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE logs_1 PARTITION OF logs_all FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO logs SELECT g, g FROM generate_series(1, 30000) g;
ANALYZE logs;
SELECT * FROM logs WHERE device = 7;
SQL
@files = migration('sql', 'levels', '--batches', 2);
run_files('with two levels of partitions, the first batch runs and is undone', @files[ 0, 1 ]);
is(indexes_on($node, 'logs%'), $none, 'completely');
run_files('after the first batch', $files[0]);
@files = migration('sql', 'rest');
like(slurp_file($files[0]), qr/finishes an index that exists/, 'a new migration has the rest');
run_files('which runs and is undone', @files);
is(indexes_on($node, 'logs%'), '4 valid, 0 invalid', 'and leaves the index that it did not start');

# Each case has a database of its own, where the first run fails halfway through a build.
for my $case (
	[ 'plain', 'items', '1 valid, 0 invalid', sub { waste_items(@_) } ],
	[ 'parted', 'events%', '5 valid, 0 invalid', sub { waste_events(@_) } ],
	[ 'awkward', '%script%', '2 valid, 0 invalid', sub { waste_awkward(@_) } ],
	[
		'leftover', 'items', '1 valid, 0 invalid',
		sub {
			waste_items(@_);
			sql_error($node, 'CREATE UNIQUE INDEX CONCURRENTLY items_owner_idx ON items (owner)', $_[1]);
			sql($node, 'ALTER INDEX items_owner_idx RENAME TO failed; UPDATE pg_index SET indisunique = false WHERE NOT indisvalid', $_[1]);
		}
	],
	[
		'matview', 'totals', '1 valid, 0 invalid',
		sub {
			sql($node, 'CREATE MATERIALIZED VIEW totals AS SELECT generate_series(1, 30000) AS g;'
				  . ' ANALYZE; SELECT * FROM totals WHERE g = 7', $_[1]);
		}
	])
{
	my ($database, $tables, $built, $waste) = @$case;

	local $ENV{PGDATABASE} = $database;
	sql($node, "CREATE DATABASE $database");
	sql($node, 'CREATE EXTENSION pg_idxadvise; SELECT idx_advice_watch()', $database);
	$waste->($node, $database);
	($file) = migration('sql', $database);

	my $reader = connect_to($node, $database);
	$reader->query('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
	fails(capture([ qw(psql -X -v ON_ERROR_STOP=1 -c), 'SET lock_timeout = 100', '-f', $file ]),
		3, qr/lock timeout/, 'a build meets a lock timeout');
	$reader->quit;
	run_files('the migration runs again', $file);
	is(indexes_on($node, $tables, $database), $built, 'and leaves no invalid index');

	my $oids = 'SELECT array_agg(indexrelid ORDER BY indexrelid) FROM pg_index';
	my $before = sql($node, $oids, $database);
	run_files('it runs once more', $file);
	is(sql($node, $oids, $database), $before, 'and builds nothing');
}

sql($node, 'DROP INDEX items_owner_idx; CREATE TABLE items_owner_idx ()', 'plain');
fails(capture([ qw(psql -X -v ON_ERROR_STOP=1 -d plain -f), glob "$folder/plain/*.up.sql" ]),
	3, qr/items_owner_idx is not a valid index of public\.items/, 'a name that is taken is an error');

sql($node, "CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0");
sql($node, <<'SQL', 'latin');
CREATE EXTENSION pg_idxadvise;
CREATE TABLE U&"gr\00F6\00DFe" AS SELECT g FROM generate_series(1, 30000) g;
ANALYZE;
SELECT * FROM U&"gr\00F6\00DFe" WHERE g = 7;
SQL
my $script = client(qw(migration latin))->{out};
like(
	succeeds(capture([qw(psql -XAt -v ON_ERROR_STOP=1 latin)], "${script}SHOW client_encoding;"),
		'a name that is not ASCII, in a database that is not UTF-8'),
	qr/^LATIN1\n\z/m, "leaves the session's encoding as it was");
is(indexes_on($node, 'gr%', 'latin'), '1 valid, 0 invalid', 'gets its index');

no_crash($node);
done_testing();
