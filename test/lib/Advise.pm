# What the TAP scripts share: servers, a table to waste rows of, and connections
# that stay open.  It uses only what the server's modules offer on every major.

package Advise;

use strict;
use warnings;

use Exporter qw(import);
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;
use Time::HiRes qw(usleep);

use Connection;

our @EXPORT = qw(
  PRELOAD SAVED_FILE new_server start_server create_items sql sql_as sql_error
  connect_to advised calls_of wait_until export_of import_into run_pgbench no_crash
);

use constant PRELOAD => "shared_preload_libraries = 'pg_idxadvise'";
use constant SAVED_FILE => 'pg_stat/pg_idxadvise.json';

my $POLL_MICROSECONDS = 20_000;

# A server that has not started, with the given lines of configuration.  It can
# have standbys.
sub new_server
{
	my ($name, @settings) = @_;
	my $node = PostgreSQL::Test::Cluster->new($name);

	$node->init(allows_streaming => 1, extra => [qw(--encoding=UTF8 --no-locale)]);
	$node->append_conf(
		'postgresql.conf',
		join "\n",
		'autovacuum = off',
		'log_statement = none',
		'shared_buffers = 32MB',
		'max_connections = 30',
		'restart_after_crash = on',
		'jit = off', @settings);
	return $node;
}

# The same, running, with the extension in the database postgres.
sub start_server
{
	my $node = new_server(@_);

	$node->start;
	sql($node, 'CREATE EXTENSION pg_idxadvise');
	return $node;
}

# Runs a script in a new connection and returns its output.  An error is fatal.
sub sql
{
	my ($node, $script, $database) = @_;

	return $node->safe_psql($database // 'postgres', $script);
}

sub sql_as
{
	my ($node, $role, $script, $database) = @_;

	return $node->safe_psql($database // 'postgres',
		$script, extra_params => [ '--username', $role ]);
}

# Returns what the script wrote to stderr: errors and notices.
sub sql_error
{
	my ($node, $script, $database) = @_;
	my (undef, undef, $errors) = $node->psql($database // 'postgres', $script);

	return $errors;
}

# A table where "owner = 7" or "batch = 7" keeps 10 rows and has no index.
sub create_items
{
	my ($node, $database) = @_;

	sql($node, <<~'SQL', $database);
		CREATE TABLE items (id int PRIMARY KEY, owner int, batch int, note text);
		INSERT INTO items
		SELECT g, g % 2000, g * 7 % 1999, md5(g::text) FROM generate_series(1, 20000) g;
		ANALYZE items;
		SQL
	return;
}

# A connection that stays open: see Connection.pm.
sub connect_to
{
	my ($node, $database, $role) = @_;

	return Connection->new(
		$node->connstr($database // 'postgres') . (defined $role ? " user=$role" : ''));
}

# The advice in order of name, as in "items (batch); items (owner)".
sub advised
{
	my ($node, $database) = @_;

	return sql($node, <<~'SQL', $database);
		SET client_min_messages = warning;
		SELECT string_agg(format('%s (%s)', table_name, index_columns), '; '
		                  ORDER BY table_name::text, index_columns)
		FROM idx_advice();
		SQL
}

# The recorded calls of the statements whose text contains the words.
sub calls_of
{
	my ($node, $words, $database) = @_;

	return sql(
		$node,
		"SELECT coalesce(sum(calls), 0) FROM idx_advice_statements"
		  . " WHERE strpos(query, \$words\$$words\$words\$) > 0",
		$database);
}

# Polls until the code returns true, and dies if it never does.
sub wait_until
{
	my ($what, $condition) = @_;
	my $deadline = time + $PostgreSQL::Test::Utils::timeout_default;

	until ($condition->())
	{
		die "timed out waiting until $what\n" if time > $deadline;
		usleep($POLL_MICROSECONDS);
	}
	return;
}

sub export_of
{
	my ($node, $database) = @_;

	return sql($node, 'SELECT idx_advice_export()', $database);
}

# Returns how many records were new or newer.
sub import_into
{
	my ($node, $document, $database) = @_;

	return sql($node, "SELECT idx_advice_import(\$json\$$document\$json\$)", $database);
}

# Runs pgbench on the database postgres; returns its success and all that it printed.
sub run_pgbench
{
	my ($node, @arguments) = @_;
	my $output;
	my $succeeded = IPC::Run::run([ 'pgbench', @arguments, $node->connstr('postgres') ],
		'<', \undef, '>&', \$output);

	return ($succeeded, $output);
}

# One test: the server's log shows no crash, and no resource that was left held.
sub no_crash
{
	my ($node) = @_;
	my @signs = grep { /terminated by signal|PANIC:|^TRAP:|WARNING: .*(leak|not closed|still)/ }
	  split /\n/, slurp_file($node->logfile);

	local $Test::Builder::Level = $Test::Builder::Level + 1;
	return is(join("\n", @signs), '', $node->name . ' neither crashed nor leaked');
}

1;
