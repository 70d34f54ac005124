# "report" in each format.

use strict;
use warnings;

use JSON::PP;
use Test::More;

use Advise;
use Client;

my $node = start_watched('report', 'pg_idxadvise.unused_after = 0');

sub report
{
	my ($format, @arguments) = @_;

	return succeeds(client('report', '--format', $format, @arguments), "$format @arguments");
}

like(report($_), qr/No index/, 'says that there is no advice') for qw(text markdown html);
is_deeply([ @{ decode_json(report('json')) }{qw(advice drops unadvised)} ],
	[ [], [], [] ], 'and has empty lists');

waste_items($node);
waste_unready($node);
sql($node, <<'SQL');
SELECT * FROM items WHERE owner = 8;
SELECT * FROM items WHERE random() < 0;
CREATE INDEX items_id_again ON items (id);
SQL

my $text = client('report');
my ($advice_text, $drops_text) = split /\nIndexes to drop:\n/, $text->{out};
my @texts = map { s/statements touched [^.]+//r } $advice_text, sql($node, 'SELECT * FROM idx_advice_report()') . "\n";
is($texts[0], $texts[1], "text is the server's, but for the share of reads, which moves on");
like($drops_text, qr/items_id_again.*duplicate.*\n +DROP INDEX .*\n +-- To bring it back: CREATE/,
	'and then the drops');
is($text->{err}, '', 'with no message');
like(report('text', '--max-indexes', 1), qr/^1 index advised/, 'the number of indexes is limited');
like(report('text', '--max-size', '1kB'), qr/^No index advised/, 'and so is their size');

my $json = decode_json(report('json'));
my %advice = map { $_->{table_name} => $_ } @{ $json->{advice} };
my $items = $advice{'public.items'};
my $pages = sql($node, "SELECT pg_relation_size('items') / current_setting('block_size')::int");

is(join("\n", map { "$_->{rank}|$_->{ddl}" } @{ $json->{advice} }),
	sql($node, 'SELECT ordinality, ddl FROM idx_advice() WITH ORDINALITY'),
	'JSON has the advice in order');
is_deeply([ @$items{qw(calls rows_read rows_kept pages_before)} ],
	[ 2, 20000, 10, $pages ], 'with the figures of one run');
cmp_ok($items->{pages_after}, '<', $pages / 5, 'an estimate for after');
ok(!$items->{proved} && $items->{ready} && !$advice{'public.jobs'}{ready}, 'its flags');
like($items->{statements}[0]{query}, qr/items WHERE owner = [78]/, 'its statement');
is_deeply([ map { "$_->{index_name} $_->{reason}" } @{ $json->{drops} } ],
	['public.items_id_again duplicate'], 'what to drop');
is_deeply([ map { $_->{query} =~ /(random)/ } @{ $json->{unadvised} } ],
	['random'], 'and the statement that no index helps');

is_deeply(
	[ grep { !exists $items->{$_} } qw(rank table_name index_columns reason calls rows_removed
		last_seen est_speedup est_saved_ms est_bytes replaces ready caveat statements ddl rows_read
		rows_kept pages_before pages_after proved index_bytes slows) ],
	[], 'every key of release 1.0 is there');
is(sql($node, <<'SQL'), 't', 'the document has each column of idx_advice(), with its value');
SET search_path = pg_catalog;
SELECT bool_and(d -> (ordinality::int - 1) @> (to_jsonb(a) - '{ordinality, statements}'::text[]))
FROM public.idx_advice() WITH ORDINALITY a, jsonb_extract_path(public.idx_advice_document(), 'advice') d
SQL
is($items->{total_pages_before}, 2 * $pages, 'and the pages of all calls');
like(report($_), qr/Own gain\D*\Q$items->{est_own_pages}\E pages/, 'shows the own gain')
  for qw(text markdown html);

my $markdown = report('markdown');
like($markdown, qr/^\| \d \| $items->{advice_id} \| public\.items \(owner\) \| about \d+ kB \| about \d+ \| \d+ kB \| \d+% \|$/m,
	'Markdown opens with a table');
like($markdown, qr/Pages:\*\* $pages before and about \d+ after/, 'has before and after');
like($markdown, qr/^```sql\n\Q$items->{ddl}\E;\n```$/m, 'the DDL');
like($markdown, qr/\*\*Not ready:\*\* .*random\\_page\\_cost/, 'the caveat');
like($markdown, qr/Indexes to drop\n\n.*items_id_again.*duplicate.*items\\_pkey/, 'the drop');
like($markdown, qr/without advice\n\n`$json->{unadvised}[0]{verdict}`/, 'and the verdict');

($items) = grep { $_->{table_name} eq 'public.items' }
  @{ decode_json(report('json', '--prove'))->{advice} };
my $proof = $items->{statements}[0]{proof};
ok($items->{proved} && $proof->{index_used}, 'a proof uses the index');
is_deeply([ @$items{qw(pages_before pages_after index_bytes)} ],
	[ @$proof{qw(pages_before pages_after index_bytes)} ], 'and its figures replace the estimates');
like(report($_, '--prove'), qr/; $pages pages and [\d.]+ ms before, $proof->{pages_after} pages/,
	'shows the proof')
  for qw(text markdown html);
is(indexes_on($node, '%'), '1 valid, 0 invalid', 'proofs leave no index');

# One report is one run of the advice, with or without proofs.
sql($node, "ALTER DATABASE postgres SET track_functions = 'all'");
report($_, '--prove') for qw(text json);
my $runs = q{SELECT string_agg(funcname || ' ' || calls, ', ') FROM pg_stat_user_functions
	WHERE funcname ~ '^idx_advice(_why|_report|_document|_prove)?$'};
wait_until('the calls are counted', sub { sql($node, $runs) =~ /document 2/ });
is(sql($node, $runs), 'idx_advice_document 2', 'each report advises once');

# The bars beside the reason are its own figures, though the index serves scans of other sizes.
sql($node, <<'SQL');
SELECT idx_advice_reset();
SELECT * FROM items WHERE owner = 7;
SELECT id FROM items WHERE owner IN (7, 8, 9);
SELECT note FROM items WHERE owner = 7 LIMIT 3;
SQL
($items) = @{ decode_json(report('json'))->{advice} };
cmp_ok(scalar @{ $items->{statements} }, '>', 1, 'one index serves several statements');
my ($reason, @bars) =
  report('html') =~ m{(read [\d,]+ rows to keep [\d,]+).*?<b>([\d,]+)</b>.*?<b>([\d,]+)</b>}s;
is($reason, "read $bars[0] rows to keep $bars[1]", 'a card agrees with its bars');
like($items->{reason} =~ tr/,//dr, qr/read $items->{rows_read} rows to keep $items->{rows_kept}\b/,
	'and so does JSON');

# A statement that reads the table three more times once it has another index.
sql($node, <<'SQL');
SELECT idx_advice_reset();
CREATE FUNCTION spite() RETURNS bigint STABLE LANGUAGE plpgsql AS $$
BEGIN
    IF count(*) < 3 FROM pg_index WHERE indrelid = 'items'::regclass THEN RETURN 0; END IF;
    RETURN (SELECT max(length(note)) FROM (TABLE items UNION ALL TABLE items UNION ALL TABLE items) i);
END $$;
SELECT * FROM items WHERE owner = 7;
SELECT spite(), count(*) FROM items WHERE note LIKE '%abcd%';
SQL
like(report($_, '--prove'), qr/It harmed this statement:.*spite\(\).*slower; /s, 'points out harm')
  for qw(text markdown html);

sql($node, 'SELECT idx_advice_reset(); UPDATE items SET note = note WHERE batch = 7');
like(report('text', '--prove'), qr/=> skipped: \w/, 'a proof that is skipped says why');

sql($node, <<'SQL');
SELECT idx_advice_reset();
CREATE INDEX items_note ON items (note);
CREATE TABLE twice AS SELECT 1 AS n FROM generate_series(1, 2);
SQL
sql_error($node, 'CREATE UNIQUE INDEX CONCURRENTLY ON twice (n)');
waste_tenants($node, 'tenants', 'a');
like(report($_), qr/Replaces.*tenants_tenant_idx(?=.*items_note.*?unused since \d{4}-)(?=.*twice_n_idx.*?invalid)/s,
	'names what is replaced, unused and invalid')
  for qw(markdown html);

sql($node, 'SELECT idx_advice_reset()');
waste_awkward($node);
my %awkward = map { $_ => report($_, '--prove') } qw(text json markdown html);

unlike($awkward{$_}, CONTROLS, "$_ has no control character") for sort keys %awkward;
($items) = @{ decode_json($awkward{json})->{advice} };
is($items->{table_name}, 'public."t' . (AWKWARD =~ s/"/""/gr) . '"', 'JSON has the exact name');
is($items->{rows_read}, 10000, 'and finds its scan');
unlike($awkward{html}, qr{</?script|<img}, 'HTML has no tag from the database');
like($awkward{html}, qr{&lt;/script&gt;#\{x\}%s :name`}, 'but its text');

# What is left of Markdown outside its blocks and spans of code.
my $prose = $awkward{markdown} =~ s/^(`{3,})sql\n.*?\n\1`*$//msgr =~ s/\\.//gr;
$prose =~ s/(`+)(?!`).*?(?<!`)\1(?!`)//g;
unlike($prose, qr/[<`]/, 'Markdown has no tag and no stray backtick');
is_deeply([ map { tr/|// } $prose =~ /^(\|.*)/mg ], [ 8, 8, 8 ], 'and its table keeps its cells');

no_crash($node);
done_testing();
