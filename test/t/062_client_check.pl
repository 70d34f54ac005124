# "check": its verdicts, its ignore file, and the settings that it must put back.

use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Test::More;

use Advise;
use Client;

my $folder = PostgreSQL::Test::Utils::tempdir;
my $node = start_watched('check');
my $tiny = 'CREATE TABLE tiny (id int PRIMARY KEY, owner int);'
  . ' INSERT INTO tiny VALUES (1, 1), (2, 2), (3, 3)';
my $lookup = 'SELECT * FROM tiny WHERE owner = 2';

sub psql
{
	my @commands = @_;

	return (qw(-- psql -Xq -o /dev/null -v ON_ERROR_STOP=1), map { ('-c', $_) } @commands);
}

sub settings
{
	return sql($node, 'SELECT * FROM pg_db_role_setting ORDER BY 1, 2');
}

sql($node, <<"SQL");
$tiny;
CREATE ROLE app LOGIN CREATEDB;
GRANT SELECT ON tiny TO app;
ALTER ROLE app SET pg_idxadvise.min_rows = 77;
ALTER ROLE app SET session_preload_libraries = 'auto_explain', '\$libdir/plpgsql';
ALTER ROLE app IN DATABASE postgres SET session_preload_libraries = 'plpgsql';
ALTER ROLE app IN DATABASE postgres SET pg_idxadvise.min_rows = 88;
CREATE ROLE bystander LOGIN;
GRANT SELECT ON tiny TO bystander;
SQL
my $settings = settings();

my $run = client('check', psql($lookup));
fails($run, 1, qr/1 missing index in 1 statement/, 'a three-row table lacks an index');
like($run->{out}, qr/tiny \(owner\)\n.*\Q$lookup\E\n.*CREATE INDEX .* \(owner\);/s,
	'with the statement and the fix');
succeeds(client('check', psql('SELECT * FROM tiny WHERE id = 2')), 'earlier findings do not count');
is(calls_of($node, 'owner = 2'), 1, 'though their evidence is kept');

$run = client(qw(check --role app), psql("SELECT * FROM tiny WHERE owner > 1"), qw(-U app));
fails($run, 1, qr/1 missing/, "--role works over the role's settings for one database");
is(settings(), $settings, 'and all of them are put back');

$run = client(
	qw(check --role app),
	psql(
		(
			map { ("CREATE DATABASE $_", "\\c $_", $tiny, $lookup, '\c postgres', "DROP DATABASE $_") }
			  qw(test_1 test_2))),
	qw(-U app));
fails($run, 1, qr/1 missing index/, 'databases that the suite creates and drops');
like($run->{out}, qr/test_1, test_2\n  Needed by:\n    \Q$lookup\E\n  Fix/, 'share their finding');

$run = client('check', psql(map { "SELECT $_ FROM tiny WHERE owner = 2" } map { "id AS c$_" } 1 .. 7));
like($run->{out}, qr/(    SELECT .*\n){5}    and \d others/, 'a long list of statements is cut');

# It cannot pass blind.
fails(client(qw(check -- true)), 3, qr/no statement was seen/, 'a command that runs no statement');
fails(client('check', psql($lookup), qw(-U bystander)),
	3, qr/no statement was seen.*\n.*--role/, 'a suite that connects as another role');
$run = client('check', psql($lookup, 'SELECT 1 / 0'));
fails($run, 3, qr/"psql" failed: .*exit code 1/, 'a command that fails');
like($run->{out}, qr/tiny \(owner\)/, 'still has its findings listed');
fails(client(qw(check -- sh -c), 'kill -9 $$'), 3, qr/signal 9/, 'a command that is killed');
fails(client(qw(check --), "$folder/no-suite"), 3, qr/No such file/, 'a command that does not exist');
fails(client(qw(check --), 'make test'), 3, qr/could not be run.*\n.*sh -c/, 'a command that needs a shell');
fails(client(qw(check --role), "\xe9", qw(-- true)), 3, qr/invalid byte sequence/, 'a role that is not UTF-8');
fails(client(qw(check --role pg_absent -- true)), 3, qr/role "pg_absent" does not exist/,
	'no such role, since the prefix is reserved');
fails(client(qw(check -U app -- true)), 3, qr/only a superuser.*\n.*--role/, 'no superuser');
fails(client(qw(check -- pg_idxadvise check -- true)), 3, qr/another check is running/,
	'two checks for one role');
is(settings(), $settings, 'no failure leaves a setting behind');

fails(capture([ $^X, '-e', '$SIG{CHLD} = "IGNORE"; exec @ARGV', qw(pg_idxadvise check), psql($lookup) ]),
	1, qr/1 missing/, 'under a parent that ignores SIGCHLD');
fails(
	client(
		qw(check -- sh -c),
		"psql -Xq -c 'SELECT 1' -c '\\! touch $folder/late' -c 'SELECT pg_sleep(0.3)' >/dev/null &"
		  . " until [ -e $folder/late ]; do sleep 0.01; done"),
	0, qr/in 2 statements/, 'a connection that ends just after the suite counts');

sub start_endless_suite
{
	unlink "$folder/running";
	my $started = start_client(qw(check -d application_name=gate --role app -- sh -c),
		"touch $folder/running; exec sleep 600");

	wait_until('the suite runs', sub { -e "$folder/running" });
	return $started;
}

for my $signal (qw(INT TERM HUP))
{
	$run = start_endless_suite();
	isnt(settings(), $settings, 'settings differ while the suite runs');
	$run->{harness}->signal($signal);
	fails(finish_client($run), 3, qr/interrupted/, "SIG$signal ends the suite");
	is(settings(), $settings, 'and the settings are put back');
}

# Someone else's ALTER ROLE, not yet committed, holds up ours.
my $other = connect_to($node);
my $alter = 'BEGIN; ALTER ROLE app IN DATABASE postgres SET pg_idxadvise.min_rows = 88';
my $clients = "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'gate'";

for my $case (
	[ 'an ALTER ROLE that fails', qr/concurrently updated/, sub { $other->query('COMMIT') } ],
	[ 'Ctrl-C before the suite', qr/interrupted/, sub { $run->{harness}->signal('INT') } ])
{
	my ($name, $message, $action) = @$case;

	$other->query($alter);
	$run = start_client(qw(check -d application_name=gate --role app -- touch), "$folder/ran");
	wait_until('it waits', sub { sql($node, "$clients AND wait_event_type = 'Lock'") });
	$action->();
	fails(finish_client($run), 3, $message, $name);
	ok(!-e "$folder/ran", 'runs no suite');
	wait_until('it is gone', sub { !sql($node, $clients) });
}
$other->query('ROLLBACK');
$other->quit;
is(settings(), $settings, 'and neither changes a setting');

# A commit that waits for a standby has taken effect when its wait is cancelled.
$node->append_conf('postgresql.conf', "synchronous_standby_names = 'absent'");
$node->restart;
$run = start_client(qw(check -d application_name=gate --role app -- sleep 600));
wait_until('it commits', sub { sql($node, "$clients AND wait_event = 'SyncRep'") });
$run->{harness}->signal('INT');
$node->wait_for_log(qr/canceling wait for synchronous replication/);
$node->append_conf('postgresql.conf', "synchronous_standby_names = ''");
$node->reload;
fails(finish_client($run), 3, qr/interrupted/, 'Ctrl-C as the settings are committed');
is(settings(), $settings, 'puts them back too');
$other = connect_to($node);

$run = start_endless_suite();
$other->query($alter);
fails(insist($run), 3, qr/To restore the role's settings/, 'Ctrl-C again, when restoring hangs');
$other->quit;
wait_until('it is gone', sub { !sql($node, $clients) });
sql($node, join "\n", $run->{err} =~ /^  (.*;)$/mg);
is(settings(), $settings, 'leaves the statements that finish it');

sql($node, 'CREATE ROLE "Passing" LOGIN');
succeeds(
	client(qw(check --role Passing -- sh -c), q{psql -XU Passing -c 'SELECT 1' && dropuser Passing}),
	'a suite that drops its role');

sql($node, 'CREATE DATABASE doomed');
sql($node, 'CREATE EXTENSION pg_idxadvise; ALTER ROLE app IN DATABASE doomed'
	  . ' SET pg_idxadvise.min_rows = 5', 'doomed');
fails(client(qw(check --role app -d doomed), psql('DROP DATABASE doomed WITH (FORCE)')),
	3, qr/lost the connection/, "a suite that drops check's own database");
is(settings(), $settings, 'does not keep the settings from being put back');

$run = client(qw(check --role app -- pg_ctl stop --silent -D), $node->data_dir);
fails($run, 3, qr/could not restore/, 'a server that stops');
$node->stop('fast', fail_ok => 1);
$node->start;
sql($node, join "\n", $run->{err} =~ /^  (.*;)$/mg);
is(settings(), $settings, 'leaves the statements that put the settings back');

# The ignore file
sub check_ignoring
{
	my ($text, @commands) = @_;

	return client('check', '--ignore', write_file("$folder/ignore", $text),
		psql(@commands ? @commands : $lookup));
}

fails(check_ignoring($_), 0, qr/apart from 1 accepted/, 'accepted by ' . s/[^ -~]/~/gr)
  for "tiny (owner)\n", "\xef\xbb\xbf# known\r\n\r\n \ttiny (owner)  # small\r\n",
  "-- known\rPublic.TINY( \"owner\" )", 'tiny';
fails(check_ignoring($_), 1, qr/line 1 .* matched no finding/, "not accepted by $_")
  for 'tiny (owner, id)', '"Tiny" (owner)', 'other.tiny';
fails(check_ignoring("# known\r\n$_->[0]"), 3, qr/line 2 of .* $_->[1]/, "refused: $_->[0]")
  for [ 'tiny (owner', 'has a parenthesis' ], [ '"tiny (owner)', 'has a quote' ],
  [ 'tiny (owner) tiny (id)', 'has more' ], [ 'tiny owner', 'does not start' ],
  [ 'tiny,owner', 'does not start' ], [ '(owner)', 'does not start' ];
fails(check_ignoring("t\0i\0n\0y\0"), 3, qr/not UTF-8/, 'UTF-16 is refused');
fails(client('check', '--ignore', "$folder/none", psql($lookup)), 3, qr/No such file/, 'no file');

my $name = AWKWARD =~ s/"/""/gr;
my $awkward = qq{SELECT * FROM "$name" WHERE "$name" #>> '{a}' = '#)'};
sql($node, qq{CREATE TABLE "$name" ("$name" jsonb)});
$run = client('check', psql($awkward));
is($run->{code}, 1, 'awkward names are found');
unlike($run->{out}, CONTROLS, 'and stay text');
succeeds(check_ignoring($run->{out} =~ /^Missing index: (.*)/m, $awkward),
	'a finding is accepted as it was printed');

my $cast = 'SELECT * FROM tiny WHERE owner::float8 = 2';
succeeds(check_ignoring(client('check', psql($cast))->{out} =~ s/.*index: ([^\n]*).*/\U$1/sr =~ s/ /  /gr, $cast),
	'and with other blanks and case in an expression');

sql($node, 'CREATE INDEX ON tiny (owner)');
fails(client('check', psql($lookup)), 0, qr/no missing index/, 'with the index, the check passes');

$node->append_conf('postgresql.conf', "pg_idxadvise.store_size = '256kB'");
$node->restart;
my $many = write_file("$folder/many.sql",
	join '', map { "SELECT id AS c$_ FROM tiny WHERE id % 2 = random();\n" } 1 .. 1000);
fails(client('check', '--ignore', write_file("$folder/ignore", 'tiny'), psql("\\i $many")),
	3, qr/ran out of room/, 'a store that overflows may hide findings');

no_crash($node);
done_testing();
