# Active Record, Django and Alembic run the client's migrations, up and down.

use strict;
use warnings;

use Cwd qw(getcwd);
use File::Path qw(make_path);
use PostgreSQL::Test::Utils;
use Test::More;

use Advise;
use Client;

my $node = start_watched('tools');
my $folder = PostgreSQL::Test::Utils::tempdir;
my $source = getcwd();

chdir $folder or die "cannot enter $folder: $!\n";
make_path(qw(db/migrate shop/migrations alembic/versions));

# Each project has one migration already, which the new ones must follow.
write_file('db/migrate/20200101000000_first.rb',
	"class First < ActiveRecord::Migration[6.1]\nend\n");
write_file('migrate.rb', <<'RUBY');
require "logger"
require "active_record"
ActiveRecord::Base.establish_connection(adapter: "postgresql", database: "postgres", encoding: "utf8")
ActiveRecord::MigrationContext.new("db/migrate", ActiveRecord::SchemaMigration).migrate(ARGV[0]&.to_i)
RUBY

write_file($_, '') for qw(shop/__init__.py shop/migrations/__init__.py);
write_file('shop/migrations/0001_initial.py',
	"from django.db import migrations\nclass Migration(migrations.Migration): pass\n");
write_file('settings.py', <<'PYTHON');
SECRET_KEY = "test"
INSTALLED_APPS = ["shop"]
DATABASES = {"default": {"ENGINE": "django.db.backends.postgresql", "NAME": "postgres"}}
PYTHON

write_file('alembic.ini', "[alembic]\nscript_location = alembic\n");
write_file('alembic/versions/first.py',
	"revision = 'first'\ndown_revision = None\ndef upgrade(): pass\ndef downgrade(): pass\n");
write_file('alembic/env.py', <<'PYTHON');
from alembic import context
from sqlalchemy import create_engine
with create_engine("postgresql+psycopg2:///postgres").connect() as connection:
    context.configure(connection=connection)
    with context.begin_transaction():
        context.run_migrations()
PYTHON

my @django = qw(/usr/bin/python3 -m django migrate --settings settings);
my @tools = (
	[ 'rails', 'db/migrate', [qw(ruby migrate.rb)], [qw(ruby migrate.rb 0)] ],
	[ 'django', 'shop/migrations', \@django, [ @django, qw(shop zero) ] ],
	[ 'alembic', 'alembic/versions', [qw(alembic upgrade head)], [qw(alembic downgrade base)] ]);

waste_items($node);
waste_events($node);
waste_awkward($node);

# Each part of a definition that the tools have their own words for.
sql($node, <<'SQL');
CREATE EXTENSION pg_trgm;
CREATE TABLE parts AS
SELECT g % 3 AS "Kind", g * 7 % 9973 AS weight, g % 1000 = 0 AS late, md5(g::text) AS code,
       jsonb_build_object('k?:x%s #{y}', g::text) AS doc, point(g, g) AS place, repeat('x', 200) AS pad
FROM generate_series(1, 20000) g;
VACUUM ANALYZE parts;
SELECT * FROM parts ORDER BY "Kind", weight DESC LIMIT 3;
SELECT * FROM parts WHERE late ORDER BY code LIMIT 3;
SELECT * FROM parts WHERE code LIKE '%abcde%';
SELECT * FROM parts WHERE doc ->> 'k?:x%s #{y}' = '7';
SELECT count(place) FROM parts WHERE weight < 2000;
SQL

sub definitions
{
	return sql($node, <<~'SQL');
		SELECT pg_get_indexdef(indexrelid), indisvalid
		FROM pg_index JOIN pg_class c ON c.oid = indrelid
		WHERE relnamespace = 'public'::regnamespace AND NOT indisprimary ORDER BY 1
		SQL
}

for my $tool (@tools)
{
	my ($format, $output) = @$tool;
	my $paths = client('migration', '--format', $format, '--output', $output, '--batches', 2);

	is(succeeds($paths, "$format files are written") =~ tr/\n//, 2, 'one for each batch');
}

# What each tool must build, to the letter.
sql($node, 'SELECT sql FROM idx_advice(), idx_advice_rollout(ddl) \gexec');
my $wanted = definitions();
is(indexes_on($node, '%'), '13 valid, 0 invalid', 'the rollout itself builds its indexes');
like($wanted, qr/$_/, "one of them with $_") for qw(DESC WHERE INCLUDE gin_trgm_ops);
sql($node, <<'SQL');
SELECT format('DROP INDEX %s', oid::regclass) FROM pg_class
WHERE relkind IN ('i', 'I') AND NOT relispartition AND relname <> 'items_pkey'
  AND relnamespace = 'public'::regnamespace \gexec
SQL

for my $tool (@tools)
{
	my ($format, undef, $up, $down) = @$tool;

	my $reader = connect_to($node);

	$reader->query('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
	fails(capture([ 'env', 'PGOPTIONS=-c lock_timeout=100', @$up ]),
		1, qr/lock timeout/, "$format meets a lock timeout in a build");
	$reader->quit;
	succeeds(capture($up), "$format migrates up when it is run again");
	is(definitions(), $wanted, 'to the same indexes');
	succeeds(capture($down), "$format migrates down");
	is(definitions(), '', 'to none');
}

# With the printed lines in its models, Alembic's autogenerate proposes no change of index.
my @lines = client(qw(migration --format alembic))->{err} =~ /public\.parts, declare: (.*)/g;
write_file('compare.py', <<'PYTHON');
import sys
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
models = sa.MetaData()
sa.Table("parts", models, *[sa.Column(name, sa.Text) for name in "Kind weight late code doc place".split()],
         *map(eval, sys.argv[1:]))
with sa.create_engine("postgresql+psycopg2:///postgres").connect() as connection:
    changes = compare_metadata(MigrationContext.configure(connection), models)
print(sum("index" in change[0] and change[1].table.name == "parts" for change in changes))
PYTHON
succeeds(capture([qw(alembic upgrade head)]), 'Alembic migrates up again');
cmp_ok(capture([qw(/usr/bin/python3 compare.py)])->{out}, '>=', 4, 'and would drop what its models lack');
is(capture([ qw(/usr/bin/python3 compare.py), @lines ])->{out}, "0\n", 'but not with the printed lines');
succeeds(capture([qw(alembic downgrade base)]), 'and down');

# In a folder that does not tell the app, the second batch finds it from its own module.
unlink glob 'shop/migrations/000*.py';
succeeds(client(qw(migration --format django -o elsewhere --batches 2)), 'Django files for no known app');
rename "elsewhere/$_", "shop/migrations/$_" for files_in('elsewhere');
succeeds(capture(\@django), 'run once they are moved into one');
is(definitions(), $wanted, 'and build the same indexes');

# The migration is in the app that Django migrates first, and the tables are in later ones.
for my $app (qw(accounts orders stock unrelated))
{
	my $meta = $app eq 'stock' ? "    class Meta:\n        db_table = 'legacy'\n" : '';

	make_path("$app/migrations");
	write_file($_, '') for "$app/__init__.py", "$app/migrations/__init__.py";
	write_file("$app/models.py", "from django.db import models\nclass Item(models.Model):\n$meta    pass\n");
}
write_file('project.py', <<'PYTHON');
import os
SECRET_KEY = "test"
INSTALLED_APPS = ["accounts", "orders", "stock", "unrelated"]
DATABASES = {"default": {"ENGINE": "django.db.backends.postgresql", "NAME": os.environ["DB"]}}
PYTHON

sub manage
{
	my ($database, @arguments) = @_;

	return succeeds(
		capture([ 'env', "DB=$database", qw(/usr/bin/python3 -m django), @arguments, '--settings=project' ]),
		"@arguments in $database");
}

sub add_field
{
	my ($field, @apps) = @_;

	append_to_file("$_/models.py", "    $field = models.IntegerField(null=True)\n") for @apps;
	return manage('live', 'makemigrations');
}

sql($node, 'CREATE DATABASE live; CREATE DATABASE fresh');
manage('live', 'makemigrations');
add_field('k', qw(orders stock));
manage('live', 'migrate');
sql($node, 'CREATE EXTENSION pg_idxadvise; SELECT idx_advice_watch()', 'live');
sql($node, "INSERT INTO $_ (k) SELECT generate_series(1, 30000); ANALYZE; SELECT * FROM $_ WHERE k = 7", 'live')
  for qw(orders_item legacy);
succeeds(client(qw(migration live --format django -o accounts/migrations)), "other apps' tables");
manage($_, 'migrate') for qw(live fresh);
is(indexes_on($node, $_, 'fresh'), '1 valid, 0 invalid', "$_ has its index in a fresh database")
  for qw(orders_item legacy);
add_field('later', 'orders');
manage('live', 'migrate');
manage('live', qw(migrate unrelated zero));
is(indexes_on($node, 'legacy', 'live'), '1 valid, 0 invalid', 'undoing an unrelated app keeps the indexes');

chdir $source or die "cannot enter $source: $!\n";
no_crash($node);
done_testing();
