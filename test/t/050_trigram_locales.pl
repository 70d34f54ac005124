# Trigram advice in a database that folds case beyond ASCII, and under ICU's collations.

use strict;
use warnings;

use Advise;
use Test::More;

my $node = start_server('trigram_locales', PRELOAD);

sql($node, "CREATE DATABASE wide TEMPLATE template0 LOCALE 'C.UTF-8'");
sql($node, 'CREATE EXTENSION pg_idxadvise; CREATE EXTENSION pg_trgm', 'wide');

# Records the condition on a new table, and returns the verdict and the advice's caveat.
sub verdict_on
{
	my ($collation, $condition) = @_;

	return sql($node, <<~"SQL", 'wide');
		SET client_min_messages = warning;
		DROP TABLE IF EXISTS towns;
		CREATE TABLE towns AS
		SELECT left(md5(n::text), 12) COLLATE $collation AS name, repeat('.', 300) AS notes
		FROM generate_series(1, 6000) n;
		INSERT INTO towns VALUES ('ISPARTA'), (U&'SAINT-\\00C9TIENNE');
		ANALYZE towns;
		SELECT FROM idx_advice_reset();
		SELECT FROM towns WHERE $condition;
		SELECT verdict, detail, ready, caveat FROM idx_advice_why() LEFT JOIN idx_advice() ON true;
		SQL
}

sub proof
{
	return sql($node,
		"SELECT detail FROM idx_advice_prove('CREATE INDEX ON towns USING gin (name gin_trgm_ops)')",
		'wide');
}

like(verdict_on('"default"', "name ~* 'isparta'"), qr/^advised.*\|t\|$/m, "the database's collation is safe");
like(verdict_on('"C"', "name ILIKE '%isparta%'"), qr/^advised.*\|t\|.*regular expression/m,
	'ILIKE is safe under a collation that folds fewer letters');
like(verdict_on('"C"', "name ~ U&'\\00C9TIENNE|foobar'"), qr/^not_searchable.*regular expression/m,
	'a regular expression is not');
like(proof(), qr/goes from 1 to 0/, 'as a proof shows');

SKIP:
{
	skip 'the server has no ICU', 1
	  unless sql($node, "SELECT count(*) FROM pg_collation WHERE collprovider = 'i'");
	sql($node, <<~'SQL', 'wide');
		CREATE COLLATION turkish (provider = icu, locale = 'tr');
		CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level1', deterministic = false);
		SQL
	like(verdict_on('turkish', "name ILIKE U&'%\\0131sparta%'"), qr/^not_searchable.*ILIKE/m,
		'Turkish folds I in its own way');
	like(proof(), qr/goes from 1 to 0/, 'so the index loses a row');

	# LIKE takes a nondeterministic collation from 18.
	my $has_like = sql($node, 'SHOW server_version_num') >= 180_000;

	for my $condition ("name % 'isparta'", $has_like ? ("name LIKE 'ispar%'", "name LIKE '%spart%'") : ())
	{
		like(verdict_on('caseless', $condition), qr/^not_searchable.*nondeterministic/m, $condition);
	}
}

no_crash($node);
done_testing();
