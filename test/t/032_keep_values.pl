# With keep_values off, no value reaches the store, the file or an export, and
# there is still advice.

use strict;
use warnings;

use Advise;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_server('values', PRELOAD, 'pg_idxadvise.keep_values = off');
my $file = $node->data_dir . '/' . SAVED_FILE;
my $values = qr/secret|\b98765\b/;
create_items($node);

my $workload = <<~'SQL';
	SELECT id FROM items WHERE note = 'secret' /* secret */;
	SELECT id FROM items WHERE owner IN (98765, 7) AND note NOT LIKE $q$%secret$q$ -- secret
	;
	PREPARE by_note (text) AS SELECT owner FROM items WHERE note = $1;
	EXECUTE by_note('secret');
	DO $$ BEGIN PERFORM batch FROM items WHERE note = 'secret' || 1; END $$;
	SELECT id FROM items WHERE position('secret' IN note) > owner;
	SELECT id FROM items WHERE owner - 98765 > 0;
	SELECT id FROM items WHERE replace(note, 'a', 'secret') = 'x';
	SELECT id FROM items ORDER BY abs(batch - 98765) LIMIT 1;
	SELECT id FROM items WHERE strpos(note, 'secret') = 1;
	SELECT id FROM items WHERE coalesce(note, '') = 'secret';
	SELECT id FROM items ORDER BY replace(note, 'a', 'secret') LIMIT 1;
	SELECT id FROM items WHERE to_tsvector('simple', note) @@ 'secret';
	SQL

# From PostgreSQL 19 only an escape string has escapes.
$workload .= sql($node, 'SHOW server_version_num') < 190_000 ? <<~'SQL' : <<~'SQL';
	SET standard_conforming_strings = off;
	SET escape_string_warning = off;
	SELECT batch, id FROM items WHERE note = 'it\'s secret';
	SQL
	SELECT batch, id FROM items WHERE note = E'it\'s secret';
	SQL

sub set_keep_values
{
	my ($value) = @_;

	$node->append_conf('postgresql.conf', "pg_idxadvise.keep_values = $value");
	$node->reload;
	wait_until('the reload', sub { sql($node, 'SHOW pg_idxadvise.keep_values') eq $value });
	return;
}

sql($node, $workload) for 1 .. 2;
is(sql($node, 'SELECT count(*) FROM idx_advice_statements'), 13, 'every statement is recorded');
is(calls_of($node, 'select id from items where note = ?'), 2, 'under its normalised text');
like(advised($node), qr/items \(note\); items \(owner\)/, 'the scans alone give advice');
like(export_of($node), qr/COALESCE\(note, ''/, 'an expression without a value is kept');
like(export_of($node), qr/to_tsvector\('simple'/, 'and so is the name of a language');
unlike(export_of($node), $values, 'an export has no value');
unlike(sql($node, 'SET pg_idxadvise.keep_values = on; SELECT idx_advice_export()'),
	$values, 'nor has the store');
$node->restart;
unlike(slurp_file($file), $values, 'nor the file');

set_keep_values('on');
sql($node, "SELECT idx_advice_reset(); $workload");
my $with_values = export_of($node);
like($with_values, $values, 'by default values are kept');
wait_until('they are saved', sub { $node->reload; slurp_file($file) =~ $values });

# Without the worker, the first connection to ask loads the file.
$node->append_conf('postgresql.conf', 'max_worker_processes = 0');
$node->restart;
sql($node, 'SET pg_idxadvise.keep_values = off; SELECT * FROM idx_advice_info');
like(export_of($node), $values, "one connection's setting does not cost the others their saved values");
$node->append_conf('postgresql.conf', 'max_worker_processes = 8');
$node->restart;

# A cancelled statement is recorded later, when its setting has been undone.
sql_error($node, <<~'SQL');
	\set ON_ERROR_STOP off
	BEGIN;
	SET LOCAL pg_idxadvise.keep_values = off;
	SELECT batch FROM items WHERE note <> 'hushed' AND CASE WHEN id = 15000 THEN NOT pg_cancel_backend(pg_backend_pid()) END;
	ROLLBACK;
	SELECT count(*) FROM items;
	SQL
unlike(export_of($node), qr/hushed/, 'a cancel does not undo the setting for its statement');

set_keep_values('off');
unlike(export_of($node), $values, 'turning it off hides those already stored');
wait_until('they leave the file', sub { slurp_file($file) !~ $values });

sql($node, 'SELECT idx_advice_reset()');
import_into($node, $with_values);
unlike(sql($node, 'SET pg_idxadvise.keep_values = on; SELECT idx_advice_export()'),
	$values, 'an import drops them on the way in');

no_crash($node);
done_testing();
