# Prometheus's own checker accepts the metrics, whatever the names in them.

use strict;
use warnings;

use Test::More;

use Advise;
use Client;

my $node = start_watched('metrics');

sub checked_metrics
{
	my ($name) = @_;
	my $metrics = client(qw(report --all --format prometheus))->{out};

	succeeds(capture([qw(promtool check metrics)], $metrics), "promtool accepts $name");
	return $metrics;
}

checked_metrics('an empty report');
sql($node, 'CREATE DATABASE other');
sql($node, 'CREATE EXTENSION pg_idxadvise; SELECT idx_advice_watch()', 'other');
waste_items($node, 'other');
sql($node, 'CREATE INDEX ON items (owner);' . 'SELECT * FROM items WHERE owner = 7;' x 5, 'other');
waste_items($node);
waste_awkward($node);

my $metrics = checked_metrics('advice and outcomes of two databases');
my @series = $metrics =~ /^(pg_idxadvise_.*) \S+$/mg;
is(scalar(grep { /^pg_idxadvise_index_saved_pages\{datname="postgres"/ } @series), 2, 'each index has a sample');
like($metrics, qr/^pg_idxadvise_outcome_saved_pages\{datname="other".*status="faster"\} [1-9]/m, 'and so has an outcome');
is(scalar keys %{ { map { $_ => 1 } @series } }, scalar @series, 'no series stands twice');
isnt(capture([qw(promtool check metrics)], $metrics =~ s/\\"/"/gr)->{code}, 0, 'it would refuse a bare quote');

done_testing();
