# Conditions that only the newer servers accept.  An older one must refuse the statement itself.

use strict;
use warnings;

use Advise;
use Test::More;

my $node = start_server('newer_sql', PRELOAD);
my $major = int(sql($node, 'SHOW server_version_num') / 10_000);

sql($node, <<~'SQL');
	CREATE TABLE docs AS
	SELECT jsonb_build_object('k', n) AS doc, repeat('.', 200) AS body
	FROM generate_series(1, 6000) n;
	ANALYZE docs;
	SQL

sql($node, <<~'SQL') if $major >= 18;
	ALTER TABLE docs ADD twice numeric GENERATED ALWAYS AS ((doc ->> 'k')::numeric * 2) VIRTUAL;
	SQL

for my $case (
	[ 18, 'twice = 10', qr/^advised.* \* / ],
	[ 17, q{JSON_VALUE(doc, '$.k' RETURNING int) = 10}, qr/^advised.*JSON_VALUE/ ],
	[ 17, q{JSON_QUERY(doc, '$.k' RETURNING jsonb WITH WRAPPER) = '[10]'}, qr/^advised.*JSON_QUERY/ ])
{
	my ($since, $condition, $expected) = @$case;
	my $error = sql_error($node, "SELECT idx_advice_reset(); SELECT * FROM docs WHERE $condition");

	like($major < $since ? $error : sql($node, 'SELECT verdict, detail FROM idx_advice_why()'),
		$major < $since ? qr/ERROR/ : $expected, $condition);
}

no_crash($node);
done_testing();
