# Unused indexes are judged by one node's counters; and what a standby can do.

use strict;
use warnings;

use Advise;
use Test::More;

my $primary = start_server('primary', PRELOAD);
create_items($primary);
sql($primary, <<~'SQL');
	CREATE INDEX by_owner ON items (owner);
	CREATE TABLE notes (id int);
	CREATE INDEX by_id ON notes (id);
	SQL

my $unused = "SELECT string_agg(index_name::text, ' ') FROM idx_advice_drops()";
is(sql($primary, $unused), 'by_owner by_id', 'unused indexes are listed, largest first');
is(sql_error($primary, $unused), '', 'with no warning on a lone server');

my $locker = connect_to($primary);
$locker->query('BEGIN; LOCK notes');
my (undef, $listed, $warning) = $primary->psql('postgres', "SET lock_timeout = '50ms'; $unused");
is($listed, 'by_owner', 'a locked table does not hold up the others');
like($warning, qr/table "notes" was left out: .*lock timeout/, 'and is reported');
$locker->quit;

$primary->backup('base');
my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($primary, 'base', has_streaming => 1);
$standby->start;
$primary->wait_for_catchup($standby);

sql($standby, 'SELECT id FROM items WHERE owner = 7');
wait_until('the standby has counted its scan', sub { sql($standby, $unused) eq 'by_id' });
is(sql($primary, $unused), 'by_owner by_id', 'the primary does not see that scan');
like(sql_error($primary, $unused), qr/WARNING: .*1 standby is connected/s, 'and warns of it');
like(sql_error($standby, $unused), qr/WARNING: .*This server is a standby/s, 'as the standby does');

my $ddl = 'CREATE INDEX ON items (batch)';
like(sql_error($standby, "SELECT idx_advice_prove('$ddl')"),
	qr/cannot prove an index on a standby/, 'a standby cannot prove');
like(sql($standby, "SELECT sql FROM idx_advice_rollout('$ddl')"),
	qr/^CREATE INDEX CONCURRENTLY/, 'but can plan a rollout');
$standby->stop;

sql($primary, 'SELECT pg_stat_reset()');
is( sql($primary, <<~'SQL'), 't', 'unused_since is when the counters were reset');
	SELECT bool_and(unused_since = stats_reset)
	FROM idx_advice_drops(), pg_stat_database WHERE datname = current_database()
	SQL

my $crash = sql($primary, 'SELECT now()');
$primary->stop('immediate');
$primary->start;
is(sql($primary, "SELECT bool_and(unused_since > '$crash') FROM idx_advice_drops()"),
	't', 'or lost in a crash');

no_crash($_) for $primary, $standby;
done_testing();
