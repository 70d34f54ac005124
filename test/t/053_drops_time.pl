# An index is unused only after a time of observation, and unused_since says when that began.

use strict;
use warnings;

use JSON::PP;
use Test::More;

use Advise;
use Client;

my $node = start_watched('time');
create_items($node);
sql($node, 'CREATE ROLE reader LOGIN; CREATE INDEX by_owner ON items (owner)');

my $at_once = 'SET pg_idxadvise.unused_after = 0;';
my $list = 'SELECT index_name FROM idx_advice_drops()';
my $left = qr/1 index has no scan so far, and can be called unused in 7 days/;

is(sql($node, $list), '', 'a new index is not unused');
like(sql_error($node, $list), qr/NOTICE: +$left/, 'a notice says how long is left');
like(sql_error($node, "SET pg_idxadvise.unused_after = '5h'; $list"), qr/in 5 hours/, 'by the setting');
is(sql_as($node, 'reader', "$at_once $list"), 'by_owner', 'which any role can change');
like(client('report', '--format', $_)->{out}, $left, "so does the $_ report")
  for qw(text markdown html json);

my $report = decode_json(client(qw(report --format json))->{out});
is_deeply([ $report->{drops}, map { $_->{index_name} } @{ $report->{drops_waiting} } ],
	[ [], 'public.by_owner' ], 'JSON keeps it apart from the drops');

sub since
{
	my ($index) = @_;

	return sql($node, "$at_once SELECT unused_since FROM idx_advice_drops() WHERE index_name = '$index'::regclass");
}

# The pause is longer than a tick of the clock that stamps files.
sub restarts
{
	my ($index, $event, $name) = @_;
	my $before = sql($node, 'SELECT clock_timestamp() FROM (SELECT pg_sleep(0.01)) s; DO $$BEGIN PERFORM pg_sleep(0.05); END$$');

	ref $event ? $event->() : sql($node, $event);
	return is(sql($node, "SELECT nullif('${\ since($index)}', '')::timestamptz BETWEEN '$before' AND now()"),
		't', "the time starts with $name");
}

sub goes_on
{
	my ($index, $script, $name) = @_;
	my $before = since($index) || 'not listed';

	sql($node, $script);
	return is(since($index), $before, "the time goes on after $name");
}

restarts('by_batch', 'CREATE INDEX by_batch ON items (batch)', 'the build');
goes_on('by_batch', 'UPDATE items SET batch = batch + 1; VACUUM items; CHECKPOINT', 'writes');
restarts('by_batch', 'REINDEX INDEX CONCURRENTLY by_batch', 'a rebuild');
restarts('by_batch', "SELECT pg_stat_reset_single_table_counters('by_batch'::regclass)", 'its own reset');
restarts('by_batch', 'SELECT pg_stat_reset()', "the database's reset");

my $before_restart = since('by_batch');
$node->restart;
is(since('by_batch'), $before_restart, 'the time goes on after a restart');
restarts('by_batch', sub { $node->stop('immediate'); $node->start }, 'a crash');

sql($node, <<~'SQL');
	CREATE TABLE log (day int, a int) PARTITION BY LIST (day);
	CREATE TABLE log1 PARTITION OF log FOR VALUES IN (1);
	CREATE TABLE log2 PARTITION OF log FOR VALUES IN (2);
	INSERT INTO log SELECT 1, generate_series(1, 5000);
	CREATE INDEX ON log1 (a);
	SQL
restarts('by_a', 'CREATE INDEX by_a ON log (a)', 'the last part of a partitioned index');
goes_on('by_a', 'CREATE TABLE log3 PARTITION OF log FOR VALUES IN (3)', 'a new partition');
restarts('by_a', <<~'SQL', 'a partition that holds most of it');
	CREATE TABLE log4 AS SELECT 4 AS day, generate_series(1, 20000) AS a;
	ALTER TABLE log ATTACH PARTITION log4 FOR VALUES IN (4);
	SQL

for my $whom ('ROLE reader', 'DATABASE postgres')
{
	sql($node, "ALTER $whom SET track_counts = off");
	like(join('|', $node->psql('postgres', "SET track_counts = on; $at_once $list")),
		qr/^0\|\|.*while track_counts is off/, "nothing is unused while $whom counts no scans");
	sql($node, "ALTER $whom RESET track_counts");
}

my $primary = $node;
$primary->backup('base');
$node = PostgreSQL::Test::Cluster->new('promoted');
$node->init_from_backup($primary, 'base', has_streaming => 1);
$node->start;
restarts('by_batch', sub { $node->promote }, 'a promotion');

sql($primary, "DROP EXTENSION pg_idxadvise; CREATE EXTENSION pg_idxadvise VERSION '1.0'");
sql($primary, 'CREATE INDEX items_id_again ON items (id)');
is(sql($primary, $list), 'items_id_again', "1.0's function waits too");
{
	local $ENV{PGOPTIONS} = '-c pg_idxadvise.unused_after=0';
	my $out = succeeds(client('report'), "a report on 1.0's script");

	like($out, qr/ALTER EXTENSION pg_idxadvise UPDATE.*items_id_again/s, 'names the update');
	unlike($out, qr/by_owner/, 'and calls nothing unused');
}

no_crash($_) for $primary, $node;
done_testing();
