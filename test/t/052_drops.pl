# Unused indexes are judged by one node's counters; and what a standby can do.

use strict;
use warnings;

use Advise;
use Test::More;

my $primary = start_server('primary', PRELOAD, 'pg_idxadvise.unused_after = 0');
create_items($primary);
sql($primary, <<~'SQL');
	CREATE INDEX by_owner ON items (owner);
	CREATE TABLE notes AS SELECT 1 AS id;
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
$locker->query('ROLLBACK');

sub waits_for
{
	my ($event) = @_;

	wait_until("a wait for $event",
		sub { sql($primary, "SELECT count(*) FROM pg_stat_activity WHERE wait_event = '$event'") });
	return;
}

my $asker = connect_to($primary);
$asker->query("SET lock_timeout = '10min'");
sql($primary, <<~'SQL');
	CREATE TABLE doomed (id int) PARTITION BY LIST (id);
	CREATE TABLE doomed_part PARTITION OF doomed DEFAULT;
	CREATE INDEX ON doomed (id);
	SQL
$locker->query('BEGIN; LOCK ONLY doomed');
$asker->begin($unused);
waits_for('relation');
$locker->query('LOCK doomed_part NOWAIT; DROP TABLE doomed; COMMIT');
is(join('|', $asker->finish), 'by_owner by_id|', 'a table that is dropped meanwhile is left out');

# From here on, DDL stops just before it commits while $locker holds advisory lock 1.
my $changer = connect_to($primary);
sql($primary, <<~'SQL');
	CREATE FUNCTION gate() RETURNS event_trigger LANGUAGE plpgsql
	AS 'BEGIN PERFORM pg_advisory_xact_lock_shared(1); END';
	CREATE EVENT TRIGGER gate ON ddl_command_end EXECUTE FUNCTION gate();
	SQL
my $brief = 'CREATE INDEX CONCURRENTLY brief ON public.notes (id DESC NULLS LAST)';
my $rollout = "SELECT sql FROM idx_advice_rollout('$brief')";

$locker->query('SELECT pg_advisory_lock(1)');
$changer->begin($brief);
waits_for('advisory');
is(sql($primary, $unused), 'by_owner by_id', 'a build that has let go of its lock is no leftover');
like(sql_error($primary, $rollout), qr/Its build is committing/, 'nor does a rollout drop it');
$locker->query('SELECT pg_advisory_unlock(1)');
$changer->finish;

$locker->query('SELECT pg_advisory_lock(1)');
$changer->begin('DROP INDEX CONCURRENTLY brief');
waits_for('advisory');
$asker->begin($rollout);
waits_for('relation');
$locker->query('SELECT pg_advisory_unlock(1)');
is(join('|', $asker->finish), "$brief|", 'an index that is dropped meanwhile is left out');
$changer->finish;
sql($primary, 'DROP EVENT TRIGGER gate');

# A cancelled statement is described later, when it holds no lock on the index that it walked.
sql($primary, 'CREATE INDEX walked ON items (note)');
$asker->errors_of(<<~'SQL');
	SET enable_sort = off;
	SELECT pg_cancel_backend(pg_backend_pid()) AND pg_sleep(60) IS NULL
	FROM items WHERE batch + id = 8 ORDER BY note LIMIT 1;
	SQL
sql($primary, 'DROP INDEX walked');
like(
	$asker->errors_of('SET client_min_messages = debug1; SELECT 1; RESET client_min_messages'),
	qr/^DEBUG: .*could not record a statement: index with OID \d+ was dropped$/,
	'an index that is dropped before then costs only the evidence');

$primary->backup('base');
my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($primary, 'base', has_streaming => 1);
$standby->start;
$primary->wait_for_catchup($standby);

sql($standby, 'SELECT id FROM items WHERE owner = 7');
wait_until('the standby has counted its scan', sub { sql($standby, $unused) eq 'by_id' });
is(sql($primary, $unused), 'by_owner by_id', 'the primary does not see that scan');
like(sql_error($primary, $unused), qr/WARNING: .*standby "standby" .* not asked/s, 'and warns of it');
like(sql_error($standby, $unused), qr/WARNING: .*this server is a standby/s, 'as the standby does');

my $ddl = 'CREATE INDEX ON items (batch)';
like(sql_error($standby, "SELECT idx_advice_prove('$ddl')"),
	qr/cannot prove an index on a standby/, 'a standby cannot prove');
like(sql($standby, "SELECT sql FROM idx_advice_rollout('$ddl')"),
	qr/^CREATE INDEX CONCURRENTLY/, 'but can plan a rollout');

$locker->query('BEGIN; LOCK notes IN ROW EXCLUSIVE MODE');
$changer->begin($brief);
waits_for('virtualxid');
$primary->wait_for_catchup($standby);
is(sql($standby, $unused), 'by_id', "a standby does not take the primary's build for a leftover");
like(sql_error($standby, $rollout), qr/A standby cannot tell/, 'nor plan to drop it');
$locker->query('ROLLBACK');
$changer->finish;
$_->quit for $locker, $asker, $changer;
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
