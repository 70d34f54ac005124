# The saved file through crashes and damage, and a server that is short of a
# worker slot or of shared memory.

use strict;
use warnings;

use Advise;
use File::Path qw(remove_tree);
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_server('durable', PRELOAD);
my $file = $node->data_dir . '/' . SAVED_FILE;
my $lookup = 'SELECT count(*) FROM items WHERE owner = 7';
create_items($node);

sub is_saved
{
	return -f $file && slurp_file($file) =~ /owner = 7/;
}

# A reload wakes the saver, as the end of its minute would.
sql($node, $lookup);
wait_until('the evidence is saved', sub { $node->reload; is_saved() });
$node->stop('immediate');
$node->start;
is(calls_of($node, 'owner ='), 1, 'what was saved survives a crash');

sql($node, 'SELECT idx_advice_reset()');
wait_until('the reset is saved', sub { !is_saved() });
$node->stop('immediate');
$node->start;
is(calls_of($node, 'owner ='), 0, 'and so does a reset');

my $client = connect_to($node);
$client->query("$lookup; UPDATE items SET batch = 1 WHERE id = 1; DELETE FROM items WHERE id < 4");
$node->stop;
$client->quit;
my $good = slurp_file($file);
like($good, qr/"deleted":3/, 'a shutdown saves what open connections had counted');

my %damaged = (
	'cut short' => [ substr($good, 0, length($good) / 2), qr/invalid input syntax for type json/ ],
	'of zeros' => [ "\0" x 100, qr/invalid byte sequence/ ],
	'not in UTF-8' => [ $good =~ s/owner = 7/owner = \xff/r, qr/invalid byte sequence/ ],
	'with a bad field' => [ $good =~ s/"calls":1/"calls":-1/r, qr/"calls" is out of range/ ],
	'too new' => [ $good =~ s/"format": 1/"format": 2/r, qr/format 2, newer than format 1/ ]);
for my $kind (sort keys %damaged)
{
	my ($content, $cause) = @{ $damaged{$kind} };
	my $logged = -s $node->logfile;

	unlink $file;
	append_to_file($file, $content);
	$node->start;
	is(sql($node, "$lookup; SELECT sum(calls) FROM idx_advice_statements"),
		"10\n1", "a file $kind costs only its own evidence");
	$node->stop;
	like(slurp_file($node->logfile, $logged), qr/cannot use.*$cause.*\n.*set aside/, 'the log says why');
	my @aside = glob "$file.unread.*";
	is_deeply([ map { slurp_file($_) } @aside ], [$content], 'and it is set aside unchanged');
	unlink @aside;
}

mkdir "$file.new";
$node->start;
wait_until('saving fails', sub { sql($node, 'SELECT saving FROM idx_advice_info') =~ /^failing/ });
ok(is_saved(), 'a save that fails leaves the last file');
remove_tree("$file.new");
wait_until('saving works', sub { $node->reload; sql($node, 'SELECT saving FROM idx_advice_info') eq 'on' });

# Runs a statement between a start and a stop, and returns what the server logged.
sub log_of_a_run
{
	my $logged = -s $node->logfile;

	$node->start;
	sql($node, "$lookup; SELECT * FROM idx_advice_info");
	$node->stop;
	return slurp_file($node->logfile, $logged);
}

$node->stop;
$good = slurp_file($file);
chmod 0, $file;
like(log_of_a_run(), qr/cannot use.*Permission denied\n.*No evidence is saved/, 'a file that cannot be opened');
chmod 0600, $file;
is(slurp_file($file), $good, 'is not overwritten');

symlink '/dev/full', "$file.new" or die "symlink: $!\n";
like(log_of_a_run(), qr/could not save .* No space left on device/, 'a full disk');
ok(is_saved(), 'leaves the last file');

unlink $file;
mkdir $file;
like(log_of_a_run(), qr/cannot use.*could not read it: Is a directory/, 'a file that cannot be read');
rmdir $file;
append_to_file($file, $good);

# The worker finds the library by the server's path, and a connection by its database's.
$node->start;
sql($node, q(ALTER DATABASE postgres SET dynamic_library_path = '$libdir'));
$node->stop;
$node->append_conf('postgresql.conf', "shared_preload_libraries = ''\ndynamic_library_path = '/nowhere'");
$node->start;
like(sql($node, 'SELECT saving FROM idx_advice_info'),
	qr/^off: the worker has not started/, 'idx_advice_info tells of a worker that could not start');

# A release with another layout, installed under a running server.
my $library = sql($node, q(SELECT setting FROM pg_config WHERE name = 'PKGLIBDIR')) . '/pg_idxadvise.so';
my $other = PostgreSQL::Test::Utils::tempdir . '/other.so';
append_to_file($other, slurp_file($library) =~ s/pg_idxadvise layout \d/pg_idxadvise layout 0/gr);
like(
	sql_error($node, <<~"SQL"),
		CREATE FUNCTION pg_temp.info() RETURNS SETOF idx_advice_state AS '$other', 'idx_advice_info_1_0' LANGUAGE C;
		SELECT pg_temp.info();
		SQL
	qr/another release of the library has made the store\nHINT: +Restart/,
	"a library leaves another release's store alone");

$node->append_conf('postgresql.conf', PRELOAD . "\ndynamic_library_path = '\$libdir'");
$node->append_conf('postgresql.conf', 'max_worker_processes = 0');
$node->restart;
is(sql($node, "$lookup; SELECT sum(calls) FROM idx_advice_statements"),
	"10\n2", 'without a worker slot the file is loaded and statements are watched');
like(sql($node, 'SELECT saving FROM idx_advice_info'),
	qr/^off: .*max_worker_processes/, 'and idx_advice_info says that nothing is saved');

# Segments of this type are files, so a folder that refuses them is a full /dev/shm.
$node->append_conf('postgresql.conf', 'dynamic_shared_memory_type = mmap');
$node->restart;
chmod 0500, $node->data_dir . '/pg_dynshmem';
is(sql_error($node, $lookup), '', 'without shared memory a statement runs undisturbed');
like(slurp_file($node->logfile), qr/pg_idxadvise is not watching this connection/, 'the log says so');
like(
	sql_error($node, 'SELECT * FROM idx_advice()'),
	qr/could not get its shared memory.*HINT.*store_size/s,
	'and so does idx_advice()');
chmod 0700, $node->data_dir . '/pg_dynshmem';
is(sql($node, "$lookup; SELECT sum(calls) FROM idx_advice_statements"),
	"10\n2", 'watching starts when there is memory');

no_crash($node);
done_testing();
