# The client on tenants: one item in a report, one migration, and a build for each.

use strict;
use warnings;

use Test::More;

use Advise;
use Client;

my $node = start_watched('tenants', "pg_idxadvise.tenant_schemas = 'shop%'",
	'pg_idxadvise.unused_after = 0');

sql($node, <<~'SQL');
	SELECT format('CREATE SCHEMA shop%s', n),
	       format('CREATE TABLE shop%s.orders AS SELECT g AS id, g %% 500 AS customer, md5(g::text)
	               FROM generate_series(1, 5000) g', n),
	       format('CREATE INDEX idle ON shop%s.orders (id)', n)
	FROM generate_series(1, 4) n \gexec
	ANALYZE;
	SET search_path = shop2;
	SELECT * FROM orders WHERE customer = 7;
	SQL

sub built
{
	return sql($node, <<~'SQL');
		SELECT string_agg(schemaname, ' ' ORDER BY schemaname) FROM pg_indexes
		WHERE indexname = 'orders_customer_idx'
		SQL
}

my $report = succeeds(client('report'), 'report');
is(scalar(() = $report =~ /CREATE INDEX CONCURRENTLY orders_customer_idx/g), 1, 'shows the family once');
like($report, qr/^1\. orders \(customer\) in 4 of 4 tenants$/m, 'with its tenants counted');
like($report, qr/idle \(one of 4 tenants/, 'and its unused index');
is(scalar(() = $report =~ /DROP INDEX/g), 1, 'once');

my %native = (rails => qr/add_index "orders"/, ecto => qr/index\("orders"/,
	alembic => qr/is_missing\('"orders_customer_idx"'\)/, django => qr/ON orders /);
foreach my $format (sort keys %native)
{
	my $code = succeeds(client('migration', '--format', $format), "a migration for $format");

	like($code, $native{$format}, 'builds the index');
	unlike($code =~ s/^#.*//mgr, qr/shop\d|null/, 'and names no schema');
}

my $script = succeeds(client('migration'), 'a migration in SQL');
my ($up) = $script =~ /\A(.*?)^-- File: \S*down/ms;
sql($node, "SET search_path = shop2;\n" . ($up // $script));
is(built(), 'shop2', 'builds in the schema on the search path');

fails(client(qw(apply --yes --verify 1s)), 3, qr/several tenants/, '--verify is refused');

my $holder = connect_to($node);
$holder->query('BEGIN; LOCK shop3.orders IN SHARE MODE');
my $run = start_client(qw(apply --yes));
wait_until('the build for shop3 waits',
	sub { sql($node, "SELECT count(*) FROM pg_locks WHERE NOT granted AND locktype = 'relation'") });
sql($node, 'SELECT pg_cancel_backend(pid) FROM pg_locks WHERE NOT granted');
fails(finish_client($run), 3, qr/again to resume/, 'apply is stopped at one tenant');
$holder->query('COMMIT');
is(built(), 'shop1 shop2', 'having done those before it');
succeeds(client(qw(apply --yes)), 'it resumes');
is(built(), 'shop1 shop2 shop3 shop4', 'and does the rest');
is(advised($node), '', 'which ends the advice');

no_crash($node);
done_testing();
