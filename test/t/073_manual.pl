# The SQL on the manual's pages runs as it stands, and prints what the pages show.
# Each page starts as its reader does, from the sample table of docs/advice.md.

use strict;
use warnings;

use Advise;
use File::Basename qw(dirname);
use PostgreSQL::Test::Utils;
use Test::More;

my $docs = dirname(__FILE__) . '/../../docs';
my $node = new_server('manual');

# The page on privacy comes last, since it stops the server from keeping values.
my @pages = qw(advice no-advice proving rollout dropping production evidence-format
  snapshot-format privacy);

sub sql_blocks
{
	my ($text) = @_;

	return $text =~ /^```sql\n(.*?)^```/msg;
}

# Figures depend on ANALYZE's sample and on the machine, and the layout depends on them.
sub without_figures
{
	my ($text) = @_;

	return $text =~ s/\b\d[\d,.]*(?: kB| MB| bytes)?\b/N/gr =~ s/[-+]{2,}//gr =~ s/\s+//gr;
}

my ($sample) = sql_blocks(slurp_file("$docs/advice.md"));

$node->start;

foreach my $name (@pages)
{
	my $page = slurp_file("$docs/$name.md");

	sql($node, 'CREATE DATABASE shop');

	my $output = sql(
		$node,
		join('',
			"\\pset format aligned\n\\pset tuples_only off\n",
			$sample, grep { $_ ne $sample } sql_blocks($page)),
		'shop');

	foreach my $shown ($page =~ /^```sql\n(?:(?!```).*\n)+```\n```text\n((?:(?!```).*\n)+)/mg)
	{
		ok(index(without_figures($output), without_figures($shown)) >= 0, "$name.md shows real output")
		  or diag "The page shows:\n$shown\nIts SQL printed:\n$output";
	}
	sql($node, 'SELECT idx_advice_reset()', 'shop');
	sql($node, 'DROP DATABASE shop');
}

done_testing();
