# What the tests of the command-line client share: ways to run it, and tables
# that it has advice for.

package Client;

use strict;
use warnings;

use Exporter qw(import);
use IPC::Run;
use PostgreSQL::Test::Utils;
use Test::More;

use Advise;

our @EXPORT = qw(
  AWKWARD CONTROLS start_watched capture client succeeds fails start_client finish_client
  insist write_file files_in waste_items waste_events waste_awkward waste_unready waste_tenants
  indexes_on
);

# What some shell, template, driver, page or terminal would act on.
use constant AWKWARD => qq{"'</script>#{x}%s :name`\$\$\\|\n\e[31m};
use constant CONTROLS => qr/[\x00-\x08\x0b-\x1f\x7f]|\xc2[\x80-\x9f]/;

# A server whose database postgres is watched, and which clients reach by default.
sub start_watched
{
	my $node = start_server(@_);

	sql($node, 'SELECT idx_advice_watch()');
	## no critic (RequireLocalizedPunctuationVars)
	@ENV{qw(PGHOST PGPORT PGDATABASE)} = ($node->host, $node->port, 'postgres');
	return $node;
}

sub start
{
	my ($command, $input) = @_;
	my $run = { in => \($input //= ''), out => '', err => '' };

	$run->{harness} = IPC::Run::start($command, $run->{in},
		\$run->{out}, \$run->{err}, IPC::Run::timeout($PostgreSQL::Test::Utils::timeout_default));
	return $run;
}

sub start_client
{
	my @arguments = @_;

	return start([ 'pg_idxadvise', @arguments ]);
}

# Returns the run, with its code, out and err.  A death by signal has no code.
sub finish_client
{
	my ($run) = @_;

	$run->{harness}->finish;
	my $status = $run->{harness}->full_result(0) || 0;
	$run->{code} = $status & 127 ? "signal $status" : $status >> 8;
	return $run;
}

# Presses Ctrl-C until the client gives up, and returns the finished run.
sub insist
{
	my ($run) = @_;

	wait_until(
		'the client gives up',
		sub {
			$run->{harness}->signal('INT');
			$run->{harness}->pump_nb;
			return $run->{err} =~ /interrupted/;
		});
	return finish_client($run);
}

# Runs any command, with the text as its input.
sub capture
{
	my ($command, $input) = @_;

	return finish_client(start($command, $input));
}

sub client
{
	my @arguments = @_;

	return finish_client(start_client(@arguments));
}

# One test of a run's exit code.  Returns its standard output.
sub succeeds
{
	my ($run, $name) = @_;

	local $Test::Builder::Level = $Test::Builder::Level + 1;
	is($run->{code}, 0, $name) or diag("$run->{out}$run->{err}");
	return $run->{out};
}

# One test of a run's exit code and message.
sub fails
{
	my ($run, $code, $message, $name) = @_;

	local $Test::Builder::Level = $Test::Builder::Level + 1;
	return like("exit $run->{code}\n$run->{err}", qr/\Aexit $code\n(?s:.*)$message/, $name);
}

# Returns the path.
sub write_file
{
	my ($path, $text) = @_;

	unlink $path;
	append_to_file($path, $text);
	return $path;
}

sub files_in
{
	my ($folder) = @_;
	my @names = sort grep { !/^(\.\.?|__pycache__)$/ } slurp_dir($folder);

	return @names;
}

# After each of these, one more index is advised.

sub waste_items
{
	my ($node, $database) = @_;

	create_items($node, $database);
	sql($node, 'SELECT * FROM items WHERE owner = 7', $database);
	return;
}

# On a table with four partitions.
sub waste_events
{
	my ($node, $database) = @_;

	sql($node, <<~'SQL', $database);
		CREATE TABLE events (id int, device int, note text) PARTITION BY HASH (id);
		SELECT format('CREATE TABLE events_%s PARTITION OF events'
		              ' FOR VALUES WITH (MODULUS 4, REMAINDER %1$s)', n)
		FROM generate_series(0, 3) n \gexec
		INSERT INTO events SELECT g, g % 4000, md5(g::text) FROM generate_series(1, 24000) g;
		ANALYZE events;
		SELECT * FROM events WHERE device = 7;
		SQL
	return;
}

# On an expression with an AWKWARD constant, in a partitioned table with AWKWARD names.
sub waste_awkward
{
	my ($node, $database) = @_;
	my $name = AWKWARD =~ s/"/""/gr;
	my $constant = AWKWARD =~ s/'/''/gr;

	sql($node, <<~"SQL", $database);
		CREATE TABLE "t$name" (id int, "c$name" jsonb) PARTITION BY RANGE (id);
		CREATE TABLE "p$name" PARTITION OF "t$name" DEFAULT;
		INSERT INTO "t$name"
		SELECT g, jsonb_build_object('k$constant', g::text) FROM generate_series(1, 10000) g;
		ANALYZE "t$name";
		SELECT id FROM "t$name" WHERE "c$name" ->> 'k$constant' = '7'
		/* ``` <img src=x onerror=alert(1)> \xc2\x9b */ AND id > 0;
		SQL
	return;
}

# One that is not ready: at this random_page_cost the planner keeps walking the primary key.
sub waste_unready
{
	my ($node, $database) = @_;

	sql($node, <<~'SQL', $database);
		CREATE TABLE jobs AS
		SELECT g AS id, CASE WHEN g > 18000 THEN 0 ELSE 1 + g * 7919 % 300 END AS queue,
		       rpad(g::text, 240, '.') AS payload
		FROM generate_series(1, 20000) g;
		ALTER TABLE jobs ADD PRIMARY KEY (id);
		ANALYZE jobs;
		SET random_page_cost = 40;
		SELECT * FROM jobs WHERE queue = 0 ORDER BY id LIMIT 50;
		SQL
	return;
}

# One for each column given, "a" or "b", that replaces the table's index on (tenant).
sub waste_tenants
{
	my ($node, $table, @columns) = @_;

	sql($node, <<~"SQL" . join '', map { "SELECT * FROM $table WHERE tenant = 3 AND $_ = 7;" } @columns);
		CREATE TABLE $table AS
		SELECT g % 10 AS tenant, g / 10 AS a, 3000 - g / 10 AS b, md5(g::text)
		FROM generate_series(1, 30000) g;
		CREATE INDEX ON $table (tenant);
		ANALYZE $table;
		SQL
	return;
}

# Counts the indexes, other than primary keys, of the tables whose names are LIKE the pattern.
sub indexes_on
{
	my ($node, $pattern, $database) = @_;

	return sql($node, <<~"SQL", $database);
		SELECT count(*) FILTER (WHERE indisvalid) || ' valid, '
		       || count(*) FILTER (WHERE NOT indisvalid) || ' invalid'
		FROM pg_index JOIN pg_class c ON c.oid = indrelid
		WHERE relname LIKE '$pattern' AND NOT indisprimary
		  AND relnamespace = 'public'::regnamespace
		SQL
}

1;
