# A primary and its streaming standby run different queries, and their evidence
# adds up to one list of advice.

use strict;
use warnings;

use Advise;
use PostgreSQL::Test::Cluster;
use Test::More;

my $primary = start_server('primary', PRELOAD);
create_items($primary);
sql($primary, 'SELECT id FROM items WHERE owner = 7');

# The restart writes the file, which the backup then copies.
$primary->restart;
$primary->backup('base');
my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($primary, 'base', has_streaming => 1);
$standby->start;
is(calls_of($standby, 'owner ='), 1, "a clone starts with its primary's evidence");

sql($primary, 'SELECT id FROM items WHERE owner = 8');
sql($standby, 'SELECT id FROM items WHERE owner = 9');
sql($standby, "SELECT id FROM items WHERE batch = $_") for 1 .. 2;
is(advised($standby), 'items (batch); items (owner)', 'a standby observes and advises');
is(advised($primary), 'items (owner)', 'the primary knows nothing of it');
like(
	sql_error($standby, 'SELECT idx_advice_watch()'),
	qr/cannot change who is watched on a standby.*HINT/s,
	'watching is changed on the primary');

$standby->restart;
my $evidence = export_of($standby);
cmp_ok(import_into($primary, $evidence), '>', 0, "the standby's evidence survives, and is imported");
is(calls_of($primary, 'owner =') . calls_of($primary, 'batch ='), '32', 'the clone counts nothing twice');
is(import_into($primary, $evidence), 0, 'importing it again changes nothing');
import_into($standby, export_of($primary));
is(calls_of($standby, 'owner =') . calls_of($standby, 'batch ='), '32', 'nor does a round trip');

is(advised($primary), 'items (batch); items (owner)', 'one list serves both');
sql($primary, "SELECT ddl FROM idx_advice() \\gexec");
$primary->wait_for_catchup($standby);
like(sql($standby, 'EXPLAIN SELECT id FROM items WHERE batch = 1'),
	qr/Index Cond: \(batch/, 'the standby uses what was built for it');
is(advised($standby), '', 'and wants nothing more');

sql($primary,
	'CREATE UNLOGGED TABLE fleeting AS TABLE items; SELECT id FROM fleeting WHERE owner = 7');
$primary->wait_for_catchup($standby);
import_into($standby, export_of($primary));
like(
	sql($standby, "SELECT detail FROM idx_advice_why() WHERE query ~ 'fleeting'"),
	qr/a standby cannot read unlogged table "fleeting"/,
	'an unlogged table is advised only on the primary');
sql($primary, 'DROP TABLE fleeting');
$primary->wait_for_catchup($standby);

$standby->promote;
sql($standby, "SELECT id FROM items WHERE note = 'x'");
is(advised($standby), 'items (note)', 'watching goes on after a promotion');

no_crash($_) for $primary, $standby;
done_testing();
