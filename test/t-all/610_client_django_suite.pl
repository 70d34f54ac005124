# The gate around Django's test runner, which creates its database and drops it,
# with the client and with the SQL recipe of docs/test-suites.md.

use strict;
use warnings;

use File::Path qw(make_path);
use PostgreSQL::Test::Utils;
use Test::More;

use Advise;
use Client;

my $node = start_watched('django');
my $folder = PostgreSQL::Test::Utils::tempdir;

sql($node, 'CREATE ROLE shop LOGIN CREATEDB');
make_path("$folder/shop");
write_file("$folder/shop/__init__.py", '');
write_file("$folder/settings.py", <<'PYTHON');
SECRET_KEY = "test"
INSTALLED_APPS = ["shop"]
DEFAULT_AUTO_FIELD = "django.db.models.AutoField"
DATABASES = {"default": {"ENGINE": "django.db.backends.postgresql", "NAME": "shop", "USER": "shop"}}
PYTHON
write_file("$folder/shop/models.py", <<'PYTHON');
import os
from django.db import models
class Order(models.Model):
    code = models.IntegerField(unique=True)
    email = models.CharField(max_length=80, db_index="INDEXED" in os.environ)
PYTHON
write_file("$folder/shop/tests.py", <<'PYTHON');
import os
from django.test import TestCase
from shop.models import Order
class Orders(TestCase):
    def test_lookups(self):
        Order.objects.create(code=1, email="a@example.org")
        self.assertEqual(Order.objects.get(email="a@example.org"), Order.objects.get(code=1))
        self.assertIsNone(os.getenv("BROKEN"))
PYTHON

local $ENV{PYTHONPATH} = $folder;
my @suite = qw(/usr/bin/python3 -m django test shop --settings settings);
my @check = (qw(check --role shop --), @suite);

my $run = client(@check);
fails($run, 1, qr/1 missing index/, 'a lookup by email lacks an index');
like($run->{out}, qr/shop_order \(email\)\n.*test_shop\n.*"shop_order"\."email" = /s,
	'in the test database, with its statement');
is(sql($node, "SELECT count(*) FROM pg_database WHERE datname = 'test_shop'"), 0, 'which is gone');

{
	local $ENV{INDEXED} = 1;
	fails(client(@check), 0, qr/no missing index/, 'with db_index, the suite passes');
	local $ENV{BROKEN} = 1;
	fails(client(@check), 3, qr/failed: .*exit code 1/, 'unless a test fails');
}
fails(client('check', '--', @suite), 3, qr/no statement was seen/, 'without --role it is blind');

my ($recipe) = slurp_file('docs/test-suites.md') =~ /^```sql\n(.*?)^```/ms;
$recipe =~ s/python manage\.py test/@suite >&2/;
like(succeeds(capture([qw(psql -XAtq -v ON_ERROR_STOP=1)], $recipe), 'the SQL recipe runs'),
	qr/^t\ntest_shop\|shop_order\|email\|CREATE INDEX/m, 'and finds the same');
is(sql($node, 'SELECT count(*) FROM pg_db_role_setting WHERE setrole <> 0'), 0, 'no setting stays');

no_crash($node);
done_testing();
