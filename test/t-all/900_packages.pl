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

# Advice without the extension, through a read-only login, and then with it.
append_to_file("$ENV{WORK}/jobs.sh", <<'SH');
psql -Xq -v ON_ERROR_STOP=1 <<'SQL'
CREATE TABLE orders AS SELECT n AS id, n % 5000 AS customer FROM generate_series(1, 100000) n;
ANALYZE orders;
CREATE ROLE reader LOGIN IN ROLE pg_monitor, pg_read_all_data;
SQL
statement='SELECT * FROM orders WHERE customer = 7;'
[ -z "$1" ] || echo "$statement" | "$1" report -U reader postgres --log - | grep -o 'ON public.orders (.*)'
psql -XAtq -v ON_ERROR_STOP=1 -c 'CREATE EXTENSION pg_idxadvise' -o /dev/null -c "$statement" -c '\o' \
	-c 'SELECT table_name, index_columns FROM idx_advice()'
SH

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

# A line of shell that runs both jobs on a new cluster, far from any source.
sub jobs_with
{
	my ($client) = @_;
	return qq{(cd / && "\$SANDBOX/project/test/cluster.sh" sh -e "\$WORK/jobs.sh" "$client")\n};
}

my $jobs = jobs_with('pg_idxadvise');
my $works = qr/^ON public\.orders \(customer\)\norders\|customer$/m;

like(
	in_bare_sandbox('{ ' . jobs_with('') . '} 2>&1 || true'),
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

like(in_bare_sandbox(<<'SH' . $jobs), $works, 'pgxn installs the archive');
cd
pgxn install --nosudo --pg_config "$PG_CONFIG" "$ARCHIVE" >&2
SH

local $ENV{DEB} = shell('make -s deb');
like(shell('dpkg-deb --field "$DEB" Depends'),
	qr/^postgresql-\d+, .*libpq5/, 'the Debian package depends on its server and on libpq');
like(in_bare_sandbox(<<'SH' . jobs_with('$SANDBOX/root/usr/bin/pg_idxadvise')), $works, 'it works, with the client in /usr/bin');
dpkg-deb --extract "$DEB" "$SANDBOX/root"
SH

my $from_clone = in_bare_sandbox(<<'SH' . $jobs . <<'SH');
git init --quiet
git add --all
git -c user.name=test -c user.email=test@example.invalid commit --quiet --message=test
git clone --quiet "file://$PWD" ~/clone
cd ~/clone
find "$SANDBOX/root" ! -type d | sort >~/before
make install >&2
SH
check=(make -s installcheck REGRESS=arguments PROVE_TESTS=test/t/050_newer_sql.pl)
"$SANDBOX/project/test/cluster.sh" "${check[@]}"
echo "untracked: $(git status --porcelain)."
make uninstall >&2
echo "changed: $(find "$SANDBOX/root" ! -type d | sort | comm -3 - ~/before)."

# As on Fedora or RHEL with only the server's headers.
lib=$("$PG_CONFIG" --pkglibdir)
rm -r pg_idxadvise.so src/cli/pg_idxadvise "$lib"/libpg*.a "$lib/pgxs/src/test/perl"
make -s install 2>&1
echo "installed: $(find "$SANDBOX/root" -name pg_idxadvise -o -name pg_idxadvise.so | xargs -n1 basename)."
"$SANDBOX/project/test/cluster.sh" "${check[@]}" 2>&1
make clean >&2
echo "built: $(git status --porcelain --ignored)."
SH
like($from_clone, $works, 'make install works in a clone');
like($from_clone, qr/^Result: PASS$/m, 'make installcheck runs TAP tests');
like($from_clone, qr/^untracked: \.$/m, 'git ignores what make builds');
like($from_clone, qr/^changed: \.$/m, 'make uninstall removes all that was installed, and no more');
like($from_clone, qr/client.* is left out.*: libpgcommon\.a libpgport\.a$/m, 'make says what the client lacks');
like($from_clone, qr/^installed: pg_idxadvise\.so\.$/m, 'and installs the extension alone');
like($from_clone, qr/TAP tests were not run: .*Perl modules/, 'make installcheck says what it lacks');
like($from_clone, qr/^built: \.$/m, 'make clean removes all that was built');

done_testing();
