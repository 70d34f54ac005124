# A node whose scans are not known is a warning beside the unused indexes.

use strict;
use warnings;

use JSON::PP;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

use Advise;
use Client;

local $ENV{PGOPTIONS} = '-c pg_idxadvise.unused_after=0';

my $stranger = start_server('stranger');
my $primary = start_watched('primary');
for my $node ($primary, $stranger)
{
	create_items($node);
	sql($node, 'CREATE INDEX by_owner ON items (owner)');
}
sql($primary, <<~'SQL');
	CREATE UNLOGGED TABLE fleeting AS SELECT 1 AS a;
	CREATE INDEX by_a ON fleeting (a);
	CREATE ROLE reader LOGIN;
	GRANT EXECUTE ON FUNCTION idx_advice_import TO reader;
	SQL

sub standby_of
{
	my ($upstream, $name) = @_;
	my $node = PostgreSQL::Test::Cluster->new($name);

	$upstream->backup($name);
	$node->init_from_backup($upstream, $name, has_streaming => 1);
	$node->start;
	$upstream->wait_for_catchup($node, 'replay', $primary->lsn('flush'));
	return $node;
}

sub replicas
{
	my @nodes = @_;

	return map { ('--replica', 'port=' . $_->port) } @nodes;
}

sub report
{
	my @flags = @_;

	return decode_json(client(qw(report --format json), @flags)->{out});
}

sub warnings
{
	my @flags = @_;

	return join '; ', map { s/ \(\S+:\d+\)//r } @{ report(@flags)->{drops_warnings} // ['none'] };
}

sub listed
{
	my @flags = @_;

	return join ' ', map { $_->{index_name} } @{ report(@flags)->{drops} };
}

is(warnings(), '', 'a lone server needs no warning');

my $near = standby_of($primary, 'near');
my $near_unasked = 'standby "near" of this server was not asked';
like(client('report', '--format', $_)->{out}, qr/to drop.*standby "near" .* not asked.*by.owner/s,
	"$_ warns above the list")
  for qw(text markdown html);
is(warnings(), $near_unasked, 'and so does JSON');
is(warnings(replicas($near)), '', 'until the standby is asked');
is(listed(replicas($near)), 'public.by_owner public.by_a', 'which has no say on an unlogged table');
is(warnings('-p', $near->port), 'this server is a standby, and its primary was not asked', 'a standby alone');
is(warnings('-p', $near->port, replicas($primary)), '', 'and with its primary');
is(warnings(replicas($stranger)), "replica 1 is not a standby of this database; $near_unasked",
	'another server does not pass for the standby');
is(warnings(replicas($primary)), "replica 1 is a server that was already asked; $near_unasked",
	'nor does the primary');

my $far = standby_of($near, 'far');
my $far_unasked = 'standby "far" of replica 1 was not asked';
is(warnings(replicas($near)), $far_unasked, "a standby's standby");
is(warnings(qw(-U reader), replicas($near)), $far_unasked, 'for a role that cannot see replication');
is(warnings(replicas($near, $near)), "replica 2 is a server that was already asked; $far_unasked",
	'one node twice is not two');
is(warnings(replicas($far)), $near_unasked, 'the end of a chain does not pass for its middle');
is(warnings(qw(-U reader), replicas($far, $near)), '', 'all nodes');

sql($far, 'SELECT id FROM items WHERE owner = 7');
wait_until('the scan is counted',
	sub { sql($far, "SELECT pg_stat_get_numscans('by_owner'::regclass)") });
is(listed(replicas($near, $far)), 'public.by_a', 'a scan on any node keeps the index');

$far->stop('immediate');
wait_until('its sender is gone', sub { !sql($near, 'SELECT count(*) FROM pg_stat_replication') });
is(warnings(replicas($near)), 'a standby of replica 1 may be stopped: a replica has disconnected',
	'a standby that has stopped');

my $crash = sql($primary, 'SELECT now()');
$far->start;
$near->wait_for_catchup($far, 'replay', $primary->lsn('flush'));
{
	local $ENV{PGOPTIONS} = '';
	my $report = report(replicas($near, $far));
	my ($waiting) = grep { $_->{index_name} eq 'public.by_owner' } @{ $report->{drops_waiting} };

	like("@{ $report->{drops_warnings} }", qr/replica 2 \S+ is a standby that has been up only since/,
		'one that has just restarted');
	is(sql($primary, "SELECT '$waiting->{unused_since}'::timestamptz > '$crash'"),
		't', 'and its lost counters set the time');
}

$far->append_conf('postgresql.conf', "primary_slot_name = 'missing'");
$far->restart;
wait_until('it is refused', sub { slurp_file($far->logfile) =~ /slot "missing" does not exist/ });
$far->stop;
wait_until('its sender is gone', sub { !sql($near, 'SELECT count(*) FROM pg_stat_replication') });
like(warnings(replicas($near)), qr/replica 1 may be stopped: .* left without streaming/,
	'one that cannot stream');

$near->stop;
sql($primary, "SELECT pg_create_physical_replication_slot('spare', true)");
$primary->restart;
is(warnings(), 'a standby of this server may be stopped: replication slot "spare" is inactive',
	'an inactive slot');
like(sql_error($primary, 'SELECT idx_advice_drops()'), qr/WARNING: .*slot "spare"/, 'in SQL too');

sql($stranger, "DROP EXTENSION pg_idxadvise; CREATE EXTENSION pg_idxadvise VERSION '1.0'");
like(warnings(replicas($stranger)), qr/^replica 1 needs version 1\.1/, 'a node with 1.0 is named');
is(listed(replicas($stranger)), '', 'and its word is not taken');

like(sql_error($primary, "SELECT idx_advice_drop_report('$_')"),
	qr/invalid report of another node: .* is missing or of the wrong type/, "$_ is refused")
  for '[]', '1', '{"a": 1}', '{"a": {}}', '{"a": {"node": {"is_standby": 1, "upstream": null}}}';

no_crash($_) for $primary, $near, $far;
done_testing();
