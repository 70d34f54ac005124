# The client on a terminal: the question, colour, the progress bar and the Ctrl-C key.

use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Test::More;

use Advise;
use Client;

my $node = start_watched('terminal');
my $folder = PostgreSQL::Test::Utils::tempdir;
my $DONE = qr/^exit \d+ *$/m;

sub tmux
{
	my @arguments = @_;

	return capture([ qw(tmux -f /dev/null -S), "$folder/tmux", @arguments ])->{out};
}

END { local $? = $?; tmux('kill-server') if defined $folder }

# Returns the screen, with its colours, once it matches.
sub screen_with
{
	my ($pattern) = @_;
	my $screen;

	wait_until("the screen shows $pattern", sub { ($screen = tmux(qw(capture-pane -peJ))) =~ $pattern });
	return $screen =~ s/ +$//mgr;
}

sub type_command
{
	my ($command) = @_;

	tmux('send-keys', 'clear', 'Enter');
	screen_with(qr/\A\$\s*\z/);
	return tmux('send-keys', "$command; echo exit \$?", 'Enter');
}

tmux(qw(new-session -d -x 80 -y 40), 'env PS1="$ " HISTFILE= bash --norc');

type_command('pg_idxadvise report nowhere');
like(screen_with($DONE), qr/\e\[[\d;]*31merror:/, 'an error is red');
type_command('NO_COLOR=1 pg_idxadvise report nowhere');
unlike(screen_with($DONE), qr/\e/, 'but not under NO_COLOR');
type_command('pg_idxadvise import');
like(screen_with($DONE), qr/needs a file.*exit 2/s, 'import does not wait for typing');

type_command('pg_idxadvise report -W; stty -a');
screen_with(qr/Password:/);
tmux(qw(send-keys C-c));
like(screen_with($DONE), qr/interrupted.*\secho\s/s, 'Ctrl-C at the password leaves typing visible');

waste_items($node);
type_command('pg_idxadvise apply');
screen_with(qr/\[y\/N\]/);
tmux(qw(send-keys C-c));
like(screen_with($DONE), qr/interrupted.*exit 3/s, 'Ctrl-C at the question');

my $writer = connect_to($node);
$writer->query('BEGIN; DELETE FROM items WHERE id = 1');
type_command('pg_idxadvise apply');
screen_with(qr/\[y\/N\]/);
tmux(qw(send-keys y Enter));
like(screen_with(qr/waiting/), qr/^  \[\.{20}\] +0% waiting for the transaction of process \d+\s*\z/m,
	'a bar shows what the build waits for');
tmux(qw(send-keys C-c));
unlike(screen_with($DONE), qr/waiting/, 'Ctrl-C erases it');
$writer->quit;

# A build that stops halfway through the table, for as long as the test holds a lock.
sql($node, <<'SQL');
CREATE FUNCTION public.gated(id int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS $$
BEGIN
    IF id = 10000 AND current_query() LIKE 'CREATE INDEX%' THEN
        PERFORM pg_advisory_xact_lock_shared(1);
    END IF;
    RETURN id;
END $$;
SELECT * FROM items WHERE gated(id) = 7;
SQL
my $gate = connect_to($node);
$gate->query('SELECT pg_advisory_lock(1)');
type_command('pg_idxadvise apply --yes');
like(screen_with(qr/ (49|50|51)% building/), qr/\[#{9,10}\.{10,11}\] .* scanning table/,
	'the bar follows the build');
$gate->quit;
like(screen_with($DONE), qr/^Built the index.*exit 0/ms, 'which then ends');
is(indexes_on($node, 'items'), '2 valid, 0 invalid', 'and has made up for the cancelled one');

type_command("pg_idxadvise check -- sh -c 'echo running; sleep 600'");
screen_with(qr/^running/m);
tmux(qw(send-keys C-c));
like(screen_with($DONE), qr/interrupted.*exit 3/s, 'Ctrl-C ends a suite under check');
is(sql($node, 'SELECT count(*) FROM pg_db_role_setting WHERE setrole <> 0'), 0, 'and its settings');

no_crash($node);
done_testing();
