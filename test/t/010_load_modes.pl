# However the library is loaded, all connections share one store, and its
# evidence survives a restart.

use strict;
use warnings;

use Advise;
use Test::More;

my $node = new_server('load');
$node->start;
create_items($node);

my $first = connect_to($node);
$first->query('CREATE EXTENSION pg_idxadvise; SELECT id FROM items WHERE owner = 7');
is(advised($node), 'items (owner)', 'the connection that creates the extension is watched');
is($first->query('SELECT loaded_by FROM idx_advice_info'), 'this connection', 'and says so');
$first->quit;

sql($node, 'SELECT id FROM items WHERE owner = 8');
is(calls_of($node, 'owner ='), 1, 'another connection is not');

my $calls = 1;
for my $mode (
	[ 'this connection', '', "LOAD 'pg_idxadvise';" ],
	[ 'session_preload_libraries', "session_preload_libraries = 'pg_idxadvise'", '' ],
	[ 'shared_preload_libraries', PRELOAD, '' ])
{
	my ($loaded_by, $setting, $prelude) = @{$mode};

	$node->append_conf('postgresql.conf', $setting);
	$node->restart;
	is(calls_of($node, 'owner ='), $calls, "evidence survives a restart, then $loaded_by");
	sql($node, "$prelude SELECT id FROM items WHERE owner = $_") for 1 .. 2;
	is(calls_of($node, 'owner ='), $calls += 2, "connections share the store: $loaded_by");
	is(sql($node, "$prelude SELECT loaded_by, saving FROM idx_advice_info"),
		"$loaded_by|on", "idx_advice_info names $loaded_by");
}
$node->restart;
is(calls_of($node, 'owner ='), $calls, 'evidence survives a restart when preloaded');
is(advised($node), 'items (owner)', 'and gives the same advice');

sql($node, 'ALTER SYSTEM SET pg_idxadvise.enabled = off; SELECT pg_reload_conf()');
wait_until('the reload', sub { sql($node, 'SELECT enabled FROM idx_advice_info') eq 'f' });
sql($node, 'SELECT id FROM items WHERE owner = 7');
is(calls_of($node, 'owner ='), $calls, 'pg_idxadvise.enabled stops observing on reload');

no_crash($node);
done_testing();
