# The demo runs to its end, advises the two indexes that it is about, and builds them.

use strict;
use warnings;

use IPC::Run;
use Test::More;

ok(IPC::Run::run(['test/demo/run'], \undef, \my $out, \my $err), 'the demo succeeds');
is($err, '', 'without a warning');

my $text = $out =~ s/\s+/ /gr;
like($text, qr/\(batch_spec_id, id\)/, 'it advises the workspace index');
like($text, qr/\(top_level_namespace_id, repository_id, manifest_id, name\)/, 'and the tag index');

for my $lookup (qw(workspaces tags))
{
	my ($before, $after) = $out =~ /^ *$lookup +\| +(\d+) \| +(\d+) \| +[\d.]+ \|/m;
	cmp_ok($before // 0, '>', 10 * ($after // 0), "the $lookup lookup reads far fewer pages");
}

like($text, qr/tags_by_manifest \| redundant/, 'the old tag index can go');
like($text, qr/ON public.orders \(customer_id\)/, 'a database without the extension gets advice');
like($text, qr/ms_saved [-+]+ (\w+ \| faster \| \d+ (\| \d+ ){3}){2}\z/, 'it ends with two measured outcomes');

done_testing();
