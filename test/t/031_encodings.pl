# Databases of different encodings share the store and the file.

use strict;
use warnings;

use Advise;
use Test::More;

local $ENV{PGCLIENTENCODING} = 'UTF8';
my $node = start_server('encodings', PRELOAD);
my ($french, $japanese) = ("caf\xc3\xa9", "\xe8\xa1\xa8");

sub waste
{
	my ($database, $name) = @_;

	return sql($node, <<~"SQL", $database);
		CREATE TABLE $name AS SELECT g AS id, md5(g::text) AS $name FROM generate_series(1, 20000) g;
		ANALYZE $name;
		SELECT id FROM $name WHERE $name = '$name';
		SQL
}

for my $encoding (qw(latin1 euc_jp sql_ascii))
{
	sql($node, "CREATE DATABASE $encoding ENCODING '$encoding' TEMPLATE template0");
	sql($node, 'CREATE EXTENSION pg_idxadvise', $encoding);
}
waste('latin1', $french);
waste('euc_jp', $japanese);
$node->restart;

is(advised($node, 'latin1'), qq("$french" ("$french")), 'LATIN1 names survive the file');
is(advised($node, 'euc_jp'), qq("$japanese" ("$japanese")), 'and so do EUC_JP names');

my $missing = 'SELECT index_columns FROM idx_advice_missing() ORDER BY database';
is(sql($node, $missing), qq("$japanese"\n"$french"), 'a UTF8 database reads both');
is(sql($node, $missing, 'latin1'), qq("?"\n"$french"), 'what an encoding lacks is a question mark');

import_into($node, export_of($node, 'latin1'));
is(calls_of($node, "= '$french'"), 1, 'an export moves between encodings');

waste('sql_ascii', 'plain');
is(sql($node, q(SELECT count(*) FROM plain WHERE id = 1 AND plain = E'\\351'), 'sql_ascii'),
	0, 'bytes that are no UTF-8 do not fail their statement');

# Roles are shared, and keep their names in the encoding of wherever they were created.
sql($node, qq(CREATE ROLE "$french" SUPERUSER), 'latin1');
is(sql($node, <<~'SQL'), 0, "nor does a role's name in another encoding");
	SELECT FROM pg_roles WHERE rolname LIKE 'caf%' AND set_config('role', rolname, false) IS NULL;
	CREATE TABLE numbers AS SELECT generate_series(1, 2000) AS n;
	SELECT count(*) FROM numbers WHERE n = 0;
	SQL
like(
	sql_error($node, <<~'SQL', 'latin1'),
		SELECT idx_advice_import(replace(idx_advice_export()::text, current_user, repeat(chr(233), 200))::jsonb);
		SQL
	qr/"(role|database)" is not a name/,
	'a name that is too long in UTF-8 is not imported');
$node->restart;
is(calls_of($node, "= '$french'"), 1, 'none of them damages the file');

my $tries = () = sql_error($node, <<~'SQL', 'sql_ascii') =~ /could not record a table/g;
	DO $$ BEGIN EXECUTE format('CREATE TABLE latin (%I int)', E'\351'); END $$;
	SET client_min_messages = debug1;
	DO $$ BEGIN FOR n IN 1 .. 100 LOOP INSERT INTO latin VALUES (n); END LOOP; END $$;
	SQL
ok($tries >= 1 && $tries <= 2, 'a table that cannot be described is not tried again at each write');

no_crash($node);
done_testing();
