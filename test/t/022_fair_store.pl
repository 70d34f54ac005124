# No statement, and no database, pushes all of another's evidence out of the store.

use strict;
use warnings;

use Advise;
use Test::More;

my $node = start_server('fair', PRELOAD, 'pg_idxadvise.store_size = 256kB');
create_items($node);
sql($node, <<~'SQL');
	CREATE TABLE docs AS
	SELECT g AS id, md5(g::text) AS note, point(g, g) AS place,
	       jsonb_build_object('kind', g, 'ref', -g) AS doc
	FROM generate_series(1, 1500) g;
	ANALYZE docs;
	SQL

# Runs a statement for each number from 1 to the count, with the number in place of %s.
sub run_each
{
	my ($count, $statement, $database) = @_;

	sql($node, <<~"SQL", $database);
		DO \$do\$ BEGIN
			FOR n IN 1 .. $count LOOP EXECUTE format(\$text\$$statement\$text\$, n); END LOOP;
		END \$do\$;
		SQL
	return;
}

sub records
{
	return sql($node,
		q{SELECT jsonb_array_length(jsonb_path_query_array(idx_advice_export(), '$.records.statement'))}
	);
}

for my $tail (
	q{WHERE strpos(note, 'w%s') > 0},
	q{ORDER BY place <-> '(%s,1)' LIMIT 5},
	q{WHERE id < 9 ORDER BY note = 'w%s' LIMIT 1})
{
	sql($node, 'SELECT idx_advice_reset()');
	run_each(100, "SELECT id FROM docs $tail");
	is(records() . '|' . calls_of($node, 'docs'), '1|100', "one record for all values: $tail");
}

sql($node, q{SELECT idx_advice_reset();
	SELECT id FROM docs WHERE doc ->> 'kind' = '7'; SELECT id FROM docs WHERE doc ->> 'ref' = '-7'});
like(sql($node, 'SELECT conditions FROM idx_advice_scans ORDER BY 1'),
	qr/'kind'.*\n.*'ref'/, 'a few fields of a document are told apart');
run_each(100, q{SELECT id FROM docs WHERE doc ->> 'f%s' = '7'});
is(records() . '|' . calls_of($node, 'docs'), '9|102', 'endless fields get a bounded number of records');

# Each page cost gives the statement another record, and each is worth more than the victim's.
sql($node, 'SELECT idx_advice_reset(); SELECT id FROM docs WHERE id = 7');
run_each(300, 'SET LOCAL random_page_cost = %s; SELECT id FROM items WHERE owner = 7');
isnt(sql($node, 'SELECT evictions FROM idx_advice_info'), 0, 'one statement fills the store');
is(calls_of($node, 'FROM docs'), 1, 'and another that wasted less stays');

sql($node, 'CREATE DATABASE busy');
create_items($node, 'busy');
run_each(300, 'SELECT id AS id_%s FROM items WHERE owner = 7', 'busy');
is(calls_of($node, 'FROM docs'), 1, 'as it does when another database fills the store');
cmp_ok(sql($node, q{SELECT jsonb_array_length(idx_advice_export('busy') -> 'records')}),
	'>', 100, 'which may still take most of it');

no_crash($node);
done_testing();
