# The client's usage, its ways to connect, and what it says when it cannot work.

use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Test::More;

use Advise;
use Client;

my $folder = PostgreSQL::Test::Utils::tempdir;
my $node = start_watched('conventions');
my ($host, $port) = ($node->host, $node->port);
my $version = sql($node, "SELECT extversion FROM pg_extension WHERE extname = 'pg_idxadvise'");

is(client('--version')->{out}, "pg_idxadvise $version\n", "--version is the extension's");
like(succeeds(client($_), "$_ succeeds"), qr/^Examples:\n  pg_idxadvise /m, 'with examples')
  for '--help', '-?';

my $manual = slurp_file('docs/client.md');
for my $command (qw(report migration apply check export import))
{
	my $help = client($command, '--help')->{out};

	like($help, qr/^Examples:\n.*pg_idxadvise $command/m, "$command has help of its own");
	is_deeply([ grep { length > 80 } split /\n/, $help ], [], 'which fits a terminal');
	is_deeply([ grep { index($manual, $_) < 0 } $help =~ /^ +(?:-., )?(--[a-z-]+)/mg ],
		[], 'and the manual has its options');
}

for my $case (
	[ qr/give a command/ ],
	[ qr/unknown command "advise"/, 'advise' ],
	[ qr/unknown option --colour/, qw(report --colour) ],
	[ qr/--format needs a value/, qw(report --format) ],
	[ qr/--output needs a value/, qw(report --output=) ],
	[ qr/no format "pdf", only text, json, markdown, html, prometheus/, qw(report --format pdf) ],
	[ qr/report has no option --yes/, qw(report -y) ],
	[ qr/too many arguments: "b"/, qw(report a b) ],
	[ qr/too many arguments: "b"/, qw(report -d a b) ],
	[ qr/--batches needs a whole number from 1/, qw(migration --batches 0) ],
	[ qr/--max-indexes needs a whole number/, qw(report --max-indexes 2x) ],
	[ qr/--retries needs a whole number/, qw(apply --retries 99999999999) ],
	[ qr/--replica needs a URI or a connection string/, qw(report --replica standby1) ],
	[ qr/--output needs a directory/, qw(migration -o indexes.sql) ],
	[ qr/--after is for/, qw(migration --format rails --after 1) ],
	[ qr/--after needs an app/, qw(migration --format django --after 0001_initial) ],
	[ qr/check needs --/, qw(check) ],
	[ qr/check needs --/, qw(check make test) ],
	[ qr/put -- before the command/, qw(check psql -c x) ])
{
	my ($message, @arguments) = @$case;

	fails(client(@arguments), 2, qr/$message.*\n.*--help/, "wrong usage: @arguments");
}

sql($node, <<'SQL');
CREATE ROLE reader LOGIN PASSWORD 'it''s secret';
CREATE DATABASE other;
SQL
unlink $node->data_dir . '/pg_hba.conf';
$node->append_conf('pg_hba.conf', "local all reader scram-sha-256\nlocal all all trust");
$node->restart;

{
	delete local @ENV{qw(PGHOST PGPORT PGDATABASE)};
	local $ENV{PGSERVICEFILE} =
	  write_file("$folder/services", "[shop]\nhost=$host\nport=$port\ndbname=postgres\n");

	like(client(@$_)->{out}, qr/advised for database postgres/, "connects with @$_")
	  for [ 'report', '-h', $host, '-p', $port, 'postgres' ],
	  [ "--host=$host", "--port=$port", '--dbname=postgres', 'report' ],
	  [ 'report', "postgresql:///postgres?host=$host&port=$port" ],
	  [ 'report', '-d', 'service=shop' ];
}

fails(client(qw(report -U reader -w)), 3, qr/no password supplied/, '-w asks for no password');
{
	local $ENV{PGPASSFILE} = write_file("$folder/passwords", "*:*:*:reader:it's secret\n");
	chmod 0600, $ENV{PGPASSFILE};
	succeeds(client(qw(report -U reader -w)), 'the password file is read');
}

# Without a terminal of its own, the prompt reads standard input.
for my $flags ([], ['-W'])
{
	my $run = capture([ qw(setsid --wait pg_idxadvise report -U reader), @$flags ], "it's secret\n");
	fails($run, 0, qr/Password.*: /, "a password is asked for, with flags (@$flags)");
}

fails(capture([qw(setsid --wait pg_idxadvise import -U reader)], "it's secret\n"),
	3, qr/no password supplied/, 'evidence is not taken for a password');

fails(client('report', '-h', $folder), 3, qr/No such file or directory/, 'no server');
fails(client(qw(report nowhere)), 3, qr/database "nowhere" does not exist/, 'no database');
fails(client(qw(apply --dry-run)), 0, qr/from 0 wasteful statements\.\n.*are watched/, 'no advice has its reason');
fails(client(qw(report --max-size lots)), 3, qr/max_size is not a size.*\n.*hint: Give a size/,
	"the server's error comes with its hint");

# Runs the command that a hint gives.
sub follow_hint
{
	my ($run) = @_;
	my ($command) = $run->{err} =~ /hint: As a superuser, run: (.*)/;

	return succeeds(capture([ 'sh', '-c', $command // 'false' ]), 'the hint is a command that runs');
}

my $run = client(qw(report other));
fails($run, 3, qr/database "other" lacks the extension/, 'no extension');
follow_hint($run);
sql($node, 'CREATE SCHEMA "Tools 1"; ALTER EXTENSION pg_idxadvise SET SCHEMA "Tools 1"', 'other');

$run = client(qw(report other));
fails($run, 0, qr/warning: database "other" is not watched/, 'an unwatched database');
follow_hint($run);
is(client(qw(report other))->{err}, '', 'and then it is watched');
succeeds(client(qw(report other --format json)), 'the extension is found outside the search path');

sql($node, 'ALTER DATABASE other SET pg_idxadvise.enabled = off');
fails(client(qw(report other)), 0, qr/pg_idxadvise.enabled is off/, 'watching that is turned off');

# Output that cannot be written
waste_items($node);
for my $command (qw(report export migration --help))
{
	fails(capture([ 'sh', '-c', "pg_idxadvise $command >/dev/full" ]),
		3, qr/standard output: No space left/, "$command to a full device");
}
fails(capture([ 'sh', '-c', 'pg_idxadvise report >&-' ]), 3, qr/Bad file descriptor/, 'a closed one');
fails(capture([ $^X, '-e', '$SIG{PIPE} = "DEFAULT"; pipe my $r, my $w; close $r; open STDOUT, ">&", $w; exec @ARGV', qw(pg_idxadvise report) ]),
	3, qr/Broken pipe/, 'a pipe that nobody reads');
fails(client('report', '-o', '/dev/full'), 3, qr/No space left/, '--output on a full device');
fails(client('export', '-o', "$folder/no/file"), 3, qr/No such file/, '--output in no folder');
fails(client('export', '-o', $folder), 3, qr/Is a directory/, '--output that is a folder');

mkdir "$folder/out";
my $page = write_file("$folder/out/page.html", 'as it was');
chmod 0660, $page;

# The limit leaves room for the line counts of "make coverage".
sql($node, join '', map { "SELECT id AS c$_ FROM items WHERE owner = 7;" } 1 .. 60);
fails(capture([ 'sh', '-c', "ulimit -f 32; pg_idxadvise export -o $page" ]),
	3, qr/page\.html": File too large/, 'a write that fails halfway');
is_deeply([ files_in("$folder/out"), slurp_file($page) ],
	[ 'page.html', 'as it was' ], 'leaves the old file, and no other');
sql($node, 'SELECT idx_advice_reset(); SELECT * FROM items WHERE owner = 7');

# A connection that is lost, and Ctrl-C, while a proof waits for its table
my $holder = connect_to($node);
my $waiting = "FROM pg_stat_activity WHERE application_name = 'stuck'";
my @prove = ('report', '--prove', '-o', $page, 'application_name=stuck');
my $is_stuck = sub { sql($node, "SELECT count(*) $waiting AND wait_event_type = 'Lock'") };

$holder->query('BEGIN; LOCK items IN ROW EXCLUSIVE MODE');
local $ENV{PGOPTIONS} = '-c lock_timeout=3min';
$run = start_client(@prove);
wait_until('the proof waits', $is_stuck);
sql($node, "SELECT pg_terminate_backend(pid, 60000) $waiting");
fails(finish_client($run), 3, qr/lost the connection.*administrator command/, 'a lost connection');

$run = start_client(@prove);
wait_until('the proof waits', $is_stuck);
$run->{harness}->signal('INT');
fails(finish_client($run), 3, qr/interrupted/, 'Ctrl-C');
is($is_stuck->(), 0, 'cancels the statement');
is_deeply([ files_in("$folder/out"), slurp_file($page) ],
	[ 'page.html', 'as it was' ], 'and neither touches the output');

my $is_gone = sub { !sql($node, "SELECT count(*) $waiting") };

wait_until('its connection ends', $is_gone);
$run = start_client(@prove);
wait_until('the proof waits', $is_stuck);
$run->{harness}->signal($_) for qw(STOP INT TERM CONT);
fails(finish_client($run), 3, qr/interrupted\n\z/, 'two signals at once, as timeout(1) sends');
is($is_stuck->(), 0, 'still cancel the statement');

wait_until('its connection ends', $is_gone);
$run = start_client(@prove);
wait_until('the proof waits', $is_stuck);
my ($postmaster) = slurp_file($node->data_dir . '/postmaster.pid') =~ /(\d+)/;
kill 'STOP', $postmaster;
fails(eval { insist($run) } // $run, 3, qr/may still be running/, 'Ctrl-C again, when the server does not answer');
kill 'CONT', $postmaster;
wait_until('its connection ends', $is_gone);
$holder->quit;

symlink $page, "$folder/link";
succeeds(client('report', '-o', "$folder/link"), 'a report is written through a link');
like(slurp_file($page), qr/1 index advised/, 'to the file behind it');
is((stat $page)[2] & oct(777), oct(660), 'which keeps its mode');

fails(capture([ 'sh', '-c', 'yes | head -c 270000000 | pg_idxadvise import' ]),
	3, qr/standard input is larger than 256 MB/, 'too much to import');

my $closed = PostgreSQL::Test::Utils::tempdir;
chmod 0500, $closed;
fails(client('migration', '-o', "$closed/new"), 3, qr/could not create the directory/, 'a closed folder');

sql($node, 'CREATE ROLE single LOGIN CONNECTION LIMIT 1 IN ROLE pg_read_all_stats; ALTER TABLE items OWNER TO single');
fails(client(qw(apply --yes -U single postgres)), 3, qr/too many connections/, 'no second connection');

sql($node, 'CREATE DATABASE bare');
sql($node, <<~'SQL', 'bare');
	SET allow_system_table_mods = on;
	ALTER VIEW pg_available_extensions RENAME TO all_extensions;
	CREATE VIEW pg_catalog.pg_available_extensions AS SELECT * FROM all_extensions WHERE false;
	SQL
fails(client('report', 'bare'), 3, qr/the server lacks the extension/, 'a server without the files');

no_crash($node);
done_testing();
