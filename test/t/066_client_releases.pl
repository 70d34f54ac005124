# The client works with releases of the extension other than its own.

use strict;
use warnings;

use Test::More;

use Advise;
use Client;

my $node = start_watched('releases');

sub every_command_works
{
	my ($with) = @_;

	like(client('report', '--format', $_)->{out}, qr/items_owner_idx/, "a report as $_, with $with")
	  for qw(text json markdown html);
	like(client(qw(report --format prometheus))->{out}, qr/^pg_idxadvise_advised_indexes\S+ 1$/m, 'metrics');
	like(client('migration')->{out}, qr/CREATE INDEX .*items_owner_idx/, 'a migration');
	succeeds(capture([qw(pg_idxadvise import)], client('export')->{out}), 'export and import');
	is(client(qw(check -- psql -Xc), 'SELECT * FROM items WHERE owner = 7')->{code}, 1, 'check');
	succeeds(client(qw(apply --yes)), 'apply');
	is(indexes_on($node, 'items'), '1 valid, 0 invalid', 'which builds the index');
	sql($node, 'DROP INDEX IF EXISTS items_owner_idx');
	return;
}

sub pretend_library
{
	my ($version) = @_;

	sql($node, <<~"SQL");
		DROP VIEW IF EXISTS idx_advice_info;
		CREATE VIEW idx_advice_info AS
		SELECT '$version'::text AS library_version, enabled, database_watched, watched_roles,
		       statements_checked, evictions
		FROM real_info;
		SQL
	return;
}

sql($node, "DROP EXTENSION pg_idxadvise; CREATE EXTENSION pg_idxadvise VERSION '1.0'");
waste_items($node);
every_command_works("1.0's script");
like(client(qw(report --prove --format), $_)->{out}, qr/faster/, "a proof as $_")
  for qw(text json markdown html);
fails(client(@$_), 0, qr/ALTER EXTENSION pg_idxadvise UPDATE/, "@$_ names the update for the rest")
  for [qw(report --format html)], ['migration'];
fails(client('apply', @$_), 3, qr/$_->[0] needs release 1\.1.*\n.*UPDATE/, "and so does $_->[0]")
  for [qw(--only f00)], [qw(--skip f00)], [qw(--since 7d)], ['--proved'], ['--remedies'];
like(client('migration')->{out}, qr/^-- DROP INDEX CONCURRENTLY IF EXISTS public\.items_owner_idx;$/m,
	'a migration has its way down');

sql($node, <<~'SQL');
	ALTER EXTENSION pg_idxadvise UPDATE;
	UPDATE pg_extension SET extversion = '1.10' WHERE extname = 'pg_idxadvise';
	ALTER VIEW idx_advice_info RENAME TO real_info;
	SQL
pretend_library('2.0');
every_command_works('a later release');
is(client('export')->{err}, '', 'a library that is newer than the script needs no warning');

pretend_library('1.9');
fails(client('export'), 0, qr/warning: .*version 1\.9 of the library.* 1\.10 .*\n.*restart it/,
	'one that is older gets one');

pretend_library('1.0');
sql($node, "UPDATE pg_extension SET extversion = '1.0' WHERE extname = 'pg_idxadvise'");
fails(client('migration'), 0, qr/search path.*\n.*Install .*ALTER EXTENSION pg_idxadvise UPDATE/,
	"a migration from 1.0's library names the update that makes it safe");

no_crash($node);
done_testing();
