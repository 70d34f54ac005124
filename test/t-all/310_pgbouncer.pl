# Behind PgBouncer in transaction mode, clients share a few connections, and so does our client.

use strict;
use warnings;

use Advise;
use Client;
use PostgreSQL::Test::Utils;
use Test::More;

local $ENV{PATH} = "$ENV{PATH}:/usr/sbin";
my $node = start_server('pooled');
create_items($node);

my ($host, $port, $user) = ($node->host, $node->port, scalar getpwuid $>);
my $folder = PostgreSQL::Test::Utils::tempdir_short;
append_to_file("$folder/users", qq("$user" ""\n));
append_to_file("$folder/pgbouncer.ini", <<~"INI");
	[databases]
	postgres = host=$host port=$port
	single = host=$host port=$port dbname=postgres pool_size=1
	sessions = host=$host port=$port dbname=postgres pool_mode=session
	[pgbouncer]
	unix_socket_dir = $folder
	listen_port = $port
	auth_type = trust
	auth_file = $folder/users
	admin_users = $user
	pool_mode = transaction
	default_pool_size = 3
	INI
append_to_file("$folder/script", "\\set n random(1, 100)\nSELECT id FROM items WHERE owner = :n\n");

my $pooler = IPC::Run::start([ 'pgbouncer', "$folder/pgbouncer.ini" ], '>&', "$folder/log");

END
{
	local $? = 0;
	$pooler->kill_kill if $pooler;
}

wait_until('PgBouncer listens', sub { -S "$folder/.s.PGSQL.$port" });

sub pooled
{
	my ($script, $database) = @_;

	return $node->safe_psql('postgres', $script,
		connstr => "host=$folder port=$port dbname=" . ($database // 'postgres'));
}

sub run_clients
{
	my ($protocol) = @_;

	return command_ok(
		[
			qw(pgbench --no-vacuum --client=10 --transactions=10), "--protocol=$protocol",
			"--file=$folder/script", "host=$folder port=$port dbname=postgres"
		],
		"clients run through the pool: $protocol");
}

run_clients('simple');
sql($node, 'SELECT idx_advice_watch()');
run_clients('simple');
is(sql($node, 'SELECT entries, unwatched_connections > 0 FROM idx_advice_info'),
	'0|t', 'a warm pool is not watched, and idx_advice_info shows it');

pooled('RECONNECT', 'pgbouncer');
wait_until('the pool is empty', sub { sql($node, 'SELECT unwatched_connections FROM idx_advice_info') == 0 });
run_clients($_) for qw(simple extended);
is(pooled('SELECT index_columns, calls FROM idx_advice()'), 'owner|200', 'after RECONNECT every call counts');

# The client, through a pool whose one server connection the application gets next.
sql($node, "ALTER DATABASE postgres SET statement_timeout = '1h'");
my @single = ('-d', "host=$folder port=$port dbname=single");

sub session_state
{
	return pooled(<<~'SQL', 'single');
		SELECT pg_backend_pid(), pg_my_temp_schema(),
		       (SELECT count(*) FROM pg_prepared_statements),
		       (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory');
		SELECT name, setting FROM pg_settings ORDER BY name;
		SQL
}

pooled('SET search_path = public, its_own', 'single');
my $state = session_state();

for my $case (
	[ 0, qr//, qw(report) ],
	[ 0, qr//, qw(report --prove --format json) ],
	[ 0, qr//, qw(migration) ],
	[ 0, qr//, qw(export -o), "$folder/evidence" ],
	[ 0, qr//, 'import', "$folder/evidence" ],
	[ 0, qr//, qw(apply --dry-run) ],
	[ 3, qr/max_size is not a size/, qw(report --max-size lots) ],
	[ 3, qr/apply needs a session of its own/, qw(apply --yes) ],
	[ 3, qr/check needs a session of its own/, qw(check -- true) ])
{
	my ($code, $message, $command, @arguments) = @$case;

	fails(client($command, @single, @arguments), $code, $message, "$command @arguments");
	is(session_state(), $state, 'leaves the pooled connection as it was');
}

my $holder = connect_to($node);
$holder->query('BEGIN; LOCK items IN ROW EXCLUSIVE MODE');
my $run = start_client(qw(report --prove), @single);
wait_until('the proof waits',
	sub { sql($node, "SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock'") });
$run->{harness}->signal('INT');
fails(finish_client($run), 3, qr/interrupted/, 'Ctrl-C');
$holder->quit;
is(session_state(), $state, 'leaves it as it was, too');

# A pool of several, which hands out the connection that was returned last, or each in turn.
for my $in_turn (0, 1)
{
	pooled("SET server_round_robin = $in_turn", 'pgbouncer');
	run_clients('simple');
	fails(client(qw(apply --yes), "host=$folder port=$port dbname=postgres"),
		3, qr/needs a session of its own/, "a larger pool is refused, with server_round_robin = $in_turn");
}
is(indexes_on($node, 'items'), '0 valid, 0 invalid', 'nothing has been built');
succeeds(client(qw(apply --yes), "host=$folder port=$port dbname=sessions"), 'a session pool will do');
is(indexes_on($node, 'items'), '1 valid, 0 invalid', 'and the index is built');

no_crash($node);
done_testing();
