# idx_advice_watch() edits preload lists without harming them, and
# idx_advice_info says who is watched.

use strict;
use warnings;

use Advise;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_server('watch');
create_items($node);
sql($node, <<~'SQL');
	CREATE ROLE "app's ""user""" LOGIN;
	CREATE ROLE other LOGIN;
	GRANT SELECT ON items TO PUBLIC;
	CREATE DATABASE elsewhere;
	SQL
my $app = q(app's "user");
my $app_argument = q('"app''s ""user"""');

sub lists
{
	return sql($node, <<~'SQL');
		SELECT string_agg(split_part(entry, '=', 2), '; ' ORDER BY setrole)
		FROM pg_db_role_setting, unnest(setconfig) entry
		SQL
}

sub is_watched
{
	my ($role, $database) = @_;

	return sql_as($node, $role, "SELECT count(*) FROM pg_settings WHERE name = 'pg_idxadvise.enabled'",
		$database);
}

is(lists(), '', 'CREATE EXTENSION changes no setting');
my $open = connect_to($node);
like(
	sql($node, 'SELECT idx_advice_watch()'),
	qr/to database postgres are watched; open ones are not/,
	'watching says whom it reaches');
sql($node, 'SELECT idx_advice_watch()');
is(lists(), 'pg_idxadvise', 'watching twice adds the library once');
is(is_watched('other') . is_watched('other', 'elsewhere'), '10', 'only this database is watched');
$open->query('SELECT id FROM items WHERE owner = 7');
is(calls_of($node, 'owner ='), 0, 'an open connection is not');
is(sql_as($node, 'other', 'SELECT database_watched, unwatched_connections > 0 FROM idx_advice_info'),
	't|t', 'which anyone can see');
$open->quit;
sql($node, 'SELECT idx_advice_watch(false)');
is(lists(), '', 'unwatching resets a list that has nothing else');

sql($node, q(ALTER DATABASE postgres SET session_preload_libraries = '$libdir/plpgsql', 'dict_snowball'));
my $own_list = lists();
sql($node, 'SELECT idx_advice_watch()');
is(lists(), "$own_list, pg_idxadvise", "the database's list is kept");
is(is_watched('other'), 1, 'and can be loaded');
sql($node, 'SELECT idx_advice_watch(false)');
is(lists(), $own_list, 'and is left as it was');

sql($node, "ALTER DATABASE postgres SET session_preload_libraries = 'plpgsql', '\$libdir/pg_idxadvise'");
sql($node, 'SELECT idx_advice_watch(false)');
is(lists(), 'plpgsql', 'the library is recognised by its path');
sql($node, 'ALTER DATABASE postgres RESET ALL');

sql($node, "SELECT idx_advice_watch(true, $app_argument)");
is(is_watched($app, 'elsewhere') . is_watched('other'), '10', 'a role is watched everywhere, alone');
sql($node, "SELECT idx_advice_watch(); ALTER ROLE other SET session_preload_libraries = 'plpgsql'");
is(is_watched('other'), 0, "a role's own list hides the database's");
is(sql($node, 'SELECT watched_roles[1], unwatched_roles FROM idx_advice_info'),
	"$app|{other}", 'idx_advice_info names both roles');
sql($node, "SELECT idx_advice_watch(false, $app_argument), idx_advice_watch(false)");
sql($node, "SELECT idx_advice_watch(false, 'other')");
is(lists(), 'plpgsql', 'unwatching leaves a list without the library alone');
like(sql($node, 'SELECT idx_advice_watch()'),
	qr/are watched, except those of role other; open/, 'watching names the roles that it misses');
sql($node, 'ALTER ROLE other RESET ALL');
is( sql($node, "SELECT idx_advice_watch(false, 'other')"),
	'new connections of role other are no longer watched, except those to database postgres',
	'and unwatching the databases');
sql($node, 'SELECT idx_advice_watch(false)');

sql($node, "ALTER DATABASE elsewhere SET session_preload_libraries = 'plpgsql'");
like(
	sql_error($node, "SELECT idx_advice_watch(true, 'other')"),
	qr/WARNING: +in database "elsewhere", role "other" no longer loads .*'plpgsql'/,
	"a role's new list warns of the list that it hides");
sql($node, <<~'SQL');
	ALTER ROLE other RESET ALL;
	ALTER ROLE other IN DATABASE elsewhere SET session_preload_libraries = 'plpgsql';
	ALTER DATABASE postgres SET session_preload_libraries = 'pg_idxadvise';
	SQL
is(sql_error($node, "SELECT idx_advice_watch(true, 'other')"), '', 'but not where nothing is lost');
sql($node, 'ALTER ROLE other IN DATABASE elsewhere RESET ALL');
sql($node, 'ALTER ROLE other RESET ALL; ALTER DATABASE elsewhere RESET ALL');

like(
	sql_error($node, <<~'SQL'),
		SELECT idx_advice_watch(false);
		SET dynamic_library_path = '/absent';
		SELECT idx_advice_watch();
		SQL
	qr/could not access file "pg_idxadvise"/,
	'a library that logins would not find is refused');
is(lists(), '', 'and locks nobody out');

$node->append_conf('postgresql.conf', "session_preload_libraries = 'plpgsql'");
$node->reload;
sql($node, 'SELECT idx_advice_watch()');
is(lists(), 'plpgsql, pg_idxadvise', "a new list starts as a copy of the server's");
sql($node, 'SELECT idx_advice_watch(false)');
is(lists(), '', 'and gives way to it again');

$node->append_conf('postgresql.conf', "session_preload_libraries = 'pg_idxadvise'");
$node->reload;
like(sql($node, 'SELECT idx_advice_watch(false)'),
	qr/still watched/, "unwatching says when the server's configuration wins");

like(sql_error($node, 'SELECT idx_advice_watch(NULL)'), qr/enable is null.*HINT/s, 'a null is refused');
like(
	sql_error($node, 'SELECT idx_advice_watch(true, 999999)'),
	qr/role with OID 999999 does not exist.*HINT/s,
	'and so is an unknown role');

$node->stop;
system_or_bail('pg_ctl', 'start', '--silent', '-D', $node->data_dir, '-l', $node->logfile, '-o',
	'-c session_preload_libraries=dict_snowball');
sql($node, 'SELECT idx_advice_watch()');
is(lists(), 'dict_snowball, pg_idxadvise', "a list on the server's command line is copied too");
system_or_bail('pg_ctl', 'stop', '--silent', '-D', $node->data_dir);

no_crash($node);
done_testing();
