/*
 * Connects as psql does, and makes sure that the extension is there.
 *
 * The client accepts any release of the extension.  It notes that of the script and that of
 * the library, and each command decides from them what it can ask for.
 */
#include "cli/client.h"

#include "common/string.h"

#include "cli/common/connect.h"
#include "cli/common/interrupts.h"
#include "cli/common/messages.h"
#include "cli/common/session.h"
#include "cli/common/text.h"

#define EXTENSION_SQL                                                                              \
	"SELECT (SELECT extversion FROM pg_extension WHERE extname = $1) AS installed,"                \
	" (SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = $1) AS schema,"         \
	" (SELECT default_version FROM pg_available_extensions WHERE name = $1::name) AS available"

static bool may_ask_password = true;

/* Passes the server's notices and warnings on, as messages of our own. */
static void
on_notice(void *argument, const PGresult *notice)
{
	const Server *server = argument;
	const char *severity = PQresultErrorField(notice, PG_DIAG_SEVERITY_NONLOCALIZED);
	const char *message = PQresultErrorField(notice, PG_DIAG_MESSAGE_PRIMARY);
	const char *hint = PQresultErrorField(notice, PG_DIAG_MESSAGE_HINT);

	if (server->quiet || severity == NULL || message == NULL)
		return;
	if (strcmp(severity, "WARNING") == 0)
		warn_that(hint, "%s%s", server->label, message);
	else
		put_message(psprintf("%s%s", server->label, message), hint);
}

/* Holds interrupts, since the prompt must turn the terminal's echo back on. */
static const char *
ask_password(const char *prompt)
{
	interrupts_hold(NULL);

	const char *password = simple_prompt(prompt, false);

	interrupts_release();
	return password;
}

static void
start_session(Server *server)
{
	if (PQstatus(server->connection) != CONNECTION_OK)
		fail_with(server, NULL);
	PQsetNoticeReceiver(server->connection, on_notice, server);
	session_start(server);
}

/*
 * Connects, asking once for a password if one is needed.  The target, a name or a connection
 * string, overrides the arguments before it.
 */
static Server *
connect_to(const char *label, const char *host, const char *port, const char *user,
		   const char *password, const char *target)
{
	static const char *const keywords[] = {"host",
										   "port",
										   "user",
										   "password",
										   "dbname",
										   "client_encoding",
										   "fallback_application_name",
										   NULL};
	Server *server = pg_malloc0(sizeof(Server));

	for (;;)
	{
		const char *values[] = {host, port, user, password, target, "UTF8", PROGRAM, NULL};

		server->connection = PQconnectdbParams(keywords, values, true);
		if (!PQconnectionNeedsPassword(server->connection) || password != NULL || !may_ask_password)
			break;
		password = ask_password(
			psprintf("%sPassword for user %s: ", label, visible(PQuser(server->connection))));
		PQfinish(server->connection);
	}
	server->label = label;
	start_session(server);
	return server;
}

bool
is_standby(const Server *server)
{
	const char *standby = PQparameterStatus(server->connection, "in_hot_standby");

	return standby != NULL && strcmp(standby, "on") == 0;
}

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

/* Connects to a database that need not have the extension. */
Server *
server_connect(const Options *options)
{
	const char *password = options->ask_password ? ask_password("Password: ") : NULL;

	may_ask_password = !options->no_password;
	return connect_to("", options->host, options->port, options->username, password,
					  options->dbname);
}

Server *
server_open(const Options *options)
{
	Server *server = server_connect(options);

	require_extension(server);
	return server;
}

static void
add_keyword(StringInfo conninfo, const char *keyword, const char *value)
{
	appendStringInfo(conninfo, "%s='%s' ", keyword, backslashed(value, "\\'"));
}

/*
 * Connects to a standby, with the primary's database and role unless conninfo names others,
 * or a service.
 */
Server *
server_open_replica(const Server *primary, const char *conninfo)
{
	PQconninfoOption *given = PQconninfoParse(conninfo, NULL);
	StringInfoData full;

	initStringInfo(&full);
	add_keyword(&full, "dbname", PQdb(primary->connection));
	add_keyword(&full, "user", PQuser(primary->connection));
	for (const PQconninfoOption *option = given; option->keyword != NULL; option++)
		if (option->val != NULL && strcmp(option->keyword, "service") == 0)
			resetStringInfo(&full);
	for (const PQconninfoOption *option = given; option->keyword != NULL; option++)
		if (option->val != NULL)
			add_keyword(&full, option->keyword, option->val);
	PQconninfoFree(given);

	Server *replica = connect_to("replica: ", NULL, NULL, NULL, NULL, full.data);

	replica->label =
		psprintf("replica %s:%s: ", PQhost(replica->connection), PQport(replica->connection));
	require_extension(replica);
	return replica;
}

/*
 * Another connection to the same server, even if its options named several, with none of our
 * settings.  The database is the same if dbname is NULL.  The caller checks the status.
 */
PGconn *
connect_again(const Server *server, const char *dbname)
{
	PQconninfoOption *used = PQconninfo(server->connection);
	StringInfoData conninfo;

	initStringInfo(&conninfo);
	for (const PQconninfoOption *option = used; option->keyword != NULL; option++)
		if (option->val != NULL)
			add_keyword(&conninfo, option->keyword, option->val);
	PQconninfoFree(used);
	add_keyword(&conninfo, "host", PQhost(server->connection));
	add_keyword(&conninfo, "hostaddr", PQhostaddr(server->connection));
	add_keyword(&conninfo, "port", PQport(server->connection));
	add_keyword(&conninfo, "password", PQpass(server->connection));
	if (dbname != NULL)
		add_keyword(&conninfo, "dbname", dbname);
	return PQconnectdb(conninfo.data);
}

static Server *
open_beside(const Server *server, const char *dbname, const char *label)
{
	Server *other = pg_malloc(sizeof(Server));

	*other = (Server){connect_again(server, dbname), .label = label};
	start_session(other);
	return other;
}

/* A second connection to the same server and database. */
Server *
server_open_again(const Server *server)
{
	Server *again = open_beside(server, NULL, server->label);

	again->schema = server->schema;
	return again;
}

/* A connection to another database of the same server, which need not have the extension. */
Server *
server_open_database(const Server *server, const char *dbname)
{
	return open_beside(server, dbname, psprintf("%s: ", dbname));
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
