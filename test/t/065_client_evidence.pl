# "export" and "import", and advice for a primary and its standbys together.

use strict;
use warnings;

use JSON::PP;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

use Advise;
use Client;

my $folder = PostgreSQL::Test::Utils::tempdir;
my $file = "$folder/evidence.json";
my $primary = start_watched('primary', 'pg_idxadvise.unused_after = 0');

create_items($primary);
sql($primary, <<'SQL');
CREATE TABLE notes AS SELECT g AS a, g AS b, g AS c FROM generate_series(1, 5000) g;
CREATE INDEX used_on_first ON notes (a);
CREATE INDEX used_on_second ON notes (b);
CREATE INDEX used_nowhere ON notes (c);
CREATE INDEX items_id_again ON items (id);
ANALYZE notes;
CREATE ROLE reader LOGIN;
SQL
$primary->backup('base');

my (@standbys, @replicas);
for my $name (qw(first second))
{
	my $standby = PostgreSQL::Test::Cluster->new($name);

	$standby->init_from_backup($primary, 'base', has_streaming => 1);
	$standby->start;
	push @standbys, $standby;
	push @replicas, '--replica', 'port=' . $standby->port;
}
sql($primary, 'SELECT * FROM items WHERE owner = 7');
sql($standbys[0], 'SELECT * FROM items WHERE owner = 8; SELECT * FROM notes WHERE a = 1');
sql($standbys[1], 'SELECT * FROM items WHERE batch = 7; SELECT * FROM notes WHERE b = 1');
for my $standby (@standbys)
{
	wait_until('the scan is counted',
		sub { sql($standby, "SELECT sum(idx_scan) FROM pg_stat_user_indexes WHERE relname = 'notes'") });
}

sub summary
{
	my @flags = @_;
	my $run = client(qw(report --format json), @flags);
	my $report = decode_json(succeeds($run, 'a report'));

	return join '; ', (sort map { "$_->{index_columns} $_->{calls}" } @{ $report->{advice} }),
	  (sort map { $_->{index_name} =~ s/public\.//r } @{ $report->{drops} }),
	  $run->{err} =~ /(another node)/;
}

my $alone = 'owner 1; items_id_again; used_nowhere; used_on_first; used_on_second; another node';
my $together = 'batch 1; owner 2; items_id_again; used_nowhere';

is(succeeds(client('export', '-o', $file, @replicas), 'export of all nodes'), '', 'to a file');
fails(client('report', @replicas, '--replica', "host=$folder"),
	3, qr/replica: .*No such file/, 'a standby that is down');
is(summary(), $alone, "neither changes the primary's evidence");
is(summary(@replicas), $together, 'with its standbys, all count, and unused means everywhere');
is(summary(@replicas), $together, 'asking again counts nothing twice');
is(summary(@replicas[ 0, 1 ]), "$together; used_on_second; another node",
	'a standby that is left out is warned of');

{
	local $ENV{PGSERVICEFILE} =
	  write_file("$folder/services", "[standby]\nuser=pg_absent\nport=" . $standbys[0]->port . "\n");
	fails(client(qw(report --replica service=standby)), 3, qr/replica: .*role "pg_absent"/,
		"a standby's service has the say over the primary's role");
}
fails(client(qw(report -U reader), @replicas), 3, qr/permission denied.*\n.*--replica/,
	'standbys need the right to import');

my @on_standby = ('-p', $standbys[1]->port);
like(client(qw(report --format markdown), @on_standby)->{out}, qr/\(batch\)/, 'a standby reports alone');
fails(client('apply', @on_standby), 3, qr/cannot build indexes on a standby/, 'but builds nothing');
fails(client(qw(report template1), @on_standby), 3, qr/On the primary, .* run: psql -d template1 /,
	'and its hints name the primary');

sql($primary, 'SELECT idx_advice_reset()');
like(client(qw(apply --dry-run), @replicas)->{out}, qr/\(batch\)/, 'apply takes standbys too');
sql($primary, 'SELECT idx_advice_reset()');
like(succeeds(client('import', $file), 'import'), qr/^Imported [1-9]\d* new/, 'counts the records');
is(advised($primary), 'items (batch); items (owner)', 'and brings back the advice of all nodes');
like(client('import', $file, $file)->{out}, qr/\A(Imported 0 .*\n){2}\z/, 'again, it adds nothing');

my $document = slurp_file($file);
sql($primary, 'SELECT idx_advice_reset(); CREATE DATABASE copy');
sql($primary, 'CREATE EXTENSION pg_idxadvise', 'copy');
succeeds(capture([qw(pg_idxadvise import -d copy)], "\xef\xbb\xbf" . $document =~ s/\n/\r\n/gr),
	'standard input, as Windows saves it, into another database');
is(advised($primary), '', 'not into this one');
like(client(qw(export copy))->{out}, qr/batch = 7/, 'which then has the evidence');
$primary->wait_for_catchup($standbys[0]);
fails(client('export', '--replica', "$replicas[1] dbname=copy"),
	0, qr/warning: replica .*"copy" is not watched/, 'a standby that records nothing is warned of');

for my $case (
	[ '', qr/standard input is empty/ ],
	[ substr($document, 0, 200), qr/could not import standard input: invalid input .* json.*\n.*export/ ],
	[ '{"advice": []}', qr/"format" is missing/ ],
	[ '{"format": 999, "records": []}', qr/format 999/ ],
	[ "{\0}\0", qr/not UTF-8/ ],
	[ "\"\xe9\"", qr/invalid byte sequence/ ])
{
	fails(capture([qw(pg_idxadvise import -)], $case->[0]), 3, $case->[1], "refused: $case->[1]");
}
fails(client('import', "$folder/none"), 3, qr/none": No such file.*\n.*with -d/, 'no such file');
fails(client('import', $file, "$folder/none"), 3, qr/No such file/, 'even as the second');
fails(client('import', $folder), 3, qr/Is a directory/, 'a folder');
fails(client(qw(import -U reader), $file), 3, qr/permission denied/, 'no right to import');
is(advised($primary), '', 'none of which imports anything');

waste_awkward($primary);
my $advice = advised($primary);
$document = client('export')->{out};
unlike($document, CONTROLS, 'awkward names are exported as text');
sql($primary, 'SELECT idx_advice_reset()');
capture([qw(pg_idxadvise import)], $document);
is(advised($primary), $advice, 'and come back the same');

no_crash($_) for $primary, @standbys;
done_testing();
