/*
 * Gives the client's statements their settings, and leaves none on a pooled connection.
 *
 * A transaction pooler lends a server connection to the application as soon as our
 * transaction ends.  So each query runs in a transaction that starts with SET LOCAL,
 * and nothing is left to undo, however the client ends.  Whatever outlasts a
 * transaction, be it a setting or an advisory lock, comes after session_require_own.
 */
#include "cli/client.h"

#include "cli/messages.h"
#include "cli/session.h"

/* Not every major has them all.  One in PGOPTIONS or the connection string is meant for us. */
#define TIMEOUTS_SQL                                                                               \
	"SELECT name FROM pg_settings WHERE source <> 'client' AND name IN ('statement_timeout',"      \
	"   'lock_timeout', 'transaction_timeout', 'idle_session_timeout',"                            \
	"   'idle_in_transaction_session_timeout')"

#define IDLE_TIMEOUT "idle_session_timeout"

/*
 * One round tells a transaction pool that is quiet.  In a busy one, the application's
 * transactions can make a round come out right by chance, but not this many in a row.
 */
#define PROBE_ROUNDS 32

/*
 * Our SQL names the extension's schema, so that nothing of a user's can stand in for the catalog's.
 * The extension deparses constants for standard strings.
 */
static char *
settings_sql(const Server *server, const char *scope)
{
	StringInfoData sql;

	initStringInfo(&sql);
	appendStringInfo(&sql, "SET %s standard_conforming_strings = on;", scope);
	if (!server->roles_search_path)
		appendStringInfo(&sql, " SET %s search_path = pg_catalog, pg_temp;", scope);
	if (!server->roles_timeouts)
		foreach_row (timeout, server->timeouts)
			appendStringInfo(&sql, " SET %s %s = 0;", scope, text_of(timeout, "name"));
	return sql.data;
}

/* The caller frees the result. */
char *
session_begin_sql(const Server *server)
{
	char *settings = settings_sql(server, "LOCAL");
	char *sql = psprintf("BEGIN; %s", settings);

	pfree(settings);
	return sql;
}

/*
 * Those of the server, the database and the role are meant for an application's queries.  They
 * would cut short a large build, or end a connection that waits for a test suite or an answer.
 */
void
use_timeouts(Server *server, bool use)
{
	server->roles_timeouts = use;
}

/* The server process that runs this connection's next transaction. */
int
backend_pid(Server *server)
{
	return (int) strtol(query_text(server, "SELECT pg_catalog.pg_backend_pid()"), NULL, 10);
}

/* A pooler answers the login itself, before it knows a server process, and so makes a PID up. */
static bool
is_direct(Server *server)
{
	return backend_pid(server) == PQbackendPID(server->connection);
}

/* This timeout runs between transactions, where SET LOCAL does not reach. */
static void
allow_idling(Server *server)
{
	foreach_row (timeout, server->timeouts)
		if (strcmp(text_of(timeout, "name"), IDLE_TIMEOUT) == 0)
			query(server, "SET " IDLE_TIMEOUT " = 0");
}

/* For a new connection. */
void
session_start(Server *server)
{
	server->timeouts = query(server, TIMEOUTS_SQL);
	if (is_direct(server))
		allow_idling(server);
}

/*
 * No pooler tells its clients its mode, so we watch what it does.  A transaction pool hands out
 * either the connection that was returned last, which a second client then gets from us, or
 * another, so that ours changes.  A session pool does neither.
 */
static bool
pooler_keeps_session(Server *server)
{
	Server *other = server_open_again(server);
	int ours = backend_pid(server);
	bool kept = true;

	for (int round = 0; kept && round < PROBE_ROUNDS; round++)
		kept = backend_pid(server) == ours && backend_pid(other) != ours;
	PQfinish(other->connection);
	return kept;
}

/* Exits unless no other client can get this connection's server process while we use it. */
void
session_require_own(Server *server, const char *command)
{
	if (!is_direct(server) && !pooler_keeps_session(server))
		fail("Connect to the server directly, or through a pool in session mode.",
			 "%s needs a session of its own, and this connection goes through a transaction pooler",
			 command);
	allow_idling(server);
}

/* For statements that cannot run in a transaction.  The session must be our own. */
void
session_keep_settings(Server *server)
{
	required(server, execute_alone(server, settings_sql(server, "SESSION"), NULL, NULL));
}
