# Remedies in reports, in proofs and in "apply".

use strict;
use warnings;

use JSON::PP;
use PostgreSQL::Test::Utils;
use Test::More;

use Advise;
use Client;

my $node = start_watched('remedies', "autovacuum = off\nshared_preload_libraries = pg_stat_statements");
my $folder = PostgreSQL::Test::Utils::tempdir;

# By their tables' names.
sub remedies
{
	my @arguments = @_;
	my $report = decode_json(client(qw(report --format json), @arguments)->{out});

	return map { $_->{table_name} =~ s/public\.//r => $_ } @{ $report->{remedies} };
}

# One table for each of: ANALYZE, VACUUM, VACUUM FULL, a rewrite, and a rewrite with an index.
sql($node, <<'SQL');
CREATE EXTENSION pg_stat_statements;
CREATE TABLE stale AS SELECT n % 10 AS batch, n % 2000 AS owner, md5(n::text) FROM generate_series(1, 20000) n;
CREATE INDEX ON stale (batch);
CREATE INDEX ON stale (owner);
CREATE TABLE visited WITH (fillfactor = 90) AS
SELECT n % 20 AS account, n AS cents, false AS seen, md5(n::text) FROM generate_series(1, 40000) n;
CREATE INDEX ON visited (account) INCLUDE (cents);
CREATE TABLE purged AS SELECT n, repeat('.', 200) AS body FROM generate_series(1, 40000) n;
DELETE FROM purged WHERE n % 100 <> 0;
CREATE TABLE feed AS SELECT n AS id, n / 20 AS at, md5(n::text) FROM generate_series(1, 30000) n;
ALTER TABLE feed ALTER id SET NOT NULL, ALTER at SET NOT NULL;
CREATE INDEX ON feed (at, id);
CREATE TABLE sales AS
SELECT timestamptz '2020-01-01' + n * interval '1 hour' AS sold, md5(n::text) FROM generate_series(1, 30000) n;
SQL
sql($node, 'VACUUM (FREEZE, ANALYZE)');
sql($node, <<'SQL');
INSERT INTO stale SELECT 11, n % 2000, md5(n::text) FROM generate_series(1, 30000) n;
UPDATE visited SET seen = true WHERE cents % 41 = 0;
SQL
my $changed = "SELECT n_mod_since_analyze FROM pg_stat_user_tables WHERE relname = 'stale'";
wait_until('the writes are counted', sub { sql($node, $changed) >= 30000 });
sql($node, <<'SQL');
SELECT idx_advice_reset();
SELECT * FROM stale WHERE batch = 11 AND owner = 77;
SELECT sum(cents) FROM visited WHERE account = 7;
SELECT max(body), sum(n) FROM purged;
SELECT * FROM feed WHERE at > 1200 OR (at = 1200 AND id > 24009) ORDER BY at, id LIMIT 20;
SELECT * FROM sales WHERE date_trunc('day', sold) = '2021-03-01';
SQL

my %remedy = remedies();
is(join(' ', sort keys %remedy), 'feed purged sales stale visited', 'JSON has the remedies');
for my $format (qw(text markdown html))
{
	my $page = client(qw(report --format), $format)->{out};

	like($page, $_, "$format shows $_")
	  for qr/5 remedies/, qr/$remedy{stale}{advice_id}/, qr/ANALYZE public\.stale;/,
	  qr/Change.*at = 1200.*To.*\(at, id\)/s, qr/blocks the table/;
}

my %proved = remedies('--prove');
is(join(' ', map { "$_ $proved{$_}{proof_verdict}" } sort keys %proved),
	'feed helps purged unproved sales helps stale helps visited unproved', 'proofs have their verdicts');
cmp_ok($proved{$_}{pages_after} * 5, '<', $proved{$_}{pages_before}, "$_ was measured")
  for qw(feed sales stale);
like($proved{$_}{proof_summary}, qr/the rows agree/, "the rewrite for $_ has its rows compared")
  for qw(feed sales);
like(client(qw(report --prove --format), $_)->{out}, qr/not proved.?: its commands cannot be rolled\s+back/,
	"$_ says what is not proved")
  for qw(text markdown html);
is(indexes_on($node, 'sales'), '0 valid, 0 invalid', 'proofs leave no index');
cmp_ok(sql($node, $changed), '>=', 30000, 'and autovacuum still knows the statistics to be stale');

succeeds(client(qw(capture -o), "$folder/snapshot"), 'a snapshot');
like(client(qw(report --snapshot), "$folder/snapshot")->{out}, qr/^R\d\. \w+ on public\.feed/m,
	'has remedies too');

fails(client('migration'), 0, qr/Leaving out 5 remedies/, 'a migration mentions them');
my $upkeep = "SELECT sum(analyze_count), sum(vacuum_count), pg_relation_filenode('purged') FROM pg_stat_user_tables";
my ($analyzed, $vacuumed, $file) = split /\|/, sql($node, $upkeep);
fails(client(qw(apply --yes --only), $remedy{stale}{advice_id}), 0, qr/add --remedies/, 'so does apply');
like(client(qw(apply --remedies --proved --dry-run))->{out} =~ s/^(--.*)?\n//mgr, qr/\AANALYZE public\.stale;\n\z/,
	'--proved keeps those that helped');
fails(capture([qw(pg_idxadvise apply --remedies)], "n\n"), 3, qr/Run 2 remedies.*\?/, 'apply asks');
is(sql($node, $upkeep), "$analyzed|$vacuumed|$file", 'and has run none so far');

my $run = client(qw(apply --yes --remedies));
fails($run, 0, qr/leaving out the remedy \w+ on public\.$_/, "--remedies leaves out: $_")
  for 'purged: it blocks', 'sales: it takes a change';
is(sql($node, $upkeep), join('|', $analyzed + 1, $vacuumed + 1, $file), 'and runs the others');

# A generic plan that walks the table, and a catalog that hides a null from a rewrite.
sql($node, <<'SQL');
CREATE TABLE rare AS SELECT n AS id, greatest(n - 19950, 0) AS kind, md5(n::text) FROM generate_series(1, 20000) n;
CREATE INDEX ON rare (id);
CREATE INDEX ON rare (kind);
CREATE TABLE paid AS SELECT nullif(n, 30000) AS id, md5(n::text) FROM generate_series(1, 30000) n WHERE n % 7 <> 0;
CREATE INDEX ON paid (id);
UPDATE pg_attribute SET attnotnull = true WHERE attname = 'id' AND attrelid IN ('paid'::regclass, 'rare'::regclass);
VACUUM ANALYZE rare, paid;
SELECT idx_advice_reset();
SELECT id FROM rare WHERE id < 20 AND id NOT IN (SELECT id FROM paid);
SET plan_cache_mode = force_generic_plan;
PREPARE first (int) AS SELECT * FROM rare WHERE kind = $1 ORDER BY id LIMIT 1;
EXECUTE first(45);
SQL
my %kind = map { $_->{kind} => $_ } @{ decode_json(client(qw(report --prove --format json))->{out})->{remedies} };
is($kind{plan_cache_mode}{proof_verdict}, 'helps', 'a setting is proved');
is("$kind{not_in}{proof_verdict}: $kind{not_in}{slows}[0]{proof}{detail}",
	'harms: the remedy changes its result: the number of rows returned goes from 0 to 2',
	'and a rewrite that returns other rows is caught');

no_crash($node);
done_testing();
