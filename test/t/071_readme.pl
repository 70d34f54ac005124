# The README's SQL runs as it stands, and gives the advice that the README shows.

use strict;
use warnings;

use Advise;
use File::Basename qw(dirname);
use PostgreSQL::Test::Utils;
use Test::More;

my $project = dirname(__FILE__) . '/../..';
my $readme = slurp_file("$project/README.md");
my $node = new_server('readme');

$node->start;

my $output = sql($node, join '', $readme =~ /^```sql\n(.*?)^```/msg);
my ($shown) = $readme =~ /^```text\n(.*?)^```/ms;

# The estimates depend on ANALYZE's sample and on the machine.
s/^( +(?:Gain|Own gain|Size) +about).*$/$1/mg foreach $output, $shown;
like($output, qr/\Q$shown\E/, 'the report is the one shown');
like($output, qr/^\d+\|faster\|t\|/m, 'the proof finds the statement faster');
is( sql($node,
		"SELECT indisvalid FROM pg_index WHERE indexrelid = 'workspaces_batch_id_id_idx'::regclass"),
	't',
	'the rollout builds the index');
is(sql($node, 'SELECT count(*) FROM pg_db_role_setting'), 0, 'no preload setting is left');

foreach my $file ("$project/README.md", glob "$project/docs/*.md")
{
	my @broken = grep { !-e dirname($file) . "/$_" } slurp_file($file) =~ /\]\(([^)#:]+)[)#]/g;

	is("@broken", '', 'the links of ' . ($file =~ s{.*/}{}r) . ' lead to files');
}

done_testing();
