# pg_dump and restore, and DROP EXTENSION and DROP DATABASE around watched connections.

use strict;
use warnings;

use Advise;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = new_server('dump');
my $dump = PostgreSQL::Test::Utils::tempdir . '/dump';
my $lookup = 'SELECT count(*) FROM items WHERE owner = 7';
$node->start;
sql($node, 'CREATE DATABASE shop');
create_items($node, 'shop');
sql($node, <<~'SQL', 'shop');
	CREATE EXTENSION pg_idxadvise;
	CREATE VIEW my_advice AS SELECT * FROM idx_advice();
	CREATE ROLE keeper LOGIN;
	GRANT EXECUTE ON FUNCTION idx_advice_reset TO keeper;
	SELECT idx_advice_watch();
	SELECT idx_advice_dismiss('CREATE INDEX ON items ((id + 1))', 'no');
	SQL
sql($node, $lookup, 'shop');

command_ok([ qw(pg_dump --create --format=custom), "--file=$dump", $node->connstr('shop') ],
	'a watched database can be dumped');
is(sql_error($node, 'DROP DATABASE shop'), '', 'and dropped');
command_ok([ qw(pg_restore --create --exit-on-error), '--dbname=' . $node->connstr('postgres'), $dump ],
	'and restored');
is(sql($node, "$lookup; SELECT index_columns, calls FROM my_advice", 'shop'),
	"10\nowner|2", "it is still watched, and has its evidence and the user's view");
is(sql_as($node, 'keeper', 'SELECT idx_advice_reset()', 'shop'), '', 'and its grants');
is(sql($node, 'SELECT table_name, reason FROM idx_advice_dismissals()', 'shop'), 'items|no', 'and its dismissals');

my $client = connect_to($node, 'shop');
$client->query("BEGIN; DECLARE c CURSOR FOR $lookup; FETCH c");
sql($node, 'DROP EXTENSION pg_idxadvise CASCADE', 'shop');
is($client->query("COMMIT; $lookup"), 10, 'DROP EXTENSION does not disturb an open transaction');
is(sql($node, $lookup, 'shop'), 10, 'or a new connection');
sql($node, 'CREATE EXTENSION pg_idxadvise', 'shop');
is($client->query('SELECT calls FROM idx_advice()'), 3, 'and the evidence is there when it is created again');
$client->quit;

no_crash($node);
done_testing();
