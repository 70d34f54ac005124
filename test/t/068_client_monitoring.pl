# "report" for monitoring: metrics, an exit code, all databases, and the share of their reads.

use strict;
use warnings;

use JSON::PP;
use Test::More;

use Advise;
use Client;

my $node = start_watched('monitoring');

succeeds(client(qw(report --fail-on-advice)), 'no advice is no failure');
waste_unready($node);
succeeds(client(qw(report --fail-on-advice)), 'nor is advice that is not ready');

# One scan that wastes rows, and three that do not.  A connection reports its counts as it ends.
create_items($node);
sql($node, 'SELECT idx_advice_reset()');
sql($node, 'SELECT * FROM items WHERE owner = 7;' x 100 . 'SELECT sum(length(note)) FROM items;' x 300);
wait_until('the counts are in',
	sub { sql($node, "SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'client backend'") == 1 });
my $report = decode_json(client(qw(report --format json))->{out});
cmp_ok(abs($report->{database_share} - 0.22), '<', 0.03, 'the share is that of the same period');
like(client('report')->{out}, qr/[12]\d% of the database's page\sreads/, 'and the text gives it');

my $run = client(qw(report --fail-on-advice));
is($run->{code}, 1, 'advice is exit code 1');
like($run->{out}, qr/items_owner_idx/, 'after the report');
my $id = $report->{advice}[0]{advice_id};
succeeds(client(qw(report --fail-on-advice --skip), $id), 'unless it is skipped');

sql($node, <<'SQL');
SELECT pg_stat_reset();
CREATE DATABASE "host=x ""y";
CREATE DATABASE bare;
CREATE ROLE monitor LOGIN IN ROLE pg_read_all_stats;
SQL
is(decode_json(client(qw(report --format json))->{out})->{database_share},
	undef, 'no share is made up after a reset of the counts');
succeeds(capture([ qw(psql -X -c), 'CREATE EXTENSION pg_idxadvise', q{dbname='host=x "y'} ]), 'a second database');

{
	delete local $ENV{PGDATABASE};
	$run = client(qw(report --all --format json --fail-on-advice -U monitor));
}
fails($run, 1, qr/Passing over database "bare"/, '--all passes over one without the extension');
is_deeply([ map { "$_->{database}: " . @{ $_->{advice} } } @{ decode_json($run->{out}) } ],
	[ 'host=x "y: 0', 'postgres: 1' ], 'and has the others');
like(client(qw(report --all --format), $_)->{out}, qr/host=x.*postgres.*items_owner_idx/s, "also as $_")
  for qw(text markdown html);

my $metrics = client(qw(report --all --format prometheus))->{out};
like($metrics, qr/^\Q$_\E$/m, "a metric: $_")
  for qq{pg_idxadvise_advised_indexes{datname="host=x \\"y"} 0\npg_idxadvise_advised_indexes{datname="postgres"} 1},
  qq{pg_idxadvise_recorded_pages{datname="postgres"} $report->{recorded_pages}},
  qq{pg_idxadvise_index_size_bytes{datname="postgres",id="$id",index="public.items (owner)"} $report->{advice}[0]{est_bytes}};

sql($node, 'REVOKE CONNECT ON DATABASE "host=x ""y" FROM PUBLIC; DROP EXTENSION pg_idxadvise');
fails(client(qw(report --all -U monitor)), 3, qr/may not connect(?s:.*)no database of this server has/,
	'with no database left, --all fails');
fails(client(qw(report --all --only), $id), 2, qr/--all does not go with/, 'an id is of one database');

no_crash($node);
done_testing();
