# Advising leaves the server's lock table to the application, and says so if it is full.

use strict;
use warnings;

use Advise;
use Test::More;

my $node = start_server('lock_table', PRELOAD, 'max_locks_per_transaction = 10',
	'max_connections = 10', 'max_prepared_transactions = 0');

# Far more partitions than the lock table holds, each made in a transaction of its own.
sql($node, <<~'SQL');
	CREATE TABLE parted (part int, sub int, owner int) PARTITION BY LIST (part);
	SELECT format('CREATE TABLE part_%s PARTITION OF parted FOR VALUES IN (%s) PARTITION BY LIST (sub)', n, n)
	FROM generate_series(1, 50) n \gexec
	SELECT format('CREATE TABLE part_%s_%s PARTITION OF part_%s FOR VALUES IN (%s)', n, m, n, m)
	FROM generate_series(1, 50) n, generate_series(1, 50) m \gexec
	INSERT INTO part_1_1 SELECT 1, 1, g FROM generate_series(1, 20000) g;
	ANALYZE part_1_1;
	SELECT 'SELECT FROM parted WHERE part = 1 AND sub = 1 AND owner = 7' FROM generate_series(1, 50) \gexec
	SQL
like(sql_error($node, 'BEGIN; LOCK parted'), qr/out of shared memory/, 'not all partitions can be locked');
is(advised($node), 'parted (owner)', 'a statement that reads one of them is advised');

my $reader = connect_to($node);
my $hog = connect_to($node);

# A connection's first few weak locks take no room in the table, so use those up.
$reader->query('SELECT count(*) FROM idx_advice_why(); BEGIN; LOCK part_2 IN ACCESS SHARE MODE');
like($hog->errors_of('SELECT count(pg_advisory_lock(n)) FROM generate_series(1, 100000) n'),
	qr/out of shared memory/, 'another connection fills the lock table');

like(
	$reader->query('SELECT verdict, detail FROM idx_advice_why()'),
	qr/^error\|advising on public.parted failed: out of shared memory\..*max_locks_per_transaction/,
	"the verdict has the server's error and its hint");
$_->quit for $hog, $reader;

no_crash($node);
done_testing();
