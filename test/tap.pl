# Runs TAP scripts side by side, and writes "PASSED FAILED" to a file.  A script
# that dies, hangs, breaks its plan or skips itself whole counts as a failure.
#
# Usage: perl test/tap.pl COUNTS-FILE SCRIPT...

use strict;
use warnings;

use TAP::Harness;

my ($counts_file, @scripts) = @ARGV;
my $seconds_per_script = $ENV{PG_TEST_SCRIPT_TIMEOUT} // 600;

my $harness = TAP::Harness->new(
	{
		jobs => $ENV{JOBS},
		timer => 1,
		failures => 1,
		verbosity => $ENV{VERBOSE} ? 1 : 0,
		exec => [ qw(timeout --foreground --kill-after=10), $seconds_per_script, $^X ],
	});
my $run = $harness->runtests(@scripts);

my ($passed, $failed) = (0, 0);
for my $script (@scripts)
{
	my ($parser) = $run->parsers($script);
	my $script_passed = $parser->passed - $parser->skipped;
	my $script_failed = $parser->failed;

	if (!$script_failed && ($parser->has_problems || !$script_passed))
	{
		print "$script broke off or ran no test\n";
		$script_failed = 1;
	}
	$passed += $script_passed;
	$failed += $script_failed;
}
printf "%d skipped\n", scalar $run->skipped if $run->skipped;

open my $counts, '>', $counts_file or die "cannot write $counts_file: $!\n";
print {$counts} "$passed $failed\n";
close $counts or die "cannot write $counts_file: $!\n";
