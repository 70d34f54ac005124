# A month in small: advice, a dismissal, "apply --verify" under traffic, a restart, and
# a second run.  Then what an interrupted run leaves, and what is never dropped.

use strict;
use warnings;

use Advise;
use Client;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_watched('month', "shared_preload_libraries = 'pg_stat_statements'", 'fsync = off');
my $folder = PostgreSQL::Test::Utils::tempdir;

create_items($node);
sql($node, <<~'SQL');
	CREATE EXTENSION pg_stat_statements;
	CREATE TABLE counters (id int PRIMARY KEY, hits int, note text) WITH (fillfactor = 40);
	INSERT INTO counters SELECT g, g * 7 % 6007, md5(g::text) FROM generate_series(1, 6000) g;
	ANALYZE counters;
	SQL

my %script = (
	owner => 'SELECT * FROM items WHERE owner = :n',
	batch => 'SELECT * FROM items WHERE batch = :n',
	find => 'SELECT * FROM counters WHERE hits = :n',
	count => 'UPDATE counters SET hits = hits + 1 WHERE id BETWEEN :n AND :n + 30');
write_file("$folder/$_", "\\set n random(1, 1900)\n$script{$_};\n") for keys %script;

sub traffic
{
	my ($times, @names) = @_;

	for my $name (@names)
	{
		my ($succeeded, $output) = run_pgbench($node, qw(-n -M prepared -t), $times, '-f', "$folder/$name");
		die $output unless $succeeded;
	}
	return;
}

sub indexes
{
	return sql($node, <<~'SQL');
		SELECT string_agg(indexrelid::regclass || CASE WHEN obj_description(indexrelid) IS NULL THEN '' ELSE ' marked' END,
		                  ', ' ORDER BY indexrelid::regclass::text)
		FROM pg_index JOIN pg_class c ON c.oid = indrelid
		WHERE relnamespace = 'public'::regnamespace AND NOT indisprimary
		SQL
}

# Starts a run, and returns once it has built its indexes and watches.
sub start_verifying
{
	my ($duration) = @_;
	my $run = start_client(qw(apply --yes --verify), $duration);

	$run->{harness}->pump until $run->{err} =~ /Watching traffic/;
	return $run;
}

sub interrupt
{
	my ($run) = @_;

	$run->{harness}->signal('INT');
	finish_client($run);
	wait_until('its lock is free', sub { !sql($node, "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'") });
	return $run;
}

# In the first week the counters are read often and seldom written.
traffic(40, qw(owner batch find));
traffic(2, 'count');
is(advised($node), 'counters (hits); items (batch); items (owner)', 'three indexes are advised');
sql($node, "SELECT idx_advice_dismiss('CREATE INDEX ON items (batch)', 'batches are going away')");

fails(client(qw(apply --yes --verify soon)), 2, qr/needs a duration/, 'a duration is checked before any build');

# Then that turns round.
my $run = start_verifying('1h');
fails(client(qw(apply --yes --verify 0)), 3, qr/another "apply --verify"/, 'two runs do not overlap');
sql($node, 'SELECT pg_stat_statements_reset()');
traffic(400, qw(owner count));
traffic(3, 'find');
fails(interrupt($run), 3, qr/interrupted/, 'a run can be interrupted');
is(indexes(), 'counters_hits_idx marked, items_owner_idx marked', 'and leaves its indexes to the next');

is(sql($node, <<~'SQL'), "faster|t\nfaster|t\nslower|t", 'pages per call agree with pg_stat_statements');
	SELECT status, abs(pages_after * calls / (shared_blks_hit + shared_blks_read) - 1) < 0.1
	FROM idx_advice_outcomes() o
	JOIN pg_stat_statements s ON split_part(o.query, '?', 1) = split_part(lower(s.query), '$', 1)
	WHERE calls_after > 0 ORDER BY 1
	SQL

traffic(3, 'batch');
my $out = succeeds(client(qw(apply --yes --verify 0)), 'the next run judges them');
like($out, qr/^Kept public.items_owner_idx: in \d+ calls it saved [\d,]+ pages/m, 'one has helped');
like($out, qr/^Took back public.counters_hits_idx: in \d+ calls it cost [\d,]+ pages/m, 'and one has hurt');
is(indexes(), 'items_owner_idx', 'only the first stays');

my $OUTCOMES = 'SELECT index_name, index_state, status, calls_before, calls_after, round(pages_after)'
  . ' FROM idx_advice_outcomes()';
my $outcomes = sql($node, $OUTCOMES);
$node->restart;
is(sql($node, $OUTCOMES), $outcomes, 'the outcomes survive a restart');

# So many reads would pay for the writes, on paper.
traffic(400, 'find');
$run = client(qw(apply --yes --verify 1h));
like("$run->{code} [$run->{out}] $run->{err}", qr/\A0 \[\] .*There is nothing to apply\.\n\z/s, 'a second apply builds nothing');
is(sql($node, "SELECT string_agg(verdict, ' ' ORDER BY verdict) FROM idx_advice_why()"),
	'already_indexed did_harm dismissed', 'and each statement has its reason');

# Someone builds the same index, with a comment that was copied from another table.
sql($node, <<~'SQL');
	CREATE INDEX theirs ON counters (hits);
	COMMENT ON INDEX theirs IS 'pg_idxadvise apply --verify has yet to judge this index: table 1, built 1.000';
	SQL
traffic(100, 'count');
is(sql($node, "SELECT DISTINCT index_status FROM idx_advice_outcomes() WHERE index_name = 'theirs'"),
	'slower', 'an index of someone else does harm');
succeeds(client(qw(apply --yes --verify 0)), 'a run passes it over');
is(indexes(), 'items_owner_idx, theirs marked', 'and it stays');

# A run that nobody interrupts, on a partitioned table that gets no traffic meanwhile.
waste_events($node);
like(succeeds(client(qw(apply --yes --verify 200ms)), 'a whole run'),
	qr/^Kept public.events_device_idx until the next run: none of its statements/m, 'decides nothing without traffic');
sql($node, 'SELECT * FROM events WHERE device = 7;' x 3);
like(succeeds(client(qw(apply --yes --verify 200ms)), 'a later run'),
	qr/^Kept public.events_device_idx: in 3 calls it saved/m, 'decides');
unlike(indexes(), qr/events\w+ marked/, 'and takes the comments off all its parts');

# An index on partitions, whose harm only a standby sees.
sql($node, <<~'SQL');
	CREATE TABLE jobs (due int, queue int, payload text) PARTITION BY RANGE (due);
	CREATE TABLE jobs_all PARTITION OF jobs DEFAULT;
	INSERT INTO jobs
	SELECT g, CASE WHEN g > 19000 THEN 0 ELSE 1 + g % 19 END, repeat('.', 200) FROM generate_series(1, 20000) g;
	CREATE INDEX jobs_by_queue ON jobs (queue);
	ANALYZE jobs;
	SELECT * FROM jobs WHERE due = 7;
	SQL
$node->backup('base');
my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($node, 'base', has_streaming => 1);
$standby->start;

my $next_job = 'SET random_page_cost = 1.1; SELECT * FROM jobs WHERE queue = 0 ORDER BY due LIMIT 1;';
sql($standby, $next_job);
succeeds(client(qw(apply --yes --verify 0)), 'the primary alone gets an index for its jobs');
sql($node, 'CREATE TABLE jobs_later PARTITION OF jobs FOR VALUES FROM (30000) TO (40000)');
$node->wait_for_catchup($standby);
sql($standby, $next_job x 5);
sql($node, 'SELECT * FROM jobs WHERE due = 7');
like(succeeds(client(qw(apply --yes --verify 0 --replica), $standby->connstr('postgres')), 'a run with the standby'),
	qr/^Took back public.jobs_due_idx/m, 'takes it back, though it has gained a partition');
is(sql($node, "SELECT reason FROM idx_advice_dismissals() WHERE table_name = 'jobs'"),
	'apply --verify took it back', 'and dismisses it, since the primary saw no harm');

# Of two indexes that share the blame, one run drops one.
sql($node, <<~'SQL');
	CREATE TABLE log AS SELECT g AS a, g AS b FROM generate_series(1, 20000) g;
	ANALYZE log;
	SQL
my $reads = 'SELECT * FROM log WHERE a = 7; SELECT * FROM log WHERE b = 7;';
my $write = 'INSERT INTO log SELECT g, g FROM generate_series(100, 1100) g;';
sql($node, $write x 2 . 'ANALYZE log;' . $reads x 20);
client(qw(apply --yes --verify 0));
sql($node, $reads . $write x 20);
like(client(qw(apply --yes --verify 0 --max-indexes 0))->{out},
	qr/\A(?=.*^Took back public.log_)(?=.*^Kept public.log_\w+ until the next run)/ms, 'the worst of a table goes');
like(client(qw(apply --yes --verify 0 --max-indexes 0))->{out},
	qr/^Kept public.log_\w+ until the next run/m, 'and the other waits to be measured without it');

# A drop that is interrupted leaves an invalid index.
sql($node, 'SELECT * FROM items WHERE note = md5(\'7\')');
succeeds(client(qw(apply --yes --verify 0)), 'one more index is built');
my $reader = connect_to($node);
$reader->query('BEGIN; SELECT FROM items LIMIT 0');
sql_error($node, "SET lock_timeout = '1ms'; DROP INDEX CONCURRENTLY items_note_idx");
$reader->quit;
like(client(qw(apply --yes --verify 0 --max-indexes 0))->{out},
	qr/^Finished dropping public.items_note_idx/m, 'the next run finishes a drop');

no_crash($node);
done_testing();
