# Statements at risk take only room that is free, give it up first, and survive a restart.

use strict;
use warnings;

use Advise;
use Test::More;

my $node = start_server('at_risk', PRELOAD, 'pg_idxadvise.store_size = 256kB');
sql($node, <<~'SQL');
	CREATE TABLE events AS SELECT g AS id, g / 5 AS account, -g AS at FROM generate_series(1, 3000) g;
	CREATE INDEX ON events (account);
	ANALYZE events;
	SQL

# Runs so many statements that differ in the name of a column.
sub run_distinct
{
	my ($count, $tail) = @_;

	sql($node, <<~"SQL");
		DO \$do\$ BEGIN
			FOR n IN 1 .. $count LOOP
				EXECUTE format('SELECT id AS c%s FROM events $tail', translate(n::text, '0123456789', 'abcdefghij'));
			END LOOP;
		END \$do\$;
		SQL
	return;
}

sub at_risk
{
	return sql($node, q{SELECT coalesce(jsonb_array_length(idx_advice_export() -> 'at_risk'), 0)});
}

my $COUNTS = 'SELECT (SELECT count(*) FROM idx_advice_statements), evictions FROM idx_advice_info';

run_distinct(10, 'WHERE at = 1');
run_distinct(400, 'WHERE account = 7 ORDER BY at LIMIT 1');
my $filled = at_risk();
ok($filled > 50 && $filled < 400, 'they fill the store');
is(sql($node, $COUNTS), '10|0', 'and evict nothing');

$node->restart;
cmp_ok(at_risk(), '>', 50, 'they are saved');
is(sql($node, $COUNTS), '10|0', 'and loaded apart from the wasteful ones');

run_distinct(50, 'WHERE id = 1');
is(sql($node, $COUNTS), '60|0', 'wasteful statements take their room');
cmp_ok(at_risk(), '<', $filled - 20, 'which they give up');

done_testing();
