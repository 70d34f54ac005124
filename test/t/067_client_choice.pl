# Choosing among the advice: by id, by proof and by period.

use strict;
use warnings;

use JSON::PP;
use Test::More;

use Advise;
use Client;

my $node = start_watched('choice');

sub report_json
{
	my @arguments = @_;

	return decode_json(client(qw(report --format json), @arguments)->{out});
}

# The names of the indexes that a command would build, in their order of name.
sub built_by
{
	my @arguments = @_;
	my %names = map { $_ => 1 } client(@arguments)->{out} =~ /CREATE INDEX .*?(\w+_idx)/g;

	return join ' ', sort keys %names;
}

waste_items($node);
sql($node, <<'SQL');
CREATE TABLE people AS
SELECT n AS mail, -n AS phone, repeat('.', 100) AS body FROM generate_series(1, 10000) n;
ANALYZE people;
SELECT * FROM people WHERE mail = 7 OR phone = -9;
SQL
my %id = split /[|\n]/, sql($node, 'SELECT index_columns, advice_id FROM idx_advice()');

for my $command (['report'], ['migration'], [qw(apply --dry-run)])
{
	is(built_by(@$command, '--only', $id{owner}), 'items_owner_idx', "@$command takes --only");
	is(built_by(@$command, "--skip=$id{mail},$id{phone}"), 'items_owner_idx', 'and --skip');
	fails(client(@$command, '--only', $id{mail}), 0,
		qr/warning: $id{mail}, .* needs $id{phone}, .*left out/, 'says what a choice lacks');
	fails(client(@$command, '--skip', "$id{mail},f00"), 3, qr/no advice has the id "f00"/,
		'and refuses an unknown id');
}
sql($node, 'CREATE INDEX built ON items (owner)');
is(built_by(qw(apply --dry-run --only), $id{owner}), '', 'an id is still taken once its index is built');
sql($node, 'DROP INDEX built');
is(built_by('migration', map({ ('--only', $_) } values %id), '--skip', $id{owner}),
	'people_mail_idx people_phone_idx', 'the options repeat and combine');
like(client('report', '--format', $_, '--only', $id{owner})->{out},
	qr/Left out as asked.?: 2 other.*$id{owner}/s, "$_ shows the id, and counts the rest")
  for qw(text markdown html);
is_deeply(report_json('--only', $id{owner})->{unadvised}, [], 'which is not called unadvised');

# The advice does not know that this statement gets slower once "items" has an index on batch.
sql($node, <<'SQL');
CREATE FUNCTION spite() RETURNS bigint STABLE LANGUAGE plpgsql SET pg_idxadvise.enabled = off AS $$
BEGIN
    IF count(*) = 0 FROM pg_index WHERE indisvalid AND pg_get_indexdef(indexrelid) ~ '\(batch\)' THEN RETURN 0; END IF;
    RETURN (SELECT max(length(note)) FROM generate_series(1, 20) n, LATERAL (SELECT note, n FROM items OFFSET 0) i);
END $$;
SELECT * FROM items WHERE batch = 7;
SELECT * FROM items WHERE batch = 7;
SELECT * FROM items WHERE batch = 7;
SELECT spite(), count(*) FROM items WHERE note LIKE '%abcd%';
CREATE TABLE tasks AS TABLE items;
ANALYZE tasks;
UPDATE tasks SET note = note WHERE owner = 7;
SQL
is(report_json()->{advice}[0]{heading}, 'public.items (batch)', 'by the estimates an index is the best');

my $proved = report_json('--prove');
my @advice = @{ $proved->{advice} };
is_deeply([ map { $_->{proof_verdict} } @advice ], [qw(helps helps helps unproved harms)],
	'proofs rank the advice');
is($advice[-1]{heading}, 'public.items (batch)', 'and put that index last');
is_deeply([ map { $_->{running_share} } @advice[ 2 .. 4 ] ], [ 1, undef, undef ],
	'the totals count what helps');
my %served = map { $_->{statement_id} => $_->{proof} } map { @{ $_->{statements} } } @advice[ 0 .. 2 ];
my ($before, $after) = (0, 0);
for my $proof (values %served)
{
	$before += $proof->{pages_before};
	$after += $proof->{pages_after};
}
like($proved->{summary}[0],
	qr/^Measured: 3 of 5 indexes helped, and 1 could not be proved\..* took $before pages .* before, and $after pages/,
	'the report is headed by what was measured');

my $run = client(qw(migration --proved));
is(join(' ', $run->{err} =~ /leaving out (.*) after its proof: (not proved|it does harm)/g),
	'public.tasks (owner) not proved public.items (batch) it does harm',
	'--proved says what it leaves out');
unlike($run->{out}, qr/tasks|batch_idx/, 'and the migration has none of that');
fails(capture([qw(pg_idxadvise apply --proved)], "n\n"), 3, qr/blocks writes.*\? \[y.N\] \nNothing was changed/,
	'apply asks before it proves');
succeeds(client(qw(apply --yes --proved)), 'apply --proved');
is(sql($node, q{SELECT string_agg(indexname, ' ' ORDER BY indexname) FROM pg_indexes WHERE indexname ~ '_idx$' AND schemaname = 'public'}),
	'items_owner_idx people_mail_idx people_phone_idx', 'builds what helped');
for my $format (qw(text markdown html))
{
	my $page = client(qw(report --format), $format)->{out};

	like($page, qr/2 statements that wasted rows have an index now/, "$format tells of success");
	unlike($page, qr/without.*already_indexed(?!.*have an index now)/, 'and not as a failure');
}

sql($node, 'SELECT * FROM items WHERE owner = 7;' x 5 . 'DROP INDEX items_owner_idx; SELECT * FROM items WHERE owner = 7');
like(client(qw(report --format), $_)->{out},
	qr/1 index that helped has vanished.*items_owner_idx.*it helped, and has vanished.*CREATE INDEX items_owner_idx/s,
	"$_ tells of an index that has vanished")
  for qw(text markdown html);
like(client(qw(report --format prometheus))->{out}, qr/^pg_idxadvise_vanished_indexes\S+ 1$/m, 'and so do the metrics');

# Evidence of ten days ago, and of today.
sql($node, 'SELECT idx_advice_reset(); SELECT * FROM items WHERE batch = 7');
my $old = decode_json(export_of($node));
for my $record (@{ $old->{records} })
{
	$record->{$_} -= 10 * 86_400_000_000 for grep { $record->{$_} } qw(first_seen last_seen);
	$record->{last_day} -= 10 if $record->{last_day};
}
sql($node, 'SELECT idx_advice_reset()');
import_into($node, encode_json($old));
like(client(qw(report --since 7d))->{out}, qr/recorded only before this period/, 'old evidence is named');
sql($node, 'SELECT * FROM tasks WHERE batch = 7');

my ($recent, $early) = split /\|/, sql($node, 'SELECT current_date - 5, current_date - 15');
is(built_by(qw(migration --since), $_), 'tasks_batch_idx', "--since $_") for '7d', $recent;
is(built_by(qw(migration --since), $_), 'items_batch_idx tasks_batch_idx', "--since $_")
  for '2 weeks', $early;
my $ten_days_ago = sql($node, 'SELECT current_date - 10');
like(report_json()->{period_start}, qr/^$ten_days_ago/, 'a report has its period');
like(client(qw(report --since 7d --format), $_)->{out},
	qr/evidence runs from.*New in this period.?: 1 statement, and 1 advised index.*\(batch\).{0,40}new/s,
	"and $_ marks what is new in it")
  for qw(text markdown html);
sql($node, 'SELECT idx_advice_reset(); SELECT * FROM items WHERE batch = 7');
import_into($node, encode_json($old));
like(client(qw(report --since 7d))->{out}, qr/No statement is new/, 'what ran before is not new');
fails(client(qw(report --since), $_), 2, qr/--since needs a duration/, "--since $_ is refused")
  for qw(7 soon -7d 2999-01-01 2025-13-01 1-2);

no_crash($node);
done_testing();
