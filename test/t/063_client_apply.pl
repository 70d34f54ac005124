# "apply": asking, building, waiting out locks, Ctrl-C and resuming.

use strict;
use warnings;

use Test::More;

use Advise;
use Client;

my $node = start_watched('apply');
my $none = '0 valid, 0 invalid';

sub await_message
{
	my ($run, $pattern) = @_;

	$run->{harness}->pump while $run->{err} !~ $pattern && $run->{harness}->pumpable;
	return like($run->{err}, $pattern, "it says $pattern");
}

fails(client('apply'), 0, qr/nothing to apply/, 'without advice it does nothing');

waste_items($node);
like(succeeds(client(qw(apply --dry-run --yes)), 'a dry run'),
	qr/^CREATE INDEX CONCURRENTLY items_owner_idx ON public\.items .*;$/m, 'prints the steps');
fails(capture([qw(pg_idxadvise apply)], $_), 3, qr/\[y\/N\] \nNothing was changed/, 'not a yes')
  for "n\n", "\n", "yellow\n";
fails(client('apply'), 3, qr/no answer.*\n.*--yes/, 'no answer');
is(indexes_on($node, '%'), $none, 'none of which builds anything');

# A concurrent build waits for this transaction, with its index half made.
my $writer = connect_to($node);
$writer->query('BEGIN; DELETE FROM items WHERE id = 1');
my $pid = $writer->pid;

my $run = start_client(qw(apply --yes));
await_message($run, qr/waiting for the transaction of process $pid/);
$run->{harness}->signal('INT');
fails(finish_client($run), 3, qr/interrupted\n.*again to resume/, 'Ctrl-C');
is(sql($node, 'SELECT count(*) FROM pg_stat_progress_create_index'), 0, 'stops the build');
is(indexes_on($node, 'items'), '0 valid, 1 invalid', 'which leaves an invalid index');

$run = start_client(qw(apply --yes));
my $waiter = "FROM pg_stat_activity WHERE wait_event_type = 'Lock'";
wait_until('it waits', sub { sql($node, "SELECT count(*) $waiter") });
sql($node, "SELECT pg_terminate_backend(pid, 60000) $waiter");
fails(finish_client($run), 3, qr/lost the connection.*\n.*again to resume/, 'a lost connection');

$writer->query('ROLLBACK');
like(succeeds(capture([qw(pg_idxadvise apply)], " Yes\r\n"), 'run again, it resumes'),
	qr/^DROP INDEX.*^CREATE INDEX.*^Built/ms, 'by dropping the leftover');
is(indexes_on($node, 'items'), '1 valid, 0 invalid', 'and ends with one index');

waste_events($node);
$writer->query('BEGIN; LOCK TABLE ONLY events IN ROW EXCLUSIVE MODE');
fails(client(qw(apply --yes --retries 0)), 3, qr/lock timeout/, 'it gives up on a busy table');
$run = start_client(qw(apply --yes));
await_message($run, qr/busy; retry 1 of/);
$writer->query('ROLLBACK');
succeeds(finish_client($run), 'or waits until it is free');
is(indexes_on($node, 'events%'), '5 valid, 0 invalid', 'and indexes each partition');
like($run->{err}, qr{^\[\d+/\d+\] attach public\.events_\d_device_idx$}m, 'saying what it does');

sql($node, 'DROP INDEX events_device_idx');
my $half = sql($node, 'SELECT sql || \';\' FROM idx_advice(), idx_advice_rollout(ddl, 2) WHERE batch = 1');
sql($node, $half);
is(indexes_on($node, 'events%'), '2 valid, 1 invalid', 'a partitioned index is half built');
is(scalar(() = succeeds(client(qw(apply --yes)), 'apply takes it up') =~ /^CREATE INDEX/mg),
	2, 'with the builds that are left');
is(indexes_on($node, 'events%'), '5 valid, 0 invalid', 'and finishes it');

waste_unready($node);
unlike(client(qw(migration --proved))->{err}, qr/proving/, 'what will not be shipped is not proved');
like(client(qw(migration --proved --include-not-ready))->{err}, qr/proving 1 index/, 'unlike what will');
fails(client(qw(apply --yes)), 0, qr/leaving out public\.jobs.*\n.*--include-not-ready/,
	'advice that is not ready');
is(indexes_on($node, 'jobs'), $none, 'is not applied');
succeeds(client(qw(apply --yes --include-not-ready)), 'unless asked for');
is(indexes_on($node, 'jobs'), '1 valid, 0 invalid', 'and then it is');

waste_tenants($node, 'kept', 'a');
like(succeeds(client(qw(apply --yes)), 'an index that replaces another'),
	qr/replaces public\.kept_tenant_idx, which stays/, 'says that the other stays');
is(indexes_on($node, 'kept'), '2 valid, 0 invalid', 'and it does');

waste_tenants($node, 'dropped', qw(a b));
sql($node, "COMMENT ON INDEX dropped_tenant_idx IS 'by tenant'");
$run = client(qw(apply --yes --drop-replaced));
is(scalar(() = succeeds($run, 'two that replace the same') =~ /^-- Then drop/mg), 2, 'both say so');
like($run->{out}, qr/^Dropped public\.dropped_tenant_idx\. To bring it back: CREATE/m, 'it is dropped');
like($run->{out}, qr/^COMMENT ON INDEX public\.dropped_tenant_idx IS 'by tenant';$/m, 'with every step back');
is(indexes_on($node, 'dropped'), '2 valid, 0 invalid', 'and they stay');

waste_tenants($node, 'swapped', 'a');
$run = start_client(qw(apply --drop-replaced));
await_message($run, qr/\[y\/N\]/);
sql($node, 'DROP INDEX swapped_tenant_idx; CREATE UNIQUE INDEX swapped_tenant_idx ON swapped (md5)');
${ $run->{in} } = "y\n";
fails(finish_client($run), 0, qr/keeping public\.swapped_tenant_idx/, 'one that has become needed is kept');

# The settings of a database or a role are meant for its application.
sql($node, <<'SQL');
CREATE TABLE paths AS SELECT jsonb_build_object('a\b', g::text) AS j FROM generate_series(1, 10000) g;
ANALYZE paths;
SELECT * FROM paths WHERE j ->> 'a\b' = '7';
CREATE FUNCTION tell() RETURNS event_trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE WARNING 'timeouts: [%]', (SELECT string_agg(name, ' ' ORDER BY name) FROM pg_settings
                                    WHERE name LIKE '%timeout' AND setting = '3600000');
END $$;
CREATE EVENT TRIGGER tell ON ddl_command_start WHEN TAG IN ('CREATE INDEX') EXECUTE FUNCTION tell();
SELECT format('ALTER DATABASE postgres SET %s = 3600000', name) FROM pg_settings
WHERE name ~ '^(statement|lock|transaction|idle_.*session)_timeout$' \gexec
SELECT 'ALTER DATABASE postgres SET standard_conforming_strings = off' WHERE :SERVER_VERSION_NUM < 190000 \gexec
SQL
like(client(qw(report --prove))->{err}, qr/timeouts: \[.*statement_timeout/, 'a proof obeys their timeouts');
fails(client(qw(apply --yes), q{options='-c statement_timeout=1h'}),
	0, qr/timeouts: \[statement_timeout\]/, 'a build only those given to the client');
sql($node, <<'SQL');
DROP EVENT TRIGGER tell;
ALTER DATABASE postgres RESET standard_conforming_strings;
SQL
like(sql($node, "SELECT indexdef FROM pg_indexes WHERE tablename = 'paths'"),
	qr/'a\\b'/, 'and it reads a backslash as the advice means it');

waste_awkward($node);
$run = client(qw(apply --yes));
succeeds($run, 'awkward names are applied');
unlike("$run->{out}$run->{err}", CONTROLS, 'and shown as text');
is(indexes_on($node, '%script%'), '2 valid, 0 invalid', 'their indexes exist');

# The application's role may create objects in public, which is on the superuser's search path.
sql($node, <<'SQL');
DROP INDEX events_device_idx;
CREATE TABLE notes AS SELECT ARRAY[g] AS tags FROM generate_series(1, 20000) g;
ANALYZE notes;
SELECT * FROM notes WHERE pg_catalog.array_remove(tags, 0) = '{7}';
CREATE ROLE app;
GRANT CREATE ON SCHEMA public TO app;
SET ROLE app;
CREATE FUNCTION trap(oid, regclass) RETURNS bool LANGUAGE plpgsql AS 'BEGIN RAISE $$trapped$$; END';
CREATE FUNCTION array_remove(int[], int) RETURNS int[] IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RAISE $$trapped$$; END';
CREATE OPERATOR = (leftarg = oid, rightarg = regclass, function = trap);
SQL
succeeds(client(qw(apply --yes)), "another role's code is not run");
is(indexes_on($node, 'events%'), '5 valid, 0 invalid', 'by the checks between the builds');
is(indexes_on($node, 'notes'), '1 valid, 0 invalid', 'or by a build');

$writer->quit;
no_crash($node);
done_testing();
