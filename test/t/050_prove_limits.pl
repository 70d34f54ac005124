# A proof bounds each replay, and is not misled by writes to other tables.

use strict;
use warnings;

use Advise;
use Test::More;

my $node = start_server('prove_limits', PRELOAD);
create_items($node);

# endless() never returns on the side of the proof that the table "stall" names.
sql($node, <<~'SQL');
	CREATE TABLE stall (side text);
	CREATE FUNCTION endless() RETURNS int LANGUAGE plpgsql AS $$
	BEGIN
		IF EXISTS (SELECT FROM stall WHERE side IN ('both', (
			SELECT CASE count(*) WHEN 1 THEN 'without' ELSE 'with' END
			FROM pg_index WHERE indrelid = 'items'::regclass))) THEN
			BEGIN
				PERFORM pg_sleep(600);
			EXCEPTION WHEN query_canceled THEN
				PERFORM pg_sleep(600);
			END;
		END IF;
		RETURN 1;
	END $$;
	SELECT count(*), endless() FROM items WHERE owner = 7;
	SQL

my $prover = connect_to($node);
my $proof = <<~'SQL';
	SELECT status, pages_before IS NULL, pages_after IS NULL, regexp_replace(detail, '\d+', 'N')
	FROM idx_advice_prove('CREATE INDEX ON items (owner)', true)
	SQL

# Without a limit of the proof's own, this one ends the test.
$prover->query("SET client_min_messages = warning; SET statement_timeout = '30s'");
for my $case (
	[ 'without', 'faster|t|f|it was stopped after N ms without the index' ],
	[ 'with', 'slower|f|t|it was stopped after N ms with the index' ],
	[ 'both', 'failed|t|t|it was stopped after N ms both without and with the index' ])
{
	my ($side, $expected) = @$case;

	sql($node, "TRUNCATE stall; INSERT INTO stall VALUES ('$side')");
	is($prover->query($proof), $expected, "a replay that never ends is stopped: $side");
}
is($prover->query('SELECT 1 FROM pg_sleep(0.3)'), '1', 'no cancel is left behind');

sub wait_at_gate
{
	return wait_until('the proof waits',
		sub { sql($node, "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'advisory'") });
}

sql($node, <<~'SQL');
	SELECT idx_advice_reset();
	CREATE TABLE wanted AS SELECT generate_series(1, 10) AS id;
	CREATE FUNCTION gate(n int) RETURNS int IMMUTABLE LANGUAGE plpgsql
	AS 'BEGIN PERFORM pg_advisory_xact_lock_shared(1); RETURN n; END';
	SELECT gate(id) FROM items WHERE owner = 7;
	SQL

my $other = connect_to($node);

$other->query('SELECT pg_advisory_lock(1)');
$prover->query("SET lock_timeout = '10min'");
$prover->begin($proof);
wait_at_gate();
sql($node, 'SELECT pg_cancel_backend(' . $prover->pid . ')');
like(($prover->finish)[1], qr/due to user request/, 'a cancel in a replay ends the whole proof');

sql($node, <<~'SQL');
	SELECT idx_advice_reset();
	SELECT (SELECT count(*) FROM wanted), count(*) FROM items WHERE owner = 7;
	SQL
$prover->begin(
	"SELECT index_used, detail FROM idx_advice_prove('CREATE INDEX ON items (owner, gate(batch))')");
wait_at_gate();
sql($node, 'DELETE FROM wanted');
$other->query('SELECT pg_advisory_unlock(1)');
is(($prover->finish)[0], 't|', 'a write to another table during the build is no difference');

$_->quit for $prover, $other;
no_crash($node);
done_testing();
