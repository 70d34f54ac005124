# The README's SQL runs as it stands and prints what the README shows, as does the example that
# opens the page on remedies.  Every link in the manual leads to a file and a heading.

use strict;
use warnings;

use Advise;
use File::Basename qw(basename dirname);
use PostgreSQL::Test::Utils;
use Test::More;

my $project = dirname(__FILE__) . '/../..';
my $readme = slurp_file("$project/README.md");
my $node = new_server('readme');

$node->start;

sub blocks
{
	my ($language, $page) = @_;

	return $page =~ /^```$language\n(.*?)^```/msg;
}

my $output = sql($node, join '', blocks('sql', $readme));
my ($report, $outcome) = blocks('text', $readme);

# The estimates depend on ANALYZE's sample and on the machine.
s/^( +(?:Gain|Own gain|Size) +about).*$/$1/mg foreach $output, $report;
like($output, qr/\Q$report\E/, 'the report is the one shown');
like($output, qr/^faster\|\d{4}\|\d$/m, 'the proof finds the statement faster');
is( sql($node,
		"SELECT indisvalid FROM pg_index WHERE indexrelid = 'workspaces_batch_id_id_idx'::regclass"),
	't',
	'the rollout builds the index');

my ($index, $status) = $outcome =~ /^ (\w+) \| (\w+) \|.*\d$/m;

like($output, qr/^$index\|$status\|\d{4}\|\d$/m, 'its outcome is the one shown');
is(sql($node, 'SELECT count(*) FROM pg_db_role_setting'), 0, 'no preload setting is left');

my $remedies = slurp_file("$project/docs/remedies.md");
my ($example) = blocks('sql', $remedies);
my ($remedy) = blocks('text', $remedies);

$remedy =~ s/^(\w+) +\| /$1|/mg;
$remedy =~ s/\d+\n\z//;
like(sql($node, "CREATE EXTENSION pg_idxadvise;\n$example"), qr/\Q$remedy\E\d/, 'the remedy is the one shown');

# As GitHub makes them from the headings.
sub anchors
{
	my ($file) = @_;
	my $page = slurp_file($file) =~ s/^```.*?^```//msgr;

	return map { lc =~ s/[^\w -]//gr =~ tr/ /-/r } $page =~ /^#+ (.*)/mg;
}

sub is_broken
{
	my ($file, $link) = @_;
	my ($path, $anchor) = split /#/, $link;
	my $target = $path eq '' ? $file : dirname($file) . "/$path";

	return !-e $target || (defined $anchor && !grep { $_ eq $anchor } anchors($target));
}

my @pages = glob "$project/docs/*.md";

foreach my $file ("$project/README.md", @pages)
{
	my @links = slurp_file($file) =~ /(?:\]\(|<img src=")([^)":]+)[)"]/g;

	is(join(' ', grep { is_broken($file, $_) } @links), '', 'the links of ' . basename($file) . ' lead somewhere');
}
is(join(' ', grep { index($readme, "(docs/$_") < 0 } map { basename($_) } @pages), '', 'the README names every page');

done_testing();
