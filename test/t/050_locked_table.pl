# A table that another transaction has locked costs only its own advice, and only for now.

use strict;
use warnings;

use Advise;
use Test::More;

my $node = start_server('locked');
create_items($node);
sql(
	$node, q{
	CREATE TABLE busy AS TABLE items;
	ANALYZE busy;
	LOAD 'pg_idxadvise';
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
$migration->quit;

no_crash($node);
done_testing();
