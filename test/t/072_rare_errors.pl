# Errors that take some arranging, and that a user can still meet.

use strict;
use warnings;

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

done_testing();
