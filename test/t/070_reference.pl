# The reference page and the product name the same functions, columns, views,
# settings, verdicts, flags and exit codes, with the same types.  The page is
# the promise: a failure here after a release means that a change breaks it.

use strict;
use warnings;

use Advise;
use File::Basename qw(dirname);
use PostgreSQL::Test::Utils;
use Test::More;

my $project = dirname(__FILE__) . '/../..';
my $page = slurp_file("$project/docs/reference.md");
my $node = start_server('reference');

# The rows, as lists of cells without backticks, of the table with this first heading.
sub table
{
	my ($heading) = @_;
	my ($body) = $page =~ /^\| `?\Q$heading\E`? \|.*\n\|[-|]+\n((?:\|.*\n)+)/m;

	return map { [ split /\s*\|\s*/, s/^\| |`//gr ] } split /\n/, $body // '';
}

sub lines
{
	my ($query) = @_;

	return split /\n/, sql($node, $query) =~ s/timestamp with time zone/timestamptz/gr;
}

my $members = <<~'SQL';
	(SELECT objid FROM pg_depend WHERE deptype = 'e'
	 AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'pg_idxadvise'))
	SQL

is_deeply(
	[ sort $page =~ /^(idx_advice\w*\(.*\) returns .*)$/mg ],
	[   sort(lines(<<~"SQL")) ],
		SELECT format('%s(%s) returns %s', proname, pg_get_function_identity_arguments(oid),
		              lower(pg_get_function_result(oid)))
		FROM pg_proc WHERE oid IN $members
		SQL
	'functions');

my @types = lines("SELECT typname FROM pg_type WHERE oid IN $members AND typrelid IN (SELECT oid FROM pg_class WHERE relkind = 'c')");
is_deeply([ sort $page =~ /^\| `(idx_advice\w+)` \| Type \|/mg ], [ sort @types ], 'result types');
foreach my $type (@types)
{
	is_deeply(
		[ map { "$_->[0] $_->[1]" } table($type) ],
		[ lines(<<~"SQL") ],
			SELECT attname || ' ' || format_type(atttypid, NULL) FROM pg_attribute
			WHERE attrelid = '$type'::regclass AND attnum > 0 ORDER BY attnum
			SQL
		"columns of $type");
}

my ($views) = $page =~ /^## Views\n(.*?)^## /ms;
is_deeply([ sort $views =~ /^### (\w+)/mg ],
	[ sort(lines("SELECT relname FROM pg_class WHERE relkind = 'v' AND oid IN $members")) ], 'views');
is(sql($node, <<~"SQL"), '', 'every function and view has a comment');
	SELECT proname FROM pg_proc WHERE oid IN $members AND obj_description(oid, 'pg_proc') IS NULL
	UNION ALL
	SELECT relname FROM pg_class
	WHERE oid IN $members AND relkind = 'v' AND obj_description(oid, 'pg_class') IS NULL
	SQL

is_deeply(
	[ sort map { "@$_[0 .. 2]" } table('Setting') ],
	[ sort(lines(<<~'SQL')) ],
		LOAD 'pg_idxadvise';
		SELECT concat_ws(' ', name, vartype, current_setting(name)) FROM pg_settings
		WHERE starts_with(name, 'pg_idxadvise.')
		SQL
	'settings and their defaults');

my @verdicts = slurp_file("$project/src/advise/verdicts.c") =~ /\[VERDICT_\w+\] = "(\w+)"/g;
my @explained = slurp_file("$project/docs/no-advice.md") =~ /^\| `(\w+)` \|/mg;
my ($order) = $page =~ /^(`advised`,.*?)\n\n/ms;
is_deeply([ $order =~ /`(\w+)`/g ], \@verdicts, 'verdicts, in their order');
is_deeply([ sort @explained ], [ sort @verdicts ], 'each verdict is explained');

my %flags = map { $_->[0] => [ split /, /, $_->[1] ] } table('Command');
my $common = delete $flags{all};
my ($overview) = run_command([qw(pg_idxadvise --help)]);
my ($commands) = $overview =~ /^Commands:\n(.*?)\n\n/ms;
is_deeply([ sort keys %flags ], [ sort $commands =~ /^  (\w+)/mg ], 'commands');
foreach my $command (sort keys %flags)
{
	my ($help) = run_command([ 'pg_idxadvise', $command, '--help' ]);

	is_deeply(
		[ sort @$common, @{ $flags{$command} } ],
		[ sort grep { defined } $help =~ /^ +(?:(-.), )?(--[a-z-]+)/mg ],
		"flags of $command");
}

is_deeply(
	[ map { $_->[0] } table('Exit code') ],
	[ 0, slurp_file("$project/src/cli/client.h") =~ /^#define EXIT_\w+ (\d+)/mg ],
	'exit codes');

done_testing();
