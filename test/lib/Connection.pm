# A psql that stays connected.  The server's own background_psql differs between
# releases, and stops at the first error.

package Connection;

use strict;
use warnings;

use IPC::Run;
use PostgreSQL::Test::Utils;

my $END_MARK = 'end of script';

sub new
{
	my ($class, $connection_string) = @_;
	my $self = bless { input => '', output => '', errors => '' }, $class;

	$self->{timer} = IPC::Run::timeout($PostgreSQL::Test::Utils::timeout_default);
	$self->{psql} = IPC::Run::start([ 'psql', '-XAtq', '--dbname', $connection_string ],
		\$self->{input}, \$self->{output}, \$self->{errors}, $self->{timer});
	$self->{pid} = $self->query('SELECT pg_backend_pid()');
	return $self;
}

sub pid
{
	my ($self) = @_;

	return $self->{pid};
}

# Sends a script and does not wait for it.
sub begin
{
	my ($self, $script) = @_;

	$self->{output} = $self->{errors} = '';
	$self->{input} .= "$script\n;\n\\echo $END_MARK\n\\warn $END_MARK\n";
	$self->{timer}->start;
	$self->{psql}->pump_nb while length $self->{input};
	return;
}

# Waits for the script; returns its output, and its errors and notices.
sub finish
{
	my ($self) = @_;

	$self->{psql}->pump
	  while ($self->{output} !~ /$END_MARK\n/ || $self->{errors} !~ /$END_MARK\n/)
	  && $self->{psql}->pumpable;
	return map { s/\n?$END_MARK\n//r } @{$self}{qw(output errors)};
}

# Returns the script's output.  An error is fatal.
sub query
{
	my ($self, $script) = @_;

	$self->begin($script);
	my ($output, $errors) = $self->finish;
	die "$script\nfailed: $errors\n" if $errors =~ /ERROR:|FATAL:|connection to server/;
	return $output;
}

# Returns the script's errors and notices.
sub errors_of
{
	my ($self, $script) = @_;

	$self->begin($script);
	return ($self->finish)[1];
}

sub quit
{
	my ($self) = @_;

	$self->{input} .= "\\q\n";
	$self->{timer}->start;
	$self->{psql}->finish;
	return;
}

1;
