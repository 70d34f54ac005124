# Each way to install gives a working extension and client: the PGXN archive, the
# Debian package, and a git clone.  Each goes into a fresh private installation.

use strict;
use warnings;

use File::Basename qw(basename);
use IPC::Run;
use JSON::PP qw(decode_json);
use PostgreSQL::Test::Utils;
use Test::More;

# The installation on PATH already has the extension; start from its original.
local $ENV{PG_CONFIG} = $ENV{ORIGINAL_PG_CONFIG};
local $ENV{WORK} = PostgreSQL::Test::Utils::tempdir;
local $ENV{COPT} = ($ENV{COPT} // q()) =~ s/--coverage.*//r;

append_to_file("$ENV{WORK}/main_job.sql", <<'SQL');
CREATE TABLE orders AS SELECT n AS id, n % 5000 AS customer FROM generate_series(1, 300000) n;
ANALYZE orders;
CREATE EXTENSION pg_idxadvise;
SELECT * FROM orders WHERE customer = 7 \g /dev/null
SELECT table_name, index_columns FROM idx_advice();
SQL

# Returns what a shell script prints.  The script must succeed.
sub shell
{
	my ($script, @launcher) = @_;
	my ($out, $err);
	IPC::Run::run([ @launcher, qw(bash -euo pipefail -c), $script ], \undef, \$out, \$err)
	  or die "this script failed:\n$script\n$out$err";
	chomp $out;
	return $out;
}

# The same, beside an installation that lacks the extension.
sub in_bare_sandbox
{
	my ($script) = @_;
	return shell($script, qw(test/sandbox.sh --no-install));
}

my $main_job = <<'SH';
"$SANDBOX/project/test/cluster.sh" psql -XAtq -v ON_ERROR_STOP=1 -f "$WORK/main_job.sql"
SH
my $client = qq{"\$("\$PG_CONFIG" --bindir)/pg_idxadvise" --version\n};
my $works = qr/^orders\|customer\n.*pg_idxadvise/;

like(
	in_bare_sandbox("{ $main_job } 2>&1 || true"),
	qr/extension "pg_idxadvise" is not available/,
	'a bare installation lacks the extension');

local $ENV{ARCHIVE} = shell('make -s dist');
my $folder = basename($ENV{ARCHIVE}, '.zip');
my $meta = decode_json(shell(qq{unzip -p "\$ARCHIVE" $folder/META.json}));
ok($meta->{$_}, "META.json has $_") for qw(abstract license maintainer meta-spec);
is("$meta->{name}-$meta->{version}", $folder, 'META.json names the archive');
like($meta->{version}, qr/^\d+\.\d+\.\d+$/, 'its version is a semantic one');

my %in_archive = map { $_ => 1 } split /\n/, shell('unzip -Z1 "$ARCHIVE"');
ok($in_archive{"$folder/$_"}, "the archive has $_")
  for @{ $meta->{provides}{pg_idxadvise} }{qw(file docfile)};

like(in_bare_sandbox(<<'SH' . $main_job . $client), $works, 'pgxn installs the archive');
cd
pgxn install --nosudo --pg_config "$PG_CONFIG" "$ARCHIVE" >&2
SH

local $ENV{DEB} = shell('make -s deb');
like(shell('dpkg-deb --field "$DEB" Depends'),
	qr/^postgresql-\d+, .*libpq5/, 'the Debian package depends on its server and on libpq');
like(in_bare_sandbox(<<'SH' . $main_job . <<'SH'), $works, 'it works, with the client in /usr/bin');
dpkg-deb --extract "$DEB" "$SANDBOX/root"
SH
"$SANDBOX/root/usr/bin/pg_idxadvise" --version
SH

my $from_clone = in_bare_sandbox(<<'SH' . $main_job . $client . <<'SH');
git init --quiet
git add --all
git -c user.name=test -c user.email=test@example.invalid commit --quiet --message=test
git clone --quiet "file://$PWD" ~/clone
cd ~/clone
find "$SANDBOX/root" ! -type d | sort >~/before
make install >&2
SH
echo "untracked: $(git status --porcelain)."
make uninstall >&2
echo "changed: $(find "$SANDBOX/root" ! -type d | sort | comm -3 - ~/before)."
make clean >&2
echo "built: $(git status --porcelain --ignored)."
SH
like($from_clone, $works, 'make install works in a clone');
like($from_clone, qr/^untracked: \.$/m, 'git ignores what make builds');
like($from_clone, qr/^changed: \.$/m, 'make uninstall removes all that was installed, and no more');
like($from_clone, qr/^built: \.$/m, 'make clean removes all that was built');

done_testing();
