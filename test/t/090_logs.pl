# "capture" finds the same workload in a log however it is written, and says what it left out.

use strict;
use warnings;

use Advise;
use Client;
use IO::Compress::Gzip qw(gzip);
use JSON::PP;
use List::Util qw(sum0);
use PostgreSQL::Test::Utils;
use Test::More;

my $node = new_server(
	'logs',
	"log_line_prefix = '%t:%r:%u@%d:[%p]:'",
	'logging_collector = on',
	"log_destination = 'stderr, csvlog, jsonlog'",
	"log_filename = 'host.log'");
my $directory = PostgreSQL::Test::Utils::tempdir();
my $json = JSON::PP->new->canonical;

$node->start;
create_items($node);
## no critic (RequireLocalizedPunctuationVars)
@ENV{qw(PGHOST PGPORT PGDATABASE)} = ($node->host, $node->port, 'postgres');

# Returns the run, with the snapshot's workload.
sub captured
{
	my ($texts, @options) = @_;
	my $number = 0;
	my $run = client('capture', @options,
		map { ('--log', write_file("$directory/log" . $number++, $_)) } ref $texts ? @$texts : $texts);

	$run->{workload} = $run->{code} ? [] : $json->decode($run->{out})->{workload};
	return $run;
}

sub gzipped
{
	my ($text) = @_;

	gzip(\$text, \my $packed);
	return $packed;
}

sub stderr_entry
{
	my ($database, $text, $detail) = @_;
	my $prefix = "2026-01-31 10:00:00 UTC:::1(5000):ann\@example.com\@$database:[77]:";

	return "${prefix}LOG:  " . ($text =~ s/\n/\n\t/gr) . "\n"
	  . ($detail ? "${prefix}DETAIL:  " . ($detail =~ s/\n/\n\t/gr) . "\n" : '');
}

sub csv_entry
{
	my @fields = @_;
	my ($database, $text, $detail) = map { '"' . (($_ // '') =~ s/"/""/gr) . '"' } @fields[ 0 .. 2 ];

	return qq{2026-01-31 10:00:00.000 UTC,"ann\@example.com",$database,77,"[local]",1.2,1,"SELECT",}
	  . qq{2026-01-31 10:00:00 UTC,3/4,0,LOG,00000,$text,$detail,,,,,,,,"psql","client backend",,0\n};
}

sub json_entry
{
	my ($database, $text, $detail) = @_;

	return $json->encode({ user => 'ann@example.com', pid => 77, dbname => $database, error_severity => 'LOG',
		message => $text, detail => $detail }) . "\n";
}

my %writers = (stderr => \&stderr_entry, csvlog => \&csv_entry, jsonlog => \&json_entry);
my @awkward = ('7', "it's", qq{a "b", c}, "two\nlines", 'LOG:  statement: x', "\xc3\xa9;", '\\', '$2 = ');

# For each seed: every format, packed or not, whole or in two files, gives what was written.
foreach my $seed (1 .. 6)
{
	my (@entries, %calls, %values);

	srand($seed);
	foreach (1 .. 60)
	{
		my $sql = 'SELECT "c' . int(rand 4) . qq{"\nFROM items WHERE note = \$1};
		my $value = $awkward[ rand @awkward ];
		my $database = rand() < 0.2 ? 'other' : 'postgres';

		push @entries, [ 'postgres', 'checkpoint starting: time' ] if rand() < 0.2;
		push @entries, [ $database, 'duration: ' . int(rand 90) . ".5 ms  execute S_1: $sql",
			"parameters: \$1 = '" . ($value =~ s/'/''/gr) . "'" ];
		next if $database eq 'other';
		$calls{$sql}++;
		$values{"$sql $value"} = 1;
	}

	my @results;
	foreach my $format (sort keys %writers)
	{
		my @texts = map { $writers{$format}->(@$_) } @entries;
		my @files = (join('', splice @texts, 0, 1 + rand 40), join '', @texts);

		s/(LOG|SELECT)/\e[1;31m$1\e[0m\e[K/g foreach grep { rand() < 0.3 } @files;
		foreach my $file (@files)
		{
			my $end = ("\n", "\r\n", "\r")[ rand 3 ];

			$file =~ s/\n/$end/g;
		}
		$_ = "\xef\xbb\xbf$_" foreach grep { rand() < 0.3 } @files;
		$_ = gzipped($_) foreach grep { rand() < 0.5 } @files;
		push @results, captured(\@files)->{workload};
	}

	my %found;
	$found{ $_->{query} } += $_->{calls} foreach @{ $results[0] };
	is_deeply(\%found, \%calls, "seed $seed: every execution is counted");
	is(scalar(grep { !$values{"$_->{query} $_->{parameters}[0]"} || $_->{role} ne 'ann@example.com' } @{ $results[0] }),
		0, "seed $seed: with its role and parameters");
	is_deeply([ @results[ 1, 2 ] ], [ @results[ 0, 0 ] ], "seed $seed: the formats agree");

	# Cutting a log anywhere loses the entries at its ends, and invents no statement.
	my $format = (sort keys %writers)[ $seed % 3 ];
	my $whole = join '', map { $writers{$format}->(@$_) } @entries;
	my $cut = captured(substr $whole, 1 + rand 300, length($whole) - 600);
	is_deeply([ grep { !$calls{ $_->{query} } } @{ $cut->{workload} } ], [], "seed $seed: a cut $format");
	cmp_ok(sum0(map { $_->{calls} } @{ $cut->{workload} }), '>=', sum0(values %calls) - 8, 'keeps the rest');
}

my $lookup = 'duration: 2 ms  statement: SELECT * FROM items WHERE owner = 7';
my $run = captured("\tFROM cut\n" . stderr_entry('postgres', $lookup) x 2 . stderr_entry('other', $lookup)
	  . stderr_entry('postgres', 'duration: 1 ms  statement: BEGIN')
	  . stderr_entry('postgres', 'duration: 1 ms  bind S_1: SELECT 1')
	  . stderr_entry('postgres', "$lookup AND note = '\xe9'")
	  . substr(stderr_entry('postgres', $lookup), 0, -10));
like($run->{err}, qr/\Q$_\E/, "the summary says: $_")
  foreach 'Used 2 of 8 log entries, for 1 statement', '1 of other databases', '2 cut short',
  '1 of commands', '1 of parsing', '1 not in UTF-8';

is_deeply(captured(stderr_entry('postgres', $lookup) =~ s/ /\xc2\xa0/gr)->{workload},
	captured(stderr_entry('postgres', $lookup))->{workload}, 'a log that was copied from a page has no-break spaces');
like(captured(stderr_entry('postgres', "$lookup AND note = 'a\xc2\xa0b\rc'"))->{workload}[0]{query},
	qr/'a\xc2\xa0b\rc'$/, 'one in a value stays, as does a lone CR');

foreach my $format (sort keys %writers)
{
	my @script = (q{statement: SET search_path TO 'a b', c}, $lookup, 'statement: RESET ALL', $lookup);
	my @texts = map { $writers{$format}->('postgres', $_) } @script;

	splice @texts, 1, 0, $texts[1] =~ s/77/78/r;
	is_deeply([ map { $_->{search_path} } @{ captured(join '', @texts)->{workload} } ], [ undef, undef, '"a b",c' ],
		"in $format, a search path holds for its own session until it is reset");
}

# What the server itself writes: a plan gives one tree, as text or JSON and in every destination.
my $query = <<~'SQL' =~ s/\n$//r;
	WITH few AS MATERIALIZED (SELECT id FROM items WHERE id < 5 OR id > 19990)
	SELECT "a b".owner, count(*), (SELECT max(id) FROM items), (SELECT note FROM items i WHERE i.id = "a b".owner)
	FROM items "a b" LEFT JOIN few ON few.id = "a b".batch
	WHERE "a b".note <> 'secret' AND "a b".owner < 30 GROUP BY 1 ORDER BY 2 LIMIT 3
	SQL
sql($node, <<~"SQL");
	LOAD 'auto_explain';
	SET auto_explain.log_min_duration = 0; SET auto_explain.log_analyze = on;
	$query;
	SET auto_explain.log_format = json;
	$query;
	RESET auto_explain.log_min_duration;
	SQL
my %pasted = map { $_ => sql($node, "\\pset format aligned\n\\pset tuples_only off\n$_\nEXPLAIN (ANALYZE, BUFFERS off) $query") }
  '', '\pset border 2', "\\pset linestyle unicode\n\\pset border 2";
my $pasted_json = sql($node, "\\pset format aligned\n\\pset tuples_only off\nEXPLAIN (ANALYZE, BUFFERS off, FORMAT JSON) $query");
$node->restart;

my $tree = captured("EXPLAIN ANALYZE $query;\n$pasted_json\n")->{workload}[0]{plan};
like($json->encode($tree), qr/"Alias":"a b".*"Rows Removed by Filter":19700/, 'a pasted JSON plan is read');
foreach my $suffix (qw(log csv json))
{
	my $log = slurp_file($node->data_dir . "/log/host.$suffix");

	is_deeply([ map { $_->{plan} } @{ captured($log)->{workload} } ], [ $tree, $tree ],
		"text and JSON plans agree in host.$suffix");
}
my $typed = "postgres=# EXPLAIN ANALYZE $query;" =~ s/\n/\npostgres-# /gr;
foreach my $style (sort keys %pasted)
{
	my $text = "UPDATE 3\nThis is slow:\n\n```\n$typed\n$pasted{$style}\n```\nSelect any index, please:\n";

	is_deeply([ map { $_->{plan} } @{ captured($text =~ s/\n/\r\n/gr)->{workload} } ], [$tree],
		'a pasted plan is read, with borders and prompts');
}

is_deeply(captured("$typed\n$pasted{''}" =~ s/ /\xc2\xa0/gr)->{workload}[0]{plan}, $tree, 'or with no-break spaces');

$run = captured("PREPARE p (int, text) AS SELECT * FROM items WHERE owner = \$1 AND note = \$2;\nEXECUTE p(-7, 'a''b');\n");
is_deeply([ map { $_->{parameters} } @{ $run->{workload} } ], [ [ -7, "a'b" ] ], 'EXECUTE gives parameters');

sql($node, "UPDATE items SET note = 'secret' WHERE id > 10; ANALYZE items");
like(captured("$query;\n$pasted{''}\n")->{out}, qr/\{secret\}/, 'statistics hold values');
$run = captured("/* secret */\n$query /* secret */;\n$pasted{''}\n", '--no-values');
unlike($run->{out}, qr/secret/, '--no-values leaves out those of statistics, statements and plans');
like($run->{workload}[0]{query}, qr/owner < \$4 GROUP BY 1 ORDER BY 2 LIMIT \$5$/, 'but not column numbers');
like($run->{out}, qr/"Filter": "\(\(note <> \$1::text\) AND \(owner < \$2\)\)"/, 'nor the columns by which a scan is recognised');
unlike(captured("SELECT id FROM items ORDER BY 51.5074 - owner, 98765 - id, ARRAY[1, 98765, 3];\n", '--no-values')->{out},
	qr/51\.5074|98765/, 'a number that only stands in ORDER BY is a value');

my $good = csv_entry('postgres', $lookup);
fails(captured("${good}rubbish\n$good"), 3, qr/log0": line 2: this is not a record/, 'a malformed csvlog');
$good = json_entry('postgres', $lookup);
fails(captured($good . '[' x 100_000 . "\n$good"), 3, qr/line 2: this is not a JSON object/, 'a malformed jsonlog');
fails(captured("\xff\xfeS\0E\0"), 3, qr/line 1: this is not UTF-8/, 'UTF-16');
fails(captured($good . "\0"), 3, qr/line 2: this is not UTF-8/, 'a zero byte');
fails(captured(gzipped($good) . gzipped('x' x 1_000_000) x 70), 3, qr/line 2: the entry is larger than 64 MB/, 'an endless line');
fails(captured(gzipped($good) =~ s/.{8}\z/12345678/sr), 3, qr/compressed data is damaged/, 'damaged gzip');
fails(captured("nothing here\n"), 3, qr/no statement to advise on/, 'a file without statements');
fails(client('capture', '--log', "$directory/absent"), 3, qr/absent": No such file/, 'a missing file');
fails(client('capture'), 3, qr/no workload to capture.*\n.*--log/, 'neither a log nor pg_stat_statements');

done_testing();
