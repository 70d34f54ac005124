# Behind PgBouncer in transaction mode, clients share a few connections.

use strict;
use warnings;

use Advise;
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

no_crash($node);
done_testing();
