# Errors that take some arranging, and that a user can still meet.

use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Test::More;

use Advise;
use Client;

my $node = start_watched('rare');
my $lookup = 'SELECT * FROM items WHERE owner = 7';
my $ddl = q('CREATE INDEX ON items (owner)');

create_items($node);

# Forgets the evidence, and runs a script without output.
sub only
{
	my ($script) = @_;

	sql($node, "SELECT idx_advice_reset(); $script");
	return;
}

only("SET pg_idxadvise.keep_values = off; $lookup");
is(sql($node, "SELECT status, detail FROM idx_advice_prove($ddl)"),
	'skipped|no example of it was kept', 'a proof without values');

only("PREPARE p (int) AS SELECT * FROM items WHERE owner = \$1; EXECUTE p(7)");
is( sql($node, <<~"SQL"),
		SELECT idx_advice_export()::text AS saved \\gset
		SELECT idx_advice_reset() \\gset
		SELECT idx_advice_import(regexp_replace(:'saved', '"parameters"', '"dropped"')::jsonb) \\gset
		SELECT status, detail FROM idx_advice_prove($ddl);
		SQL
	'skipped|the values of its parameters were not kept',
	'a proof without parameters');

only($lookup);
like(
	sql_error($node, <<~"SQL"),
		BEGIN;
		CREATE FUNCTION one_more() RETURNS event_trigger LANGUAGE plpgsql AS \$\$
		BEGIN
		    IF to_regclass('extra') IS NULL THEN CREATE INDEX extra ON items (batch); END IF;
		END \$\$;
		CREATE EVENT TRIGGER one_more ON ddl_command_end WHEN TAG IN ('CREATE INDEX')
		    EXECUTE FUNCTION one_more();
		SELECT * FROM idx_advice_prove($ddl);
		SQL
	qr/building the index made 2 indexes/,
	'a proof under an event trigger that builds');

sql($node, q(CREATE FUNCTION seven() RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN 7; END'));
only('SELECT * FROM items WHERE owner = seven()');
like(
	sql($node, <<~'SQL'),
		CREATE OR REPLACE FUNCTION seven() RETURNS int IMMUTABLE LANGUAGE plpgsql
		    AS $$ BEGIN PERFORM idx_advice_for('SELECT 1'); RETURN 7; END $$;
		SELECT verdict, detail FROM idx_advice_why();
		SQL
	qr/^advised\|.*cannot ask for advice while a statement is being planned/,
	'a function that asks for advice while it is planned');

sql($node, 'CREATE TABLE flags AS SELECT g, g = 7 AS rare FROM generate_series(1, 20000) g');
only('SELECT * FROM flags WHERE rare; ALTER TABLE flags ALTER rare TYPE text');
like(sql($node, 'SELECT verdict, detail FROM idx_advice_why()'),
	qr/^stale\|.*"rare" is no longer a boolean/, 'a flag that became text');

# A cancelled statement gets its names later, and must not wait for DDL then.
my ($user, $migration) = (connect_to($node), connect_to($node));
only('');
$user->query($lookup);
like(
	$user->errors_of(<<~'SQL'),
		SELECT count(pg_cancel_backend(pg_backend_pid()) AND pg_sleep(5) IS NULL) FROM items WHERE note = md5('19999');
		SQL
	qr/canceling statement/, 'a wasteful statement is cancelled');
$migration->query('BEGIN; LOCK items');
is($user->query('SELECT count(*) FROM idx_advice_statements'), 1, 'and is lost if its table is locked');
$_->quit foreach $user, $migration;

only($lookup);
fails(capture([ 'sh', '-c', 'yes | head -c 270000000 | pg_idxadvise import' ]),
	3, qr/standard input is larger than 256 MB/, 'too much to import');

my $closed = PostgreSQL::Test::Utils::tempdir;
chmod 0500, $closed;
fails(client('migration', '-o', "$closed/new"), 3, qr/could not create the folder/, 'a closed folder');

sql($node, 'CREATE ROLE single LOGIN CONNECTION LIMIT 1 IN ROLE pg_read_all_stats; ALTER TABLE items OWNER TO single');
fails(client(qw(apply --yes -U single postgres)), 3, qr/too many connections/, 'no second connection');

sql($node, 'CREATE DATABASE bare');
sql($node, <<~'SQL', 'bare');
	SET allow_system_table_mods = on;
	ALTER VIEW pg_available_extensions RENAME TO all_extensions;
	CREATE VIEW pg_catalog.pg_available_extensions AS SELECT * FROM all_extensions WHERE false;
	SQL
fails(client('report', 'bare'), 3, qr/the server lacks the extension/, 'a server without the files');

sql($node, <<~'SQL');
	ALTER VIEW idx_advice_info RENAME TO real_info;
	CREATE VIEW idx_advice_info AS SELECT '0.9' AS library_version;
	SQL
fails(client('report'), 3, qr/runs version 0\.9 of the library(?s:.*)restart it/, 'an older library');
sql($node, 'DROP VIEW idx_advice_info; ALTER VIEW real_info RENAME TO idx_advice_info');

# A full disk, and then a folder where the file should be.
my $file = $node->data_dir . '/' . SAVED_FILE;
$node->stop;
symlink '/dev/full', "$file.new" or die "symlink: $!\n";
$node->start;
sql($node, $lookup);
$node->wait_for_log(qr/could not save .* No space left on device/);
ok(-s $file, 'a failed save leaves the last file');

$node->stop;
unlink $file;
mkdir $file or die "mkdir: $!\n";
$node->start;
is(sql($node, 'SELECT count(*) FROM idx_advice_statements'), 0, 'a file that cannot be read');
like(slurp_file($node->logfile), qr/could not read it: Is a directory/, 'is named in the log');

done_testing();
