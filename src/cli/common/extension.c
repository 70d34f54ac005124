/*
 * Makes sure that a server has the extension, and says what to run if something is amiss.
 *
 * The client accepts any release of the extension.  It notes that of the script and that of
 * the library, and each command decides from them what it can ask for.
 */
#include "cli/client.h"

#include "cli/common/extension.h"
#include "cli/common/messages.h"
#include "cli/common/text.h"

#define EXTENSION_SQL                                                                              \
	"SELECT (SELECT extversion FROM pg_extension WHERE extname = $1) AS installed,"                \
	" (SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = $1) AS schema,"         \
	" (SELECT default_version FROM pg_available_extensions WHERE name = $1::name) AS available"

/* Returns a hint with the psql command that runs a statement, on the primary since it writes. */
static const char *
hint_to_run(const Server *server, const char *sql)
{
	PGconn *connection = server->connection;
	const char *rest = psprintf("-d %s -c %s", as_shell_word(PQdb(connection)), as_shell_word(sql));

	if (is_standby(server))
		return psprintf("On the primary, as a superuser, run: psql %s", rest);
	return psprintf("As a superuser, run: psql -h %s -p %s %s", as_shell_word(PQhost(connection)),
					as_shell_word(PQport(connection)), rest);
}

/*
 * Returns the version as RELEASE() gives it.  What follows the minor number, as in 1.2.1 or
 * 2.0beta, makes no difference to the client.
 */
static int
release_of(const char *version)
{
	char *rest;
	long major = strtol(version, &rest, 10);
	long minor = *rest == '.' ? strtol(rest + 1, NULL, 10) : 0;

	return (int) RELEASE(Min(major, 999), Min(minor, 999));
}

/* Says how to bring a node whose script or library is older up to the client's release. */
const char *
hint_to_update(const Server *server)
{
	const char *update = hint_to_run(server, "ALTER EXTENSION " PROGRAM " UPDATE");
	int wanted = Max(release_of(IDXADVISE_VERSION), server->script_release);

	if (server->library_release >= wanted)
		return update;
	return psprintf("Install the newer release of " PROGRAM " on that server, and restart it if "
					"it preloads the library.%s",
					server->script_release < wanted ? psprintf(" %s", update) : "");
}

bool
has_extension(Server *server)
{
	return has((Row){query(server, EXTENSION_SQL, PROGRAM)}, "installed");
}

/* Exits unless the database has the extension.  Fills in its schema and its two releases. */
void
require_extension(Server *server)
{
	Row extension = {query(server, EXTENSION_SQL, PROGRAM)};
	const char *database = PQdb(server->connection);

	if (!has(extension, "available"))
		fail("On the server, run \"make install\" in the sources of " PROGRAM
			 ", and then: CREATE EXTENSION " PROGRAM,
			 "%sthe server lacks the extension " PROGRAM, server->label);
	if (!has(extension, "installed"))
		fail(hint_to_run(server, "CREATE EXTENSION " PROGRAM),
			 "%sdatabase \"%s\" lacks the extension " PROGRAM, server->label, database);
	server->schema = text_of(extension, "schema");

	const char *script = text_of(extension, "installed");
	const char *library = query_text(server, "SELECT library_version FROM " EXT "idx_advice_info");

	server->script_release = release_of(script);
	server->library_release = release_of(library);

	/* A library serves every older script, but a newer one may declare functions that it lacks. */
	if (server->library_release < server->script_release)
		warn_that(hint_to_update(server),
				  "%sthe server runs version %s of the library, and database \"%s\" has version %s "
				  "of the extension",
				  server->label, library, database, script);
}

Server *
server_open(const Options *options)
{
	Server *server = server_connect(options);

	require_extension(server);
	return server;
}

/* This is no error, since the store can still hold earlier or imported evidence. */
void
warn_if_unwatched(Server *server)
{
	Row info = {query(server, "SELECT enabled, database_watched OR cardinality(watched_roles) > 0"
							  " AS watched FROM " EXT "idx_advice_info")};

	if (!is_true(info, "enabled"))
		warn_that("Set it to on wherever it was turned off, and run: SELECT pg_reload_conf()",
				  "%s" PROGRAM ".enabled is off, so no statement is being recorded", server->label);
	else if (!is_true(info, "watched"))
		warn_that(hint_to_run(server, psprintf("SELECT %s.idx_advice_watch()", server->schema)),
				  "%sdatabase \"%s\" is not watched, so its application's statements are not "
				  "being recorded",
				  server->label, PQdb(server->connection));
}
