# The store and a connection's memory are bounded, and huge statements are recorded.

use strict;
use warnings;

use Advise;
use Test::More;

my $node = start_server('bounds', PRELOAD, 'max_locks_per_transaction = 256');
create_items($node);
sql($node, 'CREATE TABLE few AS SELECT * FROM items WHERE id <= 10; ANALYZE few');

# Each has a text of its own, and wastes little.
sub run_distinct
{
	my ($count) = @_;

	return sql($node, <<~"SQL");
		SET pg_idxadvise.min_rows = 0;
		DO \$\$ BEGIN
			FOR n IN 1 .. $count LOOP
				EXECUTE format('SELECT few.id AS id_%s, few.owner, few.batch, few.note FROM few
				                WHERE few.owner = %s AND few.batch > 3 AND few.note LIKE ''ab%%''
				                ORDER BY few.id DESC LIMIT 20 /* controller=items */', n, n);
			END LOOP;
		END \$\$;
		SQL
}

run_distinct(5000);
is(sql($node, 'SELECT store_bytes <= 32 * 1024 * 1024, evictions FROM idx_advice_info'),
	't|0', 'the default store is at most 32 MB, and evicted nothing');
is(sql($node, 'SELECT count(*) FROM idx_advice_statements'), 5000, 'to hold 5,000 statements');
note sql($node, 'SELECT used_bytes, store_bytes FROM idx_advice_info');

sql($node, 'SELECT idx_advice_reset(); SELECT id FROM items WHERE owner = 7');
run_distinct(400);
$node->append_conf('postgresql.conf', 'pg_idxadvise.store_size = 256kB');
$node->restart;
is(sql($node, 'SELECT evictions > 0, used_bytes <= store_bytes FROM idx_advice_info'),
	't|t', 'a smaller store loads what fits');
is(calls_of($node, 'FROM items'), 1, 'which includes the worst statement');

my $before = sql($node, 'SELECT entries + evictions FROM idx_advice_info');
run_distinct(1000);
cmp_ok(sql($node, 'SELECT entries + evictions FROM idx_advice_info'),
	'>=', $before + 1000, 'a full store counts what it evicts');
cmp_ok(sql($node, 'SELECT store_bytes FROM idx_advice_info'), '<=', 256 * 1024, 'and does not grow');
is(calls_of($node, 'FROM items'), 1, 'the least valuable evidence goes first');
like(advised($node), qr/items \(owner\)/, 'and the rest gives advice');
is(sql_error($node, 'SELECT idx_advice_import(idx_advice_export())'), '', "a full store's export can be imported");

$before = sql($node, 'SELECT idx_advice_reset(); SELECT evictions FROM idx_advice_info') + 0;
sql($node, 'SELECT id FROM items WHERE owner = 7 /*' . "\x01" x 20_000 . '*/');
is(sql($node, "SELECT evictions - $before, (SELECT count(*) FROM idx_advice_statements) FROM idx_advice_info"),
	'1|0', 'a record that would take over a quarter of the store counts as evicted');

$node->append_conf('postgresql.conf', 'pg_idxadvise.store_size = 24MB');
$node->restart;

# Each turn takes the paths of a lookup, of a statement seen before and of a write.
my $turns = ($ENV{PG_TEST_MEMORY_STATEMENTS} // 60_000) / 3;
my $client = connect_to($node);
$client->query(<<~'SQL');
	SET pg_idxadvise.min_rows = 0;
	CREATE PROCEDURE work(turns int) LANGUAGE plpgsql AS $$
	BEGIN
		FOR n IN 1 .. turns LOOP
			PERFORM FROM items WHERE id = n;
			PERFORM FROM few WHERE owner = n;
			UPDATE few SET batch = n WHERE id = n % 100;
			IF n % 100 = 0 THEN COMMIT; END IF;
		END LOOP;
	END $$;
	SQL
my $memory = 'SELECT sum(used_bytes) FROM pg_backend_memory_contexts';
$client->query("CALL work(1000); $memory") for 1 .. 2;
$before = $client->query($memory);
$client->query("CALL work(${\ int $turns})");
cmp_ok($client->query($memory) - $before, '<', 16 * 1024, "a connection's memory stays flat");
$client->quit;

sub verdict_of
{
	my ($statement) = @_;

	sql($node, "SELECT idx_advice_reset(); $statement");
	return sql($node, 'SELECT verdict FROM idx_advice_why()');
}

is(verdict_of("SELECT id FROM items WHERE owner = 7 AND note <> '" . 'x' x 2**20 . "'"),
	'advised', 'a 1 MB statement gets advice');
cmp_ok(sql($node, 'SELECT used_bytes FROM idx_advice_info'), '<', 32 * 1024, 'and takes little room');
isnt(verdict_of('SELECT id FROM items WHERE owner IN (' . join(',', 1991 .. 11_990) . ')'),
	'', 'a list of 10,000 items gets a verdict');
is(sql($node, 'SELECT query FROM idx_advice_statements'),
	'select id from items where owner in (?)', 'and is shown in normal form');

sql($node, <<~'SQL');
	CREATE TABLE parted (part int, owner int) PARTITION BY LIST (part);
	DO $$ BEGIN
		FOR n IN 0 .. 999 LOOP
			EXECUTE format('CREATE TABLE parted_%s PARTITION OF parted FOR VALUES IN (%s)', n, n);
		END LOOP;
	END $$;
	INSERT INTO parted SELECT g % 1000, g FROM generate_series(1, 10000) g;
	SQL
isnt(verdict_of('SELECT * FROM parted WHERE owner = 7'), '', '1,000 partitions get a verdict');
is(sql($node, 'SELECT table_name, loops, rows_removed FROM idx_advice_scans'),
	'parted|1000|9999', 'and are one scan of the root');

no_crash($node);
done_testing();
