# Measures count what is cancelled, keep to their part of the store, and leave the
# memory of harm behind when they go.

use strict;
use warnings;

use Advise;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_server('measures', PRELOAD, 'pg_idxadvise.store_size = 256kB', 'random_page_cost = 1.1');
sql($node, <<~'SQL');
	CREATE TABLE jobs AS
	SELECT g AS due, CASE WHEN g > 19000 THEN 0 ELSE 1 + g % 19 END AS queue, repeat('.', 200) AS payload
	FROM generate_series(1, 20000) g;
	CREATE INDEX ON jobs (queue);
	ANALYZE jobs;
	CREATE FUNCTION cancel_late(due int) RETURNS boolean LANGUAGE plpgsql COST 0.001 AS $$
	BEGIN
		IF due = 18000 THEN PERFORM pg_cancel_backend(pg_backend_pid()); END IF;
		RETURN true;
	END $$;
	SQL

# Only the walk of an index on "due" comes upon the row that cancels.
my $next_job = 'SELECT * FROM jobs WHERE cancel_late(due) AND queue = 0 ORDER BY due LIMIT 1';
sql($node, "$next_job; SELECT * FROM jobs WHERE due = 7; CREATE INDEX by_due ON jobs (due)");
like(sql_error($node, $next_job), qr/canceling statement/, 'a statement no longer finishes') for 1 .. 3;
is(sql($node, 'SELECT status, calls_after, index_status FROM idx_advice_outcomes() WHERE index_used'),
	'slower|3|slower', 'which counts against the index');

sql($node, 'DROP INDEX by_due');
is(sql($node, 'SELECT DISTINCT index_state FROM idx_advice_outcomes()'), 'dropped', 'it is dropped');

# So many statements push out all other measures, once those are a year old.
$node->stop;
my $file = $node->data_dir . '/' . SAVED_FILE;
my ($saved, $measures) = split /(?="measures")/, slurp_file($file);
unlink $file;
append_to_file($file, $saved . $measures =~ s/"last_seen":\K(\d+)/$1 - 365 * 86_400_000_000/ger);
$node->start;
sql($node, <<~'SQL');
	CREATE TABLE other AS SELECT 1 AS id;
	DO $$ BEGIN
		FOR n IN 1 .. 400 LOOP
			EXECUTE format('SELECT id AS c%s FROM other', n);
		END LOOP;
	END $$;
	SQL
is(sql($node, 'SELECT evictions, used_bytes < store_bytes / 3 FROM idx_advice_info'),
	'0|t', 'measures keep to their part');
is(sql($node, 'SET pg_idxadvise.max_age = 0; SELECT count(*) FROM idx_advice_outcomes()'), 0, 'where the oldest go');
is(sql($node, "SELECT verdict FROM idx_advice_why() WHERE query LIKE '%due = 7'"),
	'did_harm', 'but the harm is remembered');

no_crash($node);
done_testing();
