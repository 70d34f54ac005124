# Advice beside other transactions: a locked table costs only its own advice, and only for now.

use strict;
use warnings;

use Advise;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_server('locked', PRELOAD);
create_items($node);
sql(
	$node, q{
	CREATE TABLE busy AS TABLE items;
	ANALYZE busy;
	SELECT id FROM items WHERE owner = 7;
	SELECT id FROM busy WHERE owner = 7});

my $migration = connect_to($node);
$migration->query('BEGIN; LOCK busy');
is(advised($node), 'items (owner)', 'the other table is advised');
is( sql($node, q{SELECT verdict, detail FROM idx_advice_why() WHERE query ~ 'busy'}),
	'table_locked|another transaction has locked public.busy; ask again later',
	'the verdict names the locked one');

$migration->query('COMMIT');
is(advised($node), 'busy (owner); items (owner)', 'which is advised once the lock is gone');

# A statement that only joins the locked table cannot be planned, and is advised without.
sql(
	$node, q{
	SELECT idx_advice_reset();
	SELECT id FROM items WHERE owner = 7 AND EXISTS (TABLE busy);
	SELECT id FROM items WHERE batch = 7 AND EXISTS (TABLE busy)});
$migration->query('BEGIN; LOCK busy');
my $log_start = -s $node->logfile;
is( sql(
		$node, q{
	SET log_lock_waits = on;
	SET deadlock_timeout = '500ms';
	SELECT count(*) FROM idx_advice_why() WHERE detail ~ 'from its scan alone.*lock timeout'}),
	2,
	'statements that join it are advised from their scans');
is(scalar(() = slurp_file($node->logfile, $log_start) =~ /still waiting/g), 1, 'after one wait for all');
$migration->query('COMMIT');

# The tables are read in the order of their names.  While the advice waits for the
# second, the first is locked too.
sql(
	$node, q{
	CREATE TABLE ahead AS SELECT note, repeat('.', 100) AS padding FROM items;
	ANALYZE ahead;
	SELECT idx_advice_reset();
	SELECT * FROM ahead WHERE note = '7';
	SELECT id FROM busy WHERE owner = 7});
my $await_advice = <<~'SQL';
	DO $$ BEGIN
	    WHILE NOT EXISTS (SELECT FROM pg_locks WHERE relation = 'busy'::regclass AND NOT granted) LOOP
	        PERFORM pg_sleep(0.001);
	    END LOOP;
	END $$
	SQL
$migration->query('BEGIN; LOCK busy');
$migration->begin("$await_advice; LOCK ahead");
is(sql($node, q{SELECT verdict, detail FROM idx_advice_why() WHERE query ~ 'ahead'}),
	'table_locked|another transaction has locked public.ahead; ask again later',
	'a table that is locked during the call');
$migration->finish;
$migration->query('COMMIT');

# The same, but a column of the first changes its type after the table's sample has been read.
sql(
	$node, q{
	CREATE TABLE altered AS SELECT 1000000000 + 4 * n AS code, repeat('.', 100) FROM generate_series(1, 5000) n;
	ANALYZE altered;
	SELECT idx_advice_reset();
	SELECT * FROM altered WHERE md5(code::text) = '7';
	SELECT id FROM busy WHERE owner = 7});
$migration->query('BEGIN; LOCK busy');
$migration->begin("$await_advice; ALTER TABLE altered ALTER code TYPE text; COMMIT");
is(sql($node, q{SET lock_timeout = '1min'; SELECT verdict FROM idx_advice_why() WHERE query ~ 'busy'}),
	'advised', 'a table that is rewritten during the call');
$migration->finish;

# Advising reads pages of the table, which is no read of the caller's transaction.
sql($node, 'SELECT idx_advice_reset(); SELECT id FROM items WHERE owner = 7');
$migration->query(
	'BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT count(*) FROM busy; UPDATE items SET note = NULL WHERE id = 1');
sql($node, 'BEGIN ISOLATION LEVEL SERIALIZABLE; INSERT INTO busy VALUES (0); SELECT idx_advice(); COMMIT');
is($migration->errors_of('COMMIT'), '', 'advising fails no serializable transaction');
$migration->quit;

no_crash($node);
done_testing();
